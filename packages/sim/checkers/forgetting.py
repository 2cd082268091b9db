"""What is forgotten or erased leaves the store, and nobody is sent it again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgpack

from ...crdt.dots import Id
from ...crdt.replica import Change
from ...protocol.state_codec import decode_state
from ...store.base import Store
from ...store.reading import records
from ..model import Board, Entry, markers_in
from ..model.markers import TAG
from ..nodes.connection import Connection, Message
from ..nodes.device import BOARD, Device
from ..observations import Direction, Values
from .base import Checker


class Forgetting(Checker):
    """`Convergence` checks that the rest of the board survives, and `Answers` the answers."""

    name = "forgetting"

    def __init__(self, board: Board, store: Store, seeks_names: bool) -> None:
        """`seeks_names` is off for a host's own users: a name like "owner" is in any log."""
        super().__init__(board)
        self._store, self._seeks_names = store, seeks_names
        self._gone: dict[bytes, int] = {}
        """The marker of each text that is gone, with the entry that asked for that."""
        self._made: defaultdict[Device, dict[Id, Change]] = defaultdict(dict)
        self._mentioned: defaultdict[str, set[str]] = defaultdict(set)
        """Who has written each word that has no marker. An erasure leaves others' words alone."""

    def made(self, device: Device, change: Change, params: object) -> None:
        self._made[device][change.id] = change

    def restored(self) -> None:
        self._gone = {
            marker: seq for marker, seq in self._gone.items() if seq <= len(self.board.log)
        }

    def committing(self, entry: Entry) -> None:
        if not (operation := entry.operation):
            return
        for id, name, (*_, value), _ in operation.puts:
            is_word = type(value) is str and not value.startswith(TAG)
            if is_word and not self.board.names_a_person(self.board.kind_of(id, operation), name):
                self._mentioned[value].add(entry.user)

    def committed(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            if entry.type == "forget":
                self._gone = dict.fromkeys(self._going(entry.content), entry.seq) | self._gone
            elif self._gone and entry.operation:  # somebody who had the text has written it again
                for marker in markers_in(entry.body):
                    self._gone.pop(marker, None)

    def _going(self, user: str | None) -> set[bytes]:
        board = self.board
        logged = {marker for entry in board.log for marker in _texts_in(entry.body)}
        if user is None:
            return logged - _texts_in(b"".join(e.content() for e in board.entities.values()))
        return logged - _words_left(board)

    def stored(self) -> None:
        if not (self.board.rewritten_seq and (held := b"".join(_stored_bytes(self._store)))):
            return
        if left := self._gone.keys() & markers_in(held):
            self.fail(f"the store still holds {min(left).decode()}")
        if self._seeks_names and len(self.board.log) == self.board.rewritten_seq:
            erased = self.board.log[-1].content
            for name in sorted(self.board.erased_names):
                if self._mentioned[name] <= {erased} and msgpack.packb(name) in held:
                    self.fail(f"the store still names {name}, who was erased")

    def sent(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        """An older connection may be to a process that has yet to hear of the forgetting."""
        board = self.board
        if not board.restores and any(message.get("history_lost") for message in messages):
            self.fail(
                f"{connection.user} was told that history is lost, and no backup was restored"
            )
        if not self._gone or connection.restores != board.restores:
            return
        for marker in sorted(self._gone.keys() & markers_in(data)):
            if self._gone[marker] <= connection.opened_seq:
                self.fail(f"{connection.user} was sent {marker.decode()}, which is gone")

    def spliced(
        self,
        device: Device,
        direction: Direction,
        made: Sequence[Change],
        params: object,
        before: str,
    ) -> None:
        for change in made:
            self.stepped(device, direction, change, {})

    def stepped(self, device: Device, direction: Direction, change: Change, before: Values) -> None:
        if direction == "do" or not self._gone or self.board.restores:
            return
        for marker in self._gone.keys() & _held_in(change.delta):
            seq = self._gone[marker]
            since = [
                made.delta
                for made in self._made[device].values()
                if made.id != change.id
                if (entry := self.board.answered.get(made.id)) is None or entry.seq > seq
            ]
            has_heard = (device.client.metadata.resume or (0,))[0] >= seq
            if has_heard and marker not in _held_in(since):
                self.fail(
                    f"{device.name}'s {direction} brings back {marker.decode()}, which is gone"
                )

    def released(self, device: Device, dot: Id) -> None:
        """The answer to an operation may come after its text has been forgotten."""
        if not (self._gone and (made := self._made[device].get(dot))) or self.board.restores:
            return
        client, heard = device.client, (device.client.metadata.resume or (0,))[0]
        if gone := {m for m in _held_in(made.delta) if self._gone.get(m, heard + 1) <= heard}:
            for marker in gone & _held_in(client.doc.state) - _held_in(
                [*client.outbox.pending().values()]
            ):
                self.fail(f"{device.name} keeps {marker.decode()} of {dot}, which is gone")

    def drained(self, devices: Sequence[Device]) -> None:
        self.stored()
        for device in devices if self._gone else ():
            if left := self._gone.keys() & _held_in(device.client.doc.state):
                self.fail(f"{device.name} still has {min(left).decode()}, which is gone")


class Erasure(Checker):
    """An erasure takes all of one user's words out of the store, and none of anybody else's.

    Words are those of whoever first wrote them, even where another user has brought them back.
    `Convergence` checks what stands in their place, and the values that have no marker.
    """

    name = "erasure"

    def __init__(self, board: Board, store: Store) -> None:
        super().__init__(board)
        self._store = store

    def stored(self) -> None:
        last = self.board.log[-1]
        if (
            last.type == "forget"
            and last.content
            and (held := b"".join(_stored_bytes(self._store)))
        ):
            stored, due = _texts_in(held), _words_left(self.board)
            if left := stored - due:
                self.fail(f"{last.content} is erased, and the store holds {min(left).decode()}")
            if lost := due - stored:
                self.fail(f"erasing {last.content} has removed another's {min(lost).decode()}")


def _stored_bytes(store: Store) -> Iterator[bytes]:
    """The log and the snapshots, or nothing while the log still awaits its rewrite."""
    bodies = [record.body for record in records(store, BOARD)]
    first, last = (msgpack.unpackb(body)[6:] for body in (bodies[0], bodies[-1]))
    if last[0] == "forget":
        return
    yield from bodies
    for snapshot in (store.load_snapshot(BOARD), first[0] == "base" and first[1]):
        if snapshot:  # a header and a checksum surround it, and its state is compressed
            yield snapshot[4:-4]
            yield msgpack.packb(decode_state(msgpack.unpackb(snapshot[4:-4])["state"]))


def _words_left(board: Board) -> set[bytes]:
    """The markers of all texts and characters that the board and its history should still have."""
    fields = *board.wordings.values(), *board.dropped_wordings
    texts = [text for entity in board.entities.values() for text in entity.texts.values()]
    wordings = [wording.write.value for held in fields for wording in held.all]
    letters = [[*text.letters.values()] for text in (*texts, *board.dropped_texts)]
    return _held_in([wordings, letters])


def _held_in(states: object) -> set[bytes]:
    return _texts_in(msgpack.packb(states, default=tuple))


def _texts_in(data: bytes) -> set[bytes]:
    return {marker for marker in markers_in(data) if b":" not in marker}
