"""`dotboard new`."""

import re
from collections.abc import Sequence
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
    column_limit: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=N", help="The most cards in a column. Repeatable."),
    ] = None,
    vote_limit: Annotated[
        int | None, typer.Option(metavar="N", help="Votes for each person.", show_default="3")
    ] = None,
    secret_ballot: Annotated[
        bool | None,
        typer.Option(help="Hide the totals during the vote.", show_default="in a retro"),
    ] = None,
    show_authors: Annotated[
        bool | None, typer.Option(help="Show who wrote what.", show_default="except in a retro")
    ] = None,
    anonymous: Annotated[
        bool, typer.Option("--anonymous", help="Authors can never be shown.")
    ] = False,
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
    columns = _columns(column) if column else settings_for(schema).columns
    settings = settings_for(
        schema,
        title=title,
        columns=columns,
        column_limits=[_column_limit(text, columns) for text in column_limit or ()],
        vote_limit=vote_limit,
        secret_ballot=secret_ballot,
        show_authors=show_authors,
        anonymous=anonymous,
    )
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


def _column_limit(text: str, columns: Sequence[tuple[str, str]]) -> tuple[str, int]:
    """A column is named by its id, or else by its title."""
    name, equals, number = text.rpartition("=")
    if not (equals and re.fullmatch("[0-9]{1,9}", number)):
        raise SchemaError("--column-limit must be a column and a number, such as doing=3")
    ids = {title: id for id, title in reversed(columns)} | {id: id for id, _ in columns}
    return ids.get(name, name), int(number)
