"""What a connected board raises."""

from ..crdt.ops import Params
from ..errors import DotboardError


class _Reasoned(DotboardError):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.reason})"


class Refused(_Reasoned):
    """The server refused a command or a question. `reason` is stable, `message` is for people."""


class Disconnected(_Reasoned):
    """The board could not be reached, or its connection has ended for good."""

    lost: tuple[Params, ...] = ()
    """If leaving the board has lost work: those operations, oldest first."""


class OutboxError(DotboardError):
    """The outbox file cannot be read or written, or is another board's."""

    lost: tuple[Params, ...] = ()
    """As for `Disconnected`."""


class LastingDialError(ConnectionError):
    """A failure to connect that waiting is unlikely to mend. It never reaches the application."""


class Redirected(LastingDialError):
    """The server pointed to another origin, which must not be given the user's secrets."""
