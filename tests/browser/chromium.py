"""Real Chromium, and a person at its keyboard."""

import asyncio
import os
import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

from tests.browser.node import dev_file

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)

# A transaction waits for those before it. The journal has at most one under way and one to come.
COMMITTED = """async () => {
  for (const { name } of await indexedDB.databases()) {
    const request = indexedDB.open(name);
    await new Promise((resolve) => { request.onsuccess = resolve; });
    for (const _ of [1, 2]) {
      const transaction = request.result.transaction(request.result.objectStoreNames, "readwrite");
      await new Promise((resolve) => { transaction.oncomplete = resolve; });
    }
  }
}"""

# The names of the files that the browser keeps for an outage, once it has all of this release's.
KEPT_OFFLINE = """async () => {
  const release = new URL("../", document.querySelector("script").src).href;
  const { active } = await navigator.serviceWorker.ready;
  for (;;) {
    const names = await caches.keys();
    const files = names.length ? await (await caches.open(names[0])).keys() : [];
    const isWhole = files.length && files.every(({ url }) => url.startsWith(release));
    if (isWhole && active.state === "activated") {
      return files.map(({ url }) => url.slice(release.length));
    }
    await new Promise(requestAnimationFrame);
  }
}"""


def executable():
    names = [os.environ.get("DOTBOARD_TEST_CHROMIUM", "chromium"), "chromium-browser"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("no Chromium: install it, or name it in DOTBOARD_TEST_CHROMIUM")
    return path


@asynccontextmanager
async def chromium(**options):
    path = executable()
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=path, args=FLAGS, **options)
        yield browser
        await browser.close()


class Visitor:
    """One tab."""

    faults = []
    """Every tab's uncaught errors, and breaches of the page's security policy."""

    def __init__(self, page):
        self.page, self.requests = page, []
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", self._logged)
        page.on("request", lambda request: self.requests.append(request.url))

    def _logged(self, message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            self.faults.append(message.text)

    @classmethod
    async def join(cls, browser, link, name, **options):
        """Somebody new, in a browser profile of their own.

        Filling the service worker's cache takes time, so a test asks with `service_workers`.
        """
        options.setdefault("service_workers", "block")
        visitor = await cls.open(await browser.new_context(**options), link)
        await visitor.give_name(name)
        return visitor

    @classmethod
    async def open(cls, profile, link):
        visitor = cls(await profile.new_page())
        await visitor.page.goto(link)
        return visitor

    @property
    def dialog(self):
        return self.page.get_by_role("dialog").last

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def card(self, text):
        return self.page.locator(".card > .face").filter(has_text=text)

    def texts(self, within="main"):
        return self.page.locator(f"{within} .text")

    def column(self, id):
        return self.texts(f"[data-column={id}]")

    def composer(self, column):
        return self.page.get_by_label(f"Add a sticker to {column}")

    async def give_name(self, name):
        await self.page.get_by_label("Your name").fill(name)
        await self.page.keyboard.press("Enter")
        await self.saved()

    async def committed(self):
        """Wait until IndexedDB has written what the page has given it."""
        await self.page.evaluate(COMMITTED)

    async def kept_offline(self):
        return await asyncio.wait_for(self.page.evaluate(KEPT_OFFLINE), PATIENCE_MS / 1000)

    async def press(self, name):
        """A button of the open dialog, or of the page once there is none."""
        scope = self.page.locator("dialog[open], body:not(:has(dialog[open]))").last
        await scope.get_by_role("button", name=name).click()

    async def add(self, column, text):
        await self.composer(column).fill(text)
        await self.composer(column).press("Enter")
        await expect(self.card(text)).to_be_visible()

    async def edit(self, old, new):
        await self.press(f"Edit: {old}")
        await self.dialog.get_by_role("textbox").first.fill(new)
        await self.page.keyboard.press("Enter")
        await expect(self.card(new)).to_be_visible()

    async def drag(self, text, onto, height=0.5):
        start, end = await self.card(text).bounding_box(), await onto.bounding_box()
        mouse = self.page.mouse
        await mouse.move(start["x"] + 30, start["y"] + 20)
        await mouse.down()
        await mouse.move(end["x"] + end["width"] / 2, end["y"] + end["height"] * height, steps=3)
        await mouse.up()

    async def personal_link(self):
        await self.press("Who is here")
        await self.press("Use another device")
        return await self.dialog.get_by_role("textbox").input_value()

    async def download(self, name):
        async with self.page.expect_download() as download:
            await self.press(name)
        return (await (await download.value).path()).read_text(encoding="utf-8-sig")

    async def status_is(self, text):
        await expect(self.page.locator(".status")).to_have_text(text)

    async def saved(self):
        await self.status_is("Saved")

    async def in_phase(self, phase):
        await expect(self.page.locator("main")).to_have_attribute("data-phase", phase)

    async def barriers(self):
        """All that axe finds."""
        if not await self.page.evaluate("'axe' in window"):
            await self.page.evaluate(dev_file("axe-core/axe.min.js").read_text(encoding="utf-8"))
        found = await self.page.evaluate(
            "axe.run({ resultTypes: ['violations'], preload: false }).then((all) => all.violations)"
        )
        return [
            (rule["id"], node["html"], node["failureSummary"])
            for rule in found
            for node in rule["nodes"]
        ]
