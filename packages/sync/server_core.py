"""One board's server, as a state machine. It holds every rule, and does no I/O.

The driver feeds it connections and their messages, and then, until `next_job` gives None, runs
each job on the store and reports how it went. `drain` gives what to do to connections.

Messages are taken in batches. A batch is decided on a copy of the ledger and committed as one.
Only then does the committed ledger follow, and only that ledger is ever spoken from. If the commit
fails, or another process came first, the copy is thrown away and the batch is decided again.
"""

from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..protocol.client_messages import Hello, parse_message
from ..protocol.errors import ProtocolError
from ..protocol.frames import Frame, decode_client_frame
from ..protocol.limits import READS_SCHEMAS
from ..protocol.server_messages import RefusalMessage, ServerMessage
from ..protocol.settings import Model
from ..schema import Schema
from .audience import REVOKED, Audience, Peer
from .batch import Batch, Message, Outcome, Upgrade, Waiting
from .decider import Authorize, Decider
from .effects import Ask, Commit, Connection, Effect, Fetch, Fetched, Job
from .identity import Credentials
from .ledger import Ledger
from .log import Entry, LoggedRefusal, Record, check_link, to_entry
from .submission import read_submission, refusal_for

MAX_BATCH = 500
_OVERHEAD_BYTES = 500  # about what even the smallest message takes while it waits


