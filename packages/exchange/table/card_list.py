"""A table in which each row is a card of a kanban board, as Jira and GitHub Projects export it."""

import re
from collections import defaultdict
from collections.abc import Mapping

from ...crdt.values import MAX_NAME_LEN
from ..cards import Card, add_cards, signed, split_checklist
from ..dates import readings
from ..errors import ExchangeError, listed, quoted
from ..options import Options
from ..parsed import ParsedBoard
from ..titles import TOTALS, folded, is_usual_status, slug, stage_of
from ..values import parse_count, parse_flag
from .headers import CARD_ROLES, MAP_HINT, Cells, Row, is_grid, places_of, roles_of, words_of

_NO_STATUS = "No status"
_REPEATED = ("assignee", "labels", "comments", "attachments", "checklist")
"""Jira repeats a header for each further value."""
_STATUSES = ("status", "state", "stage")
_JIRAS_OWN = re.compile(
    r".*-id|project(-.*)?|status-category.*|last-viewed|updated|creator|watchers|work-ratio|Σ.*",
    re.IGNORECASE,
)
_JIRAS_FIELD = re.compile(r"^custom field \((.*)\)$", re.IGNORECASE)
_JIRA_ENTRY = re.compile(r"([^;\n]{0,30}\d:\d\d[^;\n]{0,10});([^;\n]{0,200});(.*)", re.DOTALL)


def holds_cards(header: Cells, rows: list[Row], mapped: Mapping[str, str]) -> bool:
    """Whether a table is a kanban board's, and no list of a retro's stickers.

    It is if it has a title and a status, or a title, a column and something that only cards have.
    """
    if "title" in mapped or "text" in mapped:
        return "title" in mapped
    found, of_stickers = card_roles(header), roles_of(header)
    names = set(map(words_of, header))
    if "issue-key" in names:
        return True
    if "title" not in found or "kind" in of_stickers or is_grid(header):
        return False
    if mapped.keys() & {"column", "description", "labels", "due"}:
        return True
    has_title = words_of(header[found["title"][0][0]]) in CARD_ROLES["title"][0].split()
    if "column" in of_stickers:
        values = {cell for row in rows for cell in row.cells[of_stickers["column"] :][:1]}
        of_a_retro = 2 * sum(is_grid([value]) for value in values) >= len(values) > 0
        if of_a_retro or ("text" in of_stickers and not has_title):
            return False
    has_more = "column" in found and found.keys() & {"description", "labels", "due"}
    return bool(names.intersection(_STATUSES) or (has_title and has_more))


def card_roles(header: Cells) -> dict[str, list[list[int]]]:
    """For each role, the places of the headers that may have it, in groups from the likeliest."""
    places = defaultdict(list)
    for at, cell in enumerate(header):
        places[words_of(cell)].append(at)
    found = {
        role: [group for names in likely if (group := _at(names, places))]
        for role, likely in CARD_ROLES.items()
    }
    return {role: groups for role, groups in found.items() if groups}


def _at(names: str, places: dict[str, list[int]]) -> list[int]:
    return [at for name in names.split() for at in places.get(name, ())]


def read_cards(header: Row, rows: list[Row], board: ParsedBoard, options: Options) -> None:
    _CardList(header, rows, board, options.headers).read(options.date_order)


