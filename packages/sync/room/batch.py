"""Decides a batch of messages, each against the board as those before it have left it.

The board's state then runs ahead of the log. Nothing of it may reach a client until the batch's
records are committed.

The operations of a transaction are decided in the same way, one by one. If one is refused, the
board goes back to where the transaction began, and a refusal is logged for each of them.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from ...crdt.dots import Id, actor_of, split_dot
from ...crdt.errors import InvalidOperation
from ...crdt.operation import Operation, Part, read_operation
from ...crdt.retro.view import View, view_of
from ...crdt.state import State, name_in, subjects_of
from ...crdt.upgrading import check_upgrade, check_values
from ...errors import DotboardError
from ...protocol import commands
from ...protocol.answers import Moment
from ...protocol.client_messages import CommandMessage, Op, Question, parse_command
from ...protocol.errors import ProtocolError
from ...protocol.limits import MAX_TRANSACTION_PARTS
from ...protocol.server_messages import RefusalMessage, ServerMessage
from ...protocol.settings import Model, Role
from ...protocol.types import parse_state
from ...schema import Schema
from ..log.board_state import SERVER_ACTOR, BoardState
from ..log.creation import check_columns
from ..log.entries import (
    Accepted,
    Archive,
    Entry,
    Event,
    Head,
    HostEvent,
    LoggedRefusal,
    Record,
    Upgrade,
    content_digest,
    to_entry,
    to_records,
)
from ..policy.access_list import CloseInvites
from ..policy.audience import HOST, Reader
from ..policy.hooks import AuthorizationRequest, Context, Hooks, TryLater
from ..policy.identity import NOBODY, Credentials, Identity
from ..policy.policy import Policy
from ..refusal import ARCHIVED, KEY_REUSED, OVERTAKEN, Refusal, refusal_for
from .broadcast import REVOKED, UPGRADED
from .checks import check_command, check_operation_on, refusal_of_draft
from .effects import Fetch
from .file_checks import check_files
from .restoring import RestorePlan, Restorer, RestoreReport, report_or_raise
from .session import Message, Presence, Received, Session, Transaction
from .thresholds import Thresholds
from .updates import Update, update_for

TimeIsUp: TypeAlias = Callable[[], bool]
"""The driver's test of whether this board has had the CPU for long enough."""

Content: TypeAlias = Operation | commands.Command | Refusal
"""What was sent under a dot. It is a refusal if it has the shape of neither of the others."""

_NEW_ACTOR_COST = 1  # a board keeps each actor for ever
_OWNER_ONLY = "only the owner may ask who is let in"
_TOO_MANY_PARTS = Refusal(
    "too_large", f"a transaction may hold {MAX_TRANSACTION_PARTS:,} parts at most"
)
_PARTLY_RESENT = Refusal("dot_reused", "a new transaction cannot hold an answered operation")
_TOO_MANY_REFUSALS = Refusal("too_large", "this board has refused too many operations already")


class NeedsPlan(Exception):
    """The batch is a restore, which has no plan for the board as it stands. Nothing is changed."""

    def __init__(self, restorer: Restorer) -> None:
        self.restorer = restorer


@dataclass
class HostRequest:
    """Something that the host's own code asks of a board."""

    event: HostEvent
    done: bool = False
    error: DotboardError | None = None
    report: RestoreReport | None = None
    abandoned: bool = False
    """The caller has stopped waiting, so the event must not be applied any more."""


