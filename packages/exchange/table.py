"""A table as a board, from CSV or Markdown. Its header tells which of two layouts it has.

In a *list*, a row is one entity, and one of the header's cells is `text`. In a *grid*, the header's
cells are the board's columns, and each cell under them is a sticker.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from ..schema import OPEN
from ..schema.shapes import custom_name_fault
from .cells import parse_value, spelled_color
from .csv_writer import TRASH_NOTE
from .draft import DEFAULT_COLUMN, Card, Draft, unreadable_type
from .errors import ExchangeError, quoted
from .markdown_text import split_task
from .names import ACTION_NAMES, folded, free_id, is_usual, slug

Cells: TypeAlias = list[str | None]
"""None is a blank one."""

_ROLES = {
    "text": "text sticker note card content comment idea item feedback message title description",
    "column": "column category lane list section type",
    "kind": "kind",
    "group": "group",
    "color": "color colour",
    "votes": "votes vote likes",
    "assignee": "assignee assigned-to",
    "done": "done completed",
    "deleted": "deleted",
    "column id": "column-id",
}
"""The headers that give a cell its role, the likeliest first."""
_OF_AN_EXPORT = ("on", "about", "active", "total votes", "board type")
_VARIANT = re.compile(r"variant(-\d+)?")
# Not 1.000 or 1,000, either of which may be one or a thousand.
_COUNT = re.compile(r"\+?\d{1,9}([.,]00?)?|\d(\.\d{1,9})?E\+0?\d", re.IGNORECASE)
_YES = frozenset(["yes", "y", "true", "1", "x", "done", "✓", "✔"])
_TOTALS = frozenset(["total", "totals", "total-votes", "grand-total", "sum"])
_NO = frozenset(["no", "n", "false", "0", "open"])


class Row(NamedTuple):
    where: str
    cells: Cells


def roles_of(header: Cells) -> dict[str, int]:
    names = [slug(cell or "").removesuffix("-name") for cell in header]
    found = {role: [n for n in known.split() if n in names] for role, known in _ROLES.items()}
    return {role: names.index(present[0]) for role, present in found.items() if present}


def is_list(header: Cells) -> bool:
    return "text" in roles_of(header) and not is_grid(header)


def is_grid(header: Cells) -> bool:
    """Whether it surely is."""
    return any(cell and is_usual(cell) and slug(cell) not in ACTION_NAMES for cell in header)


def read_table(header: Row, rows: Iterable[Row], draft: Draft) -> None:
    layout = _List(header, draft) if is_list(header.cells) else _Grid(header, draft)
    for row in rows:
        if row.cells == header.cells:  # as on each page of a printout
            draft.leave_out("the header again", row.where)
            continue
        for at, cell in enumerate(row.cells):
            if cell is not None and (at >= len(header.cells) or header.cells[at] is None):
                raise ExchangeError(
                    f"{row.where}: cell {at + 1}, {quoted(cell)}, has no header above it: "
                    "add one, or mend the text that was split there"
                )
        layout.read(row)


class _Grid:
    def __init__(self, header: Row, draft: Draft) -> None:
        roles = roles_of(header.cells)
        if "column" in roles and len(roles) > 1 and not is_grid(header.cells):
            raise ExchangeError(f"{header.where}: the header has no cell named 'text'")
        self._draft, self._header = draft, header
        for title in header.cells:
            if title is not None and slug(title) not in ACTION_NAMES:
                draft.column(title, header.where)

    def read(self, row: Row) -> None:
        for title, cell in zip(self._header.cells, row.cells, strict=False):
            if title is not None and cell is not None:
                done, text = split_task(cell)
                if done is None:
                    column = self._draft.column(title, self._header.where)
                    self._draft.add(Card("sticker", row.where, [text], column))
                else:
                    self._draft.add(Card("action", row.where, [text], fields={"done": done}))


class _List:
    """A cell with no role becomes a custom field, so that nothing is dropped."""

    def __init__(self, header: Row, draft: Draft) -> None:
        self._draft, self._roles = draft, roles_of(header.cells)
        if "kind" in self._roles:
            self._roles |= {str(c): at for at, c in enumerate(header.cells) if c in _OF_AN_EXPORT}
        self._variants: set[int] = set()
        self._fields: dict[int, str] = {}
        self._groups: dict[tuple[str, str], Card] = {}
        self._implied: set[Card] = set()  # the groups that have had no row of their own yet
        for at, name in enumerate(header.cells):
            if name is None or at in self._roles.values():
                continue
            if _VARIANT.fullmatch(slug(name)):
                self._variants.add(at)
                continue
            taken = [field.removeprefix("x.") for field in self._fields.values()]
            if custom_name_fault(name) or name[2:] in taken:
                field = f"x.{free_id(name, taken, 'field')}"
                draft.remarks.append(f"the cells under {quoted(name)} are the custom field {field}")
                name = field
            self._fields[at] = name
            draft.declare(name, header.where)

    def read(self, row: Row) -> None:
        where, cells = row.where, {at: c for at, c in enumerate(row.cells) if c is not None}
        named = {role: cells[at] for role, at in self._roles.items() if at in cells}
        kind = named.pop("kind", "").lower()
        if "board type" in named:
            raise unreadable_type(named["board type"], where)
        if kind == "board" and "text" in named:
            self._draft.retitle(named["text"], where)
            self._leave_out_the_rest(row, "text", "deleted" * (TRASH_NOTE in row.cells))
        elif "column" in named and (kind == "column" or len(cells) == 1):
            self._draft.column(named["column"], where, named.get("column id"))
            self._leave_out_the_rest(row, "column", "column id")
        elif not kind and ("text" not in named or _is_total(named)):
            self._draft.leave_out(", ".join(cells.values()), where)
        elif "column id" in named or kind not in (*OPEN.kinds, ""):
            raise ExchangeError(
                f"{where}: a row of kind {quoted(kind)} is not understood. The kinds are sticker, "
                "group and action; board, with a text; and column, with a column"
            )
        else:
            card = _card(kind, named, where)
            card.texts += [cell for at, cell in cells.items() if at in self._variants]
            card.fields |= {
                f: parse_value(cells[at]) for at, f in self._fields.items() if at in cells
            }
            if "total votes" in self._roles:
                card.votes, card.own_votes = None, card.votes or 0
            for name in named.keys() & {"on", "about"}:
                self._draft.refer(card, name, named[name])
            if "on" in OPEN.kinds[card.kind].fields and "on" not in card.fields:
                self._draft.leave_out(card.texts[0], where)
                return
            self._place(card, named)

    def _leave_out_the_rest(self, row: Row, *roles: str) -> None:
        used = {self._roles.get(role) for role in ("kind", *roles)}
        if rest := [cell for at, cell in enumerate(row.cells) if cell and at not in used]:
            self._draft.leave_out(", ".join(rest), f"part of {row.where}")

    def _place(self, card: Card, named: dict[str, str]) -> None:
        draft, title = self._draft, named.get("column", DEFAULT_COLUMN)
        if OPEN.kinds[card.kind].place or ("column" in named and slug(title) not in ACTION_NAMES):
            card.column = draft.column(title, card.where)
        if card.kind == "group" and not card.deleted:
            key = card.column, folded(card.texts[0])
            if (implied := self._groups.get(key)) and implied in self._implied:
                self._implied.remove(implied)
                implied.texts, implied.votes, implied.fields = card.texts, card.votes, card.fields
                implied.own_votes = card.own_votes
                return
            self._groups[key] = card
        if "group" in named:
            if card.kind != "sticker":
                raise ExchangeError(f"{card.where}: only a sticker can be in a group")
            key = card.column, folded(named["group"])
            if key not in self._groups:
                self._groups[key] = Card("group", card.where, [named["group"]], card.column)
                self._implied.add(draft.add(self._groups[key]))
            card.group = self._groups[key]
        draft.add(card)


def _is_total(named: dict[str, str]) -> bool:
    """A spreadsheet's sum of the votes above it."""
    return named.keys() == {"text", "votes"} and slug(named["text"]) in _TOTALS


def _card(said: str, named: dict[str, str], where: str) -> Card:
    text, done = named.get("text", ""), _flag(named, "done", where)
    if not said and not done:
        ticked, text = split_task(text)
        done = done if ticked is None else ticked
    likely = "action" if done is not None or "assignee" in named else "sticker"
    card = Card(said or likely, where, [text])
    card.deleted = bool(_flag(named, "deleted", where))
    if "color" in named:
        card.fields["color"] = spelled_color(named["color"])
    if "assignee" in named:
        card.fields["assignee"] = named["assignee"]
    if done:
        card.fields["done"] = True
    if "active" in named:
        card.fields["active"] = _flag(named, "active", where)
    if "votes" in named:
        card.votes = _count(named["votes"], where)
    return card


def _count(cell: str, where: str) -> int:
    if _COUNT.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
        return int(number)
    raise ExchangeError(f"{where}: votes must be a whole number in digits, not {quoted(cell)}")


def _flag(named: dict[str, str], role: str, where: str) -> bool | None:
    if role not in named:
        return None
    if named[role].lower() not in _YES | _NO:
        raise ExchangeError(f"{where}: {role} must be yes or no, not {quoted(named[role])}")
    return named[role].lower() in _YES
