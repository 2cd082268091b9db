"""Files in S3 or in a folder, through obstore. Each is the object `BOARD/ID`."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import IO

import obstore
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from ..crdt.fields.file import is_file_id
from .base import FileStore, StoreError

_RANGE_BYTES = 2**20


class ObjectFiles(FileStore):
    def __init__(self, url: str) -> None:
        """S3's endpoint, region and credentials come from the usual `AWS_` variables."""
        self._objects: LocalStore | S3Store
        with _errors():
            if url.startswith("file:"):
                self._objects = LocalStore.from_url(url, mkdir=True)
            else:  # By default, obstore would keep a caller waiting through three minutes of tries.
                self._objects = S3Store.from_url(
                    url, retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=20)}
                )

    def put_file(self, board: str, id: str, source: IO[bytes]) -> None:
        with _errors():
            obstore.put(self._objects, f"{board}/{id}", source, max_concurrency=1)
            if isinstance(self._objects, LocalStore):
                _sync(Path(self._objects.prefix or "/", board, id))

    def read_file(self, board: str, id: str) -> Iterator[bytes]:
        """Each range is a request, so that a slow reader holds no connection."""
        path = f"{board}/{id}"
        with _errors(), suppress(FileNotFoundError):
            size = obstore.head(self._objects, path)["size"]
            for start in range(0, size, _RANGE_BYTES):
                end = min(start + _RANGE_BYTES, size)
                yield bytes(obstore.get_range(self._objects, path, start=start, end=end))

    def file_sizes(self, board: str) -> dict[str, int]:
        """An object with another name than a file's is not ours, and is never deleted."""
        with _errors():
            found = obstore.list(self._objects, board).collect()
        sizes = {one["path"].removeprefix(f"{board}/"): one["size"] for one in found}
        return {id: size for id, size in sizes.items() if is_file_id(id)}

    def delete_files(self, board: str, ids: Collection[str]) -> None:
        with _errors():
            for id in ids:
                with suppress(FileNotFoundError):
                    obstore.delete(self._objects, f"{board}/{id}")

    def boards_with_files(self) -> list[str]:
        with _errors():
            return list(obstore.list_with_delimiter(self._objects)["common_prefixes"])


def _sync(path: Path) -> None:
    """obstore leaves a file in the system's cache. Windows cannot sync a folder."""
    with path.open("r+b") as file:
        os.fsync(file)
    for folder in path.parents[:2] if os.name == "posix" else ():
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise StoreError(f"the storage of files failed: {cause}") from None
