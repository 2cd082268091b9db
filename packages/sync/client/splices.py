"""A client's splices as operations: cut to fit a frame, grown by keystrokes, refused together."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...crdt.doc import Doc
from ...crdt.dots import Id, split_dot
from ...crdt.fields.shared_text import Shown
from ...crdt.fugue.live import LiveText
from ...crdt.fugue.ranges import glued, outside, read
from ...crdt.fugue.value import (
    LEFT,
    NO_CHARACTERS,
    RIGHT,
    START,
    TEXT_PREFIX,
    Characters,
    Hook,
    Removal,
    Stretch,
    coalesced,
    for_good,
    in_order,
)
from ...crdt.operation import TextEdit, read_operation
from ...crdt.state import State, holds_text

# With both at their limits, an operation still fits a frame as JSON.
MAX_INSERTED = 16_000
MAX_RANGES = 800

# An operation that inserts or removes this much takes no further keystrokes.
MAX_GROWN = 1_000
MAX_GROWN_RANGES = 100


def delta_of(id: Id, field: str, text: Characters) -> State:
    return State({}, {TEXT_PREFIX + field: {id: text}}, {}, {})


def in_operations(
    actor: str,
    counter: int,
    removals: Sequence[Removal],
    insertions: Iterable[tuple[Hook, str]],
    kept: Sequence[Stretch] = (),
) -> tuple[dict[Id, Characters], list[int], int]:
    """Operations that remove, then bring back, and then insert, by dot, from this counter on.

    Also returns the counter of each insertion's first character, and the next free counter.
    """
    batches, insertions = list(_in_batches(removals)), list(insertions)
    along = batches.pop() if batches and insertions else ()
    operations: dict[Id, Characters] = {}
    for batch in batches if batches or insertions else [()]:
        back = read(coalesced([removal for removal in batch if not removal[3] % 2]), kept)
        operations[f"{actor}:{counter}"] = (), batch, ((actor, counter),), tuple(back)
        counter += 1
    firsts = []
    for hook, text in insertions:
        firsts.append(counter)
        for at in range(0, len(text), MAX_INSERTED):
            part = text[at : at + MAX_INSERTED]
            run = actor, counter, len(part), hook, part
            operations[f"{actor}:{counter}"] = (run,), along, (), ()
            counter += len(part)
            hook, along = (actor, counter - 1, RIGHT), ()
    return operations, firsts, counter


def _in_batches(removals: Sequence[Removal]) -> Iterator[tuple[Removal, ...]]:
    """The removals of each operation. Those that stand come first, since they make room."""
    batch, room = list[Removal](), MAX_INSERTED
    for actor, first, length, level, remover in sorted(removals, key=lambda r: not r[3] % 2):
        at, end = first, first + length
        while at < end:
            size = end - at if level % 2 else min(end - at, room)
            batch.append((actor, at, size, level, remover))
            at, room = at + size, room if level % 2 else room - size
            if len(batch) == MAX_RANGES or not room:
                yield in_order(batch)
                batch, room = [], MAX_INSERTED
    if batch:
        yield in_order(batch)


def grown(earlier: State, edit: TextEdit, actor: str) -> tuple[State, State] | None:
    """One operation for both, if `edit` goes on typing where `earlier` ends, or both only remove.

    Also returns the part of that operation which is new.
    """
    texts = earlier.fields.get(TEXT_PREFIX + edit.field, {})
    runs, removals, marks, kept = texts.get(edit.id) or NO_CHARACTERS
    whole: Characters
    new: Characters
    if runs and edit.run and not edit.removals:
        run = glued(runs[0], edit.run)
        if not run or run[2] > MAX_GROWN:
            return None
        whole, new = ((run,), removals, (), ()), ((edit.run,), (), (), ())
    elif marks and marks[0][0] == actor and edit.removals and not (kept or edit.run):
        if len(removals) + len(edit.removals) > MAX_GROWN_RANGES:
            return None
        whole, new = (
            ((), in_order(removals + edit.removals), marks, ()),
            ((), edit.removals, (), ()),
        )
    else:
        return None
    return delta_of(edit.id, edit.field, whole), delta_of(edit.id, edit.field, new)


def is_withdrawn(edit: TextEdit, doc: Doc, is_in_trash: bool) -> bool:
    """Whether any character that a pending splice types or brings back is out of sight again."""
    text, shown = doc.text(edit.id, edit.field), coalesced([edit.run] if edit.run else edit.kept)
    return any(is_in_trash or text.standing(*ids) != ids[2] for ids in shown)


class Dependents:
    """Finds the pending splices that hang on, remove or bring back another's characters."""

    def __init__(self, pending: Mapping[Id, State]) -> None:
        edits = {
            dot: edit
            for dot, delta in pending.items()
            if holds_text(delta) and (edit := read_operation(delta).splice)
        }
        runs = sorted((edit.run[:3], dot) for dot, edit in edits.items() if edit.run)
        firsts = [(actor, counter) for (actor, counter, _), _ in runs]
        ends = [(actor, counter + length) for (actor, counter, length), _ in runs]
        self._direct: defaultdict[Id, list[Id]] = defaultdict(list)
        for dot, edit in edits.items():
            hook = [(*edit.run[3][:2], 1)] if edit.run else []
            for actor, counter, length in (*hook, *coalesced(edit.removals)):
                first = bisect_right(ends, (actor, counter))
                for _, needed in runs[first : bisect_left(firsts, (actor, counter + length))]:
                    self._direct[needed].append(dot)

    def of(self, dot: Id) -> list[Id]:
        """The splices that the server will refuse because it has refused this one."""
        found, unvisited = dict[Id, None](), [dot]
        while unvisited:
            new = [other for other in self._direct.pop(unvisited.pop(), ()) if other not in found]
            found.update(dict.fromkeys(new))
            unvisited += new
        return list(found)


