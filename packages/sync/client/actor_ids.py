"""The actors that a client speaks with.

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


class TextVoice(NamedTuple):
    id: Id
    field: str
    phase: str | None
    is_private: bool


Voice: TypeAlias = Literal["write", "vote", "command", "splice"] | TextVoice


def voice_of(params: object) -> Voice:
    """The voice for these params. A client gives each text its own voice instead of "splice"."""
    if isinstance(params, ops.Splice):
        return "splice"
    return "vote" if isinstance(params, ops.Vote | ops.Unvote) else "write"


class Voices:
    def __init__(self, new_actor: Callable[[], str]) -> None:
        self._new_actor = new_actor
        self._actors: dict[Voice, str] = {v: new_actor() for v in ("write", "vote", "command")}
        self._counters: Counter[Voice] = Counter()

    def __contains__(self, voice: Voice) -> bool:
        return voice in self._actors

    @property
    def actors(self) -> set[str]:
        return set(self._actors.values())

    def peek(self, voice: Voice) -> tuple[str, int]:
        """The actor and the counter of this voice's next operation."""
        if voice not in self._actors:
            self._actors[voice] = self._new_actor()
        return self._actors[voice], self._counters[voice] + 1

    def advance(self, voice: Voice, counters: int = 1) -> None:
        self._counters[voice] += counters
