"""What a log means, worked out a second time and as plainly as can be.

The checkers hold the real code to this model. So it reads the log's raw bytes and a schema's plain
data, and imports nothing else of dotboard: a mistake there must not be a mistake here too.
"""

from .board import SERVER, Board
from .entity import Entity
from .entries import (
    CharId,
    Copy,
    Entry,
    FieldWrite,
    Operation,
    Splice,
    read_copy,
    read_delta,
    read_entry,
)
from .limits import broken_limit
from .markers import leading_markers, markers_in
from .permissions import Asker, seen_by
from .readers import Reader, Readers
from .schema import SchemaModel

__all__ = [
    "SERVER",
    "Asker",
    "Board",
    "CharId",
    "Copy",
    "Entity",
    "Entry",
    "FieldWrite",
    "Operation",
    "Reader",
    "Readers",
    "SchemaModel",
    "Splice",
    "broken_limit",
    "leading_markers",
    "markers_in",
    "read_copy",
    "read_delta",
    "read_entry",
    "seen_by",
]
