"""Who is told what of each entry of the log. This is where secrets are kept."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..crdt.dots import Id, actor_of
from ..protocol.frames import pages
from ..protocol.server_messages import Authors, ServerMessage, Status
from ..protocol.settings import Model
from ..schema import Schema
from .ledger import Applied, Ledger
from .log import Accepted


class Notice(NamedTuple):
    message: ServerMessage
    only: str | None = None
    """The one user to tell. None is everybody."""


def addressed_to(user: str, notices: Sequence[Notice]) -> list[ServerMessage]:
    return [notice.message for notice in notices if notice.only in (None, user)]


class Herald:
    """Follows one ledger. Ask it for the notices of each entry, right after that is applied."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._told = self.status(), ledger.shows_authors

    def opening(self, user: str) -> list[ServerMessage]:
        """How the board stands, for a user who has just come."""
        ledger = self._ledger
        own = [id for id in self._unimplied(ledger.hidden) if ledger.owner_of(id) == user]
        privacy = addressed_to(user, self._privacy(own, True))
        return [self.status(), self._authors(ledger.writers), *privacy]

    def notices(self, applied: Applied) -> list[Notice]:
        entry, notices = applied.entry, list[Notice]()
        event = entry.event
        if applied.bound_actor:
            notices.append(Notice({"type": "actor", "actor": actor_of(entry.dot)}, entry.user))
        if applied.new_writers and self._ledger.shows_authors and not applied.was_reveal:
            notices.append(Notice(self._authors(applied.new_writers)))
        if isinstance(event, Accepted):
            only = entry.user if applied.in_private else None
            notices.append(Notice({"type": "delta", "delta": event.delta}, only))
            if only:
                made = self._ledger.hidden.intersection(event.delta.entities)
                notices += self._privacy(self._unimplied(made), True)
        if applied.disclosed or applied.was_reveal:
            notices += self._disclosure(applied)
        if isinstance(event, Schema):
            notices.append(Notice({"type": "schema", "schema": event.data}))
        if isinstance(event, Model | Schema):
            notices += self._restatement()
        return notices

    def status(self) -> Status:
        ledger = self._ledger
        return {
            "type": "status",
            "settings": ledger.settings.model_dump(),
            "phase": ledger.phase,
            "timer_ends_ms": ledger.timer_ends_ms,
        }

    def _restatement(self) -> list[Notice]:
        ledger, (status, showed_authors) = self._ledger, self._told
        self._told = self.status(), ledger.shows_authors
        notices = [Notice(self._told[0])] if self._told[0] != status else []
        if ledger.shows_authors and not showed_authors:
            notices.append(Notice(self._authors(ledger.writers)))
        return notices

    def _authors(self, actors: Iterable[str]) -> Authors:
        ledger = self._ledger
        shown = sorted(actors) if ledger.shows_authors else []
        return {"type": "authors", "names": {actor: ledger.actors[actor].name for actor in shown}}

    def _disclosure(self, applied: Applied) -> list[Notice]:
        """Others get the entities as they now stand: compacted, without what was withdrawn."""
        ledger, shown = self._ledger, sorted(applied.disclosed)
        notices = [Notice({"type": "delta", "delta": p}) for p in pages(ledger.engine.part(shown))]
        if not applied.was_reveal:
            return notices + self._privacy(shown, False)
        told_before = [id for id in shown if not self._is_of_private_kind(id)]
        return notices + self._privacy(told_before, False) + self._privacy(ledger.hidden, True)

    def _unimplied(self, hidden: Iterable[Id]) -> Iterable[Id]:
        """Before the reveal, a client knows by itself that a private kind is hidden."""
        if not self._ledger.is_before_reveal:
            return hidden
        return [id for id in hidden if not self._is_of_private_kind(id)]

    def _is_of_private_kind(self, id: Id) -> bool:
        engine = self._ledger.engine
        return engine.schema.kinds[engine.entities[id][0]].private

    def _privacy(self, ids: Iterable[Id], private: bool) -> list[Notice]:
        by_author: defaultdict[str, list[Id]] = defaultdict(list)
        for id in sorted(ids):
            by_author[self._ledger.actors[actor_of(id)].user].append(id)
        return [
            Notice({"type": "privacy", "ids": tuple(own), "private": private}, author)
            for author, own in by_author.items()
        ]
