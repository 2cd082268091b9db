"""The mistakes that a newcomer makes get a message that says what would be right."""

import pytest

from dotboard import DotboardError
from dotboard.crdt import InvalidOperation, ops
from dotboard.protocol import ProtocolError
from dotboard.schema import RETRO, Schema, SchemaError
from dotboard.server import BlockingBoards, BoardServer, Identity

PASS_THE_ID = r"pass its `\.id`"


@pytest.mark.parametrize(
    "call",
    [
        lambda board, made: board.do(ops.EditText(made, "Slower")),
        lambda board, made: board.do(ops.Delete(board.view().entities[made.id])),
        lambda board, made: board.do(ops.Unvote(made)),
        lambda board, made: board.place("stop", after=made),
    ],
)
async def test_an_object_in_place_of_an_entitys_id(owner, call):
    made = owner.do(ops.CreateSticker("Slow", owner.place("stop")))

    with pytest.raises(InvalidOperation, match=PASS_THE_ID):
        call(owner, made)


@pytest.mark.parametrize(
    "call",
    [
        lambda boards, info: boards.archive(info),
        lambda boards, info: boards.create_board("Next", like=info),
        lambda boards, info: boards.open(info, Identity("ann")).__aenter__(),
        lambda boards, info: boards.search("slow", [info]),
    ],
)
async def test_an_object_in_place_of_a_boards_id(boards, call):
    info = await boards.create_board("Sprint")

    with pytest.raises(DotboardError, match=PASS_THE_ID):
        await call(boards, info)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"columns": ["To do"]}, r"an id is 1 to 32 of .* \{'todo': 'To do'\}"),
        ({"fields": ["due"]}, "a custom field's name begins with x., as in x.due"),
    ],
)
async def test_a_bad_name_is_explained_without_a_pattern(boards, settings, message):
    with pytest.raises(ProtocolError, match=message):
        await boards.create_board("Sprint", **settings)


@pytest.mark.parametrize("host", [BoardServer, BlockingBoards])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"limits": {"connections": 5}}, "limits must be a Limits, not dict"),
        ({"search": {"languages": ["german"]}}, "search must be a SearchSettings or False"),
        ({"authorize": True}, "authorize must be a function"),
        ({"authorize": lambda identity, params: True}, r"of \(identity, board_id, params\)"),
        ({"validate": lambda identity, board_id, params: None}, r"of \(context, params\)"),
        ({"validate": [print]}, "validate must be a function"),
    ],
)
def test_a_wrong_argument_fails_before_the_first_client_comes(host, arguments, message):
    with pytest.raises(TypeError, match=message):
        host("memory://", **arguments)


@pytest.mark.parametrize("hook", ["authenticate", "boards_of"])
def test_a_login_hook_with_too_few_parameters(hook):
    with pytest.raises(TypeError, match=rf"{hook} must be a function of \(request, "):
        BoardServer("memory://", **{hook: lambda request: None})


def test_a_schemas_file_must_be_read_and_not_parsed(tmp_path):
    for given in (RETRO.data, tmp_path / "tasks.json"):
        with pytest.raises(SchemaError, match="from_json takes the text of a file"):
            Schema.from_json(given)


async def test_a_posted_place_that_is_only_a_column(boards, http):
    info = await boards.create_board("Sprint")
    headers = {"Authorization": f"Bearer {info.invites['owner']}", "Dotboard-Secret": "s" * 16}
    create = {"op": "CreateSticker", "text": "Slow", "place": "stop"}

    answer = await http.post(f"/boards/{info.id}/ops", json={"ops": [create]}, headers=headers)

    assert '{"column": ID}' in answer.json()["message"]
