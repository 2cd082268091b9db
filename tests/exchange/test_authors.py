"""Markdown and CSV name the authors that the board shows, and no others."""

import csv
import io

import httpx
import pytest

from dotboard.crdt import Replica, ops
from dotboard.exchange import export_board
from dotboard.schema import KANBAN, OPEN
from dotboard.server import BoardServer, Identity
from dotboard.store.catalog import settings_for
from tests.exchange.boards import load, remarks

FORMATS = ["md", "csv"]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("schema", "kind", "field"), [(OPEN, "sticker", "text"), (KANBAN, "card", "title")]
)
def test_an_import_reports_the_authors_and_gives_the_same_board(schema, kind, field, format):
    ann = Replica("ann", schema=schema)
    id = ann.do(ops.Create(kind, {field: "Slow", "place": ann.place("a")})).id
    ann.do(ops.Create("comment", {"on": id, "text": "Why?"}))
    board = ann.view(), settings_for(schema, columns=["a"])

    text = export_board(*board, format, authors={"ann": "Lee, *Ann*"})

    assert export_board(*load(text, f"a.{format}"), format) == export_board(*board, format)
    assert remarks(text, f"a.{format}") == ["not on the board: the names of authors, 'Lee, *Ann*'"]


def test_an_authors_name_is_no_formula():
    ann = Replica("ann")
    ann.do(ops.CreateSticker("Slow", ann.place("a")))

    text = export_board(ann.view(), settings_for(OPEN), "csv", authors={"ann": "=1"})

    assert list(csv.DictReader(io.StringIO(text)))[-1]["written by"] == "'=1"


@pytest.mark.parametrize("format", FORMATS)
async def test_the_server_names_an_author_only_where_the_board_does(format):
    async with BoardServer("memory://") as boards:
        info = await boards.create_board("Retro", show_authors=False)
        http = httpx.AsyncClient(transport=httpx.ASGITransport(boards), base_url="http://boards")
        http.headers["Authorization"] = f"Bearer {info.invites['owner']}"

        async def times_named():
            response = await http.get(f"/boards/{info.id}/export?format={format}")
            return response.raise_for_status().text.count("Ann Lee")

        async with http, boards.open(info.id, Identity("ann", "owner", "Ann Lee")) as ann:
            ann.do(ops.CreateSticker("Unsigned", ann.place("stop")))
            await ann.synced()
            await ann.configure(show_authors=True)
            ann.do(ops.CreateSticker("Signed", ann.place("stop")))
            await ann.synced()
            assert await times_named() == 0

            await ann.set_phase("group")
            assert await times_named() == 1

            await ann.configure(show_authors=False)
            assert await times_named() == 0
