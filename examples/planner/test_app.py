import io
from datetime import date

import httpx
import pytest
from PIL import Image

from dotboard.client import connect
from dotboard.crdt import ops
from examples.planner.app import create_app
from tests.live import serving


@pytest.fixture
async def links(tmp_path):
    async with (
        serving(create_app(f"sqlite:///{tmp_path}/plans.db")) as base,
        httpx.AsyncClient(base_url=base, trust_env=False) as http,
    ):
        yield (await http.post("/plans", params={"title": "Launch"})).json()


@pytest.fixture
async def ann(links):
    async with connect(links["owner"], name="Ann") as board:
        yield board


@pytest.fixture
async def bob(links):
    async with connect(links["member"], name="Bob") as board:
        yield board


@pytest.fixture
async def gus(links):
    async with connect(links["guest"], name="Gus") as board:
        yield board


async def sync(*boards):
    for board in boards * 2:
        await board.synced()


def add(board, kind, parent, **values):
    return board.do(ops.Create(kind, {"place": board.place(parent), **values})).id


def lists(board):
    return [entity.id for entity in board.view().columns["lists"]]


async def test_two_people_fill_in_one_card_at_once(ann, bob):
    card = add(ann, "card", lists(ann)[1], title="Ship it", due=date(2027, 3, 1))
    urgent = ann.do(ops.Create("label", {"name": "Urgent"})).id
    await sync(ann, bob)

    for board in (ann, bob):
        await board.sign_in()
        board.do(ops.Increment(card, "likes", 1))
        board.do(ops.Add(card, "members", board.user))
    bob.do(ops.Add(card, "labels", urgent))
    await sync(ann, bob)

    values = ann.view().entities[card].values
    assert (values["likes"], values["labels"], values["due"]) == (2, (urgent,), date(2027, 3, 1))
    assert {await ann.name_of(user) for user in values["members"]} == {"Ann", "Bob"}
    assert ann.view() == bob.view()


async def test_a_card_and_its_checklist_are_one_step(ann, bob):
    with ann.transaction():
        card = add(ann, "card", lists(ann)[0], title="Ship it")
        add(ann, "step", add(ann, "step", card, text="Test"), text="On a phone")
    await sync(ann, bob)
    [step] = bob.view().children(card)
    assert [inner.values["text"] for inner in bob.view().children(step.id)] == ["On a phone"]

    ann.undo()
    await sync(ann, bob)

    assert set(bob.view().entities) == set(lists(bob))


async def test_a_list_takes_its_cards_and_their_remarks_to_the_trash(ann, bob):
    later = lists(ann)[0]
    card = add(ann, "card", later, title="Ship it")
    remark = ann.do(ops.Create("remark", {"on": card, "text": "Not on a Friday"})).id

    ann.do(ops.Delete(later))
    await sync(ann, bob)

    assert set(bob.view().deleted) == {later, card, remark}


async def test_a_guest_sees_and_works_on_only_the_cards_that_they_are_on(bob, gus):
    card, other = (add(bob, "card", lists(bob)[0], title=title) for title in ("Logo", "Budget"))
    step = add(bob, "step", card, text="Sketch")
    bob.do(ops.Add(card, "members", gus.user))
    await sync(bob, gus)
    assert set(gus.view().entities) == {*lists(gus), card, step}
    assert gus.can(ops.Write(step, {"done": True}))
    assert not gus.can(ops.Add(card, "members", "eve"))
    assert not gus.can(ops.Write(other, {"title": "Mine"}))

    bob.do(ops.Remove(card, "members", gus.user))
    await sync(bob, gus)

    assert set(gus.view().entities) == set(lists(gus))


async def test_a_secret_card_is_kept_from_the_members_who_are_not_on_it(ann, bob):
    card = add(ann, "card", lists(ann)[0], title="A party for Bob", secret=True)
    ann.do(ops.Create("remark", {"on": card, "text": "Order the cake"}))
    await sync(ann, bob)
    assert set(bob.view().entities) == set(lists(bob))
    assert await bob.search("party cake") == []

    ann.do(ops.Write(card, {"secret": False}))
    await sync(ann, bob)

    assert bob.view() == ann.view()
    assert len(await bob.search("party cake")) == 2


async def test_a_cover_is_uploaded_by_one_and_fetched_by_the_other(ann, bob):
    Image.new("RGB", (40, 30), "white").save(photo := io.BytesIO(), "PNG")
    cover = await ann.upload(photo.getvalue(), name="plan.png")
    card = add(ann, "card", lists(ann)[0], title="Ship it", cover=cover)
    await sync(ann, bob)

    assert await bob.download(bob.view().entities[card].values["cover"]) == photo.getvalue()
