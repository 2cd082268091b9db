"""What a host or an owner does to a board: archiving it, renewing invites, and leading."""

import asyncio

import pytest

from dotboard.client import Disconnected, Refused, connect
from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity
from dotboard.store import StoreError
from dotboard.store.memory import MemoryStore
from tests.live import serving, until
from tests.server.stores import two_servers

OLGA = Identity("olga", "owner")


async def test_an_archived_board_is_read_only_for_everybody_in_every_process(source):
    async with two_servers(source) as (one, other):
        await one.create_board("Ideas", id="b", mode="open")
        async with other.open("b", OLGA) as olga:
            await one.archive("b")
            await until(lambda: olga.archived)

            assert not olga.can(ops.CreateAction("Late"))
            olga.do(ops.CreateAction("Late"))
            with pytest.raises(Refused) as refused:
                await olga.delete()
            assert [refused.value.reason, olga.rejections[0].reason] == ["archived"] * 2

            await one.unarchive("b")
            olga.do(olga.rejections[0].params)
            await olga.synced()
            assert (olga.archived, len(olga.view().actions)) == (False, 1)


async def test_a_lost_owner_link_can_be_replaced(boards, retro, url):
    token = await boards.invite(retro.id, "owner", renew=True)

    async with connect(url, token=token) as board:
        assert board.role == "owner"
    with pytest.raises(Disconnected):
        await connect(url, token=retro.invites["owner"]).__aenter__()


async def test_a_renewed_invite_is_returned_though_the_answer_to_its_commit_was_lost():
    store = MemoryStore()

    def append_and_fail(*args, append=store.append):
        store.append = append
        append(*args)
        raise StoreError("the connection was lost")

    async with BoardServer(store) as boards, serving(boards, lifespan="off") as base:
        await boards.create_board("Ideas", id="b")
        store.append = append_and_fail

        token = await boards.invite("b", "owner", renew=True)

        async with connect(f"{base}/boards/b", token=token) as board:
            assert board.role == "owner"


async def test_a_call_that_the_store_keeps_refusing_raises_and_is_not_done_later(monkeypatch):
    monkeypatch.setattr("dotboard.server.driver._REQUEST_PATIENCE_S", 0)
    store = MemoryStore()
    append = store.append

    def refuse(*_):
        raise StoreError("the database is read-only")

    async with BoardServer(store) as boards, asyncio.timeout(10):
        await boards.create_board("Ideas", id="b")
        store.append = refuse
        with pytest.raises(StoreError, match="cannot be written"):
            await boards.archive("b")

        store.append = append
        async with boards.open("b", OLGA) as olga:
            assert not olga.archived


async def test_the_owner_leads_a_member_and_still_finds_them_when_they_have_left(
    boards, retro, owner
):
    async with boards.open(retro.id, Identity("ann", name="Ann")) as ann:
        await ann.sign_in()
        action = owner.do(ops.CreateAction("Cache the build")).id
        await owner.set_current(action)
        await owner.start_timer(600)
        await owner.pause_timer()
        await ann.synced()
        assert (ann.current, ann.timer_ends_ms) == (action, None)
        assert 0 < ann.timer_paused_ms <= 600_000
        with pytest.raises(Refused, match="only the owner"):
            await ann.members()

    assert await owner.members() == [("ann", "Ann", None, False, None)]
