"""A file's bytes as a board."""

import re
from collections.abc import Mapping
from pathlib import PurePath

from ..crdt.values import MAX_NAME_LEN
from ..protocol import Settings
from .builder import Imported, Progress, build
from .dates import DATE_ORDERS
from .decoding import decode
from .errors import ExchangeError
from .json.reader import read_json
from .limits import MAX_FILE_BYTES
from .markdown.obsidian import is_obsidian, read_obsidian
from .markdown.reader import read_markdown
from .options import Options
from .parsed import ParsedBoard
from .table.reader import read_csv
from .table.xlsx import read_xlsx

_TEXT_READERS = {"json": read_json, "md": read_markdown, "csv": read_csv, "obsidian": read_obsidian}
_FORMATS = (*_TEXT_READERS, "xlsx")
_SUFFIXES = {".json": "json", ".md": "md", ".markdown": "md", ".csv": "csv", ".tsv": "csv"}
_ZIP = b"PK\x03\x04"
_JSON = re.compile(r'\s*(\{|\[\s*[{"])')
_TABLE = re.compile(r'sep=|"?[^\W\d][^\t\r\n]*\t|"?[^\W\d][\w ]*"?([,;])\S.*[\r\n].*\1')
_FENCE = re.compile(r"\s*```(json|csv|tsv|markdown|md)[ \t]*(?=[\r\n])")


def read_board(
    data: bytes,
    name: str = "",
    format: str | None = None,
    *,
    encoding: str | None = None,
    headers: Mapping[str, str] | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    progress: Progress | None = None,
) -> Imported:
    """Read a board, or raise `ExchangeError`.

    The file's `name` gives the format, unless `format` does, and the title, unless the file does.
    The `encoding` is detected if it is not given. `headers` says which header of a table has which
    role, as in `{"title": "Summary"}`. `date_order` is "dmy", "mdy" or "ymd", and `sheet` names a
    workbook's sheet. `progress` is called with the steps that are done, and their total.
    """
    if not isinstance(data, bytes | bytearray):
        raise ExchangeError(
            f"data must be a file's bytes, not {type(data).__name__}: "
            "use path.read_bytes() or text.encode()"
        )
    if len(data) > MAX_FILE_BYTES:
        raise ExchangeError(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
    _check_choice("the format", format, _FORMATS)
    _check_choice("the order of dates", date_order, tuple(DATE_ORDERS))
    options = Options(headers or {}, date_order, sheet)
    path = PurePath(name.encode(errors="replace").decode().replace("\0", ""))
    board = ParsedBoard(path.stem[:MAX_NAME_LEN] or Settings().title)
    if format == "xlsx" or data.startswith(_ZIP):
        read_xlsx(data, board, options)
    elif sheet is not None:
        raise ExchangeError("--sheet is for a workbook, and this file is none")
    else:
        text = _unfenced(decode(data, encoding, board.remarks))
        format = format or _SUFFIXES.get(path.suffix.lower()) or _guess_format(text)
        format = "obsidian" if format == "md" and is_obsidian(text) else format
        _TEXT_READERS[format](text, board, options)
    return build(board, progress)


def _check_choice(what: str, given: str | None, choices: tuple[str, ...]) -> None:
    if given and given not in choices:
        raise ExchangeError(f"{what} must be one of {', '.join(choices)}, not {given!r:.40}")


def _unfenced(text: str) -> str:
    """A file copied from a chat may still be in its code block. The lines keep their numbers."""
    fence = _FENCE.match(text)
    if fence and (inside := text[fence.end() :].rstrip()).endswith("\n```"):
        return "\n" * fence[0].count("\n") + inside.removesuffix("```")
    return text


def _guess_format(text: str) -> str:
    return "json" if _JSON.match(text) else "csv" if _TABLE.match(text[:1_000].lstrip()) else "md"
