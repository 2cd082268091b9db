"""The actors that a client speaks with.

A dot names its actor, so votes have an actor of their own, which nothing ties to the one that
writes. Commands have a third: they are not kept in the outbox, and must leave no gap in it.
"""

from collections.abc import Callable
from typing import Literal, TypeAlias, get_args

from ..crdt import ops

Voice: TypeAlias = Literal["write", "vote", "command"]


def voice_of(params: object) -> Voice:
    return "vote" if isinstance(params, ops.Vote | ops.Unvote) else "write"


class Voices:
    def __init__(self, new_actor: Callable[[], str]) -> None:
        self._actors = {voice: new_actor() for voice in get_args(Voice)}
        self._counters = dict.fromkeys(get_args(Voice), 0)

    @property
    def actors(self) -> set[str]:
        return set(self._actors.values())

    def peek(self, voice: Voice) -> tuple[str, int]:
        """The actor and the counter of this voice's next word."""
        return self._actors[voice], self._counters[voice] + 1

    def advance(self, voice: Voice) -> None:
        self._counters[voice] += 1
