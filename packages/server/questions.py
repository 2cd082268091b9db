"""Answers that need the index or the log. The socket and the HTTP routes both come here."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

from ..crdt.dots import Id
from ..crdt.state import State
from ..protocol.client_messages import Question
from ..protocol.errors import ProtocolError
from ..protocol.frames import pages
from ..protocol.old_clients import is_old, old_part
from ..search import Hit, SearchError, Suggestion, grouping
from ..search.boards import locate, position_of
from ..store.base import UnknownBoard
from ..store.catalog import is_board_id
from ..store.reading import reader, records
from ..sync import history
from .room import Room
from .rooms import Rooms

_ENTRIES_PER_READ = 2_000  # replaying this many costs about as much as any other request
_ITEMS_PER_READ = 50  # and so does grouping this many


async def search(room: Room, query: str, limit: int, neighbours: int) -> list[Hit]:
    index = room.backend.index
    await room.upkeep.index()
    hits = await room.backend.reads.run(
        lambda: index.search(query, [room.id], limit=limit, neighbours=neighbours)
    )
    return await room.read(partial(locate, hits))


async def search_boards(
    rooms: Rooms, boards: Iterable[str], query: str, limit: int, neighbours: int
) -> list[Hit]:
    """Only boards that the index is behind on, and those that have a hit, are loaded."""
    if isinstance(boards, str):
        raise SearchError(f"boards must be a list, such as [{boards!r}]")
    store, index, run = rooms.backend.store, rooms.backend.index, rooms.backend.reads.run
    heads = await run(store.heads, list(filter(is_board_id, boards)))
    for id in await run(lambda: [b for b in heads if index.position(b) != position_of(heads[b])]):
        with passing_over(rooms, id):
            async with rooms.borrow(id, fresh=True) as room:
                await room.upkeep.index()
    hits = await run(lambda: index.search(query, list(heads), limit=limit, neighbours=neighbours))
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


async def suggest_groups(room: Room, user: str) -> list[Suggestion]:
    index = room.backend.index
    await room.upkeep.index()
    items = await room.read(grouping.loose_items)
    room.reads.charge(user, len(items) / _ITEMS_PER_READ)
    return await room.backend.reads.run(grouping.suggest_groups, index, room.id, items)


async def revisions(
    room: Room, user: str, id: Id, field: str | None, after: int, for_old: bool = False
) -> list[history.Revision]:
    past = await room.read(lambda ledger: history.Past(ledger, user, id, for_old))
    read = reader(room.backend.store, room.id)
    return await room.backend.reads.run(past.revisions, read, field, after)


async def state_at(room: Room, user: str, seq: int) -> State:
    seq = min(seq, room.core.head.seq)
    history.check_remembered(room.core.ledger, seq)
    room.reads.charge(user, seq / _ENTRIES_PER_READ)
    log = records(room.backend.store, room.id, until=seq)
    return await room.backend.reads.run(history.state_at, log, user, seq)


async def answer(
    room: Room, user: str, question: Question, for_old: bool = False
) -> Iterable[object]:
    """The items of the answer, as they go on the wire. `for_old` is for a client of release 0.1."""
    kind_of = room.core.ledger.engine.kind_of
    if question["type"] == "search":
        limit, neighbours = question.get("limit", 10), question.get("neighbours", 0)
        hits = await search(room, question["query"], limit, neighbours)
        return [asdict(h) for h in hits if not for_old or is_old(kind_of(h.id), h.field)]
    if question["type"] == "suggest_groups":
        return [asdict(suggestion) for suggestion in await suggest_groups(room, user)]
    if question["type"] == "history":
        field, after = question.get("field"), question.get("after", 0)
        found = await revisions(room, user, question["entity"], field, after, for_old)
        return [revision._asdict() for revision in found]
    past = pages(await state_at(room, user, question["seq"]))
    return (old_part(page, kind_of) for page in past) if for_old else past
