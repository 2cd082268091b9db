"""All that a server knows of one board: the fold of its log.

`apply` is the only way in, whether an entry was just decided, read back after a restart, or written
by another process.

Entries whose commit fails are taken back with `roll_back`. To allow that, a small table is replaced
and never changed in place, and a large table is changed through the `Rollback`.
"""

import copy
import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import NamedTuple, Self

from ...crdt.contributions import has_contributions
from ...crdt.doc import Doc
from ...crdt.dots import Id, actor_of, split_dot
from ...crdt.fields.file import file_in
from ...crdt.fugue.value import is_text
from ...crdt.schema.parts import DELETED
from ...crdt.state import State, ids_in, only, subjects_of
from ...crdt.translation import Translation
from ...pacing import paced
from ...protocol import commands
from ...protocol.client_messages import Resume
from ...protocol.packing import pack
from ...protocol.settings import Model, Phase, Settings
from ...schema import Schema
from ...schema.builtin import BUILT_IN
from ..policy.access_list import AccessEvent, AccessList
from ..policy.audience import EVERYBODY, Audience, Reader
from ..policy.identity import NOBODY, Credentials
from ..policy.read_rules import Audiences, RulesSince
from ..policy.visibility import may_see, reworded, showable, targets_of
from ..refusal import Refusal
from ..rollback import Rollback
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
    Spacer,
    Upgrade,
    Uploaded,
)
from .files import Upload, Uploads, touched_uploads
from .former_types import FormerType, FormerTypes
from .history_index import EMPTY, Positions, disclosure_in, with_disclosure, with_write
from .removed_text import keeping_removed_text, removes_characters, without_removed_text

_PROOF_BYTES, _MAX_PROOFS = 2, 100_000

SERVER_ACTOR = "_server"


class Binding(NamedTuple):
    """An actor's user, and the last counter that was answered."""

    user: str
    name: str
    counter: int
    signed: bool | None = None
    """Whether all of the actor's operations were signed. None until one has been accepted."""


class Actors:
    """Every visit adds actors. So a client is told only of those that have made something."""

    def __init__(self, rollback: Rollback) -> None:
        self.bindings = {SERVER_ACTOR: Binding(NOBODY, "", 0)}
        self.makers: dict[str, set[str]] = {}
        """Each user's actors that have made an entity or a vote."""
        self.authors: set[str] = set()
        """The actors that have made an entity which everybody can see."""
        self.forgotten_counters: dict[str, int] = {}
        """Each actor's counter at the time when the board's history was forgotten."""
        self.forgotten_gaps: dict[str, tuple[tuple[int, int], ...]] = {}
        """The first and the last of each stretch of those counters that was never answered."""
        self.old_answers: dict[Id, Refusal | None] = {}
        """The answers that a rewritten log no longer shows, by dot. None stands for an ack."""
        self._rollback = rollback

    def copy(self, rollback: Rollback) -> Self:
        other = type(self)(rollback)
        other.bindings, other.authors = self.bindings.copy(), self.authors.copy()
        other.makers = {user: actors.copy() for user, actors in self.makers.items()}
        other.forgotten_counters = self.forgotten_counters
        other.forgotten_gaps, other.old_answers = self.forgotten_gaps, self.old_answers
        return other

    def was_forgotten(self, dot: Id) -> bool:
        """Whether the dot was answered before the board's history was forgotten."""
        actor, counter = split_dot(dot)
        return counter <= self.forgotten_counters.get(actor, 0) and not any(
            first <= counter <= last for first, last in self.forgotten_gaps.get(actor, ())
        )

    def is_anonymous(self, actor: str) -> bool:
        """Whether the actor's user must never be named."""
        return not self.bindings[actor].signed

    def count_answer(self, entry: Entry, signed: bool | None = None) -> bool:
        """`signed` is for an accepted operation. Returns whether the actor is new."""
        actor, counter = split_dot(entry.dot)
        user, name, last, was = self.bindings.get(actor) or (entry.user, entry.name, -1, None)
        signed = was if signed is None or was is False else signed
        self._rollback.put(self.bindings, actor, Binding(user, name, max(counter, last), signed))
        return last < 0

    def count_making(self, entry: Entry) -> bool:
        """Returns whether the actor had made nothing before."""
        actor = actor_of(entry.dot)
        if entry.user not in self.makers:
            self._rollback.put(self.makers, entry.user, set())
        made = self.makers[entry.user]
        return actor not in made and bool(self._rollback.add(made, {actor}))

    def credit(self, entities: set[Id]) -> set[str]:
        """Note that everybody can see these entities. Returns the actors that become authors."""
        return self._rollback.add(self.authors, set(map(actor_of, entities)))


