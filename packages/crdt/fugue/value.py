"""A text as a value: `(runs, removals, marks, kept)`. Equal texts are equal tuples.

A character's id is an actor and a counter. A run is characters with consecutive ids. The first
hangs on a neighbour, and each of the others hangs to the right of the one before it.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import TypeAlias

from ...pacing import paced
from ..values import MAX_INT

TEXT_PREFIX = "~"
"""In `State.fields`, a text stands under this prefix and its field's name, as in `~notes`."""

LEFT, RIGHT = 0, 1

Hook: TypeAlias = tuple[str, int, int]
"""The actor and the counter of the character that another hangs on, and on which side of it."""

Run: TypeAlias = tuple[str, int, int, Hook, str]
"""Actor, first counter, length, hook, and those of its characters that no removal names."""

Range: TypeAlias = tuple[str, int, int]
"""Actor, first counter, length."""

Removal: TypeAlias = tuple[str, int, int, int, str]
"""A range, its level, and the actor that removed it. The removal stands while the level is odd."""

Stretch: TypeAlias = tuple[str, int, int, str]
"""A range, and its characters."""

Ids: TypeAlias = Range | Run | Removal | Stretch
"""Anything that begins with a range."""

Marks: TypeAlias = tuple[tuple[str, int], ...]
"""For each actor, the greatest counter of its splices that inserted nothing."""

Characters: TypeAlias = tuple[tuple[Run, ...], tuple[Removal, ...], Marks, tuple[Stretch, ...]]
"""The last part is the removed characters that are kept, so that they can show again."""

START: Hook = ("", 0, RIGHT)
"""Hangs on the start of the text, which is no character."""

FOR_GOOD = ""
"""The remover of characters that can never come back. It is no actor, and its level is always 1."""

NO_CHARACTERS: Characters = ((), (), (), ())

_RANGE, _REMOVER = itemgetter(0, 1, 2), itemgetter(4)


def is_text(key: str) -> bool:
    """Whether this key of `State.fields` holds texts, and not registers."""
    return key[:1] == TEXT_PREFIX


def coalesced(ranges: Iterable[Ids]) -> tuple[Range, ...]:
    """The same ids, as the fewest sorted ranges."""
    joined: list[Range] = []
    for actor, counter, length in sorted(map(_RANGE, ranges)):
        if joined and (last := joined[-1])[0] == actor and counter <= last[1] + last[2]:
            joined[-1] = actor, last[1], max(last[2], counter + length - last[1])
        else:
            joined.append((actor, counter, length))
    return tuple(joined)


def in_order(removals: Iterable[Removal]) -> tuple[Removal, ...]:
    """Removals that do not overlap, as the fewest, sorted by remover and then by id."""
    joined: list[Removal] = []
    for removal in sorted(sorted(removals), key=_REMOVER):
        if joined and _goes_on(last := joined[-1], removal) and last[3:] == removal[3:]:
            joined[-1] = last[0], last[1], last[2] + removal[2], last[3], last[4]
        else:
            joined.append(removal)
    return tuple(joined)


def glued_stretches(stretches: Iterable[Stretch]) -> tuple[Stretch, ...]:
    """Stretches that do not overlap, as the fewest, sorted by id."""
    rows: list[list[Stretch]] = []
    for stretch in sorted(stretches):
        if rows and _goes_on(rows[-1][-1], stretch):
            rows[-1].append(stretch)
        else:
            rows.append([stretch])
    texts = ((row[0], "".join([stretch[3] for stretch in row])) for row in rows)
    return tuple((first[0], first[1], len(text), text) for first, text in texts)


def _goes_on(before: Ids, after: Ids) -> bool:
    return before[0] == after[0] and before[1] + before[2] == after[1]


