"""All that a server knows of one board: the fold of its log.

`apply` is the only way in, whether an entry was just decided, read back after a restart, or written
by another process. Who is told of an entry is for `notices.py` to say.
"""

import copy
import hashlib
from collections import Counter
from collections.abc import Set
from functools import partial
from typing import NamedTuple, Self

from ..crdt.dots import Id, actor_of, split_dot
from ..crdt.engine import Engine
from ..crdt.state import State, subjects_of
from ..protocol import commands
from ..protocol.client_messages import Resume
from ..protocol.settings import Model, Phase, Role, Settings
from ..schema import Schema
from ..schema.builtin import BUILT_IN
from .identity import NOBODY, Credentials
from .log import START, Accepted, Created, Entry, Head, Record, Spacer, check_link, to_entry
from .permissions import Seat
from .secrecy import showable, targets_of

SERVER_ACTOR = "_server"


class Binding(NamedTuple):
    """An actor's user, and the last counter that was answered."""

    user: str
    name: str
    counter: int


class Applied(NamedTuple):
    """An entry, and what it did beyond what it says."""

    entry: Entry
    bound_actor: bool = False
    """It was the first of its actor's."""
    in_private: bool = False
    """It wrote to hidden entities."""
    disclosed: Set[Id] = frozenset()
    """These entities were hidden, and no longer are."""
    new_writers: Set[str] = frozenset()
    was_reveal: bool = False


class Ledger:
    def __init__(self) -> None:
        self.head = START
        self.secret = b""
        self.settings = Settings()
        self.stored_schema: Schema | None = None
        """None if the board has the built-in type of its mode, and so gains what that gains."""
        self.phase: Phase | None = None
        self.timer_ends_ms: int | None = None
        self.deleted = False
        self.invites: dict[str, Role] = {}
        self.grants: dict[str, Role | None] = {}
        self.actors = {SERVER_ACTOR: Binding(NOBODY, "", 0)}
        self.engine = Engine()
        """The hidden entities are in it."""
        self.votes_cast: Counter[str] = Counter()
        self.hidden: set[Id] = set()
        self.attached: set[Id] = set()
        """After the reveal, those that are hidden only because they refer to a hidden one."""
        self.writers: set[str] = set()
        """The actors whose writes all have seen. An actor that only votes is never among them."""

    def copy(self) -> Self:
        twin = copy.copy(self)
        for name, part in vars(self).items():
            if isinstance(part, dict | set | Engine):
                setattr(twin, name, part.copy())
        return twin

    # Reading

    @property
    def schema(self) -> Schema:
        return self.engine.schema

    @property
    def is_before_reveal(self) -> bool:
        return self.schema.is_before_reveal(self.phase)

    @property
    def shows_authors(self) -> bool:
        return self.settings.show_authors and not self.is_before_reveal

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

    def seat(self, user: str, role: Role) -> Seat:
        standing = self.engine, self.settings, self.phase, role, user
        return Seat(*standing, self.owner_of, self.hidden.__contains__, self.votes_cast[user])

    def state_for(self, user: str | None) -> State:
        """A copy of what this user may see; for None, of what everybody may."""
        visible = self.engine.copy()
        visible.revert([id for id in self.hidden if not self.may_see(user, id)], Engine())
        return visible.state

    def resume_token(self, head: Head) -> Resume:
        return head.seq, hashlib.blake2s(head.hash, key=self.secret, digest_size=8).hexdigest()

    # Folding

    def follow(self, record: Record) -> Applied:
        """Apply a record from a store, once it is shown to be the next link of the chain."""
        check_link(record, self.head)
        return self.apply(to_entry(record), record.head)

    def apply(self, entry: Entry, head: Head) -> Applied:
        self.head, event = head, entry.event
        if isinstance(event, Created):
            self.settings, self.secret = event.settings, event.secret
            self.invites = dict(event.invites)
            self.adopt(event.schema)
            self.phase = next(iter(self.schema.phases), None)
        if isinstance(event, Created | Spacer):
            return Applied(entry)

        bound = self._count_answer(entry)
        if isinstance(event, Accepted):
            return self._accept(entry, event, bound)
        was_private = self.is_before_reveal
        if isinstance(event, Schema):
            self.adopt(event)
        elif isinstance(event, Model):
            self._obey(event, entry.at_ms)
        if was_private and not self.is_before_reveal:
            self.attached = {id for id in self.hidden if not self.engine.is_deleted(id)}
            return Applied(entry, bound, False, *self._disclose(), was_reveal=True)
        return Applied(entry, bound)

    def adopt(self, stored_schema: Schema | None) -> None:
        self.stored_schema = stored_schema
        self.engine.adopt(stored_schema or BUILT_IN[self.settings.mode])

    def _count_answer(self, entry: Entry) -> bool:
        """Returns whether the actor is new."""
        actor, counter = split_dot(entry.dot)
        if known := self.actors.get(actor):
            self.actors[actor] = Binding(known.user, known.name, max(counter, known.counter))
        else:
            self.actors[actor] = Binding(entry.user, entry.name, counter)
        return not known

    def _accept(self, entry: Entry, event: Accepted, bound: bool) -> Applied:
        delta = event.delta
        if delta.votes:
            self.votes_cast[entry.user] += 1
        for vote in delta.tombstones:
            if vote in self.engine.votes:
                self.votes_cast[self.actors[actor_of(vote)].user] -= 1
        self.engine.join(delta)
        if delta.votes or delta.tombstones:
            return Applied(entry, bound)

        subjects = subjects_of(delta) if event.hidden or self.hidden else set()
        if not event.hidden and self.hidden.isdisjoint(subjects):
            return Applied(entry, bound, new_writers=self._credit({actor_of(entry.dot)}))
        self.hidden |= subjects
        if self.is_before_reveal:
            return Applied(entry, bound, in_private=True)
        held = (subjects if event.hidden else ()) if event.held is None else event.held
        self.attached = (self.attached | subjects).difference(held)
        return Applied(entry, bound, True, *self._disclose())

    def _disclose(self) -> tuple[set[Id], set[str]]:
        """Show all that nothing holds back. Returns those entities, and their new writers."""
        shown = showable(self.attached, self.hidden, partial(targets_of, self.engine))
        self.hidden -= shown
        self.attached -= shown
        return shown, self._credit(set(map(actor_of, shown)))

    def _credit(self, actors: set[str]) -> set[str]:
        new = actors - self.writers
        self.writers |= new
        return new

    def _obey(self, command: commands.Command, at_ms: int) -> None:
        match command:
            case commands.SetPhase(phase=phase):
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

    def _revoke_invites(self, role: Role) -> None:
        self.invites = {digest: held for digest, held in self.invites.items() if held != role}
