"""Showing authors covers only later work, and nobody is named unawares."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from tests.browser.stickers import add, id_of

pytestmark = pytest.mark.asyncio(loop_scope="module")


def name_on(visitor, text):
    return visitor.card(text).locator(".note")


async def is_told(visitor, state):
    await expect(visitor.page.locator(".notices")).to_contain_text(f"Authors are now {state}")


async def test_only_later_work_is_named_and_everybody_is_told(owner, ann):
    await ann.add("Start", "Earlier")
    await owner.press("Settings")
    await expect(owner.dialog).to_contain_text("covers only what is written from now on")

    await owner.dialog.get_by_label("Show who wrote what").check()
    await owner.press("Save")

    for visitor in (owner, ann):
        await is_told(visitor, "shown")
    await ann.add("Start", "Later")
    for visitor in (owner, ann):
        await expect(name_on(visitor, "Later")).to_have_text("Ann")
        await expect(name_on(visitor, "Earlier")).to_be_hidden()


async def test_somebody_who_was_away_is_told_until_they_dismiss_it(ann, bo):
    address = ann.page.url
    await ann.page.goto("about:blank")
    await bo.configure(show_authors=True)

    await ann.page.goto(address)
    await is_told(ann, "shown")
    await ann.press("Dismiss")
    await ann.page.reload()
    await ann.saved()
    await expect(ann.button("Dismiss")).to_have_count(0)

    await bo.configure(show_authors=False)
    await is_told(ann, "hidden")


@pytest.mark.parametrize("reload", [False, True])
async def test_a_sticker_that_was_begun_before_stays_anonymous(ann, bo, reload):
    await ann.composer("Start").fill("The boss")
    await bo.configure(show_authors=True)
    await is_told(ann, "shown")
    if reload:
        await ann.page.reload()

    await ann.composer("Start").press("End")
    await ann.composer("Start").press_sequentially(" shouts\n")
    await ann.add("Start", "Next one")

    begun, later = await id_of(bo, "The boss shouts"), await id_of(bo, "Next one")
    assert (bo.author(begun), bo.author(later)) == (None, "Ann")


async def test_an_edit_that_was_begun_before_stays_anonymous(ann, bo):
    await bo.configure(show_authors=True)
    group = bo.do(ops.CreateGroup("Builds", bo.place("start"))).id
    bo.do(ops.SetGroup(add(bo, "One"), group))
    await is_told(ann, "shown")
    await ann.press("Dismiss")
    await bo.configure(show_authors=False)
    await is_told(ann, "hidden")
    await ann.press("Edit: Builds")
    await ann.dialog.get_by_role("textbox").first.fill("Begun")

    await bo.configure(show_authors=True)
    await expect(ann.dialog.get_by_role("alert")).to_contain_text("Authors are now shown")
    await ann.press("Save")
    await ann.edit("Begun", "Later")

    await ann.saved()
    revisions = await bo.history(group, "title")
    assert [revision.author for revision in revisions] == ["Bo", None, "Ann"]


async def test_trying_a_refused_anonymous_sticker_again_does_not_name_it(ann, bo, cable):
    cable.unplug()
    await ann.add("Start", "Refused")
    await bo.set_phase("vote")
    cable.plug()
    await expect(ann.button("Try again")).to_be_visible()
    await bo.set_phase("group")
    await bo.configure(show_authors=True)
    await is_told(ann, "shown")

    await ann.press("Try again")

    assert bo.author(await id_of(bo, "Refused")) is None
