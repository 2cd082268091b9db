"""The feed of all boards' changes."""

import asyncio
from contextlib import aclosing

import pytest

from dotboard.crdt import ops
from dotboard.schema import OPEN, Schema
from dotboard.server import BoardServer, Gap, Identity
from tests.server.stores import two_servers

OLGA = Identity("olga", "owner")


async def write(boards, id, *texts):
    async with boards.open(id, OLGA) as board:
        for text in texts:
            board.do(ops.CreateAction(text))


async def caught_up(boards, name="tracker"):
    return [(change.board, change.params) async for change in boards.feed(name, follow=False)]


async def test_a_change_counts_as_handled_when_the_next_is_asked_for(source):
    async with two_servers(source) as (one, other):
        await one.create_board("Ideas", id="b")
        async with one.open("b", OLGA) as olga:
            action = olga.do(ops.CreateAction("Cache")).id
            olga.do(ops.Write(action, {"assignee": "Ann", "done": True}))
        async with aclosing(one.feed("tracker")) as feed:
            for _ in range(3):
                await anext(feed)

        assert await caught_up(other) == [("b", ops.SetDone(action, True))]
        assert await caught_up(other) == []
        assert len(await caught_up(other, "another")) == 3


async def test_a_feed_follows_new_boards_and_other_processes(source):
    async with two_servers(source) as (one, other), aclosing(one.feed("tracker")) as feed:
        for id in ("first", "second"):
            coming = asyncio.ensure_future(anext(feed))
            await other.create_board("Ideas", id=id)
            await write(other, id, id)

            change = await coming
            assert (change.board, change.params.text, change.user) == (id, id, "olga")


async def test_a_feed_and_a_follower_end_when_the_server_stops():
    async with BoardServer("memory://") as boards:
        await boards.create_board("Ideas", id="b")
        await write(boards, "b", "Cache")
        streams = boards.feed("tracker"), boards.changes("b")
        for stream in streams:
            await anext(stream)
        waiting = asyncio.gather(*(anext(stream, None) for stream in streams))
        await write(boards, "b")

    assert await waiting == [None, None]


async def test_an_operations_parts_are_not_split_by_the_end_of_a_page(boards, monkeypatch):
    monkeypatch.setattr("dotboard.server.feed.PAGE_RECORDS", 4)
    await boards.create_board("Ideas", id="b")
    async with boards.open("b", OLGA) as olga:
        for _ in range(3):
            action = olga.do(ops.CreateAction("Cache")).id
            olga.do(ops.Write(action, {"assignee": "Ann", "done": True, "text": "Cached"}))

    async with aclosing(boards.changes("b")) as changes:
        followed = [(await anext(changes)).seq for _ in range(12)]

    assert followed == [change.seq async for change in boards.feed("tracker", follow=False)]
    assert followed == list(range(2, 14))


async def test_a_board_with_the_id_of_a_deleted_one_is_read_from_its_start(source):
    async with BoardServer(source) as boards:
        for text in ("old", "new"):
            await boards.create_board("Ideas", id="b")
            await write(boards, "b", text)

            assert await caught_up(boards) == [("b", ops.CreateAction(text))]
            async with boards.open("b", OLGA) as olga:
                await olga.delete()


async def test_only_a_consumer_that_is_behind_is_told_of_a_gap(source):
    async with BoardServer(source) as boards:
        await boards.create_board("Ideas", id="b")
        await write(boards, "b", "before")
        await caught_up(boards)
        async with aclosing(boards.changes("b")) as following:
            await anext(following)

            await boards.forget_history("b")
            await write(boards, "b", "after")

            assert (await anext(following)).params == ops.CreateAction("after")
        assert await caught_up(boards) == [("b", ops.CreateAction("after"))]
        assert await caught_up(boards, "late") == [("b", Gap(0)), ("b", ops.CreateAction("after"))]


async def test_a_feed_skips_nothing_of_a_board_that_is_made_anew_while_it_reads_another(boards):
    for id in "ab":
        await boards.create_board("Ideas", id=id)
        await write(boards, id, "handled")
    assert len(await caught_up(boards)) == 2
    await write(boards, "a", "unread"), await write(boards, "b", "unread")
    feed = boards.feed("tracker", follow=False)
    [other] = {"a", "b"} - {(await anext(feed)).board}

    async with boards.open(other, OLGA) as board:
        await board.delete()
    await boards.create_board("Ideas again", id=other)
    await write(boards, other, "first", "second")

    assert [change.params.text async for change in feed] == ["first", "second"]


async def test_an_upgrade_to_a_retro_gives_no_operation_more_parts_than_it_had(boards):
    kinds = {name: OPEN.kinds[name] for name in ("sticker", "group")}
    await boards.create_board("Ideas", id="b", schema=Schema("wall", kinds), columns=["stop"])
    async with boards.open("b", OLGA) as olga:
        group = olga.do(ops.Create("group", {"place": olga.place("stop")})).id
        grouped = ops.Create("sticker", {"place": olga.place("stop"), "group": group})
        olga.do(grouped)

    await boards.upgrade("b", Schema("wall", {**kinds, "action": OPEN.kinds["action"]}))
    async with boards.open("b", OLGA) as olga:
        olga.do(grouped)

    changes = [change async for change in boards.feed("tracker", follow=False)]
    assert [(change.seq, type(change.params)) for change in changes] == [
        (2, ops.CreateGroup),
        (3, ops.Create),
        (5, ops.CreateSticker),
        (6, ops.SetGroup),
    ]


@pytest.mark.parametrize("stream", ["feed", "changes"])
async def test_no_erased_word_is_given_once_another_process_has_erased_its_user(source, stream):
    async with two_servers(source) as (one, other):
        await one.create_board("Ideas", id="b", mode="open")
        for user in ("ann", "bob"):
            async with one.open("b", Identity(user)) as board:
                for number in range(5):
                    board.do(ops.CreateAction(f"{user} {number}"))

        async with aclosing(one.feed("tracker") if stream == "feed" else one.changes("b")) as feed:
            before = [await anext(feed) for _ in range(2)]
            await other.erase_user("ann")
            after = [await anext(feed)]
            while after[-1].params.text != "bob 4":
                after.append(await anext(feed))

        assert "ann" not in repr(after)
        assert len({change.seq for change in before + after}) == 10
        assert len(before + after) <= 11
