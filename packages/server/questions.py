"""Answers that need the index or the log. The socket and the HTTP routes both come here."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

from ..crdt.dots import Id
from ..crdt.fields import Field
from ..crdt.schema.parts import DELETED
from ..crdt.state import State
from ..pacing import paced
from ..protocol.answers import Activity, Moment, Revision
from ..protocol.client_messages import Question
from ..protocol.frames import pages
from ..store.reading import BoardLog
from ..sync.log.board_state import BoardState
from ..sync.policy.identity import Credentials
from ..sync.room import history
from ..sync.room.activity import Changes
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
    read = BoardLog(driver.log, driver.id).record

    def find(past: history.Past) -> list[Revision]:
        found = past.revisions(read, field, after)
        return list(map(past.as_json, found)) if as_json else found

    def past_of(board: BoardState) -> history.Past:
        # All kinds are asked, since the entity's own may be a secret.
        known = (name for kind in board.schema.kinds.values() for name in kind.fields)
        if field and not field.startswith("x.") and field not in (DELETED, *known):
            raise history.OutsideTheLog(f"no kind of this board has a field {field!r}")
        return history.Past(board, board.reader(who), id)

    return await driver.compute(who.user, "read", past_of, find)


async def state_at(driver: RoomDriver, who: Credentials, at: Moment) -> tuple[int, State]:
    """How long the log was then, and the board. Raises `OutsideTheLog`."""
    log = BoardLog(driver.log, driver.id)
    return await driver.compute(
        who.user,
        "read",
        lambda board: history.PastBoard(board, board.reader(who), log, at),
        lambda past: (past.seq, past.state()),
    )


async def changes(
    driver: RoomDriver, who: Credentials, after: int, limit: int
) -> tuple[list[Activity], int]:
    """As `Changes.after`, with the values as in a JSON export. Raises `OutsideTheLog`."""

    def find(changes: Changes) -> tuple[list[Activity], int]:
        found, seq = changes.after(after, limit)
        return [change.converted(changes.schema, _as_json) for change in paced(found)], seq

    return await driver.compute(who.user, "read", partial(_changes_of, driver, who), find)


async def activity(
    driver: RoomDriver, who: Credentials, before: int | None, limit: int, entity: Id | None
) -> list[Activity]:
    """As `Changes.before`, with the values as in a JSON export."""

    def find(changes: Changes) -> list[Activity]:
        found = changes.before(before, limit, entity)
        return [change.converted(changes.schema, _as_json) for change in paced(found)]

    return await driver.compute(who.user, "read", partial(_changes_of, driver, who), find)


def _changes_of(driver: RoomDriver, who: Credentials, board: BoardState) -> Changes:
    return Changes(board, board.reader(who), BoardLog(driver.log, driver.id), driver.past_values)


def _as_json(field: Field, stored: Any) -> Any:
    return stored if field.fault(stored) else field.to_json(field.decode(stored))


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
    if question["type"] == "activity":
        named = question.get("entities", question.get("entity"))
        asked = question.get("before"), question.get("limit", 50), named
        look = partial(_changes_of, driver, who)
        listed = await driver.compute(who.user, "read", look, lambda past: past.before(*asked))
        return (change._asdict() for change in listed)
    _, state = await state_at(driver, who, Moment(question.get("seq"), question.get("at_ms")))
    return pages(state)
