"""Notes as a board: headings are columns, items and paragraphs are stickers, tasks are actions."""

import re
from collections import Counter
from dataclasses import dataclass, field

from ..protocol.limits import MAX_NAME_LEN
from .draft import DEFAULT_COLUMN, Card, Draft, unreadable_type
from .errors import ExchangeError
from .markdown_blocks import LABEL_LEVEL, Block, Scanner, cells_of, is_divider
from .markdown_items import card_of, source_of, variant_in
from .markdown_text import unescape
from .markdown_writer import TRASH_NOTE
from .names import ACTION_NAMES, folded, is_usual, slug
from .table import Row, is_grid, read_table

_STATED_ID = re.compile(r"(?<!\S)<!-- id: ([\w-]{1,32}) -->$")
_STATED_TYPE = re.compile(r"<!-- board type: ([\w-]+) -->")
_EMPHASIS = re.compile(r"([^\w*\\]{0,8})(\*{1,3}|__)((?:(?!\2).)+)\2([^\w*]{0,8})")
_TITLE_SETTING = re.compile(r"""title ?[:=] *(["']?)([^>|\s].*)\1""", re.IGNORECASE)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE_LINE = re.compile(
    rf"""\W*(?:(?:date|when|datum|fecha|дата|日期)\W*[:：].*
    | (?:[a-z]{{3,9}}\W+)? (?: \d{{1,4}}[-./年]\d\d?[-./月]\d{{1,4}}日?
        | \d\d?\w{{0,2}}\.?\ {_MONTH}(?:,?\ \d{{4}})? | {_MONTH}\ \d\d?\w{{0,2}}(?:,?\ \d{{4}})? )
      (?:\W+\d\d?:\d\d.{{0,12}})? \W*)""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(slots=True)
class _Section:
    """A heading and what stands under it, up to the next."""

    line: int
    level: int
    title: str
    id: str | None = None
    blocks: list[Block] = field(default_factory=list)

    @property
    def where(self) -> str:
        return f"line {self.line}"


def read_markdown(text: str, draft: Draft) -> None:
    top, *sections = _sections(Scanner(text).blocks(), draft)
    titled = _take_title(top, sections, draft)
    column_level = min((section.level for section in sections), default=LABEL_LEVEL)
    if len(sections) > 1 and _is_subtitle(sections[0], sections[1], column_level):
        subtitle = sections.pop(0)
        top.blocks.append(Block("paragraph", subtitle.line, [subtitle.title]))
    _drop_dates(top, draft)
    if not titled and (sections or any(block.kind == "table" for block in top.blocks)):
        _take_bare_title(top, draft)

    filler = _Filler(draft, top)
    filler.fill(top.blocks)
    repeats = Counter(folded(section.title) for section in sections)
    level = LABEL_LEVEL
    for section in sections:
        stands_alone = is_usual(section.title) and repeats[folded(section.title)] == 1
        if section.level <= level or stands_alone:
            # Once a `**Start**` is a column, so are the labels after it.
            level = section.level
            filler.begin_column(section)
        else:
            filler.begin_group(section)
        filler.fill(section.blocks)
    filler.end_column()


def _sections(blocks: list[Block], draft: Draft) -> list[_Section]:
    sections = [_Section(1, 0, DEFAULT_COLUMN)]
    for block in blocks:
        if block.lines == [TRASH_NOTE]:
            continue
        if block.kind == "comment":
            if stated := _STATED_TYPE.fullmatch(block.lines[0].strip()):
                raise unreadable_type(stated[1], block.where)
            draft.leave_out(" ".join(block.lines).strip(), block.where)
        elif block.kind == "heading":
            sections.append(_section(block))
        else:
            sections[-1].blocks.append(block)
    return sections


def _section(heading: Block) -> _Section:
    source, id = heading.lines[0], None
    if stated := _STATED_ID.search(source):
        source, id = source[: stated.start()].rstrip(), stated[1]
    return _Section(heading.line, heading.depth, _undecorated(source), id)


def _undecorated(source: str) -> str:
    if len(source) <= MAX_NAME_LEN and (emphasis := _EMPHASIS.fullmatch(source)):
        source = "".join(emphasis.group(1, 3, 4))
    if source.endswith((":", "：")) and not re.search(r":\w{1,40}:$", source[-42:]):
        source = source[:-1].rstrip()
    return unescape(source)


def _take_title(top: _Section, sections: list[_Section], draft: Draft) -> bool:
    """From the front matter, or from a first heading that stands above all the others."""
    titled = False
    if top.blocks and top.blocks[0].kind == "front matter":
        block = top.blocks.pop(0)
        for number, line in enumerate(block.lines, block.line):
            if not titled and (setting := _TITLE_SETTING.fullmatch(line[: 2 * MAX_NAME_LEN])):
                draft.retitle(line[setting.start(2) : len(line) - len(setting[1])], block.where)
                titled = True
            elif line:
                draft.leave_out(line, f"line {number}")
    for _ in range(2):  # as in `# Team`, and then `## Sprint 12`
        if not (sections and _is_title(sections[0], sections[1:])):
            break
        section = sections.pop(0)
        if not titled:
            draft.retitle(section.title, section.where)
        elif section.title != draft.title:
            draft.leave_out(section.title, section.where)
        top.blocks += section.blocks
        top.title, titled = DEFAULT_COLUMN if sections else section.title, True
    return titled


def _is_title(first: _Section, rest: list[_Section]) -> bool:
    only_tables = all(block.kind == "table" for block in first.blocks)
    has_items = any(block.kind == "item" for block in first.blocks)
    if is_usual(first.title) and (first.level > 1 or has_items or not rest or rest[0].level == 1):
        return False
    if not rest:
        return first.level == 1 or (only_tables and bool(first.blocks))
    if all(section.level > first.level for section in rest):
        return first.level == 1 or not has_items
    return first.level in (1, LABEL_LEVEL) and all(map(_is_date, first.blocks))


def _is_subtitle(section: _Section, following: _Section, column_level: int) -> bool:
    is_minor = section.level > column_level and section.level > following.level
    return is_minor and not section.blocks and not is_usual(section.title)


def _is_date(block: Block) -> bool:
    return block.kind == "paragraph" and all(map(_is_date_line, block.lines))


def _is_date_line(line: str) -> bool:
    return len(line) < 60 and _DATE_LINE.fullmatch(line) is not None


def _drop_dates(top: _Section, draft: Draft) -> None:
    for block in top.blocks:
        if block.kind == "paragraph" and all(len(line) < 60 for line in block.lines):
            for number, line in enumerate(block.lines, block.line):
                if _is_date_line(line):
                    draft.leave_out(line, f"line {number}")
            block.lines = [line for line in block.lines if not _is_date_line(line)]
    top.blocks = [block for block in top.blocks if block.lines]


def _take_bare_title(top: _Section, draft: Draft) -> None:
    if top.blocks and top.blocks[0].kind == "paragraph":
        first, *rest = top.blocks[0].lines
        if len(first) <= 80 and first[-1] not in ".。" and not (rest and rest[0][:1].islower()):
            draft.retitle(_undecorated(first), top.blocks[0].where)
            top.blocks[0].lines = rest
            if not rest:
                del top.blocks[0]


class _Filler:
    """Puts the blocks under each heading on the board."""

    def __init__(self, draft: Draft, top: _Section) -> None:
        self._draft, self._section = draft, top
        self._id: str | None = None  # of the section's column, once it is on the board
        self._has_tasks = False
        self._group: Card | None = None

    def begin_column(self, section: _Section) -> None:
        self.end_column()
        self._section, self._id, self._group, self._has_tasks = section, None, None, False

    def end_column(self) -> None:
        """A heading with no stickers is a column too, unless it only announces the actions."""
        section = self._section
        if section.level and not (self._has_tasks and slug(section.title) in ACTION_NAMES):
            self._column()

    def begin_group(self, section: _Section) -> None:
        self._group = self._draft.add(Card("group", section.where, [section.title], self._column()))

    def _column(self) -> str:
        section = self._section
        self._id = self._id or self._draft.column(section.title, section.where, section.id)
        return self._id

    def fill(self, blocks: list[Block]) -> None:
        last: Card | None = None
        parents: list[tuple[int, Card]] = []
        listed: tuple[Card, int] | None = None  # a group that is an item, and its indent
        for block in blocks:
            if block.kind == "table":
                self._table(block)
                continue
            if listed and (block.kind != "item" or block.depth <= listed[1]):
                listed = None
            if block.kind == "code":
                self._add(Card("sticker", block.where, ["\n".join(block.lines).strip()]))
                continue
            source = source_of(block)
            if last and (variant := variant_in(source)) is not None:
                last.texts.append(variant)
            elif card := card_of(source, block.where, self._draft):
                parents = [pair for pair in parents if pair[0] < block.depth]
                if card.kind in ("comment", "reaction"):
                    if not parents:
                        self._draft.leave_out(source, block.where)
                        continue
                    card.fields["on"] = parents[-1][1]
                parents.append((block.depth, card))
                last = self._add(card, listed[0] if listed else None)
                if card.kind == "group" and not card.deleted:
                    listed = card, block.depth

    def _add(self, card: Card, group: Card | None = None) -> Card:
        if card.kind == "action":
            self._has_tasks = True
        elif card.kind in ("sticker", "group"):
            card.column = self._column()
        if card.kind == "sticker":
            card.group = group or self._group
        return self._draft.add(card)

    def _table(self, block: Block) -> None:
        """Among a column's notes, a table of some other kind gives a sticker for each row."""
        lines = [(f"line {n}", line) for n, line in enumerate(block.lines, block.line)]
        (where, first), *body = [pair for pair in lines if not is_divider(pair[1])] or lines
        header = Row(where, [_undecorated(cell) or None for cell in cells_of(first, where)])
        rows = (Row(at, [unescape(c) or None for c in cells_of(line, at)]) for at, line in body)
        if self._section.level == 0 or is_grid(header.cells):
            read_table(header, (row for row in rows if row.cells), self._draft)
            return
        for row in rows if body else [Row(where, header.cells)]:
            if len(row.cells) > len(header.cells) > 0:
                raise ExchangeError(f"{row.where}: the row has more cells than its table's header")
            names = header.cells if body and header.cells else [None] * len(row.cells)
            pairs = zip(names, row.cells, strict=False)
            if text := "\n".join(f"{name}: {c}" if name else c for name, c in pairs if c):
                self._add(Card("sticker", row.where, [text]))
