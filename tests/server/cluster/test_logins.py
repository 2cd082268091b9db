"""A login that changes is checked again, in every process."""

import pytest

from dotboard.client import Disconnected, connect
from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity, Limits
from dotboard.store.memory import MemoryStore
from tests.live import serving, until
from tests.server.stores import two_servers

ANN, BOB = Identity("ann-id"), Identity("bob-id")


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


async def test_a_reauthentication_outlasts_the_clearing_of_signals():
    store = MemoryStore()
    async with BoardServer(store) as one, BoardServer(store, limits=Limits(poll_s=3600)) as late:
        await late._rooms().watcher.started.wait()
        await one.reauthenticate(BOB.user)
        await one.erase_user(ANN.user)

        rooms = late._rooms()
        await until(lambda: rooms.watcher._woken.set() or rooms.logins.is_outdated(BOB.user, 1e-9))
