"""What a server and an undo ask of a tree: dependents, the trash, cycles and depth."""

import pytest

from dotboard.crdt import Replica, ops
from dotboard.crdt.doc import Doc
from dotboard.crdt.state import outcome
from dotboard.crdt.tree import MAX_TREE_DEPTH
from tests.crdt.outline import OUTLINE


@pytest.fixture
def ann():
    return Replica("ann", schema=OUTLINE)


def chain(replica, length):
    """Items of which each stands in the one before."""
    ids = ["start"]
    for _ in range(length):
        ids.append(replica.do(ops.Create("item", {"place": replica.place(ids[-1])})).id)
    return ids[1:]


def tree_of(replica):
    return Doc(replica.state, OUTLINE).tree


def fault_of_moving(replica, id, parent, counts=lambda id: True):
    trial = Replica("bob", replica.state, schema=OUTLINE)
    delta = trial.do(ops.Move(id, trial.place(parent))).delta
    return tree_of(replica).nesting_fault(outcome(replica.state, [id], delta), counts)


def test_what_stands_in_an_entity_or_cascades_from_it_goes_along(ann):
    top, middle, leaf = chain(ann, 3)
    remark = ann.do(ops.Create("remark", {"on": middle})).id

    assert tree_of(ann).with_dependents([middle]) == {middle, leaf, remark}
    assert tree_of(ann).taken_along({top}, leaving={leaf}) == {middle, remark}

    ann.do(ops.Delete(middle))

    tree = tree_of(ann)
    assert [tree.in_trash(id) for id in (top, middle, leaf)] == [False, True, True]
    assert tree.taken_along({top}, leaving=set()) == set()


def test_an_entity_that_has_not_arrived_has_no_position(ann):
    top, leaf = chain(ann, 2)
    alone = ann.do(ops.Create("list", {"place": ann.place("stop")})).id
    tree = tree_of(ann)

    assert tree.position(leaf) == (top, "start", False)
    assert tree.position(alone) == (None, "stop", False)
    assert tree.position("bob:1") is None


def test_a_move_into_what_an_entity_holds_is_a_cycle(ann):
    top, leaf = chain(ann, 2)
    after = outcome(ann.state, [top], Replica("bob", schema=OUTLINE).state)
    after.fields["place"][top] = ((9, "bob", 1, (leaf, "V")),), ()

    assert tree_of(ann).nesting_fault(after, lambda id: True) == "cycle"
    assert fault_of_moving(ann, leaf, "stop") is None


def test_a_move_is_too_deep_by_the_entities_that_count(ann):
    *_, last_but_one, last = chain(ann, MAX_TREE_DEPTH)
    top, leaf = chain(ann, 2)

    assert fault_of_moving(ann, top, last_but_one) is None
    assert fault_of_moving(ann, top, last) == "too deep"
    assert fault_of_moving(ann, top, last, counts=lambda id: id != leaf) is None
