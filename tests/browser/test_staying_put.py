"""Nothing moves under somebody who is typing or tapping."""

from itertools import pairwise

import pytest
import pytest_asyncio
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.browser.stickers import add, id_of
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(loop_scope="module")
async def phone(browser, boards, info, bo, cable):
    small = {"has_touch": True, "is_mobile": True, "viewport": {"width": 390, "height": 700}}
    return await Visitor.join(browser, boards.link(info, "participant", cable.url), "Ann", **small)


async def discuss(visitor, bo, *texts):
    ids = [add(bo, text) for text in texts]
    await bo.set_phase("discuss")
    await expect(visitor.texts(".stage .portrait")).to_have_text(texts[0])
    return ids


async def test_whoever_is_typing_finishes_at_their_item(ann, bo):
    one, two = await discuss(ann, bo, "One", "Two")
    stage, keyboard = ann.page.locator(".stage"), ann.page.keyboard
    await ann.page.get_by_label("Add a comment").press_sequentially("Half")

    await bo.set_current(two)

    await expect(stage).to_contain_text("The others have moved on")
    await keyboard.type(" and rest\n")
    await until(lambda: bo.view().referring(one, "comment"))
    assert bo.view().referring(one)[0].values["text"] == "Half and rest"
    await expect(ann.texts(".stage .portrait")).to_have_text("Two")

    await ann.page.get_by_role("textbox", name="Notes").press_sequentially("We")
    await bo.set_current(one)
    await expect(stage).to_contain_text("The others have moved on")
    await keyboard.type(" agree")
    await until(lambda: bo.view().entities[two].values["notes"] == "We agree")
    await ann.press("Join the others")
    await expect(ann.texts(".stage .portrait")).to_have_text("One")


async def test_a_half_typed_action_names_the_item_that_it_stays_linked_to(ann, bo):
    one, two = await discuss(ann, bo, "One", "Two")
    about = ann.page.locator(".list .about")
    await ann.page.get_by_label("Add an action").fill("Fix")

    await bo.set_current(two)

    await expect(ann.texts(".stage .portrait")).to_have_text("Two")
    await expect(about).to_have_text("About “One”")
    await expect(about).to_be_visible()
    await ann.page.keyboard.press("Enter")
    await until(lambda: bo.view().referring(one, "action"))
    await expect(about).to_have_text("About “Two”")


async def test_the_discussion_goes_on_after_a_deleted_item_and_its_ring_ends_with_it(ann, bo):
    _, two, _, _ = await discuss(ann, bo, "One", "Two", "Three", "Four")
    await bo.set_current(two)
    ring = ann.page.locator(".card[aria-current] .text")
    await expect(ring).to_have_text("Two")

    bo.do(ops.Delete(two))

    await expect(ring).to_have_text("Three")
    await bo.set_phase("vote")
    await ann.in_phase("vote")
    await expect(ring).to_have_count(0)


async def test_the_first_tap_after_adding_a_sticker_lands(phone, bo):
    await phone.composer("Start").tap()
    await phone.page.keyboard.type("One")
    await phone.page.keyboard.press("Control+Enter")
    await expect(phone.card("One")).to_be_visible()
    box = phone.composer("Stop")
    before = await box.bounding_box()

    await box.tap()

    await expect(box).to_be_focused()
    assert (await box.bounding_box())["y"] == before["y"]


async def test_the_box_being_typed_in_keeps_its_place_at_a_new_phase(phone, bo):
    for n in range(8):
        add(bo, f"Sticker {n}", "stop")
    await expect(phone.texts()).to_have_count(8)
    box = phone.composer("Start")
    await box.fill("Half")
    before = await box.bounding_box()

    await bo.set_phase("discuss")

    await phone.in_phase("discuss")
    await expect(box).to_be_focused()
    await expect(box).to_be_in_viewport(ratio=1)
    assert (await box.bounding_box())["y"] >= before["y"] - 1


async def test_on_a_phone_notices_cover_neither_the_stickers_nor_each_other(phone, bo, cable):
    for n in range(8):
        add(bo, f"Sticker {n}")
    await expect(phone.texts()).to_have_count(8)
    cable.unplug()
    for text in ("Late 1", "Late 2", "Late 3"):
        await phone.composer("Continue").fill(text)
        await phone.page.keyboard.press("Control+Enter")
    await expect(phone.texts()).to_have_count(11)
    await bo.set_phase("vote")
    cable.plug()
    await expect(phone.page.locator(".refused")).to_have_count(3)

    await phone.card("Sticker 7").scroll_into_view_if_needed()

    parts = await phone.page.locator(".refused, main").all()
    boxes = [await part.bounding_box() for part in parts]
    assert all(up["y"] + up["height"] <= down["y"] for up, down in pairwise(boxes))


async def test_ctrl_z_takes_back_the_sticker_just_added_but_not_while_typing(ann, bo):
    await ann.add("Start", "One")
    id = await id_of(bo, "One")
    await ann.add("Start", "Two")

    await ann.page.keyboard.press("Control+z")
    await expect(ann.texts()).to_have_text(["One"])

    await ann.page.keyboard.type("x")
    await ann.page.keyboard.press("Control+z")
    await expect(ann.composer("Start")).to_have_value("")
    await ann.saved()
    await bo.synced()
    assert list(bo.view().stickers) == [id]


async def test_undo_casts_no_vote_from_before_a_reset_and_no_vote_is_offered_at_zero(ann, bo):
    add(bo, "One")
    await bo.set_phase("vote")
    await ann.button("Vote for: One").press("Enter")
    await ann.button("Take a vote back").press("Enter")
    await expect(ann.button("Undo")).not_to_have_attribute("aria-disabled", "true")
    await ann.saved()

    await bo.reset_votes()

    await expect(ann.button("Undo")).to_have_attribute("aria-disabled", "true")
    await bo.configure(vote_limit=0)
    await expect(ann.button("Vote for: One")).to_have_count(0)


async def test_going_offline_moves_nothing(phone, bo, cable):
    add(bo, "One")
    before = await phone.card("One").bounding_box()

    cable.unplug()

    await expect(phone.page.get_by_text("You are offline")).to_be_visible()
    assert await phone.card("One").bounding_box() == before


async def test_a_notice_waits_for_the_end_of_a_drag(browser, boards):
    info = await boards.create_board("Work", mode="open", anonymous=False, show_authors=False)
    ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
    await ann.page.locator(".composer textarea").first.press_sequentially("One\n")
    await ann.saved()
    before = await ann.card("One").bounding_box()
    await ann.page.mouse.move(before["x"] + 30, before["y"] + 20)
    await ann.page.mouse.down()
    await ann.page.mouse.move(before["x"] + 60, before["y"] + 20)

    async with boards.open(info.id, Identity("bo", "owner", "Bo")) as bo:
        await bo.configure(show_authors=True, title="Renamed")

    await expect(ann.page.get_by_role("heading", level=1)).to_have_text("Renamed")
    assert (await ann.page.locator(".lifted > .face").bounding_box())["y"] == before["y"]
    await ann.page.mouse.up()
    await expect(ann.page.locator(".notices")).to_contain_text("Authors are now shown")
