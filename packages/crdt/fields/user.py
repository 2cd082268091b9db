"""A person, such as a card's owner."""

from dataclasses import dataclass
from typing import Any

from ..values import MAX_NAME_LEN
from .base import Annotation, Choices, Field, FieldType, need
from .text import Text

_ID = Text(MAX_NAME_LEN)


@dataclass(frozen=True)
class User(FieldType):
    """A user's id. The user need not have been on the board. Erasing them clears the field."""

    tag = "user"
    annotation = Annotation("str", "string")
    implied_default = None
    holds_users = True
    is_convertible = False

    def check_field(self, field: Field) -> None:
        need(field.default is None, "the default of a User can only be None")
        super().check_field(field)

    def fault(self, value: object) -> str | None:
        if value and not _ID.fault(value):
            return None
        return f"must be a user's id, which is a string of 1 to {MAX_NAME_LEN} characters"

    def example(self, choices: Choices) -> str:
        return choices.pick(["ann", "bob", "\uff5a", "\U0001f600"])

    def users(self, stored: str) -> tuple[str, ...]:
        return (stored,)

    def without_user(self, stored: Any, user: str) -> Any:
        return None if stored == user else stored
