"""`GET /boards/ID/changes`, as pages, as a long poll and as an event stream; and the activity."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity
from dotboard.store.memory import MemoryStore
from dotboard.sync.log.entries import START
from tests.live import samples, serving, until
from tests.server.http.scene import UNTHROTTLED, by_token, events_of, next_event, scene_of, scene_on
from tests.server.http.test_operations import why
from tests.sync.policy.test_reading import PLANS, SECRET


def stories(page):
    return [(one["verb"], one["id"], one["after"].get("title")) for one in page["changes"]]


def connections(scene):
    """Those beside Olga's."""
    return scene.boards._rooms().connections - 1


async def polling(scene, **query):
    """A task with a long poll that is waiting."""
    task = asyncio.create_task(scene.http.get("changes", params={"wait": 50, **query}))
    await until(lambda: connections(scene) == 1)
    return task


@asynccontextmanager
async def stream(scene, headers=None, **query):
    """Ann's events, through a real web server."""
    async with (
        serving(scene.boards, lifespan="off") as url,
        events_of(f"{url}/boards/b", "ann", headers, **query) as events,
    ):
        yield events


async def test_pages_of_changes_join_up(kanban):
    card = await kanban.card("Ship it")
    await kanban.does(ops.Write(card, {"place": kanban.olga.place("done")}))
    await kanban.does(ops.Write(card, {"due": "2027-03-01"}))

    first = await kanban.get("changes", limit=2)
    second = await kanban.get("changes", after=first["seq"])

    made, moved = first["changes"]
    assert (made["verb"], made["kind"], made["id"], made["user"]) == (
        "create",
        "card",
        card,
        "olga",
    )
    assert (moved["before"]["place"][0], moved["after"]["place"][0]) == ("todo", "done")
    [dated] = second["changes"]
    assert (dated["before"], dated["after"]) == ({"due": None}, {"due": "2027-03-01"})
    assert (first["more"], second["more"], second["seq"]) == (True, False, kanban.olga.seq)
    assert (await kanban.get("activity"))["changes"] == [dated, moved, made]
    older = await kanban.get("activity", entity=card, before=dated["seq"], limit=1)
    assert older["changes"] == [moved]


async def test_a_page_of_long_texts_ends_early(kanban, monkeypatch):
    monkeypatch.setattr("dotboard.sync.room.activity.MAX_HISTORY_LEN", 1)
    a, b = await kanban.card("a"), await kanban.card("b")

    first = await kanban.get("changes")
    second = await kanban.get("changes", after=first["seq"])

    assert (stories(first), stories(second)) == ([("create", a, "a")], [("create", b, "b")])


async def test_a_read_that_has_waited_gives_nothing_to_a_user_who_was_shut_out_meanwhile(kanban):
    driver = kanban.boards._rooms()._rooms["b"]
    async with driver._computing.setdefault("read", asyncio.Lock()):
        read = asyncio.create_task(kanban.http.get("entities"))
        await until(lambda: "ann" in driver.reads._users)
        await kanban.olga.revoke("ann")
        await kanban.card(SECRET)

    assert why(await read) == (401, "unauthorized")


@pytest.mark.parametrize("path", ["entities", "activity", "view", "changes"])
async def test_a_read_that_has_waited_gives_nothing_that_was_erased_meanwhile(kanban, path):
    async with kanban.boards.open("b", Identity("eve")) as eve:
        eve.do(ops.Create("card", {"title": SECRET, "place": eve.place("todo")}))
    await kanban.get("activity")
    driver = kanban.boards._rooms()._rooms["b"]
    driver.reads._users.clear()
    async with driver._computing.setdefault("read", asyncio.Lock()):
        read = asyncio.create_task(kanban.http.get(path))
        await until(lambda: "ann" in driver.reads._users)
        await kanban.boards.erase_user("eve")

    response = await read
    assert not any(word in response.text for word in (SECRET, '"eve"'))
    assert response.status_code == (200 if path == "changes" else 503)


async def test_a_point_that_the_log_lacks_is_an_error_and_starts_no_stream(kanban):
    await kanban.card("Ship it")
    await kanban.card("Plan it")
    await kanban.boards.forget_history("b")

    for headers in ({}, {"Accept": "text/event-stream"}):
        early, late = [
            await kanban.http.get(f"changes?after={n}", headers=headers) for n in (1, 99)
        ]
        assert (why(early), why(late)) == ((410, "forgotten"), (400, "invalid_shape"))
        assert "after is 99" in late.json()["message"]


