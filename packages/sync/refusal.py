"""Why the server does not accept an operation, a command or a question."""

from typing import NamedTuple

from ..crdt.errors import InvalidOperation, Oversized, UnknownTarget, WrongKind
from ..protocol.errors import ProtocolError
from ..protocol.server_messages import Reason


class Refusal(NamedTuple):
    reason: Reason | str
    """One of `Reason`. A newer server may give another string."""
    message: str


ARCHIVED = Refusal("archived", "the board is archived, and takes no changes")
KEY_REUSED = Refusal("key_reused", "this Idempotency-Key was used for other operations")
OVERTAKEN = Refusal("unavailable", "the board has changed since the request was checked")
# One text for a thing that is hidden and a thing that never was, so that nobody can probe.
UNKNOWN = Refusal("unknown_target", "the target is not on this board, or this user may not see it")


def refusal_for(error: ProtocolError | InvalidOperation) -> Refusal:
    if isinstance(error, UnknownTarget):
        return UNKNOWN._replace(message=f"{error.where}{UNKNOWN.message}")
    if isinstance(error, WrongKind):
        return Refusal("unknown_target", str(error))
    too_large = isinstance(error, Oversized) or getattr(error, "reason", "") == "too_large"
    return Refusal("too_large" if too_large else "invalid_shape", str(error))
