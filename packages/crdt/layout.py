"""Reads the entities out of a state, and lays them out as a view.

Any state can be read. A kind, a field or a value that the schema does not take is passed over, and
so is an entity that lacks a field with no default. Every collection is sorted, so no order of
arrival shows.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, groupby, repeat
from operator import attrgetter
from typing import Any, NamedTuple

from ..pacing import paced
from .dots import Id
from .fields import REQUIRED
from .rows import Cell, cell_of, row_of
from .schema.model import Schema
from .schema.parts import CUSTOM_FIELD, CUSTOM_PREFIX, DELETED, Kind
from .sorted_map import SortedMap
from .state import State, is_deleted, standing
from .tree import Positions, Tree
from .values import Value, custom_name_fault, is_id
from .view import NOWHERE, Entities, Entity, Form, PlainView, Table, sort_key

_EMPTY: SortedMap[Any] = SortedMap({})
_BATCH_LEN = 250
_MANY = 1_000
"""Laying all out anew is quicker once this many entities, and a quarter of all, have changed."""


class _Plan(NamedTuple):
    """What reading a kind needs to know, worked out once."""

    form: Form
    cells: tuple[Cell, ...]
    place_at: int | None
    is_member: bool


@lru_cache(maxsize=256)
def _plans(schema: Schema) -> dict[str, _Plan]:
    return {name: _plan(kind) for name, kind in schema.kinds.items()}


def _plan(kind: Kind) -> _Plan:
    names = tuple(kind.fields)
    with_variants = frozenset(name for name in names if kind.fields[name].keeps_variants)
    return _Plan(
        Form(names, with_variants, kind.texts),
        tuple(cell_of(name, field) for name, field in kind.fields.items()),
        names.index(kind.place) if kind.place else None,
        kind.inside is not None,
    )


class Reader:
    """Reads entities by their kinds' fields. Call `notice_fields` when the state changes."""

    def __init__(
        self,
        state: State,
        schema: Schema,
        tally: Mapping[Id, int],
        positions: Positions | None = None,
    ) -> None:
        """Without the `positions` of the state's `Tree`, only an entity's own values are right."""
        self._state, self._plans = state, _plans(schema)
        self._tally = tally
        self._parents, self._columns, self._trash = positions or Positions({}, {}, set())
        self._names: set[str] = set()
        self._custom: list[str] = []
        self.notice_fields()

    def notice_fields(self) -> None:
        if self._state.fields.keys() != self._names:
            self._names = set(self._state.fields)
            prefixed = [name for name in self._names if name.startswith(CUSTOM_PREFIX)]
            self._custom = [name for name in prefixed if not custom_name_fault(name)]

    def entity(self, id: Id, members: tuple[Entity, ...] = ()) -> Entity | None:
        """The entity, even one in the trash. None if it has not arrived, or cannot be shown."""
        entities, fields, _, _ = self._state
        kind, lamport = entities.get(id) or ("", 0)
        if kind not in self._plans:
            return None
        form, cells, place_at, is_member = self._plans[kind]
        if (row := row_of(cells, fields, id)) is None:
            return None
        place = None if place_at is None else row[place_at]
        parent, holder, column, cascaded = None, None, place and place[0], False
        if id in self._columns:
            parent, holder, column, cascaded = self._position(id, is_member)
        votes = self._tally.get(id, 0)
        if members:
            votes += sum([member.votes for member in members])
        custom = self._custom_values(id) if self._custom else _EMPTY
        where = id, kind, votes, column, place, parent, holder, members, cascaded
        # This has half the cost of `Entity(...)`.
        return tuple.__new__(Entity, (*where, lamport, tuple(row), custom, form))

    def _position(self, id: Id, is_member: bool) -> tuple[Id | None, Id | None, str | None, bool]:
        """The parent, the holder, the column, and whether the entity is `cascaded`."""
        parent, cascaded = (
            self._parents.get(id),
            id in self._trash and not is_deleted(self._state, id),
        )
        return parent, parent if is_member else None, self._columns[id], cascaded

    def entities(self) -> Iterator[Entity]:
        """What `entity` gives for every id, a kind at a time.

        This is quicker than `entity`, because it reads one field of many entities at a time.
        """
        ids: defaultdict[str, list[Id]] = defaultdict(list)
        for id, (kind, _) in self._state.entities.items():
            ids[kind].append(id)
        return chain.from_iterable(
            self._batch(kind, ids[kind][at : at + _BATCH_LEN])
            for kind in self._plans
            for at in paced(range(0, len(ids[kind]), _BATCH_LEN))
        )

    def _batch(self, kind: str, ids: list[Id]) -> list[Entity]:
        form, cells, place_at, is_member = self._plans[kind]
        by_field = [self._values(cell, ids) for cell in cells]
        if any(
            cell.unwritten is REQUIRED and REQUIRED in by_field[at] for at, cell in enumerate(cells)
        ):
            return list(filter(None, map(self.entity, ids)))

        nothing: list[Any] = [None] * len(ids)
        places = nothing if place_at is None else by_field[place_at]
        columns = [place and place[0] for place in places]
        parents, holders, cascaded = nothing.copy(), nothing.copy(), [False] * len(ids)
        for at, id in enumerate(ids) if self._columns else ():
            if id in self._columns:
                parents[at], holders[at], columns[at], cascaded[at] = self._position(id, is_member)
        votes = map(self._tally.get, ids, repeat(0))
        lamports = [self._state.entities[id][1] for id in ids]
        rows = zip(*by_field, strict=True)
        custom = map(self._custom_values, ids) if self._custom else repeat(_EMPTY)
        where = ids, repeat(kind), votes, columns, places, parents, holders, repeat(()), cascaded
        parts = zip(*where, lamports, rows, custom, repeat(form), strict=False)
        return list(map(tuple.__new__, repeat(Entity), parts))

    def _values(self, cell: Cell, ids: Sequence[Id]) -> list[Any]:
        key, read, unwritten = cell
        if key not in self._state.fields:
            return [unwritten] * len(ids)
        registers = map(self._state.fields[key].get, ids)
        return [unwritten if held is None else read(held) for held in registers]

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

    def __init__(self, tree: Tree) -> None:
        self._tree, self._state, self._schema = tree, tree.state, tree.schema
        self._stale: set[Id] = set()
        tree.watch(self._stale, self._stale)
        self.stale_votes: set[Id] = set()
        """The owner of the state adds each vote that may have changed."""
        votes = standing(tree.state.votes, tree.state.tombstones)
        self._votes, self._tally = SortedMap(votes), Counter(votes.values())
        self._reader = Reader(tree.state, tree.schema, self._tally, tree.positions())
        self._placed = {name for name, kind in tree.schema.kinds.items() if kind.place}
        self._holding = {name for kind in tree.schema.kinds.values() for name in kind.holder_kinds}
        self._lay_out()

    def _lay_out(self) -> None:
        state = self._state
        trash = {id for id in state.fields.get(DELETED, ()) if is_deleted(state, id)}
        self._shown: dict[Id, Entity] = {}
        """The live entities, which are quicker to find here than in their tables."""
        deleted: list[Entity] = []
        lists: defaultdict[str, dict[str, Entity]] = defaultdict(dict)
        for entity in self._reader.entities():
            if entity.cascaded or entity.id in trash:
                deleted.append(entity)
                continue
            self._shown[entity.id] = entity
            if (parent := self._listed_in(entity)) is not None:
                lists[parent][sort_key(entity)] = entity
        children = {parent: SortedMap(lists[parent]) for parent in paced(filter(is_id, lists))}
        for id, members in paced(children.items()):
            if self._shown[id].kind in self._holding:
                holder = self._reader.entity(id, tuple(members.walk())) or self._shown[id]
                self._shown[id] = holder
                if (parent := self._listed_in(holder)) is not None:
                    lists[parent][sort_key(holder)] = holder
        if NOWHERE in lists:
            children[NOWHERE] = SortedMap(lists.pop(NOWHERE))
        self._live, self._deleted = _tables(self._shown.values()), _tables(deleted)
        self._children = SortedMap(children)
        self._columns = {id: SortedMap(lists[id]) for id in sorted(lists.keys() - children.keys())}

    def view(self) -> PlainView:
        self._tree.positions()
        while self.stale_votes:
            self._recount(self.stale_votes.pop())
        if self._stale:
            self._refresh(self._stale)
            self._stale.clear()
        tables = self._live, self._deleted, self._votes
        return PlainView(self._schema, *tables, self._columns.copy(), self._children)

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
        self._reader.notice_fields()
        if len(ids) > _MANY and 4 * len(ids) > len(self._state.entities):
            self._lay_out()
            return
        holders: set[Id] = set()
        for id in ids:
            for entity in self._show(id):
                if entity and entity.holder:
                    holders.add(entity.holder)
        for id in holders:  # Holders come last, since a holder shows its members.
            self._show(id)

    def _show(self, id: Id) -> tuple[Entity | None, Entity | None]:
        """Read an entity again. Returns what it was on the board, and what it is now."""
        is_holder = self._state.entities.get(id, ("",))[0] in self._holding
        members = self._children.get(id) if is_holder else None
        new = self._reader.entity(id, tuple(members.walk()) if members else ())

        old = self._shown.get(id)
        if not old and (trashed := self._deleted.get(id)):
            self._deleted = self._deleted.drop(trashed)
        if new and (new.cascaded or is_deleted(self._state, id)):
            self._deleted, new = self._deleted.put(new), None
        if old and not (new and new.kind == old.kind):
            self._live = self._live.drop(self._shown.pop(id))
        if new:
            self._live, self._shown[id] = self._live.put(new), new

        if old and not (new and new.place and (new.place, new.parent) == (old.place, old.parent)):
            self._update_parent(old, stays=False)
        if new:
            self._update_parent(new, stays=True)
        return old, new

    def _listed_in(self, entity: Entity) -> str | None:
        return entity.parent or entity.column or (NOWHERE if entity.kind in self._placed else None)

    def _update_parent(self, entity: Entity, stays: bool) -> None:
        """List an entity in its parent or its column, or take it out."""
        parent, key = self._listed_in(entity), sort_key(entity)
        if parent is None:
            return
        is_column = entity.column and not entity.parent
        items = (self._columns if is_column else self._children).get(parent, _EMPTY)
        items = items.put(key, entity) if stays else items.drop(key)
        if not is_column:
            children = self._children
            self._children = children.put(parent, items) if items else children.drop(parent)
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
