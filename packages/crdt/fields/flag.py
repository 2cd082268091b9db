"""True or false."""

from dataclasses import dataclass

from .base import Annotation, Choices, FieldType, NameOf


@dataclass(frozen=True)
class Flag(FieldType):
    """True or False."""

    tag = "flag"
    annotation = Annotation("bool", "boolean")

    def fault(self, value: object) -> str | None:
        return None if isinstance(value, bool) else "must be True or False"

    def example(self, choices: Choices) -> bool:
        return choices.pick([False, True])

    def describe(self, value: bool, name_of: NameOf) -> str:
        return "yes" if value else "no"
