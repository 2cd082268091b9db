"""What a store must do. `dotboard.testing` has the suite that each one passes."""

import time
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import IO, NamedTuple, Protocol

from ..errors import DotboardError, shown_id
from ..sync.log.entries import Commit, Head, Record

NEWS_KEPT_S = 30.0
"""A reader that has not asked for news in this long must look at every board again."""
_PRUNE_EVERY_S = 5.0
_PIECE_BYTES = 2**18


class StoreError(DotboardError):
    """The store could not be opened, read or written."""


class UnknownBoard(DotboardError, LookupError):
    """The store has no board of that id."""

    def __init__(self, board: str) -> None:
        super().__init__(f"there is no board {shown_id(board)}")


class Listed(NamedTuple):
    """A board in a listing."""

    id: str
    summary: bytes
    """The last summary that its records carried."""
    first_ms: int
    """The time of its log's first record, as `time_of` reads it."""
    last_ms: int


class News(NamedTuple):
    """What the processes that share a store have done since a cursor."""

    cursor: object
    heads: dict[str, Head | None] | None
    """Where each log ends that has changed since the last cursor. A deleted board has None.

    It is None as a whole if the store cannot tell what has changed.
    """
    signals: list[bytes]


class FileStore(Protocol):
    """The bytes of each board's files. It is the store itself, unless the host names a place.

    Methods block, may be called from any thread, and raise `StoreError` when they fail. None of
    them holds a whole file in memory, or makes other writers wait for a whole file.
    """

    @abstractmethod
    def put_file(self, board: str, id: str, source: IO[bytes]) -> None:
        """Keep a file of a board that exists, durably. An id always comes with the same bytes.

        If this fails, the file's start may remain.
        """

    @abstractmethod
    def read_file(self, board: str, id: str) -> Iterator[bytes]:
        """The file in pieces, none of them empty. There are none if there is no such file."""

    @abstractmethod
    def file_sizes(self, board: str) -> dict[str, int]:
        """How many bytes are stored of each of the board's files."""

    @abstractmethod
    def delete_files(self, board: str, ids: Collection[str]) -> None:
        """Remove those of these files that exist."""

    @abstractmethod
    def boards_with_files(self) -> list[str]:
        """At least each board that has a file."""


