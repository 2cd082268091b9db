"""`dotboard new`."""

from contextlib import closing
from typing import Annotated

import typer

from ..crdt.values import column_fault
from ..protocol.limits import MAX_COLUMNS
from ..schema import SchemaError
from ..schema.builtin import BUILT_IN
from ..store import open_store
from ..store.catalog import create_board, settings_for
from ..store.urls import DEFAULT_URL
from ..sync.log.creation import check_columns
from .options import DEFAULT_BASE_URL, AsJson, BaseUrl, StoreUrl, print_new_board, read_type


def new(
    title: str,
    store: StoreUrl = DEFAULT_URL,
    type: Annotated[
        str | None,
        typer.Option(metavar="|".join([*BUILT_IN, "FILE"]), help="A built-in type, or a schema."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="[ID=]TITLE", help="A column. Repeatable, from left to right."),
    ] = None,
    mode: Annotated[
        str, typer.Option(metavar="retro|open", help="The type, if --type is not given.")
    ] = "retro",
    id: Annotated[str | None, typer.Option(help="The board's id; random if not given.")] = None,
    base_url: BaseUrl = DEFAULT_BASE_URL,
    as_json: AsJson = False,
) -> None:
    """Make a board, and print its id and invites."""
    if mode not in BUILT_IN:
        raise SchemaError("--mode must be 'retro' or 'open': give any other type with --type")
    if mode != "retro" and type not in (None, mode):
        raise SchemaError("--mode and --type name two types: give only --type")
    schema = read_type(mode if type is None else type)
    settings = settings_for(schema, title=title, columns=_columns(column) if column else None)
    try:
        check_columns(schema, settings)
    except SchemaError as error:
        raise SchemaError(f"{error}: give each column as --column ID=TITLE") from None
    with closing(open_store(store)) as opened:
        print_new_board(create_board(opened, settings, id, schema=schema), as_json, base_url)


def _columns(given: list[str]) -> list[tuple[str, str]]:
    """A title that is given no id has the one that an import would give it."""
    from ..exchange.titles import free_id

    columns: list[tuple[str, str]] = []
    for text in given[: MAX_COLUMNS + 1]:
        id, equals, title = text.partition("=")
        if not equals or column_fault(id):
            id, title = free_id(text, dict(columns)), text
        columns.append((id, title or id))
    return columns
