"""`dotboard serve`."""

import gc
import logging
import signal
import sys
from typing import Annotated

import typer

from ..search import SearchSettings
from ..store.urls import DEFAULT_URL
from .options import (
    CHUNK_LEN,
    OVERLAP,
    ChunkLen,
    Languages,
    Model,
    Overlap,
    Pooling,
    StoreUrl,
    print_new_board,
    search_settings,
)

# At Python's default, messages in flight outlive two collections, and so bring on full ones.
_COLLECT_EVERY = 50_000


def serve(
    store: StoreUrl = DEFAULT_URL,
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    origin: Annotated[
        list[str] | None, typer.Option(help="Another site whose pages may connect. Repeatable.")
    ] = None,
    page: Annotated[bool, typer.Option(help="Serve the board's page.")] = True,
    language: Languages = None,
    model: Model = None,
    pooling: Pooling = None,
    chunk_len: ChunkLen = CHUNK_LEN,
    overlap: Overlap = OVERLAP,
) -> None:
    """Serve the boards of a store. An empty store gets a first board."""
    if sys.platform == "win32":  # here, so that other commands start quickly
        from asyncio import run
    else:
        from uvloop import run

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    # uvicorn drains on these, and then raises them again. By then the work is done.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    gc.set_threshold(_COLLECT_EVERY)
    search = search_settings(language, model, chunk_len, overlap, pooling)
    run(_serve(store, host, port, origin or [], page, search))


async def _serve(
    store: str, host: str, port: int, origins: list[str], page: bool, search: SearchSettings
) -> None:
    from ..server import BoardServer  # here, so that other commands start quickly
    from .listening import listen, web_server

    async with BoardServer(store, origins=origins, page=page, search=search) as boards:
        bound, url = listen(host, port)
        print(f"Serving on {url}", flush=True)
        if not await boards.list_boards():
            print_new_board(await boards.create_board("Retrospective"), False, url)
        await web_server(boards).serve([bound])
