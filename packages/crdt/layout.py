"""Lays a state out as a view. Every collection is sorted, so no order of arrival shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter

from .dots import Id, checked_schema
from .entity import Entity, shelf_of, sort_key
from .reader import Reader
from .retro.schema import RETRO
from .retro.view import RETRO_FIELDS
from .schema.model import Schema
from .schema.parts import DELETED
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
        """For each holder, whether or not it shows: the entities that name it as theirs."""
        self.reader = reader = Reader(state, schema, self.tally)
        trash = {id for id in state.fields.get(DELETED, ()) if is_deleted(state, id)}

        self.shown: dict[Id, Entity] = {}
        """The live entities, which are quicker to find here than in their tables."""
        deleted: list[Entity] = []
        shelves: defaultdict[str, dict[str, Entity]] = defaultdict(dict)
        self.members: dict[Id, SortedMap[Entity]] = {}
        for entity in reader.entities():
            id = entity.id
            if id in shelves:
                self.members[id] = SortedMap(shelves.pop(id))
                entity = reader.entity(id, tuple(self.members[id].walk())) or entity
            if claim := reader.claim(entity):
                self.claims[claim].add(id)
            if id in trash:
                deleted.append(entity)
                continue
            self.shown[id] = entity
            if shelf := shelf_of(entity):
                shelves[shelf][sort_key(entity)] = entity

        self.live, self.deleted = _tables(self.shown.values()), _tables(deleted)
        self.columns = {id: Items(SortedMap(shelves[id])) for id in sorted(shelves)}

    def view(self) -> View:
        live, deleted = self.live, self.deleted
        retro = Projected(live, _STICKERS), Projected(live, _GROUPS), OldestFirst(live, _ACTIONS)
        parts = self.columns.copy(), *retro, Projected(deleted, _ALL_THREE), self.votes
        view = tuple.__new__(View, parts)
        view.entities, view.deleted, view.schema = live, deleted, self.schema
        return view


def _tables(entities: Iterable[Entity]) -> Entities:
    """The entities of one kind must come together."""
    by_kind = groupby(entities, attrgetter("kind"))
    return Entities({kind: Table({one.id: one for one in same}) for kind, same in by_kind})


def materialize(state: State, *, schema: Schema = RETRO) -> View:
    """What a board of this type looks like in this state."""
    return Layout(state, checked_schema(schema)).view()
