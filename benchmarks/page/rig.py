"""A real server, the page in Chromium, a second user in Python, and a meter for frames."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from playwright.async_api import Browser, CDPSession, Page

from dotboard.client import Board
from dotboard.server import BoardServer, Identity

_NEXT_FRAME = "new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"
_PATIENCE_MS = 300_000


class Cost(NamedTuple):
    """CPU time of the page's main thread."""

    script_ms: float
    total_ms: float
    """Script, style, layout, painting and all else."""


class Meter:
    def __init__(self, page: Page, session: CDPSession) -> None:
        self._page, self._session = page, session
        self.costs: defaultdict[str, list[Cost]] = defaultdict(list)

    @asynccontextmanager
    async def frame(self, row: str) -> AsyncIterator[None]:
        """Counts as one frame all that the page does during the block, and until it has drawn."""
        await self._page.evaluate(_NEXT_FRAME)
        before = await self._so_far()
        yield
        await self._page.evaluate(_NEXT_FRAME)
        after = await self._so_far()
        self.costs[row].append(Cost(*(b - a for a, b in zip(before, after, strict=True))))

    async def _so_far(self) -> Cost:
        metrics = (await self._session.send("Performance.getMetrics"))["metrics"]
        ms = {metric["name"]: metric["value"] * 1000 for metric in metrics}
        return Cost(ms["ScriptDuration"], ms["TaskDuration"])


class Gate:
    """A hook that can hold the server's answers back, so that each falls in a frame of its own."""

    def __init__(self) -> None:
        self._open = asyncio.Event()
        self._open.set()

    async def authorize(self, *_: object) -> bool:
        return await self._open.wait()

    def close(self) -> None:
        self._open.clear()

    def open(self) -> None:
        self._open.set()


class Rig:
    def __init__(self, boards: BoardServer, url: str, browser: Browser, gate: Gate) -> None:
        self.gate = gate
        self._boards, self._url, self._browser = boards, url, browser
        self._link = ""

    @asynccontextmanager
    async def board(self, **settings: Any) -> AsyncIterator[Board]:
        """Makes a board, and gives the user in Python, who fills it and makes the remote moves."""
        info = await self._boards.create_board("Benchmark", **settings)
        self._link = f"{self._url}/boards/{info.id}#{info.invites['participant']}"
        async with self._boards.open(info.id, Identity("bo", "owner", "Bo")) as other:
            yield other

    @asynccontextmanager
    async def page(self) -> AsyncIterator[tuple[Page, Meter]]:
        """Opens the board that was made last."""
        async with await self._browser.new_context() as profile:
            profile.set_default_timeout(_PATIENCE_MS)
            await profile.add_init_script("localStorage['dotboard-page 1 name'] = 'Ann'")
            page = await profile.new_page()
            await page.goto(self._link)
            await page.locator(".status", has_text="Saved").wait_for()
            session = await profile.new_cdp_session(page)
            await session.send("Performance.enable", {"timeDomain": "threadTicks"})
            yield page, Meter(page, session)
