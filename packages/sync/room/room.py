"""One board's server, as a state machine. It holds every rule, and does no I/O.

The driver feeds it connections and their messages, and then, until `next_job` gives None, runs
each job on the store and reports how it went. `drain` gives what to do to connections.

Messages are taken in batches. A batch is applied to the ledger and committed as one, and only then
is anything said of it. If the commit fails, or another process came first, the ledger is rolled
back and the batch is decided again.
"""

from collections import Counter, deque
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from ...crdt.operation import Operation
from ...protocol.client_messages import Hello, parse_message
from ...protocol.errors import ProtocolError
from ...protocol.frames import Frame, decode_client_frame
from ...protocol.limits import READS_SCHEMAS
from ...protocol.server_messages import Attendee, RefusalMessage
from ..identity import Credentials
from ..log.board_state import BoardState
from ..log.entries import Erased, Forget, HostEvent, check_link, to_entry
from ..policy.hooks import AuthorizationResult, Hooks
from .batch import HELLO_BYTES, Batch, Outcome, Request, TimeIsUp
from .broadcast import REVOKED, Audience
from .effects import Ask, Commit, Connection, Consult, Effect, Fetch, Fetched, Job
from .notices import News, news_of
from .presence import Present, passed_on
from .replay_buffer import ReplayBuffer
from .session import Claim, Message, Session, Waiting
from .submission import Submission, read_submission, refusal_for
from .transaction import Decider, Rehearsal

_OVERHEAD_BYTES = 500  # about what even the smallest message takes while it waits
_MAX_PETITIONS = 100
_REWRITTEN = ("unavailable", "the board's history is being rewritten")


def _never() -> bool:
    return False


