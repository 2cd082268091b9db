"""A number that need not be whole."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..canonical_json import canonical, is_canonical, parsed
from .base import INVALID, Annotation, Choices, Field, FieldType, NameOf, need_valid

_LARGEST = math.nextafter(math.inf, 0)
_MAX_LEN = 25
_is_decimal = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?").fullmatch


@dataclass(frozen=True)
class Number(FieldType):
    """A finite double from `min` to `max`, both included. A state holds its canonical JSON."""

    tag = "number"
    annotation = Annotation("float", "number")
    is_spelt = True

    min: float | None = None
    max: float | None = None

    def __post_init__(self) -> None:
        for name in ("min", "max"):
            if (stored := self.encode(getattr(self, name))) is not INVALID:
                object.__setattr__(self, name, parsed(stored))

    def check_field(self, field: Field) -> None:
        if self.min is not None:
            need_valid("min", Number().fault(self.encode(self.min)))
        if self.max is not None:
            need_valid("max", Number(self.min).fault(self.encode(self.max)))
        super().check_field(field)

    @property
    def _range(self) -> tuple[float, float]:
        return (
            -_LARGEST if self.min is None else self.min,
            _LARGEST if self.max is None else self.max,
        )

    def fits_in(self, new: "Number") -> bool:
        return new._range[0] <= self._range[0] and self._range[1] <= new._range[1]

    @staticmethod
    def from_text(text: str) -> str:
        return canonical(float(text) if _is_decimal(text) else math.nan)

    def fault(self, value: object) -> str | None:
        if isinstance(value, str) and len(value) <= _MAX_LEN and is_canonical(value):
            with suppress(ValueError):
                if self._range[0] <= float(value) <= self._range[1]:
                    return None
        least = "" if self.min is None else f" from {canonical(self.min)}"
        most = "" if self.max is None else f" up to {canonical(self.max)}"
        return f"must be a finite number{least}{most}"

    def example(self, choices: Choices) -> float:
        least, most = self._range
        usual = [0.1 + 0.2, 1, 1.0, -0.0, 1e-7, 1e21]
        return choices.pick([*(one for one in usual if least <= one <= most), least, most])

    def encode(self, value: Any) -> Any:
        if isinstance(value, int | float) and not isinstance(value, bool):
            with suppress(ValueError):
                return canonical(value)
        return INVALID

    def decode(self, stored: str) -> float:
        return float(stored)

    def sort_key(self, stored: str) -> float:
        return float(stored)

    def to_json(self, value: float) -> Any:
        return parsed(canonical(value))

    def describe(self, value: float, name_of: NameOf) -> str:
        return canonical(value)
