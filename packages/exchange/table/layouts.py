"""A table as a board, from CSV or Markdown. Its header tells which of three layouts it has.

In a *list of cards*, a row is a kanban's card: see `card_list`. In a *list*, a row is one entity,
and one of the header's cells is `text`. In a *grid*, the header's cells are the board's columns,
and each cell under them is a sticker.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from ...crdt.schema.parts import CUSTOM_FIELD
from ...crdt.values import MAX_NAME_LEN
from ...protocol.limits import MAX_CUSTOM_FIELDS
from ..dates import read_dates
from ..errors import ExchangeError, listed, quoted
from ..kinds import AUTHOR, excerpt
from ..options import Options
from ..parsed import DEFAULT_COLUMN, ParsedBoard, ParsedEntity
from ..titles import TOTALS, action_titles, custom_name, folded, means_actions, slug
from ..values import YES, parse_count, parse_flag, parse_value, shortened, split_task
from .card_list import holds_cards, read_cards
from .csv_writer import TRASH_NOTE
from .headers import (
    EXPORTED_FIELDS,
    MAP_HINT,
    STICKER_ROLES,
    Row,
    is_grid,
    is_list,
    places_of,
    rival_texts,
    roles_of,
    vote_cells,
    words_of,
)
from .page import as_exported, is_from_the_page

_VARIANT = re.compile(r"variant(-\d+)?")
_STRICT_ROLES = ("color", "assignee", "done")  # on a row of the wrong kind, these are an error
_FIELD_ROLES = (*_STRICT_ROLES, *EXPORTED_FIELDS)


def read_table(
    header: Row,
    rows: Iterable[Row],
    board: ParsedBoard,
    of_actions: bool = False,
    options: Options | None = None,
) -> None:
    """Only a table that is a whole file has `options`, and only such a table may hold cards."""
    body = []
    for row in rows:
        if row.cells == header.cells:  # as on each page of a printout
            board.leave_out("the header again", row.where)
            continue
        for at, cell in enumerate(row.cells):
            if cell is not None and (at >= len(header.cells) or header.cells[at] is None):
                raise ExchangeError(
                    f"{row.where}: cell {at + 1}, {quoted(cell)}, has no header above it: "
                    "add one, or mend the text that was split there"
                )
        body.append(row)
    mapped = options.headers if options else {}
    if not mapped and is_from_the_page(header, body):
        header, body = as_exported(header, body)
    of_cards = bool(mapped or not of_actions) and holds_cards(header.cells, body, mapped)
    if options and not body and (of_cards or is_list(header.cells)):
        raise ExchangeError(f"{header.where}: the table has a header, but no rows under it")
    if options and of_cards:
        read_cards(header, body, board, options)
    elif of_actions or mapped or is_list(header.cells):
        roles = _list_roles(header, body, board, of_actions, mapped)
        _List(header, roles, board).read(body, options.date_order if options else None)
    else:
        _read_grid(header, body, board)


def _list_roles(
    header: Row, rows: list[Row], board: ParsedBoard, of_actions: bool, mapped: Mapping[str, str]
) -> dict[str, int]:
    given = places_of(header, mapped, STICKER_ROLES)
    chosen = {role: places[0] for role, places in given.items() if places}
    names = [c if at not in chosen.values() else None for at, c in enumerate(header.cells)]
    roles = roles_of(header.cells, of_actions)
    if "column" in chosen:
        roles.pop("actions", None)
    kept = {r: at for r, at in roles.items() if r not in given and (names[at] or r == "actions")}
    if "text" not in (roles := kept | chosen):
        raise ExchangeError(f"{header.where}: no header names the text. {MAP_HINT}")
    text, cells = header.cells[roles["text"]] or "", (row.cells[roles["text"] :] for row in rows)
    if "kind" in roles:
        return roles
    if rows and not any(rest and rest[0] is not None for rest in cells):
        raise ExchangeError(f"every cell under {quoted(text)} is empty")
    if not mapped and "actions" not in roles:
        status = next((c for c in names if words_of(c) in ("status", "state")), None)
        others = [f"--map text={quoted(c)}" for c in rival_texts(names) if c != text]
        others += [f"--map title={quoted(text)} --map column={quoted(status)}"] if status else []
        if others or (words_of(text) in ("description", "comment") and len(names) > len(roles)):
            board.remarks.append(
                f"the table can be read in more than one way, and {quoted(text)} was taken for "
                f"a sticker's text. {'Or give ' + ', or '.join(others) if others else MAP_HINT}"
            )
    return roles


def _read_grid(header: Row, rows: list[Row], board: ParsedBoard) -> None:
    roles, votes = roles_of(header.cells), vote_cells(header.cells)
    if "column" in roles and len(roles) > 1 and not is_grid(header.cells):
        raise ExchangeError(f"{header.where}: the header has no cell named 'text'. {MAP_HINT}")
    titles = {
        at: c for at, c in enumerate(header.cells) if c is not None and at not in votes.values()
    }
    of_actions = action_titles(titles.values())
    ids = {at: board.column(t, header.where) for at, t in titles.items() if t not in of_actions}
    for where, row, _ in rows:
        cells = {at: cell for at, cell in enumerate(row) if cell is not None}
        texts = [cell for at, cell in cells.items() if at in titles]
        if votes and len(texts) == 1 and slug(texts[0]) in TOTALS:
            board.leave_out(", ".join(cells.values()), where)
            continue
        for at in sorted(titles.keys() & cells.keys() | votes.keys()):
            count = cells.get(votes.get(at, -1))
            done, text = split_task(cells.get(at, ""))
            if at in cells and at in ids and done is None:
                board.add(
                    ParsedEntity("sticker", where, [text], ids[at], votes=parse_count(count, where))
                )
                continue
            if at in cells:
                board.add(ParsedEntity("action", where, [text], fields={"done": bool(done)}))
            if count not in (None, "0"):
                board.leave_out(f"{header.cells[votes[at]]}: {count}", f"part of {where}")


class _List:
    """A cell that its row has no use for becomes a custom field, so that nothing is dropped."""

    def __init__(self, header: Row, roles: dict[str, int], board: ParsedBoard) -> None:
        self._header, self._roles, self._board = header, roles, board
        self._fields: dict[int, str] = {}
        self._groups: dict[tuple[str, str], ParsedEntity] = {}
        self._action_columns: set[str] = set()
        self._implied: set[ParsedEntity] = set()  # the groups that have had no row of their own yet
        named = {at: cell for at, cell in enumerate(header.cells) if cell is not None}
        self._variants = {at for at, cell in named.items() if _VARIANT.fullmatch(slug(cell))}
        self._by_level: dict[tuple[int, str], ParsedEntity] = {}
        others = sorted(named.keys() - self._variants - set(roles.values()))
        if len(others) > MAX_CUSTOM_FIELDS:
            raise ExchangeError(
                f"{header.where}: a board has {MAX_CUSTOM_FIELDS} custom fields at most, and the "
                f"table has {len(others)} unknown headers: "
                f"{listed(named[at] for at in others[:5])} and more. {MAP_HINT}"
            )
        for at in others:
            self._field(at)

    def _field(self, at: int) -> str:
        if at not in self._fields:
            name = self._header.cells[at] or ""
            self._fields[at] = field = custom_name(name, self._fields.values())
            if field != name:
                remark = f"the cells under {quoted(name)} are the custom field {field}"
                self._board.remarks.append(remark)
            self._board.declare(field, self._header.where)
        return self._fields[at]

    def read(self, rows: list[Row], date_order: str | None) -> None:
        table = [self._named(row) for row in rows]
        if any("board type" in named for named in table):  # A spreadsheet respells the dates.
            dues = {n["due"]: row.where for row, n in zip(rows, table, strict=True) if "due" in n}
            days = read_dates(dues, date_order, self._board.remarks)
            table = [n | {"due": str(days[n["due"]])} if n.get("due") in days else n for n in table]
        for row, named in zip(rows, table, strict=True):
            if "board type" in named:
                self._board.take_type(named["board type"], row.where)
        self._action_columns = action_titles({n["column"] for n in table if "column" in n})
        if "kind" not in self._roles:
            if len({named.get("board") for named in table} - {None}) > 1:
                table = [{r: c for r, c in named.items() if r != "board"} for named in table]
            _group_by_parent(table)
            if _take_group_votes(table):
                self._board.remarks.append(
                    "the rows of each group have one count, which was read as the group's votes"
                )
        for row, named in zip(rows, table, strict=True):
            self._read(row, named)

    def _named(self, row: Row) -> dict[str, str]:
        cells = ((role, row.cells[at]) for role, at in self._roles.items() if at < len(row.cells))
        return {role: cell for role, cell in cells if cell is not None}

    def _read(self, row: Row, named: dict[str, str]) -> None:
        where, cells = row.where, {at: c for at, c in enumerate(row.cells) if c is not None}
        kind, kinds = named.pop("kind", "").lower(), self._board.schema.kinds
        if kind == "board" and "text" in named:
            self._board.retitle(named["text"], where)
            trash = "deleted" if TRASH_NOTE in row.cells else ""
            self._leave_out_the_rest(row, "text", "board type", trash)
        elif kind == "attachment" and kind in kinds:
            self._board.leave_out(named.get("file", ""), f"the file on {where}")
        elif "column" in named and (kind == "column" or len(cells) == 1):
            self._board.column(named["column"], where, named.get("column id"))
            self._leave_out_the_rest(row, "column", "column id")
        elif not kind and ("text" not in named or _is_total(named)):
            self._board.leave_out(", ".join(cells.values()), where)
        elif "column id" in named or kind not in (*kinds, ""):
            raise ExchangeError(
                f"{where}: a row of kind {quoted(kind)} is not understood. The kinds are "
                f"{', '.join(kinds)}; board, with a text; and column, with a column"
            )
        else:
            entity = ParsedEntity(kind, where, [named.get("text", "")])
            if not kind:
                self._guess_kind(entity, named)
            self._fill(entity, named, cells)
            is_loose = kinds[entity.kind].parent_kinds and not entity.parent
            if is_loose or ("on" in kinds[entity.kind].fields and "on" not in entity.fields):
                self._board.leave_out(entity.texts[0], where)
            else:
                self._place(entity, named)

    def _leave_out_the_rest(self, row: Row, *roles: str) -> None:
        used = {self._roles.get(role) for role in ("kind", *roles)}
        if rest := [cell for at, cell in enumerate(row.cells) if cell and at not in used]:
            self._board.leave_out(", ".join(rest), f"part of {row.where}")

    def _guess_kind(self, entity: ParsedEntity, named: dict[str, str]) -> None:
        """It also removes from `named` the cells that the guessed kind has no use for."""
        ticked, entity.texts[0] = split_task(entity.texts[0])
        column, said = named.get("column"), named.pop("type", "")
        is_action = (
            ticked is not None
            or named.keys() & {"actions", "assignee"}
            or means_actions(said)
            or (column in self._action_columns if column else "done" in named)
        )
        is_comment = said.lower() in ("comment", "reply") and "group" in named and not column
        if "card" in self._board.schema.kinds:
            entity.kind, entity.texts[0] = "card", named["text"]
            return
        entity.kind = "action" if is_action else "comment" if is_comment else "sticker"
        if not is_action:
            named.pop("done", None)
        elif named.pop("status", "").lower() in YES or ticked:
            named["done"] = "yes"
        if entity.kind == "sticker":
            return
        if named.get("votes") != "0":
            named.pop("votes", None)
        if "group" in named:
            named["about" if is_action else "on"] = named.pop("group")

    def _fill(self, entity: ParsedEntity, named: dict[str, str], cells: dict[int, str]) -> None:
        board, where = self._board, entity.where
        entity.deleted = parse_flag(named.get("deleted", "no"), "deleted", where)
        entity.votes = parse_count(named.get("votes"), where)
        if "total votes" in self._roles:
            entity.votes, entity.own_votes = None, entity.votes or 0
        if "board" in named:
            board.retitle(named["board"], where)
        if AUTHOR in named:
            board.put(entity, AUTHOR, named[AUTHOR])
        kind = board.schema.kinds[entity.kind]
        for name in ("file",) if kind.parent_kinds else ("file", "place", "level"):
            named.pop(name, None)  # which leaves its cell for a custom field
        for name in filter(named.__contains__, _FIELD_ROLES):
            if name in kind.fields or name in _STRICT_ROLES:
                board.put(entity, name, named[name])
            else:
                del named[name]
        # Several entities may have the text that names a parent. The level tells them apart.
        level = int(named["level"]) if re.fullmatch("[0-9]{1,3}", named.get("level", "")) else 0
        if entity.parent:
            entity.parent = self._by_level.get((level - 1, excerpt(named["place"])), entity.parent)
        if kind.place:
            self._by_level[level, excerpt(entity.texts[0])] = entity
        used = {self._roles.get(role) for role in (*named, "kind", "group")}
        for at, cell in cells.items():
            if at in self._variants:
                entity.texts.append(cell)
            elif at not in used and CUSTOM_FIELD.fault(value := parse_value(cell)):
                entity.texts[0] += f"\n\n{cell}"  # too long for a field, as a description may be
            elif at not in used:
                entity.fields[self._field(at)] = value

    def _place(self, entity: ParsedEntity, named: dict[str, str]) -> None:
        board, title = self._board, named.get("column", DEFAULT_COLUMN)
        if board.schema.kinds[entity.kind].in_columns or (
            "column" in named and not means_actions(title)
        ):
            entity.column = board.column(title, entity.where)
        if entity.kind == "group" and not entity.deleted:
            key = entity.column, folded(entity.texts[0])
            if (implied := self._groups.get(key)) and implied in self._implied:
                self._implied.remove(implied)
                implied.texts, implied.fields = entity.texts, entity.fields
                implied.votes, implied.own_votes = entity.votes, entity.own_votes
                return
            self._groups[key] = entity
        if "alone in" in named:
            board.leave_out(named["alone in"], f"the group of one on {entity.where}")
        if "group" in named:
            if entity.kind != "sticker":
                raise ExchangeError(f"{entity.where}: only a sticker can be in a group")
            key = entity.column, named.get("stack") or folded(named["group"])
            if key not in self._groups:
                group = self._groups[key] = ParsedEntity(
                    "group", entity.where, [named["group"]], entity.column
                )
                group.own_votes = parse_count(named.get("group votes"), entity.where) or 0
                self._implied.add(board.add(group))
            entity.group = self._groups[key]
        board.add(entity)


def _is_total(named: dict[str, str]) -> bool:
    """A spreadsheet's sum of the votes above it."""
    return named.keys() == {"text", "votes"} and slug(named["text"]) in TOTALS


