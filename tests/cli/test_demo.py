import asyncio
import os
import signal
import sys
from dataclasses import replace
from functools import partial

import pytest
from rich.cells import cell_len
from typer.testing import CliRunner

from dotboard.cli.app import app
from dotboard.cli.demo import environment
from dotboard.client import connect
from dotboard.errors import DotboardError
from dotboard.schema import RETRO
from dotboard.store.catalog import create_board
from dotboard.sync.log.board_state import BoardState
from tests.live import DOTBOARD, until

AGREED = "All three replicas equal the server."


@pytest.fixture
def demo(tmp_path):
    def run(notes=None, width=80):
        args = ["demo"]
        if notes is not None:
            (path := tmp_path / "notes.md").write_text(notes, encoding="utf-8")
            args.append(str(path))
        return CliRunner().invoke(app, args, env={"COLUMNS": str(width)}, catch_exceptions=False)

    return run


@pytest.mark.parametrize("width", [80, 120])
def test_the_demo_tells_each_step_and_shows_the_board(demo, width):
    result = demo(width=width)
    lines = result.stdout.splitlines()

    assert result.exit_code == 0
    steps = " ".join(line.split()[1] for line in lines if line.startswith("✓"))
    assert steps == (
        "Join Collect Reveal Conflict Delete Group Vote Restart Search Kanban Typing Compare All"
    )
    assert any("Start" in line and "Stop" in line and "Continue" in line for line in lines)
    assert "[x] Require a green build to merge" in result.stdout
    assert max(map(cell_len, lines)) == width


@pytest.mark.parametrize(
    ("notes", "shown"),
    [
        ("- 🚀", "🚀 (ann's edit)"),
        ("## 问题\n- 发布太慢了，需要一个小时\n- 会议太多", "会议太多"),
        ("## Проблемы\n- Релизы идут час\n## सुधार\n- समीक्षा जल्दी करें", "समीक्षा"),
        ("# [/a]\n## [/b]\n- [/c] \x1b[2J\n- [ ] [/d]", "[/c] \ufffd[2J"),
        ("- " + "a" * 20_000, "(ann's edit)"),
    ],
    ids=["one sticker", "Chinese", "Russian and Hindi", "markup", "the longest text"],
)
def test_the_demo_runs_on_any_notes(demo, notes, shown):
    result = demo(notes)

    assert (result.exit_code, AGREED in result.stdout) == (0, True)
    assert shown in result.stdout
    assert "\x1b" not in result.stdout


def test_notes_without_a_sticker_get_a_message(demo):
    with pytest.raises(DotboardError, match="needs a sticker"):
        demo("## Start\n- [ ] Only a task")


def test_the_demo_fails_if_the_stored_board_is_another(demo, monkeypatch):
    monkeypatch.setattr(environment, "load_board", lambda store, board: (BoardState(), 0))

    result = demo()

    assert result.exit_code == 1
    assert "FAILED: expected that facilitator's replica equals" in result.stdout
    assert AGREED not in result.stdout


def test_the_demo_fails_if_a_hidden_sticker_shows(demo, monkeypatch):
    public = replace(RETRO, kinds={n: replace(k, private=False) for n, k in RETRO.kinds.items()})
    monkeypatch.setattr(environment, "create_board", partial(create_board, schema=public))

    result = demo()

    assert result.exit_code == 1
    assert "FAILED: expected that each sees their own" in result.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals, and a shell for a browser")
async def test_an_open_demo_serves_its_board_until_ctrl_c(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o755)
    env = os.environ | {"BROWSER": str(browser), "TMPDIR": str(scratch)}
    pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(*DOTBOARD, "demo", "--open", env=env, **pipes)
    try:
        printed = (await process.stdout.readuntil(b"  viewer ")).decode()
        link = (await process.stdout.readline()).decode().strip()
        async with connect(link) as board:
            assert (board.role, len(board.view().stickers)) == ("viewer", 10)
        await until(lambda: opened.exists() and opened.read_text().endswith("\n"))
        assert f"facilitator  {opened.read_text()}" in printed
    finally:
        process.send_signal(signal.SIGINT)
        _, errors = await process.communicate()

    assert (process.returncode, errors) == (0, b"")
    assert list(scratch.iterdir()) == []
