"""A board as a file, for the HTTP routes. It is written in slices."""

from datetime import datetime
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
from ...sync.room.updates import authors_seen_by, names_of
from .. import questions
from ..driver import RoomDriver

MEDIA_TYPES = {"json": "application/json", "md": "text/markdown", "csv": "text/csv"}

_Copy: TypeAlias = tuple[int, Settings, Schema, State, dict[str, str]]


async def exported(
    driver: RoomDriver, who: Credentials, format: Any, at: int | datetime | None = None
) -> Response:
    """The board as it stands, or as it was at a sequence number or a time."""
    past = None if at is None else await questions.state_at(driver, who, Moment.of(at))

    def look(board: BoardState) -> _Copy:
        reader = board.reader(who)
        seq, state = past or (board.head.seq, board.state_for(reader))
        authors = names_of(board, authors_seen_by(board, reader))["names"]
        return seq, board.settings, board.schema, state, authors

    def write(copy: _Copy) -> tuple[int, bytes]:
        seq, settings, schema, state, authors = copy
        view = materialize(state, schema=schema)
        text = export_board(view, settings, format, authors=authors)
        pause()  # Freeing a large view is a long step of its own.
        return seq, text.encode()

    seq, text = await driver.compute(who.user, "read", look, write)
    return Response(text, headers={"Dotboard-Seq": str(seq)}, media_type=MEDIA_TYPES[format])
