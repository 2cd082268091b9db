"""A text that deltas join into in place, at a cost that follows the delta and not the text.

It keeps the runs and the removals as its value has them, in sorted lists. That is all that a
join and a server's checks need, so opening a text, or copying it, is as quick as copying a list.
The order of the characters is worked out when it is first asked for, and kept up from then on.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from ..lattice import Lattice, UndoLog
from .ranges import (
    count,
    gaps,
    glued,
    inside,
    last_of,
    less,
    outside,
    overlapping,
    part_of,
    read,
    widened,
)
from .removals import Removals
from .sequence import Span
from .spans import Spans
from .tree import Tree
from .value import (
    NO_CHARACTERS,
    TEXT_PREFIX,
    Characters,
    Ids,
    Range,
    Run,
    Stretch,
    coalesced,
    pieces,
)

LONG_RANGE_LEN = 64
"""Checking a range walks its runs, so what has arrived of a longer range is remembered."""

STEPS_PER_LOOKUP = 8
"""Walking past this many removed runs or spans costs about as much as looking one range up."""

_ACTOR, _TEXT = itemgetter(0), itemgetter(4)


class LiveText:
    """A live text unpacks and compares as its value does, and `tuple(text)` is that value."""

    def __init__(self, value: Characters = NO_CHARACTERS) -> None:
        runs, removals, marks, kept = value
        self._runs, self._marks = list(runs), dict(marks)
        self.removals = Removals(removals, kept)
        self._removed = list(coalesced(removals))
        """The ids that any removal names, at any level. The runs lack their characters."""
        self._value: Characters | None = value
        self._spans: Spans | None = None
        self._arrived: list[Range] = []
        """The ids that `missing` has found to be there, in long ranges."""
        self._appended_at: int | None = None
        """Which run the latest change lengthened or added, if that run has its actor's last id."""
        self._in_runs = sum(map(len, map(_TEXT, runs)))
        """How many characters the runs hold."""
        self.undo_log: UndoLog | None = None
        """While this is a list, each join adds to the list what `take_back` needs."""

    # As a value

    def value(self) -> Characters:
        if self._value is None:
            marks = tuple(sorted(self._marks.items()))
            self._value = tuple(self._runs), self.removals.value(), marks, tuple(self.removals.kept)
        return self._value

    @property
    def size(self) -> int:
        """How many characters show, counting those that wait for their run or for a neighbour."""
        return self._in_runs + self.removals.size

    @property
    def pieces(self) -> int:
        """How many runs and removed ranges it has. Putting it in order takes time for each."""
        return len(self._runs) + len(self._removed)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.value())

    def __eq__(self, other: object) -> bool:
        return other == self.value()

    def __repr__(self) -> str:
        return repr(self.value())

    # Reading by id

    def standing(self, actor: str, counter: int, length: int) -> int | None:
        """How many characters of a range show. None unless all of them have arrived."""
        if self.missing(actor, counter, length):
            return None
        ids = actor, counter, counter + length
        return length - count(self._removed, *ids) + count(self.removals.revived, *ids)

    def in_runs(self, ranges: Sequence[Ids]) -> list[Stretch]:
        """The characters of these sorted ranges that have arrived, and that no removal names."""
        found, runs, removed = [], self._runs, self._removed
        lacking = [gap for ids in ranges for gap in self.missing(*ids[:3])]
        last, counter, offset = -1, 0, 0  # A long run is walked once, for all of its ranges.
        for actor, first, length in outside(outside(ranges, lacking), removed):
            at, until = overlapping(runs, actor, first, first + length)
            if at != last:
                counter, offset = runs[at][1], 0
            offset += first - counter - count(removed, actor, counter, first)
            last, counter = at, first
            text = runs[at][4][offset : offset + length] + "".join(map(_TEXT, runs[at + 1 : until]))
            found.append((actor, first, length, text[:length]))
        return found

    def missing(self, actor: str, counter: int, length: int) -> list[Range]:
        """The parts of a range whose characters have not arrived."""
        if length <= LONG_RANGE_LEN:
            return gaps(self._runs, actor, counter, counter + length)
        found = []
        for _, first, size in gaps(self._arrived, actor, counter, counter + length):
            lacking = gaps(self._runs, actor, first, first + size)
            for _, start, there in gaps(lacking, actor, first, first + size):
                at, until, whole = widened(self._arrived, actor, start, start + there)
                self._arrived[at:until] = [whole]
            found += lacking
        return found

    def last_counter(self, actor: str) -> int:
        """The greatest counter among the ids of this actor's characters, or 0."""
        return max(last_of(self._runs, actor), last_of(self._removed, actor))

    @property
    def writers(self) -> set[str]:
        return {*map(_ACTOR, self._runs), *map(_ACTOR, self._removed), *self._marks}

    # Reading in order

    @property
    def spans(self) -> Spans:
        if not self._spans:
            self._spans = Spans(self._runs, self._removed)
            self._restore(read(self.removals.revived, self.removals.kept))
        return self._spans

    @property
    def tree(self) -> Tree:
        return (self._spans or self.spans).tree

    def find(self, actor: str, counter: int) -> Span | None:
        return self.spans.find(actor, counter)

    def within(self, actor: str, counter: int, length: int) -> list[Span]:
        return self.spans.within(actor, counter, length)

    def in_reading_order(self, stretches: Sequence[Stretch]) -> str:
        """The characters of these sorted stretches, in the order of their places in this text."""
        if not stretches:
            return ""
        ids = [(span.actor, span.counter, span.length) for span in self.tree.sequence]
        return "".join([stretch[3] for stretch in read(ids, stretches)])

    # Joining

    def join(self, delta: Characters) -> bool:
        """Take in a delta or a whole text. Returns whether any of it was new."""
        runs, removals, marks, kept = delta
        removed: Sequence[Range] = ()
        size, is_new = self._in_runs, False
        if removals:
            removed = (removals[0][:3],) if len(removals) == 1 else coalesced(removals)
            is_new = self._remove(removed)
            if (hidden := self.removals.join(removals, kept, self.undo_log)) is not None:
                self._show(removed, hidden)
                is_new = True
        for run in runs:
            if self._append(run):
                is_new = True
            elif self._take(run, removed):
                self._show([run], [])
                is_new = True
        for actor, counter in marks:
            if counter > self._marks.get(actor, 0):
                self._note(self._mark, actor, self._marks.get(actor, 0))
                self._marks[actor], is_new = counter, True
        if is_new:
            self._value = None
            if self.undo_log is not None:
                self._note(self._rewind, size, self._spans)
        return is_new

    def _remove(self, removed: Sequence[Range]) -> bool:
        """The cost follows the characters that this removes, and not those removed before."""
        runs, is_new = self._runs, False
        in_part: dict[int, list[Range]] = {}  # A long run is rebuilt once, for all of its ranges.
        for actor, counter, length in removed:
            for fresh in self._to_remove(actor, counter, counter + length):
                at, until = overlapping(runs, actor, fresh[1], fresh[1] + fresh[2])
                if until > at:
                    in_part.setdefault(at, []).append(fresh)
                if until > at + 1:
                    in_part[until - 1], inner = [fresh], runs[at + 1 : until - 1]
                    self._in_runs -= sum(map(len, map(_TEXT, inner)))
                    self._put(runs, at + 1, until - 1, [(*run[:4], "") for run in inner])
                if self._spans:
                    self._note(self._restore, self._spans.remove(*fresh))
                is_new = True
        for at, ranges in in_part.items():
            run = less(runs[at], ranges, self._removed)
            self._in_runs -= len(runs[at][4]) - len(run[4])
            self._put(runs, at, at + 1, [run])
        for actor, counter, length in removed if is_new else ():
            at, until, whole = widened(self._removed, actor, counter, counter + length)
            self._put(self._removed, at, until, [whole])
        return is_new

    def _show(self, changed: Sequence[Ids], hidden: list[Range]) -> None:
        """Let the spans show what is revived among `changed`, and hide what no longer is."""
        removals = self.removals
        if self._spans and (hidden or removals.revived):
            revived = inside(changed, removals.revived)
            self._note(self._restore, self._hide(hidden + revived))
            self._restore(read(revived, removals.kept))
            self._note(self._hide, revived)

    def _hide(self, ranges: list[Range]) -> list[Stretch]:
        spans = self._spans
        return [stretch for ids in ranges for stretch in spans.remove(*ids)] if spans else []

    def _to_remove(self, actor: str, first: int, end: int) -> list[Range]:
        """Ranges that hold those of these ids that are not removed yet, and perhaps others."""
        found = gaps(self._removed, actor, first, end)
        if len(found) > 1:
            at, until = overlapping(self._runs, actor, first, end)
            walk = self._spans.count(actor, first, end) if self._spans else until - at
            if walk <= STEPS_PER_LOOKUP * len(found):
                return [(actor, first, end - first)]
        return found

    def _append(self, run: Run) -> bool:
        """Take in a run that comes after all the ids of its actor, as nearly every run does."""
        actor, counter, length, _, _ = run
        runs, at = self._runs, self._appended_at
        if at is not None and (whole := glued(runs[at], run)):
            runs[at] = whole
        elif counter > self.last_counter(actor):
            at = bisect_left(runs, (actor, counter))
            if at and (whole := glued(runs[at - 1], run)):
                at -= 1
                runs[at] = whole
            else:
                runs.insert(at, run)
        else:
            return False
        self._appended_at = at
        self._in_runs += length
        if self._spans:
            self._spans.add(run)
        if self.undo_log is not None:
            self._note(self._cut_off, at, counter)
        return True

    def _take(self, run: Run, removed: Sequence[Range]) -> bool:
        """Take in any run. `removed` is its delta's, and has been joined already."""
        actor, first, length = run[:3]
        end, is_new = first + length, False
        at, until = overlapping(self._removed, actor, first, end)
        if known := self._removed[at:until]:
            unknown = [gap for _, n, size in known for gap in gaps(removed, actor, n, n + size)]
            run = less(run, unknown, removed)
        for held in self._runs[slice(*overlapping(self._runs, actor, first, end))]:
            shared = max(first, held[1]), min(end, held[1] + held[2]), self._removed
            is_new |= self._settle(part_of(held, *shared), part_of(run, *shared))
        for _, counter, size in gaps(self._runs, actor, first, end):
            part, is_new = part_of(run, counter, counter + size, known), True
            self._write(part)
            self._in_runs += len(part[4])
            if self._spans:
                at, until = overlapping(known, actor, counter, counter + size)
                for piece in pieces([part], known[at:until]):
                    self._spans.add(piece)
                self._note(self._take_out, actor, counter, size)
        return is_new

    def _settle(self, ours: Run, theirs: Run) -> bool:
        """Two payloads under one id are a caller's fault. The greater stays, so the laws hold."""
        if ours == theirs:
            return False
        greater = *ours[:3], max(ours[3], theirs[3]), "".join(map(max, ours[4], theirs[4]))
        if greater == ours:
            return False
        self._write(greater)
        self._spans = None
        return True

    def _write(self, run: Run) -> None:
        """Put a run in place of what had its ids, and glue it to the runs on either side."""
        actor, first, end = run[0], run[1], run[1] + run[2]
        at, until = overlapping(self._runs, actor, first - 1, end + 1)
        near, row = self._runs[at:until], [run]
        if near and near[0][1] < first:
            before = part_of(near[0], near[0][1], first, self._removed)
            row = [whole] if (whole := glued(before, run)) else [before, run]
        if near and (last_end := near[-1][1] + near[-1][2]) > end:
            after = part_of(near[-1], end, last_end, self._removed)
            row[-1:] = [whole] if (whole := glued(row[-1], after)) else [row[-1], after]
        self._put(self._runs, at, until, row)

    def _put(self, held: list[Any], at: int, until: int, items: list[Any]) -> None:
        if self.undo_log is not None:
            self._note(held.__setitem__, slice(at, at + len(items)), held[at:until])
        held[at:until], self._appended_at = items, None

    # Taking joins back

    def take_back(self, undo_log: UndoLog) -> None:
        """Undo the joins that left this undo_log. They must be the latest."""
        self._value, self._arrived, self._appended_at = None, [], None
        for undo in reversed(undo_log):
            undo()

    def _note(self, undo: Callable[..., object], *args: object) -> None:
        if self.undo_log is not None:
            self.undo_log.append(partial(undo, *args))

    def _rewind(self, size: int, spans: Spans | None) -> None:
        """Spans that were made after a join have no record of it, so they are dropped."""
        self._in_runs = size
        if self._spans is not spans:
            self._spans = None

    def _mark(self, actor: str, counter: int) -> None:
        self._marks[actor] = counter
        if not counter:
            del self._marks[actor]

    def _cut_off(self, at: int, counter: int) -> None:
        """Undo `_append`. An undo log of the old runs would hold a string for each keystroke."""
        actor, first, length, hook, text = self._runs[at]
        added = first + length - counter
        kept = actor, first, length - added, hook, text[:-added]
        self._runs[at : at + 1] = [kept] if first < counter else []
        self._take_out(actor, counter, added)

    def _take_out(self, actor: str, counter: int, length: int) -> None:
        if self._spans and not self._spans.take_out(actor, counter, length):
            self._spans = None

    def _restore(self, stretches: list[Stretch]) -> None:
        if self._spans:
            for stretch in stretches:
                self._spans.restore(*stretch)


