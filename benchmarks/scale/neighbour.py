"""How long a small board waits while another board does the worst that its rates allow.

    python -m benchmarks.scale.neighbour sqlite|postgres [--stickers 50000] [--only NOISE ...]

A wait is given in the server's CPU time, so that other programs on the machine count for less.
It ends with status 1 if any wait is over the aim.
"""

import argparse
import asyncio
import multiprocessing
import statistics
import sys
import time
from contextlib import closing, suppress
from itertools import count

from dotboard.protocol import Settings
from dotboard.store import open_store
from dotboard.store.catalog import create_board
from tests.live import ServerProcess

from .noises import NOISES, TREE, Target, spoilt, tree
from .rig import cpu_s, throwaway
from .wire import creation, edit, stickers

AIM_MS = 100
_PAUSE_S = 0.05


async def _stand_by(target: Target, pid: int, pipe) -> None:
    """Edit and search by turns, so that each search must first index an edit."""
    wire = await target.join(board="quiet")
    await wire.must_do([creation("by", 1, "Hello")])
    await wire.ask("search", query="hello")
    waits = {"edit": [], "search": []}
    for n in count(2):
        steps = (
            wire.must_do([edit("by", n, "by:1", f"Hello {n}", n)]),
            wire.ask("search", query="hello"),
        )
        for times, step in zip(waits.values(), steps, strict=True):
            began = cpu_s(pid)
            await step
            times.append(1000 * (cpu_s(pid) - began))
            await asyncio.sleep(_PAUSE_S)
        if pipe.poll():
            pipe.recv()
            pipe.send(waits)
            waits = {"edit": [], "search": []}


def bystander(*args) -> None:
    asyncio.run(_stand_by(*args))


async def _make_noise(noise, target: Target, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(None if (noise.__doc__ or "").startswith("Once") else seconds):
            await noise(target)


def run(url: str, size: int, noises, seconds: float) -> float:
    boards = {"loud": stickers(size), "quiet": (), "crowd": (), "retro": (), "poll": stickers(1)}
    boards["spoilt"] = spoilt()
    with closing(open_store(url)) as store:
        invites = {}
        for id, deltas in boards.items():
            settings = Settings(mode="retro" if id == "retro" else "open", vote_limit=1_000)
            invites[id] = dict(create_board(store, settings, id, deltas).invites)
        settings = Settings(mode="custom", columns=["start", "stop"])
        for id in ("tree", "upgraded"):
            invites[id] = dict(create_board(store, settings, id, tree(), schema=TREE).invites)
    with ServerProcess(url) as server:
        target, pid, worst = Target(server.url, invites, size, url), server.process.pid, 0.0
        context = multiprocessing.get_context("spawn")
        pipe, far_end = context.Pipe()
        process = context.Process(target=bystander, args=(target, pid, far_end), daemon=True)
        process.start()
        far_end.close()

        def take() -> dict[str, list[float]]:
            pipe.send(None)
            return pipe.recv()

        take()
        print("| Noise | Server's load | Edit: median | longest | Search: median | longest |")
        print("|---|---:|---:|---:|---:|---:|")
        for noise in noises:
            began, used = time.monotonic(), cpu_s(pid)
            asyncio.run(_make_noise(noise, target, seconds))
            share, waits = (cpu_s(pid) - used) / (time.monotonic() - began), take().values()
            cells = [
                f"{pick(times):.0f} ms" for times in waits for pick in (statistics.median, max)
            ]
            print(f"| {noise.__name__} | {share:.0%} | {' | '.join(cells)} |", flush=True)
            worst = max(worst, *map(max, waits))
        process.kill()
    return worst


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", choices=["sqlite", "postgres"])
    parser.add_argument("--stickers", type=int, default=50_000)
    parser.add_argument("--seconds", type=float, default=10, help="of each noise")
    parser.add_argument("--only", nargs="+", choices=[noise.__name__ for noise in NOISES])
    args = parser.parse_args()
    chosen = [noise for noise in NOISES if not args.only or noise.__name__ in args.only]
    with throwaway(args.store) as rig:
        longest = run(rig.url, args.stickers, chosen, args.seconds)
    print(f"The longest wait was {longest:.0f} ms of the server's CPU. The aim is {AIM_MS} ms.")
    sys.exit(longest > AIM_MS)
