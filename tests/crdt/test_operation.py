"""A server reads the operation out of a delta, and takes no delta that an operation didn't make."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Clock, InvalidOperation, State, merge, ops
from dotboard.crdt.doc import Doc
from dotboard.crdt.operation import check_operation, joined, read_operation
from dotboard.crdt.performing import perform
from dotboard.crdt.retro.parts import params_of, parts_of
from dotboard.schema import RETRO, Field, Integer
from tests.crdt.samples import ACTION, GROUP, OTHER, SAMPLES, STICKER, VOTE, opened
from tests.properties import arbitrary
from tests.properties.budget import fixed_histories

BOARD = opened().state
KIND_OF = Doc(BOARD).kind_of
CLOCK = Clock("cy", 3, 9)
PLACE = ("stop", "V")
GENERAL = ops.Create | ops.Write | ops.Together


def made(params, clock=CLOCK):
    return perform(BOARD, params, clock)


def write(field, entries, covered=(), id=STICKER):
    return State({}, {field: {id: (entries, covered)}})


def checked(delta):
    operation = read_operation(delta)
    check_operation(operation, BOARD.entities.get, RETRO)
    return operation


def test_every_named_operation_is_read_back_with_its_params_and_its_clock():
    for history in fixed_histories():
        for step in history.steps:
            operation = read_operation(step.delta)

            assert operation.dot == step.clock.dot
            assert operation.lamport == (step.clock.lamport if step.delta.fields else 1)
            if not isinstance(step.params, GENERAL):
                params = params_of(operation, RETRO, Doc(step.before).kind_of)
                assert repr(params) == repr(step.params)


@pytest.mark.parametrize(
    ("params", "subjects", "parts"),
    [
        (ops.CreateAction("x"), ["cy:3"], [("create", "cy:3", None)]),
        (ops.EditText(STICKER, "x"), [STICKER], [("write", STICKER, "text")]),
        (ops.SetField(GROUP, "x.a", 1), [GROUP], [("write", GROUP, "x.a")]),
        (ops.Restore(GROUP), [GROUP], [("delete", GROUP, "deleted")]),
        (ops.Vote(STICKER), [], [("vote", "cy:3", None)]),
        (ops.Unvote(VOTE), [], [("vote", VOTE, None)]),
    ],
)
def test_an_operation_says_what_it_is_about(params, subjects, parts):
    operation = checked(made(params))

    assert operation.subjects == subjects
    assert [part[:3] for part in parts_of(operation, RETRO, KIND_OF)] == parts


@pytest.mark.parametrize(
    ("params", "seen_as"),
    [
        (ops.Write(STICKER, {"deleted": True}), [ops.Delete(STICKER)]),
        (
            ops.Write(ACTION, {"text": "x", "about": GROUP}),
            [ops.Write(ACTION, {"about": GROUP}), ops.EditText(ACTION, "x")],
        ),
        (
            ops.Create("sticker", {"place": PLACE, "group": GROUP}),
            [ops.CreateSticker("", PLACE), ops.SetGroup("cy:3", GROUP)],
        ),
        (
            ops.Create("comment", {"on": OTHER, "text": "x", "deleted": True, "x.a": 1}),
            [
                ops.Create("comment", {"on": OTHER, "text": "x"}),
                ops.Delete("cy:3"),
                ops.SetField("cy:3", "x.a", 1),
            ],
        ),
        (
            ops.Together([ops.SetColor(OTHER, "red"), ops.Together([ops.Delete(GROUP)])]),
            [ops.Delete(GROUP), ops.SetColor(OTHER, "red")],
        ),
    ],
)
def test_each_part_is_seen_as_the_most_specific_class(params, seen_as):
    assert [part.params for part in parts_of(checked(made(params)), RETRO, KIND_OF)] == seen_as


def test_writes_to_one_entity_are_joined_as_one_write():
    name, size, other = (ops.Write(id, {f: "S"}) for id, f in ["a1", "a2", "b1"])

    assert joined([name]) == name
    assert joined([name, size]) == ops.Write("a", {"1": "S", "2": "S"})
    assert joined([name, other]) == ops.Together([name, other])


@pytest.mark.parametrize(
    "points", [Field(Integer(0, 9)), Field(Integer(0, 9), default=0, fixed=True)]
)
def test_a_sticker_with_a_field_that_only_its_creation_can_give_can_be_made_again(points):
    sticker = RETRO.kinds["sticker"]
    kinds = {**RETRO.kinds, "sticker": replace(sticker, fields={**sticker.fields, "n": points})}
    schema, params = replace(RETRO, kinds=kinds), ops.Create("sticker", {"place": PLACE, "n": 3})
    operation = read_operation(made(params, Clock("cy", 1, 9, schema=schema)))

    assert params_of(operation, schema, KIND_OF) == params
    assert type(parts_of(operation, schema, KIND_OF)[0].params) is ops.CreateSticker


def test_a_write_beside_a_creation_is_checked_too():
    delta = merge(made(ops.CreateAction("x")), write("color", ((9, "cy", 3, "reddish"),)))

    with pytest.raises(InvalidOperation, match="sticker color must be"):
        checked(delta)


def test_no_two_operations_pass_for_one():
    for first in SAMPLES:
        for second in SAMPLES:
            with pytest.raises(InvalidOperation, match="the delta is not"):
                read_operation(merge(made(first), made(second, Clock("cy", 4, 10))))


ENTRY = (9, "cy", 3, "x")
CREATION = made(ops.CreateSticker("x", PLACE))
NOT_ONE = "the delta is not that of one operation"


def creation(**fields):
    changed = {**CREATION.fields, **fields}
    return CREATION._replace(fields={name: held for name, held in changed.items() if held})


FORGERIES = {
    "nothing": (State(), NOT_ONE),
    "a cover with no write": (write("text", (), (("ann", 1),)), NOT_ONE),
    "a cover of its own actor": (write("text", (ENTRY,), (("cy", 99),)), "covers what it cannot"),
    "65 covers": (
        write("text", (ENTRY,), tuple((f"u{n:02}", 1) for n in range(65))),
        "64 entries at most",
    ),
    "501 writes": (
        State({}, {f"x.{n}": {STICKER: ((ENTRY,), ())} for n in range(501)}),
        "500 writes at most",
    ),
    "a field that nobody knows": (write("secret", (ENTRY,)), "sticker has no field 'secret'"),
    "a value of another field's shape": (write("color", (ENTRY,)), "sticker color must be"),
    "a title that is too long": (
        write("title", ((9, "cy", 3, "x" * 201),), id=GROUP),
        "group title must be at most 200",
    ),
    "a lamport of zero": (write("text", ((0, "cy", 3, "x"),)), "integers from 1"),
    "deleted as a number": (write("deleted", ((9, "cy", 3, 1),)), "deleted must be True or False"),
    "a sticker in itself": (write("group", ((9, "cy", 3, STICKER),)), "kind sticker, not group"),
    "an unknown field of nothing": (
        write("secret", (ENTRY,), id="zed:1"),
        "no kind of this board has a field 'secret'",
    ),
    "a write to nothing": (write("text", (ENTRY,), id="zed:1"), "no entity 'zed:1'"),
    "an entity with no fields": (CREATION._replace(fields={}), "sticker place must be given"),
    "an unknown kind": (State({"cy:3": ("card", 9)}), "no kind 'card'"),
    "a creation under another's dot": (
        creation(text={"cy:3": (((9, "ann", 3, "x"),), ())}),
        NOT_ONE,
    ),
    "a creation with two stamps": (creation(text={"cy:3": (((99, "cy", 3, "x"),), ())}), NOT_ONE),
    "a creation that covers": (
        creation(text={"cy:3": ((ENTRY,), (("ann", 99),))}),
        "covers what it cannot",
    ),
    "a vote for an action": (State(votes={"cy:3": ACTION}), "kind action, not sticker or group"),
    "a vote with a write": (merge(made(ops.Vote(STICKER)), write("text", (ENTRY,))), NOT_ONE),
    "an unvote with a write": (merge(made(ops.Unvote(VOTE)), write("text", (ENTRY,))), NOT_ONE),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_forged_delta_is_refused_with_its_cause(forgery):
    delta, cause = FORGERIES[forgery]

    with pytest.raises(InvalidOperation, match=cause):
        checked(delta)


@given(st.lists(arbitrary.deltas, min_size=5, max_size=5))
def test_whatever_is_read_is_all_of_the_delta_and_has_one_dot(deltas):
    for delta in [*deltas, *map(merge, deltas, deltas[1:])]:
        try:
            dot, lamport, _, kind, writes, vote_for, unvote, _ = read_operation(delta)
        except InvalidOperation:
            continue
        actor, counter = dot.split(":")
        rebuilt = State(
            {dot: (kind, lamport)} if kind else {},
            {},
            {dot: vote_for} if vote_for else {},
            {unvote: (dot,)} if unvote else {},
        )
        for id, field, value, covered in writes:
            assert actor not in dict(covered)
            entry = lamport, actor, int(counter), value
            rebuilt = merge(rebuilt, write(field, (entry,), covered, id))
        assert rebuilt == delta
