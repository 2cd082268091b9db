import random
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from dotboard.pacing import pause_hook
from dotboard.protocol import Settings
from dotboard.protocol.packing import pack
from dotboard.search import SearchError, open_index
from dotboard.store import Record, StoreError, open_store
from dotboard.store.catalog import create_board
from dotboard.store.memory import MemoryStore
from dotboard.store.sqlite.scrubbing import remove_slice
from dotboard.sync.log.entries import START, Commit, Entry, Spacer, to_record
from tests.live import until
from tests.planting import wrapped
from tests.search.helpers import found, put
from tests.store.boards import make_board, run_sql, write


@pytest.fixture
def file(tmp_path):
    return tmp_path / "boards.db"


@pytest.fixture
def url(file):
    return f"sqlite:///{file}"


def on_disk(file):
    """Closing the shared-memory file would release this process's locks on it."""
    paths = [path for path in file.parent.iterdir() if not path.name.endswith("-shm")]
    return b"".join(path.read_bytes() for path in paths)


@contextmanager
def backup_of(file):
    """A long read. Its connection outlasts it, since the last one to close would tidy up."""
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.execute("BEGIN")
        db.execute("SELECT count(*) FROM sqlite_master").fetchall()
        yield db


def assert_commits_reach_the_drive(url):
    with closing(open_store(url)) as store, store._writing() as db:
        assert db.execute("PRAGMA synchronous").fetchone() == (2,)  # FULL
        assert db.execute("PRAGMA fullfsync").fetchone() == (1,)


def test_a_commit_waits_for_the_drive_in_a_new_file_and_in_an_old_one(url):
    for _ in range(2):
        assert_commits_reach_the_drive(url)


@pytest.mark.parametrize("setting", ["synchronous", "fullfsync"])
def test_a_store_that_does_not_wait_for_the_drive_is_caught(url, setting):
    def fault(make_durable, db, timeout_s):
        make_durable(db, timeout_s)
        db.execute(f"PRAGMA {setting} = OFF")

    with wrapped("dotboard.store.sqlite", "make_durable", fault), pytest.raises(AssertionError):
        assert_commits_reach_the_drive(url)


async def test_a_delete_does_not_wait_for_a_backup_and_the_text_goes_after_it(
    url, file, monkeypatch
):
    monkeypatch.setattr("dotboard.store.sqlite.store._BUSY_TIMEOUT_S", 3600)  # to wait is to hang
    make_board(url, "doomed"), make_board(url, "other")
    with closing(open_store(url)) as store:
        write(store, "doomed", "zqxjkvw")
        with backup_of(file) as backup:
            store.delete("doomed")
            write(store, "other", "Deploys are slow")
            assert b"zqxjkvw" in on_disk(file)

            backup.rollback()

            await until(lambda: b"zqxjkvw" not in on_disk(file))


def test_text_that_a_backup_kept_past_the_end_of_a_process_goes_at_the_next_start(url, file):
    make_board(url)
    store = open_store(url)
    write(store, "retro", "zqxjkvw")
    with backup_of(file) as backup:
        store.delete("retro")
        store.close()
        backup.rollback()
        assert b"zqxjkvw" in on_disk(file)

        with closing(open_store(url)):
            assert b"zqxjkvw" not in on_disk(file)


@contextmanager
def pausing(hook):
    token = pause_hook.set(hook)
    try:
        yield
    finally:
        pause_hook.reset(token)


@pytest.fixture
def doomed(url, monkeypatch):
    """A store whose newest board takes several slices to delete."""
    monkeypatch.setattr("dotboard.store.sqlite.scrubbing.SLICE_ROWS", 2)
    make_board(url, "other"), make_board(url, "doomed")
    with closing(open_store(url)) as store:
        write(store, "doomed", *["zqxjkvw"] * 7)
        yield store


