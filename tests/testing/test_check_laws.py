"""`check_laws` as its users meet it: each usual mistake in an operation breaks a named law."""

from itertools import count

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from dotboard import DotboardError
from dotboard.crdt import Clock, InvalidOperation, State, materialize, merge, ops
from dotboard.protocol import decode_state, encode_state
from dotboard.testing.gate import LawViolation, check_laws
from dotboard.testing.history import histories, states
from dotboard.testing.strategies import ids, texts
from tests.crdt.planner import PLANNER

UNSHRUNK = settings(phases=[Phase.generate], max_examples=300)
FEW = settings(max_examples=25)
_ticks = count()


def edit(state, id, text, clock):
    return ops.edit_text(state, ops.EditText(id, text), clock)


def reads_the_time(state, id, clock):
    return edit(state, id, f"at {next(_ticks)}", clock)


def changes_its_state(state, id, clock):
    delta = edit(state, id, "x", clock)
    state.fields["text"][id] = delta.fields["text"][id]
    return delta


def goes_round_the_limits(state, id, clock):
    edit(state, id, "x", clock)
    return State({}, {"text": {id: (((clock.lamport, clock.actor, clock.counter, 1.5),), ())}})


def does_nothing(state, id, clock):
    return State()


def ignores_what_it_saw(state, id, clock):
    return edit(State(state.entities), id, "blind", clock)


def takes_a_second_dot(state, id, clock):
    following = Clock(clock.actor, clock.counter + 1, clock.lamport + 1)
    return merge(edit(state, id, "x", clock), ops.delete(state, ops.Delete(id), following))


def counts_replaced_writes(state, id, clock):
    entries, _ = state.fields.get("text", {}).get(id, ((), ()))
    return edit(state, id, f"revision {len(entries)}", clock)


@pytest.mark.parametrize(
    ("faulty", "law", "says"),
    [
        (reads_the_time, "convergence", "is not pure"),
        (changes_its_state, "convergence", "changed the state that it was given"),
        (goes_round_the_limits, "convergence", "cannot be sent"),
        (does_nothing, "no-loss", "is not in the merged state"),
        (ignores_what_it_saw, "no-loss", "shows the wrong text"),
        (takes_a_second_dot, "no-loss", "wrote under another dot"),
        (counts_replaced_writes, "compact", "another delta on a compacted state"),
    ],
)
def test_a_faulty_operation_breaks_a_law_and_is_named(faulty, law, says):
    with pytest.raises(LawViolation, match=says) as caught:
        check_laws({faulty: ids("sticker")}, settings=UNSHRUNK)

    assert caught.value.law == law
    assert f"does {faulty.__name__} with" in str(caught.value)
    assert "State(" not in "".join(caught.value.__notes__)
    assert isinstance(caught.value, DotboardError)
    assert isinstance(caught.value, AssertionError)


def test_an_operation_may_read_the_view_and_refuse():
    def append(state, params, clock):
        id, suffix = params
        sticker = materialize(state).stickers.get(id)
        if sticker is None:
            raise InvalidOperation("it is not on the board")
        appended.append(suffix)
        return edit(state, id, sticker.text + suffix, clock)

    appended = []

    check_laws({append: st.tuples(ids("sticker"), texts())}, settings=FEW)

    assert appended


def test_an_operation_that_never_ran_does_not_pass():
    def paint(state, id, clock):
        return ops.set_color(state, ops.SetColor(id, "red"), clock)

    with pytest.raises(InvalidOperation, match="paint refused all params"):
        check_laws({paint: ids("action")}, settings=FEW)


def test_an_operation_with_a_misspelt_field_is_told_so():
    def misspelt(state, id, clock):
        return ops.write(state, ops.Write(id, {"nmae": "x"}), clock)

    with pytest.raises(InvalidOperation, match="unchecked: kind task has no field 'nmae'"):
        check_laws({misspelt: ids("task")}, schema=PLANNER, settings=FEW)


def test_an_operation_whose_schema_was_forgotten_is_told_so():
    with pytest.raises(InvalidOperation, match="unchecked: `ids` never found an entity") as caught:
        check_laws({rename: st.tuples(ids("task"), texts())}, settings=FEW)

    assert "type was retro, with kinds sticker, group" in str(caught.value)
    assert "`schema=`" in str(caught.value)


@pytest.mark.parametrize("operations", [[does_nothing], {does_nothing: "x"}, {ids(): does_nothing}])
def test_operations_in_another_form_are_refused(operations):
    with pytest.raises(InvalidOperation, match="must map each function to a strategy"):
        check_laws(operations)


def test_an_operation_that_returns_no_delta_is_named():
    def forgets_to_return(state, params, clock):
        pass

    with pytest.raises(InvalidOperation, match="forgets_to_return must return a State, not None"):
        check_laws({forgets_to_return: st.none()}, settings=UNSHRUNK)


@FEW
@given(states())
def test_generated_states_can_be_stored(state):
    assert decode_state(encode_state(state)) == state


@FEW
@given(histories(schema=PLANNER), states(schema=PLANNER))
def test_histories_and_states_hold_only_the_kinds_of_their_schema(history, state):
    for delta in [*history.deltas, state]:
        assert {kind for kind, _ in delta.entities.values()} <= PLANNER.kinds.keys()


def rename(state, params, clock):
    return ops.write(state, ops.Write(params[0], {"name": params[1]}), clock)


def test_an_operation_on_another_type_keeps_the_laws_and_an_invariant():
    def nothing_dangles(view):
        assert view.schema == PLANNER
        for pin in (entity for entity in view.entities.values() if entity.kind == "pin"):
            assert pin.values["on"] in {**view.entities, **view.deleted}
            pins.append(pin)

    pins, operations = [], {rename: st.tuples(ids("task"), texts())}

    check_laws(operations, schema=PLANNER, invariant=nothing_dangles, settings=FEW)

    assert pins


def test_an_invariant_that_only_a_race_breaks_is_shown_with_the_race():
    def one_name(view):
        if any(len(entity.variants.get("name", ())) > 1 for entity in view.entities.values()):
            raise ValueError("a task has two names")

    with pytest.raises(LawViolation, match=r"^the invariant is broken: .*two names") as caught:
        check_laws({rename: st.tuples(ids("task"), texts())}, schema=PLANNER, invariant=one_name)

    assert caught.value.law == "invariant"
    assert isinstance(caught.value.__cause__, ValueError)
    assert len(caught.value.history.steps) == 3


def test_an_invariant_that_returns_false_does_not_pass():
    with pytest.raises(LawViolation, match="on the empty board, it returned False"):
        check_laws(invariant=lambda view: bool(view.stickers), settings=FEW)


@pytest.mark.parametrize(
    ("field", "value", "says"),
    [
        ("at", "here", "pin at must be a tuple of two integers"),
        ("on", "ann:1", "pin has no field on that can be written"),
        ("size", "S", "pin has no field size"),
    ],
)
def test_a_write_that_the_schema_refuses_is_named(field, value, says):
    def raw(state, id, clock):
        ops.delete(state, ops.Delete(id), clock)  # which refuses an unknown id
        return State({}, {field: {id: (((clock.lamport, *clock[:2], value),), ())}})

    with pytest.raises(LawViolation, match=says):
        check_laws({raw: ids("pin")}, schema=PLANNER, settings=UNSHRUNK)


@pytest.mark.parametrize("argument", ["schema", "invariant"])
def test_a_schema_or_an_invariant_in_another_form_is_refused(argument):
    with pytest.raises(InvalidOperation, match=f"{argument} must be a"):
        check_laws(**{argument: "kanban"})
