"""What an author did in private, before hearing of the reveal, still counts."""

import pytest

from dotboard.crdt import ops
from dotboard.protocol import commands
from tests.sync.table import Table


def come_back(ann):
    ann.connect()
    ann.table.settle()
    return [rejection.reason for rejection in ann.rejections.values()]


def test_a_delete_made_before_the_reveal_is_judged_by_the_private_phase(table, ann):
    id = ann.writes("Bob is useless")
    ann.cut()
    ann.do(ops.Delete(id))
    table.enter("vote")

    assert come_back(ann) == []
    assert id not in table.owner.view().stickers


def test_a_delete_made_after_the_reveal_is_not(table, ann):
    id = ann.writes("Bob is useless")
    table.enter("vote")

    assert ann.tries(ops.Delete(id)) == "wrong_phase"


def test_the_claim_gives_no_right_over_what_was_never_private_or_is_anothers(table, ann, bob):
    bobs = bob.writes("More cake")
    table.enter("group")
    public = ann.writes("Less rain")
    table.enter("vote")

    for id, reason in (bobs, "forbidden"), (public, "wrong_phase"):
        change = ann.do(ops.Delete(id))
        ann.cut()
        forger = table.seat("ann")
        message = {"type": "op", "dot": change.id, "delta": change.delta, "before_reveal": True}
        assert forger.say(message)[0]["reason"] == reason


@pytest.mark.parametrize("restart", [False, True])
def test_an_entity_whose_last_draft_is_refused_shows_as_it_stood(table, ann, restart):
    ann.cut()
    id = ann.do(ops.CreateSticker("Deploys are slow", ann.place("stop"))).id
    ann.do(ops.Move(id, ann.place("continue")))
    table.owner.orders(commands.Configure(columns=["start", "stop"]))
    table.enter("group")

    assert come_back(ann) == ["unknown_target"]
    if restart:
        table.restart()
    assert table.owner.view().stickers[id].column == "stop"
    assert table.seat("cy").view().stickers[id].text == "Deploys are slow"
    assert id not in ann.private()


@pytest.mark.parametrize("then_moved", [False, True])
def test_a_wording_stays_hidden_if_its_replacement_is_refused(then_moved):
    table = Table(authorize=lambda who, params: getattr(params, "text", "") != "Reviews are slow")
    ann = table.seat("ann")
    ann.cut()
    id = ann.do(ops.CreateSticker("Bob is useless", ann.place("stop"))).id
    ann.do(ops.EditText(id, "Reviews are slow"))
    if then_moved:
        ann.do(ops.Move(id, ann.place("start")))
    table.enter("group")

    assert come_back(ann) == ["forbidden"]
    assert not table.owner.has_heard("useless")
    assert id in ann.private()

    assert ann.tries(ops.EditText(id, "Reviews take days")) == "ack"
    assert table.owner.view().stickers[id].variants == ("Reviews take days",)


def test_a_delete_made_before_the_reveal_still_counts_once_the_history_is_forgotten(table, ann):
    id = ann.writes("Bob is useless")
    ann.cut()
    ann.do(ops.Delete(id))
    table.enter("vote")
    table.forget()

    assert come_back(ann) == []
    assert id not in table.owner.view().stickers
