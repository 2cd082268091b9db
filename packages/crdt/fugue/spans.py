"""Finds the spans of a text's tree by the ids of their characters, and cuts them where needed."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from ...pacing import paced
from .sequence import Span
from .tree import Tree
from .value import LEFT, RIGHT, Hook, Range, Run, Stretch, pieces

MAX_SPAN_LEN = 256
"""A longer text lies in several spans, so that a keystroke copies no more than this."""

_COUNTER = attrgetter("counter")


class Spans:
    def __init__(self, runs: Sequence[Run], removed: Sequence[Range]) -> None:
        hooked: defaultdict[str, set[int]] = defaultdict(set)
        for _, _, _, (actor, counter, side), _ in paced(runs):
            hooked[actor].add(counter + side)
        cuts = {actor: sorted(counters) for actor, counters in hooked.items()}

        self._by_actor: dict[str, list[Span]] = {}
        for piece in paced(pieces(runs, removed) if removed else runs):
            actor = piece[0]
            self._by_actor.setdefault(actor, []).extend(_spans_of(piece, cuts.get(actor, [])))
        self.tree = Tree(self._parent_of)
        self.tree.plant([span for spans in self._by_actor.values() for span in spans])

    # Reading

    def find(self, actor: str, counter: int) -> Span | None:
        """The span that holds this id."""
        spans = self._by_actor.get(actor)
        if not spans:
            return None
        span = spans[-1]
        if counter < span.counter:
            span = spans[bisect_right(spans, counter, key=_COUNTER) - 1]
        return span if 0 <= counter - span.counter < span.length else None

    def within(self, actor: str, counter: int, length: int) -> list[Span]:
        """The spans of a range, cut so that none reaches out of the range."""
        first = self._cut_at(actor, counter)
        if first and first.length >= length:
            if first.length > length:
                self._cut(first, length)
            return [first]
        self._cut_at(actor, counter + length)
        spans = self._by_actor.get(actor, [])
        at = bisect_left(spans, counter, key=_COUNTER)
        return spans[at : bisect_left(spans, counter + length, at, key=_COUNTER)]

    def count(self, actor: str, first: int, end: int) -> int:
        """How many spans begin with one of this actor's ids from `first` up to `end`."""
        spans = self._by_actor.get(actor, [])
        return bisect_left(spans, end, key=_COUNTER) - bisect_left(spans, first, key=_COUNTER)

    # Changing

    def add(self, piece: Run) -> None:
        """Take in new characters. Either all of them are removed, or none is."""
        actor, counter, length, hook, text = piece
        spans, tree = self._by_actor.setdefault(actor, []), self.tree
        if (  # Most keystrokes only lengthen their actor's last span.
            spans
            and text
            and (last := spans[-1]).counter + last.size == counter
            and hook == (actor, counter - 1, RIGHT)
            and last.size <= MAX_SPAN_LEN - length
            and not (last.rights or tree.waiting)
        ):
            last.length += length
            tree.sequence.rewrite(last, last.text + text)
            return
        for span in _spans_of(piece, []):
            insort(spans, span, key=_COUNTER)
            tree.add(span)

    def take_out(self, actor: str, counter: int, length: int) -> bool:
        """Undo the latest `add`. Returns False if it cannot, and the spans are then of no use."""
        for span in reversed(self.within(actor, counter, length)):
            if span.lefts or span.rights or not span.node:
                return False  # It has waited for a neighbour, or other spans have waited for it.
            self.tree.prune(span)
            spans = self._by_actor[actor]
            del spans[bisect_left(spans, span.counter, key=_COUNTER)]
        return True

    def remove(self, actor: str, counter: int, length: int) -> list[Stretch]:
        """Remove the characters of a range. Returns what `restore` needs to bring them back."""
        removed = []
        for span in self.within(actor, counter, length):
            if span.text:
                removed.append((actor, span.counter, span.length, span.text))
                self.tree.sequence.rewrite(span, "")
        return removed

    def restore(self, actor: str, counter: int, length: int, text: str) -> None:
        """Show those characters of a stretch whose run has arrived."""
        for at in range(0, length, MAX_SPAN_LEN):
            for span in self.within(actor, counter + at, min(length - at, MAX_SPAN_LEN)):
                offset = span.counter - counter
                self.tree.sequence.rewrite(span, text[offset : offset + span.length])

    # Cutting

    def _cut(self, span: Span, offset: int) -> Span:
        """Returns the second part."""
        actor, counter, text = span.actor, span.counter + offset, span.text
        hook = actor, counter - 1, RIGHT
        tail = Span(actor, counter, span.length - offset, hook, text[offset:])
        span.length, span.text = offset, text[:offset]
        span.size -= tail.size
        insort(self._by_actor[actor], tail, key=_COUNTER)
        self.tree.split(span, tail)
        return tail

    def _cut_at(self, actor: str, counter: int) -> Span | None:
        """The span that begins with this id."""
        span = self.find(actor, counter)
        return self._cut(span, counter - span.counter) if span and span.counter < counter else span

    def _parent_of(self, hook: Hook) -> Span | None:
        actor, counter, side = hook
        if side == LEFT:
            return self._cut_at(actor, counter)
        span = self.find(actor, counter)
        if span and counter + 1 < span.counter + span.length:
            self._cut(span, counter + 1 - span.counter)
        return span


def _spans_of(piece: Run, cuts: list[int]) -> list[Span]:
    """A new span begins at each of the sorted counters in `cuts`, and wherever a span is full."""
    actor, counter, length, hook, text = piece
    if length == 1:
        return [Span(*piece)]
    spans, at, end = [], counter, counter + length
    for cut in [*cuts[bisect_right(cuts, counter) : bisect_left(cuts, end)], end]:
        while at < cut:
            size = min(cut - at, MAX_SPAN_LEN) if text else cut - at
            spans.append(Span(actor, at, size, hook, text[at - counter : at - counter + size]))
            at += size
            hook = actor, at - 1, RIGHT
    return spans
