import json
from typing import get_args

import pytest

from dotboard.crdt import ops
from dotboard.protocol import ProtocolError
from dotboard.server.http.operation_body import body_model, read_operations_body


def read(*operations):
    return read_operations_body(json.dumps({"ops": operations}).encode())


def test_the_canonical_content_that_stored_idempotency_keys_are_made_from_stays_the_same():
    body = '{"ops":[ {"text":"é","op":"CreateSticker","place":{"column":"a","after":null}} ]}'

    assert read_operations_body(body.encode()).content == (
        b'{"ops": [{"op": "CreateSticker", "place": {"after": null, "column": "a"},'
        b' "text": "\\u00e9"}]}'
    )


def test_an_object_stays_one_among_values_and_a_list_is_a_tuple():
    values = {"place": {"column": "a", "before": "a:2"}, "at": [1, 2]}

    [write] = read({"op": "Write", "id": "a:1", "values": values, "replacing": [[3, 4]]}).operations

    assert write.params == ops.Write(
        "a:1", {"place": {"column": "a", "before": "a:2"}, "at": (1, 2)}
    )
    assert write.replacing == {"a:1": [(3, 4)]}


def test_a_key_beside_the_operations_is_named():
    with pytest.raises(ProtocolError, match="atomically is not known: the keys are ops, atomic"):
        read_operations_body(b'{"ops": [{"op": "Delete", "id": "a:1"}], "atomically": true}')


def test_too_many_parts_are_refused_as_too_large():
    with pytest.raises(ProtocolError, match=r"ops\[0\].parts may hold \d+ operations") as raised:
        read({"op": "Together", "parts": [{"op": "Delete", "id": "a:1"}] * 5_000})

    assert raised.value.reason == "too_large"


def test_the_models_describe_every_operation_as_json_schema():
    described = body_model().model_json_schema()["$defs"]

    assert described.keys() == {cls.__name__ for cls in get_args(ops.Params)} | {"RequestedPlace"}
    assert described["CreateSticker"]["required"] == ["op", "text", "place"]
    assert described["CreateSticker"]["properties"]["text"]["type"] == "string"
    assert described["CreateSticker"]["properties"]["place"] == {"$ref": "#/$defs/RequestedPlace"}
