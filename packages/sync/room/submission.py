"""An operation or a command as a server has read it, before any board is asked."""

from typing import NamedTuple

from ...crdt.dots import Id
from ...crdt.errors import InvalidOperation, Oversized, UnknownTarget, WrongKind
from ...crdt.operation import Operation, read_operation
from ...protocol.client_messages import CommandMessage, DraftMark, Op, parse_command
from ...protocol.commands import Command
from ...protocol.errors import ProtocolError
from ...protocol.types import parse_state
from ..policy.permissions import Refusal

# One text for a thing that is hidden and a thing that never was, so that nobody can probe.
UNKNOWN = Refusal("unknown_target", "this board has nothing that the operation can apply to")


class Submission(NamedTuple):
    dot: Id
    content: Operation | Command | Refusal
    """A refusal, if what was sent has the shape of neither."""
    draft: DraftMark | None = None
    finished: tuple[Id, ...] = ()
    """The entities of a draft that are not in the trash, and that no later draft changes."""


def read_submission(message: Op | CommandMessage) -> Submission:
    dot = message["dot"]
    try:
        if message["type"] == "command":
            return Submission(dot, parse_command(message["command"]))
        operation = read_operation(parse_state(message["delta"]))
        if operation.dot != dot:
            raise ProtocolError("the delta has another dot than the message")
        return Submission(dot, operation, message.get("draft"), message.get("finished", ()))
    except (ProtocolError, InvalidOperation) as error:
        return Submission(dot, refusal_for(error))


def refusal_for(error: ProtocolError | InvalidOperation) -> Refusal:
    if isinstance(error, UnknownTarget):
        return UNKNOWN._replace(message=f"{error.where}{UNKNOWN.message}")
    if isinstance(error, WrongKind):
        return Refusal("unknown_target", str(error))
    too_large = isinstance(error, Oversized) or getattr(error, "reason", "") == "too_large"
    return Refusal("too_large" if too_large else "invalid_shape", str(error))
