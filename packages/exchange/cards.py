"""Another tool's cards as a kanban board. What does not fit a field is moved or cut, and reported.

The readers of Trello, Obsidian and tables only say what each card holds.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from itertools import chain
from typing import cast

from ..crdt.fields import SetOf
from ..crdt.fields.additive import additive
from ..crdt.schema.parts import CUSTOM_FIELD
from ..crdt.values import MAX_NAME_LEN, Value
from ..protocol.limits import MAX_CUSTOM_FIELDS
from ..schema import KANBAN
from .dates import read_dates
from .errors import listed, quoted
from .limits import check_text_size
from .parsed import ParsedBoard, ParsedEntity
from .titles import custom_name, free_id
from .values import shortened, split_task

_MAX_ITEM_DEPTH = 8
_MAX_LABELS = cast(SetOf, KANBAN.kinds["card"].fields["labels"].type).max_items
_INTEGER = re.compile("0|-?[1-9][0-9]{0,14}")
_BULLET = re.compile(r"(?:[-*+•]|[0-9]{1,9}[.)])\s+")
_MAX_LEN = {
    f"{kind_name} {name}": (shared.argument if (shared := additive(f)) else f.type).text_len
    for kind_name, kind in KANBAN.kinds.items()
    for name, f in kind.fields.items()
}


@dataclass(slots=True)
class Item:
    """An item of a checklist."""

    text: str
    done: bool = False
    items: "list[Item]" = field(default_factory=list)


@dataclass(slots=True)
class Card:
    where: str
    title: str
    column: str | None
    """The column's id. An archived card may have none, and then goes to the first."""
    description: str = ""
    assignees: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    due: str | None = None
    """As the file spells it."""
    archived: bool = False
    votes: int = 0
    checklist: list[Item] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    attachments: list[str] = field(default_factory=list)
    """Each is a name and an address."""
    others: list[tuple[str, str]] = field(default_factory=list)
    """Whatever else it holds, under the other tool's names. A name may be repeated."""


def add_column(board: ParsedBoard, title: str, where: str) -> str:
    """A new column, even if another has this title."""
    return board.column(cut_title(board, title, where), where, free_id(title, board.columns))


def cut_title(board: ParsedBoard, title: str, where: str) -> str:
    if len(title) > MAX_NAME_LEN:
        board.leave_out(title[MAX_NAME_LEN - 1 :], f"the end of the title at {where}")
    return shortened(title, MAX_NAME_LEN)


def signed(text: str, author: str | None, when: str | None) -> str:
    """An imported comment belongs to nobody, so its text says who wrote it."""
    signature = ", ".join(filter(None, [author, when]))
    return f"{signature}: {text}" if signature else text


def split_checklist(lines: list[str], every_line: bool = False) -> tuple[list[str], list[Item]]:
    """The lines that are no tasks such as `- [ ] Dig`, and the tasks, nested by their indents."""
    rest, checklist, in_code = [], list[Item](), False
    path: list[tuple[int, list[Item]]] = []
    for line in lines:
        text, indent = line.strip(), len(line) - len(line.lstrip())
        in_code ^= text.startswith("```")
        bullet = _BULLET.match(text)
        done, text = split_task(text[bullet.end() :] if bullet else text)
        if not text or (not every_line and (in_code or done is None)):
            rest.append(line)
            continue
        path = [step for step in path if step[0] < indent][: _MAX_ITEM_DEPTH - 1]
        (path[-1][1] if path else checklist).append(item := Item(text, bool(done)))
        path.append((indent, item.items))
    return rest, checklist


def add_cards(board: ParsedBoard, cards: list[Card], date_order: str | None) -> None:
    board.schema = KANBAN
    characters = 0
    for card in cards:  # These are the texts that an export may name by an id.
        characters += sum(map(len, chain(card.assignees, card.labels, *card.others)))
        check_text_size(characters, card.where)
    dues = {card.due: card.where for card in cards if card.due}
    adder = _Adder(board, read_dates(dues, date_order, board.remarks))
    for card in cards:
        adder.add(card)
    adder.report()


