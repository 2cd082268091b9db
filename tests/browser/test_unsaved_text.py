"""What is typed and not yet saved comes back."""

import re

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.schema import Choice, Color, Field, Kind, Place, Schema, Text
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.browser.stickers import add, id_of
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def in_a_new_tab(visitor):
    tab = await Visitor.open(visitor.page.context, visitor.page.url)
    await tab.saved()
    return tab


async def begin_an_edit(ann, bo):
    await ann.add("Start", "Slow")
    await ann.press("Edit: Slow")
    await ann.dialog.get_by_role("textbox").fill("Slow deploys")
    return await id_of(bo, "Slow")


@pytest.mark.parametrize("way", ["reload", "back", "new tab"])
async def test_an_edit_comes_back_and_replaces_only_what_it_was_begun_on(ann, bo, way):
    id = await begin_an_edit(ann, bo)
    await ann.dialog.get_by_label("purple").check()
    bo.do(ops.EditText(id, "Bo's"))
    await expect(ann.dialog).to_contain_text("Bo's")

    if way == "reload":
        await ann.page.reload()
    elif way == "back":
        await ann.page.goto("about:blank")
        await ann.page.go_back()
    else:
        profile, link = ann.page.context, ann.page.url
        await ann.page.close()
        ann = await Visitor.open(profile, link)

    await expect(ann.dialog.get_by_role("textbox")).to_have_value("Slow deploys")
    await expect(ann.dialog.get_by_label("purple")).to_be_checked()
    await expect(ann.dialog).to_contain_text("Saving keeps both versions")
    await ann.press("Save")
    await until(lambda: bo.view().stickers[id].color == "purple")
    assert set(bo.view().stickers[id].variants) == {"Slow deploys", "Bo's"}
    await ann.page.reload()
    await ann.saved()
    await expect(ann.dialog).to_have_count(0)


async def test_escape_keeps_an_edit_for_later_and_cancel_discards_it(ann, bo):
    await begin_an_edit(ann, bo)
    await ann.page.keyboard.press("Escape")
    await expect(ann.page.locator("dialog")).to_have_count(0)
    await ann.page.reload()

    await ann.press("Edit: Slow")
    await expect(ann.dialog.get_by_role("textbox")).to_have_value("Slow deploys")
    await ann.press("Cancel")

    await ann.press("Edit: Slow")
    await expect(ann.dialog.get_by_role("textbox")).to_have_value("Slow")


async def test_an_edit_that_is_no_longer_allowed_still_shows_its_text(ann, bo):
    await begin_an_edit(ann, bo)
    await bo.set_phase("vote")
    await ann.in_phase("vote")
    await ann.page.reload()

    await ann.press("Save")

    await expect(ann.dialog).to_contain_text("phase does not allow")
    await expect(ann.dialog.get_by_role("textbox")).to_have_value("Slow deploys")


async def test_an_edit_of_a_sticker_that_was_refused_is_handed_back(ann, bo, cable):
    cable.unplug()
    await ann.add("Start", "Late")
    await ann.press("Edit: Late")
    await ann.dialog.get_by_role("textbox").fill("Late, but good")
    await bo.set_phase("vote")
    cable.plug()
    await ann.saved()

    await ann.page.reload()

    notice = ann.page.locator(".refused", has_text="is no longer on the board")
    await expect(notice.get_by_role("textbox")).to_have_value("Late, but good")
    await notice.get_by_role("button", name="Dismiss").click()
    await ann.page.reload()
    await expect(ann.page.locator(".refused textarea")).to_have_text(["Late"])


@pytest.mark.parametrize("end", ["phase", "deletion"])
async def test_an_edit_that_was_left_by_escape_stays_within_reach(ann, bo, end):
    id = await begin_an_edit(ann, bo)
    await ann.page.keyboard.press("Escape")
    notice = ann.page.locator(".refused")

    if end == "phase":
        await bo.set_phase("vote")
        await ann.in_phase("vote")
    else:
        bo.do(ops.Delete(id))
        await expect(notice).to_contain_text("“Slow” is in the trash")

    await expect(notice.get_by_role("textbox")).to_have_value("Slow deploys")
    if end == "deletion":
        await notice.get_by_role("button", name="Restore").click()
    await ann.button("Continue").press("Enter")
    await expect(ann.dialog.get_by_role("textbox")).to_have_value("Slow deploys")
    await expect(notice).to_have_count(0)


async def test_a_sticker_whose_column_is_removed_can_go_on_in_another(ann, bo):
    await ann.composer("Stop").fill("Half")

    await bo.configure(columns=[one for one in bo.settings.columns if one[0] != "stop"])

    notice = ann.page.locator(".refused")
    await expect(notice).to_contain_text("Its column was removed")
    await expect(notice.get_by_role("textbox")).to_have_value("Half")
    await ann.press("Continue in Start")
    await expect(ann.composer("Start")).to_have_value("Half")
    await expect(notice).to_have_count(0)


