"""The page on a board with roles of its own, and rules to read."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.server import Identity
from examples.planner.schema import PLANNER
from tests.browser.chromium import Visitor

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_an_owner_invites_a_guest_and_makes_them_a_member(browser, boards):
    info = await boards.create_board("Plan", schema=PLANNER, columns=["lists"])
    async with boards.open(info.id, Identity("bo", "owner")) as bo:
        soon = bo.do(ops.Create("list", {"name": "Soon", "place": bo.place("lists")})).id
        for title, secret in (("Logo", False), ("Audit", True)):
            bo.do(ops.Create("card", {"title": title, "place": bo.place(soon), "secret": secret}))
    olga = await Visitor.join(browser, boards.link(info, "owner"), "Olga")
    await expect(olga.page.locator("[data-look=lock]")).to_have_text(["For members", "Restricted"])

    await olga.press("Invite")
    await olga.press("Make a link for a guest")
    link = await olga.page.get_by_label("Link for a guest", exact=True).input_value()
    await olga.press("Close")
    gus = await Visitor.join(browser, link, "Gus")
    await expect(gus.texts()).to_have_text(["Soon"])
    await expect(gus.button("Invite")).to_be_hidden()

    await olga.press("Who is here: 2")
    await olga.press("Change the access of Gus")
    await olga.page.get_by_label("Role").select_option("member")
    await olga.press("Give this role")

    await expect(gus.texts()).to_have_text(["Soon", "Logo"])
