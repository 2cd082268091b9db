"""What is said of a board and of each entry of its log, and to whom."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Set
from typing import NamedTuple

from ...crdt.contributions import CONTRIBUTIONS, has_contributions
from ...crdt.dots import Id, actor_of
from ...crdt.state import State, ids_in, only
from ...protocol.server_messages import Authors, Ballot, ServerMessage, Status
from ...protocol.settings import Model
from ...schema import Schema
from ..log.board_state import Applied, BoardState
from ..log.entries import Accepted, LoggedRefusal, Upgrade
from ..policy.access_list import CloseInvites
from ..policy.audience import EVERYBODY, Audience, Group, Reader, only_user
from ..policy.visibility import audience_of, may_see, privacy_of


class Addressed(NamedTuple):
    message: ServerMessage
    audience: Audience = EVERYBODY


class Update(NamedTuple):
    """What is to be said of one entry, once it is committed."""

    seq: int
    messages: list[Addressed]
    delta: State | None
    """It is addressed later, since the rest of its transaction bears on who may see it."""
    privacy: Audience
    """Who could see its vote at the time. The ballot may have opened before the delta is sent."""
    new_authors: Set[str]
    disclosed: Set[Id]
    """Their readers are sent these entities and votes as they stand."""
    shifts: Mapping[Id, Audience]
    is_command: bool
    """A command or an upgrade may have changed who is let in, or what they may read."""


def update_for(applied: Applied, board: BoardState) -> Update:
    """Call it right after the board has applied the entry."""
    entry, event = applied.entry, applied.entry.event
    if isinstance(event, Accepted) and event.restoring:
        # Its entities are handed over whole, since they may be far more than one step can send.
        told, ids = [_your_actor(board, vote) for vote in event.recast], ids_in(event.delta)
        return Update(board.head.seq, told, None, EVERYBODY, set(), ids, applied.shifts, False)
    messages = [_your_actor(board, entry.dot)] if applied.new_actor else []
    delta = event.delta if isinstance(event, Accepted) else None
    if delta is None:
        messages += _changes(applied, board)
    elif (delta.votes or delta.tombstones) and board.has_secret_ballot:
        messages.append(Addressed(_ballot(board, board.doc.votes)))
    elif delta.entities and (made := board.hidden.intersection(delta.entities)):
        messages += _privacy(board, _unimplied(board, made), True)
    if delta is not None and applied.disclosed:
        messages += _privacy(board, applied.disclosed, False)
    is_command = delta is None and isinstance(event, Model | CloseInvites | Schema | Upgrade)
    effects = applied.new_authors, applied.disclosed, applied.shifts
    vote = next(iter(delta.votes or delta.tombstones), None) if delta else None
    privacy = privacy_of(board, vote) if vote else EVERYBODY
    return Update(board.head.seq, messages, delta, privacy, *effects, is_command)


def _your_actor(board: BoardState, dot: Id) -> Addressed:
    user = board.actors.bindings[actor := actor_of(dot)].user
    return Addressed({"type": "actor", "actor": actor}, only_user(user))


def _changes(applied: Applied, board: BoardState) -> list[Addressed]:
    """What an entry that is no operation has changed about the board."""
    event, messages = applied.entry.event, list[Addressed]()
    if applied.was_reveal:
        shown = applied.disclosed & board.doc.entities.keys()
        told_before = [id for id in shown if not _is_of_private_kind(board, id)]
        messages += _privacy(board, told_before, False) + _privacy(board, board.hidden, True)
    if isinstance(event, LoggedRefusal | Schema):
        messages += _privacy(board, applied.disclosed & board.doc.entities.keys(), False)
    if isinstance(event, Schema):
        messages.append(Addressed({"type": "schema", "schema": event.data}))
    if applied.changed_status:
        messages.append(Addressed(_status(board)))
    if applied.changed_status or isinstance(event, Schema):
        messages.append(Addressed(_ballot(board, board.doc.votes)))
    return messages


# Deltas


def addressed_deltas(board: BoardState, seq: int, delta: State) -> list[Addressed]:
    """The delta of entry `seq`, for those who have been able to see it from then until now."""
    since = board.as_of(seq)
    by_audience: dict[Audience, list[Id]] = {}
    for id in ids_in(delta):
        by_audience.setdefault(audience_of(since, id), []).append(id)
    if board.is_restricted and any(map(has_contributions, delta.fields)):
        delta = _without_removed_items(delta)
    if len(by_audience) == 1:
        return [Addressed({"type": "delta", "delta": delta}, *by_audience)]
    return [
        Addressed({"type": "delta", "delta": only(delta, sorted(ids))}, audience)
        for audience, ids in sorted(by_audience.items(), key=lambda pair: min(pair[1]))
    ]


def _without_removed_items(delta: State) -> State:
    """A late removal may name an item that had left its set before a reader gained access."""
    compact = {
        key: {id: CONTRIBUTIONS.compact(held) for id, held in table.items()}
        for key, table in delta.fields.items()
        if has_contributions(key)
    }
    return delta._replace(fields={**delta.fields, **compact})


# Authors


def names_of(board: BoardState, actors: Iterable[str]) -> Authors:
    shown, bindings = sorted(filter(board.names, actors)), board.actors.bindings
    return {"type": "authors", "names": {actor: bindings[actor].name for actor in shown}}


def addressed_names(board: BoardState, ids: Iterable[Id]) -> list[Addressed]:
    """The names of these entities' authors, each for those who may see what the author has made."""
    actors: defaultdict[Group, set[str]] = defaultdict(set)
    shown = (id for id in ids if id in board.doc.entities and not board.is_hidden(id))
    made = {(actor_of(id), audience_of(board, id)) for id in shown} if board.shows_authors else ()
    for actor, audience in made:
        for group in audience if board.names(actor) else ():
            actors[group].add(actor)
    return [
        Addressed(names_of(board, actors[group]), frozenset({group}))
        for group in sorted(actors, key=repr)
    ]


