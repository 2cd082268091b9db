"""`dotboard copy`."""

from contextlib import closing
from functools import partial
from typing import Annotated

import typer

from ..errors import DotboardError
from ..search.index import dropping_if_indexed
from ..store import Store, StoreError, UnknownBoard, open_store
from ..store.copying import DifferentHistory, copy_board, delete_if_deleted, oldest_first
from ..store.urls import is_in_memory
from ..sync.log.entries import START
from .failures import Failures
from .options import existing_store

_DELETED = "deleted, as in the source"


def copy(
    source: Annotated[str, typer.Argument(metavar="FROM", help="A store's URL. It may be in use.")],
    target: Annotated[str, typer.Argument(metavar="TO", help="Another store's URL.")],
) -> None:
    """Copy every board to another store, or what has changed since the last copy."""
    if is_in_memory(target):
        raise StoreError("a copy in memory would be lost at once: name a file or a database")
    failures = Failures(DotboardError)
    with existing_store(source) as origin, closing(open_store(target)) as destination:
        boards = oldest_first(origin)
        others = sorted(destination.summaries().keys() - set(boards))
        for id in boards:
            with failures.of(id):
                print(f"{id}: {_refresh(origin, destination, target, id)}")
        for id in others:
            with failures.of(id):
                is_deleted = delete_if_deleted(
                    origin, destination, id, partial(_unindex, target, id)
                )
                print(f"{id}: {_DELETED if is_deleted else 'only in the target, and kept'}")
        if tombstones := origin.tombstones() - destination.tombstones():
            destination.add_tombstones(tombstones)  # for copies of the copy
    failures.check(len(boards) + len(others), "copied")


def _refresh(source: Store, target: Store, target_url: str, id: str) -> str:
    """Copy one board, and say what was done."""
    unindex = partial(_unindex, target_url, id)
    try:
        count = copy_board(source, target, id, unindex)
    except UnknownBoard:
        return _DELETED if delete_if_deleted(source, target, id, unindex) else "deleted meanwhile"
    except DifferentHistory:  # perhaps a new board has the id of a deleted one
        if not delete_if_deleted(source, target, id, unindex):
            raise
        return _refresh(source, target, target_url, id)
    if count:
        return f"{count:,} entries copied"
    ours, theirs = (store.heads([id]).get(id, START).seq for store in (source, target))
    ahead = ", and the target is further on: to restore, copy into an empty store"
    return f"nothing new{ahead if theirs > ours else ''}"


def _unindex(url: str, id: str) -> None:
    for _ in dropping_if_indexed(url, id):
        pass
