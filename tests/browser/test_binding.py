"""`bindText` in Chromium: several people at one textarea."""

import asyncio
import re

import pytest
import pytest_asyncio
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.browser.node import ROOT

pytestmark = pytest.mark.asyncio(loop_scope="module")

CONTROL, SHIFT = 2, 8
OPEN = """async ([link, name, id]) => {
  const { bindText, connect, ops } = await import("/static/dotboard.js");
  const textarea = document.body.appendChild(document.createElement("textarea"));
  const board = await connect(link, { name });
  Object.assign(window, { bindText, board, id, link, ops, textarea, errors: [], drawn: [] });
  window.binding = bindText(textarea, board, id, "notes", {
    onCarets: (carets) => { window.drawn = carets; },
    onError: (error) => errors.push(error.message),
  });
  textarea.focus();
}"""
MARKED = """() => {
  const { value, selectionStart: start, selectionEnd: end } = textarea;
  const selection = start === end ? "|" : `[${value.slice(start, end)}]`;
  return value.slice(0, start) + selection + value.slice(end);
}"""


class Typist(Visitor):
    async def select(self, start, end=None, direction="forward"):
        given = [start, start if end is None else end, direction]
        await self.page.evaluate("(given) => textarea.setSelectionRange(...given)", given)

    async def type(self, text):
        await self.page.keyboard.type(text)

    async def compose(self, text):
        """What an input method does while the user has not yet chosen."""
        self.ime = getattr(self, "ime", None) or await self.page.context.new_cdp_session(self.page)
        caret = {"selectionStart": len(text), "selectionEnd": len(text)}
        await self.ime.send("Input.imeSetComposition", {"text": text, **caret})

    async def synced(self):
        await self.page.evaluate("board.synced()")

    async def sees(self, marked):
        """The text, with `|` for the caret or brackets around the selection."""
        await expect(self.page.locator("textarea")).to_have_value(re.sub(r"[][|]", "", marked))
        assert await self.page.evaluate(MARKED) == marked


@pytest_asyncio.fixture(loop_scope="module")
async def info(boards):
    return await boards.create_board("Notes", mode="open")


@pytest_asyncio.fixture(loop_scope="module")
async def cy(boards, info):
    """Somebody in Python, who has started the notes."""
    async with boards.open(info.id, Identity("cy", "owner", "Cy")) as board:
        board.note = board.do(ops.CreateSticker("Topic", board.place("stop"))).id
        await splice(board, 0, 0, "one two")
        yield board


@pytest.fixture
def sit_down(browser, boards, info, cy):
    async def sit_down(name, url=boards.url):
        typist = await Typist.open(await browser.new_context(), f"{url}/static/dotboard.js")
        await typist.page.evaluate(OPEN, [boards.link(info, "participant", url), name, cy.note])
        return typist

    return sit_down


async def splice(board, *edit):
    await board.synced()
    board.do(ops.Splice(board.note, "notes", *edit))
    await board.synced()


async def notes(board, typist):
    await typist.synced()
    await board.synced()
    return board.view().entities[board.note].values["notes"]


async def test_two_type_at_once_and_one_of_them_through_an_outage(sit_down, cable, cy):
    ann, bob = await sit_down("Ann", cable.url), await sit_down("Bob")
    await ann.select(3)
    await bob.select(0)

    await asyncio.gather(ann.type(" and a half"), bob.type("😀 zero, "))
    cable.unplug()
    await ann.page.wait_for_function("() => !board.connected")
    await asyncio.gather(ann.type(", offlinr"), bob.type("then "))
    await ann.page.keyboard.press("Backspace")
    cable.plug()
    await asyncio.gather(ann.type("e,"), bob.type("only "))

    await ann.sees("😀 zero, then only one and a half, offline,| two")
    await bob.sees("😀 zero, then only |one and a half, offline, two")
    assert await notes(cy, ann) == "😀 zero, then only one and a half, offline, two"


@pytest.mark.parametrize("has_outage", [False, True])
async def test_a_composition_goes_on_while_another_types(sit_down, cable, has_outage):
    ann, bob = await sit_down("Ann", cable.url), await sit_down("Bob")
    await ann.select(4)
    await bob.select(0)
    await ann.compose("に")
    if has_outage:
        cable.unplug()

    await bob.type("zero ")
    await bob.synced()
    cable.plug()
    await ann.synced()
    await ann.compose("にほん")
    await ann.sees("one にほん|two")
    await ann.page.keyboard.insert_text("日本")

    await ann.sees("zero one 日本|two")
    await bob.sees("zero |one 日本two")


