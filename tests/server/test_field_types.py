"""What follows a schema takes each field type: feeds, undo, history, HTTP, export and erasure."""

import html
from contextlib import aclosing
from datetime import UTC, date, datetime
from functools import reduce

import pytest

from dotboard.crdt import materialize, merge, ops
from dotboard.exchange import export_board, read_board
from dotboard.schema import (
    Counter,
    Date,
    Field,
    Json,
    Kind,
    Number,
    Place,
    Ref,
    Schema,
    SetOf,
    Text,
    Time,
    User,
)
from dotboard.server import Identity
from dotboard.sync.log.snapshot import replay
from tests.server.http.test_operations import ids, site

CARD = {
    "title": Field(Text(50), default="Ship"),
    "place": Field(Place(), default=None),
    "points": Field(Number(0, 1e300), default=None),
    "due": Field(Date(), default=None),
    "at": Field(Time(), default=None),
    "owner": Field(User()),
    "style": Field(Json(200), default=1),
    "likes": Field(Counter()),
    "members": Field(SetOf(User())),
    "tags": Field(SetOf(Text(40))),
    "after": Field(SetOf(Ref("card"))),
}
PLANNER = Schema("planner", {"card": Kind(CARD)})
VALUES = {
    "points": 1e300,
    "due": date(2027, 3, 1),
    "at": datetime(2027, 3, 1, 9, 30, tzinfo=UTC),
    "owner": "zoe-7f3",
    "style": {"column": "todo"},
}


@pytest.fixture
async def boards():
    async with site() as boards:
        await boards.create_board("Plan", id="plan", schema=PLANNER, show_authors=False)
        yield boards


@pytest.fixture
async def ann(boards):
    async with boards.open("plan", Identity("ann", name="Ann")) as board:
        yield board


def values_of(board, card, names=VALUES):
    values = board.view().entities[card].values
    return {name: values[name] for name in names}


async def feed(boards, count):
    async with aclosing(boards.changes("plan", after=1)) as changes:
        return [(await anext(changes)).params for _ in range(count)]


async def post(boards, *operations):
    headers = {"Authorization": "Bearer ann"}
    return await boards.http.post("/boards/plan/ops", json={"ops": operations}, headers=headers)


def logged(boards):
    return repr(boards._running.backend.store.read("plan", 0, 1_000))


async def test_the_feed_and_history_give_values_as_a_program_wrote_them(boards, ann):
    card = ann.do(ops.Create("card", VALUES)).id
    ann.do(ops.Write(card, {"points": 0.5}))

    assert await feed(boards, 2) == [ops.Create("card", VALUES), ops.Write(card, {"points": 0.5})]
    history = [(revision.field, revision.value) for revision in await ann.history(card)]
    assert history == [*sorted(VALUES.items()), ("points", 0.5)]


async def test_undo_and_redo_bring_each_value_back(ann):
    card = ann.do(ops.Create("card", {"points": 2, "style": "1"})).id
    before = values_of(ann, card)
    ann.do(ops.Write(card, VALUES))

    ann.undo()
    assert values_of(ann, card) == before
    ann.redo()
    await ann.synced()
    assert values_of(ann, card) == VALUES


async def test_over_http_only_a_place_field_reads_an_object_as_a_place(boards, ann):
    texts = {"due": "2027-03-01", "at": "2027-03-01T10:30+01:00", "place": {"column": "todo"}}
    [card] = ids(await post(boards, {"op": "Create", "kind": "card", "values": VALUES | texts}))
    await ann.synced()

    assert values_of(ann, card) == VALUES
    assert ann.view().entities[card].column == "todo"
    refused = await post(boards, {"op": "Write", "id": card, "values": {"place": {"near": card}}})
    assert "a place has the unknown key 'near'" in refused.json()["results"][0]["message"]


