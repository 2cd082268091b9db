"""Hands the operations of an HTTP request to a room, and waits for their answers."""

import asyncio
import time
from typing import Any

from ..protocol.frames import Parcel
from ..protocol.server_messages import Closing
from ..sync.effects import Ask, Consult
from ..sync.identity import Credentials, digest_of
from ..sync.ledger import Ledger
from ..sync.peer import Claim
from ..sync.submission import Submission
from .consulting import consult
from .outlet import Outlet
from .posted import Posted
from .proxy import submissions_for
from .room import Guest, Room
from .rooms import Rooms


class Unanswered(Exception):
    """Not every operation has its answer. The first ones may have been committed."""

    def __init__(self, message: str, reason: str = "unavailable") -> None:
        super().__init__(message)
        self.reason = reason


class _Mailbox(Outlet):
    """Takes what a connection would be sent, and the core's questions for the host."""

    def __init__(self, room: Room) -> None:
        super().__init__(True, room.backend.limits)
        self.items: asyncio.Queue[Any] = asyncio.Queue()

    def put(self, parcel: Parcel) -> None:
        for message in parcel.messages:
            self.items.put_nowait(message)

    def close(self, message: Closing) -> None:
        self.items.put_nowait(message)

    def ask(self, ask: Ask | Consult) -> None:
        self.items.put_nowait(ask)


async def call(
    rooms: Rooms, room: Room, who: Credentials, asked_at: float, posted: Posted, key: str | None
) -> list[dict[str, str]]:
    """For each operation, its `id`, or else a `reason` and a `message`."""
    mailbox, results = _Mailbox(room), list[dict[str, str]]()
    guest = Guest(mailbox, mailbox.ask, digest_of(who.user))

    def prepare(ledger: Ledger) -> tuple[Claim, list[Submission]]:
        """Making the deltas counts against the user's rate, so it takes half a core at most."""
        began = time.thread_time()
        prepared = submissions_for(who.user, posted, key, ledger)
        spent_s = time.thread_time() - began
        room.writes.charge(who.user, 2 * spent_s * room.backend.limits.ops_per_s)
        return prepared

    claim, submissions = await room.read(prepare)
    if room.failing or room.core.ended or rooms.closing:
        raise Unanswered("the board cannot be written to now")
    if rooms.is_outdated(who.user, asked_at):
        raise Unanswered("the login must be checked again")
    with room.hosting(guest):
        room.core.call(guest, who, claim, submissions, posted.size)
        room.kick()
        try:
            async with asyncio.timeout(room.backend.limits.send_timeout_s):
                while len(results) < len(submissions):
                    item = await mailbox.items.get()
                    if isinstance(item, Consult):
                        room.core.consulted(guest, await consult(room.core.hooks, item.petitions))
                        room.kick()
                    else:
                        results.append(_result(item))
        except TimeoutError:
            # Operations that still wait must not be applied after the caller has got an error.
            room.dismiss([guest])
            raise Unanswered("the store or the host did not answer in time") from None
    return results


def _result(message: Any) -> dict[str, str]:
    if message["type"] == "closing":
        raise Unanswered(message["message"], message["reason"])
    if message["type"] == "ack":
        return {"id": message["dot"]}
    return {"reason": message["reason"], "message": message["message"]}
