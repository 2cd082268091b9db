"""Links, devices, and the owner's say in who is on a board."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.browser.stickers import add, id_of
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def held_tokens(visitor):
    return await visitor.page.evaluate(
        "JSON.parse(localStorage[`dotboard-page 1 board ${location.pathname}`]).tokens"
    )


async def is_turned_away(browser, link):
    stranger = await Visitor.open(await browser.new_context(), link)
    await stranger.page.get_by_label("Your name").press_sequentially("Somebody new\n")
    await expect(stranger.page.get_by_text("does not open the board")).to_be_visible()


async def test_the_address_opens_the_board_only_in_the_browser_that_joined(
    browser, boards, info, owner
):
    address = owner.page.url
    assert address == f"{boards.url}/boards/{info.id}"
    stranger = await Visitor.open(await browser.new_context(), address)
    await expect(stranger.page.get_by_text("does not open the board")).to_be_visible()

    watching = await Visitor.open(owner.page.context, boards.link(info, "viewer"))
    await expect(watching.page.get_by_text("You are watching")).to_be_visible()
    await watching.page.reload()
    await expect(watching.page.get_by_text("You are watching")).to_be_visible()

    again = await Visitor.open(owner.page.context, address)
    await expect(again.button("Settings")).to_be_visible()


async def test_an_owner_who_tries_a_weaker_link_is_one_click_from_their_own(boards, info, owner):
    for way_back in (["Switch to owner"], ["Your boards", "Sprint 12"]):
        await expect(owner.button("Switch to")).to_have_count(0)
        await owner.page.goto(boards.link(info, "participant"))
        await expect(owner.button("Switch to owner")).to_be_visible()
        await expect(owner.button("Settings")).to_have_count(0)

        for name in way_back:
            await owner.button(name).or_(owner.page.get_by_role("link", name=name)).first.click()

        await expect(owner.button("Settings")).to_be_visible()


async def test_somebody_who_is_away_shows_their_role_and_keeps_it(browser, boards, info, owner, bo):
    fay = await Visitor.join(browser, boards.link(info, "facilitator"), "Fay")
    await fay.page.wait_for_function("Object.values(localStorage).join().includes('as Fay by')")
    await fay.page.context.close()
    async with boards.open(info.id, Identity("hal", "facilitator", "Hal")) as hal:
        await hal.sign_in()
    await owner.press("Who is here: 2")

    for name, role in (("Fay", "Facilitator"), ("Hal", "Set by their link")):
        row = owner.dialog.get_by_role("listitem").filter(has_text=name)
        await expect(row).to_contain_text(f"Away{role}")
        await owner.press(f"Change the access of {name}")
        await expect(owner.dialog.locator("option:checked")).to_have_text(role)
        await owner.press("Give this role")
        await expect(owner.page.get_by_role("dialog")).to_have_count(1)

    async with boards.open(info.id, Identity("host", "owner")) as host:
        assert [member.name for member in await host.members() if member.role] == []


async def test_a_viewers_tab_leaves_a_participants_queued_work_alone(ann, boards, info, bo, cable):
    cable.unplug()
    await ann.add("Start", "Queued")
    profile = ann.page.context
    await ann.page.close()
    cable.plug()

    watching = await Visitor.open(profile, boards.link(info, "viewer", cable.url))
    await watching.saved()
    await expect(watching.page.locator(".refused")).to_have_count(0)

    await Visitor.open(profile, boards.link(info, "participant", cable.url))
    await id_of(bo, "Queued")


async def test_a_second_device_gets_no_second_set_of_votes(browser, ann, bo):
    add(bo, "One")
    await bo.set_phase("vote")
    await ann.press("Vote for: One")

    phone = await Visitor.open(await browser.new_context(), await ann.personal_link())
    await expect(phone.page.get_by_text("Continue as Ann?")).to_be_visible()
    await expect(phone.page.get_by_role("alert")).to_have_count(0)
    await phone.press("Yes, this is my link")
    await phone.press("Vote for: One")

    assert "#" not in phone.page.url
    await phone.page.reload()
    for device in (ann, phone):
        await expect(device.page.get_by_text("1 vote left")).to_be_attached()
    await until(lambda: sorted(person.name for person in bo.people) == ["Ann", "Bo"])


async def test_the_owner_shuts_out_one_who_is_away_and_lets_them_back_in(owner, ann, bo, cable):
    await ann.saved()
    cable.unplug()
    await ann.add("Start", "Unsent words")
    await owner.press("Who is here")
    row = owner.dialog.get_by_role("listitem").filter(has_text="Ann")
    await expect(row).to_contain_text("Away")

    for name in ("Change the access of Ann", "Shut out", "Shut out"):
        await owner.press(name)
    await expect(owner.dialog).to_contain_text("A new link")
    await owner.press("Close")
    await expect(row).to_contain_text("Shut out")
    cable.plug()

    await expect(ann.page.get_by_text("This board is closed to you")).to_be_visible()
    await expect(ann.page.get_by_role("textbox")).to_have_value("Unsent words")
    await expect(ann.page.get_by_role("button")).to_have_text(["Copy"])

    await owner.press("Change the access of Ann")
    await owner.press("Let back in")
    await expect(row).to_contain_text("Away")
    await ann.page.reload()
    await id_of(bo, "Unsent words")


async def test_shutting_out_closes_the_link_and_gives_the_owner_a_fresh_one(
    browser, boards, info, owner, ann
):
    old = boards.link(info, "participant")
    also = await Visitor.open(owner.page.context, old)
    await also.saved()
    await also.page.close()
    eve = await Visitor.join(browser, old, "Eve")

    for name in ("Who is here", "Change the access of Eve", "Shut out…"):
        await owner.press(name)
    await expect(owner.dialog).to_contain_text("closes the link that they came by")
    await owner.press("Shut out")
    fresh = await owner.page.get_by_role("textbox", name="Link for a participant").input_value()

    await expect(eve.page.get_by_text("This board is closed to you")).to_be_visible()
    await is_turned_away(browser, old)
    await Visitor.join(browser, fresh, "Cy")
    await ann.page.reload()
    await ann.saved()
    assert (await held_tokens(owner))["participant"] == fresh.partition("#")[2]


async def test_shutting_out_closes_the_second_link_of_one_who_only_watched(
    browser, boards, info, bo, owner
):
    eve = await Visitor.join(browser, boards.link(info, "participant"), "Eve")
    second = f"{boards.url}/boards/{info.id}#{await bo.invite('participant')}"
    again = await Visitor.open(eve.page.context, second)
    await again.page.wait_for_function(
        "token => Object.values(localStorage).includes(`as Eve by ${token}`)",
        arg=second.partition("#")[2],
    )  # which it stores once it has signed in
    await eve.page.context.close()
    await until(lambda: "Eve" not in [person.name for person in bo.people])

    for name in ("Who is here", "Change the access of Eve", "Shut out…", "Shut out"):
        await owner.press(name)

    await expect(owner.dialog).to_contain_text("A new link")
    await is_turned_away(browser, second)


async def test_a_renewal_keeps_in_only_those_whom_it_names_and_grants_nothing(
    browser, boards, info, owner, ann
):
    eve = await Visitor.join(browser, boards.link(info, "participant"), "Eve")
    async with boards.open(info.id, Identity("host", "owner")) as host:
        eves_id = await eve.page.evaluate("document.body.dataset.user")
        await host.grant(eves_id, "facilitator")

        await owner.press("Invite")
        await owner.press("Renew the participant link")
        await expect(owner.dialog).to_contain_text("You stay in, and so do those whom you tick")
        await expect(owner.dialog.locator(".check")).to_have_text(["AnnHere now", "EveHere now"])
        await owner.dialog.get_by_label("Ann").check()
        await owner.press("Renew the link")
        await expect(eve.page.get_by_text("Your access to this board has ended")).to_be_visible()
        await owner.press("Renew the owner link")
        await owner.press("Renew the link")
        fresh = await owner.page.get_by_role("textbox", name="an owner").input_value()

        assert [member.name for member in await host.members() if member.role] == ["Eve"]
    assert await held_tokens(owner) == {"owner": fresh.partition("#")[2]}
    for visitor in (ann, owner):
        await visitor.page.reload()
        await visitor.saved()


async def test_declining_a_personal_link_gives_a_stranger_nothing(browser, info, owner):
    stranger = await Visitor.open(await browser.new_context(), await owner.personal_link())
    await stranger.page.reload()  # to leave the question unanswered is no way in either

    await stranger.press("No, join as myself")

    await expect(stranger.page.get_by_text("an invite of your own")).to_be_visible()
    assert "#" not in stranger.page.url
    stored = await stranger.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert info.invites["owner"] not in stored
    await stranger.page.reload()
    await expect(stranger.page.get_by_text("does not open the board")).to_be_visible()


async def test_declining_a_personal_link_leaves_a_participant_their_own_role(
    boards, info, browser, owner
):
    cy = await Visitor.join(browser, boards.link(info, "participant"), "Cy")
    tab = await Visitor.open(cy.page.context, await owner.personal_link())

    await tab.press("No, join as myself")

    await tab.saved()
    await expect(tab.button("Settings")).to_have_count(0)
    assert await held_tokens(tab) == {"participant": info.invites["participant"]}


async def test_a_personal_link_warns_a_device_that_has_written_as_somebody_else(ann, owner):
    await ann.add("Start", "From the phone")
    await ann.saved()
    link = await owner.personal_link()
    phone = await Visitor.open(ann.page.context, f"{ann.page.url}#{link.partition('#')[2]}")

    await expect(phone.page.get_by_role("alert")).to_contain_text("no longer edit the stickers")
    await phone.press("No, join as myself")

    await expect(phone.button("Edit: From the phone")).to_be_attached()
    own = await Visitor.open(owner.page.context, link)
    await expect(own.page.get_by_text("Continue as Olga?")).to_be_visible()
    await expect(own.page.get_by_role("alert")).to_have_count(0)


async def test_an_arrow_key_gives_no_role_and_an_owner_is_made_only_after_a_question(owner, bo):
    await owner.press("Who is here")
    await owner.press("Change the access of Bo")

    await owner.dialog.get_by_label("Role").press("ArrowUp")
    await owner.press("Give this role")

    await expect(owner.dialog).to_contain_text("Make Bo an owner?")
    await bo.synced()
    assert bo.role == "facilitator"
    await owner.press("Make an owner")
    await until(lambda: bo.role == "owner")


async def test_a_renewed_link_ends_the_old_one_and_a_board_can_be_deleted(boards, owner, ann):
    await owner.press("Invite")
    for role in ("owner", "participant"):
        await owner.press(f"Renew the {role} link")
        await owner.press("Renew the link")
        box = owner.page.get_by_role("textbox", name=role)
        await expect(box).to_be_visible()
    await expect(ann.page.get_by_text("Your access to this board has ended")).to_be_visible()
    await ann.page.goto(await box.input_value())
    await ann.give_name("Ann")

    await owner.page.reload()
    for name in ("Settings", "Delete the board", "Delete the board"):
        await owner.press(name)

    await expect(ann.page.get_by_text("The owner has deleted this board")).to_be_visible()
    await ann.page.get_by_role("link", name="Your boards").click()
    await expect(ann.page.get_by_text("No boards here yet")).to_be_visible()
    assert await boards.list_boards() == []


async def test_settings_change_the_columns(owner, ann, bo):
    add(bo, "Bo's", "stop")
    await expect(owner.card("Bo's")).to_be_visible()
    await owner.press("Settings")
    await owner.press("Remove column 2")
    await expect(owner.dialog).to_contain_text("Only an empty column can be removed")

    for name in ("Remove column 1", "Move column 2 up", "Add a column"):
        await owner.button(name).press("Enter")
    await owner.page.keyboard.type("Ideas")
    await owner.dialog.get_by_label("Column 1", exact=True).fill("Keep")
    await owner.press("Save")

    await expect(ann.page.locator(".lane h2")).to_have_text(["Keep", "Stop", "Ideas"])
    await ann.add("Ideas", "In the new column")
    await id_of(bo, "In the new column")


async def test_two_facilitators_changes_to_the_columns_both_stand(owner, bo):
    await owner.press("Settings")
    await owner.dialog.get_by_label("Column 2", exact=True).fill("Quit")
    await bo.configure(columns={"start": "Begin", "ideas": "Ideas", "stop": "Stop"})
    await expect(owner.page.locator(".lane h2")).to_have_text(["Begin", "Ideas", "Stop"])

    await owner.press("Save")

    await expect(owner.page.locator(".lane h2")).to_have_text(["Begin", "Ideas", "Quit"])


async def test_an_archived_board_offers_no_change(boards, info, owner, bo):
    bo.do(ops.Vote(add(bo, "Kept")))
    await expect(owner.button("Edit: Kept")).to_be_attached()

    await boards.archive(info.id)

    await expect(owner.page.get_by_text("This board is archived")).to_be_visible()
    await expect(owner.page.locator("main").get_by_role("button")).to_have_count(0)
    await expect(owner.page.get_by_role("textbox")).to_have_count(0)
