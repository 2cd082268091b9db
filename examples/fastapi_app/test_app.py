from types import SimpleNamespace

import httpx
import pytest

from dotboard.client import Disconnected, connect
from dotboard.crdt import ops
from examples.fastapi_app.app import create_app
from examples.fastapi_app.tracker import create_tracker
from tests.live import serving, until


@pytest.fixture
async def site(tmp_path):
    tracker = create_tracker()
    async with (
        serving(tracker) as tracker_url,
        serving(app := create_app(f"sqlite:///{tmp_path}/boards.db", tracker_url)) as base,
        httpx.AsyncClient(base_url=base, trust_env=False) as http,
    ):
        logins = {}
        for user in ("ann", "bob", "eve"):
            logins[user] = {
                "Cookie": f"login={(await http.get(f'/login/{user}')).cookies['login']}"
            }

        yield SimpleNamespace(
            join=lambda user, id: connect(f"{base}/retro/boards/{id}", headers=logins[user]),
            ask=lambda user, method, path: http.request(method, path, headers=logins[user]),
            directory=app.state.directory,
            issues=tracker.state.issues,
        )


async def test_a_board_is_its_teams_and_a_removed_member_is_shut_out(site):
    assert (await site.ask("eve", "GET", "/retro/boards/web-1/view")).status_code == 401
    assert (await site.ask("bob", "DELETE", "/teams/web/members/ann")).status_code == 403

    async with site.join("bob", "web-1") as bob:
        events = bob.events()
        await site.ask("ann", "DELETE", "/teams/web/members/bob")
        with pytest.raises(Disconnected, match="unauthorized"):
            [event async for event in events]


async def test_the_permission_check_waits_out_an_outage_and_says_why_it_refuses(site):
    answers = [ConnectionError(), True, False]

    async def has_paid(team):
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    site.directory.has_paid = has_paid
    async with site.join("bob", "web-1") as bob:
        for text in ("Deploys are slow", "Reviews wait"):
            bob.do(ops.CreateSticker(text, bob.place("stop")))
        await bob.synced()

        assert [sticker.text for sticker in bob.view().stickers.values()] == ["Deploys are slow"]
        assert [rejection.message for rejection in bob.rejections] == ["Your team's plan has ended"]


async def test_a_sprint_carries_open_actions_over_and_each_is_filed_once(site):
    async with site.join("ann", "web-1") as ann:
        await ann.configure(vote_limit=7)
        ann.do(ops.CreateAction("Cache the build"))
        ann.do(ops.SetDone(ann.do(ops.CreateAction("Buy tea")).id, True))
        await ann.synced()
        assert (await site.ask("ann", "POST", "/teams/web/sprints")).json() == {"board": "web-2"}
        await until(lambda: ann.archived)

    async with site.join("ann", "web-2") as ann:
        assert ann.settings.vote_limit == 7
        assert [action.text for action in ann.view().actions.values()] == ["Cache the build"]
        ann.do(ops.CreateAction("Pair on reviews"))

    await until(lambda: {"Buy tea", "Pair on reviews"} <= set(site.issues.values()))
    assert sorted(site.issues.values()) == ["Buy tea", "Cache the build", "Pair on reviews"]
