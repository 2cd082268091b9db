"""`dotboard serve`."""

import gc
import logging
import signal
import sys
from typing import Annotated

import typer

from ..search import SearchSettings
from ..store.catalog import BoardInfo
from ..store.urls import DEFAULT_URL
from .options import (
    BASE_URL,
    CHUNK_LEN,
    OVERLAP,
    ChunkLen,
    FilesUrl,
    Languages,
    Model,
    Overlap,
    Pooling,
    StoreUrl,
    print_new_board,
    search_settings,
)
from .terminal import one_line

# With Python's default thresholds, messages in flight survive two collections and cause full ones.
# No board is served during a collection, so the middle generation is kept small.
_COLLECT_EVERY = (20_000, 1, 250)
# A search on PostgreSQL makes dozens of round trips. After each, its thread needs the interpreter
# back, and by default a busy board's thread may keep that for 5 ms.
_SWITCH_THREADS_S = 0.0005
_MAX_LISTED = 10


def serve(
    store: StoreUrl = DEFAULT_URL,
    files: FilesUrl = None,
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    origin: Annotated[
        list[str] | None, typer.Option(help="Another site whose pages may connect. Repeatable.")
    ] = None,
    page: Annotated[bool, typer.Option(help="Serve the board's page.")] = True,
    metrics: Annotated[bool, typer.Option(help="Serve /metrics, which needs no login.")] = False,
    search: Annotated[bool, typer.Option(help="Index the boards, and answer searches.")] = True,
    base_url: Annotated[str | None, BASE_URL] = None,
    language: Languages = None,
    model: Model = None,
    pooling: Pooling = None,
    chunk_len: ChunkLen = CHUNK_LEN,
    overlap: Overlap = OVERLAP,
) -> None:
    """Serve the boards of a store. An empty store gets a first board."""
    if sys.platform == "win32":  # here, so that `--help` need not load it
        from asyncio import run
    else:
        from uvloop import run

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    # uvicorn drains on these, and then raises them again. By then the work is done.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    gc.set_threshold(*_COLLECT_EVERY)
    sys.setswitchinterval(_SWITCH_THREADS_S)
    settings = search and search_settings(language, model, chunk_len, overlap, pooling)
    run(_serve(store, files, host, port, origin or [], page, metrics, settings, base_url))


async def _serve(
    store: str,
    files: str | None,
    host: str,
    port: int,
    origins: list[str],
    page: bool,
    metrics: bool,
    search: SearchSettings | bool,
    base_url: str | None,
) -> None:
    from ..server import BoardServer  # here, so that `--help` need not load it
    from .web_server import listen, web_server

    boards = BoardServer(
        store, origins=origins, page=page, metrics=metrics, search=search, files=files
    )
    async with boards:
        bound, url = listen(host, port)
        print(f"Serving on {url}", flush=True)
        if newest := await boards.list_boards(limit=_MAX_LISTED + 1, newest_first=True):
            _print_boards(newest, base_url or url)
        else:
            print_new_board(await boards.create_board("Retrospective"), False, base_url or url)
        await web_server(boards).serve([bound])


def _print_boards(newest: list[BoardInfo], base_url: str) -> None:
    """A store keeps only the hashes of invites, so the links cannot be printed again."""
    base_url = base_url.rstrip("/")
    for info in newest[:_MAX_LISTED]:
        print(f"  {base_url}/boards/{info.id}  {one_line(info.title).plain}")
    if len(newest) > _MAX_LISTED:
        print("  and older boards, which `dotboard list` prints")
    advice = f"dotboard invite BOARD --role owner --base-url {base_url}"
    print(f"Their invites still work. For a new link, with the same --store: {advice}", flush=True)
