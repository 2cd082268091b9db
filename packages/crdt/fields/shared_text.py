"""A text that several people type in at once: a `Text` with `merge="characters"`."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

from ..fugue.live import TEXTS, LiveText
from ..fugue.sequence import flattened
from ..fugue.value import Characters, without
from .base import Choices, Field, FieldType, need


@dataclass(frozen=True)
class SharedText(FieldType):
    """It takes splices in place of writes, and undo takes those back by their characters' ids."""

    lattice = TEXTS
    implied_default = ""
    holds_words = True
    is_convertible = False

    text: FieldType
    """The type of the whole text."""

    @property
    def text_len(self) -> int:
        return self.text.text_len

    def check_field(self, field: Field) -> None:
        self.text.check_field(field)
        need(field.default == "", 'a text that merges by characters starts empty: give default=""')
        need(not field.fixed, "a text that merges by characters cannot be fixed")

    def fault(self, value: object) -> str | None:
        return self.text.fault(value)

    def example(self, choices: Choices) -> Any:
        """What a splice might insert."""
        return self.text.example(choices)

    def words(self, value: object) -> list[str]:
        return self.text.words(value)

    def reader(self, field: Field) -> Callable[[Any], Any]:
        return Shown

    def redact(self, field: Field, held: Any, actors: Container[str]) -> Characters:
        return without(held, actors)


class Shown:
    """A text as one view shows it. It never changes, and it compares as its string does.

    Each keystroke may make a view, so the string is made only when it is read.
    """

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