class Store(FileStore, Protocol):
    """Each board's log, snapshot, bookmarks and files, and the news that processes pass on.

    Methods block, may be called from any thread, and raise `StoreError` when they fail.
    """

    # The log

    @abstractmethod
    def append_all(self, commits: Mapping[str, Commit]) -> set[str]:
        """Add each board's records durably, or none of them if its log does not end at `after`.

        It returns the boards that were appended to. A database uses one transaction for them all.
        A commit has at least one record. Appending after `Head(0, b"")` makes the board. Its first
        sequence number is 1, unless it is a copy of a board whose history was forgotten.
        """

    def append(self, board: str, after: Head, records: Sequence[Record]) -> bool:
        """`append_all` for one board."""
        return bool(self.append_all({board: Commit(after, records)}))

    @abstractmethod
    def read(self, board: str, after: int, limit: int) -> list[Record]:
        """Up to `limit` records that follow sequence number `after`, in order."""

    @abstractmethod
    def find(self, board: str, dots: Sequence[str]) -> list[Record]:
        """The records that have these dots."""

    @abstractmethod
    def heads(self, boards: Sequence[str]) -> dict[str, Head]:
        """Where the logs of these boards end, for those that exist."""

    @abstractmethod
    def rewrite(self, board: str, records: Sequence[Record]) -> bool:
        """Replace the log up to the last of `records`, durably and in one step.

        The log must hold that record's head, or else nothing changes and the result is False. Later
        records stay. The snapshot and the checkpoints go. No byte of what was replaced remains in
        the store. A large SQLite file loses its last fragments later, or at `clear_signals`.
        """

    @abstractmethod
    def delete(self, board: str) -> None:
        """Remove all of a board, if there is any."""

    def add_tombstones(self, tombstones: Collection[bytes]) -> None:
        """Keep these digests of deleted boards durably, and for ever.

        Only `dotboard copy` reads them, so a store that it cannot open need not keep them.
        """

    def tombstones(self) -> set[bytes]:
        """All that `add_tombstones` was given."""
        return set()

    # Snapshots

    @abstractmethod
    def save_snapshot(self, board: str, head: Head, data: bytes) -> None:
        """Keep the snapshot, if the log holds `head` and has no later snapshot."""

    @abstractmethod
    def load_snapshot(self, board: str) -> bytes | None:
        """The board's snapshot, if it has one."""

    @abstractmethod
    def save_checkpoint(self, board: str, head: Head, data: bytes) -> None:
        """Keep one of the board's many checkpoints, if the log holds `head`."""

    @abstractmethod
    def load_checkpoint(self, board: str, until: int) -> tuple[int, bytes] | None:
        """The board's last checkpoint up to this sequence number, with its own."""

    # Listing the boards

    @abstractmethod
    def summaries(self) -> dict[str, bytes]:
        """Each board's id, in order, with the last summary that its records carried."""

    @abstractmethod
    def listing(
        self, labels: Sequence[str], after: str | None, limit: int | None, newest_first: bool
    ) -> list[Listed]:
        """The boards that have all of `labels`: by id, or the last that was made first.

        It starts past the board `after`. With `newest_first`, it raises `UnknownBoard` if that
        board is gone. A board's labels are `labels_of` the records that made it, and never change.
        """

    @abstractmethod
    def listed(self, board: str) -> Listed | None:
        """One board as `listing` gives it, if it exists."""

    # How far each feed has read

    @abstractmethod
    def unread(self, feed: str, boards: Sequence[str] | None) -> dict[str, int]:
        """The boards whose log goes past the feed's bookmark, among `boards` unless that is None.

        Each comes with the bookmark's sequence number, or with 0 if it has none.
        """

    @abstractmethod
    def bookmark(self, feed: str, heads: Mapping[str, Head]) -> None:
        """Move each bookmark forward, if the log holds that head. It is deleted with its board.

        For `dotboard copy`, the built-in stores also take a head from before the log's start.
        """

    @abstractmethod
    def bookmarks(self, board: str) -> dict[str, int]:
        """Each feed that has a bookmark on this board, with its sequence number."""

    # Between processes

    @abstractmethod
    def news(self, cursor: object) -> News:
        """What any process has committed or signalled since `cursor`, which is None at first.

        News is kept for at least twice `NEWS_KEPT_S`, and is then removed by whoever writes next.
        """

    @abstractmethod
    def signal(self, signals: Sequence[bytes]) -> None:
        """Put these in the news of every process, this one included."""

    @abstractmethod
    def clear_signals(self) -> None:
        """Leave no byte of any signal in the store."""

    @abstractmethod
    def notify(self) -> None:
        """Wake the processes that listen, so that they ask for news before their next poll.

        It is only a hint and may be lost, so a store with no way to wake a process does nothing.
        """

    @abstractmethod
    def listen(self, wake: Callable[[], None]) -> Callable[[], None]:
        """Call `wake`, on any thread, after a `notify`. Returns the function that stops this."""

    # The store itself

    @abstractmethod
    def check_writable(self) -> None:
        """Raise `StoreError` if the store takes no writes. It changes nothing."""

    @abstractmethod
    def close(self) -> None:
        """Release the store's files, connections and threads."""


def check_complete(store: object) -> None:
    """Refuse a host's own store at the start, and not when one of its methods is first missed."""
    methods = [name for name in (*vars(FileStore), *vars(Store)) if not name.startswith("_")]
    if missing := [name for name in methods if not callable(getattr(store, name, None))]:
        raise StoreError(
            f"a store must be a URL or a dotboard.store.Store, and {type(store).__name__} lacks"
            f" {', '.join(missing)}"
        )


class PruneTimer:
    """Is due now and then, so that few commits pay for the removal of old news."""

    def __init__(self) -> None:
        self._due_at = 0.0

    def is_due(self) -> bool:
        if due := time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + _PRUNE_EVERY_S
        return due


def pieces_of(source: IO[bytes]) -> Iterator[bytes]:
    """A file as a database keeps it. An empty file is one empty piece."""
    yield source.read(_PIECE_BYTES)
    yield from iter(lambda: source.read(_PIECE_BYTES), b"")


def last_summary(records: Sequence[Record]) -> bytes | None:
    return next((record.summary for record in reversed(records) if record.summary), None)