@pytest.mark.parametrize("style", [VALUES["style"], True, None, [[1e-7], {"a": "b"}]])
async def test_a_json_export_comes_back_whole(ann, style):
    card = ann.do(ops.Create("card", VALUES | {"style": style})).id

    imported = read_board(export_board(ann.view(), ann.settings, "json").encode(), "plan.json")

    view = materialize(reduce(merge, imported.deltas), schema=imported.schema)
    assert repr(view.entities[card].values) == repr(ann.view().entities[card].values)


@pytest.mark.parametrize("format", ["md", "csv"])
async def test_markdown_and_csv_spell_each_value(ann, format):
    ann.do(ops.Create("card", VALUES | {"points": 3}))

    text = export_board(ann.view(), ann.settings, format)

    for words in ("3", "2027-03-01", "2027-03-01T09:30:00Z", "zoe-7f3", "column"):
        assert words in text
    assert "3.0" not in text


@pytest.mark.parametrize("is_replaced", [False, True])
async def test_erasure_reaches_a_user_whom_only_a_field_has_named(boards, ann, is_replaced):
    card = ann.do(ops.Create("card", VALUES)).id
    if is_replaced:
        ann.do(ops.Write(card, {"owner": "bob"}))
    await ann.synced()
    assert "zoe-7f3" in logged(boards)

    await boards.erase_user("zoe-7f3")

    assert "zoe-7f3" not in logged(boards)
    async with boards.open("plan", Identity("bob")) as bob:
        assert values_of(bob, card) == VALUES | {"owner": "bob" if is_replaced else None}


async def test_erasure_blanks_the_json_that_the_user_wrote(boards, ann):
    card = ann.do(ops.Create("card", {"style": {"note": "xylophone"}})).id
    await ann.synced()

    await boards.erase_user("ann")

    assert "xylophone" not in logged(boards)
    async with boards.open("plan", Identity("bob")) as bob:
        assert bob.view().entities[card].values["style"] is None


async def test_a_name_is_given_for_a_member_and_not_for_somebody_who_only_wrote(boards, ann):
    async with boards.open("plan", Identity("bob", name="Bob")) as bob:
        await bob.sign_in()
    async with boards.open("plan", Identity("cy", name="Cy")) as cy:
        cy.do(ops.Create("card", {}))
    async with boards.open("plan", Identity("dee")) as dee:
        assert [await dee.name_of(user) for user in ("bob", "cy", "eve")] == ["Bob", None, None]


async def test_the_feed_gives_each_change_and_history_each_total(boards, ann):
    made = ops.Create("card", {"likes": 2, "members": ("bob",)})
    card = ann.do(made).id
    changes = [
        ops.Increment(card, "likes", 3),
        ops.Add(card, "members", "cy"),
        ops.Remove(card, "members", "bob"),
    ]
    ann.do(ops.Together(changes))
    await ann.synced()
    await boards.forget_history("plan")
    assert values_of(ann, card, ["likes", "members"]) == {"likes": 5, "members": ("cy",)}
    ann.do(ops.Increment(card, "likes"))
    ann.do(ops.Add(card, "members", "bob"))

    assert [revision.value for revision in await ann.history(card)] == [6, ("bob", "cy")]


async def test_the_feed_gives_the_changes_of_a_request_over_http(boards, ann):
    card = ann.do(ops.Create("card", {"likes": 2})).id
    await ann.synced()
    like = {"op": "Increment", "id": card, "field": "likes"}
    add = {"op": "Add", "id": card, "field": "members", "item": "bob"}

    ids(await post(boards, like, {"op": "Together", "parts": [like, like, add]}))

    assert await feed(boards, 4) == [
        ops.Create("card", {"likes": 2}),
        ops.Increment(card, "likes", 1),
        ops.Increment(card, "likes", 2),
        ops.Add(card, "members", "bob"),
    ]
    assert [revision.value for revision in await ann.history(card, "likes")] == [2, 3, 5]


