"""Entities that join two cards, as those cards' dialogs list them."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.schema import AtMost, Field, Kind, Place, Ref, Schema, Text
from dotboard.server import Identity
from tests.browser.chromium import Visitor

pytestmark = pytest.mark.asyncio(loop_scope="module")

END = Field(Ref("step"), fixed=True)
FLOW = Schema(
    "flow",
    kinds={
        "step": Kind({"name": Field(Text(50)), "place": Field(Place())}),
        "arrow": Kind({"source": END, "target": END}),
    },
    limits=[AtMost(1, "arrow", per=["target"])],
)


async def test_an_arrow_is_offered_while_a_target_is_free_and_names_its_other_end(browser, boards):
    info = await boards.create_board("Flow", schema=FLOW, columns=["all"])
    async with boards.open(info.id, Identity("bo")) as bo:
        plan, build, ship = [
            bo.do(ops.Create("step", {"name": name, "place": bo.place("all")})).id
            for name in ("Plan", "Build", "Ship")
        ]
        for source, target in ((build, plan), (plan, build)):
            bo.do(ops.Create("arrow", {"source": source, "target": target}))
        ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
        await ann.press("Edit: Build")
        ends = ann.dialog.locator(".remark .chip")
        await expect(ends).to_have_count(2)
        assert sorted(await ends.all_text_contents()) == ["Source: Plan", "Target: Plan"]

        await ann.press("Add an arrow")
        await ann.dialog.get_by_label("Target").select_option(ship)
        await ann.dialog.get_by_role("button", name="Add", exact=True).click()

        await expect(ends.filter(has_text="Target: Ship")).to_be_visible()
        await expect(ann.button("Add an arrow")).to_be_hidden()
