"""Activity, earlier views and restores, through a server and its clients."""

from contextlib import aclosing
from datetime import UTC, date, datetime

import pytest

from dotboard.client import Refused
from dotboard.crdt import ops
from dotboard.protocol import ProtocolError
from dotboard.schema import Counter, Date, Field, File, Kind, Schema, Text
from dotboard.server import BoardServer, Identity
from dotboard.store import UnknownBoard
from tests.server.stores import stored_bytes, two_servers

OLGA, ANN = Identity("olga", "owner", "Olga"), Identity("ann", name="Ann")
FIELDS = {
    "title": Field(Text(100)),
    "due": Field(Date(), default=None),
    "likes": Field(Counter()),
    "notes": Field(Text(1_000), merge="characters"),
    "file": Field(File(100), default=None),
}
TASKS = Schema("tasks", {"task": Kind(FIELDS)})
DAY = date(2027, 3, 1)


def task(board, title="Ship it"):
    return board.do(ops.Create("task", {"title": title})).id


async def test_the_feed_and_the_activity_give_the_values_before_and_after(boards):
    await boards.create_board("Tasks", id="b", schema=TASKS)
    async with boards.open("b", ANN) as ann:
        id = task(ann)
        ann.do(ops.Write(id, {"due": DAY, "title": "Ship"}))
        ann.do(ops.Increment(id, "likes", 2))
        ann.do(ops.Splice(id, "notes", 0, 0, "Soon"))
        newest, _, written, _ = await ann.activity()
        assert await ann.activity(entity=id, before=written.seq + 1, limit=1) == [written]

    changes = [change async for change in boards.feed("mirror", follow=False)]

    assert [(change.kind, change.before, change.after) for change in changes] == [
        ("task", {}, {"title": "Ship it", "due": None, "likes": 0, "notes": "", "file": None}),
        ("task", {"due": None}, {"due": DAY}),
        ("task", {"title": "Ship it"}, {"title": "Ship"}),
        ("task", {"likes": 0}, {"likes": 2}),
        ("task", {"notes": ""}, {"notes": "Soon"}),
    ]
    assert (written.user, written.after) == ("ann", {"due": DAY, "title": "Ship"})
    assert (newest.seq, newest.at_ms) == (changes[-1].seq, changes[-1].at_ms)


async def test_the_activity_of_several_entities_is_one_list_without_the_others(boards):
    await boards.create_board("Tasks", id="b", schema=TASKS)
    async with boards.open("b", ANN) as ann:
        ids = first, _, last = [task(ann) for _ in range(3)]
        ann.do(ops.Together([ops.Write(id, {"due": DAY}) for id in ids]))
        ann.do(ops.Delete(first))
        wanted = [change for change in await ann.activity() if change.id in (first, last)]

        assert len(wanted) == 5
        assert await ann.activity(entity=[last, first, first, "nobody:1"]) == wanted
        assert await ann.activity(entity=[first, last], before=wanted[0].seq) == wanted[1:]
        assert await ann.activity(entity=[]) == []


