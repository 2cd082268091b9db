"""`/healthz` says whether the process can write to its store."""

import asyncio
import threading
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.asyncio.client import connect as dial
from websockets.exceptions import ConnectionClosed

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity
from dotboard.store import StoreError
from dotboard.store.memory import MemoryStore
from tests.conftest import POSTGRES
from tests.live import samples, serving, until
from tests.store.boards import run_sql


async def get(app, path):
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        return await http.get(f"http://boards{path}")


async def health(boards):
    return (await get(boards, "/healthz")).status_code


class FullStore(MemoryStore):
    full, refusals = False, 0

    def append(self, *args):
        if self.full:
            self.refusals += 1
            raise StoreError("the disk is full")
        return super().append(*args)


async def test_health_is_bad_while_the_store_refuses_writes():
    store = FullStore()
    async with BoardServer(store) as boards:
        await boards.create_board("Ideas", id="b", mode="open")
        async with boards.open("b", Identity("ann")) as ann:
            store.full = True
            ann.do(ops.CreateAction("Cache the build"))
            await until(lambda: store.refusals >= 2)
            during = await health(boards)
            store.full = False
            await ann.synced()

            assert (during, await health(boards)) == (503, 200)


async def test_health_is_bad_on_a_read_only_database_though_nobody_writes(postgres_url):
    alter = f"ALTER DATABASE {urlsplit(postgres_url).path[1:]} SET default_transaction_read_only"
    async with BoardServer(postgres_url) as boards:
        assert await health(boards) == 200
    run_sql(POSTGRES, f"{alter} = on")
    async with BoardServer(postgres_url) as boards:
        assert await health(boards) == 503
        run_sql(POSTGRES, f"{alter} = off")
        assert await health(boards) == 200


async def test_health_does_not_wait_for_a_store_that_hangs(monkeypatch):
    store, thawed, asked = MemoryStore(), threading.Event(), []
    monkeypatch.setattr(store, "check_writable", lambda: asked.append(1) or thawed.wait(30))
    monkeypatch.setattr("dotboard.server.http.health.DEADLINE_S", 0.01)
    async with BoardServer(store) as boards:
        statuses = [await health(boards) for _ in range(3)]
        await until(lambda: asked)
        thawed.set()

    assert (statuses, len(asked)) == ([503] * 3, 1)


async def test_the_first_connect_leaves_the_hosts_event_loop_free(monkeypatch):
    loop, opened = asyncio.get_running_loop(), []

    def open_slowly(url):
        turned = threading.Event()
        loop.call_soon_threadsafe(turned.set)
        opened.append(turned.wait(5))
        return MemoryStore()

    monkeypatch.setattr("dotboard.server.app.open_store", open_slowly)
    boards = BoardServer("memory://")
    await asyncio.gather(health(boards), boards.list_boards(), boards.__aenter__())
    await boards.__aexit__()

    assert opened == [True]


async def test_a_store_that_cannot_be_opened_is_reported_and_tried_again(tmp_path):
    boards = BoardServer(f"sqlite:///{tmp_path}/later/boards.db", metrics=True)
    async with serving(boards, lifespan="off") as base:
        assert await health(boards) == 503
        async with dial(f"{base}/boards/b".replace("http", "ws"), proxy=None) as socket:
            with pytest.raises(ConnectionClosed, match="4503"):
                await socket.recv()
        failures = samples((await get(boards, "/metrics")).text, "dotboard_failures_total")
        assert (failures["request"], failures["connection"]) == (1, 1)

        (tmp_path / "later").mkdir()
        async with boards:
            assert await health(boards) == 200
