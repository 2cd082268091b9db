"""What a store must do. `dotboard.testing` has the suite that each one passes."""

from collections.abc import Sequence
from typing import Protocol

from ..errors import DotboardError, shown_id
from ..sync.log.entries import Head, Record


class StoreError(DotboardError):
    """The store could not be opened, read or written."""


class UnknownBoard(DotboardError, LookupError):
    """The store has no board of that id."""

    def __init__(self, board: str) -> None:
        super().__init__(f"there is no board {shown_id(board)}")


class Store(Protocol):
    """An append-only log for each board, and its latest snapshot.

    Methods block, may be called from any thread, and raise `StoreError` when they fail.
    """

    def append(self, board: str, after: Head, records: Sequence[Record]) -> bool:
        """Add all the records durably and return True, or none if the log does not end at `after`.

        There is at least one record. Appending after `Head(0, b"")` makes the board. Its first
        sequence number is 1, unless it is a copy of a board whose history was forgotten.
        """

    def read(self, board: str, after: int, limit: int) -> list[Record]:
        """Up to `limit` records that follow sequence number `after`, in order."""

    def find(self, board: str, dots: Sequence[str]) -> list[Record]:
        """The records that have these dots."""

    def heads(self, boards: Sequence[str]) -> dict[str, Head]:
        """Where the logs of these boards end, for those that exist."""

    def summaries(self) -> dict[str, bytes]:
        """Each board's id, in order, with the last summary that its records carried."""

    def save_snapshot(self, board: str, head: Head, data: bytes) -> None:
        """Keep the snapshot, if the log holds `head` and has no later snapshot."""

    def load_snapshot(self, board: str) -> bytes | None: ...

    def delete(self, board: str) -> None:
        """Remove all of a board, if there is any."""

    def close(self) -> None: ...


def last_summary(records: Sequence[Record]) -> bytes | None:
    return next((record.summary for record in reversed(records) if record.summary), None)