async def test_a_half_typed_sticker_outlives_its_tab_with_its_colour(ann, bo):
    tab = await in_a_new_tab(ann)
    await tab.composer("Stop").fill("Half")
    await tab.page.locator("[data-column=stop]").get_by_label("orange").check()
    await tab.page.close()

    tab = await in_a_new_tab(ann)
    await tab.composer("Stop").press("Enter")

    id = await id_of(bo, "Half")
    assert bo.view().stickers[id].color == "orange"
    await expect((await in_a_new_tab(ann)).composer("Stop")).to_have_value("")


async def test_an_action_comes_back_with_its_assignee(ann, bo):
    add(bo, "To discuss")
    await bo.set_phase("actions")
    await ann.page.get_by_label("Add an action").fill("Cache the")
    await ann.page.get_by_label("Assignee").fill("Cy")

    tab = await in_a_new_tab(ann)

    await expect(tab.page.get_by_label("Add an action")).to_have_value("Cache the")
    await expect(tab.page.get_by_label("Assignee")).to_have_value("Cy")


async def test_two_tabs_share_a_draft_and_post_it_once(ann, bo):
    await ann.composer("Stop").fill("Half")
    other = await in_a_new_tab(ann)
    await expect(other.composer("Stop")).to_have_value("Half")
    await other.composer("Stop").fill("Half, and the rest")
    await expect(ann.composer("Stop")).to_have_value("Half, and the rest")

    await ann.composer("Stop").press("Enter")

    await expect(other.composer("Stop")).to_have_value("")
    await other.composer("Stop").press("Enter")
    await other.add("Stop", "Next")
    await expect(ann.column("stop")).to_have_text(["Half, and the rest", "Next"])


async def test_an_edit_that_is_saved_in_one_tab_closes_in_the_other(ann, bo):
    await begin_an_edit(ann, bo)
    other = await in_a_new_tab(ann)
    await expect(other.dialog.get_by_role("textbox")).to_have_value("Slow deploys")

    await other.press("Save")

    await expect(ann.page.locator("dialog")).to_have_count(0)
    await expect(ann.texts()).to_have_text(["Slow deploys"])
    await expect(ann.page.locator(".refused")).to_have_count(0)


async def test_a_draft_outlives_a_reload_when_the_storage_is_full(ann):
    await ann.page.evaluate("""() => {
      for (let size = 1 << 22, n = 0; size; n++) {
        try { localStorage.setItem(`filler ${n}`, "x".repeat(size)); } catch { size >>= 1; }
      }
    }""")
    await ann.composer("Stop").fill("No room")

    await ann.page.reload()

    await expect(ann.composer("Stop")).to_have_value("No room")


async def test_stored_drafts_of_each_version_are_read_and_a_damaged_one_is_passed_over(ann, bo):
    await ann.add("Start", "Slow")
    await ann.page.evaluate(
        """(id) => {
          const scope = `${location.pathname} ${document.body.dataset.user}`;
          const put = (key, text) =>
            localStorage.setItem(`dotboard-page 1 draft 1 ${scope} ${key}`, text);
          sessionStorage[`dotboard-page 1 ${scope} column stop`] = "Of release 0.1";
          put("01", '{"name":"column start","atMs":2,"typed":{"text":"Of version 1","values":{}}}');
          put("02", '{"name":"column start","atMs":1,"typed":{"text":"Of another tab"}}');
          put("03", '{"name":"column sta');
          const values = { color: "pink" };
          const typed = { text: "Slower", values, variants: ["Slow"], open: true };
          put("04", JSON.stringify({ name: `edit ${id}`, atMs: 1, typed }));
        }""",
        id := await id_of(bo, "Slow"),
    )

    await ann.page.reload()

    await ann.press("Save")
    await until(lambda: bo.view().stickers[id].color == "pink")
    assert bo.view().stickers[id].variants == ("Slower",)
    await expect(ann.composer("Stop")).to_have_value("Of release 0.1")
    await expect(ann.composer("Start")).to_have_value("Of version 1")
    await expect(ann.page.locator(".refused textarea")).to_have_text(["Of another tab"])


async def test_a_half_typed_comment_is_handed_back_when_its_card_is_deleted(owner, bo):
    id = add(bo, "Slow")
    await bo.set_phase("discuss")
    box, notice = owner.page.get_by_label("Add a comment"), owner.page.locator(".notice.refused")
    await box.fill("Half a thought")

    bo.do(ops.Delete(id))

    await expect(notice).to_contain_text("Your comment was not saved")
    await owner.page.reload()
    await expect(notice.get_by_role("textbox")).to_have_value("Half a thought")
    await owner.press("Restore")
    await expect(box).to_have_value("Half a thought")
    await expect(notice).to_have_count(0)

    await until(lambda: id in bo.view().stickers)
    bo.do(ops.Delete(id))
    await owner.press("Dismiss")
    await expect(notice).to_have_count(0)
    await owner.page.reload()
    await owner.saved()
    await expect(notice).to_have_count(0)


