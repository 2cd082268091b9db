"""The CSV that the page offers imports again."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.exchange.boards import cards

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_kanbans_csv_comes_back_as_a_kanban(browser, boards):
    info = await boards.create_board("Plan", mode="kanban")
    async with boards.open(info.id, Identity("bo")) as bo:
        values = {"title": "=Ship", "blocked": True, "assignee": "Cy", "place": bo.place("doing")}
        card = bo.do(ops.Create("card", values)).id
        bo.do(ops.Splice(card, "description", 0, 0, "By May"))
        item = bo.do(ops.Create("item", {"text": "Tag", "done": True, "place": bo.place(card)})).id
        bo.do(ops.Create("item", {"text": "Sign", "place": bo.place(item)}))
        bo.do(ops.Create("comment", {"on": card, "text": "Why?"}))
        await bo.synced()
    ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
    await expect(ann.card("=Ship")).to_be_visible()

    await ann.press("Export")

    assert cards(await ann.download("CSV"))["Doing"] == [
        {
            "title": "=Ship",
            "description": "By May",
            "blocked": True,
            "checklist": ["✓ Tag", "  Sign"],
            "comments": ["Why?"],
            "x.details": "Cy",
        }
    ]
