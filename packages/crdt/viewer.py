"""Keeps the view of a changing state, by laying out again only what has changed.

`materialize` is its oracle: the two must agree after any sequence of joins.
"""

from typing import Any

from .dots import Id
from .entity import Entity, shelf_of, sort_key
from .layout import Layout
from .schema.model import Schema
from .sorted_map import SortedMap
from .state import State, is_deleted
from .tables import Items
from .view import View

_EMPTY: SortedMap[Any] = SortedMap({})


class Viewer:
    def __init__(self, state: State, schema: Schema, stale: set[Id]) -> None:
        """`state` is an engine's own, and the engine adds to `stale` each entity that changes."""
        self._state = state
        self._layout = Layout(state, schema)
        self._stale = stale
        self.stale_votes: set[Id] = set()
        """The engine adds each vote that may have changed."""

    def view(self) -> View:
        while self.stale_votes:
            self._recount(self.stale_votes.pop())
        if self._stale:
            self._refresh(self._stale)
            self._stale.clear()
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
        layout.reader.look_again()
        holders: set[Id] = set()
        for id in ids:
            for entity in self._show(id):
                if entity and entity.holder:
                    holders.add(entity.holder)
        for id in holders:  # Holders come last, since a holder shows its members.
            self._show(id)

    def _show(self, id: Id) -> tuple[Entity | None, Entity | None]:
        """Read an entity again. Returns what it was on the board, and what it is now."""
        layout, reader = self._layout, self._layout.reader
        members = layout.members.get(id)
        new = reader.entity(id, tuple(members.walk()) if members else ())
        if new and (claim := reader.claim(new)):
            layout.claims[claim].add(id)

        old = layout.shown.get(id)
        if not old and (trashed := layout.deleted.get(id)):
            layout.deleted = layout.deleted.drop(trashed)
        if new and is_deleted(self._state, id):
            layout.deleted, new = layout.deleted.put(new), None
        if old and not (new and new.kind == old.kind):
            layout.live = layout.live.drop(layout.shown.pop(id))
        if new:
            layout.live, layout.shown[id] = layout.live.put(new), new

        if old and not (new and new.place and (new.place, new.holder) == (old.place, old.holder)):
            self._shelve(old, stays=False)
        if new:
            self._shelve(new, stays=True)
        return old, new

    def _shelve(self, entity: Entity, stays: bool) -> None:
        """Put an entity on its shelf, or take it off."""
        layout, shelf, key = self._layout, shelf_of(entity), sort_key(entity)
        if shelf is None:
            return
        column = layout.columns.get(shelf)
        items = layout.members.get(shelf, _EMPTY) if column is None else column.shelf
        items = items.put(key, entity) if stays else items.drop(key)
        if ":" in shelf:  # A holder's id has a colon, and a column's id has none.
            layout.members[shelf] = items
        elif column is None:
            layout.columns = dict(sorted([*layout.columns.items(), (shelf, Items(items))]))
        elif stays or items:
            layout.columns[shelf] = Items(items)
        else:
            del layout.columns[shelf]
