"""The host's `authorize` and `validate`."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from dotboard.client import Refused
from dotboard.crdt import ops
from dotboard.protocol import commands
from dotboard.server import BoardServer, Deny, Identity, TryLater
from dotboard.store.memory import MemoryStore
from tests.live import until

ANN, BOB = Identity("ann", claims={"team": 7}), Identity("bob", "facilitator")


@asynccontextmanager
async def hosted(mode="open", **hooks):
    async with BoardServer("memory://", **hooks) as boards:
        await boards.create_board("Team", id="b", mode=mode)
        async with boards.open("b", ANN) as ann, boards.open("b", BOB) as bob:
            yield ann, bob


def texts(board):
    return [action.text for action in board.view().actions.values()]


def messages(board):
    return [(rejection.reason, rejection.message) for rejection in board.rejections]


async def test_an_authorize_that_lacks_an_await_allows_nothing(caplog):
    async def has_paid(team):
        return False

    async def authorize(identity, board_id, params):
        return has_paid(identity.claims["team"])

    async with hosted(authorize=authorize) as (ann, _):
        ann.do(ops.CreateAction("Cache"))
        await ann.synced()

        assert texts(ann) == []
        assert "an `await` is missing" in caplog.text


@pytest.mark.parametrize("wrap", [lambda hook: hook, lambda hook: lambda *args: hook(*args)])
async def test_an_async_authorize_is_awaited_with_the_users_claims(wrap):
    asked = []

    async def authorize(identity, board_id, params):
        asked.append((identity.claims["team"], board_id, type(params)))
        await asyncio.sleep(0)
        return not isinstance(params, ops.Delete)

    async with hosted(authorize=wrap(authorize)) as (ann, _):
        action = ann.do(ops.CreateAction("Cache")).id
        ann.do(ops.Together([ops.SetDone(action, True), ops.Delete(action)]))
        ann.do(ops.EditText(action, "Cache the build"))
        await ann.synced()

        assert texts(ann) == ["Cache the build"]
        assert messages(ann) == [("forbidden", "the host does not allow this Delete")]
    assert asked == [(7, "b", kind) for kind in (ops.CreateAction, ops.Delete, ops.EditText)]


async def test_authorize_is_not_asked_about_what_the_rules_refuse():
    async def authorize(*_):
        pytest.fail("asked")

    async with hosted("retro", authorize=authorize) as (ann, _):
        ann.do(ops.CreateAction("Too early"))
        await ann.synced()

        assert [reason for reason, _ in messages(ann)] == ["wrong_phase"]


async def test_a_slow_hook_delays_only_its_own_connection():
    answer = asyncio.Event()

    async def authorize(identity, board_id, params):
        return identity.user == "bob" or await answer.wait()

    async with hosted(authorize=authorize) as (ann, bob):
        ann.do(ops.CreateAction("Ann's"))
        bob.do(ops.CreateAction("Bob's"))
        await bob.synced()
        await until(lambda: len(texts(ann)) == 2)
        assert (texts(bob), ann.pending) == (["Bob's"], 1)

        answer.set()

        await until(lambda: len(texts(bob)) == 2)


async def test_a_hook_is_asked_again_if_the_role_changes_while_it_thinks():
    thinking, answer = asyncio.Event(), asyncio.Event()

    async def authorize(identity, board_id, params):
        thinking.set()
        await answer.wait()
        return identity.role == "facilitator"

    async with BoardServer("memory://", authorize=authorize) as boards:
        await boards.create_board("Team", id="b", mode="open")
        async with boards.open("b", BOB) as bob, boards.open("b", Identity("o", "owner")) as owner:
            bob.do(ops.CreateAction("Late"))
            await thinking.wait()
            await owner.grant("bob", "participant")
            answer.set()
            await bob.synced()

            assert [reason for reason, _ in messages(bob)] == ["forbidden"]


async def test_a_role_that_is_lost_while_the_hook_thinks_counts():
    thinking, answer = asyncio.Event(), asyncio.Event()

    async def authorize(*_):
        thinking.set()
        return await answer.wait()

    async with BoardServer("memory://", authorize=authorize) as boards:
        await boards.create_board("Team", id="b", mode="open")
        async with boards.open("b", ANN) as ann, boards.open("b", Identity("o", "owner")) as owner:
            ann.do(ops.CreateAction("Late"))
            await thinking.wait()
            await owner.grant("ann", "viewer")
            answer.set()
            await ann.synced()

            assert [reason for reason, _ in messages(ann)] == ["forbidden"]


@pytest.mark.parametrize("is_async", [False, True])
async def test_try_later_leaves_operations_pending_and_in_order(is_async):
    outages = [TryLater] * 3

    def authorize(identity, board_id, params):
        if params.text == "second" and outages:
            raise outages.pop()
        return True

    async def awaited(*args):
        return authorize(*args)

    async with hosted(authorize=awaited if is_async else authorize) as (ann, bob):
        events = bob.events()
        made = [ann.do(ops.CreateAction(text)).id for text in ("first", "second", "third")]
        await ann.synced()
        await bob.synced()

        assert (texts(bob), ann.rejections, outages) == (["first", "second", "third"], [], [])
        assert await anext(e.value async for e in events if e.kind == "change") == {made[0]}


@pytest.mark.parametrize("hook", ["authorize", "validate"])
async def test_an_exception_refuses_and_is_logged_without_its_message(hook, caplog):
    def failing(*args):
        raise ConnectionError(args[-1].text)

    async with hosted(**{hook: failing}) as (ann, _):
        ann.do(ops.CreateAction("A secret plan"))
        await ann.synced()

        assert messages(ann) == [("forbidden", "the host does not allow this CreateAction")]
    assert f"{hook} raised ConnectionError" in caplog.text
    assert "in failing" in caplog.text
    assert "secret plan" not in caplog.text


def at_most_one_action(context, params):
    if isinstance(params, ops.CreateAction) and context.view.actions:
        raise Deny("One action is enough")


async def test_a_rule_in_validate_holds_when_two_processes_race():
    store = MemoryStore()
    async with (
        BoardServer(store, validate=at_most_one_action) as one,
        BoardServer(store, validate=at_most_one_action) as other,
    ):
        await one.create_board("Team", id="b", mode="open")
        async with one.open("b", ANN) as ann, other.open("b", BOB) as bob:
            for board in (ann, bob, ann, bob):
                board.do(ops.CreateAction("Mine"))
            for board in (ann, bob, ann):
                await board.synced()

            assert texts(ann) == texts(bob) == ["Mine"]
            assert messages(ann) + messages(bob) == [("forbidden", "One action is enough")] * 3


async def test_validate_sees_earlier_parts_and_only_what_the_user_may_see():
    seen = []

    def validate(context, params):
        seen.append(sorted((item.text, item.color) for item in context.view.columns["stop"]))

    async with hosted("retro", validate=validate) as (ann, bob):
        bob.do(ops.CreateSticker("Bob's", ("stop", "V")))
        await bob.synced()
        made = ops.CreateSticker("Ann's", ("stop", "W"))
        sticker = ann.do(made).id
        ann.do(ops.Write(sticker, {"color": "pink", "text": "Ann's last"}))
        await ann.synced()
        await bob.set_phase("group")
        await bob.stop_timer()

    assert seen == [
        [],
        [],
        [("Ann's", "yellow")],
        [("Ann's", "pink")],
        [("Bob's", "yellow")],
        [("Ann's last", "pink"), ("Bob's", "yellow")],
    ]


async def test_validate_is_asked_about_commands():
    def validate(context, params):
        assert (context.board_id, context.identity, context.phase) == ("b", BOB, "collect")
        if isinstance(params, commands.SetPhase):
            raise Deny(f"{context.settings.title} is not ready")

    async with hosted("retro", validate=validate) as (_, bob):
        with pytest.raises(Refused, match="Team is not ready"):
            await bob.set_phase("group")


async def test_a_validate_that_is_async_or_says_false_lets_nothing_through():
    async def validate(context, params):
        return None

    with pytest.raises(TypeError, match="async"):
        BoardServer("memory://", validate=validate)
    for hook in (lambda *args: validate(*args), lambda *args: False):
        async with hosted(validate=hook) as (ann, _):
            ann.do(ops.CreateAction("Cache"))
            await ann.synced()

            assert texts(ann) == []


async def test_an_authorize_that_awaits_something_cancelled_refuses():
    async def authorize(identity, board_id, params):
        lookup = asyncio.get_running_loop().create_future()
        lookup.cancel()
        return params.text == "Next" or await lookup

    async with hosted(authorize=authorize) as (ann, _), asyncio.timeout(5):
        ann.do(ops.CreateAction("Cache")), ann.do(ops.CreateAction("Next"))
        await ann.synced()

        assert (texts(ann), len(ann.rejections)) == (["Next"], 1)


async def test_an_authorize_that_changes_the_values_it_is_shown_is_answered_once():
    async def authorize(identity, board_id, params):
        return not isinstance(params, ops.Create) or params.values.pop("text")

    async with hosted(authorize=authorize) as (ann, _), asyncio.timeout(5):
        action = ann.do(ops.CreateAction("Cache")).id
        comment = ann.do(ops.Create("comment", {"on": action, "text": "Soon"})).id
        await ann.synced()

        assert ann.view().entities[comment].values["text"] == "Soon"
