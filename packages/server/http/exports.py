"""A board as a file, for the HTTP routes. It is written in slices, and only while it is wanted."""

import asyncio
from typing import Any, TypeAlias

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from ...crdt import State, materialize
from ...exchange import export_board
from ...pacing import pause
from ...protocol.settings import Settings
from ...schema import Schema
from ...sync.log.board_state import BoardState
from ...sync.policy.identity import Credentials
from .. import questions
from ..driver import RoomDriver

MEDIA_TYPES = {"json": "application/json", "md": "text/markdown", "csv": "text/csv"}

_Copy: TypeAlias = tuple[int, Settings, Schema, State]


async def exported(
    request: Request, driver: RoomDriver, who: Credentials, format: str, at: int | None = None
) -> Response:
    """The board as it stands, or as it was at a sequence number.

    Raises `ClientDisconnect` if the caller leaves first, and the work then stops.
    """
    work = asyncio.create_task(_export(driver, who, format, at))
    leaving = asyncio.create_task(_until_gone(request))
    try:
        await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not work.done():
            raise ClientDisconnect
        return work.result()
    finally:
        work.cancel()
        leaving.cancel()


async def _until_gone(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _export(driver: RoomDriver, who: Credentials, format: Any, at: int | None) -> Response:
    seq = driver.room.head.seq if at is None else min(driver.room.head.seq, at)
    past = None if at is None else await questions.state_at(driver, who, seq)

    def look(board_state: BoardState) -> _Copy:
        if past is None:
            return (
                board_state.head.seq,
                board_state.settings,
                board_state.schema,
                board_state.state_for(board_state.reader(who)),
            )
        return seq, board_state.settings, board_state.schema, past

    def write(copy: _Copy) -> tuple[int, bytes]:
        seq, settings, schema, state = copy
        view = materialize(state, schema=schema)
        text = export_board(view, settings, format)
        pause()  # Freeing a large view is a long step of its own.
        return seq, text.encode()

    seq, text = await driver.compute(who.user, "read", look, write)
    return Response(text, headers={"Dotboard-Seq": str(seq)}, media_type=MEDIA_TYPES[format])
