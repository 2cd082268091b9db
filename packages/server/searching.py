"""Searches and suggested groups. Each uses only what its caller may read."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from ..errors import shown_id
from ..pacing import paced
from ..protocol.errors import ProtocolError
from ..search import Hit, Index, SearchError, Suggestion, grouping
from ..search.boards import locate, position_of
from ..search.index import Readable, restricted_among, search_within
from ..store.base import StoreError, UnknownBoard
from ..store.catalog import is_board_id
from ..sync.log.board_state import BoardState
from ..sync.policy.audience import Reader
from ..sync.policy.identity import Credentials
from .driver import RoomDriver
from .rooms import Rooms


async def _index_for(driver: RoomDriver) -> Index:
    """The index, once it is up to date. That of a read-only room may still hold erased words."""
    index = driver.backend.index
    if driver.room.is_read_only:
        raise StoreError("the board cannot be searched until its log has been rewritten")
    await driver.maintenance.index()
    return index


def _reader(board: BoardState, who: Credentials | None) -> Reader:
    return board.reader(who) if who else Reader()


def _readable(
    driver: RoomDriver, who: Credentials | None, board: BoardState
) -> Callable[[], Readable]:
    return driver.maintenance.digests.readable(board, _reader(board, who))


def _located(hits: list[Hit], who: Credentials | None, board: BoardState) -> list[Hit]:
    return locate(hits, board, _reader(board, who))


async def search(
    driver: RoomDriver, who: Credentials, query: str, limit: int, neighbours: int
) -> list[Hit]:
    index = await _index_for(driver)

    def find(readable: Callable[[], Readable]) -> list[Hit]:
        return search_within(index, query, [driver.id], {driver.id: readable()}, limit, neighbours)

    hits = await driver.compute(who.user, "search", partial(_readable, driver, who), find)
    return await driver.read(partial(_located, hits, who))


async def admitting(
    rooms: Rooms, boards: Iterable[str], who: Credentials | None
) -> dict[str, Credentials | None]:
    """The boards that let this user in, for `search_boards`. None is let into all of them."""
    if isinstance(boards, str):
        raise SearchError(f"boards must be a list, such as [{boards!r}]")
    boards = list(boards)
    if strays := [board for board in boards if not isinstance(board, str)]:
        raise SearchError(f"a board's id is a string, not {shown_id(strays[0])}")
    callers = {}
    for id in filter(is_board_id, boards):
        with passing_over(rooms, id):
            if who:
                outline = await rooms.outline(id)
                if outline.access.role_of(who) not in outline.schema.all_roles:
                    continue
            callers[id] = who
    return callers


async def search_boards(
    rooms: Rooms, callers: Mapping[str, Credentials | None], query: str, limit: int, neighbours: int
) -> list[Hit]:
    """Search each board as its caller. None may read only what everybody may.

    A board is loaded only if its index is behind, it has rules to read, or it has a hit.
    """
    store, index, ids = rooms.backend.store, rooms.backend.index, list(callers)
    run = rooms.backend.scheduler.of(" ".join(sorted(ids))).run  # Together they count as one board.
    heads = await run("search", store.heads, ids)

    def lagging() -> list[str]:
        return [id for id in paced(heads) if index.position(id) != position_of(heads[id])]

    for id in await run("search", lagging):
        with passing_over(rooms, id):
            async with rooms.borrow(id, fresh=True) as driver:
                await driver.maintenance.index()
                if driver.room.is_read_only:
                    del heads[id]
    readable: dict[str, Readable] = {}
    for id in await run("search", restricted_among, index, list(heads)):
        with passing_over(rooms, id):
            async with rooms.borrow(id, fresh=True) as driver:
                work = await driver.read(partial(_readable, driver, callers[id]))
                readable[id] = await run("search", work)
    hits = await run("search", search_within, index, query, [*heads], readable, limit, neighbours)
    located = []
    for id in {hit.board for hit in hits}:
        with passing_over(rooms, id):
            async with rooms.borrow(id, fresh=True) as driver:
                own = [hit for hit in hits if hit.board == id]
                located += await driver.read(partial(_located, own, callers[id]))
    return sorted(located, key=lambda hit: (-hit.score, hit.board))


@contextmanager
def passing_over(rooms: Rooms, board: str) -> Iterator[None]:
    """A board that is gone, or whose log is damaged, must not fail a search of the others."""
    try:
        yield
    except UnknownBoard:
        pass
    except ProtocolError as error:
        rooms.backend.failed("search", board, error)


async def suggest_groups(driver: RoomDriver, who: Credentials) -> list[Suggestion]:
    index = await _index_for(driver)

    def look(board: BoardState) -> Callable[[], list[Suggestion]]:
        items = grouping.loose_items(board, board.reader(who))
        readable = _readable(driver, who, board)
        return lambda: grouping.suggest_groups(index, driver.id, items, readable())

    return await driver.compute(who.user, "read", look, lambda suggest: suggest())
