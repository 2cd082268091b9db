"""A text in a view. Each keystroke may make a view, so the string is made only when it is read."""

from typing import Any

from .live import LiveText
from .sequence import flattened


class Shown:
    """A text as one view shows it. It never changes, and it compares as its string does."""

    __slots__ = ("_rope", "_value")

    def __init__(self, text: Any) -> None:
        is_live = type(text) is LiveText
        self._rope = text.tree.sequence.rope() if is_live else None
        self._value = None if is_live else text

    def __str__(self) -> str:
        if self._rope is None:
            self._rope = LiveText(self._value).tree.sequence.rope()  # type: ignore[arg-type]
        self._rope = string = flattened(self._rope)
        return string

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, Shown | str) and str(self) == str(other))

    def __hash__(self) -> int:
        return str(self).__hash__()

    def __repr__(self) -> str:
        return repr(str(self))