async def test_a_composition_replaces_only_what_its_user_saw(sit_down, cy):
    ann = await sit_down("Ann")
    await ann.select(0, 7)
    await ann.compose("に")

    await splice(cy, 3, 0, "!")
    await ann.synced()
    await ann.page.keyboard.insert_text("二")

    await ann.sees("二|!")
    assert await notes(cy, ann) == "二!"


async def test_a_composition_spares_each_of_several_insertions_in_what_it_replaces(sit_down, cy):
    ann = await sit_down("Ann")
    await ann.select(0, 7)
    await ann.compose("に")

    for position, mark in ((5, "3"), (3, "2"), (1, "1")):
        await splice(cy, position, 0, mark)
    await ann.synced()
    await ann.page.keyboard.insert_text("二")

    await ann.sees("二|123")
    assert await notes(cy, ann) == "二123"


async def test_an_emoji_counts_as_one_character_when_it_is_typed(sit_down, cy):
    ann = await sit_down("Ann")
    await ann.select(3)
    await ann.compose("smile")
    await splice(cy, 0, 0, "zero ")
    await ann.synced()

    await ann.page.keyboard.insert_text("😀")
    await ann.sees("zero one😀| two")
    await ann.page.keyboard.press("End")
    await ann.type("😀")

    await ann.sees("zero one😀 two😀|")
    assert await ann.page.evaluate("errors") == []


async def test_a_selection_keeps_its_characters_and_its_direction(sit_down, cy):
    ann = await sit_down("Ann")
    await ann.select(4, 7, "backward")

    await splice(cy, 7, 0, "!")
    await splice(cy, 0, 4, "😀😀")

    await ann.sees("😀😀[two]!")
    assert await ann.page.evaluate("textarea.selectionDirection") == "backward"


async def test_each_sees_the_others_caret_until_they_leave(sit_down, cy):
    ann, bob = await sit_down("Ann"), await sit_down("Bob")
    drawn = "(all) => drawn.map(({ name, start, end }) => [name, start, end]).join() === all"

    await ann.select(4, 7)
    await bob.page.wait_for_function(drawn, arg="Ann,4,7")
    await splice(cy, 0, 0, "😀")
    await bob.page.wait_for_function(drawn, arg="Ann,6,9")
    [(start, end)] = next(person.carets for person in cy.people if person.name == "Ann")
    assert (cy.locate(start), cy.locate(end)) == (5, 8)

    await ann.page.evaluate("binding.close()")
    await bob.page.wait_for_function(drawn, arg="")


async def test_half_an_emoji_is_mended_and_a_carriage_return_is_kept(sit_down, cy):
    ann = await sit_down("Ann")
    await splice(cy, 3, 1, "\r\n")
    await ann.synced()

    await ann.page.evaluate(
        """() => {
          textarea.setRangeText("\\ud83d!", 8, 8, "end");
          textarea.dispatchEvent(new Event("input"));
        }"""
    )

    await ann.sees("one\u200b\ntwo\ufffd!|")
    assert await notes(cy, ann) == "one\r\ntwo\ufffd!"


async def test_a_paste_that_is_too_long_is_put_back_with_the_reason(sit_down, cy):
    ann = await sit_down("Ann")
    await ann.select(3)

    await ann.page.keyboard.insert_text("x " * 50_000)

    await ann.sees("one| two")
    [error] = await ann.page.evaluate("errors")
    assert error.startswith("notes must be at most")


async def test_ctrl_z_takes_back_a_word_of_ones_own(sit_down, cy):
    ann = await sit_down("Ann")
    await ann.select(7)
    await ann.type(" three four")
    await ann.synced()
    await splice(cy, 0, 0, "zero ")
    await ann.synced()

    await ann.page.keyboard.press("Control+z")
    await ann.sees("zero one two three |")
    await ann.page.keyboard.press("Control+Shift+z")
    await ann.sees("zero one two three four|")


