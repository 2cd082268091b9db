"""Who has removed which characters of a text, and what a splice may say of that."""

import pytest

from dotboard.crdt import InvalidOperation, State
from dotboard.crdt.doc import Doc
from dotboard.crdt.fugue.removals import Removals
from dotboard.crdt.fugue.value import FOR_GOOD, glued_stretches
from dotboard.crdt.operation import check_operation, read_operation
from tests.crdt.notebook import BLANK, NOTEBOOK, PAGE, Typist

# Of Ann's characters, 1 is gone for good, Bob has removed 2 to 4, and Cy has removed 4 too.
REMOVALS = Removals(
    [("ann", 1, 1, 1, FOR_GOOD), ("ann", 2, 3, 3, "bob"), ("ann", 4, 1, 1, "cy")], []
)


def test_a_remover_frees_only_what_nobody_else_has_removed():
    assert set(REMOVALS.removers) == {FOR_GOOD, "bob", "cy"}
    assert list(REMOVALS.freed_by("bob", [("ann", 1, 4)])) == [("ann", 2, 2)]
    assert REMOVALS.not_for_good([("ann", 1, 4)]) == [("ann", 2, 3)]


def test_a_removal_of_a_lower_level_would_not_count():
    assert REMOVALS.would_take(("ann", 2, 1, 4, "bob"))
    assert not REMOVALS.would_take(("ann", 2, 1, 2, "bob"))


def test_stretches_are_glued_where_their_ids_go_on():
    apart = [("ann", 3, 1, "c"), ("ann", 5, 1, "e"), ("ann", 1, 2, "ab")]

    assert glued_stretches(apart) == (("ann", 1, 3, "abc"), ("ann", 5, 1, "e"))


def test_characters_are_read_in_the_order_of_their_places():
    ann = Typist("ann")
    ann.splice(0, 0, "cd"), ann.splice(0, 0, "ab")
    text = Doc(ann.state, NOTEBOOK).text(PAGE, "body")

    assert text.in_reading_order([("ann", 1, 1, "c"), ("ann", 4, 1, "b")]) == "bc"
    assert text.in_reading_order([]) == ""


def check(removal, kept=()):
    text = (), (removal,), (("bob", 1),), kept
    operation = read_operation(State(fields={"~body": {PAGE: text}}))
    check_operation(operation, BLANK.entities.get, NOTEBOOK)


def test_a_splice_removes_only_in_its_own_name():
    check(("ann", 1, 1, 1, "bob"))

    with pytest.raises(InvalidOperation, match="only its own actor's removals"):
        check(("ann", 1, 1, 1, "cy"))


def test_a_splice_holds_the_characters_that_it_brings_back():
    check(("ann", 1, 1, 2, "bob"), (("ann", 1, 1, "a"),))

    with pytest.raises(InvalidOperation, match="just the characters that it brings back"):
        check(("ann", 1, 1, 2, "bob"))
