"""The view that users get. On a retro it also has the three kinds as classes of their own."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from typing import Any, NamedTuple

from ..doc import Doc
from ..dots import Id, Place
from ..schema.model import Schema
from ..sorted_map import WalkedMapping
from ..values import Value
from ..view import Entities, Entity, Items, PlainView, Table, by_age
from .schema import RETRO_FIELDS, is_retro


class Sticker(NamedTuple):
    id: Id
    text: str
    variants: tuple[str, ...]
    """The text, then each concurrent text that nobody has replaced yet."""
    color: str
    column: str
    """Where it shows: its group's column, if it is in one."""
    group: Id | None
    votes: int
    place: Place
    fields: Mapping[str, Value]
    """Its custom fields."""


class Group(NamedTuple):
    id: Id
    title: str
    variants: tuple[str, ...]
    column: str
    stickers: tuple[Sticker, ...]
    votes: int
    """Its own votes plus those of its stickers."""
    place: Place
    fields: Mapping[str, Value]


class Action(NamedTuple):
    id: Id
    text: str
    variants: tuple[str, ...]
    assignee: str | None
    done: bool
    created: tuple[int, str]
    """The stamp of the operation that created it."""
    fields: Mapping[str, Value]


class View(PlainView):
    """A board at one moment. On a retro, its columns list `Sticker` and `Group` objects."""

    def __init__(self, plain: PlainView, column_ids: Iterable[str] = ()) -> None:
        """The columns in `column_ids` come first, and are listed even if they are empty."""
        tables = plain.entities, plain.deleted, plain.votes
        super().__init__(plain.schema, *tables, plain._columns, plain._children)
        self._column_ids = tuple(column_ids)

    def _listed(self) -> Mapping[str, Sequence[Any]]:
        columns: dict[str, Sequence[Any]] = dict.fromkeys(self._column_ids, ())
        project = _projection(self.schema)
        for id, items in self._columns.items():
            columns[id] = Items(items, project)
        return columns

    @cached_property
    def stickers(self) -> Mapping[Id, Sticker]:
        return _Projected(self.entities, ["sticker"], self.schema)

    @cached_property
    def groups(self) -> Mapping[Id, Group]:
        return _Projected(self.entities, ["group"], self.schema)

    @cached_property
    def actions(self) -> Mapping[Id, Action]:
        """In the order in which they were made."""
        return _OldestFirst(self.entities, ["action"], self.schema)

    @cached_property
    def trash(self) -> Mapping[Id, Sticker | Group | Action]:
        return _Projected(self.deleted, RETRO_FIELDS, self.schema)


def view_of(doc: Doc, column_ids: Iterable[str] = ()) -> View:
    return View(doc.view(), column_ids)


@lru_cache(maxsize=256)
def _projection(schema: Schema) -> Callable[[Entity], Any]:
    offsets = {
        kind: list(map(list(schema.kinds[kind].fields).index, names))
        for kind, names in RETRO_FIELDS.items()
        if is_retro(schema)
    }
    return partial(_project, offsets)


def _project(offsets: Mapping[str, list[int]], entity: Entity) -> Any:
    """A `Sticker`, a `Group` or an `Action`; or the entity itself, if it is none of those.

    `offsets` says where the `RETRO_FIELDS` of each kind stand in an entity's row.
    """
    id, kind, votes, column, place, _, holder, members, _, _, row, custom, _ = entity
    if (at := offsets.get(kind)) is None:
        return entity
    texts = row[at[0]]
    if kind == "sticker":
        parts = id, texts[0], texts, row[at[1]], column, holder, votes, place, custom
        return tuple.__new__(Sticker, parts)  # half the cost of `Sticker(*parts)`
    if kind == "group":
        stickers = tuple([_project(offsets, one) for one in members if one.kind == "sticker"])
        return Group._make((id, texts[0], texts, column, stickers, votes, place, custom))
    return Action(id, texts[0], texts, row[at[1]], row[at[2]], entity.created, custom)


class _Projected(WalkedMapping[Any]):
    """The entities of some of the retro's kinds, in their own classes, by id."""

    def __init__(self, entities: Entities, kinds: Iterable[str], schema: Schema) -> None:
        self._project = _projection(schema)
        by_kind = entities.by_kind if is_retro(schema) else {}
        self._tables = [by_kind[kind] for kind in kinds if kind in by_kind]

    def _entities(self) -> Iterable[Entity]:
        return heapq.merge(*map(Table.walk, self._tables), key=attrgetter("id"))

    def walk(self) -> Iterator[Any]:
        return map(self._project, self._entities())

    def __getitem__(self, id: Id) -> Any:
        for table in self._tables:
            if entity := table.get(id):
                return self._project(entity)
        raise KeyError(id)

    def __iter__(self) -> Iterator[Id]:
        return map(attrgetter("id"), self._entities())

    def __len__(self) -> int:
        return sum(map(len, self._tables))


class _OldestFirst(_Projected):
    def _entities(self) -> Iterable[Entity]:
        return sorted(super()._entities(), key=by_age)
