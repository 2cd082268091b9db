"""Who may do and read what, by the conditions of a schema's rules."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from .board import Board
from .entity import Entity
from .schema import Data
from .values import from_json

Find = Callable[[str], Entity | None]
"""Gives the entities that a condition can test."""


class Asker(NamedTuple):
    """A user, with the role that the board gives them."""

    user: str
    role: str | None


def holds(board: Board, rule: Data, id: str, user: str, find: Find) -> bool:
    """Whether the rule's `when` and `listed_in` hold."""
    for path, wanted in rule.get("when", {}).items():
        if not (found := _follow(board, path, id, find)):
            return False
        shape, value = found
        if value != from_json(shape, wanted):
            return False
    if "listed_in" not in rule:
        return True
    _, listed = _follow(board, rule["listed_in"], id, find) or (None, None)
    return user in (listed if type(listed) is tuple else [listed])


def _follow(board: Board, path: str, id: str, find: Find) -> tuple[Data, Any] | None:
    """The shape and the value of the field at the end of a path."""
    name, _, rest = path.partition(".")
    entity = find(id)
    field = entity and board.schema.field(entity.kind, name)
    if not (entity and field and ("default" in field or name in entity.fields)):
        return None
    value = board.value(entity, name)
    if not rest:
        return field["shape"], value
    target = value[0] if type(value) is tuple else value  # a place names its parent first
    return _follow(board, rest, target, find) if target else None


def may_read(board: Board, who: Asker, id: str, changed: Mapping[str, Entity] = {}) -> bool:
    """The rules must allow the entity, and all that it stands in or cascades from.

    The entities in `changed` count as given there.
    """

    def find(id: str) -> Entity | None:
        return changed.get(id) or board.entities.get(id)

    unvisited, seen = [id], set[str]()
    while unvisited:
        seen.add(id := unvisited.pop())
        if entity := find(id):
            is_own = entity.author == who.user
            rules = board.schema.rules_for(who.role, "read", entity.kind, None, is_own, None)
            if not any(holds(board, rule, id, who.user, find) for rule in rules):
                return False
            unvisited += {*board.needed_by(entity), board.holder(entity, changed) or id} - seen
    return True


def allows(
    board: Board, rules: Iterable[Data], who: Asker, id: str, made: Mapping[str, Entity]
) -> bool:
    """Whether one of these rules to change an entity holds. `made` has the one that is new.

    Such a rule tests only what the user may see, or else no client could foretell the answer.
    """

    def find(id: str) -> Entity | None:
        return made.get(id) or (board.visible(id, who.user) if may_read(board, who, id) else None)

    return any(not id or holds(board, rule, id, who.user, find) for rule in rules)


def unseen_by(board: Board, who: Asker) -> frozenset[str]:
    """The entities that are private to another user, or that the rules do not let this one read."""
    private = {id for id in board.hidden if not board.visible(id, who.user)}
    restricted = board.entities if board.schema.has_read_rules else ()
    return frozenset(private.union(id for id in restricted if not may_read(board, who, id)))


def seen_by(board: Board, who: Asker) -> Board:
    """A copy to read from, with only the entities and the votes that this user may see."""
    seen, unseen = copy.copy(board), unseen_by(board, who)
    seen.entities = {id: entity for id, entity in board.entities.items() if id not in unseen}
    seen.votes = {vote: id for vote, id in board.votes_for(who.user).items() if id not in unseen}
    return seen
