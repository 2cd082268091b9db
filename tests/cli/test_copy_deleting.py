"""A copy loses the boards that its source has deleted, and no others."""

from contextlib import closing

import pytest

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity
from dotboard.store import open_store
from tests.cli.test_copy import add, backup, dotboard
from tests.store.boards import logs, make_board, store_url

__all__ = ["backup", "dotboard", "store_url"]


@pytest.fixture
def live(tmp_path):
    make_board(url := f"sqlite:///{tmp_path / 'live.db'}")
    add(url, "retro", "zqxjkvw")
    return url


async def delete(url):
    async with BoardServer(url) as boards, boards.open("retro", Identity("o", role="owner")) as o:
        await o.delete()


def in_backup(tmp_path):
    return b"".join(path.read_bytes() for path in tmp_path.glob("backup.db*"))


async def test_a_deleted_board_goes_from_a_copy_and_from_the_copy_of_that(
    live, store_url, backup, dotboard, tmp_path
):
    dotboard("copy", live, store_url), dotboard("copy", store_url, backup)
    assert "zqxjkvw" in dotboard("search", "zqxjkvw", "--store", backup)[1]
    await delete(live)

    for source, target in [(live, store_url), (store_url, backup)]:
        assert dotboard("copy", source, target) == (0, "retro: deleted, as in the source\n")

    assert logs(store_url) == logs(backup) == {}
    assert b"qxjkvw" not in in_backup(tmp_path)


async def test_a_new_board_replaces_the_copy_of_its_deleted_namesake(live, backup, dotboard):
    dotboard("copy", live, backup)
    await delete(live)
    make_board(live)

    assert dotboard("copy", live, backup) == (0, "retro: 1 entries copied\n")
    assert logs(backup) == logs(live)


async def test_the_targets_own_namesake_of_a_deleted_board_is_kept(live, backup, dotboard):
    make_board(backup)
    before = logs(backup)
    await delete(live)

    assert dotboard("copy", live, backup) == (0, "retro: only in the target, and kept\n")
    assert logs(backup) == before


async def test_a_copy_that_has_been_written_to_is_kept_and_reported(live, backup, dotboard):
    dotboard("copy", live, backup)
    add(backup, "retro", "Written after the move")
    dotboard("copy", live, backup)
    before = logs(backup)
    await delete(live)

    code, said = dotboard("copy", live, backup)

    assert (code, logs(backup)) == (2, before)
    assert "may have changes of its own" in said


def test_a_source_that_has_lost_its_boards_takes_none_from_the_copy(live, backup, dotboard):
    dotboard("copy", live, backup)
    with closing(open_store(live)) as store:
        store.delete("retro")

    assert dotboard("copy", live, backup) == (0, "retro: only in the target, and kept\n")


async def test_the_index_of_a_copy_forgets_with_it(live, backup, dotboard, tmp_path):
    async with BoardServer(live) as boards:
        async with boards.open("retro", Identity("eve")) as eve:
            eve.do(ops.CreateSticker("wvkjxqa", eve.place("stop")))
            await eve.synced()
        dotboard("copy", live, backup), dotboard("reindex", "--store", backup)
        assert b"wvkjxqa" in (tmp_path / "backup.db-search").read_bytes()
        await boards.erase_user("eve")

    dotboard("copy", live, backup)

    assert b"wvkjxqa" not in in_backup(tmp_path)
