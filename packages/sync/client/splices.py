"""A client's splices as operations: cut to fit a frame, grown by keystrokes, refused together."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...crdt.doc import Doc
from ...crdt.dots import Id, split_dot
from ...crdt.fields.shared_text import Shown
from ...crdt.fugue.live import LiveText
from ...crdt.fugue.value import LEFT, RIGHT, START, TEXT_PREFIX, Characters, Hook, Range, coalesced
from ...crdt.operation import TextEdit, read_operation
from ...crdt.state import State, holds_text

# With both at their limits, an operation still fits a frame as JSON.
MAX_INSERTED = 16_000
MAX_RANGES = 2_000

MAX_GROWN = 1_000
"""An operation that inserts this many characters takes no further keystrokes."""


class Edits(NamedTuple):
    """Changes to one text, before they have an actor and are cut into operations."""

    id: Id
    field: str
    removed: Sequence[Range]
    insertions: Sequence[tuple[Hook, str]]


def delta_of(id: Id, field: str, text: Characters) -> State:
    return State({}, {TEXT_PREFIX + field: {id: text}}, {}, {})


def in_operations(
    actor: str, counter: int, removed: Sequence[Range], insertions: Iterable[tuple[Hook, str]]
) -> tuple[dict[Id, Characters], list[int], int]:
    """Operations that remove and then insert, by dot, from this counter on.

    Also returns the counter of each insertion's first character, and the next free counter.
    """
    batches = [tuple(removed[at : at + MAX_RANGES]) for at in range(0, len(removed), MAX_RANGES)]
    insertions = list(insertions)
    along = batches.pop() if batches and insertions else ()
    operations: dict[Id, Characters] = {}
    for batch in batches if batches or insertions else [()]:
        operations[f"{actor}:{counter}"] = (), batch, ((actor, counter),)
        counter += 1
    firsts = []
    for hook, text in insertions:
        firsts.append(counter)
        for at in range(0, len(text), MAX_INSERTED):
            part = text[at : at + MAX_INSERTED]
            operations[f"{actor}:{counter}"] = ((actor, counter, len(part), hook, part),), along, ()
            counter += len(part)
            hook, along = (actor, counter - 1, RIGHT), ()
    return operations, firsts, counter


def grown(earlier: State, edit: TextEdit) -> State | None:
    """One operation for both, if `edit` only goes on with the run that `earlier` inserts."""
    texts = earlier.fields.get(TEXT_PREFIX + edit.field, {})
    runs, removed, _ = texts.get(edit.id) or ((), (), ())
    if not (runs and edit.run) or edit.removed:
        return None
    [(actor, counter, length, hook, text)], end = runs, runs[0][1] + runs[0][2]
    goes_on = edit.run[:2] == (actor, end) and edit.run[3] == (actor, end - 1, RIGHT)
    if not goes_on or length + edit.run[2] > MAX_GROWN:
        return None
    run = actor, counter, length + edit.run[2], hook, text + edit.inserted
    return delta_of(edit.id, edit.field, ((run,), removed, ()))


class Dependents:
    """Finds the pending splices that insert beside, or remove, another splice's characters."""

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
            for actor, counter, length in (*hook, *edit.removed):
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

    The result inserts what is left of the text that they typed, and removes the other characters
    that they removed.
    """
    [(key, texts)] = together(deltas).fields.items()
    [(id, (runs, removed, _))] = texts.items()
    own, text = LiveText((runs, removed, ())), confirmed.text(id, key[1:])

    def where(hook: Hook) -> tuple[float, int]:
        span = text.find(*hook[:2])
        if not (span and span.node):
            return (-1 if hook == START else math.inf), hook[2]
        return sequence.position(span) + min(hook[1] - span.counter, span.size), hook[2]

    # The passages read in the order of their places, each hung on a stand-in for its neighbour.
    sequence = text.tree.sequence
    hooks = dict.fromkeys(run[3] for run in runs)
    outside = sorted((h for h in hooks if own.standing(h[0], h[1], 1) is None), key=where)
    stand_ins = {hook: ("", number, LEFT) for number, hook in enumerate(outside, 1)}
    alone = [(*run[:3], stand_ins.get(run[3], run[3]), run[4]) for run in runs]
    count = len(outside) + 1
    typed = str(Shown(((("", 1, count, START, ""), *alone), (("", 1, count), *removed), ())))

    gaps = [gap for stretch in removed for gap in own.missing(*stretch)]
    actor, counter = split_dot(dot)
    # The typed text takes the ids from `counter` on, so none of those may count as removed.
    others = coalesced(g for g in gaps if g[0] != actor or not 0 <= g[1] - counter < len(typed))
    if not typed:
        return delta_of(id, key[1:], ((), others, ((actor, counter),)))
    return delta_of(id, key[1:], (((actor, counter, len(typed), START, typed),), others, ()))
