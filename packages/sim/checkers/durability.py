"""Nothing that was typed or acknowledged is lost, and nothing that was refused stays."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...crdt import ops
from ...crdt.dots import Id, split_dot
from ...crdt.replica import Change
from ..model import Board, Entry, SchemaModel, read_delta, seen_by
from ..model import values as stored
from ..model.entries import FieldWrite
from ..model.values import Data
from ..nodes.connection import Connection, Message
from ..nodes.device import Device
from ..observations import OldCopy, entries_in
from .base import Checker


class Durability(Checker):
    """An operation is in the outbox before it leaves, and ends in the log or with its user."""

    name = "durability"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._made: dict[str, Device] = {}
        self._deltas: defaultdict[str, list[Any]] = defaultdict(list)
        """After a restore, each of a user's devices may rebuild an operation in its own way."""
        self._acknowledged: dict[str, int] = {}
        self._types: dict[str, tuple[Sequence[Data], int]] = {}
        """The steps that each operation's client had, and how many the board had taken back."""

    def made(self, device: Device, change: Change, params: object) -> None:
        if not isinstance(params, ops.Splice):  # `Characters` follows those
            self._note(device, change)

    def _note(self, device: Device, change: Change) -> None:
        self._made[change.id] = device
        self._types[change.id] = device.client.metadata.steps, len(self.board.taken_back)
        self._deltas[change.id].append(change.delta)

    def recovered(self, device: Device, old: OldCopy, again: Sequence[Change]) -> None:
        for change in again:
            self._acknowledged.pop(change.id, None)
            if not read_delta(change.delta).splice:
                self._note(device, change)

    def sending(self, device: Device, messages: Sequence[Message]) -> None:
        for message in messages:
            if message["type"] != "op" or message["dot"] in device.failed_to_save:
                continue
            if message["dot"] not in device.outbox.operations:
                self.fail(f"{device.name} sent {message['dot']} before it was in the outbox")

    def sent(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        for message in messages:
            if message["type"] == "ack":
                self._acknowledged[message["dot"]] = connection.restores

    def released(self, device: Device, dot: Id) -> None:
        """The operation must now be in the client's confirmed state, or among its rejections."""
        client, board = device.client, self.board
        if dot not in self._made and (dot in client.rejections or dot not in self._acknowledged):
            return  # a splice that was refused, or that shares the rejection of one
        if rejection := client.rejections.get(dot):
            steps, taken_back = self._types[dot]  # `Translation` judges what is late.
            is_late = any(board.route_from(steps)) or taken_back < len(board.taken_back)
            if not is_late and not any(
                _does_again(rejection.params, delta, dot, schema)
                for delta in self._deltas[dot]
                for schema in board.schemas  # a restore may have taken an upgrade back
            ):
                self.fail(f"{device.name} was not handed back what it did in {dot}")
        elif device.connection and device.connection.restores == board.restores:
            entry = board.answered.get(dot)
            if entry is None or entry.seq > (client.metadata.resume or (0,))[0]:
                self.fail(f"{device.name} has let go of {dot}, which its confirmed state lacks")

    def drained(self, devices: Sequence[Device]) -> None:
        board = self.board
        handed_back = {dot for d in devices for dot in (*d.client.rejections, *d.dismissed)}
        for dot, device in self._made.items():
            entry = board.answered.get(dot)
            logged = entry and entry.operation and entry.user == device.user
            newer_than_backup = self._acknowledged.get(dot, board.restores) < board.restores
            if not (logged or dot in handed_back or newer_than_backup or dot in device.never_saved):
                self.fail(f"{dot} of {device.name} is neither in the log nor among the rejections")


def _does_again(params: Any, delta: Any, dot: str, schema: SchemaModel) -> bool:
    """Whether the params of a rejection hold all that its operation did."""
    operation = read_delta(delta)
    if not operation.subjects:
        return bool(
            params
            == (ops.Unvote(operation.unvote) if operation.unvote else ops.Vote(operation.vote_for))
        )
    held, removed_from, kinds = set(), set(), []
    for part in params.parts if isinstance(params, ops.Together) else [params]:
        values = {name: getattr(part, name) for name in part.__match_args__}
        if (id := values.pop("id", None)) is None:
            kinds.append(values.pop("kind", None) or type(part).__name__[len("Create") :].lower())
        if isinstance(part, ops.Remove):
            removed_from.add((id, part.field))
        if isinstance(part, ops.Delete | ops.Restore):
            values = {"deleted": isinstance(part, ops.Delete)}
        elif isinstance(part, ops.SetField):
            values = {part.field: part.value}
        elif isinstance(part, ops.Add | ops.Remove | ops.Increment):
            values = {values.pop("field"): (type(part).__name__, *values.values())}
        elif isinstance(part, ops.Create | ops.Write):
            values = dict(part.values)
        for name, value in values.items():
            name = "" if isinstance(part, ops.Move) else name  # a place may have any name
            held.add(
                (
                    dot if id in (None, ops.NEW) else id,
                    name,
                    repr(value).replace(repr(ops.NEW), repr(dot)),
                )
            )

    def is_held(put: FieldWrite, shape: Data) -> bool:
        if not stored.is_additive(shape):
            due = [stored.shown(shape, put.write.value)]
        elif (
            put.id == operation.new
            and (put.id, put.field, repr(whole := stored.shown(shape, put.write.value))) in held
        ):
            due = [whole]
        else:
            changes = stored.changes_in(shape, put.write.value)
            due = [(op, stored.shown(stored.item_shape(shape), item)) for op, item in changes]
            # The client names the item of a removal that does not carry it, if its copy has it.
            if (put.id, put.field) in removed_from:
                due = [change for change in due if change != ("Remove", None)]
        texts = [repr(value).replace(repr(ops.NEW), repr(dot)) for value in due]
        return all(any((put.id, n, text) in held for n in (put.field, "")) for text in texts)

    def is_handed_back(put: FieldWrite) -> bool:
        fields = [field for kind in schema.kinds if (field := schema.field(kind, put.field))]
        if not fields:  # A restored backup has taken away the upgrade that added the field.
            return any(one[:2] == (put.id, put.field) for one in held)
        # An entity whose creation was refused has no kind, so any kind that fits will do.
        fitting = (field for field in fields if schema.fits(field, put.write.value))
        return any(is_held(put, field["shape"]) for field in fitting)

    made = [operation.kind] if operation.new else []
    return kinds == made and all(map(is_handed_back, operation.puts))


class _Seen(NamedTuple):
    """The writes to one field that a client had, and the names that it knew the field by."""

    steps: Sequence[Data]
    kind: str
    name: str
    dots: set[tuple[str, int]]


class NoTextLost(Checker):
    """A text is replaced only by a write whose maker had it, and else stays as a variant."""

    name = "no-text-lost"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._seen: defaultdict[tuple[str, str, str], list[_Seen]] = defaultdict(list)
        """By the user, the dot and the entity of a write."""

    def made(self, device: Device, change: Change, params: object) -> None:
        if isinstance(params, ops.Splice):
            return
        client = device.client
        for name, registers in change.delta.fields.items():
            for id, (_, supersedes) in registers.items():
                if supersedes:
                    # A draft also replaces what its maker knows to have been replaced.
                    _, gone = client.confirmed.state.fields.get(name, {}).get(id, ((), ()))
                    dots = set(gone) | {
                        entry[1:3]
                        for state in (client.confirmed.state, *client.outbox.pending().values())
                        for entry in entries_in(state.fields, id, name)
                    }
                    seen = _Seen(client.metadata.steps, client.doc.entities[id][0], name, dots)
                    self._seen[device.user, change.id, id].append(seen)

    def recovered(self, device: Device, old: OldCopy, again: Sequence[Change]) -> None:
        """An operation that is sent again may replace what its client knew to be replaced."""
        registers = [pair for pair in old.state.fields.items() if pair[0][0] not in "~+"]
        for change in again:
            for id in read_delta(change.delta).subjects:
                for name, table in registers:
                    _, gone = table.get(id, ((), ()))
                    dots = {(actor, n + 1) for actor, last in gone for n in range(last)}
                    seen = _Seen(old.steps, old.state.entities[id][0], name, dots)
                    self._seen[device.user, change.id, id].append(seen)

    def _seen_by(self, entry: Entry, put: FieldWrite) -> set[tuple[str, int]] | None:
        found = [
            dots
            for steps, kind, name, dots in self._seen.get((entry.user, entry.dot, put.id), ())
            if put.field in (self.board.route_from(steps).names(kind, name) or ())[1:]
        ]
        return set[tuple[str, int]]().union(*found) if found else None

    def committing(self, entry: Entry) -> None:
        for put in entry.operation.puts if entry.operation else ():
            if (seen := self._seen_by(entry, put)) is None:
                continue
            if self.board.migrations:  # An old default counts as a write of the creation's.
                seen.add(split_dot(put.id))
            # A restore can bring back a text, and take away the later one that the maker did see.
            excused = {a for a, n in put.supersedes if f"{a}:{n}" not in self.board.answered}
            for old in self.board.replaced_by(put):
                if old[1:3] not in seen and old.actor not in {*excused, put.write.actor}:
                    self.fail(f"{entry.dot} replaced {old.value!r}, which its maker never had")

    def drained(self, devices: Sequence[Device]) -> None:
        board = self.board
        due = [
            (id, name, stored.shown(field["shape"], write.value))
            for id, entity in board.entities.items()
            if board.is_whole(entity)
            for name, field in board.schema.kinds[entity.kind]["fields"].items()
            if field.get("merge") == "variants"
            for write in entity.fields.get(name, ())
        ]
        for device in devices:
            view, seen = device.client.view(), seen_by(board, self.asker(device))
            shown = {e.id: e.variants for e in (*view.entities.values(), *view.deleted.values())}
            for id, name, value in due:
                if value not in shown.get(id, {}).get(name, ()) and id in seen.entities:
                    self.fail(f"{device.name} does not show {value!r} on {id}")


class Rollback(Checker):
    """A refused operation leaves its maker's board at once. `Convergence` covers the others'."""

    name = "rollback"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._deltas: dict[str, Any] = {}
        self._rebuilt: set[str] = set()

    def made(self, device: Device, change: Change, params: object) -> None:
        self._deltas[change.id] = change.delta

    def recovered(self, device: Device, old: OldCopy, again: Sequence[Change]) -> None:
        self._deltas.update(again)
        self._rebuilt.update(change.id for change in again)

    def released(self, device: Device, dot: Id) -> None:
        client, logged = device.client, self.board.answered.get(dot)
        if logged and logged.operation and dot in self._rebuilt:
            return  # Since a restore, another device has sent what its own copy had of it.
        if dot in client.rejections and _holds(client.doc.state, self._deltas[dot], dot):
            self.fail(f"{device.name} still has {dot}, which was refused")


def _holds(state: Any, delta: Any, dot: str) -> bool:
    """Whether any part of the operation is there."""
    if splice := read_delta(delta).splice:
        runs, *_ = state.fields.get(f"~{splice.field}", {}).get(splice.id, [()])
        return any((run[0], run[1] + n) in splice.inserted for run in runs for n in range(run[2]))
    return (
        dot in state.entities
        or dot in state.votes
        or any(dot in state.tombstones.get(vote, ()) for vote in delta.tombstones)
        or any(
            entries[0][:3] in [entry[:3] for entry in entries_in(state.fields, id, name)]
            for name, registers in delta.fields.items()
            for id, (entries, _) in registers.items()
        )
    )
