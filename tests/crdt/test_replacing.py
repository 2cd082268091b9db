"""An editor replaces only the variants that it was opened on."""

import pytest

from dotboard.crdt import InvalidOperation, Replica, State, ops


def exchange(*replicas):
    for state in [replica.state for replica in replicas]:
        for replica in replicas:
            replica.apply(state)


def variants(replica, sticker):
    return replica.view().stickers[sticker].variants


def test_a_text_that_arrives_while_the_editor_is_open_stays(ann, bob, sticker):
    opened_on = variants(bob, sticker)
    bob.apply(ann.do(ops.EditText(sticker, "Ann's")).delta)

    ann.apply(bob.do(ops.EditText(sticker, "Bob's"), replacing=opened_on).delta)

    assert variants(ann, sticker) == variants(bob, sticker) == ("Bob's", "Ann's")


@pytest.fixture
def conflict(ann, bob, sticker):
    ann.do(ops.EditText(sticker, "Ann's"))
    bob.do(ops.EditText(sticker, "Bob's"))
    exchange(ann, bob)
    return variants(ann, sticker)


def test_the_variants_that_the_editor_saw_are_replaced(ann, bob, sticker, conflict):
    cat = Replica("cat", ann.state)
    cat.apply(Replica("dan", State(ann.state.entities)).do(ops.EditText(sticker, "Dan's")).delta)

    cat.do(ops.EditText(sticker, "Merged"), replacing=conflict)

    assert variants(cat, sticker) == ("Merged", "Dan's")


def test_the_second_to_resolve_a_conflict_leaves_the_firsts_choice(ann, bob, sticker, conflict):
    bob.apply(ann.do(ops.EditText(sticker, "Ann's"), replacing=conflict).delta)

    bob.do(ops.EditText(sticker, "Bob's"), replacing=conflict)

    assert variants(bob, sticker) == ("Bob's", "Ann's")


@pytest.mark.parametrize("replacing", ["one text", 7, [[]]])
def test_replacing_must_be_texts(ann, sticker, replacing):
    before = ann.state

    with pytest.raises(InvalidOperation, match="list of texts"):
        ann.do(ops.EditText(sticker, "new"), replacing=replacing)

    assert ann.state == before
