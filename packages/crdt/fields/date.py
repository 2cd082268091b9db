"""A day of the calendar."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from .base import Annotation, Choices, FieldType


@dataclass(frozen=True)
class Date(FieldType):
    """A `date`. A state holds its ISO 8601 text, which a write may give too."""

    tag = "date"
    annotation = Annotation("datetime.date", "string")
    is_spelt = True

    def fault(self, value: object) -> str | None:
        with suppress(ValueError):
            if isinstance(value, str) and date.fromisoformat(value).isoformat() == value:
                return None
        return "must be a date with no time of day, such as 2027-03-01"

    def example(self, choices: Choices) -> date:
        return choices.pick([date(2027, 3, 1), date(2028, 2, 29), date.min, date.max])

    def encode(self, value: Any) -> Any:
        return value.isoformat() if isinstance(value, date) else value

    def decode(self, stored: str) -> date:
        return date.fromisoformat(stored)

    def to_json(self, value: date) -> str:
        return value.isoformat()
