"""Rebuilds a user's operations that a server has lost, from a client's copy of the board.

That happens when a backup is restored. `old` is the copy that the server had confirmed before, and
`new` is what the server has now. A copy holds what stands, and not what was replaced, so an
operation comes back with just those of its writes that still count.

Each operation keeps its dot. So ids stay as they were, others' work that names them still fits, no
actor ties together more than it did, and work applies once if two devices both send it.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from itertools import groupby
from typing import TypeAlias

from ...crdt.contributions import contributions_of, dot_of, has_contributions, is_spent, removed_by
from ...crdt.doc import Doc
from ...crdt.dots import Id, actor_of, split_dot
from ...crdt.fields import REQUIRED
from ...crdt.fugue.live import LiveText
from ...crdt.fugue.ranges import outside
from ...crdt.fugue.value import (
    RIGHT,
    Characters,
    Hook,
    Ids,
    Range,
    Run,
    coalesced,
    for_good,
    is_text,
)
from ...crdt.operation import Operation, read_operation
from ...crdt.register import MAX_SUPERSEDES, Entry, Register
from ...crdt.state import State, register_of, without_texts
from ...crdt.values import MAX_INT
from ..policy.visibility import written_references
from .outbox import OutboxEntry
from .splices import delta_of, in_operations

_PLACEHOLDER = " "

_Limit: TypeAlias = Callable[[str], int]
"""This client rebuilds an actor's counters below this limit. It is 0 for others' actors."""


def lost_operations(
    old: Doc, new: Doc, own: Container[str], pending: Iterable[Id], new_actor: Callable[[], str]
) -> list[Operation]:
    """The work of the actors in `own` that `old` holds and `new` lacks, for `in_sending_order`.

    The operations whose dots are `pending` are in the outbox still, and are left out.
    """
    first_pending = dict(sorted(map(split_dot, pending), reverse=True))

    def limit(actor: str) -> int:
        return first_pending.get(actor, MAX_INT + 1) if actor in own else 0

    deltas = [*_lost_writes(old, new, limit), *_lost_votes(old, new, limit)]
    for key in sorted(filter(is_text, old.state.fields)):
        for id in sorted(old.state.fields[key]):
            splices = _lost_splices(old.text(id, key[1:]), new.text(id, key[1:]), limit, new_actor)
            deltas += [delta_of(id, key[1:], splice) for splice in splices]
    return list(map(read_operation, deltas))


def has_arrived(operation: Operation, doc: Doc) -> bool:
    """Whether `doc` has a rebuilt operation's work, as when another device has sent it first."""
    if edit := operation.splice:
        text = doc.text(edit.id, edit.field)
        ranges = [edit.run] if edit.run else edit.kept
        return not any(text.missing(*ids[:3]) for ids in ranges)
    if operation.made:
        return operation.dot in doc.entities
    if operation.writes:
        fields, dot = operation.delta.fields, split_dot(operation.dot)
        return all(_has_had(doc, id, key, *dot) for key in fields for id in fields[key])
    return (
        doc.has_had_vote(operation.dot) if operation.vote_for else operation.unvote not in doc.votes
    )


def is_out_of_sight(operation: Operation, answered: Mapping[str, int], doc: Doc) -> bool:
    """Whether the server has a rebuilt operation, and the user may no longer read its entity.

    `answered` has the last counter that the server has answered for each of the user's actors.
    """
    actor, counter = split_dot(operation.dot)
    ids = filter(None, [*operation.subjects, operation.vote_for])
    return counter <= answered.get(actor, 0) and not all(map(doc.entities.__contains__, ids))


def unanswered(
    entries: Iterable[OutboxEntry], answered: Mapping[str, int]
) -> Iterator[list[Operation]]:
    """The pending operations that the server does not have, by transaction."""
    transaction: list[Operation] = []
    for entry in entries:
        actor, counter = split_dot(entry.dot)
        if not entry.refusal and counter > answered.get(actor, 0):
            transaction.append(read_operation(entry.delta))
        if transaction and "more" not in entry.flags:
            yield transaction
            transaction = []


def writers_in(state: State) -> set[str]:
    """The actors of the state's writes, splices and unvotes."""
    actors = {actor_of(dot) for unvotes in state.tombstones.values() for dot in unvotes}
    for key, table in state.fields.items():
        if is_text(key):
            for runs, _, marks, _ in table.values():
                actors.update(part[0] for part in (*runs, *marks))
        else:
            actors.update(entry[1] for entries, _ in table.values() for entry in entries)
    return actors


def _is_ours(dot: Id, limit: _Limit) -> bool:
    actor, counter = split_dot(dot)
    return counter < limit(actor)


# Creations and writes


