"""Boards of other types, with a user's own operations and invariant."""

import json
from itertools import chain

import pytest

from dotboard.crdt import merge, ops
from dotboard.protocol import Settings
from dotboard.schema import KANBAN
from dotboard.sim import SimulationError, replay, simulate
from dotboard.sim.profiles import PROFILES
from tests.crdt.outline import OUTLINE
from tests.sim.budget import runs
from tests.sim.schemas import PLANS, SHELVES, random_schema, restricted_schema

TYPES = {
    "kanban": lambda seed: KANBAN,
    "plans": lambda seed: PLANS,
    "outline": lambda seed: OUTLINE,
    "random": random_schema,
}


@pytest.mark.parametrize("type", TYPES)
def test_every_promise_holds_in_each_profile(type):
    reports = [
        simulate(seed, ops=150, profile=profile, schema=TYPES[type](seed), shrink=False)
        for seed, profile in enumerate(PROFILES)
    ]

    assert [(report.seed, report.violation) for report in reports if not report.ok] == []
    assert sum(report.accepted for report in reports) > sum(report.ops for report in reports) / 3
    more = runs("conflicts", TYPES[type](0))  # They are run only until a limit is reached.
    assert any(r.ok and r.counters.get("refused.limit") for r in chain(reports, more))


@pytest.mark.parametrize(("seed", "profile"), list(enumerate(PROFILES)))
def test_every_promise_holds_under_random_roles_and_rules_to_read(seed, profile):
    report = simulate(seed, ops=100, profile=profile, schema=restricted_schema(seed), shrink=False)

    assert report.ok, report.violation


def test_a_columns_limit_counts_what_a_holder_brings_along():
    report = simulate(0, ops=250, profile="conflicts", schema=SHELVES, shrink=False)

    assert report.ok, report.violation
    assert report.counters["refused.limit"] > 0


def test_the_model_agrees_with_the_refusal_of_a_cycle():
    assert any(r.ok and r.counters.get("refused.cycle") for r in runs("conflicts", OUTLINE))


def test_the_mode_of_the_settings_names_a_built_in_type():
    kinds = set()

    def watch(identity, board_id, params):
        kinds.add(getattr(params, "kind", "card"))
        return True

    assert simulate(ops=300, settings=Settings(mode="kanban"), authorize=watch).ok
    assert kinds == set(KANBAN.kinds)


def test_a_trace_carries_its_schema(tmp_path):
    report = simulate(2, ops=80, profile="faults", schema=PLANS)

    report.save(tmp_path / "run.json")

    assert replay(tmp_path / "run.json") == report


def hand_over(state, params, clock):
    card, user = params
    assigned = ops.write(state, ops.Write(card, {"assignee": user}), clock)
    return merge(assigned, ops.write(state, ops.Write(card, {"blocked": False}), clock))


def draw(random, view):
    cards = [entity.id for entity in view.entities.values() if entity.kind == "card"]
    return random.choice(cards), random.choice(["ann", "zoe"])


def zoe_has_no_card(view):
    if any(entity.values.get("assignee") == "zoe" for entity in view.entities.values()):
        raise ValueError("Zoe has a card")


def test_a_users_own_operation_is_done_and_accepted():
    assignees = set()

    def watch(view):
        assignees.update(entity.values.get("assignee") for entity in view.entities.values())

    report = simulate(1, ops=100, schema=KANBAN, operations={hand_over: draw}, invariant=watch)

    assert report.ok, report.violation
    assert report.counters["do.hand_over"] > 10
    assert "zoe" in assignees


def test_an_operation_that_never_finds_its_params_is_reported_as_missed():
    report = simulate(1, ops=30, schema=KANBAN, operations={hand_over: lambda random, view: None})

    assert report.ok
    assert "do.hand_over" in report.missed


def test_a_broken_invariant_shrinks_and_replays(tmp_path):
    own, trace = {"operations": {hand_over: draw}, "invariant": zoe_has_no_card}, tmp_path / "t"
    report = simulate(1, ops=80, schema=KANBAN, **own)
    report.save(trace)

    assert report.violation.checker == "invariant"
    assert "Zoe has a card" in report.violation.message
    assert len(json.loads(trace.read_text())["steps"]) <= 5
    assert replay(trace, **own).violation == report.violation
    with pytest.raises(SimulationError, match="does 'hand_over': pass that"):
        replay(trace)


def test_an_invariant_that_the_hook_enforces_holds_though_clients_try_to_break_it():
    def not_zoe(identity, board_id, params):
        return not (isinstance(params, ops.Write) and params.values.get("assignee") == "zoe")

    own = {"operations": {hand_over: draw}, "invariant": zoe_has_no_card}

    assert simulate(1, ops=100, schema=KANBAN, authorize=not_zoe, **own).ok
