"""What each operation does, and what it refuses."""

import dataclasses

import pytest

from dotboard import DotboardError
from dotboard.crdt import Action, Clock, Group, InvalidOperation, State, Sticker, ops
from tests.crdt.samples import ACTION, GROUP, OTHER, SAMPLES, STICKER, VOTE, opened

PLACE = ("stop", "V")


def test_what_is_made_shows_its_params_and_the_defaults(ann):
    sticker = ann.do(ops.CreateSticker("Slow", PLACE)).id
    group = ann.do(ops.CreateGroup("Tools", PLACE)).id
    action = ann.do(ops.CreateAction("Cache")).id

    view = ann.view()
    assert view.stickers == {
        "ann:1": Sticker(sticker, "Slow", ("Slow",), "yellow", "stop", None, 0, PLACE, {})
    }
    assert view.groups == {"ann:2": Group(group, "Tools", ("Tools",), "stop", (), 0, PLACE, {})}
    assert view.actions == {
        "ann:3": Action(action, "Cache", ("Cache",), None, False, (3, "ann"), {})
    }


@pytest.mark.parametrize(
    ("params", "shows"),
    [
        (ops.CreateSticker("x", PLACE, "red"), lambda v: v.stickers["ann:7"].color == "red"),
        (ops.CreateAction("x", "Bob"), lambda v: v.actions["ann:7"].assignee == "Bob"),
        (ops.EditText(STICKER, ""), lambda v: v.stickers[STICKER].variants == ("",)),
        (ops.EditText(ACTION, "New"), lambda v: v.actions[ACTION].text == "New"),
        (ops.RenameGroup(GROUP, "New"), lambda v: v.groups[GROUP].title == "New"),
        (ops.SetColor(STICKER, "#00ffAA"), lambda v: v.stickers[STICKER].color == "#00ffAA"),
        (ops.Move(GROUP, ("new", "a")), lambda v: v.stickers[OTHER].column == "new"),
        (ops.SetGroup(STICKER, GROUP), lambda v: v.groups[GROUP].votes == 1),
        (ops.SetGroup(OTHER, None), lambda v: v.groups[GROUP].stickers == ()),
        (ops.Delete(ACTION), lambda v: list(v.trash) == [ACTION] and not v.actions),
        (ops.Restore(STICKER), lambda v: STICKER in v.stickers and not v.trash),
        (ops.Assign(ACTION, "Cy"), lambda v: v.actions[ACTION].assignee == "Cy"),
        (ops.SetDone(ACTION, True), lambda v: v.actions[ACTION].done is True),
        (ops.Vote(GROUP), lambda v: v.votes == {VOTE: STICKER, "ann:7": GROUP}),
        (ops.Vote(GROUP), lambda v: v.groups[GROUP].votes == 1),
        (
            ops.SetField(ACTION, "x.due", "May"),
            lambda v: v.actions[ACTION].fields["x.due"] == "May",
        ),
        (ops.Unvote(VOTE), lambda v: v.stickers[STICKER].votes == 0),
        (ops.SetField(GROUP, "x.at", (1, -2)), lambda v: v.groups[GROUP].fields["x.at"] == (1, -2)),
    ],
)
def test_an_operation_shows_in_the_view(params, shows):
    ann = opened()

    ann.do(params)

    assert shows(ann.view())


def test_a_custom_field_tells_true_from_one_and_none_clears_it(ann, sticker):
    ann.do(ops.SetField(sticker, "x.size", 1))
    ann.do(ops.SetField(sticker, "x.size", True))
    assert ann.view().stickers[sticker].fields["x.size"] is True

    ann.do(ops.SetField(sticker, "x.size", None))
    assert ann.view().stickers[sticker].fields == {}


