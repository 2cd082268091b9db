"""What the host and its operator see: health, metrics, logs and routes."""

import asyncio
import os
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.asyncio.client import connect as dial
from websockets.exceptions import ConnectionClosed, InvalidStatus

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
    monkeypatch.setattr(store, "heads", lambda boards: asked.append(boards) or thawed.wait(30))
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

    monkeypatch.setattr("dotboard.server.service.open_store", open_slowly)
    boards = BoardServer("memory://")
    await asyncio.gather(health(boards), boards.list_boards(), boards.__aenter__())
    await boards.__aexit__()

    assert opened == [True]


async def test_a_store_that_cannot_be_opened_is_reported_and_tried_again(tmp_path):
    boards = BoardServer(f"sqlite:///{tmp_path}/later/boards.db")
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


async def test_counters_exist_before_anything_is_counted(http):
    metrics = (await http.get("/metrics")).text

    assert samples(metrics, "dotboard_failures_total")["store"] == 0
    assert samples(metrics, "dotboard_operations_total")["accepted"] == 0


WORKER = """
import asyncio, os, httpx, prometheus_client
from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity

async def main():
    prometheus_client.Counter("hosts_own", "Not ours to publish").inc()
    boards = BoardServer("memory://")
    await boards.create_board("Ideas", id="b", mode="open")
    async with boards.open("b", Identity("ann")) as ann:
        ann.do(ops.CreateAction("Cache the build"))
        await ann.synced()
        http = httpx.AsyncClient(transport=httpx.ASGITransport(boards))
        print((await http.get("http://boards/metrics")).text, flush=True)
        os._exit(0)  # so that its gauges stay, like those of a worker that is still running

asyncio.run(main())
"""


def test_any_worker_gives_the_metrics_of_all(tmp_path):
    env = {**os.environ, "PROMETHEUS_MULTIPROC_DIR": str(tmp_path)}
    for _ in range(2):
        metrics = subprocess.check_output([sys.executable, "-c", WORKER], env=env, text=True)

    assert samples(metrics, "dotboard_operations_total")["accepted"] == 2
    assert samples(metrics, "dotboard_connections") == samples(metrics, "dotboard_rooms") == {"": 2}
    assert "hosts_own" not in metrics


async def test_a_refused_origin_is_logged_once_with_the_host_and_no_other_text(url, caplog):
    for origin in ["https://boards.example"] * 2 + ["https://x/?token=swordfish ERROR forged"]:
        with pytest.raises(InvalidStatus):
            await dial(url, origin=origin, proxy=None)

    first, second = [r.getMessage() for r in caplog.records if r.levelname == "WARNING"]
    assert f"Origin https://boards.example and Host {urlsplit(url).netloc}:" in first
    assert "Origin (malformed)" in second
    assert "swordfish" not in caplog.text


@pytest.mark.parametrize(
    ("matched", "path"),
    [("/retro/", "/retro/boards/b"), ("/a/b", "/a/b/healthz"), ("/boards/", "/boards/b")],
)
async def test_it_is_found_under_the_router_of_django_channels(boards, matched, path):
    async def router(scope, receive, send):
        await boards({**scope, "path_remaining": path.removeprefix(matched)}, receive, send)

    assert (await get(router, path)).status_code == 200
