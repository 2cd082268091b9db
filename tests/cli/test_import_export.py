import json
import os
import subprocess

import pytest
from typer.testing import CliRunner

from dotboard.cli.app import app
from dotboard.crdt import ops
from dotboard.exchange import ExchangeError
from dotboard.server import BoardServer, Identity
from dotboard.store import StoreError
from tests.exchange.boards import export_of
from tests.live import DOTBOARD, dotboard

NOTES = """# Sprint 12
2024-03-01

## Start
- Релизы 🚀 *(2 votes)*
  - Releases *(variant)*
- **Tools** *(group)*
  - Lint *(color: pink, x.size: 3)*

## Actions
- [x] Cache the build *(assignee: ann)*
"""


@pytest.fixture
def store(tmp_path):
    return f"sqlite:///{tmp_path / 'boards.db'}"


def run(*args, **options):
    result = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False, **options)
    assert result.exit_code == 0
    return result


def imported(text, store):
    return json.loads(run("import", "-", "--store", store, "--json", input=text).stdout)["id"]


@pytest.mark.parametrize("format", ["json", "md", "csv"])
def test_an_export_imports_as_the_same_board(format, store):
    first = run("export", imported(NOTES, store), "--store", store, "--format", format).stdout
    second = run("export", imported(first, store), "--store", store, "--format", format).stdout

    assert "Releases" in first
    assert second == first


def test_import_prints_the_invites_and_reports_what_it_left_out(tmp_path, store):
    (notes := tmp_path / "notes.md").write_text(NOTES, encoding="utf-16")

    result = run("import", notes, "--store", store, "--id", "twelve")

    assert "Board twelve" in result.stdout
    assert "facilitator" in result.stdout
    assert "line 2 is not on the board: '2024-03-01'" in result.stderr


async def test_an_imported_board_is_open_and_can_be_worked_on(store):
    id = imported(NOTES, store)

    async with BoardServer(store) as boards, boards.open(id, Identity("bob")) as board:
        [hit] = await board.search("releases")
        board.do(ops.EditText(hit.id, "Settled"))
        board.do(ops.Vote(hit.id))
        await board.synced()

        sticker = board.view().stickers[hit.id]
        assert (board.phase, board.rejections, board.votes_left) == (None, [], 2)
        assert (sticker.variants, sticker.votes) == (("Settled",), 3)


async def test_export_shows_a_sticker_only_after_the_reveal(store):
    def exported():
        formats = ("json", "md", "csv")
        return [run("export", "b", "--store", store, "--format", f).stdout for f in formats]

    async with BoardServer(store) as boards:
        await boards.create_board("Retro", id="b")
        async with boards.open("b", Identity("ann", role="owner")) as board:
            board.do(ops.CreateSticker("Kept", board.place("stop")))
            board.do(ops.Delete(board.do(ops.CreateSticker("Withdrawn", board.place("stop"))).id))
            await board.synced()
            assert not any("Kept" in text or "Withdrawn" in text for text in exported())

            await board.set_phase("group")
            assert all("Kept" in text and "Withdrawn" not in text for text in exported())


def test_export_writes_utf8_whatever_the_locale(store):
    command = [*DOTBOARD, "export", imported(NOTES, store), "--store", store, "--format", "md"]
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}

    assert "Релизы 🚀".encode() in subprocess.check_output(command, env=env)


def test_a_file_with_one_bad_row_imports_nothing(tmp_path, store):
    (table := tmp_path / "votes.csv").write_text("text,votes\na,1\nb,many\n")

    result = dotboard("import", table, "--store", store)

    assert result.returncode == 2
    assert "votes.csv: line 3: votes must be a whole number" in result.stderr
    assert not (tmp_path / "boards.db").exists()


def test_export_names_what_it_cannot_find(store):
    with pytest.raises(StoreError, match="no store"):
        run("export", "b", "--store", store)
    with pytest.raises(ExchangeError, match="one of json, md, csv"):
        run("export", imported(NOTES, store), "--store", store, "--format", "xlsx")


