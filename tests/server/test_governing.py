"""Archiving, logins that change, and who is shown on a board."""

import asyncio

import httpx
import pytest

from dotboard.client import Disconnected, Refused, connect
from dotboard.crdt import ops
from dotboard.protocol import ProtocolError
from dotboard.search import SearchError
from dotboard.server import BoardServer, Identity
from dotboard.store import StoreError
from dotboard.store.memory import MemoryStore
from tests.live import serving, until
from tests.server.stores import two_servers

OLGA = Identity("olga", "owner")


async def test_an_archived_board_is_read_only_for_everybody_in_every_process(source):
    async with two_servers(source) as (one, other):
        await one.create_board("Ideas", id="b", mode="open")
        async with other.open("b", OLGA) as olga:
            await one.archive("b")
            await until(lambda: olga.archived)

            assert not olga.can(ops.CreateAction("Late"))
            olga.do(ops.CreateAction("Late"))
            with pytest.raises(Refused) as refused:
                await olga.delete()
            assert [refused.value.reason, olga.rejections[0].reason] == ["archived"] * 2

            await one.unarchive("b")
            olga.do(olga.rejections[0].params)
            await olga.synced()
            assert (olga.archived, len(olga.view().actions)) == (False, 1)


async def test_a_member_who_is_removed_is_shut_out_of_another_process(source):
    members = {"ann", "bob"}

    def authenticate(request, board_id, token):
        return Identity(token) if token in members else None

    async with two_servers(source, authenticate=authenticate) as (one, other):
        await one.create_board("Ideas", id="b", mode="open")
        async with (
            serving(other, lifespan="off") as base,
            connect(f"{base}/boards/b", token="ann") as ann,
            connect(f"{base}/boards/b", token="bob") as bob,
        ):
            events, bobs_events = ann.events(), bob.events()
            members.remove("ann")
            await one.reauthenticate("ann")

            with pytest.raises(Disconnected) as ended:
                await anext(event async for event in events if event.kind == "never")
            bob.do(ops.CreateAction("Still here"))
            kinds = ("connection", "change")
            assert (await anext(e async for e in bobs_events if e.kind in kinds)).kind == "change"
            assert ended.value.reason == "unauthorized"


async def test_a_login_that_is_revoked_while_it_is_checked_is_checked_again():
    answers = [None, Identity("ann")]

    async def authenticate(request, board_id, token):
        if answer := answers.pop():
            await boards.reauthenticate("ann")
        return answer

    async with BoardServer("memory://", authenticate=authenticate) as boards:
        await boards.create_board("Ideas", id="b")
        async with serving(boards, lifespan="off") as base:
            with pytest.raises(Disconnected, match="does not open"):
                await connect(f"{base}/boards/b").__aenter__()


async def test_a_token_function_is_called_before_each_dial():
    tokens, seen = ["third", ConnectionError(), "first"], []

    async def fresh():
        if isinstance(token := tokens.pop(), Exception):
            raise token
        return token

    def authenticate(request, board_id, token):
        seen.append(token)
        return Identity("ann")

    async with BoardServer("memory://", authenticate=authenticate) as boards:
        await boards.create_board("Ideas", id="b")
        async with (
            serving(boards, lifespan="off") as base,
            connect(f"{base}/boards/b", token=fresh) as ann,
        ):
            await boards.reauthenticate("ann")
            await ann.synced()

    assert seen == ["first", "third"]


async def test_a_lost_owner_link_can_be_replaced(boards, retro, url):
    token = await boards.invite(retro.id, "owner", renew=True)

    async with connect(url, token=token) as board:
        assert board.role == "owner"
    with pytest.raises(Disconnected):
        await connect(url, token=retro.invites["owner"]).__aenter__()


async def test_people_share_a_little_json_and_a_bot_is_not_listed(boards, retro, owner):
    async with boards.open(retro.id, Identity("bot"), presence=False) as bot:
        owner.set_presence({"at": [1.5, 2]})

        await until(lambda: [person.data for person in bot.people] == [{"at": [1.5, 2]}])
        [(user, _, _, _)] = bot.people
        assert user == "olga"
    for bad in ("é" * 600, float("nan"), object()):
        with pytest.raises(ProtocolError):
            owner.set_presence(bad)


def client_of(boards):
    return httpx.AsyncClient(transport=httpx.ASGITransport(boards), base_url="http://boards")


async def test_a_search_of_all_boards_asks_only_about_the_callers():
    asked = []

    def authenticate(request, board_id, token):
        asked.append(board_id)
        return Identity(token)

    async def boards_of(request, token):
        return [token, "gone"]

    async with BoardServer("memory://", authenticate=authenticate, boards_of=boards_of) as boards:
        for id in ("ours", "theirs"):
            await boards.create_board("Ideas", id=id)
            async with boards.open(id, OLGA) as olga:
                olga.do(ops.CreateAction("Cache the build"))
        async with client_of(boards) as http:
            found = await http.get("/search?q=cache", headers={"Authorization": "Bearer ours"})

    assert ([hit["board"] for hit in found.json()["hits"]], asked) == (["ours"], ["ours", "gone"])


