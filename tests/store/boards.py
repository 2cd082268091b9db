"""Stores and boards for the tests of stores, of `dotboard copy`, and of real processes."""

import sqlite3
from contextlib import closing

import pytest

from dotboard.crdt import Replica, ops
from dotboard.protocol.settings import Settings
from dotboard.store import open_store
from dotboard.store.catalog import create_board
from dotboard.store.reading import records
from dotboard.store.sqlite.log import sort_recent
from dotboard.store.urls import sqlite_path
from dotboard.sync.log.entries import Accepted, Entry, to_record


@pytest.fixture(params=["sqlite", "postgres", "pgbouncer"])
def store_url(request, tmp_path):
    """An empty store that outlives a process."""
    if request.param != "sqlite":
        return request.getfixturevalue(f"{request.param}_url")
    return f"sqlite:///{tmp_path / 'boards.db'}"


def make_board(url, id="retro", **settings):
    with closing(open_store(url)) as store:
        return create_board(store, Settings(**{"mode": "open", **settings}), id)


def write(store, board, *texts):
    """Log a new sticker for each text, as a server would."""
    after = head = store.heads([board])[board]
    replica, log = Replica(f"writer{head.seq}"), []
    for text in texts:
        change = replica.do(ops.CreateSticker(text, replica.place("stop")))
        log.append(to_record(Entry(0, "ann", "Ann", change.id, Accepted(change.delta)), head))
        head = log[-1].head
    assert store.append(board, after, log)


def logs(url):
    with closing(open_store(url)) as store:
        return {board: list(records(store, board)) for board in store.summaries()}


def run_sql(url, sql):
    """`{log}` stands for the log's table. On SQLite, all records are first moved to that one."""
    if path := sqlite_path(url):
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            is_split = db.execute("PRAGMA table_info(recent_log)").fetchall()
            if is_split and "{log}" in sql:
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    sort_recent(db)
            return db.execute(sql.format(log="sorted_log" if is_split else "log")).fetchall()
    import psycopg

    with psycopg.connect(url, autocommit=True) as db:
        cursor = db.execute(sql.format(log="dotboard_log"))
        return cursor.fetchall() if cursor.description else []
