"""Search, exports and stored types follow what goes into the trash with another entity."""

import json

from dotboard.crdt import ops
from dotboard.exchange import export_board, read_board
from dotboard.migrations.log import upgrade_entry
from dotboard.schema import KANBAN, OPEN, Schema
from dotboard.server import Identity
from tests.crdt.outline import OUTLINE

ANN = Identity("ann", "owner")


async def paths(board, query):
    return [hit.path for hit in await board.search(query)]


async def test_search_follows_a_subtree_into_the_trash_and_out_of_it(boards):
    info = await boards.create_board("Plan", schema=OUTLINE, columns=["start", "stop"])
    async with boards.open(info.id, ANN) as ann:
        parent, made = "start", []
        for text in ("Soon", "Ship", "Ask about the zebra"):
            parent = ann.do(ops.Create("item", {"text": text, "place": ann.place(parent)})).id
            made.append(parent)
        assert [path[2:] for path in await paths(ann, "zebra")] == [("Soon", "Ship")]

        ann.do(ops.Delete(made[0]))
        assert await paths(ann, "zebra") == []

        ann.do(ops.Move(made[1], ann.place("stop")))
        assert [path[2:] for path in await paths(ann, "zebra")] == [("Ship",)]


async def test_a_forgotten_sticker_takes_its_comment_along_and_the_export_is_taken(boards):
    info = await boards.create_board("Team", mode="open")
    async with boards.open(info.id, ANN) as ann:
        sticker = ann.do(ops.CreateSticker("Goes", ann.place("stop"))).id
        ann.do(ops.Create("comment", {"on": sticker, "text": "Ask about the zebra"}))
        action = ann.do(ops.Create("action", {"text": "Stays", "about": sticker})).id
        ann.do(ops.Delete(sticker))
        assert await paths(ann, "zebra") == []
    await boards.forget_history(info.id)
    async with boards.open(info.id, ANN) as ann:
        exported = export_board(ann.view(), ann.settings, "json")

    copy = await boards.create_board("Copy", mode="open", content=read_board(exported.encode()))

    assert "zebra" not in exported
    async with boards.open(copy.id, ANN) as ann:
        assert ann.view().entities[action].values["about"] == sticker


def as_release_0_2_wrote(text):
    old = text.replace(', "on_delete": "cascade"', "")
    assert old != text
    return old


def test_comments_cascade_in_a_copy_of_a_built_in_type_that_release_0_2_stored():
    kinds = {name: KANBAN.kinds[name] for name in ("card", "comment", "reaction")}
    schema = Schema("kanban", kinds)
    stored = json.loads(as_release_0_2_wrote(json.dumps(schema.data)))

    assert Schema.from_data(upgrade_entry(2, ["schema", stored])[-1]) == schema
    assert Schema.from_data(upgrade_entry(3, ["", "schema", stored])[-1]) != schema


async def test_an_export_of_release_0_2_still_has_the_built_in_type(boards):
    info = await boards.create_board("Team", mode="open")
    async with boards.open(info.id, ANN) as ann:
        exported = as_release_0_2_wrote(export_board(ann.view(), ann.settings, "json"))

    assert read_board(exported.encode()).schema == OPEN
