"""A browser with a profile on disk is killed, and started again."""

import asyncio
import os
import signal
from contextlib import asynccontextmanager

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.browser.chromium import FLAGS, Visitor, executable

pytestmark = pytest.mark.asyncio(loop_scope="module")

# A page that is being reloaded may end before its last write is committed. The next page then
# stores the copy of the board again, half a second after it has connected.
COPY_IS_JOURNALED = """async () => {
  const result = (request) =>
    new Promise((done) => { request.onsuccess = () => done(request.result); });
  const [{ name }] = await indexedDB.databases();
  const database = await result(indexedDB.open(name));
  for (;;) {
    for (const table of database.objectStoreNames) {
      const rows = await result(database.transaction(table).objectStore(table).getAll());
      if (rows.some((row) => row.key?.endsWith(" copy") && row.value)) return;
    }
  }
}"""


@pytest_asyncio.fixture(loop_scope="module")
async def visit(tmp_path, boards, info, bo, cable):
    """Starts Ann's browser on the board. It is killed afterwards, or with `kill=False` closed."""
    path, link = executable(), boards.link(info, "participant", cable.url)
    Visitor.faults.clear()

    @asynccontextmanager
    async def visit(name=None, kill=True):
        profile = await playwright.chromium.launch_persistent_context(
            tmp_path, executable_path=path, args=FLAGS
        )
        ann = await Visitor.open(profile, link)
        if name:
            await ann.give_name(name)
        yield ann
        await ann.committed()
        await (sigkill(profile) if kill else profile.close())

    async with async_playwright() as playwright:
        yield visit
    assert Visitor.faults == []


async def sigkill(profile):
    gone = asyncio.Event()
    profile.on("close", lambda _: gone.set())
    session = await profile.browser.new_browser_cdp_session()
    processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
    [pid] = [process["id"] for process in processes if process["type"] == "browser"]
    # The whole group, since a helper process that was left could still write the storage.
    assert os.getpgid(pid) != os.getpgrp()
    os.killpg(os.getpgid(pid), signal.SIGKILL)
    await gone.wait()


async def test_offline_work_and_the_user_survive_a_kill(visit, bo, cable):
    async with visit("Ann") as ann:
        await ann.add("Start", "Sent")
        await ann.saved()
        await ann.page.reload()  # which stores the copy of the board
        await ann.saved()
        await ann.page.evaluate(COPY_IS_JOURNALED)
        cable.unplug()
        await ann.status_is("Offline")
        await ann.edit("Sent", "Reworded offline")
        await ann.add("Stop", "Written offline")
        await ann.composer("Continue").fill("Half typed")

    async with visit(kill=False) as ann:
        await ann.status_is("Offline · 2 changes unsent")
        await expect(ann.composer("Continue")).to_have_value("Half typed")
        cable.plug()
        await ann.saved()

    await bo.synced()
    # Only its author may reword a sticker, so the secret has survived too.
    variants = sorted(sticker.variants for sticker in bo.view().stickers.values())
    assert variants == [("Reworded offline",), ("Written offline",)]


async def test_what_was_dismissed_before_a_kill_stays_away(visit, bo, cable):
    async with visit("Ann", kill=False) as ann:
        cable.unplug()
        await ann.add("Start", "Dismissed")
        await ann.add("Start", "Still wanted")
        await bo.set_phase("vote")

    cable.plug()
    async with visit() as ann:
        await expect(ann.page.locator(".refused")).to_have_count(2)
        await ann.button("Dismiss").first.click()

    # The server would now take both, if they were pending again.
    await bo.set_phase("group")
    async with visit(kill=False) as ann:
        await ann.saved()
        await expect(ann.page.locator(".refused textarea")).to_have_text(["Still wanted"])
        await expect(ann.texts()).to_have_count(0)