async def test_a_view_is_asked_for_by_a_time_or_by_a_number_in_the_log(boards, monkeypatch):
    made = await boards.create_board("Tasks", id="b", schema=TASKS)

    def after(seconds):
        return datetime.fromtimestamp(made.created_ms // 1000 + seconds, UTC)

    async with boards.open("b", ANN) as ann:
        for seconds in (10, 20, 30):
            at_ms = int(after(seconds).timestamp()) * 1000
            monkeypatch.setattr("dotboard.server.driver.now_ms", lambda at_ms=at_ms: at_ms)
            task(ann)
            await ann.synced()

        counts = [len((await ann.view_at(after(s))).entities) for s in (-5, 9, 10, 29, 30, 99)]

        assert counts == [0, 0, 1, 2, 3, 3]
        with pytest.raises(Refused, match="the board's log ends at 4"):
            await ann.view_at(ann.seq + 1)
        with pytest.raises(ProtocolError, match="time zone"):
            await ann.view_at(after(10).replace(tzinfo=None))
        with pytest.raises(ProtocolError, match="a sequence number or a datetime"):
            await ann.view_at("yesterday")


async def test_one_board_is_found_by_its_id(source):
    async with BoardServer(source) as boards:
        await boards.create_board("Other", id="a")
        made = await boards.create_board("Tasks", id="b", metadata={"team": 1})

        found = await boards.get_board("b")

        assert (found.title, found.metadata, found.invites) == ("Tasks", {"team": 1}, {})
        assert found.created_ms == found.changed_ms == made.created_ms
        for id in ("c", "no id", None):
            with pytest.raises(UnknownBoard):
                await boards.get_board(id)


async def test_the_host_and_the_owner_restore_a_board_for_clients_in_any_process(source):
    async with two_servers(source) as (one, other):
        await one.create_board("Tasks", id="b", schema=TASKS)
        async with other.open("b", OLGA) as olga, one.open("b", ANN) as ann:
            kept = task(ann)
            cover = await ann.upload(b"plan", name="plan.txt")
            ann.do(ops.Write(kept, {"file": cover}))
            await ann.synced()
            seq, then = ann.seq, ann.view()
            ann.do(ops.Write(kept, {"title": "Spoilt", "file": None}))
            ann.do(ops.Increment(kept, "likes", 5))
            new = task(ann)
            await ann.synced()

            plan = await one.restore("b", at=seq, dry_run=True)
            assert (plan.changed, plan.trashed) == ({kept: "task"}, {new: "task"})
            assert await one.restore("b", at=seq) == plan

            await olga.synced()
            assert olga.view().entities == then.entities
            assert await olga.download(cover) == b"plan"
            with pytest.raises(Refused, match="for the owner"):
                await ann.restore(at=plan.previous_seq)
            await olga.restore(at=plan.previous_seq)
            assert olga.view().entities[kept].values["likes"] == 5
            with pytest.raises(ProtocolError, match="did not exist yet"):
                await one.restore("b", at=datetime(2001, 1, 1, tzinfo=UTC))


async def test_a_feed_that_stops_within_a_restore_misses_none_of_its_changes(boards):
    await boards.create_board("Tasks", id="b", schema=TASKS)
    async with boards.open("b", ANN) as ann:
        id = task(ann)
        ann.do(ops.Splice(id, "notes", 0, 0, "Soon"))
        ann.do(ops.Write(id, {"title": "Spoilt"}))
        ann.do(ops.Increment(id, "likes", 5))
    report = await boards.restore("b", at=2)
    async with aclosing(boards.feed("mirror", follow=False)) as feed:
        while (await anext(feed)).seq <= report.previous_seq:
            pass
        second = await anext(feed)

    rest = [change async for change in boards.feed("mirror", follow=False)]

    assert [(change.params, change.before, change.after, change.more) for change in rest] == [
        (ops.Splice(id, "notes", None, 4, ""), {"notes": "Soon"}, {"notes": ""}, True),
        (ops.Increment(id, "likes", -5), {"likes": 5}, {"likes": 0}, True),
        (ops.Write(id, {"title": "Ship it"}), {"title": "Spoilt"}, {"title": "Ship it"}, False),
    ]
    async with aclosing(boards.changes("b", after=second.seq)) as changes:
        assert [await anext(changes) for _ in rest] == rest


async def test_an_erasure_leaves_no_word_in_a_checkpoint(source, monkeypatch):
    monkeypatch.setattr("dotboard.sync.log.checkpoints.CHECKPOINT_EVERY", 2)
    async with BoardServer(source) as boards:
        await boards.create_board("Tasks", id="b", schema=TASKS)
        async with boards.open("b", ANN) as ann:
            id = task(ann, "xylophone")
            await ann.synced()
            assert "xylophone" in repr(await ann.view_at(seq := ann.seq))
        assert (await boards._started()).backend.store.load_checkpoint("b", seq)

        await boards.erase_user("ann")

        async with boards.open("b", OLGA) as olga:
            assert (await olga.view_at(seq)).entities[id].values["title"] == ""
        assert b"xylophone" not in stored_bytes(source)


async def test_a_wrong_question_about_the_past_is_told_its_cause(boards):
    info = await boards.create_board("Team", mode="kanban")
    async with boards.open(info.id, Identity("ann")) as board:
        card = board.do(ops.Create("card", {"title": "Ship", "place": board.place("todo")})).id

        with pytest.raises(Refused, match="no kind of this board has a field 'titel'"):
            await board.history(card, "titel")
        with pytest.raises(ProtocolError, match="entity: it must be an id such as 'ann:7'"):
            await board.activity(entity="42")
        assert await board.history(card, "deleted") == []
