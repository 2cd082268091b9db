import asyncio
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from contextvars import ContextVar

import pytest

from dotboard.client import Board, Disconnected, Refused
from dotboard.crdt import ops
from dotboard.server import BlockingBoard, BlockingBoards, BoardServer, Deny, Identity, TryLater
from dotboard.server.blocking.bridge import Bridge

OLGA = Identity("olga", "owner")


@pytest.fixture
def store(tmp_path):
    return f"sqlite:///{tmp_path}/boards.db"


@pytest.fixture
def blocking(store):
    with BlockingBoards(store) as boards:
        boards.create_board("Team", id="b", mode="open")
        yield boards


def add(boards, text):
    with boards.open("b", OLGA) as board:
        board.do(ops.CreateAction(text))
        board.synced()
        return board.rejections


def python(*args):
    done = subprocess.run([sys.executable, *args], capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def test_it_has_every_call_of_the_server_and_of_the_board():
    def public(kind):
        return {name for name in dir(kind) if not name.startswith("_")}

    assert public(BlockingBoards) ^ public(BoardServer) == {"close", "lifespan"}
    assert public(BlockingBoard) == public(Board)


def test_a_board_is_worked_on_without_await(blocking):
    with blocking.open("b", Identity("ann")) as board:
        events = board.events()
        id = board.do(ops.CreateSticker("Deploys are slow", board.place("stop"))).id
        assert next(event for event in events if event.kind == "change").value == {id}
        assert [hit.id for hit in board.search("deploy")] == [id]
        assert (board.pending, board.view().stickers[id].text) == (0, "Deploys are slow")
        with pytest.raises(Refused, match="forbidden"):
            board.start_timer(60)
    blocking.archive("b")
    assert [info.archived for info in blocking.list_boards()] == [True]


def test_many_threads_share_it_and_one_board(blocking):
    with blocking.open("b", OLGA) as board, ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: board.do(ops.CreateAction(str(n))) and board.view(), range(100)))
        list(pool.map(lambda n: add(blocking, str(n)), range(100, 116)))
        board.synced()
        assert sorted(int(a.text) for a in board.view().actions.values()) == list(range(116))


def test_a_feed_goes_on_from_the_change_that_was_not_finished(blocking):
    add(blocking, "a"), add(blocking, "b")
    for change in blocking.feed("tracker"):
        if change.params.text == "b":
            break

    assert [change.params.text for change in blocking.feed("tracker", follow=False)] == ["b"]


def test_closing_ends_followers_and_threads_and_a_later_call_starts_again(store):
    before, boards = set(threading.enumerate()), BlockingBoards(store)
    boards.create_board("Team", id="b", mode="open")
    add(boards, "a")
    with ThreadPoolExecutor(1) as pool, boards.open("b", OLGA) as board:
        changes = boards.changes("b")
        assert next(changes).params.text == "a"
        rest = pool.submit(list, changes)
        boards.close()
        assert rest.result() == []
        with pytest.raises(Disconnected, match="closed"):
            board.view()

    assert set(threading.enumerate()) <= before
    with boards:
        assert add(boards, "b") == []


def test_plain_hooks_run_where_no_event_loop_does(store):
    def outside_a_loop():
        with pytest.raises(RuntimeError):
            asyncio.get_running_loop()

    def authorize(identity, board_id, params):
        outside_a_loop()
        return bool(boards.list_boards())

    def validate(context, params):
        outside_a_loop()
        with pytest.raises(RuntimeError, match="would wait for itself"):
            boards.list_boards()
        if context.view.actions:
            raise Deny("One is enough")

    with BlockingBoards(store, authorize=authorize, validate=validate) as boards:
        boards.create_board("Team", id="b", mode="open")
        assert add(boards, "a") == []
        assert [rejection.message for rejection in add(boards, "b")] == ["One is enough"]


def test_a_call_on_a_board_gives_up_after_its_timeout(store):
    answered = threading.Event()

    def authorize(*_):
        if not answered.is_set():
            raise TryLater
        return True

    with BlockingBoards(store, authorize=authorize) as boards:
        boards.create_board("Team", id="b", mode="open")
        with boards.open("b", OLGA, timeout_s=0.1) as board:
            board.do(ops.CreateAction("a"))
            with pytest.raises(TimeoutError):
                board.synced()
            answered.set()


