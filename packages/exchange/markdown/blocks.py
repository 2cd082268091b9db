"""Cuts notes into headings, items, paragraphs and tables.

Notes are seldom CommonMark: a parser for it takes `•` and `-tight` for prose, folds `Stop:` into
the item above, and discards link definitions, surplus cells and whatever is nested too deep. So
this goes line by line, and keeps every word. `Scanner.blocks` lists the rules in their order.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Literal

from ...crdt.values import MAX_NAME_LEN
from ...protocol.limits import MAX_ENTITIES
from ..errors import ExchangeError
from ..limits import MAX_TABLE_WIDTH
from ..titles import is_usual
from ..values import split_task

LABEL_LEVEL = 7
"""The level of a heading that has no `#` or underline: `**Start**`, `Start:` or `Start`."""
_MAX_LINE_LEN = 5_000_000  # room for the longest text, escaped, with all its tags
_MAX_TEXT_LINES = 20_000

_HEADING = re.compile(r"(#{1,6})(?:\s+|$)|(#{2,6})(?=[^#])")
_UNDERLINE = re.compile(r"-{2,}|={2,}")
_RULE = re.compile(r"([-*_=—])(?: *+\1){2,}+")
_FENCE = re.compile(r"`{3,}+(?=[^`]*$)|~{3,}")
_QUOTE = re.compile(r" {0,3}(?:> ?)+")
_BULLET = re.compile(r"(?:[-*+–—]|(?P<number>[0-9]{1,9})[.)])(?:\s+|$)|[•◦▪▫‣⁃●○■·・\uf0b7]\s*")
_DOUBLED_BULLET = re.compile(r"(\*{2,6}|-{2,6})\s++(?!.*\1$)")
_TIGHT_BULLET = re.compile(r"[-+](?![-+>=\d])|\*(?=[^*]*$)|[0-9]{1,3}[.)](?=[^\W\d]{2})")
_TIGHT_DASH = re.compile(r"(?<![^\r\n])-[^\W\d]")
_YEAR = re.compile(r"[0-9]{4}")
_SETTING = re.compile(r"[\w-]+ ?[:=]( |$)")
_DIVIDER = re.compile(r"[-:| \t]+")
_CELL = re.compile(r"((?:[^|\\]|\\.?)*+)(?:\||$)")

BlockKind = Literal["heading", "item", "paragraph", "code", "table", "comment", "front matter"]


@dataclass(slots=True)
class Block:
    kind: BlockKind
    line: int
    lines: list[str] = field(default_factory=list)
    depth: int = 0
    """A heading's level, or an item's indent."""
    is_item: bool = False
    """Whether a heading is written as an item, as `- Start` is above a nested list."""

    @property
    def where(self) -> str:
        return f"line {self.line}"


def cells_of(line: str, where: str) -> list[str]:
    if line.count("|") - line.count("\\|") > MAX_TABLE_WIDTH:
        raise ExchangeError(f"{where}: a table may have {MAX_TABLE_WIDTH:,} cells in a row")
    cells = [cell.strip() for cell in _CELL.findall(line.removeprefix("|"))]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def is_divider(line: str) -> bool:
    return "-" in line and "|" in line and _DIVIDER.fullmatch(line) is not None


class Scanner:
    def __init__(self, text: str, guessing: bool) -> None:
        self._guessing = guessing
        self._lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        self._at = 0
        self._blocks: list[Block] = []
        self._open: Block | None = None  # the item or paragraph that a line may continue
        self._items: list[Block] = []  # the last item, after those that it is nested in
        self._gap = False  # whether a blank line has come since
        self._tight = False  # whether the last bullet had no space after it
        self._has_headings = False  # whether a heading from `##` to `######` has come
        self._has_tight_dashes = _TIGHT_DASH.search(text) is not None
        self._bare_labels = False  # whether the last heading was one with no mark at all

    def blocks(self) -> list[Block]:
        """Each line goes to the first rule that takes it."""
        rules = (
            self._blank_or_rule,
            self._fenced_code,
            self._list_item,
            self._comment,
            self._table,
            self._more_of_an_item,
            self._marked_heading,
            self._underlined_heading,
            self._label,
            self._prose,
        )
        self._front_matter()
        while self._at < len(self._lines):
            if len(self._lines[self._at]) > _MAX_LINE_LEN:
                raise ExchangeError(f"line {self._at + 1} is over {_MAX_LINE_LEN:,} characters")
            if len(self._blocks) > 3 * MAX_ENTITIES:  # variants and headings are blocks too
                raise ExchangeError(f"a board holds {MAX_ENTITIES:,} stickers at most")
            indent, text = self._peek(self._at)
            any(rule(indent, text) for rule in rules)
            self._at += 1
        return self._blocks

    def _peek(self, at: int) -> tuple[int, str]:
        """A line's indent and its text, whether or not it is in a quotation."""
        line = self._lines[at] if at < len(self._lines) else ""
        if ">" in line[:4] and (quote := _QUOTE.match(line)):
            line = line[quote.end() :]
        text = line.lstrip()
        return len(line[: len(line) - len(text)].expandtabs(4)), text.rstrip()

    def _begin(self, kind: BlockKind, lines: list[str], depth: int = 0) -> bool:
        self._blocks.append(block := Block(kind, self._at + 1, lines, depth))
        self._open, self._gap = block if kind in ("item", "paragraph") else None, False
        while self._items and (kind != "item" or self._items[-1].depth >= depth):
            self._items.pop()
        if kind == "item":
            self._items.append(block)
        self._has_headings |= kind == "heading" and 1 < depth < LABEL_LEVEL
        return True

    def _continue(self, block: Block, text: str) -> bool:
        block.lines += ["", text] if self._gap or block is not self._open else [text]
        self._open, self._gap = block, False
        if len(block.lines) > _MAX_TEXT_LINES:
            raise ExchangeError(f"{block.where}: the text is too long for a sticker")
        return True

    def _item_around(self, indent: int) -> Block | None:
        """The innermost item that a line with this indent is a part of."""
        at = bisect_left(self._items, indent - 1, key=lambda item: item.depth)
        return self._items[at - 1] if at else None

    def _front_matter(self) -> None:
        lines = [line.strip() for line in self._lines[:200]]
        start = next((at for at, line in enumerate(lines) if line), 0)
        closers = {"---": ("---", "..."), "+++": ("+++",)}.get(lines[start], ())
        end = next((at for at in range(start + 1, len(lines)) if lines[at] in closers), None)
        if end and _SETTING.match(lines[start + 1]) and not is_usual(lines[start + 1]):
            self._blocks.append(Block("front matter", start + 2, lines[start + 1 : end]))
            self._at = end + 1

    def _blank_or_rule(self, indent: int, text: str) -> bool:
        if is_rule := _RULE.fullmatch(text) is not None:
            self._open, self._items = None, []
        self._gap |= not text
        return is_rule or not text

    def _fenced_code(self, indent: int, text: str) -> bool:
        """It is one text, kept as it is. A fence that is never closed runs to the end."""
        if not (fence := _FENCE.match(text)):
            return False
        end = self._at + 1
        while end < len(self._lines) and not self._peek(end)[1].startswith(fence[0]):
            end += 1
        margin = re.compile(rf"^[ \t]{{0,{indent}}}")
        lines = [margin.sub("", line).rstrip() for line in self._lines[self._at : end + 1]]
        if item := self._item_around(indent):
            self._gap = True
            self._continue(item, "\n".join(lines))
        else:
            self._begin("code", lines)
        self._at, self._gap = end, True
        return True

    def _list_item(self, indent: int, text: str) -> bool:
        if doubled := _DOUBLED_BULLET.match(text):
            return self._begin("item", [text[doubled.end() :]], indent + len(doubled[1]))
        if (content := self._after_bullet(text, indent)) is None:
            return False
        if self._guessing and self._heads_an_outline(content, indent):
            self._begin("heading", [content], LABEL_LEVEL)
            self._blocks[-1].is_item = True
            return True
        return self._begin("item", [content], indent)

    def _after_bullet(self, text: str, indent: int) -> str | None:
        in_prose = self._open is not None and self._open.kind == "paragraph"
        if bullet := _BULLET.match(text):
            # A wrapped sentence may break before "2019. " or "— ".
            if in_prose and not self._gap and (text[0] in "–—" or int(bullet["number"] or 1) != 1):
                return None
            self._tight = False
            return text[bullet.end() :]
        if split_task(text)[0] is not None:
            return text
        if self._item_around(indent) and not self._tight:
            return None  # such as "-v", at the start of a wrapped line
        if bullet := _TIGHT_BULLET.match(text):
            self._tight = True
            return text[bullet.end() :]
        if text[0] == "-" and text[1].isdigit():  # a bullet among tight ones, or else a minus
            return text[1:] if self._has_tight_dashes else None if in_prose else text
        return None

    def _heads_an_outline(self, content: str, indent: int) -> bool:
        """Whether an item is a heading, as `- Start` is above a nested list.

        In notes with real headings, the item must be marked, as in `- **Start:**`.
        """
        if (self._has_headings and not is_marked(content)) or not is_usual(content):
            return False
        below_indent, below = self._peek(self._at + 1)
        return below_indent > indent and _BULLET.match(below) is not None

    def _comment(self, indent: int, text: str) -> bool:
        lines = self._lines[self._at : self._at + 50] if text.startswith("<!--") else []
        end = next((at for at, line in enumerate(lines) if "-->" in line), None)
        if end is None or lines[end].partition("-->")[2].strip():
            return False
        self._begin("comment", lines[: end + 1])
        self._at += end
        return True

    def _table(self, indent: int, text: str) -> bool:
        below = self._peek(self._at + 1)[1] if "|" in text else ""
        if not (is_divider(below) or (text[0] == text[-1] == "|" and below.startswith("|"))):
            return False
        self._begin("table", lines := [text])
        while "|" in (text := self._peek(self._at + 1)[1]):
            lines.append(text)
            self._at += 1
        return True

    def _more_of_an_item(self, indent: int, text: str) -> bool:
        """An indented line. With no blank line above it, it goes on with the last item."""
        item = self._item_around(indent)
        return item is not None and self._continue(item if self._gap else self._open or item, text)

    def _marked_heading(self, indent: int, text: str) -> bool:
        if not (marks := _HEADING.match(text)):
            return False
        title = text[marks.end() :]
        if (unclosed := title.rstrip("#")).endswith(" "):
            title = unclosed.rstrip()
        return self._begin("heading", [title], len(marks[1] or marks[2]))

    def _underlined_heading(self, indent: int, text: str) -> bool:
        below = self._peek(self._at + 1)[1]
        is_wrapped = self._open is not None and not self._gap and text[0].islower()
        is_prose = len(text) > MAX_NAME_LEN or text[-1] == "." or is_wrapped
        if not _UNDERLINE.fullmatch(below) or (is_prose and not is_usual(text)):
            return False
        self._begin("heading", [text], 1 if below[0] == "=" else 2)
        self._at += 1
        return True

    def _label(self, indent: int, text: str) -> bool:
        above = None if self._gap else self._open
        following = (self._peek(at)[1] for at in range(self._at + 1, self._at + 5))
        heads_a_list = _starts_a_list(next(filter(None, following), ""))
        last = (above.lines[-1] or " ") if above else ""
        follows_prose = above is not None and above.kind == "paragraph"
        if not _is_label(text, last, follows_prose, heads_a_list, self._bare_labels):
            return False
        self._bare_labels = not is_marked(text)
        level = 1 if text[0] == "#" else LABEL_LEVEL
        return self._begin("heading", [text.removeprefix("#")], level)

    def _prose(self, indent: int, text: str) -> bool:
        if self._open and not self._gap:
            return self._continue(self._open, text)
        return self._begin("paragraph", [text])


def _starts_a_list(text: str) -> bool:
    if _RULE.fullmatch(text) or _YEAR.match(text):
        return False
    return bool(_BULLET.match(text) or _TIGHT_BULLET.match(text)) or split_task(text)[0] is not None


# Whether a line with no `#` is a heading all the same: `**Start**`, `Start:` or `Start`.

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


def _is_label(text: str, above: str, after_prose: bool, heads_a_list: bool, bare: bool) -> bool:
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
