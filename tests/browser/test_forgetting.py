"""`forget` and a host's `localStorage.clear()` leave nothing of a board in a real browser."""

import pytest
import pytest_asyncio

pytestmark = pytest.mark.asyncio(loop_scope="module")

STORED = """async () => {
  const result = (request) => new Promise((resolve) => {
    request.onsuccess = () => resolve(request.result);
  });
  const database = await result(indexedDB.open("dotboard"));
  const journal = await result(database.transaction("writes").objectStore("writes").getAll());
  database.close();
  return JSON.stringify([{ ...localStorage }, journal]);
}"""
CLEAR = "localStorage.clear();"
FORGET = "await forget(link);"


@pytest_asyncio.fixture(loop_scope="module")
async def tab(browser, boards, info, bo):
    """Opens a tab of one profile. `run(script)` knows the client, and the board's `link`."""
    profile = await browser.new_context()

    async def tab():
        page = await profile.new_page()
        await page.goto(f"{boards.url}/static/dotboard.js")
        page.run = lambda script: page.evaluate(
            f"""async (link) => {{
              const {{ connect, durableStorage, forget, ops }} = await import("./dotboard.js");
              {script}
            }}""",
            boards.link(info, "owner"),
        )
        return page

    return tab


async def work(page):
    """Leaves a copy, an unsent operation and an open board. Returns the user's secret."""
    return await page.run("""
        const first = await connect(link);
        first.do(ops.CreateAction("Sent words"));
        await first.synced();
        first.do(ops.CreateAction("Unsent words"));
        first.close();
        window.board = await connect(link);
        window.ended = new Promise((resolve) => {
          board.subscribe(({ kind, value }) => kind === "ended" && resolve(value.reason));
        });
        return board.secret;
    """)


@pytest.mark.parametrize("removal", [FORGET, CLEAR])
@pytest.mark.parametrize("where", ["in that tab", "in another tab"])
async def test_a_board_that_is_open_writes_nothing_back(tab, info, removal, where):
    page = await tab()
    secret = await work(page)
    traces = [secret, info.id, "Sent words"]
    stored = await page.evaluate(STORED)
    assert all(trace in stored for trace in traces)

    await (page if where == "in that tab" else await tab()).run(removal)
    if (removal, where) == (CLEAR, "in that tab"):
        await page.run("board.setEditing(null);")  # A tab gets no event for its own change.

    assert await page.evaluate("ended") == "forgotten"
    with pytest.raises(Exception, match="has been removed"):
        await page.run('board.do(ops.CreateAction("More"));')
    await page.reload()
    stored = await page.evaluate(STORED)
    assert [trace for trace in traces if trace in stored] == []
    assert await page.run("return (await connect(link)).secret;") != secret


@pytest.mark.parametrize("first_tab", ["is closed before", "stays open"])
async def test_a_cleared_storage_is_not_taken_for_a_crash(tab, first_tab):
    page = await tab()
    await page.run('(await durableStorage()).setItem("token", "hush");')
    assert "hush" in await page.evaluate(STORED)
    if first_tab == "is closed before":
        await page.reload()  # as when the host's logout page follows, which has no client

    await page.run(CLEAR)
    later = await tab()
    await later.run("await durableStorage();")

    assert "hush" not in await later.evaluate(STORED)


async def test_what_a_tab_wrote_before_it_heard_of_the_removal_goes_too(tab, info):
    page = await tab()
    await work(page)

    await page.run("""
        const key = Object.keys(localStorage).find((key) => key.endsWith(" user"));
        (await durableStorage()).setItem(key.replace(/user$/, "copy"), "late");
        localStorage.removeItem(key);
        board.setEditing(null);
        await ended;
    """)

    assert info.id not in await page.evaluate(STORED)


async def test_forgetting_a_board_spares_one_whose_id_begins_the_same(tab, boards, info):
    other = await boards.create_board("Next", id=f"{info.id}2")
    page, joining = await tab(), f"(await connect({boards.link(other, 'owner')!r})).secret"
    secret = await page.run(f"await connect(link); return {joining};")

    await page.run(FORGET)

    await page.reload()
    assert await page.run(f"return {joining};") == secret


async def test_a_crash_does_not_bring_a_forgotten_board_back(tab, info):
    page = await tab()
    await work(page)
    await page.run(f"""
        board.close();
        const onDisk = {{ ...localStorage }};
        {FORGET}
        Object.assign(localStorage, onDisk);
    """)

    await page.reload()
    await page.run("await durableStorage();")

    assert info.id not in await page.evaluate(STORED)
