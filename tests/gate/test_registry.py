"""Walks the registry and names what an operation lacks, by the `crdt-op` checklist."""

import inspect
import re
from dataclasses import dataclass, is_dataclass
from typing import get_args

import pytest

from dotboard.crdt import Clock, InvalidOperation, State, compact, materialize, merge, ops
from dotboard.crdt.fields import CUSTOM, FIELDS
from dotboard.crdt.ops._recognize import recognize
from dotboard.crdt.performing import OPERATIONS, perform
from dotboard.protocol import ProtocolError, decode_state, encode_state
from dotboard.sim.actions import ACTIONS
from dotboard.sync import undo
from dotboard.sync.permissions import PERMISSIONS
from dotboard.testing.strategies import GENERATORS
from tests.browser.vectors import operations_used
from tests.crdt.samples import SAMPLES, opened
from tests.gate.spec import ROOT, field_table, read, rows, section

BOARD = opened().state
CLOCK = Clock("ann", 99, 99)
PERMISSIONS_PAGE = read("docs/security/permissions.md")


def missing(operation, samples):
    """What `operation` lacks, given params of it that are valid on the sample board."""
    name, function = operation.__name__, OPERATIONS[operation]
    deltas = [perform(BOARD, params, CLOCK) for params in samples]
    fields = {CUSTOM.name if f.startswith(CUSTOM.name) else f for d in deltas for f in d.fields}
    needs = {
        "its samples in tests/crdt/samples.py": samples,
        "its row in §1.4 of the consistency model": fields <= field_table().keys(),
        "its row in §1.6 of the consistency model": has_row(section("1.6"), name),
        "its schema and limits in crdt/fields.py": (
            fields <= {*FIELDS, CUSTOM.name} and all(map(can_be_sent, deltas))
        ),
        "a file of its own in crdt/ops": is_alone(operation, function),
        "its names in crdt/ops/__init__.py": {name, function.__name__} <= set(ops.__all__),
        "its place in ops.Params": operation in get_args(ops.Params),
        "its case in crdt/ops/_recognize.py": all(map(is_recognized, samples, deltas)),
        "its generator in testing/strategies.py": operation in GENERATORS,
        "its rule in sync/permissions.py": (
            operation in PERMISSIONS and set(map(kind_of, deltas)) <= PERMISSIONS[operation].keys()
        ),
        "its row in docs/security/permissions.md": has_row(PERMISSIONS_PAGE, name),
        "its case in sync/undo.py": all(map(can_be_undone, deltas)),
        "its two rows in web/static/client/operations.js": browser_knows(name),
        "a conformance vector in tests/browser": operation in operations_used(),
        "its action in sim/actions.py": operation in ACTIONS,
    }
    return [need for need, met in needs.items() if not met]


def has_row(markdown, name):
    return any(re.search(rf"`{name}[`(]", cell) for row in rows(markdown) for cell in row)


def is_alone(operation, function):
    module = operation.__module__
    together = [other for other in OPERATIONS if other.__module__ == module]
    return (
        together == [operation]
        and module == function.__module__ == f"{ops.__name__}.{function.__name__}"
        and list(inspect.signature(function).parameters) == ["state", "params", "clock"]
        and is_dataclass(operation)
    )


def can_be_sent(delta):
    try:
        return decode_state(encode_state(delta)) == delta
    except ProtocolError:
        return False


def is_recognized(params, delta):
    try:
        return recognize(delta).params == params
    except InvalidOperation:
        return False


def kind_of(delta):
    """The kind of entity that a delta makes or changes; None for a vote."""
    entities = {**BOARD.entities, **delta.entities}
    return next((entities[id][0] for registers in delta.fields.values() for id in registers), None)


def can_be_undone(delta):
    def shown(state):
        view = materialize(state)
        return view._replace(trash={}, votes=sorted(view.votes.values()))

    def mine(dot):
        return True

    after = compact(merge(BOARD, delta))
    try:
        params = undo.reverse(undo.step_of(CLOCK.dot, delta, BOARD, mine), after, mine)
        back = perform(after, params, Clock("ann", 100, 100))
    except ValueError:
        return False
    return shown(merge(after, back)) == shown(BOARD)


def browser_knows(name):
    source = read("packages/web/static/client/operations.js")
    tables = re.findall(r"^export const (?:ops|OPERATIONS) = \{$(.*?)^\};", source, re.M | re.S)
    return [f"\n  {name}: " in table for table in tables] == [True, True]


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.__name__)
def test_an_operation_has_all_that_the_checklist_asks(operation):
    lacks = missing(operation, [params for params in SAMPLES if type(params) is operation])

    assert not lacks, f"{operation.__name__} lacks:\n  " + "\n  ".join(lacks)


def test_every_file_of_an_operation_is_in_the_registry():
    files = {path.stem for path in (ROOT / "packages/crdt/ops").glob("[!_]*.py")}

    assert files == {function.__name__ for function in OPERATIONS.values()}


def test_an_operation_that_is_only_registered_is_told_all_that_it_lacks(monkeypatch):
    @dataclass(frozen=True)
    class Resize:
        id: str

    def resize(state, params, clock):
        sizes = {params.id: (((clock.lamport, clock.actor, clock.counter, 1.5),), ())}
        return State({}, {"size": sizes})

    monkeypatch.setitem(OPERATIONS, Resize, resize)

    assert len(missing(Resize, [Resize("ann:1")])) == 14
    assert "its samples in tests/crdt/samples.py" in missing(Resize, [])
