"""`dotboard types`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..errors import DotboardError
from ..typed.python import python_source
from ..typed.source import NOTICE
from ..typed.typescript import typescript_source
from .options import read_type


def types(
    type: Annotated[str, typer.Argument(help="A JSON schema, or a built-in type's name.")],
    python: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The Python module to write.")
    ] = None,
    typescript: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The TypeScript module to write.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and exit 1 if a file is out of date.")
    ] = False,
) -> None:
    """Write a board type's kinds and fields as code that mypy and tsc check."""
    if not (python or typescript):
        raise DotboardError("name a file to write, with --python or --typescript")
    if python and typescript and python.resolve() == typescript.resolve():
        raise DotboardError("--python and --typescript need a file each")
    schema = read_type(type)
    writers = (python, python_source), (typescript, typescript_source)
    sources = {path: write(schema) for path, write in writers if path}
    found = {path: _text_of(path) for path in sources}
    stale = [path for path in sources if found[path] != sources[path]]
    if check:
        for path in stale:
            print(f"dotboard: {path} is out of date: run this without --check", file=sys.stderr)
        raise typer.Exit(1 if stale else 0)
    for path in stale:
        if found[path] and NOTICE not in found[path]:
            raise DotboardError(f"{path} was not written by this command: remove it, or rename it")
    for path in stale:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(sources[path], encoding="utf-8", newline="\n")


def _text_of(path: Path) -> str:
    """Line ends are read as one, since Git may have changed them."""
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
