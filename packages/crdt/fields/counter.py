"""A whole number that everybody adds to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..contributions import Contributions
from ..register import Entry
from ..values import MAX_INT
from .additive import Additive, Change
from .base import Annotation, Choices, FieldType
from .integer import SAFE_INTEGER


@dataclass(frozen=True)
class Counter(Additive):
    """A contribution holds one operation's increment."""

    tag = "counter"
    annotation = Annotation("int", "number")
    implied_default = 0
    operations = ("Increment",)

    @property
    def argument(self) -> FieldType:
        return SAFE_INTEGER

    def fault(self, value: object) -> str | None:
        return SAFE_INTEGER.fault(value)

    def example(self, choices: Choices) -> int:
        return choices.pick([1, 1, -1, 0, 7])

    def total(self, contributions: Contributions) -> int:
        """Only replicas without a server can go past the safe integers. They show the last one."""
        return max(-MAX_INT, min(contributions.total, MAX_INT))

    def contribution(
        self, contributions: Contributions, changes: Sequence[Change], is_private: bool
    ) -> int:
        return sum(by for _, by in changes)

    def changes(self, value: int) -> list[Change]:
        return [("Increment", value)]

    def contribution_fault(self, contributions: Contributions, entry: Entry) -> str | None:
        is_too_far = abs(contributions.total + entry[3]) > max(MAX_INT, abs(contributions.total))
        return "must stay below 2^53 in size" if is_too_far else None

    def inverses(self, contributions: Contributions, changes: Iterable[Change]) -> list[Change]:
        return [(name, -by) for name, by in changes]