def together(deltas: Sequence[State]) -> State:
    """The join of splices of one text."""
    [(key, [id])] = deltas[0].fields.items()
    text = LiveText()
    for delta in deltas:
        text.join(delta.fields[key][id])
    return delta_of(id, key[1:], text.value())


def as_one(dot: Id, deltas: Sequence[State], confirmed: Doc) -> State:
    """Combine refused splices of one text into one, for a rejection to show. It is never sent.

    The result inserts what they would have brought back and what is left of their typing. It
    removes the other characters that they removed.
    """
    [(key, texts)] = together(deltas).fields.items()
    [(id, (runs, removals, _, kept))] = texts.items()
    own, text = LiveText((runs, removals, (), kept)), confirmed.text(id, key[1:])

    def where(hook: Hook) -> tuple[float, int]:
        span = text.find(*hook[:2])
        if not (span and span.node):
            return (-1 if hook == START else math.inf), hook[2]
        return sequence.position(span) + min(hook[1] - span.counter, span.size), hook[2]

    # The passages read in the order of their places, each hung on a stand-in for its neighbour.
    sequence = text.tree.sequence
    hooks = dict.fromkeys(run[3] for run in runs)
    foreign = sorted((h for h in hooks if own.standing(h[0], h[1], 1) is None), key=where)
    stand_ins = {hook: ("", number, LEFT) for number, hook in enumerate(foreign, 1)}
    alone = [(*run[:3], stand_ins.get(run[3], run[3]), run[4]) for run in runs]
    count = len(foreign) + 1
    stand_in = "", 1, count
    left = ((*stand_in, START, ""), *alone), for_good([stand_in]) + removals, (), kept
    back = [ids for ids in outside(own.removals.revived, runs) if text.standing(*ids) != ids[2]]
    typed = text.in_reading_order(read(back, kept)) + str(Shown(left))

    gaps = outside([removal for removal in removals if removal[3] % 2], runs)
    actor, counter = split_dot(dot)
    # The typed text takes the ids from `counter` on, so none of those may count as removed.
    others = for_good(outside(coalesced(gaps), [(actor, counter, len(typed))] if typed else []))
    if not typed:
        return delta_of(id, key[1:], ((), others, ((actor, counter),), ()))
    return delta_of(id, key[1:], (((actor, counter, len(typed), START, typed),), others, (), ()))
