"""A board's client, as a state machine. It does no I/O.

The driver opens a connection, sends `hello`, and from then on feeds frames to `receive` and sends
those of `outgoing`. It writes what `unsaved` gives to the outbox file, and reports the result with
`saved` or `saving_failed`. `drain` gives what to tell the application.

The client has two documents. `confirmed` is what the server has sent, and `doc` is that joined with
the outbox's pending operations.

While a transaction is open, the driver holds incoming frames back. So the board changes only by
the transaction's own operations.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain
from typing import Any, NamedTuple, TypeGuard

from ...crdt import ops
from ...crdt.anchors import Anchor
from ...crdt.doc import Doc
from ...crdt.dots import Clock, Id, Place, actor_of
from ...crdt.errors import InvalidOperation
from ...crdt.operation import Operation, TextEdit, read_operation
from ...crdt.performing import Doable, Replacing, perform, replacing_only
from ...crdt.replica import Change
from ...crdt.retro.parts import params_of
from ...crdt.retro.view import View, view_of
from ...crdt.state import State, holds_text, ids_in, subjects_of
from ...crdt.translation import Step, Translation, version_of
from ...crdt.validity import check_limits
from ...protocol.client_messages import ClientMessage, Hello, Resume, parse_hello, parse_message
from ...protocol.commands import Command
from ...protocol.errors import ProtocolError
from ...protocol.frames import Frame, FrameReader, encode_frames
from ...protocol.limits import PROTOCOL_VERSION, READS
from ...protocol.server_messages import (
    Attendee,
    Closing,
    ServerMessage,
    Welcome,
    parse_server_message,
)
from ...protocol.settings import Phase, Settings
from ...protocol.types import parse_state
from ...schema import RETRO, Schema, SchemaError
from ...schema.builtin import BUILT_IN, read_schema
from ..policy.audience import EVERYBODY, Audience
from ..policy.policy import Policy
from ..policy.visibility import written_references
from ..refusal import ARCHIVED, Refusal, refusal_for
from . import drafts, exposure, recovery, splices, stamps
from .actor_ids import ActorIds, Purpose, Writing, is_signing, needs_own_actor
from .events import Event, Person, Rejection, Reply
from .metadata import ClientMetadata
from .outbox import WINDOW_MESSAGES, Flag, Key, Outbox, OutboxEntry, OutboxUpdate
from .superseding import with_own_replaced
from .text_undo import typed_by
from .translating import DROPPED, left_over_entry, translated_entries
from .undo import Reversal, UndoManager

_ME = ":"  # what the policy calls this client's user; no actor has this name
_NO_PRESENCE: dict[str, ClientMessage] = {
    "editing": {"type": "editing", "entity": None},
    "share": {"type": "share", "data": None},
    "caret": {"type": "caret", "caret": None},
}
_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class _Prepared(NamedTuple):
    """An operation with its own dot and stamp, which has not been submitted."""

    operation: Operation
    clock: Clock
    purpose: Purpose
    draft: bool
    signed: bool


class _OldCopy(NamedTuple):
    """What the server had confirmed, before it lost some of its history."""

    doc: Doc
    metadata: ClientMetadata
    actors: dict[str, bool]
    restricted: set[Id]
    """What not everybody could read, if the type has other names now. Its rules are then lost."""

    def was_hidden(self, id: Id) -> bool:
        return _is_hidden_on_server(id, self.doc, self.metadata)

    def was_signed(self, dot: Id) -> bool:
        return self.actors.get(actor_of(dot)) or actor_of(dot) in self.metadata.authors


class Client:
    def __init__(
        self,
        new_actor: Callable[[], str],
        stored: OutboxUpdate | None = None,
        *,
        window: int = WINDOW_MESSAGES,
    ) -> None:
        """`stored` is what the outbox file holds, which may be nothing. None means no file.

        At most `window` messages are in flight at a time.
        """
        metadata = stored and stored.metadata
        self.metadata = metadata.model_copy(deep=True) if metadata else ClientMetadata()
        self.outbox = Outbox(stored, window)
        self.connected = False
        """Whether the client has been welcomed, and has caught up."""
        self.closing: Closing | None = None
        """The `closing` message with which the server ended the last connection."""
        self.people: tuple[Person, ...] = ()
        self.ballots: int | None = None
        """How many votes stand in all, while a secret ballot hides them."""
        self.voters: int | None = None
        """How many people those votes are from."""

        self._new_actor = new_actor
        self._actor_ids = ActorIds(new_actor)
        pending = (entry for entry in self.outbox.entries.values() if not entry.refusal)
        self._unbound = {actor_of(entry.dot): "signed" in entry.flags for entry in pending}
        """Like `Outbox.actors`, for the actors that the server has not answered yet."""
        self._undo = UndoManager(self)
        self._vote_resets: int | None = None  # as the last status had it
        self._events: list[Event | Reply] = []
        self._open_changes: set[Id] = set()  # told as one event, when the transaction ends
        self._questions = 0
        self._presence: dict[str, ClientMessage] = {}  # the last message of each type
        self._absent_kinds: dict[Id, str] = {}
        """Of the entities whose creation was refused, or that went with work on them pending."""
        self._dependents: splices.Dependents | None = None
        """Built at a refusal, and kept until another operation is submitted."""
        self._before_loss: ClientMetadata | None = None
        """The metadata that goes with `confirmed`, once the server has reported a loss."""

        self.confirmed = Doc()
        self._withdrawn: set[Id] = set()
        self._load_snapshot(stored.confirmed if stored else [], _schema_of(self.metadata))
        for entry in self.outbox.refused():
            entry.params = self._params_of_refused(entry.delta)
        self._put_recovered_first()
        self._reset_connection()

    def _load_snapshot(
        self, pages: list[State], schema: Schema, steps: tuple[Step, ...] | None = None
    ) -> None:
        """Start again from a snapshot. What is pending survives. `steps` come from the server."""
        old, self.confirmed = self.confirmed, Doc(schema=schema)
        for page in pages:
            self.confirmed.join(page)
        self._doc = self.confirmed.copy()
        # The two parts of the public lamport. Each is None until it is needed again.
        self._confirmed_lamport: int | None = None
        self._pending_lamport: int | None = None
        bare, unfinished = self._translate_outbox(steps, old)
        self._withdrawn = set()
        for entry in [entry for entry in self.outbox.entries.values() if not entry.refusal]:
            # The rules may not let this user give a new entity the old default.
            if (
                entry.dot in bare
                and self._check(read_operation(entry.delta))
                and not self._check(read_operation(bare[entry.dot]))
            ):
                self.outbox.translate(entry, bare[entry.dot], entry.version)
            self._doc.join(entry.delta)
            entry.predates_snapshot = True
        for id in sorted(unfinished.intersection(self.metadata.withheld, self.confirmed.entities)):
            self._finish_drafts(id)

    def _finish_drafts(self, id: Id) -> None:
        """The server may wait for a draft that was dropped. So send one that changes nothing."""
        if not (self.is_before_reveal or self.doc.is_deleted(id)):
            operation, _, purpose, _, _ = self._prepare(ops.Restore(id), None, may_sign=False)
            self._actor_ids.advance(purpose)
            delta = with_own_replaced(operation.delta, self.doc, self.outbox, self._actor_ids.used)
            self._submit(OutboxEntry(operation.dot, delta, True, flags=("before_reveal",)))

    def _translate_outbox(
        self, steps: tuple[Step, ...] | None, old: Doc
    ) -> tuple[dict[Id, State], set[Id]]:
        """Returns each `Translated.bare` by its dot, and the entities that lose a draft."""
        outbox, known = self.outbox, self.metadata.steps
        entries = list(outbox.entries.values())
        if steps is None:  # Another client of the same file may have heard of a later version.
            steps, entries = (
                known,
                [e for e in entries if Translation.between(e.version, (), known)],
            )
        if (version := version_of(steps)) != version_of(known):
            self._undo.clear()
            self._actor_ids.start_again()
            self._presence["caret"] = _NO_PRESENCE["caret"]
        self.metadata.steps, dropped, bare = steps, dict[Id, OutboxEntry](), dict[Id, State]()
        unfinished = set[Id]()
        for entry, result in translated_entries(entries, known, steps, self.confirmed, old):
            if entry.draft and Translation.between(entry.version, known, steps):
                unfinished |= subjects_of(entry.delta) - subjects_of(result.kept or State())
            if entry.refusal:
                if result.kept and not result.left_over:
                    outbox.translate(entry, result.bare or result.kept, version)
                    entry.params = self._params_of_refused(entry.delta)
            elif result.kept:
                if result.left_over:
                    self._give_back(left_over_entry(entry, result.left_over, version))
                outbox.translate(entry, result.kept, version)
                bare |= {entry.dot: result.bare} if result.bare else {}
            else:
                dropped[entry.dot] = entry
        if dropped:
            outbox.mend_transactions(dropped)
        self._dependents = None
        for dot, entry in dropped.items():
            if outbox.is_pending(dot):
                self._on_refused(entry, DROPPED)
        return bare, unfinished

    def _give_back(self, entry: OutboxEntry) -> None:
        entry.params = self._params_of_refused(entry.delta)
        if entry.dot not in self.outbox.entries:
            self.outbox.add_refused(entry, DROPPED)
            self._events.append(Event("rejection", entry.rejection))

    def _has_only(self, version: str) -> bool:
        """Whether the copy and all that is pending have the names of this version."""
        pending = (entry.version for entry in self.outbox.entries.values() if not entry.refusal)
        return {version_of(self.metadata.steps), *pending} == {version}

    def _reset_connection(self) -> None:
        self._is_open = False
        # If the server has lost work, that must go out before all that was built on it.
        self._may_send = self.metadata.resume is None and self.metadata.user is None
        self._frames = FrameReader()
        self._welcome: Welcome | None = None
        self._named_actors: set[str] = set()  # the user's, from the welcome to its cursor
        self._staged: list[State] = []  # the deltas since the last cursor
        self._dropped: set[Id] = set()  # what the user has lost since the last cursor
        self._answers: dict[Id, Refusal | None] = {}  # to the start of a transaction
        self._presence_told = dict(_NO_PRESENCE)
        self._ping: str | None = None
        self.outbox.rewind()

    # The board

    @property
    def doc(self) -> Doc:
        """The confirmed state with all that is pending.

        A join can't be undone, so the entities that withdrawn operations touched are built again
        here. That is done once for all the withdrawals since the last call.
        """
        if self._withdrawn:
            self._doc.revert(self._withdrawn, self.confirmed)
            self._withdrawn = set()
            for delta in self.outbox.pending().values():
                self._doc.join(delta)
        return self._doc

    def confirm(self, delta: State) -> set[Id]:
        """Take in a delta from the server. Returns the entities that it changed."""
        self.confirmed.join(delta)
        if self._confirmed_lamport is not None:
            lamport = stamps.public_lamport(delta, self._is_hidden_on_server)
            self._confirmed_lamport = max(self._confirmed_lamport, lamport)
        return self._doc.join(delta)

    def _withdraw(self, delta: State) -> set[Id]:
        """Take a delta out of `doc`. Returns the entities that this may change."""
        self._withdrawn |= ids_in(delta)
        self._pending_lamport = None
        votes = self.confirmed.votes
        targets = {*delta.votes.values(), *(votes[id] for id in delta.tombstones if id in votes)}
        return targets | subjects_of(delta)

    @property
    def schema(self) -> Schema:
        return self.confirmed.schema

    @property
    def settings(self) -> Settings:
        return self.metadata.settings

    @property
    def phase(self) -> Phase | None:
        return self.metadata.phase

    @property
    def is_before_reveal(self) -> bool:
        return self.schema.is_before_reveal(self.phase)

    def view(self) -> View:
        return view_of(self.doc, dict(self.settings.columns))

    def place(self, parent: str, after: Id | None = None, before: Id | None = None) -> Place:
        """The key's last digits come from a name that is never used, so they tie it to nobody."""
        clock = Clock(self._new_actor(), 1, 1, self.schema)
        return self.doc.place(parent, after, before, clock, self._continues_run)

    def _continues_run(self, dot: Id) -> bool:
        """The keys of a run show that one person placed its items.

        So unsigned work makes a run only with public work that is unanswered, and arrives with it.
        """
        if self.is_before_reveal or self.settings.anonymous or not self.owns(dot):
            return False
        if self.settings.show_authors and self.is_signed(dot):
            return True
        return dot in self.outbox.entries and not self.outbox.is_draft(dot)

    # What is the user's own, and what is private

    def owns(self, id: Id) -> bool:
        actor = actor_of(id)
        return actor in self.outbox.actors or actor in self._unbound

    def is_signed(self, id: Id) -> bool:
        """Whether the actor of this dot is known to carry its user's name."""
        actor = actor_of(id)
        is_own = self.outbox.actors.get(actor) or self._unbound.get(actor)
        return is_own or actor in self.metadata.authors

    def author_of(self, id: Id) -> str:
        return _ME if self.owns(id) else actor_of(id)

    def mine(self) -> frozenset[Id]:
        return frozenset(filter(self.owns, [*self.doc.entities, *self.doc.votes]))

    def votes_cast(self, user: str = _ME) -> int:
        return sum(self.author_of(vote) == user for vote in self.doc.votes)

    def private(self) -> frozenset[Id]:
        """This user's entities that nobody else can see."""
        return frozenset(filter(self.is_hidden, self.doc.entities))

    def allowed(self, id: Id) -> Audience:
        """A client holds only what the rules let its user read."""
        return EVERYBODY

    def is_hidden(self, id: Id) -> bool:
        if self.is_before_reveal:
            kind = self.schema.kinds.get(self.doc.kind_of(id) or "")
            return self._is_withheld(id) or bool(kind and kind.private and self.owns(id))
        return self._is_withheld(id) and not drafts.is_being_published(
            id, self.doc, self.outbox, self._is_withheld
        )

    def _is_withheld(self, id: Id) -> bool:
        return self.outbox.is_draft(id) or id in self.metadata.withheld

    def _is_hidden_on_server(self, id: Id) -> bool:
        return _is_hidden_on_server(id, self.confirmed, self.metadata)

    def is_draft(self, operation: Operation) -> bool:
        return drafts.is_draft(operation, self.doc, self.phase, self.is_hidden)

    # What the rules allow

    def can(self, params: Doable, argument: object = None) -> bool:
        return self.check(params, argument) is None

    def check(self, params: Doable, argument: object = None) -> Refusal | None:
        """The refusal that the rules, as this client knows them, would give now."""
        try:
            operation = self._perform(params, argument, self._likely_clock(params))
        except InvalidOperation as error:
            return refusal_for(error)
        return ARCHIVED if self.metadata.archived else self._check(operation)

    def _check(self, operation: Operation) -> Refusal | None:
        parts = operation.parts(self.schema, self.doc.kind_of)
        return Policy(self, _ME, self.metadata.role, self.metadata.user).check(operation, parts)

    def dry_run(
        self, params: Doable, argument: object = None, *, may_sign: bool = True
    ) -> Operation:
        """The operation that `params` would be."""
        return self._prepare(params, argument, may_sign).operation

    # Actors and stamps

    def _prepare(self, params: Doable, argument: object, may_sign: bool = True) -> _Prepared:
        """The clock depends on what an operation touches, so it may have to be performed twice."""
        likely = self._likely_clock(params, may_sign)
        if self.is_before_reveal:
            likely = likely._replace(lamport=1)  # as a new private entity has
        operation = self._perform(params, argument, likely)
        draft, purpose = self.is_draft(operation), self._purpose(operation, may_sign)
        lamport = likely.lamport
        if operation.made or operation.writes:
            public = 0 if draft else self._public_clock()
            lamport = stamps.lamport_for(operation, self.doc, self.is_hidden, public)
        clock = Clock(*self._actor_ids.peek(purpose), lamport, self.schema)
        if clock[:3] != likely[:3]:
            operation = self._perform(params, argument, clock)
        return _Prepared(operation, clock, purpose, draft, is_signing(purpose))

    def _perform(self, params: Doable, argument: object, clock: Clock) -> Operation:
        if _names_a_text(params):
            self.doc.text(params.id, params.field)  # or else each call would lay the text out anew
        return read_operation(perform(self.doc.state, params, clock, argument))

    def _likely_clock(self, params: Doable, may_sign: bool = True) -> Clock:
        purpose: Purpose = "signed" if may_sign and self.settings.show_authors else "single"
        if _names_a_text(params):
            purpose = self._typing(params.id, params.field, may_sign)
        return self.doc.clock(*self._actor_ids.peek(purpose))

    def _purpose(self, operation: Operation, may_sign: bool) -> Purpose:
        if edit := operation.splice:
            return self._typing(edit.id, edit.field, may_sign)
        if not (subjects := operation.subjects):
            return "single"
        is_alone = needs_own_actor(operation, self.schema)
        if may_sign and self.settings.show_authors:
            # Only its author can refer to a hidden entity, so a signed reference would name them.
            targets = (target for _, target in written_references(operation, self.doc))
            if self._signs(chain(subjects, filter(self.is_hidden, targets))):
                return "signed_single" if is_alone else "signed"
        if is_alone or operation.made or len(subjects) > 1:
            return "single"
        return Writing(subjects[0], self.phase, self.is_hidden(subjects[0]))

    def _typing(self, id: Id, field: str, may_sign: bool = True) -> Writing:
        return Writing(id, self.phase, self.is_hidden(id), field, may_sign and self._signs([id]))

    def _signs(self, touched: Iterable[Id]) -> bool:
        """Nobody signs a change of an anonymous entity.

        Its author's name would give them away, and everybody else's would tell who it is not.
        """
        existing = filter(self.doc.entities.__contains__, touched)
        return self.settings.show_authors and all(map(self.is_signed, existing))

    def _flags(self, signed: bool, undo: bool = False) -> tuple[Flag, ...]:
        return _those_set({"signed": signed, "before_reveal": self.is_before_reveal, "undo": undo})

    def _public_clock(self) -> int:
        """The greatest lamport of what everybody can see, and of what is pending and no draft."""
        if not self.schema.can_hide:
            return self.doc.lamport
        if self._confirmed_lamport is None:
            state, self._pending_lamport = self.confirmed.state, None
            self._confirmed_lamport = stamps.public_lamport(state, self._is_hidden_on_server)
        if self._pending_lamport is None:
            public = (e for e in self.outbox.entries.values() if not (e.refusal or e.draft))
            self._pending_lamport = max((_lamport_of(entry) for entry in public), default=0)
        return max(self._confirmed_lamport, self._pending_lamport)

    # Operations

    def do(
        self, params: Doable, argument: object = None, *, replacing: Replacing | None = None
    ) -> Change:
        if type(params) is ops.Splice:
            return self._splice(params, self._prepare(params, argument))
        operation, _, purpose, draft, signed = self._prepare(params, argument)
        doc, delta = self.doc, operation.delta
        if replacing is not None:
            delta = replacing_only(replacing, delta, doc.state, self.schema)
        delta = check_limits(with_own_replaced(delta, doc, self.outbox, self._actor_ids.used))
        self.outbox.check_room([delta])
        self._undo.record(operation, draft, signed)
        self._actor_ids.advance(purpose)
        return self._submit(OutboxEntry(operation.dot, delta, draft, flags=self._flags(signed)))

    def submit_concurrent(self, variants: Sequence[ops.Params], may_sign: bool) -> Change:
        """Submit an undo's operations, which do not replace one another. Returns the first.

        A register holds one live value for each actor, so each further operation needs an actor of
        its own. All are written on the same state, and the first wins, by the greatest stamp.
        """
        count, doc = len(variants), self.doc
        _, clock, purpose, draft, signed = self._prepare(variants[0], None, may_sign)
        clocks = [
            clock,
            *(clock._replace(actor=self._new_actor(), counter=1) for _ in variants[1:]),
        ]
        entries, flags = [], self._flags(signed, undo=True)
        for number, (params, clock) in enumerate(zip(variants, clocks, strict=True), 1):
            delta = perform(
                doc.state, params, clock._replace(lamport=clock.lamport + count - number)
            )
            delta = check_limits(with_own_replaced(delta, doc, self.outbox, self._actor_ids.used))
            entries.append(OutboxEntry(clock.dot, delta, draft, flags=flags))
        self.outbox.check_room([entry.delta for entry in entries], is_undo=True)
        self._actor_ids.advance(purpose)
        first, *_ = map(self._submit, entries)
        return first

    def _submit(self, entry: OutboxEntry) -> Change:
        self._dependents, entry.version = None, version_of(self.metadata.steps)
        if (actor := actor_of(entry.dot)) not in self.outbox.actors:
            self._unbound[actor] = "signed" in entry.flags
        if self._pending_lamport is not None and not entry.draft:
            self._pending_lamport = max(self._pending_lamport, _lamport_of(entry))
        self.outbox.add(entry)
        self._changed(self._doc.join(entry.delta))
        return Change(entry.dot, entry.delta)

    @property
    def is_in_transaction(self) -> bool:
        return self.outbox.open is not None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """An exception takes the block's operations back. An inner block joins the outer one."""
        outbox, is_outermost = self.outbox, not self.is_in_transaction
        if is_outermost:
            outbox.begin()
            self._undo.begin_transaction()
        kept = len(outbox.open or ())
        try:
            yield
        except BaseException:
            for entry in reversed(outbox.take_back(kept)):
                self._changed(self._withdraw(entry.delta))
                self._undo.drop_open(entry.dot)
            raise
        finally:
            if is_outermost:
                outbox.commit()
                self._undo.end_transaction()
                changed, self._open_changes = self._open_changes, set()
                self._changed(changed)

    def undo_step(self) -> AbstractContextManager[None]:
        return self._undo.step()

    def _check_no_transaction(self, what: str) -> None:
        if self.is_in_transaction:
            raise InvalidOperation(f"{what} cannot be part of a transaction: do it after the block")

    def undo(self) -> Change | None:
        self._check_no_transaction("an undo")
        return self._undo.undo()

    def redo(self) -> Change | None:
        self._check_no_transaction("a redo")
        return self._undo.redo()

    def next_undo(self) -> Reversal:
        return self._undo.next_undo()

    def next_redo(self) -> Reversal:
        return self._undo.next_redo()

    @property
    def rejections(self) -> Mapping[Id, Rejection]:
        return self.outbox.rejections()

    def params_of(self, entry: OutboxEntry) -> ops.Params:
        """What an operation of the outbox does, whether it is pending or refused."""
        return entry.params or params_of(read_operation(entry.delta), self.schema, self.doc.kind_of)

    def dismiss(self, id: Id) -> None:
        if (entry := self.outbox.entries.get(id)) and entry.refusal:
            self.outbox.remove(entry)

    # Typing

    def _splice(self, params: ops.Splice, prepared: _Prepared) -> Change:
        operation, clock, purpose, draft, _ = prepared
        edit = operation.splice
        assert edit
        assert isinstance(purpose, Writing)
        removed = self.doc.text(edit.id, edit.field).tree.stretches(
            params.start or 0, params.remove
        )
        change, first = self._grow(edit, purpose, draft), clock.counter
        if not change:
            change, first = self.submit_edit(edit, purpose, draft)
        typed = typed_by(params, purpose, clock.actor, first, removed)
        self._undo.record_typing(change.id, typed, params, draft)
        return change

    def _grow(self, edit: TextEdit, purpose: Writing, draft: bool) -> Change | None:
        """Add keystrokes to the last operation, if that has never been sent."""
        entry = self.outbox.growable
        if not entry or entry.draft != draft or "undo" in entry.flags:
            return None
        if not (found := splices.grown(entry.delta, edit, self._actor_ids.peek(purpose)[0])):
            return None
        whole, new = found
        self._actor_ids.advance(purpose, len(edit.inserted))
        self._dependents = None
        self.outbox.grow(entry, whole)
        self._changed(self._doc.join(new))
        return Change(entry.dot, whole)

    def submit_edit(
        self, edit: TextEdit, purpose: Writing, draft: bool, *, undo: bool = False
    ) -> tuple[Change, int]:
        """Submit as many operations as it takes. Also gives the first typed character's counter."""
        id, field, run, removals, kept = edit
        actor, counter = self._actor_ids.peek(purpose)
        insertions = [run[3:]] if run else []
        operations, firsts, end = splices.in_operations(actor, counter, removals, insertions, kept)
        deltas = {dot: splices.delta_of(id, field, text) for dot, text in operations.items()}
        self.outbox.check_room(deltas.values(), undo)
        self._actor_ids.advance(purpose, end - counter)
        flags = self._flags(purpose.signed and self.settings.show_authors, undo)
        first, *more = (
            self._submit(OutboxEntry(*pair, draft, flags=flags)) for pair in deltas.items()
        )
        whole = splices.together(list(deltas.values())) if more else first.delta
        return Change(first.id, whole), firsts[0] if firsts else end

    # Commands, questions and presence

    def command(self, command: Command) -> Key:
        """Send a command until it is answered. It applies once. Returns the key of its `Reply`."""
        self._check_no_transaction("a command")
        dot = "{}:{}".format(*self._actor_ids.peek("command"))
        self._actor_ids.advance("command")
        self.outbox.add_request(
            dot, {"type": "command", "dot": dot, "command": command.model_dump()}
        )
        return dot

    def ask(self, type: str, **question: object) -> Key:
        """A question is answered after all that was done before it."""
        self._check_no_transaction("waiting for the server")
        self._questions += 1
        message = parse_message({"type": type, "id": self._questions, **question})
        self.outbox.add_request(self._questions, message)
        return self._questions

    def set_editing(self, id: Id | None) -> None:
        self._presence["editing"] = parse_message({"type": "editing", "entity": id})

    def set_caret(self, start: Anchor | None, end: Anchor | None = None) -> None:
        match start, end or start:
            case None, None:
                caret = None
            case [id, field, first], [*end_text, last] if end_text == [id, field]:
                caret = id, field, first, last
            case _:
                raise ProtocolError("a caret is one anchor, or two of the same text")
        self._presence["caret"] = parse_message({"type": "caret", "caret": caret})

    def set_presence(self, data: object) -> None:
        try:
            text = None if data is None else _to_json(data)
        except (TypeError, ValueError, RecursionError) as error:
            raise ProtocolError(f"what is shared must be JSON: {error}") from None
        self._presence["share"] = parse_message({"type": "share", "data": text})

    # Sending

    def hello(
        self, token: str | None, secret: str | None, name: str | None, listed: bool = True
    ) -> Frame:
        """A connection has opened: this is its first frame."""
        hello = checked_hello(
            token=token,
            secret=secret,
            name=name,
            user=self.metadata.user,
            resume=self.metadata.resume,
            snapshot=self.metadata.board_type is None
            or self._before_loss is not None
            or not self._has_only(version_of(self.metadata.steps)),
            compact=True,
            **{} if listed else {"presence": False},
            **{"role": self.metadata.copy_role} if self.metadata.copy_role else {},
        )
        self.disconnected()
        self._is_open, self.closing = True, None
        return encode_frames([hello])[0]

    def outgoing(self) -> list[Frame]:
        if not self._is_open:
            return []
        messages = list(map(self._marked, self.outbox.take_messages() if self._may_send else ()))
        messages += [m for type, m in self._presence.items() if m != self._presence_told[type]]
        self._presence_told |= self._presence
        frames = encode_frames(messages) if messages else []
        if ping := self._ping:  # A pong needs its own frame, so that the server takes it at once.
            self._ping = None
            return encode_frames([{"type": "pong", "token": ping}]) + frames
        return frames

    def _marked(self, message: ClientMessage) -> ClientMessage:
        if message["type"] == "op" and self.outbox.is_draft(message["dot"]):
            return drafts.marked(message, self.doc, self.outbox, self._is_thrown_away)
        return message

    def _is_thrown_away(self, id: Id) -> bool:
        return drafts.is_thrown_away(id, self.doc, self.confirmed, self.is_hidden)

    def disconnected(self) -> None:
        self._reset_connection()
        if self.connected:
            self.connected, self.people = False, ()
            self._events.append(Event("connection", False))

    # Receiving

    def receive(self, frame: Frame) -> None:
        """Raises `ProtocolError` for what no server should send. Drop the connection then."""
        for raw in self._frames.read(frame):
            if message := parse_server_message(raw):
                self._handle(message)

    def _handle(self, message: ServerMessage) -> None:
        metadata = self.metadata
        match message["type"]:
            case "delta":
                self._staged.append(parse_state(message["delta"]))
            case "drop":
                self._dropped.update(message["ids"])
            case "cursor":
                self._on_cursor(message["resume"])
            case "ack":
                self._on_answer(message["dot"], None)
            case "done":
                self._on_answer(message["id"], None)
            case "refused":
                key = message.get("dot") or message.get("id", 0)
                self._on_answer(key, Refusal(message["reason"], message["message"]))
            case "item":
                if request := self.outbox.requests.get(message["id"]):
                    request.items.append(message["item"])
            case "welcome":
                self._on_welcome(message)
            case "actor":
                self._bind(message["actor"])
            case "ballot":
                self._set_ballots(message["cast"], message["voters"])
            case "authors":
                metadata.authors.update(message["names"])
            case "privacy":
                ids = set(message["ids"])
                others = [id for id in metadata.withheld if id not in ids]
                metadata.withheld = (*others, *(message["ids"] if message["private"] else ()))
                if not message["private"]:
                    self._confirmed_lamport = None
                self._changed(ids)
            case "schema":
                self._set_schema(message["schema"])
                if self.is_before_reveal:  # The upgrade may have brought the first private kind.
                    metadata.authors = {}
            case "status":
                if message["phase"] != self.phase:
                    self._confirmed_lamport = None
                if self._vote_resets not in (None, resets := message.get("vote_resets", 0)):
                    self._undo.forget_unvotes()
                self._vote_resets = resets
                self._events += metadata.apply_status(message)
            case "role":
                if metadata.role != message["role"]:
                    metadata.role = message["role"]
                    self.outbox.save_confirmed([])
                    self._events.append(Event("role", metadata.role))
            case "presence":
                self.people = tuple(map(_person, message["people"]))
                self._events.append(Event("presence", self.people))
            case "ping":
                self._ping = message["token"]
            case "closing":
                self.closing = message

    def _on_welcome(self, welcome: Welcome) -> None:
        metadata = self.metadata
        if welcome["history_lost"]:
            self._before_loss = self._before_loss or metadata.model_copy(deep=True)
        else:  # Work in other names waits for the snapshot, by which it is translated.
            steps = welcome.get("steps", ()) if welcome["snapshot"] else metadata.steps
            self._may_send = self._has_only(version_of(steps))
        self._welcome, metadata.user, metadata.withheld = welcome, welcome["user"], ()
        self._confirmed_lamport, self._named_actors = None, set()
        if welcome["snapshot"]:
            metadata.authors = {}
        for actor in welcome["actors"]:
            self._bind(actor)
        self._set_ballots(None, None)

    def _bind(self, actor: str) -> None:
        """The server takes this actor for the user's."""
        signed = self._unbound.pop(actor, False) or self.outbox.actors.get(actor, False)
        self.outbox.set_actor(actor, signed)
        if self._welcome:
            self._named_actors.add(actor)

    def _prune_actors(self) -> None:
        """After a snapshot, keep the actors that the server has named, and those that still matter.

        A welcome names only the actors that have made something. If it leaves out such an actor,
        then the user was erased, or another user has taken the actor since a backup was restored.
        """
        state = self.confirmed.state
        writers = recovery.writers_in(state) - set(
            map(actor_of, chain(state.entities, state.votes))
        )
        for actor in self.outbox.actors.keys() - self._named_actors - writers:
            self.outbox.set_actor(actor, None)
        for dot in self.outbox.pending():
            if actor_of(dot) not in self.outbox.actors:
                self._unbound[actor_of(dot)] = "signed" in self.outbox.entries[dot].flags

    def _on_cursor(self, resume: Resume) -> None:
        """Apply the staged deltas at their cursor, so the state always matches the resume token."""
        deltas, self._staged = self._staged, []
        dropped, self._dropped = self._dropped, set()
        welcome, self._welcome = self._welcome, None
        lost = None
        if welcome:
            before, self._before_loss = self._before_loss, None
            if welcome["history_lost"] and before:
                restricted = set[Id]()
                if version_of(welcome.get("steps", ())) != version_of(before.steps):
                    restricted = restricted.union(
                        *map(exposure.restricted_in, (self.confirmed, self.doc))
                    )
                lost = _OldCopy(self.confirmed.copy(), before, dict(self.outbox.actors), restricted)
                self._events.append(Event("history_lost", self.view()))
            if welcome.get("forgotten"):
                self._undo.clear()  # undo would bring back what the board has forgotten
            self._set_schema(welcome.get("schema"))
        is_snapshot = welcome is not None and welcome["snapshot"]
        if welcome and is_snapshot:
            changed, old = set(self.doc.entities), self.confirmed
            self._load_snapshot(deltas, self.schema, welcome.get("steps", ()))
            self._forget(old.entities.keys() - self.confirmed.entities.keys(), old)
            self._prune_actors()
            if lost:
                self._recover(lost, welcome.get("answered", {}))
            changed.update(self.doc.entities)
        else:
            changed = set().union(*map(self.confirm, deltas), self._drop(dropped))
        self.metadata.resume = resume
        role = self.metadata.role if self.schema.restricted_kinds else None
        if role != self.metadata.copy_role:  # Setting a model's field is slow.
            self.metadata.copy_role = role
        self.outbox.save_confirmed(deltas, whole=is_snapshot or bool(dropped))
        self._changed(changed)
        if welcome:
            self.connected = self._may_send = True
            self._events.append(Event("connection", True))

    def _drop(self, ids: set[Id]) -> set[Id]:
        """The user may no longer read these. Returns the entities that leave the view."""
        if not ids:
            return ids
        gone = ids & self.doc.entities.keys()
        self._forget(gone, self.confirmed)
        self.confirmed.discard(ids)
        self._withdrawn |= ids
        authors = set(map(actor_of, self.confirmed.entities))
        self.metadata.authors = {a: n for a, n in self.metadata.authors.items() if a in authors}
        return gone

    def _forget(self, ids: set[Id], old: Doc) -> None:
        """These entities of `old` are gone. The server will refuse what is pending on them."""
        if ids:
            self._undo.forget_entities(ids)
            pending = set[Id]().union(*map(subjects_of, self.outbox.pending().values()))
            self._note_kinds(ids & pending, old)

    def _note_kinds(self, ids: set[Id], old: Doc) -> None:
        self._absent_kinds.update((id, old.entities[id][0]) for id in ids & old.entities.keys())

    def _recover(self, old: _OldCopy, answered: Mapping[str, int]) -> None:
        """Send the user's work again that the server has lost. It is saved with the new copy."""
        self._undo.clear()
        self._actor_ids.start_again()
        others = set(map(actor_of, chain(self.confirmed.entities, self.confirmed.votes)))
        own = old.actors.keys() - (others - self.outbox.actors.keys())
        doc, steps = old.doc, old.metadata.steps
        translation = Translation.between(version_of(steps), steps, self.metadata.steps)
        if translation and translation.steps:
            doc = Doc(translation.state(doc.state), self.schema)
        operations = recovery.lost_operations(
            doc, self.confirmed, own, self.outbox.pending(), self._new_actor
        )
        lost = (o for o in operations if not recovery.is_out_of_sight(o, answered, self.confirmed))
        ordered, exposed = recovery.in_sending_order(lost, doc), list[OutboxEntry]()
        unanswered = list(recovery.unanswered(self.outbox.entries.values(), answered))
        for operation, is_safe in exposure.checked(
            ordered, doc, self.confirmed, unanswered, old.restricted
        ):
            if known := self.outbox.entries.get(operation.dot):  # It is pending, or was refused.
                exposed += [] if is_safe else [known]
                continue
            draft = any(map(old.was_hidden, operation.subjects)) or (
                self.is_before_reveal and self._is_private_again(operation)
            )
            signed = bool(operation.subjects) and old.was_signed(operation.dot)
            flags: dict[Flag, bool] = {"signed": signed, "before_reveal": draft, "recovered": True}
            entry = OutboxEntry(operation.dot, operation.delta, draft, flags=_those_set(flags))
            entry.predates_snapshot = True
            self._submit(entry)
            exposed += [] if is_safe else [entry]
        for entry in exposed:
            if self.outbox.is_pending(entry.dot):
                self._note_kinds(subjects_of(entry.delta), doc)
                self._on_refused(entry, exposure.EXPOSED)
        self._put_recovered_first()

    def _is_private_again(self, operation: Operation) -> bool:
        """A backup may be from before the reveal, or from before the type had this kind."""
        return operation.made in (None, *self.schema.kinds) and self.is_draft(operation)

    def _put_recovered_first(self) -> None:
        entries = (e for e in self.outbox.entries.values() if "recovered" in e.flags)
        if operations := [read_operation(entry.delta) for entry in entries if not entry.refusal]:
            ordered = recovery.in_sending_order(operations, self.doc)
            self.outbox.put_first([operation.dot for operation in ordered])

    def _set_schema(self, data: dict[str, Any] | None) -> None:
        if data is not None and data == self.metadata.board_type:
            return
        try:
            schema = read_schema(data)
        except SchemaError as error:
            raise ProtocolError(f"the board's schema cannot be read: {error}") from None
        self.metadata.board_type = data
        if schema != self.schema:
            self.confirmed.adopt(schema)
            self._doc.adopt(schema)
            self._confirmed_lamport = None
            self._events.append(Event("schema", schema))

    def _set_ballots(self, cast: int | None, voters: int | None) -> None:
        if (cast, voters) != (self.ballots, self.voters):
            self.ballots, self.voters = cast, voters
            self._events.append(Event("ballot", cast))

    def _on_answer(self, key: Key, refusal: Refusal | None) -> None:
        """A transaction stays pending until all its answers are here, so it is resent whole."""
        entry = self.outbox.entries.get(key) if isinstance(key, str) else None
        if not (entry and "transaction" in entry.flags):
            self._settle(key, refusal)
            return
        self._answers[entry.dot] = refusal
        if "more" not in entry.flags:
            answers, self._answers = self._answers, {}
            for answer in answers.items():
                self._settle(*answer)

    def _settle(self, key: Key, refusal: Refusal | None) -> None:
        if isinstance(key, str) and self.outbox.is_pending(key):
            entry = self.outbox.entries[key]
            if refusal and not self._was_recovered_elsewhere(entry, refusal):
                self._on_refused(entry, refusal)
            else:
                self._on_accepted(entry)
        elif request := self.outbox.remove_request(key):
            self._events.append(Reply(key, request.items, refusal))
        else:
            return
        if refusal and isinstance(key, str) and actor_of(key) not in self.outbox.actors:
            self._give_up_actor(actor_of(key))

    def _was_recovered_elsewhere(self, entry: OutboxEntry, refusal: Refusal) -> bool:
        """Another device of the user's may have rebuilt the same work from a different copy."""
        return (
            "recovered" in entry.flags
            and refusal.reason in ("dot_reused", "stale_dot")
            and recovery.has_arrived(read_operation(entry.delta), self.confirmed)
        )

    def _on_accepted(self, entry: OutboxEntry) -> None:
        """The operation's delta has come already, as everybody's does, unless it is forgotten.

        Nor has it come if the user could no longer read its entity when it was sent.
        """
        self.outbox.remove(entry)
        self._unbound[actor_of(entry.dot)] = "signed" in entry.flags
        self._bind(actor_of(entry.dot))
        if unread := self._unread(entry.delta):
            self._undo.forget_entities(unread)
        if entry.predates_snapshot or unread:
            self._changed(self._withdraw(entry.delta))

    def _unread(self, delta: State) -> set[Id]:
        """What an accepted delta is about, and the server has not sent."""
        confirmed = self.confirmed
        ids = ids_in(delta) if self.schema.restricted_kinds else ()
        return {id for id in ids if not (id in confirmed.entities or confirmed.has_had_vote(id))}

    def _on_refused(self, entry: OutboxEntry, refusal: Refusal) -> None:
        changed = self._withdraw(entry.delta)
        if holds_text(entry.delta):
            deltas = [entry.delta, *self._remove_dependents(entry.dot)]
            entry.delta = splices.as_one(entry.dot, deltas, self.confirmed)
        entry.params = self._params_of_refused(entry.delta)
        self.outbox.refuse(entry, refusal)
        self._undo.forget(entry.dot)
        self._changed(changed)
        self._events.append(Event("rejection", entry.rejection))

    def _remove_dependents(self, dot: Id) -> list[State]:
        """The splices that need a refused one will be refused too, so they share its rejection.

        One that is in a transaction stays, or else the rest of that would be sent without it.
        """
        self._dependents = self._dependents or splices.Dependents(self.outbox.pending())
        dots = filter(self.outbox.is_pending, self._dependents.of(dot))
        entries = [self.outbox.entries[other] for other in dots]
        entries = [entry for entry in entries if "transaction" not in entry.flags]
        for entry in entries:
            self.outbox.remove(entry)
            self._undo.forget(entry.dot)
            self._withdraw(entry.delta)
        return [entry.delta for entry in entries]

    def _params_of_refused(self, delta: State) -> ops.Params:
        def kind_of(id: Id) -> str | None:
            kind = self.confirmed.kind_of(id) or self._absent_kinds.get(id)
            return kind if kind in self.schema.kinds else None  # An upgrade may have renamed it.

        operation = read_operation(delta)
        if operation.made:
            self._absent_kinds[operation.dot] = operation.made
        operation = operation.completed(self.confirmed.state, self.schema, kind_of)
        params: ops.Params = params_of(operation, self.schema, kind_of)
        return params

    def _give_up_actor(self, actor: str) -> None:
        """After a backup was restored, another user may have taken the actor."""
        self._unbound.pop(actor, None)
        if actor in self._actor_ids.used:
            self._actor_ids.start_again()
            self._undo.forget_typing()

    # Events, and the outbox file

    def _changed(self, ids: set[Id]) -> None:
        if self.is_in_transaction:
            self._open_changes |= ids
        elif ids:
            self._events.append(Event("change", frozenset(ids)))

    def drain(self) -> list[Event | Reply]:
        events, self._events = self._events, []
        return events

    def unsaved(self) -> OutboxUpdate | None:
        """The next update of the outbox file. Keep trying it until it is written."""
        if self._is_open:  # An operation that kept on growing would never get to be sent.
            self.outbox.growable = None
        return self.outbox.take_update(self._before_loss or self.metadata, self.confirmed)

    def saved(self, update: OutboxUpdate) -> None:
        if self.outbox.is_file_failing:
            self._events.append(Event("outbox", None))
        self.outbox.saved(update)

    def saving_failed(self, error: Exception) -> None:
        if not self.outbox.is_file_failing:
            self.outbox.saving_failed()
            self._events.append(Event("outbox", error))

    def save_whole(self) -> None:
        """Make the next update hold the whole confirmed state."""
        self.outbox.save_confirmed([], whole=True)


