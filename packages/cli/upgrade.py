"""`dotboard upgrade`."""

import json
import sys
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated

import typer
from rich.progress import MofNCompleteColumn

from ..errors import DotboardError
from ..store.urls import DEFAULT_URL
from .admin import as_host
from .options import AsJson, StoreUrl, read_type
from .terminal import counted, one_line, progress_bar, progress_callback


def upgrade(
    type_: Annotated[str, typer.Option("--type", metavar="FILE", help="The new type's JSON.")],
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND[.FIELD]", help="What the new type removes. Repeatable."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check every board, and change none.")
    ] = False,
    store: StoreUrl = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Upgrade every board whose type has this name. It can be stopped and run again."""
    schema = read_type(type_)
    with progress_bar(MofNCompleteColumn()) as bar:
        show = progress_callback(bar, "Checking" if dry_run else "Upgrading")
        report = as_host(
            store,
            lambda boards: boards.upgrade_all(
                schema, drop=drop or (), dry_run=dry_run, progress=show
            ),
        )
    if as_json:
        print(json.dumps(asdict(report)))
    else:
        _print_refusals(report.refused)
        done = "Would upgrade" if dry_run else "Upgraded"
        upgraded, current = counted(len(report.upgraded), "board"), len(report.current)
        print(f"{done} {upgraded} of type {schema.name}; {current:,} had this version already.")
    if report.refused:
        raise DotboardError(f"{counted(len(report.refused), 'board')} cannot be upgraded")
    if not (report.upgraded or report.current):  # It is no error, since a new store has no boards.
        print(f"dotboard: no board in this store has a type named {schema.name}", file=sys.stderr)


def _print_refusals(refused: Mapping[str, str]) -> None:
    """Each reason is printed once, since a mistake in the type makes every board refuse."""
    boards = defaultdict[str, list[str]](list)
    for id, why in refused.items():
        boards[why].append(id)
    for why, (first, *others) in boards.items():
        more = f" and {counted(len(others), 'other board')}" if others else ""
        print(f"{first}{more}: {one_line(why).plain}", file=sys.stderr)
