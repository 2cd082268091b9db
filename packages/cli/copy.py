"""`dotboard copy`."""

from contextlib import closing
from functools import partial
from typing import Annotated

import typer

from ..errors import DotboardError
from ..search.index import dropping_if_indexed
from ..store import Store, StoreError, UnknownBoard, open_store
from ..store.base import FileStore
from ..store.catalog import now_ms
from ..store.copying import DifferentHistory, copy_board, delete_if_deleted, oldest_first
from ..store.files import copy_files
from ..store.urls import is_in_memory, open_files
from ..sync.log.entries import START
from .failures import Failures
from .options import existing_store

_DELETED = "deleted, as in the source"


def copy(
    source: Annotated[str, typer.Argument(metavar="FROM", help="A store's URL. It may be in use.")],
    target: Annotated[str, typer.Argument(metavar="TO", help="Another store's URL.")],
    from_files: Annotated[
        str | None, typer.Option(metavar="URL", help="Where FROM's files are, if not in it.")
    ] = None,
    to_files: Annotated[
        str | None, typer.Option(metavar="URL", help="Where to keep TO's files, if not in it.")
    ] = None,
) -> None:
    """Copy every board to another store, or what has changed since the last copy."""
    if is_in_memory(target):
        raise StoreError("a copy in memory would be lost at once: name a file or a database")
    if from_files and from_files.rstrip("/") == (to_files or "").rstrip("/"):
        raise StoreError("two stores cannot share their files, since each removes those it lacks")
    failures = Failures(DotboardError)
    with existing_store(source) as origin, closing(open_store(target)) as destination:
        ours = open_files(from_files) if from_files else origin
        theirs = open_files(to_files) if to_files else destination
        boards = oldest_first(origin)
        others = sorted(destination.summaries().keys() - set(boards))
        for id in boards:
            with failures.of(id):
                done = _refresh(origin, destination, target, id)
                print(f"{id}: {done}{_refresh_files(ours, theirs, destination, id)}")
        for id in others:
            with failures.of(id):
                is_deleted = delete_if_deleted(
                    origin, destination, id, partial(_unindex, target, id)
                )
                if is_deleted:
                    theirs.delete_files(id, theirs.file_sizes(id))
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


def _refresh_files(source: FileStore, target: FileStore, log: Store, id: str) -> str:
    copied, missing = copy_files(source, target, log, id, now_ms())
    if missing:
        raise StoreError(
            f"its log is copied, but the source lacks files that it holds ({missing:,}): if they"
            " are kept outside the store, say where with --from-files"
        )
    return f"; files copied: {copied:,}" if copied else ""


def _unindex(url: str, id: str) -> None:
    for _ in dropping_if_indexed(url, id):
        pass