class Room:
    def __init__(
        self, board: BoardState, hooks: Hooks | None = None, tail: ReplayBuffer | None = None
    ) -> None:
        self.board = board
        """Read it only while the core `is_settled`. Otherwise it is ahead of the log."""
        self.head = board.head
        """The end of what is committed."""
        self.hooks = hooks or Hooks()
        self.ended = False
        """The board is deleted, or its log is not the one that was loaded. Drop this core."""
        self.decided: Counter[str] = Counter()
        """How many submissions were "accepted", or refused for each reason. A driver may clear it.
        """
        self.surcharges: Counter[str] = Counter()
        """What users' submissions cost beyond one message each. The driver may clear it."""
        self._audience = Audience(board, tail or ReplayBuffer(board.head.seq))
        self._inbox: deque[Waiting] = deque()
        self._requests: deque[Request] = deque()
        self._batch = Batch()
        self._outcome: Outcome | None = None
        self._behind = False
        self._job: Job | None = None
        self._now_ms = 0

    @property
    def is_settled(self) -> bool:
        return self._outcome is None

    @property
    def has_work(self) -> bool:
        work = self._inbox or self._requests or self._batch or self._behind
        return bool(work or self.board.is_resetting) and not self.ended

    # Connections

    def join(self, connection: Connection, hello: Hello, who: Credentials) -> None:
        is_old = hello.get("reads", 1) < READS_SCHEMAS
        peer = Session(connection, who, is_old, hello.get("presence", True))
        self._audience.peers[connection] = peer
        self._enqueue(peer, hello, HELLO_BYTES)

    def call(
        self,
        connection: Connection,
        who: Credentials,
        claim: Claim,
        submissions: Sequence[Submission],
        size: int,
    ) -> None:
        """Take the operations of a caller who has no client, and so needs no snapshot."""
        peer = self._audience.peers[connection] = Session(connection, who, False, claim=claim)
        for submission in submissions:
            self._enqueue(peer, submission, size // len(submissions))

    def receive(self, connection: Connection, frame: Frame) -> None:
        """Take a frame that follows the hello's."""
        self.receive_messages(connection, self.unpack(connection, frame), len(frame))

    def unpack(self, connection: Connection, frame: Frame) -> tuple[Any, ...]:
        """The first half of `receive`, for a driver that takes a frame's messages in slices."""
        try:
            return decode_client_frame(frame)
        except ProtocolError as error:
            if peer := self._audience.peers.get(connection):
                self._enqueue(peer, _unreadable(error, None), len(frame))
            return ()

    def receive_messages(self, connection: Connection, raws: tuple[Any, ...], size: int) -> None:
        if not (raws and (peer := self._audience.peers.get(connection))):
            return
        share = size // len(raws)
        for raw in raws:
            try:
                message = parse_message(raw)
            except ProtocolError as error:
                self._enqueue(peer, _unreadable(error, raw), share)
                continue
            if message["type"] == "op" or message["type"] == "command":
                self._enqueue(peer, read_submission(message), share)
            elif message["type"] == "editing":
                # A broadcast that names nothing would still tell, by its time, who is typing.
                self._audience.presence_stale |= self.board.shows_authors
                peer.editing = message["entity"]
            elif message["type"] == "caret":
                was, now = (passed_on(c, self.board) for c in (peer.caret, message["caret"]))
                self._audience.presence_stale |= peer.is_listed and was != now
                peer.caret = message["caret"]
            elif message["type"] == "share":
                self._audience.presence_stale |= peer.is_listed
                peer.data = message["data"]
            else:
                self._enqueue(peer, message, share)

    def _enqueue(self, peer: Session, message: Message, size: int) -> None:
        peer.backlog += size + _OVERHEAD_BYTES
        self._inbox.append(Waiting(peer, message, size + _OVERHEAD_BYTES))

    def leave(self, connection: Connection) -> None:
        """The connection's messages are still decided, unless they need an answer from the host."""
        self._audience.remove(connection)

    def dismiss(self, connection: Connection, reason: str, message: str) -> None:
        """End a connection, and drop what it has waiting."""
        if peer := self._audience.peers.get(connection):
            self._audience.close(peer, reason, message)

    def backlog(self, connection: Connection) -> int:
        """The bytes that wait from this connection. The driver stops reading when they are many."""
        peer = self._audience.peers.get(connection)
        return peer.backlog if peer else 0

    def consulted(self, connection: Connection, results: Sequence[AuthorizationResult]) -> None:
        """The answer to a `Consult`. It may be about only the first of the petitions."""
        if peer := self._audience.peers.get(connection):
            peer.results = {result.request.dot: result for result in results}
            self._inbox.extendleft(reversed(peer.parked))
            peer.parked = []

    @property
    def presence_stale(self) -> bool:
        return self._audience.presence_stale and not self.ended

    def show_others(self, people: Sequence[Attendee]) -> None:
        """Who is on the board through other processes."""
        self._audience.presence_stale |= tuple(people) != self._audience.others
        self._audience.others = tuple(people)

    def announce_presence(self) -> Present | None:
        """Call this a few times a second: the changes in between go out as one."""
        is_due = self.presence_stale and self.is_settled
        return self._audience.announce_presence() if is_due else None

    def rest(self, now_ms: int) -> None:
        """Call this now and then, to free what is kept for a crowd that joins."""
        self._audience.rest(now_ms)

    def end(self, reason: str, message: str) -> None:
        self.fail()  # whoever still holds the ledger reads only what is committed
        self.ended = True
        for peer in list(self._audience.peers.values()):
            self._audience.close(peer, reason, message)

    def drain(self) -> list[Effect]:
        effects, self._audience.effects = self._audience.effects, []
        return effects

    # The store

    def request(self, event: HostEvent) -> Request:
        """The event is decided and committed as a batch of its own, and then it is `done`."""
        self._requests.append(Request(event))
        return self._requests[-1]

    def poke(self) -> None:
        """The log may have grown in another process."""
        self._behind = True

    def next_job(self, now_ms: int) -> Job | None:
        """The next work for the store. None if there is none, or if a job is still out."""
        while self._job is None and self.has_work:
            if job := self.step(now_ms):
                return job
        return None

    def step(self, now_ms: int, is_time_up: TimeIsUp = _never) -> Job | None:
        """`next_job`, but it decides one batch at most. Call it while the core `has_work`."""
        self._now_ms = now_ms
        if self.board.is_resetting:  # A reset goes first, even if another process began it.
            self._inbox.extendleft(reversed(self._batch.waiting))
            self._requests.extendleft(filter(None, [self._batch.request]))
            self._batch = Batch()
        elif not self._batch:
            requests = self._requests
            self._batch = Batch((), requests.popleft()) if requests else Batch.take(self._inbox)
            self._behind |= self._batch.reads()
        fetch = self._batch.lookups(self.board)
        if self._behind or fetch.dots or fetch.seqs:
            self._behind, self._job = False, fetch
        elif self._batch or self.board.is_resetting:
            self._job = self._decide(is_time_up)
        return self._job

    def finish(self, result: Fetched | bool, is_time_up: TimeIsUp = _never) -> None:
        """The job's result: what was fetched, or whether the commit came first."""
        job, self._job = self._job, None
        if isinstance(job, Fetch) and isinstance(result, Fetched):
            self._catch_up(job, result, is_time_up)
        elif self._outcome and result:
            self._release(self._outcome)
        else:
            self.fail()

    def fail(self) -> None:
        """The job raised. A commit may have landed all the same, so the log is read first."""
        if self.board.head != self.head:
            self.board.roll_back()
        self._job = self._outcome = None
        self._behind = True

    def _catch_up(self, asked: Fetch, fetched: Fetched, is_time_up: TimeIsUp) -> None:
        if fetched.tail is None:
            self.end("unavailable", "the board's log has been replaced or removed")
            return
        news: list[News] = []
        for record in fetched.tail:
            check_link(record, self.head)
            entry = to_entry(record)
            if isinstance(entry.event, Forget | Erased):
                self.end(*_REWRITTEN)
                return
            self.head = record.head
            news.append(news_of(self.board.apply(entry, record.head), self.board))
            if news[-1].is_command:
                self._audience.publish(news, {})
                news = []
            if is_time_up():
                self._behind = True
                break
        self._audience.publish(news, {})
        self._batch.learn(asked, fetched.found)
        self._behind |= fetched.more or any(record.seq > self.head.seq for record in fetched.found)
        self._end_if_deleted()

    def _decide(self, is_time_up: TimeIsUp) -> Commit | None:
        self.board.checkpoint()
        decider = Decider(self.board, self._batch.earlier, self._now_ms, self.hooks)
        self._outcome = self._batch.decide(decider, is_time_up)
        self._inbox.extendleft(reversed(self._outcome.postponed))
        if decider.records:
            return Commit(self.head, decider.records)
        self._release(self._outcome)
        return None

    def _release(self, outcome: Outcome) -> None:
        """The batch is committed, so send its news and its answers."""
        audience, batch, self._batch = self._audience, self._batch, Batch()
        decider, hellos, answers, questions, turned_away, parked, _ = outcome
        self.board.keep()
        self.head, self._outcome = self.board.head, None
        for result, count in decider.results.items():
            self.decided[result] += count
        if decider.surcharges:
            self.surcharges.update(decider.surcharges)
        if batch.request:
            batch.request.done = True
        if self.board.forgetting:
            self.end(*_REWRITTEN)
            return
        for peer, _, size in batch.waiting:
            peer.backlog -= size
        audience.publish(decider.news, answers)
        for peer, hello in hellos.items():
            role, resume = self.board.role_of(peer.who), hello.get("resume")
            if role is None:
                turned_away[peer] = REVOKED
            elif peer.connection in audience.peers:
                known = batch.known[resume[0]] if resume else None
                audience.welcome(peer, role, hello, known, self._now_ms)
                audience.send(peer, *answers.get(peer, ()))
        for peer, why in turned_away.items():
            if not peer.closed:
                audience.close(peer, *why)
        self._end_if_deleted()
        for peer, question in questions:
            if peer.connection in audience.peers:
                audience.effects.append(Ask(peer.connection, peer.who.user, question, peer.is_old))
        for peer, waiting in parked.items():
            self._park(peer, waiting)

    def _park(self, peer: Session, waiting: list[Waiting]) -> None:
        """Hold a peer's messages, and ask the host about many at once, so they share a commit."""
        peer.parked = waiting
        peer.backlog += sum(size for _, _, size in waiting)
        role = self.board.role_of(peer.who)
        if not (role and peer.connection in self._audience.peers):
            return
        self.board.checkpoint()
        rehearsal = Rehearsal(self.board, self.hooks)
        for _, message, _ in takewhile(_is_operation, waiting[:_MAX_PETITIONS]):
            assert isinstance(message, Submission)
            rehearsal.decide(peer, role, message)
        self.board.roll_back()
        self._audience.effects.append(Consult(peer.connection, rehearsal.requests))

    def _end_if_deleted(self) -> None:
        if self.board.deleted:
            self.end("board_deleted", "the owner has deleted this board")


def _is_operation(waiting: Waiting) -> bool:
    message = waiting.message
    return isinstance(message, Submission) and isinstance(message.content, Operation)


def _unreadable(error: ProtocolError, raw: object) -> RefusalMessage:
    reason, message = refusal_for(error)
    refused: RefusalMessage = {"type": "refused", "reason": reason, "message": message}
    if isinstance(raw, dict) and type(raw.get("id")) is int and 0 < raw["id"] < 2**53:
        refused["id"] = raw["id"]
    return refused
