"""Texts that merge by character: what typing and undo do to one, and where a caret stands."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set

from ...crdt import ops
from ...crdt.anchors import locate
from ...crdt.dots import Id
from ...crdt.replica import Change
from ..model import SERVER, Board, CharId, Entry, Splice, read_delta
from ..model.permissions import may_read
from ..nodes.connection import Connection, Message
from ..nodes.device import Device
from ..observations import Direction, FieldRef, Mark, OldCopy, typed_in
from .base import Checker


class Characters(Checker):
    """A typed character stays until somebody who saw it removes it, or its typist gets it back.

    `Convergence` checks that every client reads the log's characters in the model's order.
    """

    name = "characters"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._splices: dict[str, tuple[Device, Splice]] = {}
        self._typed: dict[CharId, str] = {}
        self._own: defaultdict[Device, set[str]] = defaultdict(set)
        self._removed: defaultdict[Device, set[CharId]] = defaultdict(set)
        self._handed_back: defaultdict[Device, set[str]] = defaultdict(set)
        self._acknowledged: dict[str, int] = {}
        self._last: dict[Device, tuple[object, str]] = {}
        """Each device's state right after its last splice, and the text that an undo must give."""

    def spliced(
        self,
        device: Device,
        direction: Direction,
        made: Sequence[Change],
        params: ops.Splice,
        before: str,
    ) -> None:
        client, ref, new, gone = device.client, (params.id, params.field), "", set[CharId]()
        back = set[CharId]()
        for change in made:
            splice = read_delta(change.delta).splice
            assert splice
            new += "".join(text for id, text in splice.inserted.items() if id not in self._typed)
            earlier = self._splices.get(change.id)  # keystrokes may have joined an operation
            gone.update(set(splice.removed).difference(earlier[1].removed if earlier else ()))
            back.update(splice.kept)
            self._splices[change.id] = device, splice
            self._typed |= splice.inserted
        after, removed = typed_in(client, ref), sorted(self._typed.get(id, "?") for id in gone)
        if params.start is not None:
            end = params.start + params.remove
            if after != before[: params.start] + params.insert + before[end:]:
                self.fail(f"{device.name}'s {made[0].id} does not do what it would to a string")
            if (new, removed) != (params.insert, sorted(before[params.start : end])):
                self.fail(f"{made[0].id} holds other characters than {device.name} chose")
        else:
            self._judge_undo(device, direction, ref, after, new, gone, back)
        self._own[device].update(new, (self._typed[id] for id in back))
        self._removed[device] |= gone
        self._last.pop(device, None)
        if (
            direction == "do" and params.remove + len(params.insert) > 1
        ):  # a keystroke may join a step
            self._last[device] = _moment(device, ref), before

    def _judge_undo(
        self,
        device: Device,
        direction: Direction,
        ref: FieldRef,
        after: str,
        new: str,
        gone: set[CharId],
        back: set[CharId],
    ) -> None:
        if new:
            self.fail(f"{device.name}'s {direction} types characters anew")
        if not self._own[device].issuperset(self._typed[id] for id in gone):
            self.fail(f"{device.name}'s {direction} removes characters that another has typed")
        if not self._removed[device].issuperset(back):
            self.fail(f"{device.name}'s {direction} brings back characters that it never removed")
        moment, text = self._last.get(device, (None, ""))
        if direction == "undo" and moment == _moment(device, ref) and after != text:
            self.fail(f"{device.name}'s undo does not give the text from before its splice")

    def recovered(self, device: Device, old: OldCopy, again: Sequence[Change]) -> None:
        """What had been removed comes back as blanks, which are removed at once."""
        for dot in device.client.rejections:  # Recovery may refuse work without sending it.
            self.released(device, dot)
        for change in again:
            if splice := read_delta(change.delta).splice:
                self._splices[change.id] = device, splice
                self._acknowledged.pop(change.id, None)
                self._removed[device].update(splice.removed)

    def committing(self, entry: Entry) -> None:
        if entry.operation and entry.operation.splice:  # it may be forged
            for id, character in entry.operation.splice.inserted.items():
                self._typed.setdefault(id, character)

    def stepped(self, device: Device, direction: Direction, change: Change, before: object) -> None:
        self._last.pop(device, None)

    def released(self, device: Device, dot: Id) -> None:
        rejection = device.client.rejections.get(dot)
        if rejection and isinstance(params := rejection.params, ops.Splice):
            self._handed_back[device].update(params.insert)
            self._last.pop(device, None)

    def sent(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        for message in messages:
            if message["type"] == "ack" and message["dot"] in self._splices:
                self._acknowledged[message["dot"]] = connection.restores

    def drained(self, devices: Sequence[Device]) -> None:
        board = self.board
        for dot, (device, splice) in self._splices.items():
            entry = board.answered.get(dot)
            logged = entry.operation.splice if entry and entry.operation else None
            newer_than_backup = self._acknowledged.get(dot, board.restores) < board.restores
            if newer_than_backup or dot in device.never_saved or dot in device.dismissed:
                continue
            for id, character in splice.inserted.items():
                if id in device.never_saved_characters:
                    continue
                kept = (logged and id in logged.inserted) or id in self._removed[device]
                if not (kept or character in self._handed_back[device]):
                    self.fail(f"a character of {dot} is neither in the log nor in a rejection")


def _moment(device: Device, ref: FieldRef) -> object:
    return ref, device.client, device.client.metadata.resume


class UndoAll(Checker):
    """Undoing every edit of a text gives the text back, whichever user undoes first."""

    name = "undo-all"

    def __init__(self, board: Board, count: Counter[str]) -> None:
        super().__init__(board)
        self._count = count

    def undid_all(self, ref: FieldRef, since: Mark, dots: Set[Id]) -> None:
        """It says nothing if an edit was refused or delayed, or if anything else happened."""
        entries = self.board.log[since.seq :]
        if {entry.dot for entry in entries} != dots or not all(e.operation for e in entries):
            return
        self._count["all_edits_undone"] += len({entry.user for entry in entries}) > 1
        if (text := str(self.board.entities[ref[0]].text(ref[1]))) != since.text:
            self.fail(f"every edit of {since.text!a:.200} is undone, and it reads {text!a:.200}")


class Carets(Checker):
    """A caret stays after its character, and shows only where that gives no author away."""

    name = "carets"

    def drained(self, devices: Sequence[Device]) -> None:
        for device in devices:
            server, doc = device.connection and device.connection.server, device.client.doc
            for person in device.client.people:
                shown = [(*start[:2], locate(doc, start)) for start, _ in person.carets]
                due = [
                    caret
                    for other in devices
                    if other.user == person.user
                    and other.connection
                    and other.connection.server == server
                    if other.caret and (caret := self._due(*other.caret))
                    if all(may_read(self.board, self.asker(d), caret[0]) for d in (device, other))
                ]
                if sorted(shown, key=str) != sorted(due, key=str):
                    self.fail(f"{device.name} has {person.user}'s carets at {shown}, not {due}")

    def _due(self, id: str, field: str, after: str | None) -> tuple[str, str, int | None] | None:
        board = self.board
        entity = board.visible(id, SERVER)
        if not (entity and board.schema.merges_characters(entity.kind, field)):
            return None
        question = "write", entity.kind, field, False, board.phase
        if (id, field) in board.typed_in_private:
            return None
        if not (
            board.may_name(id.split(":")[0]) or board.schema.rules_for("participant", *question)
        ):
            return None
        if after is None:
            return id, field, 0
        actor, counter = after.split(":")
        return id, field, entity.text(field).position_after((actor, int(counter)))
