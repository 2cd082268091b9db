"""Groups: none shows without its stickers, and no vote is stranded on one."""

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.exchange import export_board
from tests.browser.chromium import Visitor
from tests.browser.stickers import add
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


def gather(bo, title, *texts, column="start"):
    ids = [add(bo, text, column) for text in texts]
    made = ops.CreateGroup(title, bo.place(column))
    return bo.do(ops.Together([made, *(ops.SetGroup(id, ops.NEW) for id in ids)])).id


async def test_votes_follow_the_stickers_through_a_merge_and_a_deletion(ann, bo):
    await bo.configure(secret_ballot=False)
    gather(bo, "Builds", "One", "Two")
    tests = gather(bo, "Tests", "Three", "Four", column="stop")
    await bo.set_phase("vote")
    for title in ("Builds", "Tests"):
        await ann.press(f"Vote for: {title}")
    await until(lambda: len(bo.view().votes) == 2)
    await bo.set_phase("group")
    await ann.in_phase("group")

    await ann.drag("Builds", onto=ann.card("Tests"))

    await until(lambda: len(bo.view().groups[tests].stickers) == 4)
    assert bo.view().groups[tests].votes == 2
    await ann.press("Edit: Tests")
    await ann.press("Delete")
    await until(lambda: tests in bo.view().trash)
    assert sum(sticker.votes for sticker in bo.view().ranked()) == 2


async def test_a_group_goes_with_its_last_sticker_and_an_empty_one_never_shows(ann, bo):
    group = gather(bo, "Builds", "One")
    gather(bo, "Empty")
    await ann.drag("One", onto=ann.page.locator("[data-column=stop]"))

    await until(lambda: not bo.view().groups[group].stickers)
    await bo.set_phase("discuss")
    await expect(ann.texts(".ranked")).to_have_text(["One"])


async def test_a_vote_for_a_group_that_is_gone_returns_to_its_voter(ann, bo):
    group = gather(bo, "Builds", "One", "Two")
    await bo.set_phase("vote")
    await ann.page.evaluate(
        """async (group) => {
          const { connect, ops } = await import("/static/dotboard.js");
          const token = sessionStorage[`dotboard-page 1 token ${location.pathname}`];
          const anotherClient = await connect(location.href, { token });
          await anotherClient.synced();
          anotherClient.do(ops.Vote(group));
        }""",
        group,
    )
    await expect(ann.page.get_by_text("2 votes left")).to_be_visible()

    bo.do(ops.Delete(group))

    await expect(ann.page.get_by_text("3 votes left")).to_be_visible()
    await until(lambda: not bo.view().votes)


async def test_two_who_drop_on_one_sticker_leave_no_stray_group(ann, owner, bo, cable):
    for text in ("Target", "Ann's pick", "Olga's pick"):
        add(bo, text)
    for visitor in (ann, owner):
        await expect(visitor.texts()).to_have_count(3)
    cable.unplug()
    await ann.status_is("Offline")

    await ann.drag("Ann's pick", onto=ann.card("Target"))
    await owner.drag("Olga's pick", onto=owner.card("Target"))
    cable.plug()

    await until(lambda: len(bo.view().groups) == 2)
    await ann.saved()
    for visitor in (ann, owner):
        await expect(visitor.page.locator(".group")).to_have_count(1)
        await expect(visitor.page.locator(".group .sticker")).to_have_count(2)
        await expect(visitor.page.locator(".sticker")).to_have_count(3)


async def test_accepting_a_suggested_group_is_one_step(browser, boards, info, ann, bo):
    for text in ("Deploys are slow", "Slow deploys block us", "Lunch was good", "More pairing"):
        add(bo, text)
    watching = await Visitor.join(browser, boards.link(info, "viewer"), "Vic")
    await ann.press("Suggest groups")

    await ann.press("Group: ")

    await expect(ann.dialog).to_contain_text("There are no more suggestions")
    alike = ["Deploys are slow", "Slow deploys block us"]
    await expect(watching.texts(".group > .cards")).to_have_text(alike)
    await expect(watching.button("Suggest groups")).to_have_count(0)
    await ann.press("Close")
    await ann.press("Undo")
    await expect(watching.page.locator(".lane > .cards > .sticker")).to_have_count(4)


async def test_an_untitled_group_is_named_by_its_first_sticker_away_from_the_wall(ann, bo):
    group = gather(bo, "", "Slow builds", "Flaky tests")
    await bo.set_phase("discuss")
    await ann.in_phase("discuss")

    await ann.page.get_by_label("Add an action").press_sequentially("Cache\n")

    await expect(ann.card("Cache")).to_contain_text("About: Slow builds (+1 more)")
    await ann.press("Export")
    summary = await ann.download("Markdown")
    assert "- **Slow builds (+1 more)**" in summary
    assert "Untitled" not in summary
    bo.do(ops.Write(group, {"title": "The pipeline"}))
    await expect(ann.card("Cache")).to_contain_text("About: The pipeline")


