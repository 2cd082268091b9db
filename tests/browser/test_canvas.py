"""The canvas: a whiteboard by mouse, touch and keyboard, and types of one's own."""

import json
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.schema import (
    WHITEBOARD,
    Allow,
    Choice,
    Field,
    Kind,
    Point,
    Ref,
    Schema,
    Text,
)
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")

DRAWN = "new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))"
# Timers fire in order, so this one comes after any that the page has set to share a cursor.
SHARED = f"{DRAWN}.then(() => new Promise((go) => setTimeout(go, 50)))"


def shape(visitor, text):
    return visitor.page.locator(".shape[data-id]").filter(has_text=text)


def surface(visitor):
    return visitor.page.get_by_role("application", name="Canvas")


async def middle(locator):
    await locator.wait_for()
    await locator.page.evaluate(DRAWN)
    box = await locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


async def hold(locator, dx, dy):
    """Press on it and move, without letting go."""
    (x, y), mouse = await middle(locator), locator.page.mouse
    await mouse.move(x, y)
    await mouse.down()
    await mouse.move(x + dx, y + dy, steps=2)


async def drag(locator, dx, dy):
    await hold(locator, dx, dy)
    await locator.page.mouse.up()


async def drag_onto(locator, other):
    (x, y), (to_x, to_y) = await middle(locator), await middle(other)
    await drag(locator, to_x - x, to_y - y)


async def write(visitor, text):
    """Type in the box that has opened in place."""
    await visitor.page.locator(".typing textarea").fill(text)
    await visitor.page.keyboard.press("Control+Enter")
    await expect(shape(visitor, text)).to_be_focused()


def named(board, text):
    entities = board.view().entities.values()
    return next((one for one in entities if text in one.values.values()), None)


def of_kind(board, kind):
    return [one for one in board.view().entities.values() if one.kind == kind]


def draw(board, kind, parent, text, at, **values):
    values |= {"text" if kind == "note" else "title": text, "at": at}
    return board.do(ops.Create(kind, {"place": board.place(parent), **values})).id


@asynccontextmanager
async def whiteboard(boards, schema=WHITEBOARD, **settings):
    """Bo, in Python, has drawn the notes One and Two, and the empty frame Box below them."""
    info = await boards.create_board("Sketch", schema=schema, **settings)
    async with boards.open(info.id, Identity("bo", "facilitator", "Bo")) as bo:
        page = bo.do(ops.Create("page", {"name": "Ideas"})).id
        draw(bo, "note", page, "One", (0, 0), size=(100, 80))
        draw(bo, "note", page, "Two", (200, 0), size=(100, 80))
        draw(bo, "frame", page, "Box", (0, 160), size=(300, 200))
        await bo.synced()
        yield info, bo


