"""Reads the tables of the docs, so that tests can hold the code to them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def rows(markdown):
    """The cells of each line of every table, headers included."""
    lines = [line.strip() for line in markdown.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


def section(number):
    """A section of the consistency model."""
    pattern = rf"^### {re.escape(number)} .*?(?=^#)"
    return re.search(pattern, read("docs/spec/consistency-model.md"), re.M | re.S)[0]


def tables(markdown):
    """Each table as its rows, and each row by its column headers, without backticks."""
    blocks = re.findall(r"(?:^\|.*\n)+", markdown.replace("`", ""), re.M)
    return [
        [dict(zip(header, row, strict=True)) for row in body]
        for header, _, *body in map(rows, blocks)
    ]
