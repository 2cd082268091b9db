"""One board's server, as a state machine. It holds every rule, and does no I/O.

The driver feeds it connections and their frames. While it `has_work`, the driver calls `step`, runs
the job that this gives on the store, and reports the result with `finish` or `fail`. `drain` gives
what to do to connections.

Each step takes a batch from the sessions' inboxes. The batch is applied to the board's state, its
records are committed as one, and only then is anything said of it. If the commit fails, or another
process came first, the state is rolled back and the batch is decided again.

A long transaction takes several steps, whether it is decided here or read from the log. The room is
not settled in between, so nobody sees a part of it. A restore is such a transaction. It is planned
by a job of its own first.
"""

from collections import Counter, deque
from collections.abc import Sequence
from itertools import islice, takewhile

from ...protocol.client_messages import Hello
from ...protocol.errors import ProtocolError
from ...protocol.frames import Frame
from ...protocol.server_messages import Attendee
from ..log.board_state import BoardState
from ..log.entries import Accepted, Commit, Erased, Forget, HostEvent, check_link, to_entry
from ..policy.hooks import AuthorizationRequest, AuthorizationResult, Hooks
from ..policy.identity import Credentials
from ..refusal import Refusal, refusal_for
from .batch import (
    Batch,
    BatchRun,
    HostRequest,
    NeedsPlan,
    TimeIsUp,
    authorization_requests,
    is_restore,
)
from .broadcast import Broadcast
from .effects import Ask, Authorize, Effect, Fetch, Fetched, Job, JobResult, Plan
from .presence import Present
from .replay_buffer import ReplayBuffer
from .restoring import RestorePlan
from .session import Claim, Connection, Message, RateLimit, Received, Session
from .thresholds import THRESHOLDS, Thresholds
from .updates import Update, update_for

_REWRITTEN = Refusal("unavailable", "the board's history is being rewritten")
_STRANGER = Refusal("unauthorized", "the invite is not valid, or the access was revoked")
_WRONG_USER = Refusal("wrong_user", "the outbox holds another user's work")


def _never() -> bool:
    return False