async def test_two_people_use_a_whiteboard_through_an_outage(browser, boards, cable):
    info = await boards.create_board("Sketch", mode="whiteboard")
    ann = await Visitor.join(browser, boards.link(info, "participant", cable.url), "Ann")
    cy = await Visitor.join(browser, boards.link(info, "participant"), "Cy")
    async with boards.open(info.id, Identity("bo"), presence=False) as bo:
        for text, x in (("Slow builds", 150), ("Late releases", 1100)):
            await surface(ann).dblclick(position={"x": x, "y": 200})
            await write(ann, text)
        await drag_onto(ann.page.locator("[data-handle=connect]"), shape(ann, "Slow builds"))
        await expect(
            cy.page.get_by_label("Arrow from Late releases to Slow builds")
        ).to_be_visible()
        await cy.press("Add a frame")
        await write(cy, "Causes")
        await until(lambda: named(bo, "Causes"))
        frame, before = named(bo, "Causes"), named(bo, "Slow builds")

        # Cy sees Ann's cursor and her drag before anything is written.
        await expect(shape(ann, "Causes")).to_be_visible()
        await hold(shape(ann, "Slow builds"), 480, 100)
        await expect(cy.page.locator(".cursor")).to_have_text("Ann")
        x, y = before.values["at"]
        await expect(shape(cy, "Slow builds")).to_have_css("translate", f"{x + 480}px {y + 100}px")
        assert named(bo, "Slow builds") == before
        await ann.page.mouse.up()
        await until(lambda: named(bo, "Slow builds").parent == frame.id)

        cable.unplug()
        await ann.status_is("Offline")
        await ann.press("Colour it pink")
        await shape(ann, "Late releases").dblclick()
        await write(ann, "Releases slip")
        await surface(ann).dblclick(position={"x": 150, "y": 400})
        await ann.page.keyboard.type("Half a thought")
        await ann.page.reload()
        await expect(ann.page.locator(".typing textarea")).to_have_value("Half a thought")
        await write(ann, "A whole thought")

        await drag(cy.page.get_by_text("Causes"), -60, 30)
        await shape(cy, "Late releases").dblclick()
        await write(cy, "Releases are late")
        await cy.saved()
        cable.plug()
        await ann.saved()

        for visitor in (ann, cy):
            await expect(shape(visitor, "A whole thought")).to_be_visible()
            await expect(shape(visitor, "Releases slip")).to_contain_text("Releases are late")
            carried = shape(visitor, "Slow builds")
            await expect(carried).to_have_attribute("data-color", "pink")
            await expect(carried).to_have_css("translate", f"{x + 420}px {y + 130}px")

        await cy.page.get_by_text("Causes").click()
        await cy.press("Delete")
        await expect(ann.page.locator(".world [data-id]")).to_have_count(2)
        await cy.press("Undo")
        await expect(ann.page.locator(".world [data-id]")).to_have_count(5)

        await cy.press("Add a page")
        await expect(cy.page.get_by_text("Nothing here yet")).to_be_visible()
        await cy.press("Search")
        await cy.dialog.get_by_role("searchbox").fill("builds")
        await cy.press("Slow builds")
        await expect(shape(cy, "Slow builds")).to_be_focused()
        await expect(ann.button("Page 2")).to_be_visible()
        await expect(ann.page.get_by_label("Filters")).to_be_hidden()


async def test_a_drag_of_several_shapes_into_a_frame_is_one_step_to_undo(browser, boards):
    async with whiteboard(boards) as (info, bo):
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        before, box = bo.view().entities, named(bo, "Box").id
        (x, y), mouse = await middle(shape(ann, "One")), ann.page.mouse
        await ann.page.keyboard.down("Shift")
        await mouse.move(x - 80, y - 60)
        await mouse.down()
        await mouse.move(x + 200, y, steps=2)
        await mouse.up()
        await ann.page.keyboard.up("Shift")

        await hold(shape(ann, "One"), 0, 100)
        await ann.page.keyboard.press("Escape")
        await mouse.up()
        await expect(shape(ann, "Two")).to_have_css("translate", "200px")
        await drag(shape(ann, "One"), 0, 200)
        await until(lambda: len(bo.view().children(box)) == 2)
        assert [named(bo, text).values["at"] for text in ("One", "Two")] == [(0, 40), (200, 40)]

        await ann.press("Undo")
        await until(lambda: bo.view().entities == before)
        await expect(ann.button("Undo")).to_have_attribute("aria-disabled", "true")


async def test_a_frame_lets_go_of_what_it_no_longer_covers(browser, boards):
    async with whiteboard(boards) as (info, bo):
        box = named(bo, "Box")
        draw(bo, "note", box.id, "Left", (10, 10), size=(100, 80))
        draw(bo, "note", box.id, "Right", (190, 10), size=(100, 80))
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        await ann.page.get_by_text("Box").click()

        await drag(ann.page.locator("[data-handle=resize]"), -150, 0)
        await until(lambda: named(bo, "Box").values["size"] == (150, 200))
        assert (named(bo, "Left").parent, named(bo, "Right").parent) == (box.id, box.parent)
        assert named(bo, "Right").values["at"] == (190, 170)

        await drag(ann.page.locator("[data-handle=resize]"), 150, 0)
        await until(lambda: named(bo, "Right").parent == box.id)


