"""Puts the blocks under each heading of some notes on the board."""

import re
from dataclasses import dataclass, field
from itertools import groupby

from ...crdt.values import MAX_NAME_LEN
from ..errors import ExchangeError, quoted
from ..parsed import ParsedBoard, ParsedEntity
from ..table.headers import Row, is_grid
from ..table.layouts import read_table
from ..titles import DONE, is_usual, means_actions, means_attendance, means_people
from ..values import shortened
from .blocks import Block, cells_of, is_bold, is_divider, is_marked
from .escaping import undecorated, unescape
from .tags import entity_of, source_of, variant_in


@dataclass(slots=True)
class Section:
    """A heading and what stands under it, up to the next."""

    line: int
    level: int
    title: str
    id: str | None = None
    is_item: bool = False
    blocks: list[Block] = field(default_factory=list)

    @property
    def where(self) -> str:
        return f"line {self.line}"


class SectionReader:
    def __init__(self, board: ParsedBoard, top: Section, guessing: bool) -> None:
        self._board, self._section, self._guessing = board, top, guessing
        self._id: str | None = None  # of the section's column, once it is on the board
        self._group: ParsedEntity | None = None
        self._of_actions = self._has_tasks = False
        self._heading = ""  # the latest, which may be a group's

    def begin_column(self, section: Section, of_actions: bool) -> None:
        self.end_column(heads_columns=section.level > self._section.level)
        self._section, self._id, self._group, self._has_tasks = section, None, None, False
        self._of_actions, self._heading = of_actions, section.title

    def end_column(self, heads_columns: bool = False) -> None:
        """An empty heading is a column too, unless it heads actions, people or columns."""
        section = self._section
        if self._id and self._of_actions and not self._guessing:
            self._board.remarks.append(
                f"{section.where}: {quoted(section.title)} is a column, since the file has the "
                "form of an export. To make actions of its items, begin each with '- [ ]'"
            )
        is_aside = self._has_tasks and (means_actions(section.title) or means_people(self._heading))
        if not section.level or (is_aside and self._heading == section.title):
            return
        is_title = heads_columns and not (self._has_tasks or is_usual(section.title))
        if not self._id and (is_aside or is_title):
            self._board.leave_out(section.title, section.where)
        else:
            self._column()

    def begin_group(self, section: Section) -> None:
        self._heading, self._group = section.title, None
        if self._of_actions or means_attendance(section.title):
            self._board.leave_out(section.title, section.where)
        else:
            self._group = self._add(ParsedEntity("group", section.where, [section.title]))

    def _column(self) -> str:
        section = self._section
        self._id = self._id or self._board.column(section.title, section.where, section.id)
        return self._id

    def fill(self, blocks: list[Block]) -> None:
        for is_table, run in groupby(blocks, lambda block: block.kind == "table"):
            if is_table:
                for block in run:
                    self._table(block)
                continue
            for entity, *nested in self._outlines(list(run)):
                for each in _grouped(entity, nested, self._section.is_item, self._guessing):
                    self._add(each)

    def _outlines(self, blocks: list[Block]) -> list[list[ParsedEntity]]:
        """For each block that is nested in no other: its entity, and those of the blocks in it."""
        outlines: list[list[ParsedEntity]] = []
        parents: list[tuple[int, ParsedEntity]] = []
        for block in blocks:
            source = source_of(block)
            if outlines and block.kind != "code" and (variant := variant_in(source)) is not None:
                outlines[-1][-1].texts.append(variant)
                continue
            while parents and (block.kind != "item" or parents[-1][0] >= block.depth):
                parents.pop()
            if entity := self._entity(block, source, parents[-1][1] if parents else None):
                if not parents:
                    outlines.append([])
                outlines[-1].append(entity)
                if block.kind == "item":
                    parents.append((block.depth, entity))
        return outlines

    def _entity(
        self, block: Block, source: str, parent: ParsedEntity | None
    ) -> ParsedEntity | None:
        if block.kind == "code":
            return ParsedEntity("sticker", block.where, ["\n".join(block.lines).strip()])
        if (entity := entity_of(source, block.where, self._board)) is None:
            return None
        is_plain = self._guessing and entity.kind == "sticker" and "color" not in entity.fields
        is_name = not any(word[0].islower() for word in entity.texts[0].split()[1:])
        is_listed = is_plain and means_attendance(self._heading)
        is_ticked = entity.kind == "action" and means_people(self._heading)
        is_attendance = is_name and (is_listed or is_ticked)
        if entity.kind in ("comment", "reaction") and parent:
            entity.fields["on"] = parent
        elif entity.kind in ("comment", "reaction") or is_attendance:
            self._has_tasks |= is_attendance
            self._board.leave_out(source, block.where)
            return None
        elif is_plain and parent and parent.kind == "action":
            parent.texts[0] += f"\n- {unescape(source)}"
            self._board.check_text(parent)
            return None
        elif is_plain:
            _take_count(entity)
            if marker := _ACTION_MARKER.match(entity.texts[0]):
                entity.texts[0] = entity.texts[0][marker.end() :]
                entity.fields |= {"about": parent} if parent and parent.kind != "comment" else {}
                _make_action(entity, self._board)
                return entity
        is_task = is_plain or (self._guessing and entity.kind == "action" and not entity.votes)
        if self._of_actions and block.kind == "item" and is_task:
            _make_action(entity, self._board)
        return entity

    def _add(self, entity: ParsedEntity) -> ParsedEntity:
        self._has_tasks |= entity.kind == "action"
        if entity.kind in ("sticker", "group"):
            entity.column = self._column()
        if entity.kind == "sticker":
            entity.group = entity.group or self._group
        return self._board.add(entity)

    def _table(self, block: Block) -> None:
        """Among a column's notes, a table of some other kind gives a sticker for each row."""
        header, rows = rows_of(block)
        of_actions = self._of_actions and not is_grid(header.cells)
        if self._section.level == 0 or is_grid(header.cells) or of_actions:
            self._has_tasks |= of_actions
            read_table(header, rows, self._board, of_actions)
            return
        for row in rows or [header]:
            if len(row.cells) > len(header.cells) > 0:
                raise ExchangeError(f"{row.where}: the row has more cells than its table's header")
            names = header.cells if rows and header.cells else [None] * len(row.cells)
            pairs = zip(names, row.cells, strict=False)
            if text := "\n".join(f"{name}: {c}" if name else c for name, c in pairs if c):
                self._add(ParsedEntity("sticker", row.where, [text]))


