"""One sheet of a workbook, as the cells that its CSV would have."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import pairwise
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from ..errors import ExchangeError, listed, quoted
from ..limits import MAX_UNPACKED_BYTES, MAX_VALUES, check_text_size
from ..options import Options
from ..parsed import ParsedBoard
from .headers import Row
from .reader import checked_rows, read_rows

_LAST_ROW = 1_048_576  # Excel's own limit
_MAX_ROWS = 2 * _LAST_ROW
_MAX_CELLS = 4 * MAX_VALUES
_MAX_PASSES = 4
"""A sheet is opened three times: for its size, to see whether it is empty, and for its cells."""
_ROW_NUMBER = re.compile(rb'<(?:\w+:)?row(?: [^<>]*?)? r="([0-9]{1,9})"')
_UNREAD = {
    re.compile(rb"<(?:\w+:)?hyperlink "): "not on the board: the addresses of the workbook's links",
    re.compile(rb"<(?:\w+:)?mergeCell "): "of merged cells, all but the first were read as empty",
}
_CONTROL = re.compile("_x00(0[1-9A-F]|1[0-9A-F])_")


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
    """Finds what the library would unpack without a bound, or pass over without a word."""
    with ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if not any(name.startswith("xl/") and name.endswith(".xml") for name in names):
            raise ExchangeError(
                "the file is a zip archive, but no workbook: save it as .xlsx or CSV"
            )
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ExchangeError(
                f"the workbook unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB: "
                "save its one sheet as CSV"
            )
        remarks = set()
        for part in archive.infolist():
            content = _unpacked(archive, part)
            if part.filename.startswith(("xl/comments", "xl/media/")):
                remarks.add("not on the board: the workbook's pictures and notes on cells")
            elif part.filename.startswith("xl/worksheets/"):
                remarks.update(remark for mark, remark in _UNREAD.items() if mark.search(content))
                numbers = [*map(int, _ROW_NUMBER.findall(content)), _LAST_ROW + 1]
                if any(above >= below for above, below in pairwise(numbers)):
                    raise BadZipFile("rows are out of order, or past the last")
    board.remarks += sorted(remarks)


def _unpacked(archive: ZipFile, part: ZipInfo) -> bytes:
    """Asked for a whole part, `zipfile` unpacks all of it before it cuts it to the stated size.

    So this asks for one byte more than that size. Only deflate stops at what is asked for.
    """
    if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ExchangeError("the workbook is packed in a way that no spreadsheet uses")
    part.file_size += 1
    with archive.open(part) as stream:
        content = stream.read(part.file_size)
    if len(content) == part.file_size:
        raise BadZipFile("a part is larger than the archive states")
    return content


def _sheet(data: bytes, board: ParsedBoard, name: str | None) -> list[Row]:
    """The named sheet, or else the only one that is visible and not empty."""
    reader = _CellReader()
    with _opened(data, results=False) as book:
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        if name is not None and name not in sheets:
            raise ExchangeError(f"there is no sheet {quoted(name)}, only {listed(sheets)}")
        glance = _CellReader()
        filled = [t for t, sheet in sheets.items() if any(r for _, r in glance.records(sheet))]
        chosen = [name] if name else [t for t in filled if sheets[t].sheet_state == "visible"]
        if len(chosen) > 1:
            raise ExchangeError(f"a board is one sheet: choose among {listed(chosen)} with --sheet")
        if not chosen:
            return []
        [title] = chosen
        rows = checked_rows(reader.records(sheets[title]))
    if others := [other for other in filled if other != title]:
        board.remarks.append(f"not on the board: the other sheets, {listed(others)}")
    if formulas := reader.formulas:  # The library gives either the formulas or their results.
        with _opened(data, results=True) as book:
            rows = checked_rows(_CellReader(formulas).records(book[title]))
    if formulas:
        board.remarks.append(
            f"{len(formulas):,} of the formulas, such as that in {min(formulas)}, have no saved "
            "result, and were read as empty: open the workbook in a spreadsheet, and save it"
        )
    return rows


def _opened(data: bytes, results: bool) -> closing[Any]:
    # The library takes long to load, and few programs need it.
    from openpyxl.reader.excel import ExcelReader

    reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=results)
    reader.archive = _MeteredArchive(data)
    reader.read()
    return closing(reader.wb)


class _MeteredArchive(ZipFile):
    """Any number of sheets can name one large part, which the library would parse for each."""

    def __init__(self, data: bytes) -> None:
        super().__init__(io.BytesIO(data))
        self._bytes_left = _MAX_PASSES * sum(part.file_size for part in self.infolist())

    def open(self, name: str | ZipInfo, *args: Any, **kwargs: Any) -> IO[bytes]:
        self._bytes_left -= (self.getinfo(name) if isinstance(name, str) else name).file_size
        if self._bytes_left < 0:
            raise BadZipFile("it names one of its parts many times")
        return super().open(name, *args, **kwargs)


@dataclass
class _CellReader:
    """A few bytes can stand for many empty cells or for a long shared text, so it counts both."""

    formulas: set[str] = field(default_factory=set)
    """It adds each cell with a formula, and takes out each that has a result."""
    rows: int = 0
    cells: int = 0
    characters: int = 0

    def records(self, sheet: Any) -> Iterator[tuple[str, list[str]]]:
        sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
        for number, cells in enumerate(sheet.iter_rows(), 1):
            where, texts = f"row {number}", list[str]()
            self.rows += 1
            self.cells += len(cells)
            if self.cells > _MAX_CELLS or self.rows > _MAX_ROWS:
                raise ExchangeError(f"{where}: the workbook has too many cells, if only empty ones")
            for cell in (cell for cell in cells if cell.value is not None or cell.data_type != "n"):
                note = self.formulas.add if cell.data_type == "f" else self.formulas.discard
                note(cell.coordinate)
                texts += [""] * (cell.column - 1 - len(texts)) + [_text(cell.value)]
                self.characters += len(texts[-1])
                check_text_size(self.characters, where)
            yield where, texts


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
    return _CONTROL.sub(lambda escape: chr(int(escape[1], 16)), str(value))
