"""Each operation is answered, in order, only once it is on disk, and always alike."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

from ..model import Board, Entry
from ..nodes.connection import Connection, Message
from ..nodes.device import Device
from .base import Checker


class Answers(Checker):
    """The log has one answer for a dot, so it is enough to compare each answer with the log."""

    name = "answers"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._owed: defaultdict[Connection, deque[tuple[str, Any]]] = defaultdict(deque)
        self._first: dict[str, Any] = {}
        self._reused: set[str] = set()
        self._ever_accepted: set[tuple[str, str]] = set()

    def arrived(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        for message in messages:
            if dot := message.get("dot"):
                content = message.get("delta") or message.get("command")
                self._owed[connection].append((dot, content))
                if self._first.setdefault(dot, content) != content:
                    self._reused.add(dot)

    def committing(self, entry: Entry) -> None:
        if entry.dot in self.board.answered:
            self.fail(f"the log has {entry.dot} twice")
        if entry.type != "refused":
            self._ever_accepted.add((entry.user, entry.dot))

    def sent(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        for message in messages:
            if dot := message.get("dot"):
                owed = self._owed[connection]
                if not owed or owed[0][0] != dot:
                    self.fail(f"{connection.user} got an answer to {dot} out of turn")
                self._judge(connection, *owed.popleft(), message.get("reason", "ack"))

    def _judge(self, connection: Connection, dot: str, content: Any, answer: str) -> None:
        if answer == "ack" and (connection.user, dot) not in self._ever_accepted:
            self.fail(f"{dot} was acknowledged to {connection.user}, and no commit holds it")
        # A connection that is older than a restore may speak of a log that is gone.
        if connection.restores == self.board.restores:
            right = self._answers_to(connection.user, dot, content)
            if answer not in right:
                self.fail(f"{dot} was answered with {answer}, and the log says {right[0]}")

    def _answers_to(self, user: str, dot: str, content: Any) -> list[str]:
        actor, counter = dot.split(":")
        entry = self.board.answered.get(dot)
        if self.board.owners.get(actor, user) != user:
            return ["forbidden"]
        if entry is None:
            return ["stale_dot" if int(counter) <= self.board.counters[actor] else "nothing yet"]
        if entry.type == "refused":  # the log keeps only a hash of what it refused
            return [entry.content, "dot_reused"] if dot in self._reused else [entry.content]
        # A client translates what it sent before an upgrade, so the server cannot compare that.
        if entry.content == content or any(
            e.type == "upgrade" for e in self.board.log[entry.seq :]
        ):
            return ["ack"]
        # A rewritten log has forgotten the content, so it cannot see that the dot was reused.
        return ["dot_reused", "ack"] if entry.seq < self.board.rewritten_seq else ["dot_reused"]

    def drained(self, devices: Sequence[Device]) -> None:
        for device in devices:
            unanswered = (
                [dot for dot, _ in self._owed[device.connection]] if device.connection else []
            )
            for dot in [*unanswered, *device.client.outbox.pending()]:
                self.fail(f"{dot} of {device.name} was never answered")
