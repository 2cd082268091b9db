"""The outbox file: a small SQLite database, so that each change to it is atomic and brief.

It has a rollback journal and no write-ahead log, so that the one file is all there is to copy.
Several clients may share it. Each adds and removes operations by their dots, and adds its own
pieces to the confirmed state. Writing that state whole gives it a new mark. A client that finds an
unknown mark adds nothing, until it sees that the file has reached a resume token of its own.
"""

import asyncio
import logging
import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..backoff import Backoff
from ..crdt.doc import Doc
from ..crdt.state import holds_text
from ..migrations.outbox import OUTBOX_VERSION, upgrade_outbox
from ..protocol.client_messages import Resume
from ..protocol.errors import ProtocolError
from ..protocol.packing import pack, unpack
from ..protocol.state_codec import decode_state, encode_state
from ..sync.client.client import Client
from ..sync.client.metadata import ClientMetadata
from ..sync.client.outbox import OutboxEntry, OutboxUpdate
from ..sync.client.rejected_text import with_both_texts
from ..sync.refusal import Refusal
from .errors import OutboxError

_APPLICATION_ID = int.from_bytes(b"dotO")
_MAX_PIECES = 500  # the confirmed state is written whole again once it has this many pieces
# A large state may have one piece for this many bytes, so that the cost of rewriting it, spread
# over the edits, does not grow with its size.
_BYTES_PER_PIECE = 50
# The least time between two rewrites that are needed only because another client shares the file.
_TAKEOVER_S = 5.0
_RETRY_S = 1.0  # the longest pause after a write has failed

# The column `standing` holds the client's `ClientMetadata`.
_SCHEMA = (
    """CREATE TABLE outbox (
        board TEXT NOT NULL, secret TEXT NOT NULL, standing BLOB, mark BLOB)""",
    "CREATE TABLE confirmed (n INTEGER PRIMARY KEY, state BLOB NOT NULL)",
    """CREATE TABLE operations (
        n INTEGER PRIMARY KEY, dot TEXT NOT NULL UNIQUE, delta BLOB NOT NULL,
        reason TEXT, message TEXT, draft INTEGER NOT NULL, flags TEXT NOT NULL,
        version TEXT NOT NULL DEFAULT '')""",
    "CREATE TABLE actors (actor TEXT PRIMARY KEY, signed INTEGER NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {OUTBOX_VERSION}",
)
_COLUMNS = "dot, delta, reason, message, draft, flags, version"
# A refusal may change the delta too: a refused splice takes in the splices that needed it.
_PUT = """INSERT INTO operations VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (dot)
    DO UPDATE SET delta = excluded.delta, reason = excluded.reason, message = excluded.message,
    flags = excluded.flags, version = excluded.version"""
_PUT_ACTOR = """INSERT INTO actors VALUES (?, ?) ON CONFLICT (actor)
    DO UPDATE SET signed = max(signed, excluded.signed)"""
_PIECES = """SELECT (SELECT max(n) FROM confirmed) - n, length(state)
    FROM confirmed ORDER BY n LIMIT 1"""

logger = logging.getLogger("dotboard.client")


