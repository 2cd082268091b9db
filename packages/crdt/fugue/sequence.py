"""A text's spans in the order in which they read, as a B-tree that counts the characters shown.

So a position is found, and a span put in, without a walk through the text.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

from .value import Hook

MAX_ITEMS = 24

Rope: TypeAlias = "str | tuple[Rope, ...]"
"""A string in parts. The next version of a text shares all but a few of the parts."""


class Span:
    """A part of a run, which is removed whole or not at all. Other spans hang only on its ends."""

    __slots__ = ("actor", "counter", "hook", "lefts", "length", "node", "rights", "size", "text")

    def __init__(self, actor: str, counter: int, length: int, hook: Hook, text: str) -> None:
        self.actor, self.counter, self.length = actor, counter, length
        self.hook = hook
        self.text = text
        """Empty if the characters are removed."""
        self.size = len(text)
        self.lefts: list[Span] | None = None
        self.rights: list[Span] | None = None
        """The spans that hang on each side, in the order of their ids."""
        self.node: Node | None = None
        """None until the span has its place in the sequence."""


class Node:
    __slots__ = ("items", "node", "rope", "size")

    def __init__(self, items: list[Any]) -> None:
        self.items, self.size = items, 0
        """Spans, or nodes."""
        self.node: Node | None = None
        """The node above."""
        self.rope: Rope | None = None
        for item in items:
            item.node = self
            self.size += item.size


class Sequence:
    def __init__(self, first: Span) -> None:
        self.root = Node([first])
        self._found: tuple[Span, int] | None = None
        """The last span looked up, and its position: the next keystroke is likely to be there."""

    # Reading

    def find(self, position: int) -> tuple[Span, int]:
        """The span of the character that shows at this position, and its offset in that span."""
        if self._found:
            span, start = self._found
            if 0 <= position - start < span.size:
                return span, position - start
        item: Any = self.root
        offset = position
        while type(item) is Node:
            items = iter(item.items)
            while offset >= (item := next(items)).size:
                offset -= item.size
        self._found = item, position - offset
        return item, offset

    def position(self, span: Span) -> int:
        """How many characters show before a span."""
        item: Any = span
        before = 0
        while node := item.node:
            before += sum([other.size for other in node.items[: node.items.index(item)]])
            item = node
        return before

    def after(self, span: Span) -> Span:
        """The next span, removed or not. The span must not be the last."""
        item: Any = span
        while item is item.node.items[-1]:
            item = item.node
        item = item.node.items[item.node.items.index(item) + 1]
        while type(item) is Node:
            item = item.items[0]
        return item  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[Span]:
        items = self.root.items
        while type(items[0]) is Node:
            items = [item for node in items for item in node.items]
        return iter(items)

    def rope(self) -> Rope:
        return _rope(self.root)

    # Changing

    def rewrite(self, span: Span, text: str) -> None:
        by = len(text) - span.size
        span.text, span.size = text, len(text)
        self._resize(span, by)

    def _resize(self, span: Span, by: int) -> None:
        if self._found and self._found[0] is not span:
            self._found = None
        node = span.node
        while node:
            node.size += by
            node.rope = None
            node = node.node

    def insert(self, spans: list[Span], beside: Span, side: int, size: int) -> None:
        """Put spans right before or right after another. The text grows by `size`."""
        node: Any = beside.node
        at = node.items.index(beside) + side
        node.items[at:at] = spans
        for span in spans:
            span.node = node
        self._resize(spans[0], size)
        while len(node.items) > MAX_ITEMS:
            node = self._divide(node)

    def remove(self, span: Span) -> None:
        """Take a span out, with each node that this leaves empty. The first span always stays."""
        self.rewrite(span, "")
        item: Any = span
        while len(item.node.items) == 1:
            item = item.node
        item.node.items.remove(item)

    def _divide(self, node: Node) -> Node:
        """Replace a node that is too full by several. Returns the node above."""
        if not (above := node.node):
            above = self.root = Node([node])
        items, half = node.items, MAX_ITEMS // 2
        parts = [Node(items[at : at + half]) for at in range(0, len(items) - half + 1, half)][:-1]
        parts.append(Node(items[half * len(parts) :]))
        for part in parts:
            part.node = above
        at = above.items.index(node)
        above.items[at : at + 1] = parts
        return above


def _rope(node: Node) -> Rope:
    """This recurses on the B-tree, whose depth is the logarithm of the text's length."""
    if node.rope is None:
        if type(node.items[0]) is Node:
            node.rope = tuple([item.rope or _rope(item) for item in node.items])
        else:
            node.rope = "".join([span.text for span in node.items])
    return node.rope


def flattened(rope: Rope) -> str:
    return rope if isinstance(rope, str) else "".join(map(flattened, rope))
