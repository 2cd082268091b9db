import socket
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from dotboard.store import StoreError, open_store
from dotboard.store.reading import load_board
from tests.store.boards import logs, make_board, run_sql, write


def test_a_board_outlives_the_store_that_made_it(store_url):
    make_board(store_url, title="Sprint 12")

    with closing(open_store(store_url)) as store:
        assert load_board(store, "retro")[0].settings.title == "Sprint 12"


def test_many_may_start_at_once_on_an_empty_store(store_url):
    ids = [f"board-{n}" for n in range(8)]

    with ThreadPoolExecutor(len(ids)) as pool:
        list(pool.map(lambda id: make_board(store_url, id), ids))

    assert list(logs(store_url)) == ids


def test_an_append_that_fails_halfway_leaves_nothing(store_url):
    make_board(store_url)
    before = logs(store_url)
    table = "recent_log" if store_url.startswith("sqlite") else "{log}"
    run_sql(store_url, f"CREATE UNIQUE INDEX trap ON {table} ((seq / 2))")

    with closing(open_store(store_url)) as store:
        with pytest.raises(StoreError) as failure:
            write(store, "retro", "Deploys are slow", "Reviews are slow")
        assert logs(store_url) == before
        write(store, "retro", "Deploys are slow")

    assert "Deploys" not in str(failure.value)


@pytest.mark.parametrize("content", [b"id,text\n" * 100, None])
def test_a_file_of_another_program_is_left_alone(tmp_path, content):
    path = tmp_path / "other.db"
    if content:
        path.write_bytes(content)
    else:
        run_sql(f"sqlite:///{path}", "CREATE TABLE customers (name)")
    before = path.read_bytes()

    with pytest.raises(StoreError, match=r"other\.db"):
        open_store(f"sqlite:///{path}")

    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("url", "says"),
    [
        ("postgresql://ann:{password}@{closed}/boards", "refused"),
        ("postgres://{closed}/boards?password={password}", "refused"),
        ("postgresql://ann:x@{password}@{closed}/boards", "percent-encoded"),
        ("postgresql://{closed}/{password}@{closed}/boards", "percent-encoded"),
        ("postgresql://ann:{password}%zz@{closed}/boards", "malformed"),
        ("postgresql://ann:{password}%ff@{closed}/boards", "malformed"),
        ("postgresql://ann:{password}@[::1/boards", "malformed"),
        ("postgresql://ann:{password}@{closed}/boards?connect_timeout=soon", "connect_timeout"),
        ("mysql://ann:{password}@{closed}/boards", "must be sqlite"),
    ],
)
def test_an_error_names_the_cause_and_never_the_password(url, says, caplog):
    password = "swordfish"
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = url.format(password=password, closed=f"127.0.0.1:{unused.getsockname()[1]}")

        with pytest.raises(StoreError, match=says) as failure:
            open_store(url)

    assert password not in "".join(traceback.format_exception(failure.value)) + caplog.text


def test_postgres_without_its_extra_says_what_to_install(monkeypatch):
    for module in ("dotboard.store.postgres", "dotboard.store.postgres.store"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)

    with pytest.raises(StoreError, match=r"pip install 'dotboard\[postgres\]'"):
        open_store("postgresql://127.0.0.1/boards")
