"""Finds the table in a file: a CSV file's delimiter, and the header among the first rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice, pairwise

from ...crdt.values import MAX_NAME_LEN
from ...protocol.limits import MAX_ENTITIES
from ..dates import readings
from ..errors import ExchangeError, listed, quoted
from ..limits import MAX_TABLE_WIDTH, MAX_VALUES
from ..options import Options
from ..parsed import ParsedBoard
from ..titles import folded, is_stage, is_usual, means_actions
from ..values import from_cell
from .card_list import card_roles, holds_cards
from .headers import MAP_HINT, Row, is_grid, is_list, roles_of, vote_cells
from .layouts import read_table

_DELIMITERS = ",;\t|"
_EXCELS_HINT = re.compile(r'"?sep=([^\w"\r\n ])"?[,;]*(?=[\r\n])', re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[0-9][0-9.,]*")
_QUOTED = re.compile(r' *"(?:[^"]|"")*+"')
_MAX_ROWS = 2 * MAX_ENTITIES
_SAMPLE_ROWS = 30
_SAMPLE_LEN = 200_000


def read_csv(text: str, board: ParsedBoard, options: Options) -> None:
    if hint := _EXCELS_HINT.match(text):
        delimiter, text = hint[1], text[hint.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _fit(text[:_SAMPLE_LEN], each))
    if text.count(delimiter) > 4 * MAX_VALUES:
        raise ExchangeError(f"the table has more than {MAX_VALUES:,} cells")
    is_blank = not text.strip(f'{_DELIMITERS}" \r\n')
    read_rows([] if is_blank else checked_rows(_records(text, delimiter)), board, options)


def read_rows(rows: list[Row], board: ParsedBoard, options: Options) -> None:
    if not (sample := rows[:_SAMPLE_ROWS]):
        raise ExchangeError("the table has only empty cells")
    at = _mapped_index(sample, options.headers)
    at = _header_index(sample) if at is None else at
    for number, row in enumerate(sample[:at]):
        line = ", ".join(filter(None, row.cells))
        is_comment = line.startswith(("#", "//")) or (len(row.cells) > 1 and ":" in line)
        could_be_a_title = len(line) <= MAX_NAME_LEN and None not in row.cells[1:]
        if number == 0 and could_be_a_title and not is_comment:
            board.retitle(line, row.where)
        else:
            board.leave_out(line, row.where)
    is_one = options.headers or holds_cards(rows[at].cells, rows[at + 1 :], {})
    later = () if is_one else range(at + 1, len(rows))
    starts = [n for n in later if _starts_a_table(rows[n : n + 2], rows[at])]
    for start, end in pairwise([at, *starts, len(rows)]):
        header, *body = rows[start:end]
        caption = rows[at - 1] if start == at > 0 else None
        if start > at and len(header.cells) == 1 and body:
            caption, header = header, body.pop(0)
            board.leave_out(str(caption.cells[0]), caption.where)
        of_actions = _announces_actions(caption) and not is_grid(header.cells)
        if not (of_actions or is_one or is_list(header.cells)):
            _check_is_grid(header, body[:_SAMPLE_ROWS], board)
        read_table(header, body, board, of_actions, None if starts else options)


def _starts_a_table(rows: list[Row], first_header: Row) -> bool:
    """A further table follows an empty row, and may have a caption above its header."""
    first, header = rows[0], rows[-1] if len(rows[0].cells) == 1 else rows[0]
    if not first.after_gap or header.cells == first_header.cells or len(header.cells) < 2:
        return False
    return is_list(header.cells) and (_known(header) > 1 or _announces_actions(first))


def _announces_actions(row: Row | None) -> bool:
    return row is not None and len(row.cells) == 1 and means_actions(row.cells[0] or "")


def checked_rows(records: Iterable[tuple[str, list[str]]]) -> list[Row]:
    """The rows that are not empty, without the blank cells at their ends."""
    rows: list[Row] = []
    seen, after_gap = 0, False
    for where, raw in records:
        while raw and not raw[-1].strip():
            raw.pop()
        seen += len(raw)
        if len(raw) > MAX_TABLE_WIDTH or seen > MAX_VALUES:
            limits = f"{MAX_TABLE_WIDTH:,} cells in a row and {MAX_VALUES:,} in all"
            raise ExchangeError(f"{where}: a table may have {limits}")
        if raw and len(rows) == _MAX_ROWS:
            raise ExchangeError(f"{where}: a table may have {_MAX_ROWS:,} rows at most")
        if raw:
            rows.append(Row(where, list(map(from_cell, raw)), after_gap))
        after_gap = not raw
    return rows


def _records(text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[str, list[str]]]:
    lines: Iterable[str] = io.StringIO(text, newline="")
    if delimiter == "\t":
        lines = list(lines)
        if len({line.count("\t") for line in lines if line.strip()}) == 1 and "\t" in text:
            lines = map(_quoted_cells, lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for raw in reader:
            yield f"line {line}", raw
            line = reader.line_num + 1
    except csv.Error as error:
        raise ExchangeError(f"line {line}: {_explained(str(error))}") from None


def _quoted_cells(line: str) -> str:
    """Plain TSV has no quoting, so a cell may begin with a quote that is a part of its text."""
    cells = line.rstrip("\r\n").split("\t")
    return "\t".join(c if _QUOTED.fullmatch(c) else '"' + c.replace('"', '""') + '"' for c in cells)


def _explained(fault: str) -> str:
    if "field limit" in fault:
        return f"a cell is over {csv.field_size_limit():,} characters, or a quote is never closed"
    if "end of data" in fault:
        return "a quote is opened and never closed: is the file cut short?"
    return 'text follows a closing quote: quote the whole cell, and write a quote inside it as ""'


def _fit(text: str, delimiter: str) -> tuple[bool, int, int, int]:
    """How well a delimiter splits the text: into known header cells, then into rows that fit."""
    records: list[tuple[str, list[str]]] = []
    sample: list[Row] = []
    with suppress(ExchangeError):
        filled = (each for each in _records(text, delimiter, strict=False) if any(each[1]))
        records.extend(islice(filled, _SAMPLE_ROWS))
    with suppress(ExchangeError):
        sample = checked_rows(records)
    if not sample:
        return False, 0, 0, 0
    at = _header_index(sample)
    width = len(sample[at].cells)
    fitting = sum(1 < len(row.cells) <= width for row in sample[at:])
    lone = width == 1 and all(len(row.cells) == 1 for row in sample)
    return _known(sample[0]) > 1, _known(sample[at]), fitting, width + lone


def _known(row: Row) -> int:
    """How many of the row's cells are usual in a header."""
    of_cards = card_roles(row.cells) if holds_cards(row.cells, [], {}) else {}
    if of_cards or is_list(row.cells):
        return max(len(of_cards), len(roles_of(row.cells)))
    return sum(1 for cell in row.cells if cell and is_usual(cell))


