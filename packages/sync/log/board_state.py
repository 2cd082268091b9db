"""All that a server knows of one board: the fold of its log.

`apply` is the only way in, whether an entry was just decided, read back after a restart, or written
by another process. Who is told of an entry is for `notices.py` to say.

Entries whose commit fails are taken back with `roll_back`. To allow that, a small table is replaced
and never changed in place, and a large table is changed through the `Rollback`.
"""

import copy
import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Set
from functools import partial
from typing import NamedTuple, Self

from ...crdt.doc import Doc
from ...crdt.dots import Id, actor_of
from ...crdt.schema.parts import DELETED
from ...crdt.state import State, subjects_of
from ...protocol import commands
from ...protocol.client_messages import Resume
from ...protocol.packing import pack
from ...protocol.settings import Model, Phase, Role, Settings
from ...schema import Schema
from ...schema.builtin import BUILT_IN
from ..identity import NOBODY, Credentials
from ..policy.permissions import Seat
from . import history_index as trail
from .actors import SERVER_ACTOR, Actors
from .entries import (
    START,
    Accepted,
    Archive,
    Created,
    Entry,
    Erased,
    Forget,
    Head,
    LoggedRefusal,
    Metadata,
    Sources,
    Spacer,
)
from .hidden import Secrets, showable, targets_of
from .rollback import Rollback


class Applied(NamedTuple):
    """An entry, and those effects of it that cannot be read from the entry alone."""

    entry: Entry
    new_actor: bool = False
    """This is the first entry of its actor, or the first in which the actor makes something."""
    only_for: str | None = None
    """The entry wrote to something hidden, which only this user can see."""
    disclosed: Set[Id] = frozenset()
    """These entities or votes were hidden, and no longer are."""
    new_authors: Set[str] = frozenset()
    was_reveal: bool = False
    restated: bool = False
    """The entry changed something that the `status` message tells, such as the phase."""


