"""Counts the rare paths that a run reaches, since a check that is never put to work is no check."""

from collections import Counter
from collections.abc import Sequence

from .acts import Act
from .checkers.base import Checker, Message
from .device import Device
from .link import Link
from .model import Board, Deed, Entry


class RarePaths(Checker):
    """It listens where the checkers do, and never objects. A fault is counted where it strikes."""

    def __init__(self, board: Board, count: Counter[str]) -> None:
        super().__init__(board)
        self._count = count

    def acted(self, device: Device, act: Act) -> None:
        count, before = self._count, act.before
        count["conflict_brought_back"] += act.way != "do" and len(act.written) > 1
        if opened := act.opened_on:
            news = {text for dot, text in before.writes.items() if dot not in opened.writes}
            count["editor_overtaken"] += bool(news - opened.texts)
            count["conflict_settled_twice"] += bool(
                news & opened.texts and opened.texts - before.texts
            )

    def sending(self, device: Device, messages: Sequence[Message]) -> None:
        for message in messages:
            if message["type"] == "op":
                self._count["sent_unsaved"] += message["dot"] not in device.outbox.operations
                late = message.get("draft") == "withdrawn" and not self.board.before_reveal
                self._count["withdrawn_after_reveal"] += late

    def arrived(self, link: Link, data: bytes, messages: Sequence[Message]) -> None:
        self._count["resend"] += sum(m.get("dot") in self.board.answered for m in messages)

    def sent(self, link: Link, data: bytes, messages: Sequence[Message]) -> None:
        for message in messages:
            if message["type"] == "refused":
                self._count[f"refused.{message['reason']}"] += 1
            elif message["type"] == "welcome":
                self._count["snapshot_sent" if message["snapshot"] else "tail_sent"] += 1
                self._count["history_lost"] += message["history_lost"]

    def committing(self, entry: Entry) -> None:
        board, count = self.board, self._count
        if entry.deed and entry.user:
            if entry.deed.subject in board.entities and entry.deed.writes:
                self._count_write(entry.deed)
        elif entry.type == "command":
            count[f"command.{entry.content['name']}"] += 1
            if board.phase == "collect" != entry.content.get("phase", "collect"):
                for entity in board.entities.values():
                    count["withheld" if entity.value("deleted") else "revealed"] += entity.hidden
        elif entry.deed:
            count["vote_reset"] += 1

    def _count_write(self, deed: Deed) -> None:
        entity, count = self.board.entities[deed.subject], self._count
        write = deed.writes[deed.verb]
        replaced = self.board.replaced_by(deed)
        rivals = [old for old in entity.fields.get(deed.verb, ()) if old not in replaced]
        count["concurrent_texts"] += bool(rivals) and deed.verb == "text"
        count["stamp_tie"] += any(old.lamport == write.lamport for old in rivals)
        count["edit_in_trash"] += deed.verb == "text" and entity.value("deleted", False)
        if entity.hidden and self.board.phase != "collect":
            count["restored_after_reveal"] += deed.verb == "deleted" and not write.value
