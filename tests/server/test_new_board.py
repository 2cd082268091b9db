"""Making boards from content or like another, and listing them."""

from dataclasses import replace

import pytest

from dotboard.client import Refused
from dotboard.crdt import ops
from dotboard.exchange import read_board
from dotboard.protocol import ProtocolError
from dotboard.schema import RETRO, Field, SchemaError, Text
from dotboard.server import BoardServer, Identity
from dotboard.store import UnknownBoard

OLGA = Identity("olga", "owner")
NOTES = read_board(b"# Notes\n## Liked\n- Pairing\n## Lacked\n- Tests\n", "notes.md")


async def test_content_is_visible_to_all_from_the_start(boards):
    info = await boards.create_board("Sprint 13", content=NOTES)

    async with boards.open(info.id, Identity("ann")) as ann:
        assert (ann.phase, ann.settings.title, ann.private) == ("collect", "Sprint 13", set())
        assert [[item.text for item in column] for column in ann.view().columns.values()] == [
            ["Pairing"],
            ["Tests"],
        ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"mode": "kanban"}, "no kind 'sticker'"), ({"columns": ["other"]}, "needs these columns")],
)
async def test_content_that_would_not_show_is_refused(boards, options, cause):
    with pytest.raises(SchemaError, match=cause):
        await boards.create_board("Sprint 13", content=NOTES, **options)

    assert await boards.list_boards() == []


async def test_a_board_like_another_has_its_settings_and_its_open_actions(boards):
    await boards.create_board(
        "12", id="last", columns=["mad", "sad"], vote_limit=5, fields=["x.due"]
    )
    async with boards.open("last", OLGA) as last:
        sticker = last.do(ops.CreateSticker("Slow builds", last.place("mad"))).id
        await last.set_phase("actions")
        values = {"text": "Cache", "assignee": "Ann", "about": sticker, "x.due": "Friday"}
        last.do(ops.Create("action", values))
        last.do(ops.Create("action", {"text": "Finished", "done": True}))
        last.do(ops.Delete(last.do(ops.CreateAction("Dropped")).id))
        await last.synced()

        info = await boards.create_board("13", like="last", vote_limit=4)

        async with boards.open(info.id, Identity("ann")) as ann:
            [action] = ann.view().actions.values()
            assert (action.text, action.assignee, action.fields) == (
                "Cache",
                "Ann",
                {"x.due": "Friday"},
            )
            assert (ann.phase, len(ann.view().entities)) == ("collect", 1)
            assert ann.settings == last.settings.model_copy(update={"title": "13", "vote_limit": 4})
    with pytest.raises(UnknownBoard):
        await boards.create_board("14", like="missing")


async def test_an_anonymous_board_can_never_show_authors(boards):
    with pytest.raises(ProtocolError, match="anonymous"):
        await boards.create_board("Ideas", anonymous=True, show_authors=True)
    first = await boards.create_board("Ideas", mode="open", anonymous=True)
    second = await boards.create_board("More ideas", like=first.id)

    async with boards.open(second.id, OLGA) as olga:
        with pytest.raises(Refused, match="anonymous"):
            await olga.configure(show_authors=True)


async def test_boards_are_listed_by_metadata_and_in_pages(source, monkeypatch):
    times = iter(range(1_000, 2_000))
    monkeypatch.setattr("dotboard.store.catalog.now_ms", times.__next__)
    async with BoardServer(source) as boards:
        for id, team in [("c", 1), ("a", 1), ("d", "1"), ("b", 1)]:
            await boards.create_board(id, id=id, metadata={"team": team, "paid": id != "a"})
        await boards.archive("c")

        async def ids(**options):
            return "".join(info.id for info in await boards.list_boards(**options))

        assert await ids(metadata={"team": 1}) == "abc"
        assert await ids(metadata={"team": 1, "paid": True}, after="b") == "c"
        assert await ids(newest_first=True, limit=2) == "bd"
        assert await ids(newest_first=True, after="d") == "ac"
        [info] = await boards.list_boards(after="b", limit=1)
        assert (info.metadata, info.archived) == ({"team": 1, "paid": True}, True)
        assert info.created_ms == 1_000 < info.changed_ms


@pytest.mark.parametrize("metadata", [{"team": 1.5}, {1: "a"}, {"a": "x" * 201}, ["team"]])
async def test_bad_metadata_is_refused(boards, metadata):
    with pytest.raises(ProtocolError, match="metadata"):
        await boards.create_board("Team", metadata=metadata)


async def test_an_action_is_carried_over_with_the_fields_that_an_upgrade_added(boards, owner):
    action = RETRO.kinds["action"]
    plan = Field(Text(99), merge="characters", default="")
    fields = {**action.fields, "due": Field(Text(20), default=None), "plan": plan}
    kinds = {**RETRO.kinds, "action": replace(action, fields=fields)}
    await boards.upgrade("retro", replace(RETRO, kinds=kinds))
    await owner.synced()
    id = owner.do(ops.Create("action", {"text": "Cache", "due": "Friday"})).id
    owner.do(ops.Splice(id, "plan", 0, 0, "Measure first"))
    await owner.synced()

    info = await boards.create_board("13", like="retro")

    async with boards.open(info.id, OLGA) as olga:
        [carried] = olga.view().entities.values()
        assert (carried.values["due"], carried.values["plan"]) == ("Friday", "Measure first")


async def test_an_action_in_conflict_is_carried_over_with_each_wording(boards, owner):
    action = owner.do(ops.CreateAction("Cache")).id
    await owner.synced()
    async with boards.open("retro", Identity("fay", "facilitator")) as fay:
        fay.do(ops.EditText(action, "Fay's")), owner.do(ops.EditText(action, "Olga's"))
    await owner.synced()

    info = await boards.create_board("13", like="retro")

    async with boards.open(info.id, OLGA) as olga:
        [carried] = olga.view().actions.values()
        assert carried.variants == owner.view().actions[action].variants
        assert len(carried.variants) == 2
