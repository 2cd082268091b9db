"""The boards under the real Django Channels, on the real Daphne."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from dotboard.cli.web_server import listen
from dotboard.client import connect
from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity
from examples.django_app.test_app import USERS, Visitor
from tests.live import until

pytest.importorskip("channels")
pytest.importorskip("daphne")


@pytest.fixture
def base(tmp_path, pytestconfig):
    env = os.environ | {
        "DJANGO_SETTINGS_MODULE": "examples.django_app.settings",
        "SECRET_KEY": "for this test",
        "PYTHONPATH": str(pytestconfig.rootpath),
    }
    python, options = [sys.executable, "-m"], {"env": env, "cwd": tmp_path}
    subprocess.run([*python, "django", "shell", "-c", USERS], check=True, **options)
    bound, url = listen("127.0.0.1", 0)
    serve = [*python, "daphne", f"--fd={bound.fileno()}", "examples.channels_app.asgi:application"]
    with bound, subprocess.Popen(serve, pass_fds=[bound.fileno()], **options) as server:
        yield url
        server.terminate()


async def write_a_huge_sticker(store, board_id):
    """One sticker with 80 variants of 16,000 letters, which is over Daphne's 1 MiB a message."""
    async with BoardServer(store) as boards:
        await boards.create_board("Huge", id=board_id, mode="open")
        async with boards.open(board_id, Identity("bot")) as bot:
            id = bot.do(ops.CreateSticker("small", bot.place("stop"))).id
        for number in range(80):
            async with boards.open(board_id, Identity(f"bot{number}")) as bot:
                bot.do(ops.EditText(id, os.urandom(8_000).hex()), replacing=[])
        return id


async def test_every_route_is_found_and_a_huge_entity_can_be_joined(base, tmp_path):
    with closing(Visitor(base, "ann")) as ann:
        page = ann.submit("/groups/1/boards", title="Sprint 12").headers["Location"]
        for path in (
            page,
            f"{page}/view",
            "/retro/",
            "/retro/static/dotboard.js",
            "/retro/healthz",
        ):
            assert ann.get(path).status_code == 200, path
        assert ann.get(f"{page}/", follow_redirects=True).url.path == page

        cookie = {"Cookie": f"sessionid={ann.cookies['sessionid']}"}
        async with connect(base + page, headers=cookie) as live:
            create = {"op": "CreateSticker", "text": "Slow", "place": {"column": "stop"}}
            assert ann.post(f"{page}/ops", json={"ops": [create]}).status_code == 200
            await until(lambda: live.view().stickers)

    huge = await write_a_huge_sticker(f"sqlite:///{tmp_path}/boards.db", "1-huge")
    async with connect(f"{base}/retro/boards/1-huge", headers=cookie) as live:
        assert sum(map(len, live.view().stickers[huge].variants)) > 2**20
