import json
from urllib.parse import urlsplit

import pytest
from websockets.asyncio.client import connect as dial
from websockets.exceptions import ConnectionClosed, InvalidStatus

from dotboard.client import Disconnected, Refused, connect
from dotboard.crdt import Replica, ops
from dotboard.server import BoardServer, Limits
from tests.live import serving


def hello(token, **more):
    return {"type": "hello", "version": 1, "reads": 3, "token": token, "secret": "s" * 16, **more}


async def closing_after(url, frame):
    async with dial(url, proxy=None) as socket:
        await socket.send(frame)
        [message] = json.loads(await socket.recv())
        with pytest.raises(ConnectionClosed):
            await socket.recv()
        return socket.close_code, message["reason"]


async def turned_away(url, **options):
    with pytest.raises(Disconnected) as error:
        async with connect(url, **options):
            pass
    return error.value.reason


async def test_an_invite_gives_its_role_and_is_stored_hashed(retro, url, tmp_path):
    for role, token in retro.invites.items():
        async with connect(f"{url}#{token}") as board:
            assert board.role == role
        assert not any(token.encode() in file.read_bytes() for file in tmp_path.iterdir())

    assert await turned_away(url, token="guess") == "unauthorized"
    assert await turned_away(url) == "unauthorized"
    assert await turned_away(url + "x", token=token) == "unknown_board"


async def test_renewing_an_invite_shuts_out_its_holders_but_not_the_kept(retro, url, owner):
    old = retro.invites["participant"]
    async with connect(url, token=old) as ann, connect(url, token=old) as bob:
        await owner.grant(bob.user, "facilitator")
        await owner.grant(ann.user, "facilitator")
        events = ann.events()
        new = await owner.invite("participant", renew=True, keep=[bob.user])

        with pytest.raises(Disconnected, match="revoked"):
            async for _ in events:
                pass
        await bob.set_phase("group")

    assert await turned_away(url, token=old) == "unauthorized"
    async with connect(url, token=new) as cat:
        with pytest.raises(Refused, match="forbidden"):
            await cat.set_phase("vote")
    await owner.revoke_invites("participant")
    assert await turned_away(url, token=new) == "unauthorized"


async def test_a_revoked_users_connection_ends(retro, url, owner, tmp_path):
    options = {"token": retro.invites["participant"], "outbox": tmp_path / "ann.outbox"}
    async with connect(url, **options) as ann:
        await owner.revoke(ann.user)
        with pytest.raises(Disconnected, match="revoked"):
            await ann.synced()

    async with connect(url, **options) as ann:
        with pytest.raises(Disconnected, match="unauthorized"):
            await ann.synced()


async def test_only_the_servers_own_pages_and_the_listed_ones_may_connect():
    boards = BoardServer("memory://", origins=["https://app.example"])
    async with serving(boards) as base:
        url = f"{base}/boards/b".replace("http", "ws")
        for origin in (base, "https://app.example"):
            async with dial(url, origin=origin, proxy=None):
                pass
        for origin in ("https://evil.example", "null", "http://127.0.0.1:1"):
            with pytest.raises(InvalidStatus, match="403"):
                await dial(url, origin=origin, proxy=None)


async def test_a_bad_first_frame_is_answered_with_a_code_and_a_reason(retro, url):
    token = retro.invites["owner"]

    assert await closing_after(url, "nonsense") == (4400, "invalid_shape")
    assert await closing_after(url, json.dumps([{"type": "sync", "id": 1}])) == (
        4400,
        "invalid_shape",
    )
    assert await closing_after(url, json.dumps([hello(token, version=2)])) == (
        4426,
        "unsupported_version",
    )
    assert await closing_after(url, " " * 300_000) == (4413, "too_large")
    assert await closing_after(url, json.dumps([hello(token, user="bob")])) == (4409, "wrong_user")


async def test_a_json_client_may_send_an_operation_in_its_hellos_frame(retro, url):
    made = Replica("ann").do(ops.CreateSticker("Релизы 🐌", ("stop", "V")))
    op = {"type": "op", "dot": made.id, "delta": made.delta}
    heard = []
    async with dial(url, proxy=None) as socket:
        await socket.send(json.dumps([hello(retro.invites["participant"]), op]))
        while {"type": "ack", "dot": made.id} not in heard:
            heard += json.loads(await socket.recv())

    assert {"type": "delta", "delta": json.loads(json.dumps(made.delta))} in heard


async def test_a_connection_that_says_no_hello_is_closed():
    async with (
        serving(BoardServer("memory://", limits=Limits(hello_timeout_s=0.01))) as base,
        dial(f"{base}/boards/b".replace("http", "ws"), proxy=None) as silent,
    ):
        assert "no hello" in await silent.recv()


async def test_a_full_server_says_to_come_back():
    boards = BoardServer("memory://", limits=Limits(connections=1))
    async with serving(boards) as base:
        info = await boards.create_board("Sprint", id="b")
        url, token = f"{base}/boards/b".replace("http", "ws"), info.invites["owner"]
        async with connect(url, token=token):
            assert await closing_after(url, json.dumps([hello(token)])) == (4503, "unavailable")


async def test_a_refused_origin_is_logged_once_with_the_host_and_no_other_text(url, caplog):
    for origin in ["https://boards.example"] * 2 + ["https://x/?token=swordfish ERROR forged"]:
        with pytest.raises(InvalidStatus):
            await dial(url, origin=origin, proxy=None)

    first, second = [r.getMessage() for r in caplog.records if r.levelname == "WARNING"]
    assert f"Origin https://boards.example and Host {urlsplit(url).netloc}:" in first
    assert "Origin (malformed)" in second
    assert "swordfish" not in caplog.text
