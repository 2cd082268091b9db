"""What a list of edits does to a board's columns."""

from collections.abc import Iterable

from .schema import Data

Columns = tuple[tuple[str, str], ...]


def edited_columns(columns: Columns, edits: Iterable[Data]) -> Columns | None:
    """None if an edit adds a column that is there already under another title."""
    for edit in edits:
        id, title = edit["id"], dict(columns).get(edit["id"])
        others = tuple(column for column in columns if column[0] != id)
        match edit["op"], title:
            case "add", None:
                columns = _placed(others, (id, edit["title"]), edit["after"])
            case "add", _ if title != edit["title"]:
                return None
            case "rename", str():
                columns = tuple((i, edit["title"] if i == id else t) for i, t in columns)
            case "move", str(kept):
                columns = _placed(others, (id, kept), edit["after"])
            case "remove", _:
                columns = others
    return columns


def _placed(others: Columns, column: tuple[str, str], after: str | None) -> Columns:
    ids = [None, *(id for id, _ in others)]
    at = ids.index(after) if after in ids else len(others)
    return (*others[:at], column, *others[at:])
