"""A store that lasts as long as its process."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import IO

from ..sync.log.entries import START, Commit, Head, Record
from .base import NEWS_KEPT_S, Listed, News, Store, UnknownBoard, last_summary, pieces_of
from .listing import labels_of, time_of


@dataclass
class _Log:
    records: list[Record] = field(default_factory=list)
    by_dot: dict[str, Record] = field(default_factory=dict)
    summary: bytes = b""
    labels: frozenset[str] = frozenset()
    snapshot: tuple[int, bytes] | None = None
    checkpoints: dict[int, bytes] = field(default_factory=dict)
    bookmarks: dict[str, int] = field(default_factory=dict)
    files: dict[str, list[bytes]] = field(default_factory=dict)

    @property
    def head(self) -> Head:
        return self.records[-1].head if self.records else START

    def read(self, after: int, limit: int) -> list[Record]:
        start = max(after - (self.head.seq - len(self.records)), 0)
        return self.records[start : start + limit]

    def holds(self, head: Head) -> bool:
        return [record.head for record in self.read(head.seq - 1, 1)] == [head]

    def listed(self, id: str) -> Listed:
        first, last = self.records[0], self.records[-1]
        return Listed(id, self.summary, time_of(first.body), time_of(last.body))


class MemoryStore(Store):
    def __init__(self) -> None:
        self._logs: dict[str, _Log] = {}  # in the order of their making
        self._tombstones: set[bytes] = set()
        self._lock = threading.Lock()
        self._news: deque[tuple[int, float, str | bytes]] = deque()  # a board's id, or a signal
        self._cursor = 0

    def _log(self, board: str) -> _Log:
        return self._logs.get(board) or _Log()

    def append_all(self, commits: Mapping[str, Commit]) -> set[str]:
        """There is no cost of a transaction to share, so the boards are appended to one by one."""
        return {board for board, commit in commits.items() if self.append(board, *commit)}

    def append(self, board: str, after: Head, records: Sequence[Record]) -> bool:
        with self._lock:
            log = self._log(board)
            if log.head != after:
                return False
            if after == START:
                log.labels = frozenset(labels_of(records))
            log.records += records
            log.by_dot.update((record.dot, record) for record in records)
            log.summary = last_summary(records) or log.summary
            self._logs[board] = log
            self._announce(board)
            return True

    def read(self, board: str, after: int, limit: int) -> list[Record]:
        with self._lock:
            return self._log(board).read(after, limit)

    def find(self, board: str, dots: Sequence[str]) -> list[Record]:
        with self._lock:
            by_dot = self._log(board).by_dot
            return [by_dot[dot] for dot in dict.fromkeys(dots) if dot in by_dot]

    def heads(self, boards: Sequence[str]) -> dict[str, Head]:
        with self._lock:
            return {board: self._logs[board].head for board in boards if board in self._logs}

    def summaries(self) -> dict[str, bytes]:
        with self._lock:
            return {board: self._logs[board].summary for board in sorted(self._logs)}

    def listing(
        self, labels: Sequence[str], after: str | None, limit: int | None, newest_first: bool
    ) -> list[Listed]:
        with self._lock:
            if newest_first:
                if not (after is None or after in self._logs):
                    raise UnknownBoard(after)
                ids = list(takewhile(lambda id: id != after, self._logs))[::-1]
            else:
                ids = sorted(id for id in self._logs if after is None or id > after)
            ids = [id for id in ids if self._logs[id].labels.issuperset(labels)]
            return [self._logs[id].listed(id) for id in ids[:limit]]

    def listed(self, board: str) -> Listed | None:
        with self._lock:
            return self._logs[board].listed(board) if board in self._logs else None

    def save_snapshot(self, board: str, head: Head, data: bytes) -> None:
        with self._lock:
            log = self._log(board)
            if log.holds(head) and (log.snapshot is None or log.snapshot[0] <= head.seq):
                log.snapshot = head.seq, data

    def load_snapshot(self, board: str) -> bytes | None:
        with self._lock:
            snapshot = self._log(board).snapshot
            return snapshot[1] if snapshot else None

    def save_checkpoint(self, board: str, head: Head, data: bytes) -> None:
        with self._lock:
            if (log := self._log(board)).holds(head):
                log.checkpoints[head.seq] = data

    def load_checkpoint(self, board: str, until: int) -> tuple[int, bytes] | None:
        with self._lock:
            held = self._log(board).checkpoints.items()
            return max((pair for pair in held if pair[0] <= until), default=None)

    def delete(self, board: str) -> None:
        with self._lock:
            if self._logs.pop(board, None):
                self._announce(board)

    def add_tombstones(self, tombstones: Collection[bytes]) -> None:
        with self._lock:
            self._tombstones.update(tombstones)

    def tombstones(self) -> set[bytes]:
        with self._lock:
            return set(self._tombstones)

    def rewrite(self, board: str, records: Sequence[Record]) -> bool:
        with self._lock:
            log, last = self._log(board), records[-1]
            if not log.holds(last.head):
                return False
            log.records = [*records, *log.read(last.seq, len(log.records))]
            log.by_dot = {record.dot: record for record in log.records}
            log.summary, log.snapshot = last_summary(log.records) or log.summary, None
            log.checkpoints = {}
            return True

    def unread(self, feed: str, boards: Sequence[str] | None) -> dict[str, int]:
        with self._lock:
            logs = self._logs if boards is None else {id: self._log(id) for id in boards}
            return {
                id: seq
                for id, log in logs.items()
                if (seq := log.bookmarks.get(feed, 0)) < log.head.seq
            }

    def bookmark(self, feed: str, heads: Mapping[str, Head]) -> None:
        with self._lock:
            for board, head in heads.items():
                log = self._log(board)
                if log.holds(head) or 0 < head.seq <= log.head.seq - len(log.records):
                    log.bookmarks[feed] = max(head.seq, log.bookmarks.get(feed, 0))

    def bookmarks(self, board: str) -> dict[str, int]:
        with self._lock:
            return dict(self._log(board).bookmarks)

    def put_file(self, board: str, id: str, source: IO[bytes]) -> None:
        pieces = list(filter(None, pieces_of(source)))
        with self._lock:
            self._log(board).files[id] = pieces

    def read_file(self, board: str, id: str) -> Iterator[bytes]:
        with self._lock:
            return iter(self._log(board).files.get(id, ()))

    def file_sizes(self, board: str) -> dict[str, int]:
        with self._lock:
            return {id: sum(map(len, pieces)) for id, pieces in self._log(board).files.items()}

    def delete_files(self, board: str, ids: Collection[str]) -> None:
        with self._lock:
            for id in ids:
                self._log(board).files.pop(id, None)

    def boards_with_files(self) -> list[str]:
        with self._lock:
            return [id for id, log in self._logs.items() if log.files]

    def _announce(self, item: str | bytes) -> None:
        self._cursor += 1
        self._news.append((self._cursor, time.monotonic(), item))
        while self._news[0][1] < time.monotonic() - 2 * NEWS_KEPT_S:
            self._news.popleft()

    def news(self, cursor: object) -> News:
        with self._lock:
            if not isinstance(cursor, int):
                return News(self._cursor, None, [])
            rows = takewhile(lambda row: row[0] > cursor, reversed(self._news))
            items = [item for _, _, item in rows][::-1]
            heads = {
                id: self._logs[id].head if id in self._logs else None
                for id in items
                if isinstance(id, str)
            }
            return News(self._cursor, heads, [item for item in items if isinstance(item, bytes)])

    def signal(self, signals: Sequence[bytes]) -> None:
        with self._lock:
            for signal in signals:
                self._announce(signal)

    def clear_signals(self) -> None:
        with self._lock:
            self._news = deque(row for row in self._news if isinstance(row[2], str))

    def notify(self) -> None:
        """Servers that share this store find the news by polling, as they do on SQLite."""

    def listen(self, wake: Callable[[], None]) -> Callable[[], None]:
        return lambda: None

    def check_writable(self) -> None:
        """Memory always takes writes."""

    def close(self) -> None:
        """There is nothing to release."""
