"""What a board must show once every step has arrived, worked out from who had seen what.

It reads no `covered` and calls no join, so it shares no mistake with the code that it judges. It
asks a field's type only what the values that survive mean.
"""

from collections import Counter, defaultdict
from dataclasses import asdict
from typing import Any, NamedTuple, TypeAlias

from ..crdt import ops
from ..crdt.dots import Id
from ..crdt.fields.additive import Additive, Change, additive
from ..crdt.state import contributions_in, name_in, without_texts
from ..schema import Kind, Schema
from .history import History, Step
from .text_oracle import expected_texts

Writes: TypeAlias = dict[tuple[Id, str], Any]
"""By entity and field."""


class Expected(NamedTuple):
    """One entity. Its parts are named as those of an `Entity`, but members are ids."""

    kind: str
    values: dict[str, Any]
    variants: dict[str, tuple[Any, ...]]
    deleted: bool
    place: Any
    parent: Id | None = None
    holder: Id | None = None
    column: str | None = None
    members: tuple[Id, ...] = ()
    votes: int = 0
    cascaded: bool = False


def written(step: Step) -> Writes:
    """What a step's delta holds under its own dot."""
    return {
        (id, name_in(key)): value
        for key, registers in without_texts(step.delta).fields.items()
        for id, (entries, _) in registers.items()
        for _, actor, counter, value in entries
        if (actor, counter) == step.clock[:2]
    }


def done(step: Step) -> Writes:
    """`written`, with the sorted changes of each counter and set in place of its contribution."""
    found = written(step)
    for (id, name), value in found.items():
        if shared := _additive_at(step, id, name):
            found[id, name] = _net(
                shared.changes(shared.completed(contributions_in(step.before, id, name), value))
            )
    return found


def _additive_at(step: Step, id: Id, name: str) -> Additive | None:
    birth = step.delta.entities.get(id) or step.before.entities.get(id)
    return additive(step.clock.schema.field_at(birth and birth[0], name))


def _net(changes: list[Change]) -> list[Change]:
    """Increments add up, and the last change to an item counts."""
    if changes and changes[0][0] == "Increment":
        return [("Increment", sum(by for _, by in changes))]
    last = {item: name for name, item in changes if item is not None}
    return sorted((name, item) for item, name in last.items())


def asked(step: Step) -> Writes:
    """What the params of a built-in operation say is to be written."""
    dot, kinds = step.clock.dot, {**step.before.entities, **step.delta.entities}
    writes: Writes = {}
    parts = [step.params]
    while parts:
        part = parts.pop(0)
        if isinstance(part, ops.Together):
            parts[:0] = part.parts
        elif isinstance(part, ops.Add | ops.Remove | ops.Increment):
            key = dot if part.id == ops.NEW else part.id, part.field
            shared = _additive_at(step, *key)
            assert shared
            given = shared.argument.encode(
                part.by if isinstance(part, ops.Increment) else part.item
            )
            change = type(part).__name__, shared.argument.retargeted(given, ops.NEW, dot)
            writes[key] = _net([*writes.get(key, ()), change])
        elif not isinstance(part, ops.Vote | ops.Unvote | ops.Splice):
            id = dot if getattr(part, "id", ops.NEW) == ops.NEW else part.id
            kind = step.clock.schema.kinds[kinds[id][0]]
            for name, value in _values_in(part, kind).items():
                field = step.clock.schema.field_at(kinds[id][0], name)
                writes[id, name] = field.type.retargeted(field.encode(value), ops.NEW, dot)
                if shared := additive(field):
                    writes[id, name] = _net(shared.changes(writes[id, name]))
    for (id, name), changes in writes.items():
        if (shared := _additive_at(step, id, name)) and _is_silent(step, shared):
            there = contributions_in(step.before, id, name).standing.values()
            writes[id, name] = _net([c for c in changes if c[0] == "Add" or c[1] in there])
    return writes


def _is_silent(step: Step, shared: Additive) -> bool:
    """Whether a removal leaves its item out. One that finds nothing to remove then says nothing."""
    return shared.holds_words and step.clock.schema.private_phase is not None


def _values_in(params: Any, kind: Kind) -> dict[str, Any]:
    match params:
        case ops.Create() | ops.Write():
            return dict(params.values)
        case ops.Delete() | ops.Restore():
            return {"deleted": isinstance(params, ops.Delete)}
        case ops.Move():
            return {str(kind.place): params.place}
        case ops.SetField():
            return {params.field: params.value}
    return {name: value for name, value in asdict(params).items() if name != "id"}


