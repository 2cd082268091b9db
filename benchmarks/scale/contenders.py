"""The servers of the load benchmark, each in a process of its own."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from dotboard.protocol.settings import Settings
from dotboard.store import open_store
from dotboard.store.catalog import create_board

from ..other_release import command_of, module_of
from .rig import cpu_s, family_of, resident_mb, throwaway
from .speakers import Speaker, ToDotboard, ToHocuspocus, ToRelay

NO_SEARCH, OURS, MOUNTED, RELEASE = "search off", "dotboard", "mounted", "other release"
HOCUSPOCUS, RELAY = "Hocuspocus", "relay"
NAMES = (NO_SEARCH, OURS, MOUNTED, HOCUSPOCUS, RELAY)

_ROOT = Path(__file__).parents[2]
_NODE_FOLDER = _ROOT / "benchmarks" / "hocuspocus"


class Running(NamedTuple):
    pids: list[int]
    ports: list[int]
    speaker: type[Speaker]
    tokens: dict[str, str]
    """By board."""
    store_url: str

    def cpu_s(self) -> float:
        return sum(cpu_s(pid) for server in self.pids for pid in family_of(server))

    def resident_mb(self) -> float:
        return sum(resident_mb(pid) for server in self.pids for pid in family_of(server))


@contextmanager
def running(
    name: str, boards: int, store: str = "sqlite", release: str | None = None, processes: int = 1
) -> Iterator[Running]:
    """`release` is the folder that `RELEASE` runs."""
    if name == HOCUSPOCUS and not (_NODE_FOLDER / "node_modules").is_dir():
        raise SystemExit("Hocuspocus is not installed: `make bench` installs it")
    with throwaway(store) as rig, ExitStack() as stack:
        apps = [sys.executable, "-m", "benchmarks.scale.apps"]
        serve = ["serve", "--store", rig.url, "--port", "0"]
        command, speaker = {
            NO_SEARCH: ([sys.executable, "-m", "dotboard", *serve, "--no-search"], ToDotboard),
            OURS: ([sys.executable, "-m", "dotboard", *serve], ToDotboard),
            MOUNTED: ([*apps, rig.url], ToDotboard),
            RELEASE: ([*command_of(release), *serve], ToDotboard),
            HOCUSPOCUS: (["node", _NODE_FOLDER / "server.js"], ToHocuspocus),
            RELAY: (apps, ToRelay),
        }[name]
        if speaker is ToDotboard:
            tokens = _make_boards(rig.url, boards, release if name == RELEASE else None)
        else:
            tokens = {f"board{number:07}": "" for number in range(boards)}
        log, servers = rig.folder / "log", []
        errors = stack.enter_context(log.open("w"))
        for _ in range(processes):
            server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, cwd=_ROOT)
            servers.append(stack.enter_context(server))
            stack.callback(server.kill)
        try:
            ports = [int(server.stdout.readline().rpartition(b":")[2]) for server in servers]
            yield Running([server.pid for server in servers], ports, speaker, tokens, rig.url)
        except Exception as error:
            error.add_note(f"The log of {name} ends:\n{log.read_text()[-2_000:]}")
            raise


def _make_boards(url: str, count: int, release: str | None) -> dict[str, str]:
    opener, create, settings = open_store, create_board, Settings
    if release:
        opener = module_of(release, "store").open_store
        create = module_of(release, "store.catalog").create_board
        settings = module_of(release, "protocol.settings").Settings
    with closing(opener(url)) as store:
        made = [create(store, settings(mode="open")) for _ in range(count)]
    return {info.id: info.invites["participant"] for info in made}
