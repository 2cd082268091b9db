import os
import subprocess
import sys

from tests.live import samples

WORKER = """
import asyncio, os, httpx, prometheus_client
from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity

async def main():
    prometheus_client.Counter("hosts_own", "Not ours to publish").inc()
    boards = BoardServer("memory://", metrics=True)
    await boards.create_board("Ideas", id="b", mode="open")
    async with boards.open("b", Identity("ann")) as ann:
        ann.do(ops.CreateAction("Cache the build"))
        await ann.synced()
        http = httpx.AsyncClient(transport=httpx.ASGITransport(boards))
        print((await http.get("http://boards/metrics")).text, flush=True)
        os._exit(0)  # so that its gauges stay, like those of a worker that is still running

asyncio.run(main())
"""


async def test_counters_exist_before_anything_is_counted(http):
    metrics = (await http.get("/metrics")).text

    assert samples(metrics, "dotboard_failures_total")["store"] == 0
    assert samples(metrics, "dotboard_operations_total")["accepted"] == 0


def test_any_worker_gives_the_metrics_of_all(tmp_path):
    env = {**os.environ, "PROMETHEUS_MULTIPROC_DIR": str(tmp_path)}
    for _ in range(2):
        metrics = subprocess.check_output([sys.executable, "-c", WORKER], env=env, text=True)

    assert samples(metrics, "dotboard_operations_total")["accepted"] == 2
    assert samples(metrics, "dotboard_connections") == samples(metrics, "dotboard_rooms") == {"": 2}
    assert "hosts_own" not in metrics
