"""A file's bytes as a board."""

import re
from pathlib import PurePath
from typing import NamedTuple

from ..crdt import State
from ..crdt.values import MAX_NAME_LEN
from ..protocol import Settings
from ..schema import Schema
from ..sync.log.files import file_fields
from .decoding import decode
from .deltas import deltas_of
from .errors import ExchangeError
from .exporting import check_format
from .json.reader import read_json
from .markdown.reader import read_markdown
from .parsed import ParsedBoard
from .table.csv_reader import read_csv

_READERS = {"json": read_json, "md": read_markdown, "csv": read_csv}
_SUFFIXES = {".json": "json", ".md": "md", ".markdown": "md", ".csv": "csv", ".tsv": "csv"}
_JSON = re.compile(r'\s*(\{|\[\s*[{"])')
_TABLE = re.compile(r'sep=|"?[^\W\d][^\t\r\n]*\t|"?[^\W\d][\w ]*"?([,;])\S.*[\r\n].*\1')
_FENCE = re.compile(r"\s*```(json|csv|tsv|markdown|md)[ \t]*(?=[\r\n])")


class Imported(NamedTuple):
    """A board that was read from a file."""

    settings: Settings
    deltas: list[State]
    """One for each operation, in the order of a log."""
    remarks: list[str]
    """What was guessed, and each line that is not on the board. Show them to whoever imports."""
    schema: Schema


def read_board(
    data: bytes, name: str = "", format: str | None = None, *, encoding: str | None = None
) -> Imported:
    """Read a board, or raise `ExchangeError`. It is an open one, unless JSON gives its type.

    The file's `name` gives the format, unless `format` does, and the title, unless the file does.
    The `encoding` is detected if it is not given.
    """
    if not isinstance(data, bytes | bytearray):
        raise ExchangeError(
            f"data must be a file's bytes, not {type(data).__name__}: "
            "use path.read_bytes() or text.encode()"
        )
    path = PurePath(name.encode(errors="replace").decode().replace("\0", ""))
    board = ParsedBoard(path.stem[:MAX_NAME_LEN] or Settings().title)
    text = _unfenced(decode(data, encoding, board.remarks))
    format = format or _SUFFIXES.get(path.suffix.lower()) or _guess_format(text)
    _READERS[check_format(format)](text, board)
    deltas = deltas_of(board)
    files = file_fields(board.schema)
    if any(e.fields.get(name) for e in board.entities for name in files.get(e.kind, ())):
        board.remarks.append("an export holds no file's bytes, so files have only their names here")
    return Imported(board.settings(), deltas, board.remarks, board.schema)


def _unfenced(text: str) -> str:
    """A file copied from a chat may still be in its code block. The lines keep their numbers."""
    fence = _FENCE.match(text)
    if fence and (inside := text[fence.end() :].rstrip()).endswith("\n```"):
        return "\n" * fence[0].count("\n") + inside.removesuffix("```")
    return text


def _guess_format(text: str) -> str:
    return "json" if _JSON.match(text) else "csv" if _TABLE.match(text[:1_000].lstrip()) else "md"
