"""A double click acts once."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from tests.browser.stickers import add

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def twice(visitor, control, redrawn, apart_s=0.15, counted=True):
    """Two clicks on one spot. The page has time to redraw between them, as it has for a hand."""
    await control.hover()
    box = await control.bounding_box()
    spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "button": "left"}
    start_s = await visitor.page.evaluate("Date.now() / 1000")
    screen = await visitor.page.context.new_cdp_session(visitor.page)
    for count, at_s in ((1, start_s), (2 if counted else 1, start_s + apart_s)):
        for type in ("mousePressed", "mouseReleased"):
            event = {"type": type, "clickCount": count, "timestamp": at_s}
            await screen.send("Input.dispatchMouseEvent", spot | event)
        if count == 1:
            await redrawn()
    await visitor.page.evaluate("new Promise(requestAnimationFrame)")


async def settled(visitor, bo):
    """All that the page has sent is answered once a later command of its own is."""
    while await visitor.dialog.count():
        await visitor.button("Close").last.press("Enter")
    await visitor.button("Timer").press("Enter")
    await visitor.button("15 min").press("Enter")
    await expect(visitor.dialog).to_have_count(0)
    await bo.synced()


async def test_it_restores_one_sticker(owner, bo):
    for text in ("One", "Two"):
        bo.do(ops.Delete(add(bo, text)))
    await owner.press("Trash")
    restore = owner.button("Restore")
    await expect(restore).to_have_count(2)

    await twice(owner, restore.first, lambda: expect(restore).to_have_count(1))

    await settled(owner, bo)
    assert len(bo.view().trash) == 1


async def test_it_dismisses_one_refused_text(ann, bo, cable):
    cable.unplug()
    await ann.add("Start", "One")
    await ann.add("Start", "Two")
    await bo.set_phase("vote")
    cable.plug()
    dismiss = ann.button("Dismiss")
    await expect(dismiss).to_have_count(2)

    await twice(ann, dismiss.first, lambda: expect(dismiss).to_have_count(1))

    assert await ann.page.locator(".refused textarea").all_text_contents() == ["Two"]


async def test_it_does_not_confirm_a_reset_of_the_votes(owner, bo):
    await bo.set_phase("vote")
    bo.do(ops.Vote(add(bo, "Voted for")))
    await owner.press("Settings")

    asked = expect(owner.dialog.get_by_text("Reset all votes?")).to_be_visible
    await twice(owner, owner.button("Reset votes"), asked)

    await settled(owner, bo)
    assert len(bo.view().votes) == 1


async def test_even_a_slow_one_skips_no_phase(owner, bo):
    await twice(owner, owner.button("Next: Vote"), lambda: owner.in_phase("vote"), apart_s=0.45)

    await settled(owner, bo)
    assert bo.phase == "vote"


async def test_it_leaves_the_focus_in_the_dialog_that_it_opened(owner, bo):
    add(bo, "One", "continue")
    box = owner.dialog.get_by_role("textbox")

    await twice(owner, owner.button("Edit: One"), expect(box).to_be_focused)

    assert await box.evaluate("(box) => box === document.activeElement")


async def test_it_still_selects_a_word(owner):
    box = owner.composer("Start")
    await box.fill("Deploys lag")

    await box.dblclick(position={"x": 30, "y": 20})

    assert await box.evaluate("(box) => [box.selectionStart, box.selectionEnd]") == [0, 7]


@pytest.mark.parametrize(("apart_s", "votes"), [(0.15, 1), (0.4, 2)])
async def test_it_votes_once_and_two_unhurried_clicks_vote_twice(owner, bo, apart_s, votes):
    add(bo, "One")
    await bo.set_phase("vote")

    voted = expect(owner.page.get_by_text("2 votes left")).to_be_visible
    await twice(owner, owner.button("Vote for: One"), voted, apart_s)

    await settled(owner, bo)
    await bo.set_phase("discuss")  # The ballot opens.
    assert len(bo.view().votes) == votes


async def test_a_double_tap_acts_once_where_the_browser_does_not_count_taps(owner, bo):
    await owner.page.evaluate(
        "Object.defineProperty(PointerEvent.prototype, 'pointerType', { value: 'touch' }) && 0"
    )

    await twice(owner, owner.button("Next: Vote"), lambda: owner.in_phase("vote"), counted=False)

    await settled(owner, bo)
    assert bo.phase == "vote"


async def test_an_enter_that_is_held_down_acts_once(owner, bo):
    await owner.button("Next: Vote").focus()

    await owner.page.keyboard.down("Enter")
    await owner.in_phase("vote")
    await owner.page.keyboard.down("Enter")
    await owner.page.keyboard.up("Enter")

    await settled(owner, bo)
    assert bo.phase == "vote"
