"""What the clients are told of each entry of the log, and which of them is told."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from ...crdt.dots import Id, actor_of
from ...crdt.state import State, ids_in
from ...protocol.frames import Parcel, pages
from ...protocol.server_messages import Authors, Ballot, ServerMessage, Status
from ...protocol.settings import Model
from ...schema import Schema
from ..log.board_state import Applied, BoardState
from ..log.entries import Accepted, LoggedRefusal
from ..policy.access_list import CloseInvites
from ..policy.visibility import sole_reader


class PagedState:
    """A large state on its way to clients. Each page is encoded once, however many get it."""

    def __init__(self, state: State, seq: int) -> None:
        """`state` is a copy, taken when the log was `seq` entries long."""
        self.seq = seq
        self._unpaged = pages(state)
        self._parcels: list[Parcel] = []

    def __iter__(self) -> Iterator[Parcel]:
        """A page is made when the first client asks for it."""
        for number in count():
            if number == len(self._parcels):
                if (page := next(self._unpaged, None)) is None:
                    return
                self._parcels.append(Parcel([{"type": "delta", "delta": page}]))
            yield self._parcels[number]


class Addressed(NamedTuple):
    message: ServerMessage
    only: str | None = None
    """The one user to tell. None is everybody."""


class Update(NamedTuple):
    """What is to be said of one entry, once it is committed."""

    seq: int
    messages: list[Addressed]
    disclosure: PagedState | None = None
    """The current state of what the entry disclosed, without withdrawn values. It may be large."""
    afterwards: Sequence[Addressed] = ()
    is_command: bool = False
    """A command may have changed who is let in."""


def addressed_to(user: str, messages: Sequence[Addressed]) -> list[ServerMessage]:
    return [message for message, only in messages if only in (None, user)]


def addressed_delta(board: BoardState, seq: int, delta: State) -> Addressed:
    """The delta of entry `seq`. An operation never mixes ids that have different readers."""
    reader = sole_reader(board.as_of(seq), ids_in(delta).pop())
    return Addressed({"type": "delta", "delta": delta}, reader)


def opening(board: BoardState, user: str, authors: Iterable[str]) -> list[ServerMessage]:
    """How the board stands, for a user who has just come."""
    own = _unimplied(board, board.hidden.intersection(board.secrets_of(user)))
    privacy = addressed_to(user, _privacy(board, own, True))
    ballot = [_ballot(board)] if board.has_secret_ballot else []
    return [_status(board), names_of(board, authors), *privacy, *ballot]


def update_for(applied: Applied, board: BoardState) -> Update:
    """Call it right after the board has applied the entry."""
    entry, event, seq = applied.entry, applied.entry.event, board.head.seq
    messages: list[Addressed] = []
    if applied.new_actor:
        messages.append(Addressed({"type": "actor", "actor": actor_of(entry.dot)}, entry.user))
    disclosure = PagedState(board.doc.part(applied.disclosed), seq) if applied.disclosed else None
    if not isinstance(event, Accepted):
        is_command = isinstance(event, Model | CloseInvites)
        return Update(seq, messages, disclosure, _changes(applied, board), is_command)

    delta = event.delta
    if any(map(board.names, applied.new_authors)):
        messages.append(Addressed(names_of(board, applied.new_authors)))
    messages.append(addressed_delta(board, seq, delta))
    if (delta.votes or delta.tombstones) and board.has_secret_ballot:
        messages.append(Addressed(_ballot(board)))
    if delta.entities and (made := board.hidden.intersection(delta.entities)):
        messages += _privacy(board, _unimplied(board, made), True)
    afterwards = _privacy(board, applied.disclosed, False) if disclosure else ()
    return Update(seq, messages, disclosure, afterwards)


def _changes(applied: Applied, board: BoardState) -> list[Addressed]:
    """What an entry that is no operation has changed about the board."""
    event, messages = applied.entry.event, list[Addressed]()
    if applied.was_reveal:
        shown = applied.disclosed & board.doc.entities.keys()
        told_before = [id for id in shown if not _is_of_private_kind(board, id)]
        messages += _privacy(board, told_before, False) + _privacy(board, board.hidden, True)
    if isinstance(event, LoggedRefusal):
        messages += _privacy(board, applied.disclosed, False)
    if isinstance(event, Schema):
        messages.append(Addressed({"type": "schema", "schema": event.data}))
    if applied.changed_status:
        messages.append(Addressed(_status(board)))
    if any(map(board.names, applied.new_authors)):
        messages.append(Addressed(names_of(board, applied.new_authors)))
    if applied.changed_status or isinstance(event, Schema):
        messages.append(Addressed(_ballot(board)))
    return messages


def names_of(board: BoardState, actors: Iterable[str]) -> Authors:
    shown, bindings = sorted(filter(board.names, actors)), board.actors.bindings
    return {"type": "authors", "names": {actor: bindings[actor].name for actor in shown}}


def _status(board: BoardState) -> Status:
    status: Status = {
        "type": "status",
        "settings": board.settings.model_dump(),
        "phase": board.phase,
        "timer_ends_ms": board.timer_ends_ms,
    }
    if board.timer_paused_ms is not None:
        status["timer_paused_ms"] = board.timer_paused_ms
    if board.current is not None:
        status["current"] = board.current
    return {**status, "archived": True} if board.archived else status


def _ballot(board: BoardState) -> Ballot:
    if not board.has_secret_ballot:
        return {"type": "ballot", "cast": None, "voters": None}
    voters = sum(count > 0 for count in board.votes_by_user.values())
    return {"type": "ballot", "cast": len(board.doc.votes), "voters": voters}


def _unimplied(board: BoardState, hidden: Iterable[Id]) -> Iterable[Id]:
    """Before the reveal, a client knows by itself that a private kind is hidden."""
    if not board.is_before_reveal:
        return hidden
    return [id for id in hidden if not _is_of_private_kind(board, id)]


def _is_of_private_kind(board: BoardState, id: Id) -> bool:
    return board.schema.kinds[board.doc.entities[id][0]].private


def _privacy(board: BoardState, ids: Iterable[Id], private: bool) -> list[Addressed]:
    by_author: defaultdict[str, list[Id]] = defaultdict(list)
    for id in sorted(ids):
        by_author[board.actors.bindings[actor_of(id)].user].append(id)
    return [
        Addressed({"type": "privacy", "ids": tuple(own), "private": private}, author)
        for author, own in by_author.items()
    ]


