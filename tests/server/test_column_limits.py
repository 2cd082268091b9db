"""A column's limit, which is a setting of the board."""

import pytest

from dotboard.crdt import ops
from dotboard.exchange import export_board, read_board
from dotboard.protocol import ProtocolError
from dotboard.server import BoardServer, Identity


@pytest.fixture
async def boards():
    async with BoardServer("memory://") as server:
        await server.create_board("Team", id="team", mode="kanban", column_limits={"doing": 1})
        yield server


@pytest.fixture
async def ann(boards):
    async with boards.open("team", Identity("ann", "owner")) as board:
        yield board


def card(board, column):
    return board.do(ops.Create("card", {"title": "Ship it", "place": board.place(column)})).id


async def refusals(board):
    await board.synced()
    return [rejection.message for rejection in board.rejections]


async def test_the_server_counts_cards_and_not_their_checklists(ann):
    first, waiting = card(ann, "doing"), card(ann, "todo")
    ann.do(ops.Create("item", {"text": "Tag", "place": ann.place(first)}))
    assert not ann.can(ops.Move(waiting, ann.place("doing")))

    ann.do(ops.Move(waiting, ann.place("doing")))

    assert await refusals(ann) == ["Doing is full: its limit is 1"]
    assert ann.view().entities[waiting].column == "todo"


async def test_a_new_limit_counts_what_is_there_and_lets_it_be_reordered(ann):
    first, _ = card(ann, "todo"), card(ann, "todo")
    await ann.configure(column_limits={"todo": 1, "doing": None})

    ann.do(ops.Move(first, ann.place("todo")))
    card(ann, "doing"), card(ann, "doing"), card(ann, "todo")

    assert await refusals(ann) == ["To do is full: its limit is 1"]


async def test_limits_on_different_columns_merge_and_go_with_their_column(ann):
    await ann.configure(column_limits={"done": 9})
    assert ann.settings.column_limits == (("doing", 1), ("done", 9))

    await ann.configure(columns={"todo": "To do", "done": "Done"})
    assert ann.settings.column_limits == (("done", 9),)


async def test_the_limits_travel_with_an_export_and_to_a_board_like_it(boards, ann):
    content = read_board(export_board(ann.view(), ann.settings, "json").encode(), "team.json")

    for source in ({"content": content}, {"like": "team"}):
        info = await boards.create_board("Next", **source)
        async with boards.open(info.id, Identity("bo")) as bo:
            assert bo.settings.column_limits == (("doing", 1),)


@pytest.mark.parametrize(
    ("limits", "cause"), [({"later": 1}, "no column 'later'"), ({"todo": 0}, "column_limits")]
)
async def test_a_bad_limit_is_refused_with_its_cause(boards, ann, limits, cause):
    with pytest.raises(ProtocolError, match=cause):
        await boards.create_board("Team", mode="kanban", column_limits=limits)
    with pytest.raises(ProtocolError, match=cause):
        await ann.configure(column_limits=limits)
