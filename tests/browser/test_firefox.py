"""A whole retro in Firefox. Bo takes part from Python."""

import asyncio

import pytest
from marionette_driver.keys import Keys

from dotboard.crdt import ops
from dotboard.server import BlockingBoards, BoardServer, Identity
from tests.browser.firefox import firefox
from tests.live import serving


@pytest.fixture
def ann(tmp_path):
    with firefox(tmp_path) as fox:
        yield fox


async def test_a_whole_retro(ann, tmp_path):
    store = f"sqlite:///{tmp_path}/boards.db"

    def hold_it(url):
        with BlockingBoards(store) as boards:
            info = boards.create_board("Sprint 12", secret_ballot=True)
            with boards.open(info.id, Identity("bo", "participant", "Bo")) as bo:
                ann.driver.navigate(f"{url}/boards/{info.id}#{info.invites['owner']}")
                ann.find("//input").send_keys("Ann" + Keys.ENTER)
                collect_group_and_vote(ann, bo)
                discuss_and_go_on(ann, bo)

    async with serving(BoardServer(store)) as url:
        await asyncio.to_thread(hold_it, url)


def collect_group_and_vote(ann, bo):
    ann.labelled("Add a sticker to Stop").send_keys("Deploys are slow" + Keys.ENTER)
    bo.do(ops.CreateSticker("Flaky tests", bo.place("start")))
    bo.synced()
    ann.press("Reveal")
    ann.press("Reveal stickers")

    ann.drag("Flaky tests", onto="Deploys are slow")
    ann.press("Edit: Untitled group")
    ann.find("//dialog//textarea").send_keys("The pipeline" + Keys.ENTER)

    ann.press("Next: Vote")
    ann.press("Vote for: The pipeline")
    ann.until(lambda: bo.ballots == 1)
    [group] = bo.view().groups.values()
    assert (group.title, len(group.stickers), group.votes) == ("The pipeline", 2, 0)
    bo.do(ops.Vote(group.id))
    ann.sees("2 votes cast")


def discuss_and_go_on(ann, bo):
    [group] = bo.view().groups
    ann.press("Next: Discuss")
    ann.sees("1 of 1 · Stop · 2 votes")
    ann.labelled("Notes").send_keys("Images are slow")
    ann.until(lambda: bo.view().entities[group].values["notes"] == "Images are slow")
    bo.do(ops.Splice(group, "notes", 0, 0, "Cause: "))
    ann.until(lambda: ann.labelled("Notes").get_property("value") == "Cause: Images are slow")
    ann.labelled("Add an action").send_keys("Cache the build" + Keys.ENTER)
    ann.until(lambda: bo.view().referring(group, "action"))

    ann.driver.refresh()
    ann.sees("Saved")
    ann.press("Next: Actions")
    ann.press("Export")
    assert "  - [ ] Cache the build" in ann.labelled("Summary").get_property("value")
    ann.press("Close")
    ann.press("Next board")
    ann.press("Start the board")
    ann.sees("From last time")
    ann.sees("Cache the build")
    assert ann.driver.title == "Sprint 13"
