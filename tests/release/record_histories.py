"""Writes golden files of boards with an eventful past, and what this release shows of them.

    python -m tests.release.record_histories FOLDER POSTGRES_URL

The PostgreSQL database must be empty, and `pg_dump` on the path.
"""

import asyncio
import json
import shutil
import subprocess
import sys
from contextlib import aclosing, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from dotboard.client import connect
from dotboard.crdt import ops
from dotboard.schema import RETRO, Allow, AtMost, Choice, Field, Kind, Place, Ref, Schema, Text
from dotboard.server import BoardServer, Identity
from dotboard.store import StoreError, open_store
from tests.live import serving, until
from tests.release import observe
from tests.release.observe import ANN, BOB, OLGA

ZOE, YAN = Identity("zoe", name="Zoe Quill"), Identity("yan", name="Yan Quill")

_STICKER = {name: RETRO.kinds["sticker"].fields[name] for name in ("text", "color", "place")}
_STICKER |= {"group": Field(Ref("sticker"), default=None)}
_STICKER |= {"size": Field(Choice(["S", "L"]), default="S")}
LONE_STICKER = Schema("wall", kinds={"sticker": Kind(_STICKER, votable=True)})

_CARD = {
    "title": Field(Text(500), merge="variants"),
    "details": Field(Text(10_000), merge="characters", default=""),
    "place": Field(Place()),
}
TICKETS = Schema(
    "tickets",
    kinds={"card": Kind(_CARD, votable=True, private=True)},
    phases=["draft", "work"],
    allow=[
        Allow("create", "card"),
        Allow("write", "card", own=True),
        Allow("delete", "card", own=True),
        Allow("vote", "card", phases=["work"]),
    ],
    limits=[AtMost(1, "card", column="doing")],
)


async def settle(*clients):
    for client in (*clients, *clients):
        await client.synced()


async def hold_a_retro(boards, id, leaver):
    """`leaver` leaves every kind of trace that an erasure removes."""
    await boards.create_board(id, id=id, show_authors=True, fields=["x.by"], metadata={"team": 7})
    async with (
        boards.open(id, OLGA) as olga,
        boards.open(id, ANN) as ann,
        boards.open(id, leaver) as other,
    ):
        slow = ann.do(ops.CreateSticker("Deploys are slow", ann.place("stop"))).id
        ann.do(ops.Delete(ann.do(ops.CreateSticker("Ann withdrew", ann.place("stop"))).id))
        theirs = other.do(ops.CreateSticker("Quill deploys by hand", other.place("stop"))).id
        other.do(ops.Delete(other.do(ops.CreateSticker("Quill withdrew", other.place("stop"))).id))
        await settle(ann, other)
        await olga.set_phase("group")
        await olga.grant(leaver.user, "facilitator")
        await settle(ann, other, olga)
        ann.do(ops.EditText(slow, "Deploys take an hour"))
        other.do(ops.EditText(slow, "Quill waits for deploys"))
        await settle(ann, other, olga)
        group = ops.CreateGroup("Releases", olga.place("start"))
        olga.do(ops.Together([group, ops.SetGroup(slow, ops.NEW), ops.SetGroup(theirs, ops.NEW)]))
        olga.do(ops.Assign(olga.do(ops.CreateAction("Cache the build")).id, leaver.name))
        olga.do(ops.SetField(slow, "x.by", leaver.user))
        other.do(ops.CreateAction("Quill writes a script"))
        ann.do(ops.Create("comment", {"on": theirs, "text": "Так и есть 🐢"}))
        olga.do(ops.Delete(olga.do(ops.CreateAction("Thrown away")).id))
        await settle(ann, other, olga)
        await olga.set_phase("vote")
        await settle(ann, other)
        for voter in (other, ann, ann, ann, ann):  # the last is refused
            voter.do(ops.Vote(slow))


async def go_on(boards, id, text):
    async with boards.open(id, OLGA) as olga:
        olga.do(ops.Write(olga.do(ops.CreateAction(text)).id, {"done": True, "assignee": "Bob"}))


async def type_together(boards, id):
    await boards.create_board(id, id=id, mode="kanban", metadata={"team": 8})
    async with boards.open(id, ANN) as ann, boards.open(id, ZOE) as zoe:
        card = ann.do(ops.Create("card", {"title": "Deploy", "place": ann.place("todo")})).id
        ann.do(ops.Splice(card, "description", 0, 0, "Ship it soon 🚀"))
        await settle(ann, zoe)
        zoe.do(ops.Splice(card, "description", 8, 4, "says Quill"))
        zoe.do(ops.Create("comment", {"on": card, "text": "Quill agrees"}))
        await settle(zoe, ann)
        ann.do(ops.Splice(card, "description", 0, 0, "Today: "))


async def use_a_lone_sticker(boards):
    await boards.create_board("Wall", id="lone", schema=LONE_STICKER, fields=["x.by"])
    async with boards.open("lone", ANN) as ann:
        one = ann.do(ops.Create("sticker", {"text": "Deploy", "place": ann.place("todo")})).id
        values = {"text": "Large", "place": ann.place("todo"), "size": "L", "group": one}
        two = ann.do(ops.Create("sticker", values)).id
        ann.do(ops.Write(one, {"text": "Deploy daily"}))
        ann.do(ops.Write(one, {"color": "pink", "size": "L"}))
        ann.do(ops.Write(two, {"group": None}))
        ann.do(ops.Move(two, ann.place("done")))
        ann.do(ops.SetField(one, "x.by", "Ann"))
        ann.do(ops.Unvote(ann.do(ops.Vote(one)).id))
        ann.do(ops.Delete(two))
        ann.do(ops.Restore(two))


