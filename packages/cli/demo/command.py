"""The arguments of `dotboard demo`."""

import asyncio
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from ..import_export import read_file


def demo(
    notes: Annotated[
        Path | None, typer.Argument(help="Markdown notes.", show_default="a sample")
    ] = None,
    stay_open: Annotated[
        bool, typer.Option("--open", help="Then keep the board running, and open it in a browser.")
    ] = False,
) -> None:
    """Run a retro and a kanban board through a real server, and check that all clients agree."""
    from ...exchange import read_board
    from .run import run_demo

    sample = files(__package__) / "notes.md"
    imported = read_file(notes) if notes else read_board(sample.read_bytes(), sample.name)
    if not asyncio.run(run_demo(imported, stay_open)):
        raise typer.Exit(1)
