"""What each entity depends on, and where that puts it.

An entity *needs* the entity that it stands in, and the target of each cascading reference. It is in
the trash while something that it needs is deleted or missing, directly or through other entities.
It also depends on the holder that it is `inside` of, but only for its column: without the holder it
stands loose.

Concurrent moves can make a cycle of parents. The entity of the cycle with the least id then stands
in nothing, and the others stay below it.

The tree keeps only the entities that depend on others, and their targets. It goes through a subtree
a level at a time, with operations on whole sets, so that a large one does not hold up a server.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from functools import lru_cache
from itertools import starmap
from typing import Any, Literal, NamedTuple, TypeAlias

from ..pacing import paced
from .dots import Id
from .fields import REQUIRED
from .rows import Cell, cell_of, row_of
from .schema.model import Schema
from .schema.parts import Kind
from .state import State, is_deleted
from .values import is_id

MAX_TREE_DEPTH = 100
"""The most entities above an entity that a server accepts. A view shows any depth."""


class Link(NamedTuple):
    """What an entity's own fields say of where it belongs."""

    kind: str
    deleted: bool
    column: str | None
    parent: Id | None
    holder: Id | None
    needs: tuple[tuple[Id, tuple[str, ...]], ...]
    """Each id with the kinds that it may be of. The parent is first."""
    key: str | None
    """The order key, which is last because it makes no difference to any other entity."""


class Position(NamedTuple):
    """Where an entity is, given all that it depends on."""

    parent: Id | None
    """The entity that it stands in, which may be a holder."""
    column: str | None
    deleted: bool


class Positions(NamedTuple):
    """The parts of the positions of the entities that a tree keeps. Each is in `columns`."""

    parents: dict[Id, Id]
    columns: dict[Id, str | None]
    trash: set[Id]


Edges: TypeAlias = dict[Id, set[Id]]
"""For each target, the entities that depend on it in one way. No set is empty."""


class _Plan(NamedTuple):
    """The fields that decide whether and where an entity shows, and their indexes in a row."""

    cells: tuple[Cell, ...]
    place_at: int | None
    inside_at: int | None
    parent_kinds: tuple[str, ...]
    cascades: tuple[tuple[int, tuple[str, ...]], ...]


@lru_cache(maxsize=256)
def _plans(schema: Schema) -> dict[str, _Plan]:
    return {name: _plan(kind) for name, kind in schema.kinds.items()}


def _plan(kind: Kind) -> _Plan:
    names = [
        name
        for name, field in kind.fields.items()
        if name in (kind.place, *kind.dependencies) or field.default is REQUIRED
    ]
    return _Plan(
        tuple(cell_of(name, kind.fields[name]) for name in names),
        names.index(kind.place) if kind.place else None,
        names.index(kind.inside) if kind.inside else None,
        kind.parent_kinds,
        tuple(
            (names.index(name), kind.fields[name].type.target_kinds)
            for name in kind.cascading
            if name != kind.place
        ),
    )


