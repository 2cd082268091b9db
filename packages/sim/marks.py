"""Counts the rare paths that a run reaches, since a check that is never put to work is no check."""

from collections import Counter
from collections.abc import Sequence

from ..crdt.replica import Change
from .acts import Act, Values, Way
from .checkers.base import Checker, Message
from .device import Device
from .link import Link
from .model import Board, Deed, Entry


class RarePaths(Checker):
    """It listens where the checkers do, and never objects. A fault is counted where it strikes."""

    def __init__(self, board: Board, count: Counter[str]) -> None:
        super().__init__(board)
        self._count = count

    def stepped(self, device: Device, way: Way, change: Change, before: Values) -> None:
        if way != "do":
            self._count["undo_of_parts"] += sum(map(len, change.delta.fields.values())) > 1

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
            self._count_operation(entry.deed)
        elif entry.deed:
            count["vote_reset"] += 1
        elif entry.type == "schema":
            count["upgraded"] += 1
        elif entry.type == "command":
            count[f"command.{entry.content['name']}"] += 1
            if board.before_reveal and entry.content.get("phase", board.phase) != board.phase:
                for id in board.hidden:
                    count["withheld" if board.entities[id].deleted else "revealed"] += 1

    def _count_operation(self, deed: Deed) -> None:
        board, count = self.board, self._count
        count["several_entities"] += len(deed.subjects) > 1
        for put in deed.puts:
            value = put.write.value
            if put.id == deed.new:
                refers = put.field in board.rulebook.references[deed.kind]
                count["hidden_by_reference"] += refers and value in board.hidden
                continue
            count["refers_to_new"] += bool(deed.new) and value == deed.new
            entity, replaced = board.entities[put.id], board.replaced_by(put)
            rivals = [old for old in entity.fields.get(put.field, ()) if old not in replaced]
            count["stamp_tie"] += any(old.lamport == put.write.lamport for old in rivals)
            if (board.rulebook.field(entity.kind, put.field) or {}).get("merge") == "variants":
                count["concurrent_texts"] += bool(rivals)
                count["edit_in_trash"] += entity.deleted
            if put.id in board.hidden and not board.before_reveal:
                count["restored_after_reveal"] += put.field == "deleted" and not value
