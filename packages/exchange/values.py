"""Values as text, both ways: in a table's cell, in a Markdown tag, or as a task's box."""

import json
import re
from contextlib import suppress

from ..crdt.schema.parts import CUSTOM_FIELD
from ..crdt.values import Value
from .errors import ExchangeError, quoted
from .titles import DONE

YES = DONE | {"yes", "y", "true", "1", "x", "✓", "✔"}
_NO = frozenset(["no", "n", "false", "0", "open"])
# Not 1.000 or 1,000, either of which may be one or a thousand.
_COUNT = re.compile(r"\+?\d{1,9}([.,]00?)?|\d(\.\d{1,9})?E\+0?\d", re.IGNORECASE)
_FORMULA = tuple("=+-@＝＋－＠")
_BOX = re.compile(r"(?:\[[ \xa0]?[xX*✓✔]? ?\](?![(\[:])|[☐☑☒]\ufe0f?)[ \t]*")


def _needs_guard(text: str) -> bool:
    text = text.lstrip("'")
    return not text or text.startswith(_FORMULA) or text != text.strip() or "\r" in text


def to_cell(text: str) -> str:
    """The text as a cell that `from_cell` reads back exactly.

    An apostrophe goes before whatever a spreadsheet would run as a formula, and before whatever a
    reader would tidy: white space at an end, a carriage return, or an empty text.
    """
    return f"'{text}" if _needs_guard(text) else text


def from_cell(cell: str) -> str | None:
    """None for a blank cell."""
    if cell.startswith("'") and _needs_guard(cell):
        return cell[1:]
    return cell.replace("\r\n", "\n").replace("\r", "\n").strip() or None


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def spell_list(texts: tuple[Value, ...]) -> str:
    """`a, b`, or JSON if that would be read as other texts."""
    words = ", ".join(map(str, texts))
    return words if parse_list(words) == texts else json.dumps(texts, ensure_ascii=False)


def parse_list(words: str) -> tuple[Value, ...]:
    with suppress(ValueError, RecursionError):
        if words.startswith("["):
            return tuple(json.loads(words))
    return tuple(filter(None, map(str.strip, words.split(","))))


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
        found: Value = CUSTOM_FIELD.from_json(json.loads(text))
    except (ValueError, RecursionError):
        return text
    return text if found is None or CUSTOM_FIELD.fault(found) else found


def parse_count(cell: str | None, where: str) -> int | None:
    if cell is None:
        return None
    if _COUNT.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
        return int(number)
    raise ExchangeError(f"{where}: votes must be a whole number in digits, not {quoted(cell)}")


def parse_flag(cell: str, name: str, where: str) -> bool:
    if cell.lower() not in YES and cell.lower() not in _NO:
        raise ExchangeError(f"{where}: {name} must be yes or no, not {quoted(cell)}")
    return cell.lower() in YES


def split_task(text: str) -> tuple[bool | None, str]:
    """Whether a task is done, and its text. A text with no box is no task, and gives None."""
    box = _BOX.match(text)
    return (None, text) if box is None else (box[0].strip("[] \xa0\t☐") != "", text[box.end() :])
