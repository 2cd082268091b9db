"""Running a meeting: the timer, "I'm done", the ballot, the discussion and its summary."""

import csv
import io
import re

import pytest
from markdown_it import MarkdownIt
from playwright.async_api import expect

from dotboard.crdt import ops
from tests.browser.chromium import Visitor
from tests.browser.stickers import add
from tests.live import until

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_timer_takes_any_length_pauses_and_ends_with_its_phase(owner, ann, bo):
    await owner.press("Timer")
    await owner.dialog.get_by_label("Another length").fill("7.5")
    await owner.press("Start")
    await owner.press("Timer: 7:")
    await owner.press("Pause")
    await expect(ann.page.get_by_role("timer")).to_have_text(re.compile(r"^7:\d\d paused$"))
    await owner.press("Timer: 7:")
    await owner.press("Resume")
    await expect(ann.page.get_by_role("timer")).to_have_text(re.compile(r"^7:\d\d$"))

    await bo.start_timer(1)
    await expect(ann.page.get_by_role("timer")).to_have_text("Time is up")
    await bo.set_phase("vote")

    await expect(ann.page.get_by_role("timer")).to_have_count(0)


async def test_the_timers_dialog_stays_open_to_say_why_it_did_not_start(
    browser, boards, info, cable
):
    olga = await Visitor.join(browser, boards.link(info, "owner", cable.url), "Olga")
    await olga.press("Timer")
    cable.unplug()
    await expect(olga.page.locator(".status")).to_contain_text("Offline")

    await olga.press("3 min")

    await expect(olga.dialog).to_contain_text("you are offline")


async def test_a_command_that_waits_does_not_show_as_saved(browser, boards, info, bo):
    profile, held, servers = await browser.new_context(), [], []

    def hold_phases(socket):
        servers.append(server := socket.connect_to_server())
        socket.on_message(lambda m: held.append(m) if "set_phase" in m else server.send(m))

    await profile.route_web_socket(re.compile("/boards/"), hold_phases)
    ann = await Visitor.open(profile, boards.link(info, "owner"))
    await ann.give_name("Ann")

    await ann.press("Next: Vote")

    await until(lambda: held)
    await ann.status_is("Saving…")
    servers[0].send(held[0])
    await ann.saved()
    await ann.in_phase("vote")


async def test_a_full_copy_waits_for_what_is_still_being_saved(browser, boards, info, bo):
    profile, held, servers = await browser.new_context(), [], []

    def hold_from_the_sticker_on(socket):
        servers.append(server := socket.connect_to_server())
        socket.on_message(lambda m: held.append(m) if held or "Just typed" in m else server.send(m))

    await profile.route_web_socket(re.compile("/boards/"), hold_from_the_sticker_on)
    ann = await Visitor.open(profile, boards.link(info, "owner"))
    await ann.give_name("Ann")
    await ann.add("Stop", "Just typed")
    await ann.press("Export")

    async with ann.page.expect_download() as download:
        await ann.press("JSON")
        await until(lambda: any('"sync"' in message for message in held))
        await ann.status_is("Saving…")
        assert not [url for url in ann.requests if "format=json" in url]
        for message in held:
            servers[0].send(message)

    assert "Just typed" in (await (await download.value).path()).read_text(encoding="utf-8")


@pytest.mark.parametrize("width", [1280, 390])
async def test_the_timer_the_votes_and_the_action_box_stay_in_sight(ann, bo, width):
    await ann.page.set_viewport_size({"width": width, "height": 700})
    for number in range(30):
        add(bo, f"Sticker {number}")
    await bo.start_timer(600)

    for phase, control in (("vote", ".budget"), ("discuss", ".list .composer")):
        await bo.set_phase(phase)
        await ann.in_phase(phase)
        await ann.card("Sticker 29").scroll_into_view_if_needed()
        assert await ann.page.evaluate("scrollY") > 500
        for selector in (control, "[role=timer]"):
            await expect(ann.page.locator(selector)).to_be_in_viewport(ratio=1)


