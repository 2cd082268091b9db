import asyncio
import threading
from collections import deque
from functools import partial
from itertools import count

import httpx
import pytest

from dotboard.crdt import ops
from dotboard.pacing import paced
from dotboard.server import BoardServer, Identity, Limits
from dotboard.store.memory import MemoryStore
from dotboard.sync.log.entries import START
from dotboard.sync.policy.identity import from_invite
from dotboard.sync.room.room import Room
from dotboard.sync.room.thresholds import Thresholds
from tests.live import until

ROUTES = [
    "view",
    "view?at=2999-01-01T00:00:00Z",
    "search?q=deploys",
    "export",
    "export?format=md",
    "export?format=csv",
]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def client(boards):
    return httpx.AsyncClient(transport=httpx.ASGITransport(boards), base_url="http://boards")


@pytest.fixture
async def sticker(owner):
    id = owner.do(ops.CreateSticker("Deploys are slow", owner.place("stop"))).id
    await owner.synced()
    return id


async def test_no_route_shows_a_sticker_before_the_reveal(http, retro, owner, sticker):
    async def showing():
        routes = [*ROUTES, f"history?entity={sticker}"]
        headers = bearer(retro.invites["owner"])
        responses = [await http.get(f"/boards/retro/{route}", headers=headers) for route in routes]
        assert {response.status_code for response in responses} == {200}
        return {"Deploys" in response.text for response in responses}

    assert await showing() == {False}
    await owner.set_phase("group")
    assert await showing() == {True}


@pytest.mark.parametrize("route", [*ROUTES, "history?entity=a:1"])
async def test_a_route_needs_an_invite_to_that_board(http, retro, route):
    for headers in ({}, bearer("guess")):
        response = await http.get(f"/boards/retro/{route}", headers=headers)
        assert (response.status_code, response.json()["reason"]) == (401, "unauthorized")
    response = await http.get(f"/boards/other/{route}", headers=bearer(retro.invites["owner"]))
    assert response.status_code == 404


async def test_history_has_each_value_and_the_board_as_it_was(http, retro, owner, sticker):
    await owner.set_phase("group")
    owner.do(ops.EditText(sticker, "Deploys are flaky"))
    await owner.configure(show_authors=True)
    headers = bearer(retro.invites["viewer"])

    response = await http.get(f"/boards/retro/history?entity={sticker}&field=text", headers=headers)
    first, second = response.json()["revisions"]
    then = await http.get(f"/boards/retro/view?at={first['seq']}", headers=headers)

    assert [(r["value"], r["author"]) for r in (first, second)] == [
        ("Deploys are slow", None),
        ("Deploys are flaky", None),
    ]
    assert "are slow" in then.text
    assert "flaky" not in then.text


async def test_a_search_of_all_boards_covers_those_that_the_caller_may_read():
    def authenticate(request, board_id, token):
        return Identity("ann") if board_id != "closed" else None

    async with (
        BoardServer("memory://", authenticate=authenticate) as boards,
        client(boards) as http,
    ):
        for id in ("open", "closed", "banned"):
            await boards.create_board(id, id=id, mode="open")
            async with boards.open(id, Identity("olga", "owner")) as board:
                board.do(ops.CreateAction("Speed up deploys"))
                if id == "banned":
                    await board.revoke("ann")

        response = await http.get("/search?q=deploy")

    assert [hit["board"] for hit in response.json()["hits"]] == ["open"]


async def test_too_many_requests_get_429():
    async with (
        BoardServer("memory://", limits=Limits(reads_per_s=0.01)) as boards,
        client(boards) as http,
    ):
        headers = bearer((await boards.create_board("Sprint", id="b")).invites["viewer"])
        first, second = [await http.get("/boards/b/view", headers=headers) for _ in range(2)]

    assert (first.status_code, second.status_code) == (200, 429)
    assert int(second.headers["Retry-After"]) > 0


async def test_health_follows_the_store(http, boards):
    assert (await http.get("/healthz")).json() == {"ok": True}

    boards._rooms().backend.store.close()
    assert (await http.get("/healthz")).status_code == 503


async def test_metrics_can_be_turned_off():
    async with BoardServer("memory://") as boards, client(boards) as http:
        assert (await http.get("/metrics")).status_code == 404


async def test_a_read_over_http_finishes_the_reset_that_a_process_died_in(monkeypatch):
    one_by_one = partial(Room, thresholds=Thresholds(unvotes_at_once=1))
    monkeypatch.setattr("dotboard.server.rooms.Room", one_by_one)
    store, crashed = MemoryStore(), MemoryStore()
    async with BoardServer(store) as boards:
        token = (await boards.create_board("Ideas", id="b", mode="open")).invites["viewer"]
        async with boards.open("b", Identity("olga", "owner")) as olga:
            sticker = olga.do(ops.CreateSticker("one", olga.place("stop"))).id
            for _ in range(3):
                olga.do(ops.Vote(sticker))
            await olga.reset_votes()
            await olga.synced()
    assert crashed.append("b", START, store.read("b", 0, 100)[:-2])

    async with (
        BoardServer(crashed) as boards,
        httpx.AsyncClient(transport=httpx.ASGITransport(boards)) as http,
    ):
        headers = {"Authorization": f"Bearer {token}"}
        response = await http.get("http://boards/boards/b/view", headers=headers)

    assert int(response.headers["Dotboard-Seq"]) == store.heads(["b"])["b"].seq


