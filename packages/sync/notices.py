"""Who is told what of each entry of the log. This is where secrets are kept."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..crdt.dots import Id, actor_of
from ..protocol.server_messages import Authors, Ballot, ServerMessage, Status
from ..protocol.settings import Model
from ..schema import Schema
from .applied import Applied
from .edition import Edition
from .ledger import Ledger
from .log import Accepted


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


def opening(ledger: Ledger, user: str, authors: Iterable[str]) -> list[ServerMessage]:
    """How the board stands, for a user who has just come."""
    own = _unimplied(ledger, ledger.hidden.intersection(ledger.secrets_of(user)))
    privacy = addressed_to(user, _privacy(ledger, own, True))
    ballot = [_ballot(ledger)] if ledger.seals_votes else []
    return [_status(ledger), names_of(ledger, authors), *privacy, *ballot]


def news_of(applied: Applied, ledger: Ledger) -> News:
    """Call it right after the ledger has applied the entry."""
    entry, only, seq = applied.entry, applied.only_for, ledger.head.seq
    event, notices = entry.event, list[Notice]()
    if applied.new_actor:
        notices.append(Notice({"type": "actor", "actor": actor_of(entry.dot)}, entry.user))
    if not isinstance(event, Accepted):
        return _news_of_other_entry(applied, ledger, notices)
    if applied.new_authors and ledger.shows_authors:
        notices.append(Notice(names_of(ledger, applied.new_authors)))
    notices.append(Notice({"type": "delta", "delta": event.delta}, only))
    if (event.delta.votes or event.delta.tombstones) and ledger.seals_votes:
        notices.append(Notice(_ballot(ledger)))
    if only is not None:
        made = ledger.hidden.intersection(event.delta.entities)
        notices += _privacy(ledger, _unimplied(ledger, made), True)
    if not applied.disclosed:
        return News(seq, notices)
    return News(
        seq, notices, _disclosure(applied, ledger), _privacy(ledger, applied.disclosed, False)
    )


def _news_of_other_entry(applied: Applied, ledger: Ledger, notices: list[Notice]) -> News:
    event, after = applied.entry.event, list[Notice]()
    if applied.was_reveal:
        shown = applied.disclosed & ledger.engine.entities.keys()
        told_before = [id for id in shown if not _is_of_private_kind(ledger, id)]
        after += _privacy(ledger, told_before, False) + _privacy(ledger, ledger.hidden, True)
    if isinstance(event, Schema):
        after.append(Notice({"type": "schema", "schema": event.data}))
    if applied.restated:
        after.append(Notice(_status(ledger)))
    if applied.new_authors:
        after.append(Notice(names_of(ledger, applied.new_authors)))
    if (applied.restated or isinstance(event, Schema)) and ledger.settings.secret_ballot:
        after.append(Notice(_ballot(ledger)))
    disclosure = _disclosure(applied, ledger) if applied.disclosed else None
    return News(ledger.head.seq, notices, disclosure, after, isinstance(event, Model))


def names_of(ledger: Ledger, actors: Iterable[str]) -> Authors:
    shown, bindings = sorted(actors) if ledger.shows_authors else [], ledger.actors.bindings
    return {"type": "authors", "names": {actor: bindings[actor].name for actor in shown}}


def _status(ledger: Ledger) -> Status:
    status: Status = {
        "type": "status",
        "settings": ledger.settings.model_dump(),
        "phase": ledger.phase,
        "timer_ends_ms": ledger.timer_ends_ms,
    }
    if ledger.timer_paused_ms is not None:
        status["timer_paused_ms"] = ledger.timer_paused_ms
    if ledger.current is not None:
        status["current"] = ledger.current
    return {**status, "archived": True} if ledger.archived else status


def _ballot(ledger: Ledger) -> Ballot:
    return {"type": "ballot", "cast": len(ledger.engine.votes) if ledger.seals_votes else None}


def _disclosure(applied: Applied, ledger: Ledger) -> Edition:
    return Edition(ledger.engine.part(applied.disclosed), ledger.head.seq)


def _unimplied(ledger: Ledger, hidden: Iterable[Id]) -> Iterable[Id]:
    """Before the reveal, a client knows by itself that a private kind is hidden."""
    if not ledger.is_before_reveal:
        return hidden
    return [id for id in hidden if not _is_of_private_kind(ledger, id)]


def _is_of_private_kind(ledger: Ledger, id: Id) -> bool:
    return ledger.schema.kinds[ledger.engine.entities[id][0]].private


def _privacy(ledger: Ledger, ids: Iterable[Id], private: bool) -> list[Notice]:
    by_author: defaultdict[str, list[Id]] = defaultdict(list)
    for id in sorted(ids):
        by_author[ledger.actors.bindings[actor_of(id)].user].append(id)
    return [
        Notice({"type": "privacy", "ids": tuple(own), "private": private}, author)
        for author, own in by_author.items()
    ]
