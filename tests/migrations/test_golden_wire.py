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
    # An author who has no name to show is left out, where the recording has an empty name.
    [authors] = [m for m in steps[0]["received"] if m["type"] == "authors"]
    authors["names"] = {actor: name for actor, name in authors["names"].items() if name}

    async with opened_copy(GOLDEN / "0.2") as url:
        answers = await exchange(url, [step["sent"] for step in steps], text)

    for step, answer in zip(steps, answers, strict=True):
        known = {message["type"] for message in step["received"]}
        assert differences([m for m in answer if m["type"] in known], step["received"]) == []
