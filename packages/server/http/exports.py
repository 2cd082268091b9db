"""A board as a file, for the HTTP routes. It is written in slices."""

from typing import Any, TypeAlias

from starlette.responses import Response

from ...crdt import State, materialize
from ...exchange import export_board
from ...pacing import pause
from ...protocol.answers import Moment
from ...protocol.settings import Settings
from ...schema import Schema
from ...sync.log.board_state import BoardState
from ...sync.policy.identity import Credentials
from .. import questions
from ..driver import RoomDriver

MEDIA_TYPES = {"json": "application/json", "md": "text/markdown", "csv": "text/csv"}

_Copy: TypeAlias = tuple[int, Settings, Schema, State]


async def exported(
    driver: RoomDriver, who: Credentials, format: Any, at: int | None = None
) -> Response:
    """The board as it stands, or as it was at a sequence number."""
    seq = driver.room.head.seq if at is None else min(driver.room.head.seq, at)
    past = None if at is None else (await questions.state_at(driver, who, Moment(seq)))[1]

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
