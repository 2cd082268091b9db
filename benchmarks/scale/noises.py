"""The worst that one board's members can do, of each kind. Each goes on until it is cancelled."""

import asyncio
import random
import secrets
import string
from dataclasses import dataclass
from itertools import count, cycle

import httpx

from dotboard.crdt import Replica, ops
from dotboard.schema import Allow, AtMost, Field, Kind, Place, Schema, Text
from dotboard.server import BoardServer

from .wire import Wire, command, creation, edit, op, removal, typing

USERS = 5
"""Together they have the whole board's rate."""

BRANCH_LEN = 10_000
TREE = Schema(
    "tree",
    {"item": Kind({"text": Field(Text(100)), "place": Field(Place("item", columns=True))})},
    limits=[AtMost(2 * BRANCH_LEN, "item", column=column) for column in ("start", "stop")],
)
"""Its limits make the server count the whole branch at each step."""


def tree() -> list:
    """Deltas for a new board: a lone item, and the branch `seed:2`, in which each item has ten."""
    seed = Replica("seed", schema=TREE)
    parents = ["start", "stop", *(f"seed:{2 + n // 10}" for n in range(BRANCH_LEN - 1))]
    return [
        seed.do(ops.Create("item", {"text": f"Item {n}", "place": (parent, "V")})).delta
        for n, parent in enumerate(parents)
    ]


RESTORED_LEN = 10_000


def spoilt() -> list:
    """Deltas for a new board, whose stickers are all made, and then all reworded and moved."""
    seed = Replica("seed")
    made = [seed.do(ops.CreateSticker(f"Idea {n}", ("stop", f"{n}V"))) for n in range(RESTORED_LEN)]
    edits = [ops.Write(one.id, {"text": "Spoilt", "place": ("start", "V")}) for one in made]
    return [change.delta for change in (*made, *map(seed.do, edits))]


@dataclass
class Target:
    http: str
    invites: dict[str, dict[str, str]]
    stickers: int
    store: str
    board: str = "loud"

    async def join(self, role: str = "participant", board: str = "", **hello) -> Wire:
        board = board or self.board
        url = f"{self.http.replace('http', 'ws')}/boards/{board}"
        return await Wire.open(url, self.invites[board][role], **hello)


async def _each_user(target: Target, work, board: str = "") -> None:
    async def one() -> None:
        wire = await target.join(board=board)
        try:
            await work(wire, secrets.token_hex(4))
        finally:
            wire.drop()

    await asyncio.gather(*(one() for _ in range(USERS)))


async def load(target: Target) -> None:
    """Once, and then it ends."""
    (await target.join()).drop()


async def exports(target: Target) -> None:
    headers = {"Authorization": f"Bearer {target.invites[target.board]['viewer']}"}

    async def one(path: str) -> None:
        while True:
            answer = await http.get(f"{target.http}/boards/{target.board}/{path}")
            assert answer.status_code in (200, 429), answer.text
            await asyncio.sleep(0.05)

    paths = ["view", "export?format=md", "export?format=csv", f"view?at={target.stickers}"]
    async with httpx.AsyncClient(headers=headers, trust_env=False, timeout=None) as http:
        await asyncio.gather(*map(one, paths * 2))


async def history(target: Target) -> None:
    async def work(wire: Wire, _: str) -> None:
        while True:
            await wire.ask("history", entity="seed:1")
            await wire.ask("state_at", seq=target.stickers)

    await _each_user(target, work)


async def searches(target: Target) -> None:
    async def work(wire: Wire, _: str) -> None:
        while True:
            await wire.ask("search", query="sticker on deploys", limit=100)

    await _each_user(target, work)


async def hellos(target: Target) -> None:
    async def one() -> None:
        while True:
            (await target.join("viewer")).drop()

    await asyncio.gather(*(one() for _ in range(30)))


async def edits(target: Target) -> None:
    async def work(wire: Wire, actor: str) -> None:
        for start in count(1, 500):
            counters = range(start, start + 500)
            await wire.must_do([edit(actor, n, "seed:1", f"Edit {n}", n + 1) for n in counters])

    await _each_user(target, work)


async def large_operations(target: Target) -> None:
    """Each writes to 500 stickers at once."""

    async def work(wire: Wire, actor: str) -> None:
        for n in count(1):
            register = [[[n + 1, actor, n, "pink"]], []]
            colors = {f"seed:{number}": register for number in range(5, 505)}
            await wire.must_do([op(f"{actor}:{n}", [{}, {"color": colors}, {}, {}])])

    await _each_user(target, work)


async def new_actors(target: Target) -> None:
    """None of their writes replaces another, so the field has ever more variants."""

    async def work(wire: Wire, _: str) -> None:
        while True:
            await wire.do([edit(secrets.token_hex(8), 1, "seed:2", "Mine", 5) for _ in range(500)])

    await _each_user(target, work)


async def unvotes(target: Target) -> None:
    async def work(wire: Wire, actor: str) -> None:
        vote = f"{actor}:1"
        await wire.must_do([op(vote, [{}, {}, {vote: "seed:3"}, {}])])
        for start in count(2, 500):
            dots = [f"{actor}:{n}" for n in range(start, start + 500)]
            await wire.do([op(dot, [{}, {}, {}, {vote: [dot]}]) for dot in dots])

    await _each_user(target, work)


