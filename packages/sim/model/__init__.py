"""What a log means, worked out a second time and as plainly as can be.

The checkers hold the real code to this model. So it reads the log's raw bytes and a schema's plain
data, and imports nothing else of dotboard: a mistake there must not be a mistake here too.
"""

from .board import SERVER, Board, Entity
from .entries import Deed, Entry, Put, marks_in, read_delta, read_entry
from .limits import broken_limit
from .rulebook import Rulebook

__all__ = [
    "SERVER",
    "Board",
    "Deed",
    "Entity",
    "Entry",
    "Put",
    "Rulebook",
    "broken_limit",
    "marks_in",
    "read_delta",
    "read_entry",
]
