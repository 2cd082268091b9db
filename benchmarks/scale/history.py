"""The cost of the last 50 changes, and of a recent view, on a log and on one ten times as long.

    python -m benchmarks.scale.history sqlite|postgres [--entries 10000] [--cards 200 2000]

The cards get one change a second. A figure is this process's CPU time for one question of a client
in it, with no cache, as a median. It ends with status 1 if a ratio is over the aim.
"""

import argparse
import asyncio
import statistics
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from random import Random

from dotboard.crdt import Replica, ops
from dotboard.crdt.operation import read_operation
from dotboard.protocol import Settings
from dotboard.schema import Field, Kind, Place, Schema, Text
from dotboard.server import BoardServer, Identity
from dotboard.server.maintenance import SNAPSHOT_EVERY
from dotboard.store import open_store
from dotboard.store.reading import BoardLog
from dotboard.sync.log.checkpoints import save_if_due
from dotboard.sync.log.creation import first_records
from dotboard.sync.log.entries import START, Entry, accepted, to_record
from dotboard.sync.log.past_values import PastValues
from dotboard.sync.log.snapshot import encode_snapshot, replay

from .rig import throwaway

AIM = 2
_ROUNDS = 7
_COLUMNS = "todo", "doing", "done"
_FIELDS = {"title": Field(Text(100)), "place": Field(Place())}
CARDS = Schema("cards", {"card": Kind(_FIELDS)})


def _changes(replica: Replica, cards: int, random: Random):
    ids = []
    for n in range(cards):
        made = replica.do(ops.Create("card", {"title": f"Card {n}", "place": ("todo", f"{n}V")}))
        ids.append(made.id)
        yield made
    while True:
        id, n = random.choice(ids), random.randrange(10**6)
        move = ops.Move(id, (random.choice(_COLUMNS), f"{n}V"))
        yield replica.do(random.choice([move, ops.Write(id, {"title": f"Card {n}"})]))


def write_log(store, id: str, cards: int, entries: int, end: datetime) -> None:
    """The checkpoints and the snapshot are saved as a server's maintenance saves them."""
    start_ms = int(end.timestamp() - entries) * 1000
    settings = Settings(mode="custom", columns=_COLUMNS, show_authors=True)
    records = first_records(settings, {}, bytes(32), start_ms, schema=CARDS)
    board, saved = replay(records), START
    changes = _changes(Replica("ann", schema=CARDS), cards, Random(1))
    while (seq := board.head.seq) < entries:
        operation = read_operation(next(changes).delta)
        event = accepted(operation, 1, lambda _: "card")._replace(signed=True)
        entry = Entry(start_ms + 1000 * seq, "ann", "Ann", operation.dot, event)
        records.append(to_record(entry, board.head))
        board.apply(entry, records[-1].head)
        if len(records) >= max(SNAPSHOT_EVERY, cards) or seq + 1 == entries:
            assert store.append(id, saved, records)
            save_if_due(BoardLog(store, id), board)
            records, saved = [], board.head
    store.save_snapshot(id, board.head, encode_snapshot(board))


async def measure(url: str, ids: list[str], end: datetime) -> list[list[float]]:
    """For each question, its cost on each board. The boards take turns."""
    questions = (
        lambda board: board.activity(limit=50),
        lambda board: board.view_at(end - timedelta(minutes=10)),
    )
    times = [[[] for _ in ids] for _ in questions]
    async with BoardServer(url, search=False) as boards:
        for _ in range(_ROUNDS):
            for number, id in enumerate(ids):
                rooms = await boards._started()
                async with boards.open(id, Identity("bob")) as board, rooms.borrow(id) as driver:
                    for ask, found in zip(questions, times, strict=True):
                        driver.past_values, began = PastValues(), time.process_time()
                        await ask(board)
                        found[number].append(1000 * (time.process_time() - began))
    return [list(map(statistics.median, found)) for found in times]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", choices=["sqlite", "postgres"])
    parser.add_argument("--entries", type=int, default=10_000, help="of the shorter log")
    parser.add_argument("--cards", type=int, nargs="+", default=[200, 2_000])
    args, worst, end = parser.parse_args(), 0.0, datetime.now(UTC)
    lengths = args.entries, 10 * args.entries
    print(f"| Cards | Question | {lengths[0]:,} entries | {lengths[1]:,} entries | Ratio |")
    print("|---:|---|---:|---:|---:|")
    for cards in args.cards:
        with throwaway(args.store) as rig:
            with closing(open_store(rig.url)) as store:
                for entries in lengths:
                    write_log(store, str(entries), cards, entries, end)
            costs = asyncio.run(measure(rig.url, list(map(str, lengths)), end))
        names = "the last 50 changes", "a view of ten minutes ago"
        for name, (short, long) in zip(names, costs, strict=True):
            print(f"| {cards:,} | {name} | {short:.0f} ms | {long:.0f} ms | {long / short:.2f} |")
            worst = max(worst, long / short)
    sys.exit(worst > AIM)
