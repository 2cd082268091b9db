import asyncio
from contextlib import AsyncExitStack

import pytest

from dotboard.client import Disconnected, Event, connect, event_queue
from dotboard.crdt import InvalidOperation, ops
from dotboard.protocol import ProtocolError
from dotboard.protocol.limits import MAX_REVISIONS
from tests.live import until


def write(board, text):
    return board.do(ops.CreateSticker(text, board.place("stop"))).id


async def next_of(events, kind):
    async with asyncio.timeout(30):
        return await anext(event.value async for event in events if event.kind == kind)


async def test_an_operation_shows_at_once_and_reaches_the_others(join):
    async with join(name="Ann") as ann, join() as bob:
        events = bob.events()
        sticker = write(ann, "Deploys are slow")
        assert list(ann.view().columns) == ["start", "stop", "continue"]
        assert (ann.view().stickers[sticker].text, ann.pending) == ("Deploys are slow", 1)

        assert await next_of(events, "change") == {sticker}
        assert bob.view() == ann.view()
        assert (ann.mine, bob.mine, bob.author(sticker)) == ({sticker}, set(), "Ann")


async def test_a_rejection_stays_until_it_is_dismissed(join):
    async with join() as ann:
        events = ann.events()
        params = ops.CreateSticker("Typed with care", ("nowhere", "V"))
        assert not ann.can(params)
        ann.do(params)

        rejection = await next_of(events, "rejection")
        assert (rejection.params, rejection.reason) == (params, "unknown_target")
        assert ann.rejections == [rejection]
        ann.dismiss(rejection)
        assert ann.rejections == []


async def test_votes_stand_when_the_limit_drops_and_none_are_left(join):
    async with join() as ann:
        await ann.configure(vote_limit=5)
        sticker = write(ann, "Deploys are slow")
        for _ in range(5):
            ann.do(ops.Vote(sticker))
        await ann.configure(vote_limit=3)

        assert (ann.view().stickers[sticker].votes, ann.votes_left) == (5, 0)
        await ann.reset_votes()
        assert ann.votes_left == 3


async def test_the_client_rides_out_a_restart(site, join):
    async with join() as ann:
        events = ann.events()
        await site.down()
        assert await next_of(events, "connection") is False
        sticker = write(ann, "Written in the dark")
        timer = asyncio.create_task(ann.start_timer(60))
        await site.up()
        await timer

        async with join() as bob:
            assert sticker in bob.view().stickers
            assert bob.timer_ends_ms == ann.timer_ends_ms is not None


async def test_presence_says_who_edits_what(join):
    async with join(name="Ann") as ann, join(name="Bob") as bob:
        sticker = write(ann, "Deploys are slow")
        ann.set_editing(sticker)

        await until(
            lambda: [(p.name, p.editing) for p in bob.people] == [("Ann", (sticker,)), ("Bob", ())]
        )


async def test_the_history_of_a_shared_text_is_whole_across_answers(join, monkeypatch):
    for module in ("sync.room.history", "client.board"):
        monkeypatch.setattr(f"dotboard.{module}.MAX_HISTORY_LEN", 1)
    monkeypatch.setattr("dotboard.sync.room.text_history.PAUSE_MS", 0)
    async with join() as ann:
        sticker = write(ann, "Deploys")
        for at, letter in enumerate("slow"):
            ann.do(ops.Splice(sticker, "notes", at, 0, letter))
            await ann.synced()

        history = await ann.history(sticker, "notes")

        assert [revision.value for revision in history] == ["s", "sl", "slo", "slow"]


async def test_history_is_whole_however_long(join):
    async with join() as ann:
        sticker = write(ann, "0")
        for n in range(1, MAX_REVISIONS + 5):
            ann.do(ops.EditText(sticker, str(n)))

        history = await ann.history(sticker, "text")

        assert [r.value for r in history] == list(map(str, range(MAX_REVISIONS + 5)))
        assert (await ann.view_at(history[7].seq)).stickers[sticker].text == "7"
        assert (await ann.view_at(ann.seq)).stickers == ann.view().stickers


async def test_undo_and_redo_reach_the_server(join):
    async with join() as ann, join() as bob:
        sticker = write(ann, "Deploys are slow")
        for step, shown in ((ann.undo, "trash"), (ann.redo, "stickers")):
            step()
            await ann.synced()
            await bob.synced()
            assert sticker in getattr(bob.view(), shown)