@pytest.mark.parametrize("text", ["  two\r\nlines\t", "e\u0301 and \u00e9", "😀" * 20_000], ids=len)
def test_text_is_kept_as_given_and_measured_in_code_points(ann, sticker, text):
    ann.do(ops.EditText(sticker, text))

    assert ann.view().stickers[sticker].text == text


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        (ops.CreateSticker("x" * 20_001, PLACE), "text .* at most 20,000 characters, not 20,001"),
        (ops.CreateSticker(b"x", PLACE), "text must be a string, not bytes"),
        (ops.CreateSticker("a\0", PLACE), "text .* NUL"),
        (ops.CreateSticker("\ud83d", PLACE), "text .* lone surrogate"),
        (ops.CreateSticker("x", "stop"), "place must be a tuple of a column id"),
        (ops.CreateSticker("x", ["stop", "V"]), "place must be a tuple"),
        (ops.CreateSticker("x", ("stop", "V", "V")), "place must be a tuple"),
        (ops.CreateSticker("x", ("to do", "V")), "place must be a column id"),
        (ops.CreateSticker("x", ("stop\n", "V")), "place must be a column id"),
        (ops.CreateSticker("x", PLACE, "url(x)"), "color must be .*#rrggbb"),
        (ops.CreateGroup("x" * 201, PLACE), "title .* at most 200"),
        (ops.CreateGroup("x", None), "place must be a tuple"),
        (ops.CreateAction(None), "text must be a string, not NoneType"),
        (ops.CreateAction("x", "x" * 101), "assignee .* at most 100"),
        (ops.EditText("ann:99", "x"), "no sticker or action 'ann:99'"),
        (ops.EditText([STICKER], "x"), "no sticker or action"),
        (ops.EditText(GROUP, "x"), "'ann:2' is of kind group, not sticker or action"),
        (ops.RenameGroup(STICKER, "x"), "kind sticker, not group"),
        (ops.SetColor(GROUP, "red"), "kind group, not sticker"),
        (ops.SetColor(STICKER, "#fff"), "color must be"),
        (ops.SetColor(STICKER, "reddish"), "color must be"),
        (ops.Move(ACTION, PLACE), "kind action"),
        (ops.Move(STICKER, ("stop", "V0")), "place must be an order key"),
        (ops.Move(STICKER, ("stop", "")), "place must be an order key"),
        (ops.Move(STICKER, ("stop", "V" * 1025)), "place must be an order key"),
        (ops.SetGroup(GROUP, GROUP), "kind group, not sticker"),
        (ops.SetGroup(STICKER, OTHER), "kind sticker, not group"),
        (ops.SetGroup(STICKER, ""), "sticker group must be an id"),
        (ops.Delete(VOTE), "no entity 'ann:5'"),
        (ops.Restore(None), "no entity None"),
        (ops.Assign(STICKER, "Bob"), "kind sticker, not action"),
        (ops.SetDone(STICKER, True), "kind sticker, not action"),
        (ops.SetDone(ACTION, 1), "done must be True or False"),
        (ops.Vote(ACTION), "kind action, not sticker or group"),
        (ops.Unvote(STICKER), "no vote 'ann:1'"),
        (ops.Unvote([VOTE]), "no vote"),
        (ops.SetField(STICKER, "text", "x"), "field must be 'x.'"),
        (ops.SetField(STICKER, "x.", 1), "field must be 'x.'"),
        (ops.SetField(STICKER, None, 1), "field must be 'x.'"),
        (ops.SetField(STICKER, "x." + "a" * 63, 1), "field must be 'x.'"),
        (ops.SetField(STICKER, "x.a", 1.5), "x.a must be None, a boolean"),
        (ops.SetField(STICKER, "x.a", -(2**53)), "integer below 2\\^53"),
        (ops.SetField(STICKER, "x.a", ((),)), "flat tuple"),
        (ops.SetField(STICKER, "x.a", (0,) * 17), "at most 16 items, not 17"),
        (ops.SetField(STICKER, "x.a", (1, "x" * 1001)), "at most 1,000 characters"),
        ({"op": "delete"}, "dict is not an operation"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_bad_params_are_refused_with_their_cause_and_change_nothing(params, cause):
    ann = opened()
    before = ann.state

    with pytest.raises(InvalidOperation, match=cause) as caught:
        ann.do(params)

    assert isinstance(caught.value, DotboardError)
    assert isinstance(caught.value, ValueError)
    assert len(str(caught.value)) < 200
    assert ann.state == before
    assert ann.do(ops.Vote(STICKER)).id == "ann:7"


@pytest.mark.parametrize("params", SAMPLES, ids=lambda params: type(params).__name__)
def test_params_are_frozen_and_junk_in_any_of_them_is_refused(params):
    ann = opened()
    for field in dataclasses.fields(params):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(params, field.name, None)
        for junk in (1.5, b"x", [], {}, object(), "\0" * 9_999):
            if junk == {} and field.name == "values":
                continue  # an action needs none
            with pytest.raises(InvalidOperation, match=r"^.{10,200}$"):
                ann.do(dataclasses.replace(params, **{field.name: junk}))


@pytest.mark.parametrize("params", SAMPLES, ids=lambda params: type(params).__name__)
def test_params_hold_their_fields_and_nothing_else(params):
    with pytest.raises(AttributeError):
        object.__setattr__(params, "note", "would never reach the other replicas")


def test_a_vote_and_its_unvote_carry_no_lamport():
    state = opened().state

    for lamport in (1, 99):
        clock = Clock("cy", 1, lamport)
        assert ops.vote(state, ops.Vote(STICKER), clock) == State(votes={"cy:1": STICKER})
        assert ops.unvote(state, ops.Unvote(VOTE), clock) == State(tombstones={VOTE: ("cy:1",)})
