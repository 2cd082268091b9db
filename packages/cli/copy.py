"""`dotboard copy`."""

from contextlib import closing
from typing import Annotated

import typer

from ..errors import DotboardError
from ..store import StoreError, UnknownBoard, open_store
from ..store.copying import copy_board, oldest_first
from ..store.urls import is_in_memory
from .failures import Failures
from .options import existing_store


def copy(
    source: Annotated[str, typer.Argument(metavar="FROM", help="A store's URL. It may be in use.")],
    target: Annotated[str, typer.Argument(metavar="TO", help="Another store's URL.")],
) -> None:
    """Copy every board to another store, or what it has gained since the last copy."""
    if is_in_memory(target):
        raise StoreError("a copy in memory would be lost at once: name a file or a database")
    failures = Failures(DotboardError)
    with existing_store(source) as origin, closing(open_store(target)) as destination:
        boards = oldest_first(origin)
        for id in boards:
            with failures.of(id):
                try:
                    count = copy_board(origin, destination, id)
                    print(f"{id}: {count:,} entries copied" if count else f"{id}: nothing new")
                except UnknownBoard:
                    print(f"{id}: deleted meanwhile")
        for id in sorted(destination.summaries().keys() - set(boards)):
            print(f"{id}: only in the target, and kept")
    failures.check(len(boards), "copied")
