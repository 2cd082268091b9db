"""Walks through every screen of the page, and calls `look(visitor, name)` at each."""

import io
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import date, timedelta

from PIL import Image, ImageDraw
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.server import Identity
from examples.planning_poker import POKER
from tests.browser.chromium import Visitor

STICKERS = [
    ("start", "green", "Pair on the first review of every large change"),
    ("start", "green", "Write the release notes as we merge, not on the last day"),
    ("start", "yellow", "A quiet morning with no meetings, once a week 🎧"),
    ("stop", "pink", "Deploys take an hour, so we batch them and they get risky"),
    ("stop", "orange", "Rerunning flaky tests until they pass"),
    ("stop", "pink", "Adding work in the middle of the sprint"),
    ("continue", "blue", "Friday demos. Support loves seeing what is coming"),
    ("continue", "purple", "Blameless write-ups: https://wiki.example/incidents"),
    ("continue", "blue", "Friday demos with the support team 🎉"),
]
CARDS = [
    ("backlog", "Export invoices as PDF", {"color": "blue", "labels": ["billing"]}),
    ("backlog", "Dark mode for the admin area", {"color": "purple", "labels": ["design", "web"]}),
    ("backlog", "Retire the old search endpoint", {}),
    (
        "todo",
        "Rate-limit the sign-up form",
        {"color": "pink", "assignee": "Cy", "labels": ["security"]},
    ),
    ("todo", "Chart the weekly sign-ups", {"color": "blue", "labels": ["design"]}),
    ("doing", "Move sessions to the new cache", {"assignee": "Bo", "blocked": True}),
    (
        "doing",
        "Fix the checkout total for mixed currencies",
        {"color": "pink", "assignee": "Ann", "labels": ["billing", "bug"]},
    ),
    ("done", "Upgrade the database", {"color": "green", "assignee": "Cy"}),
]


def chart():
    """A picture of a bar chart, as a PNG."""
    image, data = Image.new("RGB", (560, 224), "#e4e2fb"), io.BytesIO()
    for at, height in enumerate((50, 80, 66, 110, 96, 140, 172)):
        box = 50 + at * 68, 200 - height, 96 + at * 68, 200
        ImageDraw.Draw(image).rounded_rectangle(box, 6, "#6d66e8")
    image.save(data, "PNG")
    return data.getvalue()


@asynccontextmanager
async def team(profile, boards, url, title, **settings):
    """Ann owns a new board in the browser, and Bo and Cy lead it with her from Python."""
    info = await boards.create_board(title, **settings)
    async with AsyncExitStack() as stack:
        bo, cy = [
            await stack.enter_async_context(boards.open(info.id, Identity(n, "facilitator", n)))
            for n in ("Bo", "Cy")
        ]
        await profile.add_init_script("localStorage['dotboard-page 1 name'] = 'Ann'")
        ann = await Visitor.open(profile, f"{url}/boards/{info.id}#{info.invites['owner']}")
        await expect(ann.button("Who is here: 3")).to_be_visible()
        yield ann, bo, cy


async def dialogs(ann, look, **openers):
    for name, opener in openers.items():
        await ann.press(opener)
        await look(ann, name)
        await ann.press("Close")


