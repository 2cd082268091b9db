"""A board's state, which is a product of lattices. A delta is a small state.

| Part | Joins as |
|---|---|
| `entities` | a union by dot. An entity is never removed; deletion is a field. |
| `fields` | each key's lattice: a register, contributions, or a text that merges by characters |
| `votes`, `tombstones` | a two-phase set. A vote that is taken back never returns. |
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar

from .contributions import (
    CONTRIBUTION_PREFIX,
    CONTRIBUTIONS,
    Contributions,
    contributions_of,
    has_contributions,
)
from .dots import Id
from .fugue.live import TEXTS
from .fugue.value import is_text
from .lattice import Lattice
from .register import EMPTY, REGISTERS, Register, live
from .schema.parts import DELETED

Birth: TypeAlias = tuple[str, int]
"""An entity's kind, and the lamport of its creation. The stamp's actor is in the id."""

Votes: TypeAlias = Mapping[Id, Id]
"""A vote's dot, and its target."""

Tombstones: TypeAlias = Mapping[Id, tuple[Id, ...]]
"""A vote's dot, and the sorted dots of the unvotes that took it back."""

Payload = TypeVar("Payload", Birth, Id)


class _Nothing(dict[Any, Any]):
    """The empty table that all states share. It is a dict, which JSON and msgpack can write."""

    __slots__ = ()

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("a State cannot be changed: make a new one, or use `merge`")

    __setitem__ = __ior__ = setdefault = update = _refuse


_NOTHING = _Nothing()


class State(NamedTuple):
    """An immutable value. Its mappings are plain dicts for speed: never write to them."""

    entities: Mapping[Id, Birth] = _NOTHING
    fields: Mapping[str, Mapping[Id, Any]] = _NOTHING
    """A field's name, then the entity, then its register. Each listed field has a register.

    Under `~` and its name, a field that merges by characters has texts in place of registers.
    Under `+` and its name, a counter or a set has contributions."""
    votes: Votes = _NOTHING
    tombstones: Tombstones = _NOTHING

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, State) and tuple.__eq__(self, other)):
            return False
        for key, table in self.fields.items():
            same = lattice_of(key).same
            if not all(same(held, other.fields[key][id]) for id, held in table.items()):
                return False
        return True

    def __ne__(self, other: object) -> bool:
        return not self == other


state_of: Callable[[tuple[Any, Any, Any, Any]], State] = partial(tuple.__new__, State)
"""`State(*parts)` at half the cost, for the paths that every operation takes."""


_LATTICES: dict[str, Lattice] = {TEXTS.prefix: TEXTS, CONTRIBUTIONS.prefix: CONTRIBUTIONS}
_PREFIXES = "".join(_LATTICES)


def lattice_of(key: str) -> Lattice:
    """The lattice that a key of `State.fields` holds."""
    return _LATTICES.get(key[:1], REGISTERS)


def name_in(key: str) -> str:
    """The name of the field that a key of `State.fields` holds."""
    return key.lstrip(_PREFIXES)


def copied(key: str, table: Mapping[Id, Any]) -> dict[Id, Any]:
    """A copy of one of `State.fields`, which later joins in place leave alone."""
    return lattice_of(key).copied(table)


def holds_text(state: State) -> bool:
    return any(map(is_text, state.fields))


def without_texts(state: State) -> State:
    fields = {name: held for name, held in state.fields.items() if not is_text(name)}
    return state._replace(fields=fields)


def merge(left: State, right: State) -> State:
    """The least state that holds both. It drops nothing but the characters that are removed."""
    fields = {name: copied(name, registers) for name, registers in left.fields.items()}
    for name, registers in right.fields.items():
        joined = fields.setdefault(name, {})
        join = lattice_of(name).join
        for id, delta in copied(name, registers).items():
            joined[id] = join(joined[id], delta) if id in joined else delta
    return State(
        union_by_dot(left.entities, right.entities),
        fields,
        union_by_dot(left.votes, right.votes),
        join_tombstones(left.tombstones, right.tombstones),
    )


def union_by_dot(left: Mapping[Id, Payload], right: Mapping[Id, Payload]) -> dict[Id, Payload]:
    """Two payloads under one dot are a caller's fault. The greater stays, so the laws hold."""
    union = dict(left)
    for dot, payload in right.items():
        union[dot] = max(payload, union.get(dot, payload))
    return union


