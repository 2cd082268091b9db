"""The access list through erasures, and for the boards of release 0.2."""

import pytest

from dotboard.protocol import commands
from dotboard.sync.log.erasure import is_mentioned
from dotboard.sync.policy.access_list import ANY_INVITE, AccessList, ClosedInvite
from dotboard.sync.policy.identity import Credentials, digest_of
from dotboard.sync.rollback import Rollback


def renewal(role, token, keep=()):
    return commands.AddInvite(role=role, digest=digest_of(token), replace=True, keep=keep)


def role_by(access, user, token):
    return access.role_of(Credentials(user, "", invite=digest_of(token)))


def test_a_grant_lets_a_user_in_by_a_closed_invite_until_the_next_renewal():
    access = AccessList(invites={digest_of("old"): "participant"})
    for event in renewal("participant", "new"), commands.Grant(user="ann", role="facilitator"):
        access.apply(event, "olga", Rollback())
    assert (role_by(access, "ann", "old"), role_by(access, "ann", "junk")) == ("facilitator", None)

    access.apply(renewal("participant", "newer"), "olga", Rollback())
    assert role_by(access, "ann", "old") is None


def test_a_renewal_ends_an_access_whose_invite_an_old_snapshot_did_not_keep():
    access = AccessList(
        closed={ANY_INVITE: ClosedInvite("viewer", ("ann", "oscar"))},
        grants={"ann": "facilitator", "oscar": "owner"},
    )
    assert role_by(access, "ann", "lost") == "facilitator"

    access.apply(renewal("participant", "new"), "olga", Rollback())

    assert (role_by(access, "ann", "lost"), role_by(access, "oscar", "lost")) == (None, "owner")


@pytest.mark.parametrize("forgotten", [False, True])
def test_a_second_erasure_does_not_bring_back_a_ban_that_was_lifted(table, forgotten):
    table.owner.orders(commands.Grant(user="eve", role=None))
    table.forget("eve")
    assert not table.seat("eve").connected
    if forgotten:
        table.forget()
    table.owner.orders(commands.Grant(user="eve", role="participant"))

    table.forget("eve")

    assert table.seat("eve").connected


def test_an_erasure_finds_a_user_whom_only_an_earlier_renewal_names(table):
    table.owner.orders(renewal("participant", "first", keep=("lurker",)))
    table.owner.orders(renewal("participant", "second"))
    assert is_mentioned(table.server.board, "lurker")

    table.forget("lurker")

    assert not any(b"lurker" in record.body for record in table.log)
    assert not is_mentioned(table.server.board, "lurker")
