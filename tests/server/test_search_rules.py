"""Twin boards that differ only in what a guest may not read give the guest the same searches."""

from contextlib import asynccontextmanager
from dataclasses import asdict, replace

import httpx
import pytest

from dotboard.crdt import ops
from dotboard.schema import Allow, Field, Flag, Kind, Place, Ref, Schema, SetOf, Text, User
from dotboard.search import build_context
from dotboard.server import BoardServer, Identity
from dotboard.server.maintenance import Maintenance

CARD = {
    "title": Field(Text(999)),
    "place": Field(Place()),
    "pile": Field(Ref("pile"), default=None),
    "secret": Field(Flag(), default=False),
    "members": Field(SetOf(User())),
}
OPEN = Schema(
    "plan",
    kinds={
        "card": Kind(CARD, inside="pile"),
        "pile": Kind({"name": Field(Text(99)), "place": Field(Place())}),
        "note": Kind({"on": Field(Ref("card", on_delete="cascade")), "text": Field(Text(999))}),
    },
    roles=["guest"],
)
PLAN = replace(
    OPEN,
    allow=[
        Allow("read", "card", when={"secret": False}),
        Allow("read", "card", listed_in="members"),
    ],
)
GUS, OLGA = Identity("gus", "guest"), Identity("olga", "owner")
SHOWN = ["Deploys are slow", "Slow deploys lose us the merge window", "Reviews wait for days"]
SECRETS = "Slow deploys, slow merger, layoffs, deplorable reviews", "Zebra"
QUERIES = ["deploy", "slow reviews", "merger", "layofs", "depl", "mer", '"slow deploys"', "zebra"]


def add(board, title, **values):
    return board.do(ops.Create("card", {"title": title, "place": board.place("todo"), **values})).id


@asynccontextmanager
async def served(source):
    async with (
        BoardServer(source, authenticate=lambda *_: GUS) as boards,
        httpx.AsyncClient(transport=httpx.ASGITransport(boards), base_url="http://boards") as http,
    ):
        yield boards, http


async def seen(boards, http, id):
    """All that the guest gets, by each way of searching, without the ids of boards and entities."""
    found = []
    async with boards.open(id, GUS) as gus:
        for query in QUERIES:
            across = await boards.search(query, [id, "public"], identity=GUS, limit=3)
            asked = {"q": query, "board": [id, "public"]}
            for hits in (
                map(asdict, await gus.search(query, limit=2)),
                map(asdict, across),
                map(asdict, await boards.search(query, [id])),
                (await http.get(f"/boards/{id}/search", params={"q": query})).json()["hits"],
                (await http.get("/search", params=asked)).json()["hits"],
            ):
                found.append([hit | {"board": "", "id": "", "chunk_id": ""} for hit in hits])
            found.append(build_context([replace(h, board="", id="") for h in across], 200))
        return found, [(one.title, len(one.members)) for one in await gus.suggest_groups()]


async def make_public_board(boards):
    await boards.create_board("Plan", id="public", schema=OPEN)
    async with boards.open("public", OLGA) as olga:
        add(olga, "Nothing about the slow merger")


async def test_no_search_depends_on_an_unreadable_text(source):
    async with served(source) as (boards, http):
        await make_public_board(boards)
        for id, secret in zip("ab", SECRETS, strict=True):
            await boards.create_board("Plan", id=id, schema=PLAN)
            async with boards.open(id, OLGA) as olga:
                for title in SHOWN:
                    add(olga, title)
                    card = add(olga, secret, secret=True)
                    olga.do(ops.Create("note", {"on": card, "text": secret}))
                add(olga, "A surprise for Ann", secret=True, members=["gus"])
                assert len(await olga.search(secret)) >= 6

        assert await seen(boards, http, "a") == await seen(boards, http, "b")
        assert len(await boards.search("surprise", ["a"], identity=GUS)) == 1
        assert await boards.search("surprise", ["a"]) == []
        assert len(await boards.search("deploys", ["a"])) == 2


@pytest.mark.parametrize("change", ["gains", "loses"])
async def test_nor_does_it_while_the_index_lags(change, monkeypatch):
    async def stays_behind(self):
        pass

    async with served("memory://") as (boards, http):
        await make_public_board(boards)
        cards = {}
        for id, secret in zip("ab", SECRETS, strict=True):
            await boards.create_board("Plan", id=id, schema=PLAN)
            async with boards.open(id, OLGA) as olga:
                for title in SHOWN:
                    add(olga, title)
                cards[id] = add(olga, secret, secret=change == "gains")
        await seen(boards, http, "a"), await seen(boards, http, "b")
        monkeypatch.setattr(Maintenance, "index", stays_behind)

        for id, card in cards.items():
            async with boards.open(id, OLGA) as olga:
                opened = {"title": "Reworded", "secret": False}
                olga.do(ops.Write(card, opened if change == "gains" else {"secret": True}))

        assert await seen(boards, http, "a") == await seen(boards, http, "b")


async def test_a_search_follows_access_edits_and_upgrades(boards):
    async def titles():
        return [hit.text for hit in await boards.search("audit", ["b"], identity=GUS)]

    await boards.create_board("Plan", id="b", schema=OPEN)
    async with boards.open("b", OLGA) as olga:
        card = add(olga, "Audit", secret=True)
        await olga.synced()
        assert await titles() == ["Audit"]

        await boards.upgrade("b", PLAN)
        assert await titles() == []

        for change in (ops.Add(card, "members", "gus"), ops.Write(card, {"title": "Audit soon"})):
            olga.do(change)
            await olga.synced()
            assert await titles() == [olga.view().entities[card].values["title"]]

        await olga.revoke("gus")
        assert await titles() == []
