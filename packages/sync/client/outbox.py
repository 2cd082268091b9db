"""A client's outbox: one table of its operations, in the order in which they were made.

    unsaved --saved--> unsent --sent--> sent --refused--> refused
                         ^               |
                         +--disconnected-+

An operation leaves the table when the server accepts it, or when the user dismisses its rejection.
Until it is accepted or refused it is *pending*. No operation is sent before it is in the outbox
file, unless there is no such file or the file cannot be written.

The operations of a transaction are *open* until it ends, which comes before "unsaved". They are
then saved in one write and sent in one go, and they leave the table together.

Commands and questions are *requests*. They are sent in order with the operations, and again on each
new connection until they are answered, but they are not saved.
"""

from collections import deque
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeAlias

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.errors import Oversized
from ...crdt.ops import Params
from ...crdt.state import State, subjects_of
from ...crdt.values import json_size
from ...errors import DotboardError
from ...protocol.client_messages import ClientMessage
from ...protocol.limits import (
    MAX_OUTBOX,
    MAX_TRANSACTION_BYTES,
    MAX_TRANSACTION_OPERATIONS,
    MAX_TRANSACTION_PARTS,
)
from ...protocol.packing import pack
from ..refusal import Refusal
from .events import Rejection
from .metadata import ClientMetadata

Key: TypeAlias = Id | int
"""The dot of an operation or a command, or the id of a question."""

Flag: TypeAlias = Literal["signed", "before_reveal", "undo", "more", "recovered", "transaction"]
"""Says how an operation was made. Each is a key of the `op` message, except the last two.
"recovered" marks what `recovery.py` has rebuilt, and "transaction" each operation of one."""

# With little in flight the server never has to stop reading, which would hold up the pings too.
WINDOW_MESSAGES = 1_000
WINDOW_BYTES = 1024 * 1024

_MAX_UNSAVED_DELTAS = 10_000  # past this many, the whole confirmed state is saved instead


class OutboxFull(DotboardError):
    """Too many operations await an answer or a dismissal. Nothing was changed."""


class Size(NamedTuple):
    """What the limits of a transaction count."""

    operations: int = 0
    parts: int = 0
    """A creation, and each write to another entity. The server may find more, as in a set."""
    bytes: int = 0

    @classmethod
    def of(cls, delta: State) -> "Size":
        writes = sum(id not in delta.entities for ids in delta.fields.values() for id in ids)
        return cls(1, len(delta.entities) + writes or 1, json_size(delta))

    def plus(self, *others: "Size") -> "Size":
        return Size(*map(sum, zip(self, *others, strict=True)))

    def excess(self) -> str | None:
        """The limit that it exceeds, if any."""
        limits = MAX_TRANSACTION_OPERATIONS, MAX_TRANSACTION_PARTS, MAX_TRANSACTION_BYTES
        counts = zip(self._fields, self, limits, strict=True)
        return next((f"{most:,} {name}" for name, count, most in counts if count > most), None)


@dataclass(slots=True)
class OutboxEntry:
    """An operation in the outbox. The outbox file stores the first six fields."""

    dot: Id
    delta: State
    draft: bool = False
    """The operation was made in private: see `drafts.py`."""
    refusal: Refusal | None = None
    flags: tuple[Flag, ...] = ()
    version: str = ""
    """That of the board's type whose names the delta has: see `translating.py`."""
    stage: Literal["open", "unsaved", "unsent", "sent", "refused"] = "unsent"
    is_in_file: bool = False
    predates_snapshot: bool = False
    """The board may have accepted the operation before the snapshot, and forgotten it since."""
    params: Params | None = None
    """What a refused operation did, for its rejection to show."""

    @property
    def rejection(self) -> Rejection:
        assert self.refusal
        assert self.params
        return Rejection(self.dot, self.params, *self.refusal)


@dataclass(slots=True)
class Request:
    message: ClientMessage
    items: list[Any] = field(default_factory=list)
    """The part of the answer that has come on this connection."""


class OutboxUpdate(NamedTuple):
    """One atomic write to the outbox file. A whole file reads as the update that would fill it."""

    metadata: ClientMetadata | None
    """None if it has not changed, and then neither has the confirmed state."""
    confirmed: list[State]
    whole: bool
    """Whether `confirmed` replaces the stored state. Otherwise it is joined to it."""
    operations: dict[Id, OutboxEntry | None]
    """The operations in the order in which they were made. None removes an operation."""
    actors: dict[str, bool | None]
    """The changes to `Outbox.actors`. None removes an actor."""

    @classmethod
    def empty(cls) -> "OutboxUpdate":
        return cls(None, [], False, {}, {})


