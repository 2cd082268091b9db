"""The page loads in an outage, and a new release replaces the one that the browser has kept."""

import shutil

import pytest
import pytest_asyncio
from playwright.async_api import expect
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route

from dotboard.server import BoardServer, Identity
from dotboard.web import routes
from tests.browser.cable import cable_to
from tests.browser.chromium import Visitor
from tests.browser.stickers import add, id_of
from tests.live import serving

pytestmark = pytest.mark.asyncio(loop_scope="module")


class Proxy:
    """It gives `answer` to every HTTP request in place of the app, while that is set."""

    def __init__(self, app):
        self.app, self.answer = app, None

    async def __call__(self, scope, receive, send):
        passes = scope["type"] != "http" or scope["path"] == "/login" or not self.answer
        await (self.app if passes else self.answer)(scope, receive, send)


@pytest_asyncio.fixture(loop_scope="module")
async def ann(browser, boards, info, bo, cable):
    link = boards.link(info, "participant", cable.url)
    return await Visitor.join(browser, link, "Ann", service_workers="allow")


async def test_a_reload_in_an_outage_opens_the_board_and_it_takes_work(ann, bo, cable):
    add(bo, "From before")
    await expect(ann.card("From before")).to_be_visible()
    await ann.kept_offline()
    cable.unplug(pages_too=True)
    await (await ann.page.context.new_cdp_session(ann.page)).send("Network.clearBrowserCache")

    await ann.page.reload()

    await expect(ann.card("From before")).to_be_visible()
    await ann.add("Stop", "Written in the outage")
    await ann.status_is("Offline · 1 change unsent")
    cable.plug()
    await id_of(bo, "Written in the outage")


async def test_a_new_release_replaces_every_module_at_the_next_load(
    ann, cable, tmp_path, monkeypatch
):
    await ann.kept_offline()
    newer = shutil.copytree(routes._STATIC, tmp_path / "static")
    for name in ("page/main.js", "client/values.js"):
        with (newer / name).open("a") as module:
            module.write("globalThis.renewed = (globalThis.renewed ?? 0) + 1;")
    monkeypatch.setattr(routes, "_STATIC", newer)

    await ann.page.reload()
    await ann.saved()
    assert await ann.page.evaluate("globalThis.renewed") == 2

    await ann.kept_offline()
    cable.unplug(pages_too=True)
    await ann.page.reload()
    await ann.status_is("Offline")
    assert await ann.page.evaluate("globalThis.renewed") == 2


async def test_the_page_loads_nothing_from_an_address_that_0_2_had_cached(ann):
    loaded = await ann.page.evaluate(
        """performance.getEntriesByType("resource")
          .filter(({ initiatorType }) => initiatorType !== "fetch").map(({ name }) => name)"""
    )

    files = [url.partition("/static/")[2] for url in loaded if "/static/" in url]
    release = routes._release(routes._STATIC, True, True).id
    assert f"{release}/client/board.js" in files
    assert [name for name in files if not name.startswith(f"{release}/")] == []


async def test_under_a_host_the_worker_leaves_its_pages_and_its_login_alone(browser):
    def by_cookie(request, board_id, token):
        return Identity("ann", "owner", "Ann") if "user" in request.cookies else None

    boards = BoardServer("memory://", authenticate=by_cookie)
    own = ["/login", "/team/boards/b/report", "/team/boards/list"]
    pages = [Route(path, lambda request: HTMLResponse("<title>Host</title>")) for path in own]
    proxy = Proxy(Starlette(routes=[*pages, Mount("/team", boards)], lifespan=boards.lifespan))
    async with serving(proxy) as url, cable_to(url) as cable:
        await boards.create_board("Sprint 12", id="b")
        profile, address = await browser.new_context(), f"{cable.url}/team/boards/b"
        await profile.add_cookies([{"name": "user", "value": "ann", "url": cable.url}])
        ann = await Visitor.open(profile, address)
        await ann.add("Start", "Private words")
        await ann.saved()
        kept = await ann.kept_offline()
        assert set(kept) <= routes._release(routes._STATIC, False, False).files.keys()
        assert [cookie["name"] for cookie in await profile.cookies()] == ["user"]

        await ann.page.goto(f"{cable.url}/team/boards/list")
        assert await ann.page.evaluate("navigator.serviceWorker.controller") is None
        proxy.answer = RedirectResponse("/login")
        await ann.page.goto(address)
        await expect(ann.page).to_have_title("Host")

        proxy.answer = Response("Down", 502)
        cable.unplug()
        assert (await ann.page.goto(f"{address}/report")).status == 502
        await ann.page.goto(address)
        await expect(ann.page.get_by_text("opens once the server answers")).to_be_visible()
        await expect(ann.texts()).to_have_count(0)  # nobody can check the login now
        cable.plug()
        await expect(ann.card("Private words")).to_be_visible()
