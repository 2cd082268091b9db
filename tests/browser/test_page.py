import re

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from tests.browser.chromium import Visitor
from tests.browser.stickers import add, id_of
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_anothers_change_takes_neither_the_focus_nor_half_typed_text(ann, bo):
    await ann.add("Start", "Mine")
    mine = await id_of(bo, "Mine")

    await ann.button("Edit: Mine").focus()
    bo.do(ops.Move(mine, bo.place("stop")))
    await expect(ann.column("stop")).to_have_text(["Mine"])
    await expect(ann.button("Edit: Mine")).to_be_focused()

    await ann.page.keyboard.press("Enter")
    await ann.page.keyboard.type(", and")
    bo.do(ops.EditText(mine, "Bo's"))
    await expect(ann.dialog).to_contain_text("Saving keeps both versions")
    await ann.page.keyboard.type(" more\n")
    await until(lambda: set(bo.view().stickers[mine].variants) == {"Mine, and more", "Bo's"})

    await ann.button("Resolve").focus()
    bo.do(ops.SetColor(mine, "blue"))
    await expect(ann.page.locator(".card")).to_have_attribute("data-color", "blue")
    await expect(ann.button("Resolve")).to_be_focused()

    await ann.press("Resolve")
    await ann.dialog.locator(".choice", has_text="Bo's").get_by_role("button").click()
    await until(lambda: bo.view().stickers[mine].variants == ("Bo's",))

    await ann.composer("Start").press_sequentially("Half")
    await bo.set_phase("discuss")
    await ann.in_phase("discuss")
    await expect(ann.composer("Start")).to_be_focused()
    await ann.page.reload()
    await expect(ann.composer("Start")).to_have_value("Half")


async def test_a_refused_edit_says_why_and_offers_its_text_back(ann, bo, cable):
    cable.unplug()
    await ann.add("Start", "Too late")
    await bo.set_phase("vote")
    cable.plug()
    notice = ann.page.locator(".refused")
    await expect(notice).to_contain_text("phase does not allow")
    await expect(ann.texts()).to_have_count(0)

    await ann.page.reload()
    await expect(notice.get_by_role("textbox")).to_have_value("Too late")
    assert await ann.barriers() == []
    await ann.press("Dismiss")
    await ann.page.reload()
    await ann.saved()
    await expect(notice).to_have_count(0)


async def test_two_tabs_work_offline_and_the_one_left_open_sends_it_all(ann, bo, cable):
    other = await Visitor.open(ann.page.context, ann.page.url)
    await other.saved()
    cable.unplug()

    await other.add("Start", "From the second tab")
    await other.add("Stop", "To be reworded")
    await ann.edit("To be reworded", "Reworded in the first")
    await other.page.close()
    cable.plug()

    await ann.saved()
    await bo.synced()
    variants = sorted(sticker.variants for sticker in bo.view().stickers.values())
    assert variants == [("From the second tab",), ("Reworded in the first",)]
    await ann.page.wait_for_function("() => !Object.keys(localStorage).join().includes(' op ')")


async def test_a_keyboard_moves_groups_colours_deletes_and_undoes(ann, bo):
    keys = ann.page.keyboard
    add(bo, "First")
    await expect(ann.card("First")).to_be_visible()
    await ann.add("Start", "Second")
    second = await id_of(bo, "Second")

    await keys.press("Shift+Tab")
    await keys.press("ArrowUp")
    await expect(ann.column("start")).to_have_text(["Second", "First"])
    await keys.press("ArrowRight")
    await expect(ann.column("stop")).to_have_text(["Second"])

    # The dialog's text, then its colours, its column and what to group it with.
    # Its image, Delete and Cancel come before Save.
    for key in ("Enter", "Tab", "ArrowRight", "Tab", "Tab", "End", *["Tab"] * 4, "Enter"):
        await keys.press(key)
    await until(lambda: bo.view().stickers[second].group)
    assert bo.view().stickers[second].color == "pink"
    await expect(ann.button("Move with the arrow keys: Second")).to_be_focused()

    await keys.press("Control+z")
    await until(lambda: bo.view().stickers[second].color == "green" and not bo.view().groups)

    await ann.button("Edit: Second").press("Enter")
    await ann.button("Delete").press("Enter")
    await ann.button("Trash").press("Enter")
    await ann.button("Restore: Second").press("Enter")
    await keys.press("Escape")
    await expect(ann.column("stop")).to_have_text(["Second"])


async def test_a_mouse_and_a_finger_drag(ann, bo):
    for text in ("One", "Two", "Three"):
        add(bo, text)
    await expect(ann.texts()).to_have_count(3)

    await ann.drag("Three", onto=ann.card("One"), height=0.1)
    await expect(ann.column("start")).to_have_text(["Three", "One", "Two"])
    await ann.drag("One", onto=ann.page.locator("[data-column=stop]"))
    await expect(ann.column("stop")).to_have_text(["One"])

    screen = await ann.page.context.new_cdp_session(ann.page)
    await screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    grip, target = ann.button("Move with the arrow keys: Two"), ann.card("One")
    for type, where in (("touchStart", grip), ("touchMove", target), ("touchEnd", None)):
        box = where and await where.bounding_box()
        points = [{"x": box["x"] + 14, "y": box["y"] + box["height"] / 2}] if box else []
        await screen.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": points})
    await expect(ann.texts(".group > .cards")).to_have_text(["One", "Two"])


