"""Brings an outbox file of an earlier version up to today's."""

import sqlite3
from collections.abc import Callable

import msgpack


def _mark_drafts(db: sqlite3.Connection) -> None:
    """Version 1 did not mark drafts. Before the reveal, every operation may be one.

    The mark changes nothing for a vote, since a vote writes to no entity.
    """
    db.execute("ALTER TABLE operations ADD draft INTEGER NOT NULL DEFAULT 0")
    [(metadata,)] = db.execute("SELECT standing FROM outbox")
    if metadata and msgpack.unpackb(metadata).get("phase") == "collect":
        db.execute("UPDATE operations SET draft = 1")


def _add_flags_and_actors(db: sqlite3.Connection) -> None:
    """Version 2 had no flags or versions, and listed the user's actors among the metadata.

    None of its operations is signed. A board's private phase is its first.
    """
    db.execute("ALTER TABLE operations ADD flags TEXT NOT NULL DEFAULT ''")
    db.execute("ALTER TABLE operations ADD version TEXT NOT NULL DEFAULT ''")
    db.execute("CREATE TABLE actors (actor TEXT PRIMARY KEY, signed INTEGER NOT NULL)")
    [(packed,)] = db.execute("SELECT standing FROM outbox")
    if not packed:
        return
    metadata = msgpack.unpackb(packed)
    actors = [(actor,) for actor in metadata.pop("actors", ())]
    db.executemany("INSERT OR IGNORE INTO actors VALUES (?, 0)", actors)
    db.execute("UPDATE outbox SET standing = ?", (msgpack.packb(metadata),))
    phases = (metadata.get("board_type") or {}).get("phases") or ["collect"]
    if metadata.get("phase") == phases[0]:
        db.execute("UPDATE operations SET flags = 'before_reveal' WHERE draft")


STEPS: dict[int, Callable[[sqlite3.Connection], None]] = {
    2: _mark_drafts,  # release 0.2
    3: _add_flags_and_actors,
}
"""The step that leads to each version from the version before it."""

OUTBOX_VERSION = max(STEPS)


def upgrade_outbox(db: sqlite3.Connection, version: int) -> None:
    """Apply the steps after `version`, inside the caller's transaction."""
    for reached, step in STEPS.items():
        if reached > version:
            step(db)
            db.execute(f"PRAGMA user_version = {reached}")