async def discuss(bo, id, word):
    bo.do(ops.Splice(id, "notes", 0, 0, f"Notes of {word}"))
    bo.do(ops.Create("comment", {"on": id, "text": f"Comment on {word}"}))
    bo.do(ops.Create("action", {"text": f"Action on {word}", "about": id}))
    await bo.synced()


async def shows_the_discussion(visitor, card, *words):
    await visitor.press(f"Open: {card}")
    notes = visitor.dialog.locator(".notes textarea:visible")
    await expect(notes).to_have_count(len(words))
    texts = [await box.input_value() for box in await notes.all()]
    assert sorted(texts) == sorted(f"Notes of {word}" for word in words)
    for word in words:
        await expect(visitor.dialog).to_contain_text(f"Comment on {word}")
        await expect(visitor.dialog).to_contain_text(f"Action on {word}About: {word}")
    await visitor.press("Close")


async def test_the_discussion_follows_the_stickers_through_a_merge_and_a_deletion(ann, bo):
    builds = gather(bo, "Builds", "One", "Two")
    tests = gather(bo, "Tests", "Three", column="stop")
    [three] = bo.view().groups[tests].stickers
    for id, word in ((builds, "Builds"), (tests, "Tests"), (three.id, "Three")):
        await discuss(bo, id, word)
    await expect(ann.card("Tests")).to_contain_text("2 actions")

    await ann.drag("Builds", onto=ann.card("Tests"))

    await expect(ann.page.locator("main .group")).to_have_count(1)
    await shows_the_discussion(ann, "Tests", "Builds", "Tests", "Three")

    await ann.press("Edit: Tests")
    await ann.press("Delete")

    await expect(ann.page.locator("main .group")).to_have_count(0)
    await shows_the_discussion(ann, "Three", "Tests", "Three")
    await ann.saved()
    await bo.synced()
    assert not bo.view().deleted


async def test_the_discussion_goes_with_a_groups_last_sticker_and_never_vanishes(ann, bo):
    group = gather(bo, "Builds", "One")
    [one] = bo.view().groups[group].stickers
    await discuss(bo, group, "Builds")
    await expect(ann.card("Builds")).to_contain_text("1 action")

    for column in ("stop", "continue"):
        await ann.drag("One", onto=ann.page.locator(f"[data-column={column}]"))
        await expect(ann.column(column)).to_have_text(["One"])

    await expect(ann.page.locator("main .group")).to_have_count(0)
    await shows_the_discussion(ann, "One", "Builds")
    bo.do(ops.Delete(one.id))
    await shows_the_discussion(ann, "Builds", "Builds")


async def test_a_comment_that_the_merger_has_not_seen_follows_the_stickers(ann, bo, cable):
    builds = gather(bo, "Builds", "One", "Two")
    gather(bo, "Tests", "Three", column="stop")
    await expect(ann.page.locator("main .group")).to_have_count(2)
    cable.unplug()
    await ann.status_is("Offline")

    await ann.drag("Builds", onto=ann.card("Tests"))
    await expect(ann.page.locator("main .group")).to_have_count(1)
    await discuss(bo, builds, "Builds")
    cable.plug()

    await ann.saved()
    await expect(ann.page.locator("main .group")).to_have_count(1)
    await shows_the_discussion(ann, "Tests", "Builds")
    bo.do(ops.Create("comment", {"on": builds, "text": "Later still"}))
    await expect(ann.card("Tests").get_by_role("img", name="2 comments")).to_be_visible()


async def test_neither_search_nor_an_export_nor_a_list_shows_a_merged_group(ann, bo):
    builds = gather(bo, "Builds", "One")
    gather(bo, "Lunch plans", "Lunch was late")
    gather(bo, "Tests", "Three", column="stop")
    await discuss(bo, builds, "caching")
    await expect(ann.card("Builds")).to_contain_text("1 action")
    for title in ("Builds", "Lunch plans"):
        await ann.drag(title, onto=ann.card("Tests"))
        await expect(ann.page.locator("main .group").filter(has_text=title)).to_have_count(0)
    await ann.saved()
    await bo.synced()

    await ann.press("Search")
    await ann.dialog.get_by_role("searchbox").fill("lunch")
    await expect(ann.dialog.locator(".hit > span")).to_have_text(["Lunch was late"])
    await ann.dialog.get_by_role("searchbox").fill("comment caching")
    await ann.press("Comment on caching")
    await expect(ann.dialog.locator(".portrait .lead")).to_have_text("One")
    await expect(ann.dialog).to_contain_text("Comment on caching")
    await ann.press("Close")

    await ann.press("Export")
    exports = [await ann.dialog.get_by_label("Summary").input_value()]
    exports += [export_board(bo.view(), bo.settings, format) for format in ("md", "csv")]
    for export in exports:
        assert "Lunch plans" not in export
        assert export.index("One") < export.index("Notes of caching") < export.index("Lunch was")
    await ann.press("Close")

    await bo.set_phase("actions")
    await ann.press("Edit: Action on caching")
    about = ann.dialog.get_by_label("About")
    await expect(about).to_contain_text("Tests")
    await expect(about).not_to_contain_text("Lunch plans")