def _lost_writes(old: Doc, new: Doc, limit: _Limit) -> Iterator[State]:
    made = {id for id in old.entities.keys() - new.entities.keys() if _is_ours(id, limit)}
    by_dot: dict[Id, dict[tuple[Id, str], Entry]] = {id: _stand_ins(id, old) for id in made}
    for name, registers in without_texts(old.state).fields.items():
        for id, (entries, _) in registers.items():
            for entry in entries:
                _, actor, counter, value = entry
                is_lost = counter < limit(actor) and not _has_had(new, id, name, actor, counter)
                if is_lost and not is_spent(value):
                    by_dot.setdefault(f"{actor}:{counter}", {})[id, name] = entry
    for dot, writes in sorted(by_dot.items()):
        if dot not in new.entities and (delta := _rebuilt(dot, writes, made, old, new)):
            yield delta


def _stand_ins(id: Id, old: Doc) -> dict[tuple[Id, str], Entry]:
    """A value for each field that a creation must give, in case its first value was replaced.

    That is the value that shows, but never its words, which may be somebody else's.
    """
    kind, lamport = old.entities[id]
    stand_ins = {}
    known = old.schema.kinds.get(kind)  # The restore may have taken the kind away.
    for name, field in known.fields.items() if known else ():
        if field.default is REQUIRED and (entries := old.entries(id, name)):
            value = entries[0][3]
            if field.words(value):
                value = field.type.blank
            stand_ins[id, name] = lamport, *split_dot(id), value
    return stand_ins


def _rebuilt(
    dot: Id, writes: dict[tuple[Id, str], Entry], made: set[Id], old: Doc, new: Doc
) -> State | None:
    """One operation. It replaces what it had replaced, and yields to writes since the restore."""
    actor, counter = split_dot(dot)
    lamport = old.entities[dot][1] if dot in made else next(iter(writes.values()))[0]
    replaced: dict[tuple[Id, str], list[Entry]] = {}
    newer: dict[tuple[Id, str], list[int]] = {}
    removed: list[int] = []
    for key, (_, _, _, value) in writes.items():
        id, name = key
        if has_contributions(
            name
        ):  # A contribution has no rivals, but must follow the adds that it removes.
            replaced[key], newer[key] = [], []
            adds = map(
                contributions_of(old.state.fields[name][id]).entries.get, _dots_removed_by(value)
            )
            removed += [add[0] for add in adds if add]
            continue
        was, there = register_of(old.state, id, name), new.entries(id, name)
        newer[key] = [entry[0] for entry in there if not _knows(was, *entry[1:3])]
        if id in made and id != dot:  # Its creation may give this field a value.
            there = ((old.entities[id][1], *split_dot(id), None),)
        stood = {entry[1:3] for entry in was[0]}
        replaced[key] = [
            entry
            for entry in there
            if entry[0] < lamport and entry[1:3] not in stood and _knows(was, *entry[1:3])
        ]
    below = min([lamport, *(stamp - 1 for stamps in newer.values() for stamp in stamps)])
    above = (entry[0] + 1 for entries in replaced.values() for entry in entries)
    lamport = max([below, 1, *above, *removed])

    fields: defaultdict[str, dict[Id, Register]] = defaultdict(dict)
    for (id, name), (_, _, _, value) in writes.items():
        would_win = any(stamp <= lamport for stamp in newer[id, name])
        if not would_win or old.schema.field_at(old.kind_of(id), name).keeps_variants:
            covered = sorted(entry[1:3] for entry in replaced[id, name] if entry[1] != actor)
            fields[name][id] = ((lamport, actor, counter, value),), (*covered[:MAX_SUPERSEDES],)
    entities = {dot: (old.entities[dot][0], lamport)} if dot in made else {}
    return State(entities, dict(fields), {}, {}) if entities or fields else None


def _dots_removed_by(value: object) -> list[Id]:
    return list(map(dot_of, removed_by(value)))


def _has_had(doc: Doc, id: Id, key: str, actor: str, counter: int) -> bool:
    held = register_of(doc.state, id, key)
    if has_contributions(key):
        return f"{actor}:{counter}" in contributions_of(held).entries
    return _knows(held, actor, counter)


def _knows(register: Register, actor: str, counter: int) -> bool:
    """Whether a register has had this write, or has replaced it."""
    dots = (*(entry[1:3] for entry in register[0]), *register[1])
    return any(writer == actor and written >= counter for writer, written in dots)


# Votes


def _lost_votes(old: Doc, new: Doc, limit: _Limit) -> Iterator[State]:
    for vote, target in sorted(old.votes.items()):
        if _is_ours(vote, limit) and not new.has_had_vote(vote):
            yield State(votes={vote: target})
    for vote in sorted(new.votes):
        if unvotes := [dot for dot in old.unvotes(vote) if _is_ours(dot, limit)]:
            yield State(tombstones={vote: (unvotes[0],)})


# Shared texts


