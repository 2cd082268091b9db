"""Who has removed which characters of a text, and which of those characters show again.

Each remover has a level for each character that it has removed. The level is odd while the removal
stands, and an undo or a redo raises it by one. A removed character is *revived* while all of its
levels are even and the text keeps the character. So one user's undo never takes back another's
removal, and what comes back has the id that it always had.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from ..lattice import UndoLog
from .ranges import gaps, inside, outside, overlapping, read, widened
from .value import FOR_GOOD, Characters, Ids, Range, Removal, Stretch, coalesced, in_order

_LEVEL, _REMOVER = itemgetter(3), itemgetter(4)


class Removals:
    def __init__(self, removals: Sequence[Removal], kept: Sequence[Stretch]) -> None:
        self._by_remover = {remover: list(own) for remover, own in groupby(removals, _REMOVER)}
        self.kept = list(kept)
        self.revived = list(self.free(coalesced(kept), self._by_remover)) if kept else []
        self.size = sum(ids[2] for ids in self.revived)
        """How many characters are revived."""

    @property
    def removers(self) -> Iterable[str]:
        return self._by_remover.keys()

    def value(self) -> tuple[Removal, ...]:
        return tuple(chain.from_iterable(own for _, own in sorted(self._by_remover.items())))

    # Reading

    def free(self, ranges: Sequence[Range], removers: Iterable[str]) -> Sequence[Range]:
        """The parts of these ranges on which no removal by these removers stands."""
        if not ranges:
            return ranges
        near: list[Removal] = []
        for remover in removers:
            own = self._by_remover.get(remover, [])
            if len(own) <= len(ranges):  # Walk the shorter list, since there may be many removers.
                near += own
                continue
            for actor, first, length in ranges:
                near += own[slice(*overlapping(own, actor, first, first + length))]
        return outside(ranges, coalesced([removal for removal in near if removal[3] % 2]))

    def freed_by(self, remover: str, ranges: Sequence[Range]) -> Sequence[Range]:
        """The parts of these ranges on which no removal stands but this remover's."""
        return self.free(ranges, self._by_remover.keys() - {remover})

    def removing(self, remover: str, ranges: Sequence[Range]) -> tuple[Removal, ...]:
        """The removals by which a remover removes these ranges, where it has not done so."""
        own = self._by_remover.get(remover, [])
        if len(ranges) == 1 and outside(ranges, own) == [ranges[0]]:
            return ((*ranges[0], 1, remover),)
        first = [(*ids, 1, remover) for ids in outside(ranges, own)]
        return in_order(first + _raised_by_one(own, ranges, 0))

    def reviving(self, remover: str, ranges: Sequence[Range]) -> tuple[Removal, ...]:
        """The removals by which a remover takes back its removals of these ranges."""
        return in_order(_raised_by_one(self._by_remover.get(remover, []), ranges, 1))

    def would_take(self, removal: Removal) -> bool:
        """Whether all of the range would have the removal's level, once that is joined."""
        actor, first, length, level, remover = removal
        own = self._by_remover.get(remover, [])
        near = own[slice(*overlapping(own, actor, first, first + length))]
        return all(held[3] <= level for held in near)

    def not_for_good(self, ranges: Iterable[Ids]) -> list[Range]:
        return outside(ranges, self._by_remover.get(FOR_GOOD, ()))

    # Joining

    def join(
        self, removals: Sequence[Removal], kept: Sequence[Stretch], undo_log: UndoLog | None
    ) -> list[Range] | None:
        """Returns the ids that are no longer revived, or None if nothing was new."""
        is_new = False
        for removal in removals:
            own = self._by_remover.setdefault(removal[4], [])
            is_new |= _put(own, *_with_removal(own, removal), undo_log)
        for stretch in kept:
            is_new |= _put(self.kept, *_with_stretch(self.kept, stretch), undo_log)
        if not (is_new and self.kept):
            return [] if is_new else None

        changed = coalesced(removals)
        # Most deltas only remove, and then their own remover settles it.
        unsettled = self.free(inside(changed, self.kept), set(map(_REMOVER, removals)))
        was, now = inside(changed, self.revived), self.free(unsettled, self._by_remover)
        if was == now:
            return []
        for actor, first, length in changed:
            at, until, _ = widened(self.revived, actor, first, first + length)
            ids = [(actor, first, length)]
            row = coalesced([*outside(self.revived[at:until], ids), *inside(ids, now)])
            _put(self.revived, at, until, list(row), undo_log)
        if undo_log is not None:
            undo_log.append(partial(setattr, self, "size", self.size))
        self.size += sum(ids[2] for ids in now) - sum(ids[2] for ids in was)
        return outside(was, now)


def stripped(text: Characters) -> Characters:
    """The text without the kept characters that do not show. It reads the same.

    Each later operation joins into it as into the whole text, because an operation holds the
    characters that it brings back. Two stripped states, though, may join into too little.
    """
    runs, removals, marks, kept = text
    return runs, removals, marks, kept and tuple(read(Removals(removals, kept).revived, kept))


def _raised_by_one(own: list[Removal], ranges: Sequence[Range], parity: int) -> list[Removal]:
    """The parts of `own` that lie in these ranges and whose level has this parity, one higher."""
    return [
        (*inside([held], [(actor, first, length)])[0], held[3] + 1, held[4])
        for actor, first, length in ranges
        for held in own[slice(*overlapping(own, actor, first, first + length))]
        if held[3] % 2 == parity
    ]


def _put(held: list[Any], at: int, until: int, items: list[Any], undo_log: UndoLog | None) -> bool:
    """Replace a slice. Returns whether that changed anything."""
    if (old := held[at:until]) == items:
        return False
    if undo_log is not None:
        undo_log.append(partial(held.__setitem__, slice(at, at + len(items)), old))
    held[at:until] = items
    return True


def _with_removal(own: list[Removal], new: Removal) -> tuple[int, int, list[Removal]]:
    """A slice of one remover's removals, and what it becomes when `new` is joined."""
    actor, first, length, level, remover = new
    at, until, whole = widened(own, actor, first, first + length)
    near = own[at:until]
    if {level}.issuperset(map(_LEVEL, near)):
        return at, until, [(*whole, level, remover)]
    higher = [held for held in near if held[3] > level]
    row = higher + [(*ids, level, remover) for ids in gaps(higher, actor, first, first + length)]
    for held in near:
        if held[3] <= level:
            row += [(*ids, held[3], remover) for ids in outside([held], [new])]
    return at, until, list(in_order(row))


def _with_stretch(kept: list[Stretch], new: Stretch) -> tuple[int, int, list[Stretch]]:
    """A slice of what is kept, and what it becomes. Of two characters, the greater stays."""
    actor, first, length, text = new
    at, until, whole = widened(kept, actor, first, first + length)
    parts, end = list[str](), first
    for _, counter, size, held in kept[at:until]:
        ours = held[max(first - counter, 0) : first + length - counter]
        start = max(first, counter) - first
        if ours != (theirs := text[start : start + len(ours)]):
            before, after = held[: max(first - counter, 0)], held[first + length - counter :]
            held = before + "".join(map(max, ours, theirs)) + after
        parts += text[end - first : start], held
        end = counter + size
    return at, until, [(*whole, "".join([*parts, text[end - first :]]))]