async def test_an_undo_among_equal_letters_leaves_the_caret_at_the_edit(sit_down, cy):
    ann = await sit_down("Ann")
    await ann.select(4)
    await ann.type("t")
    await ann.select(0)

    await ann.page.keyboard.press("Control+z")
    await ann.sees("one |two")
    await ann.page.keyboard.press("Control+y")
    await ann.sees("one t|two")
    await ann.page.keyboard.press("Backspace")
    await ann.page.keyboard.press("Control+z")
    await ann.sees("one t|two")


@pytest.mark.parametrize(("key", "code"), [("я", "KeyZ"), ("z", "KeyW"), ("ז", "KeyZ")])
async def test_the_undo_shortcut_works_on_any_layout(sit_down, key, code):
    ann = await sit_down("Ann")
    await ann.select(0, 4)
    await ann.page.evaluate("board.do(ops.Splice(id, 'notes', 0, 4))")
    keyboard = await ann.page.context.new_cdp_session(ann.page)

    async def press(key, code, modifiers):
        event = {"type": "rawKeyDown", "key": key, "code": code, "modifiers": modifiers}
        await keyboard.send("Input.dispatchKeyEvent", event)

    await press("w", "KeyZ", CONTROL)  # On a French layout, this is no undo.
    await ann.sees("|two")
    await press(key, code, CONTROL)
    await ann.sees("one |two")
    await press(key.upper(), code, CONTROL | SHIFT)
    await ann.sees("|two")


async def test_two_who_replace_one_flag_get_both_flags_and_no_third(sit_down, cable, cy):
    await splice(cy, 0, 7, "🇩🇪")
    ann, bob = await sit_down("Ann", cable.url), await sit_down("Bob")
    cable.unplug()
    await ann.page.wait_for_function("() => !board.connected")

    for typist, flag in [(ann, "🇩🇰"), (bob, "🇧🇪")]:
        await typist.select(0, 4)
        await typist.page.keyboard.insert_text(flag)
    await bob.synced()
    cable.plug()

    assert await notes(cy, ann) in ("🇩🇰🇧🇪", "🇧🇪🇩🇰")


async def test_offline_keystrokes_join_and_a_second_tab_sends_them_once(sit_down, cable, cy):
    ann = await sit_down("Ann", cable.url)
    link = await ann.page.evaluate("link")
    await ann.page.evaluate("dispatchEvent(new Event('pagehide'))")  # which stores the board
    cable.unplug()
    await ann.page.wait_for_function("() => !board.connected")
    await ann.select(7)
    await ann.type(" three")
    # The timer that stores the board may end the first operation.
    assert await ann.page.evaluate("board.pending") in (1, 2)

    cable.plug()
    other = await Typist.open(ann.page.context, ann.page.url)
    await other.page.evaluate(OPEN, [link, "Ann", cy.note])
    await other.synced()
    await ann.type(" four")

    assert await notes(cy, ann) == "one two three four"
    for tab in (ann, other):
        assert await tab.page.evaluate("board.rejections") == []


async def test_typing_that_is_refused_goes_away_and_comes_back_as_a_rejection(sit_down, cable, cy):
    ann = await sit_down("Ann", cable.url)
    user = await ann.page.evaluate("board.user")
    cable.unplug()
    await ann.page.wait_for_function("() => !board.connected")
    await ann.select(3)
    await ann.type(" more")

    await cy.grant(user, "viewer")
    cable.plug()

    await ann.sees("one| two")
    await expect(ann.page.locator("textarea")).not_to_be_editable()
    assert await ann.page.evaluate("board.rejections.map((r) => r.params.insert)") == [" more"]


async def test_the_manuals_example_runs_and_goes_on_after_back(sit_down, cy):
    manual = (ROOT / "docs/browser.md").read_text(encoding="utf-8")
    [example] = [js for js in re.findall(r"```js\n(.*?)```", manual, re.S) if "bindText" in js]
    ann = await sit_down("Ann")

    await ann.page.evaluate(f"() => {{ window.binding.close(); {{ {example} }} }}")

    await expect(ann.page.locator("textarea")).to_have_value("Agenda: one two")

    await ann.select(0)
    await ann.compose("に")
    for type in ("pagehide", "pageshow"):  # as when the user leaves, and comes back with Back
        event = f"new PageTransitionEvent('{type}', {{ persisted: true }})"
        await ann.page.evaluate(f"dispatchEvent({event})")
    assert await notes(cy, ann) == "にAgenda: one two"
    await ann.page.keyboard.insert_text("二")
    await ann.type("!")
    assert await notes(cy, ann) == "二!Agenda: one two"
