"""Django is configured once for a whole process, so the project runs in a process of its own."""

import os
import subprocess
import sys

import httpx
import pytest

from dotboard.cli.web_server import listen
from dotboard.client import connect
from dotboard.crdt import ops
from tests.live import until

USERS = """
from django.core.management import call_command
call_command("migrate")
web = Group.objects.create(name="web")
web.user_set.add(User.objects.create_user("ann", "ann@example.org", "secret"))
web.user_set.add(User.objects.create_user("bob", "", "secret"))
User.objects.create_user("eve", "eve@example.org", "secret")
"""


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
    serve = [*python, "uvicorn", "examples.django_app.asgi:application", f"--fd={bound.fileno()}"]
    with bound, subprocess.Popen(serve, pass_fds=[bound.fileno()], **options) as server:
        yield url
        server.terminate()


class Visitor(httpx.Client):
    def __init__(self, base, user):
        super().__init__(base_url=base, trust_env=False, timeout=60)
        self.get("/login")
        assert self.submit("/login", username=user, password="secret").status_code == 302

    def submit(self, path, **form):
        return self.post(path, data={**form, "csrfmiddlewaretoken": self.cookies["csrftoken"]})


async def test_views_and_live_clients_share_a_board_a_login_and_a_hook(base):
    ann, bob, eve = (Visitor(base, user) for user in ("ann", "bob", "eve"))
    page = ann.submit("/groups/1/boards", title="Sprint <12>").headers["Location"]
    actions = f"{page.removeprefix('/retro')}/actions"
    assert "Sprint &lt;12&gt;" in bob.get("/").text

    cookie = {"Cookie": f"sessionid={bob.cookies['sessionid']}"}
    async with connect(base + page, headers=cookie) as live:
        assert ann.submit(actions, text="Cache the build").status_code == 302
        await until(lambda: live.view().actions)

        refused = bob.submit(actions, text="Buy tea")
        live.do(ops.CreateAction("Buy tea"))
        await live.synced()
        assert (refused.status_code, refused.text) == (403, live.rejections[0].message)
        assert "e-mail address" in refused.text
        assert [action.text for action in live.view().actions.values()] == ["Cache the build"]

    assert eve.submit(actions, text="Spam").status_code == 404
    assert eve.get(f"{page}/view").status_code == 401
    for visitor in (ann, bob, eve):
        visitor.close()
