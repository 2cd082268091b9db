"""What the server has refused comes back whole, and takes nobody else's words away."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.schema import AtMost, Field, Kind, Place, Ref, Schema, Text
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.browser.stickers import add, id_of
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")

JOBS = Schema(
    "jobs",
    {
        "card": Kind(
            {
                "title": Field(Text(50), merge="variants"),
                "place": Field(Place()),
                "assignee": Field(Text(50), default=None),
                "description": Field(Text(500), merge="characters", default=""),
            }
        ),
        "comment": Kind({"on": Field(Ref("card"), fixed=True), "text": Field(Text(50))}),
    },
    limits=[AtMost(1, "card", column="wip")],
)


@pytest.fixture
def jobs(browser, boards, cable):
    async def start():
        columns = [("todo", "To do"), ("wip", "Doing")]
        info = await boards.create_board("Jobs", schema=JOBS, columns=columns)
        ann = await Visitor.join(browser, boards.link(info, "participant", cable.url), "Ann")
        return ann, boards.open(info.id, Identity("olga", "owner"))

    return start


def card(board, title, column, **values):
    return board.do(ops.Create("card", {"title": title, "place": board.place(column), **values})).id


async def offline(ann, cable):
    await ann.saved()
    cable.unplug()
    await ann.status_is("Offline")


@pytest.mark.parametrize("newer", [[], ["Bo's"]])
async def test_a_refused_edit_replaces_only_the_wording_that_it_was_begun_on(ann, bo, cable, newer):
    await ann.add("Start", "Slow")
    id = await id_of(bo, "Slow")
    await offline(ann, cable)
    await ann.edit("Slow", "Ann's")
    for text in newer:
        bo.do(ops.EditText(id, text))
    await bo.set_phase("vote")
    cable.plug()
    await expect(ann.page.locator(".refused textarea")).to_have_text(["Ann's"])
    await bo.set_phase("group")
    await ann.in_phase("group")
    await ann.page.reload()

    await ann.press("Try again")

    await until(lambda: "Ann's" in bo.view().stickers[id].variants)
    assert set(bo.view().stickers[id].variants) == {"Ann's", *newer}


async def test_a_refused_card_returns_with_its_description_and_its_comment(jobs, cable):
    ann, opening = await jobs()
    async with opening as olga:
        await offline(ann, cable)
        await ann.page.get_by_label("Add a card to Doing").press_sequentially("Dig\n")
        await ann.press("Edit: Dig")
        await ann.dialog.get_by_label("Description").press_sequentially("Deep")
        await ann.dialog.get_by_label("Add a comment").fill("By Friday")
        await ann.press("Save")
        rival = card(olga, "Build", "wip")
        await olga.synced()
        cable.plug()
        await ann.saved()
        await expect(ann.page.locator(".refused textarea")).to_have_text(["Dig Deep By Friday"])
        olga.do(ops.Delete(rival))
        await expect(ann.card("Build")).to_have_count(0)

        await ann.press("Try again")

        await until(lambda: len(olga.view().entities) == 2)
        await ann.saved()
        await olga.synced()
        [made] = olga.view().children("wip")
        assert (made.values["title"], made.values["description"]) == ("Dig", "Deep")
        assert [one.values["text"] for one in olga.view().referring(made.id)] == ["By Friday"]
        await expect(ann.page.locator(".refused")).to_have_count(0)


async def test_a_limit_names_its_column_and_the_card_and_a_newer_assignee_is_shown(jobs, cable):
    ann, opening = await jobs()
    async with opening as olga:
        dig, old = card(olga, "Dig", "todo"), card(olga, "Old", "wip")
        olga.do(ops.Delete(old))
        await olga.synced()
        await ann.press("Edit: Dig")
        await expect(ann.card("Old")).to_have_count(0)
        await offline(ann, cable)
        await ann.dialog.get_by_label("Assignee").fill("Ann")
        await ann.dialog.get_by_label("Column").select_option("wip")
        await ann.press("Save")
        rival = card(olga, "Build", "wip")
        olga.do(ops.Write(dig, {"assignee": "Cy"}))
        await olga.synced()
        cable.plug()

        full = "Doing is full: its limit is 1."
        await expect(ann.page.locator(".refused p")).to_have_text(
            f"Your change to “Dig” was not saved. {full}"
        )
        await ann.press("Trash")
        await ann.press("Restore: Old")
        await expect(ann.dialog.get_by_role("alert")).to_have_text(full)
        await ann.press("Close")
        olga.do(ops.Delete(rival))
        await expect(ann.card("Build")).to_have_count(0)

        await ann.press("Try again")

        await expect(ann.dialog.get_by_label("Assignee")).to_have_value("Ann")
        await expect(ann.dialog.locator("blockquote")).to_have_text("Cy")
        await until(lambda: olga.view().entities[dig].column == "wip")
        assert olga.view().entities[dig].values["assignee"] == "Cy"


async def test_a_refused_edit_of_a_deleted_sticker_is_not_said_to_be_in_the_trash(ann, bo, cable):
    await ann.add("Start", "Slow")
    id = await id_of(bo, "Slow")
    await offline(ann, cable)
    await ann.edit("Slow", "Slow deploys")
    bo.do(ops.Delete(id))
    await bo.set_phase("vote")
    cable.plug()
    await ann.saved()

    notice = ann.page.locator(".refused")
    await expect(notice).to_contain_text("Your change to “Slow” was not saved.")
    await expect(notice).to_have_count(1)
    await ann.press("Dismiss")
    await expect(notice).to_have_count(0)


async def test_refused_passages_come_back_apart_and_can_be_added_again(ann, bo, cable):
    id = add(bo, "Slow")
    await bo.set_phase("discuss")
    bo.do(ops.Splice(id, "notes", 0, 0, "Middle"))
    notes = ann.page.get_by_role("textbox", name="Notes")
    await expect(notes).to_have_value("Middle")
    await offline(ann, cable)
    for key, word in (("Home", "First"), ("End", "Last")):
        await notes.press(key)
        await ann.page.keyboard.type(word)
    await bo.set_phase("vote")
    cable.plug()

    await expect(ann.page.locator(".refused textarea")).to_have_value("First\nLast")
    await bo.set_phase("discuss")
    await ann.in_phase("discuss")
    await ann.press("Try again")
    await until(lambda: bo.view().entities[id].values["notes"] == "Middle\nFirst\nLast")


async def test_a_dropped_field_gives_back_what_was_saved_offline_and_what_was_being_typed(
    browser, boards, cable
):
    fields = {"title": Field(Text(50)), "place": Field(Place())}
    old = Schema("jobs", {"card": Kind(fields | {"client": Field(Text(50), default=None)})})
    info = await boards.create_board("Jobs", schema=old, columns=["todo"])
    async with boards.open(info.id, Identity("olga", "owner")) as olga:
        card(olga, "Dig", "todo")
        build = card(olga, "Build", "todo")
        ann = await Visitor.join(browser, boards.link(info, "participant", cable.url), "Ann")
        await ann.press("Edit: Dig")
        await offline(ann, cable)
        await ann.dialog.get_by_label("Client").fill("Saved offline")
        await ann.press("Save")
        await ann.button("Edit: Build").press("Enter")
        await ann.dialog.get_by_label("Title").fill("Build high")
        await ann.dialog.get_by_label("Client").fill("Being typed")

        await boards.upgrade(info.id, Schema("jobs", {"card": Kind(fields)}), drop=["card.client"])
        cable.plug()

        texts = ann.page.locator(".refused textarea")
        await expect(texts).to_have_text(["Saved offline", "Build high Client: Being typed"])
        await ann.press("Continue")
        await ann.dialog.get_by_label("Title").press("Enter")
        await until(lambda: olga.view().entities[build].values["title"] == "Build high")
        await expect(texts).to_have_text(["Saved offline", "Being typed"])


async def test_a_limit_for_the_whole_board_is_told_in_plain_words(browser, boards):
    schema = Schema("jobs", JOBS.kinds, limits=[AtMost(1, "card")])
    info = await boards.create_board("Jobs", schema=schema, columns=["all"])
    ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")

    await ann.page.get_by_label("Add a card to all").press_sequentially("Dig\nBuild\n")

    await expect(ann.page.locator(".toasts")).to_have_text(
        "There is no room for another card: the limit is 1."
    )
