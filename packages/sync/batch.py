"""Messages that are decided together and committed as one, and what they need of the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..crdt.dots import Id, split_dot
from ..protocol.client_messages import Hello, Question, Sync
from ..protocol.old_clients import OLD_MODES
from ..protocol.server_messages import RefusalMessage, ServerMessage
from ..schema import Schema, SchemaError
from .audience import REVOKED, Peer
from .decider import Decider
from .effects import Fetch
from .ledger import Ledger
from .log import Entry, Head, Record, to_entry
from .submission import Submission

Message = Submission | Hello | Sync | Question | RefusalMessage
"""A refusal is the answer to something that could not be read, which waits for its turn too."""


class Waiting(NamedTuple):
    peer: Peer
    message: Message
    size: int


@dataclass
class Upgrade:
    """The host's request to give the board another schema."""

    schema: Schema
    done: bool = False
    error: SchemaError | None = None


class Outcome(NamedTuple):
    """What is to be said, if the decider's records are committed."""

    decider: Decider
    hellos: dict[Peer, Hello]
    answers: dict[Peer, list[ServerMessage]]
    questions: list[tuple[Peer, Question]]
    turned_away: dict[Peer, tuple[str, str]]


class Batch:
    def __init__(self, waiting: list[Waiting], upgrades: Sequence[Upgrade] = ()) -> None:
        self.waiting, self.upgrades = waiting, upgrades
        self.earlier: dict[Id, Entry | None] = {}
        """The log's entry for each dot that is resent, or None where it has none."""
        self.known: dict[int, Head | None] = {}
        """Likewise, the log's head at each place that a hello would resume from."""

    def __bool__(self) -> bool:
        return bool(self.waiting or self.upgrades)

    def reads(self) -> bool:
        """A hello or a question is answered from all that any process has committed by now."""
        return any(isinstance(waiting.message, dict) for waiting in self.waiting)

    def lookups(self, ledger: Ledger) -> Fetch:
        """What it needs of the log, and has not been given yet."""
        dots, seqs = [], []
        for peer, message, _ in self.waiting:
            if not isinstance(message, dict):
                actor, counter = split_dot(message.dot)
                binding = ledger.actors.get(actor)
                resent = binding and binding.user == peer.who.user and counter <= binding.counter
                if resent and message.dot not in self.earlier:
                    dots.append(message.dot)
            elif message["type"] == "hello":
                resume = message.get("resume")
                if resume and resume[0] not in self.known:
                    seqs.append(resume[0])
        return Fetch(ledger.head, dots, seqs)

    def learn(self, asked: Fetch, found: Sequence[Record]) -> None:
        self.earlier |= dict.fromkeys(asked.dots)
        self.known |= dict.fromkeys(asked.seqs)
        for record in found:
            self.known[record.seq] = record.head
            if record.dot in self.earlier:
                self.earlier[record.dot] = to_entry(record)

    def decide(self, decider: Decider) -> Outcome:
        outcome = Outcome(decider, {}, {}, [], {})
        for upgrade in self.upgrades:
            try:
                upgrade.error = None
                decider.upgrade(upgrade.schema)
            except SchemaError as error:
                upgrade.error = error
        for peer, message, _ in self.waiting:
            # Once one message of a connection is passed over, all are. Its client keeps them.
            if not (peer.closed or peer in outcome.turned_away or decider.ledger.deleted):
                _decide_one(peer, message, outcome)
        return outcome


def _decide_one(peer: Peer, message: Message, outcome: Outcome) -> None:
    role = outcome.decider.ledger.role_of(peer.who)
    if role is None:
        stranger = ("unauthorized", "the invite is not valid, or the access was revoked")
        outcome.turned_away[peer] = REVOKED if peer.role else stranger
    elif peer.is_old and outcome.decider.ledger.settings.mode not in OLD_MODES:
        outcome.turned_away[peer] = (
            "unsupported_version",
            "this type of board needs a newer client",
        )
    elif not isinstance(message, dict):
        outcome.answers.setdefault(peer, []).append(outcome.decider.decide(peer.who, role, message))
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