class ServerCore:
    def __init__(self, ledger: Ledger, authorize: Authorize | None = None) -> None:
        self.ledger = ledger
        """What is committed."""
        self.ended = False
        """The board is deleted, or its log is not the one that was loaded. Drop this core."""
        self.decided: Counter[str] = Counter()
        """Entries committed here, as "accepted" or by reason. The driver may clear it."""
        self._authorize = authorize
        self._audience = Audience(ledger)
        self._inbox: deque[Waiting] = deque()
        self._upgrades: list[Upgrade] = []
        self._batch = Batch([])
        self._ahead: Ledger | None = None  # the decider's ledger; None when it must be copied anew
        self._outcome: Outcome | None = None
        self._behind = False
        self._job: Job | None = None
        self._now_ms = 0

    # Connections

    def join(self, connection: Connection, hello: Hello, who: Credentials) -> None:
        is_old = hello.get("reads", 1) < READS_SCHEMAS
        peer = self._audience.peers[connection] = Peer(connection, who, is_old)
        self._enqueue(peer, hello, 0)

    def receive(self, connection: Connection, frame: Frame) -> int:
        """Take a frame that follows the hello's. Returns how many messages it held."""
        try:
            messages = decode_client_frame(frame)
        except ProtocolError as error:
            if peer := self._audience.peers.get(connection):
                self._enqueue(peer, _unreadable(error, None), len(frame))
            return 1
        self.receive_messages(connection, messages, len(frame))
        return len(messages)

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
                self._audience.presence_stale |= self.ledger.shows_authors
                peer.editing = message["entity"]
            else:
                self._enqueue(peer, message, share)

    def _enqueue(self, peer: Peer, message: Message, size: int) -> None:
        peer.backlog += size + _OVERHEAD_BYTES
        self._inbox.append(Waiting(peer, message, size + _OVERHEAD_BYTES))

    def leave(self, connection: Connection) -> None:
        """What it has sent is still decided."""
        self._audience.remove(connection)

    def backlog(self, connection: Connection) -> int:
        """The bytes that wait from this connection. The driver stops reading when they are many."""
        peer = self._audience.peers.get(connection)
        return peer.backlog if peer else 0

    def announce_presence(self) -> None:
        """Call this a few times a second: the changes in between go out as one."""
        if self._audience.presence_stale:
            self._audience.announce_presence()

    def end(self, reason: str, message: str) -> None:
        self.ended = True
        for peer in list(self._audience.peers.values()):
            self._audience.close(peer, reason, message)

    def drain(self) -> list[Effect]:
        effects, self._audience.effects = self._audience.effects, []
        return effects

    # The store

    def upgrade(self, schema: Schema) -> Upgrade:
        """It is decided and committed with the next batch, and then it is `done`."""
        self._upgrades.append(Upgrade(schema))
        return self._upgrades[-1]

    def poke(self) -> None:
        """The log may have grown in another process."""
        self._behind = True

    def next_job(self, now_ms: int) -> Job | None:
        """The next work for the store. None if there is none, or if a job is still out."""
        if self._job is not None:
            return None
        self._now_ms = now_ms
        while self._job is None and not self.ended:
            if (self._inbox or self._upgrades) and not self._batch:
                count = min(len(self._inbox), MAX_BATCH)
                self._batch = Batch([self._inbox.popleft() for _ in range(count)], self._upgrades)
                self._upgrades = []
                self._behind |= self._batch.reads()
            fetch = self._batch.lookups(self.ledger)
            if self._behind or fetch.dots or fetch.seqs:
                self._behind, self._job = False, fetch
            elif self._batch:
                self._job = self._decide()
            else:
                break
        return self._job

    def finish(self, result: Fetched | bool) -> None:
        """The job's result: what was fetched, or whether the commit came first."""
        job, outcome, self._job, self._outcome = self._job, self._outcome, None, None
        if isinstance(job, Fetch) and isinstance(result, Fetched):
            self._catch_up(job, result)
        elif outcome and result:
            self._release(outcome)
        else:
            self.fail()

    def fail(self) -> None:
        """The job raised. A commit may have landed all the same, so the log is read first."""
        self._job = self._outcome = self._ahead = None
        self._behind = True

    def _catch_up(self, asked: Fetch, fetched: Fetched) -> None:
        if fetched.tail is None:
            self.end("unavailable", "the board's log has been replaced or removed")
            return
        head, committed = self.ledger.head, []
        for record in fetched.tail:
            check_link(record, head)
            head, entry = record.head, to_entry(record)
            committed.append((entry, record))
            if self._ahead:
                self._ahead.apply(entry, head)
        self._follow(committed, {})
        self._batch.learn(asked, fetched.found)
        self._behind |= fetched.more or any(record.seq > head.seq for record in fetched.found)
        self._end_if_deleted()

    def _decide(self) -> Commit | None:
        self._ahead = self._ahead or self.ledger.copy()
        decider = Decider(self._ahead, self._batch.earlier, self._now_ms, self._authorize)
        outcome = self._batch.decide(decider)
        if not decider.records:
            self._release(outcome)
            return None
        self._outcome = outcome
        return Commit(self.ledger.head, decider.records)

    def _release(self, outcome: Outcome) -> None:
        """The batch is on disk, so it may be spoken of."""
        audience, batch, self._batch = self._audience, self._batch, Batch([])
        for peer, _, size in batch.waiting:
            peer.backlog -= size
        for upgrade in batch.upgrades:
            upgrade.done = True
        decider, hellos, answers, questions, turned_away = outcome
        self._follow(decider.entries, answers)
        for entry, _ in decider.entries:
            event = entry.event
            self.decided[
                event.refusal.reason if isinstance(event, LoggedRefusal) else "accepted"
            ] += 1
        for peer, hello in hellos.items():
            role, resume = self.ledger.role_of(peer.who), hello.get("resume")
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

    def _follow(
        self,
        committed: Iterable[tuple[Entry, Record]],
        answers: Mapping[Peer, Sequence[ServerMessage]],
    ) -> None:
        commanded = False
        for entry, record in committed:
            self._audience.note(self.ledger.apply(entry, record.head))
            if isinstance(entry.event, Model):
                commanded = True
                self._audience.note_roles()
        if commanded:
            self._audience.review_roles(answers)
        self._audience.publish(answers)

    def _end_if_deleted(self) -> None:
        if self.ledger.deleted:
            self.end("board_deleted", "the owner has deleted this board")


def _unreadable(error: ProtocolError, raw: object) -> RefusalMessage:
    reason, message = refusal_for(error)
    refused: RefusalMessage = {"type": "refused", "reason": reason, "message": message}
    if isinstance(raw, dict) and type(raw.get("id")) is int and 0 < raw["id"] < 2**53:
        refused["id"] = raw["id"]
    return refused