async def retro(profile, boards, url, look):
    last = await boards.create_board("Sprint 11 retro", secret_ballot=True)
    async with boards.open(last.id, Identity("Bo", "owner")) as bo:
        bo.do(ops.CreateAction("Write down how a release is made", "Bo"))
    async with team(profile, boards, url, "Sprint 12 retro", like=last.id) as (ann, bo, cy):
        ids = [bo.do(ops.CreateSticker(t, bo.place(c), color)).id for c, color, t in STICKERS]
        bo.set_presence({"done": "collect"})
        await ann.add("Start", "Ask support what hurts before we plan")
        await look(ann, "collect")

        await bo.set_phase("group")
        group = bo.do(ops.CreateGroup("A slow pipeline", bo.place("stop", before=ids[3]))).id
        bo.do(ops.Together([ops.SetGroup(id, group) for id in ids[3:5]]))
        bo.do(ops.Delete(ids[1]))
        await expect(ann.card("A slow pipeline")).to_be_visible()
        await ann.page.locator("main").focus()
        await look(ann, "group")
        await ann.press("Suggest groups")
        await expect(ann.button("Group: ")).to_be_visible()
        await look(ann, "suggestions")
        await ann.press("Close")
        await dialogs(ann, look, edit="Edit: Adding work", trash="Trash", timer="Timer")

        await bo.set_phase("vote")
        await bo.start_timer(180)
        await cy.synced()
        for voter, targets in ((bo, [group, ids[0], ids[6]]), (cy, [group, group, ids[2]])):
            for target in targets:
                voter.do(ops.Vote(target))
        for text in ("A slow pipeline", "Pair on the first"):
            await ann.press(f"Vote for: {text}")
        await expect(ann.page.get_by_text("8 votes cast")).to_be_visible()
        await look(ann, "vote")

        await discussion(ann, bo, cy, group, look)
        await bo.set_phase("actions")
        bo.do(ops.CreateAction("Set up a rota for paired reviews", "Ann"))
        bo.do(ops.SetDone("carried:1", True))
        await expect(ann.page.get_by_text("1 of 3 done")).to_be_visible()
        await look(ann, "actions")
        await dialogs(ann, look, talk="Open: A slow", export="Export", next="Next board")
        await dialogs(ann, look, settings="Settings", invites="Invite", people="Who is here")
        await ann.press("Search")
        await ann.page.keyboard.type("depl")
        await expect(ann.dialog.locator("mark").first).to_be_visible()
        await look(ann, "search")


async def discussion(ann, bo, cy, group, look):
    await bo.set_phase("discuss")
    notes = "Images take most of the hour.\nThe flaky tests all wait on the clock."
    bo.do(ops.Splice(group, "notes", 0, 0, notes))
    sticker = bo.view().groups[group].stickers[1].id
    bo.do(ops.Splice(sticker, "notes", 0, 0, "Three of them, all in billing."))
    bo.set_caret(bo.anchor(group, "notes", len(notes)))
    for board, emoji in ((bo, "👍"), (cy, "👍"), (cy, "👀")):
        board.do(ops.Create("reaction", {"on": group, "emoji": emoji}))
    cy.do(ops.Create("comment", {"on": group, "text": "It was twenty minutes in spring."}))
    action = {"text": "Cache the build between deploys", "assignee": "Cy", "about": group}
    bo.do(ops.Create("action", action))
    for shown in (ann.page.locator(".caret"), ann.card("in spring"), ann.card("Cache the build")):
        await expect(shown).to_be_attached()
    await look(ann, "discuss")


async def kanban(profile, boards, url, look):
    columns = {"backlog": "Backlog", "todo": "To do", "doing": "Doing", "done": "Done"}
    settings = {"mode": "kanban", "columns": columns, "column_limits": {"doing": 2}}
    async with team(profile, boards, url, "Platform team", **settings) as them:
        ann, bo, _ = them
        ids = [
            bo.do(ops.Create("card", {"title": title, "place": bo.place(column), **more})).id
            for column, title, more in CARDS
        ]
        bo.do(ops.Splice(ids[5], "description", 0, 0, "See https://wiki.example/cache first."))
        bo.do(ops.Vote(ids[0]))
        bo.do(ops.Create("comment", {"on": ids[5], "text": "Waiting for the new cluster."}))
        for at, days in ((3, 6), (5, 2), (6, -1)):
            bo.do(ops.Write(ids[at], {"due": date.today() + timedelta(days)}))
        for text, done in (
            ("Size the cluster", True),
            ("Write to both", True),
            ("Switch over", False),
        ):
            bo.do(ops.Create("item", {"text": text, "done": done, "place": bo.place(ids[5])}))
        for card, name, data in ((ids[5], "sizes.csv", b"1,2"), (ids[4], "chart.png", chart())):
            bo.do(ops.Create("attachment", {"on": card, "file": await bo.upload(data, name=name)}))
        await expect(ann.page.locator(".cover img")).to_have_js_property("naturalWidth", 560)
        await look(ann, "kanban")
        await ann.press("Edit: Move sessions")
        await expect(ann.dialog).to_contain_text("Bo added this to Doing")
        await look(ann, "card")
        for name in ("Close", "History", "Bo added “Switch over”"):
            await ann.press(name)
        await expect(ann.button("Restore this version")).to_be_visible()
        await look(ann, "history")
        await ann.page.goto(url)
        await expect(ann.page.get_by_text("Platform team")).to_be_visible()
        await look(ann, "home")


