"""Board types: plain data that names a board's kinds, fields, phases, permissions and limits.

This package is the public face of the model in `crdt/schema` and the field types in `crdt/fields`.
"""

from ..crdt.errors import SchemaError
from ..crdt.fields import (
    Choice,
    Color,
    Counter,
    Date,
    Field,
    File,
    Flag,
    Integer,
    Json,
    Number,
    Place,
    Point,
    Ref,
    SetOf,
    Text,
    Time,
    User,
)
from ..crdt.retro.schema import RETRO
from ..crdt.schema.model import Schema
from ..crdt.schema.parts import Allow, AtMost, Kind
from .builtin import KANBAN, OPEN
from .whiteboard import WHITEBOARD

__all__ = [
    "KANBAN",
    "OPEN",
    "RETRO",
    "WHITEBOARD",
    "Allow",
    "AtMost",
    "Choice",
    "Color",
    "Counter",
    "Date",
    "Field",
    "File",
    "Flag",
    "Integer",
    "Json",
    "Kind",
    "Number",
    "Place",
    "Point",
    "Ref",
    "Schema",
    "SchemaError",
    "SetOf",
    "Text",
    "Time",
    "User",
]
