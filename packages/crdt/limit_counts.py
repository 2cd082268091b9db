"""Counts the entities that a schema's limits are about, so that no check walks the board."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Set
from typing import Any, TypeAlias

from .dots import Id
from .layout import Reader
from .schema.model import Schema
from .schema.parts import PER_USER, AtMost
from .state import State, is_deleted, outcome, subjects_of, without_texts
from .view import Entity

Bucket: TypeAlias = tuple[Any, ...]
"""What one count is about: a limit, and then a value for each name in the limit's `per`."""


class LimitCounts:
    def __init__(
        self, state: State, schema: Schema, stale: set[Id], author_of: Callable[[Id], object]
    ) -> None:
        """The owner of `state` adds to `stale` each entity that changes."""
        self._state, self._schema, self._author_of = state, schema, author_of
        self._buckets: defaultdict[Bucket, set[Id]] = defaultdict(set)
        self._buckets_by_id: dict[Id, list[Bucket]] = {}
        self._declared_members: defaultdict[Id, set[Id]] = defaultdict(set)
        limited = {limit.kind for limit in schema.limits}
        self._stale = stale
        stale.update(id for id, (kind, _) in state.entities.items() if kind in limited)

    def exceeded(
        self,
        delta: State,
        author: object,
        visible: Callable[[Id], bool],
        shown: Set[Id] = frozenset(),
    ) -> AtMost | None:
        """A limit whose count `delta` would raise and leave too high. `author` made the delta.

        The entities in `shown` were hidden until this delta, so they count as new.
        """
        self._recount()
        affected = sorted(filter(visible, self._with_members(subjects_of(delta).union(shown))))
        after = outcome(self._state, affected, delta)
        reader = Reader(after, self._schema, {})
        holders = {
            reader.declared_holder(entity) for entity in filter(None, map(reader.entity, affected))
        }
        after = outcome(self._state, [*affected, *filter(None, holders)], delta)

        growth: Counter[Bucket] = Counter()
        reader = Reader(after, self._schema, {})
        for id in affected:
            growth.subtract(() if id in shown else self._buckets_by_id.get(id, ()))
            if (entity := reader.entity(id)) and not is_deleted(after, id):
                owner = author if id in delta.entities else self._author_of(id)
                growth.update(self._buckets_of(entity, owner))
        for bucket, more in growth.items():
            limit, counted = bucket[0], self._buckets.get(bucket, ())
            # Leaving out the hidden entities is slow and can only lower the count, so it is last.
            may_exceed = more > 0 and len(counted) + more > limit.n
            if (
                may_exceed
                and sum(visible(id) for id in counted if id not in shown) + more > limit.n
            ):
                return limit  # type: ignore[no-any-return]
        return None

    def _with_members(self, ids: set[Id]) -> set[Id]:
        """The ids and their members, since a holder gives its members their column."""
        return ids.union(
            *(self._declared_members[id] for id in self._declared_members.keys() & ids)
        )

    def _recount(self) -> None:
        stale = self._with_members(self._stale)
        self._stale.clear()
        reader = Reader(without_texts(self._state), self._schema, {})
        for id in stale:
            for bucket in self._buckets_by_id.pop(id, ()):
                self._buckets[bucket].discard(id)
            if (entity := reader.entity(id)) is None or is_deleted(self._state, id):
                continue
            if holder := reader.declared_holder(entity):
                self._declared_members[holder].add(id)
            if buckets := list(self._buckets_of(entity, self._author_of(id))):
                self._buckets_by_id[id] = buckets
            for bucket in buckets:
                self._buckets[bucket].add(id)

    def _buckets_of(self, entity: Entity, author: object) -> Iterator[Bucket]:
        for limit in dict.fromkeys(self._schema.limits):
            if limit.kind == entity.kind and limit.column in (None, entity.column):
                values = {**entity.values, PER_USER: author}
                if all(name == PER_USER or values[name] is not None for name in limit.per):
                    yield limit, *(values[name] for name in limit.per)