async def test_the_facilitator_sees_how_many_are_done_and_a_secret_ballot_only_counts(
    owner, ann, bo
):
    first, second, _ = [add(bo, text) for text in ("First", "Second", "Third")]
    await ann.press("I'm done")
    await expect(owner.page.get_by_text("1 of 3 done")).to_be_visible()
    await bo.set_phase("vote")
    await expect(owner.page.get_by_text("0 of 3 done")).to_be_visible()

    bo.do(ops.Vote(first))
    await expect(owner.page.get_by_text("1 person has voted · 1 vote cast")).to_be_visible()
    await ann.press("Vote for: Second")

    for phase in ("vote", "group"):  # to step back opens no ballot
        await bo.set_phase(phase)
        for visitor in (owner, ann):
            await visitor.in_phase(phase)
            await expect(visitor.page.locator(".tally")).to_contain_text("2 people have voted")
            await expect(visitor.page.locator(".total:visible")).to_have_count(0)
    await bo.set_phase("discuss")
    assert bo.view().stickers[second].votes == 1
    await expect(ann.page.locator(".tag")).to_have_text(["1 · Start", "1 · Start", "3 · Start"])


async def test_every_page_follows_the_current_item_and_shares_its_talk(owner, ann, bo):
    _, second = add(bo, "First"), add(bo, "Second")
    await bo.set_phase("discuss")
    await expect(ann.texts(".portrait")).to_have_text("First")
    await expect(ann.button("Next item")).to_have_count(0)

    await owner.press("Next item")
    await expect(ann.texts(".portrait")).to_have_text("Second")
    await ann.page.reload()
    await expect(ann.texts(".portrait")).to_have_text("Second")

    anns, olgas = (one.page.get_by_role("textbox", name="Notes") for one in (ann, owner))
    await anns.press_sequentially("world")
    await expect(olgas).to_have_value("world")
    await olgas.press("Control+Home")
    await olgas.press_sequentially("Hello, ")
    await expect(anns).to_have_value("Hello, world")
    caret = ann.page.locator(".caret[data-name=Olga]")
    await expect(caret).to_be_attached()
    await ann.page.wait_for_function(
        "() => document.querySelector('.caret')?.previousSibling?.data === 'Hello, '"
    )

    for visitor in (ann, owner):
        await visitor.press("👍")
    await expect(ann.button("👍 2")).to_have_attribute("aria-pressed", "true")
    await ann.button("👍").press("Enter")
    await expect(owner.button("👍 1")).to_be_visible()
    await ann.page.get_by_label("Add a comment").press_sequentially("Agreed\n")
    await expect(owner.texts(".thread")).to_have_text(["Agreed"])

    await ann.page.get_by_label("Add an action").fill("Fix it")
    await owner.press("Discuss: First")
    await expect(ann.texts(".portrait")).to_have_text("First")
    await ann.page.get_by_label("Add an action").press("Enter")
    await expect(owner.card("Fix it")).to_contain_text("About: Second")
    await until(lambda: bo.view().referring(second, "action"))


