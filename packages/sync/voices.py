"""The actors that a client speaks with.

A dot names its actor, so votes have an actor of their own, which nothing ties to the one that
writes. Commands have a third: they are not kept in the outbox, and must leave no gap in it.
Splices have a fourth: a caret shows who typed them, and must not tell who wrote anything else.
"""

from collections import Counter
from collections.abc import Callable
from typing import Literal, TypeAlias

from ..crdt import ops

Voice: TypeAlias = Literal["write", "vote", "command", "splice"]


def voice_of(params: object) -> Voice:
    if isinstance(params, ops.Splice):
        return "splice"
    return "vote" if isinstance(params, ops.Vote | ops.Unvote) else "write"


class Voices:
    def __init__(self, new_actor: Callable[[], str]) -> None:
        self._new_actor = new_actor
        self._actors = {voice: new_actor() for voice in ("write", "vote", "command")}
        self._counters: Counter[Voice] = Counter()

    @property
    def actors(self) -> set[str]:
        return set(self._actors.values())

    def peek(self, voice: Voice) -> tuple[str, int]:
        """The actor and the counter of this voice's next word."""
        if voice not in self._actors:  # most clients never type in a text
            self._actors[voice] = self._new_actor()
        return self._actors[voice], self._counters[voice] + 1

    def advance(self, voice: Voice, counters: int = 1) -> None:
        self._counters[voice] += counters
