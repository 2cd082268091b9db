"""The shortest runs in which the simulator has shown a real fault."""

from pathlib import Path

import msgpack
import pytest

from dotboard.crdt import Replica, ops
from dotboard.sim import replay
from dotboard.sim.model import markers_in
from dotboard.sim.nodes.host import Host
from dotboard.sim.run import run
from dotboard.sim.trace import Step, Trace

ANN, BOB = 0, 1
SHUT_BOB_OUT = Step("Grant", ANN, 4)
LET_BOB_IN = Step("Grant", ANN, 0)
REVEAL = Step("SetPhase", ANN, 1)
WORK = [Step("work"), Step("authorize"), Step("work"), Step("work")]


def says(who, *steps):
    """The steps reach the server, which has not got to work on them yet."""
    return [*steps, Step("send", who), Step("deliver", who)]


def play(*steps):
    timeline = []
    report = run(Trace(clients=2, steps=steps), Host(), timeline=timeline)
    assert report.ok, report.violation
    assert report.counters["closed.revoked"] == 1
    return timeline


@pytest.mark.parametrize("then", [[], [Step("restore")]], ids=["as it is", "and then a restore"])
def test_who_is_shut_out_in_the_commit_of_their_operation_gets_its_delta_with_the_ack(then):
    play(
        *says(BOB, Step("CreateSticker", BOB)),
        *says(ANN, SHUT_BOB_OUT),
        *WORK,
        Step("receive", BOB),
        *then,
    )


def test_who_is_shut_out_twice_in_one_commit_gets_the_delta_of_what_they_did_in_between():
    play(
        *says(ANN, SHUT_BOB_OUT, LET_BOB_IN),
        *says(BOB, Step("CreateSticker", BOB)),
        *says(ANN, SHUT_BOB_OUT),
        *WORK,
        Step("receive", BOB),
    )


def test_who_is_shut_out_gets_nothing_that_follows_in_the_same_commit():
    timeline = play(
        *says(ANN, Step("CreateSticker", ANN), SHUT_BOB_OUT, REVEAL),
        *WORK,
        Step("receive", BOB),
    )

    frames = [m.label for m in timeline if m.step and m.lane == "bob" and m.source]
    assert frames[: frames.index("closing revoked")] in ([], ["cursor"])


def test_an_editor_spares_the_choice_that_settled_its_conflict_though_a_new_text_came_too():
    ann = Replica("ann")
    id = ann.do(ops.CreateSticker("first", ("start", "V"))).id
    bob, cat = Replica("bob", ann.state), Replica("cat", ann.state)
    ann.do(ops.EditText(id, "Ann's"))
    ann.apply(bob.do(ops.EditText(id, "Bob's")).delta)
    dan, conflict = Replica("dan", ann.state), ann.view().stickers[id].variants
    dan.apply(ann.do(ops.EditText(id, "Bob's"), replacing=conflict).delta)
    dan.apply(cat.do(ops.EditText(id, "Cat's")).delta)

    dan.do(ops.EditText(id, "Dan's"), replacing=conflict)

    assert set(dan.view().stickers[id].variants) == {"Bob's", "Cat's", "Dan's"}


def test_a_hash_that_spells_a_typed_character_is_not_taken_for_one():
    by_chance, typed = "\U000fdca5".encode(), "\U000f0001"
    refusal = msgpack.packb(["refused", by_chance + bytes(12), "forbidden"])

    assert markers_in(refusal + msgpack.packb({"text": typed})) == {typed.encode()}
    assert markers_in(refusal[:-1]) == {by_chance}  # Bytes that cannot be read stay suspect.


def test_a_text_is_not_withdrawn_in_the_trash_if_another_device_has_restored_its_entity():
    report = replay(Path(__file__).with_name("write_after_an_unheard_restore.json"))

    assert report.ok, report.violation
    assert report.counters["restored_after_reveal"]


def test_a_text_is_not_withdrawn_by_a_delete_that_was_refused_before_the_text_was_written():
    report = replay(Path(__file__).with_name("write_after_a_refused_delete.json"))

    assert report.ok, report.violation
    assert report.counters["validate_refused"] == 1


def test_a_value_is_handed_back_when_a_restore_has_taken_away_its_field():
    report = replay(Path(__file__).with_name("field_lost_in_a_restore.json"))

    assert report.ok, report.violation
    assert report.counters["history_lost"]


def test_a_withdrawn_comment_is_refused_if_an_upgrade_has_dropped_the_reference_that_hid_it():
    report = replay(Path(__file__).with_name("draft_without_its_reference.json"))

    assert report.ok, report.violation
    assert report.counters["refused.withdrawn"]
