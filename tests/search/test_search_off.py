"""A process that does not search still removes text from an index that others have made."""

import pytest

from dotboard.crdt import ops
from dotboard.search import open_index
from dotboard.search.index import dropping_if_indexed
from dotboard.server import BoardServer, Identity
from tests.store.boards import make_board, run_sql


@pytest.mark.parametrize("removal", ["erase", "forget", "delete"])
async def test_removed_text_leaves_the_index(url, tmp_path, removal):
    make_board(url)
    async with BoardServer(url) as boards, boards.open("retro", Identity("ann")) as ann:
        sticker = ann.do(ops.CreateSticker("zqxjkvw", ann.place("stop"))).id
        await ann.synced()
        assert await ann.search("zqxjkvw")

    async with BoardServer(url, search=False) as boards:
        if removal == "erase":
            await boards.erase_user("ann")
        else:
            async with boards.open("retro", Identity("ann", role="owner")) as ann:
                ann.do(ops.EditText(sticker, "Deploys are slow"))
                await ann.synced()
                await (ann.delete() if removal == "delete" else boards.forget_history("retro"))

    assert not any(b"qxjkvw" in path.read_bytes() for path in tmp_path.iterdir())
    with open_index(url) as index:
        assert index.search("zqxjkvw", ["retro"]) == []


def test_no_index_is_made_only_to_drop_a_board(url, tmp_path):
    make_board(url)

    list(dropping_if_indexed(url, "retro"))

    assert not list(tmp_path.glob("*-search*"))
    if url.startswith("postgres"):
        assert not run_sql(url, "SELECT 1 FROM pg_tables WHERE tablename ~ '^dotboard_search'")