def authors_seen_by(board: BoardState, reader: Reader) -> Set[str]:
    """The actors that have made an entity which this reader may see, and which is not private."""
    if not (board.is_restricted and board.shows_authors):
        return board.actors.authors
    seen = (id for id in board.doc.entities if may_see(board, reader, id))
    return {actor_of(id) for id in seen if not board.is_hidden(id)}


# How the board stands


def opening(board: BoardState, reader: Reader, authors: Iterable[str]) -> list[ServerMessage]:
    """How the board stands, for a user who has just come."""
    own = _unimplied(board, board.hidden.intersection(board.hidden_of(reader.user)))
    privacy = [message for message, _ in _privacy(board, own, True)]
    status, ballot = Standing(board).told_to(reader)
    return [status, names_of(board, authors), *privacy, *([ballot] * board.has_secret_ballot)]


class Standing:
    """The status and the ballot, less what would tell of an entity that the reader cannot see."""

    def __init__(self, board: BoardState) -> None:
        self._board = board
        self._votes: defaultdict[Audience, list[Id]] = defaultdict(list)
        for vote in board.doc.votes if board.has_secret_ballot else ():
            self._votes[board.allowed(vote)].append(vote)

    def told_to(self, reader: Reader) -> tuple[Status, Ballot]:
        board = self._board
        status = _status(board)
        if board.current and not may_see(board, reader, board.current):
            del status["current"]
        seen = (votes for audience, votes in self._votes.items() if reader.is_in(audience))
        return status, _ballot(board, [vote for votes in seen for vote in votes])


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
    if board.vote_resets:
        status["vote_resets"] = board.vote_resets
    return {**status, "archived": True} if board.archived else status


def _ballot(board: BoardState, votes: Collection[Id]) -> Ballot:
    if not board.has_secret_ballot:
        return {"type": "ballot", "cast": None, "voters": None}
    if len(votes) == len(board.doc.votes):
        voters = sum(count > 0 for count in board.votes_by_user.values())
    else:
        voters = len(set(map(board.author_of, votes)))
    return {"type": "ballot", "cast": len(votes), "voters": voters}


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
        Addressed({"type": "privacy", "ids": tuple(own), "private": private}, only_user(author))
        for author, own in by_author.items()
    ]
