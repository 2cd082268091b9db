"""A transaction is accepted or refused whole, in one commit, and no client sees a part of it."""

from collections import Counter
from collections.abc import Sequence

from ...crdt.dots import Id
from ...crdt.replica import Change
from ..model import Board, Entry
from ..nodes.device import Device
from ..observations import OldCopy
from .base import Checker


class Atomicity(Checker):
    """It goes by what the user did in one block, and not by the marks on the wire or in the log."""

    name = "atomicity"

    def __init__(self, board: Board, count: Counter[str]) -> None:
        super().__init__(board)
        self._count = count
        self._transactions: dict[Id, Sequence[Id]] = {}
        self._rebuilt: set[Id] = set()
        """A restore has lost these, and a client sends them again one by one."""
        self._inside: set[int] = set()
        """The sequence numbers at which the board holds only a part of a transaction."""

    def transacted(self, device: Device, dots: Sequence[Id]) -> None:
        self._transactions |= dict.fromkeys(dots, dots)

    def taken_back(self, device: Device, changes: Sequence[Change], is_as_before: bool) -> None:
        self._count["transaction_taken_back"] += 1
        if not is_as_before or any(c.id in device.client.outbox.entries for c in changes):
            self.fail(f"{device.name} keeps a part of a transaction that raised")

    def recovered(self, device: Device, old: OldCopy, again: Sequence[Change]) -> None:
        self._rebuilt.update(change.id for change in again)

    def released(self, device: Device, dot: Id) -> None:
        """What an upgrade has dropped leaves its transaction, unless the log has that already."""
        rejection, dots = device.client.rejections.get(dot), self._transactions.get(dot, ())
        if (self.board.migrations or self.board.taken_back) and (
            rejection.reason == "dropped" if rejection else dot not in self.board.answered
        ):
            self._transactions |= dict.fromkeys(
                dots, tuple(other for other in dots if other != dot)
            )
            self._transactions.pop(dot, None)

    def restored(self) -> None:
        self._inside = {seq for seq in self._inside if seq <= len(self.board.log)}

    def committed(self, entries: Sequence[Entry]) -> None:
        accepted = {entry.dot: entry.seq for entry in entries if entry.operation}
        for entry in entries:
            dots = self._transactions.get(entry.dot, ())
            if not self._rebuilt.isdisjoint(dots):
                continue
            if entry.operation and dots:
                self._judge_accepted(dots, accepted)
            elif entry.type == "refused" and entry.content == "transaction":
                self._judge_refused(entry, dots)

    def _judge_accepted(self, dots: Sequence[Id], accepted: dict[Id, int]) -> None:
        if missing := [dot for dot in dots if dot not in accepted]:
            self.fail(f"a commit has a part of the transaction {dots[0]}, without {missing[0]}")
        first, last = accepted[dots[0]], accepted[dots[-1]]
        if [dot for dot, seq in accepted.items() if first <= seq <= last] != list(dots):
            self.fail(f"the operations of the transaction {dots[0]} do not follow one another")
        self._count["transaction_accepted"] += first not in self._inside
        self._inside.update(range(first, last))

    def _judge_refused(self, entry: Entry, dots: Sequence[Id]) -> None:
        answers = [self.board.answered.get(dot) for dot in dots]
        if all(answer and answer.content == "transaction" for answer in answers):
            self.fail(f"{entry.dot} is refused with its transaction, and nothing was the cause")
        self._count["transaction_rolled_back"] += entry.dot == dots[0]

    def received(self, device: Device) -> None:
        client, connection = device.client, device.connection
        is_current = client.connected and connection and connection.restores == self.board.restores
        if is_current and (seq := (client.metadata.resume or (0,))[0]) in self._inside:
            self.fail(f"{device.name} shows the board at entry {seq}, inside a transaction")
        pending = client.outbox.pending()
        for dot in pending.keys() & self._transactions.keys():
            dots = self._transactions[dot]
            if self._rebuilt.isdisjoint(dots) and not all(other in pending for other in dots):
                self.fail(f"{device.name} holds only a part of the transaction {dots[0]}")
