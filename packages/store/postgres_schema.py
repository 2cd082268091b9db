"""The store's tables in PostgreSQL, and how they are made."""

import logging

from psycopg import errors
from psycopg.sql import SQL, Identifier

from .additions import ADDITIONS_VERSION, check_version
from .base import StoreError
from .postgres_pool import Connection, cause_of, schemas_with

SCHEMA_VERSION = 1
_SCHEMA_LOCK = int.from_bytes(b"dotboard")

logger = logging.getLogger("dotboard.store")

_SCHEMA = f"""
CREATE TABLE dotboard_version (version integer NOT NULL);
INSERT INTO dotboard_version VALUES ({SCHEMA_VERSION});
CREATE TABLE dotboard_boards (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id text COLLATE "C" NOT NULL UNIQUE,
    seq bigint NOT NULL, hash bytea NOT NULL, summary bytea NOT NULL) WITH (fillfactor = 50);
CREATE TABLE dotboard_log (
    board bigint REFERENCES dotboard_boards ON DELETE CASCADE, seq bigint, hash bytea NOT NULL,
    dot text COLLATE "C" NOT NULL, body bytea NOT NULL, summary bytea, PRIMARY KEY (board, seq));
CREATE INDEX dotboard_log_by_dot ON dotboard_log (dot, board);
CREATE TABLE dotboard_snapshots (
    board bigint PRIMARY KEY REFERENCES dotboard_boards ON DELETE CASCADE,
    seq bigint NOT NULL, data bytea NOT NULL);
"""
# A restored dump holds another server's transaction ids, so the key of the news has the time too.
_ADDITIONS = f"""
CREATE TABLE dotboard_additions_version (version integer NOT NULL);
INSERT INTO dotboard_additions_version VALUES ({ADDITIONS_VERSION});
CREATE TABLE dotboard_labels (
    board bigint REFERENCES dotboard_boards ON DELETE CASCADE, label bytea,
    id text COLLATE "C" NOT NULL, PRIMARY KEY (board, label));
CREATE INDEX dotboard_labels_by_age ON dotboard_labels (label, board);
CREATE INDEX dotboard_labels_by_id ON dotboard_labels (label, id);
CREATE TABLE dotboard_bookmarks (
    board bigint REFERENCES dotboard_boards ON DELETE CASCADE, feed text COLLATE "C",
    seq bigint NOT NULL, PRIMARY KEY (board, feed)) WITH (fillfactor = 50);
CREATE TABLE dotboard_news (
    xid xid8 DEFAULT pg_current_xact_id(), at timestamptz DEFAULT clock_timestamp(),
    boards text[], signals bytea[], PRIMARY KEY (xid, at));
"""
# A user who may only read the boards needs only the right to read these tables.
_RIGHTS_LACKING = """
    SELECT privilege, name
    FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) AS privilege, unnest(
        '{dotboard_additions_version,dotboard_labels,dotboard_bookmarks,dotboard_news}'::text[]
    ) AS name
    WHERE NOT has_table_privilege(name, privilege) AND (privilege = 'SELECT'
        OR name NOT LIKE '%version' AND has_table_privilege('dotboard_boards', 'UPDATE'))"""


def prepare(connection: Connection) -> None:
    """Processes often start together. One that waited for the lock must see the new tables."""
    connection.execute("SELECT pg_advisory_xact_lock(%s)", [_SCHEMA_LOCK])
    own, holders = schemas_with(connection, "dotboard_version")
    if own not in holders:
        [(path,)] = connection.execute("SELECT current_setting('search_path')")
        note = f"made with search_path {path}"
        if holders:
            _check_not_ours(connection, holders[0], own, note)
        connection.execute(_SCHEMA)
        connection.execute(SQL("COMMENT ON TABLE dotboard_version IS {}").format(note))
    [(version,)] = connection.execute("SELECT coalesce(max(version), 0) FROM dotboard_version")
    check_version("the database", version, SCHEMA_VERSION)


def make_additions(connection: Connection) -> str | None:
    """Make the tables, or return why they cannot be used. Call it in a transaction."""
    connection.execute("SELECT pg_advisory_xact_lock(%s)", [_SCHEMA_LOCK])
    own, holders = schemas_with(connection, "dotboard_additions_version")
    if own not in holders:
        try:
            with connection.transaction():
                # Commits queue behind this lock, so it must not wait long for a board's deletion.
                connection.execute("SET LOCAL lock_timeout = '2s'")
                connection.execute(_ADDITIONS)
        except (
            errors.InsufficientPrivilege,
            errors.ReadOnlySqlTransaction,
            errors.LockNotAvailable,
        ) as error:
            return cause_of(error)
    if lacking := connection.execute(_RIGHTS_LACKING).fetchall():
        return "it lacks " + ", ".join(f"{right} on {table}" for right, table in lacking)
    [(version,)] = connection.execute("SELECT max(version) FROM dotboard_additions_version")
    check_version("the database's table of news", version, ADDITIONS_VERSION)
    return None


def _check_not_ours(connection: Connection, other: str, own: str | None, note: str) -> None:
    """Tables further along `search_path` are another tenant's, or ours from before.

    To use a tenant's would show its boards, and to pass over ours would hide them. Release 0.1
    used them and left no note, so only a note of another path settles the question.
    """
    table = Identifier(other, "dotboard_version").as_string(connection)
    [(theirs,)] = connection.execute("SELECT obj_description(%s::regclass, 'pg_class')", [table])
    if theirs in (None, note):
        raise StoreError(
            f"search_path starts with the schema {own}, and dotboard's tables are in {other}."
            f" If those boards are this installation's, put {other} first. To keep separate boards"
            f" in {own}, start once with only {own} in search_path"
        )
    logger.warning("starting an empty store in the schema %s, apart from that in %s", own, other)
