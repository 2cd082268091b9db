"""The cookie that keeps a browser's links when Safari deletes its storage."""

from contextlib import asynccontextmanager

import httpx
import pytest
from playwright.async_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from dotboard.server import BoardServer
from tests.browser.chromium import Visitor
from tests.live import serving

pytestmark = pytest.mark.asyncio(loop_scope="module")

SITE = "https://boards.example"
OWN = {"Origin": SITE, "Sec-Fetch-Site": "same-origin"}
UNTIL_SAVED = """async (wanted) => {
  for (;;) {
    const text = await (await fetch("/saved/links", { method: "POST" })).text();
    const links = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
    if (wanted ? links.includes(wanted) : !links) return;
  }
}"""


async def stay_away_for_a_week(visitor, url):
    """Do as Safari does: delete all that scripts have stored, their cookies too."""
    profile = visitor.page.context
    await visitor.page.close()
    later = Visitor(await profile.new_page())
    session = await profile.new_cdp_session(later.page)
    kinds = "local_storage,indexeddb,service_workers,cache_storage"
    await session.send("Storage.clearDataForOrigin", {"origin": url, "storageTypes": kinds})
    for cookie in await profile.cookies():
        if not cookie["httpOnly"]:
            await profile.clear_cookies(name=cookie["name"])
    await later.page.goto(f"{url}/static/dotboard.js")
    assert await later.page.evaluate("localStorage.length") == 0
    await later.page.goto(url)
    return later


async def test_an_owner_who_was_away_has_the_board_and_is_the_same_person(browser, boards, info):
    olga = await Visitor.join(browser, boards.link(info, "owner"), "Ölga")
    await olga.add("Start", "Private words")
    await olga.saved()
    await olga.page.evaluate(UNTIL_SAVED, info.id)

    olga = await stay_away_for_a_week(olga, boards.url)

    await expect(olga.page.locator(".visit")).to_contain_text("Owner")
    await olga.page.get_by_role("link", name="Sprint 12").click()
    await expect(olga.card("Private words")).to_be_visible()
    await expect(olga.button("Who is here")).to_have_attribute("title", "Ölga")
    await expect(olga.button("Settings")).to_be_visible()


async def test_a_link_that_0_2_stored_is_kept_too(browser, boards, info):
    olga = await Visitor.open(await browser.new_context(), f"{boards.url}/static/dotboard.js")
    visit = {"title": "Sprint 12", "type": "retro", "role": "owner", "atMs": 1}
    await olga.page.evaluate(
        "([key, visit]) => localStorage.setItem(key, JSON.stringify(visit))",
        [f"dotboard-page 1 board /boards/{info.id}", visit | {"tokens": dict(info.invites)}],
    )
    await olga.page.goto(boards.url)
    await olga.page.evaluate(UNTIL_SAVED, info.id)

    olga = await stay_away_for_a_week(olga, boards.url)

    await olga.page.get_by_role("link", name="Sprint 12").click()
    await olga.give_name("Olga")
    await expect(olga.button("Settings")).to_be_visible()


@pytest.mark.parametrize("how", ["remove", "log out", "log out, and tell the server"])
async def test_what_was_forgotten_does_not_come_back(browser, boards, info, how):
    olga = await Visitor.join(browser, boards.link(info, "owner"), "Olga", service_workers="allow")
    await olga.page.evaluate(UNTIL_SAVED, info.id)
    await olga.kept_offline()
    await olga.page.goto(boards.url)
    await expect(olga.page.get_by_role("link")).to_have_text("Sprint 12")

    if how == "remove":
        await olga.press("Remove from this list")
        await olga.press("Remove")
        await expect(olga.page.get_by_text("No boards here yet")).to_be_visible()
        assert await olga.page.evaluate("navigator.serviceWorker.getRegistrations()") == []
    else:
        await olga.page.goto(f"{boards.url}/static/dotboard.js")  # it stands for a host's page
        await olga.page.evaluate("localStorage.clear()")
        if how == "log out":
            await olga.page.goto(boards.url)
        else:
            await olga.page.evaluate("fetch('/saved/links', { method: 'DELETE' }).then(() => {})")
        await olga.page.evaluate(UNTIL_SAVED, "")

    assert not [one for one in await olga.page.context.cookies() if "links" in one["name"]]
    olga = await stay_away_for_a_week(olga, boards.url)
    await expect(olga.page.get_by_text("No boards here yet")).to_be_visible()