def test_other_boards_are_written_and_made_between_the_slices_of_a_delete(doomed, file):
    seen = []

    def between():
        seen.append(list(doomed.summaries()))
        with pausing(None):
            if len(seen) == 2:
                create_board(doomed, Settings(mode="open"), "doomed")
            write(doomed, "other", "Deploys are slow")

    with pausing(between):
        doomed.delete("doomed")

    assert seen == [["other"]] * 2 + [["doomed", "other"]] * 3
    assert [len(doomed.read(id, 0, 99)) for id in ("other", "doomed")] == [6, 1]
    assert b"zqxjkvw" not in on_disk(file)


def test_a_delete_that_is_cut_short_is_finished_at_the_next_start(doomed, url, file):
    def stop():
        raise StoreError("the server is shutting down")

    with pausing(stop), pytest.raises(StoreError):
        doomed.delete("doomed")
    assert b"zqxjkvw" in on_disk(file)

    with closing(open_store(url)):
        assert b"zqxjkvw" not in on_disk(file)


async def test_a_delete_that_fails_between_slices_is_finished_in_the_background(
    doomed, file, monkeypatch
):
    def fail(db):
        monkeypatch.setattr("dotboard.store.sqlite.store.remove_slice", attempts.pop())
        raise sqlite3.OperationalError("database is locked")

    attempts = [remove_slice, fail]
    monkeypatch.setattr("dotboard.store.sqlite.store.remove_slice", fail)
    monkeypatch.setattr("dotboard.store.sqlite.store.RETRY_S", 0)
    monkeypatch.setattr("dotboard.store.sqlite.scrubbing._AFTER_FAILURE_S", 0)

    with pytest.raises(StoreError, match="locked"):
        doomed.delete("doomed")

    await until(lambda: b"zqxjkvw" not in on_disk(file))


@pytest.fixture
def shuffled(url):
    """Boards that grew in turn, so that SQLite has moved their rows from page to page."""
    rng, heads = random.Random(1), {f"{fate}{n}": START for n in range(8) for fate in "kx"}
    with closing(open_store(url)) as store:
        store._writer.execute("PRAGMA synchronous = OFF")
        for id in rng.choices(list(heads), k=2_000):
            text = "zqxjkvw" if id.startswith("x") else "kept"
            body = text.encode() * rng.choice([2, 5, 20, 60])
            record = Record(heads[id].seq + 1, rng.randbytes(16), f"{text}{rng.random()}", body)
            store.append(id, heads[id], [record])
            heads[id] = record.head
        yield store, {id: Record(*heads[id], "", b"anchor") for id in heads if id.startswith("x")}


def test_a_rewrite_leaves_no_copy_of_a_row_that_had_moved(shuffled, file):
    store, anchors = shuffled

    for id, anchor in anchors.items():
        store.rewrite(id, [anchor])

    assert b"zqxjkvw" not in on_disk(file)


def test_a_delete_leaves_no_copy_of_a_row_that_had_moved(shuffled, file):
    store, doomed = shuffled

    for id in doomed:
        store.delete(id)

    assert b"zqxjkvw" not in on_disk(file)


@pytest.mark.parametrize("then", ["wait", "close", "clear_signals", "crash"])
@pytest.mark.parametrize("removal", ["rewrite", "delete"])
async def test_removals_from_a_large_file_share_one_vacuum(
    shuffled, url, file, monkeypatch, removal, then
):
    monkeypatch.setattr("dotboard.store.sqlite.store._VACUUM_AT_ONCE_BYTES", 0)
    monkeypatch.setattr("dotboard.store.sqlite.scrubbing._LEAST_VACUUM_DELAY_S", 3600)
    store, anchors = shuffled
    statements = []
    store._writer.set_trace_callback(statements.append)
    for id, anchor in anchors.items():
        store.rewrite(id, [anchor]) if removal == "rewrite" else store.delete(id)
    assert "VACUUM" not in statements

    if then == "wait":
        monkeypatch.setattr("dotboard.store.sqlite.scrubbing._LEAST_VACUUM_DELAY_S", 0)
        store.delete("absent")
        await until(lambda: "VACUUM" in statements and b"zqxjkvw" not in on_disk(file))
    elif then == "crash":  # The first store does no more, and the next one finds what is owed.
        with closing(open_store(url)) as later:
            later._writer.set_trace_callback(statements.append)
    else:
        getattr(store, then)()

    assert (statements.count("VACUUM"), b"zqxjkvw" in on_disk(file)) == (1, False)


