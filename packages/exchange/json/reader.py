"""Reads a JSON export. A program that makes a file may leave most of it out.

An export says some things twice, for its readers' sake. Where the two disagree, one would be lost,
so the file is refused.
"""

import json
import re
from itertools import pairwise
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...crdt.schema.model import json_number
from ...crdt.schema.parts import CUSTOM_FIELD
from ...crdt.values import custom_name_fault, is_id
from ...errors import DotboardError
from ...migrations.export import upgrade_export
from ...protocol.errors import from_validation
from ...protocol.limits import MAX_DEPTH, MAX_ENTITIES
from ...protocol.settings import Mode
from ...schema import Schema, SchemaError
from ...schema.builtin import BUILT_IN, mode_of, read_schema
from ..errors import ExchangeError, quoted
from ..limits import MAX_VALUES, MAX_VOTES
from ..options import Options
from ..parsed import ParsedBoard, ParsedEntity, require
from ..values import spelled_color
from .trello import is_trello, read_trello
from .writer import JSON_VERSION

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
    cascaded: bool = False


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
    column_limits: _List[Any] | None = None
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


def read_json(text: str, board: ParsedBoard, options: Options) -> None:
    options.refuse_headers()
    if is_trello(data := _parsed(text)):
        read_trello(data, board)
    else:
        _read_export(_validated(data), board)


def _read_export(document: _Document, board: ParsedBoard) -> None:
    _read_type(document, board)
    if document.title is not None:
        board.retitle(document.title, "title")
    options = {"vote_limit", "show_authors", "anonymous", "secret_ballot", "column_limits"}
    board.options = document.model_dump(include=options, exclude_none=True)
    for name in document.fields:
        board.declare(name, "fields")
    for at, column in enumerate(document.columns):
        title = column.id if column.title is None else column.title
        board.column(title, f"columns.{at}", column.id)

    entities: dict[ParsedEntity, _Sticker | _Group | _Action] = {}
    for name in ("groups", "stickers", "actions", "trash"):
        for at, entry in enumerate(getattr(document, name)):
            entities[
                board.add(_retro_entity(entry, f"{name}.{at}", name == "trash", board.schema))
            ] = entry
    others = [
        board.add(_other(e, f"entities.{at}", board.schema))
        for at, e in enumerate(document.entities)
    ]
    by_id = {entity.id: entity for entity in board.entities if entity.id}
    for entity in others:
        _settle_other(entity, board)
    cascaded = {entry.id for entry in document.entities if entry.cascaded and entry.id}
    for entity in others:  # a holder with no column cannot hold an entity that has a column
        holder = by_id.get(str(entity.fields.get(board.schema.kinds[entity.kind].inside or "")))
        if holder and not holder.deleted and (holder.column or not entity.column):
            entity.group = holder if cascaded.isdisjoint([entity.id, holder.id]) else None
    for entity, entry in sorted(entities.items(), key=lambda pair: pair[0].kind != "group"):
        if not isinstance(entry, _Action):
            _settle(entity, entry, by_id, board)
    for at, column in enumerate(document.columns):
        _check_listing(column.items, column.id, by_id, f"columns.{at}.items")
    for entity, entry in entities.items():
        if isinstance(entry, _Group):
            _check_listing(entry.stickers, entity, by_id, f"{entity.where}.stickers")
    for vote, target in document.votes.items():
        board.votes[vote] = _find(target, by_id, "votes")


def _read_type(document: _Document, board: ParsedBoard) -> None:
    if document.type is not None:
        try:
            board.schema = read_schema(document.type)
        except SchemaError as error:
            raise ExchangeError(f"schema: {error}") from None
    elif document.mode in BUILT_IN:
        board.schema = BUILT_IN[document.mode]
    else:
        raise ExchangeError('a board of mode "custom" needs its "schema"')
    has_lists = document.stickers or document.groups or document.actions or document.trash
    if has_lists and mode_of(board.schema) not in ("retro", "open"):
        raise ExchangeError('a board of this type lists all that it holds under "entities"')
    board.absent = set(document.absent)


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


def _validated(data: Any) -> _Document:
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, str):
        raise ExchangeError('"version" must be a number, not text: write it without quotes')
    if type(version) is not int or version < 1:
        raise ExchangeError(
            'the JSON is not a board: an object with "version": 1 or 2, or Trello\'s export, with '
            '"lists" and "cards"'
        )
    if version > JSON_VERSION:
        raise ExchangeError(f"the JSON is of a version after {JSON_VERSION}: upgrade dotboard")
    try:
        return _Document.model_validate(upgrade_export(data))
    except DotboardError as error:
        raise ExchangeError(str(error)) from None
    except ValidationError as error:
        message = str(from_validation("the JSON", error))
        raise ExchangeError(message.partition(" or instance of _")[0]) from None