def checked_hello(**fields: object) -> Hello:
    """Raises `ProtocolError` for a field that is outside the protocol's limits."""
    fixed = {"type": "hello", "version": PROTOCOL_VERSION, "reads": READS}
    return parse_hello(fixed | fields)


def _schema_of(metadata: ClientMetadata) -> Schema:
    """Until a snapshot has brought the schema, the board's mode names the best guess."""
    if metadata.board_type is None:
        return BUILT_IN.get(metadata.settings.mode, RETRO)
    return read_schema(metadata.board_type)


def _is_hidden_on_server(id: Id, confirmed: Doc, metadata: ClientMetadata) -> bool:
    """Whether a confirmed entity is hidden, whatever is pending."""
    schema = confirmed.schema
    kind = schema.is_before_reveal(metadata.phase) and schema.kinds.get(confirmed.kind_of(id) or "")
    return bool(kind and kind.private) or id in metadata.withheld


def _lamport_of(entry: OutboxEntry) -> int:
    return stamps.public_lamport(entry.delta, lambda _: False)


def _those_set(flags: dict[Flag, bool]) -> tuple[Flag, ...]:
    return tuple(flag for flag, is_set in flags.items() if is_set)


def _names_a_text(params: object) -> TypeGuard[ops.Splice]:
    return type(params) is ops.Splice and type(params.id) is type(params.field) is str


def _person(attendee: Attendee) -> Person:
    data = None
    with suppress(ValueError):
        data = json.loads(attendee.get("data", "null"))
    carets = tuple(
        (Anchor(id, field, first), Anchor(id, field, last))
        for id, field, first, last in attendee.get("carets", ())
    )
    user, name, role = attendee["user"], attendee["name"], attendee["role"]
    return Person(user, name, role, attendee["editing"], data, carets)
