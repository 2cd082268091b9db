"""Who is on a board, and what they show to the others. None of it is stored."""

from collections.abc import Iterable

from ..protocol.server_messages import Attendee
from .ledger import Ledger
from .peer import Peer

MAX_ATTENDEES = 500


def attendees(peers: Iterable[Peer], ledger: Ledger) -> tuple[Attendee, ...]:
    """While authors are hidden, what somebody edits would give them away, so it is left out."""
    people: dict[str, Attendee] = {}
    present = [(peer, peer.role) for peer in peers if peer.role and peer.is_listed]
    for peer, role in present[:MAX_ATTENDEES]:
        user, name, id = peer.who.user, peer.who.name, peer.editing
        person = people.setdefault(user, Attendee(user=user, name=name, role=role, editing=()))
        if ledger.shows_authors and id and id in ledger.engine.entities and id not in ledger.hidden:
            person["editing"] += (id,)
        if peer.data is not None:
            person["data"] = peer.data
    return tuple(people.values())
