"""Boards to and from JSON, Markdown and tables.

An import has one shape. The reader of a format fills a `ParsedBoard`, and `builder` makes the board
from that. The readers of other tools' kanban boards fill it through `cards`.
"""

from .builder import Imported
from .errors import ExchangeError
from .exporting import export_board
from .importing import read_board

__all__ = ["ExchangeError", "Imported", "export_board", "read_board"]
