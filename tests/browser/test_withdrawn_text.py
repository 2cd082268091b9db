"""What undo and the trash do with words that were withdrawn, or chosen between."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.browser.stickers import id_of
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def collecting(browser, boards, info, cable):
    return await Visitor.join(browser, boards.link(info, "participant", cable.url), "Ann")


async def test_undo_says_what_it_undid_and_never_crosses_the_reveal(browser, boards, info, cable):
    ann = await collecting(browser, boards, info, cable)
    toast = ann.page.locator(".toasts")
    async with boards.open(info.id, Identity("bo", "facilitator")) as bo:
        await ann.add("Start", "Harsh")
        await ann.edit("Harsh", "Kind")
        await ann.saved()
        await bo.set_phase("group")
        await ann.in_phase("group")
        await ann.edit("Kind", "Kinder")

        await ann.page.keyboard.press("Control+z")
        await expect(toast).to_have_text("Undid the change of text.")
        await ann.page.keyboard.press("Control+z")
        await expect(toast).to_contain_text("done in private")

        await ann.saved()
        history = await bo.history(await id_of(bo, "Kind"), "text")
        assert [revision.value for revision in history] == ["Kind", "Kinder", "Kind"]


async def test_what_was_withdrawn_offline_stays_private_and_is_marked(browser, boards, info, cable):
    ann = await collecting(browser, boards, info, cable)
    async with boards.open(info.id, Identity("bo", "facilitator")) as bo:
        cable.unplug()
        await ann.add("Start", "Harsh")
        await ann.edit("Harsh", "Kind")
        await ann.add("Stop", "Regretted")
        await ann.press("Edit: Regretted")
        await ann.press("Delete")
        await bo.set_phase("group")
        cable.plug()
        await ann.saved()
        await bo.synced()

        history = await bo.history(await id_of(bo, "Kind"), "text")
        assert ([revision.value for revision in history], len(bo.view().trash)) == (["Kind"], 0)
        await ann.press("Trash")
        await expect(ann.dialog).to_contain_text("Private: restoring it shows it to everyone")
        await ann.press("Restore: Regretted")
        await id_of(bo, "Regretted")


async def test_undoing_a_choice_between_wordings_brings_back_all(ann, bo, cable):
    await ann.add("Start", "Slow")
    id = await id_of(bo, "Slow")
    await ann.saved()
    cable.unplug()
    await ann.edit("Slow", "Ann's")
    bo.do(ops.EditText(id, "Bo's"))
    cable.plug()
    await ann.press("Resolve")
    await ann.dialog.locator(".choice", has_text="Bo's").get_by_role("button").click()
    await until(lambda: bo.view().stickers[id].variants == ("Bo's",))

    await ann.saved()
    await ann.press("Undo")

    await until(lambda: set(bo.view().stickers[id].variants) == {"Ann's", "Bo's"})
    await expect(ann.button("Resolve")).to_be_visible()


async def test_the_second_to_settle_a_conflict_is_told_and_both_choices_stay(ann, bo):
    await ann.add("Start", "Slow")
    id = await id_of(bo, "Slow")
    bo.do(ops.EditText(id, "Bo's"), replacing=[])
    await ann.press("Resolve")

    bo.do(ops.EditText(id, "Bo's"))
    await expect(ann.dialog).to_contain_text("Someone has just chosen this version")
    await ann.dialog.locator(".choice", has_text="Slow").get_by_role("button").click()

    await ann.saved()
    await bo.synced()
    assert set(bo.view().stickers[id].variants) == {"Slow", "Bo's"}
