"""A secret ballot: during voting, each user is sent only their own votes, and a count."""

import pytest

from dotboard.crdt import ops
from dotboard.protocol import commands
from dotboard.schema import Allow, Field, Kind, Schema, Text
from dotboard.store.catalog import settings_for
from tests.sync.table import Table


@pytest.fixture
def table():
    return Table(secret_ballot=True)


@pytest.fixture
def sticker(table, ann):
    id = ann.writes("Deploys are slow")
    table.enter("vote")
    return id


def test_others_get_only_the_count_until_the_voting_ends(table, ann, bob, sticker):
    vote, second = ann.do(ops.Vote(sticker)).id, ann.do(ops.Vote(sticker)).id
    ann.tries(ops.Unvote(second))
    table.restart()
    cat = table.seat("cat")

    assert not any(player.has_heard(vote) or player.has_heard(second) for player in (bob, cat))
    assert [player.view().stickers[sticker].votes for player in (ann, bob)] == [1, 0]
    assert ann.ballots == bob.ballots == cat.ballots == 1

    table.enter("discuss")

    assert (bob.view().stickers[sticker].votes, bob.ballots) == (1, None)


def test_a_reset_reaches_each_voter_and_nobody_else(table, ann, bob, sticker):
    vote = ann.do(ops.Vote(sticker)).id
    table.settle()

    table.owner.orders(commands.ResetVotes())

    assert (ann.votes_cast(), bob.ballots, bob.has_heard(vote)) == (0, 0, False)


def test_turning_the_setting_off_shows_the_votes_even_to_one_who_was_away(table, ann, bob, sticker):
    ann.tries(ops.Vote(sticker))
    bob.cut()

    table.owner.orders(commands.Configure(secret_ballot=False))
    bob.connect()
    table.settle()

    assert (bob.view().stickers[sticker].votes, ann.ballots) == (1, None)


def test_a_reset_reaches_a_voter_who_was_away_while_the_server_restarted(table, ann, sticker):
    ann.tries(ops.Vote(sticker))
    ann.cut()
    table.owner.orders(commands.ResetVotes())
    table.restart()

    ann.connect()
    table.settle()

    assert (ann.votes_cast(), ann.view().stickers[sticker].votes) == (0, 0)


def test_the_hosts_hook_sees_others_votes_only_once_the_voting_has_ended():
    seen = []

    def validate(context, params):
        seen.append(sum(sticker.votes for sticker in context.view.stickers.values()))

    table = Table(validate=validate, secret_ballot=True)
    ann = table.seat("ann")
    sticker = ann.writes("Deploys are slow")
    table.enter("vote")
    ann.tries(ops.Vote(sticker))

    table.enter("discuss")
    table.enter("actions")

    assert seen[-2:] == [0, 1]


def test_stepping_back_from_the_voting_phase_opens_no_ballot():
    table = Table(secret_ballot=True)
    ann, bob = table.seat("ann"), table.seat("bob")
    id = ann.writes("More cake")
    table.enter("vote")
    for voter in ann, ann, bob:
        voter.tries(ops.Vote(id))

    table.enter("group")
    table.restart()
    assert (table.owner.view().votes, table.owner.ballots, table.owner.voters) == ({}, 3, 2)

    table.enter("discuss")
    assert (len(table.owner.view().votes), table.owner.ballots) == (3, None)


@pytest.mark.parametrize(
    ("phases", "is_secret"),
    [(["vote", "talk"], True), (["talk", "vote"], False), (["vote"], False)],
)
def test_a_ballot_is_secret_by_default_if_a_later_phase_can_open_it(phases, is_secret):
    kinds = {"idea": Kind({"text": Field(Text(9))}, votable=True)}
    rules = [Allow("vote", "idea", phases=["vote"])]

    settings = settings_for(Schema("ideas", kinds=kinds, phases=phases, allow=rules))

    assert settings.secret_ballot == is_secret