async def test_fingers_drag_pan_pinch_and_select_several(browser, boards):
    phone = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
    async with whiteboard(boards) as (info, bo):
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann", **phone)
        screen = await ann.page.context.new_cdp_session(ann.page)

        async def swipe(start, end):
            for type, fingers in (("touchStart", start), ("touchMove", end), ("touchEnd", [])):
                points = [{"x": x, "y": y, "id": id} for id, (x, y) in enumerate(fingers)]
                await screen.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": points})

        await expect(ann.button("Show everything")).not_to_have_text("0%")
        zoom = (await shape(ann, "One").bounding_box())["width"] / 100
        x, y = await middle(shape(ann, "One"))
        await swipe([(x, y)], [(x, y + 200 * zoom)])
        await until(lambda: named(bo, "One").parent == named(bo, "Box").id)
        assert named(bo, "One").values["at"] == (0, 40)

        x, y = await middle(shape(ann, "Two"))
        await swipe([(x, y - 80)], [(x - 40, y - 50)])
        assert await middle(shape(ann, "Two")) == pytest.approx((x - 40, y + 30), abs=1)

        # The first finger is on a note, which stays where it is.
        await swipe([(x - 40, y + 30), (x - 240, y + 30)], [(x - 90, y + 30), (x - 190, y + 30)])
        await expect(ann.button("Show everything")).to_have_text(f"{round(zoom * 50)}%")

        await ann.button("Select several").tap()
        await shape(ann, "Two").tap()
        await ann.button("Colour it green").tap()
        await until(lambda: {one.values["color"] for one in of_kind(bo, "note")} == {"green"})
        assert named(bo, "Two").values["at"] == (200, 0)

        await ann.button("Add a note").tap()
        await ann.page.keyboard.type("By\nthumb")
        await ann.button("Done").tap()
        await until(lambda: named(bo, "By\nthumb"))


async def test_the_keyboard_does_it_all_and_each_shape_says_what_it_is(browser, boards):
    async with whiteboard(boards) as (info, bo):
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        focus, keyboard = ann.page.locator(":focus"), ann.page.keyboard

        async def press(*keys):
            for key in keys:
                await keyboard.press(key)

        await shape(ann, "One").wait_for()
        await surface(ann).focus()
        await press("Tab")
        await expect(focus).to_have_accessible_name("Note: One, selected")
        await press("Shift+ArrowRight")
        await until(lambda: named(bo, "One").values["size"] == (110, 80))

        await press("Control+Enter")
        await expect(focus).to_have_accessible_name("Colour it green")
        await press(*["Tab"] * 7)
        await expect(focus).to_have_accessible_name("Connect it to another")
        await press("Enter", "Tab", "Enter")
        await until(lambda: of_kind(bo, "arrow"))
        await press("Home", "Tab")
        await expect(focus).to_have_accessible_name("Arrow from One to Two, selected")

        # A key that is held down makes one drag.
        await press("Home", "Space", "Tab", "Tab", "Space")
        for _ in range(20):
            await keyboard.down("ArrowDown")
        await keyboard.up("ArrowDown")
        await expect(ann.page.locator(".spoken")).to_have_text("Moved 2 shapes to 0, 200.")
        await expect(focus).to_have_accessible_name("Note in Box: Two, selected")
        await press("Control+z")
        await expect(focus).to_have_accessible_name("Note: Two, selected")

        await press("Delete")
        await until(lambda: not of_kind(bo, "note"))
        await expect(surface(ann)).to_be_focused()
        await press("Enter")
        await keyboard.type("Three")
        await press("Escape")
        await until(lambda: named(bo, "Three"))
        await press("End", "Tab")
        await expect(ann.page.locator(".surface :focus")).to_have_count(0)


async def test_a_type_of_ones_own_gets_a_canvas_that_keeps_its_rules(browser, boards):
    end = Field(Ref("station"), fixed=True)
    kinds = {
        "station": Kind({"name": Field(Text(50)), "spot": Field(Point())}),
        "track": Kind({"start": end, "stop": end, "gauge": Field(Choice(["narrow", "broad"]))}),
        "remark": Kind({"text": Field(Text(50))}),
    }
    allow = [Allow("create", list(kinds)), Allow("write", "station", own=True)]
    info = await boards.create_board("Rails", schema=Schema("whiteboard", kinds, allow=allow))
    markup = "<img src=x onerror=alert(1)>"
    async with boards.open(info.id, Identity("bo")) as bo:
        bo.do(ops.Create("station", {"name": markup, "spot": (0, 0)}))
        await bo.synced()
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        await expect(ann.page.get_by_role("heading", level=2)).to_have_text(["Remarks"])

        await shape(ann, markup).click()
        await expect(ann.button("Connect it to another")).to_be_visible()
        for name in ("Edit the text", "Delete"):
            await expect(ann.button(name)).to_be_hidden()
        await drag(shape(ann, markup), -200, 0)
        await ann.press("Add a station")
        await write(ann, "North")
        await until(lambda: named(bo, "North"))
        x, y = named(bo, "North").values["spot"]
        await drag(shape(ann, "North"), 100, 0)
        await drag_onto(ann.page.locator("[data-handle=connect]"), shape(ann, markup))
        await ann.dialog.get_by_label("Gauge").select_option("broad")
        await ann.press("Add")

        await until(lambda: named(bo, "broad"))
        await expect(ann.page.locator(".world .arrow")).to_contain_text("Gauge: broad")
        assert named(bo, "broad").values["start"] == named(bo, "North").id
        assert named(bo, "North").values["spot"] == (x + 100, y)
        assert named(bo, markup).values["spot"] == (0, 0)


