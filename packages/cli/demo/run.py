"""Runs the demo's steps, and reports each."""

import asyncio
import signal
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ...crdt import Replica
from ...errors import DotboardError
from ...exchange import Imported
from ...protocol import Settings
from .environment import CheckFailed, Environment
from .kanban import Kanban
from .retro import Retro
from .screen import Screen

_STEP_TIMEOUT_S = 60  # plus a little for each entity


async def run_demo(imported: Imported, stay_open: bool) -> bool:
    """Whether every check held."""
    reader = Replica("notes", schema=imported.schema)
    for delta in imported.deltas:
        reader.apply(delta)
    if not reader.view().stickers:
        raise DotboardError("the demo needs a sticker: put a list item or a paragraph in the notes")
    settings = Settings(title=imported.settings.title, columns=imported.settings.columns)
    if (task := asyncio.current_task()) is not None:
        with suppress(NotImplementedError):  # on Windows
            for stop in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(stop, task.cancel)

    screen = Screen()
    with TemporaryDirectory(prefix="dotboard-demo-") as folder:
        env = Environment(Path(folder), settings)
        try:
            passed = await _run_steps(Retro(env, reader.view(), settings), Kanban(env), screen)
            if passed and stay_open:
                await _stay_open(env, screen)
        except asyncio.CancelledError:  # by Ctrl-C, before all was checked
            passed = False
        finally:
            await env.close()
    return passed


async def _run_steps(retro: Retro, kanban: Kanban, screen: Screen) -> bool:
    steps = {
        "Join": retro.join,
        "Collect": retro.collect,
        "Reveal": retro.reveal,
        "Conflict": retro.edit_offline,
        "Delete": retro.delete_against_edit,
        "Group": retro.group,
        "Vote": retro.vote,
        "Restart": retro.restart,
        "Search": retro.search,
        "Kanban": kanban.race,
        "Typing": kanban.type_together,
        "Compare": retro.compare,
    }
    for name, step in steps.items():
        try:
            async with asyncio.timeout(_STEP_TIMEOUT_S + retro.size / 100):
                screen.step(name, await step())
        except (CheckFailed, TimeoutError) as failure:
            screen.failure(name, str(failure) or "the server did not answer in time")
            return False
    screen.board(retro.facilitator.view(), retro.facilitator.settings)
    screen.result("All three replicas equal the server.")
    return True


async def _stay_open(env: Environment, screen: Screen) -> None:
    with suppress(asyncio.CancelledError):  # here, Ctrl-C is the way to finish
        screen.links({role: env.link(role) for role in ("facilitator", "participant", "viewer")})
        # In a thread, since a browser's launcher may not return until it is closed.
        link = env.link("facilitator")
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        await asyncio.Event().wait()
