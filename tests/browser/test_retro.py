"""Two browsers and a Python client hold a whole retro: on `dotboard serve`, and in a host's app."""

import asyncio
import re
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
from playwright.async_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from dotboard.client import connect
from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity
from tests.browser.cable import cable_to
from tests.browser.chromium import Visitor
from tests.live import ServerProcess, new_board, serving, until

pytestmark = pytest.mark.asyncio(loop_scope="module")

MARKUP = "<img src=x onerror=document.title='broken'>"
PHONE = {
    "viewport": {"width": 390, "height": 844},
    "color_scheme": "dark",
    "service_workers": "allow",
}


async def test_a_whole_retro(browser, tmp_path):
    store = f"sqlite:///{tmp_path}/boards.db"
    info = new_board(store)
    async with AsyncExitStack() as stack:
        server = stack.enter_context(ServerProcess(store))
        cable = await stack.enter_async_context(cable_to(server.url))
        address = f"{server.url}/boards/{info['id']}"

        # Ann leads, and invites the others. Bo is on a phone, and Cy is a program.
        ann = await Visitor.join(browser, f"{address}#{info['invites']['facilitator']}", "Ann")
        await ann.press("Invite")
        await ann.press("Make a link for a participant")
        await expect(ann.dialog.get_by_role("button", name="Copy")).to_be_visible()
        link = await ann.dialog.get_by_role("textbox").input_value()
        await ann.press("Close")
        bos_link = link.replace(server.url, cable.url)
        bo = await Visitor.join(browser, bos_link, "Bo", **PHONE)
        cy = await stack.enter_async_context(connect(link, name="Cy"))
        await expect(ann.button("Who is here: 3")).to_be_visible()

        await collect(ann, bo, cy)
        bo = await group_with_bo_offline(ann, bo, cable, bos_link)
        await bo.status_is("Offline · 2 changes unsent")
        await expect(bo.card("Written on the train 🚆")).to_contain_text("Not sent yet")
        await resolve_the_conflict(ann, bo, cable)
        await vote_through_a_restart(ann, bo, cy, server)
        await discuss_and_export(ann, bo, cy)

        for visitor, base in ((ann, server.url), (bo, cable.url)):
            await expect(visitor.page).to_have_title("Sprint 12")
            assert all(url.startswith(base) and not url.endswith("/x") for url in visitor.requests)
        assert await bo.page.evaluate("document.documentElement.scrollWidth") == 390


async def test_a_whole_retro_on_postgresql_under_a_hosts_login(browser, postgres_url):
    def by_cookie(request, board_id, token):
        name = request.cookies.get("user")
        return name and Identity(name, "facilitator" if name == "Ann" else "participant", name)

    async def log_in(name, url, **options):
        profile = await browser.new_context(**options)
        await profile.add_cookies([{"name": "user", "value": name, "url": url}])
        return await Visitor.open(profile, f"{url}/retro/boards/s12")

    boards = BoardServer(postgres_url, authenticate=by_cookie)
    host = Starlette(routes=[Mount("/retro", boards)], lifespan=boards.lifespan)
    async with serving(host) as url, cable_to(url) as uplink, cable_to(uplink.url) as cable:
        await boards.create_board("Sprint 12", id="s12")
        ann, bo = await log_in("Ann", uplink.url), await log_in("Bo", cable.url, **PHONE)
        async with boards.open("s12", Identity("Cy", name="Cy")) as cy:
            await expect(ann.button("Who is here: 3")).to_be_visible()

            await collect(ann, bo, cy)
            bo = await group_with_bo_offline(ann, bo, cable, bo.page.url)
            # Only the host can say who is at this browser, so the board waits for it.
            await expect(bo.page.get_by_text("opens once the server answers")).to_be_visible()
            await resolve_the_conflict(ann, bo, cable)
            server = SimpleNamespace(kill=uplink.unplug, start=uplink.plug)
            await vote_through_a_restart(ann, bo, cy, server)
            await discuss_and_export(ann, bo, cy)


