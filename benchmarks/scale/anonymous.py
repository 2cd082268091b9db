"""A large anonymous retro, in this release and in another, which gave a user only three actors.

mkdir old && git archive 84a0376 packages | tar -x -C old
python -m benchmarks.scale.anonymous old

Fifty clients and their server share one process and a SQLite file. Each step is the process's CPU
time, at the best of several rounds, in which the two releases take turns.
"""

import argparse
import asyncio
import gc
import importlib
import random
import tempfile
import time
from contextlib import AsyncExitStack, closing, contextmanager
from functools import partial

from benchmarks.other_release import module_of

PEOPLE, STICKERS_EACH, VOTES_EACH = 50, 40, 10
COLUMNS = "start", "stop", "continue"


@contextmanager
def timed(results, step):
    gc.collect()
    began = time.process_time()
    yield
    results[f"{step} (ms)"] = 1000 * (time.process_time() - began)


async def in_rounds(people, rounds, act):
    """In each round everybody acts once, and then waits for the server and draws the board."""
    for _ in range(rounds):
        for board in people:
            act(board)
        await asyncio.gather(*(board.synced() for board in people))
        for board in people:
            board.view()


async def hold_a_retro(module, url):
    server, ops, dice, results = module("server"), module("crdt").ops, random.Random(0), {}

    def write(board):
        text = f"Deploy {dice.random()} took longer than it should have"
        board.do(ops.CreateSticker(text, board.place(dice.choice(COLUMNS))))

    async with server.BoardServer(url, search=False) as boards, AsyncExitStack() as stack:
        settings = {"anonymous": True, "secret_ballot": True, "vote_limit": VOTES_EACH}
        await boards.create_board("Retro", id="b", **settings)
        users = [server.Identity(f"user{n}", "facilitator") for n in range(PEOPLE)]
        people = [await stack.enter_async_context(boards.open("b", user)) for user in users]

        async def enter(phase):
            await people[0].set_phase(phase)
            await in_rounds(people, 1, lambda board: None)

        with timed(results, "write 2,000 stickers"):
            await in_rounds(people, STICKERS_EACH, write)
        with timed(results, "reveal them"):
            await enter("vote")
        ids = sorted(people[0].view().stickers)
        with timed(results, "cast 500 votes"):
            await in_rounds(people, VOTES_EACH, lambda board: board.do(ops.Vote(dice.choice(ids))))
        with timed(results, "open the ballot"):
            await enter("discuss")
        assert (len(ids), len(people[-1].view().votes)) == (2_000, 500)

    with timed(results, "load the board and join it"):
        boards = server.BoardServer(url, search=False)
        async with boards, boards.open("b", users[0]) as board:
            board.view()
    results["all of these (ms)"] = sum(results.values())
    with closing(module("store").open_store(url)) as store:
        results["the snapshot (kB)"] = len(store.load_snapshot("b")) / 1000
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", help="a folder with the other release's `packages`")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    releases = {
        "this": lambda name: importlib.import_module(f"dotboard.{name}"),
        "other": partial(module_of, args.other),
    }
    runs = {name: [] for name in releases}
    for _ in range(args.rounds):
        for name, module in releases.items():
            with tempfile.TemporaryDirectory() as folder:
                runs[name].append(asyncio.run(hold_a_retro(module, f"sqlite:///{folder}/b.db")))
    print("| | this | other | ratio |\n|---|---:|---:|---:|")
    for row in runs["this"][0]:
        this, other = (min(run[row] for run in runs[name]) for name in releases)
        print(f"| {row} | {this:,.0f} | {other:,.0f} | {this / other:.2f} |")


if __name__ == "__main__":
    main()