async def test_bad_arguments_raise_at_once_and_change_nothing(join):
    async with join() as ann:
        with pytest.raises(InvalidOperation):
            ann.do(ops.EditText("nobody:1", "?"))
        for call in (ann.set_phase("a party!"), ann.search("a", limit=0), ann.start_timer(-1)):
            with pytest.raises(ProtocolError):
                await call
        assert ann.pending == 0

    with pytest.raises(Disconnected, match="closed"):
        write(ann, "too late")


async def test_events_end_with_the_board(join):
    async with join() as ann:
        events = ann.events()
        write(ann, "Deploys are slow")

    assert "change" in [event.kind async for event in events]


async def test_a_first_connection_to_no_server_says_so(site, join):
    await site.down()

    with pytest.raises(Disconnected, match="cannot be reached"):
        async with join(timeout_s=0):
            pass


@pytest.mark.parametrize(
    "url", ["", "boards/b", "ftp://127.0.0.1/boards/b", "ws://127.0.0.1:x/boards/b"]
)
async def test_a_bad_url_says_what_a_good_one_is(url):
    with pytest.raises(Disconnected, match="ws://HOST"):
        async with connect(url):
            pass


async def test_a_reader_who_falls_behind_gets_a_summary(monkeypatch):
    monkeypatch.setattr(event_queue, "_MAX_EVENTS", 4)
    events = event_queue.EventQueue()
    for event in [("change", {"a:1"}), ("phase", "group"), ("change", {"a:2"}), ("phase", "vote")]:
        events.put(Event(*event), ())
    events.put(Event("timer", None), ())
    events.end(None)

    assert [event async for event in events] == [
        ("change", {"a:1", "a:2"}),
        ("phase", "vote"),
        ("timer", None),
    ]


async def test_two_facilitators_change_different_columns_at_once(join):
    async with join() as ann, join() as bob:
        columns = dict(ann.settings.columns)
        await asyncio.gather(
            ann.configure(columns=[*columns.items(), ("ideas", "Ideas")]),
            bob.configure(columns=[*(columns | {"stop": "Halt"}).items()]),
        )
        await ann.synced()

        assert dict(ann.settings.columns) == columns | {"stop": "Halt", "ideas": "Ideas"}


async def test_shutting_out_gives_a_fresh_link_in_place_of_the_users(site, join):
    async with join(token=site.info.invites["owner"]) as olga, join() as eve:
        await eve.sign_in()
        assert [member.invited_as for member in await olga.members()] == ["facilitator"]

        fresh = await olga.revoke(eve.user)

    assert list(fresh) == ["facilitator"]
    async with join(token=fresh["facilitator"]) as newcomer:
        assert newcomer.role == "facilitator"


async def test_renewing_a_link_leaves_in_only_those_who_are_kept(site, join):
    async with join(token=site.info.invites["owner"]) as olga, join() as ann, join() as eve:
        await olga.invite("facilitator", renew=True, keep=[ann.user])

        await ann.synced()
        with pytest.raises(Disconnected):
            await eve.synced()


async def test_a_secret_ballot_tells_how_many_people_have_voted(join):
    async with join() as ann, join() as bob:
        await ann.configure(secret_ballot=True)
        sticker = ann.do(ops.CreateSticker("Text", ann.place("stop"))).id
        ann.do(ops.Vote(sticker))
        ann.do(ops.Vote(sticker))
        await ann.synced()
        await bob.synced()

        assert (bob.ballots, bob.voters) == (2, 1)


async def test_an_entity_that_is_larger_than_a_frame_arrives(join):
    async with AsyncExitStack() as stack:
        ann = await stack.enter_async_context(join())
        sticker = ann.do(ops.CreateSticker("", ann.place("stop"))).id
        await ann.synced()
        writers = [await stack.enter_async_context(join()) for _ in range(8)]
        for number, writer in enumerate(writers):
            writer.do(ops.EditText(sticker, chr(0x1F600 + number) * 20_000))
        await asyncio.gather(*(writer.synced() for writer in writers))

        async with join() as bob:
            assert len(bob.view().stickers[sticker].variants) == 8
