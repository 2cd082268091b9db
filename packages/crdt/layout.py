"""Reads the entities out of a state, and lays them out as a view.

Any state can be read. A kind, a field or a value that the schema does not take is passed over, and
so is an entity that lacks a field with no default. Every collection is sorted, so no order of
arrival shows.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, repeat
from operator import attrgetter
from typing import Any, NamedTuple

from ..pacing import paced
from .dots import Id, Place
from .fields import REQUIRED, Field
from .register import EMPTY
from .schema.model import Schema
from .schema.parts import CUSTOM_FIELD, CUSTOM_PREFIX, DELETED, Kind
from .sorted_map import SortedMap
from .state import State, is_deleted, standing
from .values import Value, custom_name_fault
from .view import Entities, Entity, Form, PlainView, Table, parent_of, sort_key

_EMPTY: SortedMap[Any] = SortedMap({})
_BATCH_LEN = 250


class _Cell(NamedTuple):
    """What reading one field needs to know."""

    key: str
    """The field's key in a state."""
    read: Callable[[Any], Any]
    """Gives the row's value for a register, or `REQUIRED` if the entity cannot be shown."""
    unwritten: Any
    """The row's value if there is no register."""


class _Plan(NamedTuple):
    """What reading a kind needs to know, worked out once."""

    form: Form
    cells: tuple[_Cell, ...]
    place_at: int | None
    inside_at: int | None
    holders: tuple[str, ...]


@lru_cache(maxsize=256)
def _plans(schema: Schema, places_only: bool) -> dict[str, _Plan]:
    return {name: _plan(kind, places_only) for name, kind in schema.kinds.items()}


def _plan(kind: Kind, places_only: bool) -> _Plan:
    fields = {
        name: field
        for name, field in kind.fields.items()
        if not places_only or name in (kind.place, kind.inside) or field.default is REQUIRED
    }
    names = tuple(fields)
    with_variants = frozenset(name for name in names if fields[name].keeps_variants)
    return _Plan(
        Form(names, with_variants, () if places_only else kind.texts),
        tuple(_cell(name, field) for name, field in fields.items()),
        names.index(kind.place) if kind.place else None,
        names.index(kind.inside) if kind.inside else None,
        kind.holder_kinds,
    )


def _cell(name: str, field: Field) -> _Cell:
    read = field.type.reader(field)
    unwritten = read(EMPTY) if field.takes_writes else field.default
    return _Cell(field.type.lattice.prefix + name, read, unwritten)


def _row(cells: Sequence[_Cell], fields: Mapping[str, Any], id: Id) -> list[Any] | None:
    """None if the entity lacks a field that has no default."""
    row = []
    for key, read, value in cells:
        if key in fields and (held := fields[key].get(id)) is not None:
            value = read(held)
        if value is REQUIRED:
            return None
        row.append(value)
    return row