class HiddenIndex:
    """Finds what is hidden by its owner, or by what it refers to, without a walk over all of it."""

    def __init__(self, rollback: Rollback) -> None:
        self._rollback = rollback
        self._by_owner: defaultdict[str | None, set[Id]] = defaultdict(set)
        self._referrers: defaultdict[Id, set[Id]] = defaultdict(set)
        """The entities that refer to each target. Entries are never removed, so some are stale."""

    def add(self, id: Id, owner: str | None, targets: Iterable[Id]) -> None:
        self._rollback.add(self._by_owner[owner], {id})
        for target in targets:
            self._referrers[target].add(id)

    def remove(self, id: Id, owner: str | None) -> None:
        self._rollback.remove(self._by_owner[owner], {id})

    def of(self, owner: str | None) -> Set[Id]:
        return self._by_owner.get(owner, frozenset())

    def with_referrers(self, ids: Set[Id], among: Set[Id]) -> set[Id]:
        """`ids`, and at least each entity of `among` that refers to them, directly or not."""
        found, unvisited = set(ids), list(ids)
        while unvisited:
            more = (self._referrers.get(unvisited.pop(), set()) & among) - found
            found |= more
            unvisited += more
        return found


class Applied(NamedTuple):
    """An entry, and those effects of it that cannot be read from the entry alone."""

    entry: Entry
    new_actor: bool = False
    """This is the first entry of its actor, or the first in which the actor makes something."""
    disclosed: Set[Id] = frozenset()
    """These entities or votes were hidden, and no longer are."""
    new_authors: Set[str] = frozenset()
    was_reveal: bool = False
    changed_status: bool = False
    """The entry changed something that the `status` message tells, such as the phase."""
    shifts: Mapping[Id, Audience] = {}
    """Who could see each entity or vote before the rules gave it other readers."""


