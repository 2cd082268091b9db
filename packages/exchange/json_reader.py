"""Reads what `json_writer` writes. A program that makes a file may leave most of it out.

An export says some things twice, for its readers' sake. Where the two disagree, one would be lost,
so the file is refused.
"""

import json
import re
from itertools import pairwise
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..protocol.errors import from_validation
from ..protocol.limits import MAX_DEPTH, MAX_ENTITIES
from ..protocol.settings import NEWER_SETTINGS, Mode
from ..schema import Place, SchemaError
from ..schema.builtin import BUILT_IN, mode_of, read_schema
from ..schema.model import json_number
from ..schema.shapes import custom_name_fault
from .cells import as_value, spelled_color
from .draft import Card, Draft, require
from .errors import ExchangeError, quoted
from .json_writer import JSON_VERSION
from .limits import MAX_VALUES, MAX_VOTES

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_T = TypeVar("_T")
_List: TypeAlias = Annotated[list[_T], Field(max_length=MAX_ENTITIES, fail_fast=True)]


class _Object(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)


class _Valued(_Object):
    id: str | None = None
    values: dict[str, Any] = Field(default_factory=dict)
    concurrent: dict[str, _List[Any]] = Field(default_factory=dict)


class _OfAnyKind(_Valued):
    kind: str
    column: str | None = None
    votes: int | None = None
    deleted: bool = False


class _Entity(_Valued):
    variants: _List[str] = Field(default_factory=list)
    fields: dict[str, Any] = Field(default_factory=dict)


class _Placed(_Entity):
    column: str | None = None
    place: Annotated[list[str], Field(min_length=2, max_length=2, fail_fast=True)] | None = None
    votes: int | None = None


class _Sticker(_Placed):
    kind: Literal["sticker"] = "sticker"
    text: str
    color: str | None = None
    group: str | None = None


class _Group(_Placed):
    kind: Literal["group"] = "group"
    text: str = Field(alias="title")
    stickers: _List[str] = Field(default_factory=list)


class _Action(_Entity):
    kind: Literal["action"] = "action"
    text: str
    assignee: str | None = None
    done: bool = False


class _Column(_Object):
    id: str
    title: str | None = None
    items: _List[str] = []


class _Document(_Object):
    version: int
    title: str | None = None
    mode: Mode = "open"
    vote_limit: int | None = None
    show_authors: bool | None = None
    anonymous: bool | None = None
    secret_ballot: bool | None = None
    fields: _List[str] = []
    columns: _List[_Column]
    stickers: _List[_Sticker] = []
    groups: _List[_Group] = []
    actions: _List[_Action] = []
    trash: _List[Annotated[_Sticker | _Group | _Action, Field(discriminator="kind")]] = []
    votes: dict[str, str] = {}
    type: dict[str, Any] | None = Field(None, alias="schema")
    entities: _List[_OfAnyKind] = []
    absent: _List[str] = []


def read_json(text: str, draft: Draft) -> None:
    document = _validated(_parsed(text))
    if document.version > 1:
        _read_type(document, draft)
    if document.title is not None:
        draft.retitle(document.title, "title")
    options = {"vote_limit", "show_authors", *NEWER_SETTINGS}
    draft.options = document.model_dump(include=options, exclude_none=True)
    for name in document.fields:
        draft.declare(name, "fields")
    for at, column in enumerate(document.columns):
        title = column.id if column.title is None else column.title
        draft.column(title, f"columns.{at}", column.id)

    cards: dict[Card, _Sticker | _Group | _Action] = {}
    for name in ("groups", "stickers", "actions", "trash"):
        for at, entity in enumerate(getattr(document, name)):
            cards[draft.add(_card(entity, f"{name}.{at}", name == "trash"))] = entity
    others = [draft.add(_other(e, f"entities.{at}")) for at, e in enumerate(document.entities)]
    by_id = {card.id: card for card in draft.cards if card.id}
    for card in others:
        _settle_other(card, draft)
    for card in others:  # a holder with no column cannot hold an entity that has a column
        holder = by_id.get(str(card.fields.get(draft.schema.kinds[card.kind].inside or "")))
        if holder and not holder.deleted and (holder.column or not card.column):
            card.group = holder
    for card, entity in sorted(cards.items(), key=lambda pair: pair[0].kind != "group"):
        if not isinstance(entity, _Action):
            _settle(card, entity, by_id, draft)
    for at, column in enumerate(document.columns):
        _check_listing(column.items, column.id, by_id, f"columns.{at}.items")
    for card, entity in cards.items():
        if isinstance(entity, _Group):
            _check_listing(entity.stickers, card, by_id, f"{card.where}.stickers")
    for vote, target in document.votes.items():
        draft.votes[vote] = _find(target, by_id, "votes")


def _read_type(document: _Document, draft: Draft) -> None:
    if document.type is not None:
        try:
            draft.schema = read_schema(document.type)
        except SchemaError as error:
            raise ExchangeError(f"schema: {error}") from None
    elif document.mode in BUILT_IN:
        draft.schema = BUILT_IN[document.mode]
    else:
        raise ExchangeError('a board of mode "custom" needs its "schema"')
    has_lists = document.stickers or document.groups or document.actions or document.trash
    if has_lists and mode_of(draft.schema) not in ("retro", "open"):
        raise ExchangeError('a board of this type lists all that it holds under "entities"')
    draft.absent = set(document.absent)


def _parsed(text: str) -> object:
    # A few bytes of `[],` or `0,` become a hundred in memory, so they are counted first.
    if _too_many_values(text) and _too_many_values(_STRING.sub("", text, 2 * MAX_VALUES)):
        raise ExchangeError(f"the JSON has more than {MAX_VALUES:,} values")
    try:
        return json.loads(text, object_pairs_hook=_members, parse_float=json_number)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise ExchangeError(f"{where}: not valid JSON: {error.msg.removesuffix(' at')}") from None
    except RecursionError:
        raise ExchangeError(f"the JSON is nested more than {MAX_DEPTH} deep") from None
    except ExchangeError:
        raise
    except ValueError:
        raise ExchangeError("the JSON has a number with too many digits") from None


