"""A whole number that everybody adds to."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..register import Entry
from ..values import MAX_INT
from .additive import Additive, Change, Entries, entry_of
from .base import Choices, FieldType
from .integer import SAFE_INTEGER


@dataclass(frozen=True)
class Counter(Additive):
    """A share is `(sum, by)`: the sum of its actor's increments, and the last of them."""

    tag = "counter"
    implied_default = 0
    operations = ("Increment",)

    @property
    def argument(self) -> FieldType:
        return SAFE_INTEGER

    def fault(self, value: object) -> str | None:
        return SAFE_INTEGER.fault(value)

    def example(self, choices: Choices) -> int:
        return choices.pick([1, 1, -1, 0, 7])

    def share_fault(self, share: object) -> str | None:
        if isinstance(share, tuple) and len(share) == 2 and not any(map(self.fault, share)):
            return None
        return "must be changed by increments whose sum is below 2^53 in size"

    def total(self, entries: Entries) -> int:
        """Only replicas without a server can go past the safe integers. They show the last one."""
        return max(-MAX_INT, min(_sum(entries), MAX_INT))

    def changes(self, share: Any) -> list[Change]:
        return [("Increment", share[1])]

    def first_changes(self, stored: int) -> list[Change]:
        return [("Increment", stored)]

    def share(self, entries: Entries, actor: str, counter: int, changes: Sequence[Change]) -> Any:
        by = sum(by for _, by in changes)
        return _sum_in(entry_of(entries, actor)) + by, by

    def follows(self, last: Entry | None, entry: Entry) -> bool:
        return bool(_sum_in(entry) - _sum_in(last) == entry[3][1])

    def total_fault(self, before: Entries, after: Entries) -> str | None:
        is_too_far = abs(_sum(after)) > max(MAX_INT, abs(_sum(before)))
        return "must stay below 2^53 in size" if is_too_far else None

    def inverses(self, entries: Entries, changes: Iterable[Change]) -> list[Change]:
        return [(name, -by) for name, by in changes if by]

    def rebased(self, share: Any, last: Entry | None, is_known: Callable[[str, int], bool]) -> Any:
        return share[0], share[0] - _sum_in(last)


def _sum_in(entry: Entry | None) -> int:
    return entry[3][0] if entry else 0


def _sum(entries: Entries) -> int:
    return sum(map(_sum_in, entries))
