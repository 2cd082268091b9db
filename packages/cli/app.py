"""The table of commands, and how an error reaches the terminal."""

import io
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..errors import DotboardError

_COMMANDS = {
    "demo": "demo.command.demo",
    "new": "new.new",
    "types": "types.types",
    "upgrade": "upgrade.upgrade",
    "serve": "serve.serve",
    "list": "admin.list_",
    "invite": "admin.invite",
    "archive": "admin.archive",
    "restore": "restore.restore",
    "erase": "admin.erase",
    "import": "import_export.import_",
    "export": "import_export.export",
    "search": "search.search",
    "reindex": "search.reindex",
    "copy": "copy.copy",
    "chunk": "chunk.chunk",
    "tune": "tune.tune",
    "sim": "sim.sim",
}


class _Commands(TyperGroup):
    """Imports a command's module only when it is asked for, so that each starts quickly."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _COMMANDS:
            self.commands = dict.fromkeys(_COMMANDS, self)  # the names that Typer may suggest
            return None
        module, function = _COMMANDS[cmd_name].rsplit(".", 1)
        single = typer.Typer(add_completion=False)
        single.command(cmd_name)(getattr(import_module(f".{module}", __package__), function))
        return typer.main.get_command(single)


app = typer.Typer(
    cls=_Commands,
    help="Collaborative sticky-note boards.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # a traceback's locals would show tokens and text
)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("dotboard"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows is not UTF-8
    try:
        app()
    except (DotboardError, OSError) as error:
        print(f"dotboard: {error}", file=sys.stderr)
        sys.exit(2)
