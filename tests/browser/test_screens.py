"""Every screen of every type of board is usable, at desktop width and on the smallest phone."""

import pytest

from tests.browser.tour import TOURS

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.mark.parametrize("tour", TOURS)
async def test_axe_finds_nothing_and_nothing_overflows(browser, boards, tour):
    found = []
    overflow = """() => [document.documentElement, ...document.querySelectorAll("dialog")]
      .some((box) => box.scrollWidth > box.clientWidth)"""

    async def look(visitor, name):
        for scheme, width in (("dark", 320), ("light", 1280)):
            await visitor.page.set_viewport_size({"width": width, "height": 800})
            await visitor.page.emulate_media(color_scheme=scheme)
            found.extend((name, width, barrier) for barrier in await visitor.barriers())
            if await visitor.page.evaluate(overflow):
                found.append((name, width, "it overflows"))

    await tour(await browser.new_context(), boards, boards.url, look)

    assert found == []
