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
        assert "Nothing would change" in run("restore", "b", "--at", "2999-01-01 12:00")
        run("restore", "b", "--at", "yesterday", status=2)
        boards.restore("b", at=4)
        assert sorted(titles(boards)) == ["Second", "Spoilt"]
