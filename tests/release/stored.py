"""Opens the golden files, and compares what they show now with what their release showed."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

GOLDEN = Path(__file__).with_name("golden")


def releases_with(name):
    return sorted(path.parent.name for path in GOLDEN.glob(f"*/{name}"))


def copy_of(folder, tmp_path):
    """Opening a file may migrate it, so a test never opens the golden file itself."""
    return shutil.copytree(GOLDEN / folder, tmp_path / "golden")


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def restore(dump, postgres_url):
    import psycopg

    with psycopg.connect(postgres_url) as connection:
        connection.execute(dump.read_text(encoding="utf-8"))
    return postgres_url


def drop_snapshots(path):
    with closing(sqlite3.connect(path)) as db, db:
        assert db.execute("DELETE FROM snapshots").rowcount


def differences(now, then, where=""):
    """Each place where `now` does not say what `then` did. A later release may add keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        pairs = [(key, now.get(key, "nothing"), value) for key, value in then.items()]
    elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        pairs = zip(range(len(then)), now, then, strict=True)
    elif (type(now), now) == (type(then), then):
        return []
    else:
        return [f"{where} was {then!r:.400}, and is {now!r:.400}"]
    return [found for key, a, b in pairs for found in differences(a, b, f"{where}/{key}")]
