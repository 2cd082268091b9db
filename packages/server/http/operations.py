"""Does the operations of an HTTP request, whose caller has no client.

A request is done in slices, so that it holds up no other board. The deltas of one slice are made
and then decided by the room, before those of the next are made. An atomic request is decided as one
transaction, once all its deltas are made.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from ...crdt.dots import actor_of
from ...protocol.client_messages import CommandMessage, Op
from ...protocol.commands import Command
from ...protocol.packing import pack
from ...protocol.server_messages import RefusalMessage
from ...sync.log.board_state import BoardState
from ...sync.policy.identity import Credentials, digest_of
from ...sync.refusal import OVERTAKEN
from ...sync.room.effects import Authorize, Close, Effect, Send
from ...sync.room.session import Claim, Message, transaction_of
from ..authorization import authorize
from ..driver import RoomDriver
from ..rooms import Rooms
from ..scheduler import SLICE_S
from ..throttle import ConnectionRate
from .deltas import CHANGED, DeltaMaker, RequestKey
from .operation_body import OperationsBody
from .preconditions import Field, Precondition

Result = TypeVar("Result")


class Unanswered(Exception):
    """Not every operation has its answer. The first ones may have been committed."""

    def __init__(self, message: str, reason: str = "unavailable") -> None:
        super().__init__(message)
        self.reason = reason


class OperationsRequest:
    """The I/O of a request's session. It collects what a connection would be sent."""

    def __init__(self, rooms: Rooms, driver: RoomDriver, who: Credentials, asked_at: float) -> None:
        """`asked_at` is the time before the caller's login was checked."""
        self.user_digest = digest_of(who.user)
        self._rooms, self._driver, self._who, self._asked_at = rooms, driver, who, asked_at
        self._rate = ConnectionRate(driver.writes, who.user, driver.wake)
        self._effects: asyncio.Queue[Effect] = asyncio.Queue()

    def deliver(self, effect: Effect) -> None:
        self._effects.put_nowait(effect)

    def check_pace(self) -> None:
        """A request has a deadline of its own."""

    def cut_backlog(self) -> None:
        """A request is sent nothing but its own answers."""

    async def run(
        self, body: OperationsBody, key: str | None, since: int | None
    ) -> list[dict[str, str]]:
        """For each operation, its `id`, or else a `reason` and a `message`."""
        return await self._in_session(self._run(body, key, since))

    async def command(self, command: Command, key: str | None) -> dict[str, str]:
        """The result of a command, in the form of an operation's."""
        request = await self._driver.read(partial(RequestKey, self._who, key))
        claim, dot = request.claim(pack(dumped := command.model_dump()))
        message: CommandMessage = {"type": "command", "dot": dot, "command": dumped}
        [result] = await self._in_session(self._submit(claim, [message]))
        return result

    async def _in_session(self, work: Awaitable[Result]) -> Result:
        with self._driver.hosting(self):
            try:
                async with asyncio.timeout(self._driver.backend.limits.send_timeout_s):
                    return await work
            except TimeoutError:
                # Operations that still wait must not be applied after the caller has got an error.
                self._driver.dismiss([self])
                raise Unanswered("the store or the host did not answer in time") from None

    async def _run(
        self, body: OperationsBody, key: str | None, since: int | None
    ) -> list[dict[str, str]]:
        driver, who, count = self._driver, self._who, len(body.operations)
        maker = await driver.read(partial(DeltaMaker, who, body, key))
        touched: list[set[Field]] = []
        precondition = None
        if since is not None:
            while len(touched) < count:
                touched += await self._slice(partial(maker.touched, len(touched)))
            precondition = Precondition(since, who, set[Field]().union(*touched), maker.actors)

        results: list[dict[str, str]] = []
        while len(results) < count:
            stale: set[int] = set()
            if precondition:
                await precondition.catch_up(driver)
                stale = {at for at, fields in enumerate(touched) if fields & precondition.changed}
            if stale and not await driver.read(maker.has_begun):
                raise Unanswered(CHANGED.message, CHANGED.reason)
            made: list[Op | RefusalMessage] = []
            while len(made) < (count if body.atomic else 1):
                made += await self._slice(
                    partial(maker.messages, len(results) + len(made), stale, made)
                )
            *messages, last = [transaction_of(made)] if body.atomic else made
            part, *later_parts = [last] if last["type"] == "transaction" else maker.in_parts(last)
            claim, note = maker.claim, [maker.key_note] if maker.key_note and not results else []
            if precondition:
                claim = claim._replace(is_overtaken=_before_the_first(precondition, claim))
            answers = (await self._submit(claim, [*note, *messages, part]))[len(note) :]
            for part in later_parts if len(answers) > len(messages) else ():
                if "id" in answers[-1]:
                    answers[-1:] = await self._submit(maker.claim, [part])
            results += answers
        return results

    async def _slice(self, work: Callable[[BoardState, Callable[[], bool]], Result]) -> Result:
        """The time counts against the user's rate, so that one user takes half a core at most."""
        driver = self._driver

        def timed(board: BoardState) -> Result:
            began = time.thread_time()
            result = work(board, lambda: time.thread_time() - began > 2 * SLICE_S)
            self._rate.charge(2 * (time.thread_time() - began) * driver.backend.limits.ops_per_s)
            return result

        async with driver.making_deltas:
            return await driver.read(timed)

    async def _submit(self, claim: Claim, messages: Sequence[Message]) -> list[dict[str, str]]:
        """The answers. They stop short if the room finds the request overtaken."""
        rooms, driver, results = self._rooms, self._driver, list[dict[str, str]]()
        if driver.is_failing or driver.room.ended or driver.room.is_read_only or rooms.closing:
            raise Unanswered("the board cannot be written to now")
        if rooms.logins.is_outdated(self._who.user, self._asked_at):
            raise Unanswered("the login must be checked again")
        driver.room.call(self, self._who, claim, messages, self._rate)
        driver.wake()
        due = sum(len(m["operations"]) if m["type"] == "transaction" else 1 for m in messages)
        while len(results) < due:
            match await self._effects.get():
                case Send(_, parcel):
                    results += map(_result, parcel.messages)
                case Authorize() as effect:
                    await authorize(driver, effect)
                case Close(_, message) if message["message"] == OVERTAKEN.message:
                    break
                case Close(_, message):
                    raise Unanswered(message["message"], message["reason"])
        return results


def _before_the_first(
    precondition: Precondition, claim: Claim
) -> Callable[[BoardState, str], bool]:
    """Only a slice's first new operation is checked. The later ones find its own writes."""
    first: list[str] = []

    def is_overtaken(board: BoardState, dot: str) -> bool:
        if not first and actor_of(dot) != claim.actor:
            first.append(dot)
        return first in ([], [dot]) and precondition.is_behind(board)

    return is_overtaken


def _result(answer: Any) -> dict[str, str]:
    if answer["type"] == "ack":
        return {"id": answer["dot"]}
    return {"reason": answer["reason"], "message": answer["message"]}
