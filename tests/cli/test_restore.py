from datetime import UTC, datetime

import pytest
import typer

from dotboard.cli.restore import _moment
from dotboard.crdt import ops
from dotboard.server import BlockingBoards, Identity
from tests.cli.test_admin import STORE, folder, run  # noqa: F401


def titles(boards):
    with boards.open("b", Identity("ann")) as board:
        return [action.text for action in board.view().actions.values()]


def test_restore_says_what_will_change_asks_first_and_says_how_to_take_it_back():
    with BlockingBoards(STORE) as boards:
        boards.create_board("Ideas", id="b", mode="open")
        with boards.open("b", Identity("ann")) as board:
            first = board.do(ops.CreateAction("First")).id
            board.do(ops.EditText(first, "Spoilt")), board.do(ops.CreateAction("Second"))
            assert [change.verb for change in board.activity()] == ["create", "write", "create"]

        assert run("restore", "b", "--at", "2", input="n\n", status=1).splitlines()[:3] == [
            "Restoring board b to entry 2 of 4:",
            "  Changed: 1 of kind action",
            "  Into the trash: 1 of kind action",
        ]
        run("restore", "b", "--at", "2", "--dry-run")
        assert sorted(titles(boards)) == ["Second", "Spoilt"]

        assert run("restore", "b", "--at", "2", input="y\n").endswith("restore b --at 4\n")
        assert titles(boards) == ["First"]
        now = datetime.now(UTC).isoformat()
        assert "0 h 0 min ago):\n  Nothing would change" in run("restore", "b", "--at", now)
        run("restore", "b", "--at", "yesterday", status=2)
        boards.restore("b", at=4)
        assert sorted(titles(boards)) == ["Second", "Spoilt"]


@pytest.mark.parametrize(
    "text",
    ["2020-03-01 09:30", "2020-03-01 9:30", "2020-03-01 09:30:00 UTC", "2020-03-01 4:30 -05:00"],
)
def test_a_time_is_read_as_people_type_it(text):
    assert _moment(text) == datetime(2020, 3, 1, 9, 30, tzinfo=UTC)


def test_a_sequence_number_is_read_as_the_command_prints_it():
    assert _moment("1,033") == _moment("1033") == 1033


def test_a_time_in_the_future_is_refused_since_its_zone_is_likely_wrong():
    with pytest.raises(typer.BadParameter, match=r"in the future, .* add its offset"):
        _moment("2999-01-01 12:00")
