"""What a board looks like. A view is a value: later changes leave it as it is.

A change makes new collections, which share most of the old ones.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, Self

from ..pacing import paced
from .dots import Id, Place, actor_of
from .schema.model import Schema
from .schema.parts import Kind
from .sorted_map import SortedMap, WalkedMapping
from .validity import kind_named
from .values import Value


class Form(NamedTuple):
    """How the entities of one kind keep their values: as a row, which is smaller than a dict."""

    names: tuple[str, ...]
    with_variants: frozenset[str]
    """These fields have a tuple of values in the row."""
    texts: tuple[str, ...]
    """These fields merge by characters. The row holds a `Shown` for each, or an empty string."""


class Entity(NamedTuple):
    """Read it by name: `id`, `kind`, `values`, `variants`, `votes`, and where it stands."""

    id: Id
    kind: str
    votes: int
    """Its own votes, and those of its members."""
    column: str | None
    """Where it shows: its parent's column, if it has a parent."""
    place: Place | None
    parent: Id | None
    """The entity that it stands in: the one that its place names, or its holder."""
    holder: Id | None
    """The entity that it is inside of, unless that one is deleted or has not arrived."""
    members: tuple["Entity", ...]
    """The live entities that are inside of it, in order."""
    cascaded: bool
    """It is in the trash only because of its parent, or of an entity that it refers to."""
    lamport: int
    row: tuple[Any, ...]
    custom: Mapping[str, Value]
    form: Form

    @property
    def values(self) -> dict[str, Any]:
        """Each field's value, and those of the custom fields that are set."""
        names, with_variants, texts = self.form
        found = dict(zip(names, self.row, strict=True))
        for name in with_variants:
            found[name] = found[name][0]
        for name in texts:
            found[name] = str(found[name])
        return {**found, **self.custom}

    @property
    def variants(self) -> dict[str, tuple[Any, ...]]:
        """For each field that keeps variants: its value, then each concurrent one."""
        pairs = zip(self.form.names, self.row, strict=True)
        return {name: held for name, held in pairs if name in self.form.with_variants}

    @property
    def created(self) -> tuple[int, str]:
        """The stamp of the operation that created it."""
        return self.lamport, actor_of(self.id)

    def __repr__(self) -> str:
        names = ("id", "kind", "values", "variants", "votes", "column", "parent", "members")
        return f"Entity({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"


def by_age(entity: Entity) -> tuple[int, str, Id]:
    return *entity.created, entity.id


def sort_key(entity: Entity) -> str:
    """Orders as `(order key, id)` does, since a space sorts below every digit of a key.

    A member that has no place of its own is sorted by its age.
    """
    place = entity.place
    return f"{place[1]} {entity.id}" if place else f"{entity.lamport:016} {entity.id}"


def parent_of(entity: Entity) -> str | None:
    """The id of the entity's parent, or else of its column."""
    return entity.parent or entity.column


class Table(SortedMap[Entity]):
    """The entities of one kind, by id."""

    __slots__ = ("_referrers",)

    def referring(self, target: Id, kind: Kind) -> list[Entity]:
        """The entities that refer to `target`. The first call indexes this version of the table."""
        if not hasattr(self, "_referrers"):
            self._referrers: defaultdict[Id, list[Entity]] = defaultdict(list)
            for entity in self.walk():
                values = entity.values
                fields = [(kind.fields[name], values[name]) for name in kind.references]
                for named in {id for field, value in fields for id in field.targets(value)}:
                    self._referrers[named].append(entity)
        return self._referrers.get(target, [])


_NO_ENTITIES = Table({})

NOWHERE = ""
"""Stands for the parent of what has a `Place` field, and is in no column and no entity."""