class Reader:
    """Reads entities by their kinds' fields. Call `forget_holders` when the state changes.

    With `places_only`, it reads just the fields that decide whether and where an entity shows.
    """

    def __init__(
        self, state: State, schema: Schema, tally: Mapping[Id, int], places_only: bool = False
    ) -> None:
        self._state, self._plans, self._tally = state, _plans(schema, places_only), tally
        self._places_only = places_only
        self._holders: dict[Id, Entity | None] = {}
        self._names: set[str] = set()
        self._custom: list[str] = []
        self.forget_holders()

    def forget_holders(self) -> None:
        self._holders.clear()
        if not self._places_only and self._state.fields.keys() != self._names:
            self._names = set(self._state.fields)
            prefixed = [name for name in self._names if name.startswith(CUSTOM_PREFIX)]
            self._custom = [name for name in prefixed if not custom_name_fault(name)]

    def entity(self, id: Id, members: tuple[Entity, ...] = ()) -> Entity | None:
        """The entity, even one in the trash. None if it has not arrived, or cannot be shown."""
        entities, fields, _, _ = self._state
        kind, lamport = entities.get(id) or ("", 0)
        if kind not in self._plans:
            return None
        form, cells, place_at, inside_at, holder_kinds = self._plans[kind]
        if (row := _row(cells, fields, id)) is None:
            return None
        place = None if place_at is None else row[place_at]
        column, holder = place and place[0], None
        if inside_at is not None and row[inside_at]:
            column, holder = self._column_and_holder(place, row[inside_at], holder_kinds)
        votes = self._tally.get(id, 0)
        if members:
            votes += sum([member.votes for member in members])
        custom = self._custom_values(id) if self._custom else _EMPTY
        parts = id, kind, votes, column, place, holder, members, lamport, tuple(row), custom, form
        return tuple.__new__(Entity, parts)  # half the cost of `Entity(*parts)`

    def position_of(self, id: Id) -> tuple[Place, str | None, Id | None, Id | None] | None:
        """An entity's place, column, holder and declared holder, without making the `Entity`.

        None if the entity has no place, or cannot be shown.
        """
        entities, fields, _, _ = self._state
        plan = self._plans.get(entities[id][0]) if id in entities else None
        if plan is None or plan.place_at is None or (row := _row(plan.cells, fields, id)) is None:
            return None
        place = row[plan.place_at]
        if place and plan.inside_at is not None and (named := row[plan.inside_at]):
            return place, *self._column_and_holder(place, named, plan.holders), named
        return (place, place[0], None, None) if place else None

    def entities(self) -> Iterator[Entity]:
        """What `entity` gives for every id, a kind at a time, with holders after their members.

        This is quicker than `entity`, because it reads one field of many entities at a time.
        """
        ids: defaultdict[str, list[Id]] = defaultdict(list)
        for id, (kind, _) in self._state.entities.items():
            ids[kind].append(id)
        for kind in sorted(self._plans, key=lambda kind: self._plans[kind].inside_at is None):
            for at in paced(range(0, len(ids[kind]), _BATCH_LEN)):
                yield from self._batch(kind, ids[kind][at : at + _BATCH_LEN])

    def _batch(self, kind: str, ids: list[Id]) -> list[Entity]:
        form, cells, place_at, inside_at, holder_kinds = self._plans[kind]
        by_field = [self._values(cell, ids) for cell in cells]
        if any(
            cell.unwritten is REQUIRED and REQUIRED in by_field[at] for at, cell in enumerate(cells)
        ):
            return list(filter(None, map(self.entity, ids)))

        nothing: list[Any] = [None] * len(ids)
        places = nothing if place_at is None else by_field[place_at]
        columns, holders = [place and place[0] for place in places], nothing.copy()
        for at, named in enumerate(() if inside_at is None else by_field[inside_at]):
            if named:
                columns[at], holders[at] = self._column_and_holder(places[at], named, holder_kinds)
        votes = map(self._tally.get, ids, repeat(0))
        lamports = [self._state.entities[id][1] for id in ids]
        rows = zip(*by_field, strict=True) if cells else repeat(())
        custom = map(self._custom_values, ids) if self._custom else repeat(_EMPTY)
        parts = repeat(kind), votes, columns, places, holders, repeat(()), lamports, rows, custom
        return list(
            map(tuple.__new__, repeat(Entity), zip(ids, *parts, repeat(form), strict=False))
        )

    def _values(self, cell: _Cell, ids: Sequence[Id]) -> list[Any]:
        key, read, unwritten = cell
        if key not in self._state.fields:
            return [unwritten] * len(ids)
        registers = map(self._state.fields[key].get, ids)
        return [unwritten if held is None else read(held) for held in registers]

    def declared_holder(self, entity: Entity) -> Id | None:
        """The holder that the entity's `inside` field names, whether or not that holder shows."""
        at = self._plans[entity.kind].inside_at
        named: Id | None = None if at is None else entity.row[at]
        return named

    def _column_and_holder(
        self, place: Any, named: Id, kinds: tuple[str, ...]
    ) -> tuple[Any, Id | None]:
        """The column and the holder of an entity whose `inside` field names `named`."""
        if self._state.entities.get(named, ("",))[0] in kinds:
            if named not in self._holders:
                self._holders[named] = (
                    None if is_deleted(self._state, named) else self.entity(named)
                )
            holder = self._holders[named]
            if holder and (holder.place or not place):
                return holder.column, named
        return place and place[0], None

    def _custom_values(self, id: Id) -> Mapping[str, Value]:
        values = {}
        for name in self._custom:
            if register := self._state.fields[name].get(id):
                [value] = CUSTOM_FIELD.values(register)
                if value is not None:
                    values[name] = value
        return SortedMap(values) if values else _EMPTY


