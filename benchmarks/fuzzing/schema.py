"""`Schema.from_json`. A schema that is let in must survive storage, and give a board that works."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from dotboard.crdt import InvalidOperation, Replica, materialize
from dotboard.crdt.upgrading import check_upgrade
from dotboard.protocol.packing import pack, unpack
from dotboard.schema import AtMost, Schema, SchemaError
from dotboard.schema.builtin import BUILT_IN, mode_of
from tests.crdt import planner, samples

_LIMITED = replace(planner.PLANNER, limits=[AtMost(2, "task", column="todo", per="size")])
_SCHEMAS = [*BUILT_IN.values(), _LIMITED]


def seeds() -> list[Any]:
    return [json.loads(schema.to_json()) for schema in _SCHEMAS]


def check(data: bytes) -> None:
    try:
        schema = Schema.from_json(data)
    except SchemaError as error:
        pack(str(error))
        return
    assert Schema.from_json(schema.to_json().encode()) == schema
    assert Schema.from_data(unpack(pack(schema.data))) == schema
    check_upgrade(schema, schema)
    assert mode_of(schema) in ("custom", schema.name)

    board = planner if "task" in schema.kinds else samples
    replica = Replica("cy", board.opened().state, schema=schema)
    replica.view()
    for params in board.SAMPLES:
        with suppress(InvalidOperation):
            replica.do(params)
    assert replica.view() == materialize(replica.state, schema=schema)
