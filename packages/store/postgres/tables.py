"""Finds dotboard's tables along `search_path`, and makes or migrates them.

They are in the first schema of the path. Tables further along may be another tenant's, and are
never read or changed.
"""

import logging
import re

from psycopg import errors
from psycopg.sql import SQL, Identifier

from ...migrations.postgres import STEPS
from ...migrations.steps import MigrationError, Steps, statements_after
from ..base import StoreError
from .connection import Connection, Unusable, cause_of

_MIGRATION_LOCK = int.from_bytes(b"dotboard")

logger = logging.getLogger("dotboard.store")


def migrate(connection: Connection, steps: Steps, version_table: str) -> bool:
    """Apply the steps that are missing, in the caller's transaction. True if the tables are new."""
    # Processes often start together. One that waited for the lock sees what the other has made.
    connection.execute("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
    own, table, version = _first_schema(connection), Identifier(version_table), 0
    if own in _schemas_with(connection, version_table):
        [(version,)] = connection.execute(SQL("SELECT version FROM {}").format(table))
    if statements := statements_after(version, steps):
        path = _search_path(connection)
        # A step that drops a table which we lack must not find another tenant's.
        connection.execute("SELECT set_config('search_path', quote_ident(%s), true)", [own])
        try:
            for statement in statements:
                connection.execute(statement)
            connection.execute(SQL("UPDATE {} SET version = {}").format(table, max(steps)))
        except (errors.InsufficientPrivilege, errors.ReadOnlySqlTransaction) as error:
            work = f"migrated from version {version} to {max(steps)}" if version else "made"
            raise MigrationError(
                f"its tables must be {work}, which this connection may not do ({cause_of(error)})."
                " Start dotboard once on the primary server, as a user who may create tables and"
                " who owns those that exist. Then give this user its rights on any new tables"
            ) from None
        connection.execute("SELECT set_config('search_path', %s, true)", [path])
    return version == 0


def migrate_store(connection: Connection) -> None:
    """A new store notes the `search_path` that it was made with, for `_check_not_ours`."""
    if migrate(connection, STEPS, "dotboard_version"):
        note = f"made with search_path {_search_path(connection)}"
        own, *others = _schemas_with(connection, "dotboard_version")
        if others:
            _check_not_ours(connection, others[0], own, note)
        connection.execute(SQL("COMMENT ON TABLE dotboard_version IS {}").format(note))


def _search_path(connection: Connection) -> str:
    [(path,)] = connection.execute("SELECT current_setting('search_path')")
    return str(path)


def _first_schema(connection: Connection) -> str:
    """PostgreSQL passes over a schema that is missing, and would give us the next one's boards."""
    [(own,)] = connection.execute("SELECT coalesce(current_schema(), '')")
    if match := re.match(r'\s*(?:"((?:[^"]|"")+)"|([^\s,"]+))', _search_path(connection)):
        first = match[1].replace('""', '"') if match[1] else match[2]
        # Supabase's path starts with "\$user", which means the same to whoever wrote it.
        if first not in ("$user", "\\$user") and first.lower() != own.lower():
            raise Unusable(
                f"search_path starts with the schema {first}, which does not exist or which this"
                " user may not use: create it, or take it out of search_path"
            )
    return str(own)


def _schemas_with(connection: Connection, table: str) -> list[str]:
    """The schemas of `search_path` that have this table, in the path's order."""
    sql = """SELECT name::text
        FROM unnest(current_schemas(false)) WITH ORDINALITY AS path (name, rank)
        JOIN pg_tables ON schemaname = name AND tablename = %s ORDER BY rank"""
    return [name for (name,) in connection.execute(sql, [table])]


def _check_not_ours(connection: Connection, other: str, own: str, note: str) -> None:
    """Tables further along `search_path` are another tenant's, or ours from before.

    To use a tenant's would show its boards, and to pass over ours would hide them. Only a note of
    another path settles the question. Tables without a note may be ours.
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
