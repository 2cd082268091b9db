"""`dotboard types`: which files it writes, and `--check`."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from dotboard import DotboardError
from dotboard.cli.app import app

BOTH = "--python", "kinds.py", "--typescript", "web/kinds.ts"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def types(*arguments):
    return CliRunner().invoke(app, ["types", *arguments], catch_exceptions=False)


def test_check_fails_until_the_files_are_written_and_again_when_the_type_changes():
    assert types("kanban", *BOTH, "--check").exit_code == 1
    assert list(Path().iterdir()) == []

    assert types("kanban", *BOTH).exit_code == 0
    assert types("kanban", *BOTH, "--check").exit_code == 0

    stale = types("retro", *BOTH, "--check")
    assert stale.exit_code == 1
    assert "kinds.py is out of date" in stale.output
    assert "kinds.ts is out of date" in stale.output

    assert types("retro", *BOTH).exit_code == 0
    assert "class Sticker" in Path("kinds.py").read_text()


def test_a_checkout_with_windows_line_ends_is_up_to_date():
    types("kanban", *BOTH)
    Path("kinds.py").write_bytes(Path("kinds.py").read_bytes().replace(b"\n", b"\r\n"))

    assert types("kanban", *BOTH, "--check").exit_code == 0


def test_a_file_of_the_users_own_is_not_overwritten():
    Path("mine.ts").write_text("// a week of work")

    with pytest.raises(DotboardError, match=r"mine\.ts was not written by this command"):
        types("kanban", "--python", "kinds.py", "--typescript", "mine.ts")

    assert [path.read_text() for path in Path().iterdir()] == ["// a week of work"]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["kanban", "--check"], "name a file to write"),
        (["kanban", "--python", "a", "--typescript", "./a"], "need a file each"),
        (["planner.json", *BOTH], "'planner.json' is not a file"),
    ],
)
def test_bad_arguments_are_named(arguments, says):
    with pytest.raises(DotboardError, match=says):
        types(*arguments)