async def read_feed(boards, name, stop=lambda change: False):
    async with aclosing(boards.feed(name, follow=False)) as changes:
        async for change in changes:
            if stop(change):
                return


async def make_histories(boards):
    await hold_a_retro(boards, "plain", BOB)
    await read_feed(boards, "midway", lambda change: isinstance(change.params, ops.SetGroup))
    for id in ("erased", "forgotten-erased"):
        await hold_a_retro(boards, id, ZOE)
    await boards.create_board("Next", id="erased-next", like="erased")
    await hold_a_retro(boards, "forgotten", BOB)
    await hold_a_retro(boards, "forgetting", BOB)
    await hold_a_retro(boards, "erasing", YAN)
    await type_together(boards, "typed-erased")
    await read_feed(boards, "behind")
    for id in ("forgotten", "forgotten-erased", "forgetting"):
        await go_on(boards, id, "Before the forgetting")
    for id in ("forgotten", "forgotten-erased"):
        await boards.forget_history(id)
        await go_on(boards, id, "After the forgetting")
    await boards.erase_user(ZOE.user)
    for id in ("erased", "forgotten-erased"):
        await go_on(boards, id, "After the erasure")
    await use_a_lone_sticker(boards)
    await read_feed(boards, "caught-up")


async def write_drafts(url, outbox):
    """Ann is refused twice, and then works offline while the board is revealed."""

    def card(title, column="todo"):
        return ann.do(ops.Create("card", {"title": title, "place": ann.place(column)})).id

    boards = BoardServer(url, authenticate=lambda *_: ANN)
    async with serving(boards) as base:
        await boards.create_board("Tickets", id="drafts", schema=TICKETS)
        async with connect(f"{base}/boards/drafts", outbox=outbox) as ann:
            sent = card("Deploy on Fridays", "doing")
            ann.do(ops.Splice(sent, "details", 0, 0, "Ask Cy"))
            card("Refused: the column is full", "doing")
            ann.do(ops.Vote(sent))
            await ann.synced()
        async with observe.offline("drafts", outbox) as ann:
            ann.do(ops.Splice(sent, "details", 4, 2, "Dee 🚀"))
            reworded = card("Withdrawn wording")
            ann.do(ops.Write(reworded, {"title": "Final wording"}))
            ann.do(ops.Splice(reworded, "details", 0, 0, "Withdrawn typing"))
            ann.do(ops.Splice(reworded, "details", 0, 9, "Final"))
            ann.do(ops.Delete(card("Withdrawn card")))
            card("To be refused: the column is still full", "doing")
        async with boards.open("drafts", OLGA) as olga:
            await olga.set_phase("work")


async def die_before_the_rewrite(url, forget):
    """Leaves a log that ends in `Forget`."""
    tried = []

    def fail(*_):
        tried.append(True)
        raise StoreError("the process dies here")

    with closing(open_store(url)) as store:
        store.rewrite = fail
        async with BoardServer(store, search=False) as boards:
            task = asyncio.create_task(forget(boards))
            await until(lambda: tried)
            task.cancel()
            await asyncio.wait([task])


def dump(postgres):
    command = ["pg_dump", "--inserts", "--no-owner", "--no-privileges", postgres]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    noise = ("--", "\\", "SET ", "SELECT pg_catalog.set_config")
    return "".join(f"{line}\n" for line in lines if line and not line.startswith(noise))


def write_dict(path, items):
    lines = (f"{json.dumps(k)}: {json.dumps(v, ensure_ascii=False)}" for k, v in items.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


async def fill(url, folder):
    folder.mkdir(parents=True)
    async with BoardServer(url) as boards:
        await make_histories(boards)
    await write_drafts(url, folder / "ann.outbox")
    await die_before_the_rewrite(url, lambda boards: boards.erase_user(YAN.user))
    await die_before_the_rewrite(url, lambda boards: boards.forget_history("forgetting"))


async def write_what_shows(folder, postgres=None):
    """Looking changes the store and the outbox, so it looks at a copy of the files."""
    with TemporaryDirectory() as temporary:
        copy = shutil.copytree(folder, Path(temporary) / "copy")
        url = postgres or f"sqlite:///{copy / 'boards.db'}"
        write_dict(folder / "store.json", await observe.of_store(url))
        shown = await observe.of_outbox(url, "drafts", copy / "ann.outbox")
        write_dict(folder / "outbox.json", shown)


async def record_histories(folder, postgres):
    in_sqlite, in_postgres = folder / "histories-sqlite", folder / "histories-postgres"
    await fill(f"sqlite:///{in_sqlite / 'boards.db'}", in_sqlite)
    await write_what_shows(in_sqlite)
    await fill(postgres, in_postgres)
    (in_postgres / "postgres.sql").write_text(dump(postgres), encoding="utf-8")
    await write_what_shows(in_postgres, postgres)


if __name__ == "__main__":
    asyncio.run(record_histories(Path(sys.argv[1]), sys.argv[2]))
