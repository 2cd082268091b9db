"""Where an entity stands: in a column, or in another entity."""

import re
from dataclasses import dataclass
from typing import Any, Self

from ..values import (
    COLUMN_PATTERN,
    KEY_PATTERN,
    column_fault,
    id_fault,
    is_id,
    pattern_fault,
)
from .base import Annotation, Choices, Field, FieldType, NameOf, need

_key_fault = pattern_fault(KEY_PATTERN, "an order key (1 to 1,024 of 0-9 A-Z a-z, not ending in 0)")
_is_valid = re.compile(f"{COLUMN_PATTERN}/{KEY_PATTERN}").fullmatch


@dataclass(frozen=True, init=False)
class Place(FieldType):
    """A parent and an order key. The parent is an entity of one of `kinds`, or else a column.

    With `columns=True` it may be either. Parent and key are one value, so concurrent moves never
    mix the parent of one with the key of the other.
    """

    tag = "place"
    annotation = Annotation("tuple[str, str]", "dotboard.Place")
    is_place = True
    is_convertible = False

    kinds: tuple[str, ...] = ()
    columns: bool | None = None

    def __init__(self, *kinds: str, columns: bool | None = None) -> None:
        object.__setattr__(self, "kinds", kinds)
        # What goes without saying is left out, so that one type has one form.
        object.__setattr__(self, "columns", None if columns is (not kinds) else columns)

    @classmethod
    def from_arguments(cls, **arguments: Any) -> Self:
        kinds = arguments.pop("kinds", ())
        return cls(*kinds if isinstance(kinds, tuple) else [kinds], **arguments)

    @property
    def target_kinds(self) -> tuple[str, ...]:
        return self.kinds

    @property
    def cascades(self) -> bool:
        return bool(self.kinds)

    @property
    def in_columns(self) -> bool:
        return bool(self.columns or not self.kinds)

    def check_field(self, field: Field) -> None:
        super().check_field(field)
        need(not field.keeps_variants, "a Place cannot keep variants")
        need(isinstance(self.columns, bool | None), "columns must be True or False")
        need(self.columns is not False, "a Place with no kinds can only be in the columns")
        is_in_entity = not self.fault(field.default) and self.targets(field.default)
        need(not is_in_entity, "the default of a Place cannot be in an entity")

    def fits_in(self, new: "Place") -> bool:
        """The kinds are compared elsewhere, since an upgrade may rename them."""
        return new.in_columns >= self.in_columns

    def fault(self, value: object) -> str | None:
        if not (isinstance(value, tuple) and len(value) == 2):
            what, key = ("a parent's", "parent") if self.kinds else ("a column", "column")
            return (
                f"must be a tuple of {what} id and an order key, such as `place` gives"
                f' (over HTTP, {{"{key}": ID}})'
            )
        parent, key = value
        if not self.kinds:
            if type(parent) is str is type(key) and _is_valid(f"{parent}/{key}"):
                return None  # one match in place of two, since every item of a board is checked
            return column_fault(parent) or _key_fault(key)
        if id_fault(parent) and (not self.columns or column_fault(parent)):
            where = "a column or in an entity" if self.columns else "an entity"
            return f"must be in {where} of kind {' or '.join(map(str, self.kinds))}"
        return _key_fault(key)

    def example(self, choices: Choices) -> tuple[str, str]:
        """The order keys often tie, or begin with one another."""
        is_nested = self.kinds and (not self.columns or choices.pick([False, True, True]))
        parent = choices.id(self.kinds) if is_nested else choices.column()
        return parent, choices.pick(["V", "V1", "W", "a", "01"])

    def targets(self, value: tuple[str, str]) -> tuple[str, ...]:
        return value[:1] if self.kinds and is_id(value[0]) else ()

    def retargeted(self, value: Any, old: str, new: str) -> Any:
        is_in_old = self.kinds and isinstance(value, tuple) and value[:1] == (old,)
        return (new, *value[1:]) if is_in_old else value

    def describe(self, value: tuple[str, str], name_of: NameOf) -> str | None:
        """An outline shows a column by where it lists the entity."""
        return name_of(value[0]) if self.targets(value) else None
