"""One sheet of a workbook, as the cells that its CSV would have."""

import io
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from typing import Any
from zipfile import ZipFile

from ..errors import ExchangeError, listed, quoted
from ..limits import MAX_UNPACKED_BYTES, MAX_VALUES
from ..options import Options
from ..parsed import ParsedBoard
from .headers import Row
from .reader import checked_rows, read_rows

_MAX_SHEET_ROWS = 1_048_576  # Excel's own limit


def read_xlsx(data: bytes, board: ParsedBoard, options: Options) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and the like, which are not read
            _check_archive(data, board)
            rows = _sheet(data, board, options.sheet)
    except ExchangeError:
        raise
    except Exception as error:  # A damaged workbook makes the library raise almost anything.
        cause = quoted(f"{type(error).__name__}: {error}")
        raise ExchangeError(f"the file is not a workbook, or is damaged: {cause}") from None
    read_rows(rows, board, options)


def _check_archive(data: bytes, board: ParsedBoard) -> None:
    """`zipfile` unpacks no more than the size that the archive states for a part."""
    with ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    if not any(
        part.filename.startswith("xl/") and part.filename.endswith(".xml") for part in parts
    ):
        raise ExchangeError("the file is a zip archive, but no workbook: save it as .xlsx or CSV")
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise ExchangeError(
            f"the workbook unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB: "
            "save its one sheet as CSV"
        )
    if any(part.filename.startswith(("xl/comments", "xl/media/")) for part in parts):
        board.remarks.append("not on the board: the workbook's pictures and notes on cells")


def _sheet(data: bytes, board: ParsedBoard, name: str | None) -> list[Row]:
    """The named sheet, or else the only one that is visible and not empty."""
    formulas: set[str] = set()
    with _opened(data, results=False) as book:
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        if name is not None and name not in sheets:
            raise ExchangeError(f"there is no sheet {quoted(name)}, only {listed(sheets)}")
        filled = [t for t, sheet in sheets.items() if any(r for _, r in _records(sheet, set()))]
        chosen = [name] if name else [t for t in filled if sheets[t].sheet_state == "visible"]
        if len(chosen) > 1:
            raise ExchangeError(f"a board is one sheet: choose among {listed(chosen)} with --sheet")
        if not chosen:
            return []
        [title] = chosen
        rows = checked_rows(_records(sheets[title], formulas))
    if others := [other for other in filled if other != title]:
        board.remarks.append(f"not on the board: the other sheets, {listed(others)}")
    if formulas:  # The library gives either the formulas or their results.
        with _opened(data, results=True) as book:
            rows = checked_rows(_records(book[title], formulas))
    if formulas:
        board.remarks.append(
            f"{len(formulas):,} of the formulas, such as that in {min(formulas)}, have no saved "
            "result, and were read as empty: open the workbook in a spreadsheet, and save it"
        )
    return rows


def _opened(data: bytes, results: bool) -> closing[Any]:
    from openpyxl import load_workbook  # It takes long to load, and few programs need it.

    return closing(load_workbook(io.BytesIO(data), read_only=True, data_only=results))


def _records(sheet: Any, formulas: set[str]) -> Iterator[tuple[str, list[str]]]:
    """It adds each cell with a formula to `formulas`, and takes out each that has a result."""
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
    seen = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        seen += len(cells)
        if seen > 4 * MAX_VALUES or number > _MAX_SHEET_ROWS:
            raise ExchangeError(f"row {number}: the sheet has too many cells, if only empty ones")
        texts: list[str] = []
        for cell in (cell for cell in cells if cell.value is not None or cell.data_type != "n"):
            (formulas.add if cell.data_type == "f" else formulas.discard)(cell.coordinate)
            texts += [""] * (cell.column - 1 - len(texts)) + [_text(cell.value)]
        yield f"row {number}", texts


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.15g}"
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value).replace("_x000D_", "\r")
