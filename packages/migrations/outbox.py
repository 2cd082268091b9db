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


STEPS: dict[int, Callable[[sqlite3.Connection], None]] = {
    2: _mark_drafts,  # release 0.2
}
"""The step that leads to each version from the version before it."""

OUTBOX_VERSION = max(STEPS)


def upgrade_outbox(db: sqlite3.Connection, version: int) -> None:
    """Apply the steps after `version`, inside the caller's transaction."""
    for reached, step in STEPS.items():
        if reached > version:
            step(db)
            db.execute(f"PRAGMA user_version = {reached}")
