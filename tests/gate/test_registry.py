"""Walks the registry and names what an operation lacks, by the `crdt-op` checklist."""

import inspect
import re
from dataclasses import dataclass, is_dataclass
from typing import get_args

import pytest

from dotboard.crdt import Clock, InvalidOperation, State, materialize, merge, ops
from dotboard.crdt.doc import Doc
from dotboard.crdt.operation import check_operation, read_operation
from dotboard.crdt.operations.base import OPERATIONS
from dotboard.crdt.performing import perform
from dotboard.crdt.retro.parts import params_of
from dotboard.protocol import ProtocolError, decode_state, encode_state
from dotboard.schema import RETRO
from dotboard.sim.generators import operations as simulated
from dotboard.sync.client import undo
from dotboard.testing.generators import generators
from tests.browser.vectors import operations_used
from tests.crdt.samples import SAMPLES, opened
from tests.gate.spec import ROOT, rows, section

BOARD = opened().state
CLOCK = Clock("ann", 99, 99)


def missing(operation, samples):
    """What `operation` lacks, given params of it that are valid on the sample board."""
    name, function = operation.__name__, OPERATIONS[operation]
    deltas = [perform(BOARD, params, CLOCK) for params in samples]
    needs = {
        "its samples in tests/crdt/samples.py": samples,
        "its row in §1.6 of the consistency model": has_row(section("1.6"), name),
        "values that the wire carries": all(map(can_be_sent, deltas)),
        "a file of its own in crdt/operations": is_alone(operation, function),
        "its names in crdt/ops.py": {name, function.__name__} <= set(ops.__all__),
        "its place in ops.Params": operation in get_args(ops.Params),
        "a delta that crdt/operation.py reads back, for rules and hooks": all(
            map(is_read_back, deltas)
        ),
        "its generator in testing/generators.py": operation in generators(RETRO),
        "its case in sync/client/undo.py": all(map(can_be_undone, deltas)),
        "a conformance vector in tests/browser": operation in operations_used(),
        "its row in sim/generators/operations.py": operation in simulated.OPERATIONS,
    }
    return [need for need, met in needs.items() if not met]


def has_row(markdown, name):
    return any(re.search(rf"`{name}[`(]", cell) for row in rows(markdown) for cell in row)


def is_alone(operation, function):
    module = operation.__module__
    together = [other for other in OPERATIONS if other.__module__ == module]
    return (
        together == [operation]
        and module == function.__module__
        and module.endswith(f".operations.{function.__name__}")
        and list(inspect.signature(function).parameters) == ["state", "params", "clock"]
        and is_dataclass(operation)
    )


def can_be_sent(delta):
    try:
        return decode_state(encode_state(delta)) == delta
    except ProtocolError:
        return False


def shown(state):
    view = materialize(state)
    return view.entities, sorted(view.votes.values())


def is_read_back(delta):
    try:
        operation = read_operation(delta)
        check_operation(operation, BOARD.entities.get, RETRO)
        again = perform(BOARD, params_of(operation, RETRO, Doc(BOARD, RETRO).kind_of), CLOCK)
    except InvalidOperation:
        return False
    return materialize(merge(BOARD, again)) == materialize(merge(BOARD, delta))


def can_be_undone(delta):
    def mine(dot):
        return True

    doc = Doc(BOARD, RETRO)
    step = undo.step_of(read_operation(delta), doc, mine)
    doc.join(delta)
    reversal = undo.reverse(step, doc, mine)
    for counter, params in enumerate(reversal, 100):
        doc.join(perform(doc.state, params, doc.clock("ann", counter)))
    return bool(reversal) and shown(doc.state) == shown(BOARD)


# A splice reads back without its start, and has its own undo: see tests/sync/client. A retro has no
# counter and no set: see tests/crdt/fields/test_additive.py.
APART = ops.Splice, ops.Add, ops.Remove, ops.Increment


@pytest.mark.parametrize(
    "operation", [cls for cls in OPERATIONS if cls not in APART], ids=lambda cls: cls.__name__
)
def test_an_operation_has_all_that_the_checklist_asks(operation):
    lacks = missing(operation, [params for params in SAMPLES if type(params) is operation])

    assert not lacks, f"{operation.__name__} lacks:\n  " + "\n  ".join(lacks)


def test_every_file_of_an_operation_is_in_the_registry():
    files = {path.stem for path in (ROOT / "packages/crdt").glob("**/operations/[!_]*.py")} - {
        "base"
    }

    assert files == {function.__name__ for function in OPERATIONS.values()}


def test_an_operation_that_is_only_registered_is_told_all_that_it_lacks(monkeypatch):
    @dataclass(frozen=True)
    class Resize:
        id: str

    def resize(state, params, clock):
        sizes = {params.id: (((clock.lamport, clock.actor, clock.counter, 1.5),), ())}
        return State({}, {"size": sizes})

    monkeypatch.setitem(OPERATIONS, Resize, resize)

    assert len(missing(Resize, [Resize("ann:1")])) == 10
    assert "its samples in tests/crdt/samples.py" in missing(Resize, [])