def surviving(history: History) -> dict[Id, dict[str, list[Any]]]:
    """For each entity and field, the values that no write had seen, by falling stamp."""
    writes: defaultdict[tuple[Id, str], dict[int, Any]] = defaultdict(dict)
    for at, step in enumerate(history.steps):
        for register, value in done(step).items():
            writes[register][at] = value

    def stamp(at: int) -> tuple[int, str]:
        return history.steps[at].clock.lamport, history.steps[at].clock.actor

    kinds = {id: birth[0] for delta in history.deltas for id, birth in delta.entities.items()}
    values: dict[Id, dict[str, list[Any]]] = {}
    for (id, name), by_step in writes.items():
        if shared := additive(history.schema.field_at(kinds.get(id), name)):
            values.setdefault(id, {})[name] = [_total(shared, by_step, history)]
            continue
        replaced = {earlier for at in by_step for earlier in history.steps[at].seen}
        latest_first = sorted(by_step.keys() - replaced, key=stamp, reverse=True)
        values.setdefault(id, {})[name] = [by_step[at] for at in latest_first]
    return values


def _total(shared: Additive, changes: dict[int, list[Change]], history: History) -> Any:
    """Every increment counts. An add stands unless a remove had seen it."""
    made = [(at, name, argument) for at in changes for name, argument in changes[at]]
    if "Increment" in shared.operations:
        return sum(by for _, _, by in made)

    items = {
        item
        for add, name, item in made
        if name == "Add"
        if not any(c == ["Remove", item] and add in history.steps[at].seen for at, *c in made)
    }
    return shared.encode(list(map(shared.argument.decode, items)))


def standing_votes(history: History) -> dict[Id, Id]:
    cast = {vote: target for delta in history.deltas for vote, target in delta.votes.items()}
    taken_back = {vote for delta in history.deltas for vote in delta.tombstones}
    return {vote: target for vote, target in cast.items() if vote not in taken_back}


def expected_board(history: History) -> dict[Id, Expected]:
    """Every entity that was made, in the order in which a column or a parent lists them."""
    schema, left = history.schema, surviving(history)
    for (id, name), text in expected_texts(history).items():
        left.setdefault(id, {})[name] = [text]
    births = {id: birth for delta in history.deltas for id, birth in delta.entities.items()}
    alone = {id: _resolved(schema, kind, left.get(id, {})) for id, (kind, _) in births.items()}

    def position(id: Id) -> tuple[str, Id]:
        return alone[id].place[1] if alone[id].place else f"{births[id][1]:016}", id

    order = sorted(alone, key=position)
    trash = {id for id in order if alone[id].deleted}
    while more := {id for id in alone.keys() - trash if trash & _needed(schema, alone[id])}:
        trash |= more
    marked = {id: alone[id]._replace(deleted=id in trash) for id in order}
    holders = {id: _holder(schema, alone[id], marked) for id in order}
    parents = _without_cycles({id: holders[id] or _parent(alone[id]) for id in order})
    tally, board = Counter(standing_votes(history).values()), {}
    for id in order:
        members = tuple(m for m in order if holders[m] == id and m not in trash)
        top = alone[[id, *_above(id, parents)][-1]]
        board[id] = marked[id]._replace(
            parent=parents[id],
            holder=holders[id],
            column=top.place[0] if top.place and not _parent(top) else None,
            members=members,
            votes=sum(tally[one] for one in (id, *members)),
            cascaded=id in trash and not alone[id].deleted,
        )
    return board


def _parent(entity: Expected) -> Id | None:
    return str(entity.place[0]) if entity.place and ":" in entity.place[0] else None


def _needed(schema: Schema, entity: Expected) -> set[Id | None]:
    """The entities that take this one along into the trash."""
    fields = schema.kinds[entity.kind].fields.items()
    cascading = (
        name for name, field in fields if getattr(field.shape, "on_delete", 0) == "cascade"
    )
    return {_parent(entity), *(entity.values[name] for name in cascading)}


def _above(id: Id, parents: dict[Id, Id | None]) -> list[Id]:
    """An entity's ancestors, from its parent up. In a cycle, it is among them itself."""
    found: list[Id] = []
    while (parent := parents[found[-1] if found else id]) and parent not in found:
        found.append(parent)
    return found


def _without_cycles(parents: dict[Id, Id | None]) -> dict[Id, Id | None]:
    above = {id: _above(id, parents) for id in parents}
    return parents | {id: None for id in parents if id in above[id] and id == min(above[id])}


def _resolved(schema: Schema, kind: str, left: dict[str, list[Any]]) -> Expected:
    values, variants, place = {}, {}, None
    for name, field in schema.kinds[kind].fields.items():
        candidates = left.get(name, [field.stored_default])
        values[name] = field.decode(candidates[0])
        if field.keeps_variants:
            variants[name] = tuple(map(field.decode, dict.fromkeys(candidates)))
        if field.type.is_place:
            place = values[name]
    custom = {name: left[name][0] for name in sorted(left) if name.startswith("x.")}
    values |= {name: value for name, value in custom.items() if value is not None}
    return Expected(kind, values, variants, left.get("deleted", [False])[0], place)


def _holder(schema: Schema, entity: Expected, board: dict[Id, Expected]) -> Id | None:
    """A holder that stands in no column cannot hold what stands in one."""
    named = entity.values.get(schema.kinds[entity.kind].inside or "")
    if named is None or named not in board or board[named].deleted:
        return None
    return None if entity.place and not board[named].place else str(named)
