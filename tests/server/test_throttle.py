"""The rates that users and boards are held to."""

import json

from websockets.asyncio.client import connect as dial

from dotboard.crdt import Replica, ops
from dotboard.server import BoardServer, Identity, Limits, throttle
from tests.live import serving

BOB = Identity("bob")


def test_a_rate_allows_a_burst_and_then_slows_that_user_alone(monkeypatch):
    monkeypatch.setattr(throttle.time, "monotonic", lambda: 100.0)
    rate = throttle.Throttle(per_s=10)

    rate.charge("ann", 50)
    assert rate.wait_s("ann") == 0
    rate.charge("ann", 20)
    assert (rate.wait_s("ann"), rate.wait_s("bob")) == (2, 0)
    for n in range(10):
        rate.charge(f"sock puppet {n}", 50)
    assert rate.wait_s("bob") > 0


async def test_a_users_connections_take_turns_at_one_rate(monkeypatch):
    now = [0.0]
    rate = throttle.Throttle(per_s=1)

    async def sleep_while_another_goes_first(seconds):
        first, now[0] = now[0] == 0, now[0] + seconds
        if first:
            rate.charge("ann", 20)

    with monkeypatch.context() as patch:
        patch.setattr(throttle.time, "monotonic", lambda: now[0])
        patch.setattr(throttle.asyncio, "sleep", sleep_while_another_goes_first)
        rate.charge("ann", 10)
        await rate.wait("ann")

    assert now == [25]


async def test_operations_in_a_hellos_frame_are_held_to_the_rate():
    boards = BoardServer("memory://", limits=Limits(ops_per_s=0.001))
    async with serving(boards) as base:
        info = await boards.create_board("Ideas", id="b", mode="open")
        hello = {
            "type": "hello",
            "version": 1,
            "reads": 3,
            "token": info.invites["owner"],
            "secret": "s" * 16,
        }
        for actor in ("first", "second"):
            made = Replica(actor).do(ops.CreateAction(actor))
            op = {"type": "op", "dot": made.id, "delta": made.delta}
            async with dial(f"{base}/boards/b".replace("http", "ws"), proxy=None) as socket:
                await socket.send(json.dumps([hello, op]))
                await socket.recv()

        async with boards.open("b", BOB) as bob:
            assert list(bob.view().actions) == ["first:1"]
