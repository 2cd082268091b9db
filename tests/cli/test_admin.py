import json

import pytest
from typer.testing import CliRunner

from dotboard.cli.app import app
from dotboard.client import Disconnected, connect
from dotboard.crdt import ops
from dotboard.errors import DotboardError
from dotboard.server import BlockingBoards, Identity
from tests.live import ServerProcess, dotboard, until

STORE = "sqlite:///dotboard.db"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DOTBOARD_STORE", raising=False)
    monkeypatch.delenv("DOTBOARD_BASE_URL", raising=False)
    return tmp_path


def run(*args, status=0, **options):
    result = CliRunner().invoke(app, args, catch_exceptions=False, **options)
    assert result.exit_code == status
    return result.stdout


def test_list_shows_titles_as_text_and_says_what_is_archived():
    run("new", "Old \x1b[2J\nnews", "--id", "old")
    run("new", "Team", "--id", "team", "--type", "kanban")
    run("archive", "old")

    team, old = run("list").splitlines()
    assert team.startswith("team  kanban  2")
    assert old.endswith("(archived) Old \ufffd[2J news")

    run("archive", "old", "--undo")
    listed = json.loads(run("list", "--json"))
    assert [(row["id"], row["archived"]) for row in listed] == [("team", False), ("old", False)]


def test_links_are_whole_and_begin_with_the_base_url():
    assert "http://127.0.0.1:8000/boards/a#" in run("new", "A", "--id", "a")
    env = {"DOTBOARD_BASE_URL": "https://example.org/retro/"}
    printed = run("import", "-", "--id", "b", input="# B\n\n## Ideas\n\n- One\n", env=env)
    assert printed.count("https://example.org/retro/boards/b#") == 4
    assert json.loads(run("new", "C", "--json", env=env)).keys() == {"id", "invites"}

    run("new", "D", "--base-url", "example.org", status=2)
    assert len(run("list").splitlines()) == 3


async def test_a_restarted_server_names_its_board_and_a_lost_link_is_replaced():
    lost = json.loads(run("new", "Sprint 12", "--id", "b", "--json"))["invites"]["owner"]
    with ServerProcess(STORE) as server:
        named, advice = (server.process.stdout.readline() for _ in range(2))
        assert named.split(maxsplit=1) == [f"{server.url}/boards/b", "Sprint 12\n"]

        command = advice.partition(": dotboard ")[2].replace("BOARD", "b").split()
        async with connect(dotboard(*command, "--renew").stdout.strip()) as board:
            assert board.role == "owner"
            dotboard("archive", "b")
            await until(lambda: board.archived)
        with pytest.raises(Disconnected, match="unauthorized"):
            async with connect(f"{server.url}/boards/b#{lost}"):
                pass


def test_erase_asks_first_and_then_leaves_no_word_in_any_file(folder):
    def is_stored(word):
        return any(word in path.read_bytes() for path in folder.iterdir())

    run("new", "Team", "--id", "b", "--mode", "open")
    with BlockingBoards(STORE) as boards:
        for user, text in (("ann", "zebra"), ("bob", "walrus")):
            with boards.open("b", Identity(user)) as board:
                board.do(ops.CreateAction(text))

    run("erase", "ann", input="n\n", status=1)
    assert is_stored(b"zebra")
    run("erase", "ann", "--yes")
    assert (is_stored(b"zebra"), "walrus" in run("export", "b")) == (False, True)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["invite", "b", "--role", "king"], "has no role .king.: take one of owner"),
        (["invite", "other"], "there is no board"),
        (["archive", "x\udcff"], "there is no board"),
        (["erase", "", "--yes"], "must not be empty"),
        (["list", "--store", "sqlite:///typo.db"], "no store at typo.db"),
        (["archive", "b", "--store", "sqlite:///typo.db"], "no store at typo.db"),
    ],
)
def test_a_mistake_is_named(args, cause):
    run("new", "Team", "--id", "b")

    with pytest.raises(DotboardError, match=cause):
        run(*args)


def test_a_new_or_imported_retro_has_a_secret_ballot():
    run("new", "A", "--id", "new")
    with BlockingBoards(STORE) as boards:
        boards.create_board("B", id="public", secret_ballot=False)
        run("import", "-", "--id", "imported", input=run("export", "public"))

        for id in ("new", "imported"):
            with boards.open(id, Identity("ann")) as board:
                assert board.settings.secret_ballot


def test_keep_needs_renew():
    run("new", "A", "--id", "a")

    with pytest.raises(DotboardError, match="renew it"):
        run("invite", "a", "--keep", "ann")
    assert "/boards/a#" in run("invite", "a", "--renew", "--keep", "ann")
