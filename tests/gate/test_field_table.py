"""The field table stands in three forms: the spec's §1.4, the code's, and the wire's schema."""

import ast
import re
from dataclasses import astuple

import pytest

from dotboard.crdt import ops
from dotboard.crdt.fields import CUSTOM, FIELDS
from dotboard.crdt.ops._recognize import recognize
from dotboard.protocol import ProtocolError
from dotboard.protocol.types import parse_state
from tests.crdt.samples import SAMPLES, opened
from tests.gate.spec import field_table

ALL = {**FIELDS, CUSTOM.name: CUSTOM}


def test_the_spec_and_the_code_list_the_same_fields():
    assert sorted(field_table()) == sorted(ALL)


@pytest.mark.parametrize("name", ALL)
def test_a_field_is_as_its_row_says(name):
    row, field = field_table()[name], ALL[name]

    assert tuple(row["Kinds"].split(", ")) == field.kinds
    assert row["Policy"] == field.policy
    assert repr(ast.literal_eval(row["Default"].strip("`"))) == repr(field.default)
    limits = re.findall(r"up to ([\d,]+)", row["Values"])
    assert [int(limit.replace(",", "")) for limit in limits] == numbers(astuple(field.shape))
    assert bool(re.search(r"\bnone\b", row["Values"])) == (field.shape.fault(None) is None)
    assert ("boolean" in row["Values"]) == (field.shape.fault(True) is None)


def numbers(nested):
    if isinstance(nested, tuple):
        return [number for part in nested for number in numbers(part)]
    return [nested] if isinstance(nested, int) else []


def test_each_row_names_the_operations_that_change_its_field():
    writers = {name: set() for name in ALL}
    for params in SAMPLES:
        if field := recognize(opened().do(params).delta).field:
            writers[field if field in FIELDS else CUSTOM.name].add(type(params))

    assert writers == {
        name: {getattr(ops, op) for op in re.findall(r"\w+", row["Changed by"])}
        for name, row in field_table().items()
    }


LAST = 2**53 - 1
SCALARS = [
    *(None, True, False, 0, 1, -1, 1.0, b"a", [], {}),
    *(LAST, LAST + 1, -LAST, -LAST - 1),
    *("", " ", "a", "a\n", "\n", "a\0", "\0a", "\ud800", "é\udfff", "\ud7ff\ue000", "٣", "\u212a"),
    *(unit * (limit + over) for unit in "a😀" for over in (0, 1) for limit in (32, 100, 200, 1000)),
    *("😀" * 20_000, "a" * 20_001, "V" * 1024, "V" * 1025, "V0", "0V"),
    *("red", "Red", "red\n", "redd", "#00ffAA", "#00ffA", "#00ffAAA", "#00ffAG", "x#000000"),
    *("a:1", "a:0", "a:01", "a:", ":1", "a:1\n", "a:٣", "a:1:1", f"a:{LAST}", f"a:{LAST + 1}"),
]
VALUES = [
    *SCALARS,
    *((scalar,) for scalar in SCALARS),
    *((scalar, "V") for scalar in SCALARS),
    *(("stop", scalar) for scalar in SCALARS),
    *((), ((),), ["stop", "V"], ("stop", "V", "V"), (1,) * 16, (1,) * 17),
]


@pytest.mark.parametrize("name", [*FIELDS, "x.size"])
def test_an_operation_and_the_wire_take_the_same_values(name):
    taken = 0
    for value in VALUES:
        fields = {name: {"a:1": (((1, "a", 1, value),), ())}}
        try:
            parsed = repr(parse_state(({}, fields, {}, {})).fields)
        except ProtocolError:
            parsed = None

        sound = FIELDS.get(name, CUSTOM).shape.fault(value) is None
        assert parsed == (repr(fields) if sound else None), ascii(value)[:80]
        taken += sound

    assert 0 < taken < len(VALUES)


def test_an_id_counts_from_one_to_the_last_safe_integer():
    powers = [10**power for power in range(17)]
    near = [n for p in powers for n in (p - 1, p, LAST - p, LAST + p, LAST // p * p - 1)]

    for counter in [*near, *(LAST // p * p for p in powers), LAST]:
        assert (FIELDS["group"].shape.fault(f"a:{counter}") is None) == (1 <= counter <= LAST)
