"""Whether a line with no `#` is a heading all the same: `**Start**`, `Start:` or `Start`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from .names import is_usual

_MAX_LEN = 60
_BOLD = re.compile(r"[^\w*]{0,8}(\*\*|__)(?:(?!\1).)+\1[^\w*.]{0,8}")
_FIGURE_OR_IMAGE = re.compile(r"!\[|<img|.*\w[*_]*[:：][*_]* .*\d")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    rf"""\W*(?:(?:date|when|datum|fecha|дата|日期)\W*[:：].*
    | (?:[a-z]{{3,9}}\W+)? (?: \d{{1,4}}[-./年]\d\d?[-./月]\d{{1,4}}日?
        | \d\d?\w{{0,2}}\.?\ {_MONTH}(?:,?\ \d{{4}})? | {_MONTH}\ \d\d?\w{{0,2}}(?:,?\ \d{{4}})? )
      (?:\W+\d\d?:\d\d.{{0,12}})? \W*)""",
    re.IGNORECASE | re.VERBOSE,
)


class Line(NamedTuple):
    text: str
    above: str
    """The line of an item or a paragraph that stands right above it, or "" if none does."""
    follows_prose: bool
    heads_a_list: bool
    labels_are_bare: bool
    """Whether the last label had neither a colon nor bold type."""


def is_date(text: str) -> bool:
    return len(text) < _MAX_LEN and _DATE.fullmatch(text) is not None


def is_bold(text: str) -> bool:
    return len(text) <= _MAX_LEN and _BOLD.fullmatch(text) is not None


def is_marked(text: str) -> bool:
    return text.endswith((":", "：")) or is_bold(text)


def _sentence(line: Line) -> bool:
    text = line.text
    return len(text) > _MAX_LEN or text.endswith((".", "。", ",", ";")) or ". " in text[4:]


def _detail(line: Line) -> bool:
    """`**Start: 10:00**`, `**5 Jan 2026**` or an image."""
    return bool(_FIGURE_OR_IMAGE.match(line.text)) or (is_bold(line.text) and is_date(line.text))


def _usual_name(line: Line) -> bool:
    fits_in = is_marked(line.text) or (line.heads_a_list and line.labels_are_bare)
    return is_usual(line.text) and (fits_in or not _end_of_a_wrapped_line(line))


def _end_of_a_wrapped_line(line: Line) -> bool:
    return bool(line.above) and line.text[0].islower()


def _bold_on_its_own(line: Line) -> bool:
    return is_bold(line.text) and not line.above


def _set_off_above_a_list(line: Line) -> bool:
    return line.heads_a_list and (is_marked(line.text) or not line.above)


def _between_a_short_line_and_a_list(line: Line) -> bool:
    is_short = len(line.above) <= _MAX_LEN
    return line.heads_a_list and is_short and (line.follows_prose or line.labels_are_bare)


_RULES: dict[Callable[[Line], bool], bool] = {
    _sentence: False,
    _detail: False,
    _usual_name: True,
    _end_of_a_wrapped_line: False,
    _bold_on_its_own: True,
    _set_off_above_a_list: True,
    _between_a_short_line_and_a_list: True,
}
"""The first rule that fits a line says whether it is a label."""


def is_label(line: Line) -> bool:
    return next((verdict for fits, verdict in _RULES.items() if fits(line)), False)
