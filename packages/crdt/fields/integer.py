"""A whole number in a range."""

import re
from dataclasses import dataclass

from ..values import MAX_INT
from .base import Annotation, Choices, Field, FieldType, need_valid


@dataclass(frozen=True)
class Integer(FieldType):
    """A whole number from `min` to `max`, both included."""

    tag = "integer"
    annotation = Annotation("int", "number")
    is_spelt = True

    min: int
    max: int

    def check_field(self, field: Field) -> None:
        need_valid("min", SAFE_INTEGER.fault(self.min))
        need_valid("max", Integer(self.min, MAX_INT).fault(self.max))
        super().check_field(field)

    def fits_in(self, new: "Integer") -> bool:
        return new.min <= self.min and self.max <= new.max

    @staticmethod
    def from_text(text: str) -> int:
        if re.fullmatch("[+-]?[0-9]{1,16}", text) and abs(int(text)) <= MAX_INT:
            return int(text)
        raise ValueError(text)

    def fault(self, value: object) -> str | None:
        if type(value) is int and self.min <= value <= self.max:
            return None
        return f"must be an integer from {self.min:,} to {self.max:,}"

    def example(self, choices: Choices) -> int:
        least, most = self.min, self.max
        return choices.pick([least, most, (least + most) // 2, min(least + 1, most)])


SAFE_INTEGER = Integer(-MAX_INT, MAX_INT)
