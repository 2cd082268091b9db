"""Whether a line with no `#` is a heading all the same: `**Start**`, `Start:` or `Start`."""

import re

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


def is_date(text: str) -> bool:
    return len(text) < _MAX_LEN and _DATE.fullmatch(text) is not None


def is_bold(text: str) -> bool:
    return len(text) <= _MAX_LEN and _BOLD.fullmatch(text) is not None


def is_marked(text: str) -> bool:
    return text.endswith((":", "：")) or is_bold(text)


def is_label(text: str, above: str, after_prose: bool, heads_a_list: bool, bare: bool) -> bool:
    """The first rule that fits the line decides.

    `above` is the line of an item or a paragraph that stands right above it, or else "". `bare`
    says that the last label had neither a colon nor bold type.
    """
    if len(text) > _MAX_LEN or text.endswith((".", "。", ",", ";")) or ". " in text[4:]:
        return False  # a sentence
    if _FIGURE_OR_IMAGE.match(text) or (is_bold(text) and is_date(text)):
        return False  # `**Start: 10:00**`, `**5 Jan 2026**` or an image
    if above and text[0].islower():  # most likely the end of a wrapped line
        return is_usual(text) and (is_marked(text) or (heads_a_list and bare))
    if is_usual(text) or (is_bold(text) and not above):
        return True
    follows_a_short_line = len(above) <= _MAX_LEN and (after_prose or bare)
    return heads_a_list and (is_marked(text) or not above or follows_a_short_line)
