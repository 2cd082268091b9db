"""No checkpoint of a SQLite file runs beside a write, which could damage the file before 3.51.3."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from dotboard.search import open_index
from dotboard.store import open_store
from dotboard.store.sqlite import wal
from tests.search.helpers import put
from tests.store.boards import make_board, write

connect = sqlite3.connect


def can_be_written(path):
    with closing(connect(path, timeout=0)) as db:
        try:
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return False
    return True


@pytest.fixture
def checkpoints(monkeypatch):
    """Each checkpoint's file, and whether a write could have run beside it."""
    seen = []

    def watched(path, **options):
        def trace(sql):
            nonlocal is_automatic
            if "wal_autocheckpoint = 0" in sql:
                is_automatic = False
            elif "wal_checkpoint" in sql or (is_automatic and sql in ("COMMIT", "VACUUM")):
                seen.append((Path(path).name, is_automatic or can_be_written(path)))

        db, is_automatic = connect(path, **options), True
        db.set_trace_callback(trace)
        return db

    monkeypatch.setattr(sqlite3, "connect", watched)
    monkeypatch.setattr(wal, "LIMIT_BYTES", 100_000)
    return seen


def use_everything(url):
    make_board(url), make_board(url, "doomed")
    with closing(open_store(url)) as store, open_index(url) as index:
        for n in range(20):
            write(store, "retro", "Deploys are slow"), store.signal([b"here" * 999])
            put(index, {f"a:{n}": "Deploys are slow"})
        store.delete("doomed"), store.clear_signals(), index.drop("b")


def test_every_checkpoint_shuts_out_every_writer(tmp_path, checkpoints):
    use_everything(f"sqlite:///{tmp_path}/boards.db")

    assert set(checkpoints) == {("boards.db", False), ("boards.db-search", False)}


def test_automatic_checkpoints_would_be_caught(tmp_path, checkpoints, monkeypatch):
    monkeypatch.setattr(
        "dotboard.store.sqlite.connection.turn_off_automatic_checkpoints", lambda db: None
    )

    use_everything(f"sqlite:///{tmp_path}/boards.db")

    assert ("boards.db", True) in checkpoints


def test_no_checkpoint_starts_while_another_connection_writes(tmp_path, checkpoints):
    path = tmp_path / "boards.db"
    make_board(url := f"sqlite:///{path}")
    with closing(open_store(url)) as store, closing(connect(path)) as other:
        write(store, "retro", "Deploys are slow")
        other.execute("BEGIN IMMEDIATE")
        checkpoints.clear()

        assert not wal.truncate_wal(store._writer, path)

    assert checkpoints == []


@pytest.mark.parametrize("name", ["boards.db", "a link?.db"])
def test_the_log_stays_short_while_two_stores_take_turns(tmp_path, checkpoints, name):
    make_board(f"sqlite:///{tmp_path}/boards.db")
    (tmp_path / "a link?.db").symlink_to("boards.db")
    url = f"sqlite:///{tmp_path / name}"
    with closing(open_store(url)) as one, closing(open_store(url)) as other:
        for store in [one, other] * 30:
            write(store, "retro", "Deploys are slow")

            assert (tmp_path / "boards.db-wal").stat().st_size < 2 * wal.LIMIT_BYTES
