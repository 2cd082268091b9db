"""A board's limits, by counting the entities afresh for each operation."""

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
    for limit in _limits_of(board):
        moves_others = _depends_on_others(board, limit) and _may_move_others(board, operation)
        if not (moves_others or limit["kind"] in touched):
            continue
        changed = board.outcome(operation, user)
        everything = [id for id in board.of_kind[limit["kind"]] if board.visible(id, user)]
        if operation.kind == limit["kind"]:
            everything.append(operation.new)
        moved = everything if moves_others else [id for id in everything if id in changed]
        after = _count(board, limit, moved, changed)
        if moves_others and max(after.values(), default=0) <= limit["n"]:
            continue
        if grown := after - _count(board, limit, moved, {}):
            after = after if moves_others else _count(board, limit, everything, changed)
            if any(after[bucket] > limit["n"] for bucket in grown):
                return limit
    return None


def limit_broken_by_showing(board: Board, entry: Entry) -> Data | None:
    """A limit that the public entities would break once this entry shows a hidden one."""
    subjects = entry.operation.subjects if entry.operation else entry.released
    if board.before_reveal or not board.hidden.keys() & subjects:
        return None
    after = board.tried(entry)
    for limit in _limits_of(board):
        old, new = (
            _count(b, limit, [id for id in b.of_kind[limit["kind"]] if id not in b.hidden], {})
            for b in (board, after)
        )
        if any(new[bucket] > limit["n"] for bucket in new - old):
            return limit
    return None


def _limits_of(board: Board) -> list[Data]:
    """A limit in the settings is on each kind that stands in columns, and is no holder."""
    kinds = board.schema.kinds
    holders = {
        name
        for kind in kinds.values()
        if "inside" in kind
        for name in kind["fields"][kind["inside"]]["shape"]["kinds"]
    }
    on_columns = [
        {"n": n, "kind": name, "column": column}
        for column, n in board.settings.get("column_limits", ())
        for name, kind in kinds.items()
        if name not in holders
        for shape in (field["shape"] for field in kind["fields"].values())
        if shape["type"] == "place" and (shape.get("columns") or not shape.get("kinds"))
    ]
    return [*board.schema.data["limits"], *on_columns]


def _depends_on_others(board: Board, limit: Data) -> bool:
    is_held = "column" in limit and "inside" in board.schema.kinds[limit["kind"]]
    is_nested = "column" in limit and board.schema.cascading[limit["kind"]]
    return bool(is_held or is_nested or _spares_cascaded(board, limit))


def _may_move_others(board: Board, operation: Operation) -> bool:
    return any(
        put.field in ("deleted", *board.schema.places[kind], *board.schema.references[kind])
        for put in operation.puts
        if put.id != operation.new and (kind := board.kind_of(put.id, operation))
    )


def _spares_cascaded(board: Board, limit: Data) -> bool:
    """A limit for each target goes on counting what that target has taken into the trash."""
    return any(name not in limit.get("per", ()) for name in board.schema.cascading[limit["kind"]])


def _count(
    board: Board, limit: Data, ids: Iterable[str], changed: Mapping[str, Entity]
) -> Counter[Any]:
    per, column = limit.get("per", ()), limit.get("column")
    spares_cascaded = _spares_cascaded(board, limit)
    buckets = (
        tuple([entity.author if name == "user" else board.value(entity, name) for name in per])
        for id in ids
        if (entity := changed.get(id) or board.entities.get(id)) and not entity.deleted
        if board.is_whole(entity) and not (spares_cascaded and board.in_trash(entity, changed))
        if column is None or board.standing(entity, changed)[0] == column
    )
    return Counter(repr(bucket) for bucket in buckets if None not in bucket)
