"""Installs release 0.1 from its commit, and drives its clients, each in a process of its own.

An `OldClient` has the members of Python's `Board`, in either language. Each is an awaited call, and
gives plain JSON data. `do` takes an operation's name and arguments, and gives the new dot:

    sticker = await old.do("CreateSticker", "Deploys are slow", await old.place("stop"))
    assert await old.phase() == "collect"
"""

import asyncio
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import pytest

from tests.browser.node import program
from tests.release.puppets.puppet import plain

COMMIT = "58acadf"

_HERE = Path(__file__).parent
_PATIENCE_S = 30

# What 0.1 shows of an entity. A later release may show more.
_SHOWN = (
    *("id", "text", "title", "variants", "color", "column", "place"),
    *("group", "votes", "assignee", "done", "fields"),
)


class OldError(Exception):
    """The old client raised a `DotboardError`. The text is its class and its reason."""


def install(folder):
    """Lay out 0.1's files as its wheel does. Building the wheel would need a package index."""
    git = shutil.which("git") or pytest.skip("no git: install it")
    command = [git, "archive", "--format=zip", "--prefix=dotboard/", f"{COMMIT}:packages"]
    done = subprocess.run(command, cwd=_HERE.parents[1], capture_output=True)
    if done.returncode:
        pytest.skip(f"git cannot read commit {COMMIT}: clone the repository with its history")
    zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(folder)
    (folder / "package.json").write_text('{"type": "module"}')
    return folder


class OldClient:
    def __init__(self, process):
        self._process = process

    def __getattr__(self, name):
        return partial(self._call, name)

    async def _call(self, name, *args, **options):
        self._process.stdin.write(json.dumps([name, args, options]).encode() + b"\n")
        async with asyncio.timeout(_PATIENCE_S):
            line = await self._process.stdout.readline()
        assert line, f"the old client ended during `{name}`: see its standard error"
        answer = json.loads(line)
        if "error" in answer:
            raise OldError(answer["error"])
        return answer["result"]

    async def until(self, name, condition):
        """Ask for a member until its value meets the condition."""
        async with asyncio.timeout(_PATIENCE_S):
            while not condition(await self._call(name)):
                pass


@asynccontextmanager
async def old_client(release, language, url, name, outbox):
    """Join by an invite link. The same `outbox` path gives the same user, with their work."""
    if language == "python":
        command = [sys.executable, _HERE / "puppets/puppet.py", url, name, outbox]
    else:
        source = release / "dotboard/server/static/dotboard.js"
        node = [program("node"), "--experimental-websocket", "--no-warnings"]
        command = [*node, _HERE / "puppets/puppet.js", url, name, outbox, source]
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=release,
        env=os.environ | {"PYTHONPATH": str(release)},
        limit=2**24,
    )
    try:
        client = OldClient(process)
        await _check_sources(client, release)
        yield client
        await _check_sources(client, release)
        process.stdin.close()
        assert await asyncio.wait_for(process.wait(), _PATIENCE_S) == 0
    finally:
        if process.returncode is None:
            process.kill()
        await process.communicate()


async def _check_sources(client, release):
    """Today's package is installed too, and would supply any module that is not found first."""
    sources = await client.sources()
    assert sources
    assert [path for path in sources if not Path(path).is_relative_to(release)] == []


async def sync(old, new):
    """Afterwards each of the two has all that the other did."""
    await old.synced()
    await new.synced()
    await old.synced()


async def agreed(old, new):
    """Sync an old client with today's, check that they show the same, and give today's view."""
    await sync(old, new)
    assert _shown(await old.view()) == _shown(plain(new.view()))
    assert (await old.phase(), await old.timer_ends_ms()) == (new.phase, new.timer_ends_ms)
    assert (await old.settings()).items() <= plain(new.settings).items()
    assert (await old.pending(), await old.rejections(), new.rejections) == (0, [], [])
    return new.view()


def _shown(view):
    entities = {
        (part, id): {name: entity[name] for name in _SHOWN if name in entity}
        for part in ("stickers", "groups", "actions", "trash")
        for id, entity in view[part].items()
    }
    order = {column: [item["id"] for item in items] for column, items in view["columns"].items()}
    members = {id: [s["id"] for s in group["stickers"]] for id, group in view["groups"].items()}
    return entities, order, members, list(view["actions"]), view["votes"]
