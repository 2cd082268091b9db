"""How long an edit waits on one process, while another commits to the same board without a pause.

python -m benchmarks.scale.racing sqlite|postgres
"""

import argparse
import asyncio
import statistics
import time
from itertools import count

from tests.live import ServerProcess
from tests.store.boards import make_board

from .rig import throwaway
from .wire import Wire, creation, edit

_EDITS = 40
_TYPISTS = 4


async def _type(wire: Wire, actor: str, done: list[float], pause_s: float) -> None:
    await wire.must_do([creation(actor, 1, "Hello")])
    for n in count(2):
        began = time.monotonic()
        await wire.must_do([edit(actor, n, f"{actor}:1", f"Edit {n}", n)])
        done.append(time.monotonic() - began)
        await asyncio.sleep(pause_s)


async def run(token: str, busy: str, other: str) -> None:
    loud, waits, began = [], [], time.monotonic()
    seats = [(busy, loud, 0)] * _TYPISTS + [(other, waits, 0.1)]
    async with asyncio.TaskGroup() as group, asyncio.timeout(120):
        tasks = []
        for number, (http, done, pause_s) in enumerate(seats):
            wire = await Wire.open(f"{http.replace('http', 'ws')}/boards/retro", token)
            tasks.append(group.create_task(_type(wire, f"typist{number}", done, pause_s)))
        while len(waits) < _EDITS:
            await asyncio.sleep(0.1)
        for task in tasks:
            task.cancel()
    print(
        f"beside {len(loud) / (time.monotonic() - began):.0f} edits a second, an edit waits"
        f" {1000 * statistics.median(waits):.0f} ms, at most {1000 * max(waits):.0f} ms"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", choices=["sqlite", "postgres"])
    with throwaway(parser.parse_args().store) as rig:
        invite = make_board(rig.url).invites["participant"]
        with ServerProcess(rig.url) as one, ServerProcess(rig.url) as two:
            asyncio.run(run(invite, one.url, two.url))
