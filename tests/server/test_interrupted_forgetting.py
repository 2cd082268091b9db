"""An erasure that meets a full disk, or a client that is behind with its reading."""

import asyncio
import json

import httpx
import pytest

from dotboard.client import Refused
from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity
from dotboard.store import StoreError
from dotboard.store.memory import MemoryStore
from tests.live import until
from tests.server.stores import stored_bytes


class FullStore(MemoryStore):
    """It has room for a few more entries, but not for a second copy of a log."""

    is_full = True

    def rewrite(self, board, records):
        if self.is_full:
            raise StoreError("the disk is full")
        return super().rewrite(board, records)


async def write(boards, user, text):
    async with boards.open("b", Identity(user)) as board:
        action = board.do(ops.CreateAction(text)).id
        await board.search(text)
        return action


async def test_the_board_stays_readable_without_the_words_and_the_erasure_ends_by_itself():
    store = FullStore()
    async with BoardServer(store) as boards:
        info = await boards.create_board("Team", id="b", mode="open")
        erased, _ = await write(boards, "ann", "xylophone"), await write(boards, "bob", "piano")

        with pytest.raises(StoreError, match=r"read-only.*the disk is full"):
            await boards.erase_user("ann")

        async with boards.open("b", Identity("bob")) as bob:
            bob.do(ops.CreateAction("waits"))
            assert [action.text for action in bob.view().actions.values()] == ["", "piano", "waits"]
            async with boards.open("b", Identity("cy")) as cy:
                assert "xylophone" not in repr([await cy.history(erased), await cy.view_at(2)])
                with pytest.raises(Refused, match="unavailable"):
                    await cy.search("xylophone")
            assert await boards.search("xylophone", ["b"]) == []
            with pytest.raises(StoreError, match="read-only"):
                await boards.archive("b")
            async with httpx.AsyncClient(transport=httpx.ASGITransport(boards)) as http:
                headers = {"Dotboard-Token": info.invites["viewer"]}
                assert "piano" in (await http.get("http://x/boards/b/view", headers=headers)).text
            assert bob.pending == 1

            store.is_full = False

            await bob.synced()
            assert not bob.rejections
        assert b"xylophone" not in stored_bytes(store)


@pytest.mark.parametrize("call", ["erase_user", "forget_history"])
async def test_a_restart_in_between_does_not_lose_the_rewrite(call):
    store = FullStore()
    async with BoardServer(store) as boards:
        await boards.create_board("Team", id="b", mode="open")
        async with boards.open("b", Identity("ann")) as ann:
            ann.do(ops.Delete(ann.do(ops.CreateAction("xylophone")).id))
        with pytest.raises(StoreError, match="read-only"):
            await getattr(boards, call)("ann" if call == "erase_user" else "b")

    store.is_full = False

    async with BoardServer(store) as boards, boards.open("b", Identity("bob")):
        assert b"xylophone" not in stored_bytes(store)


async def test_a_client_that_had_stopped_reading_is_not_sent_the_erased_words(boards):
    info = await boards.create_board("Team", id="b", mode="open")
    up, is_reading, got = asyncio.Queue(), asyncio.Event(), []

    async def send(message):
        if message["type"] == "websocket.send":
            await is_reading.wait()
            got.append(message["text"])

    hello = {"type": "hello", "version": 1, "reads": 3, "secret": "s" * 32}
    up.put_nowait({"type": "websocket.connect"})
    frame = json.dumps([hello | {"token": info.invites["viewer"]}])
    up.put_nowait({"type": "websocket.receive", "text": frame})
    scope = {"type": "websocket", "path": "/boards/b", "headers": [], "query_string": b""}
    is_reading.set()
    serving = asyncio.create_task(boards(scope, up.get, send))
    await until(lambda: "welcome" in "".join(got))
    is_reading.clear()
    await write(boards, "ann", "xylophone")

    await boards.erase_user("ann")

    is_reading.set()
    await serving
    assert "xylophone" not in "".join(got)
