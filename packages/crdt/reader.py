"""Resolves one entity's registers into what a view shows of it, by its kind's fields.

Any state can be read. A kind, a field or a value that the schema does not take is passed over, and
so is an entity that lacks a field with no default.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

from ..pacing import paced
from .dots import Id, Place
from .entity import Entity, Form
from .fields import Field
from .fields.base import REQUIRED
from .register import EMPTY, Register
from .retro.view import RETRO_FIELDS, is_retro_kind
from .schema.model import Schema
from .schema.parts import CUSTOM_FIELD, CUSTOM_PREFIX
from .sorted_map import SortedMap
from .state import State, is_deleted
from .values import Value, custom_name_fault

_NO_FIELDS: Mapping[str, Value] = SortedMap({})
_BATCH_LEN = 250


def shown_values(register: Register, field: Field) -> tuple[Any, ...]:
    """What a field shows: one value, or all its variants. Empty if a required value is missing."""
    return field.values(register)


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
    return {name: _plan(schema, name, places_only) for name in schema.kinds}


def _plan(schema: Schema, name: str, places_only: bool) -> _Plan:
    kind = schema.kinds[name]
    fields = {
        name: field
        for name, field in kind.fields.items()
        if not places_only or name in (kind.place, kind.inside) or field.default is REQUIRED
    }
    names = tuple(fields)
    with_variants = frozenset(name for name in names if fields[name].merge == "variants")
    is_retro = is_retro_kind(schema, name) and not places_only
    as_retro = tuple(map(names.index, RETRO_FIELDS[name])) if is_retro else None
    return _Plan(
        Form(names, with_variants, as_retro, () if places_only else kind.texts),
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
    """A reader remembers the holders that it has read. Call `look_again` when the state changes.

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
        self.look_again()

    def look_again(self) -> None:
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
        custom = self._custom_values(id) if self._custom else _NO_FIELDS
        parts = id, kind, votes, column, place, holder, members, lamport, tuple(row), custom, form
        return tuple.__new__(Entity, parts)  # half the cost of `Entity(*parts)`

    def whereabouts(self, id: Id) -> tuple[Place, str | None, Id | None, Id | None] | None:
        """An entity's place, column, holder and claim, without the cost of making the `Entity`.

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
        custom = map(self._custom_values, ids) if self._custom else repeat(_NO_FIELDS)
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

    def claim(self, entity: Entity) -> Id | None:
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
                [value] = shown_values(register, CUSTOM_FIELD)
                if value is not None:
                    values[name] = value
        return SortedMap(values) if values else _NO_FIELDS
