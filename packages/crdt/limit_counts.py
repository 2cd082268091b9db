"""Counts the entities that a board's limits are about, so that no check walks the board."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any, TypeAlias

from ..pacing import paced
from .dots import Id
from .layout import Reader
from .schema.model import Schema
from .schema.parts import DELETED, PER_USER, AtMost
from .state import State, is_deleted, outcome, without_texts
from .tree import Tree
from .view import Entity

Bucket: TypeAlias = tuple[Any, ...]
"""What a limit counts apart: a value for each name in its `per`."""
ColumnLimits: TypeAlias = tuple[tuple[str, int], ...]


class Limits:
    """A board's limits: those of its schema, and those that its settings put on columns.

    A column's limit counts each kind apart, and leaves out the kinds that only hold others.
    """

    def __init__(self, schema: Schema, by_column: ColumnLimits = ()) -> None:
        self.by_column = by_column
        holders = {name for kind in schema.kinds.values() for name in kind.holder_kinds}
        cards = [n for n, kind in schema.kinds.items() if kind.in_columns and n not in holders]
        on_columns = (AtMost(n, kind, column=id) for id, n in by_column for kind in cards)
        self.all = (*schema.limits, *on_columns)
        self.kinds = frozenset(limit.kind for limit in self.all)
        self.fields = frozenset(field for limit in self.all for field in _moving(schema, limit))
        """Each kind and field in which a write can raise the count of dependent entities."""


def _moving(schema: Schema, limit: AtMost) -> Iterator[tuple[str, str]]:
    above = [] if schema.counts_cascaded(limit) and not limit.column else [limit.kind]
    for kind in map(schema.kinds.__getitem__, above):  # The list grows meanwhile.
        for name in kind.dependency_kinds:
            other = schema.kinds[name]
            fields = DELETED, other.place, *other.dependencies
            yield from ((name, field) for field in fields if field)
            above += [name] * (name not in above)


class _Count:
    """One limit's count. It takes many entities at a time, since a subtree may be large."""

    def __init__(self, limit: AtMost, tree: Tree) -> None:
        self.limit, self._tree = limit, tree
        self._counts_cascaded = tree.schema.counts_cascaded(limit)
        self._bucket_of: dict[Id, Bucket] = {}
        """The entities that count by their own values, if their position allows."""
        self._column_of: dict[Id, str | None] = {}
        """The column that each of those names itself."""
        self._buckets: defaultdict[Bucket, set[Id]] = defaultdict(set)
        self._counted: set[Id] = set()

    def read(self, id: Id, entity: Entity | None, author: object) -> None:
        """Note an entity's own values. None stands for one that is deleted or cannot be shown."""
        if id in self._bucket_of:
            self._buckets[self._bucket_of.pop(id)].discard(id)
            del self._column_of[id]
        if entity and (bucket := self._bucket(entity, author)) is not None:
            self._bucket_of[id], self._column_of[id] = bucket, entity.column
            self._buckets[bucket].add(id)

    def recount(self, ids: Set[Id]) -> None:
        self._counted -= ids
        self._counted |= self._in_position(self._bucket_of.keys() & ids)

    def is_exceeded(
        self,
        subjects: Mapping[Id, tuple[Entity | None, object]],
        moved: Set[Id],
        visible: Callable[[Id], bool],
        shown: Set[Id],
    ) -> bool:
        """While the tree is trying a change. `subjects` has each changed entity and its author."""
        own = {
            id: bucket
            for id, (entity, author) in subjects.items()
            if entity and (bucket := self._bucket(entity, author)) is not None
        }
        others = self._in_position((self._bucket_of.keys() & moved) - subjects.keys())
        gained = {id: self._bucket_of[id] for id in others - self._counted}
        gained |= {id: own[id] for id in self._in_position(set(own))}
        lost = (self._counted & (subjects.keys() | moved)) - others - shown
        # Leaving out the hidden entities is slow and can only lower a count, so it is last.
        for bucket, more in Counter(gained.values()).items():
            candidates = self._buckets.get(bucket, set())
            if min(len(candidates), len(self._counted)) + more <= self.limit.n:
                continue
            before = candidates & self._counted
            if len(before) - len(before & lost) + more <= self.limit.n:
                continue
            before = set(filter(visible, before - shown))
            arriving = sum(visible(id) for id, to in gained.items() if to == bucket)
            if len(before - lost) + arriving > max(self.limit.n, len(before)):
                return True
        return False

    def _bucket(self, entity: Entity, author: object) -> Bucket | None:
        if entity.kind != self.limit.kind:
            return None
        values = {**entity.values, PER_USER: author}
        if any(name != PER_USER and values[name] is None for name in self.limit.per):
            return None
        return tuple(values[name] for name in self.limit.per)

    def _in_position(self, ids: set[Id]) -> set[Id]:
        _, columns, trash = self._tree.positions()
        ids = ids if self._counts_cascaded else ids - trash
        if (wanted := self.limit.column) is None:
            return ids
        own = self._column_of
        return {id for id in ids if (columns[id] if id in columns else own[id]) == wanted}


class LimitCounts:
    def __init__(self, tree: Tree, author_of: Callable[[Id], object]) -> None:
        self._tree, self._schema, self._author_of = tree, tree.schema, author_of
        self._limits: Limits | None = None
        self._counts: list[_Count] = []
        self._kinds: Set[str] = frozenset()
        self._changed: set[Id] = set()
        self._moved: set[Id] = set()
        tree.watch(self._changed, self._moved)

    def adopt(self, limits: Limits) -> None:
        """Count for these limits from now on."""
        if limits is not self._limits:
            self._limits, self._kinds = limits, limits.kinds
            self._counts = [_Count(limit, self._tree) for limit in limits.all]
            born = self._tree.state.entities.items()
            self._changed.update(id for id, (kind, _) in born if kind in limits.kinds)

    def exceeded(
        self,
        delta: State,
        author: object,
        visible: Callable[[Id], bool],
        shown: Set[Id] = frozenset(),
    ) -> AtMost | None:
        """The first limit whose count `delta` would raise and leave too high.

        `author` made the delta. The entities in `shown` were hidden until now, and count as new.
        """
        self.recount()
        after = outcome(self._tree.state, shown, delta)
        reader = Reader(after, self._schema, {})
        subjects = {
            id: (
                self._countable(id, after, reader),
                author if id in delta.entities else self._author_of(id),
            )
            for id in after.entities
        }
        with self._tree.trying(after) as moved:
            over = (one for one in self._counts if one.is_exceeded(subjects, moved, visible, shown))
            return next((count.limit for count in over), None)

    def recount(self) -> None:
        """Catch up with the changes so far."""
        self._tree.positions()
        state = without_texts(self._tree.state)
        reader = Reader(state, self._schema, {})
        for id in paced(self._changed):
            entity = self._countable(id, state, reader)
            for count in self._counts:
                count.read(id, entity, entity and self._author_of(id))
        self._moved |= self._changed
        for count in self._counts:
            count.recount(self._moved)
        self._changed.clear()
        self._moved.clear()

    def _countable(self, id: Id, state: State, reader: Reader) -> Entity | None:
        is_limited = id in state.entities and state.entities[id][0] in self._kinds
        return reader.entity(id) if is_limited and not is_deleted(state, id) else None
