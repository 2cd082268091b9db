"""The simulator's row: one long run, beside the same command of another release."""

import resource
import subprocess
import sys
from collections.abc import Iterator

from ..other_release import command_of
from .results import Table
from .rows import OURS

ROW = "simulator"
_OPS = 10_000


def measure(rows: set[str], release: str | None) -> Iterator[Table]:
    if ROW not in rows:
        return
    print(ROW, file=sys.stderr)
    ours_s = _cpu_s([sys.executable, "-m", "dotboard"])
    head, cells = ["", OURS], [f"{_OPS:,} operations (s)", f"{ours_s:.1f}"]
    if release:
        other_s = _cpu_s(command_of(release))
        head += "earlier release", "Ratio"
        cells += f"{other_s:.1f}", f"{ours_s / other_s:.2f}×"
    yield Table("The simulator, with five clients", head, [cells])


def _cpu_s(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*command, "sim", "--ops", str(_OPS)], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