async def test_counters_and_sets_are_exported(ann):
    first = ann.do(ops.Create("card", {"title": "First"})).id
    card = ann.do(ops.Create("card", {"members": {"cy", "bob"}})).id
    ann.do(ops.Together([ops.Increment(card, "likes", 41), ops.Add(card, "after", first)]))

    imported = read_board(export_board(ann.view(), ann.settings, "json").encode(), "plan.json")

    view = materialize(reduce(merge, imported.deltas), schema=imported.schema)
    assert view.entities[card].values == ann.view().entities[card].values
    assert [entity.id for entity in view.referring(first)] == [card]
    for format in ("md", "csv"):
        text = html.unescape(export_board(ann.view(), ann.settings, format))
        assert ("41" in text, "bob, cy" in text, text.count("First")) == (True, True, 2)


async def test_erasure_takes_a_user_out_of_every_set_and_keeps_the_increments(boards, ann):
    card = ann.do(ops.Create("card", {"members": ["bob", "zoe-7f3"]})).id
    other = ann.do(ops.Create("card", {"members": ["zoe-7f3"]})).id
    await ann.synced()
    async with boards.open("plan", Identity("zoe-7f3")) as zoe:
        zoe.do(ops.Increment(card, "likes"))
    async with boards.open("plan", Identity("bob")) as bob:
        bob.do(ops.Remove(other, "members", "zoe-7f3"))

    await boards.erase_user("zoe-7f3")

    assert "zoe-7f3" not in logged(boards)
    async with boards.open("plan", Identity("bob")) as bob:
        bob.do(ops.Add(other, "members", "cy"))
        await bob.synced()
        assert values_of(bob, card, ["likes", "members"]) == {"likes": 1, "members": ("bob",)}
        assert values_of(bob, other, ["members"]) == {"members": ("cy",)}


async def test_erasure_takes_out_the_tags_that_the_user_typed(boards, ann):
    card = ann.do(ops.Create("card", {"tags": ["both", "anns"]})).id
    await ann.synced()
    async with boards.open("plan", Identity("zoe")) as zoe:
        zoe.do(ops.Together([ops.Add(card, "tags", t) for t in ("both", "xylophone", "zither")]))
    await ann.synced()
    ann.do(ops.Remove(card, "tags", "zither"))
    ann.do(ops.Remove(card, "tags", "xylophone"))
    ann.undo()  # The word that this brings back is still Zoe's.
    await ann.synced()

    await boards.erase_user("zoe")

    assert "xylophone" not in logged(boards)
    assert "zither" not in logged(boards)
    async with boards.open("plan", Identity("bob")) as bob:
        assert values_of(bob, card, ["tags"]) == {"tags": ("anns", "both")}


async def test_forgetting_leaves_nothing_of_a_removed_tag(boards, ann):
    card = ann.do(ops.Create("card", {"tags": ["kept", "xylophone"]})).id
    ann.do(ops.Remove(card, "tags", "xylophone"))
    await ann.synced()

    await boards.forget_history("plan")

    [base] = boards._running.backend.store.read("plan", 0, 1_000)
    state = repr(replay([base]).doc.value())
    assert ("kept" in state, "xylophone" in state) == (True, False)


async def test_search_finds_a_tag_until_it_is_removed(ann):
    card = ann.do(ops.Create("card", {"tags": ["urgent", "xylophone"]})).id
    await ann.synced()
    assert [(hit.id, hit.field) for hit in await ann.search("xylophone")] == [(card, "tags")]

    ann.do(ops.Remove(card, "tags", "xylophone"))
    await ann.synced()

    assert await ann.search("xylophone") == []


async def test_history_over_http_gives_each_value_as_the_view_does(boards, ann):
    card = ann.do(ops.Create("card", {**VALUES, "title": "Tag", "likes": 2})).id
    ann.do(ops.Add(card, "tags", "urgent"))
    await ann.synced()
    headers = {"Authorization": "Bearer ann"}

    history = await boards.http.get(f"/boards/plan/history?entity={card}", headers=headers)
    view = await boards.http.get("/boards/plan/view", headers=headers)

    latest = {revision["field"]: revision["value"] for revision in history.json()["revisions"]}
    shown = view.json()["entities"][0]["values"]
    for name in (*VALUES, "title", "likes", "tags"):
        assert latest[name] == shown[name], name
