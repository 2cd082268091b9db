"""The collections of a view. A change makes a new collection, which shares most of the old one."""

import heapq
from collections import defaultdict
from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from operator import attrgetter
from typing import Any, Self, overload

from ..pacing import paced
from .dots import Id
from .entity import Entity, by_age
from .retro.view import project
from .sorted_map import SortedMap


class Table(SortedMap[Entity]):
    """The entities of one kind, by id."""

    __slots__ = ("_referrers",)

    def referring(self, target: Id, references: Sequence[str]) -> list[Entity]:
        """The entities that refer to `target`. The first call indexes this version of the table."""
        if not hasattr(self, "_referrers"):
            self._referrers: defaultdict[Id, list[Entity]] = defaultdict(list)
            for entity in self.walk():
                values = entity.values
                for named in {values[name] for name in references}:
                    self._referrers[named].append(entity)
        return self._referrers.get(target, [])


_NO_ENTITIES = Table({})


class _PrintsAsDict(Mapping[Id, Any]):
    __slots__ = ()

    def __repr__(self) -> str:
        return repr(dict(self.items()))


class Entities(_PrintsAsDict):
    """Entities of all kinds, in the order of their ids."""

    __slots__ = ("by_kind",)

    def __init__(self, by_kind: dict[str, Table]) -> None:
        self.by_kind = by_kind

    def get(self, id: Id, default: Any = None) -> Any:
        for table in self.by_kind.values():
            if entity := table.get(id):
                return entity
        return default

    def __getitem__(self, id: Id) -> Any:
        if entity := self.get(id):
            return entity
        raise KeyError(id)

    def __iter__(self) -> Iterator[Id]:
        return iter(paced(heapq.merge(*self.by_kind.values())))

    def __len__(self) -> int:
        return sum(map(len, self.by_kind.values()))

    def values(self) -> Any:
        return _Walked(self)

    def put(self, entity: Entity) -> Self:
        by_kind, kind = self.by_kind.copy(), entity.kind
        by_kind[kind] = by_kind.get(kind, _NO_ENTITIES).put(entity.id, entity)
        return type(self)(by_kind)

    def drop(self, entity: Entity) -> Self:
        return type(self)({**self.by_kind, entity.kind: self.by_kind[entity.kind].drop(entity.id)})


class _Walked(ValuesView[Entity]):
    """Quicker than `Mapping.values`, which looks up each id."""

    _mapping: Entities

    def __iter__(self) -> Iterator[Entity]:
        walks = map(Table.walk, self._mapping.by_kind.values())
        return iter(paced(heapq.merge(*walks, key=attrgetter("id"))))


class Projected(_PrintsAsDict):
    """The entities of some of the retro's kinds, as `Sticker`, `Group` and `Action`, by id."""

    __slots__ = ("_entities", "_kinds")

    def __init__(self, entities: Entities, kinds: Sequence[str]) -> None:
        self._entities, self._kinds = entities, kinds

    def _tables(self) -> list[Table]:
        tables = filter(None, map(self._entities.by_kind.get, self._kinds))
        return [table for table in tables if table.at(0).form.as_retro]

    def _walk(self) -> Iterator[Entity]:
        return heapq.merge(*map(Table.walk, self._tables()), key=attrgetter("id"))

    def __getitem__(self, id: Id) -> Any:
        for kind in self._kinds:
            entity = self._entities.by_kind.get(kind, _NO_ENTITIES).get(id)
            if entity and entity.form.as_retro:
                return project(entity)
        raise KeyError(id)

    def __iter__(self) -> Iterator[Id]:
        return map(attrgetter("id"), self._walk())

    def __len__(self) -> int:
        return sum(map(len, self._tables()))

    def values(self) -> Any:
        return _Values(self)

    def items(self) -> Any:
        return _Items(self)


class _Values(ValuesView[Any]):
    _mapping: Projected

    def __iter__(self) -> Iterator[Any]:
        return map(project, self._mapping._walk())


class _Items(ItemsView[Id, Any]):
    _mapping: Projected

    def __iter__(self) -> Iterator[tuple[Id, Any]]:
        return ((item.id, item) for item in self._mapping.values())


class OldestFirst(Projected):
    """A `Projected` that gives its entities in the order in which they were made."""

    __slots__ = ()

    def _walk(self) -> Iterator[Entity]:
        return iter(sorted(super()._walk(), key=by_age))


class Items(Sequence[Any]):
    """A column's items in order. The sequence reads and compares like a tuple."""

    __slots__ = ("shelf",)

    def __init__(self, shelf: SortedMap[Entity]) -> None:
        self.shelf = shelf

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        return project(self.shelf.at(index + len(self) if index < 0 else index))

    def __iter__(self) -> Iterator[Any]:
        return map(project, paced(self.shelf.walk()))

    def __len__(self) -> int:
        return len(self.shelf)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Items | tuple | list) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return repr(tuple(self))
