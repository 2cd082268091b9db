"""Real servers for tests: in this process on a loopback port, or as `dotboard serve`."""

import asyncio
import json
import subprocess
import sys
from contextlib import asynccontextmanager

import uvicorn
from prometheus_client.parser import text_string_to_metric_families

from dotboard.cli.web_server import listen

DOTBOARD = [sys.executable, "-m", "dotboard"]


@asynccontextmanager
async def serving(app, port=0, **config):
    """Run an ASGI app, with its lifespan, and give its base URL."""
    bound, url = listen("127.0.0.1", port)
    server = uvicorn.Server(
        uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2, **config)
    )
    task = asyncio.create_task(server._serve([bound]))  # `serve` would take the test's signals
    await until(lambda: server.started or task.done())
    try:
        yield url
    finally:
        server.should_exit = True
        await task


async def until(condition, timeout_s=30):
    async with asyncio.timeout(timeout_s):
        while not condition():
            await asyncio.sleep(0.005)


def samples(metrics, name):
    """The values of one metric in the text of /metrics, by their label, or by "" if none."""
    return {
        "".join(sample.labels.values()): sample.value
        for family in text_string_to_metric_families(metrics)
        for sample in family.samples
        if sample.name == name
    }


def dotboard(*args, **options):
    return subprocess.run([*DOTBOARD, *map(str, args)], capture_output=True, text=True, **options)


def new_board(store, *args):
    return json.loads(dotboard("new", "Sprint 12", "--store", store, "--json", *args).stdout)


class ServerProcess:
    """`dotboard serve`, which can be killed and started again on the same port."""

    def __init__(self, store, *args, release=None):
        """`release` is the folder of another release, to run in place of today's code."""
        self.store, self.args, self.port, self.release = store, args, 0, release

    def start(self):
        command = [*DOTBOARD, "serve", "--store", self.store, "--port", str(self.port), *self.args]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, cwd=self.release
        )
        self.url = self.process.stdout.readline().split()[-1]
        self.port = int(self.url.rpartition(":")[2])
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