def test_a_dry_run_prints_what_would_be_made_and_stores_nothing(tmp_path, store):
    result = run("import", "-", "--store", store, "--dry-run", input=NOTES)

    assert result.stdout.splitlines() == [
        "Sprint 12 (open): 1 column, 2 stickers, 1 group, 1 action, 2 votes",
        "  Start: 2 stickers, 1 group, 2 votes",
        "Nothing was stored.",
    ]
    assert list(tmp_path.iterdir()) == []


def test_an_import_tells_what_it_made_in_words_or_as_json(store):
    told = json.loads(run("import", "-", "--store", store, "--json", input=NOTES).stdout)

    assert (told["counts"], told["votes"]) == ({"sticker": 2, "group": 1, "action": 1}, 2)
    assert "1 action, 2 votes" in run("import", "-", "--store", store, input=NOTES).stdout


def test_an_encoding_may_be_given():
    notes = "# Łódź\n- a".encode("cp1250")

    assert "Łódź" in run("import", "-", "--dry-run", "--encoding", "cp1250", input=notes).stdout


def test_map_and_date_order_settle_a_table():
    table = "Tâche;État;Échéance\nPeindre;Fini;03/04/2027\n"
    roles = ["--map", "title=Tâche", "--map", "column=État", "--map", "due=Échéance"]

    result = run("import", "-", "--dry-run", *roles, "--date-order", "dmy", input=table)

    assert result.stdout.splitlines()[:2] == [
        "Board (kanban): 1 column, 1 card, 0 votes",
        "  Fini: 1 card",
    ]


def test_a_map_without_a_header_is_refused_with_an_example():
    result = CliRunner().invoke(app, ["import", "-", "--dry-run", "--map", "title"], input="a")

    assert result.exit_code == 2
    assert "give each role once" in result.stderr


def test_a_terminal_shows_a_progress_bar_and_a_pipe_does_not(store):
    def shown(**env):
        return run("import", "-", "--store", store, input="- a", env=env).stderr

    assert all(
        step in shown(TTY_COMPATIBLE="1", FORCE_COLOR="1", TERM="xterm")
        for step in ("Reading", "Storing")
    )
    assert shown(FORCE_COLOR=None) == ""


async def test_a_board_from_trello_can_be_worked_on(store):
    id = imported(export_of("trello-full.json")[0], store)

    async with BoardServer(store) as boards, boards.open(id, Identity("bob")) as board:
        card = board.view().columns["to-do"][0]
        drinks, _ = board.view().children(card.id)
        board.do(ops.Write(drinks.id, {"done": True}))
        board.do(ops.Remove(card.id, "labels", "green"))
        await board.synced()

        assert board.rejections == []
        assert board.view().entities[card.id].values["labels"] == ("web, mostly",)


async def test_a_retro_with_comments_stays_a_retro_and_shows_them_to_all(store):
    notes = imported("## Start\n- Pair\n  - Why? *(comment)*", store)
    document = json.loads(run("export", notes, "--store", store).stdout)
    del document["schema"]
    id = imported(json.dumps(document | {"mode": "retro"}), store)

    async with BoardServer(store) as boards, boards.open(id, Identity("bob")) as board:
        [sticker] = board.view().columns["start"]
        assert [c.values["text"] for c in board.view().referring(sticker.id)] == ["Why?"]
        assert board.phase == "collect"


@pytest.mark.parametrize("is_shown", [True, False])
async def test_an_export_names_an_author_only_if_the_board_does(store, is_shown):
    async with BoardServer(store) as boards:
        info = await boards.create_board("Plan", mode="open", show_authors=True)
        async with boards.open(info.id, Identity("ann", "owner", "Ann Lee")) as ann:
            ann.do(ops.CreateSticker("Slow", ann.place("stop")))
            await ann.synced()
            await ann.configure(show_authors=is_shown)

    text = run("export", info.id, "--store", store, "--format", "md").stdout

    assert ("- Slow *(written by: Ann Lee)*" if is_shown else "- Slow") in text.splitlines()
