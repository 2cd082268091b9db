"""Answers that need the index or the log. The socket and the HTTP routes both come here."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

from ..crdt.dots import Id
from ..crdt.state import State
from ..errors import shown_id
from ..pacing import paced
from ..protocol.answers import Revision
from ..protocol.client_messages import Question
from ..protocol.errors import ProtocolError
from ..protocol.frames import pages
from ..search import Hit, Index, SearchError, Suggestion, grouping
from ..search.boards import locate, position_of
from ..store.base import StoreError, UnknownBoard
from ..store.catalog import is_board_id
from ..store.reading import reader, records
from ..sync.policy.identity import Credentials
from ..sync.room import history
from ..sync.room.members import members_of, names_of_members
from .driver import RoomDriver
from .rooms import Rooms


async def _index_for(driver: RoomDriver) -> Index:
    """The index, once it is up to date. That of a read-only room may still hold erased words."""
    index = driver.backend.index
    if driver.room.is_read_only:
        raise StoreError("the board cannot be searched until its log has been rewritten")
    await driver.maintenance.index()
    return index


async def search(
    driver: RoomDriver, who: Credentials, query: str, limit: int, neighbours: int
) -> list[Hit]:
    index = await _index_for(driver)
    find = partial(index.search, query, limit=limit, neighbours=neighbours)
    hits = await driver.compute(who.user, "search", lambda _: [driver.id], find)
    return await driver.read(partial(locate, hits))


async def search_boards(
    rooms: Rooms, boards: Iterable[str], query: str, limit: int, neighbours: int
) -> list[Hit]:
    """Search several boards. A board is loaded only if its index is behind, or it has a hit."""
    if isinstance(boards, str):
        raise SearchError(f"boards must be a list, such as [{boards!r}]")
    boards = list(boards)
    if strays := [board for board in boards if not isinstance(board, str)]:
        raise SearchError(f"a board's id is a string, not {shown_id(strays[0])}")
    store, index, ids = rooms.backend.store, rooms.backend.index, list(filter(is_board_id, boards))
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
    find = partial(index.search, query, limit=limit, neighbours=neighbours)
    hits = await run("search", find, list(heads))
    located = []
    for id in {hit.board for hit in hits}:
        with passing_over(rooms, id):
            async with rooms.borrow(id, fresh=True) as driver:
                located += await driver.read(partial(locate, [h for h in hits if h.board == id]))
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
    suggest = partial(grouping.suggest_groups, index, driver.id)
    return await driver.compute(who.user, "read", grouping.loose_items, suggest)


async def revisions(
    driver: RoomDriver,
    who: Credentials,
    id: Id,
    field: str | None,
    after: int,
    as_json: bool = False,
) -> list[Revision]:
    """The values are in their stored form, which a client decodes, or else as in a JSON export."""
    read = reader(driver.log, driver.id)

    def find(past: history.Past) -> list[Revision]:
        found = past.revisions(read, field, after)
        return list(map(past.as_json, found)) if as_json else found

    return await driver.compute(
        who.user,
        "read",
        lambda board: history.Past(board, board.reader(who), id),
        find,
    )


async def state_at(driver: RoomDriver, who: Credentials, seq: int) -> State:
    seq = min(seq, driver.room.head.seq)
    log = records(driver.log, driver.id, until=driver.room.head.seq)  # for a transaction's end
    return await driver.compute(
        who.user,
        "read",
        lambda board: history.PastBoard(board, board.reader(who), seq),
        lambda past: past.state(log),
    )


async def answer(driver: RoomDriver, who: Credentials, question: Question) -> Iterable[object]:
    """The items of the answer, as they go on the wire."""
    if question["type"] == "search":
        limit, neighbours = question.get("limit", 10), question.get("neighbours", 0)
        hits = await search(driver, who, question["query"], limit, neighbours)
        return [asdict(hit) for hit in hits]
    if question["type"] == "suggest_groups":
        return [asdict(suggestion) for suggestion in await suggest_groups(driver, who)]
    if question["type"] == "members":
        members = await driver.read(lambda board: members_of(board, board.reader(who)))
        return [member._asdict() for member in members]
    if question["type"] == "name_of":
        names = await driver.read(lambda board: names_of_members(board, board.reader(who)))
        return [name] if (name := names.get(question["user"])) else []
    if question["type"] == "closed_roles":
        return await driver.read(lambda board: board.access.closed_roles())
    if question["type"] == "history":
        field, after = question.get("field"), question.get("after", 0)
        found = await revisions(driver, who, question["entity"], field, after)
        return [revision._asdict() for revision in found]
    return pages(await state_at(driver, who, question["seq"]))
