"""Answers that need the index or the log. The socket and the HTTP routes both come here."""

from collections.abc import Iterable
from dataclasses import asdict

from ..crdt.dots import Id
from ..crdt.state import State
from ..protocol.answers import Revision
from ..protocol.client_messages import Question
from ..protocol.frames import pages
from ..store.reading import reader, records
from ..sync.policy.identity import Credentials
from ..sync.room import history
from ..sync.room.members import members_of, names_of_members
from .driver import RoomDriver
from .searching import search, suggest_groups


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
