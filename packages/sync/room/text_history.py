"""The revisions of a text that merges by characters: one for each burst of typing.

A sitting ends at a pause, or when it has lasted long. Within a sitting, a new burst begins when
somebody joins in. So people who take turns get a revision each, and those who type at once share
one.
"""

from typing import NamedTuple

from ...crdt.fields.shared_text import Shown
from ...crdt.fugue.live import LiveText
from ...crdt.fugue.value import Characters

PAUSE_MS = 30_000
MAX_SITTING_MS = 600_000


class Burst(NamedTuple):
    """A burst of typing, with the text as its last splice left it."""

    seq: int
    at_ms: int
    text: Shown
    actors: tuple[str, ...]


class Bursts:
    def __init__(self, before: Characters) -> None:
        self._text = LiveText(before)
        self._seq = self._at_ms = self._began_ms = 0
        self._sitting: set[str] = set()
        self._typing: dict[str, None] = {}

    def add(self, seq: int, at_ms: int, delta: Characters) -> Burst | None:
        """Take a splice. If it begins a new burst, returns the burst that has ended."""
        runs, _, marks, _ = delta
        actors = dict.fromkeys([run[0] for run in runs] + [actor for actor, _ in marks])
        if at_ms - self._at_ms >= PAUSE_MS or at_ms - self._began_ms >= MAX_SITTING_MS:
            self._sitting, self._began_ms = set(), at_ms
        ended = None if self._sitting.issuperset(actors) else self.end()
        self._sitting.update(actors)
        self._typing |= actors
        self._seq, self._at_ms = seq, at_ms
        self._text.join(delta)
        return ended

    def end(self) -> Burst | None:
        actors, self._typing = tuple(self._typing), {}
        return Burst(self._seq, self._at_ms, Shown(self._text), actors) if actors else None
