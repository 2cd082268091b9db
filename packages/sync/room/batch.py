"""What a room takes on in one step, and what it must look up in the log for that."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...crdt.dots import Id, split_dot
from ...errors import DotboardError
from ..log.board_state import BoardState
from ..log.entries import Entry, Head, HostEvent, Record, to_entry
from .effects import Fetch
from .session import Received, Session


@dataclass
class HostRequest:
    """Something that the host's own code asks of a board."""

    event: HostEvent
    done: bool = False
    error: DotboardError | None = None
    abandoned: bool = False
    """The caller has stopped waiting, so the event must not be applied any more."""


@dataclass(slots=True)
class Batch:
    messages: list[Received] = field(default_factory=list)
    request: HostRequest | None = None
    joins: list[Session] = field(default_factory=list)
    earlier: dict[Id, Entry | None] = field(default_factory=dict)
    """The log's entry for each dot that is resent, or None where it has none."""
    known: dict[int, Head | None] = field(default_factory=dict)
    """The log's head at each sequence number that a client resumes from, or None."""

    def __bool__(self) -> bool:
        return bool(self.messages or self.request or self.joins)

    def reads(self) -> bool:
        """Whether to read the log first. An answer must include what other processes committed."""
        asks = any("dot" not in received.message for received in self.messages)
        return bool(asks or self.request or self.joins)

    def lookups(self, board: BoardState) -> Fetch | None:
        """The records that the batch needs from the log, and has not been given yet."""
        dots, seqs = [], []
        for session, message, _ in self.messages:
            if isinstance(dot := message.get("dot"), str) and dot not in self.earlier:
                actor, counter = split_dot(dot)
                binding = board.actors.bindings.get(actor)
                if binding and binding.user == session.who.user and counter <= binding.counter:
                    dots.append(dot)
        for session in self.joins:
            resume = session.hello and session.hello.get("resume")
            if resume and resume[0] not in self.known:
                seqs.append(resume[0])
        return Fetch(board.head, dots, seqs) if dots or seqs else None

    def learn(self, asked: Fetch, found: Sequence[Record]) -> None:
        self.earlier |= dict.fromkeys(asked.dots)
        self.known |= dict.fromkeys(asked.seqs)
        for record in found:
            self.known[record.seq] = record.head
            if record.dot in self.earlier:
                self.earlier[record.dot] = to_entry(record)
