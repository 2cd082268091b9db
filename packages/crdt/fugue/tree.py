"""Fugue's tree, which gives the characters their order.

A span reads after all that hangs to its left, and before all that hangs to its right. The spans on
one side read in the order of their ids. The tree can be as deep as the text is long, so nothing
recurses on the tree.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter

from sortedcontainers import SortedKeyList

from ...pacing import paced
from .sequence import Sequence, Span
from .value import LEFT, RIGHT, START, Hook, Range, Stretch, coalesced

_ID = attrgetter("actor", "counter")
_HOOK_AND_ID = attrgetter("hook", "actor", "counter")


class Tree:
    def __init__(self, parent_of: Callable[[Hook], Span | None]) -> None:
        """`parent_of` gives the span that ends, on the hook's side, in the hook's character."""
        self._parent_of = parent_of
        self.start = Span("", 0, 1, START, "")
        self.sequence = Sequence(self.start)
        self.waiting: SortedKeyList | None = None
        """The spans whose neighbour has not arrived, if there are any."""

    # Growing

    def plant(self, spans: Iterable[Span]) -> None:
        """Take in all the spans at once. Each must be cut already wherever another span hangs."""
        for span in paced(spans):
            self._hang(span)
        if shown := list(paced(_reading(self.start)))[1:]:
            self.sequence.insert(shown, self.start, RIGHT, sum([span.size for span in shown]))

    def add(self, span: Span) -> None:
        """Take in a span that has just arrived, and the spans that have waited for it."""
        if self.waiting:
            first, end = (span.actor, span.counter), (span.actor, span.counter + span.length)
            for child in list(self.waiting.irange_key((first,), (end,))):
                self.waiting.remove(child)
                self._hang(child)
            self.waiting = self.waiting or None
        parent = self._hang(span)
        if parent and parent.node:
            spans = list(_reading(span)) if span.lefts or span.rights else [span]
            size = span.size if len(spans) == 1 else sum([each.size for each in spans])
            self.sequence.insert(spans, *_place(span, parent), size)

    def split(self, head: Span, tail: Span) -> None:
        """`tail` has been cut from the end of `head`."""
        tail.rights, head.rights = head.rights, [tail]
        if head.node:
            self.sequence.insert([tail], head, RIGHT, 0)

    def prune(self, span: Span) -> None:
        """Take out a span that has its place in the sequence, and on which nothing hangs."""
        parent = self.start if span.hook == START else self._parent_of(span.hook)
        siblings = parent and (parent.lefts if span.hook[2] == LEFT else parent.rights)
        assert siblings
        del siblings[bisect_left(siblings, _ID(span), key=_ID)]
        self.sequence.remove(span)

    def _hang(self, span: Span) -> Span | None:
        hook = span.hook
        parent = self.start if hook == START else self._parent_of(hook)
        if parent is None:
            self.waiting = self.waiting or SortedKeyList(key=_HOOK_AND_ID)
            self.waiting.add(span)
        elif hook[2] == LEFT:
            parent.lefts = _among(parent.lefts, span)
        else:
            parent.rights = _among(parent.rights, span)
        return parent

    # Editing

    def hook_at(self, position: int) -> Hook:
        """The hook for a character that is typed at this position."""
        if not position:
            return self.hook_after(self.start)
        span, offset = self.sequence.find(position - 1)
        if offset + 1 < span.length:
            return span.actor, span.counter + offset + 1, LEFT
        return self.hook_after(span)

    def hook_after(self, span: Span) -> Hook:
        """To the right of a span if nothing hangs there yet, or else to the left of the next."""
        if not span.rights:
            return span.actor, span.counter + span.length - 1, RIGHT
        following = self.sequence.after(span)
        return following.actor, following.counter, LEFT

    def stretches(self, position: int, count: int) -> list[Stretch]:
        """The `count` characters that show from a position on, in order."""
        found, end = [], position + count
        while position < end:
            span, offset = self.sequence.find(position)
            text = span.text[offset : offset + end - position]
            found.append((span.actor, span.counter + offset, len(text), text))
            position += len(text)
        return found

    def ranges(self, position: int, count: int) -> tuple[Range, ...]:
        """The ids of the characters that `stretches` gives."""
        found = self.stretches(position, count)
        return (found[0][:3],) if len(found) == 1 else coalesced(found)


def _among(siblings: list[Span] | None, span: Span) -> list[Span]:
    if not siblings:
        return [span]
    insort(siblings, span, key=_ID)
    return siblings


def _place(span: Span, parent: Span) -> tuple[Span, int]:
    """The span that a new one goes beside, and on which side of it."""
    side = span.hook[2]
    siblings = parent.rights if side == RIGHT else parent.lefts
    assert siblings
    if span is siblings[0 if side == RIGHT else -1]:
        return parent, side
    at = bisect_left(siblings, _ID(span), key=_ID)
    if side == RIGHT:
        beside = siblings[at - 1]
        while beside.rights:
            beside = beside.rights[-1]
    else:
        beside = siblings[at + 1]
        while beside.lefts:
            beside = beside.lefts[0]
    return beside, side


def _reading(top: Span) -> Iterator[Span]:
    """A span and all the spans below it in the tree, in the order in which they read."""
    stack = [(top, False)]
    while stack:
        span, lefts_are_done = stack.pop()
        if span.lefts and not lefts_are_done:
            stack.append((span, True))
            stack += [(child, False) for child in reversed(span.lefts)]
        else:
            yield span
            if span.rights:
                stack += [(child, False) for child in reversed(span.rights)]
