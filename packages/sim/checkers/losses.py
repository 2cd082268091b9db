"""Nothing that was typed or acknowledged is lost, and nothing that was refused stays."""

from collections.abc import Sequence
from typing import Any

from ...crdt.dots import Id
from ...crdt.ops import Params
from ...crdt.replica import Change
from ..device import Device
from ..link import Link
from ..model import TEXTS, Board, Entry
from .base import Checker, Message


class Durability(Checker):
    """An operation is in the outbox before it leaves, and ends in the log or with its user."""

    name = "durability"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._made: dict[str, tuple[Device, Params]] = {}
        self._acknowledged: dict[str, int] = {}

    def made(self, device: Device, change: Change, params: Params) -> None:
        self._made[change.id] = device, params

    def sending(self, device: Device, messages: Sequence[Message]) -> None:
        for message in messages:
            if message["type"] != "op" or message["dot"] in device.failed_to_save:
                continue
            if message["dot"] not in device.outbox.operations:
                self.fail(f"{device.name} sent {message['dot']} before it was in the outbox")

    def sent(self, link: Link, data: bytes, messages: Sequence[Message]) -> None:
        for message in messages:
            if message["type"] == "ack":
                self._acknowledged[message["dot"]] = link.restores

    def released(self, device: Device, dot: Id) -> None:
        """From now on the client has only its confirmed state, or its rejection, to show for it."""
        core, board = device.core, self.board
        if rejection := core.rejections.get(dot):
            if rejection.params != self._made[dot][1]:
                self.fail(f"{device.name} was not handed back what it did in {dot}")
        elif device.link and device.link.restores == board.restores:
            entry = board.answered.get(dot)
            if entry is None or entry.seq > (core.standing.resume or (0,))[0]:
                self.fail(f"{device.name} has let go of {dot}, which its confirmed state lacks")

    def drained(self, devices: Sequence[Device]) -> None:
        board = self.board
        handed_back = {dot for d in devices for dot in (*d.core.rejections, *d.dismissed)}
        for dot, (device, _) in self._made.items():
            entry = board.answered.get(dot)
            logged = entry and entry.deed and entry.user == device.user
            newer_than_backup = self._acknowledged.get(dot, board.restores) < board.restores
            if not (logged or dot in handed_back or newer_than_backup or dot in device.never_saved):
                self.fail(f"{dot} of {device.name} is neither in the log nor among the rejections")


class Texts(Checker):
    """A text is replaced only by a write whose maker had it, and else stays as a variant."""

    name = "no-text-lost"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._seen: dict[tuple[str, str], set[tuple[str, int]]] = {}

    def made(self, device: Device, change: Change, params: Params) -> None:
        local = device.core.local
        for name in () if change.delta.entities else TEXTS:
            for id in change.delta.fields.get(name, ()):
                self._seen[device.user, change.id] = {
                    entry[1:3]
                    for state in (local.confirmed.state, *local.pending.values())
                    if id in state.fields.get(name, ())
                    for entry in state.fields[name][id][0]
                }

    def committing(self, entry: Entry) -> None:
        seen = self._seen.get((entry.user, entry.dot))
        if seen is None or entry.deed is None:
            return
        # A restore can bring back a text, and take away the later one that the maker did see.
        answered = self.board.answered
        excused = {actor for actor, n in entry.deed.supersedes if f"{actor}:{n}" not in answered}
        excused.add(entry.dot.split(":")[0])
        for old in self.board.replaced_by(entry.deed):
            if old[1:3] not in seen and old.actor not in excused:
                self.fail(f"{entry.dot} replaced {old.value!r}, which its maker never had")

    def drained(self, devices: Sequence[Device]) -> None:
        for device in devices:
            view = device.core.view()
            tables: list[Any] = [view.stickers, view.groups, view.actions, view.trash]
            shown = {item.id: item.variants for table in tables for item in table.values()}
            for id, entity in self.board.entities.items():
                if self.board.visible(id, device.user):
                    for write in entity.fields.get("text") or entity.fields["title"]:
                        if write.value not in shown.get(id, ()):
                            self.fail(f"{device.name} does not show {write.value!r} on {id}")


class Rollback(Checker):
    """A refused operation leaves its maker's board at once. `Convergence` covers the others'."""

    name = "rollback"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._deltas: dict[str, Any] = {}

    def made(self, device: Device, change: Change, params: Params) -> None:
        self._deltas[change.id] = change.delta

    def released(self, device: Device, dot: Id) -> None:
        core = device.core
        if dot in core.rejections and _holds(core.local.engine.state, self._deltas[dot], dot):
            self.fail(f"{device.name} still has {dot}, which was refused")


def _holds(state: Any, delta: Any, dot: str) -> bool:
    if not delta.fields:
        return dot in state.votes or any(
            dot in state.tombstones.get(v, ()) for v in delta.tombstones
        )
    return all(
        entries[0] in state.fields.get(name, {}).get(id, ((), ()))[0]
        for name, registers in delta.fields.items()
        for id, (entries, _) in registers.items()
    )
