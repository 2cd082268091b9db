"""The journal of `localStorage`, against a real IndexedDB. A crash is played by rolling back."""

import json
from pathlib import Path

import pytest
import pytest_asyncio

from tests.browser.chromium import Visitor

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(loop_scope="module")
async def load(browser, boards):
    """Runs a script in a freshly loaded page, in which `open()` gives the journaled storage."""
    tab = await Visitor.open(await browser.new_context(), f"{boards.url}/static/dotboard.js")

    async def load(script):
        await tab.page.reload()
        result = await tab.page.evaluate(f"""async () => {{
          const {{ journaled: open }} = await import("/static/client/storage/journal.js");
          {script}
        }}""")
        await tab.committed()
        return result

    return load


async def test_only_the_writes_that_a_crash_undid_are_done_again(load):
    await load("""
        const storage = await open();
        for (const key of ["kept", "removed", "changed", "bypassed"]) storage.setItem(key, "old");
        localStorage.removeItem("bypassed"); // as a tab of release 0.1 would
        localStorage.setItem("unknown", "old");
        const onDisk = { ...localStorage };
        storage.removeItem("removed");
        storage.setItem("changed", "new");
        storage.setItem("added", "new");
        localStorage.clear();
        Object.assign(localStorage, onDisk);
    """)

    held = await load("await open(); return { ...localStorage };")

    del held["dotboard-journal 1 stamp"], held["dotboard-journal 1 since"]
    assert held == {"kept": "old", "unknown": "old", "changed": "new", "added": "new"}


async def test_a_crash_before_anything_was_on_disk_is_not_taken_for_a_cleared_storage(load):
    await load("""
        // A tab that is killed hears of nothing.
        for (const type of ["blur", "pagehide"]) {
          addEventListener(type, (event) => event.stopImmediatePropagation());
        }
        (await open()).setItem("work", "new");
        localStorage.clear();
    """)

    assert await load("await open(); return localStorage.work;") == "new"


async def test_a_write_comes_back_though_the_clock_was_set_back_before_it(load):
    await load("""
        const storage = await open();
        storage.setItem("work", "old");
        const [onDisk, now] = [{ ...localStorage }, Date.now()];
        Date.now = () => now - 3600_000;
        storage.setItem("work", "new");
        Object.assign(localStorage, onDisk);
    """)

    assert await load("await open(); return localStorage.work;") == "new"


async def test_a_write_that_finds_no_room_comes_back_when_there_is_room(load):
    await load("""
        (await open()).setItem("work", "w".repeat(2e6));
        localStorage.removeItem("work");
        localStorage.setItem("dotboard-journal 1 stamp", "1");
        localStorage.setItem("the host's", "h".repeat(4e6));
    """)
    script = "(await open()).setItem('later', '1'); return localStorage.work?.length;"
    assert await load(script) is None

    assert await load(f'localStorage.removeItem("the host\'s"); {script}') == 2e6


async def test_a_newer_journal_is_left_alone_and_that_is_logged(load):
    warnings, version = await load("""
        const warnings = [];
        console.warn = (text) => warnings.push(text);
        const request = indexedDB.open("dotboard", 2);
        request.onupgradeneeded = () => request.result.createObjectStore("newer");
        await new Promise((resolve) => { request.onsuccess = resolve; });
        (await open()).setItem("work", "kept");
        return [warnings, (await indexedDB.databases())[0].version];
    """)

    assert ("IndexedDB failed" in warnings[0], version) == (True, 2)
    assert await load("return localStorage.work;") == "kept"


async def test_a_journal_that_release_0_2_wrote_brings_back_all_of_its_storage(load):
    golden = json.loads((Path(__file__).parent / "golden/storage-2.json").read_text("utf-8"))
    await load(f"""
        localStorage.setItem("dotboard-journal 1 stamp", "1");
        const request = indexedDB.open("dotboard", 1);
        request.onupgradeneeded = () => {{
          const writes = request.result.createObjectStore("writes", {{ keyPath: "key" }});
          for (const write of {json.dumps(golden["journal"])}) writes.put(write);
        }};
        await new Promise((resolve) => {{ request.onsuccess = resolve; }});
    """)

    assert await load("await open(); return { ...localStorage };") == golden["localStorage"]
