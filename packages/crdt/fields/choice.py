"""One of a few strings."""

from collections.abc import Sequence
from dataclasses import dataclass

from .base import Annotation, Choices, Field, FieldType, need, need_valid
from .text import LABEL

MAX_OPTIONS = 200


@dataclass(frozen=True)
class Choice(FieldType):
    """One of the strings in `options`."""

    tag = "choice"

    options: Sequence[str]

    def __post_init__(self) -> None:
        if isinstance(self.options, list):
            object.__setattr__(self, "options", tuple(self.options))

    @property
    def annotation(self) -> Annotation:
        return Annotation("{}", "{}", options=tuple(self.options))

    def check_field(self, field: Field) -> None:
        options = self.options
        is_list = isinstance(options, tuple) and all(isinstance(one, str) for one in options)
        need(is_list, "options must be a list of strings")
        need(len(options) <= MAX_OPTIONS, f"options may have {MAX_OPTIONS} entries at most")
        need(0 < len(set(options)) == len(options), "options must be distinct, and not none")
        for option in options:
            need_valid("an option", LABEL.fault(option))
        super().check_field(field)

    def fault(self, value: object) -> str | None:
        if isinstance(value, str) and value in self.options:
            return None
        return f"must be one of {', '.join(self.options):.200}"

    def example(self, choices: Choices) -> str:
        return choices.pick(self.options)
