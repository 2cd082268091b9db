"""A board that is removed from the list, or cleared at a logout, does not come back."""

import pytest
from playwright.async_api import expect

from tests.browser.chromium import Visitor, chromium

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def remove_from_the_list(visitor):
    await visitor.press("Remove from this list")
    await visitor.press("Remove")
    await expect(visitor.page.get_by_text("No boards here yet")).to_be_visible()


async def log_out(visitor):
    await visitor.page.evaluate("localStorage.clear()")


either_way = pytest.mark.parametrize("forget", [remove_from_the_list, log_out])


async def work_as_the_owner(browser, link):
    olga = await Visitor.join(browser, link, "Olga")
    await olga.add("Start", "Private words")
    await olga.composer("Stop").fill("Half typed")
    await olga.saved()
    return olga


async def holds_nothing(visitor, info):
    """A page that loads restores what it takes for the losses of a crash, so look after a load."""
    await visitor.page.reload()
    await expect(visitor.page.get_by_text("does not open the board")).to_be_visible()
    stored = await visitor.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    traces = (info.id, info.invites["owner"], "Private words", "Half typed")
    assert [trace for trace in traces if trace in stored] == []


@either_way
async def test_back_does_not_open_it(browser, boards, info, forget):
    olga = await work_as_the_owner(browser, boards.link(info, "owner"))
    await olga.page.get_by_role("link", name="Your boards").click()
    await expect(olga.page.get_by_role("link")).to_have_text("Sprint 12")

    await forget(olga)
    await olga.page.go_back()

    await expect(olga.page.get_by_text("does not open the board")).to_be_visible()
    await holds_nothing(olga, info)


@either_way
async def test_an_open_tab_closes_it_and_its_link_still_works(browser, boards, info, forget):
    olga = await work_as_the_owner(browser, boards.link(info, "owner"))
    home = await Visitor.open(olga.page.context, boards.url)
    await expect(home.page.get_by_role("link")).to_have_text("Sprint 12")

    await forget(home)

    await expect(olga.page.get_by_text("has forgotten the board")).to_be_visible()
    await holds_nothing(olga, info)
    await home.page.evaluate("localStorage['dotboard-page 1 name'] = 'Olga'")
    await home.page.goto(boards.link(info, "owner"))
    await home.saved()
    await expect(home.texts()).to_have_count(0)  # the private sticker is the former user's


@either_way
async def test_the_back_forward_cache_does_not_show_it(boards, info, cable, forget):
    async with chromium(ignore_default_args=["--disable-back-forward-cache"]) as browser:
        olga = await work_as_the_owner(browser, boards.link(info, "owner", cable.url))
        await olga.page.get_by_role("link", name="Your boards").click()
        await expect(olga.page.get_by_role("link")).to_have_text("Sprint 12")
        await forget(olga)
        tab = await olga.page.context.new_cdp_session(olga.page)

        async def evaluate(
            expression,
        ):  # Playwright loses track of a page that comes from the cache
            return (await tab.send("Runtime.evaluate", {"expression": expression}))["result"][
                "value"
            ]

        await olga.page.evaluate("history.back()")
        await olga.page.wait_for_url("**/boards/*", wait_until="commit")

        # A page that was loaded anew would ask for an invite instead.
        assert "has forgotten the board" in await evaluate("document.body.innerText")
        assert await evaluate("document.title") == "dotboard"
        assert info.id not in await evaluate("JSON.stringify(localStorage)")
