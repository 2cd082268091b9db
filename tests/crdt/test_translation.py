"""What an upgrade's step does to states and deltas."""

from datetime import UTC, date, datetime

import pytest

from dotboard.crdt import Replica, materialize, ops
from dotboard.crdt.operation import read_operation
from dotboard.crdt.replica import join_all
from dotboard.crdt.translation import Translation
from dotboard.schema import Date, Field, Integer, Kind, Number, Schema, Time
from tests.crdt.translations import TEXTS, forward, spelt, steps_through, vectors
from tests.sync.versions import V1, V2, V3, V4


def test_it_does_not_matter_whether_deltas_are_merged_before_or_after_an_upgrade():
    for vector in vectors():
        translation, kinds = vector.translation, vector.state.entities
        each = [translation.state(one, lambda id, k=kinds: k[id][0]) for one in vector.deltas]
        merged = join_all(one._replace(votes={}) for one in each)
        whole = translation.state(Replica("dee", vector.state).state)._replace(votes={})

        assert materialize(merged, schema=vector.schema) == materialize(whole, schema=vector.schema)


def test_only_the_votes_on_dropped_entities_go():
    dropped = 0
    for vector in forward():
        new, votes = vector.translation.state(vector.state), vector.state.votes
        assert new.votes == {vote: to for vote, to in votes.items() if to in new.entities}
        dropped += len(votes) - len(new.votes)
    assert dropped


@pytest.mark.parametrize(
    ("shape", "values"),
    [
        (Date(), {"2027-03-01": date(2027, 3, 1)}),
        (Time(), {"2027-03-01 09:30+01:00": datetime(2027, 3, 1, 8, 30, tzinfo=UTC)}),
        (Integer(-9, 9), {"7": 7, " +07\t": 7, "-0": 0}),
        (
            Number(-9, 9),
            {"7": 7.0, " +07\t": 7.0, "-0": 0.0, "1.50": 1.5, ".5e1": 5.0, "5.": 5.0},
        ),
    ],
)
def test_text_that_spells_a_value_converts_by_itself(shape, values):
    vector = spelt(shape)

    cells = materialize(vector.translation.state(vector.state), schema=vector.schema).entities

    shown = {text: cells[f"ann:{n}"].values["value"] for n, text in enumerate(TEXTS, 1)}
    assert {text: value for text, value in shown.items() if value is not None} == values


def test_an_integer_becomes_a_number():
    old, new = (Schema("s", {"k": Kind({"f": Field(one)})}) for one in (Integer(0, 9), Number()))
    made = Replica("ann", schema=old).do(ops.Create("k", {"f": 7}))

    state = Translation(steps_through(old, new)).state(made.delta)

    assert materialize(state, schema=new).entities[made.id].values == {"f": 7.0}


def test_names_are_followed_through_every_step():
    translation = Translation(steps_through(V1, V2, V3, V4))

    assert [translation.kind(name) for name in V1.kinds] == ["task", None]
    assert translation.former_kind("task") == "card"
    keys = "due", "~notes", "+tags", "cover", "deleted"
    assert [translation.key("card", key) for key in keys] == [
        *("due_on", "~body", "+labels", None, "deleted")
    ]


def test_the_parts_of_a_write_to_a_dropped_set_or_counter_name_its_changes():
    replica = Replica("ann", schema=V1)
    card = replica.do(ops.Create("card", {"title": "Ship", "place": ("stop", "V")})).id
    deeds = [ops.Increment(card, "likes", 2), ops.Add(card, "tags", "bug")]

    operation = read_operation(replica.do(ops.Together(deeds)).delta)

    assert [part.params for part in operation.parts(V4, lambda _: "task")] == deeds


def test_a_field_of_the_same_name_in_another_kind_stays():
    replica = Replica("ann", schema=V1)
    values = {"title": "Ship", "place": ("stop", "V"), "due": "2027-03-01"}
    card = replica.do(ops.Create("card", values)).id
    memo = replica.do(ops.Create("memo", {"text": "Ask", "on": card, "due": "soon"})).id

    fields = Translation(steps_through(V1, V2)).state(replica.state).fields

    assert (list(fields["due_on"]), list(fields["due"])) == ([card], [memo])


def test_a_version_that_nobody_knows_has_no_translation():
    steps = steps_through(V1, V2)

    assert Translation.between("unknown", steps, steps) is None
    same = Translation.between(steps[0]["version"], steps, steps)
    assert same.state(state := spelt(Date()).state) is state
