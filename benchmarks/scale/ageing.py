"""What a board's age costs: the same stickers, with ten times the log and ten times the visits.

    python -m benchmarks.scale.ageing sqlite|postgres [--visits 2000]

A visit is a new actor that edits one shared sticker five times. Each figure is the server's CPU
time, as the median of rounds that alternate between the two boards. It ends with status 1 if the
older board costs over twice as much.
"""

import argparse
import asyncio
import statistics
import sys
from contextlib import closing
from itertools import count

from dotboard.protocol import Settings
from dotboard.protocol.packing import pack, unpack
from dotboard.protocol.types import parse_state
from dotboard.store import open_store
from dotboard.store.catalog import create_board
from dotboard.sync.log.entries import Accepted, Entry, to_record
from dotboard.sync.policy.identity import from_invite
from tests.live import ServerProcess

from .rig import cpu_s, throwaway
from .wire import Wire, edit, stickers

STICKERS, EDITS_PER_VISIT, ROUNDS = 500, 5, 60
_KINDS = {"seed:1": "sticker"}
SECRET = "the same user at each visit"


class Aged:
    def __init__(self, url: str, id: str, visits: int) -> None:
        self.id, self._last, self._lamports = id, ("seed", 1), count(STICKERS + 1)
        self._visits = count()
        with closing(open_store(url)) as store:
            info = create_board(store, Settings(mode="open"), id, stickers(STICKERS))
            self.token = info.invites["participant"]
            user = from_invite(id, self.token, SECRET, None).user
            head, log = (start := store.heads([id])[id]), []
            for message in (m for _ in range(visits) for m in self._visit(EDITS_PER_VISIT)):
                event = Accepted(parse_state(unpack(pack(message["delta"]))), kinds=_KINDS)
                log.append(to_record(Entry(0, user, "Ann", message["dot"], event), head))
                head = log[-1].head
            assert store.append(id, start, log)

    def _visit(self, edits: int) -> list[dict]:
        actor, replaced = f"visit{next(self._visits)}", [self._last]
        self._last = actor, edits
        return [
            edit(actor, n, "seed:1", f"Edit {n}", next(self._lamports), replaced if n == 1 else ())
            for n in range(1, edits + 1)
        ]

    async def start(self, http: str) -> None:
        self.url = f"{http.replace('http', 'ws')}/boards/{self.id}"
        self.wire = await Wire.open(self.url, self.token, SECRET)
        await self.wire.ask("search", query="deploys")

    async def edit(self) -> None:
        """By a new actor, to the field that all the visits have written."""
        await self.wire.must_do(self._visit(1))

    async def resume(self) -> None:
        (await Wire.open(self.url, self.token, SECRET, resume=self.wire.resume)).drop()

    async def history(self) -> None:
        await self.wire.ask("history", entity="seed:2")

    async def join(self) -> None:
        (await Wire.open(self.url, self.token, SECRET)).drop()


async def run(server: ServerProcess, boards: list[Aged]) -> float:
    for board in boards:
        await board.start(server.url)
    await asyncio.sleep(5)  # until both have saved a snapshot
    print("| | Young | Ten times as old | Ratio |\n|---|---:|---:|---:|")
    ratios = []
    for step in (Aged.edit, Aged.resume, Aged.history, Aged.join):
        costs = [], []
        for _ in range(ROUNDS):
            for board, times in zip(boards, costs, strict=True):
                began = cpu_s(server.process.pid)
                await step(board)
                await asyncio.sleep(0.01)  # the server's part may end after the answer
                times.append(1000 * (cpu_s(server.process.pid) - began))
        young, old = map(statistics.median, costs)
        ratios.append(old / young)
        print(f"| {step.__name__} | {young:.2f} ms | {old:.2f} ms | {old / young:.2f} |")
    return max(ratios)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", choices=["sqlite", "postgres"])
    parser.add_argument("--visits", type=int, default=2_000, help="to the younger board")
    args = parser.parse_args()
    with throwaway(args.store) as rig:
        aged = [Aged(rig.url, "young", args.visits), Aged(rig.url, "old", 10 * args.visits)]
        with ServerProcess(rig.url) as server:
            sys.exit(asyncio.run(run(server, aged)) > 2)
