"""`dotboard new` and `dotboard import`, for each type of board."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from dotboard.cli.app import app
from dotboard.crdt import ops
from dotboard.errors import DotboardError
from dotboard.schema import (
    KANBAN,
    OPEN,
    RETRO,
    WHITEBOARD,
    AtMost,
    Field,
    Kind,
    Place,
    Point,
    Schema,
    SchemaError,
    Text,
)
from dotboard.server import BoardServer, Identity

STORE = "sqlite:///dotboard.db"
TICKETS = Schema(
    "tickets",
    kinds={"ticket": Kind({"title": Field(Text(50)), "place": Field(Place())})},
    limits=[AtMost(1, "ticket", column="now")],
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DOTBOARD_STORE", raising=False)
    (tmp_path / "tickets.json").write_text(TICKETS.to_json().replace("50", "50.0"), "utf-16")
    (tmp_path / "bad.json").write_text(TICKETS.to_json().replace('"text"', '"float"'))
    return tmp_path


def run(*args, **options):
    result = CliRunner().invoke(app, args, catch_exceptions=False, **options)
    assert result.exit_code == 0
    return result.stdout


@pytest.mark.parametrize(
    ("options", "schema"),
    [
        ([], RETRO),
        (["--mode", "open"], OPEN),
        (["--type", "kanban"], KANBAN),
        (["--type", "whiteboard"], WHITEBOARD),
    ],
)
async def test_a_board_may_have_any_built_in_type(options, schema):
    run("new", "Team", "--id", "b", *options)

    async with BoardServer(STORE) as boards, boards.open("b", Identity("ann")) as board:
        assert board.schema == schema


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("", {"vote_limit": 3, "secret_ballot": True, "show_authors": False, "anonymous": False}),
        ("--vote-limit 0 --no-secret-ballot", {"vote_limit": 0, "secret_ballot": False}),
        ("--show-authors", {"show_authors": True}),
        ("--type whiteboard --anonymous", {"anonymous": True, "show_authors": False}),
        ("--type open --no-show-authors", {"anonymous": False, "show_authors": False}),
        (
            "--type kanban --secret-ballot --column-limit todo=5 --column-limit Doing=2",
            {"secret_ballot": True, "column_limits": (("todo", 5), ("doing", 2))},
        ),
    ],
)
async def test_each_setting_that_the_page_offers_has_a_flag(options, settings):
    run("new", "Team", "--id", "b", *options.split())

    async with BoardServer(STORE) as boards, boards.open("b", Identity("ann")) as board:
        assert {name: getattr(board.settings, name) for name in settings} == settings


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--anonymous --show-authors", "an anonymous board cannot show authors"),
        ("--vote-limit -1", "vote_limit"),
        ("--column-limit stop", "such as doing=3"),
        ("--column-limit stop=0", "column_limits"),
        ("--column-limit doing=3", "there is no column 'doing'"),
    ],
)
def test_a_bad_setting_is_named_and_makes_no_store(options, cause, folder):
    with pytest.raises(DotboardError, match=cause):
        run("new", "Team", *options.split())
    assert not (folder / "dotboard.db").exists()


async def test_a_type_of_ones_own_may_have_the_name_of_a_built_in_type():
    own = Schema("whiteboard", {"note": Kind({"at": Field(Point())})})
    Path("own.json").write_text(own.to_json())
    run("new", "Team", "--id", "b", "--type", "own.json")

    async with BoardServer(STORE) as boards, boards.open("b", Identity("ann")) as board:
        assert (board.schema, board.settings.mode) == (own, "custom")


async def test_a_type_from_a_file_binds_the_board_and_its_imported_copy():
    columns = ["--column", "To do", "--column", "now=In progress", "--column", "E = mc²"]
    run("new", "Team", "--id", "b", "--type", "tickets.json", *columns)
    async with BoardServer(STORE) as boards:
        async with boards.open("b", Identity("ann")) as board:
            board.do(ops.Create("ticket", {"title": "First", "place": board.place("now")}))
            await board.synced()

        run("import", "-", "--id", "copy", input=(exported := run("export", "b")))

        async with boards.open("copy", Identity("bob")) as copy:
            assert copy.schema == TICKETS
            assert [ticket.values["title"] for ticket in copy.view().columns["now"]] == ["First"]
    assert run("export", "copy") == exported
    assert [(column["id"], column["title"]) for column in json.loads(exported)["columns"]] == [
        ("to-do", "To do"),
        ("now", "In progress"),
        ("e-mc2", "E = mc²"),
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--type", "kanbam"], "'kanbam' is not a file, nor one of retro, open, kanban"),
        (["--type", "bad.json"], "bad.json: kind 'ticket': field 'title': the type of its shape"),
        (["--type", "tickets.json"], "limit in column 'now'.*--column"),
        (["--type", "kanban", "--mode", "open"], "two types"),
    ],
)
def test_a_type_that_cannot_be_used_is_named_and_makes_no_store(options, cause, folder):
    with pytest.raises(SchemaError, match=cause):
        run("new", "Team", *options)
    assert not (folder / "dotboard.db").exists()