class BoardState:
    def __init__(self) -> None:
        self.head = START
        self.secret = b""
        self.created_ms = 0
        self.metadata: Metadata = {}
        self.sources: dict[str, tuple[str, ...]] = {}
        self.settings = Settings()
        self.stored_schema: Schema | None = None
        """None if the board has the built-in type of its mode, and so gains what that gains."""
        self.former_types = FormerTypes()
        self.phase: Phase | None = None
        self.timer_ends_ms: int | None = None
        self.timer_paused_ms: int | None = None
        self.current: Id | None = None
        self.vote_resets = 0
        self.archived = self.deleted = False

        self._rollback = Rollback()
        self.access = AccessList()
        self.members: dict[str, str] = {}
        """The name of each user who has signed in."""
        self.actors = Actors(self._rollback)
        self.idle_refusals = 0
        """How many of the logged refusals went to users who have never made anything here."""

        self.doc = Doc()
        """The board's whole content, including what is hidden, and removed characters."""
        self.votes_by_user: Counter[str] = Counter()
        self.is_resetting = False
        """The votes are being reset, and some have yet to be taken back."""
        self.hidden: set[Id] = set()
        self.attached: set[Id] = set()
        """After the reveal: the entities that are hidden only because of what they refer to.

        That is hidden itself, or has taken them into the trash.
        """
        self.sealed: set[Id] = set()
        """The votes of a secret ballot that is still going on."""
        self.voting_phase: Phase | None = None
        """The last phase of the board that took votes. A ballot opens only in a later one."""
        self.withheld: set[Id] = set()
        """Hidden entities that hold words which their author tried to withdraw, and could not."""
        self.typed_in_private: set[tuple[Id, str]] = set()
        """The shared texts, by entity and key, that somebody anonymous typed in while hidden."""
        self.private_removers: set[str] = set()
        """The actors that have removed characters from a text while it was hidden."""
        self.origins: Mapping[str, str] = {}
        """What `authorship.py` knew of the writes that stood when the history was forgotten."""

        self.audiences = Audiences(self._rollback)
        self.uploads: Uploads = {}
        self.history_index: dict[Id, Positions] = {}
        self.needs_replay = False
        """The state came from an old snapshot, which lacks some of what the log can tell."""
        self.resumable_seq = 0
        """A client whose resume token is before this entry needs a snapshot, and not deltas."""
        self.first_seq = 1
        """Where the log starts. The history before that has been forgotten."""
        self.rewritten_seq = 0
        """The records before this sequence number were rewritten, and have other hashes now."""
        self.old_proofs = b""
        """The start of the resume proof that each of the last records had before its rewrite."""
        self.forgetting: Forget | None = None
        """The log must be rewritten before the board is served."""

        self._copies: dict[Reader, Doc] = {}
        """What everybody may see, or else each role. A copy is made when `seen_by` needs it."""
        self._recopied: set[Id] = set()
        """Since the checkpoint: what has entered or left a copy as a whole."""
        self._hidden_index: HiddenIndex | None = None

    def copy(self) -> Self:
        other = copy.copy(self)
        for name, part in vars(self).items():
            if isinstance(part, dict | set | Doc | AccessList):
                setattr(other, name, part.copy())
        other._rollback, other._copies, other._hidden_index = Rollback(), {}, None
        other.actors = self.actors.copy(other._rollback)
        other.audiences = self.audiences.copy(other._rollback)
        return other

    def for_history(self) -> Self:
        """A quick copy of who has seen what, and where. Any thread may read it. It has no values.

        It shares the actors, since an actor never changes its user, and never loses its anonymity.
        """
        other = copy.copy(self)
        kinds = State(self.doc.entities) if self.former_types.types else None
        other.doc, other.history_index = Doc(kinds, self.schema), self.history_index.copy()
        other.hidden, other.sealed = self.hidden.copy(), self.sealed.copy()
        audiences = other.audiences = Audiences(Rollback())
        audiences.now, audiences.stages = self.audiences.now.copy(), self.audiences.stages.copy()
        return other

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

    @property
    def has_secret_ballot(self) -> bool:
        return self.seals_votes or bool(self.sealed)

    def in_todays_names(self, seq: int, state: State) -> State:
        """The delta of entry `seq`, or a state that the board had then."""
        return self.former_types.state(seq, state, self.doc.kind_of)

    def names(self, actor: str) -> bool:
        """Whether everybody may be told whose actor this is."""
        return self.shows_authors and not self.actors.is_anonymous(actor)

    def author_of(self, id: Id) -> str | None:
        binding = self.actors.bindings.get(actor_of(id))
        return binding.user if binding else None

    def votes_cast(self, user: str) -> int:
        return self.votes_by_user[user]

    def resume_token(self, head: Head) -> Resume:
        return head.seq, hashlib.blake2s(head.hash, key=self.secret, digest_size=8).hexdigest()

    def proofs_of(self, heads: Iterable[Head]) -> bytes:
        """Enough of these heads' resume tokens to tell them from those of another history."""
        return bytes.fromhex("".join(self.resume_token(h)[1][: 2 * _PROOF_BYTES] for h in heads))

    def note_rewrite(self, proofs: bytes) -> None:
        """Keep the proofs of the records since the last rewrite. An old rewrite gives none."""
        self.old_proofs = (
            (self.old_proofs + proofs)[-_MAX_PROOFS * _PROOF_BYTES :] if proofs else b""
        )

    def contradicts(self, resume: Resume) -> bool:
        """Whether a token from before the last rewrite is known to be of another history."""
        at = len(self.old_proofs) - (self.rewritten_seq - resume[0] + 1) * _PROOF_BYTES
        return at >= 0 and not resume[1].startswith(self.old_proofs[at : at + _PROOF_BYTES].hex())

    def summary(self) -> bytes:
        """What a listing shows."""
        more = {"created_ms": self.created_ms, "metadata": self.metadata, "archived": self.archived}
        return pack(self.settings.model_dump() | more)

    # What is kept from whom. Who may see it is for `policy/visibility.py` to say.

    @property
    def is_restricted(self) -> bool:
        """Whether a rule to read bears on the board, or on its history."""
        return bool(self.doc.schema.restricted_kinds or self.audiences.stages)

    def reader(self, who: Credentials) -> Reader:
        former = self.audiences.former_grants.get(who.user, ())
        ungranted = self.access.ungranted_role_of(who)
        roles = tuple((seq, ungranted if role == "" else role) for seq, role in former)
        return Reader(who.user, self.access.role_of(who), roles)

    def peers_of(self, reader: Reader) -> Reader:
        """Stands for all the readers with whom this one shares copies of the board."""
        return Reader(None, reader.role if self.is_restricted else None)

    def allowed(self, id: Id) -> Audience:
        return self.audiences.now.get(id, EVERYBODY)

    def is_hidden(self, id: Id) -> bool:
        return id in self.hidden or id in self.sealed

    def was_ever_hidden(self, id: Id) -> bool:
        return self.as_of(1).is_hidden(id)

    def as_of(self, seq: int) -> "_Earlier":
        """What was kept from whom when entry `seq` was written, or at any time since."""
        return _Earlier(self, seq)

    def has_seen(self, reader: Reader, id: Id, seq: int) -> bool:
        """Whether the reader has been able to see this ever since entry `seq` was written."""
        return all(may_see(self.as_of(seq), then, id) for then in reader.since(seq))

    def gained_seq(self, reader: Reader, id: Id) -> int | None:
        """The entry since which the reader sees an entity: 0 if always, and None if not now."""
        seqs = [0, disclosure_in(self.history_index.get(id, EMPTY))]
        seqs += [seq for seq, _ in (*self.audiences.stages.get(id, ()), *reader.former_roles)]
        return next((seq for seq in sorted(seqs) if self.has_seen(reader, id, seq + 1)), None)

    def unreadable(self, reader: Reader, since: int | None = None) -> Callable[[], set[Id]]:
        """A function that gives the entities and votes that the rules keep from a reader.

        Call this method while the board is settled. It only copies two tables, so it is quick. The
        function does the work, and may be called later and on any thread. What is only private is
        not among its ids. With `since`, it also gives what was kept at any time since that entry.
        """
        seq = self.head.seq + 1 if since is None else since
        rules = RulesSince(self.audiences.now.copy(), self.audiences.stages.copy(), seq)
        return lambda: {
            id
            for then in reader.since(seq)
            for id in paced(chain(rules.now, rules.stages))
            if not may_see(rules, then, id)
        }

    def hidden_of(self, user: str | None) -> list[Id]:
        """The user's own entities and votes that are hidden."""
        return sorted(self._index().of(user))

    def secrets_of(self, reader: Reader) -> list[Id]:
        """The entities and votes that this reader may see, and their peers may not."""
        peers, ids = self.peers_of(reader), set(self._index().of(reader.user))
        named = {group for group in reader.groups if group not in peers.groups}
        ids.update(id for id, held in self.audiences.now.items() if not named.isdisjoint(held))
        return sorted(
            id for id in ids if may_see(self, reader, id) and not may_see(self, peers, id)
        )

    def state_for(self, reader: Reader | None) -> State:
        """A copy of what this reader may see; for None, of what everybody may."""
        visible, secrets = self.doc.copy(), chain(self.hidden, self.sealed, self.audiences.now)
        visible.discard([id for id in secrets if not may_see(self, reader, id)])
        return without_removed_text(visible.state)

    def part(self, ids: Iterable[Id]) -> State:
        """A copy of these entities and votes, for a user who may see them.

        Counters and sets never change in place, so they are shared until they are encoded.
        """
        wanted, fields = list(ids), self.doc.state.fields
        plain = {key: table for key, table in fields.items() if not has_contributions(key)}
        part = only(self.doc.state._replace(fields=plain), wanted)
        shared = {
            key: held
            for key in filter(has_contributions, fields)
            if (held := {id: fields[key][id] for id in wanted if id in fields[key]})
        }
        return without_removed_text(part._replace(fields={**part.fields, **shared}))

    @contextmanager
    def seen_by(self, reader: Reader) -> Iterator[Doc]:
        """Lend a doc that holds what this reader may see. What is joined to it is undone after.

        The board is not copied for this. If the reader may see everything and no checkpoint is
        open, it is the board's own doc. Otherwise it is their peers' copy with their secrets in it.
        """
        own, peers = self.secrets_of(reader), self.peers_of(reader)
        sees_all = not self.audiences.now and len(own) == len(self.hidden) + len(self.sealed)
        if sees_all and not self._rollback.is_recording:
            doc, own = self.doc, []
        else:
            if peers not in self._copies:
                self._copies = {**self._copies, peers: Doc(self.state_for(peers), self.schema)}
            doc = self._copies[peers]
        doc.checkpoint()
        try:
            doc.join(self.part(own))
            yield doc
        finally:
            doc.roll_back()

    def _join_to_copies(self, delta: State) -> None:
        for peers, doc in self._copies.items():
            ids = ids_in(delta)
            seen = [id for id in ids if may_see(self, peers, id)]
            doc.join(delta if len(seen) == len(ids) else only(delta, seen))

    def _recopy(self, ids: Collection[Id]) -> None:
        """Each copy gets these as they stand, or loses them."""
        if self._copies and self._rollback.is_recording:
            self._recopied.update(ids)
        for peers, doc in self._copies.items():
            doc.discard(ids)
            doc.join(self.part(id for id in ids if may_see(self, peers, id)))
            doc.lamport = min(doc.lamport, self.doc.lamport)

    def waiting_for(self, ids: Set[Id]) -> set[Id]:
        """These entities, and the attached entities that may show once these do."""
        return self._index().with_referrers(ids, self.attached)

    def attached_below(self, delta: State) -> set[Id]:
        """The attached entities that a change of public ones may bring out of the trash."""
        if not self.attached:
            return set()
        moved = (id for name in self.schema.trashing_fields for id in delta.fields.get(name, ()))
        return self.attached & self.doc.tree.with_dependents(moved)

    def showable(self, free: Set[Id]) -> set[Id]:
        """Those of these entities that neither the trash nor a hidden entity holds back."""
        shown = set(free) - self.doc.tree.positions().trash
        if shown == self.hidden:
            return shown
        return showable(shown, self.hidden.__contains__, partial(targets_of, self.doc))

    def _index(self) -> HiddenIndex:
        """The index of what is hidden. It is built at the first call, and then kept up to date."""
        if not self._hidden_index:
            self._hidden_index = HiddenIndex(self._rollback)
            self._add_to_index(self.hidden | self.sealed)
        return self._hidden_index

    def _add_to_index(self, ids: Set[Id]) -> None:
        if self._hidden_index:
            for id in ids:
                self._hidden_index.add(id, self.author_of(id), targets_of(self.doc, id))

    # Taking entries back

    def checkpoint(self) -> None:
        """What is applied from now on can be taken back, until `keep` or `roll_back` is called."""
        self._recopied = set()
        self._rollback.begin()
        self._rollback.note(vars(self).update, vars(self).copy())
        self.doc.checkpoint()

    def keep(self) -> None:
        self._rollback.keep()
        self.doc.keep()

    def roll_back(self) -> None:
        schema, copies, ids = self.stored_schema, self._copies, self.doc.roll_back()
        self._rollback.run()
        if schema is not self.stored_schema:
            self.adopt(self.stored_schema)
        self._copies = {key: doc for key, doc in self._copies.items() if copies.get(key) is doc}
        self._recopy(ids | self._recopied)

    # Applying entries

    def apply(self, entry: Entry, head: Head) -> Applied:
        applied, event = self._apply(entry, head), entry.event
        if self.audiences.is_unsettled and not isinstance(event, Spacer):
            if isinstance(event, Accepted) and event.more:
                return applied
            return applied._replace(shifts=self.audiences.settle(self, head.seq))
        return applied

    def _apply(self, entry: Entry, head: Head) -> Applied:
        self.head, event = head, entry.event
        if self.is_resetting:  # Any entry but an unvote of the server's ends the reset.
            self.is_resetting = isinstance(event, Accepted) and actor_of(entry.dot) == SERVER_ACTOR
        if entry.invite:
            self.access.note_invite(entry.user, entry.invite, self._rollback)
        if isinstance(event, Accepted):
            return self._apply_operation(entry, event)
        if isinstance(event, Created):
            self.settings, invites, self.secret, schema, self.metadata, sources = event
            self.sources = dict(sources)
            self.access = AccessList(self.secret, dict(invites))
            self.adopt(schema)
            self.created_ms, self.phase = entry.at_ms, next(iter(self.schema.phases), None)
            self.voting_phase = self.phase
        if isinstance(event, Created | Spacer):
            return Applied(entry)
        applied = Applied(entry, self.actors.count_answer(entry))
        if isinstance(event, LoggedRefusal):
            self.idle_refusals += entry.user != NOBODY and entry.user not in self.actors.makers
            return self._apply_refusal(applied, event)
        if isinstance(event, commands.Grant) and self.is_restricted:
            self.audiences.note_grant(event.user, self.access.grants.get(event.user, ""), head.seq)
        if isinstance(event, AccessEvent):
            self.access.apply(event, entry.user, self._rollback)
        elif isinstance(event, Uploaded):
            self._note_upload(event, entry.at_ms)
        elif isinstance(event, Forget):
            self.forgetting = event
        elif isinstance(event, Erased):
            self.note_rewrite(event.proofs)
            self.drop(event.dropped)
            self.doc.join(event.covers)
            self._note_in_history(subjects_of(event.covers), with_write)
            self.audiences.review(self)
            self.actors.old_answers = self.actors.old_answers | dict.fromkeys(event.altered)
        elif isinstance(event, Schema | Upgrade | Archive | Model):
            return self._apply_to_board(applied, event)
        return applied

    def adopt(self, stored_schema: Schema | None) -> None:
        self.stored_schema, self._copies, self._hidden_index = stored_schema, {}, None
        self.doc.adopt(stored_schema or BUILT_IN[self.settings.mode])

    def drop(self, ids: Iterable[Id]) -> None:
        """The log has been rewritten, and these entities and votes are gone for good."""
        self._discard(set(ids))
        self.resumable_seq = self.rewritten_seq = self.head.seq
        self.forgetting = None

    def _discard(self, gone: set[Id]) -> None:
        for vote in gone & self.doc.votes.keys():
            self._count_vote(vote, -1)
        self.doc.discard(gone)
        self._copies, self._hidden_index = {}, None
        self.hidden, self.sealed = self.hidden - gone, self.sealed - gone
        self.attached, self.withheld = self.attached - gone, self.withheld - gone
        self.current = None if self.current in gone else self.current
        self.history_index = {id: at for id, at in self.history_index.items() if id not in gone}

    def _translate(self, upgrade: Upgrade) -> None:
        """Give all content the new type's names. The old doc is left as it is, to roll back to."""
        old, translation = self.doc, Translation([upgrade.step])
        self._rollback.note(old.roll_back)
        self.doc = Doc(translation.state(old.state)._replace(votes=old.votes))
        self.doc.lamport = old.lamport
        self.adopt(upgrade.schema)
        dropped = {id: old.entities[id][0] for id in old.entities if id not in self.doc.entities}
        if dropped:
            self._discard({*dropped, *(vote for vote, to in old.votes.items() if to in dropped)})
        former = FormerType(self.head.seq, old.schema, upgrade.step, dropped)
        self.former_types = FormerTypes((*self.former_types.types, former))
        self.resumable_seq = self.head.seq
        typed = ((id, translation.key(old.kind_of(id) or "", k)) for id, k in self.typed_in_private)
        self.typed_in_private = {(id, key) for id, key in typed if key}

    def _apply_operation(self, entry: Entry, event: Accepted) -> Applied:
        signed = self.settings.show_authors if event.signed is None else event.signed
        delta, is_new = event.delta, self.actors.count_answer(entry, signed)
        if event.restoring:
            return self._apply_restoring(entry, event)
        if delta.entities or delta.votes:
            is_new |= self.actors.count_making(entry)
        if delta.votes or delta.tombstones:
            self._apply_vote(event)
            return Applied(entry, is_new)

        subjects = self._join(delta)
        if not event.hidden and self.hidden.isdisjoint(subjects):
            self._follow(delta)
            authors: Set[str] = self.actors.credit({entry.dot}) if delta.entities else set()
            if below := self.attached_below(delta):
                shown, more = self._disclose(self.waiting_for(below))
                return Applied(entry, is_new, shown, more | authors)
            return Applied(entry, is_new, new_authors=authors)

        self._rollback.add(self.hidden, subjects)
        self._add_to_index(subjects)
        self._follow(delta)
        if removes_characters(delta):
            self._rollback.add(self.private_removers, {actor_of(entry.dot)})
        if not signed:
            texts = {(id, key) for key, ids in delta.fields.items() if is_text(key) for id in ids}
            self._rollback.add(self.typed_in_private, texts)
        if self.is_before_reveal:
            return Applied(entry, is_new)
        free = subjects.difference(event.held)
        self._rollback.remove(self.withheld, free | reworded(self.doc, delta))
        self._rollback.add(self.attached, free)
        self._rollback.remove(self.attached, set(event.held))
        return Applied(entry, is_new, *self._disclose(self.waiting_for(free)))

    def _join(self, delta: State) -> set[Id]:
        """Returns the entities that the delta makes or writes to."""
        if self.uploads:
            for upload, id in touched_uploads(self.uploads, delta, self.doc):
                self._rollback.put(upload.holders, id, self.head.seq)
        self.doc.join(keeping_removed_text(delta, self.doc))
        self.doc.order_long_texts(delta)
        subjects = subjects_of(delta)
        self._note_in_history(subjects, with_write)
        self._note_named_users(delta)
        return subjects

    def _apply_restoring(self, entry: Entry, event: Accepted) -> Applied:
        """A restore touches nothing hidden. Readers are sent its entities whole, and no delta."""
        for vote, old in event.recast.items():
            user, name, _, _ = self.actors.bindings[actor_of(old)]
            cast = entry._replace(user=user, name=name, dot=vote)
            self.actors.count_answer(cast, signed=False)
            self.actors.count_making(cast)
            self._count_vote(vote, 1)
        for vote in event.delta.tombstones:
            self._count_vote(vote, -1)
        self._join(event.delta)
        self._follow(event.delta)
        self.resumable_seq = self.head.seq
        return Applied(entry)

    def _follow(self, delta: State) -> None:
        """Bring the audiences and the copies up to date, once it is settled what is hidden."""
        changed = self.audiences.follow(self, delta) if self.doc.schema.restricted_kinds else ()
        self._join_to_copies(delta)
        if changed:
            self._recopy(changed)

    def _note_upload(self, event: Uploaded, at_ms: int) -> None:
        id, value, user = event
        if value and (file := file_in(value)):
            self._rollback.put(self.uploads, id, Upload(value, file.size, user, at_ms, {}))
            self._rollback.put(self.sources, user, self.sources.get(user, ()))  # for an erasure
        else:
            self.uploads = {key: upload for key, upload in self.uploads.items() if key != id}

    def _note_named_users(self, delta: State) -> None:
        """An erasure must find a user whom a field has ever named, even one who never came."""
        for name in self.schema.user_fields.intersection(delta.fields):
            for id, (entries, _) in delta.fields[name].items():
                field = self.schema.field_at(self.doc.kind_of(id), name)
                users = [user for entry in entries for user in field.users(entry[3])]
                new = {user: () for user in users if user not in self.sources}
                self._rollback.update(self.sources, new)

    def _apply_refusal(self, applied: Applied, event: LoggedRefusal) -> Applied:
        self._rollback.add(self.withheld, self.hidden.intersection(event.withheld))
        if not (free := self.hidden.intersection(event.released)):
            return applied
        self._rollback.add(self.attached, free)
        return Applied(applied.entry, applied.new_actor, *self._disclose(self.waiting_for(free)))

    def _apply_vote(self, event: Accepted) -> None:
        [vote] = event.delta.votes or event.delta.tombstones
        stood = vote in self.doc.votes
        self.doc.join(event.delta)
        self._count_vote(vote, (vote in self.doc.votes) - stood)
        self.is_resetting &= bool(self.doc.votes)
        if event.hidden:
            self._add_to_index(self._rollback.add(self.sealed, {vote}))
        self._follow(event.delta)

    def _count_vote(self, vote: Id, change: int) -> None:
        user = self.author_of(vote) or NOBODY
        self._rollback.put(self.votes_by_user, user, self.votes_by_user[user] + change)

    def _note_in_history(self, ids: Set[Id], noted: Callable[[Positions, int], Positions]) -> None:
        index, seq = self.history_index, self.head.seq
        self._rollback.update(index, {id: noted(index.get(id, EMPTY), seq) for id in ids})

    def _disclose(self, attached: Set[Id]) -> tuple[set[Id], set[str]]:
        """Show the entities that nothing holds back. Returns them, and their new authors."""
        if shown := self.showable(attached):
            self._rollback.remove(self.hidden, shown)
            self._note_in_history(shown, with_disclosure)
            self._rollback.remove(self.attached, shown)
            if self._hidden_index:
                for id in shown:
                    self._hidden_index.remove(id, self.author_of(id))
            self._recopy(shown)
            self.resumable_seq = self.head.seq
        return shown, self.actors.credit(shown)

    def _apply_to_board(
        self, applied: Applied, event: Schema | Upgrade | Archive | commands.Command
    ) -> Applied:
        """Apply an event that changes the board itself, and disclose what that brings to light."""
        before, was_private, showed = self._status(), self.is_before_reveal, self.shows_authors
        if isinstance(event, Schema):
            self.adopt(event)
            self.audiences.review(self)
        elif isinstance(event, Upgrade):
            self._translate(event)
            self.audiences.review(self)
        elif isinstance(event, Archive):
            self.archived = event.archived
        else:
            self._apply_command(event, applied.entry)

        shown: set[Id] = set()
        if was_reveal := was_private and not self.is_before_reveal:
            ever_deleted = self.hidden.intersection(self.doc.state.fields.get(DELETED, ()))
            self.attached = self.hidden - {id for id in ever_deleted if self.doc.is_deleted(id)}
            self._hidden_index = None
        if was_reveal or isinstance(event, Schema | Upgrade):  # An upgrade may end a cascade.
            shown, _ = self._disclose(self.attached)
        if self.schema.takes_votes(self.phase):
            self.voting_phase = self.phase
        if self.sealed and self._is_ballot_over():
            shown, self.sealed = shown | self.sealed, set()
            self._copies, self._hidden_index = {}, None
        authors = set(self.actors.authors) if self.shows_authors and not showed else set()
        if shown or authors or showed > self.shows_authors:
            self.resumable_seq = self.head.seq
        changed_status = self._status() != before
        return Applied(applied.entry, applied.new_actor, shown, authors, was_reveal, changed_status)

    def _is_ballot_over(self) -> bool:
        phases = self.schema.phases
        if not self.settings.secret_ballot:
            return True
        if not (self.phase and self.voting_phase):
            return False
        return phases.index(self.phase) > phases.index(self.voting_phase)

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
                self.settings = command.applied_to(self.settings)
            case commands.DeleteBoard():
                self.deleted = True
            case commands.ResetVotes():
                self.vote_resets += 1
                self.is_resetting = bool(self.doc.votes)  # the server's own unvotes follow

    def _status(self) -> tuple[object, ...]:
        timer = self.timer_ends_ms, self.timer_paused_ms
        return self.settings, self.phase, timer, self.current, self.archived, self.vote_resets


class _Earlier(NamedTuple):
    """A board's secrets since an earlier entry. What has been shown is never hidden again."""

    board: BoardState
    seq: int

    def allowed(self, id: Id) -> Audience:
        audiences = self.board.audiences
        if id not in audiences.stages:
            return self.board.allowed(id)
        return RulesSince(audiences.now, audiences.stages, self.seq).allowed(id)

    def is_hidden(self, id: Id) -> bool:
        disclosed_seq = disclosure_in(self.board.history_index.get(id, EMPTY))
        return self.board.is_hidden(id) or disclosed_seq >= self.seq

    def author_of(self, id: Id) -> str | None:
        return self.board.author_of(id)
