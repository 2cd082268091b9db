"""Two people play a round of planning poker through an outage. Ann is in either browser."""

import csv
import io
from asyncio import to_thread

import pytest
from playwright.async_api import expect

from examples.planning_poker import POKER
from tests.browser.chromium import KEPT_OFFLINE, Visitor
from tests.browser.firefox import firefox

pytestmark = pytest.mark.asyncio(loop_scope="module")

EDITABLE = 'dialog [aria-label="Edit: Estimate"]:not([hidden])'


class InChromium:
    def __init__(self, browser):
        self.browser = browser

    async def join(self, link):
        self.tab = await Visitor.join(self.browser, link, "Ann", service_workers="allow")
        await self.tab.kept_offline()

    async def reload(self):
        await self.tab.page.reload()

    async def press(self, name):
        await self.tab.press(name)

    async def estimate(self, points):
        await estimate(self.tab, points)

    async def sees(self, text):
        await expect(self.tab.page.locator("body")).to_contain_text(text)

    async def may_edit(self, count):
        await expect(self.tab.page.locator(EDITABLE)).to_have_count(count)


class InFirefox:
    def __init__(self, fox):
        self.fox = fox

    async def join(self, link):
        await to_thread(self.fox.driver.navigate, link)
        await to_thread(lambda: self.fox.find("//input").send_keys("Ann"))
        await self.press("Join")
        script = f"({KEPT_OFFLINE})().then(arguments[0])"
        await to_thread(self.fox.driver.execute_async_script, script, sandbox=None)

    async def reload(self):
        """Marionette's `refresh` is a forced reload, which passes the service worker by."""
        await to_thread(lambda: self.fox.driver.navigate(self.fox.driver.get_url()))

    async def press(self, name):
        await to_thread(self.fox.press, name)

    async def estimate(self, points):
        await self.press("Add an estimate")
        await to_thread(lambda: self.fox.find("//dialog//select").send_keys(points))
        await self.press("Add")

    async def sees(self, text):
        await to_thread(self.fox.sees, text)

    async def may_edit(self, count):
        find = self.fox.driver.find_elements
        await to_thread(self.fox.until, lambda: len(find("css selector", EDITABLE)) == count)


@pytest.fixture(params=["Chromium", "Firefox"])
def ann(request, browser, tmp_path):
    if request.param == "Chromium":
        yield InChromium(browser)
    else:
        with firefox(tmp_path) as fox:
            yield InFirefox(fox)


async def estimate(visitor, points):
    await visitor.press("Add an estimate")
    await visitor.dialog.get_by_label("Points").select_option(points)
    await visitor.dialog.get_by_role("button", name="Add", exact=True).click()


async def test_a_whole_round(browser, boards, cable, ann):
    info = await boards.create_board("Poker", schema=POKER, columns=["Stories"])
    bo = await Visitor.join(browser, boards.link(info, "facilitator"), "Bo")
    await bo.page.get_by_label("Add a story to Stories").press_sequentially("Login\n")
    await ann.join(boards.link(info, "participant", cable.url))
    await ann.sees("Login")

    cable.unplug(pages_too=True)
    await ann.reload()
    await ann.press("Open: Login")
    await ann.estimate("8")
    await ann.sees("1 change unsent")
    await bo.press("Edit: Login")
    await estimate(bo, "3")
    cable.plug()
    await ann.sees("Saved")

    # Until the reveal each has only their own estimate, which is marked, and may still change it.
    estimates, locks = (bo.page.locator(f"dialog {css}") for css in (".remark", "[data-look=lock]"))
    await ann.sees("Restricted")
    await expect(locks).to_have_count(1)
    await expect(estimates).to_contain_text(["Points: 3"])
    await ann.may_edit(1)
    await expect(bo.button("Add an estimate")).to_be_hidden()
    await bo.dialog.get_by_label("Revealed").check()
    await bo.press("Save")

    await ann.sees("Points: 3")
    await ann.may_edit(0)
    await bo.press("Edit: Login")
    await expect(estimates).to_have_count(2)
    await expect(locks).to_have_count(0)
    await expect(bo.dialog.locator(".activity")).to_contain_text("An estimate came into view")
    await expect(bo.dialog.locator(".activity")).to_contain_text("Bo added an estimate")
    await bo.dialog.get_by_label("Agreed").select_option("5")
    await bo.press("Save")
    await ann.sees("Agreed: 5")

    await bo.press("Export")
    summary = await bo.dialog.get_by_label("Summary").input_value()
    assert "  - Estimate (Points: 8 · by Ann)" in summary
    rows = csv.DictReader(io.StringIO(await bo.download("CSV")))
    assert sorted((row["On"], row["Author"], row["Details"]) for row in rows) == [
        ("", "", "Revealed · Agreed: 5"),
        ("Login", "Ann", "Points: 8"),
        ("Login", "Bo", "Points: 3"),
    ]
