"""The home page, and starting the next board."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.server import Identity
from tests.browser.chromium import Visitor

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_next_board_opens_with_last_times_actions(browser, boards, owner, ann, bo):
    bo.do(ops.CreateAction("Still open", "Cy"))
    bo.do(ops.SetDone(bo.do(ops.CreateAction("Finished")).id, True))
    await bo.synced()
    await expect(ann.button("Start a new board")).to_have_count(0)

    await owner.press("Start a new board")
    await owner.dialog.get_by_label("Mad, Sad, Glad").check()
    await owner.press("Start the board")

    await owner.press("Make a link for a participant")
    link = await owner.dialog.get_by_role("textbox").input_value()
    await owner.press("Close")
    await expect(owner.page).to_have_title("Sprint 13")
    guest = await Visitor.join(browser, link, "Cy")
    await expect(guest.page.locator(".lane h2")).to_have_text(
        ["From last time", "Mad", "Sad", "Glad"]
    )
    await expect(guest.texts()).to_have_text(["Still open"])
    await owner.page.get_by_label("Done: Still open").check()
    await expect(guest.page.get_by_label("Done: Still open")).to_be_checked()
    async with boards.open(owner.page.url.rpartition("/")[2], Identity("bo")) as made:
        assert (made.settings.anonymous, made.settings.secret_ballot) == (True, True)

    await owner.page.get_by_role("link", name="Your boards").click()
    await expect(owner.page.get_by_role("link")).to_have_text(["Sprint 13", "Sprint 12"])
    await owner.press("Remove from this list: Sprint 13")
    await owner.press("Remove")
    await owner.page.get_by_role("link").click()
    await expect(owner.button("Settings")).to_be_visible()
    await expect(owner.page).to_have_title("Sprint 12")


async def test_a_kanban_board_has_no_secret_ballot_and_a_retro_after_it_has(boards, owner):
    for template, is_secret in (("Kanban", False), ("Like this one", False), ("4Ls", True)):
        await owner.press("Start a new board")
        await owner.dialog.get_by_label(template).check()
        await owner.press("Start the board")
        await expect(owner.dialog).to_contain_text("Invite people")
        await owner.press("Close")

        async with boards.open(owner.page.url.rpartition("/")[2], Identity("bo")) as made:
            assert made.settings.secret_ballot is is_secret


async def test_the_home_page_shows_a_stranger_nothing(browser, boards, info):
    stranger = await Visitor.open(await browser.new_context(), boards.url)

    await expect(stranger.page.get_by_text("No boards here yet")).to_be_visible()
    await expect(stranger.page.locator("a, button")).to_have_count(0)
    assert not any("/boards/" in url for url in stranger.requests)