async def test_text_that_is_typed_in_a_note_comes_back_if_the_note_is_deleted(browser, boards):
    async with whiteboard(boards) as (info, bo):
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        await shape(ann, "One").dblclick()
        await ann.page.keyboard.type(" more thing")

        bo.do(ops.Delete(named(bo, "One").id))

        await expect(ann.page.locator(".notice textarea")).to_have_value("One more thing")


async def test_the_history_shows_the_canvas_as_it_was(browser, boards):
    async with whiteboard(boards) as (info, bo):
        bo.do(ops.Write(named(bo, "One").id, {"at": (0, -100)}))
        await bo.synced()
        ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
        await ann.press("Trash")
        await ann.press("History")
        then = ann.dialog.locator(".shape").filter(has_text="One")

        await ann.dialog.locator(".hit").filter(has_text="Box").click()
        await drag(then, 50, 0)
        await expect(then).to_have_css("translate", "0px")
        assert await ann.barriers() == []
        await ann.dialog.locator(".hit").filter(has_text="One").first.click()
        await expect(then).to_have_css("translate", "0px -100px")


_READ = [Allow("read", "note", own=True), Allow("read", "note", when={"color": "yellow"})]
_PRIVATE = {**WHITEBOARD.kinds, "note": replace(WHITEBOARD.kinds["note"], private=True)}
SECRECY = {
    "none": {},
    "anonymous": {"anonymous": True},
    "once anonymous": {"show_authors": False},
    "rules to read": {"schema": replace(WHITEBOARD, allow=[*WHITEBOARD.allow, *_READ], limits=[])},
    "before the reveal": {"schema": replace(WHITEBOARD, kinds=_PRIVATE, phases=["a", "b"])},
}


@pytest.mark.parametrize("secrecy", SECRECY)
async def test_no_cursor_or_drag_is_shared_where_it_could_betray_work(browser, boards, secrecy):
    async with whiteboard(boards, **SECRECY[secrecy]) as (info, bo):
        if secrecy != "anonymous":
            await bo.configure(show_authors=True)
        ann, sent = await Visitor.join(browser, boards.link(info, "participant"), "Ann"), []
        ann.page.on("websocket", lambda socket: socket.on("framesent", lambda it: sent.append(it)))
        await ann.page.reload()
        await ann.saved()

        await hold(ann.page.get_by_text("Box"), 30, 0)
        await ann.page.evaluate(SHARED)
        await ann.page.mouse.up()
        await until(lambda: any('"at"' in frame and '"share"' not in frame for frame in sent))

        shared = [one for frame in sent for one in json.loads(frame) if "share" in str(one)]
        assert bool(shared) == (secrecy == "none")


async def test_what_another_client_shares_cannot_break_the_canvas(browser, boards):
    async with whiteboard(boards) as (info, bo):
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        page = named(bo, "Ideas").id
        for drag in (7, {"ids": 7}, {"ids": [], "box": [0] * 4}, {"ids": [{}], "box": "wide"}):
            bo.set_presence({"canvas": {"page": page, "at": [1, 2], "drag": drag}})
            await expect(ann.page.locator(".cursor")).to_have_count(1)
            bo.set_presence({"canvas": {"page": page, "at": ["x", None], "drag": drag}})
            await expect(ann.page.locator(".cursor")).to_have_count(0)


