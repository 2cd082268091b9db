"""Drags cards between the columns of a kanban, while another user moves cards too."""

from datetime import date

from playwright.async_api import Page

from dotboard.client import Board
from dotboard.crdt import ops

from .rig import Cost, Gate, Meter, Rig

SIZE, NOUN = 2_000, "cards"
_COLUMNS = ("todo", "doing", "done")
_DRAGS, _STEPS = 20, 5

# It waits without polling, which would count as the page's script.
_UNTIL = """(argument) => new Promise((resolve) => {
  const look = () => (%s) && resolve(watch.disconnect());
  const watch = new MutationObserver(look);
  watch.observe(document.body, { childList: true, subtree: true });
  look();
})"""
_ARRIVAL = _UNTIL % "document.querySelector(argument)"
SAVED = _UNTIL % "document.querySelector('.status').textContent === 'Saved'"


async def measure(rig: Rig, size: int) -> dict[str, list[Cost]]:
    async with rig.board(mode="kanban") as other:
        await _fill(other, size)
        async with rig.page() as (page, meter):
            for _ in range(_DRAGS):
                await _drag(page, meter, other, rig.gate)
                await _move_remotely(page, meter, other)
            return meter.costs


async def _fill(board: Board, size: int) -> None:
    """Each card has a label, an assignee and a due date. Every tenth has a checklist."""
    for at in range(size):
        values = {
            "title": f"Card number {at}",
            "place": board.place(_COLUMNS[at % 3]),
            "labels": [f"area {at % 7}"],
            "assignee": ("Ann", "Bo")[at % 2],
            "due": date(2027, 3, 1 + at % 28),
        }
        card = board.do(ops.Create("card", values)).id
        for text in ("Build", "Review") if at % 10 == 0 else ():
            board.do(ops.Create("item", {"text": text, "place": board.place(card)}))
    await board.synced()


async def _drag(page: Page, meter: Meter, other: Board, gate: Gate) -> None:
    """The first card of To do goes to the top of Doing."""
    id = other.view().columns["todo"][0].id
    start = await page.locator(f'[data-id="{id}"]').bounding_box()
    end = await page.locator("[data-column=doing] .card").first.bounding_box()
    assert start
    assert end
    x, y = start["x"] + 40, start["y"] + 10
    await page.mouse.move(x, y)
    async with meter.frame("picking a card up"):
        await page.mouse.down()
        await page.mouse.move(x + 10, y)
    for step in range(1, _STEPS + 1):
        async with meter.frame("moving it"):
            await page.mouse.move(x + (end["x"] - start["x"]) * step / _STEPS, y)
    gate.close()
    async with meter.frame("dropping it"):
        await page.mouse.up()
        await page.evaluate(_ARRIVAL, f'[data-column=doing] [data-id="{id}"]')
    async with meter.frame("showing the server's answer"):
        gate.open()
        await page.evaluate(SAVED)
    await other.synced()


async def _move_remotely(page: Page, meter: Meter, other: Board) -> None:
    """The second card of Doing goes to the top of To do, so the columns keep their lengths."""
    id, first = other.view().columns["doing"][1].id, other.view().columns["todo"][0].id
    async with meter.frame("showing another user's move"):
        other.do(ops.Move(id, other.place("todo", before=first)))
        await other.synced()
        await page.evaluate(_ARRIVAL, f'[data-column=todo] [data-id="{id}"]')
