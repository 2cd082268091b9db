"""The spec's §1.4 says what the built-in schemas do, and the wire carries all that they take."""

import re

import pytest

import dotboard.schema
from dotboard.crdt import Replica, ops
from dotboard.crdt.fields.base import REQUIRED
from dotboard.crdt.retro.parts import writing
from dotboard.crdt.schema.parts import CUSTOM_FIELD
from dotboard.protocol.types import parse_state
from dotboard.schema import KANBAN, RETRO, Field, Kind
from dotboard.schema.builtin import BUILT_IN
from tests.crdt.planner import PLANNER
from tests.gate.spec import section, tables

KINDS, FIELDS = tables(section("1.4"))


def evaluated(cell):
    return eval(cell, dict(vars(dotboard.schema)))


def rows_of(table, schema):
    return [row for row in table if {schema.name, "all"} & set(row["Types"].split(", "))]


def documented_field(row):
    default = REQUIRED if row["Default"] in ("required", "") else evaluated(row["Default"])
    merge, *fixed = row["Merge"].split(", ")
    return Field(evaluated(row["Shape"]), merge=merge, default=default, fixed=fixed == ["fixed"])


@pytest.mark.parametrize("schema", BUILT_IN.values(), ids=BUILT_IN)
def test_the_tables_give_the_kinds_of_each_built_in_type(schema):
    fields = {}
    for row in rows_of(FIELDS, schema):
        fields.setdefault(row["Kind"], {})[row["Field"]] = documented_field(row)
    traits = {
        row["Kind"]: {
            "votable": row["Votable"] == "yes",
            "private": row["Private"] == f"in a {schema.name}",
            "inside": row["Inside"] or None,
        }
        for row in rows_of(KINDS, schema)
    }

    assert {name: Kind(fields[name], **traits.pop(name, {})) for name in fields} == schema.kinds
    assert not traits


@pytest.mark.parametrize("schema", [RETRO, KANBAN], ids=lambda schema: schema.name)
def test_each_row_names_the_operation_that_a_write_to_its_field_is_seen_as(schema):
    for row in rows_of(FIELDS, schema):
        params = writing(schema, row["Kind"], "ann:1", row["Field"], None)
        seen_as = "Splice" if row["Merge"] == "characters" else type(params).__name__
        if row["Shape"].startswith("SetOf"):
            seen_as = "Add, Remove"

        assert row["Seen as"] == ("" if "fixed" in row["Merge"] else seen_as)


def test_a_custom_field_has_the_limits_that_the_spec_gives():
    [text] = re.findall(r"a\s+string\s+of\s+up\s+to\s+([\d,]+)", section("1.4"))
    [items] = re.findall(r"a\s+tuple\s+of\s+up\s+to\s+(\d+)", section("1.4"))
    ann = Replica("ann")
    action = ann.do(ops.CreateAction("x")).id

    for unit, most in (("x", int(text.replace(",", ""))), ((1,), int(items))):
        ann.do(ops.SetField(action, "x.a", unit * most))
        with pytest.raises(ValueError, match="at most"):
            ann.do(ops.SetField(action, "x.a", unit * (most + 1)))


LAST = 2**53 - 1
SCALARS = [
    *(None, True, False, 0, 1, -1, 1.0, b"a", [], {}),
    *(LAST, LAST + 1, -LAST, -LAST - 1),
    *("", " ", "a", "a\n", "\n", "a\0", "\0a", "\ud800", "é\udfff", "\ud7ff\ue000", "٣", "\u212a"),
    *(unit * (limit + over) for unit in "a😀" for over in (0, 1) for limit in (32, 100, 200, 1000)),
    *("😀" * 100_000, "a" * 100_001, "V" * 1024, "V" * 1025, "V0", "0V", "S"),
    *("red", "Red", "red\n", "redd", "#00ffAA", "#00ffA", "#00ffAAA", "#00ffAG", "x#000000"),
    *("a:1", "a:0", "a:01", "a:", ":1", "a:1\n", "a:٣", "a:1:1", f"a:{LAST}", f"a:{LAST + 1}"),
]
VALUES = [
    *SCALARS,
    *((scalar,) for scalar in SCALARS),
    *((scalar, other) for scalar in SCALARS for other in ("V", 0)),
    *(("stop", scalar) for scalar in SCALARS),
    *((), ((),), ["stop", "V"], ("stop", "V", "V"), (1,) * 16, (1,) * 17),
]
EVERY_SHAPE = [
    *(field for kind in PLANNER.kinds.values() for field in kind.fields.values()),
    Field(dotboard.schema.Text(100_000)),
    Field(dotboard.schema.Integer(-LAST, LAST)),
    CUSTOM_FIELD,
]


@pytest.mark.parametrize("field", EVERY_SHAPE, ids=lambda field: type(field.shape).__name__)
def test_the_wire_carries_unchanged_every_value_that_a_field_takes(field):
    taken = [value for value in VALUES if field.fault(value) is None]

    for value in taken:
        fields = {"any": {"a:1": (((1, "a", 1, value),), ())}}
        assert repr(parse_state(({}, fields, {}, {})).fields) == repr(fields)
    assert 0 < len(taken) < len(VALUES)
