"""Lays a state out as a view. Every collection is sorted, so no order of arrival shows."""

from collections import Counter, defaultdict

from ..pacing import paced
from ..schema import RETRO, Schema
from .dots import Id, checked_schema
from .entity import Entity, shelf_of, sort_key
from .reader import Reader
from .retro import RETRO_FIELDS
from .sorted_map import SortedMap
from .state import State, is_deleted
from .tables import Entities, Items, OldestFirst, Projected, Table
from .view import View
from .votes import standing

_STICKERS, _GROUPS, _ACTIONS = [(kind,) for kind in RETRO_FIELDS]
_ALL_THREE = tuple(RETRO_FIELDS)


class Layout:
    """The sorted parts of a view. A shelf holds the items of one column, or of one holder."""

    def __init__(self, state: State, schema: Schema) -> None:
        votes = standing(state.votes, state.tombstones)
        self.schema, self.votes, self.tally = schema, SortedMap(votes), Counter(votes.values())
        self.claims: defaultdict[Id, set[Id]] = defaultdict(set)
        """The entities that name each holder, whether or not it shows."""
        reader = Reader(state, schema, self.tally)
        ids: defaultdict[str, list[Id]] = defaultdict(list)
        for id, (kind, _) in state.entities.items():
            ids[kind].append(id)

        live: dict[str, dict[Id, Entity]] = {kind: {} for kind in schema.kinds}
        deleted: dict[str, dict[Id, Entity]] = {kind: {} for kind in schema.kinds}
        shelves: defaultdict[str, dict[str, Entity]] = defaultdict(dict)
        self.members: dict[Id, SortedMap[Entity]] = {}
        # What is inside something comes first, since a holder shows its members.
        for kind in sorted(schema.kinds, key=lambda kind: schema.kinds[kind].inside is None):
            for id in paced(ids[kind]):
                members: tuple[Entity, ...] = ()
                if id in shelves:
                    self.members[id] = SortedMap(shelves.pop(id))
                    members = tuple(self.members[id].walk())
                if (entity := reader.entity(id, members)) is None:
                    continue
                if claim := reader.claim(entity):
                    self.claims[claim].add(id)
                if is_deleted(state, id):
                    deleted[kind][id] = entity
                    continue
                live[kind][id] = entity
                if shelf := shelf_of(entity):
                    shelves[shelf][sort_key(entity)] = entity

        self.live, self.deleted = _tables(live), _tables(deleted)
        self.columns = {id: Items(SortedMap(shelves[id])) for id in sorted(shelves)}

    def view(self) -> View:
        live, deleted = self.live, self.deleted
        retro = Projected(live, _STICKERS), Projected(live, _GROUPS), OldestFirst(live, _ACTIONS)
        parts = self.columns.copy(), *retro, Projected(deleted, _ALL_THREE), self.votes
        view = tuple.__new__(View, parts)
        view.entities, view.deleted, view.schema = live, deleted, self.schema
        return view


def _tables(by_kind: dict[str, dict[Id, Entity]]) -> Entities:
    return Entities({kind: Table(entities) for kind, entities in by_kind.items() if entities})


def materialize(state: State, *, schema: Schema = RETRO) -> View:
    """What a board of this type looks like in this state."""
    return Layout(state, checked_schema(schema)).view()
