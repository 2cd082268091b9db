"""Finds the table in a CSV file: its delimiter, and its header among the rows above."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise

from ...crdt.values import MAX_NAME_LEN
from ...protocol.limits import MAX_ENTITIES
from ..errors import ExchangeError
from ..limits import MAX_TABLE_WIDTH, MAX_VALUES
from ..parsed import ParsedBoard
from ..titles import is_usual, means_actions
from ..values import from_cell
from .headers import is_grid, is_list, roles_of
from .layouts import Row, read_table

_DELIMITERS = ",;\t|"
_EXCELS_HINT = re.compile(r'"?sep=([^\w"\r\n ])"?[,;]*(?=[\r\n])', re.IGNORECASE)
_MAX_ROWS = 2 * MAX_ENTITIES
_SAMPLE_ROWS = 30
_SAMPLE_LEN = 200_000


def read_csv(text: str, board: ParsedBoard) -> None:
    if hint := _EXCELS_HINT.match(text):
        delimiter, text = hint[1], text[hint.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _fit(text[:_SAMPLE_LEN], each))
    if text.count(delimiter) > 4 * MAX_VALUES:
        raise ExchangeError(f"the table has more than {MAX_VALUES:,} cells")
    rows = list(islice(_rows(text, delimiter), _MAX_ROWS + 1))
    if len(rows) > _MAX_ROWS:
        raise ExchangeError(f"{rows[-1].where}: a table may have {_MAX_ROWS:,} rows at most")
    sample = rows[:_SAMPLE_ROWS]
    if not sample or not text.strip(f'{_DELIMITERS}" \r\n'):
        raise ExchangeError("the table has only empty cells")
    at = _header_index(sample)
    for number, row in enumerate(sample[:at]):
        line = ", ".join(filter(None, row.cells))
        is_comment = line.startswith(("#", "//")) or (len(row.cells) > 1 and ":" in line)
        could_be_a_title = len(line) <= MAX_NAME_LEN and None not in row.cells[1:]
        if number == 0 and could_be_a_title and not is_comment:
            board.retitle(line, row.where)
        else:
            board.leave_out(line, row.where)
    starts = [n for n in range(at + 1, len(rows)) if _starts_a_table(rows[n : n + 2], rows[at])]
    for start, end in pairwise([at, *starts, len(rows)]):
        header, *body = rows[start:end]
        caption = rows[at - 1] if start == at > 0 else None
        if start > at and len(header.cells) == 1 and body:
            caption, header = header, body.pop(0)
            board.leave_out(str(caption.cells[0]), caption.where)
        of_actions = _announces_actions(caption) and not is_grid(header.cells)
        if not of_actions:
            _check_is_header(header, body[:_SAMPLE_ROWS])
        read_table(header, body, board, of_actions)


def _starts_a_table(rows: list[Row], first_header: Row) -> bool:
    """A further table follows an empty row, and may have a caption above its header."""
    first, header = rows[0], rows[-1] if len(rows[0].cells) == 1 else rows[0]
    if not first.after_gap or header.cells == first_header.cells or len(header.cells) < 2:
        return False
    return is_list(header.cells) and (_known(header) > 1 or _announces_actions(first))


def _announces_actions(row: Row | None) -> bool:
    return row is not None and len(row.cells) == 1 and means_actions(row.cells[0] or "")


def _rows(text: str, delimiter: str, strict: bool = True) -> Iterator[Row]:
    """The rows that are not empty, without the blank cells at their ends."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line, seen, after_gap = 1, 0, False
    try:
        for raw in reader:
            while raw and not raw[-1].strip():
                raw.pop()
            seen += len(raw)
            if len(raw) > MAX_TABLE_WIDTH or seen > MAX_VALUES:
                limits = f"{MAX_TABLE_WIDTH:,} cells in a row and {MAX_VALUES:,} in all"
                raise ExchangeError(f"line {line}: a table may have {limits}")
            if raw:
                yield Row(f"line {line}", list(map(from_cell, raw)), after_gap)
            line, after_gap = reader.line_num + 1, not raw
    except csv.Error as error:
        raise ExchangeError(f"line {line}: {_explained(str(error))}") from None


def _explained(fault: str) -> str:
    if "field limit" in fault:
        return "a cell is too long for a sticker, or its opening quote is never closed"
    if "end of data" in fault:
        return "a quote is opened and never closed: is the file cut short?"
    return 'text follows a closing quote: quote the whole cell, and write a quote inside it as ""'


def _fit(text: str, delimiter: str) -> tuple[bool, int, int, int]:
    """How well a delimiter splits the text: into known header cells, then into rows that fit."""
    sample: list[Row] = []
    with suppress(ExchangeError):
        sample.extend(islice(_rows(text, delimiter, strict=False), _SAMPLE_ROWS))
    if not sample:
        return False, 0, 0, 0
    at = _header_index(sample)
    width = len(sample[at].cells)
    fitting = sum(1 < len(row.cells) <= width for row in sample[at:])
    lone = width == 1 and all(len(row.cells) == 1 for row in sample)
    return _known(sample[0]) > 1, _known(sample[at]), fitting, width + lone


def _known(row: Row) -> int:
    """How many of the row's cells are usual in a header."""
    if is_list(row.cells):
        return len(roles_of(row.cells))
    return sum(1 for cell in row.cells if cell and is_usual(cell))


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


def _check_is_header(header: Row, rows: list[Row]) -> None:
    """A list without its header would pass for a grid, and its first sticker for a column."""
    if is_list(header.cells) or len(header.cells) == 1:
        return
    for at in range(len(header.cells)):
        under = [row.cells[at : at + 1] for row in rows if row.cells != header.cells]
        if sum(map(is_grid, under)) * 2 > len(under):
            raise ExchangeError(
                f"{header.where}: the rows name their columns, but no header says which cell "
                "is the text. Put one above them, such as: column,text"
            )