def _retro_entity(
    entry: _Sticker | _Group | _Action, where: str, deleted: bool, schema: Schema
) -> ParsedEntity:
    texts = list(dict.fromkeys([entry.text, *entry.variants]))
    entity = ParsedEntity(entry.kind, where, texts, id=entry.id, deleted=deleted)
    for name in entry.fields:
        require(where, f"the name of the field {quoted(name)}", custom_name_fault(name))
    said = {"text", "title", "place", "deleted", *entry.fields}
    if isinstance(entry, _Action):
        entity.fields = {"assignee": entry.assignee, "done": entry.done}
    else:
        entity.votes = entry.votes
    if isinstance(entry, _Sticker):
        entity.fields = {} if entry.color is None else {"color": spelled_color(entry.color)}
        said |= {"group"} if entry.group else set()
    _take_values(entity, entry, said | entity.fields.keys(), schema)
    entity.fields |= {name: CUSTOM_FIELD.from_json(value) for name, value in entry.fields.items()}
    return entity


def _other(entry: _OfAnyKind, where: str, schema: Schema) -> ParsedEntity:
    entity = ParsedEntity(
        entry.kind, where, [], entry.column or "", entry.id, deleted=entry.deleted
    )
    entity.votes = entry.votes
    _take_values(entity, entry, {"deleted"}, schema)
    return entity


def _take_values(entity: ParsedEntity, entry: _Valued, said: set[str], schema: Schema) -> None:
    def read(name: str, data: Any) -> Any:
        """An unknown kind or field is refused later, with its name."""
        field = schema.kinds[entity.kind].field(name) if entity.kind in schema.kinds else None
        return field.from_json(data) if field else data

    for name, value in entry.values.items():
        if name in said:
            message = f'{quoted(name)} belongs beside its "values", not in them'
            raise ExchangeError(f"{entity.where}: {message}")
        entity.fields[name] = read(name, value)
    for name, held in entry.concurrent.items():
        if name not in entry.values:
            raise ExchangeError(
                f'{entity.where}: {quoted(name)} is "concurrent", but not in "values"'
            )
        entity.concurrent[name] = [read(name, value) for value in held]


def _settle_other(entity: ParsedEntity, board: ParsedBoard) -> None:
    """Give an entity the place among its values, or else the end of its "column", if it has one."""
    name = board.schema.kinds[entity.kind].place or ""
    if name and entity.fields.get(name) is not None and name not in entity.concurrent:
        place = entity.fields[name]
        require(
            entity.where, f"its {name}", board.schema.kinds[entity.kind].fields[name].fault(place)
        )
        if entity.column not in ("", place[0]):
            raise ExchangeError(f'{entity.where}: its "column" is not that of its place')
        if not is_id(place[0]):
            entity.column, entity.key = entity.fields.pop(name)
    if entity.column and not (
        name and entity.column in board.columns and name not in entity.fields
    ):
        raise ExchangeError(f"{entity.where}: it cannot stand in a column {quoted(entity.column)}")


def _settle(
    entity: ParsedEntity,
    entry: _Sticker | _Group,
    by_id: dict[str, ParsedEntity],
    board: ParsedBoard,
) -> None:
    """Give an entity its place. A sticker in a group has its own, but shows in the group's."""
    if isinstance(entry, _Sticker):
        named = entity.fields.get("group")
        if isinstance(named, str) and named in by_id and not by_id[named].deleted:
            raise ExchangeError(f'{entity.where}: its "group" belongs beside its "values"')
        entity.group = None if entry.group is None else _find(entry.group, by_id, entity.where)
    if entity.group and (entity.group.kind != "group" or entity.group.deleted):
        raise ExchangeError(f'{entity.where}: its "group" is not one of the board\'s "groups"')
    if entry.place:
        entity.column, entity.key = entry.place
        field = board.schema.kinds[entity.kind].fields["place"]
        require(entity.where, "the second of its place", field.fault(("any", entity.key)))
    else:
        entity.column = entry.column or (entity.group or entity).column
    if entity.column not in board.columns:
        raise ExchangeError(
            f'{entity.where}: "columns" has none with the id {quoted(entity.column)}'
        )
    if entry.column not in (None, (entity.group or entity).column):
        raise ExchangeError(f'{entity.where}: its "column" is not that of its "place" or "group"')


def _find(id: str, by_id: dict[str, ParsedEntity], where: str) -> ParsedEntity:
    if id not in by_id:
        raise ExchangeError(f"{where}: nothing in the file has the id {quoted(id)}")
    return by_id[id]


def _check_listing(
    ids: list[str], parent: str | ParsedEntity, by_id: dict[str, ParsedEntity], where: str
) -> None:
    entities = [_find(id, by_id, where) for id in ids]
    for entity in entities:
        if entity.deleted or (entity.group or entity.column) != parent:
            raise ExchangeError(
                f"{where}: it lists {entity.where}, which says that it is elsewhere"
            )
    order = [(entity.key, entity.id) for entity in entities if entity.key]
    if order != sorted(order):
        raise ExchangeError(f'{where}: it is not in the order that each item\'s "place" gives')
