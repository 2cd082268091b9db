"""Drags shapes on a whiteboard that is zoomed out to show them all. Another user drags too."""

from playwright.async_api import Page

from dotboard.client import Board
from dotboard.crdt import ops

from .kanban import SAVED
from .rig import Cost, Gate, Meter, Rig

SIZE, NOUN = 5_000, "shapes"
_PER_FRAME, _ARROWS_PER_FRAME = 49, 10
_DRAGS, _STEPS = 20, 3

# These wait without polling, which would count as the page's script.
_UNTIL = """([selector, count]) => new Promise((resolve) => {
  const look = () =>
    document.querySelectorAll(selector).length === count && resolve(watch.disconnect());
  const watch = new MutationObserver(look);
  watch.observe(document.body, { attributes: true, childList: true, subtree: true });
  look();
})"""
_CHANGE = """(id) => {
  window.changed = new Promise((resolve) => {
    const watch = new MutationObserver(() => resolve(watch.disconnect()));
    watch.observe(document.querySelector(`[data-id="${id}"]`), { attributeFilter: ["style"] });
  });
}"""


async def measure(rig: Rig, size: int) -> dict[str, list[Cost]]:
    async with rig.board(mode="whiteboard") as other:
        frame = await _fill(other, size)
        notes = [note.id for note in other.view().children(frame)]
        async with rig.page() as (page, meter):
            await page.evaluate(_UNTIL, [".shape", size])
            for turn in range(_DRAGS):
                await _select(page, [])
                await _drag(page, meter, other, rig.gate, notes[turn], "a note", 1)
                await _move_remotely(page, meter, other, notes[-1 - turn])
            await _select(page, [frame])
            for turn in range(_DRAGS):
                await _drag(
                    page, meter, other, rig.gate, frame, "a frame of 49 notes", (-1) ** turn
                )
            await _select(page, notes)
            for turn in range(_DRAGS):
                await _drag(
                    page, meter, other, rig.gate, notes[24], "49 selected notes", (-1) ** turn
                )
            return meter.costs


async def _fill(board: Board, size: int) -> str:
    """Frames of 49 notes and 10 arrows each. Gives the first frame."""
    page = board.do(ops.Create("page", {"name": "Everything"})).id
    for number in range(size // (_PER_FRAME + 1)):
        box = {"at": (number % 14 * 1700, number // 14 * 1400), "size": (1600, 1300)}
        frame = board.do(ops.Create("frame", {"place": board.place(page), **box})).id
        notes = []
        for at in range(_PER_FRAME):
            values = {
                "text": f"Note {number}.{at}",
                "at": (100 + at % 7 * 200, 250 + at // 7 * 140),
            }
            notes.append(board.do(ops.Create("note", {"place": board.place(frame), **values})).id)
        for at in range(_ARROWS_PER_FRAME):
            board.do(ops.Create("arrow", {"source": notes[at], "target": notes[at + 8]}))
        await board.synced()
    return board.view().children(page)[0].id


async def _select(page: Page, ids: list[str]) -> None:
    await page.keyboard.press("Escape")
    for id in ids:
        await page.locator(f'[data-id="{id}"]').evaluate("(shape) => shape.focus()")
        await page.keyboard.press("Space")


async def _drag(
    page: Page, meter: Meter, other: Board, gate: Gate, id: str, what: str, way: int
) -> None:
    """It is taken by its top edge, where a frame has no notes."""
    before = other.view().entities[id].values["at"]
    box = await page.locator(f'[data-id="{id}"]').bounding_box()
    assert box
    x, y = box["x"] + box["width"] / 2, box["y"] + min(box["height"] / 2, 4)
    await page.mouse.move(x, y)
    async with meter.frame(f"picking up {what}"):
        await page.mouse.down()
        await page.mouse.move(x + 10 * way, y)
    for step in range(_STEPS):
        async with meter.frame(f"moving {what}"):
            await page.mouse.move(x + (_STEPS - step) * way, y)
    gate.close()
    async with meter.frame(f"dropping {what}"):
        await page.mouse.up()
    async with meter.frame("showing the server's answer"):
        gate.open()
        await page.evaluate(SAVED)
    await other.synced()
    assert other.view().entities[id].values["at"] != before


async def _move_remotely(page: Page, meter: Meter, other: Board, id: str) -> None:
    note = other.view().entities[id]
    page_id = other.view().entities[note.parent or ""].parent
    x, y = note.values["at"]
    await page.evaluate(_CHANGE, id)
    async with meter.frame("showing another user's drag"):
        drag = {"ids": [id], "box": [x, y + 5, 180, 120]}
        other.set_presence({"canvas": {"page": page_id, "at": [x, y], "drag": drag}})
        await page.evaluate("changed")
    await page.evaluate(_CHANGE, id)
    async with meter.frame("showing another user's drop"):
        other.do(ops.Write(id, {"at": (x, y + 10)}))
        other.set_presence(None)
        await other.synced()
        await page.evaluate("changed")
