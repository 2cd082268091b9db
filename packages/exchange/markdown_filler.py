"""Puts the blocks under each heading of some notes on the board."""

from dataclasses import dataclass, field
from itertools import groupby

from ..protocol.limits import MAX_NAME_LEN
from .draft import Card, Draft, as_title
from .errors import ExchangeError, quoted
from .headers import is_grid
from .markdown_blocks import Block, cells_of, is_divider
from .markdown_items import card_of, make_action, source_of, take_count, variant_in
from .markdown_labels import is_bold
from .markdown_text import undecorated, unescape
from .names import means_actions, means_people
from .table import Row, read_table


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


class Filler:
    def __init__(self, draft: Draft, top: Section, guessing: bool) -> None:
        self._draft, self._section, self._guessing = draft, top, guessing
        self._id: str | None = None  # of the section's column, once it is on the board
        self._group: Card | None = None
        self._of_actions = self._of_people = self._has_tasks = False

    def begin_column(self, section: Section, of_actions: bool) -> None:
        self.end_column()
        self._section, self._id, self._group, self._has_tasks = section, None, None, False
        self._of_actions, self._of_people = of_actions, means_people(section.title)

    def end_column(self) -> None:
        """A heading with no stickers is a column too, unless it only heads actions or people."""
        section = self._section
        if self._id and self._of_actions and not self._guessing:
            self._draft.remarks.append(
                f"{section.where}: {quoted(section.title)} is a column, since the file has the "
                "form of an export. To make actions of its items, begin each with '- [ ]'"
            )
        is_aside = self._has_tasks and (means_actions(section.title) or self._of_people)
        if section.level and not is_aside:
            self._column()

    def begin_group(self, section: Section) -> None:
        if self._of_actions:
            self._draft.leave_out(section.title, section.where)
        else:
            self._group = self._add(Card("group", section.where, [section.title]))
            self._of_people = means_people(section.title)

    def _column(self) -> str:
        section = self._section
        self._id = self._id or self._draft.column(section.title, section.where, section.id)
        return self._id

    def fill(self, blocks: list[Block]) -> None:
        for is_table, run in groupby(blocks, lambda block: block.kind == "table"):
            if is_table:
                for block in run:
                    self._table(block)
                continue
            for card, *nested in self._outlines(list(run)):
                for each in _grouped(card, nested):
                    self._add(each)

    def _outlines(self, blocks: list[Block]) -> list[list[Card]]:
        """For each block that is nested in no other: its card, and those of the blocks in it."""
        outlines: list[list[Card]] = []
        parents: list[tuple[int, Card]] = []
        for block in blocks:
            source = source_of(block)
            if outlines and block.kind != "code" and (variant := variant_in(source)) is not None:
                outlines[-1][-1].texts.append(variant)
                continue
            while parents and (block.kind != "item" or parents[-1][0] >= block.depth):
                parents.pop()
            if card := self._card(block, source, parents[-1][1] if parents else None):
                if not parents:
                    outlines.append([])
                outlines[-1].append(card)
                if block.kind == "item":
                    parents.append((block.depth, card))
        return outlines

    def _card(self, block: Block, source: str, parent: Card | None) -> Card | None:
        if block.kind == "code":
            return Card("sticker", block.where, ["\n".join(block.lines).strip()])
        if (card := card_of(source, block.where, self._draft)) is None:
            return None
        is_plain = self._guessing and card.kind == "sticker" and "color" not in card.fields
        is_name = not any(word[0].islower() for word in card.texts[0].split()[1:])
        is_attendance = self._of_people and card.kind == "action" and is_name
        if card.kind in ("comment", "reaction") and parent:
            card.fields["on"] = parent
        elif card.kind in ("comment", "reaction") or is_attendance:
            self._has_tasks |= is_attendance
            self._draft.leave_out(source, block.where)
            return None
        elif is_plain and parent and parent.kind == "action":
            parent.texts[0] += f"\n- {unescape(source)}"
            self._draft.check_text(parent)
            return None
        elif is_plain:
            take_count(card)
        is_task = is_plain or (self._guessing and card.kind == "action" and not card.votes)
        if self._of_actions and block.kind == "item" and is_task:
            make_action(card, self._draft)
        return card

    def _add(self, card: Card) -> Card:
        self._has_tasks |= card.kind == "action"
        if card.kind in ("sticker", "group"):
            card.column = self._column()
        if card.kind == "sticker":
            card.group = card.group or self._group
        return self._draft.add(card)

    def _table(self, block: Block) -> None:
        """Among a column's notes, a table of some other kind gives a sticker for each row."""
        lines = [(f"line {n}", line) for n, line in enumerate(block.lines, block.line)]
        (where, first), *body = [pair for pair in lines if not is_divider(pair[1])] or lines
        header = Row(where, [undecorated(cell) or None for cell in cells_of(first, where)])
        rows = (Row(at, [unescape(c) or None for c in cells_of(line, at)]) for at, line in body)
        of_actions = self._of_actions and not is_grid(header.cells)
        if self._section.level == 0 or is_grid(header.cells) or of_actions:
            self._has_tasks |= of_actions
            read_table(header, (row for row in rows if row.cells), self._draft, of_actions)
            return
        for row in rows if body else [Row(where, header.cells)]:
            if len(row.cells) > len(header.cells) > 0:
                raise ExchangeError(f"{row.where}: the row has more cells than its table's header")
            names = header.cells if body and header.cells else [None] * len(row.cells)
            pairs = zip(names, row.cells, strict=False)
            if text := "\n".join(f"{name}: {c}" if name else c for name, c in pairs if c):
                self._add(Card("sticker", row.where, [text]))


def _grouped(first: Card, nested: list[Card]) -> list[Card]:
    """Nested items are a group if the item above them says so, is bold, or has a count of votes.

    That item is the group's title. It is one of its stickers too, if it is a note like them.
    """
    members, text = [card for card in nested if card.kind == "sticker"], first.texts[0]
    if members and first.kind == "sticker" and (first.votes is not None or is_bold(text)):
        counts = [card.votes for card in members if card.votes is not None]
        is_note = first.fields or first.texts[1:] or len(text) > MAX_NAME_LEN
        if is_note or (counts and first.votes not in (None, sum(counts))):
            members, nested = [first, *members], [first, *nested]
            first = Card("group", first.where, [as_title(text)])
        else:
            first.kind, first.texts[0] = "group", undecorated(text) if is_bold(text) else text
    for card in members if first.kind == "group" and not first.deleted else ():
        card.group = first
    return [first, *nested]
