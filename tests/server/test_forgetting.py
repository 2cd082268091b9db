"""`forget_history` and `erase_user`, on each store and across processes."""

import pytest

from dotboard.client import Refused, connect
from dotboard.crdt import InvalidOperation, ops
from dotboard.server import BoardServer, Deny, Identity
from tests.browser.cable import cable_to
from tests.live import serving, until
from tests.server.stores import stored_bytes, two_servers

OLGA = Identity("olga", "owner", "Olga")
ZOE = Identity("zoe@example.org", name="Zoe Quimby")


def sticker(board, text):
    return board.do(ops.CreateSticker(text, board.place("stop"))).id


async def test_forgetting_leaves_the_board_as_it_stands_and_nothing_else(source):
    async with two_servers(source) as (one, other):
        await one.create_board("Ideas", id="b", mode="open", metadata={"team": 1})
        [before] = await one.list_boards()
        async with other.open("b", OLGA) as olga:
            events, kept, trashed = (
                olga.events(),
                sticker(olga, "xylophone"),
                sticker(olga, "walrus"),
            )
            olga.do(ops.Vote(kept)), olga.do(ops.Vote(trashed))
            await olga.search("walrus")
            olga.do(ops.EditText(kept, "piano")), olga.do(ops.Delete(trashed))
            await olga.synced()
            seq = olga.seq

            await one.forget_history("b")

            await until(lambda: not olga.view().trash)
            assert (olga.view().stickers[kept].votes, olga.votes_left, olga.seq) == (1, 2, seq + 1)
            assert [hit.id for hit in await olga.search("piano")] == [kept]
            assert await olga.history(kept) == []
            with pytest.raises(InvalidOperation):
                olga.do(ops.Restore(trashed))
            with pytest.raises(Refused, match="forgotten"):
                await olga.view_at(seq)
            assert (await olga.view_at(seq + 1)).stickers == olga.view().stickers
        assert "history_lost" not in [event.kind async for event in events]
        [after] = await one.list_boards(metadata={"team": 1})
        assert after.created_ms == before.created_ms
        assert not any(word in stored_bytes(source) for word in (b"xylophon", b"walrus"))


async def test_an_erased_user_is_in_no_byte_and_others_work_stays(source):
    async with two_servers(source) as (one, other):
        for id in ("b", "untouched"):
            await one.create_board("Ideas", id=id, show_authors=True, secret_ballot=False)
        async with one.open("b", ZOE) as zoe, other.open("b", OLGA) as olga:
            hers = sticker(zoe, "xylophone")
            zoe.do(ops.Delete(sticker(zoe, "withdrawn walrus")))
            zoe.do(ops.CreateAction("refused quokka"))
            await zoe.synced()
            await olga.grant(ZOE.user, "facilitator")
            await olga.set_phase("vote")
            zoe.do(ops.Vote(hers))
            await zoe.synced()
            comment = olga.do(ops.Create("comment", {"on": hers, "text": "first thought"})).id
            olga.do(ops.Write(comment, {"text": "second thought"}))
            action = olga.do(ops.CreateAction("Cache the build", "Zoe Quimby")).id
            assert await olga.search("xylophone")
        await one.__aexit__()  # which saves a snapshot
        assert b"xylophon" in stored_bytes(source)

        async with other.open("b", OLGA) as olga:
            await one.erase_user(ZOE.user)

            await until(lambda: olga.view().stickers[hers].text == "")
            assert (olga.view().stickers[hers].votes, olga.author(hers)) == (1, "")
            assert olga.view().actions[action][1:4] == (
                "Cache the build",
                ("Cache the build",),
                None,
            )
            assert [r.value for r in await olga.history(hers, "text")] == [""]
            assert len(await olga.history(comment, "text")) == 2
            assert await olga.search("xylophone") == []
        stored = stored_bytes(source)
        words = (b"xylophon", b"walrus", b"quokka", b"zoe@", b"quimbi", b"quimby")
        assert [word for word in words if word in stored] == []
        users = {change.user async for change in one.feed("tracker", follow=False)}
        assert users == {None, "olga"}


