"""One request: who sends it, whether a board lets them in, and whether they are still there."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, NoReturn, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request

from ...protocol.errors import from_validation
from ...protocol.limits import MAX_FRAME_BYTES
from ...sync.log.board_state import BoardState
from ...sync.policy.identity import Credentials
from ..authentication import Authenticator
from ..driver import RoomDriver
from ..rooms import Rooms
from .errors import Failure, Invalid, Outdated, Unauthorized, charge

Body = TypeVar("Body", bound=BaseModel)
Result = TypeVar("Result")

_FOLLOW_UP_COST = 0.1


class Call:
    """One request."""

    def __init__(
        self, request: Request, start: Callable[[], Awaitable[Rooms]], authenticator: Authenticator
    ) -> None:
        self.request, self._start, self._authenticator = request, start, authenticator
        self._rooms: Rooms | None = None

    async def rooms(self) -> Rooms:
        """They stay the same, so that a long request does not start a server that has stopped."""
        self._rooms = self._rooms or await self._start()
        return self._rooms

    @property
    def token(self) -> str | None:
        """A header of our own leaves `Authorization` free for a proxy's login."""
        headers = self.request.headers
        if own := headers.get("dotboard-token", "").strip():
            return own
        scheme, _, token = headers.get("authorization", "").partition(" ")
        return token.strip() if scheme.lower() == "bearer" else None

    @asynccontextmanager
    async def reading(
        self, board: str, is_follow_up: bool = False
    ) -> AsyncIterator[tuple[RoomDriver, Credentials]]:
        """`enter`, at the cost of one read. A follow-up costs less, and is never refused for that.

        A read may wait for its turn. So it fails if, by its end, the caller has been shut out or
        the room has ended.
        """
        async with self.enter(board) as (driver, who):
            if is_follow_up:
                driver.reads.charge(who.user, _FOLLOW_UP_COST)
            else:
                charge(driver.reads, who.user, 1)
            yield driver, who
            await driver.read(partial(_check_admitted, who))
            if driver.room.ended:
                raise Outdated

    @asynccontextmanager
    async def enter(self, board: str) -> AsyncIterator[tuple[RoomDriver, Credentials]]:
        """The board's room with all that is committed by now, and the caller, whom it admits."""
        who, rooms = await self._identify(board), await self.rooms()
        if not await rooms.may_admit(board, who):
            raise Unauthorized
        async with rooms.borrow(board, fresh=True) as driver:
            await driver.read(partial(_check_admitted, who))
            yield driver, who

    async def _identify(self, board: str) -> Credentials:
        token = self.token
        # Without a secret, all holders of an invite count as one user. The padding makes this
        # stand-in longer than any secret of a socket, so no socket can be that user.
        secret = self.request.headers.get("dotboard-secret") or (token and f"{token:#<256}")
        if who := await self._authenticator.identify(self.request, board, token, secret):
            return who
        raise Unauthorized

    async def body(self) -> bytes:
        body = bytearray()
        try:
            async with asyncio.timeout((await self.rooms()).backend.limits.hello_timeout_s):
                async for chunk in self.request.stream():
                    if len(body) + len(chunk) > MAX_FRAME_BYTES:
                        message = f"the body may be {MAX_FRAME_BYTES:,} bytes at most"
                        raise Failure(413, "too_large", message)
                    body += chunk
        except (TimeoutError, ClientDisconnect):
            raise Failure(408, "unavailable", "the body did not arrive in time") from None
        return bytes(body)

    async def json(self, model: type[Body]) -> Body:
        """A short body, checked."""
        try:
            return model.model_validate(from_json(await self.body()))
        except ValidationError as error:
            raise Invalid(str(from_validation("the body", error))) from None
        except ValueError:
            raise Invalid("the body must be JSON") from None

    async def while_wanted(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Raises `ClientDisconnect` if the caller leaves first, and the work then stops."""
        return await first_of(work, self._raise_when_gone())

    async def _raise_when_gone(self) -> NoReturn:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass
        raise ClientDisconnect


def _check_admitted(who: Credentials, board: BoardState) -> None:
    if (role := board.access.role_of(who)) is None:
        raise Unauthorized
    if fault := board.schema.role_fault(role):
        raise Unauthorized(fault)


async def first_of(*works: Coroutine[Any, Any, Result]) -> Result:
    """The outcome of the work that ends first. The others are stopped."""
    tasks = [asyncio.create_task(work) for work in works]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
