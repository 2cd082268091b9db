"""What several commands share: their options, and the way they print a new board."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from ..schema import Schema, SchemaError
from ..schema.builtin import BUILT_IN
from ..search import SearchSettings
from ..store import Store, StoreError, open_store
from ..store.catalog import BoardInfo
from ..store.urls import sqlite_path
from .terminal import literal

_MAX_READ_BYTES = 16 * 1024 * 1024  # far more than a schema may be, so that it is refused
DEFAULT_BASE_URL = "http://127.0.0.1:8000"


def _checked_base_url(url: str | None) -> str | None:
    if url is None or (url.isprintable() and re.fullmatch(r"https?://[^\s/?#][^\s?#]*", url)):
        return url
    raise typer.BadParameter("it must be like https://example.org/retro, with no ? or #")


BASE_URL = typer.Option(
    envvar="DOTBOARD_BASE_URL",
    metavar="URL",
    callback=_checked_base_url,
    help="Where people reach the server, for the links.",
)
BaseUrl = Annotated[str, BASE_URL]
StoreUrl = Annotated[
    str,
    typer.Option(
        "--store",
        envvar="DOTBOARD_STORE",
        metavar="URL",
        help="sqlite:///PATH or postgresql://HOST/DATABASE",
    ),
]
FilesUrl = Annotated[
    str | None,
    typer.Option(
        "--files",
        envvar="DOTBOARD_FILES",
        metavar="URL",
        help="s3://BUCKET/PREFIX or file:///FOLDER, if uploads are not kept in the store.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Languages = Annotated[
    list[str] | None,
    typer.Option(
        envvar="DOTBOARD_LANGUAGES",
        help="A language to stem. Repeatable.",
        show_default=", ".join(SearchSettings().languages),
    ),
]
Model = Annotated[
    str | None,
    typer.Option(
        envvar="DOTBOARD_MODEL", help="Also rank by this embedding model: a name or a folder."
    ),
]
Pooling = Annotated[
    str | None,
    typer.Option(
        envvar="DOTBOARD_POOLING",
        metavar="mean|first",
        help="How the model's token vectors become one.",
        show_default="as the model says, or mean",
    ),
]
ChunkLen = Annotated[
    int, typer.Option(envvar="DOTBOARD_CHUNK_LEN", help="The index's chunks, in characters.")
]
Overlap = Annotated[
    int, typer.Option(envvar="DOTBOARD_OVERLAP", help="How much of a chunk the next repeats.")
]
CHUNK_LEN, OVERLAP = SearchSettings().chunk_len, SearchSettings().overlap


def search_settings(
    languages: list[str] | None,
    model: str | None,
    chunk_len: int = CHUNK_LEN,
    overlap: int = OVERLAP,
    pooling: Any = None,
) -> SearchSettings:
    stemmed = tuple(languages or SearchSettings().languages)
    return SearchSettings(
        languages=stemmed, model=model, chunk_len=chunk_len, overlap=overlap, pooling=pooling
    )


@contextmanager
def existing_store(url: str) -> Iterator[Store]:
    """For a command that makes no board, so that a mistyped path makes no new file."""
    path = sqlite_path(url)
    if path and path != ":memory:" and not Path(path).exists():
        raise StoreError(f"there is no store at {path}: name one with --store")
    with closing(open_store(url)) as store:
        yield store


def read_type(name: str) -> Schema:
    if name in BUILT_IN:
        return BUILT_IN[name]
    path, shown = Path(name), literal(name).plain
    if path.is_dir() or not path.exists():
        raise SchemaError(f"the type '{shown}' is not a file, nor one of {', '.join(BUILT_IN)}")
    with path.open("rb") as file:
        try:
            return Schema.from_json(file.read(_MAX_READ_BYTES))
        except SchemaError as error:
            raise SchemaError(f"{shown}: {error}") from None


def link_to(base_url: str, board: str, token: str) -> str:
    return f"{base_url.rstrip('/')}/boards/{board}#{token}"


def print_new_board(info: BoardInfo, as_json: bool, base_url: str) -> None:
    if as_json:
        print(json.dumps({"id": info.id, "invites": dict(info.invites)}))
        return
    print(f"Board {info.id}. Keep its invites: they are stored hashed, and never shown again.")
    for role, token in info.invites.items():
        print(f"  {role:<12} {link_to(base_url, info.id, token)}", flush=True)
