"""Writes a set of golden files: `python -m tests.release.record FOLDER POSTGRES_URL`.

Run it when a stored format changes, into a new folder under golden/. The older ones stay as they
are. The PostgreSQL database must be empty, and `pg_dump` on the path. Then run `record_histories`
with the same folder and another empty database.
"""

import asyncio
import json
import sys
from contextlib import closing
from pathlib import Path

from dotboard.client import connect
from dotboard.crdt import Replica, merge, ops
from dotboard.protocol import encode_state
from dotboard.server import BoardServer
from dotboard.sim import simulate
from dotboard.store import open_store
from tests.crdt.samples import OPENING, SAMPLES
from tests.live import dotboard, serving
from tests.release.observe import offline
from tests.release.record_histories import dump
from tests.release.record_types import record_types
from tests.release.wire import BOARD, READS, exchange, opened_copy


def states():
    """A delta of each operation, a small state with a conflict, and one stored as columns."""
    ann, bob = Replica("ann"), Replica("bob")
    deltas = [ann.do(params).delta for params in [*OPENING, *SAMPLES]]
    bob.apply(deltas[0])
    small = merge(ann.state, bob.do(ops.EditText("ann:1", "Релизы 🎉")).delta)
    bob.apply(small)
    for number in range(40):
        bob.do(ops.EditText(bob.do(ops.CreateAction("")).id, f"Action {number}"))
    return [*deltas, small, bob.state]


async def hold_a_retro(folder):
    """Every operation and command, but the one that deletes the board. Returns the invites."""
    boards = BoardServer(f"sqlite:///{folder / 'boards.db'}")
    async with serving(boards) as base:
        invites = (await boards.create_board("Sprint 12", id=BOARD)).invites
        url = f"{base}/boards/{BOARD}"
        async with (
            connect(url, token=invites["owner"], name="Bob") as bob,
            connect(url, token=invites["participant"], outbox=folder / "ann.outbox") as ann,
        ):
            slow = ann.do(ops.CreateSticker("Deploys are slow", ann.place("stop"))).id
            ann.do(ops.Delete(ann.do(ops.CreateSticker("Withdrawn", ann.place("stop"))).id))
            await ann.synced()
            await bob.configure(fields=["x.size"], vote_limit=2, show_authors=True)
            await bob.set_phase("group")
            await ann.synced()
            ann.do(ops.EditText(slow, "Deploys take an hour"))
            bob.do(ops.EditText(slow, "Релизы идут долго 🐢"))
            group = bob.do(ops.CreateGroup("Pipeline", bob.place("stop"))).id
            action = bob.do(ops.CreateAction("Cache the build")).id
            for params in (
                ops.RenameGroup(group, "Releases"),
                ops.Move(group, bob.place("start")),
                ops.SetGroup(slow, group),
                ops.SetColor(slow, "pink"),
                ops.SetField(slow, "x.size", (3, True)),
                ops.Assign(action, "Ann"),
                ops.SetDone(action, True),
                ops.Delete(action),
                ops.Restore(action),
            ):
                bob.do(params)
            await ann.synced()
            await bob.set_phase("vote")
            bob.do(ops.Vote(group))
            await bob.reset_votes()
            ann.do(ops.Unvote(ann.do(ops.Vote(slow)).id))
            for _ in range(3):  # the last is refused
                ann.do(ops.Vote(slow))
            await ann.synced()
            await bob.start_timer(60)
            await bob.stop_timer()
            await bob.grant("eve", "viewer")
            await bob.revoke_invites("facilitator")
            invites = {**invites, "viewer": await bob.invite("viewer", renew=True)}
            await bob.set_phase("group")
            await ann.synced()

    async with offline(BOARD, folder / "ann.outbox") as ann:
        ann.do(ops.CreateSticker("Written offline", ann.place("continue")))
    return invites


async def record_the_wire(folder, token):
    def op(dot, delta):
        return {"type": "op", "dot": dot, "delta": delta}

    cy = Replica("cy")
    made = cy.do(ops.CreateSticker("Pair more", ("start", "z")))
    hello = {"type": "hello", "version": 1, "token": token, "secret": "s" * 16, "name": "Cy"}
    frames = [
        [hello | READS],
        [op(*made)],
        [op(*cy.do(ops.EditText(made.id, "Pair on reviews")))],
        [op(*Replica("cy-votes", cy.state).do(ops.Vote(made.id)))],
        [{"type": "command", "dot": "cy-asks:1", "command": {"name": "stop_timer"}}],
        [{"type": "search", "id": 2, "query": "pairing"}],
        [{"type": "history", "id": 3, "entity": made.id, "field": "text"}],
        [{"type": "state_at", "id": 4, "seq": 1}],
    ]
    async with opened_copy(folder) as url:
        answers = await exchange(url, frames, text=True)
    return [{"sent": s, "received": r} for s, r in zip(frames, answers, strict=True)]


def write_list(path, items):
    lines = ",\n".join(json.dumps(item, ensure_ascii=False) for item in items)
    path.write_text(f"[\n{lines}\n]\n", encoding="utf-8")


async def main(folder, postgres):
    folder.mkdir(parents=True)
    url = f"sqlite:///{folder / 'boards.db'}"
    write_list(folder / "states.json", [(encode_state(s).hex(), s) for s in states()])
    invites = await hold_a_retro(folder)
    (folder / "invites.json").write_text(json.dumps(invites) + "\n")
    with closing(open_store(url)) as store:
        (folder / "snapshot.bin").write_bytes(store.load_snapshot(BOARD))
    for format in ("json", "md", "csv"):
        exported = dotboard("export", BOARD, "--store", url, "--format", format, check=True)
        (folder / f"export.{format}").write_text(exported.stdout, encoding="utf-8")
    dotboard("copy", url, postgres, check=True)
    dotboard("reindex", "--store", postgres, check=True)
    (folder / "postgres.sql").write_text(dump(postgres), encoding="utf-8")
    write_list(folder / "wire.json", await record_the_wire(folder, invites["participant"]))
    await record_types(folder)
    simulate(1, ops=10, profile="chaos").save(folder / "trace.json")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2]))
