"""Makes the deltas that a caller's client would have made, on the server's own copy of the board.

The dots come from the idempotency key and the board's secret. So a retry has the same dots as the
first try, in any process, and the log answers it as it answers a client's resend.
"""

import asyncio
import hashlib
import secrets
import time
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any

from ...crdt import ops
from ...crdt.doc import Doc
from ...crdt.dots import Clock, Id
from ...crdt.errors import InvalidOperation
from ...crdt.operation import check_limits
from ...crdt.performing import perform
from ...crdt.replacing import replacing_only
from ...crdt.state import State, only, subjects_of
from ...protocol.frames import Parcel
from ...protocol.packing import pack
from ...protocol.server_messages import Closing
from ...sync.client.actor_ids import voice_of
from ...sync.identity import Credentials, digest_of
from ...sync.log.board_state import BoardState
from ...sync.room.effects import Ask, Consult
from ...sync.room.session import Claim
from ...sync.room.submission import UNKNOWN, Submission, read_submission, refusal_for
from ..consulting import consult
from ..driver import Guest, RoomDriver
from ..rooms import Rooms
from ..send_queue import Outlet
from .operation_body import OperationsBody, RelativePlace, RequestedOperation


def submissions_for(
    user: str, body: OperationsBody, key: str | None, board_state: BoardState
) -> tuple[Claim, list[Submission]]:
    """Each operation is made on the result of those before it. The ledger is left as it was."""
    claim, dots = _dots(board_state.secret, user, body, key)
    submissions = []
    with _as_seen_by(user, board_state) as doc:
        for requested, (actor, counter) in zip(body.operations, dots, strict=True):
            clock, binding = doc.clock(actor, counter), board_state.actors.bindings.get(actor)
            if binding and counter <= binding.counter:  # A retry: the log already has the answer.
                submissions.append(Submission(clock.dot, UNKNOWN))
                continue
            try:
                delta = _delta(requested, doc, clock)
            except InvalidOperation as error:
                submissions.append(Submission(clock.dot, refusal_for(error)))
            else:
                submissions.append(
                    read_submission({"type": "op", "dot": clock.dot, "delta": delta})
                )
                doc.join(delta)
    return claim, submissions


@contextmanager
def _as_seen_by(user: str, board_state: BoardState) -> Iterator[Doc]:
    """Lend an engine that holds what this user may see. What is joined to it is undone after.

    If the user may see everything, this is the ledger's own engine. Otherwise it is the public
    engine with the user's secrets joined in, so the board is not copied for each request.

    Whatever is joined to it is taken back at the end.
    """
    own = board_state.secrets_of(user)
    sees_all = len(own) == len(board_state.hidden) + len(board_state.sealed)
    doc = board_state.doc if sees_all else board_state.public()
    doc.checkpoint()
    try:
        if not sees_all:
            doc.join(board_state.doc.part(own))
        yield doc
    finally:
        doc.roll_back()


def _dots(
    secret: bytes, user: str, body: OperationsBody, key: str | None
) -> tuple[Claim, list[tuple[str, int]]]:
    """The request's claim, and the actor and counter of each of its operations.

    Each voice (see `sync/voices.py`) gets an actor. The first actor's counters start at a hash of
    the body, so the log shows whether a key is used again with another body.
    """
    request = user, secrets.token_bytes(16) if key is None else key

    def digest(*parts: object) -> bytes:
        return hashlib.blake2s(pack((*request, *parts)), key=secret).digest()

    first = 1 if key is None else 1 + int.from_bytes(digest(body.content)[:6])
    voices = dict.fromkeys(voice_of(requested.params) for requested in body.operations)
    actors = {v: urlsafe_b64encode(digest(at)[:9]).decode() for at, v in enumerate(voices)}
    leading, dots = next(iter(actors.values())), []
    counters = dict.fromkeys(actors.values(), 1) | {leading: first}
    for params, _ in body.operations:
        actor, inserted = actors[voice_of(params)], getattr(params, "insert", "")
        dots.append((actor, counters[actor]))
        counters[actor] += max(len(inserted), 1) if isinstance(inserted, str) else 1
    return Claim(leading, range(first, counters[leading])), dots


def _delta(requested: RequestedOperation, doc: Doc, clock: Clock) -> State:
    def placed(value: Any) -> Any:
        if isinstance(value, RelativePlace):
            return doc.place(*value, clock)
        if isinstance(value, dict):
            return {name: placed(held) for name, held in value.items()}
        if isinstance(value, list):
            return list(map(placed, value))
        if isinstance(value, ops.Params):
            return replace(value, **{f.name: placed(getattr(value, f.name)) for f in fields(value)})
        return value

    state = doc.state
    delta = perform(state, placed(requested.params), clock)
    written: dict[str, dict[Id, Any]] = {}
    for id in subjects_of(delta):
        part = replacing_only(requested.replacing.get(id, ()), only(delta, [id]), state, doc.schema)
        for name, held in part.fields.items():
            written.setdefault(name, {}).update(held)
    return check_limits(delta._replace(fields=written))


# Hands the operations of an HTTP request to a room, and waits for their answers.


class Unanswered(Exception):
    """Not every operation has its answer. The first ones may have been committed."""

    def __init__(self, message: str, reason: str = "unavailable") -> None:
        super().__init__(message)
        self.reason = reason


class _Mailbox(Outlet):
    """Takes what a connection would be sent, and the core's questions for the host."""

    def __init__(self, room: RoomDriver) -> None:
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
    rooms: Rooms,
    room: RoomDriver,
    who: Credentials,
    asked_at: float,
    body: OperationsBody,
    key: str | None,
) -> list[dict[str, str]]:
    """For each operation, its `id`, or else a `reason` and a `message`."""
    mailbox, results = _Mailbox(room), list[dict[str, str]]()
    guest = Guest(mailbox, mailbox.ask, digest_of(who.user))

    def prepare(board_state: BoardState) -> tuple[Claim, list[Submission]]:
        """Making the deltas counts against the user's rate, so it takes half a core at most."""
        began = time.thread_time()
        prepared = submissions_for(who.user, body, key, board_state)
        spent_s = time.thread_time() - began
        room.writes.charge(who.user, 2 * spent_s * room.backend.limits.ops_per_s)
        return prepared

    claim, submissions = await room.read(prepare)
    if room.failing or room.core.ended or rooms.closing:
        raise Unanswered("the board cannot be written to now")
    if rooms.is_outdated(who.user, asked_at):
        raise Unanswered("the login must be checked again")
    with room.hosting(guest):
        room.core.call(guest, who, claim, submissions, body.size)
        room.kick()
        try:
            async with asyncio.timeout(room.backend.limits.send_timeout_s):
                while len(results) < len(submissions):
                    item = await mailbox.items.get()
                    if isinstance(item, Consult):
                        room.core.consulted(guest, await consult(room.core.hooks, item.requests))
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
