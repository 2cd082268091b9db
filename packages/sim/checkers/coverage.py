"""Counts the rare paths that a run reaches, to show that the checkers had something to judge."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ...crdt import ops
from ...crdt.dots import Id
from ...crdt.replica import Change
from ...sync.room.thresholds import Thresholds
from ..model import SERVER, Board, Entry, Operation, Readers, read_delta
from ..nodes.connection import Connection, Message
from ..nodes.device import Device
from ..nodes.hooks import ValidateCall
from ..observations import Direction, OldCopy, TextEdit, Values
from .base import Checker

ACCESS_CAUSES = ("write", "reference", "transaction", "grant", "upgrade", "host", "restore")


class Coverage(Checker):
    """It listens where the checkers do, and never objects. A fault is counted where it strikes."""

    def __init__(self, board: Board, count: Counter[str], thresholds: Thresholds) -> None:
        super().__init__(board)
        self._count, self._thresholds = count, thresholds
        self._resuming: set[Connection] = set()
        self._had_sealed = False
        self._splices: set[Id] = set()

    def stepped(self, device: Device, direction: Direction, change: Change, before: Values) -> None:
        if direction != "do":
            self._count["undo_of_parts"] += sum(map(len, change.delta.fields.values())) > 1

    def spliced(
        self,
        device: Device,
        direction: Direction,
        made: Sequence[Change],
        params: ops.Splice,
        before: str,
    ) -> None:
        self._count["undo_of_typing"] += direction != "do"
        self._count["keystroke_joined"] += made[0].id in self._splices
        self._splices.update(change.id for change in made)

    def recovered(self, device: Device, old: OldCopy, again: Sequence[Change]) -> None:
        self._count["work_sent_again"] += len(again)

    def released(self, device: Device, dot: Id) -> None:
        self._count["splice_refused"] += dot in self._splices and dot in device.client.rejections

    def edited(self, device: Device, edit: TextEdit) -> None:
        count, before = self._count, edit.before
        count["conflict_brought_back"] += edit.direction != "do" and len(edit.written) > 1
        if opened := edit.opened_on:
            news = {text for dot, text in before.writes.items() if dot not in opened.writes}
            count["editor_overtaken"] += bool(news - opened.texts)
            count["conflict_settled_twice"] += bool(
                news & opened.texts and opened.texts - before.texts
            )

    def sending(self, device: Device, messages: Sequence[Message]) -> None:
        entries = device.client.outbox.entries.values()
        self._count["window_full"] += any(entry.stage == "unsent" for entry in entries)
        for message in messages:
            if message["type"] == "op":
                self._count["sent_unsaved"] += message["dot"] not in device.outbox.operations
                late = message.get("draft") == "withdrawn" and not self.board.before_reveal
                self._count["withdrawn_after_reveal"] += late

    def arrived(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        for message in messages:
            if message.get("resume"):
                self._resuming.add(connection)
            if entry := self.board.answered.get(message.get("dot", "")):
                self._count["resend"] += 1
                self._count["resend_after_rewrite"] += entry.seq < self.board.rewritten_seq

    def validated(self, entry: Entry, calls: Sequence[ValidateCall]) -> None:
        self._count["validate_refused"] += not all(call.allowed for call in calls)

    def committed(self, entries: Sequence[Entry]) -> None:
        self._count["ballot_opened"] += self._had_sealed and not self.board.sealed
        self._had_sealed = bool(self.board.sealed)
        self._count["ballot_paused"] += self._had_sealed and not self.board.seals_votes
        by_users = sum(entry.user != SERVER for entry in entries)
        self._count["batch_full"] += by_users >= self._thresholds.batch_messages
        is_unvote = entries[0].operation and entries[0].user == SERVER
        self._count["reset_in_slices"] += bool(is_unvote)  # The command was in an earlier commit.

    def sent(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        for message in messages:
            if message["type"] == "refused":
                self._count[f"refused.{message['reason']}"] += 1
            elif message["type"] == "welcome":
                self._count["snapshot_sent" if message["snapshot"] else "tail_sent"] += 1
                is_resuming = connection in self._resuming
                self._count["snapshot_on_resume"] += is_resuming and message["snapshot"]
                self._count["history_lost"] += message["history_lost"]

    def committing(self, entry: Entry) -> None:
        board, count = self.board, self._count
        if entry.operation and entry.user:
            self._count_operation(entry.operation)
            self._count_late_operation(entry, entry.operation)
        elif entry.operation:
            count["vote_reset"] += 1
        elif entry.type == "forget":
            count["user_erased" if entry.content else "history_forgotten"] += 1
            count["erased_words_were_brought_back"] += any(
                board.owners[w.author] == entry.content != board.owners[w.write.actor]
                for held in board.wordings.values()
                for w in held.all
            )
        elif entry.type == "refused":
            count["refused_draft_shown"] += bool(entry.released)
            count["refused_draft_withheld"] += bool(entry.withheld)
        elif entry.type == "close_invites":
            count["invite_closed"] += 1
        elif entry.type == "schema":
            count["upgraded"] += 1
        elif entry.type == "command":
            self._count_command(entry.content)
            if board.before_reveal and entry.content.get("phase", board.phase) != board.phase:
                for id in board.hidden:
                    count["withheld" if board.entities[id].deleted else "revealed"] += 1

    def _count_command(self, command: Message) -> None:
        board, count = self.board, self._count
        count[f"command.{command['name']}"] += 1
        count["invite_renewed"] += bool(command.get("replace"))
        if command["name"] == "set_phase":
            order = [None, *board.schema.phases]
            count["stepped_back"] += order.index(command["phase"]) < order.index(board.phase)
        elif command["name"] == "configure":
            old, new = board.settings, board.settings_after(command)
            count["authors_toggled"] += old["show_authors"] != new["show_authors"]
            count["columns_edited"] += "edit_columns" in command and old != new
            count["column_removed"] += len(new["columns"]) < len(old["columns"])

    def _count_late_operation(self, entry: Entry, operation: Operation) -> None:
        if not self.board.before_reveal and any(copy.before_reveal for copy in entry.copies):
            deletes = any(put.field == "deleted" and put.write.value for put in operation.puts)
            self._count["delete_across_reveal"] += deletes

    def _count_operation(self, operation: Operation) -> None:
        board, count = self.board, self._count
        count["sealed_vote"] += bool(operation.vote_for) and board.seals_votes
        if splice := operation.splice:
            count["splice"] += 1
            count["hidden_splice"] += splice.id in board.hidden
            standing = board.entities[splice.id].text(splice.field).standing
            count["removed_twice"] += any(id not in standing for id in splice.removed)
        count["several_entities"] += len(operation.subjects) > 1
        for put in operation.puts:
            value = put.write.value
            targets = board.targets_of(put, operation)
            if put.id == operation.new:
                count["hidden_by_reference"] += bool(board.hidden.keys() & targets)
                continue
            count["refers_to_new"] += bool(operation.new) and operation.new in targets
            entity, replaced = board.entities[put.id], board.replaced_by(put)
            rivals = [old for old in entity.fields.get(put.field, ()) if old not in replaced]
            count["stamp_tie"] += any(old.lamport == put.write.lamport for old in rivals)
            if (board.schema.field(entity.kind, put.field) or {}).get("merge") == "variants":
                count["concurrent_texts"] += bool(rivals)
                count["edit_in_trash"] += entity.deleted
            if put.id in board.hidden and not board.before_reveal:
                count["restored_after_reveal"] += put.field == "deleted" and not value


class AccessCoverage(Checker):
    """Counts the ways in which users gain and lose access to entities that are not private."""

    def __init__(
        self, board: Board, count: Counter[str], readers: Readers, devices: Sequence[Device]
    ) -> None:
        super().__init__(board)
        self._count, self._readers, self._devices = count, readers, devices
        self._known: set[Id] = set()
        self._unseen: defaultdict[Device, frozenset[Id]] = defaultdict(frozenset)
        self._lost: defaultdict[Device, set[Id]] = defaultdict(set)
        self._cause, self._written = "", set[Id]()

    def committing(self, entry: Entry) -> None:
        if entry.type == "part" or self._cause == "more":
            self._cause = "transaction" if entry.operation and not entry.more else self._cause
            return
        self._compare()
        if entry.operation:
            self._cause = "more" if entry.more else "write"
            self._written = set(entry.operation.subjects)
            self._count["own_role_accepted"] += any(
                self.board.access.role(copy.user, copy.role, [copy.invite])
                in self.board.schema.roles
                for copy in entry.copies[:1]
            )
        elif entry.type == "command":
            self._cause = entry.content["name"]
        else:
            self._cause = "upgrade" if entry.type == "schema" else entry.type

    def committed(self, entries: Sequence[Entry]) -> None:
        self._compare()

    def restored(self) -> None:
        self._cause = "restore"
        self._compare()

    def role_changed(self, user: str) -> None:
        self._cause = "host"
        self._compare()

    def _compare(self) -> None:
        """Count what has changed since the last call, as the work of `_cause`."""
        board, count = self.board, self._count
        if not (self._cause and (board.schema.has_read_rules or board.restricted)):
            return
        known, self._known = self._known, board.entities.keys() - board.hidden.keys()
        for device in self._devices:
            before = self._unseen[device]
            after = self._unseen[device] = self._readers.of(device.user, device.who.role).unseen
            for id in (before ^ after) & known & self._known:
                is_indirect = self._cause == "write" and id not in self._written
                cause = "reference" if is_indirect else self._cause
                count[f"access_{'lost' if id in after else 'gained'}.{cause}"] += 1
                count["access_regained"] += id in self._lost[device] and id not in after
                if id in after and id in device.client.confirmed.entities:
                    self._count_loss(device, id)
        self._cause = ""

    def _count_loss(self, device: Device, id: Id) -> None:
        self._lost[device].add(id)
        pending = device.client.outbox.pending().values()
        self._count["access_lost_offline"] += not device.connection or device.connection.cut
        self._count["access_lost_with_work"] += any(id in read_delta(d).subjects for d in pending)
