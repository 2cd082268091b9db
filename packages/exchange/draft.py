"""A board as a reader gathers it. The limits are checked as it grows, so a refusal is quick."""

from dataclasses import dataclass, field
from typing import Any

from ..crdt.dots import Id
from ..protocol import ProtocolError, Settings
from ..protocol.limits import MAX_COLUMNS, MAX_CUSTOM_FIELDS, MAX_ENTITIES, MAX_NAME_LEN
from ..schema import OPEN
from ..schema.shapes import Text, Value, column_fault
from .errors import ExchangeError, quoted
from .names import folded, free_id

DEFAULT_COLUMN = "Notes"


@dataclass(eq=False, slots=True)
class Card:
    """A sticker, a group or an action. What the file doesn't say is None."""

    kind: str
    where: str
    """For messages: "line 12"."""
    texts: list[str]
    """The winner, then its variants."""
    column: str = ""
    id: Id | None = None
    key: str | None = None
    color: str | None = None
    group: "Card | None" = None
    votes: int | None = None
    """As a view counts them: a group's include its stickers'."""
    assignee: str | None = None
    done: bool = False
    deleted: bool = False
    fields: dict[str, Value] = field(default_factory=dict)


class Draft:
    def __init__(self, title: str) -> None:
        self.title = title
        self.options: dict[str, Any] = {}
        """The other settings that the file gives."""
        self.columns: dict[str, str] = {}
        self.fields: dict[str, None] = {}
        self.cards: list[Card] = []
        self.ballots: dict[Id, Card] = {}
        """The votes whose ids the file gives."""
        self.remarks: list[str] = []
        self._by_title: dict[str, str] = {}

    def retitle(self, title: str, where: str) -> None:
        require(where, "the board's title", Text(MAX_NAME_LEN).fault(title))
        self.title = title

    def column(self, title: str, where: str, id: str | None = None) -> str:
        """The id of the latest column with this title. It is a new one if none is, or by `id`."""
        require(where, "a column's title", Text(MAX_NAME_LEN).fault(title))
        if id is None and (known := self._by_title.get(folded(title))):
            return known
        id = free_id(title, self.columns) if id is None else id
        require(where, "the id", column_fault(id))
        if self.columns.setdefault(id, title) != title:
            raise ExchangeError(f"{where}: two columns have the id {id!r}")
        if len(self.columns) > MAX_COLUMNS:
            raise ExchangeError(f"{where}: a board has {MAX_COLUMNS} columns at most")
        self._by_title[folded(title)] = id
        return id

    def add(self, card: Card) -> Card:
        if len(self.cards) == MAX_ENTITIES:
            message = f"a board holds {MAX_ENTITIES:,} stickers, groups and actions at most"
            raise ExchangeError(f"{card.where}: {message}")
        shape = OPEN.kinds[card.kind].fields["title" if card.kind == "group" else "text"].shape
        require(card.where, f"the {card.kind}'s text", shape.fault(card.texts[0]))
        for name in card.fields:
            self.declare(name, card.where)
        self.cards.append(card)
        return card

    def declare(self, field: str, where: str) -> None:
        self.fields[field] = None
        if len(self.fields) > MAX_CUSTOM_FIELDS:
            raise ExchangeError(f"{where}: a board has {MAX_CUSTOM_FIELDS} custom fields at most")

    def leave_out(self, text: str, where: str) -> None:
        self.remarks.append(f"{where} is not on the board: {quoted(text)}")

    def settings(self) -> Settings:
        if not (self.cards or self.columns):
            raise ExchangeError("the file has no column, sticker or action")
        values: dict[str, Any] = self.options | {
            "title": self.title,
            "mode": "open",
            "fields": tuple(self.fields),
        }
        if self.columns:
            values["columns"] = self.columns
        try:
            return Settings(**values)
        except ProtocolError as error:
            raise ExchangeError(str(error)) from None


def require(where: str, what: str, fault: str | None) -> None:
    if fault:
        raise ExchangeError(f"{where}: {what} {fault}")
