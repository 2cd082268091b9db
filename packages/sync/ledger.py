"""All that a server knows of one board: the fold of its log.

`apply` is the only way in, whether an entry was just decided, read back after a restart, or written
by another process. It also says who is to be told what, so this is where secrets are kept.
"""

import copy
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

from ..crdt.dots import Id, actor_of, split_dot
from ..crdt.fields import DELETED
from ..crdt.horizon import horizon
from ..crdt.owned import OwnedState
from ..crdt.reader import winner
from ..crdt.state import State, ids_in, only
from ..protocol import commands
from ..protocol.client_messages import Resume
from ..protocol.frames import pages
from ..protocol.server_messages import Authors, ServerMessage, Status
from ..protocol.settings import Phase, Role, Settings
from .identity import NOBODY, Credentials
from .log import START, Accepted, Commanded, Created, Entry, Head, Record, check_link, to_entry

SERVER_ACTOR = "_server"


class Binding(NamedTuple):
    """An actor's user, and the last counter that was answered."""

    user: str
    name: str
    counter: int


class Notice(NamedTuple):
    message: ServerMessage
    only: str | None = None
    """The one user to tell. None is everybody."""


class Ledger:
    def __init__(self) -> None:
        self.head = START
        self.secret = b""
        self.settings = Settings()
        self.phase: Phase | None = None
        self.timer_ends_ms: int | None = None
        self.deleted = False
        self.invites: dict[str, Role] = {}
        self.grants: dict[str, Role | None] = {}
        self.actors = {SERVER_ACTOR: Binding(NOBODY, "", 0)}
        self.owned = OwnedState()
        self.lamport = 0
        self.votes_cast: Counter[str] = Counter()
        self.hidden: set[Id] = set()
        self.writers: set[str] = set()
        """The actors whose writes all have seen. An actor that only votes is never among them."""

    def copy(self) -> Self:
        twin = copy.copy(self)
        for name in ("invites", "grants", "actors", "owned", "votes_cast", "hidden", "writers"):
            setattr(twin, name, getattr(self, name).copy())
        return twin

    @property
    def state(self) -> State:
        """Borrowed, and with the hidden stickers in it."""
        return self.owned.current

    def role_of(self, who: Credentials) -> Role | None:
        """None if the user is not let in."""
        if who.user in self.grants:
            return self.grants[who.user]
        return who.role or self.invites.get(who.invite or "")

    def owner_of(self, dot: Id) -> str | None:
        binding = self.actors.get(actor_of(dot))
        return binding.user if binding else None

    def may_see(self, user: str | None, id: Id) -> bool:
        return id not in self.hidden or self.owner_of(id) == user

    def state_for(self, user: str | None) -> State:
        """A copy of what this user may see; for None, of what everybody may."""
        visible = self.owned.copy()
        visible.revert([id for id in self.hidden if not self.may_see(user, id)], State())
        return visible.current

    @property
    def shows_authors(self) -> bool:
        return self.settings.show_authors and self.phase != "collect"

    def status(self) -> Status:
        return {
            "type": "status",
            "settings": self.settings.model_dump(),
            "phase": self.phase,
            "timer_ends_ms": self.timer_ends_ms,
        }

    def authors(self, actors: set[str]) -> Authors:
        shown = sorted(actors) if self.shows_authors else []
        return {"type": "authors", "names": {actor: self.actors[actor].name for actor in shown}}

    def privacy(self, ids: Iterable[Id], private: bool) -> list[Notice]:
        """Tells each author which of these are theirs. Before the reveal that goes unsaid."""
        by_author: defaultdict[str, list[Id]] = defaultdict(list)
        for id in () if self.phase == "collect" else sorted(ids):
            by_author[self.actors[actor_of(id)].user].append(id)
        return [
            Notice({"type": "privacy", "ids": tuple(own), "private": private}, only=author)
            for author, own in by_author.items()
        ]

    def resume_token(self, head: Head) -> Resume:
        return head.seq, hashlib.blake2s(head.hash, key=self.secret, digest_size=8).hexdigest()

    def follow(self, record: Record) -> list[Notice]:
        """Apply a record from a store, once it is shown to be the next link of the chain."""
        check_link(record, self.head)
        return self.apply(to_entry(record), record.head)

    def apply(self, entry: Entry, head: Head) -> list[Notice]:
        self.head, event = head, entry.event
        if isinstance(event, Created):
            self.settings, self.secret = event.settings, event.secret
            self.invites = dict(event.invites)
            self.phase = "collect" if event.settings.mode == "retro" else None
            return []
        notices = self._answer(entry)
        if isinstance(event, Accepted):
            notices += self._accept(entry, event)
        elif isinstance(event, Commanded):
            notices += self._obey(event.command, entry.at_ms)
        return notices

    def _answer(self, entry: Entry) -> list[Notice]:
        actor, counter = split_dot(entry.dot)
        if known := self.actors.get(actor):
            self.actors[actor] = Binding(known.user, known.name, max(counter, known.counter))
            return []
        self.actors[actor] = Binding(entry.user, entry.name, counter)
        return [Notice({"type": "actor", "actor": actor}, only=entry.user)]

    def _accept(self, entry: Entry, event: Accepted) -> list[Notice]:
        delta = event.delta
        if delta.votes:
            self.votes_cast[entry.user] += 1
        for vote in delta.tombstones:
            if vote in self.state.votes:
                self.votes_cast[self.actors[actor_of(vote)].user] -= 1
        self.owned.join(delta)
        self.lamport = horizon(delta, "", 0, self.lamport)[1]

        notice = Notice({"type": "delta", "delta": delta})
        if event.hidden:
            self.hidden.update(delta.entities)
            return [notice._replace(only=entry.user), *self.privacy(delta.entities, True)]
        if not delta.fields:
            return [notice]
        if self.hidden and (restored := self.hidden & ids_in(delta)):
            return self._disclose(restored) + self.privacy(restored, False)
        return [*self._credit({actor_of(entry.dot)}), notice]

    def _disclose(self, ids: set[Id]) -> list[Notice]:
        """Others get these stickers as they now stand: compacted, without what was withdrawn."""
        self.hidden -= ids
        deltas = pages(only(self.state, sorted(ids)))
        credits = self._credit(set(map(actor_of, ids)))
        return credits + [Notice({"type": "delta", "delta": delta}) for delta in deltas]

    def _credit(self, actors: set[str]) -> list[Notice]:
        new = actors - self.writers
        self.writers |= new
        return [Notice(self.authors(new))] if new and self.shows_authors else []

    def _obey(self, command: commands.Command, at_ms: int) -> list[Notice]:
        before, showed_authors = self.status(), self.shows_authors
        notices = []
        match command:
            case commands.SetPhase(phase=phase):
                if self.phase == "collect" and phase != "collect":
                    trash = {id for id in self.hidden if winner(self.state, id, DELETED)}
                    self.phase = phase
                    notices = self.privacy(trash, True) + self._disclose(self.hidden - trash)
                self.phase = phase
            case commands.StartTimer(seconds=seconds):
                self.timer_ends_ms = at_ms + seconds * 1000
            case commands.StopTimer():
                self.timer_ends_ms = None
            case commands.Configure():
                changes = command.model_dump(exclude={"name"}, exclude_none=True)
                self.settings = self.settings.model_copy(update=changes)
            case commands.Grant(user=user, role=role):
                self.grants[user] = role
            case commands.AddInvite(role=role, digest=digest, replace=replace):
                if replace:
                    self._revoke_invites(role)
                self.invites[digest] = role
            case commands.RevokeInvites(role=role):
                self._revoke_invites(role)
            case commands.DeleteBoard():
                self.deleted = True
            case commands.ResetVotes():
                pass  # the server's own unvotes follow it in the log
        if self.status() != before:
            notices.append(Notice(self.status()))
        if self.shows_authors and not showed_authors:
            notices.append(Notice(self.authors(self.writers)))
        return notices

    def _revoke_invites(self, role: Role) -> None:
        self.invites = {digest: held for digest, held in self.invites.items() if held != role}
