"""Keeps the view of a changing state, by laying out again only what has changed.

`materialize` is its oracle: the two must agree after any sequence of joins.
"""

from collections.abc import Iterable
from typing import Any

from ..schema import Schema
from .dots import Id
from .entity import Entity, shelf_of, sort_key
from .layout import Layout
from .reader import Reader
from .sorted_map import SortedMap
from .state import State, is_deleted
from .tables import Items
from .view import View

_EMPTY: SortedMap[Any] = SortedMap({})


class Viewer:
    def __init__(self, state: State, schema: Schema) -> None:
        """`state` is an engine's own, and the engine calls `touch` whenever it changes."""
        self._state = state
        self._layout = Layout(state, schema)
        self._stale: set[Id] = set()
        self._stale_votes: set[Id] = set()

    def touch(self, entities: Iterable[Id], delta: State) -> None:
        """These entities have changed, and perhaps the votes that `delta` names."""
        self._stale.update(entities)
        if delta.votes or delta.tombstones:
            self._stale_votes.update(delta.votes, delta.tombstones)

    def view(self) -> View:
        while self._stale_votes:
            self._recount(self._stale_votes.pop())
        if self._stale:
            self._refresh(self._stale)
            self._stale = set()
        return self._layout.view()

    def _recount(self, vote: Id) -> None:
        layout = self._layout
        if was := layout.votes.get(vote):
            layout.votes = layout.votes.drop(vote)
            layout.tally[was] -= 1
            self._stale.add(was)
        if target := self._state.votes.get(vote):
            layout.votes = layout.votes.put(vote, target)
            layout.tally[target] += 1
            self._stale.add(target)

    def _refresh(self, ids: set[Id]) -> None:
        layout = self._layout
        for holder in layout.claims.keys() & ids:
            ids |= layout.claims.pop(holder)
        reader = Reader(self._state, layout.schema, layout.tally)
        holders: set[Id] = set()
        for id in ids:
            for entity in self._show(id, reader):
                if entity and entity.holder:
                    holders.add(entity.holder)
        for id in holders:  # they come last, since a holder shows its members
            self._show(id, reader)

    def _show(self, id: Id, reader: Reader) -> tuple[Entity | None, Entity | None]:
        """Read an entity again. Returns what it was on the board, and what it is now."""
        layout = self._layout
        members = layout.members.get(id)
        new = reader.entity(id, tuple(members.walk()) if members else ())
        if new and (claim := reader.claim(new)):
            layout.claims[claim].add(id)

        old: Entity | None = layout.live.get(id)
        if not old and (trashed := layout.deleted.get(id)):
            layout.deleted = layout.deleted.drop(trashed)
        if new and is_deleted(self._state, id):
            layout.deleted, new = layout.deleted.put(new), None
        if old and not (new and new.kind == old.kind):
            layout.live = layout.live.drop(old)
        if new:
            layout.live = layout.live.put(new)

        was, now = old and (shelf_of(old), sort_key(old)), new and (shelf_of(new), sort_key(new))
        if was and was != now:
            self._shelve(*was, None)
        if now:
            self._shelve(*now, new)
        return old, new

    def _shelve(self, shelf: str | None, key: str, entity: Entity | None) -> None:
        layout = self._layout
        if shelf is None:
            return
        if ":" in shelf:
            layout.members[shelf] = _with(layout.members.get(shelf, _EMPTY), key, entity)
        elif shelf not in layout.columns:
            column = Items(_with(_EMPTY, key, entity))
            layout.columns = dict(sorted([*layout.columns.items(), (shelf, column)]))
        elif items := _with(layout.columns[shelf].shelf, key, entity):
            layout.columns[shelf] = Items(items)
        else:
            del layout.columns[shelf]


def _with(shelf: SortedMap[Entity], key: str, entity: Entity | None) -> SortedMap[Entity]:
    return shelf.drop(key) if entity is None else shelf.put(key, entity)
