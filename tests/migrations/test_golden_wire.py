"""A recorded conversation still gets its answers, and a client that is too old is told so."""

import json

import pytest
from websockets.asyncio.client import connect

from tests.release.stored import GOLDEN, differences, read
from tests.release.wire import READS, exchange, opened_copy

CHANGING = {"now_ms", "at_ms", "resume", "score", "message"}
"""Keys whose values come from the clock, or are not promised."""


@pytest.mark.parametrize(("release", "reads"), [("0.1", {}), ("0.2", {"reads": 2})])
async def test_a_client_of_an_old_release_is_closed_with_4426_and_told_to_upgrade(release, reads):
    hello = [read(GOLDEN / release / "wire.json")[0]["sent"][0] | reads]

    async with opened_copy(GOLDEN / release) as url, connect(url, proxy=None) as socket:
        await socket.send(json.dumps(hello))
        [closing] = json.loads(await socket.recv())
        assert closing["type"] == "closing"
        await socket.wait_closed()

    assert (socket.close_code, closing["retry"]) == (4426, False)
    assert "upgrade" in closing["message"].lower()


@pytest.mark.parametrize("text", [True, False], ids=["json", "msgpack"])
async def test_the_server_answers_as_release_0_2_did(text):
    steps = json.loads(
        (GOLDEN / "0.2/wire.json").read_text(encoding="utf-8"),
        object_hook=lambda keys: {key: keys[key] for key in keys.keys() - CHANGING},
    )
    steps[0]["sent"][0] |= READS
    # The board shows its authors, so today's client signs these two writes.
    for step in steps[1:3]:
        step["sent"][0]["signed"] = True

    async with opened_copy(GOLDEN / "0.2") as url:
        answers = await exchange(url, [step["sent"] for step in steps], text)

    for step, answer in zip(steps, answers, strict=True):
        then = [m for m in step["received"] if m["type"] != "authors"]
        known = {message["type"] for message in then}
        assert differences([m for m in answer if m["type"] in known], then) == []
    # The recording also lists an author who has no name to show.
    named = [m["names"] for answer in answers for m in answer if m["type"] == "authors"]
    assert named == [{"w1t1zf8PIcz5": "Bob"}, {"cy": "Cy"}]
