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
from ...store.catalog import BoardInfo, create_board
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
    id, invites = await _successor_names(driver, user_secret) if wanted.successor else (None, {})

    def make(store: Store) -> BoardInfo:
        given = wanted.model_dump(exclude={"mode", "successor"})
        plan = new_board.plan(wanted.mode, None, given, template)
        content = plan.deltas, plan.schema, metadata, template.sources
        return create_board(store, plan.settings, id, *content, invites)

    return await driver.backend.run(make, driver.backend.store)


async def successor_of(
    rooms: Rooms, driver: RoomDriver, user_secret: str | None
) -> StartedBoard | None:
    id, invites = await _successor_names(driver, user_secret)
    try:
        access = (await rooms.outline(id)).access
    except UnknownBoard:
        return None
    is_starter = access.role_of(from_invite(id, invites.get("owner"), user_secret or "", None))
    return StartedBoard(id=id, invites=invites if is_starter else {})


async def _successor_names(
    driver: RoomDriver, user_secret: str | None
) -> tuple[str, dict[str, str]]:
    """The successor's id, and the invite that it has if this user has started it."""
    key = await driver.read(lambda old: old.secret)
    id = hashlib.blake2s(key=key, digest_size=6, person=b"next").hexdigest()
    if not user_secret:
        return id, {}
    token = hashlib.blake2s(user_secret.encode(), key=key, digest_size=16, person=b"starter")
    return id, {"owner": token.hexdigest()}
