"""A text that is written whole."""

from dataclasses import dataclass

from ..values import MAX_TEXT_LEN, TooLarge, characters_fault
from .base import Annotation, Choices, Field, FieldType, Merge, need_valid
from .integer import Integer
from .shared_text import SharedText


@dataclass(frozen=True)
class Text(FieldType):
    """A string of up to `max_len` code points."""

    tag = "text"
    annotation = Annotation("str", "string")
    holds_words = True

    max_len: int

    @property
    def text_len(self) -> int:
        return self.max_len

    def merging(self, merge: Merge) -> FieldType:
        return SharedText(self) if merge == "characters" else self

    def check_field(self, field: Field) -> None:
        need_valid("max_len", Integer(1, MAX_TEXT_LEN).fault(self.max_len))

    def fits_in(self, new: "Text") -> bool:
        return new.max_len >= self.max_len

    def fault(self, value: object) -> str | None:
        if isinstance(value, str):
            if len(value) > self.max_len:
                return TooLarge(f"must be at most {self.max_len:,} characters, not {len(value):,}")
            if value.isascii() and "\0" not in value:  # the usual case
                return None
        return characters_fault(value)

    def example(self, choices: Choices) -> str:
        return choices.text()[: self.max_len]

    def words(self, value: object) -> list[str]:
        return [value] if isinstance(value, str) else []


LABEL = Text(200)
"""A short text in a schema, such as an option or a limit's message."""
