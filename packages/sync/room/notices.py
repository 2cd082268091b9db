"""Who is told what of each entry of the log. This is where secrets are kept."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...crdt.dots import Id, actor_of
from ...protocol.server_messages import Authors, Ballot, ServerMessage, Status
from ...protocol.settings import Model
from ...schema import Schema
from ..log.board_state import Applied, BoardState
from ..log.entries import Accepted
from .snapshot_cache import Edition


class Notice(NamedTuple):
    message: ServerMessage
    only: str | None = None
    """The one user to tell. None is everybody."""


class News(NamedTuple):
    """What is to be said of one entry, once it is committed."""

    seq: int
    notices: list[Notice]
    disclosure: Edition | None = None
    """The current state of what the entry disclosed, without withdrawn values. It may be large."""
    afterwards: Sequence[Notice] = ()
    is_command: bool = False
    """A command may have changed who is let in."""


def addressed_to(user: str, notices: Sequence[Notice]) -> list[ServerMessage]:
    return [notice.message for notice in notices if notice.only in (None, user)]


def opening(board: BoardState, user: str, authors: Iterable[str]) -> list[ServerMessage]:
    """How the board stands, for a user who has just come."""
    own = _unimplied(board, board.hidden.intersection(board.secrets_of(user)))
    privacy = addressed_to(user, _privacy(board, own, True))
    ballot = [_ballot(board)] if board.seals_votes else []
    return [_status(board), names_of(board, authors), *privacy, *ballot]


def news_of(applied: Applied, board: BoardState) -> News:
    """Call it right after the ledger has applied the entry."""
    entry, only, seq = applied.entry, applied.only_for, board.head.seq
    event, notices = entry.event, list[Notice]()
    if applied.new_actor:
        notices.append(Notice({"type": "actor", "actor": actor_of(entry.dot)}, entry.user))
    if not isinstance(event, Accepted):
        return _news_of_other_entry(applied, board, notices)
    if applied.new_authors and board.shows_authors:
        notices.append(Notice(names_of(board, applied.new_authors)))
    notices.append(Notice({"type": "delta", "delta": event.delta}, only))
    if (event.delta.votes or event.delta.tombstones) and board.seals_votes:
        notices.append(Notice(_ballot(board)))
    if only is not None:
        made = board.hidden.intersection(event.delta.entities)
        notices += _privacy(board, _unimplied(board, made), True)
    if not applied.disclosed:
        return News(seq, notices)
    return News(
        seq, notices, _disclosure(applied, board), _privacy(board, applied.disclosed, False)
    )


def _news_of_other_entry(applied: Applied, board: BoardState, notices: list[Notice]) -> News:
    event, after = applied.entry.event, list[Notice]()
    if applied.was_reveal:
        shown = applied.disclosed & board.doc.entities.keys()
        told_before = [id for id in shown if not _is_of_private_kind(board, id)]
        after += _privacy(board, told_before, False) + _privacy(board, board.hidden, True)
    if isinstance(event, Schema):
        after.append(Notice({"type": "schema", "schema": event.data}))
    if applied.restated:
        after.append(Notice(_status(board)))
    if applied.new_authors:
        after.append(Notice(names_of(board, applied.new_authors)))
    if (applied.restated or isinstance(event, Schema)) and board.settings.secret_ballot:
        after.append(Notice(_ballot(board)))
    disclosure = _disclosure(applied, board) if applied.disclosed else None
    return News(board.head.seq, notices, disclosure, after, isinstance(event, Model))


def names_of(board: BoardState, actors: Iterable[str]) -> Authors:
    shown, bindings = sorted(actors) if board.shows_authors else [], board.actors.bindings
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
    return {"type": "ballot", "cast": len(board.doc.votes) if board.seals_votes else None}


def _disclosure(applied: Applied, board: BoardState) -> Edition:
    return Edition(board.doc.part(applied.disclosed), board.head.seq)


def _unimplied(board: BoardState, hidden: Iterable[Id]) -> Iterable[Id]:
    """Before the reveal, a client knows by itself that a private kind is hidden."""
    if not board.is_before_reveal:
        return hidden
    return [id for id in hidden if not _is_of_private_kind(board, id)]


def _is_of_private_kind(board: BoardState, id: Id) -> bool:
    return board.schema.kinds[board.doc.entities[id][0]].private


def _privacy(board: BoardState, ids: Iterable[Id], private: bool) -> list[Notice]:
    by_author: defaultdict[str, list[Id]] = defaultdict(list)
    for id in sorted(ids):
        by_author[board.actors.bindings[actor_of(id)].user].append(id)
    return [
        Notice({"type": "privacy", "ids": tuple(own), "private": private}, author)
        for author, own in by_author.items()
    ]