def _mapped_index(sample: list[Row], mapped: Mapping[str, str]) -> int | None:
    """The first row that has every header which the user has named."""
    names = {folded(name) for name in mapped.values() if name}
    cells = ({folded(cell) for cell in row.cells if cell} for row in sample)
    return next((at for at, present in enumerate(cells) if names and names <= present), None)


def _header_index(sample: list[Row]) -> int:
    """The first row that names known things, or else the first that is as full as any."""
    filled = [len(row.cells) - row.cells.count(None) for row in sample]
    widest = filled.index(max(filled))
    for at, row in enumerate(sample[: widest + 1]):
        if _known(row) >= 2:
            return at
    for at, row in enumerate(sample[:widest]):
        if filled[at] > 1 and _known(row) and filled[at] * 2 > filled[widest]:
            return at
    first = next((at for at, count in enumerate(filled) if count > 1), 0)
    if filled[first] == 1 or (_known(sample[0]) and not _known(sample[widest])):
        return next((at for at, row in enumerate(sample[:3]) if _known(row)), 0)
    return widest if _known(sample[widest]) else first


def _check_is_grid(header: Row, rows: list[Row], board: ParsedBoard) -> None:
    """A list whose header is missing or unknown would pass for a grid of stickers."""
    if len(header.cells) == 1:
        return
    rows = [row for row in rows if row.cells != header.cells]
    votes = set(vote_cells(header.cells).values())
    under = {
        at: [cell for row in rows for cell in row.cells[at : at + 1] if cell]
        for at, name in enumerate(header.cells)
        if name and at not in votes
    }
    for cells in under.values():
        if sum(is_grid([cell]) or is_stage(cell) for cell in cells) * 2 > len(rows):
            raise ExchangeError(
                f"{header.where}: the rows name their columns, but no header says which cell "
                "is the text. If the file has no header, put one above them, such as: "
                f"title,status. {MAP_HINT}"
            )
    names = [header.cells[at] or "" for at in under]
    if any(map(is_usual, names)) or any(map(is_stage, names)):
        return
    figures = [at for at, cells in under.items() if cells and all(map(_is_figure, cells))]
    if 0 < len(figures) < len(under):
        if _is_figure(name := header.cells[figures[0]] or ""):
            raise ExchangeError(
                f"{header.where}: the file seems to have no header, since {quoted(name)} is like "
                "the cells under it. Put one above the rows, such as: title,status"
            )
        raise ExchangeError(
            f"{header.where}: no header is known to be the title: {listed(names)}. {MAP_HINT}"
        )
    repeats = any(len(set(cells)) < len(cells) for cells in under.values())
    if repeats or (len(rows) > 1 and all(len(cells) == len(rows) for cells in under.values())):
        board.remarks.append(
            f"the table can be read in more than one way, and {listed(names)} were taken for "
            f"columns of stickers. {MAP_HINT}"
        )


def _is_figure(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or readings(cell))
