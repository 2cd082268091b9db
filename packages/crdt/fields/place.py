"""Where an entity stands in the columns."""

import re
from dataclasses import dataclass

from ..values import COLUMN_PATTERN, KEY_PATTERN, column_fault, pattern_fault
from .base import Choices, Field, FieldType, NameOf, need

_key_fault = pattern_fault(KEY_PATTERN, "an order key (1 to 1,024 of 0-9 A-Z a-z, not ending in 0)")
_is_valid = re.compile(f"{COLUMN_PATTERN}/{KEY_PATTERN}").fullmatch


@dataclass(frozen=True)
class Place(FieldType):
    """A column's id and an order key.

    They are one value, so concurrent moves never mix the column of one with the key of the other.
    """

    tag = "place"
    is_place = True

    def check_field(self, field: Field) -> None:
        super().check_field(field)
        need(not field.keeps_variants, "a Place cannot keep variants")

    def fault(self, value: object) -> str | None:
        if not (isinstance(value, tuple) and len(value) == 2):
            return (
                "must be a tuple of a column id and an order key, such as `place` gives"
                ' (over HTTP, {"column": ID})'
            )
        column, key = value
        if type(column) is str is type(key) and _is_valid(f"{column}/{key}"):
            return None  # one match in place of two, since every item of a board is checked
        return column_fault(column) or _key_fault(key)

    def example(self, choices: Choices) -> tuple[str, str]:
        """The order keys often tie, or begin with one another."""
        return choices.column(), choices.pick(["V", "V1", "W", "a", "01"])

    def describe(self, value: object, name_of: NameOf) -> None:
        """An outline shows a place by where it lists the entity."""