def rows_of(table: Block) -> tuple[Row, list[Row]]:
    """A table's header, and its rows that are not empty."""
    lines = [(f"line {n}", line) for n, line in enumerate(table.lines, table.line)]
    (where, first), *body = [pair for pair in lines if not is_divider(pair[1])] or lines
    header = Row(where, [undecorated(cell) or None for cell in cells_of(first, where)])
    rows = (Row(at, [unescape(c) or None for c in cells_of(line, at)]) for at, line in body)
    return header, [row for row in rows if row.cells]


def _grouped(
    first: ParsedEntity, nested: list[ParsedEntity], in_outline: bool, guessing: bool
) -> list[ParsedEntity]:
    """Nested items are a group if the item above them says so, is a label, or has votes.

    In an outline whose columns are items, each item with others nested under it is a label.
    That item is the group's title. It is one of its stickers too, if it is a note like them.
    """
    members, text = [entity for entity in nested if entity.kind == "sticker"], first.texts[0]
    is_label = guessing and (in_outline or (len(text) <= 40 and is_marked(text)) or is_bold(text))
    if members and first.kind == "sticker" and (first.votes is not None or is_label):
        counts = [entity.votes for entity in members if entity.votes is not None]
        is_note = first.fields or first.texts[1:] or len(text) > MAX_NAME_LEN
        if is_note or (counts and first.votes not in (None, sum(counts))):
            members, nested = [first, *members], [first, *nested]
            first = ParsedEntity("group", first.where, [shortened(text, MAX_NAME_LEN)])
        else:
            first.kind, first.texts[0] = "group", undecorated(text) if is_label else text
    for entity in members if first.kind == "group" and not first.deleted else ():
        entity.group = first
    return [first, *nested]


# What people write in place of an export's tags.

_ACTION_MARKER = re.compile(
    r"[*_]{0,3}(?:\[(?:action(?: item)?|to-?do)\]:?|(?:action(?: item)?|to-?do)[*_]{0,3}:)"
    r"[*_]{0,3}:?\s+(?=\S)",
    re.IGNORECASE,
)
_COUNT = re.compile(
    r"(?<!\S)([_*]?)[(\[](?:(?P<author>[^()]{1,100}),\s)?"
    r"(?:(?P<votes>[0-9]{1,9})\s(?:vote|like)s?|\+(?P<plus>[0-9]{1,2}))[)\]]\1$",
    re.IGNORECASE,
)
_PREFIX = re.compile(r"\[([^\W\d][^][\d]{0,39})\]:?\s+(?=\S)|@(\w[\w.-]{0,39}):?\s+(?=\S)")
_NOBODY = ("todo", "to do", "wip", "open", "in progress", "blocked", "new", "tbd", "urgent")
_STRUCK = re.compile(r"~~([^~]+)~~")


def _take_count(entity: ParsedEntity) -> None:
    """`Slow builds (3 votes)` or `Slow builds _(Ann, 3 Votes)_`."""
    text = entity.texts[0]
    if entity.votes is None and (count := _COUNT.search(text, max(0, len(text) - 130))):
        entity.texts[0] = text[: count.start()].rstrip()
        entity.votes = int(count["votes"] or count["plus"])
        if count["author"]:
            entity.fields["x.author"] = count["author"]


def _make_action(entity: ParsedEntity, board: ParsedBoard) -> None:
    """`[Ann] Book a room`, `@ann Book a room`, `[done] Book a room` or `~~Book a room~~`."""
    if entity.votes:
        board.leave_out(f"{entity.votes} votes", f"part of {entity.where}")
    entity.kind, entity.votes, text = "action", None, entity.texts[0]
    if struck := _STRUCK.fullmatch(text):
        entity.fields["done"], text = True, struck[1]
    while prefix := _PREFIX.match(text):
        word = prefix[1] or prefix[2]
        name, value = ("done", True) if word.lower() in DONE else ("assignee", word)
        if name in entity.fields or word.lower() in _NOBODY:
            break
        entity.fields[name], text = value, text[prefix.end() :]
    entity.texts[0] = text
