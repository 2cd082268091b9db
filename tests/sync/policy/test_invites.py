"""Shutting a user out closes their link, and renewing a link leaves in only those who are named."""

import pytest

from dotboard.client import Disconnected, Refused, connect
from dotboard.crdt import ops
from dotboard.server import BoardServer
from tests.live import serving


@pytest.fixture
async def site(tmp_path):
    async with BoardServer("memory://") as boards, serving(boards) as url:
        info = await boards.create_board("Team", id="b", mode="open")
        yield Site(boards, url, info.invites, tmp_path)


class Site:
    def __init__(self, boards, url, invites, folder):
        self.boards, self.url, self.invites = boards, f"ws{url[4:]}/boards/b", invites
        self.folder = folder

    def visit(self, name, token="participant"):
        token = self.invites.get(token, token)
        return connect(self.url, token=token, name=name, outbox=self.folder / name)

    async def admits(self, name, token="participant"):
        try:
            async with self.visit(name, token) as board:
                await board.synced()
        except Disconnected as error:
            if error.reason != "unauthorized":
                raise
            return False
        return True

    async def signed_in(self, name, token="participant"):
        async with self.visit(name, token) as board:
            await board.sign_in()
            return board.user


async def test_shutting_out_closes_the_link_to_newcomers_and_keeps_the_others_in(site):
    eve, _ = await site.signed_in("eve"), await site.signed_in("ann")
    async with site.visit("olga", "owner") as owner, site.visit("lurker") as lurker:
        fresh = await owner.revoke(eve)
        await lurker.synced()

    assert list(fresh) == ["participant"]
    assert [await site.admits(name) for name in ("eve", "eve again", "ann", "lurker")] == [
        False,
        False,
        True,
        True,
    ]
    assert await site.admits("newcomer", fresh["participant"])
    assert await site.admits("onlooker", "viewer")


async def test_every_link_but_the_owners_closes_if_the_board_does_not_know_the_users(site):
    async with site.visit("eve") as eve:
        pass
    async with site.visit("olga", "owner") as owner:
        assert set(await owner.revoke(eve.user)) == {"facilitator", "participant", "viewer"}

    assert not await site.admits("eve again")


async def test_a_user_who_was_shut_out_can_be_let_in_again(site):
    eve = await site.signed_in("eve")
    async with site.visit("olga", "owner") as owner:
        await owner.revoke(eve)
        await owner.grant(eve, "viewer")

    assert await site.admits("eve")


@pytest.mark.parametrize("forgotten", [False, True])
async def test_a_ban_outlives_an_erasure(site, forgotten):
    eve = await site.signed_in("eve")
    async with site.visit("olga", "owner") as owner:
        fresh = await owner.revoke(eve)
    if forgotten:
        await site.boards.forget_history("b")

    await site.boards.erase_user(eve)

    assert not await site.admits("eve", fresh["participant"])
    log = (await site.boards._started()).backend.store.read("b", 0, 100)
    assert eve.encode() not in b"".join(record.body for record in log)


async def test_renewing_leaves_in_only_those_who_are_named(site):
    ann, bob = await site.signed_in("ann"), await site.signed_in("bob")
    async with site.visit("olga", "owner") as owner:
        await owner.grant(bob, "facilitator")
        await owner.invite("participant", renew=True, keep=[ann])

    assert (await site.admits("ann"), await site.admits("bob")) == (True, False)


async def test_the_owner_who_renews_their_own_link_stays_in_and_is_granted_nothing(site):
    await site.signed_in("oscar", "owner")
    async with site.visit("olga", "owner") as owner:
        await owner.sign_in()
        await owner.invite("owner", renew=True)
        owner.do(ops.CreateAction("Still here"))
        members = await owner.members()

    assert [(member.role, member.invited_as) for member in members] == [
        (None, "owner"),
        (None, None),
    ]
    assert (await site.admits("olga", "owner"), await site.admits("oscar", "owner")) == (
        True,
        False,
    )


async def test_a_name_in_place_of_an_id_is_refused_and_closes_no_link(site):
    eve = await site.signed_in("eve")
    async with site.visit("olga", "owner") as owner:
        for call in owner.revoke("eve"), owner.invite("participant", renew=True, keep=["Eve"]):
            with pytest.raises(Refused, match=f"give their id, '{eve}'"):
                await call

    assert await site.admits("newcomer")
    assert (await site.boards.erase_user("eve"), await site.boards.erase_user(eve)) == ([], ["b"])
