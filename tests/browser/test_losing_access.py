"""What a user may no longer read leaves a real browser's view and its storage."""

import json

import pytest
import pytest_asyncio
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.sync.policy.test_reading import PLANS, SECRET

pytestmark = pytest.mark.asyncio(loop_scope="module")

OPEN = """async (link) => {
    const { connect, ops } = await import("./dotboard.js");
    Object.assign(window, { ops, board: await connect(link) });
    await board.synced();
}"""
SHOWN = "board.synced().then(() => [...board.view().entities.keys()])"
STORED = """async () => {
    dispatchEvent(new Event("pagehide")); // The copy is saved now, and not in a moment.
    const result = (asked) => new Promise((done) => (asked.onsuccess = () => done(asked.result)));
    const database = await result(indexedDB.open("dotboard"));
    const read = () => result(database.transaction("writes").objectStore("writes").getAll());
    const copy = Object.keys(localStorage).find((key) => key.endsWith(" copy"));
    const isCurrent = ({ key, value }) => key === copy && value === localStorage[copy];
    let journal = [];
    while (!journal.some(isCurrent)) journal = await read();
    return [localStorage, journal].map((one) => JSON.stringify(one));
}"""


@pytest_asyncio.fixture(loop_scope="module")
async def scene(browser, boards, cable):
    """An owner in Python, her card, and a participant's tab that has stored the card."""
    info = await boards.create_board("Plans", schema=PLANS, columns=["stop"])
    async with boards.open(info.id, Identity("olga", "owner")) as olga:
        card = olga.do(ops.Create("card", {"title": SECRET, "place": olga.place("stop")})).id
        olga.do(ops.Create("step", {"text": SECRET, "place": olga.place(card)}))
        olga.do(ops.Splice(card, "notes", 0, 0, SECRET))
        await olga.synced()
        tab = await (await browser.new_context()).new_page()
        await tab.goto(f"{cable.url}/static/dotboard.js")
        await tab.evaluate(OPEN, boards.link(info, "participant", cable.url))
        assert all(SECRET in stored for stored in await tab.evaluate(STORED))
        yield olga, card, tab


async def set_secret(olga, card, secret):
    olga.do(ops.Write(card, {"secret": secret}))
    await olga.synced()


async def holds_nothing(tab):
    return await tab.evaluate(SHOWN) == [] and SECRET not in str(await tab.evaluate(STORED))


async def test_a_loss_while_offline_gives_back_what_was_typed(scene, cable):
    olga, card, tab = scene
    cable.unplug()
    await tab.evaluate(
        f"""board.do(ops.Write({json.dumps(card)}, {{ title: "My title" }}));
        board.do(ops.Splice({json.dumps(card)}, "notes", 0, 0, "My notes"))"""
    )
    await set_secret(olga, card, True)

    cable.plug()

    assert await holds_nothing(tab)
    title, notes = await tab.evaluate("board.rejections")
    assert (title["reason"], title["params"]["values"]) == ("unknown_target", {"title": "My title"})
    assert notes["params"]["insert"] == "My notes"


async def test_a_card_goes_and_comes_back_without_its_undo_steps(scene):
    olga, card, tab = scene
    await tab.evaluate("(id) => board.do(ops.Write(id, { title: 'Mine' })) && board.synced()", card)

    await set_secret(olga, card, True)
    assert await holds_nothing(tab)

    await set_secret(olga, card, False)
    assert sorted(await tab.evaluate(SHOWN)) == sorted(olga.view().entities)
    assert await tab.evaluate("board.undo()") is None


async def test_an_author_who_locks_themselves_out_keeps_nothing(scene):
    olga, card, tab = scene
    await set_secret(olga, card, True)

    await tab.evaluate(
        """(title) => board.transaction(() => {
            const { id } = board.do(ops.Create("card", { title, place: board.place("stop") }));
            board.do(ops.Write(id, { secret: true }));
        })""",
        SECRET,
    )

    assert await holds_nothing(tab)
    assert await tab.evaluate("board.rejections") == []


async def test_a_role_brings_its_cards_and_takes_them_also_while_offline(scene, cable):
    olga, card, tab = scene
    await set_secret(olga, card, True)
    assert await holds_nothing(tab)
    user = await tab.evaluate("board.user")

    await olga.grant(user, "facilitator")
    assert card in await tab.evaluate(SHOWN)
    cable.unplug()
    await olga.grant(user, "participant")
    cable.plug()

    assert await holds_nothing(tab)


async def test_a_cards_dialog_goes_with_it_and_gives_back_what_was_typed(browser, boards):
    info = await boards.create_board("Plans", schema=PLANS, columns=["stop"])
    async with boards.open(info.id, Identity("olga", "owner")) as olga:
        card = olga.do(ops.Create("card", {"title": SECRET, "place": olga.place("stop")})).id
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        await ann.press(f"Edit: {SECRET}")

        await set_secret(olga, card, True)
        await expect(ann.page.locator("dialog")).to_have_count(0)

        await set_secret(olga, card, False)
        await ann.press(f"Edit: {SECRET}")
        await ann.dialog.get_by_label("Title").fill("My title")
        await set_secret(olga, card, True)

    notice = ann.page.locator(".refused")
    await expect(notice).to_contain_text("Your edit was not saved")
    await expect(notice.get_by_role("textbox")).to_have_value("My title")
    await ann.press("Dismiss")
    assert "My title" not in await ann.page.evaluate("JSON.stringify(localStorage)")