class Outbox:
    def __init__(self, stored: OutboxUpdate | None, window: int) -> None:
        self.entries: dict[Id, OutboxEntry] = {}
        self.requests: dict[Key, Request] = {}
        self.actors = {a: s for a, s in stored.actors.items() if s is not None} if stored else {}
        """The actors that the server takes for this user's, and whether each is known to sign."""
        self.refused_count = 0
        self.growable: OutboxEntry | None = None
        """The last operation, until it is sent or followed by anything.

        It is never one that was read from the file, which may have been sent before a crash."""
        self._drafts: dict[Id, dict[Id, None]] = {}  # the dots, in order, by the entity they change
        self._rejections: dict[Id, Rejection] | None = None  # None until it is needed again
        self.open: list[OutboxEntry] | None = None
        """The operations of the transaction that is being made."""
        self._open_sizes = [Size()]  # after none of them, after one, and so on

        self._window = window
        self._send_queue: deque[Key] = deque()
        self._in_flight: dict[Key, int] = {}  # the size of each message, in the order of sending
        self._bytes_in_flight = 0

        self._has_file = stored is not None
        self.is_file_failing = False
        self._update = OutboxUpdate.empty()  # what the file lacks, less the metadata
        self._has_new_metadata = False

        for old in filter(None, stored.operations.values()) if stored else ():
            stage: Literal["refused", "unsent"] = "refused" if old.refusal else "unsent"
            entry = OutboxEntry(
                old.dot, old.delta, old.draft, old.refusal, old.flags, old.version, stage, True
            )
            entry.draft &= not old.refusal
            self._insert(entry)

    # Reading the table

    @property
    def pending_count(self) -> int:
        return len(self.entries) - self.refused_count

    def pending(self) -> dict[Id, State]:
        """The delta of each operation that awaits the server's answer, oldest first."""
        # The search starts at the end, and so stops before the refused operations.
        newest = (entry for entry in reversed(self.entries.values()) if not entry.refusal)
        return {entry.dot: entry.delta for entry in [*islice(newest, self.pending_count)][::-1]}

    def refused(self) -> list[OutboxEntry]:
        # Answers come in order, so the search ends before it has reached the pending operations.
        refused = (entry for entry in self.entries.values() if entry.refusal)
        return list(islice(refused, self.refused_count))

    def rejections(self) -> dict[Id, Rejection]:
        if self._rejections is None:
            self._rejections = {entry.dot: entry.rejection for entry in self.refused()}
        return self._rejections

    def is_pending(self, dot: Id) -> bool:
        return dot in self.entries and not self.entries[dot].refusal

    def is_draft(self, dot: Id) -> bool:
        return dot in self.entries and self.entries[dot].draft

    def last_draft_of(self, id: Id) -> Id | None:
        return next(reversed(self._drafts.get(id, {})), None)

    def not_in_file(self) -> Iterator[OutboxEntry]:
        """The operations that would be lost if the program ended now."""
        return (entry for entry in self.entries.values() if not entry.is_in_file)

    # Changing the table

    def check_room(self, deltas: Collection[State], is_undo: bool = False) -> None:
        """An undo may be larger than what it takes back, so `commit` cuts it up if it must."""
        if self.open is not None and not is_undo:
            size = self._open_sizes[-1].plus(*map(Size.of, deltas))
            if fault := size.excess():
                raise Oversized(f"a transaction may hold {fault} at most")
        if len(self.entries) + len(deltas) > MAX_OUTBOX:
            raise OutboxFull(
                f"the outbox holds {MAX_OUTBOX:,} operations at most: {self.pending_count:,} await "
                f"the server's answer, and {self.refused_count:,} were refused and await `dismiss`"
            )

    def add(self, entry: OutboxEntry) -> None:
        self._insert(entry)
        if self.open is None:
            self.grow(entry, entry.delta)
            self.growable = entry
        else:
            entry.stage = "open"
            self.open.append(entry)
            self._open_sizes.append(self._open_sizes[-1].plus(Size.of(entry.delta)))

    def begin(self) -> None:
        self.open, self._open_sizes, self.growable = [], [Size()], None

    def take_back(self, kept: int) -> list[OutboxEntry]:
        """Remove the open operations after the first `kept`, and return them."""
        assert self.open is not None
        self.open, gone = self.open[:kept], self.open[kept:]
        for entry in reversed(gone):
            self._end_pending(entry)
            del self.entries[entry.dot]
            self._send_queue.pop()
        del self._open_sizes[kept + 1 :]
        return gone

    def commit(self) -> None:
        """The open operations become a transaction, unless there is only one."""
        entries, self.open = self.open or [], None
        is_too_large = self._open_sizes[-1].excess()
        for *first, last in _within_limits(entries) if is_too_large else filter(None, [entries]):
            for entry in first:
                entry.flags += "transaction", "more"
            last.flags += ("transaction",) if first else ()
        for entry in entries:
            self.grow(entry, entry.delta)

    def grow(self, entry: OutboxEntry, delta: State) -> None:
        """Give an operation that was never sent more content. It waits until that is saved."""
        entry.delta, entry.is_in_file = delta, False
        entry.stage = "unsaved" if self._has_file and not self.is_file_failing else "unsent"
        self._save(entry.dot, entry)

    def _insert(self, entry: OutboxEntry) -> None:
        self.entries[entry.dot] = entry
        if entry.refusal:
            self.refused_count += 1
        else:
            self._send_queue.append(entry.dot)
        for id in subjects_of(entry.delta) if entry.draft else ():
            self._drafts.setdefault(id, {})[entry.dot] = None

    def _unlist_draft(self, dot: Id, ids: Iterable[Id]) -> None:
        for id in ids:
            del self._drafts[id][dot]
            if not self._drafts[id]:
                del self._drafts[id]

    def put_first(self, dots: Sequence[Id]) -> None:
        """Move these operations before the other pending ones. Nothing may be in flight."""
        first = dict.fromkeys(dots)
        waiting = [key for key in self._send_queue if key not in first]
        entries = [*self.refused(), *(self.entries[dot] for dot in first), *self.entries.values()]
        self.entries, self._drafts, self.refused_count, self.growable = {}, {}, 0, None
        for entry in entries:
            if entry.dot not in self.entries:
                self._insert(entry)
        self._send_queue = deque([*first, *waiting])

    def refuse(self, entry: OutboxEntry, refusal: Refusal) -> None:
        self._end_pending(entry)
        entry.stage, entry.refusal, entry.draft = "refused", refusal, False
        self.refused_count, self._rejections = self.refused_count + 1, None
        self._save(entry.dot, entry)

    def add_refused(self, entry: OutboxEntry, refusal: Refusal) -> None:
        self.entries[entry.dot] = entry
        self.refuse(entry, refusal)

    def translate(self, entry: OutboxEntry, delta: State, version: str) -> None:
        """Nothing may be in flight."""
        if entry.draft:
            self._unlist_draft(entry.dot, subjects_of(entry.delta) - subjects_of(delta))
        entry.delta, entry.version, self.growable, self._rejections = delta, version, None, None
        self._save(entry.dot, entry)

    def mend_transactions(self, gone: Container[Id]) -> None:
        """These operations will not be sent, so each transaction ends at the last that will."""
        follows = False
        for entry in reversed([entry for entry in self.entries.values() if not entry.refusal]):
            follows &= "more" in entry.flags
            if entry.dot in gone or ("more" in entry.flags and not follows):
                ended = ("more", "transaction") if entry.dot in gone else ("more",)
                entry.flags = tuple(flag for flag in entry.flags if flag not in ended)
                self._save(entry.dot, entry)
            follows |= entry.dot not in gone

    def remove(self, entry: OutboxEntry) -> None:
        if entry.refusal:
            self.refused_count, self._rejections = self.refused_count - 1, None
        else:
            self._end_pending(entry)
        del self.entries[entry.dot]
        self._save(entry.dot, None)

    def _end_pending(self, entry: OutboxEntry) -> None:
        self._bytes_in_flight -= self._in_flight.pop(entry.dot, 0)
        if entry is self.growable:
            self.growable = None
        if entry.draft:
            self._unlist_draft(entry.dot, subjects_of(entry.delta))

    def set_actor(self, actor: str, signed: bool | None) -> None:
        """None removes the actor."""
        if self.actors.get(actor) == signed:
            return
        if signed is None:
            del self.actors[actor]
        else:
            self.actors[actor] = signed
        if self._has_file:
            self._update.actors[actor] = signed

    def add_request(self, key: Key, message: ClientMessage) -> None:
        self.requests[key] = Request(message)
        self._send_queue.append(key)
        self.growable = None

    def remove_request(self, key: Key) -> Request | None:
        self._bytes_in_flight -= self._in_flight.pop(key, 0)
        return self.requests.pop(key, None)

    # Sending

    def take_messages(self) -> list[ClientMessage]:
        """The next messages that fit the window, up to the first operation that is unsaved.

        The server answers no part of a transaction until it has all, so that may exceed the window.
        """
        messages: list[ClientMessage] = []
        more = False
        while self._send_queue and (more or self._has_room_in_window()):
            key = self._send_queue[0]
            entry = self._entry(key)
            if entry and entry.stage in ("open", "unsaved"):
                break
            self._send_queue.popleft()
            message: ClientMessage
            if entry and entry.stage == "unsent":
                entry.stage = "sent"
                message = {"type": "op", "dot": entry.dot, "delta": entry.delta}
                for flag in entry.flags:
                    if flag != "recovered" and flag != "transaction":
                        message[flag] = True
                if entry.version:
                    message["version"] = entry.version
                more = "more" in entry.flags
                if entry is self.growable:
                    self.growable = None
            elif key in self.requests:
                message = self.requests[key].message
            else:
                continue  # It was answered or given up while it waited.
            self._in_flight[key] = size = len(pack(message))
            self._bytes_in_flight += size
            messages.append(message)
        return messages

    def _entry(self, key: Key) -> OutboxEntry | None:
        return self.entries.get(key) if isinstance(key, str) else None

    def _has_room_in_window(self) -> bool:
        return len(self._in_flight) < self._window and self._bytes_in_flight < WINDOW_BYTES

    def rewind(self) -> None:
        """The connection has ended, so all that is in flight must be sent again."""
        for key in self._in_flight:
            if entry := self._entry(key):
                entry.stage = "unsent"
        for request in self.requests.values():
            request.items.clear()
        self._send_queue.extendleft(reversed(self._in_flight))
        self._in_flight, self._bytes_in_flight = {}, 0

    # Saving

    def _save(self, dot: Id, entry: OutboxEntry | None) -> None:
        if self._has_file:
            self._update.operations[dot] = entry

    def save_confirmed(self, deltas: list[State], whole: bool = False) -> None:
        """The metadata has changed, and the confirmed state by these deltas, or wholly."""
        if not self._has_file:
            return
        self._has_new_metadata = True
        if whole or self._update.whole or len(self._update.confirmed) > _MAX_UNSAVED_DELTAS:
            self._update = self._update._replace(confirmed=[], whole=True)
        else:
            self._update.confirmed.extend(deltas)

    def take_update(self, metadata: ClientMetadata, confirmed: Doc) -> OutboxUpdate | None:
        """What the file lacks. It is a copy, so another thread may write it."""
        _, deltas, whole, operations, actors = self._update
        if not (self._has_new_metadata or operations or actors):
            return None
        update = OutboxUpdate(
            metadata.model_copy(update={"authors": dict(metadata.authors)})
            if self._has_new_metadata
            else None,
            [confirmed.value()] if whole else deltas,
            whole,
            {dot: entry and replace(entry) for dot, entry in operations.items()},
            actors,
        )
        self._update, self._has_new_metadata = OutboxUpdate.empty(), False
        return update

    def saved(self, update: OutboxUpdate) -> None:
        self.is_file_failing = False
        for entry in filter(None, map(self.entries.get, update.operations)):
            if entry.dot in self._update.operations and not entry.is_in_file:
                continue  # It has changed since the update was taken.
            entry.is_in_file = True
            if entry.stage == "unsaved":
                entry.stage = "unsent"

    def saving_failed(self) -> None:
        """Until a write succeeds, operations are sent unsaved: the server is their only chance."""
        self.is_file_failing = True
        for entry in self.entries.values():
            if entry.stage == "unsaved":
                entry.stage = "unsent"


def _within_limits(entries: list[OutboxEntry]) -> list[list[OutboxEntry]]:
    transactions: list[list[OutboxEntry]] = [[]]
    total = Size()
    for entry in entries:
        if (total := total.plus(size := Size.of(entry.delta))).excess():
            transactions.append([])
            total = size
        transactions[-1].append(entry)
    return transactions