def _lost_splices(
    old: LiveText, new: LiveText, limit: _Limit, new_actor: Callable[[], str]
) -> Iterator[Characters]:
    """A copy does not tell under which dot a removal was made, so removals get a new actor.

    Nor does it hold the removed characters, on which others may hang. Those come back as
    placeholders, which are removed for good at once.
    """
    _, removals, marks, kept = old.value()
    placeholders: list[Range] = []
    for actor, counter, length, hook, text in _lost_runs(old, new, limit):
        typed, _, _ = in_operations(actor, counter, (), [(hook, text or _PLACEHOLDER * length)])
        yield from typed.values()
        if not text:
            placeholders.append((actor, counter, length))
    own = [removal for removal in removals if limit(removal[4])]

    for actor, mark in marks:
        undone = [removal for removal in own if removal[4] == actor and not removal[3] % 2]
        if undone and dict(new.value()[2]).get(actor, 0) < mark < limit(actor):
            # Only what is out of sight on the server, and shows in the copy, is to come back.
            ranges = _showing(old, outside(_arrived(new, undone), _showing(new, undone)))
            if reviving := new.removals.reviving(actor, new.removals.not_for_good(ranges)):
                yield next(iter(in_operations(actor, mark, reviving, (), kept)[0].values()))

    removed = _showing(new, [removal for removal in own if removal[3] % 2])
    if removed or placeholders:
        remover, counter = new_actor(), 1
        batches = [new.removals.removing(remover, removed)] if removed else []
        for batch in (*batches, *(for_good([ids]) for ids in placeholders)):
            removing, _, counter = in_operations(remover, counter, batch, ())
            yield from removing.values()


def _lost_runs(old: LiveText, new: LiveText, limit: _Limit) -> Iterator[Run]:
    """The characters that `new` lacks, in runs that either show whole, or have no text at all."""
    for actor, first, length, hook, _ in old.value()[0]:
        end = min(first + length, limit(actor))
        for ids in new.missing(actor, first, end - first) if end > first else ():
            for _, group in groupby(old.within(*ids), lambda span: bool(span.text)):
                spans = list(group)
                counter, size = spans[0].counter, sum(span.length for span in spans)
                own_hook: Hook = hook if counter == first else (actor, counter - 1, RIGHT)
                yield actor, counter, size, own_hook, "".join(span.text for span in spans)


def _arrived(text: LiveText, ranges: Iterable[Ids]) -> list[Range]:
    whole = coalesced(ranges)
    return outside(whole, [gap for ids in whole for gap in text.missing(*ids)])


def _showing(text: LiveText, ranges: Iterable[Ids]) -> tuple[Range, ...]:
    parts = (
        (span.actor, span.counter, span.length)
        for ids in _arrived(text, ranges)
        for span in text.within(*ids)
        if span.text
    )
    return coalesced(parts)


# The order


def in_sending_order(operations: Iterable[Operation], doc: Doc) -> list[Operation]:
    """Each operation after those that it names, and after its actor's earlier ones.

    Otherwise writes go by their stamps, and what makes room goes before what needs room: a removal
    before typing, and an unvote before a vote. `doc` gives the entities' kinds.
    """
    by_dot = {split_dot(operation.dot): operation for operation in operations}
    dots = sorted(by_dot)

    def needed_by(dot: tuple[str, int]) -> Iterator[tuple[str, int]]:
        for actor, counter in ((dot[0], dot[1] - 1), *_named_by(by_dot[dot], doc)):
            at = bisect_right(
                dots, (actor, counter)
            )  # A character's id lies past its splice's dot.
            if at and dots[at - 1][0] == actor:
                yield dots[at - 1]

    ordered, seen = [], set()
    for start in sorted(dots, key=lambda dot: _rank(by_dot[dot])):
        path = [] if start in seen else [(start, needed_by(start))]
        seen.add(start)
        while path:
            if needed := next((dot for dot in path[-1][1] if dot not in seen), None):
                seen.add(needed)
                path.append((needed, needed_by(needed)))
            else:
                ordered.append(by_dot[path.pop()[0]])
    return ordered


def _named_by(operation: Operation, doc: Doc) -> list[tuple[str, int]]:
    targets = [target for _, target in written_references(operation, doc)]
    ids = filter(None, [*operation.subjects, *targets, operation.vote_for])
    named = [*map(split_dot, ids), *(dot for write in operation.writes for dot in write.supersedes)]
    for write in operation.writes:
        named += map(split_dot, _dots_removed_by(write.value))
    if edit := operation.splice:
        named += [(actor, first + length - 1) for actor, first, length in edit.removed]
        named += [edit.run[3][:2]] if edit.run else []
    return named


def _rank(operation: Operation) -> tuple[int, int]:
    if edit := operation.splice:
        return 1, 0 if edit.removed else 1
    if operation.vote_for or operation.unvote:
        return 2, 0 if operation.unvote else 1
    return 0, operation.lamport