def live_text(text: Any) -> LiveText:
    """A text of a state, which is live already if the state is an engine's."""
    return text if type(text) is LiveText else LiveText(text or NO_CHARACTERS)


def join(left: Any, right: Any) -> Characters:
    """The union of the runs and of what is kept, and the greatest of each level and mark."""
    joined = LiveText(tuple(left))
    joined.join(tuple(right))
    return joined.value()


class _Texts(Lattice):
    prefix = TEXT_PREFIX
    join = staticmethod(join)

    def compact(self, held: Characters) -> Characters:
        """A join has already dropped the removed characters, and their ids must stay."""
        return held

    def same(self, left: Characters, right: Characters) -> bool:
        return left == right

    def copied(self, table: Mapping[str, Any]) -> dict[str, Any]:
        return {id: tuple(text) for id, text in table.items()}

    def last_counter(self, several: Iterable[Characters], actor: str, counter: int) -> int:
        for runs, removals, marks, _ in several:
            for ids in runs + removals:
                if ids[0] == actor:
                    counter = max(counter, ids[1] + ids[2] - 1)
            for writer, marked in marks:
                if writer == actor:
                    counter = max(counter, marked)
        return counter

    def writers(self, held: Any) -> set[str]:
        return set(live_text(held).writers)


TEXTS = _Texts()
