"""Real Firefox, which is driven by Marionette."""

import os
import shutil
import socket
from contextlib import contextmanager

import pytest
from marionette_driver import Wait, errors
from marionette_driver.marionette import Marionette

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


@contextmanager
def firefox(tmp_path):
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
