"""Who is on a board, and what they show to the others. None of it is in the log."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from ...crdt.dots import Id, actor_of
from ...crdt.fugue.value import TEXT_PREFIX
from ...protocol.server_messages import Attendee
from ...protocol.types import Caret
from ..log.board_state import BoardState
from ..policy.audience import HOST
from ..policy.visibility import may_see
from .session import Session

MAX_ATTENDEES = 500


class Present(NamedTuple):
    own: tuple[Attendee, ...]
    """The people who are connected to this process."""
    all: tuple[Attendee, ...]


def together(
    own: Sequence[Attendee], others: Sequence[Attendee], board: BoardState
) -> tuple[Attendee, ...]:
    """One entry for each user. Another process may not know yet that authors are now hidden."""
    people = {person["user"]: person for person in own}
    for other in others[: MAX_ATTENDEES - len(own)]:
        known = people.get(other["user"])
        person = people[other["user"]] = (other | known) if known else other.copy()
        editing = [id for id in other["editing"] if shown_entity(id, board)]
        person["editing"] = (*(known["editing"] if known else ()), *editing)
        carets = [caret for caret in other.get("carets", ()) if passed_on(caret, board)]
        if "carets" in other:
            person["carets"] = (*(known.get("carets", ()) if known else ()), *carets)
    return tuple(people.values())


def shown_of(session: Session, board: BoardState) -> tuple[Id | None, Caret | None]:
    id, caret = shown_entity(session.editing, board), passed_on(session.caret, board)
    return (
        id if id and may_see(board, session.reader, id) else None,
        caret if caret and may_see(board, session.reader, caret[0]) else None,
    )


def entities_in(people: Iterable[Attendee]) -> set[Id]:
    return {
        id
        for person in people
        for id in (*person["editing"], *(caret[0] for caret in person.get("carets", ())))
    }


def without(people: Iterable[Attendee], ids: Container[Id]) -> tuple[Attendee, ...]:
    """The people as they are shown to a reader who may not see these entities."""
    shown = []
    for person in (person.copy() for person in people):
        person["editing"] = tuple(id for id in person["editing"] if id not in ids)
        if carets := tuple(caret for caret in person.pop("carets", ()) if caret[0] not in ids):
            person["carets"] = carets
        shown.append(person)
    return tuple(shown)


def shown_entity(id: Id | None, board: BoardState) -> Id | None:
    """Whoever edits an entity is likely its author, so that is told only of an author who shows."""
    if id is None or id not in board.doc.entities or not may_see(board, HOST, id):
        return None
    return id if board.names(actor_of(id)) else None


def attendees(sessions: Iterable[Session]) -> tuple[Attendee, ...]:
    people: dict[str, Attendee] = {}
    present = [
        (session, session.role) for session in sessions if session.role and session.is_listed
    ]
    for session, role in present[:MAX_ATTENDEES]:
        user, name, (id, caret) = session.who.user, session.who.name, session.shown
        person = people.setdefault(user, Attendee(user=user, name=name, role=role, editing=()))
        if id:
            person["editing"] += (id,)
        if session.data is not None:
            person["data"] = session.data
        if caret:
            person["carets"] = (*person.get("carets", ()), caret)
    return tuple(people.values())


def passed_on(caret: Caret | None, board: BoardState) -> Caret | None:
    """The caret, unless it would give an anonymous author away.

    It would in a text that was typed in private, and in one that only the author may type in.
    """
    if caret is None or not may_see(board, HOST, caret[0]):
        return None
    schema, kind, name = board.schema, board.doc.kind_of(caret[0]) or "", caret[1]
    if not (kind in schema.kinds and name in schema.kinds[kind].texts):
        return None
    if (caret[0], TEXT_PREFIX + name) in board.typed_in_private:
        return None
    rules = [rule for rule in schema.rules("write", kind) if rule.covers(name)]
    now = [r for r in rules if not r.own and (r.phases is None or board.phase in r.phases)]
    as_authors = (role for role in schema.all_roles if any(r.own and r.is_for(role) for r in rules))
    is_for_all = schema.allow is None or (
        now and all(any(r.is_for(role) and not r.paths for r in now) for role in as_authors)
    )
    return caret if is_for_all or shown_entity(caret[0], board) else None
