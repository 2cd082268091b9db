"""Any JSON, as one value."""

from dataclasses import dataclass
from typing import Any

from ..canonical_json import MAX_DEPTH, canonical, is_canonical, parsed
from ..values import MAX_TEXT_LEN, TooLarge
from .base import INVALID, REQUIRED, Annotation, Choices, Field, FieldType, NameOf, need, need_valid
from .integer import Integer

_MAX_DEFAULT_DEPTH = 4
"""A default travels inside its schema, and a frame may nest only so deep."""


@dataclass(frozen=True)
class Json(FieldType):
    """A state holds its canonical text, of which `max_bytes` is the most in UTF-8.

    People may have typed anything in it, so the whole value counts as its writer's words.
    """

    tag = "json"
    annotation = Annotation("typing.Any", "dotboard.Value")
    holds_words = True
    blank = "null"

    max_bytes: int

    def check_field(self, field: Field) -> None:
        need_valid("max_bytes", Integer(len(self.blank), MAX_TEXT_LEN).fault(self.max_bytes))
        if field.default is not REQUIRED:
            is_shallow = _encoded(field.default, _MAX_DEFAULT_DEPTH) is not INVALID
            need(is_shallow, f"its default must be JSON, nested {_MAX_DEFAULT_DEPTH} deep at most")
        super().check_field(field)

    def fits_in(self, new: "Json") -> bool:
        return new.max_bytes >= self.max_bytes

    def fault(self, value: object) -> str | None:
        size = len(value.encode(errors="surrogatepass")) if isinstance(value, str) else 0
        if size > self.max_bytes:
            return TooLarge(f"must be at most {self.max_bytes:,} bytes of JSON, not {size:,}")
        if is_canonical(value):
            return None
        return (
            "must be JSON: None, booleans, finite doubles, strings with no lone surrogate, lists "
            f"and dicts with string keys, nested {MAX_DEPTH} deep at most"
        )

    def example(self, choices: Choices) -> Any:
        """Several of the examples only look equal, and the last tests the order of keys."""
        keys = {"\uff5a": 1e-7, "\U0001f600": "\0", "10": None, "9": [{}], "__proto__": 1}
        examples = [1, True, "1", [1.0], {"column": "a"}, keys]
        return choices.pick([one for one in examples if not self.fault(self.encode(one))])

    def encode(self, value: Any) -> Any:
        return _encoded(value, MAX_DEPTH)

    def decode(self, stored: str) -> Any:
        return parsed(stored)

    def words(self, value: object) -> list[str]:
        return [value] if isinstance(value, str) and value != self.blank else []

    def describe(self, value: Any, name_of: NameOf) -> str:
        return canonical(value)


def _encoded(value: object, depth: int) -> Any:
    try:
        return canonical(value, depth)
    except ValueError:
        return INVALID
