import json
from contextlib import asynccontextmanager

import httpx

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity, Limits

UNTHROTTLED = Limits(reads_per_s=1e9, ops_per_s=1e9, new_boards_per_s=1e9, poll_s=0.005)


class Scene:
    """A server with the board "b", the client of its owner Olga, and HTTP as the user Ann."""

    def __init__(self, boards, olga, http):
        self.boards, self.olga, self.http = boards, olga, http

    async def does(self, params):
        id = self.olga.do(params).id
        await self.olga.synced()
        assert not self.olga.rejections
        return id

    async def card(self, title, column="todo", **values):
        values |= {"title": title, "place": self.olga.place(column)}
        return await self.does(ops.Create("card", values))

    async def get(self, path, **query):
        return (await self.http.get(path, params=query)).raise_for_status().json()


def by_token(request, board_id, token):
    return Identity(token, "owner" if token == "olga" else "participant") if token else None


@asynccontextmanager
async def scene_of(store="memory://", authenticate=by_token, limits=UNTHROTTLED, **board):
    options = {"authenticate": authenticate, "limits": limits, "next_boards": True}
    async with BoardServer(store, **options) as boards:
        await boards.create_board("Plans", id="b", columns=["todo", "done"], **board)
        async with scene_on(boards) as scene:
            yield scene


@asynccontextmanager
async def scene_on(boards):
    place = {"transport": httpx.ASGITransport(boards), "base_url": "http://boards/boards/b"}
    async with (
        boards.open("b", Identity("olga", "owner")) as olga,
        httpx.AsyncClient(**place, headers={"Dotboard-Token": "ann"}) as http,
    ):
        yield Scene(boards, olga, http)


@asynccontextmanager
async def events_of(board_url, token, headers=None, **query):
    """The events of a board's stream, each as a dict of its fields."""

    async def events(lines):
        event = {}
        async for line in lines:
            if line:
                name, _, value = line.partition(": ")
                event[name] = json.loads(value) if name == "data" else value
            else:
                yield event
                event = {}

    headers = {"Dotboard-Token": token, "Accept": "text/event-stream", **(headers or {})}
    async with (
        httpx.AsyncClient(headers=headers, timeout=30) as http,
        http.stream("GET", f"{board_url}/changes", params=query) as response,
    ):
        yield events(response.raise_for_status().aiter_lines())


async def next_event(events):
    """The next event that has data."""
    while "data" not in (event := await anext(events)):
        pass
    return event
