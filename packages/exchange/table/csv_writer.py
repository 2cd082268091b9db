"""A board as CSV: a row for the board, for each column, and for each entity."""

import csv
import io
from collections.abc import Iterator, Mapping

from ...crdt import View
from ...pacing import paced
from ...protocol import Settings
from ..kinds import stated_type
from ..outline import Entry, Outline
from ..titles import ids_to_state
from ..values import spell_value, to_cell

_HEADER = ("kind", "column", "group", "text", "color", "votes", "assignee", "done", "deleted")
_OF_ANY_TYPE = ("kind", "column", "text", "votes", "deleted")
TRASH_NOTE = "this export includes the trash"


def write_csv(view: View, settings: Settings, authors: Mapping[str, str]) -> str:
    rows = list(_rows(view, settings, Outline(view, authors)))
    fields = {name for kind in view.schema.kinds.values() for name in kind.fields}
    usual = [name for name in _HEADER if name in _OF_ANY_TYPE or name in fields]
    header = dict.fromkeys([*usual, *settings.fields, *(name for row in rows for name in row)])
    out = io.StringIO(newline="")
    out.write(",".join(header) + "\r\n")
    # Quoted, since some spreadsheets split a bare cell at a semicolon or a tab as well.
    writer = csv.DictWriter(out, header, quoting=csv.QUOTE_ALL)
    writer.writerows({name: to_cell(text) for name, text in row.items()} for row in paced(rows))
    text = out.getvalue()
    return text if text.isascii() else f"\ufeff{text}"  # without the mark, Excel garbles UTF-8


def _rows(view: View, settings: Settings, outline: Outline) -> Iterator[dict[str, str]]:
    stated = ids_to_state(settings.columns)
    board = {"kind": "board", "text": settings.title}
    if name := stated_type(view.schema):
        board["board type"] = name
    yield board | ({"deleted": TRASH_NOTE} if view.deleted else {})
    for id, title in settings.columns:
        yield {"kind": "column", "column": title} | ({"column id": id} if id in stated else {})
        for entry in outline.column(id):
            yield {"column": title} | _row(entry, view)
    for entries in outline.others().values():
        yield from (_row(entry, view) for entry in entries)


def _row(entry: Entry, view: View) -> dict[str, str]:
    """`votes` are an entity's own, so that the column adds up to the votes that were given."""
    entity, (text, *variants) = entry.entity, entry.texts
    row, of_members = {"kind": entity.kind, "text": text}, sum(m.votes for m in entity.members)
    if view.schema.kinds[entity.kind].votable:
        row["votes"] = str(entity.votes - of_members)
    if of_members:
        row["total votes"] = str(entity.votes)
    if view.schema.kinds[entity.kind].parent_kinds:
        row["level"] = str(entry.depth)
    if entry.deleted:
        row["deleted"] = "yes"
    for name, words in entry.details.items():
        row[f"{entity.kind} {name}" if name in _OF_ANY_TYPE else name] = words
    row |= {f"variant {number}": text for number, text in enumerate(variants, 2)}
    return row | {name: spell_value(value) for name, value in entity.custom.items()}