# The groups of a list that has no row for a group. Each row is its cells by their roles.


def _group_by_parent(table: list[dict[str, str]]) -> None:
    """Rows that name another row as their parent form a group with it, under the parent's text."""
    by_id = {row.pop("id"): row for row in table if "id" in row and "text" in row}
    for row in table:
        id = row.get("parent", "")
        if id in by_id and by_id[id] is not row:
            group = {"stack": id, "group": shortened(by_id[id]["text"], MAX_NAME_LEN)}
            row |= group
            by_id[id].update(group | by_id[id])
        elif id.lower() not in ("null", "none"):
            row.pop("parent", None)


def _take_group_votes(table: list[dict[str, str]]) -> bool:
    """Some tools put each note in a group, even alone, and repeat the group's votes on its rows."""
    groups = defaultdict(list)
    asides = [row for row in table if "type" in row and "column" not in row]  # such as tasks
    for row in table:
        if "text" in row and ("type" not in row or "column" in row):
            groups["" if "stack" in row else folded(row.get("group", ""))].append(row)
    counts = [{slug(row.get("votes", "")) for row in rows} for rows in groups.values()]
    if "" in groups or any(len(count) > 1 or "" in count for count in counts):
        return False
    if not asides and not 1 < len(groups) < sum(map(len, groups.values())):
        return False
    for row in asides:
        if rows := groups.get(folded(row.get("group", ""))):
            row |= {"votes": "0", "group": rows[0]["group" if rows[1:] else "text"]}
    for rows in groups.values():
        for row in rows:
            if rows[1:]:
                row["group votes"], row["votes"] = row["votes"], "0"
            else:
                row["alone in"] = row.pop("group")
    return bool(groups)
