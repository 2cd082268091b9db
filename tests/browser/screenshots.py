"""Screenshots of every screen and type: `python -m tests.browser.screenshots FOLDER [TOUR…]`.

Each is taken at desktop and phone width, light and dark.
docs/images/board.png is `discuss-desktop-light`.
docs/images/kanban.png is the top of `kanban-desktop-light`.
docs/images/whiteboard.png is `whiteboard-desktop-light`, reduced to 256 colours.
"""

import asyncio
import sys
from pathlib import Path

from dotboard.server import BoardServer
from tests.browser.chromium import chromium
from tests.browser.tour import TOURS
from tests.live import serving

SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 844}}


async def main(folder, names):
    folder.mkdir(parents=True, exist_ok=True)

    async def shoot(visitor, name):
        await visitor.page.mouse.move(0, 0)
        for size, viewport in reversed(SIZES.items()):
            await visitor.page.set_viewport_size(viewport)
            for scheme in ("dark", "light"):
                await visitor.page.emulate_media(color_scheme=scheme)
                await visitor.page.screenshot(path=folder / f"{name}-{size}-{scheme}.png")

    boards = BoardServer("memory://")
    async with serving(boards) as url, chromium() as browser:
        for tour in TOURS:
            if tour.__name__ in names or not names:
                await tour(await browser.new_context(), boards, url, shoot)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2:]))
