"""A group that a board might want."""

from dataclasses import dataclass

from ..crdt import ops
from ..crdt.dots import Id, Place


@dataclass(frozen=True, slots=True)
class Suggestion:
    """Loose items that are alike. Accept it with `board.do(suggestion.operation)`."""

    title: str  # words that the members share; empty if they have none
    members: tuple[Id, ...]  # oldest first
    kind: str  # the kind of the entity that would hold them
    values: dict[str, str | Place]  # that entity's fields: the title, and the first member's place
    field: str  # the members' reference to that entity

    @property
    def operation(self) -> ops.Together:
        """Makes the group and moves the members into it, as one step."""
        moves = [ops.Write(id, {self.field: ops.NEW}) for id in self.members]
        return ops.Together([ops.Create(self.kind, self.values), *moves])
