"""A server reads the operation out of a delta, and takes no delta that an operation didn't make."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Clock, InvalidOperation, State, merge, ops
from dotboard.crdt.ops._recognize import recognize
from dotboard.crdt.performing import perform
from tests.crdt.samples import GROUP, SAMPLES, STICKER, VOTE, opened
from tests.properties import arbitrary
from tests.properties.budget import fixed_histories

BOARD = opened().state
CLOCK = Clock("cy", 3, 9)


def made(params, clock=CLOCK):
    return perform(BOARD, params, clock)


def write(field, entries, covered=(), id=STICKER):
    return State({}, {field: {id: (entries, covered)}})


def test_every_operation_is_read_back_with_its_params_and_its_clock():
    for history in fixed_histories():
        for step in history.steps:
            operation = recognize(step.delta)

            assert repr(operation.params) == repr(step.params)
            assert operation.clock.dot == step.clock.dot
            assert operation.clock.lamport == (step.clock.lamport if step.delta.fields else 1)


@pytest.mark.parametrize(
    ("params", "subject", "field", "supersedes"),
    [
        (ops.CreateAction("x"), "cy:3", None, ()),
        (ops.EditText(STICKER, "x"), STICKER, "text", (("ann", 1),)),
        (ops.SetField(GROUP, "x.a", 1), GROUP, "x.a", ()),
        (ops.Vote(STICKER), "cy:3", None, ()),
        (ops.Unvote(VOTE), VOTE, None, ()),
    ],
)
def test_an_operation_says_what_it_is_about(params, subject, field, supersedes):
    read = recognize(made(params))

    assert (read.subject, read.field, read.supersedes) == (subject, field, supersedes)


def test_no_two_operations_pass_for_one():
    for first in SAMPLES:
        for second in SAMPLES:
            with pytest.raises(InvalidOperation, match="the delta is not"):
                recognize(merge(made(first), made(second, Clock("cy", 4, 10))))


ENTRY = (9, "cy", 3, "x")
CREATION = made(ops.CreateSticker("x", ("stop", "V")))


def creation(**fields):
    changed = {**CREATION.fields, **fields}
    return CREATION._replace(fields={name: held for name, held in changed.items() if held})


FORGERIES = {
    "nothing": State(),
    "a cover with no write": write("text", (), (("ann", 1),)),
    "a cover of its own actor": write("text", (ENTRY,), (("cy", 99),)),
    "65 covers": write("text", (ENTRY,), tuple((f"u{n:02}", 1) for n in range(65))),
    "a field that nobody knows": write("secret", (ENTRY,)),
    "a value of another field's shape": write("color", (ENTRY,)),
    "deleted as a number": write("deleted", ((9, "cy", 3, 1),)),
    "a sticker in itself": write("group", ((9, "cy", 3, STICKER),)),
    "an entity with no fields": CREATION._replace(fields={}),
    "a creation with no colour": creation(color=None),
    "a creation in the trash": creation(deleted={"cy:3": (((9, "cy", 3, True),), ())}),
    "a creation that writes to another": creation(text={STICKER: ((ENTRY,), ())}),
    "a creation under another's dot": creation(text={"cy:3": (((9, "ann", 3, "x"),), ())}),
    "a creation with two stamps": creation(text={"cy:3": (((99, "cy", 3, "x"),), ())}),
    "a creation that covers": creation(text={"cy:3": ((ENTRY,), (("ann", 99),))}),
    "a vote with a write": merge(made(ops.Vote(STICKER)), write("text", (ENTRY,))),
    "an unvote with a write": merge(made(ops.Unvote(VOTE)), write("text", (ENTRY,))),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_forged_delta_is_refused(forgery):
    with pytest.raises(InvalidOperation):
        recognize(FORGERIES[forgery])


def test_a_near_miss_is_told_which_operation_it_resembles():
    with pytest.raises(InvalidOperation, match=r"^the delta is not what CreateSticker makes$"):
        recognize(FORGERIES["a creation that covers"])
    with pytest.raises(InvalidOperation, match=r"^the delta is not that of one operation$"):
        recognize(State())


def test_a_bad_value_is_refused_with_its_own_cause():
    with pytest.raises(InvalidOperation, match="title must be at most 200"):
        recognize(write("title", ((9, "cy", 3, "x" * 201),)))
    with pytest.raises(InvalidOperation, match="integers from 1"):
        recognize(write("title", ((0, "cy", 3, "x"),)))


@given(st.lists(arbitrary.deltas, min_size=5, max_size=5))
def test_whatever_is_recognized_has_one_dot_and_writes_at_most_one_register(deltas):
    for delta in [*deltas, *map(merge, deltas, deltas[1:])]:
        try:
            operation = recognize(delta)
        except InvalidOperation:
            continue
        actor, counter, lamport = operation.clock
        if operation.field:
            [(entries, covered)] = delta.fields[operation.field].values()
            assert delta == write(operation.field, entries, covered, operation.subject)
            assert [entry[:3] for entry in entries] == [(lamport, actor, counter)]
            assert actor not in dict(covered)
        else:
            known = State(dict.fromkeys(arbitrary.IDS, ("sticker", 1)), {}, delta.tombstones)
            assert perform(known, operation.params, operation.clock) == delta
