"""Answers that need the index or the log. The socket and the HTTP routes both come here."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

from ..crdt.dots import Id
from ..crdt.state import State
from ..errors import shown_id
from ..pacing import paced
from ..protocol.client_messages import Question
from ..protocol.errors import ProtocolError
from ..protocol.frames import pages
from ..protocol.old_clients import is_old, old_part
from ..search import Hit, SearchError, Suggestion, grouping
from ..search.boards import locate, position_of
from ..store.base import UnknownBoard
from ..store.catalog import is_board_id
from ..store.reading import reader, records
from ..sync.policy.members import members_of
from ..sync.room import history
from .driver import RoomDriver
from .rooms import Rooms


async def search(room: RoomDriver, user: str, query: str, limit: int, neighbours: int) -> list[Hit]:
    index = room.backend.index
    await room.upkeep.index()
    find = partial(index.search, query, limit=limit, neighbours=neighbours)
    hits = await room.compute(user, "search", lambda _: [room.id], find)
    return await room.read(partial(locate, hits))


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
    run = rooms.backend.turns.of(" ".join(sorted(ids))).run  # Together they count as one board.
    heads = await run("search", store.heads, ids)

    def lagging() -> list[str]:
        return [id for id in paced(heads) if index.position(id) != position_of(heads[id])]

    for id in await run("search", lagging):
        with passing_over(rooms, id):
            async with rooms.borrow(id, fresh=True) as room:
                await room.upkeep.index()
    find = partial(index.search, query, limit=limit, neighbours=neighbours)
    hits = await run("search", find, list(heads))
    located = []
    for id in {hit.board for hit in hits}:
        with passing_over(rooms, id):
            async with rooms.borrow(id, fresh=True) as room:
                located += await room.read(partial(locate, [h for h in hits if h.board == id]))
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


async def suggest_groups(room: RoomDriver, user: str) -> list[Suggestion]:
    index = room.backend.index
    await room.upkeep.index()
    suggest = partial(grouping.suggest_groups, index, room.id)
    return await room.compute(user, "read", grouping.loose_items, suggest)


async def revisions(
    room: RoomDriver, user: str, id: Id, field: str | None, after: int, for_old: bool = False
) -> list[history.Revision]:
    read = reader(room.backend.store, room.id)
    return await room.compute(
        user,
        "read",
        lambda board_state: history.Past(board_state, user, id, for_old),
        lambda past: past.revisions(read, field, after),
    )


async def state_at(room: RoomDriver, user: str, seq: int) -> State:
    seq = min(seq, room.core.head.seq)
    log = records(room.backend.store, room.id, until=seq)
    check = partial(history.check_remembered, seq=seq)
    return await room.compute(user, "read", check, lambda _: history.state_at(log, user, seq))


async def answer(
    room: RoomDriver, user: str, question: Question, for_old: bool = False
) -> Iterable[object]:
    """The items of the answer, as they go on the wire. `for_old` is for a client of release 0.1."""
    kind_of = room.core.board.doc.kind_of
    if question["type"] == "search":
        limit, neighbours = question.get("limit", 10), question.get("neighbours", 0)
        hits = await search(room, user, question["query"], limit, neighbours)
        return [asdict(h) for h in hits if not for_old or is_old(kind_of(h.id), h.field)]
    if question["type"] == "suggest_groups":
        return [asdict(suggestion) for suggestion in await suggest_groups(room, user)]
    if question["type"] == "members":
        return [member._asdict() for member in await room.read(members_of)]
    if question["type"] == "history":
        field, after = question.get("field"), question.get("after", 0)
        found = await revisions(room, user, question["entity"], field, after, for_old)
        return [revision._asdict() for revision in found]
    past = pages(await state_at(room, user, question["seq"]))
    return (old_part(page, kind_of) for page in past) if for_old else past
