"""A kanban board on the page."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.exchange import read_board
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.browser.tour import chart

pytestmark = pytest.mark.asyncio(loop_scope="module")

GIVE_FILE = """(target, [type, name, bytes]) => {
  const files = new DataTransfer();
  files.items.add(new File([new Uint8Array(bytes)], name));
  const init = { bubbles: true, cancelable: true, clipboardData: files, dataTransfer: files };
  target.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, init));
}"""


async def test_two_people_run_a_kanban_through_an_outage(browser, boards, cable):
    info = await boards.create_board("Team", mode="kanban")
    ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
    cy = await Visitor.join(browser, boards.link(info, "participant", cable.url), "Cy")
    await ann.page.get_by_label("Add a card to To do").press_sequentially("Ship\nTest\nTell\n")
    await ann.press("Set the limit of Doing")
    await ann.dialog.get_by_label("Cards at most").fill("1")
    await ann.press("Save")
    await expect(cy.page.locator("[data-column=doing] .count")).to_have_text("0 of 1")

    await ann.press("Edit: Ship")
    typed = {"Add to Labels": "bug, web", "Due": "2020-03-01", "Assignee": "Cy"}
    for label, text in typed.items():
        await ann.dialog.get_by_label(label, exact=True).fill(text)
    await ann.dialog.get_by_label("Add an item").press_sequentially("Tag\nAnnounce\n")
    await ann.dialog.evaluate(GIVE_FILE, ["paste", "chart.png", list(chart())])
    await expect(ann.dialog.get_by_label("Download chart.png")).to_be_visible()
    await ann.press("Save")
    await expect(cy.card("Ship").locator(".labels .chip")).to_have_text(["bug", "web"])
    await expect(cy.card("Ship")).to_contain_text("Overdue: Mar 1, 2020")
    await expect(cy.card("Ship").locator(".cover img")).to_have_js_property("naturalWidth", 560)

    cable.unplug()
    await cy.status_is("Offline")
    await cy.press("Edit: Ship")
    await cy.dialog.get_by_label("Done: Tag").check()
    await cy.dialog.get_by_label("web").uncheck()
    await cy.press("Save")
    await cy.drag("Test", onto=cy.page.locator("[data-column=doing]"))
    await expect(cy.column("doing")).to_have_text(["Test"])
    await ann.press("Edit: Ship")
    await ann.dialog.get_by_label("Add to Labels").fill("urgent")
    await ann.dialog.get_by_label("Column").select_option("doing")
    await ann.press("Save")
    await ann.saved()
    cable.plug()

    await expect(cy.page.locator(".refused")).to_contain_text("Doing is full: its limit is 1.")
    for visitor in (ann, cy):
        await expect(visitor.column("doing")).to_have_text(["Ship"])
        await expect(visitor.column("todo")).to_have_text(["Test", "Tell"])
        await expect(visitor.card("Ship").locator(".labels .chip")).to_have_text(["bug", "urgent"])
        await expect(visitor.card("Ship").get_by_label("1 of 2 done")).to_be_visible()

    await cy.button("Move with the arrow keys: Ship").press("ArrowRight")
    await expect(ann.column("done")).to_have_text(["Ship"])
    await expect(ann.card("Ship").get_by_label("Due Mar 1, 2020")).to_be_visible()
    await ann.press("Edit: Ship")
    sentences = ann.dialog.locator(".activity bdi")
    await expect(sentences.first).to_have_text("Cy moved this from Doing to Done")
    await expect(sentences.nth(1)).to_have_text("Cy removed “web” from the labels")
    await expect(sentences.nth(2)).to_have_text("Cy marked “Tag” as done")
    await expect(sentences.last).to_have_text("Ann added this to To do")


async def test_filters_narrow_the_cards_by_person_label_and_text(browser, boards):
    info = await boards.create_board("Team", mode="kanban")
    cards = {"Café": ("Cy", ["bug"]), "Cache": ("Cy", []), "Docs": ("Bo", ["bug", "<b>"])}
    async with boards.open(info.id, Identity("bo")) as bo:
        for title, (assignee, labels) in cards.items():
            values = {"title": title, "assignee": assignee, "labels": labels}
            bo.do(ops.Create("card", {**values, "place": bo.place("todo")}))
    ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
    labels = ann.page.get_by_label("Filter by label")
    await expect(labels.locator("option")).to_have_text(["Any label", "<b>", "bug"])

    await ann.page.get_by_label("Filter by person").select_option("Cy")
    await expect(ann.texts()).to_have_text(["Café", "Cache"])
    await labels.select_option("bug")
    await expect(ann.texts()).to_have_text(["Café"])
    await expect(ann.page.get_by_role("search")).to_contain_text("1 of 3 cards")
    await ann.press("Show all")
    await expect(ann.texts()).to_have_count(3)
    await ann.page.get_by_label("Filter by text").fill("CAFE")
    await ann.page.get_by_label("Add a card to To do").press_sequentially("New\n")

    await expect(ann.texts()).to_have_text(["Café", "New"])


async def test_anybody_reads_the_past_and_only_the_owner_restores_it(browser, boards):
    info = await boards.create_board("Team", mode="kanban")
    async with boards.open(info.id, Identity("bo", name="Bo")) as bo:
        card = bo.do(ops.Create("card", {"title": "Ship", "place": bo.place("todo")})).id
        bo.do(ops.Move(card, bo.place("done")))
    ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
    cy = await Visitor.join(browser, boards.link(info, "participant"), "Cy")

    for visitor in (ann, cy):
        await visitor.press("History")
        await visitor.press("Bo added “Ship” to To do")
        await expect(visitor.dialog.locator(".lane").first).to_contain_text("Ship")
        await expect(visitor.dialog.locator(".past").get_by_role("button")).to_have_count(1)
        await expect(visitor.dialog.get_by_role("button", name="Open: Ship")).to_be_attached()
    await expect(cy.button("Restore this version")).to_have_count(0)
    await ann.press("Restore this version")
    await ann.press("Restore")

    await expect(cy.column("todo")).to_have_text(["Ship"])


async def test_an_image_that_is_dropped_on_a_sticker_shows_without_its_name(ann, bo):
    await expect(ann.page.get_by_role("search")).to_have_count(0)
    await ann.add("Start", "Look")

    await ann.card("Look").evaluate(GIVE_FILE, ["drop", "ann.png", list(chart())])

    await expect(ann.card("Look").locator("img")).to_have_attribute("alt", "image.png")


async def test_an_item_is_dragged_into_another_and_still_counts_for_its_card(browser, boards):
    info = await boards.create_board("Team", mode="kanban")
    async with boards.open(info.id, Identity("bo")) as bo:
        card = bo.do(ops.Create("card", {"title": "Ship", "place": bo.place("todo")})).id
        for text in ("Release", "Tag it"):
            bo.do(ops.Create("item", {"text": text, "place": bo.place(card)}))
    ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
    await ann.press("Edit: Ship")

    await ann.card("Tag it").locator(".text").drag_to(ann.card("Release"))
    await ann.dialog.locator(".todo .todo").get_by_label("Done: Tag it").check()

    await expect(ann.card("Ship").get_by_label("1 of 2 done")).to_be_visible()
    await expect(ann.texts()).to_have_text(["Ship"])


async def test_a_cards_activity_tells_of_its_checklist_attachments_and_comments(browser, boards):
    info = await boards.create_board("Team", mode="kanban")
    ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
    async with boards.open(info.id, Identity("bo", name="Bo")) as bo:
        card, other = (
            bo.do(ops.Create("card", {"title": title, "place": bo.place("todo")})).id
            for title in ("Ship", "Other")
        )
        item = bo.do(ops.Create("item", {"text": "Tag", "place": bo.place(card)})).id
        bo.do(ops.Create("attachment", {"on": card, "file": await bo.upload(b"1", name="a.csv")}))
        for on in (card, other):
            bo.do(ops.Create("comment", {"on": on, "text": "Soon"}))
        await ann.press("Edit: Ship")
        await expect(ann.dialog.locator(".activity bdi")).to_have_count(4)
        bo.do(ops.Delete(item))

    await expect(ann.dialog.locator(".activity bdi")).to_have_text(
        [
            "Bo put “Tag” in the trash",
            "Bo added the comment “Soon”",
            "Bo attached “a.csv”",
            "Bo added “Tag” to the checklist",
            "Bo added this to To do",
        ]
    )


async def test_a_card_of_a_past_version_opens_as_it_was(browser, boards):
    info = await boards.create_board("Team", mode="kanban", columns=list("abcdef"))
    async with boards.open(info.id, Identity("bo", name="Bo")) as bo:
        card = bo.do(ops.Create("card", {"title": "Ship", "place": bo.place("a")})).id
        bo.do(ops.Splice(card, "description", 0, 0, "By March"))
        bo.do(ops.Create("attachment", {"on": card, "file": await bo.upload(b"1", name="a.csv")}))
        item = bo.do(ops.Create("item", {"text": "Tag", "place": bo.place(card)})).id
        bo.do(ops.Write(item, {"done": True}))
        bo.do(ops.Splice(card, "description", 3, 5, "June"))
    ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
    await ann.press("History")
    await ann.press("Bo added “Tag”")
    lanes = ann.dialog.locator(".lane")
    assert (await lanes.first.bounding_box())["y"] == (await lanes.last.bounding_box())["y"]

    await ann.dialog.locator(".past .text").click()

    await expect(ann.dialog.locator(".text")).to_have_text(["Ship", "By March", "Tag"])
    await expect(ann.dialog.get_by_label("Done: Tag")).not_to_be_checked()
    await expect(ann.dialog.get_by_label("Done: Tag")).to_be_disabled()
    assert await ann.download("Download a.csv") == "1"


async def test_an_imported_card_shows_each_person_and_is_not_overdue_once_done(browser, boards):
    table = (
        "Title,Status,Assignee,Assignee,Labels,Due,Done,A,B,C,D\n"
        "Ship,To do,Bo,Cy,green,2020-03-01,true,1,2,3,4\n"
        "Test,Done,Bo,,,,,,,,\n"
    )
    info = await boards.create_board("Team", content=read_board(table.encode(), "team.csv"))
    ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")

    await ann.page.get_by_label("Filter by person").select_option("Cy")

    await expect(ann.texts()).to_have_text(["Ship"])
    await expect(ann.card("Ship").get_by_label("Due Mar 1, 2020")).to_be_visible()
    await expect(ann.card("Ship").locator("[data-look=value]")).to_have_text(["A: 1", "B: 2"])
    await expect(ann.card("Ship").get_by_label("C: 3")).to_have_text("+2")
    await expect(ann.card("Ship").locator(".labels .chip")).to_have_attribute("data-color", "green")