async def test_a_half_typed_comment_can_be_finished_after_its_card_is_grouped(owner, bo):
    id = add(bo, "Slow")
    await bo.set_phase("discuss")
    notice = owner.page.locator(".notice.refused")
    await owner.page.get_by_label("Add a comment").fill("Half a thought")

    bo.do(ops.Together([ops.CreateGroup("CI", bo.place("start")), ops.SetGroup(id, ops.NEW)]))

    await owner.press("Join the others")
    await expect(notice.get_by_role("textbox")).to_have_value("Half a thought")
    await owner.button("Continue").press("Enter")
    await expect(notice).to_have_count(0)
    await owner.dialog.get_by_label("Add a comment").press("Enter")
    await until(lambda: bo.view().referring(id, "comment"))
    assert bo.view().referring(id)[0].values["text"] == "Half a thought"
    await owner.press("Close")
    await owner.saved()
    await expect(notice).to_have_count(0)


@pytest.mark.parametrize(("default", "picks"), [("blue", ["pink", "blue"]), (None, [])])
async def test_the_form_for_a_new_card_can_give_it_the_default_colour(
    browser, boards, default, picks
):
    fields = {"name": Field(Text(50)), "where": Field(Place()), "size": Field(Choice(["S", "L"]))}
    schema = Schema("jobs", {"job": Kind(fields | {"tint": Field(Color(), default=default)})})
    info = await boards.create_board("Jobs", schema=schema, columns=["all"])
    ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
    box = ann.page.get_by_label("Add a job to all")
    await box.fill("Dig")
    for color in picks[:1]:
        await ann.page.get_by_label(color).check()
    await box.press("Enter")
    for color in picks[1:]:
        await ann.dialog.get_by_label(color).check()
    await ann.dialog.get_by_label("Size").select_option("S")

    await ann.press("Add")

    async with boards.open(info.id, Identity("bo")) as bo:
        await until(lambda: bo.view().entities)
        assert [job.values["tint"] for job in bo.view().entities.values()] == [default]


async def test_the_form_for_a_new_card_keeps_a_draft_until_add_or_cancel(browser, boards):
    fields = {"name": Field(Text(50)), "where": Field(Place()), "size": Field(Choice(["S", "L"]))}
    schema = Schema("jobs", {"job": Kind(fields)})
    info = await boards.create_board("Jobs", schema=schema, columns=["all"])
    ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")
    box, size = ann.page.get_by_label("Add a job to all"), ann.dialog.get_by_label("Size")
    await box.press_sequentially("Dig\n")
    await ann.dialog.get_by_label("Name").fill("Dig deep")
    await size.select_option("L")

    await ann.page.reload()
    await expect(size).to_have_value("L")
    await ann.page.keyboard.press("Escape")
    await expect(ann.page.locator("dialog")).to_have_count(0)
    await ann.page.reload()
    await expect(box).to_have_value("Dig deep")
    await expect(ann.dialog).to_have_count(0)
    await box.press("Enter")
    await ann.press("Add")
    await expect(ann.card("Dig deep")).to_contain_text("Size: L")

    await box.press_sequentially("Build\n")
    await expect(size).to_have_value("")
    await size.select_option("L")
    await ann.press("Cancel")
    await ann.page.reload()
    await expect(box).to_have_value("")
    await box.press_sequentially("Paint\n")
    await expect(size).to_have_value("")
    await ann.press("Add")
    await expect(ann.dialog.get_by_role("alert")).to_have_text("Choose a value for “Size”.")


@pytest.mark.parametrize(
    ("box", "keys"),
    [("Add a comment", "Late\n"), ("Add an item", "Late\n"), ("Description", "Late")],
)
async def test_what_follows_a_deleted_card_into_the_trash_is_handed_back(
    browser, boards, cable, box, keys
):
    info = await boards.create_board("Work", mode="kanban")
    async with boards.open(info.id, Identity("bo", "owner", "Bo")) as bo:
        id = bo.do(ops.Create("card", {"title": "Ship", "place": bo.place("todo")})).id
        ann = await Visitor.join(browser, boards.link(info, "participant", cable.url), "Ann")
        await ann.press("Edit: Ship")
        cable.unplug()
        await ann.status_is("Offline")
        await ann.dialog.get_by_role("textbox", name=box).press_sequentially(keys)
        await ann.press("Close")
        bo.do(ops.Delete(id))
        await bo.synced()

        cable.plug()

        notice = ann.page.locator(".refused")
        await expect(notice.get_by_role("textbox")).to_have_value(re.compile("Late"))
        await ann.press("Restore")
        await expect(notice).to_have_count(0)
        await until(lambda: not bo.view().deleted)
