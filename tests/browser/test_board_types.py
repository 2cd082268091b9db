"""The page on boards of other types than the retro."""

from dataclasses import replace
from datetime import date

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.schema import (
    KANBAN,
    AtMost,
    Choice,
    Counter,
    Date,
    Field,
    Flag,
    Integer,
    Json,
    Kind,
    Number,
    Place,
    Point,
    Ref,
    Schema,
    SetOf,
    Text,
    Time,
    User,
)
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_two_people_work_on_a_kanban_board_with_a_limit(browser, boards):
    limit = AtMost(1, "card", column="doing", message="Doing is full")
    info = await boards.create_board("Team", schema=replace(KANBAN, limits=[limit]))
    ann, cy = [await Visitor.join(browser, boards.link(info, "participant"), n) for n in "AC"]
    doing = cy.page.locator("[data-column=doing]")
    await ann.page.get_by_label("Add a card to To do").press_sequentially("Ship it\nTest it\n")

    await cy.drag("Ship it", onto=doing)
    await expect(ann.page.locator("[data-column=doing] .count")).to_have_text("1 of 1")
    await cy.button("Move with the arrow keys: Test it").press("ArrowRight")
    await expect(cy.page.locator(".toasts")).to_have_text("Doing is full.")

    for visitor in (ann, cy):
        await visitor.card("Ship it").click()
    await ann.dialog.get_by_label("Description").fill("By Friday")
    await expect(cy.dialog.get_by_label("Description")).to_have_value("By Friday")
    await cy.dialog.get_by_label("Add a comment").press_sequentially("On it\n")
    await cy.press("Vote for: Ship it")
    await cy.dialog.get_by_label("Blocked").check()
    await ann.dialog.get_by_label("Assignee").fill("Cy")
    for visitor in (ann, cy):
        await visitor.press("Save")

    for visitor in (ann, cy):
        await expect(visitor.card("Ship it").locator(".chip")).to_have_text(
            ["Cy", "Blocked", "", "1"]
        )
        await expect(visitor.card("Ship it")).to_contain_text("1 vote")


async def test_a_description_says_that_cancel_does_not_take_it_back(browser, boards):
    info = await boards.create_board("Team", schema=KANBAN)
    ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
    await ann.page.get_by_label("Add a card to To do").press_sequentially("Ship it\n")
    await ann.press("Edit: Ship it")

    await expect(ann.dialog.locator(".notes").get_by_text("Saves as you type")).to_be_visible()
    await ann.dialog.get_by_label("Description").fill("By Friday")
    await ann.press("Cancel")

    await ann.press("Edit: Ship it")
    await expect(ann.dialog.get_by_label("Description")).to_have_value("By Friday")


async def test_a_form_is_made_from_the_shapes_of_any_type(browser, boards):
    fields = {
        "name": Field(Text(50)),
        "where": Field(Place()),
        "size": Field(Choice(["S", "L"])),
        "cost": Field(Integer(1, 9), default=None),
        "urgent": Field(Flag(), default=False),
        "spot": Field(Point(), default=None),
        "after": Field(Ref("job"), default=None),
    }
    schema = Schema("jobs", {"job": Kind(fields)}, phases=["plan", "do"])
    info = await boards.create_board("Jobs", schema=schema, columns=["all"], fields=["x.due"])
    ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
    async with boards.open(info.id, Identity("bo")) as bo:
        first = bo.do(ops.Create("job", {"name": "Dig", "where": bo.place("all"), "size": "S"})).id
        await expect(ann.card("Dig")).to_contain_text("Size: S")

        await ann.page.get_by_label("Add a job to all").press_sequentially("Build\n")
        await ann.dialog.get_by_label("Size").select_option("L")
        await ann.press("Add")
        await ann.press("Edit: Build")
        for label, value in {"Cost": "7", "Spot, x": "3", "Spot, y": "-4", "Due": "May"}.items():
            await ann.dialog.get_by_label(label).fill(value)
        await ann.dialog.get_by_label("Urgent").check()
        await ann.dialog.get_by_label("After").select_option(label="Dig")
        await ann.press("Save")
        await ann.press("Next: Do")

        await until(lambda: bo.phase == "do")
        values = dict(bo.view().columns["all"][1].values)
        wanted = {"size": "L", "cost": 7, "urgent": True, "spot": (3, -4), "x.due": "May"}
        assert values == {"name": "Build", "where": values["where"], "after": first, **wanted}

        await boards.upgrade(info.id, replace(schema, phases=["plan", "do", "check"]))
        await expect(ann.button("Next: Check")).to_be_visible()


