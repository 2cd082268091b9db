"""An open form follows the board, writes what was changed in it, and keeps what was typed."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.schema import Counter, Field, Json, Kind, Place, Schema, Text
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.browser.stickers import add
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_cards_dialog_follows_the_board_and_its_save_posts_the_comment(browser, boards):
    info = await boards.create_board("Work", mode="kanban", columns=["todo", "done"])
    async with boards.open(info.id, Identity("bo", "owner")) as bo:
        id = bo.do(ops.Create("card", {"title": "Dig", "place": bo.place("todo")})).id
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        await ann.press("Edit: Dig")
        title, assignee = ann.dialog.get_by_label("Title"), ann.dialog.get_by_label("Assignee")
        await title.focus()

        bo.do(ops.Write(id, {"title": "Dig deep", "assignee": "Cy", "place": bo.place("done")}))

        await expect(title).to_have_value("Dig deep")
        await expect(title).to_be_focused()
        await expect(assignee).to_have_value("Cy")
        await expect(ann.dialog.get_by_label("Column")).to_have_value("done")

        await title.fill("Ann's")
        await ann.dialog.get_by_label("Add a comment").fill("By Friday")
        bo.do(ops.Write(id, {"title": "Bo's", "assignee": "Di"}))
        await expect(ann.dialog.locator("blockquote")).to_have_text("Bo's")
        await expect(title).to_have_value("Ann's")
        assert await ann.barriers() == []

        await ann.press("Save")

        await until(lambda: bo.view().referring(id, "comment"))
        card = bo.view().entities[id]
        assert (set(card.variants["title"]), card.values["assignee"]) == ({"Ann's", "Bo's"}, "Di")
        assert [one.values["text"] for one in bo.view().referring(id)] == ["By Friday"]
        await expect(ann.page.locator(".refused")).to_have_count(0)


async def test_a_counter_that_both_change_gets_both_changes_also_after_a_reload(browser, boards):
    fields = {"name": Field(Text(50)), "place": Field(Place()), "hours": Field(Counter())}
    info = await boards.create_board("Jobs", schema=Schema("jobs", {"job": Kind(fields)}))
    async with boards.open(info.id, Identity("bo", "owner")) as bo:
        place = bo.place(bo.settings.columns[0][0])
        id = bo.do(ops.Create("job", {"name": "Dig", "place": place})).id
        ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
        await ann.press("Edit: Dig")
        await ann.dialog.get_by_role("spinbutton").fill("2")
        bo.do(ops.Together([ops.Increment(id, "hours", 5), ops.Write(id, {"name": "Dug"})]))
        await bo.synced()
        await ann.page.reload()
        await expect(ann.dialog.get_by_label("Name")).to_have_value("Dug")

        await ann.press("Save")

        await until(lambda: bo.view().entities[id].values["hours"] != 5)
        assert bo.view().entities[id].values["hours"] == 7


async def test_settings_follow_the_board_and_escape_keeps_them(owner, bo):
    await owner.press("Settings")
    await owner.dialog.get_by_label("Title").fill("Sprint 13")
    await owner.dialog.get_by_label("Column 1", exact=True).fill("Begin")
    await bo.configure(vote_limit=9)
    await expect(owner.dialog.get_by_label("Votes for each person")).to_have_value("9")

    await owner.page.keyboard.press("Escape")

    await expect(owner.page.locator(".refused textarea")).to_contain_text("Title: Sprint 13")
    await bo.configure(columns=[*bo.settings.columns, ("more", "More")])
    await owner.press("Continue")
    await owner.press("Save")
    await until(lambda: bo.settings.title == "Sprint 13")
    assert [title for _, title in bo.settings.columns] == ["Begin", "Stop", "Continue", "More"]
    assert bo.settings.vote_limit == 9
    await expect(owner.page.locator(".refused")).to_have_count(0)


async def test_removing_a_column_that_may_hold_hidden_stickers_asks_first(browser, boards, info):
    async with boards.open(info.id, Identity("bo")) as bo:
        add(bo, "Hidden", "stop")
        olga = await Visitor.join(browser, boards.link(info, "owner"), "Olga")
        await olga.press("Settings")
        await olga.press("Remove column 2")

        await olga.button("Save").press("Enter")

        await expect(olga.dialog).to_contain_text("Remove “Stop”?")
        await expect(olga.dialog).to_contain_text("stickers there that you cannot see yet")
        await bo.synced()
        assert len(bo.settings.columns) == 3
        await olga.dialog.get_by_role("button", name="Remove").press("Enter")
        await until(lambda: len(bo.settings.columns) == 2)
        await expect(olga.page.locator("dialog")).to_have_count(0)


async def test_a_timer_that_is_too_long_is_refused_in_plain_words(owner, bo):
    await bo.start_timer(24 * 3600)
    await bo.pause_timer()
    await owner.button("paused").click()
    await owner.dialog.get_by_label("Another length").fill("1441")

    await owner.page.keyboard.press("Enter")

    problem = owner.dialog.get_by_role("alert")
    await expect(problem).to_have_text("A timer can run for 24 hours at most.")
    await problem.evaluate("(problem) => problem.replaceChildren()")
    await owner.press("Add a minute")
    await expect(problem).to_have_text("A timer can run for 24 hours at most.")


async def test_half_typed_json_outlives_escape_and_a_reload(browser, boards):
    fields = {"name": Field(Text(50)), "place": Field(Place()), "style": Field(Json(100))}
    schema = Schema("jobs", {"job": Kind(fields)})
    info = await boards.create_board("Jobs", schema=schema, columns=["all"])
    ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
    box, style = ann.page.get_by_label("Add a job to all"), ann.dialog.get_by_label("Style")
    await box.press_sequentially("Dig\n")
    await style.fill("[1,")
    await ann.page.reload()
    await expect(style).to_have_value("[1,")
    await ann.page.keyboard.press("Escape")
    await box.press("End")
    await box.press_sequentially(" deep\n")
    await expect(style).to_have_value("[1,")
    await style.fill("[1]")
    await ann.press("Add")

    await ann.press("Edit: Dig deep")
    await style.fill('{"width":')
    await ann.page.keyboard.press("Escape")
    await expect(ann.page.locator(".refused textarea")).to_have_value('Style: {"width":')
    await ann.press("Continue")
    await ann.page.reload()
    await ann.press("Save")
    await expect(style).to_have_value('{"width":')

    await style.fill('{"width":2}')
    await ann.press("Save")
    await expect(ann.card("Dig deep")).to_contain_text('{"width":2}')
    await expect(ann.page.locator(".refused")).to_have_count(0)
