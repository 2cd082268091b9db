"""Counts the entities that a schema's limits are about, so that no check walks the board."""

from collections import Counter, defaultdict
from collections.abc import Callable, Set
from typing import Any, NamedTuple, TypeAlias

from ..pacing import paced
from .dots import Id
from .layout import Reader
from .schema.parts import PER_USER, AtMost
from .state import State, is_deleted, outcome, subjects_of, without_texts
from .tree import Position, Tree

Bucket: TypeAlias = tuple[Any, ...]
"""What one count is about: a limit's index, and then a value for each name in the limit's `per`."""


class _Candidate(NamedTuple):
    """A bucket that an entity's own values put it in, if its position allows."""

    bucket: Bucket
    column: str | None
    counts_cascaded: bool


class LimitCounts:
    def __init__(self, tree: Tree, author_of: Callable[[Id], object]) -> None:
        self._tree, self._schema, self._author_of = tree, tree.schema, author_of
        self._candidates: dict[Id, list[_Candidate]] = {}
        self._buckets: defaultdict[Bucket, set[Id]] = defaultdict(set)
        self._buckets_by_id: dict[Id, list[Bucket]] = {}
        limited = self._schema.counted_kinds
        self._changed = {id for id, (kind, _) in tree.state.entities.items() if kind in limited}
        self._moved: set[Id] = set()
        tree.watch(self._changed, self._moved)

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
        subjects = subjects_of(delta).union(shown)
        after = outcome(self._tree.state, subjects, delta)
        reader = Reader(after, self._schema, {}, {})
        added: list[Bucket] = []
        removed: list[Bucket] = []
        for id, position in self._tree.outcome(after).items():
            if id in subjects:
                owner = author if id in delta.entities else self._author_of(id)
                candidates = self._candidates_of(id, after, reader, owner)
            elif not (candidates := self._candidates.get(id, [])):
                continue
            old = [] if id in shown else self._buckets_by_id.get(id, [])
            if (new := _buckets_at(position, candidates)) != old and visible(id):
                added += new
                removed += old
        growth = Counter(added) - Counter(removed)
        for bucket in sorted(growth, key=lambda bucket: bucket[0]):
            limit: AtMost = self._schema.limits[bucket[0]]
            counted, room = self._buckets.get(bucket, ()), limit.n - growth[bucket]
            # Leaving out the hidden entities is slow and can only lower the count, so it is last.
            if len(counted) > room and sum(visible(id) for id in counted if id not in shown) > room:
                return limit
        return None

    def recount(self) -> None:
        """Catch up with the changes so far."""
        positions, state = self._tree.positions(), without_texts(self._tree.state)
        reader = Reader(state, self._schema, {}, {})
        for id in paced(self._changed):
            self._candidates.pop(id, None)
            if candidates := self._candidates_of(id, state, reader, self._author_of(id)):
                self._candidates[id] = candidates
        for id in paced(self._changed | self._moved):
            old, new = self._buckets_by_id.pop(id, []), []
            if id in self._candidates and (at := positions.get(id) or self._tree.position(id)):
                new = self._buckets_by_id[id] = _buckets_at(at, self._candidates[id])
            for bucket in old:
                self._buckets[bucket].discard(id)
            for bucket in new:
                self._buckets[bucket].add(id)
        self._changed.clear()
        self._moved.clear()

    def _candidates_of(
        self, id: Id, state: State, reader: Reader, author: object
    ) -> list[_Candidate]:
        schema = self._schema
        is_limited = id in state.entities and state.entities[id][0] in schema.counted_kinds
        if not is_limited or is_deleted(state, id) or (entity := reader.entity(id)) is None:
            return []
        values = {**entity.values, PER_USER: author}
        return [
            _Candidate(
                (at, *(values[name] for name in limit.per)),
                limit.column,
                schema.counts_cascaded(limit),
            )
            for at, limit in enumerate(schema.limits)
            if limit.kind == entity.kind
            if all(name == PER_USER or values[name] is not None for name in limit.per)
        ]


def _buckets_at(position: Position, candidates: list[_Candidate]) -> list[Bucket]:
    _, _, column, deleted = position
    return [
        bucket
        for bucket, limited_to, counts_cascaded in candidates
        if limited_to in (None, column) and (counts_cascaded or not deleted)
    ]
