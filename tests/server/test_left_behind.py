"""Work that a client or a process leaves behind when it goes."""

import asyncio
import threading
from collections import deque
from itertools import count

import httpx

from dotboard.crdt import ops
from dotboard.pacing import paced
from dotboard.server import BoardServer, Identity
from dotboard.store.memory import MemoryStore
from dotboard.sync.log.entries import START
from dotboard.sync.room.effects import Ask
from tests.live import until

OLGA = Identity("olga", "owner")


async def test_a_question_whose_client_has_just_left_starts_no_task(boards, retro, monkeypatch):
    async with boards._rooms().borrow(retro.id) as room:
        drain, held = room.core.drain, []

        def drain_all_but_questions():
            effects = drain()
            held.extend(effect for effect in effects if isinstance(effect, Ask))
            return [effect for effect in effects if not isinstance(effect, Ask)]

        monkeypatch.setattr(room.core, "drain", drain_all_but_questions)
        async with boards.open(retro.id, OLGA) as olga:
            asking = asyncio.create_task(olga.members())
            await until(lambda: held)
            asking.cancel()
        await until(lambda: not room.guests)
        monkeypatch.setattr(room.core, "drain", lambda: [*held, *drain()])
        before = asyncio.all_tasks()

        room._deliver()

        held.clear()
        assert asyncio.all_tasks() == before


async def test_a_read_over_http_finishes_the_reset_that_a_process_died_in(monkeypatch):
    monkeypatch.setattr("dotboard.sync.decider.UNVOTES_AT_ONCE", 1)
    store, crashed = MemoryStore(), MemoryStore()
    async with BoardServer(store) as boards:
        token = (await boards.create_board("Ideas", id="b", mode="open")).invites["viewer"]
        async with boards.open("b", OLGA) as olga:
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


async def test_a_delete_that_a_stop_cuts_short_is_not_acknowledged(monkeypatch):
    purging = asyncio.Event()

    async def purge_for_ever(_):
        purging.set()
        await asyncio.Future()

    monkeypatch.setattr("dotboard.server.maintenance.Upkeep.purge", purge_for_ever)
    monkeypatch.setattr("dotboard.server.rooms._DRAIN_TIMEOUT_S", 0)
    boards = BoardServer("memory://")
    await boards.create_board("Ideas", id="b")
    async with boards.open("b", OLGA) as olga:
        deleting = asyncio.create_task(olga.delete())
        await purging.wait()

        await boards.__aexit__()

        await until(lambda: not olga.connected)
        assert not deleting.done() or deleting.exception()
        deleting.cancel()


async def test_an_export_stops_when_its_caller_has_gone(boards, retro, monkeypatch):
    events, sent = asyncio.Queue(), []
    began, ended = threading.Event(), threading.Event()

    def endless(*_):
        began.set()
        try:
            deque(paced(count()), 0)
        finally:
            ended.set()

    async def send(message):
        sent.append(message)

    monkeypatch.setattr("dotboard.server.exports.export_board", endless)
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