@dataclass(slots=True)
class Batch:
    """What a room takes on in one step, and what it has looked up in the log for that."""

    messages: list[Received] = field(default_factory=list)
    request: HostRequest | None = None
    joins: list[Session] = field(default_factory=list)
    present: Sequence[Credentials] = ()
    """Who is on the board, in any process. Only a batch that ends in a command has it."""
    earlier: dict[Id, Entry | None] = field(default_factory=dict)
    """The log's entry for each dot that is resent, or None where it has none."""
    earlier_seqs: dict[Id, int] = field(default_factory=dict)
    known: dict[int, Head | None] = field(default_factory=dict)
    """The log's head at each sequence number that a client resumes from, or None."""
    restorer: Restorer | None = None
    plan: RestorePlan | None = None
    """A restore is alone in its batch, so that it can be planned from what is committed."""

    def __bool__(self) -> bool:
        return bool(self.messages or self.request or self.joins)

    def reads(self) -> bool:
        """Whether to read the log first. An answer must include what other processes committed."""
        asks = any("dot" not in received.message for received in self.messages)
        return bool(asks or self.request or self.joins)

    def lookups(self, board: BoardState) -> Fetch | None:
        """The records that the batch needs from the log, and has not been given yet."""
        dots, seqs = [], []
        for session, dot in self._dots():
            if dot not in self.earlier:
                actor, counter = split_dot(dot)
                binding = board.actors.bindings.get(actor)
                if binding and binding.user == session.who.user and counter <= binding.counter:
                    dots.append(dot)
        for session in self.joins:
            resume = session.hello and session.hello.get("resume")
            if resume and resume[0] not in self.known:
                seqs.append(resume[0])
        return Fetch(board.head, dots, seqs) if dots or seqs else None

    def _dots(self) -> Iterator[tuple[Session, Id]]:
        for session, message, _ in self.messages:
            if message["type"] == "transaction":
                yield from ((session, operation["dot"]) for operation in message["operations"])
            elif isinstance(dot := message.get("dot"), str):
                yield session, dot

    def learn(self, asked: Fetch, found: Sequence[Record]) -> None:
        self.earlier |= dict.fromkeys(asked.dots)
        self.known |= dict.fromkeys(asked.seqs)
        for record in found:
            self.known[record.seq] = record.head
            if record.dot in self.earlier:
                self.earlier[record.dot] = to_entry(record)
                self.earlier_seqs[record.dot] = record.seq


class Decision(NamedTuple):
    """What became of one operation or command that was not a resend."""

    session: Session
    result: str
    """"accepted", or the reason for the refusal."""
    extra_cost: int
    """Its cost beyond one message, for its further parts and for a new actor."""


