"""The cores take time, randomness and I/O as parameters, so a seed replays any run of them."""

import ast
import subprocess
import sys

import pytest

from tests.gate.spec import ROOT

PURE = ["migrations", "schema", "crdt", "text", "protocol", "sync"]
SHARED = ["errors", "pacing"]  # a pause changes no result

# What is allowed is listed, since there are too many ways to reach a clock to list those.
MODULES = {
    *("__future__", "abc", "array", "base64", "binascii", "bisect", "collections", "contextlib"),
    *("copy", "dataclasses", "enum", "functools", "hashlib", "heapq", "hmac", "itertools", "json"),
    *("math", "operator", "re", "string", "struct", "types", "typing", "unicodedata", "zlib"),
    *("markdown_it", "msgpack", "pydantic", "pydantic_core", "regex", "typing_extensions"),
    *("datetime", "decimal", "difflib", "inspect", "sortedcontainers"),
}
# `datetime` is there for its values. These are its ways to the clock and the local time zone.
CLOCKS = {"now", "utcnow", "today", "fromtimestamp", "timestamp"}
# `hash` and `id` change from one process to the next.
BUILTINS = {"open", "print", "input", "eval", "exec", "__import__", "hash", "id"}


def impurities(source, package):
    """What a module of the dotted `package` imports or calls that it must not."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in BUILTINS:
            yield f"{node.func.id}()"
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", None) in CLOCKS:
            yield f"{node.func.attr}()"
        elif isinstance(node, ast.Import | ast.ImportFrom):
            above = package.split(".")[: len(package.split(".")) + 1 - getattr(node, "level", 0)]
            start = above if getattr(node, "level", 0) else []
            start += filter(None, [getattr(node, "module", None)])
            for alias in node.names:
                top, inner, *_ = [*".".join([*start, alias.name]).split("."), None]
                if top not in MODULES and not (top == "dotboard" and inner in [*PURE, *SHARED]):
                    yield f"{top}.{inner}" if top == "dotboard" else top


@pytest.mark.parametrize("package", PURE)
def test_a_pure_package_reaches_for_no_clock_randomness_or_io(package):
    found = {}
    for path in (ROOT / "packages" / package).rglob("*.py"):
        inside = ".".join(["dotboard", *path.parent.relative_to(ROOT / "packages").parts])
        found[str(path.relative_to(ROOT))] = list(impurities(path.read_text("utf-8"), inside))

    found.pop("packages/migrations/outbox.py", None)  # Its steps run on an open database.
    assert len(found) > 1
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import re, time", ["time"]),
        ("def new_id():\n    from uuid import uuid4", ["uuid"]),
        ("import os.path as path", ["os"]),
        ("from ...store import memory", ["dotboard.store"]),
        ("from ... import client", ["dotboard.client"]),
        ("from datetime import date\nday = date.today()", ["today()"]),
        ("jitter = hash(actor)", ["hash()"]),
        ("from ..dots import Id\nfrom collections.abc import Mapping", []),
    ],
)
def test_the_check_sees_an_impurity_however_it_is_spelled(source, expected):
    assert list(impurities(source, "dotboard.crdt.ops")) == expected


def test_the_model_and_the_chunker_load_no_web_database_or_cli_library():
    script = "import sys, dotboard.crdt, dotboard.text; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], text=True)

    loaded = {name.partition(".")[0] for name in output.split()}
    assert "dotboard" in loaded
    assert not loaded & {
        *("asyncio", "fastapi", "http", "httpx", "socket", "starlette", "uvicorn", "websockets"),
        *("psycopg", "sqlite3", "argparse", "click", "rich", "typer", "pydantic", "hypothesis"),
    }
