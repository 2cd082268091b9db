"""Upgrades through the real server, its clients and its routes."""

import asyncio
from contextlib import aclosing
from datetime import date

import pytest

from dotboard.client import connect
from dotboard.crdt import ops
from dotboard.schema import Field, File, Kind, Place, Schema, SchemaError, Text
from dotboard.server import BlockingBoards, Identity, UpgradeReport
from tests.browser.cable import cable_to
from tests.live import until
from tests.sync.versions import DROP, UPGRADES, V1, V2, V4, changed

OLGA = Identity("olga", "owner")
TEXT = Field(Text(200), merge="variants", was="name")


async def board_with(boards, id="tasks", **values):
    info = await boards.create_board("Tasks", id=id, schema=V1, columns=[("stop", "Stop")])
    async with boards.open(id, OLGA) as board:
        values = {"title": "Ship it", "place": board.place("stop")} | values
        return info, board.do(ops.Create("card", values)).id


async def upgrade_thrice(boards):
    for schema in UPGRADES:
        await boards.upgrade("tasks", schema, drop=DROP)


async def test_an_outbox_file_that_missed_three_upgrades_loses_nothing(boards, base, tmp_path):
    info, card = await board_with(boards)
    async with cable_to(base) as cable:

        def reopened():
            link = f"{cable.url}/boards/tasks#{info.invites['participant']}"
            return connect(link, outbox=tmp_path / "ann.db")

        async with reopened() as ann:
            cable.unplug()
            await until(lambda: not ann.connected)
            with ann.transaction():
                ann.do(ops.Write(card, {"due": "2027-03-01", "priority": "high", "cover": "Sky"}))
                ann.do(ops.Splice(card, "notes", 0, 0, "Call"))
                ann.do(ops.Splice(card, "scratch", 0, 0, "Hmm"))
        await upgrade_thrice(boards)
        cable.plug()

        for _ in range(2):
            async with reopened() as ann:
                await ann.synced()
                wanted = {"due_on": date(2027, 3, 1), "priority": 3, "body": "Call", "due": "new"}
                assert wanted.items() <= ann.view().entities[card].values.items()
                assert sorted((one.params for one in ann.rejections), key=repr) == [
                    ops.Splice(card, "scratch", None, 0, "Hmm"),
                    ops.Write(card, {"cover": "Sky"}),
                ]


async def test_an_open_client_goes_on_typing_through_upgrades(boards):
    _, card = await board_with(boards)
    async with boards.open("tasks", OLGA) as board:
        upgrading, typed = asyncio.create_task(upgrade_thrice(boards)), 0
        while board.schema != V4:
            field = "notes" if board.schema == V1 else "body"
            board.do(ops.Splice(card, field, typed, 0, "a"))
            typed += 1
            await (board.synced() if typed % 5 == 0 else asyncio.sleep(0))
        await asyncio.gather(upgrading, board.synced())

        assert board.view().entities[card].values["body"] == "a" * typed
        assert not board.rejections


async def test_search_and_http_use_todays_names(boards, http):
    info, card = await board_with(boards, due="2027-03-01", cover="zebra", title="giraffe")
    headers = {"Authorization": f"Bearer {info.invites['owner']}", "Dotboard-Secret": "s" * 16}
    assert len(await boards.search("zebra", ["tasks"])) == 1
    await upgrade_thrice(boards)

    def writing(**more):
        body = {"ops": [{"op": "Write", "id": card, "values": {"priority": 3}}]}
        key = {"Idempotency-Key": f"key {len(more)}"}
        return http.post("/boards/tasks/ops", json=body, headers=headers | key | more)

    assert (await writing(**{"If-Match": '"2"'})).status_code == 412
    assert (await writing()).status_code == 200
    exported = (await http.get("/boards/tasks/export?format=json", headers=headers)).text
    assert '"due_on": "2027-03-01"' in exported
    assert "zebra" not in exported
    assert await boards.search("zebra", ["tasks"]) == []
    assert [hit.field for hit in await boards.search("giraffe", ["tasks"])] == ["name"]


@pytest.fixture
async def card(boards):
    """A card that was edited before and after three upgrades. Its edits take entries 3 to 8."""
    _, card = await board_with(boards, due="2027-03-01")
    async with boards.open("tasks", OLGA) as board:
        board.do(ops.Write(card, {"cover": "Sky", "priority": "high", "title": "Ship"}))
        board.do(ops.Splice(card, "notes", 0, 0, "Call"))
        board.do(ops.Create("memo", {"text": "Ask", "on": card}))
        board.do(ops.Add(card, "tags", "bug"))
        await board.synced()
        await upgrade_thrice(boards)
        await board.synced()
        board.do(ops.Write(card, {"priority": 1}))
    return card


async def test_history_and_earlier_views_have_todays_names(boards, card):
    async with boards.open("tasks", OLGA) as board:
        first, edited = [(await board.view_at(seq)).entities for seq in (2, 8)]
        fields = "priority", "name", "body", "due_on"
        revisions = [[one.value for one in await board.history(card, name)] for name in fields]

    assert revisions == [[2, 3, 1], ["Ship it", "Ship"], ["Call"], [date(2027, 3, 1)]]
    assert (first[card].kind, first[card].values["priority"]) == ("task", 2)
    assert {"name": "Ship", "priority": 3, "body": "Call"}.items() <= edited[card].values.items()
    assert list(edited) == [card]