async def reset(target: Target) -> None:
    """Once: twenty people cast a thousand votes each, and the owner takes them all back."""
    for _ in range(20):
        voter, own = await target.join(board="poll"), secrets.token_hex(4)
        dots = [f"{own}:{counter}" for counter in range(1, 1_001)]
        await voter.must_do([op(dot, [{}, {}, {dot: "seed:1"}, {}]) for dot in dots])
        voter.drop()
    owner = await target.join("owner", "poll")
    await owner.must_do([command("r:1", "reset_votes")])
    await owner.ask("sync")


async def columns(target: Target) -> None:
    """Each second command removes a column, which must be found empty among all the stickers."""
    owner, actor = await target.join("owner"), secrets.token_hex(4)
    kept, more = [["stop", "Stop"]], [["stop", "Stop"], ["start", "Start"]]
    try:
        for n in count(1):
            await owner.must_do([command(f"{actor}:{n}", "configure", columns=(kept, more)[n % 2])])
    finally:
        owner.drop()


def _long_texts() -> list[str]:
    words = ["".join(random.choices(string.ascii_lowercase, k=6)) for _ in range(20_000)]
    return [" ".join(random.choices(words, k=2_800)) for _ in range(20)]


async def long_texts(target: Target) -> None:
    async def work(wire: Wire, actor: str) -> None:
        for start in count(1, 12):
            counters = range(start, start + 12)
            await wire.must_do([creation(actor, n, random.choice(texts)) for n in counters])

    texts = _long_texts()
    await _each_user(target, work)


async def characters(target: Target) -> None:
    """Single characters at random places of one text, so that none joins another's run.

    One in every five hundred is then removed.
    """

    async def work(wire: Wire, actor: str) -> None:
        await wire.must_do([typing(actor, 1, "seed:4", "a", ["", 0, 1])])
        typed = [1]
        for start in count(2, 501):
            hooks = [[actor, random.choice(typed), random.randrange(2)] for _ in range(500)]
            keys = enumerate(zip(random.choices("abcde ", k=500), hooks, strict=True), start)
            await wire.must_do([typing(actor, n, "seed:4", key, hook) for n, (key, hook) in keys])
            await wire.must_do([removal(actor, start + 500, "seed:4", start)])
            typed += range(start, start + 500)

    await _each_user(target, work)


async def presence(target: Target) -> None:
    """Two hundred people, each with a kilobyte that keeps changing."""

    async def one() -> None:
        wire = await target.join(board="crowd")
        reading = asyncio.create_task(wire.until("closing"))
        try:
            for n in count():
                await wire.send(*[{"type": "share", "data": f'"{n:01000d}"'}] * 10)
                await asyncio.sleep(0.2)
        finally:
            reading.cancel()
            wire.drop()

    await asyncio.gather(*(one() for _ in range(200)))


async def reveal(target: Target) -> None:
    """Once: 12 MB of hidden stickers are shown to eight people."""
    people = [await target.join("owner", "retro") for _ in range(8)]
    texts = _long_texts()
    await people[0].must_do([creation("w", n, random.choice(texts)) for n in range(1, 601)], 10)
    await people[0].send(command("c:1", "set_phase", phase="group"))
    await asyncio.gather(*(wire.until("status") for wire in people))


async def subtree(target: Target) -> None:
    """A branch of 10,000 entities is moved, deleted and restored, and searched in between."""
    wire, actor = await target.join(board="tree"), secrets.token_hex(4)
    steps = [("place", ["seed:1", "V"]), ("deleted", True), ("deleted", False)]
    steps += [("place", ["stop", "V"])]
    try:
        for n, (field, value) in enumerate(cycle(steps), 1):
            register = [[[2 * BRANCH_LEN + n, actor, n, value]], []]
            await wire.must_do([op(f"{actor}:{n}", [{}, {field: {"seed:2": register}}, {}, {}])])
            if n % 5 == 0:
                await wire.ask("search", query="item")
    finally:
        wire.drop()


async def restores(target: Target) -> None:
    """All 10,000 stickers of a board go back and forth, and eight people are sent them."""
    people = [await target.join("owner", "spoilt") for _ in range(8)]
    actor, seqs = secrets.token_hex(4), (1 + RESTORED_LEN, people[0].resume[0])
    try:
        for n, seq in enumerate(cycle(seqs), 1):
            restoring = people[0].must_do([command(f"{actor}:{n}", "restore_board", seq=seq)])
            await asyncio.gather(restoring, *(wire.until("cursor") for wire in people[1:]))
    finally:
        for wire in people:
            wire.drop()


async def upgrades(target: Target) -> None:
    """Another process renames a field of 10,000 items, and turns a rule to read on and off."""
    fields = TREE.kinds["item"].fields
    rules = [Allow("read", "item", own=True)]
    async with BoardServer(target.store, search=False) as host:
        for n in count():
            text = Field(Text(100), was=f"text{n - 1}" if n else "text")
            item = Kind({f"text{n}": text, "place": fields["place"]})
            wire = await target.join("owner", "upgraded")
            try:
                schema = Schema("tree", {"item": item}, allow=rules if n % 2 else None)
                await host.upgrade("upgraded", schema)
                await wire.until("closing")
            finally:
                wire.drop()


async def deletion(target: Target) -> None:
    """Once, with all that the other noises have left on the board."""
    owner = await target.join("owner")
    await owner.must_do([command("d:1", "delete_board")])


NOISES = (
    *(load, exports, history, searches, hellos, edits, large_operations, new_actors),
    *(unvotes, reset, columns, characters, presence, long_texts, reveal, subtree),
    *(restores, upgrades, deletion),
)