async def other_types(profile, boards, url, look):
    async with team(profile, boards, url, "Ideas", mode="open") as (ann, bo, _):
        for column, color, text in STICKERS[::2]:
            id = bo.do(ops.CreateSticker(text, bo.place(column), color)).id
        bo.do(ops.Vote(id))
        await expect(ann.texts()).to_have_count(5)
        await look(ann, "open")

    async with team(profile, boards, url, "Poker", schema=POKER, columns=["Stories"]) as them:
        ann, bo, _ = them
        for _, title, _ in CARDS[:3]:
            story = bo.do(ops.Create("story", {"title": title, "place": bo.place("Stories")})).id
            bo.do(ops.Create("estimate", {"story": story, "points": "5"}))
        await ann.press("Edit: Export invoices")
        await ann.press("Add an estimate")
        await look(ann, "form")
        await ann.dialog.get_by_label("Points").select_option("8")
        await ann.page.get_by_role("button", name="Add", exact=True).last.click()
        await expect(ann.page.locator("dialog .remark")).to_have_count(1)
        for story in bo.view().columns["Stories"]:
            bo.do(ops.Write(story.id, {"revealed": True}))
        await expect(ann.page.locator("dialog .remark")).to_have_count(2)
        await look(ann, "poker")


def sketch(board):
    """Two frames of notes with arrows between them. Gives the page, and the notes' ids."""

    def add(kind, parent, at, **values):
        return board.do(ops.Create(kind, {"place": board.place(parent), "at": at, **values})).id

    page = board.do(ops.Create("page", {"name": "Causes"})).id
    board.do(ops.Create("page", {"name": "Next quarter"}))
    now = add("frame", page, (0, 0), title="Today", size=(500, 400))
    then = add("frame", page, (620, 0), title="What we could try", size=(440, 400))
    notes = [
        add("note", parent, at, color=color, text=text)
        for parent, at, color, text in [
            (now, (30, 30), "orange", "Flaky tests are rerun until they pass"),
            (now, (290, 60), "pink", "A deploy takes an hour"),
            (now, (40, 230), "yellow", "Reviews wait for days"),
            (now, (290, 250), "pink", "So we batch changes, and releases get risky"),
            (then, (30, 40), "green", "Cache the build, and run the tests in parallel"),
            (then, (230, 130), "blue", "Ship behind flags"),
            (then, (30, 250), "green", "Release every day"),
        ]
    ]
    for source, target, label in [(0, 1, ""), (1, 3, ""), (2, 3, ""), (1, 4, "first"), (3, 6, "")]:
        ends = {"source": notes[source], "target": notes[target]}
        board.do(ops.Create("arrow", {**ends, "label": label}))
    board.do(ops.Create("comment", {"on": notes[4], "text": "This saved us half the time before."}))
    return page, notes


