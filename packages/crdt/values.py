"""The values that a state holds, and the forms of its names, ids and numbers.

Whatever is sorted is ASCII, and numbers stay below 2^53, so that Python and JavaScript agree. There
are no floats, because the two languages print them differently: see `canonical_json.py`.

A *fault* says what is wrong with a value, as in "must be True or False". It never quotes the value,
which may be private.
"""

import json
import re
from collections.abc import Callable
from typing import TypeAlias

import pydantic_core

Value: TypeAlias = "bool | int | str | tuple[Value, ...] | None"

MAX_TEXT_LEN = 100_000
MAX_ITEMS = 16
"""The most items in a value that is a tuple."""
MAX_CHANGES = 1_000
"""The most items of a set, and the most that one operation changes."""
MAX_INT = 2**53 - 1
MAX_KEY_LEN = 1024
MAX_NAME_LEN = 200
"""A board's or a column's title, and a user's id or name."""


def _numbers_up_to(limit: int) -> str:
    """A pattern for the decimal numbers from 1 to `limit`."""
    digits = str(limit)
    choices = [f"[1-9][0-9]{{0,{len(digits) - 2}}}"]
    for at, digit in enumerate(map(int, digits)):
        lowest = 0 if at else 1
        if digit > lowest:
            choices.append(f"{digits[:at]}[{lowest}-{digit - 1}][0-9]{{{len(digits) - at - 1}}}")
    return "|".join([*choices, digits])


ACTOR_PATTERN = COLUMN_PATTERN = "[A-Za-z0-9_-]{1,32}"
DOT_PATTERN = f"{ACTOR_PATTERN}:(?:{_numbers_up_to(MAX_INT)})"
ADD_PATTERN = f"{DOT_PATTERN}/[0-9]{{1,3}}"
"""The id of one add to a set: its dot, and its position in that operation's changes."""
KEY_PATTERN = f"[0-9A-Za-z]{{1,{MAX_KEY_LEN}}}(?<!0)"
NAME_PATTERN = "[A-Za-z][A-Za-z0-9_-]{0,31}"
"""The name of a schema, a kind, a field or a phase."""
CUSTOM_PATTERN = r"x\.[A-Za-z0-9_.-]{1,62}"
"""The name of a custom field, which one board declares in its settings."""

_SURROGATE = re.compile("[\ud800-\udfff]")


class TooLarge(str):
    """The fault of a value that has the right form but is too large."""


def pattern_fault(pattern: str, meaning: str) -> Callable[[object], str | None]:
    matches, fault = re.compile(pattern).fullmatch, f"must be {meaning}"
    return lambda value: None if isinstance(value, str) and matches(value) else fault


id_fault = pattern_fault(DOT_PATTERN, "an id such as 'ann:7'")
column_fault = pattern_fault(COLUMN_PATTERN, "a column id (1 to 32 of A-Z a-z 0-9 _ -)")
custom_name_fault = pattern_fault(CUSTOM_PATTERN, "'x.' and then 1 to 62 of A-Z a-z 0-9 _ . -")


def is_id(parent: str) -> bool:
    """Whether a valid parent is an entity. A column's id has no colon."""
    return ":" in parent


def characters_fault(text: object) -> str | None:
    """What keeps a string of any length out of JSON, UTF-8 or a database."""
    if not isinstance(text, str):
        return f"must be a string, not {type(text).__name__}"
    if "\0" in text:
        return "must not hold a NUL character"
    if not text.isascii() and _SURROGATE.search(text):
        return "must not hold a lone surrogate"
    return None


to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def json_size(checked: object) -> int:
    """The bytes in `to_json` of a valid state or value, in a fraction of the time."""
    return len(pydantic_core.to_json(checked))


def fingerprint(value: object) -> str:
    """An ASCII form that tells `True` from `1`, and so orders any two values."""
    return json.dumps(value, separators=(",", ":"))
