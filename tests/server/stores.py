"""Two servers on each of the three stores."""

from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from dotboard.server import BoardServer
from dotboard.store.memory import MemoryStore


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def source(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return MemoryStore() if request.param == "memory" else f"sqlite:///{tmp_path}/boards.db"


@asynccontextmanager
async def two_servers(source, **options):
    async with BoardServer(source, **options) as one, BoardServer(source, **options) as other:
        yield one, other


def stored_bytes(source):
    """Every byte of a SQLite store's files, or every row of another, in lower case."""
    if isinstance(source, MemoryStore):
        return repr(vars(source)).encode().lower()
    if source.startswith("sqlite"):
        path = Path(source.removeprefix("sqlite:///"))
        return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*")).lower()
    import psycopg

    with psycopg.connect(source) as db:
        tables = db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        rows = [db.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables.fetchall()]
    return repr(rows).encode().lower()
