"""What a log means, worked out a second time and as plainly as can be.

The checkers hold the real code to this model. So it reads the log's raw bytes and a schema's plain
data, and imports nothing else of dotboard: a mistake there must not be a mistake here too.
"""

from .board import SERVER, Board
from .entity import Entity
from .entries import CharId, Deed, Entry, Put, Splice, marks_in, own_marks, read_delta, read_entry
from .limits import broken_limit
from .rulebook import Rulebook

__all__ = [
    "SERVER",
    "Board",
    "CharId",
    "Deed",
    "Entity",
    "Entry",
    "Put",
    "Rulebook",
    "Splice",
    "broken_limit",
    "marks_in",
    "own_marks",
    "read_delta",
    "read_entry",
]