class _CardList:
    def __init__(
        self, header: Row, rows: list[Row], board: ParsedBoard, mapped: Mapping[str, str]
    ) -> None:
        self._header, self._rows, self._board = header, rows, board
        self._names = {at: cell for at, cell in enumerate(header.cells) if cell is not None}
        filled = {at for row in rows for at, cell in enumerate(row.cells) if cell is not None}
        self._roles = self._find_roles(places_of(header, mapped, CARD_ROLES), filled)
        used = {at for places in self._roles.values() for at in places}
        self._others = {at: n for at, n in self._names.items() if at in filled and at not in used}
        self._is_mapped = bool(mapped.keys() & {"title", "column"})
        in_use = {name for at, name in self._names.items() if at in filled}
        if empty := list(dict.fromkeys(n for n in self._names.values() if n not in in_use)):
            board.remarks.append(f"not on the board, since they are empty: {listed(empty)}")
        self._people: dict[str, str] = {}
        if "issue-key" in map(words_of, header.cells):
            self._take_jiras_own()

    def _find_roles(self, roles: dict[str, list[int]], filled: set[int]) -> dict[str, list[int]]:
        taken = {at for places in roles.values() for at in places}
        free = [None if at in taken else cell for at, cell in enumerate(self._header.cells)]
        for role, groups in card_roles(free).items():
            if role in roles:
                continue
            in_use = filter(None, ([at for at in group if at in filled] for group in groups))
            places, *rest = list(in_use) or [groups[0][:1]]
            if role in ("title", "column") and len(places) > 1:
                raise ExchangeError(f"{self._header.where}: {self._two_ways(role, places)}")
            if role in ("title", "column") and rest:
                doubt = self._two_ways(role, [places[0], *rest[0]])
                self._board.remarks.append(f"{doubt}. The first was taken")
            roles[role] = places if role in _REPEATED else places[:1]
        if not roles.get("title"):
            raise ExchangeError(
                f"{self._header.where}: no header is known to be the title. {MAP_HINT}"
            )
        if filled.isdisjoint(roles["title"]):
            raise ExchangeError(
                f"every cell under {quoted(self._names[roles['title'][0]])} is empty"
            )
        return roles

    def _two_ways(self, role: str, places: list[int]) -> str:
        options = " or ".join(f"--map {role}={quoted(self._names[at])}" for at in places)
        return f"the table can be read in more than one way: give a card's {role} with {options}"

    def _take_jiras_own(self) -> None:
        """Leave out what only Jira needs. Its comments name people by the ids among that."""
        places = {folded(name): at for at, name in self._names.items()}
        pairs = [(at, places[f"{n} id"]) for n, at in places.items() if f"{n} id" in places]
        for row in self._rows:
            cells = dict(enumerate(row.cells))
            for name, id in ((cells.get(a), cells.get(b)) for a, b in pairs):
                if name and id and len(name) <= MAX_NAME_LEN:
                    self._people[id] = name
        own = {at: n for at, n in self._others.items() if _JIRAS_OWN.fullmatch(words_of(n) or n)}
        if own:
            self._board.remarks.append(f"not on the board: Jira's own {listed(own.values())}")
        self._others = {at: name for at, name in self._others.items() if at not in own}

    def _cells(self, row: Row, role: str) -> list[str]:
        places = self._roles.get(role, ())
        return [cell for at in places if at < len(row.cells) and (cell := row.cells[at])]

    def _cell(self, row: Row, role: str) -> str:
        return "\n\n".join(self._cells(row, role))

    def read(self, date_order: str | None) -> None:
        board, rows = self._board, []
        for row in self._rows:
            title = self._cell(row, "title")
            if title and (self._cell(row, "column") or slug(title) not in TOTALS):
                rows.append(row)
            else:
                where = row.where if title else f"{row.where}, with no title,"
                board.leave_out(", ".join(filter(None, row.cells)), where)
        titles = {self._cell(row, "column"): row.where for row in rows}
        # A list of issues is in any order, so the statuses get that of the work.
        is_status = any(
            words_of(self._names[at]) in _STATUSES for at in self._roles.get("column", ())
        )
        if is_status and not self._is_mapped:
            self._doubt_unusual(list(filter(None, titles)))
        order = sorted(titles, key=stage_of) if is_status else titles
        columns = {title: board.column(title or _NO_STATUS, titles[title]) for title in order}
        rows.sort(key=lambda row: self._cell(row, "rank"))
        cards = [self._card(row, columns[self._cell(row, "column")]) for row in rows]
        add_cards(board, cards, date_order)

    def _doubt_unusual(self, statuses: list[str]) -> None:
        """A list of people or of addresses has a name or a state too."""
        title, column = (self._names[self._roles[role][0]] for role in ("title", "column"))
        is_vague = words_of(title) == "name" or words_of(column) == "state"
        if is_vague and statuses and not any(map(is_usual_status, statuses)):
            self._board.remarks.append(
                f"the table may be no list of cards, since {quoted(column)} holds no usual status, "
                f"only {listed(statuses)}. Each became a column. Confirm or change that with "
                f"--map title={quoted(title)} --map column={quoted(column)}"
            )

    def _card(self, row: Row, column: str) -> Card:
        where = row.where
        card = Card(where, self._cell(row, "title"), column, self._cell(row, "description"))
        card.assignees = self._cells(row, "assignee")
        labels = (
            label for cell in self._cells(row, "labels") for label in re.split("[,;\n]", cell)
        )
        card.labels = [label.strip() for label in labels if label.strip()]
        card.due = self._cell(row, "due")
        if readings(archived := self._cell(row, "archived")):  # Some tools say when it was.
            card.archived, card.others = True, [("Archived", archived)]
        else:
            card.archived = parse_flag(archived or "no", "archived", where)
        card.votes = parse_count(self._cell(row, "votes") or None, where) or 0
        for cell in self._cells(row, "checklist"):
            card.checklist += split_checklist(cell.split("\n"), every_line=True)[1]
        for cell in self._cells(row, "comments"):
            if entry := _JIRA_ENTRY.fullmatch(cell):
                cell = signed(entry[3], self._people.get(entry[2], entry[2]), entry[1])
            card.comments.append(cell)
        for cell in self._cells(row, "attachments"):
            entry = _JIRA_ENTRY.fullmatch(cell)
            card.attachments.append(entry[3].replace(";http", " http") if entry else cell)
        for at, value in enumerate(row.cells):
            if value is not None and at in self._others:
                card.others.append((_JIRAS_FIELD.sub(r"\1", self._others[at]), value))
        return card