async def test_a_form_sends_only_its_own_changes_to_a_counter_and_a_set(browser, boards):
    fields = {
        "name": Field(Text(50)),
        "where": Field(Place()),
        "weight": Field(Number(0, 9), default=None),
        "due": Field(Date(), default=None),
        "start": Field(Time(), default=None),
        "owner": Field(User()),
        "style": Field(Json(100), default=None),
        "likes": Field(Counter()),
        "tools": Field(SetOf(Choice(["saw", "spade", "drill"]))),
        "floors": Field(SetOf(Integer(0, 9))),
    }
    schema = Schema("jobs", {"job": Kind(fields)})
    info = await boards.create_board("Jobs", schema=schema, columns=["all"])
    ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
    async with boards.open(info.id, Identity("bo", name="Bo")) as bo:
        job = bo.do(
            ops.Create("job", {"name": "Dig", "where": bo.place("all"), "tools": ["saw"]})
        ).id
        await expect(ann.card("Dig").locator(".labels")).to_have_text("saw")
        await ann.press("Edit: Dig")

        typed = {"Weight": "2.5", "Due": "2027-03-01", "Start": "2027-03-01T09:30"}
        for label, value in (typed | {"Style": '{"a": [1]}', "Add to Floors": "3, 1"}).items():
            await ann.dialog.get_by_label(label).fill(value)
        await ann.dialog.get_by_label("Owner").select_option(label="Bo")
        await ann.press("One more")
        await ann.dialog.get_by_label("saw").uncheck()
        await ann.dialog.get_by_label("spade").check()
        bo.do(ops.Together([ops.Increment(job, "likes", 10), ops.Add(job, "tools", "drill")]))
        await expect(ann.card("Dig")).to_contain_text("Likes: 10")
        await ann.press("Save")

        await until(lambda: bo.view().entities[job].values["owner"] == "bo")
        values = bo.view().entities[job].values
        assert [values[name] for name in ("weight", "due", "style")] == [
            2.5,
            date(2027, 3, 1),
            {"a": [1]},
        ]
        assert [values[name] for name in ("likes", "tools", "floors")] == [
            11,
            ("drill", "spade"),
            (1, 3),
        ]
        start = await ann.page.evaluate("new Date('2027-03-01T09:30').getTime()")
        assert values["start"].timestamp() * 1000 == start
        await expect(ann.card("Dig").get_by_label("Owner: Bo")).to_be_visible()


async def test_a_card_names_a_user_who_is_away_and_its_form_keeps_each_tag(browser, boards):
    fields = {
        "name": Field(Text(50)),
        "where": Field(Place()),
        "owner": Field(User()),
        "tags": Field(SetOf(Text(20))),
    }
    schema = Schema("jobs", {"job": Kind(fields)})
    info = await boards.create_board("Jobs", schema=schema, columns=["all"])
    async with boards.open(info.id, Identity("u-17", name="Bo")) as bo:
        await bo.sign_in()
        values = {"name": "Dig", "where": bo.place("all"), "owner": "u-17", "tags": ["a, b", "old"]}
        job = bo.do(ops.Create("job", values)).id
    ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
    await expect(ann.card("Dig").get_by_label("Owner: Bo")).to_be_visible()

    await ann.press("Edit: Dig")
    await ann.dialog.get_by_label("old").uncheck()
    await ann.dialog.get_by_label("Add to Tags").fill("new, soon")
    await ann.press("Save")

    async with boards.open(info.id, Identity("cy")) as cy:
        await until(lambda: cy.view().entities[job].values["tags"] == ("a, b", "new", "soon"))


async def test_nested_entities_are_shown_added_moved_and_deleted(browser, boards):
    inside = Field(Place("page", "frame"))
    kinds = {
        "page": Kind({"name": Field(Text(100))}),
        "frame": Kind({"title": Field(Text(100)), "place": inside}),
        "note": Kind({"text": Field(Text(100)), "place": inside}),
    }
    info = await boards.create_board("Outline", schema=Schema("outline", kinds))
    ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
    async with boards.open(info.id, Identity("bo")) as bo:
        parent = page = bo.do(ops.Create("page", {"name": "Ideas"})).id
        for title in "ABCDEFGH":  # deeper than the page nests its cards
            parent = bo.do(ops.Create("frame", {"title": title * 3, "place": bo.place(parent)})).id
        outer = bo.view().children(page)[0].id
        await expect(ann.page.locator("main .card")).to_have_count(9)

        await ann.button("Open: Ideas").click(force=True)
        await ann.dialog.get_by_label("Add a note").press_sequentially("Ship it\n")
        await until(lambda: len(bo.view().children(page)) == 2)
        await ann.page.keyboard.press("Escape")
        await ann.button("Move with the arrow keys: Ship it").press("ArrowUp")
        await until(lambda: bo.view().children(page)[0].kind == "note")
        await ann.button("Edit: Ship it").click(force=True)
        await ann.dialog.get_by_role("combobox").select_option(label="HHH")
        await ann.press("Save")
        await until(lambda: len(bo.view().children(parent)) == 1)

        bo.do(ops.Delete(outer))
        await expect(ann.page.locator("main .card")).to_have_count(1)
