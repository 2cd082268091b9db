import asyncio
import logging
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException, WebSocketException
from starlette.routing import Mount

from dotboard.client import Disconnected, connect
from dotboard.crdt import ops
from dotboard.protocol import ProtocolError, commands
from dotboard.server import BoardServer, Identity, Limits
from dotboard.store import BoardExists, StoreError, UnknownBoard
from tests.live import serving


async def take(stream, count):
    async with asyncio.timeout(30):
        return [await anext(stream) for _ in range(count)]


async def authenticate(request, board_id, token):
    match request.headers.get("x-user"):
        case "broken":
            raise RuntimeError(f"cannot check {token}")
        case "slow":
            raise TimeoutError
        case "expired":
            raise WebSocketException(1008)
        case "banned":
            raise HTTPException(403)
        case user:
            return Identity(user, name=user.title()) if user else None


@pytest.fixture
async def hosted():
    boards = BoardServer(
        "memory://",
        authenticate=authenticate,
        authorize=lambda identity, board_id, params: not isinstance(params, ops.Delete),
    )
    app = Starlette(routes=[Mount("/deep/retro", boards)], lifespan=boards.lifespan)
    async with serving(app) as base:
        info = await boards.create_board("Sprint 12", id="sprint-12")
        yield f"{base}/deep/retro/boards/sprint-12", info


async def test_a_mounted_server_asks_the_hosts_hooks(hosted):
    async with connect(hosted[0], headers={"x-user": "ann"}) as board:
        made = board.do(ops.CreateSticker("Deploys are slow", board.place("stop")))
        board.do(ops.Delete(made.id))
        await board.synced()

        assert (board.user, board.role) == ("ann", "participant")
        assert [(r.params, r.reason) for r in board.rejections] == [
            (ops.Delete(made.id), "forbidden")
        ]
        assert made.id in board.view().stickers


@pytest.mark.parametrize("headers", [{}, {"x-user": "banned"}, {"x-user": "expired"}])
async def test_with_a_hosts_login_an_invite_opens_nothing(hosted, headers):
    url, info = hosted
    with pytest.raises(Disconnected, match="unauthorized"):
        async with connect(url, token=info.invites["owner"], headers=headers):
            pass


@pytest.mark.parametrize(("user", "error"), [("broken", "RuntimeError"), ("slow", "TimeoutError")])
async def test_a_failing_login_lets_nobody_in_and_logs_no_token(hosted, caplog, user, error):
    token = "".join(["s3", "cret"])
    with pytest.raises(Disconnected, match="unavailable"):
        async with connect(hosted[0], token=token, headers={"x-user": user}, timeout_s=0):
            pass

    assert error in caplog.text
    assert token not in caplog.text


async def test_nothing_logged_holds_a_token_or_a_stickers_text(boards, retro, url, caplog):
    caplog.set_level(logging.DEBUG, "dotboard")
    async with connect(url, token=retro.invites["owner"]) as board:
        board.do(ops.CreateSticker("Deploys are slow", ("nowhere", "V")))
        await board.search("Deploys")

    assert "loaded" in caplog.text
    assert "Deploys" not in caplog.text
    assert retro.invites["owner"] not in caplog.text + repr(retro)


async def test_boards_are_made_once_and_listed_by_their_present_title(boards, retro, owner):
    await boards.create_board("Ideas", id="ideas", mode="open", columns=["now", "later"])
    await owner.configure(title="Sprint 13")

    with pytest.raises(BoardExists):
        await boards.create_board("Again", id=retro.id)
    assert [(b.id, b.title, b.mode) for b in await boards.list_boards()] == [
        ("ideas", "Ideas", "open"),
        ("retro", "Sprint 13", "retro"),
    ]


@pytest.mark.parametrize(
    "bad",
    [{"id": "../x"}, {"mode": "party"}, {"columns": []}, {"columns": ["a b"]}, {"fields": ["tag"]}],
)
async def test_bad_settings_make_no_board(boards, bad):
    with pytest.raises(ProtocolError):
        await boards.create_board("Sprint", **bad)
    assert await boards.list_boards() == []


@pytest.mark.parametrize(
    "make",
    [lambda: Identity(""), lambda: Identity("a", "no role"), lambda: Limits(ops_per_s=0)],
)
def test_bad_arguments_are_named(make):
    with pytest.raises(ProtocolError, match="must"):
        make()


async def test_a_plausible_mistake_is_told_what_would_be_right(boards, retro):
    with pytest.raises(TypeError, match=r"sqlite:///boards\.db"):
        BoardServer(Path("boards.db"))
    with pytest.raises(TypeError, match="must be an Identity"):
        boards.open(retro.id, "ann")
    with pytest.raises(ProtocolError, match=r"columns.*A-Za-z0-9_-"):
        await boards.create_board("Sprint", columns=["Went well"])
    with pytest.raises(ProtocolError, match=r"title.*NUL"):
        await boards.create_board("Sprint\0")


def test_a_primary_key_will_do_as_a_user():
    assert Identity(42).user == "42"


async def test_what_a_bot_does_just_before_it_leaves_is_committed(boards, retro, owner):
    async with boards.open(retro.id, Identity("bot", role="facilitator")) as bot:
        made = bot.do(ops.CreateAction("Cache the build"))
    await owner.synced()

    assert made.id in owner.view().actions


async def test_an_unknown_board_is_an_error_everywhere(boards):
    with pytest.raises(Disconnected, match="unknown_board"):
        async with boards.open("nope", Identity("bot")):
            pass
    with pytest.raises(UnknownBoard):
        await anext(boards.changes("nope"))


async def test_changes_are_typed_and_name_no_voter(boards, retro, owner):
    create = ops.CreateSticker("Deploys are slow", ("stop", "V"))
    sticker = owner.do(create).id
    owner.do(ops.Vote(sticker))  # refused, so not a change
    await owner.set_phase("vote")
    stream = boards.changes(retro.id)
    [first] = await take(stream, 1)
    vote = owner.do(ops.Vote(sticker)).id
    owner.do(ops.EditText(sticker, "Slow"))
    later = await take(stream, 2)

    assert [(c.params, c.id, c.user, c.hidden) for c in [first, *later]] == [
        (create, sticker, "olga", True),
        (ops.Vote(sticker), vote, None, True),
        (ops.EditText(sticker, "Slow"), sticker, "olga", False),
    ]
    resumed = await take(boards.changes(retro.id, after=first.seq, commands=True), 3)
    assert resumed[0].params == commands.SetPhase(phase="vote")
    assert resumed[1:] == later
    with pytest.raises(StoreError, match="no entry 99"):
        await anext(boards.changes(retro.id, after=99))


async def test_deleting_a_board_removes_all_of_it(boards, retro, owner, tmp_path):
    owner.do(ops.CreateSticker("xylophones are loud", owner.place("stop")))
    await owner.set_phase("group")
    assert await owner.search("xylophones")
    stream = boards.changes(retro.id)
    await take(stream, 1)

    await owner.delete()

    assert await boards.list_boards() == []
    assert [change async for change in stream] == []
    assert not any(b"xylophon" in file.read_bytes() for file in tmp_path.iterdir())
    with pytest.raises(Disconnected, match="board_deleted"):
        await owner.synced()


async def test_a_server_can_be_started_again(tmp_path):
    boards = BoardServer(f"sqlite:///{tmp_path}/boards.db")
    for count in (1, 2):
        async with boards:
            await boards.create_board("Sprint")
            assert len(await boards.list_boards()) == count