async def test_a_large_page_draws_what_is_in_sight_and_the_keyboard_reaches_all(browser, boards):
    async with whiteboard(boards) as (info, bo):
        page = named(bo, "Ideas").id
        for at in range(250):
            draw(bo, "note", page, f"Number {at}", (at % 10 * 400, 500 + at // 10 * 400))
        await bo.synced()
        ann = await Visitor.join(browser, boards.link(info, "viewer"), "Ann")
        await expect(ann.page.locator(".shape")).to_have_count(253)

        await surface(ann).press("Home")
        for _ in range(12):
            await ann.page.keyboard.press("+")
        await expect(shape(ann, "Number 249")).to_have_count(0)
        await ann.page.keyboard.press("End")

        await expect(shape(ann, "Number 249")).to_be_in_viewport()
        await expect(shape(ann, "One")).to_have_count(0)
        await expect(ann.button("Add a note")).to_be_hidden()


async def test_a_retro_loads_no_canvas(ann):
    await ann.add("Start", "Pairing")

    loaded = await ann.page.evaluate("performance.getEntriesByType('resource')")
    modules = [one["name"] for one in loaded if one["initiatorType"] != "fetch"]
    assert any(name.endswith("/wall.js") for name in modules)
    assert not any("/canvas/" in name for name in modules)


async def test_arrows_between_the_same_two_shapes_lie_side_by_side(browser, boards):
    info = await boards.create_board("Ideas", mode="whiteboard")
    async with boards.open(info.id, Identity("bo")) as bo:
        page = bo.do(ops.Create("page", {"name": "One"})).id
        left, right = (
            bo.do(ops.Create("note", {"text": text, "place": bo.place(page), "at": (x, 0)})).id
            for text, x in (("Left", 0), ("Right", 400))
        )
        bo.do(ops.Create("arrow", {"source": left, "target": right}))
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        there, back = (ann.page.get_by_label(f"Arrow from {text}") for text in ("Left", "Right"))
        _, alone = await middle(there)

        arrow = bo.do(ops.Create("arrow", {"source": right, "target": left})).id
        (_, one), (_, other) = await middle(back), await middle(there)
        assert abs(one - other) >= 20
        assert (one + other) / 2 == pytest.approx(alone, abs=1)

        bo.do(ops.Delete(arrow))
        await expect(back).to_have_count(0)
        assert (await middle(there))[1] == pytest.approx(alone, abs=1)


async def test_a_new_note_that_follows_its_frame_into_the_trash_is_handed_back(
    browser, boards, cable
):
    async with whiteboard(boards) as (info, bo):
        ann = await Visitor.join(browser, boards.link(info, "participant", cable.url), "Ann")
        centre = await middle(shape(ann, "Box"))
        cable.unplug()
        await ann.page.mouse.dblclick(*centre)
        await write(ann, "Late")

        bo.do(ops.Delete(named(bo, "Box").id))
        await bo.synced()
        cable.plug()

        await expect(ann.page.locator(".notice textarea")).to_have_value("Late")


async def test_enter_labels_the_arrow_that_was_just_drawn(browser, boards):
    async with whiteboard(boards) as (info, bo):
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        await shape(ann, "One").click()
        await drag_onto(ann.page.locator("[data-handle=connect]"), shape(ann, "Two"))

        await ann.page.keyboard.press("Enter")

        await expect(ann.page.get_by_label("of the arrow")).to_be_focused()
        await ann.page.keyboard.type("causes\n")
        await until(lambda: named(bo, "causes"))
        assert named(bo, "causes").kind == "arrow"


@pytest.mark.parametrize("fate", ["moved", "deleted"])
async def test_a_drag_lands_as_shown_whatever_becomes_of_one_of_its_shapes(browser, boards, fate):
    async with whiteboard(boards) as (info, bo):
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        await shape(ann, "One").click()
        await shape(ann, "Two").click(modifiers=["Shift"])
        await hold(shape(ann, "Two"), 30, 20)

        one = named(bo, "One").id
        bo.do(ops.Delete(one) if fate == "deleted" else ops.Write(one, {"at": (-300, 0)}))
        bo.do(ops.Write(named(bo, "Box").id, {"title": "Heard"}))
        await shape(ann, "Heard").wait_for()
        await ann.page.mouse.up()

        await expect(ann.page.locator(".spoken")).to_contain_text("Moved")
        await until(lambda: named(bo, "Two").values["at"] != (200, 0))
        landed = {note.values["text"]: note.values["at"] for note in of_kind(bo, "note")}
        assert landed == {"Two": (230, 20)} | ({"One": (30, 20)} if fate == "moved" else {})


async def test_a_frame_that_is_moved_while_it_is_resized_keeps_its_notes(browser, boards):
    async with whiteboard(boards) as (info, bo):
        box = named(bo, "Box").id
        draw(bo, "note", box, "Inside", (10, 10), size=(100, 80))
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        await ann.page.get_by_text("Box").click()
        await hold(ann.page.locator("[data-handle=resize]"), 20, 0)

        bo.do(ops.Write(box, {"at": (-400, 160), "title": "Heard"}))
        await shape(ann, "Heard").wait_for()
        await ann.page.mouse.up()

        await until(lambda: named(bo, "Heard").values["size"] == (320, 200))
        assert named(bo, "Inside").parent == box


async def test_a_second_tab_takes_up_a_half_typed_note_and_keeps_its_box(browser, boards):
    async with whiteboard(boards) as (info, _):
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        await ann.press("Add a note")
        await ann.page.keyboard.type("Half")
        other = await Visitor.open(ann.page.context, ann.page.url)

        await other.page.locator(".typing textarea").fill("Half and")

        await expect(ann.page.locator(".typing")).to_have_count(0)
        await other.page.evaluate(DRAWN)
        await other.page.keyboard.type(" the rest\n")
        await expect(shape(ann, "Half and the rest")).to_be_visible()


async def test_of_two_frames_that_are_put_into_each_other_the_first_stays(browser, boards, cable):
    async with whiteboard(boards) as (info, bo):
        box = named(bo, "Box")
        small = draw(bo, "frame", box.parent, "Small", (400, 200), size=(100, 80))
        ann = await Visitor.join(browser, boards.link(info, "participant", cable.url), "Ann")
        await shape(ann, "Small").wait_for()
        cable.unplug()
        await drag(ann.page.get_by_text("Small"), -300, 0)
        await expect(ann.page.get_by_label("Frame in Box: Small")).to_be_visible()

        bo.do(ops.Write(box.id, {"place": bo.place(small), "at": (-50, -40)}))
        await bo.synced()
        cable.plug()

        await expect(ann.page.locator(".refused")).to_contain_text("“Small” was not saved")
        await expect(ann.page.get_by_label("Frame in Small: Box")).to_have_css(
            "translate", "350px 160px"
        )
        await expect(shape(ann, "Small")).to_have_css("translate", "400px 200px")
        await expect(ann.page.locator(".pages .tab")).to_have_text(["Ideas"])


async def test_no_cursor_points_at_a_note_that_will_be_anonymous(browser, boards):
    async with whiteboard(boards) as (info, bo):
        await bo.configure(show_authors=False)
        ann, sent = await Visitor.join(browser, boards.link(info, "participant"), "Ann"), []
        await ann.press("Add a note")
        await ann.page.keyboard.type("Unsigned")
        await bo.configure(show_authors=True)
        ann.page.on("websocket", lambda socket: socket.on("framesent", lambda it: sent.append(it)))
        await ann.page.reload()
        await ann.saved()

        await ann.page.locator(".typing textarea").hover()
        await ann.page.evaluate(SHARED)
        await ann.page.keyboard.press("Enter")

        await until(lambda: any("Unsigned" in frame for frame in sent))
        assert not any("canvas" in frame for frame in sent)


async def test_an_arrow_that_is_deleted_with_its_notes_comes_back_with_them(browser, boards):
    async with whiteboard(boards, anonymous=True) as (info, bo):
        bo.do(ops.Create("arrow", {"source": named(bo, "One").id, "target": named(bo, "Two").id}))
        ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
        await ann.page.get_by_label("Arrow from One").wait_for()

        await surface(ann).press("Control+a")
        await surface(ann).press("Delete")

        await until(lambda: len(bo.view().entities) == 1)
        for text in ("One", "Two"):
            [note] = [one for one in bo.view().deleted.values() if one.values.get("text") == text]
            bo.do(ops.Restore(note.id))
        assert of_kind(bo, "arrow")