class Entities(WalkedMapping[Entity]):
    """Entities of all kinds, in the order of their ids."""

    __slots__ = ("by_kind",)

    def __init__(self, by_kind: dict[str, Table]) -> None:
        self.by_kind = by_kind

    def get(self, id: Id, default: Any = None) -> Any:
        for table in self.by_kind.values():
            if entity := table.get(id):
                return entity
        return default

    def __getitem__(self, id: Id) -> Entity:
        entity: Entity | None = self.get(id)
        if entity is None:
            raise KeyError(id)
        return entity

    def __iter__(self) -> Iterator[Id]:
        return iter(paced(heapq.merge(*self.by_kind.values())))

    def __len__(self) -> int:
        return sum(map(len, self.by_kind.values()))

    def walk(self) -> Iterator[Entity]:
        walks = map(Table.walk, self.by_kind.values())
        return iter(paced(heapq.merge(*walks, key=attrgetter("id"))))

    def put(self, entity: Entity) -> Self:
        by_kind, kind = self.by_kind.copy(), entity.kind
        by_kind[kind] = by_kind.get(kind, _NO_ENTITIES).put(entity.id, entity)
        return type(self)(by_kind)

    def drop(self, entity: Entity) -> Self:
        return type(self)({**self.by_kind, entity.kind: self.by_kind[entity.kind].drop(entity.id)})


class Items(Sequence[Any]):
    """The items of a column or an entity, in order. It reads and compares like a tuple."""

    __slots__ = ("_convert", "_entities")

    def __init__(self, entities: SortedMap[Entity], convert: Callable[[Entity], Any]) -> None:
        """`convert` gives the item that stands for an entity."""
        self._entities, self._convert = entities, convert

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        return self._convert(self._entities.at(index + len(self) if index < 0 else index))

    def __iter__(self) -> Iterator[Any]:
        return map(self._convert, paced(self._entities.walk()))

    def __len__(self) -> int:
        return len(self._entities)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Items | tuple | list) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return repr(tuple(self))


class PlainView:
    """A board of any type, in which everything is an `Entity`."""

    def __init__(
        self,
        schema: Schema,
        entities: Entities,
        deleted: Entities,
        votes: Mapping[Id, Id],
        columns: Mapping[str, SortedMap[Entity]],
        children: Mapping[str, SortedMap[Entity]],
    ) -> None:
        self.schema, self.entities, self.deleted = schema, entities, deleted
        self.votes = votes
        """Each standing vote's target."""
        self._columns, self._children = columns, children
        self._listing: Mapping[str, Sequence[Any]] | None = None

    @property
    def columns(self) -> Mapping[str, Sequence[Any]]:
        """What stands in each column, in order. For what is in an entity, see `children`."""
        if self._listing is None:
            self._listing = self._listed()
        return self._listing

    def _listed(self) -> Mapping[str, Sequence[Any]]:
        return {id: tuple(items.walk()) for id, items in self._columns.items()}

    def children(self, parent: str | None) -> Sequence[Entity]:
        """The live entities that stand directly in an entity or in a column, in order.

        For None, it gives those that could have a place and stand in nothing.
        """
        key = parent or NOWHERE
        return Items(self._children.get(key) or self._columns.get(key, _NO_ENTITIES), lambda e: e)

    def referring(self, id: Id, kind: str | None = None) -> list[Entity]:
        """The live entities, of one kind or of any, that refer to this one; oldest first."""
        kinds = self.schema.kinds if kind is None else {kind: kind_named(self.schema, kind)}
        found = []
        for name, table in self.entities.by_kind.items():
            if name in kinds and kinds[name].references:
                found += table.referring(id, kinds[name])
        return sorted(found, key=by_age)

    def ranked(self) -> list[Any]:
        """The columns' items by falling votes. Items that tie keep their order on the board."""
        items = [item for column in self.columns.values() for item in column]
        return sorted(items, key=lambda item: -item.votes)

    def __eq__(self, other: object) -> bool:
        """Views are equal if they show the same things, whichever empty columns they list."""
        parts = attrgetter("entities", "deleted", "votes", "_columns", "_children")
        return isinstance(other, PlainView) and parts(self) == parts(other)

    def __repr__(self) -> str:
        columns = {name: [item.id for item in items] for name, items in self.columns.items()}
        entities, deleted, votes = self.entities, self.deleted, self.votes
        return f"View({columns=}, {entities=}, {deleted=}, {votes=})"
