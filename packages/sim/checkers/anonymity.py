"""Nothing tells a third party who did anonymous work: no actor, counter, stamp or name."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ...crdt import InvalidOperation
from ...crdt.replica import Change
from ...protocol.answers import Revision
from ..model import Board, Entry, Operation, leading_markers, read_delta
from ..model.markers import TAG
from ..nodes.connection import Connection, Message
from ..nodes.device import Device
from .base import Checker


class Unlinkable(Checker):
    """No id, counter or stamp ties one piece of anonymous work to another, or to its author."""

    name = "unlinkable"

    def __init__(self, board: Board, devices: Sequence[Device], count: Counter[str]) -> None:
        super().__init__(board)
        self._devices, self._count = devices, count
        self._serves: dict[str, str] = {}
        """What each actor is for."""
        self._stamps: defaultdict[str, int] = defaultdict(int)
        """The greatest stamp on each entity."""
        self._referrers: defaultdict[str, int] = defaultdict(int)
        """The greatest stamp of the operations that refer to each entity."""
        self._public = 0
        self._taken_back: set[str] = set()
        """These actors have used up counters in a transaction that raised."""

    def made(self, device: Device, change: Change, params: object) -> None:
        entry, operation = device.client.outbox.entries[change.id], read_delta(change.delta)
        is_signed = "signed" in entry.flags
        self._judge_actor(change.id, operation, is_signed)
        if operation.puts or operation.new:
            self._judge_stamp(change.id, operation, entry.draft, "undo" in entry.flags)
        if not (is_signed or callable(params)) and _is_anybodys(device, operation):
            self._compare_with_another_user(device, change, params)

    def taken_back(self, device: Device, changes: Sequence[Change], is_as_before: bool) -> None:
        self._taken_back.update(change.id.split(":")[0] for change in changes)

    def committing(self, entry: Entry) -> None:
        if entry.operation:  # it may be forged
            self._note_stamp(entry.operation)

    def _judge_actor(self, dot: str, operation: Operation, is_signed: bool) -> None:
        if operation.splice:
            work = f"typing in {operation.splice.id}"
        elif is_signed:
            work = "signed work"
        elif len(operation.subjects) == 1 and not operation.new:
            work = f"unsigned writes to {operation.subjects[0]}"
        else:
            work = f"the operation {dot}"
        actor, counter = dot.split(":")
        if actor not in self._serves and actor not in self._taken_back and counter != "1":
            self.fail(f"{dot} is its actor's first operation, and its counter tells of others")
        if (first := self._serves.setdefault(actor, work)) != work:
            self.fail(f"{actor} serves both {first} and {work}, which ties the one to the other")

    def _judge_stamp(self, dot: str, operation: Operation, is_draft: bool, is_undo: bool) -> None:
        """A draft follows only the entities that it is about. Other work follows what is public."""
        stamp, targets = _stamp_of(operation), _ids_written(operation)
        about = [self._stamps[id] for id in (*operation.subjects, *targets)]
        floor = max([*about, *(self._referrers[id] for id in targets)])
        if not is_draft and stamp > self._public + 1:
            shown = (n for id, n in self._stamps.items() if id.encode() in self.board.public)
            self._public = max([self._public, *shown])
        # An undo that brings several variants back takes a stamp for each.
        if stamp > max(floor, 0 if is_draft else self._public) + 1 and not is_undo:
            self.fail(f"the stamp {stamp} of {dot} tells of other work that its user has done")
        self._note_stamp(operation)
        if not is_draft:
            self._public = max(self._public, stamp)

    def _note_stamp(self, operation: Operation) -> None:
        stamp = _stamp_of(operation)
        for id in operation.subjects:
            self._stamps[id] = max(self._stamps[id], stamp)
        for id in _ids_written(operation):
            self._referrers[id] = max(self._referrers[id], stamp)

    def _compare_with_another_user(self, device: Device, change: Change, params: Any) -> None:
        """Had another user done the same, the delta would differ only in the name of its actor."""
        for other in self._devices:
            if other.user == device.user or _situation(other) != _situation(device):
                continue
            with suppress(InvalidOperation):  # that user has not received the vote's target yet
                theirs = other.client.dry_run(params)
                if _renamed(theirs.dot, theirs.delta) != _renamed(change.id, change.delta):
                    self.fail(f"{change.id} would look different, had {other.user} made it")
                self._count["swapped_vote" if change.delta.votes else "swapped_draft"] += 1
                return


def _is_anybodys(device: Device, operation: Operation) -> bool:
    """Whether it is a vote, or makes a private entity that has nothing to do with any other."""
    client = device.client
    if not (operation.new and client.is_before_reveal):
        return bool(operation.vote_for)
    stands_alone = len(operation.subjects) == 1 and not _ids_written(operation)
    return stands_alone and client.schema.kinds[operation.kind].private


def _situation(device: Device) -> object:
    metadata = device.client.metadata
    return (
        bool(metadata.resume),
        metadata.phase,
        metadata.settings.show_authors,
        metadata.board_type,
    )


def _renamed(dot: str, delta: object) -> str:
    return repr(delta).replace(dot.split(":")[0], "")


def _stamp_of(operation: Operation) -> int:
    return max([operation.lamport, *(put.write.lamport for put in operation.puts)])


def _ids_written(operation: Operation) -> list[str]:
    values = [put.write.value for put in operation.puts]
    rows = [row for value in values if type(value) is tuple for row in value if type(row) is tuple]
    parents = [value[0] for value in values if type(value) is tuple and value]
    items = [row[1] for row in rows if row[1:]]
    texts = (value for value in (*values, *parents, *items) if type(value) is str)
    return [text for text in texts if text.startswith(TAG) and ":" in text]


_ANY_FIELD = ""  # An upgrade may have renamed the field since it was written.


class Naming(Checker):
    """Only work that its user did while being told that authors show is ever given a name."""

    name = "naming"

    def __init__(self, board: Board, count: Counter[str]) -> None:
        super().__init__(board)
        self._count = count
        self._anonymous: set[str] = set()
        """The entities whose author must never be named."""
        self._anonymous_makers: set[str] = set()
        self._signed: defaultdict[object, set[str]] = defaultdict(set)
        """The names that each wording of a field may be given."""

    def made(self, device: Device, change: Change, params: object) -> None:
        client, operation = device.client, read_delta(change.delta)
        if "signed" not in client.outbox.entries[change.id].flags:
            if operation.new:
                self._anonymous.add(change.id)
                self._anonymous_makers.add(change.id.split(":")[0])
            return
        if not (client.settings.show_authors and operation.subjects):
            self.fail(f"{change.id} is signed, and {device.name} was told that it is anonymous")
        for id in sorted(self._anonymous.intersection(operation.subjects)):
            self.fail(f"{change.id} is signed, and changes the anonymous {id}")
        written = [(field, write.value) for _, field, write, _ in operation.puts]
        for field, value in [(operation.splice.field, None)] if operation.splice else written:
            for name in (field, _ANY_FIELD):
                self._signed[_wording(name, value)].add(device.who.name)

    def sent(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        for message in messages:
            if message["type"] == "authors":
                self._judge_authors(connection, message["names"])
            elif isinstance(revision := message.get("item"), Revision) and revision.author:
                self._judge_revision(connection, revision)

    def _judge_authors(self, connection: Connection, names: dict[str, str]) -> None:
        for actor in sorted(self._anonymous_makers.intersection(names)):
            self.fail(f"{connection.user} was told that the anonymous {actor} is {names[actor]!r}")
        self._count["named_beside_anonymous"] += bool(names and self._anonymous)

    def _judge_revision(self, connection: Connection, revision: Revision) -> None:
        """An erasure puts an earlier wording in the place of one that somebody had signed."""
        unexplained = revision.author or ""
        field = _ANY_FIELD if self.board.migrations or self.board.taken_back else revision.field
        for name in sorted(self._signed[_wording(field, revision.value)], key=len)[::-1]:
            unexplained = unexplained.replace(name, "")
        if unexplained.strip(", ") and not self.board.rewritten_seq:
            what = f"{revision.value!r:.60}, which was not signed"
            self.fail(f"{connection.user} was told that {revision.author} wrote {what}")


def _wording(field: str, value: object) -> object:
    is_marked = type(value) is str and value.startswith(TAG)
    return field, *leading_markers([str(value)] if is_marked else [])