class _Adder:
    def __init__(self, board: ParsedBoard, days: dict[str, date]) -> None:
        self._board, self._days = board, days
        self._fields: dict[str, str] = {}  # the custom field for each of the other tool's names
        self._surplus: dict[str, None] = {}
        self._changes: defaultdict[str, list[str]] = defaultdict(list)  # where each was made

    def add(self, card: Card) -> None:
        board, where = self._board, card.where
        column = card.column or next(iter(board.columns), "") or board.column("Archive", where)
        entity = ParsedEntity("card", where, [], column, votes=card.votes, deleted=card.archived)
        overflow: list[str] = []
        values = entity.fields
        entity.texts = [self._fitted(card.title, "card title", where, overflow)]
        if card.assignees:
            names = ", ".join(card.assignees)
            values["assignee"] = self._fitted(names, "card assignee", where, overflow)
        values["labels"] = self._labels(card, overflow)
        if card.due in self._days:
            values["due"] = self._days[card.due]
            if ":" in card.due:
                self._changes["a due date keeps its day, but not its time or zone"].append(where)
        elif card.due:
            self._changes["a due date was not understood, and is kept as text"].append(where)
        others = [("due", card.due)] if card.due and "due" not in values else []
        values |= self._custom_values(others + card.others, where, overflow)
        if card.attachments:
            overflow.append("\n- ".join(["Attachments:", *card.attachments]))
            self._changes["an attachment is only a link in the description"].append(where)
        board.add(entity)
        self._add_items(card.checklist, entity, overflow)
        description = "\n\n".join(filter(None, [card.description, *overflow]))
        most = _MAX_LEN["card description"]
        values["description"], rest = description[:most], description[most:]
        if rest:
            self._changes["a description is too long, and goes on in comments"].append(where)
        for comment in [rest, *card.comments]:
            self._add_comment(comment, entity)

    def _fitted(self, text: str, name: str, where: str, overflow: list[str]) -> str:
        if len(text) > (most := _MAX_LEN[name]):
            overflow.append(text)
            change = f"{name}: over {most} characters, so cut short, and whole in the description"
            self._changes[change].append(where)
        return shortened(text, most)

    def _labels(self, card: Card, overflow: list[str]) -> tuple[str, ...]:
        labels = list(dict.fromkeys(card.labels))
        if surplus := labels[_MAX_LABELS:]:
            overflow.append(f"Labels: {', '.join(surplus)}")
            change = f"a card has {_MAX_LABELS} labels at most, so the rest are in the description"
            self._changes[change].append(card.where)
        kept = labels[:_MAX_LABELS]
        return tuple(sorted({self._fitted(x, "card labels", card.where, overflow) for x in kept}))

    def _custom_values(
        self, others: list[tuple[str, str]], where: str, overflow: list[str]
    ) -> dict[str, Value]:
        texts, values = defaultdict(list), {}
        for name, text in others:
            texts[name].append(text)
        for name, parts in texts.items():
            if CUSTOM_FIELD.fault(value := _typed(", ".join(parts))):
                overflow.append(f"{name}: {value}")
                change = f"{quoted(name)} is too long, and is in the description"
                self._changes[change].append(where)
            elif custom := self._field(name):
                values[custom] = value
        return values

    def _field(self, name: str) -> str | None:
        if name not in self._fields and len(self._fields) == MAX_CUSTOM_FIELDS:
            self._surplus[name] = None
        elif name not in self._fields:
            self._fields[name] = custom_name(name, self._fields.values())
        return self._fields.get(name)

    def _add_items(self, items: list[Item], parent: ParsedEntity, overflow: list[str]) -> None:
        for item in items:
            text = self._fitted(item.text, "item text", parent.where, overflow)
            entity = ParsedEntity("item", parent.where, [text], parent=parent)
            entity.fields["done"] = item.done
            self._add_items(item.items, self._board.add(entity), overflow)

    def _add_comment(self, text: str, card: ParsedEntity) -> None:
        most = _MAX_LEN["comment text"]
        if len(text) > most:
            self._changes[f"a comment is over {most:,} characters, and is split"].append(card.where)
        for at in range(0, len(text), most):
            part = text[at : at + most]
            self._board.add(ParsedEntity("comment", card.where, [part], fields={"on": card}))

    def report(self) -> None:
        remarks = self._board.remarks
        if self._fields:
            pairs = (f"{quoted(name)} as {field}" for name, field in self._fields.items())
            remarks.append(f"kept as custom fields: {', '.join(pairs)}")
        if self._surplus:
            reason = f"since a board has {MAX_CUSTOM_FIELDS} custom fields at most"
            remarks.append(f"not on the board, {reason}: {listed(self._surplus)}")
        for change, (first, *more) in self._changes.items():
            remarks.append(f"{first}{f' and {len(more):,} more' * bool(more)}: {change}")


def _typed(text: str) -> Value:
    """A number or a flag if it would be spelled in just this way, and otherwise the text."""
    return int(text) if _INTEGER.fullmatch(text) else {"true": True, "false": False}.get(text, text)