async def test_a_delete_with_no_room_to_vacuum_succeeds_and_the_vacuum_follows(
    shuffled, file, monkeypatch, caplog
):
    def fail(db):
        raise sqlite3.OperationalError("database or disk is full")

    store, doomed = shuffled
    monkeypatch.setattr("dotboard.store.sqlite.scrubbing._AFTER_FAILURE_S", 0.05)
    with monkeypatch.context() as patch:
        patch.setattr("dotboard.store.sqlite.store.vacuum_if_owed", fail)
        for id in doomed:
            store.delete(id)
        assert "disk is full" in caplog.text

    await until(lambda: b"zqxjkvw" not in on_disk(file))


def test_cleared_signals_are_in_no_file(url, file):
    with closing(open_store(url)) as store:
        store.signal([b"zqxjkvw" * size for size in range(1, 999, 9)])
        assert b"zqxjkvw" in on_disk(file)

        store.clear_signals()

        assert b"zqxjkvw" not in on_disk(file)


async def test_the_index_does_not_wait_for_a_backup_either(url, file, monkeypatch):
    monkeypatch.setattr("dotboard.search.sqlite.BUSY_TIMEOUT_S", 3600)
    with open_index(url) as index:
        put(index, {"a": "zqxjkvw"})
        with backup_of(f"{file}-search") as backup:
            index.drop("b")
            assert b"qxjkvw" in on_disk(file)

            backup.rollback()

            await until(lambda: b"qxjkvw" not in on_disk(file))


def test_a_damaged_index_is_replaced_where_an_open_file_cannot_be_deleted(url, file, monkeypatch):
    unlink = Path.unlink

    def unlink_as_on_windows(path, missing_ok=False):
        if index._database._connection:
            raise PermissionError("the file is being used")
        unlink(path, missing_ok)

    with open_index(url) as index:
        put(index, {"a": "note"})
        with closing(sqlite3.connect(f"{file}-search", isolation_level=None)) as db:
            db.execute("UPDATE dotboard_search_entities SET document = x'00'")
        monkeypatch.setattr(Path, "unlink", unlink_as_on_windows)

        with pytest.raises(SearchError, match="starts afresh"):
            index.search("note", ["b"])

        put(index, {"b": "note"})
        assert found(index, "note") == ["b"]


def test_small_records_read_the_same_before_and_after_they_are_sorted(tmp_path, monkeypatch):
    """The store in memory is the oracle."""
    monkeypatch.setattr("dotboard.store.sqlite.log.RECENT_ROWS", 7)
    url, oracle, chance = f"sqlite:///{tmp_path}/b.db", MemoryStore(), random.Random(1)

    def all_of(store):
        dots = [f"ann:{seq}" for seq in range(1, 99)]
        logs = [(store.read(id, 2, 30), sorted(store.find(id, dots))) for id in "abc"]
        return logs, store.heads("abc"), store.unread("f", None), store.listing([], None, 9, False)

    with closing(open_store(url)) as store:
        for number in range(80):
            commits = {}
            for id in chance.sample("abc", 2):
                after = oracle.heads([id]).get(id, START)
                entry = Entry(number, "ann", "x" * chance.choice([1, 1, 1, 2_000]), "", Spacer())
                record = to_record(entry._replace(dot=f"ann:{after.seq + 1}"), after)
                commits[id] = Commit(after, [record._replace(summary=pack({}))])
            for each in (store, oracle):
                assert each.append_all(commits) == set(commits)
                if number == 40:
                    each.delete(id)

            assert all_of(store) == all_of(oracle)
            assert len(run_sql(url, "SELECT * FROM recent_log")) < 7