class OutboxFile:
    def __init__(self, path: str | os.PathLike[str], board: str) -> None:
        self._path = Path(path)
        self.wants_whole = False
        """The next update should hold the whole confirmed state."""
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
            self._db.execute("PRAGMA secure_delete = ON")  # for what the user may no longer read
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
            [(owner, secret)] = db.execute("SELECT board, secret FROM outbox")
            if owner != board:
                raise OutboxError(f"{self._path} is the outbox of board {owner!r}, not {board!r}")
            if tables:
                upgrade_outbox(db, version)
            return str(secret)

    def load(self) -> OutboxUpdate:
        with self._transaction() as db:
            metadata, self._mark = _read_metadata(db)
            pieces = db.execute("SELECT state FROM confirmed ORDER BY n").fetchall()
            rows = db.execute(f"SELECT {_COLUMNS} FROM operations ORDER BY n")
            operations: dict[str, OutboxEntry | None] = {row[0]: _entry(*row) for row in rows}
            actors: dict[str, bool | None] = {
                actor: bool(signed) for actor, signed in db.execute("SELECT * FROM actors")
            }
        try:
            confirmed = [decode_state(piece) for [piece] in pieces]
        except ProtocolError as error:  # nothing is lost, since the server has the confirmed state
            logger.warning("%s: asking for a new snapshot, since %s", self._path, error)
            confirmed, metadata.resume = [], None
        self._resume = metadata.resume
        return OutboxUpdate(metadata, confirmed, True, operations, actors)

    def write(self, update: OutboxUpdate) -> None:
        joined = Doc()
        for delta in update.confirmed:
            joined.join(delta)
        piece = encode_state(joined.state) if update.confirmed else None
        with self._transaction() as db:
            for dot, entry in update.operations.items():
                if entry is None:
                    db.execute("DELETE FROM operations WHERE dot = ?", (dot,))
                else:
                    db.execute(_PUT, _row(_with_stored_refusal(db, entry)))
            for actor, signed in update.actors.items():
                if signed is None:
                    db.execute("DELETE FROM actors WHERE actor = ?", (actor,))
                else:
                    db.execute(_PUT_ACTOR, (actor, signed))
            if not update.metadata:
                return
            mark = self._write_confirmed(db, update.metadata, piece, update.whole)
        self._mark, self._resume = mark, update.metadata.resume

    def _write_confirmed(
        self, db: sqlite3.Connection, metadata: ClientMetadata, piece: bytes | None, whole: bool
    ) -> bytes | None:
        """Returns the mark of a stored state that holds all that this client has confirmed."""
        stored, mark = _read_metadata(db)
        reached = stored.resume
        is_ours = mark == self._mark or (reached and reached in (self._resume, metadata.resume))
        self.is_ahead, self.wants_whole = not (whole or is_ours), False
        if self.is_ahead:
            if time.monotonic() >= self._take_over_at:
                self.wants_whole, self._take_over_at = True, time.monotonic() + _TAKEOVER_S
            return self._mark
        if whole:
            db.execute("DELETE FROM confirmed")
            mark = secrets.token_bytes(8)
        elif reached and metadata.resume and reached[0] > metadata.resume[0]:
            return mark  # another client has written all this, and more
        if piece:
            db.execute("INSERT INTO confirmed VALUES (NULL, ?)", (piece,))
        db.execute("UPDATE outbox SET standing = ?, mark = ?", (pack(metadata.model_dump()), mark))
        for pieces, first_bytes in db.execute(_PIECES):
            self.wants_whole = pieces >= max(_MAX_PIECES, first_bytes // _BYTES_PER_PIECE)
        return mark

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


def _with_stored_refusal(db: sqlite3.Connection, entry: OutboxEntry) -> OutboxEntry:
    """Another client may have stored a refusal of the same splice, with other text in it."""
    query = f"SELECT {_COLUMNS} FROM operations WHERE dot = ? AND reason NOT NULL"
    if row := holds_text(entry.delta) and db.execute(query, (entry.dot,)).fetchone():
        stored = _entry(*row)
        return replace(stored, delta=with_both_texts(stored.delta, entry.delta))
    return entry


def _row(entry: OutboxEntry) -> tuple[object, ...]:
    refusal = entry.refusal or (None, None)
    flags = " ".join(entry.flags)
    return entry.dot, encode_state(entry.delta), *refusal, entry.draft, flags, entry.version


def _entry(
    dot: str, delta: bytes, reason: str, message: str, draft: int, flags: Any, version: str
) -> OutboxEntry:
    refusal = Refusal(reason, message) if reason else None
    return OutboxEntry(
        dot, decode_state(delta), bool(draft), refusal, tuple(flags.split()), version
    )


def _read_metadata(db: sqlite3.Connection) -> tuple[ClientMetadata, bytes | None]:
    """Also returns the mark of the confirmed state."""
    [(packed, mark)] = db.execute("SELECT standing, mark FROM outbox")
    return ClientMetadata(**unpack(packed)) if packed else ClientMetadata(), mark


def new_secret() -> str:
    return secrets.token_urlsafe(24)


class OutboxWriter:
    """Writes a client's updates to the file, off the event loop and many operations at a time."""

    def __init__(self, client: Client, file: OutboxFile, after_write: Callable[[], None]) -> None:
        """`after_write` is called whether or not the write succeeded."""
        self._client, self._file, self._after_write = client, file, after_write
        self._is_closing = False
        self._lock = asyncio.Lock()
        self._unwritten: OutboxUpdate | None = None  # taken from the client, and not yet written
        self._due = asyncio.Event()
        self._task = asyncio.create_task(self._run())

    def wake(self) -> None:
        self._due.set()

    async def _run(self) -> None:
        backoff = Backoff(_RETRY_S / 8, _RETRY_S)
        while True:
            await self._due.wait()
            self._due.clear()
            backoff.reset()
            while await self.flush():
                await asyncio.sleep(backoff.next_s())

    async def flush(self) -> OutboxError | None:
        """Write all that was done before the call.

        An error is returned, since asyncio logs one that is raised after its caller has gone.
        """
        # A thread can't be cancelled, so neither can a write.
        return await asyncio.shield(self._flush())

    async def _flush(self) -> OutboxError | None:
        client, file = self._client, self._file
        async with self._lock:
            try:
                await self._write(self._unwritten)
                await self._write(client.unsaved())
                if file.wants_whole or (self._is_closing and file.is_ahead):
                    client.save_whole()
                    await self._write(client.unsaved())
            except OutboxError as error:
                if not client.outbox.is_file_failing:
                    logger.warning("operations are sent without being saved, since %s", error)
                client.saving_failed(error)
                self._after_write()
                return error
        return None

    async def _write(self, update: OutboxUpdate | None) -> None:
        if update:
            self._unwritten = update
            await asyncio.to_thread(self._file.write, update)
            self._unwritten = None
            self._client.saved(update)
            self._after_write()

    async def close(self) -> OutboxError | None:
        """Returns the last write's error. The file is closed next, so a cancel waits for it."""
        self._task.cancel()
        self._is_closing = True
        last, cancel = asyncio.create_task(self._flush()), None
        while not last.done():
            try:
                await asyncio.wait([last])
            except asyncio.CancelledError as error:
                cancel = error
        if cancel:
            raise cancel
        return last.result()
