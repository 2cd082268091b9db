"""A text that deltas join into in place, at a cost that depends on the delta and not on the text.

It keeps the characters by id, which is all that the join needs. Their order is worked out when it
is first asked for, and kept up from then on.
"""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, TypeAlias

from sortedcontainers import SortedKeyList

from .sequence import Span
from .tree import Tree
from .value import LEFT, NO_CHARACTERS, RIGHT, Characters, Hook, Range, Run, coalesced, pieces

MAX_SPAN_LEN = 256
"""A longer text lies in several spans, so that a keystroke copies no more than this."""

Trail: TypeAlias = list[tuple[str, int, int, Hook | None, str | None]]
"""What some joins have overwritten: a range, with its hook and its text. None, if it was new."""

_COUNTER = attrgetter("counter")


class LiveText:
    """It unpacks and compares as its value does, and `tuple(text)` is that value."""

    __slots__ = ("_last", "_spans", "_tree", "_value", "marks", "size", "trail")

    def __init__(self, value: Characters = NO_CHARACTERS) -> None:
        self._spans: dict[str, SortedKeyList] = {}
        self._last: dict[str, Span] = {}  # each actor's span with the greatest counter
        self._tree: Tree | None = None
        self.marks: dict[str, int] = {}
        self.size = 0
        """How many characters have not been removed, counting those that wait for a neighbour."""
        self.trail: Trail | None = None
        """If it is a list, each join adds to it what `take_back` needs."""
        self.join(value)
        self._value: Characters | None = value

    # As a value

    def value(self) -> Characters:
        if self._value is None:
            runs: list[list[Any]] = []
            removed: list[Range] = []
            for span in self._all():
                actor, counter, length, hook = span.actor, span.counter, span.length, span.hook
                if not span.text:
                    removed.append((actor, counter, length))
                last = runs[-1] if runs and hook == (actor, counter - 1, RIGHT) else None
                if last and last[0] == actor and last[1] + last[2] == counter:
                    last[2] += length
                    last[4].append(span.text)
                elif hook:
                    runs.append([actor, counter, length, hook, [span.text]])
            whole: list[Run] = [(*run[:4], "".join(run[4])) for run in runs]  # type: ignore[misc]
            self._value = tuple(whole), coalesced(removed), tuple(sorted(self.marks.items()))
        return self._value

    def __iter__(self) -> Iterator[Any]:
        return iter(self.value())

    def __eq__(self, other: object) -> bool:
        return other == self.value()

    def __repr__(self) -> str:
        return repr(self.value())

    # Reading

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            for span in self._all():
                if span.hook:
                    self._parent_of(span.hook)
            spans = self._all()
            for span in spans:
                span.lefts, span.rights, span.node = None, None, None
            self._tree = Tree(self._parent_of)
            self._tree.plant([span for span in spans if span.hook])
        return self._tree

    def find(self, actor: str, counter: int) -> Span | None:
        """The span that holds this id."""
        span = self._last.get(actor)
        if span and counter < span.counter:
            span = next(self._spans[actor].irange_key(None, counter, reverse=True), None)
        return span if span and counter < span.counter + span.length else None

    def standing(self, actor: str, counter: int, length: int) -> int | None:
        """How many characters of a range are not removed. None unless all of them have arrived."""
        count, end = 0, counter + length
        while counter < end:
            span = self.find(actor, counter)
            if not (span and span.hook):
                return None
            until = min(end, span.counter + span.length)
            count, counter = count + (until - counter if span.text else 0), until
        return count

    def last_counter(self, actor: str) -> int:
        """The greatest among the ids of this actor's characters, or 0."""
        span = self._last.get(actor)
        return span.counter + span.length - 1 if span else 0

    @property
    def writers(self) -> set[str]:
        return {*self._spans, *self.marks}

    def within(self, actor: str, counter: int, length: int) -> list[Span]:
        """The spans of a range, cut so that none reaches out of it."""
        last, end = self._last.get(actor), counter + length
        if not last or last.counter + last.length <= counter:
            return []
        first = self._cut_at(actor, counter)
        if first and first.length >= length:
            if first.length > length:
                self._cut(first, length)
            return [first]
        self._cut_at(actor, end)
        return list(self._spans[actor].irange_key(counter, end - 1))

    def _all(self) -> list[Span]:
        return [span for actor in sorted(self._spans) for span in self._spans[actor]]

    # Joining

    def join(self, delta: Characters) -> bool:
        """Take in a delta or a whole text. Returns whether any of it was new."""
        runs, removed, marks = delta
        is_new = False
        for run in pieces(runs, removed) if runs and removed else runs:
            is_new |= self._append(run) or self._take(*run)
        for actor, counter, length in removed:
            is_new |= self._take(actor, counter, length, None, "")
        for actor, counter in marks:
            if counter > (before := self.marks.get(actor, 0)):
                if self.trail is not None:
                    self.trail.append((actor, before, 0, None, None))
                self.marks[actor], is_new = counter, True
        if is_new:
            self._value = None
        return is_new

    def _append(self, run: Run) -> bool:
        """Lengthen the actor's last span, if the run goes on from it, as most keystrokes do."""
        actor, counter, length, hook, text = run
        span, tree = self._last.get(actor), self._tree
        if not (
            span
            and text
            and span.counter + span.size == counter
            and hook == (actor, counter - 1, RIGHT)
            and 0 < span.size <= MAX_SPAN_LEN - length
            and not (tree and (span.rights or not span.node or tree.waiting))
        ):
            return False
        span.text += text
        span.size = span.length = span.length + length
        self.size += length
        if tree:
            tree.sequence.resized(span, length)
        if self.trail is not None:
            self.trail.append((actor, counter, length, None, None))
        return True

    def _take(self, actor: str, counter: int, length: int, hook: Hook | None, text: str) -> bool:
        """Join characters that are all removed, or none of them. A removal has no hook."""
        if text and (span := self.find(actor, counter)):
            offset = counter - span.counter
            held = (actor, counter - 1, RIGHT) if offset else span.hook
            if held == hook and span.text.startswith(text, offset):
                return False  # a client hears its own keystrokes again, and need not cut for that
        is_new, at, end = False, counter, counter + length
        known = self.within(actor, counter, length)
        while at < end:
            if hook and at > counter:
                hook = actor, at - 1, RIGHT
            # Looked up again, since a span is cut when something comes to hang on it.
            if span := self.find(actor, at) if known else None:
                size = span.length
                is_new |= self._update(span, hook, text[at - counter : at - counter + size])
            else:
                ahead = self._spans[actor].irange_key(at, end - 1) if known else iter(())
                size = next(map(_COUNTER, ahead), end) - at
                size = min(size, MAX_SPAN_LEN) if text else size
                self._add(Span(actor, at, size, hook, text[at - counter : at - counter + size]))
                is_new = True
            at += size
        return is_new

    def _add(self, span: Span) -> None:
        self._file(span)
        self.size += span.size
        if self.trail is not None:
            self.trail.append((span.actor, span.counter, span.length, None, None))
        if self._tree and span.hook:
            self._tree.add(span)

    def _update(self, span: Span, hook: Hook | None, text: str) -> bool:
        """Two payloads under one id are a caller's fault. The greater stays, so the laws hold."""
        text = text and "".join(map(max, text, span.text))
        hook = max(hook, span.hook) if hook and span.hook else hook or span.hook
        if text == span.text and hook == span.hook:
            return False
        if self.trail is not None:
            self.trail.append((span.actor, span.counter, span.length, span.hook, span.text))
        if span.hook and hook != span.hook:
            self._tree = None
        arrives, by = span.hook is None, len(text) - span.size
        span.hook, span.text, span.size = hook, text, len(text)
        self.size += by
        if self._tree and arrives:
            self._tree.add(span)
        elif self._tree:
            self._tree.sequence.resized(span, by)
        return True

    def take_back(self, trail: Trail) -> None:
        """Undo the joins that left this trail. They must be the latest."""
        self._tree = self._value = None
        for actor, counter, length, hook, text in reversed(trail):
            if not length:
                self.marks[actor] = counter
                continue
            for span in self.within(actor, counter, length):
                offset = span.counter - counter
                self.size -= span.size
                if text is None:
                    self._spans[actor].remove(span)
                    continue
                span.hook = (actor, span.counter - 1, RIGHT) if hook and offset else hook
                span.text = text[offset : offset + span.length]
                span.size = len(span.text)
                self.size += span.size
            if self._spans[actor]:
                self._last[actor] = self._spans[actor][-1]
            else:
                del self._spans[actor], self._last[actor]
        self.marks = {actor: counter for actor, counter in self.marks.items() if counter}

    # Cutting

    def _file(self, span: Span) -> None:
        last = self._last.get(span.actor)
        if last is None:
            self._spans[span.actor] = SortedKeyList(key=_COUNTER)
        if last is None or span.counter > last.counter:
            self._last[span.actor] = span
        self._spans[span.actor].add(span)

    def _cut(self, span: Span, offset: int) -> Span:
        """Returns the second part."""
        actor, counter, text = span.actor, span.counter + offset, span.text
        hook = span.hook and (actor, counter - 1, RIGHT)
        tail = Span(actor, counter, span.length - offset, hook, text[offset:])
        span.length, span.text = offset, text[:offset]
        span.size -= tail.size
        self._file(tail)
        if self._tree and hook:
            self._tree.split(span, tail)
        return tail

    def _cut_at(self, actor: str, counter: int) -> Span | None:
        """The span that begins with this id."""
        span = self.find(actor, counter)
        return self._cut(span, counter - span.counter) if span and span.counter < counter else span

    def _parent_of(self, hook: Hook) -> Span | None:
        actor, counter, side = hook
        span = self.find(actor, counter)
        if not (span and span.hook):
            return None
        offset = counter - span.counter
        if side == LEFT:
            return self._cut(span, offset) if offset else span
        if offset + 1 < span.length:
            self._cut(span, offset + 1)
        return span


def live(text: Any) -> LiveText:
    """A text of a state, which is live already if the state is an engine's."""
    return text if type(text) is LiveText else LiveText(text or NO_CHARACTERS)


def join(left: Any, right: Any) -> Characters:
    """The union of the runs and of the removed ranges, without the characters that those name."""
    joined = LiveText(tuple(left))
    joined.join(tuple(right))
    return joined.value()
