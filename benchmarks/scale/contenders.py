"""The servers of the load benchmark, each in a process of its own."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from dotboard.protocol.settings import Settings
from dotboard.store import open_store
from dotboard.store.catalog import create_board

from ..other_release import command_of, module_of
from .rig import throwaway
from .speakers import Speaker, ToDotboard, ToHocuspocus, ToRelay

OURS, MOUNTED, RELEASE = "dotboard", "mounted", "other release"
HOCUSPOCUS, STORING, RELAY = "Hocuspocus", "Hocuspocus, SQLite", "relay"
NAMES = (OURS, MOUNTED, HOCUSPOCUS, STORING, RELAY)

_ROOT = Path(__file__).parents[2]
_NODE_FOLDER = _ROOT / "benchmarks" / "hocuspocus"


class Running(NamedTuple):
    pid: int
    port: int
    speaker: type[Speaker]
    tokens: dict[str, str]
    """By board."""


@contextmanager
def running(
    name: str, boards: int, store: str = "sqlite", release: str | None = None
) -> Iterator[Running]:
    """`release` is the folder that `RELEASE` runs."""
    if name in (HOCUSPOCUS, STORING) and not (_NODE_FOLDER / "node_modules").is_dir():
        raise SystemExit("Hocuspocus is not installed: `make bench` installs it")
    with throwaway(store) as rig:
        apps = [sys.executable, "-m", "benchmarks.scale.apps"]
        node = ["node", _NODE_FOLDER / "server.js"]
        serve = ["serve", "--store", rig.url, "--port", "0"]
        command, speaker = {
            OURS: ([sys.executable, "-m", "dotboard", *serve], ToDotboard),
            MOUNTED: ([*apps, rig.url], ToDotboard),
            RELEASE: ([*command_of(release), *serve], ToDotboard),
            HOCUSPOCUS: (node, ToHocuspocus),
            STORING: ([*node, rig.folder / "documents.db"], ToHocuspocus),
            RELAY: (apps, ToRelay),
        }[name]
        if name in (OURS, MOUNTED, RELEASE):
            tokens = _make_boards(rig.url, boards, release if name == RELEASE else None)
        else:
            tokens = {f"board{number:07}": "" for number in range(boards)}
        log = rig.folder / "log"
        with (
            log.open("w") as errors,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, cwd=_ROOT) as server,
        ):
            try:
                port = int(server.stdout.readline().rpartition(b":")[2])
                yield Running(server.pid, port, speaker, tokens)
            except Exception as error:
                error.add_note(f"The log of {name} ends:\n{log.read_text()[-2_000:]}")
                raise
            finally:
                server.kill()


def _make_boards(url: str, count: int, release: str | None) -> dict[str, str]:
    opener, create, settings = open_store, create_board, Settings
    if release:
        opener = module_of(release, "store").open_store
        create = module_of(release, "store.catalog").create_board
        settings = module_of(release, "protocol.settings").Settings
    with closing(opener(url)) as store:
        made = [create(store, settings(mode="open")) for _ in range(count)]
    return {info.id: info.invites["participant"] for info in made}
