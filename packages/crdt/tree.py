"""What each entity depends on, and where that puts it.

An entity *needs* the entity that it stands in, and the target of each cascading reference. It is in
the trash while something that it needs is deleted or missing, directly or through other entities.
It also depends on the holder that it is `inside` of, but only for its column: without the holder it
stands loose.

Concurrent moves can make a cycle of parents. The entity of the cycle with the least id then stands
in nothing, and the others stay below it.

The tree keeps only the entities that depend on others, and their targets. Nothing here recurses.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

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

    def targets(self) -> list[Id]:
        return [id for id, _ in self.needs] + ([self.holder] if self.holder else [])


class Position(NamedTuple):
    """Where an entity is, given all that it depends on."""

    parent: Id | None
    """The entity that it stands in, which may be a holder."""
    holder: Id | None
    column: str | None
    deleted: bool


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
        self._dependents: dict[Id, set[Id]] = {}
        self._unsettled: set[Id] = set()
        """Their links have changed since the positions were worked out."""
        self._positions: dict[Id, Position] = {}
        self._watchers: list[tuple[set[Id], set[Id]]] = []
        for name in self._fields:
            self.stale.update(state.fields.get(name, ()))

    def watch(self, changed: set[Id], moved: set[Id]) -> None:
        """From now on, each call of `positions` brings these sets up to date.

        An entity is `changed` if its own data has changed, and `moved` if its position has.
        """
        self.positions()
        self._watchers.append((changed, moved))

    # Reading

    def positions(self) -> Mapping[Id, Position]:
        """Borrowed: the position of each entity that depends on another."""
        self._index()
        if self._unsettled:
            links = self._links_below(self._unsettled, {})
            found = self._resolve(links, self._kept_link)
            for id in self._unsettled:
                link = links[id]
                if not (link and (link.needs or link.holder)):
                    found.pop(id, None)
                    self._positions.pop(id, None)
            self._unsettled.clear()
            if self._watchers:
                moved = [id for id, now in found.items() if self._positions.get(id) != now]
                for _, watching in self._watchers:
                    watching.update(moved)
            self._positions.update(found)
        return self._positions

    def position(self, id: Id) -> Position | None:
        """None if the entity has not arrived, or cannot be shown."""
        if found := self.positions().get(id):
            return found
        link = self.link(id)
        return link and Position(None, None, link.column, link.deleted)

    def in_trash(self, id: Id) -> bool:
        found = self.positions().get(id)
        return found.deleted if found else is_deleted(self.state, id)

    def link(self, id: Id) -> Link | None:
        """None if the entity has not arrived, or cannot be shown."""
        return (None if id in self.stale else self._links.get(id)) or self._read(self.state, id)

    def with_dependents(self, ids: Iterable[Id]) -> list[Id]:
        """These entities, and all that depend on them, directly or not."""
        self._index()
        found, dependents = list(seen := set(ids)), self._dependents
        for id in found:  # The list grows meanwhile.
            if id in dependents:
                found += (more := dependents[id] - seen)
                seen |= more
        return found

    # Trying a change

    def outcome(self, after: State) -> dict[Id, Position]:
        """The positions of the entities in `after`, and of all that they would take along.

        `after` has some entities as an operation would leave them. The tree does not change.
        """
        self.positions()
        new = {id: self._read(after, id) for id in after.entities}
        relinked = [id for id, link in new.items() if not _alike(link, self.link(id))]
        links = new | self._links_below(relinked, new)
        return self._resolve(links, lambda id: new[id] if id in new else self._kept_link(id))

    def nesting_fault(
        self, after: State, counts: Callable[[Id], bool]
    ) -> Literal["cycle", "too deep"] | None:
        """What is wrong with the parents that `after` gives its entities, even in the trash.

        Of the entities below them, only those for which `counts` is true add to the depth.
        """
        self._index()
        new = {id: _parent(self._read(after, id)) for id in after.entities}
        moved = {id: to for id, to in new.items() if to and to != _parent(self.link(id))}
        levels: defaultdict[int, set[Id]] = defaultdict(set)
        for id in moved:
            above: set[Id] = set()
            parent = new[id]
            while parent and parent not in above and len(above) <= MAX_TREE_DEPTH:
                above.add(parent)
                parent = new[parent] if parent in new else _parent(self._kept_link(parent))
            if id in above:
                return "cycle"
            levels[len(above)].add(id)
        level: set[Id] = set()
        for depth in range(min(levels, default=0), MAX_TREE_DEPTH + 2):
            level = {
                id
                for top in level & self._dependents.keys()
                for id in self._dependents[top]
                if (new[id] if id in new else _parent(self._links[id])) == top
            }
            level |= levels.pop(depth, set())
            if not (level or levels):
                return None
        return "too deep" if any(id in moved or counts(id) for id in level) else None

    # Following changes

    def _index(self) -> None:
        """Read the links of the entities that have changed."""
        if not self.stale:
            return
        tables = [self.state.fields.get(name, ()) for name in self._fields]
        for id in paced(self.stale):
            if id in self._links or any(id in table for table in tables):
                self._relink(id)
        for changed, _ in self._watchers:
            changed |= self.stale
        self.stale.clear()

    def _relink(self, id: Id) -> None:
        old, new = self._links.get(id), self._read(self.state, id)
        is_known, self._links[id] = id in self._links, new
        if is_known and _alike(old, new):
            return
        self._unsettled.add(id)
        for target in set(old.targets()) if old else ():
            self._dependents[target].remove(id)
            if not self._dependents[target]:
                del self._dependents[target]
        for target in new.targets() if new else ():
            self._dependents.setdefault(target, set()).add(id)

    def _kept_link(self, id: Id) -> Link | None:
        """A link that is kept from now on, so that a change to it is noticed."""
        if id not in self._links:
            self._links[id] = self._read(self.state, id)
        return self._links[id]

    def _links_below(
        self, ids: Iterable[Id], new: Mapping[Id, Link | None]
    ) -> dict[Id, Link | None]:
        kept = self._links
        return {id: new[id] if id in new else kept[id] for id in self.with_dependents(ids)}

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

    def _resolve(
        self, links: Mapping[Id, Link | None], link_of: Callable[[Id], Link | None]
    ) -> dict[Id, Position]:
        """The positions for these links. That of every other entity must still hold."""

        def settled(id: Id) -> Position | Link:
            return self._positions.get(id) or link_of(id)  # type: ignore[return-value]

        present = {id: link for id, link in links.items() if link}
        parents: dict[Id, Id] = {}
        trash: list[Id] = []
        needed_by: defaultdict[Id, list[Id]] = defaultdict(list)
        for id, (_, deleted, _, parent, _, needs, _) in paced(present.items()):
            for target, kinds in needs:
                other = present.get(target) or link_of(target)
                if other is None or other.kind not in kinds:
                    deleted = True
                else:
                    if parent:
                        parents[id] = parent
                    if target in present:
                        needed_by[target].append(id)
                    elif settled(target).deleted:
                        deleted = True
                parent = None
            if deleted:
                trash.append(id)
        for id in trash:  # The list grows meanwhile.
            trash += needed_by.pop(id, ())
        in_trash = set(trash)

        for id, link in present.items():
            if (named := link.holder) and (holder := link_of(named)):
                is_gone = named in in_trash if named in present else settled(named).deleted
                can_hold = holder.kind in self.schema.kinds[link.kind].holder_kinds
                if can_hold and not is_gone and (holder.key or not link.key):
                    parents[id] = named

        columns = _inherited(parents, lambda top: (present.get(top) or settled(top)).column)
        found = {}
        for id, link in present.items():
            parent = parents.get(id)
            parts = parent, link.holder and parent, columns.get(id, link.column), id in in_trash
            found[id] = tuple.__new__(Position, parts)
        return found


def _inherited(
    parents: dict[Id, Id], column_of: Callable[[Id], str | None]
) -> dict[Id, str | None]:
    """The column at the top of each chain of parents. It breaks each cycle in `parents`."""
    columns: dict[Id, str | None] = {}
    for id, parent in list(parents.items()):
        if parent in columns:  # the usual case, since parents mostly come first
            columns[id] = columns[parent]
            continue
        path: dict[Id, int] = {}
        top = id
        while top in parents and top not in columns and top not in path:
            path[top], top = len(path), parents[top]
        if top in path:
            del parents[min(list(path)[path[top] :])]
            column = None
        else:
            column = columns[top] if top in columns else column_of(top)
        columns.update(dict.fromkeys(path, column))
    return columns


def _alike(old: Link | None, new: Link | None) -> bool:
    return (old and old[:-1]) == (new and new[:-1])


def _parent(link: Link | None) -> Id | None:
    return link.parent if link else None


def _first(value: Any) -> Any:
    """A reference that keeps variants depends on the one that shows."""
    return value[0] if type(value) is tuple else value
