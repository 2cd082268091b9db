"""A large state as columns. Like values lie together, so they compress well and decode in bulk.

The layout is `(ids, kinds, lamports, actors, fields, votes, targets, tombstones)`. `ids` lists the
entities and then every other id that a register or a vote's target names. Ids and actors stand
once, and the rest points to them. `_Field` describes each of `fields`.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, filterfalse, islice, repeat
from operator import add, itemgetter
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from ..crdt.dots import Id
from ..crdt.register import Covered, Register
from ..crdt.state import State
from ..pacing import paced
from .errors import ProtocolError, from_validation
from .types import (
    STRICT,
    Actor,
    Count,
    Dot,
    FieldKey,
    Index,
    Many,
    SchemaName,
    Value,
    check_order,
    parse_state,
    rising,
)


class _Field(NamedTuple):
    """The columns hold the registers that have exactly one entry, as nearly all have."""

    name: FieldKey
    steps: Many[Index]
    """From one register's position in `ids` to the next."""
    since: Many[int]
    """The write's lamport less that of its entity's creation, so 0 for a first write."""
    writers: Many[Index]
    ahead: Many[int]
    """The counter less the lamport. The two rise together, so this stays small."""
    values: Many[Value]
    covers: Many[Index]
    """How many of the pairs in the next two columns each register takes."""
    covered_writers: Many[Index]
    covered_counters: Many[Count]
    others: dict[Any, Any]
    """The remaining registers, as they are."""


_LAYOUT = TypeAdapter(
    tuple[
        Many[Dot],
        Many[SchemaName],
        Many[Count],
        Many[Actor],
        Many[_Field],
        Many[Dot],
        Many[Index],
        Any,
    ],
    config=STRICT,
)
_COUNTS = TypeAdapter(Many[Count], config=STRICT)


def to_columns(state: State) -> tuple[Any, ...]:
    """Each column is a list, and the columns stand in tuples."""
    entities = sorted(state.entities)
    others = set(state.votes.values()).difference(state.entities)
    for registers in paced(state.fields.values()):
        others.update(filterfalse(state.entities.__contains__, registers))
    ids = entities + sorted(others)
    position = {id: at for at, id in paced(enumerate(ids))}
    kinds = [state.entities[id][0] for id in paced(entities)]
    born = [state.entities[id][1] for id in paced(entities)]
    births = born + [0] * len(others)
    actors: dict[str, int] = {}
    fields = [
        _to_field(name, state.fields[name], position, births, actors)
        for name in sorted(state.fields)
    ]
    votes = sorted(state.votes)
    targets = [position[state.votes[vote]] for vote in votes]
    tombstones = dict(sorted(state.tombstones.items()))
    return ids, kinds, born, list(actors), tuple(fields), votes, targets, tombstones


def _to_field(
    name: str,
    registers: Mapping[Id, Register],
    position: Mapping[Id, int],
    births: Sequence[int],
    actors: dict[str, int],
) -> tuple[Any, ...]:
    """`actors` numbers each writer as it is first met."""
    columns: list[list[Any]] = [[] for _ in range(8)]
    steps, since, writers, ahead, values, covers, covered_writers, covered_counters = columns
    others, last = {}, 0
    for id in paced(sorted(registers, key=position.__getitem__)):
        entries, covered = registers[id]
        if len(entries) != 1:
            others[id] = entries, covered
            continue
        lamport, actor, counter, value = entries[0]
        at = position[id]
        steps.append(at - last)
        last = at
        since.append(lamport - births[at])
        writers.append(actors.setdefault(actor, len(actors)))
        ahead.append(counter - lamport)
        values.append(value)
        covers.append(len(covered))
        for actor, counter in covered:
            covered_writers.append(actors.setdefault(actor, len(actors)))
            covered_counters.append(counter)
    return name, *columns, others


def from_columns(raw: object) -> State:
    try:
        ids, kinds, born, actors, columns, votes, targets, tombstones = _LAYOUT.validate_python(raw)
        entities = dict(zip(ids[: len(kinds)], zip(kinds, born, strict=True), strict=True))
        rest = parse_state(({}, {f.name: f.others for f in columns if f.others}, {}, tombstones))
        births = [*born, *repeat(0, len(ids) - len(born))]
        fields = {}
        for field in paced(columns):
            fields[field.name] = registers = _registers(field, ids, births, actors)
            registers.update(rest.fields.get(field.name, {}))
        cast = dict(zip(votes, _look_up(ids, targets), strict=True))
    except ValidationError as error:
        raise from_validation("the snapshot", error) from None
    except ProtocolError:
        raise
    except (IndexError, ValueError):
        raise ProtocolError("the snapshot's columns do not line up") from None
    if not (all(fields.values()) and rising([field.name for field in columns])):
        raise ProtocolError("the snapshot's fields must be sorted, distinct and not empty")
    return State(entities, fields, cast, rest.tombstones)


def _registers(
    field: _Field, ids: Sequence[Id], births: Sequence[int], actors: Sequence[str]
) -> dict[Id, Register]:
    """Each level of the nested tuples is made whole before the next.

    Python's collector stops watching a tuple once it has stopped watching the tuple's items. So it
    now looks at each of them once. Made a register at a time, they would outlive several searches.
    """
    positions = list(accumulate(field.steps))
    lamports = _COUNTS.validate_python(tuple(map(add, field.since, _look_up(births, positions))))
    counters = _COUNTS.validate_python(tuple(map(add, field.ahead, lamports)))
    writers = _look_up(actors, field.writers)
    entries = list(zip(lamports, writers, counters, field.values, strict=True))
    registers = list(zip(list(zip(entries)), _covered(field, actors), strict=True))
    return dict(zip(_look_up(ids, positions), registers, strict=True))


def _covered(field: _Field, actors: Sequence[str]) -> list[Covered]:
    if not sum(field.covers) == len(field.covered_writers) == len(field.covered_counters):
        raise ProtocolError("the snapshot's covered counters do not line up")
    writers = _look_up(actors, field.covered_writers)
    pairs = iter(list(zip(writers, field.covered_counters, strict=True)))
    covered = [tuple(islice(pairs, count)) if count else () for count in field.covers]
    for several in [held for held in covered if len(held) > 1] if writers else ():
        check_order(((), several))
    return covered


def _look_up(table: Sequence[Any], positions: Sequence[int]) -> Sequence[Any]:
    if len(positions) < 2:  # `itemgetter` gives a tuple only for several
        return [table[at] for at in positions]
    found: Sequence[Any] = itemgetter(*positions)(table)
    return found
