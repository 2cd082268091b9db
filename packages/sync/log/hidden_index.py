"""Finds what is hidden by its owner, or by what it refers to, without a walk over all of it."""

from collections import defaultdict
from collections.abc import Iterable, Set

from ...crdt.dots import Id
from ..rollback import Rollback


class HiddenIndex:
    def __init__(self, rollback: Rollback) -> None:
        self._rollback = rollback
        self._by_owner: defaultdict[str | None, set[Id]] = defaultdict(set)
        self._referrers: defaultdict[Id, set[Id]] = defaultdict(set)
        """The entities that refer to each target. Entries are never removed, so some are stale."""

    def add(self, id: Id, owner: str | None, targets: Iterable[Id]) -> None:
        self._rollback.add(self._by_owner[owner], {id})
        for target in targets:
            self._referrers[target].add(id)

    def remove(self, id: Id, owner: str | None) -> None:
        self._rollback.remove(self._by_owner[owner], {id})

    def of(self, owner: str | None) -> Set[Id]:
        return self._by_owner.get(owner, frozenset())

    def with_referrers(self, ids: Set[Id], among: Set[Id]) -> set[Id]:
        """`ids`, and at least each entity of `among` that refers to them, directly or not."""
        found, unvisited = set(ids), list(ids)
        while unvisited:
            more = (self._referrers.get(unvisited.pop(), set()) & among) - found
            found |= more
            unvisited += more
        return found