class Layout:
    """The sorted parts of a view. After a change, it lays out again only what has changed.

    A new layout is its oracle: the two must agree after any sequence of joins.
    """

    def __init__(self, state: State, schema: Schema, stale: set[Id]) -> None:
        """The owner of `state` adds to `stale` each entity that changes."""
        self._state, self._schema, self._stale = state, schema, stale
        self.stale_votes: set[Id] = set()
        """The owner adds each vote that may have changed."""
        votes = standing(state.votes, state.tombstones)
        self._votes, self._tally = SortedMap(votes), Counter(votes.values())
        self._reader = reader = Reader(state, schema, self._tally)
        self._declared_members: defaultdict[Id, set[Id]] = defaultdict(set)
        """For each holder, whether or not it shows: the entities that name it as theirs."""
        self._members: dict[Id, SortedMap[Entity]] = {}
        self._shown: dict[Id, Entity] = {}
        """The live entities, which are quicker to find here than in their tables."""

        trash = {id for id in state.fields.get(DELETED, ()) if is_deleted(state, id)}
        deleted: list[Entity] = []
        children: defaultdict[str, dict[str, Entity]] = defaultdict(dict)
        for entity in reader.entities():
            id = entity.id
            if id in children:
                self._members[id] = SortedMap(children.pop(id))
                entity = reader.entity(id, tuple(self._members[id].walk())) or entity
            if holder := reader.declared_holder(entity):
                self._declared_members[holder].add(id)
            if id in trash:
                deleted.append(entity)
                continue
            self._shown[id] = entity
            if parent := parent_of(entity):
                children[parent][sort_key(entity)] = entity
        self._live, self._deleted = _tables(self._shown.values()), _tables(deleted)
        self._columns = {id: SortedMap(children[id]) for id in sorted(children)}

    def view(self) -> PlainView:
        while self.stale_votes:
            self._recount(self.stale_votes.pop())
        if self._stale:
            self._refresh(self._stale)
            self._stale.clear()
        return PlainView(self._schema, self._live, self._deleted, self._votes, self._columns.copy())

    def _recount(self, vote: Id) -> None:
        if was := self._votes.get(vote):
            self._votes = self._votes.drop(vote)
            self._tally[was] -= 1
            self._stale.add(was)
        if target := self._state.votes.get(vote):
            self._votes = self._votes.put(vote, target)
            self._tally[target] += 1
            self._stale.add(target)

    def _refresh(self, ids: set[Id]) -> None:
        for holder in self._declared_members.keys() & ids:
            ids |= self._declared_members.pop(holder)
        self._reader.forget_holders()
        holders: set[Id] = set()
        for id in ids:
            for entity in self._show(id):
                if entity and entity.holder:
                    holders.add(entity.holder)
        for id in holders:  # Holders come last, since a holder shows its members.
            self._show(id)

    def _show(self, id: Id) -> tuple[Entity | None, Entity | None]:
        """Read an entity again. Returns what it was on the board, and what it is now."""
        members = self._members.get(id)
        new = self._reader.entity(id, tuple(members.walk()) if members else ())
        if new and (holder := self._reader.declared_holder(new)):
            self._declared_members[holder].add(id)

        old = self._shown.get(id)
        if not old and (trashed := self._deleted.get(id)):
            self._deleted = self._deleted.drop(trashed)
        if new and is_deleted(self._state, id):
            self._deleted, new = self._deleted.put(new), None
        if old and not (new and new.kind == old.kind):
            self._live = self._live.drop(self._shown.pop(id))
        if new:
            self._live, self._shown[id] = self._live.put(new), new

        if old and not (new and new.place and (new.place, new.holder) == (old.place, old.holder)):
            self._update_parent(old, stays=False)
        if new:
            self._update_parent(new, stays=True)
        return old, new

    def _update_parent(self, entity: Entity, stays: bool) -> None:
        """List an entity in its holder or its column, or take it out."""
        parent, key = parent_of(entity), sort_key(entity)
        if parent is None:
            return
        items = (self._members if entity.holder else self._columns).get(parent, _EMPTY)
        items = items.put(key, entity) if stays else items.drop(key)
        if entity.holder:
            self._members[parent] = items
        elif parent not in self._columns:
            self._columns = dict(sorted([*self._columns.items(), (parent, items)]))
        elif stays or items:
            self._columns[parent] = items
        else:
            del self._columns[parent]


def _tables(entities: Iterable[Entity]) -> Entities:
    """The entities of one kind must come together."""
    by_kind = groupby(entities, attrgetter("kind"))
    return Entities({kind: Table({one.id: one for one in same}) for kind, same in by_kind})