async def collect(ann, bo, cy):
    await ann.add("Start", "Pair on reviews")
    await bo.add("Stop", "Deploys are slow")
    cy.do(ops.CreateSticker("Flaky tests", cy.place("stop")))
    cy.do(ops.CreateSticker(MARKUP, cy.place("continue")))
    await asyncio.gather(cy.synced(), ann.saved(), bo.saved())
    await expect(ann.texts()).to_have_text(["Pair on reviews"])

    await ann.press("Reveal")
    await ann.press("Reveal stickers")

    await expect(bo.texts()).to_have_count(4)
    await expect(bo.column("continue")).to_have_text([MARKUP])
    await expect(bo.button("Edit: Pair on reviews")).to_have_count(0)


async def group_with_bo_offline(ann, bo, cable, link):
    await bo.kept_offline()
    cable.unplug(pages_too=True)
    await bo.status_is("Offline")
    await bo.edit("Deploys are slow", "Deploys take an hour")
    await bo.add("Start", "Written on the train 🚆")
    await bo.status_is("Offline · 2 changes unsent")
    profile = bo.page.context
    await bo.page.close()

    await ann.edit("Deploys are slow", "Deploys fail often")
    await ann.drag("Flaky tests", onto=ann.card("Deploys fail often"))
    await ann.edit("Untitled group", "The pipeline")
    await expect(ann.texts(".group > .cards")).to_have_text(["Deploys fail often", "Flaky tests"])

    return await Visitor.open(profile, link)


async def resolve_the_conflict(ann, bo, cable):
    cable.plug()
    await bo.saved()
    await expect(ann.column("start")).to_have_text(["Pair on reviews", "Written on the train 🚆"])
    for visitor in (ann, bo):
        await expect(visitor.texts(".variants")).to_have_count(2)
        shown = await visitor.texts(".variants").all_text_contents()
        assert sorted(shown) == ["Deploys fail often", "Deploys take an hour"]

    await bo.press("Resolve")
    await bo.dialog.get_by_label("Or write the merged text").fill("Deploys are slow and fail")
    await bo.press("Save")

    await expect(ann.texts(".group > .cards")).to_have_text(
        ["Deploys are slow and fail", "Flaky tests"]
    )


async def vote_through_a_restart(ann, bo, cy, server):
    await ann.press("Next: Vote")
    await ann.press("Timer")
    await ann.press("10 min")
    await expect(bo.page.get_by_role("timer")).to_have_text(re.compile(r"^\d+:\d\d$"))
    await expect(ann.button(re.compile(r"^Timer: \d+:\d\d$"))).to_be_visible()
    await bo.press("Vote for: The pipeline")
    await expect(ann.page.get_by_text("1 person has voted · 1 vote cast")).to_be_visible()

    server.kill()
    await bo.status_is("Offline")
    for text in ("The pipeline", "Pair on reviews", "Pair on reviews"):
        await bo.press(f"Vote for: {text}")
    await expect(bo.page.get_by_text("You have no votes left")).to_be_visible()
    await bo.press("Take a vote back from: Pair on reviews")
    await expect(bo.page.get_by_text("1 vote left")).to_be_visible()
    [markup] = cy.view().columns["continue"]
    cy.do(ops.Vote(markup.id))
    await asyncio.to_thread(server.start)

    await asyncio.gather(cy.synced(), bo.saved())
    await expect(ann.page.get_by_text("2 people have voted · 3 votes cast")).to_be_visible()


async def discuss_and_export(ann, bo, cy):
    await ann.press("Next: Discuss")
    await expect(bo.texts(".ranked > .cards > .card > .face")).to_have_text(
        ["The pipeline", MARKUP, "Pair on reviews", "Written on the train 🚆"]
    )
    await bo.page.get_by_label("Add an action").fill("Cache the build")
    await bo.page.get_by_label("Assignee").fill("Cy")
    await bo.press("Add")
    await ann.press("Next: Actions")
    await ann.page.get_by_label("Done: Cache the build").check()
    await until(lambda: any(action.done for action in cy.view().actions.values()))
    assert [(a.text, a.assignee) for a in cy.view().actions.values()] == [("Cache the build", "Cy")]
    assert [item.votes for item in cy.view().ranked()] == [2, 1, 0, 0]

    await ann.press("Export")
    async with ann.page.expect_download() as download:
        await ann.press("Markdown")
    file = await download.value
    assert file.suggested_filename == "Sprint 12.md"
    assert "Deploys are slow and fail" in (await file.path()).read_text(encoding="utf-8")
