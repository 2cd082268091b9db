"""Throw-away stores, and what a process has used."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

_CLUSTER = """
source .ci/postgres.sh || exit
echo "$DOTBOARD_TEST_POSTGRES"
while read -r action; do
  _postgres_run "$_postgres_tools/pg_ctl" "$action" -s -w -D data -l log -m immediate >&2; echo $?
done"""


class Rig(NamedTuple):
    url: str
    folder: Path
    pg_ctl: Callable[[str], None] | None = None
    """"stop" is as a crash, with no checkpoint. "restart" brings it back."""


@contextmanager
def throwaway(store: str) -> Iterator[Rig]:
    """An empty "sqlite" file, or a "postgres" cluster of its own."""
    with tempfile.TemporaryDirectory() as folder:
        if store == "sqlite":
            yield Rig(f"sqlite:///{folder}/boards.db", Path(folder))
            return
        with subprocess.Popen(
            ["bash", "-c", _CLUSTER],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"DOTBOARD_TEST_POSTGRES": ""},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as shell:

            def pg_ctl(action: str) -> None:
                print(action, file=shell.stdin, flush=True)
                if shell.stdout.readline().strip() != "0":
                    raise RuntimeError(f"pg_ctl {action} failed")

            url = next(line for line in shell.stdout if line.startswith("postgresql://"))
            yield Rig(url.strip(), Path(folder), pg_ctl)


def family_of(pid: int) -> list[int]:
    """The process and all its descendants."""
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # the process has ended
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
            children.setdefault(parent, []).append(int(stat.parent.name))
    family = [pid]
    for member in family:
        family += children.get(member, ())
    return family


def cpu_s(pid: int) -> float:
    """Of all its threads. This is the clock that Linux's `clock_getcpuclockid` names."""
    return time.clock_gettime(~pid << 3 | 2)


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
