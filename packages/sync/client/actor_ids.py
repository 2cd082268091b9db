"""Which actor each of a client's operations takes.

A dot names its actor, and everybody sees dots. So two operations share an actor only if it does no
harm to know that one person made both:

| Purpose | Its operations |
|---|---|
| "signed" | The writes and creations that carry their user's name. |
| `Writing` | The unsigned writes to one entity, or the splices of one text. |
| "single" | A vote, an unvote, an unsigned creation, or an unsigned change of several entities. |
| "signed_single" | A signed operation that `needs_own_actor`. An unsigned one is "single". |
| "command" | Commands. They are not kept in the outbox, and must leave no gap in it. |

docs/adr/0006-three-actors.md has the reasons.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from ...crdt.contributions import item_changes
from ...crdt.dots import Id
from ...crdt.operation import Operation
from ...schema import Schema


class Writing(NamedTuple):
    """The purpose of an actor that serves one entity, for as long as nothing here changes."""

    id: Id
    phase: str | None
    is_hidden: bool
    text: str | None = None
    """The field, if the actor types in a shared text."""
    signed: bool = False


Purpose: TypeAlias = Literal["signed", "single", "signed_single", "command"] | Writing


def is_signing(purpose: Purpose) -> bool:
    return purpose.signed if isinstance(purpose, Writing) else purpose.startswith("signed")


def needs_own_actor(operation: Operation, schema: Schema) -> bool:
    """Whether it adds to a set, or creates an entity that an older one may come to need.

    A removal may name an add that the server has yet to get, so nobody may guess an add's dot. And
    a restored server must get a list before the older card that has been moved into it, although it
    takes each actor's operations only in order.
    """
    if operation.made and schema.has_movable_needs:
        return True
    values = (write.value for write in operation.writes if write.id != operation.dot)
    return any(adds for value in values for adds, _, _ in item_changes(value))


class ActorIds:
    """One actor is drawn ahead, and goes to the next purpose that needs one.

    So an operation that is only tried out uses up nothing.
    """

    def __init__(self, new_actor: Callable[[], str]) -> None:
        self.used: set[str] = set()
        self._new_actor = new_actor
        self._spare = new_actor()
        self._next: dict[Purpose, tuple[str, int]] = {}

    def peek(self, purpose: Purpose) -> tuple[str, int]:
        """The actor and the counter of the next operation for this purpose."""
        return self._next.get(purpose) or (self._spare, 1)

    def advance(self, purpose: Purpose, counters: int = 1) -> None:
        actor, counter = self.peek(purpose)
        if purpose not in self._next:
            self.used.add(actor)
            self._spare = self._new_actor()
        if purpose not in ("single", "signed_single"):
            self._next[purpose] = actor, counter + counters

    def start_again(self) -> None:
        """From now on, each purpose has a new actor."""
        self._next.clear()
