"""A text as a value: `(runs, removed, marks)`, each sorted, so that equal texts are equal tuples.

A character's id is an actor and a counter. A run is characters with consecutive ids. The first
hangs on a neighbour, and each of the others hangs to the right of the one before it.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

from ...pacing import paced
from ..values import MAX_INT

TEXT_PREFIX = "~"
"""In `State.fields`, a text stands under this prefix and its field's name, as in `~notes`."""

LEFT, RIGHT = 0, 1

Hook: TypeAlias = tuple[str, int, int]
"""The actor and the counter of the character that another hangs on, and on which side of it."""

Run: TypeAlias = tuple[str, int, int, Hook, str]
"""Actor, first counter, length, hook, and those of its characters that have not been removed."""

Range: TypeAlias = tuple[str, int, int]
"""Actor, first counter, length."""

Stretch: TypeAlias = tuple[str, int, str]
"""Characters with consecutive ids: the actor, the first counter, and the characters."""

Marks: TypeAlias = tuple[tuple[str, int], ...]
"""For each actor, the greatest counter of its splices that inserted nothing."""

Characters: TypeAlias = tuple[tuple[Run, ...], tuple[Range, ...], Marks]

START: Hook = ("", 0, RIGHT)
"""Hangs on the start of the text, which is no character."""

NO_CHARACTERS: Characters = ((), (), ())


def is_text(key: str) -> bool:
    """Whether this key of `State.fields` holds texts, and not registers."""
    return key[:1] == TEXT_PREFIX


def coalesced(ranges: Iterable[Range]) -> tuple[Range, ...]:
    """The same ids, as the fewest sorted ranges."""
    joined: list[Range] = []
    for actor, counter, length in sorted(ranges):
        if joined and (last := joined[-1])[0] == actor and counter <= last[1] + last[2]:
            joined[-1] = actor, last[1], max(last[2], counter + length - last[1])
        else:
            joined.append((actor, counter, length))
    return tuple(joined)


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
    """The text with all the characters of these actors removed. The rest keep their order."""
    runs, removed, marks = text
    theirs = [run[:3] for run in runs if run[0] in actors]
    kept = tuple((*run[:4], "") if run[0] in actors else run for run in runs)
    return kept, coalesced([*removed, *theirs]), marks


def fault(text: Characters) -> str | None:
    """Why `text` is not in the one form that equal texts share, or None. Its types are right."""
    runs, removed, marks = text
    if not (runs or removed or marks):
        return "a text must not be empty"
    if any(ids[1] + ids[2] - 1 > MAX_INT for ids in runs + removed):
        return "a character's counter must be below 2^53"
    if any(run[3] != START and not (run[3][0] and run[3][1]) for run in runs):
        return "a run must hang on a character, or to the right of the start"
    for (actor, counter, length, _, _), run in paced(pairwise(runs)):
        end = actor, counter + length
        if run[:2] < end or (run[:2] == end and run[3] == (actor, run[1] - 1, RIGHT)):
            return "a text's runs must be sorted, apart, and as long as they can be"
    if removed != coalesced(removed):
        return "a text's removed ranges must be sorted, apart, and as long as they can be"
    if any(left[0] >= right[0] for left, right in pairwise(marks)):
        return "a text must list each actor's mark once, in order"
    if not _holds_the_rest(runs, removed):
        return "a run must hold just those of its characters that have not been removed"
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