def _too_many_values(text: str) -> bool:
    return text.count(",") + text.count("[") + text.count("{") > MAX_VALUES


def _members(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(pairs) > MAX_VOTES:
        raise ExchangeError(f"an object may have {MAX_VOTES:,} members at most, as may the votes")
    members = dict(pairs)
    if len(members) < len(pairs):
        names = sorted(name for name, _ in pairs)
        twice = next(name for name, after in pairwise(names) if name == after)
        raise ExchangeError(f"an object in the JSON has {quoted(twice)} twice")
    return members


def _validated(data: object) -> _Document:
    version = data.get("version") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise ExchangeError('the JSON is not a board: an object with "version": 1 or 2')
    if version > JSON_VERSION:
        raise ExchangeError(f"the JSON is of a version after {JSON_VERSION}: upgrade dotboard")
    if version == 1 and isinstance(data, dict) and data.keys() & {"schema", "entities", "absent"}:
        raise ExchangeError('"schema", "entities" and "absent" need "version": 2')
    try:
        return _Document.model_validate(data)
    except ValidationError as error:
        message = str(from_validation("the JSON", error))
        raise ExchangeError(message.partition(" or instance of _")[0]) from None


def _card(entity: _Sticker | _Group | _Action, where: str, deleted: bool) -> Card:
    texts = list(dict.fromkeys([entity.text, *entity.variants]))
    card = Card(entity.kind, where, texts, id=entity.id, deleted=deleted)
    for name in entity.fields:
        require(where, f"the name of the field {quoted(name)}", custom_name_fault(name))
    said = {"text", "title", "place", "deleted", *entity.fields}
    if isinstance(entity, _Action):
        card.fields = {"assignee": entity.assignee, "done": entity.done}
    else:
        card.votes = entity.votes
    if isinstance(entity, _Sticker):
        card.fields = {} if entity.color is None else {"color": spelled_color(entity.color)}
        said |= {"group"} if entity.group else set()
    _take_values(card, entity, said | card.fields.keys())
    card.fields |= {name: as_value(value) for name, value in entity.fields.items()}
    return card


def _other(entity: _OfAnyKind, where: str) -> Card:
    card = Card(entity.kind, where, [], entity.column or "", entity.id, deleted=entity.deleted)
    card.votes = entity.votes
    _take_values(card, entity, {"deleted"})
    return card


def _take_values(card: Card, entity: _Valued, said: set[str]) -> None:
    for name, value in entity.values.items():
        if name in said:
            message = f'{quoted(name)} belongs beside its "values", not in them'
            raise ExchangeError(f"{card.where}: {message}")
        card.fields[name] = as_value(value)
    for name, held in entity.concurrent.items():
        if name not in entity.values:
            raise ExchangeError(
                f'{card.where}: {quoted(name)} is "concurrent", but not in "values"'
            )
        card.concurrent[name] = list(map(as_value, held))


def _settle_other(card: Card, draft: Draft) -> None:
    """Give a card the place among its values, or else the end of its "column", if it has one."""
    name = draft.schema.kinds[card.kind].place or ""
    if name and card.fields.get(name) is not None and name not in card.concurrent:
        place = card.fields.pop(name)
        require(card.where, f"its {name}", Place().fault(place))
        if card.column not in ("", place[0]):
            raise ExchangeError(f'{card.where}: its "column" is not that of its place')
        card.column, card.key = place
    if card.column and not (name and card.column in draft.columns and name not in card.fields):
        raise ExchangeError(f"{card.where}: it cannot stand in a column {quoted(card.column)}")


def _settle(card: Card, entity: _Sticker | _Group, by_id: dict[str, Card], draft: Draft) -> None:
    """Give a card its place. A sticker in a group has one of its own, and shows in the group's."""
    if isinstance(entity, _Sticker):
        named = card.fields.get("group")
        if isinstance(named, str) and named in by_id and not by_id[named].deleted:
            raise ExchangeError(f'{card.where}: its "group" belongs beside its "values"')
        card.group = None if entity.group is None else _find(entity.group, by_id, card.where)
    if card.group and (card.group.kind != "group" or card.group.deleted):
        raise ExchangeError(f'{card.where}: its "group" is not one of the board\'s "groups"')
    if entity.place:
        card.column, card.key = entity.place
        require(card.where, "the second of its place", Place().fault(("any", card.key)))
    else:
        card.column = entity.column or (card.group or card).column
    if card.column not in draft.columns:
        raise ExchangeError(f'{card.where}: "columns" has none with the id {quoted(card.column)}')
    if entity.column not in (None, (card.group or card).column):
        raise ExchangeError(f'{card.where}: its "column" is not that of its "place" or "group"')


def _find(id: str, by_id: dict[str, Card], where: str) -> Card:
    if id not in by_id:
        raise ExchangeError(f"{where}: nothing in the file has the id {quoted(id)}")
    return by_id[id]


def _check_listing(ids: list[str], shelf: str | Card, by_id: dict[str, Card], where: str) -> None:
    cards = [_find(id, by_id, where) for id in ids]
    for card in cards:
        if card.deleted or (card.group or card.column) != shelf:
            raise ExchangeError(f"{where}: it lists {card.where}, which says that it is elsewhere")
    order = [(card.key, card.id) for card in cards if card.key]
    if order != sorted(order):
        raise ExchangeError(f'{where}: it is not in the order that each item\'s "place" gives')