async def test_text_is_mended_and_search_highlights_it_past_an_emoji(ann, bo):
    box = ann.composer("Start")
    await box.evaluate(r"(box) => { box.value = '👩‍💻 <b>Deploys</b>\0 lag \ud83d' }")
    await box.press("Enter")
    await id_of(bo, "👩‍💻 <b>Deploys</b> lag \ufffd")

    await ann.press("Search")
    await ann.page.keyboard.type("depl")
    await expect(ann.dialog.locator("mark")).to_have_text(["Deploys"])
    await ann.press("<b>Deploys</b>")
    await expect(ann.page.locator(".card")).to_be_focused()

    await box.fill("x" * 20_001)
    await box.press("Enter")
    await expect(ann.page.get_by_text("at most 20,000 characters")).to_be_visible()
    await expect(box).to_have_value(re.compile("x{20001}"))


async def test_the_owner_runs_the_timer_and_the_settings(browser, boards, info, bo):
    ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
    await bo.set_phase("vote")
    bo.do(ops.Vote(add(bo, "Voted for")))
    await bo.start_timer(3600)
    await bo.synced()

    await ann.press("Timer: ")
    await ann.press("Stop the timer")
    await until(lambda: bo.timer_ends_ms is None)

    await ann.press("Settings")
    await ann.dialog.get_by_label("Votes for each person").fill("5")
    await ann.press("Save")
    await until(lambda: bo.votes_left == 4)

    for name in ("Settings", "Reset votes", "Reset votes"):
        await ann.press(name)
    await until(lambda: bo.votes_left == 5)


@pytest.mark.parametrize(
    ("undo", "redo", "search"),
    [
        (("я", "KeyZ", 90), ("н", "KeyY", 89), ("л", "KeyK", 75)),
        (("ζ", "KeyZ", 0), ("υ", "KeyY", 0), ("κ", "KeyK", 0)),
        (("z", "KeyY", 90), ("y", "KeyZ", 89), ("k", "KeyK", 75)),
        (("z", "Slash", 90), ("y", "KeyT", 89), ("k", "KeyV", 75)),
    ],
    ids=["Russian", "Greek, with no key codes", "German", "Dvorak"],
)
async def test_shortcuts_work_on_any_keyboard_layout(ann, undo, redo, search):
    keyboard = await ann.page.context.new_cdp_session(ann.page)

    async def control(key, code, key_code):
        event = {"key": key, "code": code, "windowsVirtualKeyCode": key_code, "modifiers": 2}
        await keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", **event})

    await ann.add("Start", "One")
    await ann.page.locator("main").focus()

    await control(*undo)
    await expect(ann.texts()).to_have_count(0)
    await control(*redo)
    await control(";", "KeyZ", 186)  # Dvorak has no letter in the place of Z
    await control(*search)
    await expect(ann.dialog).to_contain_text("Search")
    await expect(ann.texts()).to_have_text(["One"])


async def test_settings_sends_only_what_was_changed(browser, boards, info, bo):
    ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
    await ann.press("Settings")
    await bo.configure(title="Bo's title")

    await ann.dialog.get_by_label("Votes for each person").fill("5")
    await ann.press("Save")

    await until(lambda: bo.votes_left == 5)
    assert bo.settings.title == "Bo's title"


async def test_a_board_of_1000_stickers_redraws_only_what_changed(ann, bo):
    ids = [add(bo, f"Sticker {n}", ("start", "stop")[n % 2]) for n in range(1000)]
    await expect(ann.texts()).to_have_count(1000)
    await ann.page.evaluate("""() => {
      window.touched = new Set();
      const note = (node) => touched.add(node.closest?.("[data-id]")?.dataset.id);
      const everything = { subtree: true, childList: true, attributes: true, characterData: true };
      new MutationObserver((records) => {
        for (const { target, addedNodes, removedNodes } of records) {
          [target, target.parentElement, ...addedNodes, ...removedNodes].forEach(note);
        }
      }).observe(document.querySelector("main"), everything);
    }""")

    bo.do(ops.EditText(ids[500], "Edited"))
    bo.do(ops.Move(ids[0], bo.place("start")))
    bo.do(ops.Move(ids[999], bo.place("stop", before=ids[1])))
    bo.do(ops.Delete(ids[7]))
    new = add(bo, "New", "continue")

    await expect(ann.column("continue")).to_have_text(["New"])
    touched = await ann.page.evaluate("[...touched].filter(Boolean)")
    assert set(touched) == {ids[500], ids[0], ids[999], ids[7], new}


async def test_a_hit_outside_the_headline_names_its_card(ann, bo):
    bo.do(ops.CreateAction("Cache the build", "Cyril"))
    add(bo, "Cyril is away")
    await bo.synced()

    await ann.press("Search")
    await ann.page.keyboard.type("cyril")

    places = ann.dialog.locator(".hit small")
    await expect(places).to_have_count(2)
    assert sorted(await places.all_text_contents()) == ["Actions › Cache the build", "Start"]


async def test_the_first_escape_closes_the_search(ann):
    await ann.press("Search")
    await ann.page.get_by_label("Search the board").fill("deploys")

    await ann.page.keyboard.press("Escape")

    await expect(ann.page.locator("dialog")).to_have_count(0)
