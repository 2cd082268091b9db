"""The home page, and starting the next board."""

import re
from datetime import UTC, datetime
from unittest.mock import patch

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
    thumb, below = owner.page.locator(".thumb").first, owner.page.locator(".thumb").last
    upper, lower = await thumb.bounding_box(), await below.bounding_box()
    assert upper["y"] + upper["height"] < lower["y"]
    await owner.press("Remove from this list: Sprint 13")
    await owner.press("Remove")
    await owner.page.get_by_role("link").click()
    await expect(owner.button("Settings")).to_be_visible()
    await expect(owner.page).to_have_title("Sprint 12")


async def test_the_next_board_is_started_once_and_the_old_one_points_to_it(
    browser, boards, owner, ann, bo
):
    await bo.set_phase("actions")
    phone = await Visitor.open(await browser.new_context(), await owner.personal_link())
    await phone.press("Yes, this is my link")
    await phone.press("Next board")
    await owner.page.reload()
    for name in ("Next board", "Start the board"):
        await owner.press(name)
    await expect(owner.page).to_have_title("Sprint 13")

    await phone.press("Start the board")

    await expect(phone.dialog).to_contain_text("The next board exists")
    await phone.press("Go to it")
    await expect(phone.page).to_have_title("Sprint 13")
    await expect(phone.button("Settings")).to_be_visible()
    assert len(await boards.list_boards()) == 2
    await phone.page.context.close()
    link = ann.page.get_by_role("link", name="Go to the next board")
    id = owner.page.url.rpartition("/")[2]
    await expect(link).to_have_attribute("href", re.compile(f"/boards/{id}$"))  # with no invite


async def test_the_home_page_gives_the_boards_own_date(browser, boards):
    day = datetime(2024, 3, 5, 12, tzinfo=UTC)
    with patch("dotboard.store.catalog.now_ms", lambda: int(day.timestamp() * 1000)):
        info = await boards.create_board("Sprint 3")
    link, where = boards.link(info, "viewer"), {"locale": "en-GB", "timezone_id": "UTC"}
    vic = await Visitor.join(browser, link, "Vic", **where)
    await vic.page.wait_for_function("Object.values(localStorage).join().includes('createdMs')")

    await vic.page.goto(boards.url)

    await expect(vic.page.locator(".visit")).to_contain_text("Viewer · 5 Mar 2024")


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


async def test_a_new_whiteboard_or_kanban_shows_people_and_a_retro_does_not(boards, owner):
    await owner.press("Start a new board")
    named = owner.dialog.get_by_label("Show who wrote what")
    for template, shows in (("Kanban", True), ("4Ls", False), ("Whiteboard", True)):
        await owner.dialog.get_by_label(template).check()
        await expect(named).to_be_checked(checked=shows)
    await owner.press("Start the board")
    await expect(owner.dialog).to_contain_text("Invite people")
    async with boards.open(owner.page.url.rpartition("/")[2], Identity("bo")) as made:
        assert (made.settings.anonymous, made.settings.show_authors) == (False, True)

    await owner.press("Close")
    await owner.press("Start a new board")
    await expect(named).to_be_checked()
    await named.uncheck()
    await owner.dialog.get_by_label("Kanban").check()
    await expect(named).not_to_be_checked()
