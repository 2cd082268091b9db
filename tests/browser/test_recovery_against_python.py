"""From the same two copies of a board, JavaScript rebuilds the operations that Python does."""

import json
import random

from dotboard.crdt import ops
from dotboard.sync.client import exposure, recovery
from tests.browser.node import program, run
from tests.browser.recording import plain
from tests.sync.client.test_recovery import KINDS, Backup, act, come_back
from tests.sync.policy.test_reading import PLANS, card_by
from tests.sync.table import Table

SCRIPT = """
    import { readFileSync } from "node:fs";
    import { Doc } from "./packages/web/static/client/crdt/doc.js";
    import { Operation } from "./packages/web/static/client/crdt/operation.js";
    import { readSchema } from "./packages/web/static/client/retro/layer.js";
    import { checked } from "./packages/web/static/client/sync/exposure.js";
    import * as recovery from "./packages/web/static/client/sync/recovery.js";

    const rebuilt = JSON.parse(readFileSync(process.env.CASES)).map((given) => {
      crypto.getRandomValues = () => Buffer.from(given.removers.shift(), "base64url");
      const [old, now] = given.states.map((state) => new Doc(readSchema(given.schema), [state]));
      const lost = recovery.lostOperations(old, now, given.own, []);
      const ordered = recovery.inSendingOrder(lost, old);
      const rows = given.pending.map(([one, flags]) => ({ operation: new Operation(one), flags }));
      const judged = checked(ordered, old, now, recovery.unanswered(rows, new Map()));
      return judged.map(([{ delta }, isSafe]) => [delta, isSafe]);
    });
    console.log(JSON.stringify(rebuilt));
"""


def loss(seed):
    """Ann and Bob work before and after a backup. Bob is back first, and goes on working."""
    draw, table = random.Random(seed), Table(mode="open", show_authors=seed % 2 == 0)
    ann, bob = table.seat("ann"), table.seat("bob")

    def work(players, steps):
        for _ in range(steps):
            kind = draw.choice([*KINDS, "type", "cut", "undo"])
            act(draw.choice(players), kind, draw.randrange(6), draw.randrange(21))
            table.settle()

    work([ann, bob], 15)
    backup = Backup(table)
    work([ann, ann, bob], 25)
    backup.restore()
    come_back(bob)
    work([bob], 5)

    return rebuilding(ann, bob)


def loss_of_secrets(seed):
    """Ann and the owner change who reads their cards, and write in them."""
    draw, table = random.Random(seed), Table(schema=PLANS)
    ann = table.seat("ann")

    def work(steps, players=(ann, ann, table.owner)):
        for _ in range(steps):
            player = draw.choice(players)
            cards = [id for id, (kind, _) in player.doc.entities.items() if kind == "card"]
            if not cards or draw.random() < 0.2:
                card_by(player, members=["ann"])
                continue
            card = draw.choice(cards)
            deeds = [
                ops.Write(card, {"secret": draw.random() < 0.7}),
                ops.Write(card, {"title": "Reworded"}),
                draw.choice([ops.Add, ops.Remove])(card, "members", "bob"),
                ops.Create("step", {"text": "Call", "place": player.place(card)}),
            ]
            with player.transaction():
                for deed in draw.sample(deeds, draw.choice([1, 1, 2])):
                    player.do(deed)
            table.settle()

    work(6)
    backup = Backup(table)
    work(15)
    backup.restore()
    work(4, [ann])
    return rebuilding(ann, table.seat("ann"))


def rebuilding(ann, restored):
    old, now, own = ann.confirmed, restored.confirmed, list(ann.outbox.actors)
    removers = [f"remover{number:05}" for number in range(40)]
    lost = recovery.lost_operations(old, now, own, [], iter(removers).__next__)
    given = {"schema": old.schema.data, "states": [old.value(), now.value()], "own": own}
    entries = [entry for entry in ann.outbox.entries.values() if not entry.refusal]
    given |= {"removers": removers, "pending": [(entry.delta, entry.flags) for entry in entries]}
    ordered, pending = recovery.in_sending_order(lost, old), recovery.unanswered(entries, {})
    return given, list(exposure.checked(ordered, old, now, pending))


def test_javascript_rebuilds_the_same_operations_in_the_same_order(tmp_path):
    node, path = program("node"), tmp_path / "cases.json"
    cases, rebuilt = zip(*map(loss, range(60)), *map(loss_of_secrets, range(20)), strict=True)
    path.write_text(json.dumps(plain(cases)))

    found = json.loads(run(node, "--input-type=module", "--eval", SCRIPT, CASES=str(path)))

    for seed, operations in enumerate(rebuilt):
        assert found[seed] == plain([(one.delta, safe) for one, safe in operations]), seed
    assert not all(safe for operations in rebuilt for _, safe in operations)
    every = [operation for operations in rebuilt for operation, _ in operations]
    edits = [operation.splice for operation in every if operation.splice]
    for part in ("made", "vote_for", "unvote"):
        assert any(getattr(operation, part) for operation in every), part
    for part in ("run", "removed", "kept"):
        assert any(getattr(edit, part) for edit in edits), part