async def test_the_summary_and_the_table_are_for_people(ann, bo):
    add(bo, "=1+1 <b>*not bold*</b>", "continue", "purple")
    inner = add(bo, "See https://wiki.example/a_b_c.", "stop")
    group = bo.do(ops.CreateGroup("Builds", bo.place("stop"))).id
    bo.do(ops.SetGroup(inner, group))
    bo.do(ops.Delete(add(bo, "Trashed")))
    bo.do(ops.Splice(group, "notes", 0, 0, "# Images are slow"))
    bo.do(ops.Create("action", {"text": "Cache them", "assignee": "Cy", "about": group}))
    await bo.set_phase("vote")
    for target in (inner, group):
        bo.do(ops.Vote(target))
    await bo.configure(secret_ballot=False)
    await expect(ann.card("Builds")).to_contain_text("2 votes")
    await ann.press("Export")

    summary = await ann.download("Markdown")

    assert summary.splitlines() == [
        *("# Sprint 12", "", "## By votes", ""),
        "- **Builds** (2 votes · Stop)",
        "  > \\# Images are slow",
        "  - See <https://wiki.example/a_b_c>.",
        "  - [ ] Cache them (Cy)",
        "- \\=1+1 \\<b\\>\\*not bold\\*\\</b\\> (Continue)",
        *("", "## Actions", "", "- [ ] Cache them (Cy · About: Builds)"),
    ]
    html = MarkdownIt().render(summary)
    assert '<a href="https://wiki.example/a_b_c">' in html
    assert "=1+1 &lt;b&gt;*not bold*&lt;/b&gt;" in html
    pasted = await ann.dialog.get_by_label("Summary").input_value()
    assert "- =1+1 <b>*not bold*</b> (Continue)" in pasted
    assert "\\" not in pasted
    rows = list(csv.DictReader(io.StringIO(await ann.download("CSV"))))
    assert [(row["Text"][:6], row["Votes"]) for row in rows] == [
        *(("Builds", "2"), ("See ht", ""), ("'=1+1 ", "0"), ("Cache ", ""))
    ]
    await expect(ann.button("JSON")).to_contain_text("It includes the trash")


async def test_the_exports_hold_the_discussion_and_the_open_summary_follows_the_board(ann, bo):
    hidden = add(bo, "Unsigned", "stop")
    await bo.configure(show_authors=True)
    sticker = add(bo, "Slow deploys")
    await ann.press("Export")
    box = ann.dialog.get_by_label("Summary")
    await expect(box).to_have_value(re.compile("Slow deploys"))

    group = bo.do(ops.CreateGroup("Builds", bo.place("start"))).id
    bo.do(ops.SetGroup(sticker, group))
    bo.do(ops.Splice(sticker, "notes", 0, 0, "Since\tMay"))
    comment = bo.do(ops.Create("comment", {"on": sticker, "text": "=SUM(A1)"})).id
    for target, emoji in ((group, "👍"), (comment, "🎉"), (hidden, "👀")):
        bo.do(ops.Create("reaction", {"on": target, "emoji": emoji}))

    await expect(box).to_have_value(
        "# Sprint 12\n\n## Start\n\n- Builds (👍 1)\n  - Slow deploys (by Bo)\n    > Since May\n"
        "    - Comment: =SUM(A1) (by Bo · 🎉 1)\n\n## Stop\n\n- Unsigned (👀 1)\n"
    )
    rows = csv.DictReader(io.StringIO(await ann.download("CSV")))
    assert [[row[key] for key in ("Text", "Author", "Reactions", "On")] for row in rows] == [
        ["Builds", "", "👍 1", ""],
        ["Slow deploys", "Bo", "", ""],
        ["'=SUM(A1)", "Bo", "🎉 1", "Slow deploys"],
        ["Unsigned", "", "👀 1", ""],
    ]


async def test_an_export_before_the_reveal_says_what_it_lacks(browser, boards, info):
    ann = await Visitor.join(browser, boards.link(info, "owner"), "Ann")

    await ann.press("Export")

    await expect(ann.dialog).to_contain_text("only your own stickers")


async def test_an_action_does_not_quote_a_sticker_that_is_in_the_trash(ann, bo):
    sticker = add(bo, "Regretted")
    await bo.set_phase("discuss")
    bo.do(ops.Create("action", {"text": "Talk it over", "about": sticker}))
    await expect(ann.card("Talk it over")).to_contain_text("About: Regretted")

    bo.do(ops.Delete(sticker))

    await expect(ann.card("Regretted")).to_have_count(0)
    await ann.press("Export")
    for export in (await ann.download("Markdown"), await ann.download("CSV")):
        assert "Talk it over" in export
        assert "Regretted" not in export