async def test_of_more_boards_than_fit_the_owned_and_the_latest_are_kept(browser, boards):
    olga = await Visitor.open(await browser.new_context(), f"{boards.url}/static/dotboard.js")
    await olga.page.evaluate(
        """() => {
          for (let n = 0; n < 60; n++) {
            const role = n ? "participant" : "owner";
            const tokens = { [role]: "t".repeat(32) };
            const visit = { title: `Sprint ${n}`, type: "retro", role, tokens, atMs: n + 1 };
            const key = `dotboard-page 1 board /boards/${String(n).padStart(12, "0")}`;
            localStorage[key] = JSON.stringify({ ...visit, secret: "s".repeat(32) });
          }
        }"""
    )
    await olga.page.goto(boards.url)
    await olga.page.evaluate(UNTIL_SAVED, "Sprint 59")

    olga = await stay_away_for_a_week(olga, boards.url)

    await expect(olga.page.get_by_role("link").last).to_have_text("Sprint 0")
    titles = await olga.page.get_by_role("link").all_text_contents()
    assert titles[:19] == [f"Sprint {n}" for n in range(59, 40, -1)]


async def test_servers_on_one_host_keep_their_own_links(browser, boards):
    teams, top = BoardServer("memory://"), BoardServer("memory://")

    @asynccontextmanager
    async def both(app):
        async with teams.lifespan(app), top.lifespan(app):
            yield

    host = Starlette(routes=[Mount("/team", teams), Mount("/", top)], lifespan=both)
    async with serving(host) as url:
        info = await teams.create_board("Under a prefix")
        olga = await Visitor.join(browser, boards.link(info, "owner", f"{url}/team"), "Olga")
        await olga.page.evaluate(UNTIL_SAVED.replace("/saved", "/team/saved"), info.id)
        info = await top.create_board("At the top")
        await olga.page.goto(boards.link(info, "owner", url))
        await olga.page.evaluate(UNTIL_SAVED, info.id)
        await olga.page.goto(boards.url)  # It has another port, and cookies know no ports.
        await olga.page.evaluate(UNTIL_SAVED, "")

        olga = await stay_away_for_a_week(olga, url)

        await expect(olga.page.locator("main")).to_contain_text("At the top")
        await olga.page.goto(f"{url}/team/")
        await expect(olga.page.locator("main")).to_contain_text("Under a prefix")


def client_of(boards):
    return httpx.AsyncClient(transport=httpx.ASGITransport(boards), base_url=SITE)


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "https://other.example"},
        {"Origin": "https://other.example", "Sec-Fetch-Site": "cross-site"},
        {"Origin": "https://wiki.boards.example", "Sec-Fetch-Site": "same-site"},
    ],
)
async def test_another_site_can_neither_read_nor_change_the_cookie(headers):
    async with client_of(BoardServer("memory://", origins=["*"])) as client:
        await client.put("/saved/links", headers=OWN | {"Dotboard-Links": "mine"})

        for method in ("POST", "PUT", "DELETE"):
            asked = headers | {"Dotboard-Links": "theirs"}
            assert (await client.request(method, "/saved/links", headers=asked)).status_code == 403

        assert (await client.post("/saved/links", headers=OWN)).text == "mine"


async def test_the_cookie_is_out_of_scripts_reach_and_a_planted_one_counts_for_nothing():
    boards = BoardServer("memory://")
    async with client_of(boards) as ann, client_of(boards) as eve:
        saved = await eve.put("/saved/links", headers=OWN | {"Dotboard-Links": "eves"})
        for cookie in saved.headers.get_list("set-cookie"):
            assert {"HttpOnly", "SameSite=strict", "Secure"} <= set(cookie.split("; "))
        planted = f"dotboard-links={eve.cookies['dotboard-links']}"
        planted += f"; dotboard-key={eve.cookies['__Host-dotboard-key']}"

        assert (await ann.post("/saved/links", headers=OWN | {"Cookie": planted})).text == ""
        for links in ("", "a; Domain=example", "a" * 3_801):
            refused = await ann.put("/saved/links", headers=OWN | {"Dotboard-Links": links})
            assert refused.status_code == 400
