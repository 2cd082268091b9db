"""Typing, in any script and on any keyboard, and what becomes of text that is not saved."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from tests.browser.chromium import Visitor
from tests.browser.stickers import add, id_of
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_enter_that_confirms_a_candidate_in_safari_posts_nothing(ann):
    box = ann.composer("Start")
    await box.fill("にほん")

    await box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229, "isComposing": False})

    await expect(box).to_have_value("にほん")
    await box.dispatch_event("keydown", {"key": "Enter", "keyCode": 13})
    await expect(ann.texts()).to_have_text(["にほん"])


async def test_on_a_small_touch_screen_return_breaks_the_line(browser, boards, info, bo):
    phone = {"has_touch": True, "is_mobile": True, "viewport": {"width": 320, "height": 600}}
    ann = await Visitor.open(await browser.new_context(**phone), boards.link(info, "participant"))
    await ann.give_name("Ann")

    await ann.composer("Start").press_sequentially("One\nTwo")
    swatch = await ann.page.get_by_role("radio", name="pink").bounding_box()
    await ann.press("Add")

    await id_of(bo, "One\nTwo")
    assert min(swatch["width"], swatch["height"]) >= 36
    assert await ann.page.evaluate("document.documentElement.scrollWidth") == 320


async def test_each_line_runs_in_the_direction_of_its_script(ann, bo):
    add(bo, "Hello\nשלום")
    await expect(ann.texts()).to_have_count(1)

    gaps = await ann.texts().evaluate("""(text) => {
      const range = new Range();
      range.selectNodeContents(text);
      const [box, lines] = [text.getBoundingClientRect(), [...range.getClientRects()]];
      return [lines[0].left - box.left, box.right - lines.at(-1).right].map(Math.round);
    }""")

    assert gaps == [0, 0]


async def test_blank_text_is_refused_and_search_opens_from_a_text_box(owner, bo):
    id = add(bo, "Slow")
    await owner.press("Edit: Slow")
    await owner.dialog.get_by_role("textbox").fill(" \u200b ")
    await owner.press("Save")
    await expect(owner.dialog).to_contain_text("A sticker needs some text")
    await owner.press("Cancel")
    await owner.press("Settings")
    await owner.dialog.get_by_label("Title").fill("   ")
    await owner.press("Save")
    await expect(owner.dialog).to_contain_text("The board needs a title")
    await owner.press("Close")

    await owner.composer("Stop").press("Control+k")

    await expect(owner.page.get_by_label("Search the board")).to_be_focused()
    await bo.synced()
    assert (bo.view().stickers[id].text, bo.settings.title) == ("Slow", "Sprint 12")


async def test_only_web_addresses_become_links(ann, bo):
    text = (
        "See (https://a.example/x_(y)), http://b.example/?q=1&r=2. javascript:alert(1) "
        "ftp://c.example https://bank.example@d.example <a href=//e.example>e</a> https://"
    )
    add(bo, text)

    await expect(ann.texts()).to_have_text([text])
    links = await ann.texts().locator("*").evaluate_all("(all) => all.map((a) => [a.href, a.rel])")
    addresses = ["https://a.example/x_(y)", "http://b.example/?q=1&r=2"]
    assert links == [[address, "noopener noreferrer"] for address in addresses]


async def test_all_that_was_done_to_a_refused_sticker_is_one_notice(ann, bo, cable):
    cable.unplug()
    await ann.add("Start", "First")
    await ann.edit("First", "Second")
    await ann.button("Move with the arrow keys").press("ArrowRight")
    await ann.edit("Second", "Last")
    await bo.set_phase("vote")
    cable.plug()
    await ann.saved()

    notice = ann.page.locator(".refused")
    await expect(notice).to_have_count(1)
    await expect(notice).to_contain_text("The board's phase does not allow that")
    await expect(notice.get_by_role("textbox")).to_have_value("Last")
    await ann.press("Try again")
    await expect(ann.page.locator(".toasts")).to_contain_text("The Vote phase")

    await bo.set_phase("group")
    await ann.in_phase("group")
    await ann.button("Try again").press("Enter")
    id = await id_of(bo, "Last")
    assert [(s.id, s.column) for s in bo.view().stickers.values()] == [(id, "stop")]
    await expect(notice).to_have_count(0)


async def test_an_edit_to_a_sticker_that_was_deleted_meanwhile_gets_a_notice(ann, bo, cable):
    for text in ("Slow", "Own"):
        await ann.add("Start", text)
    id = await id_of(bo, "Slow")
    await ann.saved()
    cable.unplug()
    await ann.edit("Slow", "Slow deploys")
    await ann.edit("Own", "Own, and deleted")
    await ann.press("Edit: Own")
    await ann.press("Delete")
    bo.do(ops.Delete(id))
    await bo.synced()
    cable.plug()

    notice = ann.page.locator(".refused")
    await expect(notice).to_contain_text("Someone deleted the sticker that you edited")
    await expect(notice.get_by_role("textbox")).to_have_value("Slow deploys")
    await ann.press("Restore")
    await until(lambda: id in bo.view().stickers)
    await expect(notice).to_have_count(0)


async def test_somebody_who_is_typing_is_told_of_a_new_phase(ann, bo):
    await ann.composer("Start").fill("Half")

    await bo.set_phase("vote")

    await expect(ann.page.locator(".toasts")).to_contain_text("moved on to Vote")
    await expect(composer := ann.page.locator(".composer:visible")).to_have_count(1)
    await expect(composer).to_contain_text("Vote phase does not allow")
