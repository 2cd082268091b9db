"""Text in a spreadsheet's cell, both ways.

An apostrophe goes before whatever a spreadsheet would run as a formula, and before whatever a
reader would tidy: white space at an end, a carriage return, nothing at all. The rest is exact.
"""

import json

from ..schema.parts import CUSTOM_FIELD
from ..schema.shapes import Value

_FORMULA = tuple("=+-@＝＋－＠")


def _needs_guard(text: str) -> bool:
    text = text.lstrip("'")
    return not text or text.startswith(_FORMULA) or text != text.strip() or "\r" in text


def to_cell(text: str) -> str:
    return f"'{text}" if _needs_guard(text) else text


def from_cell(cell: str) -> str | None:
    """None for a blank cell."""
    if cell.startswith("'") and _needs_guard(cell):
        return cell[1:]
    return cell.replace("\r\n", "\n").replace("\r", "\n").strip() or None


def spelled_color(text: str) -> str:
    return text if "#" in text else text.lower()


def spell_value(value: Value) -> str:
    """A custom field's value: a string as it is, unless it would be read as JSON."""
    if isinstance(value, str) and parse_value(value) == value:
        return value
    return json.dumps(value, ensure_ascii=False)


def parse_value(text: str) -> Value:
    """What is not the JSON of a value, such as `1.5` or `soon`, is a string."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    found: Value = tuple(value) if isinstance(value, list) else value
    return text if found is None or CUSTOM_FIELD.shape.fault(found) else found
