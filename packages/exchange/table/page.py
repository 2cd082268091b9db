"""Turns the CSV that the page offers, which is for people to read, into an export's table."""

from .headers import Row

_HEADER = ["column", "type", "group", "text", "votes", "details", "notes"]
_KINDS = {"sticker", "group", "action", "card", "item", "attachment", "comment"}
_FLAGS = ("Done", "Blocked")


def is_from_the_page(header: Row, rows: list[Row]) -> bool:
    names = [(cell or "").lower() for cell in header.cells[: len(_HEADER)]]
    kinds = {(cell or "").lower() for row in rows for cell in row.cells[1:2]}
    return names == _HEADER and kinds <= _KINDS


def as_exported(header: Row, rows: list[Row]) -> tuple[Row, list[Row]]:
    """The page names an entity's fields only in words, so most of them stay under `Details`."""
    names = [*_HEADER, *header.cells[len(_HEADER) :]]
    table, subject = [], None
    for row in rows:
        cells = dict(zip(names, row.cells, strict=False))
        cells["kind"] = kind = (cells.pop("type", None) or "").lower()
        details = (cells.pop("details", None) or "").split(" · ")
        cells |= {flag.lower(): "yes" for flag in _FLAGS if flag in details}
        cells["Details"] = " · ".join(fact for fact in details if fact not in _FLAGS) or None
        cells.pop("On", None)  # It may be cut short. A remark's row follows that of its subject.
        if kind == "card":
            cells |= {"board type": "kanban", "description": cells.pop("notes", None)}
        if kind == "item":
            cells["place"] = cells.pop("group", None)
        elif kind == "comment":
            cells["on"] = subject
        elif kind == "attachment":
            cells["file"] = cells["Details"] or cells.get("text")
        else:
            subject = cells.get("text")
        table.append(cells)
    used = list(dict.fromkeys(["text", *(n for cells in table for n in cells if cells[n])]))
    changed = (Row(row.where, list(map(c.get, used))) for row, c in zip(rows, table, strict=True))
    return Row(header.where, used), list(changed)
