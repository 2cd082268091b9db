"""Search reads every text field of every kind, whatever the board's type."""

from dataclasses import asdict, replace

from dotboard.crdt import ops
from dotboard.schema import KANBAN, Choice, Field, Kind, Place, Ref, Schema, Text
from dotboard.search import Hit, open_index
from dotboard.search.boards import locate
from dotboard.server import Identity
from tests.search.helpers import put
from tests.sync.table import Table

OLGA = Identity("olga", "owner")
TICKET = {
    "title": Field(Text(500), merge="variants"),
    "steps": Field(Text(500), default=None),
    "size": Field(Choice(["small", "huge"]), default="huge"),
    "place": Field(Place()),
}
REMARK = Kind({"on": Field(Ref("ticket"), fixed=True), "body": Field(Text(500))})
TICKETS = Schema(
    "tickets", kinds={"ticket": Kind(TICKET, private=True), "remark": REMARK}, phases=["a", "b"]
)


async def where(board, query):
    return [(hit.id, hit.field, hit.text) for hit in await board.search(query)]


async def test_a_comment_and_an_assignee_are_found(owner):
    await owner.set_phase("discuss")
    action = owner.do(ops.Create("action", {"text": "Warm the cache", "assignee": "Zoë"})).id
    comment = owner.do(ops.Create("comment", {"on": action, "text": "Only on Mondays"})).id

    assert await where(owner, "zoe") == [(action, "assignee", "Zoë")]
    assert await where(owner, "monday") == [(comment, "text", "Only on Mondays")]
    assert [hit.path for hit in await owner.search("monday")] == [("Sprint 12", "Comments")]


async def test_a_kanban_card_is_found_in_its_column(boards):
    info = await boards.create_board("Team", schema=KANBAN, columns=["todo"])
    async with boards.open(info.id, OLGA) as board:
        card = board.do(ops.Create("card", {"title": "Ship it", "place": board.place("todo")})).id

        [hit] = await board.search("shipping")

    assert (hit.id, hit.field, hit.variant, hit.path) == (card, "title", 0, ("Team", "todo"))


async def test_a_type_of_your_own_is_found_by_its_texts_once_they_are_public(boards):
    info = await boards.create_board("Team", schema=TICKETS, columns=["todo"])
    async with boards.open(info.id, OLGA) as board:
        values = {"title": "Login fails", "steps": "Press twice", "place": board.place("todo")}
        ticket = board.do(ops.Create("ticket", values)).id
        remark = board.do(ops.Create("remark", {"on": ticket, "body": "Safari only"})).id
        assert await where(board, "login twice safari") == []

        await board.set_phase("b")

        [hit] = await board.search("twice")
        assert (hit.id, hit.field, hit.variant) == (ticket, "steps", 0)
        assert await where(board, "safari") == [(remark, "body", "Safari only")]
        assert await where(board, "huge") == []


async def test_the_fields_and_kinds_that_an_upgrade_adds_are_found(boards):
    team = Field(Text(50), default="Platform")
    kinds = {
        "ticket": Kind({"team": team, **TICKET}, private=True),
        "remark": REMARK,
        "link": Kind({"label": Field(Text(50))}),
    }
    info = await boards.create_board("Team", schema=TICKETS, columns=["todo"])
    async with boards.open(info.id, OLGA) as board:
        await board.set_phase("b")
        ticket = board.do(ops.Create("ticket", {"title": "Login", "place": board.place("todo")})).id
        await board.search("login")

        await boards.upgrade(info.id, replace(TICKETS, kinds=kinds))
        await board.synced()
        link = board.do(ops.Create("link", {"label": "Runbook"})).id

        assert await where(board, "platform") == [(ticket, "team", "Platform")]
        assert await where(board, "login") == [(ticket, "title", "Login")]
        assert await where(board, "runbook") == [(link, "label", "Runbook")]


def test_a_hit_is_made_from_the_arguments_of_the_first_release():
    values = ("b", "a:1", "chunk", 0, 0, 2, "Hi", ("Board",), "Hi", ((0, 2),), 1.0, "| a |")

    assert list(asdict(Hit(*values)).values()) == [*values, "text"]


def test_a_hit_that_is_private_on_the_board_is_dropped_whatever_the_index_holds():
    """After a backup is restored, the index may still hold what was revealed since."""
    table = Table()
    sticker = table.seat("ann").writes("Deploys are slow")
    with open_index("memory://") as index:
        put(index, {sticker: "Deploys are slow"})
        hits = index.search("deploys", ["b"])

    assert locate(hits, table.server.board) == []
    table.enter("group")
    assert [hit.id for hit in locate(hits, table.server.board)] == [sticker]