def test_a_hook_does_not_run_in_the_callers_context(store):
    caller, seen = ContextVar("caller", default=None), []

    def authorize(*_):
        seen.append(caller.get())
        return True

    caller.set("a view")
    with BlockingBoards(store, authorize=authorize) as boards:
        boards.create_board("Team", id="b", mode="open")
        add(boards, "a")

    assert seen == [None]


def test_ctrl_c_cancels_a_call_and_lets_it_clean_up(monkeypatch):
    bridge, started, cleaned_up = Bridge(BoardServer("memory://")), threading.Event(), Future()

    async def work():
        try:
            started.set()
            await asyncio.Event().wait()
        finally:
            cleaned_up.set_result(await asyncio.to_thread(lambda: "done"))

    def interrupt():
        started.wait()
        raise KeyboardInterrupt

    def start_task_soon(*args, start=bridge._portal.start_task_soon):
        future = start(*args)
        future.result = interrupt
        return future

    with closing(bridge), monkeypatch.context() as patch:
        patch.setattr(bridge._portal, "start_task_soon", start_task_soon)
        with pytest.raises(KeyboardInterrupt):
            bridge.call(work)
        assert cleaned_up.result() == "done"


def test_a_process_may_exit_without_closing():
    forgetful = "from dotboard.server import *; print(BlockingBoards('memory://').list_boards())"

    assert python("-c", forgetful) == "[]\n"


EXITING = """
import atexit, sys
from dotboard.server import BlockingBoards
from dotboard.store import StoreError

@atexit.register  # By now Python has stopped the store's threads.
def ask_once_more():
    try:
        boards.create_board("Late")
    except StoreError as error:
        print(error)

boards = BlockingBoards(sys.argv[1])
boards.create_board("Early")
"""


def test_a_server_that_is_left_open_at_the_exit_logs_no_failure(store):
    assert python("-c", EXITING, store) == "the server is shutting down\n"


FORKING = """
import os, sys, warnings
from contextlib import nullcontext
from dotboard.server import BlockingBoards, Identity
from dotboard.store import StoreError

warnings.simplefilter("ignore", DeprecationWarning)
boards = BlockingBoards(sys.argv[1])
boards.create_board("Before", id="a")
with boards.open("a", Identity("ann")) if sys.argv[2] == "busy" else nullcontext():
    if os.fork() == 0:
        try:
            boards.create_board("Child", id="b")
            boards.close()
        except StoreError as error:
            print(error)
        sys.exit()
    assert os.wait()[1] == 0
boards.create_board("Parent", id="c")
print(*(info.title for info in boards.list_boards()))
"""
needs_fork = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")


@needs_fork
def test_both_sides_of_a_fork_go_on_and_exit_without_closing(store):
    assert python("-c", FORKING, store, "idle") == "Before Child Parent\n"


@needs_fork
def test_a_fork_with_a_board_open_works_on_postgres(postgres_url):
    assert python("-c", FORKING, postgres_url, "busy") == "Before Child Parent\n"


@needs_fork
def test_a_fork_with_a_board_open_is_refused_on_sqlite(store):
    assert "SQLite's locks do not survive" in python("-c", FORKING, store, "busy")


TYPED = """
from typing import assert_type
from dotboard.crdt import Change, View, ops
from dotboard.server import BlockingBoards, BoardInfo, Identity, LoggedChange

with BlockingBoards("memory://") as boards:
    assert_type(boards.create_board("Team", like="b"), BoardInfo)
    boards.invite("b", 1)  # type: ignore[arg-type]
    assert_type(next(boards.feed("f")), LoggedChange)
    with boards.open("b", Identity("ann")) as board:
        assert_type(board.do(ops.CreateAction("a")), Change)
        assert_type(board.view(), View)
        assert_type(board.phase, str | None)
        assert_type(board.invite("viewer", renew=True), str)
        board.start_timer("60")  # type: ignore[arg-type]
"""


def test_a_users_mypy_knows_each_call(tmp_path, monkeypatch, pytestconfig):
    (tmp_path / "dotboard").symlink_to(pytestconfig.rootpath / "packages")
    (tmp_path / "app.py").write_text(TYPED)
    monkeypatch.chdir(tmp_path)
    # Every type here is dotboard's own, so mypy need not read the libraries that dotboard uses.
    options = "--strict", "--follow-imports=silent", "--no-site-packages"

    assert "Success" in python("-m", "mypy", *options, "app.py")