def join_unvotes(left: tuple[Id, ...], right: tuple[Id, ...]) -> tuple[Id, ...]:
    if len(right) != 1:
        return tuple(sorted({*left, *right}))
    at = bisect_left(left, right[0])
    return left if left[at : at + 1] == right else left[:at] + right + left[at:]


def join_tombstones(left: Tombstones, right: Tombstones) -> Tombstones:
    union = dict(left)
    for vote, unvotes in right.items():
        union[vote] = join_unvotes(union.get(vote, ()), unvotes)
    return union


def standing(votes: Votes, tombstones: Tombstones) -> dict[Id, Id]:
    """The votes that have not been taken back."""
    left = dict(votes)
    for vote in tombstones:
        left.pop(vote, None)
    return left


def compact(state: State) -> State:
    """Drop replaced entries and the bodies of votes taken back.

    Covered counters and tombstones stay for ever, so a delta of any age still merges.
    """
    fields = {}
    for key, table in state.fields.items():
        lattice = lattice_of(key)
        fields[key] = {id: lattice.compact(held) for id, held in lattice.copied(table).items()}
    return state._replace(fields=fields, votes=standing(state.votes, state.tombstones))


def register_of(state: State, id: Id, field: str) -> Register:
    registers = state.fields.get(field)
    return registers.get(id, EMPTY) if registers else EMPTY


def contributions_in(state: State, id: Id, field: str) -> Contributions:
    return contributions_of(state.fields.get(CONTRIBUTION_PREFIX + field, _NOTHING).get(id))


def outcome(state: State, ids: Iterable[Id], delta: State) -> State:
    """These entities with `delta` merged in, less their texts. No contributions are copied."""
    wanted = {*ids, *subjects_of(delta)}
    before, after = (
        one._replace(fields={k: t for k, t in one.fields.items() if lattice_of(k) is REGISTERS})
        for one in (state, delta)
    )
    merged = merge(only(before, wanted), after)
    contributions = {
        key: {
            id: contributions_in(state, id, key[1:]).absorb(register_of(delta, id, key)[0])
            for id in wanted
            if id in state.fields.get(key, ()) or id in delta.fields.get(key, ())
        }
        for key in filter(has_contributions, {*state.fields, *delta.fields})
    }
    return merged._replace(fields={**merged.fields, **contributions})


def is_deleted(state: State, id: Id) -> bool:
    registers = state.fields.get(DELETED)
    if not (registers and id in registers):
        return False
    for _, _, _, flag in live(registers[id]):
        if isinstance(flag, bool):
            return flag
    return False


def last_counter(state: State, actor: str, counter: int) -> int:
    """The greatest counter of `actor` in `state`, or `counter` if that is greater."""
    entities, fields, votes, tombstones = state
    for key, table in fields.items():
        counter = _LATTICES.get(key[0], REGISTERS).last_counter(table.values(), actor, counter)
    if not (entities or votes or tombstones):
        return counter
    dots = [*entities, *votes, *tombstones]
    for unvotes in tombstones.values():
        dots += unvotes
    prefix = f"{actor}:"
    for dot in dots:
        if prefix in dot and dot.startswith(prefix):  # `in` rules most dots out more quickly.
            counter = max(counter, int(dot[len(prefix) :]))
    return counter


def subjects_of(delta: State) -> set[Id]:
    """The entities that `delta` creates or writes to."""
    return {*delta.entities}.union(*delta.fields.values())


def ids_in(state: State) -> set[Id]:
    """Every entity and vote that `state` holds something of."""
    return {*state.entities, *state.votes, *state.tombstones}.union(*state.fields.values())


def only(state: State, ids: Iterable[Id]) -> State:
    """The part of `state` that is about these entities and votes."""
    wanted = list(ids)
    fields = {
        name: {id: registers[id] for id in wanted if id in registers}
        for name, registers in state.fields.items()
    }
    return State(
        {id: state.entities[id] for id in wanted if id in state.entities},
        {name: copied(name, registers) for name, registers in fields.items() if registers},
        {id: state.votes[id] for id in wanted if id in state.votes},
        {id: state.tombstones[id] for id in wanted if id in state.tombstones},
    )