class BatchRun:
    """One try at deciding a batch. It is taken back if its commit fails."""

    def __init__(
        self,
        board: BoardState,
        batch: Batch,
        hooks: Hooks,
        thresholds: Thresholds,
        now_ms: int,
        authorize: Callable[[Session, AuthorizationRequest], Refusal | None] | None = None,
    ) -> None:
        """The board is changed in place. Call its `keep` or its `roll_back` afterwards.

        A dry run passes `authorize`, which is then asked in place of the host.
        """
        self._authorize = authorize or (self._ask_the_host if hooks.authorizes else None)
        self._board, self._batch, self._hooks = board, batch, hooks
        self._thresholds, self._now_ms = thresholds, now_ms
        self._answered = dict(batch.earlier)
        self._applied: list[tuple[Entry, Head]] = []
        self._is_time_up: TimeIsUp = bool
        self._work = self._decide_all()
        self._asked: list[AuthorizationRequest] | None = None
        """During a transaction: what the host must allow, for its operations so far."""
        self._is_dry = False
        """The host has yet to allow this transaction, which goes on only to fill `_asked`."""
        self._restoring: Iterable[Entry] = ()
        """The entries of a restore whose command has been accepted."""
        board.checkpoint()

        self.records: list[Record] = []
        # The rest is what is to be said and done once the records are committed.
        self.updates: list[Update] = []
        self.decisions: list[Decision] = []
        self.answers: dict[Session, list[ServerMessage]] = {}
        self.questions: list[tuple[Session, Question]] = []
        self.turned_away: dict[Session, Refusal] = {}
        self.unauthorized: dict[Session, list[AuthorizationRequest]] = {}
        """The sessions that wait for the host's `authorize`, with a transaction's requests."""
        self.deferred: list[Received] = []
        """The messages that were not decided. They go back to their inboxes."""

    def run(self, is_time_up: TimeIsUp) -> bool:
        """Returns False if the time ran out inside a transaction. Call it again then."""
        self._is_time_up = is_time_up
        return next(self._work, True)

    def _decide_all(self) -> Iterator[bool]:
        board, messages, is_over = self._board, self._batch.messages, False
        if board.is_resetting:
            self._take_votes_back()
        if self._batch.request:
            self._do_for_the_host(self._batch.request)
        for number, received in enumerate(messages):
            if number and (is_over or self._is_time_up()):
                self.deferred += messages[number:]
                break
            session = received.session
            # Once a session's message is deferred or dropped, so are its later messages. The
            # client resends what is dropped.
            if session in self.unauthorized:
                self.deferred.append(received)
            elif session.closed or session in self.turned_away:
                continue
            elif (role := board.access.role_of(session.who)) is None:
                self.turned_away[session] = REVOKED
            elif _has_other_names(received.message, board.former_types.version):
                self.turned_away[session] = UPGRADED
            elif received.message["type"] == "transaction":
                # Going back costs as much as the batch so far, so it is done once at most.
                is_over = yield from self._decide_transaction(received, role, received.message)
            else:
                try:
                    self._decide(received, role)
                except TryLater:
                    self.unauthorized[session] = []
                    self.deferred.append(received)
        for entry in self._restoring:
            self._log(entry)
            if self._is_time_up():
                yield False
        if messages and board.is_resetting:
            # The last message began a large reset. It is answered as a resend, when that is over.
            self.answers[messages[-1].session].pop()
            self.deferred.append(messages[-1])

    def _decide(self, received: Received, role: Role) -> None:
        session, message, _ = received
        answer: ServerMessage | None = None
        if message["type"] == "op" or message["type"] == "command":
            answer = self._answer(session, role, message)
        elif message["type"] == "refused":
            answer = self._answer(session, role, message) if "dot" in message else message
        elif message["type"] == "sync":
            answer = {"type": "done", "id": message["id"]}
        elif message["type"] in ("members", "closed_roles") and role != "owner":
            id = message["id"]
            answer = {"type": "refused", "id": id, "reason": "forbidden", "message": _OWNER_ONLY}
        else:
            self.questions.append((session, message))  # type: ignore[arg-type]
        if answer and session not in self.turned_away:
            self.answers.setdefault(session, []).append(answer)

    # Transactions

    def _decide_transaction(
        self, received: Received, role: Role, transaction: Transaction
    ) -> Generator[bool, None, bool]:
        """Yields whenever the time is up. Returns whether the board had to go back."""
        session, operations = received.session, transaction["operations"]
        mark = len(self._applied), len(self.records), len(self.decisions)
        self._asked, refusal = [], None
        for message in operations:
            logged = len(self.records)
            refusal = self._settle(session, role, message, more=message is not operations[-1])
            if len(self.records) == logged > mark[1]:  # The log would lack the transaction's end.
                refusal = refusal or _PARTLY_RESENT
            if len(self.records) - mark[1] > MAX_TRANSACTION_PARTS:
                refusal = refusal or _TOO_MANY_PARTS
            if refusal:
                break
            if self._is_time_up():
                yield False
        asked, was_dry, self._asked, self._is_dry = self._asked, self._is_dry, None, False
        if not (refusal or was_dry):
            acks: list[ServerMessage] = [{"type": "ack", "dot": m["dot"]} for m in operations]
            self.answers.setdefault(session, []).extend(acks)
            return False

        self._go_back(*mark)
        if not refusal:
            self.unauthorized[session] = asked
            self.deferred.append(received)
            return True
        cause, answers = message, []
        because = Refusal("transaction", f"{cause['dot']} of the same transaction was refused")
        for message in operations:
            if session in self.turned_away:
                return True
            verdict = refusal if message is cause else because
            answers.append(self._answer(session, role, message, verdict))
            if self._is_time_up():
                yield False
        if session not in self.turned_away:
            self.answers.setdefault(session, []).extend(answers)
        return True

    def _go_back(self, entries: int, records: int, decisions: int) -> None:
        """Keep only this many of each. A board has one checkpoint, so those are applied again."""
        if len(self._applied) == entries:
            return
        for entry, _ in self._applied[entries:]:
            del self._answered[entry.dot]
        del self._applied[entries:], self.updates[entries:]
        del self.records[records:], self.decisions[decisions:]
        self._board.roll_back()
        self._board.checkpoint()
        for entry, head in self._applied:
            self._board.apply(entry, head)

    # Operations and commands

    def _answer(
        self,
        session: Session,
        role: Role,
        message: Op | CommandMessage | RefusalMessage,
        verdict: Refusal | None = None,
    ) -> ServerMessage:
        dot = message["dot"]
        if (refusal := self._settle(session, role, message, verdict)) is None:
            return {"type": "ack", "dot": dot}
        return {"type": "refused", "dot": dot, "reason": refusal.reason, "message": refusal.message}

    def _settle(
        self,
        session: Session,
        role: Role,
        message: Op | CommandMessage | RefusalMessage,
        verdict: Refusal | None = None,
        more: bool = False,
    ) -> Refusal | None:
        """Raises `TryLater`, and changes nothing, if the host has yet to answer.

        With a `verdict`, that is the answer, unless the log has one already.
        """
        board, who, claim, dot = self._board, session.who, session.claim, message["dot"]
        actor, counter = split_dot(dot)

        # The first three answers are not logged, so that nobody can use up another's counters.
        binding = board.actors.bindings.get(actor)
        if binding and binding.user != who.user:
            return Refusal("forbidden", f"the actor {actor!r} is another user's")
        claimed = claim and board.actors.bindings.get(claim.actor)
        if claim and claimed and claimed.counter not in claim.counters:
            return KEY_REUSED
        content = _read(message)
        if binding and counter <= binding.counter:
            return self._repeat(session, dot, content)
        if claim and claim.is_overtaken and claim.is_overtaken(board, dot):
            self.turned_away[session] = OVERTAKEN
            return OVERTAKEN

        event = verdict or self._check(session, role, message, content)
        if more and isinstance(event, Accepted):
            event = event._replace(more=True)
        refusal = event if isinstance(event, Refusal) else None
        if isinstance(event, Refusal):
            if self._is_flooding(who.user, role):
                self.turned_away[session] = _TOO_MANY_REFUSALS
                return refusal
            event = LoggedRefusal(_digest(content), event)
            if isinstance(content, Operation) and message["type"] == "op":
                event = refusal_of_draft(
                    board, Policy(board, who.user, role), content, message, event
                )
        name, invite = "" if binding else who.name, board.access.new_invite_of(who)
        records = self._log(Entry(self._now_ms, who.user, name, dot, event, invite))
        extra_cost = records - 1 + (0 if binding else _NEW_ACTOR_COST)
        result = refusal.reason if refusal else "accepted"
        self.decisions.append(Decision(session, result, extra_cost))

        if board.is_resetting:
            self._take_votes_back()
        if message["type"] == "command":
            self._follow_up(event)
        return refusal

    def _follow_up(self, event: Event) -> None:
        if isinstance(event, commands.Grant) and event.role is None:
            self._close_invites_of(event.user)
        ends_ms = self._board.timer_ends_ms
        if isinstance(event, commands.SetPhase) and ends_ms is not None and ends_ms <= self._now_ms:
            self._log_own(commands.StopTimer())  # The timer ran out in the previous phase.

    def _is_flooding(self, user: str, role: Role) -> bool:
        """Whether to close the connection in place of refusing.

        A user who can change nothing must not be able to grow the log for ever. But a refusal that
        is not logged could turn into an ack when it is resent. So the operation gets no answer.
        """
        board = self._board
        is_idle = user not in board.actors.makers and (
            board.archived or board.schema.is_read_only(role)
        )
        return is_idle and board.idle_refusals >= self._thresholds.idle_refusals

    def _repeat(self, session: Session, dot: Id, content: Content) -> Refusal | None:
        """A resend gets the answer that the log holds."""
        actors = self._board.actors
        if dot in actors.old_answers or actors.was_forgotten(dot):
            return actors.old_answers.get(dot)
        entry = self._answered.get(dot)
        if entry is None:
            return Refusal("stale_dot", f"a later counter of {actor_of(dot)!r} has been answered")
        event = entry.event
        digest = event.digest if isinstance(event, LoggedRefusal) else _digest(event)
        # An HTTP request's delta is made anew for each try, so its claim is compared instead.
        # A client has translated what it sent before an upgrade.
        upgraded_seq = self._board.former_types.last_seq
        is_translated = self._batch.earlier_seqs.get(dot, upgraded_seq) < upgraded_seq
        if not (session.claim or is_translated) and digest != _digest(content):
            return Refusal("dot_reused", f"{dot} was used for something else")
        return event.refusal if isinstance(event, LoggedRefusal) else None

    def _check(
        self,
        session: Session,
        role: Role,
        message: Op | CommandMessage | RefusalMessage,
        content: Content,
    ) -> Event | Refusal:
        board, hooks, who = self._board, self._hooks, session.who
        if isinstance(content, Refusal):
            return content
        if board.archived:
            return ARCHIVED
        policy = Policy(board, who.user, role)
        if not isinstance(content, Operation):
            refusal = check_command(board, policy, content, board.access.new_invite_of(who))
            if hooks.validates and not refusal:
                refusal = hooks.validate(self._context(who.identity(role), State()), content)
            if isinstance(content, commands.RestoreBoard) and not refusal:
                outcome = self._restore(content, board.reader(who), who)
                refusal = outcome if isinstance(outcome, Refusal) else None
            return refusal or content

        assert message["type"] == "op"
        checked = check_operation_on(board, policy, who, content, message)
        if isinstance(checked, Refusal):
            return checked
        event, parts = checked
        if refusal := check_files(board, who, content, self._now_ms):
            return refusal
        if self._authorize:
            request = AuthorizationRequest(
                content.dot, who.identity(role), [p.params for p in parts]
            )
            if refusal := self._authorize(session, request):
                return refusal
        for number, part in enumerate(parts) if hooks.validates and not self._is_dry else ():
            so_far = _without(content.delta, parts[number:]) if number else State()
            if refusal := hooks.validate(self._context(who.identity(role), so_far), part.params):
                return refusal
        return event

    def _ask_the_host(self, session: Session, request: AuthorizationRequest) -> Refusal | None:
        result = session.authorizations.get(request.dot)
        if self._asked is not None:
            self._asked.append(request)
        if result and result.request == request:
            return result.refusal
        if self._asked is None:
            raise TryLater
        self._is_dry = True
        return None

    def _context(self, who: Identity, earlier_parts: State) -> Context:
        board = self._board
        look = partial(_view, board, Reader(who.user, who.role), earlier_parts)
        return Context(self._hooks.board_id, who, board.phase, board.settings, look)

    # Restores

    def _restore(
        self, command: commands.RestoreBoard, reader: Reader, who: Credentials
    ) -> RestoreReport | Refusal:
        """Unless it is refused, the plan's entries will follow the command. Raises `NeedsPlan`."""
        batch, at = self._batch, Moment(command.seq, command.at_ms)
        if not (batch.plan and batch.plan.head == self._board.head):
            raise NeedsPlan(batch.restorer or Restorer(who.user, reader, at))
        self._restoring = self._entries_of(batch.plan, who)
        return batch.plan.outcome

    def _entries_of(self, plan: RestorePlan, who: Credentials) -> Iterator[Entry]:
        """The slices are one transaction. As with an undo, each wording keeps its first author."""
        board = self._board
        if plan.columns:
            yield Entry(self._now_ms, NOBODY, "", self._own_dot(), plan.columns)
        for number, (dot, delta, recast) in enumerate(plan.slices, 1):
            kinds = {id: board.doc.entities[id][0] for id in sorted(subjects_of(delta))}
            event = Accepted(delta, kinds=kinds, restoring=True, recast=recast)._replace(
                signed=board.shows_authors, undo=True, more=number < len(plan.slices)
            )
            name = "" if actor_of(dot) in board.actors.bindings else who.name
            yield Entry(self._now_ms, who.user, name, dot, event)

    def _restore_for_the_host(self, command: commands.RestoreBoard) -> RestoreReport:
        host = Credentials(NOBODY, "")
        return report_or_raise(
            ARCHIVED if self._board.archived else self._restore(command, HOST, host)
        )

    # What the server does itself

    def _do_for_the_host(self, request: HostRequest) -> None:
        """Log what the host asks for, unless it is so already or cannot be done."""
        try:
            request.error = None
            if request.abandoned:
                return
            if isinstance(event := request.event, commands.RestoreBoard):
                request.report = self._restore_for_the_host(event)
            if isinstance(event, Schema | Upgrade):
                upgrade = Upgrade(event) if isinstance(event, Schema) else event
                if checked := checked_upgrade(self._board, upgrade):
                    self._log_own(checked)
            elif self._changes_the_board(event):
                self._log_own(event)
        except DotboardError as error:
            request.error = error

    def _changes_the_board(self, event: HostEvent) -> bool:
        """Raises if the host's event is not allowed."""
        board = self._board
        if isinstance(event, Archive):
            return event.archived != board.archived
        if isinstance(event, commands.AddInvite) and event.digest in board.access.invites:
            return False  # an earlier try was committed, though the store reported a failure
        owner = Policy(board, NOBODY, "owner")
        if isinstance(event, Model) and (refusal := check_command(board, owner, event)):
            raise ProtocolError(refusal.message, refusal.reason)
        return True

    def _close_invites_of(self, user: str) -> None:
        """Close the links of a user who is shut out, or they could come back as somebody new."""
        access, present = self._board.access, self._batch.present
        held = {who.invite for who in present if who.user == user}
        # What the board knows only from a user's work is not used alone, or the links that close
        # would tell the owner whether that user has written or voted.
        is_known = any(held) or (user in self._board.members and user in access.came_by)
        held.update(access.came_by.get(user, ()))
        if not is_known:
            held |= {digest for digest, role in access.invites.items() if role != "owner"}
        known = {binding.user for binding in self._board.actors.bindings.values()}
        known.update(access.grants, (who.user for who in present))
        if digests := tuple(digest for digest in access.invites if digest in held):
            self._log_own(CloseInvites(digests, tuple(sorted(known - {NOBODY}))))

    def _take_votes_back(self) -> None:
        """Take back the next slice of a reset's votes. All other work waits until all are gone."""
        board = self._board
        for vote in sorted(islice(board.doc.votes, self._thresholds.unvotes_at_once)):
            unvote = State(tombstones={vote: (self._own_dot(),)})
            self._log_own(Accepted(unvote, hidden=board.is_hidden(vote)))

    def _own_dot(self) -> Id:
        return f"{SERVER_ACTOR}:{self._board.actors.bindings[SERVER_ACTOR].counter + 1}"

    def _log_own(self, event: Event) -> None:
        self._log(Entry(self._now_ms, NOBODY, "", self._own_dot(), event))

    def _log(self, entry: Entry) -> int:
        """Apply an entry to the board. Returns how many records it takes."""
        board = self._board
        records = to_records(entry, board.head)
        applied = board.apply(entry, records[-1].head)
        if type(entry.event) in (commands.Configure, Archive):
            records[-1] = records[-1]._replace(summary=board.summary())
        self._applied.append((entry, board.head))
        self.records += records
        self.updates.append(update_for(applied, board))
        self._answered[entry.dot] = entry
        return len(records)


