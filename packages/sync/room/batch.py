"""Messages that are decided together and committed as one, and what they need of the log."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

from ...crdt.dots import Id, split_dot
from ...errors import DotboardError
from ...protocol.client_messages import Hello, Question
from ...protocol.old_clients import OLD_MODES
from ...protocol.server_messages import ServerMessage
from ...protocol.settings import Model
from ..log.board_state import BoardState
from ..log.entries import Entry, Head, HostEvent, Record, to_entry
from ..policy.hooks import TryLater
from .broadcast import REVOKED
from .effects import Fetch
from .session import Message, Session, Waiting
from .submission import Submission
from .transaction import Decider

MAX_BATCH_BYTES = 320 * 1024
"""Some 500 small messages, or a large one."""
HELLO_BYTES = MAX_BATCH_BYTES // 8
"""The size that a hello counts as, since its answer may hold the whole tail."""

TimeIsUp: TypeAlias = Callable[[], bool]
"""The driver's test of whether this board has had the CPU for long enough."""


@dataclass
class Request:
    """Something that the host's own code asks of a board."""

    event: HostEvent
    done: bool = False
    error: DotboardError | None = None
    abandoned: bool = False
    """The caller has stopped waiting, so the event must not be applied any more."""


_OWNER_ONLY = "the list of members is for the owner"


class Outcome(NamedTuple):
    """What is to be said, if the decider's records are committed."""

    decider: Decider
    hellos: dict[Session, Hello]
    answers: dict[Session, list[ServerMessage]]
    questions: list[tuple[Session, Question]]
    turned_away: dict[Session, tuple[str, str]]
    parked: dict[Session, list[Waiting]]
    postponed: list[Waiting]
    """The messages that there was no time for. They go back to the inbox."""


class Batch:
    def __init__(self, waiting: Sequence[Waiting] = (), request: Request | None = None) -> None:
        self.waiting, self.request = waiting, request
        self.earlier: dict[Id, Entry | None] = {}
        """The log's entry for each dot that is resent, or None where it has none."""
        self.known: dict[int, Head | None] = {}
        """The log's head at each sequence number that a hello resumes from, or None."""

    @classmethod
    def take(cls, inbox: deque[Waiting]) -> Self:
        """Take the next batch. A command ends it, so a user it shuts out is told nothing later."""
        taken, size = list[Waiting](), 0
        while inbox and size < MAX_BATCH_BYTES:
            peer, message, _ = waiting = inbox.popleft()
            (peer.parked or taken).append(waiting)
            size += 0 if peer.parked else waiting.size
            if isinstance(message, Submission) and isinstance(message.content, Model):
                break
        return cls(taken)

    def __bool__(self) -> bool:
        return bool(self.waiting or self.request)

    def reads(self) -> bool:
        """Whether to read the log first. An answer must include what other processes committed."""
        return bool(self.request) or any(isinstance(w.message, dict) for w in self.waiting)

    def lookups(self, board: BoardState) -> Fetch:
        """The records that the batch needs from the log, and has not been given yet."""
        dots, seqs = [], []
        for peer, message, _ in self.waiting:
            if not isinstance(message, dict):
                actor, counter = split_dot(message.dot)
                binding = board.actors.bindings.get(actor)
                resent = binding and binding.user == peer.who.user and counter <= binding.counter
                if resent and message.dot not in self.earlier:
                    dots.append(message.dot)
            elif message["type"] == "hello":
                resume = message.get("resume")
                if resume and resume[0] not in self.known:
                    seqs.append(resume[0])
        return Fetch(board.head, dots, seqs)

    def learn(self, asked: Fetch, found: Sequence[Record]) -> None:
        self.earlier |= dict.fromkeys(asked.dots)
        self.known |= dict.fromkeys(asked.seqs)
        for record in found:
            self.known[record.seq] = record.head
            if record.dot in self.earlier:
                self.earlier[record.dot] = to_entry(record)

    def decide(self, decider: Decider, is_time_up: TimeIsUp) -> Outcome:
        outcome = Outcome(decider, {}, {}, [], {}, {}, [])
        if decider.board.is_resetting:
            decider.take_votes_back()
        if (request := self.request) and not request.abandoned:
            try:
                request.error = None
                decider.obey(request.event)
            except DotboardError as error:
                request.error = error
        for number, waiting in enumerate(self.waiting):
            if number and is_time_up():
                outcome.postponed.extend(self.waiting[number:])
                self.waiting = self.waiting[:number]
                break
            # Once a connection's message is parked or dropped, so are its later messages. The
            # client resends what is dropped.
            if (peer := waiting.peer) in outcome.parked:
                outcome.parked[peer].append(waiting)
            elif not (peer.closed or peer in outcome.turned_away):
                try:
                    _decide_one(peer, waiting.message, outcome)
                except TryLater:
                    outcome.parked[peer] = [waiting]
        if self.waiting and decider.board.is_resetting:
            # The last message began a large reset. It is answered as a resend, when that is over.
            *self.waiting, last = self.waiting
            outcome.answers[last.peer].pop()
            outcome.postponed.insert(0, last)
        return outcome


def _decide_one(peer: Session, message: Message, outcome: Outcome) -> None:
    role = outcome.decider.board.role_of(peer.who)
    if role is None:
        stranger = ("unauthorized", "the invite is not valid, or the access was revoked")
        outcome.turned_away[peer] = REVOKED if peer.role else stranger
    elif peer.is_old and outcome.decider.board.settings.mode not in OLD_MODES:
        outcome.turned_away[peer] = (
            "unsupported_version",
            "this type of board needs a newer client",
        )
    elif not isinstance(message, dict):
        answer = outcome.decider.decide(peer, role, message)
        outcome.answers.setdefault(peer, []).append(answer)
    elif message["type"] == "members" and role != "owner":
        outcome.answers.setdefault(peer, []).append(
            {
                "type": "refused",
                "id": message["id"],
                "reason": "forbidden",
                "message": _OWNER_ONLY,
            }
        )
    elif message["type"] == "sync":
        outcome.answers.setdefault(peer, []).append({"type": "done", "id": message["id"]})
    elif message["type"] == "refused":
        outcome.answers.setdefault(peer, []).append(message)
    elif message["type"] != "hello":
        outcome.questions.append((peer, message))
    elif message.get("user") in (None, peer.who.user):
        outcome.hellos[peer] = message
    else:
        outcome.turned_away[peer] = ("wrong_user", "the outbox holds another user's work")
