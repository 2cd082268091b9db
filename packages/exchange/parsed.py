"""The one description of a board, which every reader fills and from which the builder makes it.

The limits are checked as it grows, so that a refusal is quick.
"""

from dataclasses import dataclass, field
from typing import Any

from ..crdt.dots import Id
from ..crdt.fields import Text
from ..crdt.fields.additive import additive
from ..crdt.schema.parts import CUSTOM_PREFIX
from ..crdt.values import MAX_NAME_LEN, column_fault
from ..protocol.limits import MAX_COLUMNS, MAX_CUSTOM_FIELDS, MAX_ENTITIES
from ..schema import KANBAN, OPEN
from ..sync.log.files import file_fields
from .errors import ExchangeError, quoted
from .kinds import AUTHOR, excerpt, text_fields
from .titles import folded, free_id
from .values import parse_flag, parse_list, parse_value, spelled_color

DEFAULT_COLUMN = "Notes"


@dataclass(eq=False, slots=True)
class ParsedEntity:
    """An entity of any kind. What the file doesn't say is None."""

    kind: str
    where: str
    """For messages: "line 12"."""
    texts: list[str]
    """The winner, then its variants. Empty if the text is among the `fields`."""
    column: str = ""
    id: Id | None = None
    key: str | None = None
    group: "ParsedEntity | None" = None
    """The entity that holds it."""
    parent: "ParsedEntity | None" = None
    """The entity that it stands in, in place of a column."""
    votes: int | None = None
    """As a view counts them: a group's include its stickers'."""
    own_votes: int = 0
    """For a file that counts a group's votes apart from its stickers'."""
    deleted: bool = False
    fields: dict[str, Any] = field(default_factory=dict)
    """Its other values, custom ones too. A reference is an id, or the entity that it names."""
    concurrent: dict[str, list[Any]] = field(default_factory=dict)


class ParsedBoard:
    def __init__(self, title: str) -> None:
        self.title, self.schema = title, OPEN
        self.options: dict[str, Any] = {}
        """The other settings that the file gives."""
        self.columns: dict[str, str] = {}
        self.fields: dict[str, None] = {}
        self.entities: list[ParsedEntity] = []
        self.votes: dict[Id, ParsedEntity] = {}
        """The votes whose ids the file gives."""
        self.absent: set[Id] = set()
        """The ids that references name, though the board no longer holds those entities."""
        self.authors: dict[str, None] = {}
        """The authors that the file names. What is imported belongs to nobody."""
        self.remarks: list[str] = []
        self._by_title: dict[str, str] = {}
        self._by_text: dict[tuple[str, str], int] = {}

    def retitle(self, title: str, where: str) -> None:
        require(where, "the board's title", Text(MAX_NAME_LEN).fault(title))
        self.title = title

    def take_type(self, name: str, where: str) -> None:
        """The type that an export as Markdown or CSV states."""
        if name != KANBAN.name or self.entities:
            raise ExchangeError(
                f"{where}: this is the readable form of a board of type {quoted(name)}, which "
                "lacks the type itself: import the board's JSON export"
            )
        self.schema = KANBAN

    def column(self, title: str, where: str, id: str | None = None) -> str:
        """The id of the latest column with this title. A new title or a new `id` adds a column."""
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

    def add(self, entity: ParsedEntity) -> ParsedEntity:
        if len(self.entities) == MAX_ENTITIES:
            message = (
                f"a board holds {MAX_ENTITIES:,} stickers, cards, comments and the like at most"
            )
            raise ExchangeError(f"{entity.where}: {message}")
        if entity.kind not in self.schema.kinds:
            raise ExchangeError(
                f"{entity.where}: the board's type has no kind {quoted(entity.kind)}"
            )
        if entity.texts:
            self.check_text(entity)
            self._by_text[entity.kind, excerpt(entity.texts[0])] = len(self.entities)
        for name in entity.fields:
            if name.startswith(CUSTOM_PREFIX):
                self.declare(name, entity.where)
        self.entities.append(entity)
        return entity

    def check_text(self, entity: ParsedEntity) -> None:
        kind = self.schema.kinds[entity.kind]
        fault = kind.fields[text_fields(self.schema)[entity.kind] or ""].fault(entity.texts[0])
        require(entity.where, f"the {entity.kind}'s text", fault)

    def put(self, entity: ParsedEntity, name: str, words: str) -> None:
        """Set a field from a Markdown tag or a table's cell, by what the type holds in it."""
        kinds = self.schema.kinds.values()
        own = self.schema.kinds[entity.kind].fields.get(name)
        field = own or next((kind.fields[name] for kind in kinds if name in kind.fields), None)
        if name == AUTHOR:
            self.authors[words] = None
        elif field is None:
            entity.fields[name] = parse_value(words)
        elif any(name in files for files in file_fields(self.schema).values()):
            self.leave_out(words, f"the file on {entity.where}")
        elif field.type.target_kinds or field.type.is_place:
            self._refer(entity, name, words, own.type.target_kinds if own else ())
        elif additive(field):
            entity.fields[name] = parse_list(words)
        elif not isinstance(field.default, bool):
            entity.fields[name] = spelled_color(words) if name == "color" else words
        elif (flag := parse_flag(words, name, entity.where)) != field.default:
            entity.fields[name] = flag

    def _refer(self, entity: ParsedEntity, name: str, text: str, kinds: tuple[str, ...]) -> None:
        """Point the entity's reference `name` at the latest entity that has this text."""
        at = max((self._by_text.get((kind, excerpt(text)), -1) for kind in kinds), default=-1)
        if at < 0:
            self.leave_out(f"{name}: {text}", f"part of {entity.where}")
        elif name == self.schema.kinds[entity.kind].place:
            entity.parent = self.entities[at]
        else:
            entity.fields[name] = self.entities[at]

    def declare(self, field: str, where: str) -> None:
        self.fields[field] = None
        if len(self.fields) > MAX_CUSTOM_FIELDS:
            raise ExchangeError(f"{where}: a board has {MAX_CUSTOM_FIELDS} custom fields at most")

    def leave_out(self, text: str, where: str) -> None:
        self.remarks.append(f"{where} is not on the board: {quoted(text)}")


def require(where: str, what: str, fault: str | None) -> None:
    if fault:
        raise ExchangeError(f"{where}: {what} {fault}")