def checked_upgrade(board: BoardState, asked: Upgrade) -> Schema | Upgrade | None:
    """What to log, or None if the board has that type already. It raises `SchemaError`."""
    if asked.schema == board.schema:
        return None
    step = check_upgrade(board.schema, asked.schema, asked.drop, board.former_types.version)
    check_columns(asked.schema, board.settings)
    if step is None:
        return asked.schema
    check_values(board.doc.state, board.schema, asked.schema, step)
    return asked._replace(step=step)


def _has_other_names(message: Any, version: str) -> bool:
    """Only clients translate operations. So each is judged as it stands, by today's rules."""
    operations = message["operations"] if message["type"] == "transaction" else [message]
    return any(one["type"] == "op" and one.get("version", "") != version for one in operations)


def authorization_requests(
    board: BoardState, messages: list[Received], thresholds: Thresholds
) -> list[AuthorizationRequest]:
    """A dry run: what `authorize` would be asked about these operations, if it allowed each."""
    requests: list[AuthorizationRequest] = []

    def allow(_: Session, request: AuthorizationRequest) -> None:
        requests.append(request)

    BatchRun(board, Batch(messages), Hooks(), thresholds, 0, allow).run(lambda: False)
    board.roll_back()
    return requests


def is_restore(message: Message | Presence) -> bool:
    command = message["command"] if message["type"] == "command" else None
    return isinstance(command, dict) and command.get("name") == "restore_board"


def _read(message: Op | CommandMessage | RefusalMessage) -> Content:
    if message["type"] == "refused":
        return Refusal(message["reason"], message["message"])
    try:
        if message["type"] == "command":
            return parse_command(message["command"])
        operation = read_operation(parse_state(message["delta"]))
        if operation.dot != message["dot"]:
            raise ProtocolError("the delta has another dot than the message")
        return operation
    except (ProtocolError, InvalidOperation) as error:
        return refusal_for(error)


def _digest(content: object) -> bytes:
    if isinstance(content, Operation | Accepted):
        return content_digest(content.delta)
    return content_digest(content if isinstance(content, Model) else None)


def _without(delta: State, parts: Sequence[Part]) -> State:
    """The delta without these parts. They are all writes, since a creation comes first."""
    later = {(part.subject, part.field) for part in parts}
    fields = {
        name: {id: held for id, held in registers.items() if (id, name_in(name)) not in later}
        for name, registers in delta.fields.items()
    }
    return delta._replace(fields={name: held for name, held in fields.items() if held})


def _view(board: BoardState, reader: Reader, earlier_parts: State) -> View:
    with board.seen_by(reader) as doc:
        doc.join(earlier_parts)
        return view_of(doc, dict(board.settings.columns))
