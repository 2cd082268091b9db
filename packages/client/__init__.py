"""An asyncio client that works offline, reconnects by itself, and keeps its outbox in a file."""

from ..crdt.fields.file import FileInfo
from ..protocol.answers import Activity, Member, Revision
from ..sync.client.events import Event, Person, Rejection
from ..sync.client.outbox import OutboxFull
from ..sync.client.undo import Reversal
from .board import Board, connect
from .connection import new_actor
from .errors import Disconnected, OutboxError, Refused

__all__ = [
    "Activity",
    "Board",
    "Disconnected",
    "Event",
    "FileInfo",
    "Member",
    "OutboxError",
    "OutboxFull",
    "Person",
    "Refused",
    "Rejection",
    "Reversal",
    "Revision",
    "connect",
    "new_actor",
]