async def test_an_export_stops_when_its_caller_has_gone(boards, retro, monkeypatch):
    events, sent = asyncio.Queue(), []
    began, ended = threading.Event(), threading.Event()

    def endless(*_, **__):
        began.set()
        try:
            deque(paced(count()), 0)
        finally:
            ended.set()

    async def send(message):
        sent.append(message)

    monkeypatch.setattr("dotboard.server.http.exports.export_board", endless)
    headers = [(b"authorization", f"Bearer {retro.invites['viewer']}".encode())]
    scope = {"type": "http", "method": "GET", "path": f"/boards/{retro.id}/export"}
    events.put_nowait({"type": "http.request"})
    request = asyncio.create_task(
        boards({**scope, "headers": headers, "query_string": b""}, events.get, send)
    )
    await until(began.is_set)

    events.put_nowait({"type": "http.disconnect"})

    await request
    await until(ended.is_set)
    assert sent[0]["status"] == 408


async def test_a_search_of_all_boards_asks_only_about_the_callers():
    asked = []

    def authenticate(request, board_id, token):
        asked.append(board_id)
        return Identity(token)

    async def boards_of(request, token):
        return [token, "gone"]

    async with BoardServer("memory://", authenticate=authenticate, boards_of=boards_of) as boards:
        for id in ("ours", "theirs"):
            await boards.create_board("Ideas", id=id)
            async with boards.open(id, Identity("olga", "owner")) as olga:
                olga.do(ops.CreateAction("Cache the build"))
        async with client(boards) as http:
            found = await http.get("/search?q=cache", headers={"Authorization": "Bearer ours"})

    assert ([hit["board"] for hit in found.json()["hits"]], asked) == (["ours"], ["ours", "gone"])


@pytest.mark.parametrize(
    ("origins", "allowed", "with_cookies"),
    [
        (["https://app.example"], "https://app.example", "true"),
        (["*"], "*", None),
        ([], None, None),
    ],
)
async def test_origins_also_answer_cors(origins, allowed, with_cookies):
    asking = {"Origin": "https://app.example", "Access-Control-Request-Method": "GET"}
    async with BoardServer("memory://", origins=origins) as boards, client(boards) as http:
        before = await http.options("/boards/b/view", headers=asking)
        answer = await http.get("/boards/b/view", headers=asking)
        foreign = await http.get("/boards/b/view", headers={"Origin": "https://evil.example"})

    for response in (before, answer):
        assert response.headers.get("access-control-allow-origin") == allowed
        assert response.headers.get("access-control-allow-credentials") == with_cookies
    assert foreign.headers.get("access-control-allow-origin") in (None, "*")


async def test_an_invite_in_its_own_header_leaves_a_proxys_login_alone(http, retro):
    headers = {"Authorization": "Basic YTpi", "Dotboard-Token": retro.invites["viewer"]}

    assert (await http.get("/boards/retro/export", headers=headers)).status_code == 200


async def test_a_trailing_slash_redirects_within_a_prefix_that_a_proxy_has_stripped(http):
    response = await http.get("/boards/b/view/?at=1")

    asked = httpx.URL("https://example.org/retro/boards/b/view/?at=1")
    arrived = asked.join(response.headers["Location"])
    assert arrived == "https://example.org/retro/boards/b/view?at=1"
    assert (await http.get("/nothing/")).status_code == 404


async def test_a_closed_link_reads_only_for_a_user_whom_it_still_admits(http, retro, owner):
    async def statuses(**secret):
        answers = [await http.get(f"/boards/retro/{r}", headers=link | secret) for r in ROUTES]
        return {answer.status_code for answer in answers}

    link, users = bearer(retro.invites["participant"]), {}
    create = {"op": "CreateSticker", "text": "a", "place": {"column": "stop"}}
    for name in ("ann", "eve"):
        users[name] = {"Dotboard-Secret": name * 8}
        await http.post("/boards/retro/ops", json={"ops": [create]}, headers=link | users[name])
    assert await statuses() == {200}

    await owner.revoke(from_invite("retro", retro.invites["participant"], "eve" * 8, None).user)

    for secret in ({}, users["eve"], {"Dotboard-Secret": "new" * 8}):
        assert await statuses(**secret) == {401}
    assert await statuses(**users["ann"]) == {200}


async def test_a_link_that_the_host_renews_admits_only_those_who_are_kept(boards, http, retro):
    async def status(name):
        headers = bearer(token) | {"Dotboard-Secret": name * 8}
        return (await http.get("/boards/retro/view", headers=headers)).status_code

    token = retro.invites["participant"]
    ann, bob = (from_invite("retro", token, name * 8, None).user for name in ("ann", "bob"))
    async with boards.open("retro", Identity("olga", "owner")) as owner:
        await owner.grant(bob, "facilitator")

    await boards.invite("retro", "participant", renew=True, keep=[ann])

    assert (await status("ann"), await status("bob")) == (200, 401)
