"""Reads some fields of one entity out of a state, as a row of values."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .dots import Id
from .fields import REQUIRED, Field
from .register import EMPTY


class Cell(NamedTuple):
    """What reading one field needs to know."""

    key: str
    """The field's key in a state."""
    read: Callable[[Any], Any]
    """Gives the row's value for a register, or `REQUIRED` if the entity cannot be shown."""
    unwritten: Any
    """The row's value if there is no register."""


def cell_of(name: str, field: Field) -> Cell:
    read = field.type.reader(field)
    unwritten = read(EMPTY) if field.takes_writes else field.default
    return Cell(field.type.lattice.prefix + name, read, unwritten)


def row_of(cells: Sequence[Cell], fields: Mapping[str, Any], id: Id) -> list[Any] | None:
    """None if the entity lacks a field that has no default."""
    row = []
    for key, read, value in cells:
        if key in fields and (held := fields[key].get(id)) is not None:
            value = read(held)
        if value is REQUIRED:
            return None
        row.append(value)
    return row
