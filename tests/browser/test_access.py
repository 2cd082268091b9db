"""Links, devices, and the owner's say in who is on a board."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from tests.browser.chromium import Visitor
from tests.browser.stickers import add, id_of
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_address_opens_the_board_only_in_the_browser_that_joined(
    browser, boards, info, owner
):
    address = owner.page.url
    assert address == f"{boards.url}/boards/{info.id}"
    stranger = await Visitor.open(await browser.new_context(), address)
    await expect(stranger.page.get_by_text("does not open the board")).to_be_visible()

    watching = await Visitor.open(owner.page.context, boards.link(info, "viewer"))
    await expect(watching.page.get_by_text("You are watching")).to_be_visible()
    await watching.page.reload()
    await expect(watching.page.get_by_text("You are watching")).to_be_visible()

    again = await Visitor.open(owner.page.context, address)
    await expect(again.button("Settings")).to_be_visible()


async def test_a_viewers_tab_leaves_a_participants_queued_work_alone(ann, boards, info, bo, cable):
    cable.unplug()
    await ann.add("Start", "Queued")
    profile = ann.page.context
    await ann.page.close()
    cable.plug()

    watching = await Visitor.open(profile, boards.link(info, "viewer", cable.url))
    await watching.saved()
    await expect(watching.page.locator(".refused")).to_have_count(0)

    await Visitor.open(profile, boards.link(info, "participant", cable.url))
    await id_of(bo, "Queued")


async def test_a_second_device_gets_no_second_set_of_votes(browser, ann, bo):
    add(bo, "One")
    await bo.set_phase("vote")
    await ann.press("Vote for: One")
    await ann.press("Who is here")
    await ann.press("Use another device")
    link = await ann.dialog.get_by_role("textbox").input_value()

    phone = await Visitor.open(await browser.new_context(), link)
    await expect(phone.page.get_by_text("Continue as Ann?")).to_be_visible()
    await phone.press("Yes, this is my link")
    await phone.press("Vote for: One")

    assert "#" not in phone.page.url
    await phone.page.reload()
    for device in (ann, phone):
        await expect(device.page.get_by_text("1 vote left")).to_be_attached()
    await until(lambda: sorted(person.name for person in bo.people) == ["Ann", "Bo"])


async def test_the_owner_shuts_out_one_who_is_away_and_lets_them_back_in(owner, ann, bo, cable):
    await ann.saved()
    cable.unplug()
    await ann.add("Start", "Unsent words")
    await owner.press("Who is here")
    row = owner.dialog.get_by_role("listitem").filter(has_text="Ann")
    await expect(row).to_contain_text("Away")

    for name in ("Change the access of Ann", "Shut out", "Shut out"):
        await owner.press(name)
    await expect(row).to_contain_text("Shut out")
    cable.plug()

    await expect(ann.page.get_by_text("This board is closed to you")).to_be_visible()
    await expect(ann.page.get_by_role("textbox")).to_have_value("Unsent words")
    await expect(ann.page.get_by_role("button")).to_have_text(["Copy"])

    await owner.press("Change the access of Ann")
    await owner.press("Let back in")
    await expect(row).to_contain_text("Away")
    await ann.page.reload()
    await id_of(bo, "Unsent words")


async def test_an_arrow_key_gives_no_role_and_an_owner_is_made_only_after_a_question(owner, bo):
    await owner.press("Who is here")
    await owner.press("Change the access of Bo")

    await owner.dialog.get_by_label("Role").press("ArrowUp")
    await owner.press("Give this role")

    await expect(owner.dialog).to_contain_text("Make Bo an owner?")
    await bo.synced()
    assert bo.role == "facilitator"
    await owner.press("Make an owner")
    await until(lambda: bo.role == "owner")


async def test_a_renewed_link_ends_the_old_one_and_a_board_can_be_deleted(boards, owner, ann):
    await owner.press("Invite")
    for role in ("owner", "participant"):
        await owner.press(f"Renew the {role} link")
        await owner.press("Renew the link")
        box = owner.page.get_by_role("textbox", name=role)
        await expect(box).to_be_visible()
    await expect(ann.page.get_by_text("Your access to this board has ended")).to_be_visible()
    await ann.page.goto(await box.input_value())
    await ann.give_name("Ann")

    await owner.page.reload()
    for name in ("Settings", "Delete the board", "Delete the board"):
        await owner.press(name)

    await expect(ann.page.get_by_text("The owner has deleted this board")).to_be_visible()
    await ann.page.get_by_role("link", name="Your boards").click()
    await expect(ann.page.get_by_text("No boards here yet")).to_be_visible()
    assert await boards.list_boards() == []


async def test_settings_change_the_columns_and_show_the_authors(owner, ann, bo):
    add(bo, "Bo's", "stop")
    await expect(owner.card("Bo's")).to_be_visible()
    await owner.press("Settings")
    await owner.press("Remove column 2")
    await expect(owner.dialog).to_contain_text("Only an empty column can be removed")

    for name in ("Remove column 1", "Move column 2 up", "Add a column"):
        await owner.button(name).press("Enter")
    await owner.page.keyboard.type("Ideas")
    await owner.dialog.get_by_label("Column 1", exact=True).fill("Keep")
    await owner.dialog.get_by_label("Show who wrote what").check()
    await owner.press("Save")

    await expect(ann.page.locator(".lane h2")).to_have_text(["Keep", "Stop", "Ideas"])
    await expect(ann.card("Bo's").locator(".note")).to_have_text("Bo")
    await ann.add("Ideas", "In the new column")
    await id_of(bo, "In the new column")


async def test_an_archived_board_offers_no_change(boards, info, owner, bo):
    bo.do(ops.Vote(add(bo, "Kept")))
    await expect(owner.button("Edit: Kept")).to_be_attached()

    await boards.archive(info.id)

    await expect(owner.page.get_by_text("This board is archived")).to_be_visible()
    await expect(owner.page.locator("main").get_by_role("button")).to_have_count(0)
    await expect(owner.page.get_by_role("textbox")).to_have_count(0)
