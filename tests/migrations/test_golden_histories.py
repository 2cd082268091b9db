"""Boards that were erased from, forgotten or left half done show what their release showed."""

import re
from contextlib import closing

import pytest

from dotboard.server import BoardServer
from dotboard.store import open_store
from dotboard.store.reading import records
from tests.release import observe
from tests.release.stored import copy_of, differences, drop_snapshots, read, releases_with, restore

ERASED_FROM = ("erased", "erased-next", "erasing", "forgotten-erased", "typed-erased")
# An erasure that 0.2 left unfinished is finished by today's rules. So in the past of that board,
# another user's wording stands where 0.2 would have left a blank.
WORDING_KEPT = r"/erasing, (feed \w+|to \w+/(history|view at \d+))/.* was (''|None|\['', )"


@pytest.fixture(params=["sqlite", "sqlite without snapshots", "postgres"])
def database(request):
    return request.param


@pytest.fixture(params=releases_with("histories-sqlite"))
def golden(request, database, tmp_path):
    return copy_of(f"{request.param}/histories-{database.split()[0]}", tmp_path)


@pytest.fixture
def url(request, database, golden):
    if database == "postgres":
        return restore(golden / "postgres.sql", request.getfixturevalue("postgres_url"))
    if database == "sqlite without snapshots":
        drop_snapshots(golden / "boards.db")
    return f"sqlite:///{golden / 'boards.db'}"


async def test_a_store_shows_the_same_views_histories_and_feeds(golden, url):
    then = read(golden / "store.json")
    for change in then["lone, feed new"] + then["lone, feed midway"] + then["lone, feed behind"]:
        del change["params"]  # A lone sticker's classes have a test of their own.

    changed = differences(await observe.of_store(url), then)

    assert [line for line in changed if not re.match(WORDING_KEPT, line)] == []


async def test_an_outbox_keeps_its_drafts_splices_and_refusals_and_sends_them(golden, url):
    now = await observe.of_outbox(url, "drafts", golden / "ann.outbox")

    assert differences(now, read(golden / "outbox.json")) == []
    assert "Withdrawn" not in repr([now["to bob"], now["history, to bob"]])


def generic(params):
    """Release 0.2 gave the retro's classes for any kind that had a sticker's name and fields."""
    values = {name: value for name, value in params.items() if name not in ("class", "id")}
    if params["class"] == "CreateSticker":
        del values["color"]  # That class filled in the default, which the operation left out.
        return {"class": "Create", "kind": "sticker", "values": values}
    if params["class"] in ("EditText", "SetColor", "SetGroup"):
        return {"class": "Write", "id": params["id"], "values": values}
    return params


async def test_a_lone_sticker_gives_generic_classes_under_the_same_numbers(golden, url):
    then = read(golden / "store.json")["lone, feed new"]

    async with BoardServer(url, search=False) as boards:
        now = [change async for change in boards.feed("new", follow=False)]

    assert [(c.seq, observe.plain(c.params)) for c in now if c.board == "lone"] == [
        (change["seq"], generic(change["params"])) for change in then
    ]


async def test_an_unfinished_erasure_is_finished_and_leaves_no_trace(url):
    def boards_that_name_quill():
        with closing(open_store(url)) as store:
            logs = {id: b"".join(r.body for r in records(store, id)) for id in ERASED_FROM}
        return [id for id, log in logs.items() if b"Quill" in log]

    assert boards_that_name_quill() == ["erasing"]

    async with BoardServer(url, search=False) as boards, boards.open("erasing", observe.ANN):
        pass

    assert boards_that_name_quill() == []


async def test_an_old_log_can_be_erased_from_and_forgotten(golden, url):
    async with BoardServer(url) as boards:
        await boards.erase_user("bob")
        await boards.forget_history("erased")
        async with (
            boards.open("forgotten", observe.ANN) as forgotten,
            boards.open("erased", observe.ANN) as erased,
        ):
            texts = {sticker.text for sticker in forgotten.view().stickers.values()}
            kept = observe.of_view(erased.view())

    then = read(golden / "store.json")["erased, to ann"]["view"]
    assert texts == {"Deploys take an hour", ""}
    assert differences(kept, then | {"deleted": []}) == []
