"""An erasure goes by who first wrote a value, and not by what the value says."""

from contextlib import asynccontextmanager

import pytest

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity


@pytest.fixture
async def boards():
    async with BoardServer("memory://") as boards:
        await boards.create_board("Team", id="b", mode="open", fields=["x.points"])
        yield boards


@asynccontextmanager
async def visit(boards, user, board="b"):
    async with boards.open(board, Identity(user, name=user.title())) as opened:
        yield opened


async def do(boards, user, params):
    async with visit(boards, user) as board:
        return board.do(params).id


async def shown(boards, id, field="text", board="b"):
    async with visit(boards, "reader", board) as reader:
        entity = reader.view().entities[id]
        return entity.variants.get(field) or entity.values[field]


async def log_holds(boards, words, board="b"):
    log = (await boards._started()).backend.store.read(board, 0, 1_000)
    return any(words.encode() in record.body for record in log)


async def test_a_value_that_only_equals_the_users_id_stays(boards):
    id = await do(boards, "bob", ops.CreateAction("Estimate", assignee="3"))
    await do(boards, "bob", ops.SetField(id, "x.points", "3"))

    await boards.erase_user("3")
    assert await shown(boards, id, "assignee") == "3"  # user 3 never used this board

    await do(boards, "3", ops.CreateAction("Hello"))
    await boards.erase_user("3")
    assert (await shown(boards, id, "assignee"), await shown(boards, id, "x.points")) == (None, "3")


async def test_a_field_that_the_user_edited_shows_the_last_wording_by_somebody_else(boards):
    id = await do(boards, "bob", ops.CreateAction("Analyse the outtage"))
    await do(boards, "ann", ops.EditText(id, "Analyse the outage"))
    await do(boards, "ann", ops.EditText(id, "Analyse Ann's outage"))

    await boards.erase_user("ann")
    assert await shown(boards, id) == ("Analyse the outtage",)
    assert not await log_holds(boards, "outage")

    await boards.erase_user("bob")
    assert await shown(boards, id) == ("",)
    assert not await log_holds(boards, "Analyse")


@pytest.mark.parametrize("forgotten", [False, True])
@pytest.mark.parametrize(("erased", "left"), [("ann", False), ("bob", True)])
async def test_a_wording_that_undo_brought_back_keeps_its_first_author(
    boards, forgotten, erased, left
):
    id = await do(boards, "ann", ops.CreateAction("I have diabetes"))
    async with visit(boards, "bob") as bob:
        bob.do(ops.EditText(id, "oops"))
        bob.undo()
    if forgotten:
        await boards.forget_history("b")
    await boards.create_board("Next", id="next", like="b")

    await boards.erase_user(erased)

    assert (await shown(boards, id) == ("I have diabetes",)) == left
    assert (await shown(boards, "carried:1", board="next") == ("I have diabetes",)) == left


async def test_a_variant_that_somebody_kept_keeps_its_first_author(boards):
    id = await do(boards, "cy", ops.CreateAction("Plan"))
    async with visit(boards, "ann") as ann, visit(boards, "bob") as bob:
        ann.do(ops.EditText(id, "Ann's plan"))
        bob.do(ops.EditText(id, "Bob's plan"))
    await do(boards, "cy", ops.EditText(id, "Ann's plan"))

    await boards.erase_user("ann")

    assert not await log_holds(boards, "Ann's plan")
    assert await shown(boards, id) in [("Bob's plan",), ("Plan",)]


@pytest.mark.parametrize("first_choice", ["Ann's plan", "Bob's plan"])
@pytest.mark.parametrize("has_heard", [False, True])
async def test_a_variant_that_is_kept_after_another_has_settled_keeps_its_first_author(
    boards, first_choice, has_heard
):
    id = await do(boards, "cy", ops.CreateAction("Plan"))
    async with visit(boards, "ann") as ann, visit(boards, "bob") as bob:
        ann.do(ops.EditText(id, "Ann's plan"))
        bob.do(ops.EditText(id, "Bob's plan"))
    async with visit(boards, "cy") as cy, visit(boards, "dan") as dan:
        opened_on = dan.view().entities[id].variants["text"]
        cy.do(ops.EditText(id, first_choice), replacing=opened_on)
        if has_heard:
            await cy.synced()
            await dan.synced()
        dan.do(ops.EditText(id, "Ann's plan"), replacing=opened_on)
        await cy.synced()

    await boards.erase_user("ann")

    assert not await log_holds(boards, "Ann's plan")


async def test_the_same_value_given_again_by_somebody_else_is_theirs(boards):
    id = await do(boards, "cy", ops.CreateAction("Estimate"))
    for user, points in ("ann", "3"), ("cy", "5"), ("bob", "3"):
        await do(boards, user, ops.SetField(id, "x.points", points))

    await boards.erase_user("ann")

    assert await shown(boards, id, "x.points") == "3"
