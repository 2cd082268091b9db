"""Writes a run's tables into the manual's page, between its markers."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from .results import Table
from .rows import RELEASE

_LIBRARIES = ("pycrdt", "loro", "pycrdt-websocket", "pydantic", "msgpack", "uvicorn")


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    python = f"{platform.python_implementation()} {platform.python_version()}"
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return (
        f"Measured on {model[1] if model else platform.machine()}, {os.cpu_count()} logical cores,"
        f" {platform.system()}, {python}, with {libraries}."
    )


def write(page: Path, section: str, tables: list[Table]) -> None:
    """The tables that compare two releases are left out."""
    first, last = f"<!-- {section}: begin -->", f"<!-- {section}: end -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(first)
    _, end, after = rest.partition(last)
    if not end:
        raise SystemExit(f"{page} must hold {first} and then {last}")
    parts = [
        first,
        machine(),
        *(table.markdown() for table in tables if RELEASE not in table.head),
        last,
    ]
    page.write_text(before + "\n\n".join(parts) + after, encoding="utf-8")
