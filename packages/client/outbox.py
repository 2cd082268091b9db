"""The outbox file: a small SQLite database, so that each change to it is atomic and brief.

It has a rollback journal and no write-ahead log, so that the one file is all there is to copy.
Several clients may share it. Each adds and removes operations by their dots, and adds its own
pieces to the confirmed state. Writing that state whole gives it a new mark. A client that finds an
unknown mark adds nothing, until it sees that the file has reached a resume token of its own.
"""

import logging
import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from ..crdt.doc import Doc
from ..protocol.client_messages import Resume
from ..protocol.errors import ProtocolError
from ..protocol.packing import pack, unpack
from ..protocol.state_codec import decode_state, encode_state
from ..sync.client.outbox import Saved, Standing, Unanswered
from ..sync.refusal import Refusal
from .errors import OutboxError

OUTBOX_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"dotO")
_MAX_PIECES = 500  # the confirmed state is written whole again once it has this many pieces
# A large state may have one piece for this many bytes, so that the cost of rewriting it, spread
# over the edits, does not grow with its size.
_BYTES_PER_PIECE = 50
# The least time between two rewrites that are needed only because another client shares the file.
_TAKEOVER_S = 5.0

_SCHEMA = (
    """CREATE TABLE outbox (
        board TEXT NOT NULL, secret TEXT NOT NULL, standing BLOB, mark BLOB)""",
    "CREATE TABLE confirmed (n INTEGER PRIMARY KEY, state BLOB NOT NULL)",
    """CREATE TABLE operations (
        n INTEGER PRIMARY KEY, dot TEXT NOT NULL UNIQUE, delta BLOB NOT NULL,
        reason TEXT, message TEXT, draft INTEGER NOT NULL)""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {OUTBOX_VERSION}",
)
_PIECES = """SELECT (SELECT max(n) FROM confirmed) - n, length(state)
    FROM confirmed ORDER BY n LIMIT 1"""

logger = logging.getLogger("dotboard.client")


class Outbox:
    def __init__(self, path: str | os.PathLike[str], board: str) -> None:
        self._path = Path(path)
        self.wants_whole = False
        """The next change should hold the whole confirmed state."""
        self.is_ahead = False
        """The file lacks some of the confirmed state, so the state must be written whole."""
        # The mark of a stored state that is known to hold all that this client has confirmed.
        self._mark: bytes | None = None
        # How far this client's confirmed state had come at the last write.
        self._resume: Resume | None = None
        self._take_over_at = 0.0
        self._lock = threading.Lock()  # closing a connection that a thread is using crashes Python
        with self._errors():
            # It holds the user's secret and hidden entities, so it is for their eyes alone.
            if not self._path.exists():
                self._path.touch(mode=0o600)
            self._db = sqlite3.connect(
                path, timeout=10, isolation_level=None, check_same_thread=False
            )
        try:
            self.secret = self._prepare(board)
        except BaseException:
            self.close()
            raise

    def _prepare(self, board: str) -> str:
        with self._errors():  # on macOS, a plain sync does not flush the drive's cache
            self._db.execute("PRAGMA fullfsync = ON")
        with self._transaction() as db:
            [(application, version, tables)] = db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master)"
                " FROM pragma_application_id, pragma_user_version"
            )
            if not tables and self._path.stat().st_size != 1:  # SQLite reads 1 byte as empty
                for statement in _SCHEMA:
                    db.execute(statement)
                db.execute("INSERT INTO outbox VALUES (?, ?, NULL, NULL)", (board, new_secret()))
            elif application != _APPLICATION_ID:
                raise OutboxError(f"{self._path} is not an outbox")
            elif version > OUTBOX_VERSION:
                raise OutboxError(
                    f"{self._path} is an outbox of version {version}, and this dotboard reads"
                    f" {OUTBOX_VERSION}: upgrade it"
                )
            [(owner, secret, standing)] = db.execute("SELECT board, secret, standing FROM outbox")
            if owner != board:
                raise OutboxError(f"{self._path} is the outbox of board {owner!r}, not {board!r}")
            if tables and version == 1:
                _upgrade(db, Standing(**unpack(standing)) if standing else Standing())
            return str(secret)

    def load(self) -> Saved:
        with self._transaction() as db:
            [(packed, self._mark)] = db.execute("SELECT standing, mark FROM outbox")
            pieces = db.execute("SELECT state FROM confirmed ORDER BY n").fetchall()
            rows = db.execute(
                "SELECT dot, delta, reason, message, draft FROM operations ORDER BY n"
            )
            operations: dict[str, Unanswered | None] = {
                dot: Unanswered(
                    decode_state(delta), reason and Refusal(reason, message), bool(draft)
                )
                for dot, delta, reason, message, draft in rows
            }
            standing = Standing(**unpack(packed)) if packed else Standing()
        try:
            confirmed = [decode_state(piece) for [piece] in pieces]
        except ProtocolError as error:  # nothing is lost, since the server has the confirmed state
            logger.warning("%s: asking for a new snapshot, since %s", self._path, error)
            confirmed, standing.resume = [], None
        self._resume = standing.resume
        return Saved(standing, confirmed, True, operations)

    def write(self, change: Saved) -> None:
        joined = Doc()
        for delta in change.confirmed:
            joined.join(delta)
        piece = encode_state(joined.state) if change.confirmed else None
        mark = self._mark
        with self._transaction() as db:
            for dot, held in change.operations.items():
                if held is None:
                    db.execute("DELETE FROM operations WHERE dot = ?", (dot,))
                    continue
                db.execute(
                    """INSERT INTO operations VALUES (NULL, ?, ?, ?, ?, ?) ON CONFLICT (dot)
                    DO UPDATE SET reason = excluded.reason, message = excluded.message""",
                    (dot, encode_state(held.delta), *(held.refusal or (None, None)), held.draft),
                )
            if change.standing:
                mark = self._write_confirmed(db, change.standing, piece, change.whole)
        self._mark = mark
        if change.standing:
            self._resume = change.standing.resume

    def _write_confirmed(
        self, db: sqlite3.Connection, standing: Standing, piece: bytes | None, whole: bool
    ) -> bytes | None:
        [(mark, packed)] = db.execute("SELECT mark, standing FROM outbox")
        stored = Standing(**unpack(packed)).resume if packed else None
        is_ours = mark == self._mark or (stored and stored in (self._resume, standing.resume))
        self.is_ahead, self.wants_whole = not (whole or is_ours), False
        if self.is_ahead:
            if time.monotonic() >= self._take_over_at:
                self.wants_whole, self._take_over_at = True, time.monotonic() + _TAKEOVER_S
            return self._mark
        if whole:
            db.execute("DELETE FROM confirmed")
            mark = secrets.token_bytes(8)
        elif stored and standing.resume and stored[0] > standing.resume[0]:
            return cast(bytes | None, mark)  # another client has written all this, and more
        if piece:
            db.execute("INSERT INTO confirmed VALUES (NULL, ?)", (piece,))
        db.execute("UPDATE outbox SET standing = ?, mark = ?", (pack(standing.model_dump()), mark))
        for pieces, first_bytes in db.execute(_PIECES):
            self.wants_whole = pieces >= max(_MAX_PIECES, first_bytes // _BYTES_PER_PIECE)
        return cast(bytes | None, mark)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:
            raise OutboxError(f"the outbox {self._path} cannot be used: {error}") from error

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._errors(), self._db as db:
            db.execute("BEGIN IMMEDIATE")
            yield db


def _upgrade(db: sqlite3.Connection, standing: Standing) -> None:
    """Version 1 did not mark drafts. Before the reveal, every write of the user's may be one."""
    db.execute("ALTER TABLE operations ADD draft INTEGER NOT NULL DEFAULT 0")
    if standing.phase == "collect":
        for n, delta in db.execute("SELECT n, delta FROM operations").fetchall():
            draft = bool(decode_state(delta).fields)
            db.execute("UPDATE operations SET draft = ? WHERE n = ?", (draft, n))
    db.execute(f"PRAGMA user_version = {OUTBOX_VERSION}")


def new_secret() -> str:
    return secrets.token_urlsafe(24)
