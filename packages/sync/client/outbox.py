"""What a client keeps across restarts. The core says what changed; its driver writes that down."""

from typing import Any, NamedTuple

from pydantic import ConfigDict

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.state import State
from ...protocol.client_messages import Resume
from ...protocol.settings import Model, Phase, Role, Settings
from ..refusal import Refusal

_MAX_DELTAS = 10_000  # past this many unsaved ones, the whole state is saved instead


class Standing(Model):
    """What the server last said of the board, and of this user's part in it."""

    model_config = ConfigDict(frozen=False)

    user: str | None = None
    role: Role = "viewer"
    settings: Settings = Settings()
    phase: Phase | None = None
    timer_ends_ms: int | None = None
    timer_paused_ms: int | None = None
    current: Id | None = None
    archived: bool = False
    actors: tuple[str, ...] = ()
    authors: dict[str, str] = {}
    withheld: tuple[Id, ...] = ()
    """This user's entities that are private, where the schema and the phase don't say so."""
    board_type: dict[str, Any] | None = None
    """The schema's data. None if the confirmed state may lack what release 0.1 cannot read."""
    resume: Resume | None = None
    """None until the first snapshot has come."""


class Unanswered(NamedTuple):
    """An operation in the outbox: pending, or refused and not yet dismissed."""

    delta: State
    refusal: Refusal | None = None
    draft: bool = False
    """The operation was made in private: see `drafts.py`."""


class Saved(NamedTuple):
    """All that a client keeps, or a change to it that must be written atomically."""

    standing: Standing | None
    """None if it has not changed, and then neither has the confirmed state."""
    confirmed: list[State]
    whole: bool
    """Whether `confirmed` replaces the stored state. Otherwise it is joined to it."""
    operations: dict[Id, Unanswered | None]
    """The operations in the order in which they were made. None removes an operation."""


class Journal:
    """What has changed since the last save. For a client with no outbox file, it keeps nothing."""

    def __init__(self, enabled: bool) -> None:
        self.held_back: set[Id] = set()
        """Operations that may not be sent yet, since they are not on disk."""
        self.failing = False
        """The outbox cannot be written, so operations leave without waiting for it."""
        self._enabled = enabled
        self._clear()

    def _clear(self) -> None:
        self._operations: dict[Id, Unanswered | None] = {}
        self._confirmed: list[State] = []
        self._standing = self._whole = False

    def operation(self, dot: Id, held: Unanswered | None) -> None:
        if self._enabled:
            self._operations[dot] = held
            if held and not (held.refusal or self.failing):
                self.held_back.add(dot)

    def is_unwritten(self, dot: Id) -> bool:
        """Whether no driver has been given this operation to write."""
        return not self._enabled or dot in self._operations

    def confirmed(self, deltas: list[State], whole: bool = False) -> None:
        """The standing has changed, and the confirmed state by these deltas, or wholly."""
        if self._enabled:
            self._standing = True
            self._whole |= whole or len(self._confirmed) > _MAX_DELTAS
            self._confirmed = [] if self._whole else self._confirmed + deltas

    def take(self, standing: Standing, confirmed: Doc) -> Saved | None:
        if not (self._standing or self._operations):
            return None
        change = Saved(
            standing.model_copy(update={"authors": dict(standing.authors)})
            if self._standing
            else None,
            [confirmed.value()] if self._whole else self._confirmed,
            self._whole,
            self._operations,
        )
        self._clear()
        return change