async def test_changes_keep_their_numbers_and_have_todays_names(boards, card):
    async with aclosing(boards.changes("tasks")) as changes:
        made, *later = [await anext(changes) for _ in range(6)]

    assert (made.params.kind, made.after["due_on"]) == ("task", date(2027, 3, 1))
    assert [(one.seq, one.params, one.before, one.more) for one in later] == [
        (4, ops.Write(card, {"priority": 3}), {"priority": 2}, True),
        (5, ops.Write(card, {"name": "Ship"}), {"name": "Ship it"}, False),
        (6, ops.Splice(card, "body", None, 0, "Call"), {"body": ""}, False),
        (8, ops.Add(card, "labels", "defect"), {"labels": ()}, False),
        (12, ops.Write(card, {"priority": 1}), {"priority": 3}, False),
    ]
    assert [one async for one in boards.feed("audit", follow=False)] == [made, *later]


async def test_activity_has_todays_names(boards, card):
    async with boards.open("tasks", OLGA) as board:
        *edits, made = await board.activity()

    assert [(one.before, one.after) for one in edits] == [
        ({"priority": 3}, {"priority": 1}),
        ({"labels": ()}, {"labels": ("defect",)}),
        ({"body": ""}, {"body": "Call"}),
        ({"name": "Ship it", "priority": 2}, {"name": "Ship", "priority": 3}),
    ]
    assert (made.kind, made.after["due_on"]) == ("task", date(2027, 3, 1))


async def test_a_restore_goes_back_past_upgrades_and_keeps_todays_type(boards, card):
    await boards.restore("tasks", at=2)

    async with boards.open("tasks", OLGA) as board:
        wanted = {"name": "Ship it", "priority": 2, "body": "", "due_on": date(2027, 3, 1)}
        assert wanted.items() <= board.view().entities[card].values.items()
    await boards.upgrade("tasks", changed(V4, "task", name=None, text=TEXT), drop=DROP)
    last = [one async for one in boards.feed("audit", follow=False)][-4:]
    assert ops.Write(card, {"text": "Ship it"}) in [one.params for one in last]


async def test_a_restore_puts_nothing_back_into_a_dropped_parent(boards):
    kinds = {"list": Kind({"place": Field(Place())})}
    nested = Schema(
        "lists", {**kinds, "step": Kind({"place": Field(Place("list", "step", columns=True))})}
    )
    await boards.create_board("Lists", id="lists", schema=nested, columns=[("stop", "Stop")])
    async with boards.open("lists", OLGA) as board:
        parent = board.do(ops.Create("list", {"place": board.place("stop")})).id
        step = board.do(ops.Create("step", {"place": board.place(parent)})).id
        board.do(ops.Move(step, board.place("stop")))
    flat = Schema("lists", {"step": Kind({"place": Field(Place("step", columns=True))})})
    await boards.upgrade("lists", flat, drop=["list"])

    await boards.restore("lists", at=3)

    async with boards.open("lists", OLGA) as board:
        assert board.view().entities[step].column == "stop"


async def test_a_file_can_be_fetched_under_its_new_name_after_the_history_is_forgotten(boards):
    def schema(name, was=()):
        return Schema("files", {"page": Kind({name: Field(File(99), was=was)})})

    await boards.create_board("Files", id="files", schema=schema("scan"))
    async with boards.open("files", OLGA) as board:
        page = board.do(ops.Create("page", {"scan": await board.upload(b"Hi", name="a.txt")})).id
    await boards.upgrade("files", schema("original", "scan"))
    await boards.forget_history("files")

    async with boards.open("files", Identity("bob")) as board:
        assert await board.download(board.view().entities[page].values["original"]) == b"Hi"


async def test_what_a_forgotten_history_left_is_read_in_todays_names(boards):
    _, card = await board_with(boards, priority="low")
    async with boards.open("tasks", OLGA) as board:
        board.do(ops.Splice(card, "notes", 0, 0, "Call"))
    await boards.forget_history("tasks")
    await upgrade_thrice(boards)

    async with boards.open("tasks", OLGA) as board:
        board.do(ops.Splice(card, "body", 4, 0, " Bob"))
        board.do(ops.Write(card, {"priority": 2}))

        assert [one.value for one in await board.history(card, "body")] == ["Call Bob"]
        assert [one.before for one in await board.activity()] == [{"priority": 1}, {"body": "Call"}]


async def test_upgrade_all_goes_on_past_a_board_that_refuses(boards, retro):
    await board_with(boards, "fits")
    _, card = await board_with(boards, "odd", due="soon")
    await boards.create_board("New", id="new", schema=V2)
    steps = []

    planned = await boards.upgrade_all(V2, dry_run=True)
    done = await boards.upgrade_all(V2, progress=lambda *step: steps.append(step))

    assert planned == done == UpgradeReport(["fits"], ["new"], {"odd": done.refused["odd"]})
    assert f"the value of {card} must be a date" in done.refused["odd"]
    assert steps == [(1, 4), (2, 4), (3, 4), (4, 4)]
    assert (await boards.upgrade_all(V2)).current == ["fits", "new"]


@pytest.mark.parametrize("drop", ["card.cover", [1], None])
async def test_drop_must_be_a_list_of_names(boards, drop):
    with pytest.raises(SchemaError, match="drop must be a list"):
        await boards.upgrade_all(V2, drop=drop)


def test_the_blocking_api_upgrades_too():
    with BlockingBoards("memory://") as boards:
        boards.create_board("Tasks", id="tasks", schema=V1)

        boards.upgrade("tasks", V2)

        assert boards.upgrade_all(UPGRADES[1], drop=DROP).upgraded == ["tasks"]
