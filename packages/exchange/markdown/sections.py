"""Puts the blocks under each heading of some notes on the board."""

import re
from dataclasses import dataclass, field
from itertools import groupby

from ...crdt.values import MAX_NAME_LEN
from ..errors import ExchangeError, quoted
from ..parsed import ParsedBoard, ParsedEntity, as_title
from ..table.headers import is_grid
from ..table.layouts import Row, read_table
from ..titles import DONE, means_actions, means_people
from ..values import split_task
from .blocks import Block, cells_of, is_bold, is_divider
from .escaping import undecorated, unescape


@dataclass(slots=True)
class Section:
    """A heading and what stands under it, up to the next."""

    line: int
    level: int
    title: str
    id: str | None = None
    blocks: list[Block] = field(default_factory=list)

    @property
    def where(self) -> str:
        return f"line {self.line}"


class SectionReader:
    def __init__(self, board: ParsedBoard, top: Section, guessing: bool) -> None:
        self._board, self._section, self._guessing = board, top, guessing
        self._id: str | None = None  # of the section's column, once it is on the board
        self._group: ParsedEntity | None = None
        self._of_actions = self._of_people = self._has_tasks = False

    def begin_column(self, section: Section, of_actions: bool) -> None:
        self.end_column()
        self._section, self._id, self._group, self._has_tasks = section, None, None, False
        self._of_actions, self._of_people = of_actions, means_people(section.title)

    def end_column(self) -> None:
        """A heading with no stickers is a column too, unless it only heads actions or people."""
        section = self._section
        if self._id and self._of_actions and not self._guessing:
            self._board.remarks.append(
                f"{section.where}: {quoted(section.title)} is a column, since the file has the "
                "form of an export. To make actions of its items, begin each with '- [ ]'"
            )
        is_aside = self._has_tasks and (means_actions(section.title) or self._of_people)
        if section.level and not is_aside:
            self._column()

    def begin_group(self, section: Section) -> None:
        if self._of_actions:
            self._board.leave_out(section.title, section.where)
        else:
            self._group = self._add(ParsedEntity("group", section.where, [section.title]))
            self._of_people = means_people(section.title)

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
                for each in _grouped(entity, nested):
                    self._add(each)

    def _outlines(self, blocks: list[Block]) -> list[list[ParsedEntity]]:
        """For each block that is nested in no other: its entity, and those of the blocks in it."""
        outlines: list[list[ParsedEntity]] = []
        parents: list[tuple[int, ParsedEntity]] = []
        for block in blocks:
            source = _source_of(block)
            if outlines and block.kind != "code" and (variant := _variant_in(source)) is not None:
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
        if (entity := _entity_of(source, block.where, self._board)) is None:
            return None
        is_plain = self._guessing and entity.kind == "sticker" and "color" not in entity.fields
        is_name = not any(word[0].islower() for word in entity.texts[0].split()[1:])
        is_attendance = self._of_people and entity.kind == "action" and is_name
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
        lines = [(f"line {n}", line) for n, line in enumerate(block.lines, block.line)]
        (where, first), *body = [pair for pair in lines if not is_divider(pair[1])] or lines
        header = Row(where, [undecorated(cell) or None for cell in cells_of(first, where)])
        rows = (Row(at, [unescape(c) or None for c in cells_of(line, at)]) for at, line in body)
        of_actions = self._of_actions and not is_grid(header.cells)
        if self._section.level == 0 or is_grid(header.cells) or of_actions:
            self._has_tasks |= of_actions
            read_table(header, (row for row in rows if row.cells), self._board, of_actions)
            return
        for row in rows if body else [Row(where, header.cells)]:
            if len(row.cells) > len(header.cells) > 0:
                raise ExchangeError(f"{row.where}: the row has more cells than its table's header")
            names = header.cells if body and header.cells else [None] * len(row.cells)
            pairs = zip(names, row.cells, strict=False)
            if text := "\n".join(f"{name}: {c}" if name else c for name, c in pairs if c):
                self._add(ParsedEntity("sticker", row.where, [text]))


