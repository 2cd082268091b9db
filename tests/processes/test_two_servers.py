import asyncio
from collections import Counter
from contextlib import AsyncExitStack

import httpx
import pytest

from dotboard.client import connect
from dotboard.crdt import ops
from tests.live import ServerProcess, samples, until
from tests.store.boards import logs, make_board


@pytest.fixture
async def servers(store_url):
    """They start at the same moment, on an empty store."""
    pair = [ServerProcess(store_url, "--metrics") for _ in range(2)]
    try:
        await asyncio.gather(*(asyncio.to_thread(server.start) for server in pair))
        yield pair
    finally:
        for server in pair:
            server.kill()


async def synced(*boards):
    """The first round commits what each has done, and the second brings it to the others."""
    for _ in range(2):
        await asyncio.gather(*(board.synced() for board in boards))


async def test_clients_of_two_servers_share_one_board(store_url, servers, tmp_path):
    info = make_board(store_url, vote_limit=3)

    async with AsyncExitStack() as stack:

        async def join(server, role, outbox=None):
            url, token = f"{server.url}/boards/retro", info.invites[role]
            return await stack.enter_async_context(connect(url, token=token, outbox=outbox))

        ann = await join(servers[0], "owner")
        bob = await join(servers[1], "participant", tmp_path / "bob")
        bobs_other_tab = await join(servers[0], "participant", tmp_path / "bob")

        sticker = await a_change_arrives_unasked(ann, bob)
        await concurrent_edits_converge(ann, bob, sticker)
        await raced_votes_never_pass_the_limit(ann, [bob, bobs_other_tab], sticker)
        assert [hit.id for hit in await bob.search("deploy")] == [sticker] * 2

    assert max(Counter(record.dot for record in logs(store_url)["retro"]).values()) == 1
    for server in servers:
        metrics = httpx.get(f"{server.url}/metrics", trust_env=False).text
        assert set(samples(metrics, "dotboard_failures_total").values()) == {0}


async def a_change_arrives_unasked(ann, bob):
    made = ann.do(ops.CreateSticker("Deploys are slow", ann.place("stop")))
    await until(lambda: made.id in bob.view().stickers)
    return made.id


async def concurrent_edits_converge(ann, bob, sticker):
    ann.do(ops.EditText(sticker, "Deploys take an hour"))
    bob.do(ops.EditText(sticker, "Deploys are flaky"))
    for number in range(50):
        for board in (ann, bob):
            board.do(ops.CreateSticker(f"Note {number}", board.place("start")))
        await asyncio.sleep(0)
    await synced(ann, bob)

    assert ann.view() == bob.view()
    assert len(ann.view().stickers) == 101
    assert {*ann.view().stickers[sticker].variants} == {"Deploys take an hour", "Deploys are flaky"}


async def raced_votes_never_pass_the_limit(owner, tabs, sticker):
    for race in range(1, 11):
        for tab in tabs * 3:
            tab.do(ops.Vote(sticker))
        await synced(owner, *tabs)

        assert [board.view().stickers[sticker].votes for board in (owner, *tabs)] == [3, 3, 3]
        reasons = [rejection.reason for tab in tabs for rejection in tab.rejections]
        assert reasons == ["vote_limit"] * 3 * race
        await owner.reset_votes()
        await synced(*tabs)