@pytest.mark.parametrize("cards", [0, 1, 3])
async def test_a_cursor_of_a_lost_history_is_refused_however_far_the_log_has_grown(cards):
    store, backup = MemoryStore(), MemoryStore()
    async with scene_of(store, mode="kanban") as scene:
        await scene.card("Kept")
        kept = (await scene.get("changes"))["cursor"]
        backup.append("b", START, store.read("b", 0, 100))
        await scene.card("Lost")
        lost = (await scene.get("changes", after=kept))["cursor"]

    async with BoardServer(backup, authenticate=by_token) as boards, scene_on(boards) as scene:
        made = [await scene.card("New") for _ in range(cards)]
        resumed = {"Accept": "text/event-stream", "Last-Event-ID": lost}

        assert why(await scene.http.get("changes", params={"after": lost})) == (410, "replaced")
        assert why(await scene.http.get("changes", headers=resumed)) == (410, "replaced")
        assert [one["id"] for one in (await scene.get("changes", after=kept))["changes"]] == made


async def test_a_cursor_holds_across_erasures(kanban):
    cards, given, page = [await kanban.card(title) for title in "abc"], [], {"cursor": 0}
    for user in ("eve", "fay", "guy"):
        page = await kanban.get("changes", after=page["cursor"], limit=1)
        given += [change["id"] for change in page["changes"]]
        async with kanban.boards.open("b", Identity(user)) as board:
            board.do(ops.Vote(cards[0]))
        await kanban.boards.erase_user(user)

    assert given == cards


async def test_a_poller_learns_of_each_entity_that_it_gains_or_loses(plans):
    card = await plans.card(SECRET, secret=True)
    await plans.does(ops.Write(card, {"title": "Tidy up"}))
    unseen = await plans.get("changes")
    assert (unseen["changes"], unseen["reload"]) == ([], False)

    await plans.does(ops.Add(card, "members", "ann"))
    gained = await plans.get("changes", after=unseen["seq"])
    assert stories(gained) == [("show", card, "Tidy up")]
    assert SECRET not in str([await plans.get("changes"), await plans.get("activity")])

    poll = await polling(plans, after=gained["seq"])
    await plans.does(ops.Remove(card, "members", "ann"))
    lost = (await poll).json()
    assert (lost["changes"], lost["reload"]) == ([], True)
    assert not (await plans.get("changes", after=lost["seq"]))["reload"]
    assert card not in str([await plans.get("changes", after=1), await plans.get("activity")])


async def test_a_poller_is_not_told_what_only_others_gain_or_lose(plans):
    card = await plans.card(SECRET, secret=True)
    await plans.does(ops.Add(card, "members", "bob"))
    await plans.does(ops.Remove(card, "members", "bob"))

    page = await plans.get("changes", after=1)

    assert (page["changes"], page["reload"]) == ([], False)


async def test_a_poller_is_told_to_reload_when_its_role_is_lowered(plans):
    await plans.olga.grant("ann", "facilitator")
    await plans.card(SECRET, secret=True)
    before = await plans.get("changes")

    await plans.olga.grant("ann", "viewer")

    page = await plans.get("changes", after=before["seq"])
    assert (before["role"], page["role"], page["reload"]) == ("facilitator", "viewer", True)


async def test_a_long_poll_waits_past_what_its_caller_may_not_see(plans):
    poll = await polling(plans)
    await plans.card(SECRET, secret=True)
    card = await plans.card("Ship it")

    assert stories((await poll).json()) == [("create", card, "Ship it")]
    assert connections(plans) == 0


async def test_a_long_poll_ends_empty_when_its_time_is_up(kanban):
    page = await kanban.get("changes", wait=0.01)

    assert (page["changes"], page["seq"]) == ([], kanban.olga.seq)


async def test_a_stream_gives_what_was_missed_then_what_comes_and_resumes(kanban):
    a, b = await kanban.card("a"), await kanban.card("b\u2028\n\nid: 0")
    async with stream(kanban, limit=1) as events:
        first, second = await next_event(events), await next_event(events)
        c = await kanban.card("c")
        third = await next_event(events)
    assert [event["data"]["id"] for event in (first, second, third)] == [a, b, c]
    assert [event["data"] for event in (first, second, third)] == (await kanban.get("changes"))[
        "changes"
    ]

    async with stream(kanban, {"Last-Event-ID": first["id"]}, after=0) as events:
        assert [await next_event(events), await next_event(events)] == [second, third]
    await until(lambda: connections(kanban) == 0)


async def test_a_stream_gives_private_work_at_the_reveal_with_one_id_for_all_of_it():
    async with scene_of(mode="retro") as retro, stream(retro) as events:
        ids = [await retro.does(ops.CreateSticker(t, retro.olga.place("todo"))) for t in "abc"]
        await retro.olga.set_phase("group")

        shown = [await next_event(events) for _ in ids]
        cursor = (await retro.get("changes"))["cursor"]

    assert [event["data"]["id"] for event in shown] == sorted(ids)
    assert {(event["data"]["verb"], event["data"]["user"]) for event in shown} == {("show", None)}
    assert [event.get("id") for event in shown] == [None, None, cursor]


