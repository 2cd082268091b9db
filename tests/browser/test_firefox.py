"""A whole retro in Firefox, which is driven by Marionette. Bo takes part from Python."""

import asyncio
import os
import shutil
import socket

import pytest
from marionette_driver import Wait, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from dotboard.crdt import ops
from dotboard.server import BlockingBoards, BoardServer, Identity
from tests.live import serving

PREFERENCES = {"network.dns.disabled": True}  # so that Firefox asks no other host for anything


class Fox:
    def __init__(self, driver):
        self.driver = driver

    def until(self, condition):
        passing = errors.NoSuchElementException, errors.StaleElementException
        return Wait(self.driver, 30, 0.02, ignored_exceptions=passing).until(lambda _: condition())

    def find(self, xpath):
        """The last that shows, which is that of an open dialog if there is one."""
        found = self.until(
            lambda: [e for e in self.driver.find_elements("xpath", xpath) if e.rect["width"]]
        )
        return found[-1]

    def sees(self, text, within="body"):
        self.until(lambda: text in self.driver.find_element("css selector", within).text)

    def labelled(self, label):
        return self.find(f'//*[starts-with(@aria-label, "{label}")]')

    def press(self, name):
        self.find(f'//button[starts-with(@aria-label, "{name}") or . = "{name}"]').send_keys(" ")

    def drag(self, text, onto):
        start, end = (self.find(f'//p[. = "{words}"]') for words in (text, onto))
        mouse = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=start).pointer_down()
        mouse.pointer_move(0, 0, duration=100, origin=end).pointer_up().perform()


@pytest.fixture
def ann(tmp_path):
    path = shutil.which(os.environ.get("DOTBOARD_TEST_FIREFOX", "firefox-esr"))
    if path is None:
        pytest.skip("no Firefox: install firefox-esr, or name it in DOTBOARD_TEST_FIREFOX")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    places = {"workspace": str(tmp_path), "gecko_log": str(tmp_path / "gecko.log")}
    driver = Marionette(bin=path, port=port, headless=True, prefs=PREFERENCES, **places)
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=900)
        yield Fox(driver)
    finally:
        driver.cleanup()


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