class Room:
    def __init__(
        self,
        board: BoardState,
        hooks: Hooks | None = None,
        replay_buffer: ReplayBuffer | None = None,
        thresholds: Thresholds = THRESHOLDS,
    ) -> None:
        self.board = board
        """Read it only while the room `is_settled`. Otherwise it is ahead of the log."""
        self.head = board.head
        """The end of what is committed."""
        self.hooks = hooks or Hooks()
        self.ended = False
        """The board is deleted, or its log is not the one that was loaded. Drop this room."""
        self.is_read_only = False
        """The log takes no entry until it has been rewritten, so operations and commands wait."""
        self.decided: Counter[str] = Counter()
        """How many operations and commands had each result. The driver may clear it."""
        self._thresholds = thresholds
        self._broadcast = Broadcast(
            board, replay_buffer or ReplayBuffer(board.head.seq, thresholds)
        )
        self._sessions = self._broadcast.sessions
        self._joining: deque[Session] = deque()
        self._ready: dict[Session, None] = {}
        """The sessions with something in their inbox, in the order in which they get a turn."""
        self._requests: deque[HostRequest] = deque()
        self._batch = Batch()
        self._run: BatchRun | None = None
        self._partial: list[Update] = []
        """What has been read so far of a transaction that another process has committed."""
        self._job: Job | None = None
        self._is_behind = False

    @property
    def is_settled(self) -> bool:
        return not (self._run or self._partial)

    @property
    def has_work(self) -> bool:
        waiting = self._ready or self._joining or self._requests or self._batch
        return bool(waiting or self._is_behind or self.board.is_resetting) and not self.ended

    # Connections

    def join(
        self,
        connection: Connection,
        hello: Hello,
        who: Credentials,
        rate_limit: RateLimit | None = None,
        frame: Frame | None = None,
    ) -> None:
        """A client has said hello. Its `frame` may hold more messages, which follow the welcome.

        That frame is held to the rate like any other, or reconnecting would get around the rate.
        """
        session = Session(connection, who, rate_limit, hello=hello, is_paused=True)
        self._sessions[connection] = session
        self._joining.append(session)
        if frame:
            session.put(frame)
            session.skips_hello = True

    def call(
        self,
        connection: Connection,
        who: Credentials,
        claim: Claim,
        messages: Sequence[Message],
        rate_limit: RateLimit | None = None,
    ) -> None:
        """Take the operations of a caller who has no client, and so needs no welcome."""
        session = self._sessions[connection] = Session(connection, who, rate_limit, claim=claim)
        for message in messages:
            session.put(Received(session, message, 0))
        self._ready[session] = None

    def receive(self, connection: Connection, frame: Frame) -> int:
        """Take a frame that follows the hello's. Returns the bytes in the connection's inbox."""
        if not (session := self._sessions.get(connection)):
            return 0
        session.put(frame)
        if not session.is_paused:
            self._ready[session] = None
        return session.inbox_bytes

    def wake(self, connection: Connection) -> None:
        """The connection's rate limit lets it go on."""
        if session := self._sessions.get(connection):
            self._ready[session] = None

    def authorized(self, connection: Connection, results: Sequence[AuthorizationResult]) -> None:
        """The answer to an `Authorize` effect. It may be about only the first of the requests."""
        if session := self._sessions.get(connection):
            session.authorizations = {result.request.dot: result for result in results}
            self._unpause(session)

    def _unpause(self, session: Session) -> None:
        session.is_paused = False
        if session.inbox:
            self._ready[session] = None

    def leave(self, connection: Connection) -> None:
        """The connection's messages are still decided, unless they would have to wait."""
        self._broadcast.remove(connection)

    def dismiss(self, connection: Connection, why: Refusal) -> None:
        """End a connection, and drop what it has waiting."""
        if session := self._sessions.get(connection):
            self._broadcast.close(session, why)

    def end(self, why: Refusal) -> None:
        self.fail()  # whoever still holds the board's state reads only what is committed
        self.ended = True
        for session in list(self._sessions.values()):
            self._broadcast.close(session, why)

    def drain(self) -> list[Effect]:
        effects, self._broadcast.effects = self._broadcast.effects, []
        return effects

    # Presence

    @property
    def presence_stale(self) -> bool:
        return self._broadcast.presence_stale and not self.ended

    def show_others(self, people: Sequence[Attendee]) -> None:
        """Who is on the board through other processes."""
        self._broadcast.presence_stale |= tuple(people) != self._broadcast.others
        self._broadcast.others = tuple(people)

    def announce_presence(self) -> Present | None:
        """Call this a few times a second: the changes in between go out as one."""
        is_due = self.presence_stale and self.is_settled
        return self._broadcast.announce_presence() if is_due else None

    def free_caches(self, now_ms: int) -> None:
        """Call this now and then, to free what is kept for a crowd that joins."""
        self._broadcast.free_snapshot(now_ms)

    # The store

    def request(self, event: HostEvent) -> HostRequest:
        """The event is decided and committed as a batch of its own, and then it is `done`."""
        self._requests.append(HostRequest(event))
        return self._requests[-1]

    def poke(self) -> None:
        """The log may have grown in another process."""
        self._is_behind = True

    def step(self, now_ms: int, is_time_up: TimeIsUp = _never) -> Job | None:
        """Work on one batch. Call it while the room `has_work`, and no job is out."""
        if self._run:
            return self._go_on(self._run, is_time_up)
        if self._partial:
            self._is_behind, self._job = False, Fetch(self.board.head, (), ())
            return self._job
        if self.board.is_resetting:  # A reset goes first, even if another process began it.
            self._put_batch_back()
        elif not self._batch:
            self._batch = self._take_batch(is_time_up)
            self._is_behind |= self._batch.reads()
        batch = self._batch

        if (fetch := batch.lookups(self.board)) or self._is_behind:
            self._is_behind, self._job = False, fetch or Fetch(self.head, (), ())
            return self._job
        while batch.joins:
            self._admit(batch.joins.pop(0), now_ms)
        if batch or self.board.is_resetting:
            if batch.messages and batch.messages[-1].message["type"] == "command":
                batch.present = self._broadcast.present()
            self._run = BatchRun(self.board, batch, self.hooks, self._thresholds, now_ms)
            return self._go_on(self._run, is_time_up)
        return None

    def _go_on(self, run: BatchRun, is_time_up: TimeIsUp) -> Job | None:
        try:
            if not run.run(is_time_up):
                return None
        except NeedsPlan as need:  # The batch stays, so no other change comes in meanwhile.
            self.board.roll_back()
            self._run, self._batch.restorer = None, need.restorer
            self._job = Plan(need.restorer, self.board.copy())
            return self._job
        if run.records:
            self._job = Commit(self.head, run.records)
        else:
            self._release(run)
        return self._job

    def finish(self, result: JobResult, is_time_up: TimeIsUp = _never) -> None:
        job, self._job = self._job, None
        if isinstance(job, Fetch) and isinstance(result, Fetched):
            self._catch_up(job, result, is_time_up)
        elif isinstance(result, RestorePlan):
            self._batch.plan = result
        elif self._run and result:
            self._release(self._run)
        else:
            self.fail()

    def fail(self) -> None:
        """The job raised. A commit may have landed all the same, so the log is read first."""
        if not self.is_settled:
            self.board.roll_back()
        self._job, self._run, self._partial = None, None, []
        self._is_behind = True

    def _take_batch(self, is_time_up: TimeIsUp) -> Batch:
        """A command ends a batch, so that a user whom it shuts out is told nothing later."""
        if self._requests:
            return Batch(request=self._requests.popleft())
        batch, most, size = Batch(), self._thresholds, 0
        while self._joining and len(batch.joins) < most.joins_at_once:
            batch.joins.append(self._joining.popleft())
        for session in list(self._ready):
            del self._ready[session]
            while received := session.take():
                if self.is_read_only and "dot" in received.message:
                    session.put(received, first=True)
                    session.is_paused = True
                    break
                if batch.messages and is_restore(received.message):
                    self._put_back([received])
                    return batch
                if whole := self._gather(received):
                    batch.messages.append(whole)
                    size += whole.size
                is_full = len(batch.messages) >= most.batch_messages or size >= most.batch_bytes
                if is_full or received.message["type"] == "command" or is_time_up():
                    self._unpause(session)  # The rest of its inbox waits behind the others.
                    return batch
        return batch

    def _gather(self, received: Received) -> Received | None:
        """What there is to decide, now that this message has come."""
        if self._broadcast.note_presence(received):
            return None
        try:
            return received.session.gather(received)
        except ProtocolError as error:
            self._broadcast.close(received.session, refusal_for(error))
            return None

    def _put_batch_back(self) -> None:
        batch, self._batch = self._batch, Batch()
        self._put_back(batch.messages)
        self._joining.extendleft(reversed(batch.joins))
        self._requests.extendleft(filter(None, [batch.request]))

    def _put_back(self, messages: Sequence[Received]) -> None:
        for received in reversed(messages):
            received.session.put(received, first=True)
            self._ready[received.session] = None

    def _admit(self, session: Session, now_ms: int) -> None:
        """Welcome a client, or turn it away. A join changes nothing, so it needs no commit."""
        role, hello = self.board.access.role_of(session.who), session.hello
        if session.closed or not hello:
            return
        if role is None:
            self._broadcast.close(session, _STRANGER)
        elif fault := self.board.schema.role_fault(role):
            self._broadcast.close(session, Refusal("unauthorized", fault))
        elif hello.get("user") not in (None, session.who.user):
            self._broadcast.close(session, _WRONG_USER)
        else:
            if session.connection in self._sessions:
                resume = hello.get("resume")
                known = self._batch.known[resume[0]] if resume else None
                self._broadcast.welcome(session, role, hello, known, now_ms)
            self._unpause(session)

    def _catch_up(self, asked: Fetch, fetched: Fetched, is_time_up: TimeIsUp) -> None:
        if fetched.records is None:
            self.end(Refusal("unavailable", "the board's log has been replaced or removed"))
            return
        updates: list[Update] = []
        is_behind = fetched.more
        for record in fetched.records:
            check_link(record, self.board.head)
            entry = to_entry(record)
            if isinstance(entry.event, Forget | Erased):
                self.end(_REWRITTEN)
                return
            is_operation = isinstance(entry.event, Accepted)
            more = entry.event.more if isinstance(entry.event, Accepted) else False
            if more and not self._partial:
                self._broadcast.publish(updates, {})
                updates = []
                self.board.checkpoint()
            update = update_for(self.board.apply(entry, record.head), self.board)
            if more or (self._partial and not is_operation):
                self._partial.append(update)
            else:
                updates += [*self._end_partial(), update]
            if update.is_command:
                self._broadcast.publish(updates, {})
                updates = []
            if is_time_up():
                is_behind = True
                break
        if not is_behind:  # A copy of a store that was cut short may end inside a transaction.
            updates += self._end_partial()
        self._broadcast.publish(updates, {})
        self._batch.learn(asked, fetched.found)
        self._is_behind |= is_behind or any(found.seq > self.head.seq for found in fetched.found)
        self._end_if_deleted()

    def _end_partial(self) -> list[Update]:
        """All that the board has applied may be shown now."""
        updates, self._partial, self.head = self._partial, [], self.board.head
        if updates:
            self.board.keep()
        return updates

    def _release(self, run: BatchRun) -> None:
        """The batch is committed, so send its updates and its answers."""
        broadcast, request = self._broadcast, self._batch.request
        self.board.keep()
        self.head, self._run, self._batch = self.board.head, None, Batch()
        for session, result, extra_cost in run.decisions:
            self.decided[result] += 1
            if extra_cost:
                session.charge(extra_cost)
        if request:
            request.done = True
        if self.board.forgetting:
            self.end(_REWRITTEN)
            return

        broadcast.publish(run.updates, run.answers)
        for session, why in run.turned_away.items():
            broadcast.close(session, why)
        self._end_if_deleted()
        for session, question in run.questions:
            if session.connection in self._sessions:
                broadcast.effects.append(Ask(session.connection, session.who, question))
        self._put_back(run.deferred)
        for session, of_transaction in run.unauthorized.items():
            self._ask_the_host(session, of_transaction)

    def _ask_the_host(self, session: Session, of_transaction: list[AuthorizationRequest]) -> None:
        """Pause a session, and ask about many of its operations, so that they share a commit."""
        session.is_paused = True
        if session.connection not in self._sessions:
            return
        if of_transaction:
            self._broadcast.effects.append(Authorize(session.connection, of_transaction, True))
            return
        first = islice(session.inbox, self._thresholds.authorizations_at_once)
        decoded = [item for item in takewhile(_is_operation, first) if isinstance(item, Received)]
        requests = authorization_requests(self.board, decoded, self._thresholds)
        self._broadcast.effects.append(Authorize(session.connection, requests))

    def _end_if_deleted(self) -> None:
        if self.board.deleted:
            self.end(Refusal("board_deleted", "the owner has deleted this board"))


def _is_operation(item: Frame | Received) -> bool:
    return isinstance(item, Received) and item.message["type"] == "op"
