"""A real browser gives a restored backup its user's work back."""

import shutil

import pytest

from dotboard.server import BoardServer, Identity
from tests.live import serving

pytestmark = pytest.mark.asyncio(loop_scope="module")

OPEN = """
    const { connect, ops } = await import("./dotboard.js");
    const board = await connect(link);
"""
WORK = """
    const add = (text) => board.do(ops.CreateSticker(text, board.place("stop"))).id;
    const [id, trashed] = [add("Slow"), add("Trashed")];
    board.do(ops.EditText(id, "Deploys are slow"));
    board.do(ops.Delete(trashed));
    board.do(ops.Vote(id));
    board.do(ops.Splice(id, "notes", 0, 0, "Hello, dear 🌍"));
    await board.synced();
    board.do(ops.Splice(id, "notes", 7, 5));
    await board.synced();
    board.close();
"""


async def test_two_tabs_send_the_work_of_a_closed_one_and_it_applies_once(browser, tmp_path):
    live, backup = tmp_path / "live.db", tmp_path / "backup.db"
    async with BoardServer(f"sqlite:///{live}") as server:
        info = await server.create_board("Sprint 12", mode="open")
    shutil.copy(live, backup)
    profile = await browser.new_context()

    async def in_tab(url, script):
        page = await profile.new_page()
        await page.goto(f"{url}/static/dotboard.js")
        link = f"{url}/boards/{info.id}#{info.invites['participant']}"
        await page.evaluate(f"async (link) => {{ {OPEN} window.board = board; {script} }}", link)
        return page

    async with serving(server := BoardServer(f"sqlite:///{live}")) as url:
        await in_tab(url, WORK)
        async with server.open(info.id, Identity("bo")) as board:
            before = board.view()

    async with serving(server := BoardServer(f"sqlite:///{backup}"), int(url.split(":")[2])):
        tabs = [await in_tab(url, "") for _ in range(2)]
        for tab in tabs:
            assert await tab.evaluate("board.synced().then(() => board.rejections)") == []
        async with server.open(info.id, Identity("bo")) as board:
            [sticker] = board.view().stickers.values()
            assert (sticker.text, sticker.votes) == ("Deploys are slow", 1)
            assert board.view().entities[sticker.id].values["notes"] == "Hello, 🌍"
            assert board.view() == before
