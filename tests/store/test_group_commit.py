import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, closing

import pytest

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity
from dotboard.store import Head, Record, open_store
from dotboard.store.sqlite import SqliteStore
from dotboard.sync.log.entries import START, Commit
from tests.store.boards import run_sql


@pytest.fixture
def store(store_url):
    with closing(open_store(store_url)) as store:
        yield store


def one_more(after, mark=b"", summary=None):
    seq = after.seq + 1
    return Commit(after, [Record(seq, b"%b%d" % (mark, seq), f"ann:{seq}", mark, summary)])


def test_each_board_of_a_group_wins_or_loses_by_itself(store):
    store.append_all({id: one_more(START, summary=b"old") for id in ("next", "late", "taken")})
    head = Head(1, b"1")

    won = store.append_all(
        {
            "next": one_more(head, summary=b"new"),
            "late": one_more(Head(1, b"another"), summary=b"new"),
            "taken": one_more(START, summary=b"new"),
            "gone": one_more(head, summary=b"new"),
            "fresh": one_more(START, summary=b"new"),
        }
    )

    assert won == {"next", "fresh"}
    assert store.summaries() == {"fresh": b"new", "late": b"old", "next": b"new", "taken": b"old"}
    assert [len(store.read(id, 0, 9)) for id in store.summaries()] == [1, 1, 2, 1]


def test_groups_that_overlap_in_any_order_do_not_deadlock(store):
    boards = [f"board-{number}" for number in range(20)]

    def race(racer):
        wins = 0
        for _ in range(15):
            heads = store.heads(boards)
            order = boards[:: 1 if racer % 2 else -1]
            group = {id: one_more(heads.get(id, START), b"%d " % racer) for id in order}
            wins += len(store.append_all(group))
        return wins

    with ThreadPoolExecutor(4) as pool:
        wins = sum(pool.map(race, range(4)))

    assert wins == sum(len(store.read(id, 0, 99)) for id in boards) >= 15 * len(boards)


@pytest.fixture
async def crowd(tmp_path, monkeypatch):
    """A client on each of ten boards, and the size of each transaction."""
    sizes, append_all = [], SqliteStore.append_all

    def counting(self, commits):
        sizes.append(len(commits))
        return append_all(self, commits)

    monkeypatch.setattr(SqliteStore, "append_all", counting)
    async with BoardServer(f"sqlite:///{tmp_path}/b.db") as boards, AsyncExitStack() as stack:
        infos = [await boards.create_board("Sprint", mode="open") for _ in range(10)]
        opening = [boards.open(info.id, Identity("ann")) for info in infos]
        yield [await stack.enter_async_context(board) for board in opening], sizes


async def test_boards_that_write_at_once_share_a_transaction(crowd):
    clients, sizes = crowd
    sizes.clear()

    for board in clients:
        board.do(ops.CreateAction("Cache the build"))
    await asyncio.gather(*(board.synced() for board in clients))

    assert sum(sizes) == 10 > len(sizes)


async def test_a_board_that_cannot_be_written_holds_up_no_other(crowd, tmp_path):
    (cursed, *others), _ = crowd
    url = f"sqlite:///{tmp_path}/b.db"
    refuse = "BEGIN SELECT RAISE(ABORT, 'damaged'); END"
    run_sql(url, f"CREATE TRIGGER curse BEFORE INSERT ON heads WHEN new.board = 1 {refuse}")

    for board in (cursed, *others):
        board.do(ops.CreateAction("Cache the build"))
    await asyncio.gather(*(board.synced() for board in others))

    assert [board.pending for board in (cursed, *others)] == [1] + [0] * 9
    run_sql(url, "DROP TRIGGER curse")
    await cursed.synced()
