"""Board types: plain data that names a board's kinds, fields, phases, permissions and limits.

Everything else reads a schema: the view, the server's checks, search, export and the simulator.
"""

from .builtin import KANBAN, OPEN, RETRO
from .errors import SchemaError
from .model import Schema
from .parts import Allow, AtMost, Field, Kind
from .shapes import Choice, Color, Flag, Integer, Place, Point, Ref, Text

__all__ = [
    "KANBAN",
    "OPEN",
    "RETRO",
    "Allow",
    "AtMost",
    "Choice",
    "Color",
    "Field",
    "Flag",
    "Integer",
    "Kind",
    "Place",
    "Point",
    "Ref",
    "Schema",
    "SchemaError",
    "Text",
]
