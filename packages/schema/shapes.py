"""The shapes that a field's value can have.

The internal method `fault` says what is wrong with a value, or gives None. It never quotes the
value, which may be private. There are no floats, because Python and JavaScript print them
differently.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from .colors import COLOR_NAMES
from .patterns import COLUMN_PATTERN, CUSTOM_PATTERN, DOT_PATTERN, KEY_PATTERN, MAX_INT

Value: TypeAlias = "bool | int | str | tuple[Value, ...] | None"

MAX_TEXT_LEN = 100_000
MAX_ITEMS = 16
"""The most items in a value that is a tuple."""

_SURROGATE = re.compile("[\ud800-\udfff]")


class TooLarge(str):
    """The fault of a value that has the right shape but is too large."""


def _matching(pattern: str, meaning: str) -> Callable[[object], str | None]:
    matches, fault = re.compile(pattern).fullmatch, f"must be {meaning}"
    return lambda value: None if isinstance(value, str) and matches(value) else fault


id_fault = _matching(DOT_PATTERN, "an id such as 'ann:7'")
column_fault = _matching(COLUMN_PATTERN, "a column id (1 to 32 of A-Z a-z 0-9 _ -)")
custom_name_fault = _matching(CUSTOM_PATTERN, "'x.' and then 1 to 62 of A-Z a-z 0-9 _ . -")
_key_fault = _matching(KEY_PATTERN, "an order key (1 to 1,024 of 0-9 A-Z a-z, not ending in 0)")
_is_place = re.compile(f"{COLUMN_PATTERN}/{KEY_PATTERN}").fullmatch
_hex_fault = _matching("#[0-9a-fA-F]{6}", "a lower-case CSS colour name or #rrggbb")


@dataclass(frozen=True, slots=True)
class Text:
    """A string of up to `max_len` code points."""

    max_len: int

    def fault(self, value: object) -> str | None:
        if not isinstance(value, str):
            return f"must be a string, not {type(value).__name__}"
        if len(value) > self.max_len:
            return TooLarge(f"must be at most {self.max_len:,} characters, not {len(value):,}")
        if "\0" in value:
            return "must not hold a NUL character"
        if not value.isascii() and _SURROGATE.search(value):
            return "must not hold a lone surrogate"
        return None


@dataclass(frozen=True, slots=True)
class Integer:
    """A whole number from `min` to `max`, both included."""

    min: int
    max: int

    def fault(self, value: object) -> str | None:
        if type(value) is int and self.min <= value <= self.max:
            return None
        return f"must be an integer from {self.min:,} to {self.max:,}"


@dataclass(frozen=True, slots=True)
class Flag:
    """True or False."""

    def fault(self, value: object) -> str | None:
        return None if isinstance(value, bool) else "must be True or False"


@dataclass(frozen=True, slots=True)
class Choice:
    """One of the strings in `options`."""

    options: Sequence[str]

    def __post_init__(self) -> None:
        if isinstance(self.options, list):
            object.__setattr__(self, "options", tuple(self.options))

    def fault(self, value: object) -> str | None:
        if isinstance(value, str) and value in self.options:
            return None
        return f"must be one of {', '.join(self.options):.200}"


@dataclass(frozen=True, slots=True)
class Color:
    """A lower-case CSS colour name, or `#rrggbb`."""

    def fault(self, value: object) -> str | None:
        return None if isinstance(value, str) and value in COLOR_NAMES else _hex_fault(value)


@dataclass(frozen=True, slots=True)
class Place:
    """A column's id and an order key.

    They are one value, so concurrent moves never mix the column of one with the key of the other.
    """

    def fault(self, value: object) -> str | None:
        if not (isinstance(value, tuple) and len(value) == 2):
            return (
                "must be a tuple of a column id and an order key, such as `place` gives"
                ' (over HTTP, {"column": ID})'
            )
        column, key = value
        if type(column) is str is type(key) and _is_place(f"{column}/{key}"):
            return None  # one match in place of two, since every item of a board is checked
        return column_fault(column) or _key_fault(key)


_COORDINATE = Integer(-MAX_INT, MAX_INT)


@dataclass(frozen=True, slots=True)
class Point:
    """Two integers.

    They are one value, so concurrent drags never mix the x of one with the y of the other.
    """

    def fault(self, value: object) -> str | None:
        if isinstance(value, tuple) and len(value) == 2 and not any(map(_COORDINATE.fault, value)):
            return None
        return "must be a tuple of two integers, each below 2^53 in size"


@dataclass(frozen=True, slots=True, init=False)
class Ref:
    """The id of an entity of one of these kinds."""

    kinds: tuple[str, ...]

    def __init__(self, *kinds: str) -> None:
        object.__setattr__(self, "kinds", kinds)

    def fault(self, value: object) -> str | None:
        return id_fault(value)


@dataclass(frozen=True, slots=True)
class Plain:
    """A boolean, a safe integer, a string, or one tuple of these: what a custom field takes."""

    text: Text

    def fault(self, value: object) -> str | None:
        if not isinstance(value, tuple):
            return self._scalar_fault(value)
        if len(value) > MAX_ITEMS:
            return TooLarge(f"must have at most {MAX_ITEMS} items, not {len(value):,}")
        return next(filter(None, map(self._scalar_fault, value)), None)

    def _scalar_fault(self, value: object) -> str | None:
        if isinstance(value, str):
            return self.text.fault(value)
        if value is None or (isinstance(value, int) and abs(value) <= MAX_INT):
            return None
        return "must be None, a boolean, an integer below 2^53, a string, or a flat tuple of these"


Shape: TypeAlias = Text | Integer | Flag | Choice | Color | Place | Point | Ref | Plain

SHAPES: dict[str, type[Shape]] = {
    shape.__name__.lower(): shape
    for shape in (Text, Integer, Flag, Choice, Color, Place, Point, Ref)
}
"""The shapes that a schema may use, by their names in JSON."""
