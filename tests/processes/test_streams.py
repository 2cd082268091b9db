"""Event streams from real server processes: behind nginx, across processes, and at a stop."""

import asyncio
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity
from tests.live import ServerProcess, until
from tests.server.http.scene import events_of, next_event

MANUAL = Path(__file__).parents[2] / "docs/operations.md"
NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; {location} }} }}
"""
HOST = """
import sys, uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount
from dotboard.cli.web_server import listen
from dotboard.server import BoardServer

boards = BoardServer(sys.argv[1])
bound, url = listen("127.0.0.1", 0)
print(url, flush=True)
app = Starlette(routes=[Mount("", boards)], lifespan=boards.lifespan)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([bound])
"""


async def test_a_stream_behind_nginx_follows_what_another_process_writes(store_url, tmp_path):
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("no nginx: install it")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    [location] = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S)
    uses = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{use}_temp_path {use};" for use in uses)

    async with BoardServer(store_url) as boards:
        token = (await boards.create_board("Team", id="b", mode="open")).invites["viewer"]
        with ServerProcess(store_url) as server:
            location, replaced = re.subn(r"http://127\.0\.0\.1:8000", server.url, location)
            assert replaced == 1
            text = NGINX.format(port=port, location=location, temporary=temporary)
            (tmp_path / "nginx.conf").write_text(text)
            proxy = subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
            try:
                await until((tmp_path / "nginx.pid").exists)
                async with (
                    events_of(f"http://127.0.0.1:{port}/retro/boards/b", token) as events,
                    boards.open("b", Identity("ann")) as ann,
                ):
                    for text in ("Cache the build", "Fix the tests"):
                        ann.do(ops.CreateAction(text))
                        assert (await next_event(events))["data"]["after"]["text"] == text
            finally:
                proxy.kill()
                proxy.wait()


@pytest.mark.parametrize(
    "command",
    [["-m", "dotboard", "serve", "--port", "0", "--store"], ["-c", HOST]],
    ids=["dotboard serve", "a host's uvicorn"],
)
async def test_a_stream_does_not_hold_up_a_stop(command, tmp_path):
    store = f"sqlite:///{tmp_path}/boards.db"
    async with BoardServer(store) as boards:
        token = (await boards.create_board("Team", id="b")).invites["viewer"]
    with subprocess.Popen([sys.executable, *command, store], stdout=subprocess.PIPE) as server:
        try:
            url = server.stdout.readline().split()[-1].decode()
            async with events_of(f"{url}/boards/b", token) as events:
                await anext(events)

                server.terminate()

                last = await next_event(events)
                await asyncio.to_thread(server.wait, 30)
        finally:
            server.kill()

    assert (last["event"], last["data"]["message"]) == ("end", "the server is shutting down")