class BoardState:
    def __init__(self) -> None:
        self.head = START
        self.secret = b""
        self.created_ms = 0
        self.metadata: Metadata = {}
        self.sources: Sources = {}
        self.settings = Settings()
        self.stored_schema: Schema | None = None
        """None if the board has the built-in type of its mode, and so gains what that gains."""
        self.phase: Phase | None = None
        self.timer_ends_ms: int | None = None
        self.timer_paused_ms: int | None = None
        self.current: Id | None = None
        self.members: dict[str, str] = {}
        """The name of each user who has signed in."""
        self.archived = self.deleted = False
        self.is_resetting = False
        """The votes are being reset, and some have yet to be taken back."""
        self.invites: dict[str, Role] = {}
        self.grants: dict[str, Role | None] = {}
        self._rollback = Rollback()
        self.actors = Actors(self._rollback)
        self.doc = Doc()
        """The board's whole state, including what is hidden."""
        self.votes_cast: Counter[str] = Counter()
        self.refusals = 0
        self.hidden: set[Id] = set()
        self.attached: set[Id] = set()
        """After the reveal: the entities that are hidden only because they refer to hidden ones."""
        self.sealed: set[Id] = set()
        """The votes of a secret ballot that is still going on."""
        self.trails: dict[Id, trail.Trail] = {}
        self.has_trails = True
        """False if the ledger came from a snapshot of release 0.1, which holds no trails."""
        self.resumable_seq = 0
        """A client whose resume token is before this entry needs a snapshot, and not deltas."""
        self.first_seq = 1
        """Where the log starts. The history before that has been forgotten."""
        self.rewritten_seq = 0
        """The records before this sequence number were rewritten, and have other hashes now."""
        self.forgetting: Forget | None = None
        """The log must be rewritten before the board is served."""
        self._public: Doc | None = None
        self._secrets: Secrets | None = None

    def copy(self) -> Self:
        twin = copy.copy(self)
        for name, part in vars(self).items():
            if isinstance(part, dict | set | Doc) and name != "_public":
                setattr(twin, name, part.copy())
        twin._rollback, twin._public, twin._secrets = Rollback(), None, None
        twin.actors = self.actors.copy(twin._rollback)
        return twin

    # Reading

    @property
    def schema(self) -> Schema:
        return self.doc.schema

    @property
    def is_before_reveal(self) -> bool:
        return self.doc.schema.is_before_reveal(self.phase)

    @property
    def shows_authors(self) -> bool:
        return self.settings.show_authors and not self.is_before_reveal

    @property
    def seals_votes(self) -> bool:
        return self.settings.secret_ballot and self.schema.takes_votes(self.phase)

    def role_of(self, who: Credentials) -> Role | None:
        """None if the user is not let in."""
        if who.user in self.grants:
            return self.grants[who.user]
        return who.role or self.invites.get(who.invite or "")

    def is_hidden(self, id: Id) -> bool:
        return id in self.hidden or id in self.sealed

    def may_see(self, user: str | None, id: Id) -> bool:
        return not self.is_hidden(id) or self.actors.owner_of(id) == user

    def secrets_of(self, user: str | None) -> list[Id]:
        """The entities and votes that this user alone may see."""
        return sorted(self._index().of(user))

    def waiting_for(self, ids: Set[Id]) -> set[Id]:
        """These entities, and the attached entities that may show once these do."""
        return self._index().with_referrers(ids, self.attached)

    def _index(self) -> Secrets:
        """The index of what is hidden. It is built at the first call, and then kept up to date."""
        if not self._secrets:
            self._secrets = Secrets(self._rollback)
            self._add_to_index(self.hidden | self.sealed)
        return self._secrets

    def _add_to_index(self, ids: Set[Id]) -> None:
        if self._secrets:
            for id in ids:
                self._secrets.add(id, self.actors.owner_of(id), targets_of(self.doc, id))

    def seat(self, user: str, role: Role) -> Seat:
        standing = self.doc, self.settings, self.phase, role, user
        return Seat(*standing, self.actors.owner_of, self.is_hidden, self.votes_cast[user])

    def state_for(self, user: str | None) -> State:
        """A copy of what this user may see; for None, of what everybody may."""
        visible = self.doc.copy()
        visible.revert((self.hidden | self.sealed) - self._index().of(user), Doc())
        return visible.state

    def public(self) -> Doc:
        """What everybody may see. It is shared and kept up to date, so undo any change to it."""
        self._public = self._public or Doc(self.state_for(None), self.schema)
        return self._public

    def resume_token(self, head: Head) -> Resume:
        return head.seq, hashlib.blake2s(head.hash, key=self.secret, digest_size=8).hexdigest()

    def summary(self) -> bytes:
        """What a listing shows."""
        more = {"created_ms": self.created_ms, "metadata": self.metadata, "archived": self.archived}
        return pack(self.settings.model_dump() | more)

    # Taking entries back

    def checkpoint(self) -> None:
        """What is applied from now on can be taken back, until `keep` or `roll_back` is called."""
        self._rollback.begin()
        self._rollback.note(vars(self).update, vars(self).copy())
        self.doc.checkpoint()

    def keep(self) -> None:
        self._rollback.keep()
        self.doc.keep()

    def roll_back(self) -> None:
        schema, public, ids = self.stored_schema, self._public, self.doc.roll_back()
        self._rollback.run()
        if schema is not self.stored_schema:
            self.adopt(self.stored_schema)
        if public and public is self._public:
            public.revert([id for id in ids if not self.is_hidden(id)], self.doc)
        else:
            self._public = None

    # Folding

    def apply(self, entry: Entry, head: Head) -> Applied:
        self.head, event = head, entry.event
        if self.is_resetting:  # Any entry but an unvote of the server's ends the reset.
            self.is_resetting = isinstance(event, Accepted) and actor_of(entry.dot) == SERVER_ACTOR
        if isinstance(event, Accepted):
            return self._accept(entry, event)
        if isinstance(event, Created):
            self.settings, self.invites, self.secret, schema, self.metadata, self.sources = event
            self.adopt(schema)
            self.created_ms, self.phase = entry.at_ms, next(iter(self.schema.phases), None)
        if isinstance(event, Created | Spacer):
            return Applied(entry)
        applied = Applied(entry, self.actors.count_answer(entry))
        if isinstance(event, LoggedRefusal):
            self.refusals += 1
        elif isinstance(event, Forget):
            self.forgetting = event
        elif isinstance(event, Erased):
            self.drop(event.dropped)
            self.doc.join(event.covers)
            self.actors.old_answers = self.actors.old_answers | dict.fromkeys(event.altered)
        elif isinstance(event, Schema | Archive | Model):
            return self._govern(applied, event)
        return applied

    def adopt(self, stored_schema: Schema | None) -> None:
        self.stored_schema, self._public, self._secrets = stored_schema, None, None
        self.doc.adopt(stored_schema or BUILT_IN[self.settings.mode])

    def drop(self, ids: Iterable[Id]) -> None:
        """The log has been rewritten, and these entities and votes are gone for good."""
        gone, lamport = set(ids), self.doc.lamport
        for vote in gone & self.doc.votes.keys():
            self._count_vote(vote, -1)
        self.doc.revert(gone, Doc())
        self.doc.lamport, self._public, self._secrets = lamport, None, None
        self.hidden, self.sealed = self.hidden - gone, self.sealed - gone
        self.attached = self.attached - gone
        self.current = None if self.current in gone else self.current
        self.trails = {id: held for id, held in self.trails.items() if id not in gone}
        self.resumable_seq = self.rewritten_seq = self.head.seq
        self.forgetting = None

    def _accept(self, entry: Entry, event: Accepted) -> Applied:
        delta, is_new = event.delta, self.actors.count_answer(entry)
        if delta.entities or delta.votes:
            is_new |= self.actors.count_making(entry)
        if delta.votes or delta.tombstones:
            return Applied(entry, is_new, self._accept_vote(event))
        self.doc.join(delta)
        self.doc.order_long_texts(delta)
        subjects = subjects_of(delta)
        self._mark(subjects, trail.with_write)
        if not event.hidden and self.hidden.isdisjoint(subjects):
            if self._public:
                self._public.join(delta)
            authors = self.actors.credit({entry.dot}) if delta.entities else frozenset[str]()
            return Applied(entry, is_new, new_authors=authors)
        self._rollback.add(self.hidden, subjects)
        self._add_to_index(subjects)
        if self.is_before_reveal:
            return Applied(entry, is_new, entry.user)
        held = (subjects if event.hidden else ()) if event.held is None else event.held
        free = subjects.difference(held)
        self._rollback.add(self.attached, free)
        self._rollback.remove(self.attached, set(held))
        return Applied(entry, is_new, entry.user, *self._disclose(self.waiting_for(free)))

    def _accept_vote(self, event: Accepted) -> str | None:
        """Returns the voter, if nobody else may know."""
        [vote] = event.delta.votes or event.delta.tombstones
        stood = vote in self.doc.votes
        self.doc.join(event.delta)
        self._count_vote(vote, (vote in self.doc.votes) - stood)
        self.is_resetting &= bool(self.doc.votes)
        if event.hidden:
            self._add_to_index(self._rollback.add(self.sealed, {vote}))
            return self.actors.owner_of(vote)
        if self._public:
            self._public.join(event.delta)
        return None

    def _count_vote(self, vote: Id, change: int) -> None:
        user = self.actors.owner_of(vote) or ""
        self._rollback.put(self.votes_cast, user, self.votes_cast[user] + change)

    def _mark(self, ids: Set[Id], marked: Callable[[trail.Trail, int], trail.Trail]) -> None:
        trails, seq = self.trails, self.head.seq
        self._rollback.update(trails, {id: marked(trails.get(id, trail.EMPTY), seq) for id in ids})

    def _disclose(self, attached: Set[Id]) -> tuple[set[Id], set[str]]:
        """Show the entities that nothing holds back. Returns them, and their new authors."""
        shown = set(attached)
        if shown != self.hidden:
            shown = showable(shown, self.hidden.__contains__, partial(targets_of, self.doc))
        if shown:
            self._rollback.remove(self.hidden, shown)
            self._mark(shown, trail.with_disclosure)
            self._rollback.remove(self.attached, shown)
            if self._secrets:
                for id in shown:
                    self._secrets.remove(id, self.actors.owner_of(id))
            if self._public:
                self._public.join(self.doc.part(shown))
                self._rollback.note(self._public.revert, shown, Doc())
            self.resumable_seq = self.head.seq
        return shown, self.actors.credit(shown)

    def _govern(self, applied: Applied, event: Schema | Archive | commands.Command) -> Applied:
        before, was_private, showed = self._status(), self.is_before_reveal, self.shows_authors
        if isinstance(event, Schema):
            self.adopt(event)
        elif isinstance(event, Archive):
            self.archived = event.archived
        else:
            self._apply_command(event, applied.entry)

        shown: set[Id] = set()
        if was_reveal := was_private and not self.is_before_reveal:
            ever_deleted = self.hidden.intersection(self.doc.state.fields.get(DELETED, ()))
            self.attached = self.hidden - {id for id in ever_deleted if self.doc.is_deleted(id)}
            self._secrets = None
            shown, _ = self._disclose(self.attached)
        if self.sealed and not self.seals_votes:
            shown, self.sealed = shown | self.sealed, set()
            self._public = self._secrets = None
        authors = set(self.actors.authors) if self.shows_authors and not showed else set()
        if shown or authors or showed > self.shows_authors:
            self.resumable_seq = self.head.seq
        restated = self._status() != before
        return Applied(*applied[:3], shown, authors, was_reveal, restated)

    def _status(self) -> tuple[object, ...]:
        timer = self.timer_ends_ms, self.timer_paused_ms
        return self.settings, self.phase, timer, self.current, self.archived

    def _apply_command(self, command: commands.Command, entry: Entry) -> None:
        match command:
            case commands.SetPhase(phase=phase):
                self.phase = phase
            case commands.StartTimer(seconds=seconds):
                self.timer_ends_ms, self.timer_paused_ms = entry.at_ms + seconds * 1000, None
            case commands.StopTimer():
                self.timer_ends_ms = self.timer_paused_ms = None
            case commands.PauseTimer():
                if (left_ms := (self.timer_ends_ms or 0) - entry.at_ms) > 0:
                    self.timer_ends_ms, self.timer_paused_ms = None, left_ms
            case commands.SetCurrent(entity=entity):
                self.current = entity
            case commands.SignIn() if entry.user != NOBODY:  # an erased user's entries are nobody's
                name = self.actors.bindings[actor_of(entry.dot)].name
                self._rollback.put(self.members, entry.user, name)
            case commands.Configure():
                changes = command.model_dump(exclude={"name"}, exclude_none=True)
                self.settings = self.settings.model_copy(update=changes)
            case commands.Grant(user=user, role=role):
                self._rollback.put(self.grants, user, role)
            case commands.AddInvite(role=role, digest=digest, replace=replace):
                kept = self._invites_without(role) if replace else self.invites
                self.invites = {**kept, digest: role}
            case commands.RevokeInvites(role=role):
                self.invites = self._invites_without(role)
            case commands.DeleteBoard():
                self.deleted = True
            case commands.ResetVotes():
                self.is_resetting = bool(self.doc.votes)  # the server's own unvotes follow

    def _invites_without(self, role: Role) -> dict[str, Role]:
        return {digest: held for digest, held in self.invites.items() if held != role}
