"""Who is on a board, and what they show to the others. None of it is in the log."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..crdt.dots import Id
from ..protocol.server_messages import Attendee
from ..protocol.types import Caret
from .ledger import Ledger
from .peer import Peer

MAX_ATTENDEES = 500


class Present(NamedTuple):
    own: tuple[Attendee, ...]
    """The people who are connected to this process."""
    all: tuple[Attendee, ...]


def together(
    own: Sequence[Attendee], others: Sequence[Attendee], ledger: Ledger
) -> tuple[Attendee, ...]:
    """One entry for each user. Another process may not know yet that authors are now hidden."""
    people = {person["user"]: person for person in own}
    for other in others[: MAX_ATTENDEES - len(own)]:
        known = people.get(other["user"])
        person = people[other["user"]] = (other | known) if known else other.copy()
        editing = other["editing"] if ledger.shows_authors else ()
        person["editing"] = (*(known["editing"] if known else ()), *editing)
        carets = [caret for caret in other.get("carets", ()) if passed_on(caret, ledger)]
        if "carets" in other:
            person["carets"] = (*(known.get("carets", ()) if known else ()), *carets)
    return tuple(people.values())


def shown_of(peer: Peer, ledger: Ledger) -> tuple[Id | None, Caret | None]:
    """While authors are hidden, what somebody edits would give them away, so it is left out."""
    id = peer.editing
    shows = ledger.shows_authors and id in ledger.engine.entities and id not in ledger.hidden
    return id if shows else None, passed_on(peer.caret, ledger)


def attendees(peers: Iterable[Peer]) -> tuple[Attendee, ...]:
    people: dict[str, Attendee] = {}
    present = [(peer, peer.role) for peer in peers if peer.role and peer.is_listed]
    for peer, role in present[:MAX_ATTENDEES]:
        user, name, (id, caret) = peer.who.user, peer.who.name, peer.shown
        person = people.setdefault(user, Attendee(user=user, name=name, role=role, editing=()))
        if id:
            person["editing"] += (id,)
        if peer.data is not None:
            person["data"] = peer.data
        if caret:
            person["carets"] = (*person.get("carets", ()), caret)
    return tuple(people.values())


def passed_on(caret: Caret | None, ledger: Ledger) -> Caret | None:
    """While authors are hidden, a caret where only the author may type would give them away."""
    if caret is None or caret[0] in ledger.hidden:
        return None
    schema, kind, name = ledger.schema, ledger.engine.kind_of(caret[0]) or "", caret[1]
    if not (kind in schema.kinds and name in schema.kinds[kind].texts):
        return None
    is_for_all = schema.allow is None or any(
        rule.covers(name) and not rule.own and (rule.phases is None or ledger.phase in rule.phases)
        for rule in schema.rules("write", kind)
    )
    return caret if is_for_all or ledger.shows_authors else None
