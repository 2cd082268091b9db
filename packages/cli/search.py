"""`dotboard search` and `dotboard reindex`."""

import json
from contextlib import closing
from dataclasses import asdict
from typing import Annotated

import typer
from rich.text import Text

from ..protocol import ProtocolError
from ..search import Hit, open_index
from ..search.boards import catch_up, locate, position_of
from ..search.index import invalidate, search_within
from ..store import Store, UnknownBoard
from ..store.catalog import is_board_id
from ..store.reading import load_board
from ..store.urls import DEFAULT_URL
from ..sync.log.entries import Head
from .failures import Failures
from .options import (
    CHUNK_LEN,
    OVERLAP,
    AsJson,
    ChunkLen,
    Languages,
    Model,
    Overlap,
    Pooling,
    StoreUrl,
    existing_store,
    search_settings,
)
from .terminal import one_line, terminal

Boards = Annotated[
    list[str] | None, typer.Option("--board", help="Only this board. Repeatable; all by default.")
]


def search(
    query: str,
    board: Boards = None,
    store: StoreUrl = DEFAULT_URL,
    limit: Annotated[int, typer.Option(min=1)] = 10,
    language: Languages = None,
    model: Model = None,
    pooling: Pooling = None,
    chunk_len: ChunkLen = CHUNK_LEN,
    overlap: Overlap = OVERLAP,
    as_json: AsJson = False,
) -> None:
    """Search the boards of a store. Trash and unrevealed stickers never show."""
    settings = search_settings(language, model, chunk_len, overlap, pooling)
    failures, hits = Failures(ProtocolError), []
    with existing_store(store) as opened, closing(open_index(store, settings)) as index:
        heads = _heads(opened, board)
        for id, head in heads.items():
            with failures.of(id):
                if index.position(id) != position_of(head):
                    catch_up(opened, index, id, load_board(opened, id)[0])
        ids = [id for id in heads if id not in failures.boards]
        found = search_within(index, query, ids, dict.fromkeys(ids), limit, 0)
        for id in {hit.board for hit in found}:
            with failures.of(id):
                hits += locate([h for h in found if h.board == id], load_board(opened, id)[0])
    hits.sort(key=lambda hit: (-hit.score, hit.board))
    if as_json:
        print(json.dumps(list(map(asdict, hits))))
    else:
        terminal().print(Text("\n\n").join(map(_shown, hits)) or "Nothing found.")
    failures.check(len(heads), "searched")


def _heads(store: Store, named: list[str] | None) -> dict[str, Head]:
    ids = named or list(store.summaries())
    heads = store.heads(list(filter(is_board_id, ids)))
    for id in named or ():
        if id not in heads:
            raise UnknownBoard(id)
    return {id: heads[id] for id in ids if id in heads}


def _shown(hit: Hit) -> Text:
    snippet = one_line(hit.snippet)
    for start, end in hit.highlights:
        snippet.stylize("bold yellow", start, end)
    where = f"  {hit.board} {hit.id} [{hit.start}:{hit.end}]\n"
    return Text.assemble(one_line(" › ".join(hit.path), "bold"), (where, "dim"), snippet)


def reindex(
    board: Boards = None,
    store: StoreUrl = DEFAULT_URL,
    language: Languages = None,
    model: Model = None,
    pooling: Pooling = None,
    chunk_len: ChunkLen = CHUNK_LEN,
    overlap: Overlap = OVERLAP,
) -> None:
    """Build the search index again from the logs. A server may be running meanwhile."""
    settings = search_settings(language, model, chunk_len, overlap, pooling)
    failures = Failures(ProtocolError)
    with existing_store(store) as opened, closing(open_index(store, settings)) as index:
        heads = _heads(opened, board)
        for id in heads:
            with failures.of(id):
                board_state, _ = load_board(opened, id)
                invalidate(index, id)
                catch_up(opened, index, id, board_state)
                print(f"{id}: indexed up to entry {board_state.head.seq:,}")
    failures.check(len(heads), "indexed")
