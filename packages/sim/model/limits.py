"""A schema's limits, by counting the entities afresh for each operation."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from .board import Board
from .entity import Entity
from .entries import Entry, Operation
from .schema import Data


def broken_limit(board: Board, operation: Operation, user: str) -> Data | None:
    """A limit whose count the operation would raise and leave too high, as `user` can count."""
    touched = {board.kind_of(id, operation) for id in operation.subjects}
    for limit in board.schema.data["limits"]:
        holders = touched & _holding_kinds(board, limit)
        if not (holders or limit["kind"] in touched):
            continue
        changed = board.outcome(operation, user)
        everything = [id for id in board.of_kind[limit["kind"]] if board.visible(id, user)]
        if operation.kind == limit["kind"]:
            everything.append(operation.new)
        moved = everything if holders else [id for id in everything if id in changed]
        grown = _count(board, limit, moved, changed) - _count(board, limit, moved, {})
        if grown:
            after = _count(board, limit, everything, changed)
            if any(after[bucket] > limit["n"] for bucket in grown):
                return limit  # type: ignore[no-any-return]
    return None


def limit_broken_by_showing(board: Board, entry: Entry) -> Data | None:
    """A limit that the public entities would break once this entry shows a hidden one."""
    subjects = entry.operation.subjects if entry.operation else entry.released
    if board.before_reveal or not board.hidden.keys() & subjects:
        return None
    after = board.tried(entry)
    for limit in board.schema.data["limits"]:
        old, new = (
            _count(b, limit, [id for id in b.of_kind[limit["kind"]] if id not in b.hidden], {})
            for b in (board, after)
        )
        if any(new[bucket] > limit["n"] for bucket in new - old):
            return limit  # type: ignore[no-any-return]
    return None


def _holding_kinds(board: Board, limit: Data) -> set[str]:
    """A holder takes its members along to another column."""
    kind = board.schema.kinds[limit["kind"]]
    if "column" in limit and "inside" in kind:
        return set(kind["fields"][kind["inside"]]["shape"]["kinds"])
    return set()


def _count(
    board: Board, limit: Data, ids: Iterable[str], changed: Mapping[str, Entity]
) -> Counter[Any]:
    per, column = limit.get("per", ()), limit.get("column")
    buckets = (
        tuple([entity.author if name == "user" else board.value(entity, name) for name in per])
        for id in ids
        if (entity := changed.get(id) or board.entities.get(id)) and not entity.deleted
        if board.is_whole(entity)
        if column is None or board.standing(entity, changed)[0] == column
    )
    return Counter(repr(bucket) for bucket in buckets if None not in bucket)
