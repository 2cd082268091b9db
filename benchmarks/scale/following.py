"""What following many idle boards costs, and how soon a host's call reaches another process.

    python -m benchmarks.scale.following sqlite|postgres [--boards 10000]

It ends with status 1 if following takes over 2 % of a core, or a call over a second.
"""

import argparse
import asyncio
import statistics
import sys
import time
from contextlib import AsyncExitStack, closing

from dotboard.client import connect
from dotboard.protocol import Settings
from dotboard.server import BoardServer, Identity
from dotboard.store import open_store
from dotboard.sync.log.creation import first_records
from dotboard.sync.log.entries import START, Commit
from tests.live import ServerProcess, until

from .rig import throwaway

_WATCHED_S = 31  # long enough for a feed's look at all boards
_OPEN_BOARDS = 5_000
_ROUNDS = 10


async def _share_of_a_core(name: str) -> float:
    began, used = time.monotonic(), time.process_time()
    await asyncio.sleep(_WATCHED_S)
    share = (time.process_time() - used) / (time.monotonic() - began)
    print(f"{name}: {share:.1%} of a core", flush=True)
    return share


async def _follow(changes) -> None:
    async for _ in changes:
        pass


async def idle(url: str, ids: list[str]) -> float:
    """One feed, and then a `changes` for each board as well."""
    async with BoardServer(url) as boards:
        marks = boards._rooms().backend.store
        marks.bookmark("idle", marks.heads(ids))
        tasks = [asyncio.create_task(_follow(boards.feed("idle")))]
        shares = [await _share_of_a_core(f"a feed of {len(ids):,} idle boards")]
        tasks += [asyncio.create_task(_follow(boards.changes(id, after=1))) for id in ids]
        await _until_quiet()
        shares.append(await _share_of_a_core("and `changes` of each"))
        assert not any(task.done() for task in tasks)
        for task in tasks:
            task.cancel()
    return max(shares)


async def idle_and_open(url: str, ids: list[str]) -> None:
    async with BoardServer(url, search=False) as boards, AsyncExitStack() as stack:
        for id in ids:
            await stack.enter_async_context(boards.open(id, Identity("ann")))
        await _until_quiet()
        await _share_of_a_core(f"{len(ids):,} idle boards, each open in a client of this process")


async def _until_quiet() -> None:
    used = -1.0
    while time.process_time() - used > 0.15:
        used = time.process_time()
        await asyncio.sleep(3)


async def reach(url: str) -> float:
    waits = {"archive": [], "reauthenticate": []}
    async with BoardServer(url) as boards:
        token = (await boards.create_board("Far", id="far")).invites["participant"]
        with ServerProcess(url) as other:
            async with connect(f"{other.url}/boards/far", token=token) as board:
                for _ in range(_ROUNDS):
                    began = time.monotonic()
                    await boards.archive("far")
                    await until(lambda: board.archived)
                    waits["archive"].append(time.monotonic() - began)
                    await boards.unarchive("far")
                    await until(lambda: not board.archived)

                    events, began = board.events(), time.monotonic()
                    await boards.reauthenticate(board.user)
                    while (await anext(events)).kind != "connection":
                        pass
                    waits["reauthenticate"].append(time.monotonic() - began)
                    await until(lambda: board.connected)
    for call, times in waits.items():
        median, most = 1000 * statistics.median(times), 1000 * max(times)
        print(f"{call} reaches another process in {median:.0f} ms, at most {most:.0f} ms")
    return max(map(max, waits.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", choices=["sqlite", "postgres"])
    parser.add_argument("--boards", type=int, default=10_000)
    parser.add_argument("--open", action="store_true", help="also keep 5,000 of them open")
    args = parser.parse_args()
    ids = [f"b{number}" for number in range(args.boards)]
    with throwaway(args.store) as rig:
        with closing(open_store(rig.url)) as store:
            first = Commit(START, first_records(Settings(), {}, b"secret", 0, (), None, {}))
            for at in range(0, len(ids), 500):
                store.append_all(dict.fromkeys(ids[at : at + 500], first))
        longest_s, share = asyncio.run(reach(rig.url)), asyncio.run(idle(rig.url, ids))
        if args.open:
            asyncio.run(idle_and_open(rig.url, ids[:_OPEN_BOARDS]))
    sys.exit(longest_s > 1 or share > 0.02)
