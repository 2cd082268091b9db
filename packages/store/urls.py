"""From a URL to a store."""

from .base import FileStore, Store, StoreError
from .memory import MemoryStore
from .sqlite import SqliteStore

DEFAULT_URL = "sqlite:///dotboard.db"


def sqlite_path(url: str) -> str | None:
    return url.removeprefix("sqlite:///") if url.startswith("sqlite:///") else None


def is_in_memory(url: str) -> bool:
    return url in ("memory://", "sqlite:///:memory:")


def open_store(url: str) -> Store:
    """`sqlite:///relative.db`, `sqlite:////absolute.db`, `postgresql://…` or `memory://`."""
    if is_in_memory(url):
        return MemoryStore()
    if path := sqlite_path(url):
        return SqliteStore(path)
    if url.startswith(("postgresql://", "postgres://")):
        return _open_postgres(url)
    # The URL itself is left out: it may hold a password.
    raise StoreError("a store's URL must be sqlite:///PATH, postgresql://… or memory://")


def open_files(url: str) -> FileStore:
    """`s3://BUCKET/PREFIX` or `file:///FOLDER`."""
    if not url.startswith(("s3://", "file:///")):
        raise StoreError("the URL for files must be s3://BUCKET/PREFIX or file:///FOLDER")
    try:
        from .object_files import ObjectFiles
    except ImportError as error:
        raise StoreError("a URL for files needs an extra: pip install 'dotboard[files]'") from error
    return ObjectFiles(url)


def _open_postgres(url: str) -> Store:
    try:
        from .postgres import PostgresStore
    except ImportError as error:
        raise StoreError("PostgreSQL needs an extra: pip install 'dotboard[postgres]'") from error
    return PostgresStore(url)