async def test_a_stream_goes_on_across_an_erasure_and_says_to_reload(kanban):
    async with kanban.boards.open("b", Identity("eve")) as eve:
        eve.do(ops.Create("card", {"title": SECRET, "place": eve.place("todo")}))
    async with stream(kanban) as events:
        assert SECRET in str(await next_event(events))

        await kanban.boards.erase_user("eve")

        assert (await next_event(events))["event"] == "reload"
    told = str([await kanban.get("changes"), await kanban.get("activity")])
    assert not any(word in told for word in (SECRET, "'eve'"))


async def test_a_stream_tells_of_a_role_that_the_host_has_changed():
    roles = {"ann": "facilitator"}

    async def authenticate(request, board_id, token):
        return Identity(token, roles[token])

    async with scene_of(schema=PLANS, authenticate=authenticate) as plans, stream(plans) as events:
        assert await next_event(events) == {"event": "role", "data": "facilitator"}
        roles["ann"] = "viewer"
        await plans.card(SECRET, secret=True)

        assert await next_event(events) == {"event": "role", "data": "viewer"}


@pytest.mark.parametrize(
    ("how", "reason"),
    [
        ("shut out", "unauthorized"),
        ("expired", "unauthorized"),
        ("reauthenticated", "unavailable"),
        ("deleted", "unknown_board"),
    ],
)
async def test_a_stream_ends_with_its_users_access_and_gives_nothing_later(how, reason):
    expired = []

    async def authenticate(request, board_id, token):
        return None if expired else by_token(request, board_id, token)

    async with scene_of(mode="kanban", authenticate=authenticate) as scene, stream(scene) as events:
        await anext(events)
        if how == "shut out":
            await scene.olga.revoke("ann")
        elif how == "expired":
            expired.append(True)
        elif how == "reauthenticated":
            await scene.boards.reauthenticate("ann")
        await (scene.olga.delete() if how == "deleted" else scene.card(SECRET))

        [last] = [event async for event in events if "data" in event]

    assert (last["event"], last["data"]["reason"]) == ("end", reason)


async def test_a_quiet_stream_has_heartbeats_and_a_bounded_life():
    limits = replace(UNTHROTTLED, send_timeout_s=0.05)
    async with scene_of(mode="kanban", limits=limits) as scene, stream(scene) as events:
        sent = [event async for event in events]
        cursor = (await scene.get("changes"))["cursor"]

    assert len(sent) > 1
    assert all(event == {"id": cursor} for event in sent)


async def test_a_stream_that_nobody_reads_is_dropped():
    async def send(message):
        if message["type"] == "http.response.body":
            await asyncio.Future()

    limits = replace(UNTHROTTLED, send_timeout_s=0.01)
    headers = [(b"dotboard-token", b"ann"), (b"accept", b"text/event-stream")]
    scope = {"type": "http", "method": "GET", "path": "/boards/b/changes", "query_string": b""}
    async with scene_of(mode="kanban", limits=limits) as scene:
        await scene.boards({**scope, "headers": headers}, asyncio.Future, send)

        metrics = scene.boards._metrics.render().decode()
        assert samples(metrics, "dotboard_dropped_clients_total") == {"": 1}
        assert connections(scene) == 0


async def test_a_head_request_for_a_stream_ends_at_once(kanban):
    response = await kanban.http.head("changes", headers={"Accept": "text/event-stream"})

    assert response.headers["Content-Type"].startswith("text/event-stream")


async def test_whoever_waits_counts_as_a_connection():
    async with scene_of(mode="kanban", limits=replace(UNTHROTTLED, connections=2)) as scene:
        poll = await polling(scene)

        assert why(await scene.http.get("changes?wait=1")) == (503, "unavailable")
        assert (await scene.http.get("changes")).status_code == 200
        await scene.card("Ship it")
        assert (await poll).status_code == 200


@pytest.mark.parametrize("path", ["changes", "activity", "entities"])
async def test_a_read_is_charged_for_its_cpu_time(path, monkeypatch):
    monkeypatch.setattr("dotboard.server.driver._READ_CPU_S", 1e-12)
    async with scene_of(mode="kanban", limits=replace(UNTHROTTLED, reads_per_s=20)) as scene:
        await scene.card("Ship it")

        assert [(await scene.http.get(path)).status_code for _ in range(2)] == [200, 429]


async def test_a_stream_past_its_rate_is_slowed_and_not_refused(monkeypatch):
    monkeypatch.setattr("dotboard.server.http.changes._THROTTLED_REST_S", 0)
    async with scene_of(mode="kanban") as scene, stream(scene) as events:
        await anext(events)
        monkeypatch.setattr("dotboard.server.throttle._wait_s", lambda paid_at: 0.01)
        card = await scene.card("Ship it")

        assert (await next_event(events))["data"]["id"] == card
        assert why(await scene.http.get("changes")) == (429, "too_fast")


async def test_a_long_poll_ends_when_the_server_stops_and_does_not_start_it_again(kanban):
    poll = await polling(kanban)

    await kanban.boards.__aexit__()

    assert why(await poll) == (503, "unavailable")
    assert kanban.boards._running is None
