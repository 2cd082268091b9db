"""A position on a plane."""

from dataclasses import dataclass

from ..values import MAX_INT
from .base import Annotation, Choices, FieldType
from .integer import SAFE_INTEGER


@dataclass(frozen=True)
class Point(FieldType):
    """Two integers.

    They are one value, so concurrent drags never mix the x of one with the y of the other.
    """

    tag = "point"
    annotation = Annotation("tuple[int, int]", "dotboard.Point")

    def fault(self, value: object) -> str | None:
        if isinstance(value, tuple) and len(value) == 2 and not any(map(SAFE_INTEGER.fault, value)):
            return None
        return "must be a tuple of two integers, each below 2^53 in size"

    def example(self, choices: Choices) -> tuple[int, int]:
        return choices.pick([(0, 0), (0, 1), (1, 0), (-MAX_INT, MAX_INT)])
