"""The built-in board types. A board with no stored schema has the one that its mode names."""

from ..errors import SchemaError
from ..model import Schema
from ..upgrading import check_upgrade
from .kanban import KANBAN
from .open import OPEN
from .retro import RETRO

__all__ = ["BUILT_IN", "KANBAN", "OPEN", "RETRO", "mode_of", "read_schema"]

BUILT_IN = {schema.name: schema for schema in (RETRO, OPEN, KANBAN)}


def read_schema(data: object) -> Schema:
    """`Schema.from_data`, which has nothing to check if the data is that of a built-in type."""
    return next((s for s in BUILT_IN.values() if s.data == data), None) or Schema.from_data(data)


def mode_of(schema: Schema) -> str:
    """The name of the built-in type that `schema` is or extends, or else "custom"."""
    try:
        check_upgrade(BUILT_IN[schema.name], schema)
    except (KeyError, SchemaError):
        return "custom"
    return schema.name
