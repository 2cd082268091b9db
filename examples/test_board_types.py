"""A board type's tests: the five laws, the simulator, and a story told through two servers."""

from contextlib import AsyncExitStack, asynccontextmanager

import hypothesis
import pytest

from dotboard.crdt import ops
from dotboard.schema import WHITEBOARD
from dotboard.server import BoardServer, Identity
from dotboard.sim import simulate
from dotboard.testing.gate import check_laws
from examples.planner.schema import PLANNER
from examples.planning_poker import POKER

PROFILES = [
    *("default", "conflicts", "chaos", "reveal", "votes"),
    *("faults", "hostile", "host", "typing", "access"),
]
TYPES = [PLANNER, WHITEBOARD, POKER]
each_type = pytest.mark.parametrize("schema", TYPES, ids=lambda schema: schema.name)


@each_type
def test_the_laws_hold(schema):
    check_laws(schema=schema, settings=hypothesis.settings(max_examples=25, deadline=None))


@each_type
@pytest.mark.parametrize("profile", PROFILES)
def test_the_simulator_finds_nothing(schema, profile):
    report = simulate(seed=1, ops=150, profile=profile, schema=schema)

    assert report.ok, report.violation


@asynccontextmanager
async def on_two_servers(schema, folder):
    """Ann facilitates through one server, and Bob takes part through another."""
    async with AsyncExitStack() as stack:
        url, enter = f"sqlite:///{folder}/boards.db", stack.enter_async_context
        one, other = await enter(BoardServer(url)), await enter(BoardServer(url))
        info = await one.create_board("Team", schema=schema)
        ann = await enter(one.open(info.id, Identity("ann", "facilitator")))
        yield ann, await enter(other.open(info.id, Identity("bob")))


async def sync(*boards):
    for board in boards * 2:
        await board.synced()


def draw(board, kind, parent, **values):
    return board.do(ops.Create(kind, {"place": board.place(parent), **values})).id


async def test_two_people_who_draw_the_same_arrow_get_one(tmp_path):
    async with on_two_servers(WHITEBOARD, tmp_path) as (ann, bob):
        page = ann.do(ops.Create("page", {"name": "Causes"})).id
        cause = draw(ann, "note", page, text="Slow builds")
        effect = draw(ann, "note", page, text="Late releases", at=(300, 0))
        await sync(ann, bob)

        for board in (ann, bob):
            board.do(ops.Create("arrow", {"source": cause, "target": effect}))
        bob.do(ops.Write(effect, {"at": (300, 120)}))
        await sync(ann, bob)

        assert ann.view() == bob.view()
        assert len(ann.view().referring(effect, "arrow")) == 1
        assert ann.view().entities[effect].values["at"] == (300, 120)
        assert [rejection.reason for rejection in ann.rejections + bob.rejections] == ["limit"]


async def test_a_frame_takes_its_content_and_their_arrows_to_the_trash_and_back(tmp_path):
    async with on_two_servers(WHITEBOARD, tmp_path) as (ann, bob):
        page = ann.do(ops.Create("page", {})).id
        outer, outside = draw(ann, "frame", page), draw(ann, "note", page)
        inner = draw(ann, "frame", outer)
        note = draw(ann, "note", inner)
        ann.do(ops.Create("arrow", {"source": note, "target": outside}))
        before = ann.view()

        ann.do(ops.Delete(outer))
        await sync(ann, bob)
        assert set(bob.view().entities) == {page, outside}

        ann.undo()
        await sync(ann, bob)
        assert bob.view() == before


async def test_of_two_frames_that_are_dropped_into_each_other_one_stays_out(tmp_path):
    async with on_two_servers(WHITEBOARD, tmp_path) as (ann, bob):
        page = ann.do(ops.Create("page", {})).id
        left, right = draw(ann, "frame", page), draw(ann, "frame", page)
        await sync(ann, bob)

        ann.do(ops.Move(left, ann.place(right)))
        bob.do(ops.Move(right, bob.place(left)))
        await sync(ann, bob)

        [outer] = ann.view().children(page)
        assert len(ann.view().children(outer.id)) == 1
        assert ann.view() == bob.view()
        assert [rejection.reason for rejection in ann.rejections + bob.rejections] == ["cycle"]


async def test_each_story_is_a_round_whose_estimates_are_hidden_until_it_is_revealed(tmp_path):
    def points(board, story):
        return sorted(estimate.values["points"] for estimate in board.view().referring(story))

    async with on_two_servers(POKER, tmp_path) as (ann, bob):
        stories = [draw(ann, "story", "todo", title=title) for title in ("Login", "Search")]
        await sync(ann, bob)
        for story in stories:
            ann.do(ops.Create("estimate", {"story": story, "points": "3"}))
            bob.do(ops.Create("estimate", {"story": story, "points": "8"}))

        for story in stories:
            await sync(ann, bob)
            assert (points(ann, story), points(bob, story)) == (["3"], ["8"])
            [guess] = bob.view().referring(story)
            assert bob.can(ops.Write(guess.id, {"points": "5"}))
            assert not bob.can(ops.Write(story, {"revealed": True}))

            ann.do(ops.Write(story, {"revealed": True}))
            await sync(ann, bob)

            assert points(ann, story) == points(bob, story) == ["3", "8"]
            assert not bob.can(ops.Write(guess.id, {"points": "5"}))
            assert not ann.can(ops.Write(story, {"revealed": False}))
