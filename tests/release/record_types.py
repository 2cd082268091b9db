"""Writes the golden files of a board with a type of its own, typed text, and forgetting."""

from dataclasses import replace

from dotboard.client import connect
from dotboard.crdt import Replica, ops
from dotboard.schema import KANBAN, AtMost
from dotboard.server import BoardServer, Identity
from tests.live import dotboard, serving
from tests.release.observe import offline

SCHEMA = replace(KANBAN, limits=[*KANBAN.limits, AtMost(1, "card", column="doing")])


def server(folder):
    url = f"sqlite:///{folder / 'types.db'}"
    return BoardServer(url, authenticate=lambda *_: Identity("ann"), search=False)


async def hold_a_kanban(boards):
    """The log ends up with a base, an erasure, and an entry of each other kind after them."""
    await boards.create_board("Work", id="k", mode="kanban", metadata={"team": 7}, anonymous=True)
    async with boards.open("k", Identity("olga", "owner")) as olga:
        card = olga.do(ops.Create("card", {"title": "Ship", "place": olga.place("doing")})).id
        olga.do(ops.Splice(card, "description", 0, 0, "Ship it 🚀"))
        await olga.synced()
        await boards.forget_history("k")
        async with boards.open("k", Identity("zoe")) as zoe:
            zoe.do(ops.Splice(card, "description", 0, 0, "Zoe says: "))
        await boards.erase_user("zoe")
        async for _ in boards.feed("tracker", follow=False):
            pass
        await boards.upgrade("k", SCHEMA)
        await olga.configure(secret_ballot=True)
        olga.do(ops.Write(card, {"title": "Ship it", "blocked": True}))
        olga.do(ops.Create("comment", {"on": card, "text": "Agreed"}))
        olga.do(ops.Vote(card))
    await boards.archive("k")
    await boards.unarchive("k")
    return card


async def record_types(folder):
    boards, outbox = server(folder), folder / "types.outbox"
    async with serving(boards) as base:
        card = await hold_a_kanban(boards)
        async with connect(f"{base}/boards/k", outbox=outbox) as ann:
            await ann.synced()
    async with offline("k", outbox) as ann:
        ann.do(ops.Splice(card, "description", 7, 0, " today"))
    exported = dotboard("export", "k", "--store", f"sqlite:///{folder / 'types.db'}", check=True)
    (folder / "types.json").write_text(exported.stdout, encoding="utf-8")
    (folder / "schema.json").write_text(SCHEMA.to_json(), encoding="utf-8")
    ann = Replica("ann")
    ann.do(ops.CreateAction("Cache the build"))
    (folder / "summary.bin").write_bytes(ann.summary())