@pytest.mark.parametrize("also_forget", [False, True])
async def test_a_client_that_was_offline_during_an_erasure_still_merges(tmp_path, also_forget):
    url = f"sqlite:///{tmp_path}/boards.db"
    boards = BoardServer(url, authenticate=lambda *_: Identity("bob"))
    async with serving(boards) as base, cable_to(base) as cable:
        await boards.create_board("Ideas", id="b", mode="open")
        async with boards.open("b", ZOE) as zoe:
            edited, left = sticker(zoe, "xylophone"), sticker(zoe, "walrus")
        async with connect(f"{cable.url}/boards/b") as bob:
            cable.unplug()
            await until(lambda: not bob.connected)
            bob.do(ops.EditText(edited, "piano"))
            if also_forget:
                await boards.forget_history("b")

            await boards.erase_user(ZOE.user)
            cable.plug()
            await bob.synced()

            stickers = bob.view().stickers
            assert (stickers[edited].variants, stickers[left].text) == (("piano",), "")
            assert bob.rejections == []
    assert not any(word in stored_bytes(url) for word in (b"walrus", b"zoe@", b"quimby"))


async def test_an_idle_process_does_not_bring_back_what_was_erased_after_a_forgetting(source):
    async with two_servers(source) as (one, other):
        await one.create_board("Ideas", id="b", mode="open")
        async with one.open("b", ZOE) as zoe:
            hers = sticker(zoe, "xylophone")
        await other.forget_history("b")

        await one.erase_user(ZOE.user)
        await other.__aexit__()  # it saves a snapshot of the board as it last saw it

        async with other.open("b", OLGA) as olga:
            assert (olga.view().stickers[hers].text, olga.author(hers)) == ("", "")


@pytest.mark.parametrize("also_forget", [False, True])
async def test_an_erased_id_leaves_the_history_of_a_board_that_they_used(boards, also_forget):
    await boards.create_board("Ideas", id="b", mode="open")
    async with boards.open("b", OLGA) as olga:
        async with boards.open("b", ZOE) as zoe:
            await zoe.sign_in()
        action = olga.do(ops.CreateAction("Cache the build", ZOE.user)).id
        await olga.synced()
        if also_forget:
            await boards.forget_history("b")
        await olga.synced()
        seq = olga.seq
        olga.do(ops.Assign(action, "olga"))
        await olga.synced()

        await boards.erase_user(ZOE.user)

        assert (await olga.view_at(seq)).actions[action].assignee is None


async def test_an_erasure_reaches_what_a_hook_told_another_user(tmp_path):
    def validate(context, params):
        if isinstance(params, ops.Delete):
            raise Deny(f"Ask Zoe Quimby about {context.view.stickers[params.id].text}")

    url = f"sqlite:///{tmp_path}/boards.db"
    async with BoardServer(url, validate=validate) as boards:
        await boards.create_board("Ideas", id="b", mode="open")
        async with boards.open("b", ZOE) as zoe:
            hers = sticker(zoe, "xylophone")
        async with boards.open("b", OLGA) as olga:
            olga.do(ops.Delete(hers))
            await olga.synced()

        await boards.erase_user(ZOE.user)

    assert [word for word in (b"xylophon", b"quimby") if word in stored_bytes(url)] == []


async def test_an_erasure_reaches_actions_that_were_carried_over(boards, tmp_path):
    await boards.create_board("Sprint 1", id="1", mode="open")
    async with boards.open("1", ZOE) as zoe, boards.open("1", OLGA) as olga:
        zoe.do(ops.CreateAction("xylophone"))
        olga.do(ops.CreateAction("Cache the build", "Zoe Quimby"))
    await boards.create_board("Sprint 2", id="2", like="1")
    await boards.create_board("Sprint 3", id="3", like="2")
    await boards.forget_history("3")

    await boards.erase_user(ZOE.user)

    async with boards.open("3", OLGA) as olga:
        left = {(action.text, action.assignee) for action in olga.view().actions.values()}
    assert left == {("", None), ("Cache the build", None)}
    stored = stored_bytes(f"sqlite:///{tmp_path}/boards.db")
    assert [word for word in (b"xylophon", b"zoe@", b"quimby") if word in stored] == []


async def test_another_users_text_that_equals_the_erased_id_stays(boards, retro, owner):
    action = owner.do(ops.CreateAction("5", "5")).id
    await owner.synced()
    async with boards.open(retro.id, Identity(5)) as five:
        await five.sign_in()

    await boards.erase_user(5)

    await until(lambda: owner.view().actions[action].assignee is None)
    assert owner.view().actions[action].text == "5"
