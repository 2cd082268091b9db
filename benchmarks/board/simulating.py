"""The simulator's row: one long run, beside the same command of another release."""

import resource
import subprocess
import sys
from collections.abc import Iterator

from ..other_release import command_of
from .results import Table
from .rows import OURS, RELEASE

ROW = "simulator"
_OPS = 10_000


def measure(rows: set[str], release: str | None) -> Iterator[Table]:
    if ROW not in rows:
        return
    print(ROW, file=sys.stderr)
    title, name = "The simulator, with five clients", f"{_OPS:,} operations (s)"
    ours_s = _cpu_s([sys.executable, "-m", "dotboard"])
    yield Table(title, ["", OURS], [[name, f"{ours_s:.1f}"]])
    if release:
        other_s = _cpu_s(command_of(release))
        cells = [name, f"{ours_s:.1f}", f"{other_s:.1f}", f"{ours_s / other_s:.2f}×"]
        yield Table(f"{title}, beside the other release", ["", OURS, RELEASE, "ratio"], [cells])


def _cpu_s(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*command, "sim", "--ops", str(_OPS)], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
