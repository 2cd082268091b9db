"""The actors that a client uses, one for each purpose.

A dot names its actor, so votes have an actor of their own, which nothing ties to the one that
writes. Commands have a third: they are not kept in the outbox, and must leave no gap in it.
A caret shows who typed a splice, and must not tell who wrote anything else. So each text has an
actor, and gets a new one when the phase changes or its entity is no longer private.
"""

from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from ...crdt import ops
from ...crdt.dots import Id


class Typing(NamedTuple):
    """The purpose of the actor that types in one text."""

    id: Id
    field: str
    phase: str | None
    is_hidden: bool


Purpose: TypeAlias = Literal["write", "vote", "command", "splice"] | Typing


def purpose_of(params: object) -> Purpose:
    """A client uses a `Typing` for each text in place of "splice"."""
    if isinstance(params, ops.Splice):
        return "splice"
    return "vote" if isinstance(params, ops.Vote | ops.Unvote) else "write"


class ActorIds:
    def __init__(self, new_actor: Callable[[], str]) -> None:
        self._new_actor = new_actor
        self._actors: dict[Purpose, str] = {p: new_actor() for p in ("write", "vote", "command")}
        self._counters: Counter[Purpose] = Counter()

    def __contains__(self, purpose: Purpose) -> bool:
        return purpose in self._actors

    @property
    def in_use(self) -> set[str]:
        return set(self._actors.values())

    def peek(self, purpose: Purpose) -> tuple[str, int]:
        """The actor and the counter of the next operation for this purpose."""
        if purpose not in self._actors:
            self._actors[purpose] = self._new_actor()
        return self._actors[purpose], self._counters[purpose] + 1

    def advance(self, purpose: Purpose, counters: int = 1) -> None:
        self._counters[purpose] += counters
