"""A host brings its own hooks, users and board id."""

import asyncio
from collections import Counter

import pytest

from dotboard.crdt import ops
from dotboard.protocol import Settings, commands
from dotboard.server import Deny, Identity, TryLater
from dotboard.sim import replay, simulate

TEAM = [
    Identity("17", name="Ida", claims={"plan": "free"}),
    Identity("owner", "owner", claims={"plan": "paid"}),
    Identity("17", name="Ida", claims={"plan": "free"}),
    Identity("19", "viewer", "x" * 200, claims={"plan": "free"}),
]


@pytest.mark.parametrize("profile", ["host", "reveal"])
async def test_an_async_hook_is_awaited_with_the_hosts_own_users_and_board(profile, tmp_path):
    asked = Counter()

    async def authorize(identity, board_id, params):
        await asyncio.sleep(0)
        asked[identity.user, identity.name, identity.claims["plan"], board_id] += 1
        if asked.total() % 7 == 0 and profile == "host":
            raise TryLater
        return identity.claims["plan"] == "paid" or not isinstance(params, ops.Delete)

    host = {"authorize": authorize, "identities": TEAM, "board_id": "sprint-12"}
    report = simulate(1, ops=100, profile=profile, **host)

    assert report.ok, report.violation
    assert report.accepted > 0 < report.counters["all_verdicts"]
    assert {("17", "Ida", "free", "sprint-12"), ("owner", None, "paid", "sprint-12")} <= set(asked)
    asked.clear()
    report.save(tmp_path / "run.json")
    assert replay(tmp_path / "run.json", **host) == report


def test_a_rule_of_validate_holds_under_races():
    def validate(context, params):
        view = context.view
        if isinstance(params, ops.CreateAction) and len(view.actions) + len(view.deleted) >= 3:
            raise Deny("Three actions are enough")
        return not isinstance(params, commands.Grant)

    def at_most_three(view):
        return len(view.actions) <= 3

    given = {"ops": 150, "settings": Settings(mode="open"), "shrink": False}
    report = simulate(2, validate=validate, invariant=at_most_three, **given)

    assert report.ok, report.violation
    assert report.counters["validate_refused"] > 0
    assert simulate(2, invariant=at_most_three, **given).violation.checker == "invariant"


def raises(*given):
    raise KeyError("team")


async def raises_later(*given):
    raises()


def never_answers(*given):
    raise TryLater


@pytest.mark.parametrize(
    ("hook", "function", "message"),
    [
        ("authorize", raises, "authorize raised KeyError: 'team', about Create"),
        ("authorize", raises_later, "authorize raised KeyError: 'team', about Create"),
        ("authorize", never_answers, "authorize still raises TryLater"),
        ("validate", raises, "validate raised KeyError: 'team', about "),
        ("validate", never_answers, "validate raised TryLater"),
        ("validate", lambda *given: raises_later(), "validate raised TypeError: it must not be"),
    ],
)
def test_a_hook_that_fails_fails_the_run(hook, function, message):
    checker, said = simulate(0, ops=10, shrink=False, **{hook: function}).violation

    assert checker == "hook"
    assert said.startswith(message)