class Tree:
    """It follows a state's changes. A new tree is its oracle."""

    def __init__(self, state: State, schema: Schema) -> None:
        self.state, self.schema, self._plans = state, schema, _plans(schema)
        self.stale: set[Id] = set()
        """The owner of the state adds each entity that changes."""
        self._fields = {name for kind in schema.kinds.values() for name in kind.dependencies}
        self._links: dict[Id, Link | None] = {}
        self._needed_by: Edges = {}
        self._claimed_by: Edges = {}
        """By the holder that each entity names, whether or not that can hold it."""
        self._children: Edges = {}
        self._cut: dict[Id, Id] = {}
        """The parent that each breaker of a cycle does without."""
        self._doomed: set[Id] = set()
        """In the trash whatever becomes of others: deleted, or in need of something missing."""
        self._needing_several: set[Id] = set()
        self._unsettled: set[Id] = set()
        """Their links have changed since the positions were worked out."""
        self._positions = Positions({}, {}, set())
        self._watchers: list[tuple[set[Id], set[Id]]] = []
        for name in self._fields:
            self.stale.update(state.fields.get(name, ()))

    def watch(self, changed: set[Id], moved: set[Id]) -> None:
        """From now on, each call of `positions` brings these sets up to date.

        An entity is `changed` if its own data has changed, and `moved` if its position may have.
        """
        self.positions()
        self._watchers.append((changed, moved))

    # Reading

    def positions(self) -> Positions:
        """Borrowed. It changes with the next call."""
        if self.stale:
            kept = self._links.keys() & self.stale
            for name in self._fields & self.state.fields.keys():
                kept |= self.state.fields[name].keys() & self.stale
            links = {id: self._read(self.state, id) for id in paced(kept)}
            self._relink(links)
            for id, link in links.items():
                if not (link or id in self._needed_by or id in self._claimed_by):
                    del self._links[id]
            for changed, _ in self._watchers:
                changed |= self.stale
            self.stale.clear()
        return self._positions

    def position(self, id: Id) -> Position | None:
        """None if the entity has not arrived, or cannot be shown."""
        parents, columns, trash = self.positions()
        if id in columns:
            return Position(parents.get(id), columns[id], id in trash)
        link = self.link(id)
        return link and Position(None, link.column, link.deleted)

    def in_trash(self, id: Id) -> bool:
        return id in self.positions().trash or is_deleted(self.state, id)

    def link(self, id: Id) -> Link | None:
        """None if the entity has not arrived, or cannot be shown."""
        return (None if id in self.stale else self._links.get(id)) or self._read(self.state, id)

    def with_dependents(self, ids: Iterable[Id]) -> set[Id]:
        """These entities, and all that need them, directly or not."""
        self.positions()
        return _closure(set(ids), self._needed_by)

    def taken_along(self, ids: Set[Id], leaving: Set[Id]) -> set[Id]:
        """What deleting these entities would take into the trash, once `leaving` has moved out."""
        trash, found, level = self.positions().trash, set(ids), ids
        while level := _below(level, self._needed_by) - found - trash - leaving:
            found |= level
        return found - ids

    # Trying a change

    @contextmanager
    def trying(self, after: State) -> Iterator[set[Id]]:
        """In the block, `positions` are those that a change would leave. Gives what it may move.

        `after` has some entities as the change would leave them.
        """
        self.positions()
        new = {id: self._read(after, id) for id in after.entities}
        try:
            yield self._relink(new)
        finally:
            # The next call reads these again. If the change has been made by then, no work is left.
            self.stale.update(new)

    def nesting_fault(
        self, after: State, counts: Callable[[Id], bool]
    ) -> Literal["cycle", "too deep"] | None:
        """What is wrong with the parents that `after` gives its entities, even in the trash.

        Of the entities below them, only those for which `counts` is true add to the depth.
        """
        self.positions()
        new = {id: _parent(self._read(after, id)) for id in after.entities}
        moved = {id for id, parent in new.items() if parent != _parent(self.link(id))}
        levels: defaultdict[int, set[Id]] = defaultdict(set)
        for id in sorted(filter(new.get, moved)):
            above: set[Id] = set()
            parent = new[id]
            while parent and parent not in above and len(above) <= MAX_TREE_DEPTH:
                above.add(parent)
                parent = new[parent] if parent in new else _parent(self.link(parent))
            if id in above:
                return "cycle"
            levels[len(above)].add(id)
        level: set[Id] = set()
        for depth in range(min(levels, default=0), MAX_TREE_DEPTH + 2):
            level = (_below(level, self._children) - moved) | levels.pop(depth, set())
            if not (level or levels):
                return None
        return "too deep" if any(id in moved or counts(id) for id in level) else None

    # Following changes

    def _relink(self, links: Mapping[Id, Link | None]) -> set[Id]:
        """Take these links. Returns the entities whose position may have changed."""
        for id, link in paced(links.items()):
            self._set_link(id, link)
        present = list(filter(None, links.values()))
        targets = {link.holder for link in present if link.holder}
        targets.update([target for link in present for target, _ in link.needs])
        for target in paced(targets.difference(self._links)):
            self._set_link(target, self._read(self.state, target))
        changed, self._unsettled = self._unsettled, set()
        if not changed:
            return changed
        flipped = self._settle_trash(changed)
        changed |= _below(changed | flipped, self._claimed_by)
        moved = flipped | self._settle_parents(changed)
        for _, watching in self._watchers:
            watching |= moved
        return moved

    def _set_link(self, id: Id, new: Link | None) -> None:
        old, self._links[id] = self._links.get(id), new
        if (old and old[:-1]) == (new and new[:-1]):
            return
        self._unsettled.add(id)
        if (old and old.kind) != (new and new.kind):
            self._unsettled.update(self._needed_by.get(id, ()))
        if old:
            self._file(id, old, _disconnect)
        if new:
            self._file(id, new, _connect)
        _include(self._needing_several, id, new and len(new.needs) > 1)

    def _file(self, id: Id, link: Link, change: Callable[[Edges, Id, Id], None]) -> None:
        for target, _ in link.needs:
            change(self._needed_by, target, id)
        if link.holder:
            change(self._claimed_by, link.holder, id)

    def _read(self, state: State, id: Id) -> Link | None:
        kind = state.entities[id][0] if id in state.entities else ""
        if kind not in self._plans:
            return None
        cells, place_at, inside_at, parent_kinds, cascades = self._plans[kind]
        if (row := row_of(cells, state.fields, id)) is None:
            return None
        column, key = (place_at is not None and row[place_at]) or (None, None)
        parent, needs = None, []
        if parent_kinds and column and is_id(column):
            parent, column, needs = column, None, [(column, parent_kinds)]
        for at, kinds in cascades:
            if target := _first(row[at]):
                needs.append((target, kinds))
        holder = None if inside_at is None else row[inside_at]
        parts = kind, is_deleted(state, id), column, parent, holder, tuple(needs), key
        return tuple.__new__(Link, parts)

    # Working out positions

    def _is_of(self, id: Id, kinds: tuple[str, ...]) -> bool:
        link = self._links[id]
        return link is not None and link.kind in kinds

    def _settle_trash(self, changed: set[Id]) -> set[Id]:
        """Returns the entities that have gone into the trash, or come out of it."""
        trash, links = self._positions.trash, self._links
        self._doomed -= changed
        self._doomed.update(
            id
            for id in paced(changed)
            if (link := links[id]) and (link.deleted or not all(starmap(self._is_of, link.needs)))
        )
        region = _closure(changed, self._needed_by)
        before = trash & region
        trash -= before
        # Any other entity of the region needs just one entity, which is in the region too.
        at_the_edge = changed | (region & self._needing_several)
        taken_along = {
            id
            for id in paced(at_the_edge)
            if (link := links[id])
            for target, _ in link.needs
            if target in trash
        }
        now = _closure(taken_along | (region & self._doomed), self._needed_by)
        trash |= now
        return before ^ now

    def _wanted_parent(self, link: Link) -> Id | None:
        """The parent or the holder that a link names, if that entity can be one."""
        if link.parent:
            return link.parent if self._is_of(*link.needs[0]) else None
        holder = self._links[link.holder] if link.holder else None
        if holder is None or link.holder in self._positions.trash:
            return None
        can_hold = holder.kind in self.schema.kinds[link.kind].holder_kinds
        return link.holder if can_hold and (holder.key or not link.key) else None

    def _settle_parents(self, changed: set[Id]) -> set[Id]:
        """Returns the entities whose parent or column may have changed."""
        parents, columns, _ = self._positions
        for id in paced(changed):
            if old := parents.pop(id, None) or self._cut.pop(id, None):
                _disconnect(self._children, old, id)
            if (link := self._links[id]) and (new := self._wanted_parent(link)):
                parents[id] = new
                _connect(self._children, new, id)
        region = _closure(changed, self._children)
        moved = changed | (region & self._cut.keys())
        for id in region & self._cut.keys():
            parents[id] = self._cut.pop(id)
        found: dict[Id, str | None] = {}
        by_column: defaultdict[str | None, set[Id]] = defaultdict(set)
        for id in paced(changed):
            column = self._column_above(id, region, found, moved)
            if self._links[id] is None:
                columns.pop(id, None)
            elif id not in columns or columns[id] != column:
                by_column[column].add(id)
        for column, level in by_column.items():
            while level:
                columns.update(dict.fromkeys(level, column))
                moved |= level
                level = _below(level, self._children) - changed
        return moved

    def _column_above(
        self, id: Id, region: Set[Id], found: dict[Id, str | None], moved: set[Id]
    ) -> str | None:
        """The column at the top of an entity's chain of parents. A cycle on the way is broken.

        Outside `region`, the columns still hold. `found` keeps those inside, for the next call.
        """
        parents, columns, _ = self._positions
        path: dict[Id, int] = {}
        while id in region and id in parents and id not in found and id not in path:
            path[id], id = len(path), parents[id]
        if id in path:
            breaker = min(list(path)[path[id] :])
            self._cut[breaker], column = parents.pop(breaker), None
            moved.add(breaker)
        elif id in found or id not in region:
            column = found[id] if id in found else columns[id]
        else:
            column = link.column if (link := self._links[id]) else None
        for below in path:
            found[below] = column
        return column


def _connect(edges: Edges, target: Id, id: Id) -> None:
    if target in edges:
        edges[target].add(id)
    else:
        edges[target] = {id}


def _disconnect(edges: Edges, target: Id, id: Id) -> None:
    edges.get(target, set()).discard(id)
    if not edges.get(target):
        edges.pop(target, None)


def _include(ids: set[Id], id: Id, condition: object) -> None:
    (ids.add if condition else ids.discard)(id)


def _below(ids: Set[Id], edges: Edges) -> set[Id]:
    return set[Id]().union(*map(edges.__getitem__, edges.keys() & ids))


def _closure(ids: Set[Id], edges: Edges) -> set[Id]:
    found, level = set(ids), ids
    while level := _below(level, edges) - found:
        found |= level
    return found


def _parent(link: Link | None) -> Id | None:
    return link.parent if link else None


def _first(value: Any) -> Any:
    """A reference that keeps variants depends on the one that shows."""
    return value[0] if type(value) is tuple else value
