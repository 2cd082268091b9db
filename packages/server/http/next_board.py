"""The next board, which an owner or a facilitator starts from the one that they lead."""

from typing import Literal

from pydantic import field_validator

from ...protocol.settings import Columns, Model, Name
from ...schema.builtin import BUILT_IN
from ...store import Store
from ...store.base import StoreError
from ...store.catalog import BoardInfo, create_board
from ...store.reading import reader
from ...sync.log.board_state import BoardState
from .. import new_board
from ..driver import RoomDriver


class NextBoard(Model):
    """The body of `POST /boards/ID/next`. A setting that is left out stays as it was."""

    title: Name
    mode: Literal["retro", "open", "kanban", "whiteboard"] | None = None
    columns: Columns | None = None
    anonymous: bool | None = None
    show_authors: bool | None = None
    secret_ballot: bool | None = None

    @field_validator("title")
    @classmethod
    def _is_not_blank(cls, title: str) -> str:
        if not title.strip():
            raise ValueError("the title must not be blank")
        return title


async def template_after(driver: RoomDriver) -> new_board.Template:
    """A board may have very many actions, so they are copied as a job that takes turns."""
    board, read = await driver.read(BoardState.copy), reader(driver.log, driver.id)
    template = await driver.budget.run("read", new_board.template_like, board, read)
    if driver.room.ended:  # the copy may hold the words of a user who has been erased meanwhile
        raise StoreError(f"board {driver.id!r} was closed while it was copied: try again")
    return template


async def start_after(driver: RoomDriver, wanted: NextBoard) -> BoardInfo:
    """The new board keeps the old one's metadata, by which a host knows whose it is."""
    metadata, template = await driver.read(lambda old: old.metadata), await template_after(driver)
    if wanted.mode and "action" not in BUILT_IN[wanted.mode].kinds:
        template = template._replace(deltas=(), sources={})

    def make(store: Store) -> BoardInfo:
        plan = new_board.plan(wanted.mode, None, wanted.model_dump(exclude={"mode"}), template)
        content = plan.deltas, plan.schema, metadata, template.sources
        return create_board(store, plan.settings, None, *content)

    return await driver.backend.run(make, driver.backend.store)
