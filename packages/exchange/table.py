"""A table as a board, from CSV or Markdown. Its header tells which of two layouts it has.

In a *list*, a row is one entity, and one of the header's cells is `text`. In a *grid*, the header's
cells are the board's columns, and each cell under them is a sticker.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..schema import OPEN
from ..schema.parts import CUSTOM_FIELD
from ..schema.shapes import custom_name_fault
from .cells import YES, parse_count, parse_flag, parse_value
from .csv_writer import TRASH_NOTE
from .draft import DEFAULT_COLUMN, Card, Draft, unreadable_type
from .errors import ExchangeError, quoted
from .grouping import name_stacks, take_group_votes
from .headers import Cells, is_grid, is_list, roles_of, vote_cells
from .markdown_text import split_task
from .names import action_titles, folded, free_id, means_actions, slug

_VARIANT = re.compile(r"variant(-\d+)?")
_STRICT_ROLES = ("color", "assignee", "done")  # on a row of the wrong kind, these are an error
_FIELD_ROLES = (*_STRICT_ROLES, "notes", "active", "about", "on")
_TOTALS = frozenset(["total", "totals", "total-votes", "grand-total", "sum"])


class Row(NamedTuple):
    where: str
    cells: Cells
    after_gap: bool = False


def read_table(header: Row, rows: Iterable[Row], draft: Draft, of_actions: bool = False) -> None:
    body = []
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
        body.append(row)
    if of_actions or is_list(header.cells):
        _List(header, roles_of(header.cells, of_actions), draft).read(body)
    else:
        _read_grid(header, body, draft)


def _read_grid(header: Row, rows: list[Row], draft: Draft) -> None:
    roles, votes = roles_of(header.cells), vote_cells(header.cells)
    if "column" in roles and len(roles) > 1 and not is_grid(header.cells):
        raise ExchangeError(f"{header.where}: the header has no cell named 'text'")
    titles = {
        at: c for at, c in enumerate(header.cells) if c is not None and at not in votes.values()
    }
    of_actions = action_titles(titles.values())
    ids = {at: draft.column(t, header.where) for at, t in titles.items() if t not in of_actions}
    for where, listed, _ in rows:
        cells = {at: cell for at, cell in enumerate(listed) if cell is not None}
        texts = [cell for at, cell in cells.items() if at in titles]
        if votes and len(texts) == 1 and slug(texts[0]) in _TOTALS:
            draft.leave_out(", ".join(cells.values()), where)
            continue
        for at in sorted(titles.keys() & cells.keys() | votes.keys()):
            count = cells.get(votes.get(at, -1))
            done, text = split_task(cells.get(at, ""))
            if at in cells and at in ids and done is None:
                draft.add(Card("sticker", where, [text], ids[at], votes=parse_count(count, where)))
                continue
            if at in cells:
                draft.add(Card("action", where, [text], fields={"done": bool(done)}))
            if count not in (None, "0"):
                draft.leave_out(f"{header.cells[votes[at]]}: {count}", f"part of {where}")


class _List:
    """A cell that its row has no use for becomes a custom field, so that nothing is dropped."""

    def __init__(self, header: Row, roles: dict[str, int], draft: Draft) -> None:
        self._header, self._roles, self._draft = header, roles, draft
        self._fields: dict[int, str] = {}
        self._groups: dict[tuple[str, str], Card] = {}
        self._action_columns: set[str] = set()
        self._implied: set[Card] = set()  # the groups that have had no row of their own yet
        named = {at: cell for at, cell in enumerate(header.cells) if cell is not None}
        self._variants = {at for at, cell in named.items() if _VARIANT.fullmatch(slug(cell))}
        for at in sorted(named.keys() - self._variants - set(roles.values())):
            self._field(at)

    def _field(self, at: int) -> str:
        if at not in self._fields:
            name = self._header.cells[at] or ""
            taken = [field.removeprefix("x.") for field in self._fields.values()]
            if custom_name_fault(name) or name[2:] in taken:
                field = f"x.{free_id(name, taken, 'field')}"
                remark = f"the cells under {quoted(name)} are the custom field {field}"
                self._draft.remarks.append(remark)
                name = field
            self._fields[at] = name
            self._draft.declare(name, self._header.where)
        return self._fields[at]

    def read(self, rows: list[Row]) -> None:
        table = [self._named(row) for row in rows]
        self._action_columns = action_titles({n["column"] for n in table if "column" in n})
        if "kind" not in self._roles:
            if len({named.get("board") for named in table} - {None}) > 1:
                table = [{r: c for r, c in named.items() if r != "board"} for named in table]
            name_stacks(table)
            if take_group_votes(table):
                self._draft.remarks.append(
                    "the rows of each group have one count, which was read as the group's votes"
                )
        for row, named in zip(rows, table, strict=True):
            self._read(row, named)

    def _named(self, row: Row) -> dict[str, str]:
        cells = ((role, row.cells[at]) for role, at in self._roles.items() if at < len(row.cells))
        return {role: cell for role, cell in cells if cell is not None}

    def _read(self, row: Row, named: dict[str, str]) -> None:
        where, cells = row.where, {at: c for at, c in enumerate(row.cells) if c is not None}
        kind = named.pop("kind", "").lower()
        if "board type" in named:
            raise unreadable_type(named["board type"], where)
        if kind == "board" and "text" in named:
            self._draft.retitle(named["text"], where)
            self._leave_out_the_rest(row, "text", "deleted" if TRASH_NOTE in row.cells else "")
        elif "column" in named and (kind == "column" or len(cells) == 1):
            self._draft.column(named["column"], where, named.get("column id"))
            self._leave_out_the_rest(row, "column", "column id")
        elif not kind and ("text" not in named or _is_total(named)):
            self._draft.leave_out(", ".join(cells.values()), where)
        elif "column id" in named or kind not in (*OPEN.kinds, ""):
            raise ExchangeError(
                f"{where}: a row of kind {quoted(kind)} is not understood. The kinds are "
                f"{', '.join(OPEN.kinds)}; board, with a text; and column, with a column"
            )
        else:
            card = Card(kind, where, [named.get("text", "")])
            if not kind:
                self._guess_kind(card, named)
            self._fill(card, named, cells)
            if "on" in OPEN.kinds[card.kind].fields and "on" not in card.fields:
                self._draft.leave_out(card.texts[0], where)
            else:
                self._place(card, named)

    def _leave_out_the_rest(self, row: Row, *roles: str) -> None:
        used = {self._roles.get(role) for role in ("kind", *roles)}
        if rest := [cell for at, cell in enumerate(row.cells) if cell and at not in used]:
            self._draft.leave_out(", ".join(rest), f"part of {row.where}")

    def _guess_kind(self, card: Card, named: dict[str, str]) -> None:
        """It also removes from `named` the cells that the guessed kind has no use for."""
        ticked, card.texts[0] = split_task(card.texts[0])
        column, said = named.get("column"), named.pop("type", "")
        is_action = (
            ticked is not None
            or named.keys() & {"actions", "assignee"}
            or means_actions(said)
            or (column in self._action_columns if column else "done" in named)
        )
        is_comment = said.lower() in ("comment", "reply") and "group" in named and not column
        card.kind = "action" if is_action else "comment" if is_comment else "sticker"
        if not is_action:
            named.pop("done", None)
        elif named.pop("status", "").lower() in YES or ticked:
            named["done"] = "yes"
        if card.kind == "sticker":
            return
        if named.get("votes") != "0":
            named.pop("votes", None)
        if "group" in named:
            named["about" if is_action else "on"] = named.pop("group")

    def _fill(self, card: Card, named: dict[str, str], cells: dict[int, str]) -> None:
        draft, where = self._draft, card.where
        card.deleted = parse_flag(named.get("deleted", "no"), "deleted", where)
        card.votes = parse_count(named.get("votes"), where)
        if "total votes" in self._roles:
            card.votes, card.own_votes = None, card.votes or 0
        if "board" in named:
            draft.retitle(named["board"], where)
        for name in filter(named.__contains__, _FIELD_ROLES):
            if name in OPEN.kinds[card.kind].fields or name in _STRICT_ROLES:
                draft.put(card, name, named[name])
            else:
                del named[name]  # which leaves its cell for a custom field
        used = {self._roles.get(role) for role in (*named, "kind", "group")}
        for at, cell in cells.items():
            if at in self._variants:
                card.texts.append(cell)
            elif at not in used and CUSTOM_FIELD.fault(value := parse_value(cell)):
                card.texts[0] += f"\n\n{cell}"  # too long for a field, as a description may be
            elif at not in used:
                card.fields[self._field(at)] = value

    def _place(self, card: Card, named: dict[str, str]) -> None:
        draft, title = self._draft, named.get("column", DEFAULT_COLUMN)
        if OPEN.kinds[card.kind].place or ("column" in named and not means_actions(title)):
            card.column = draft.column(title, card.where)
        if card.kind == "group" and not card.deleted:
            key = card.column, folded(card.texts[0])
            if (implied := self._groups.get(key)) and implied in self._implied:
                self._implied.remove(implied)
                implied.texts, implied.fields = card.texts, card.fields
                implied.votes, implied.own_votes = card.votes, card.own_votes
                return
            self._groups[key] = card
        if "alone in" in named:
            draft.leave_out(named["alone in"], f"the group of one on {card.where}")
        if "group" in named:
            if card.kind != "sticker":
                raise ExchangeError(f"{card.where}: only a sticker can be in a group")
            key = card.column, named.get("stack") or folded(named["group"])
            if key not in self._groups:
                group = self._groups[key] = Card("group", card.where, [named["group"]], card.column)
                group.own_votes = parse_count(named.get("group votes"), card.where) or 0
                self._implied.add(draft.add(group))
            card.group = self._groups[key]
        draft.add(card)


def _is_total(named: dict[str, str]) -> bool:
    """A spreadsheet's sum of the votes above it."""
    return named.keys() == {"text", "votes"} and slug(named["text"]) in _TOTALS