def _grouped(first: ParsedEntity, nested: list[ParsedEntity]) -> list[ParsedEntity]:
    """Nested items are a group if the item above them says so, is bold, or has a count of votes.

    That item is the group's title. It is one of its stickers too, if it is a note like them.
    """
    members, text = [entity for entity in nested if entity.kind == "sticker"], first.texts[0]
    if members and first.kind == "sticker" and (first.votes is not None or is_bold(text)):
        counts = [entity.votes for entity in members if entity.votes is not None]
        is_note = first.fields or first.texts[1:] or len(text) > MAX_NAME_LEN
        if is_note or (counts and first.votes not in (None, sum(counts))):
            members, nested = [first, *members], [first, *nested]
            first = ParsedEntity("group", first.where, [as_title(text)])
        else:
            first.kind, first.texts[0] = "group", undecorated(text) if is_bold(text) else text
    for entity in members if first.kind == "group" and not first.deleted else ():
        entity.group = first
    return [first, *nested]


# One block as an entity, with an export's *(tags)*, or what people write in their place.

_TAG = re.compile(
    r"(?P<kind>group|comment|reaction)|deleted|empty|(?P<votes>[0-9]{1,9}) votes?"
    r"|(?P<name>color|assignee|about|notes|active(?=: no$)|x\.\S+): (?P<value>.*)"
)
_LISTED = re.compile(r"(notes: .*|.*?), ", re.DOTALL)  # notes come last, and keep their commas
_VARIANT = "*(variant)*"
_COUNT = re.compile(
    r"(?<!\S)([_*]?)[(\[](?:(?P<author>[^()]{1,100}),\s)?"
    r"(?:(?P<votes>[0-9]{1,9})\s(?:vote|like)s?|\+(?P<plus>[0-9]{1,2}))[)\]]\1$",
    re.IGNORECASE,
)
_PREFIX = re.compile(r"\[([^\W\d][^][\d]{0,39})\]:?\s+(?=\S)|@(\w[\w.-]{0,39}):?\s+(?=\S)")
_NOBODY = ("todo", "to do", "wip", "open", "in progress", "blocked", "new", "tbd", "urgent")
_STRUCK = re.compile(r"~~([^~]+)~~")


def _source_of(block: Block) -> str:
    """Wrapped lines are joined. A blank line, or a backslash at a line's end, is a line break."""
    parts = []
    for line, following in zip(block.lines, [*block.lines[1:], None], strict=True):
        if following is None:
            parts.append(line)
        elif (len(line) - len(line.rstrip("\\"))) % 2:
            parts.append(f"{line[:-1].rstrip()}\n")
        else:
            parts.append(line + (" " if line and following else "\n"))
    return "".join(parts).strip()


def _variant_in(source: str) -> str | None:
    return unescape(source[: -len(_VARIANT)].rstrip()) if source.endswith(_VARIANT) else None


def _entity_of(source: str, where: str, board: ParsedBoard) -> ParsedEntity | None:
    """None for an item that a template left blank."""
    done, source = split_task(source)
    if not source:
        return None
    entity = ParsedEntity("sticker" if done is None else "action", where, [])
    entity.fields = {"done": True} if done else {}
    text, opened, rest = source.rpartition("*(")
    listed = _LISTED.findall(f"{rest[:-2]}, ") if opened and rest[-2:] == ")*" else []
    tags = list(map(_TAG.fullmatch, listed))
    if tags and all(tags) and text[-1:] in ("", " "):
        for tag in filter(None, tags):
            entity.kind = tag["kind"] or entity.kind
            entity.deleted |= tag[0] == "deleted"
            if tag["votes"]:
                entity.votes = int(tag["votes"])
            elif tag["name"]:
                board.put(entity, unescape(tag["name"]), unescape(tag["value"]))
        source = text.rstrip()
        marks = "~~" if entity.deleted else "**" if entity.kind == "group" else ""
        if marks and source.startswith(marks) and source.endswith(marks):
            source = source[2:-2]
    entity.texts.append(unescape(source))
    return entity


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
