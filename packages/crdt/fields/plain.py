"""The value of a custom field, which a board adds without a new type."""

from dataclasses import dataclass

from ..values import MAX_INT, MAX_ITEMS, TooLarge, Value
from .base import Choices, FieldType
from .text import Text


@dataclass(frozen=True)
class Plain(FieldType):
    """A boolean, a safe integer, a string, or one tuple of these."""

    holds_words = True

    text: Text

    def fault(self, value: object) -> str | None:
        if not isinstance(value, tuple):
            return self._scalar_fault(value)
        if len(value) > MAX_ITEMS:
            return TooLarge(f"must have at most {MAX_ITEMS} items, not {len(value):,}")
        return next(filter(None, map(self._scalar_fault, value)), None)

    def _scalar_fault(self, value: object) -> str | None:
        if isinstance(value, str):
            return self.text.fault(value)
        if value is None or (isinstance(value, int) and abs(value) <= MAX_INT):
            return None
        return "must be None, a boolean, an integer below 2^53, a string, or a flat tuple of these"

    def example(self, choices: Choices) -> Value:
        """Several of the examples only look equal, as 1 and True do."""
        examples: list[Value] = [1, True, 0, False, "", "1", -MAX_INT, (), (1,), (True,)]
        return choices.pick(examples)

    def words(self, value: Value) -> list[str]:
        items = value if isinstance(value, tuple) else (value,)
        return [item for item in items if isinstance(item, str)]
