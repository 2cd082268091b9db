"""Changes to a board's columns. They travel one by one, so those to different columns merge."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from .errors import ProtocolError
from .limits import MAX_COLUMNS
from .settings import Model, Name
from .types import Actor as ColumnId

Pairs: TypeAlias = Sequence[tuple[str, str]]
"""Each column's id and title, from left to right."""


class AddColumn(Model):
    op: Literal["add"] = "add"
    id: ColumnId
    title: Name
    after: ColumnId | None
    """The column to its left, or None for the first place. If that has gone, it goes last."""


class RenameColumn(Model):
    op: Literal["rename"] = "rename"
    id: ColumnId
    title: Name


class MoveColumn(Model):
    op: Literal["move"] = "move"
    id: ColumnId
    after: ColumnId | None


class RemoveColumn(Model):
    op: Literal["remove"] = "remove"
    id: ColumnId


ColumnEdit: TypeAlias = Annotated[
    AddColumn | RenameColumn | MoveColumn | RemoveColumn, Field(discriminator="op")
]


def column_edits(was: Pairs, now: Pairs) -> tuple[ColumnEdit, ...]:
    """The edits that turn `was` into `now`. They name no column that has not changed."""
    old, new = dict(was), dict(now)
    blocks = SequenceMatcher(None, list(old), list(new), autojunk=False).get_matching_blocks()
    unmoved = {id for block in blocks for id in list(new)[block.b : block.b + block.size]}
    edits: list[ColumnEdit] = [RemoveColumn(id=id) for id in old if id not in new]
    for after, (id, title) in zip([None, *new], now, strict=False):
        if id not in old:
            edits.append(AddColumn(id=id, title=title, after=after))
            continue
        if id not in unmoved:
            edits.append(MoveColumn(id=id, after=after))
        if title != old[id]:
            edits.append(RenameColumn(id=id, title=title))
    return tuple(edits)


def edited(columns: Pairs, edits: Sequence[ColumnEdit]) -> tuple[tuple[str, str], ...]:
    """An edit of a column that has gone does nothing. Raises if the result is no board's."""
    titles = dict(columns)
    order = list(titles)
    for edit in edits:
        if isinstance(edit, AddColumn) and edit.id not in order:
            titles[edit.id] = edit.title
            _insert(order, edit.id, edit.after)
        elif isinstance(edit, AddColumn) and titles[edit.id] != edit.title:
            raise ProtocolError(f"there is a column {edit.id!r} already, with another title")
        elif isinstance(edit, RenameColumn):
            titles[edit.id] = edit.title
        elif isinstance(edit, MoveColumn | RemoveColumn) and edit.id in order:
            order.remove(edit.id)
            if isinstance(edit, MoveColumn):
                _insert(order, edit.id, edit.after)
    if not 0 < len(order) <= MAX_COLUMNS:
        raise ProtocolError(f"a board has 1 to {MAX_COLUMNS} columns, not {len(order)}")
    return tuple((id, titles[id]) for id in order)


def _insert(order: list[str], id: str, after: str | None) -> None:
    at = 0 if after is None else order.index(after) + 1 if after in order else len(order)
    order.insert(at, id)