def pieces(runs: Iterable[Run], removed: Sequence[Range]) -> Iterator[Run]:
    """The runs, cut so that each is removed either whole or not at all."""
    at = 0
    for actor, counter, length, hook, text in runs:
        end, taken = counter + length, 0
        while counter < end:
            while at < len(removed) and (removed[at][0], sum(removed[at][1:])) <= (actor, counter):
                at += 1
            owner, first, count = removed[at] if at < len(removed) else ("", 0, 0)
            if owner == actor and first <= counter:
                size, kept = min(first + count, end) - counter, ""
            else:
                size = (min(first, end) if owner == actor else end) - counter
                kept, taken = text[taken : taken + size], taken + size
            yield actor, counter, size, hook, kept
            counter += size
            hook = actor, counter - 1, RIGHT


def without(text: Characters, actors: Container[str]) -> Characters:
    """The text with all characters of these actors removed for good. The rest keep their order."""
    runs, removals, marks, kept = text
    gone = coalesced(
        [*(run for run in runs if run[0] in actors), *(r for r in removals if r[4] == FOR_GOOD)]
    )
    return (
        tuple((*run[:4], "") if run[0] in actors else run for run in runs),
        (*for_good(gone), *(removal for removal in removals if removal[4] != FOR_GOOD)),
        marks,
        tuple(stretch for stretch in kept if stretch[0] not in actors),
    )


def for_good(ranges: Iterable[Range]) -> tuple[Removal, ...]:
    return tuple((*ids, 1, FOR_GOOD) for ids in ranges)


def fault(text: Characters) -> str | None:
    """Why `text` is not in the one form that equal texts share, or None. Its types are right."""
    runs, removals, marks, kept = text
    if not (runs or removals or marks):
        return "a text must not be empty"
    for ids in runs + removals:
        if ids[1] + ids[2] - 1 > MAX_INT:
            return "a character's counter must be below 2^53"
    for _, _, _, hook, _ in runs:
        if not (hook[0] and hook[1]) and hook != START:
            return "a run must hang on a character, or to the right of the start"
    for (actor, counter, length, _, _), run in paced(pairwise(runs)):
        end = actor, counter + length
        if run[:2] < end or (run[:2] == end and run[3] == (actor, run[1] - 1, RIGHT)):
            return "a text's runs must be sorted, apart, and as long as they can be"
    for before, after in paced(pairwise(removals)):
        ends, starts = (before[4], before[0], before[1] + before[2]), (after[4], *after[:2])
        if starts < ends or (starts == ends and before[3] == after[3]):
            return "a text's removals must be sorted, apart, and as long as they can be"
    for _, _, _, level, remover in removals:
        if remover == FOR_GOOD and level != 1:
            return "a removal that has no remover must have level 1"
    for left, right in pairwise(marks):
        if left[0] >= right[0]:
            return "a text must list each actor's mark once, in order"
    removed = coalesced(removals) if removals else ()
    if not _holds_the_rest(runs, removed):
        return "a run must hold just those of its characters that have not been removed"
    return _fault_of_kept(kept, removed) if kept else None


def _fault_of_kept(kept: tuple[Stretch, ...], removed: tuple[Range, ...]) -> str | None:
    if any(length != len(text) for _, _, length, text in kept):
        return "a kept stretch must hold one character for each of its ids"
    if tuple(map(_RANGE, kept)) != coalesced(kept):
        return "a text's kept stretches must be sorted, apart, and as long as they can be"
    if coalesced(removed + kept) != removed:
        return "a text may keep only characters that a removal names"
    return None


def _holds_the_rest(runs: tuple[Run, ...], removed: tuple[Range, ...]) -> bool:
    if not removed:
        return all(run[2] == len(run[4]) for run in runs)
    gone = iter(removed)
    ids = next(gone, None)
    for actor, counter, length, _, kept in paced(runs):
        left, end = length, counter + length
        while ids and ids[:2] < (actor, end):
            if ids[0] == actor:
                left -= max(0, min(end, ids[1] + ids[2]) - max(counter, ids[1]))
                if ids[1] + ids[2] > end:
                    break
            ids = next(gone, None)
        if left != len(kept):
            return False
    return True
