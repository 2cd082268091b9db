"""What the server last told a client about the board, apart from the board's content."""

from typing import Any

from pydantic import ConfigDict

from ...crdt.dots import Id
from ...protocol.client_messages import Resume
from ...protocol.server_messages import Status
from ...protocol.settings import Model, Phase, Role, Settings
from .events import Event


class ClientMetadata(Model):
    """The outbox file stores these fields by name."""

    model_config = ConfigDict(frozen=False)

    user: str | None = None
    role: Role = "viewer"
    settings: Settings = Settings()
    phase: Phase | None = None
    timer_ends_ms: int | None = None
    timer_paused_ms: int | None = None
    current: Id | None = None
    archived: bool = False
    authors: dict[str, str] = {}
    """The name of each actor's user, where the board shows authors."""
    withheld: tuple[Id, ...] = ()
    """This user's entities that are private, where the schema and the phase don't say so."""
    board_type: dict[str, Any] | None = None
    """The schema's data. While it is None, the client asks for a snapshot, which brings it."""
    steps: tuple[Any, ...] = ()
    """The steps of the board's upgrades. The confirmed state has the names of the last one."""
    resume: Resume | None = None
    """None until the first snapshot has come."""
    copy_role: Role | None = None
    """The role for which the copy at `resume` was sent, if the board has rules to read."""

    def apply_status(self, status: Status) -> list[Event]:
        """Take in a `status` message. Returns an event for each thing that it changed."""
        # A newer server may have settings that this client does not know.
        known = {k: v for k, v in status["settings"].items() if k in Settings.model_fields}
        settings, phase = Settings(**known), status["phase"]
        timer = status["timer_ends_ms"], status.get("timer_paused_ms")
        current, archived = status.get("current"), status.get("archived", False)

        events = []
        if settings != self.settings:
            events.append(Event("settings", settings))
        if phase != self.phase:
            events.append(Event("phase", phase))
        if timer != (self.timer_ends_ms, self.timer_paused_ms):
            events.append(Event("timer", status["timer_ends_ms"]))
        if current != self.current:
            events.append(Event("current", current))
        if archived != self.archived:
            events.append(Event("archived", archived))

        self.settings, self.phase, self.current, self.archived = settings, phase, current, archived
        self.timer_ends_ms, self.timer_paused_ms = timer
        if not settings.show_authors:
            self.authors = {}
        return events