async def test_search_can_be_turned_off(tmp_path):
    async with BoardServer(f"sqlite:///{tmp_path}/boards.db", search=False) as boards:
        await boards.create_board("Ideas", id="b")
        with pytest.raises(SearchError, match="turned off"):
            await boards.search("cache", ["b"])
        async with boards.open("b", OLGA) as olga:
            olga.do(ops.CreateAction("Cache the build"))
            with pytest.raises(Refused, match="turned off"):
                await olga.search("cache")

    assert not list(tmp_path.glob("*search*"))


@pytest.mark.parametrize(
    ("origins", "allowed", "with_cookies"),
    [
        (["https://app.example"], "https://app.example", "true"),
        (["*"], "*", None),
        ([], None, None),
    ],
)
async def test_origins_also_answer_cors(origins, allowed, with_cookies):
    asking = {"Origin": "https://app.example", "Access-Control-Request-Method": "GET"}
    async with BoardServer("memory://", origins=origins) as boards, client_of(boards) as http:
        before = await http.options("/boards/b/view", headers=asking)
        answer = await http.get("/boards/b/view", headers=asking)
        foreign = await http.get("/boards/b/view", headers={"Origin": "https://evil.example"})

    for response in (before, answer):
        assert response.headers.get("access-control-allow-origin") == allowed
        assert response.headers.get("access-control-allow-credentials") == with_cookies
    assert foreign.headers.get("access-control-allow-origin") in (None, "*")


class PlainStore:
    """All that a store had to do in release 0.1."""

    def __init__(self):
        inner = MemoryStore()
        for name in ("append", "read", "find", "heads", "summaries", "delete", "close"):
            setattr(self, name, getattr(inner, name))
        self.save_snapshot, self.load_snapshot = inner.save_snapshot, inner.load_snapshot


async def test_a_plain_store_still_serves_and_says_what_it_lacks():
    async with two_servers(PlainStore()) as (one, other):
        await one.create_board("Ideas", id="b", metadata={"team": 1})
        async with other.open("b", OLGA) as olga:
            await one.archive("b")
            await until(lambda: olga.archived)
        assert [info.id for info in await one.list_boards(metadata={"team": 1})] == ["b"]

        needs = [one.forget_history("b"), one.erase_user("olga"), anext(one.feed("tracker"))]
        errors = await asyncio.gather(*needs, return_exceptions=True)

    assert {type(error) for error in errors} == {StoreError}
    assert [str(error).split(".")[-1] for error in errors] == ["Rewritable"] * 2 + ["Bookmarking"]


async def test_a_renewed_invite_is_returned_though_the_answer_to_its_commit_was_lost():
    store = PlainStore()

    def append_and_fail(*args, append=store.append):
        store.append = append
        append(*args)
        raise StoreError("the connection was lost")

    async with BoardServer(store) as boards, serving(boards, lifespan="off") as base:
        await boards.create_board("Ideas", id="b")
        store.append = append_and_fail

        token = await boards.invite("b", "owner", renew=True)

        async with connect(f"{base}/boards/b", token=token) as board:
            assert board.role == "owner"


async def test_a_call_that_the_store_keeps_refusing_raises_and_is_not_done_later(monkeypatch):
    monkeypatch.setattr("dotboard.server.driver._REQUEST_PATIENCE_S", 0)
    store = PlainStore()
    append = store.append

    def refuse(*_):
        raise StoreError("the database is read-only")

    async with BoardServer(store) as boards, asyncio.timeout(10):
        await boards.create_board("Ideas", id="b")
        store.append = refuse
        with pytest.raises(StoreError, match="cannot be written"):
            await boards.archive("b")

        store.append = append
        async with boards.open("b", OLGA) as olga:
            assert not olga.archived


async def test_the_owner_leads_a_member_and_still_finds_them_when_they_have_left(
    boards, retro, owner
):
    async with boards.open(retro.id, Identity("ann", name="Ann")) as ann:
        await ann.sign_in()
        action = owner.do(ops.CreateAction("Cache the build")).id
        await owner.set_current(action)
        await owner.start_timer(600)
        await owner.pause_timer()
        await ann.synced()
        assert (ann.current, ann.timer_ends_ms) == (action, None)
        assert 0 < ann.timer_paused_ms <= 600_000
        with pytest.raises(Refused, match="for the owner"):
            await ann.members()

    assert await owner.members() == [("ann", "Ann", None, False)]
