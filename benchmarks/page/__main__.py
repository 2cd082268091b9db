"""Prints each scene's table, and fails if a row misses the target. See docs/performance.md.

A scene is a module with a `SIZE`, a `NOUN` for what that counts, and `measure(rig, size)`. Its
baseline is the same gestures on a board of a hundredth of that size.
"""

import argparse
import asyncio
from statistics import median, quantiles

from dotboard.server import BoardServer
from tests.browser.chromium import chromium
from tests.live import serving

from . import canvas, kanban
from .rig import Cost, Gate, Rig

SCENES = {"kanban": kanban, "canvas": canvas}
TARGET_MS = 16


def _scripts(costs: list[Cost]) -> tuple[float, float]:
    """The median and the 95th percentile."""
    times = [cost.script_ms for cost in costs]
    return median(times), quantiles(times, n=20, method="inclusive")[-1]


async def main(names: list[str]) -> bool:
    gate, met = Gate(), True
    boards = BoardServer("memory://", authorize=gate.authorize)
    async with serving(boards) as url, chromium() as browser:
        for scene in map(SCENES.__getitem__, names):
            rig, few = Rig(boards, url, browser, gate), scene.SIZE // 100
            small, large = [await scene.measure(rig, size) for size in (few, scene.SIZE)]
            print(
                f"\n| A frame with {scene.SIZE:,} {scene.NOUN} | script, ms | 95th percentile"
                f" | with {few} {scene.NOUN} | ratio | whole main thread, ms |\n|---|{'---:|' * 5}"
            )
            for row, costs in large.items():
                (usual, slow), (baseline, _) = _scripts(costs), _scripts(small[row])
                total = median(cost.total_ms for cost in costs)
                figures = usual, slow, baseline, usual / baseline, total
                print(f"| {row} | {' | '.join(f'{figure:.1f}' for figure in figures)} |")
                met = met and slow < TARGET_MS
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.page")
    parser.add_argument("--scene", action="append", choices=SCENES, help="by default, all")
    if not asyncio.run(main(parser.parse_args().scene or list(SCENES))):
        raise SystemExit(f"missed: a 95th percentile is not under {TARGET_MS} ms")
