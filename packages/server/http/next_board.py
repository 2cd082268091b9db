"""The next board, which an owner or a facilitator starts from the one that they lead.

One of the boards that are started from a board may be its *successor*. The successor's id is made
from the old board's secret, so the old board finds it without storing anything, and the store
refuses a second one. Its first owner's invite is made from that secret and from its starter's, so
the starter gets it again on another device, and neither the store nor another user can work it out.
"""

import hashlib
from typing import Literal

from pydantic import field_validator
from typing_extensions import TypedDict

from ...protocol.settings import Columns, Model, Name
from ...schema.builtin import BUILT_IN
from ...store import Store
from ...store.base import StoreError, UnknownBoard
from ...store.catalog import BoardInfo, create_board, now_ms
from ...store.reading import reader
from ...sync.log.board_state import BoardState
from ...sync.policy.identity import from_invite
from .. import new_board
from ..driver import RoomDriver
from ..rooms import Rooms


class NextBoard(Model):
    """The body of `POST /boards/ID/next`. A setting that is left out stays as it was."""

    title: Name
    mode: Literal["retro", "open", "kanban", "whiteboard"] | None = None
    columns: Columns | None = None
    anonymous: bool | None = None
    show_authors: bool | None = None
    secret_ballot: bool | None = None
    successor: bool = False
    """Make it the old board's successor. If there is one already, nothing is made."""

    @field_validator("title")
    @classmethod
    def _is_not_blank(cls, title: str) -> str:
        if not title.strip():
            raise ValueError("the title must not be blank")
        return title


class StartedBoard(TypedDict):
    id: str
    invites: dict[str, str]
    """A new board's token for each role, or a successor's for its owner if the caller started it.

    There is none if the host has a login of its own.
    """


async def template_after(driver: RoomDriver) -> new_board.Template:
    """A board may have very many actions, so they are copied as a job that takes turns."""
    board, read = await driver.read(BoardState.copy), reader(driver.log, driver.id)
    template = await driver.budget.run("read", new_board.template_like, board, read)
    if driver.room.ended:  # the copy may hold the words of a user who has been erased meanwhile
        raise StoreError(f"board {driver.id!r} was closed while it was copied: try again")
    return template


async def start_after(driver: RoomDriver, wanted: NextBoard, user_secret: str | None) -> BoardInfo:
    """The new board keeps the old one's metadata, by which a host knows whose it is."""
    metadata, template = await driver.read(lambda old: old.metadata), await template_after(driver)
    if wanted.mode and "action" not in BUILT_IN[wanted.mode].kinds:
        template = template._replace(deltas=(), sources={})
    key, at_ms = await driver.read(lambda old: old.secret), now_ms()
    id = _successor_id(key) if wanted.successor else None
    invites = _starters_invites(key, at_ms, user_secret) if wanted.successor else {}

    def make(store: Store) -> BoardInfo:
        given = wanted.model_dump(exclude={"mode", "successor"})
        plan = new_board.plan(wanted.mode, None, given, template)
        content = plan.deltas, plan.schema, metadata, template.sources
        return create_board(store, plan.settings, id, *content, invites, at_ms)

    return await driver.backend.run(make, driver.backend.store)


async def successor_of(
    rooms: Rooms, driver: RoomDriver, user_secret: str | None
) -> StartedBoard | None:
    key = await driver.read(lambda old: old.secret)
    id = _successor_id(key)
    try:
        board = await rooms.outline(id)
    except UnknownBoard:
        return None
    invites = _starters_invites(key, board.created_ms, user_secret)
    who = from_invite(id, invites.get("owner"), user_secret or "", None)
    return StartedBoard(id=id, invites=invites if board.access.role_of(who) else {})


def _successor_id(key: bytes) -> str:
    return hashlib.blake2s(key=key, digest_size=6, person=b"next").hexdigest()


def _starters_invites(key: bytes, created_ms: int, user_secret: str | None) -> dict[str, str]:
    """The time counts too, so that a deleted successor's link does not open the next one."""
    if not user_secret:
        return {}
    text = f"{created_ms} {user_secret}".encode()
    return {"owner": hashlib.blake2s(text, key=key, digest_size=16, person=b"starter").hexdigest()}
