"""Does the operations of an HTTP request, whose caller has no client.

The server makes the deltas that a client would have made, on its own copy of the board.

The dots come from the idempotency key and the board's secret. So a retry has the same dots as the
first try, in any process, and the log answers it as it answers a client's resend.
"""

import asyncio
import hashlib
import secrets
import time
from base64 import urlsafe_b64encode
from dataclasses import fields, replace
from typing import Any

from ...crdt import ops
from ...crdt.doc import Doc
from ...crdt.dots import Clock, Id
from ...crdt.errors import InvalidOperation
from ...crdt.performing import perform, replacing_only
from ...crdt.state import State, only, subjects_of
from ...crdt.validity import check_limits
from ...protocol.packing import pack
from ...protocol.server_messages import RefusalMessage
from ...sync.client.actor_ids import purpose_of
from ...sync.log.board_state import BoardState
from ...sync.policy.identity import Credentials, digest_of
from ...sync.refusal import UNKNOWN, Refusal, refusal_for
from ...sync.room.effects import Authorize, Close, Effect, Send
from ...sync.room.session import Claim, Message
from ..authorization import authorize
from ..driver import RoomDriver
from ..rooms import Rooms
from ..throttle import ConnectionRate
from .operation_body import OperationsBody, RelativePlace, RequestedOperation


class Unanswered(Exception):
    """Not every operation has its answer. The first ones may have been committed."""

    def __init__(self, message: str, reason: str = "unavailable") -> None:
        super().__init__(message)
        self.reason = reason


class _Request:
    """The I/O of a request's session. It collects what a connection would be sent."""

    def __init__(self, user: str) -> None:
        self.user_digest = digest_of(user)
        self.effects: asyncio.Queue[Effect] = asyncio.Queue()

    def deliver(self, effect: Effect) -> None:
        self.effects.put_nowait(effect)

    def check_pace(self) -> None:
        """A request has a deadline of its own."""


async def call(
    rooms: Rooms,
    driver: RoomDriver,
    who: Credentials,
    asked_at: float,
    body: OperationsBody,
    key: str | None,
) -> list[dict[str, str]]:
    """For each operation, its `id`, or else a `reason` and a `message`."""
    request, results, limits = _Request(who.user), list[dict[str, str]](), driver.backend.limits
    rate = ConnectionRate(driver.writes, who.user, driver.wake)

    def prepare(board: BoardState) -> tuple[Claim, list[Message]]:
        """Making the deltas counts against the user's rate, so it takes half a core at most."""
        began = time.thread_time()
        prepared = messages_for(who.user, body, key, board)
        rate.charge(2 * (time.thread_time() - began) * limits.ops_per_s)
        return prepared

    claim, messages = await driver.read(prepare)
    if driver.is_failing or driver.room.ended or rooms.closing:
        raise Unanswered("the board cannot be written to now")
    if rooms.logins.is_outdated(who.user, asked_at):
        raise Unanswered("the login must be checked again")
    with driver.hosting(request):
        driver.room.call(request, who, claim, messages, rate)
        driver.wake()
        try:
            async with asyncio.timeout(limits.send_timeout_s):
                while len(results) < len(messages):
                    match await request.effects.get():
                        case Send(_, parcel):
                            results += map(_result, parcel.messages)
                        case Authorize() as effect:
                            await authorize(driver, effect)
                        case Close(_, message):
                            raise Unanswered(message["message"], message["reason"])
        except TimeoutError:
            # Operations that still wait must not be applied after the caller has got an error.
            driver.dismiss([request])
            raise Unanswered("the store or the host did not answer in time") from None
    return results


def _result(answer: Any) -> dict[str, str]:
    if answer["type"] == "ack":
        return {"id": answer["dot"]}
    return {"reason": answer["reason"], "message": answer["message"]}


def messages_for(
    user: str, body: OperationsBody, key: str | None, board: BoardState
) -> tuple[Claim, list[Message]]:
    """Each operation is made on the result of those before it. The board is left as it was."""
    claim, dots = _dots(board.secret, user, body, key)
    messages: list[Message] = []
    with board.seen_by(user) as doc:
        for requested, (actor, counter) in zip(body.operations, dots, strict=True):
            clock, binding = doc.clock(actor, counter), board.actors.bindings.get(actor)
            if binding and counter <= binding.counter:  # A retry: the log already has the answer.
                messages.append(_refused(clock.dot, UNKNOWN))
                continue
            try:
                delta = _delta(requested, doc, clock)
            except InvalidOperation as error:
                messages.append(_refused(clock.dot, refusal_for(error)))
            else:
                messages.append({"type": "op", "dot": clock.dot, "delta": delta})
                doc.join(delta)
    return claim, messages


def _refused(dot: Id, refusal: Refusal) -> RefusalMessage:
    return {"type": "refused", "dot": dot, "reason": refusal.reason, "message": refusal.message}


def _dots(
    secret: bytes, user: str, body: OperationsBody, key: str | None
) -> tuple[Claim, list[tuple[str, int]]]:
    """The request's claim, and the actor and counter of each of its operations.

    Writes, votes and splices each get an actor, as in a client. The first actor's counters start
    at a hash of the body, so the log shows whether a key is used again with another body.
    """
    request = user, secrets.token_bytes(16) if key is None else key

    def digest(*parts: object) -> bytes:
        return hashlib.blake2s(pack((*request, *parts)), key=secret).digest()

    first = 1 if key is None else 1 + int.from_bytes(digest(body.content)[:6])
    purposes = dict.fromkeys(purpose_of(requested.params) for requested in body.operations)
    actors = {p: urlsafe_b64encode(digest(at)[:9]).decode() for at, p in enumerate(purposes)}
    leading, dots = next(iter(actors.values())), []
    counters = dict.fromkeys(actors.values(), 1) | {leading: first}
    for params, _ in body.operations:
        actor, inserted = actors[purpose_of(params)], getattr(params, "insert", "")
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
