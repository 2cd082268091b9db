"""Resolves one entity's registers into what a view shows of it, by its kind's fields.

Any state can be read. A kind, a field or a value that the schema does not take is passed over, and
so is an entity that lacks a field with no default.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ..schema import Field, Ref, Schema
from ..schema.parts import CUSTOM_FIELD, CUSTOM_PREFIX, REQUIRED
from ..schema.shapes import Value, custom_name_fault
from .dots import Id
from .entity import Entity, Form
from .fugue.shown import Shown
from .fugue.value import TEXT_PREFIX
from .register import EMPTY, Register, live
from .retro import RETRO_FIELDS, is_retro_kind
from .sorted_map import SortedMap
from .state import State, is_deleted

_NO_FIELDS: Mapping[str, Value] = SortedMap({})
_NO_REGISTERS: Mapping[Id, Register] = {}


def shown_values(register: Register, field: Field) -> tuple[Any, ...]:
    """What a field shows: one value, or all its variants. Nothing, if a required one is missing."""
    values = [entry[3] for entry in live(register) if field.fault(entry[3]) is None]
    if not values:
        return () if field.default is REQUIRED else (field.default,)
    return tuple(dict.fromkeys(values)) if field.merge == "variants" else (values[0],)


class _Plan(NamedTuple):
    """What reading a kind needs to know, worked out once."""

    form: Form
    fields: tuple[tuple[str, Field, Callable[[object], str | None] | None, bool], ...]
    """Each one's key in a state, itself, its check (None for a text), and if it keeps variants."""
    place_at: int | None
    inside_at: int | None
    holders: tuple[str, ...]


@lru_cache(maxsize=256)
def _plans(schema: Schema) -> dict[str, _Plan]:
    return {name: _plan(schema, name) for name in schema.kinds}


def _plan(schema: Schema, name: str) -> _Plan:
    kind = schema.kinds[name]
    names = tuple(kind.fields)
    with_variants = frozenset(name for name in names if kind.fields[name].merge == "variants")
    as_retro = tuple(map(names.index, RETRO_FIELDS[name])) if is_retro_kind(schema, name) else None
    inside = kind.fields[kind.inside].shape if kind.inside else None
    return _Plan(
        Form(names, with_variants, as_retro, kind.texts),
        tuple(
            (TEXT_PREFIX + n, field, None, False)
            if n in kind.texts
            else (n, field, field.shape.fault, n in with_variants)
            for n, field in kind.fields.items()
        ),
        names.index(kind.place) if kind.place else None,
        names.index(kind.inside) if kind.inside else None,
        inside.kinds if isinstance(inside, Ref) else (),
    )


class Reader:
    """For one look at a state: it remembers the holders that it has read."""

    def __init__(self, state: State, schema: Schema, tally: Mapping[Id, int]) -> None:
        self._state, self._plans, self._tally = state, _plans(schema), tally
        self._holders: dict[Id, Entity | None] = {}
        self._custom = [
            name
            for name in state.fields
            if name.startswith(CUSTOM_PREFIX) and not custom_name_fault(name)
        ]

    def entity(self, id: Id, members: tuple[Entity, ...] = ()) -> Entity | None:
        """It may be in the trash. None if it has not arrived, or cannot be shown."""
        entities, fields, _, _ = self._state
        kind, lamport = entities.get(id) or ("", 0)
        if kind not in self._plans:
            return None
        form, columns, place_at, inside_at, holder_kinds = self._plans[kind]
        row: list[Any] = []
        for name, field, fault, keeps_variants in columns:
            if fault is None:
                text = fields[name].get(id) if name in fields else None
                row.append("" if text is None else Shown(text))
                continue
            register = entries, covered = fields.get(name, _NO_REGISTERS).get(id, EMPTY)
            if len(entries) == 1 and not covered and not fault(value := entries[0][3]):
                row.append((value,) if keeps_variants else value)  # as nearly all are
            elif values := shown_values(register, field):
                row.append(values if keeps_variants else values[0])
            else:
                return None

        place = None if place_at is None else row[place_at]
        column, holder = place and place[0], None
        if inside_at is not None and (named := row[inside_at]):
            found = self._holder(named, holder_kinds)
            if found and (found.place or not place):
                column, holder = found.column, named
        votes = self._tally.get(id, 0)
        if members:
            votes += sum([member.votes for member in members])
        custom = self._custom_values(id) if self._custom else _NO_FIELDS
        parts = id, kind, votes, column, place, holder, members, lamport, tuple(row), custom, form
        return tuple.__new__(Entity, parts)  # half the cost of `Entity(*parts)`

    def claim(self, entity: Entity) -> Id | None:
        """What the entity says that it is inside of, whether or not that shows."""
        at = self._plans[entity.kind].inside_at
        named: Id | None = None if at is None else entity.row[at]
        return named

    def _holder(self, id: Id, kinds: tuple[str, ...]) -> Entity | None:
        if self._state.entities.get(id, ("",))[0] not in kinds:
            return None
        if id not in self._holders:
            self._holders[id] = None if is_deleted(self._state, id) else self.entity(id)
        return self._holders[id]

    def _custom_values(self, id: Id) -> Mapping[str, Value]:
        values = {}
        for name in self._custom:
            if register := self._state.fields[name].get(id):
                [value] = shown_values(register, CUSTOM_FIELD)
                if value is not None:
                    values[name] = value
        return SortedMap(values) if values else _NO_FIELDS