async def whiteboard(profile, boards, url, look):
    async with team(profile, boards, url, "Faster releases", mode="whiteboard") as (ann, bo, cy):
        await expect(ann.page.get_by_text("Nothing here yet")).to_be_visible()
        await look(ann, "empty-whiteboard")
        page, _ = sketch(bo)
        bo.set_presence({"canvas": {"page": page, "at": [900, 310]}})
        cy.set_presence({"canvas": {"page": page, "at": [170, 180]}})
        await bo.synced()
        await ann.page.reload()
        await expect(ann.page.locator(".cursor")).to_have_count(2)
        await ann.page.get_by_text("Ship behind flags").click()
        await expect(ann.button("Colour it blue")).to_be_visible()
        await look(ann, "whiteboard")
        await ann.press("Edit the text")
        await look(ann, "whiteboard-typing")
        await ann.page.keyboard.press("Escape")
        await dialogs(ann, look, note="Edit all fields")


async def access(profile, boards, url, look):
    info = await boards.create_board("Sprint 12 retro")
    link = f"{url}/boards/{info.id}#"
    for name in ("Bo", "Eve"):
        guest = await Visitor.join(profile.browser, link + info.invites["participant"], name)
    ann = await Visitor.open(profile, link + info.invites["owner"])
    await ann.give_name("Ann")
    await ann.press("Settings")
    await ann.dialog.get_by_label("Show who wrote what").check()
    await ann.press("Save")
    await expect(guest.page.get_by_text("Authors are now shown")).to_be_visible()
    await look(guest, "authors-shown")

    await ann.press("Invite")
    await ann.press("Renew the participant link")
    await ann.dialog.get_by_label("Bo").check()
    await look(ann, "renew")
    for name in ("Cancel", "Close", "Who is here", "Change the access of Eve", "Shut out…"):
        await ann.press(name)
    await look(ann, "shutting-out")
    await ann.press("Shut out")
    await expect(ann.dialog).to_contain_text("A new link")
    await look(ann, "fresh-link")

    for name in ("Close", "Close", "Start a new board", "Start the board"):
        await ann.press(name)
    await expect(ann.dialog).to_contain_text("Invite people")
    await ann.page.goto(link + info.invites["viewer"])
    await expect(ann.page.get_by_role("link", name="Go to the next board")).to_be_visible()
    await look(ann, "ways-on")
    await ann.page.goto(f"{link}me?token=t&secret=s&name=Ann")
    await expect(ann.page.get_by_role("alert")).to_be_visible()
    await look(ann, "personal-link")

    await ann.page.goto(url)
    await ann.press("Remove from this list: Sprint 12")
    await look(ann, "remove")


async def trouble(profile, boards, url, look):
    info = await boards.create_board("Sprint 12 retro")
    ann = await Visitor.open(profile, url)
    await expect(ann.page.get_by_text("No boards here yet")).to_be_visible()
    await look(ann, "no-boards")
    await ann.page.goto(f"{url}/boards/{info.id}#{info.invites['participant']}")
    await expect(ann.page.get_by_label("Your name")).to_be_visible()
    await look(ann, "join")
    await ann.give_name("Ann")
    async with boards.open(info.id, Identity("bo", "owner", "Bo")) as bo:
        await bo.set_phase("group")
        await ann.add("Start", "Slow deploys")
        await ann.saved()
        await bo.synced()
        [id] = bo.view().stickers
        bo.do(ops.EditText(id, "Deploys take an hour"), replacing=[])
        await ann.press("Resolve")
        await look(ann, "resolve")
        await ann.press("Close")
        await profile.set_offline(True)
        await ann.add("Stop", "Written on the train")
        await ann.composer("Continue").fill("Half a thought")
        await bo.set_phase("vote")
        await profile.set_offline(False)
        await expect(ann.page.locator(".refused")).to_be_visible()
        await look(ann, "refused")
        await bo.revoke_invites("participant")
        await expect(ann.page.get_by_text("closed to you")).to_be_visible()
        unsaved = "Written on the train\n\nHalf a thought"
        await expect(ann.page.get_by_role("textbox")).to_have_value(unsaved)
        await look(ann, "shut-out")


TOURS = [retro, kanban, whiteboard, other_types, access, trouble]
