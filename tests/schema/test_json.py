"""A schema as a file."""

import copy
import json

import pytest

from dotboard.schema import KANBAN, OPEN, RETRO, Allow, Field, Kind, Ref, Schema, SchemaError, Text
from dotboard.schema.builtin import read_schema
from tests.crdt.planner import PLANNER


@pytest.mark.parametrize("schema", [RETRO, OPEN, KANBAN, PLANNER], ids=lambda schema: schema.name)
def test_a_schema_comes_back_equal(schema):
    for text in (schema.to_json(), schema.to_json().encode("utf-16")):
        read = Schema.from_json(text)

        assert (read, hash(read), read.data) == (schema, hash(schema), schema.data)
    assert read_schema(read.data) == schema


def test_a_file_may_leave_out_what_has_a_default_and_give_one_name_for_a_list():
    text = """{"name": "notes", "allow": [{"verb": "create", "kinds": "note"}], "kinds": {"note":
        {"fields": {"text": {"shape": {"type": "text", "max_len": 9}},
                    "after": {"shape": {"type": "ref", "kinds": "note"}, "default": null}}}}}"""
    fields = {"text": Field(Text(9)), "after": Field(Ref("note"), default=None)}

    read = Schema.from_json(text)

    assert read == Schema("notes", {"note": Kind(fields)}, allow=[Allow("create", "note")])
    assert json.loads(read.to_json())["version"] == 1


def test_no_rules_at_all_differs_from_an_empty_list_of_rules():
    closed = Schema("planner", PLANNER.kinds, allow=[])

    assert Schema.from_json(closed.to_json()).allow == ()
    assert Schema.from_json(PLANNER.to_json()).allow is None


GONE = object()
DATA = json.loads(KANBAN.to_json())
TITLE = ("kinds", "card", "fields", "title")
AT_TITLE = "kind 'card': field 'title': "


def changed(path, value):
    holder = data = copy.deepcopy(DATA)
    for key in path[:-1]:
        holder = holder[key]
    if value is GONE:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return json.dumps(data)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 2, "the schema is of version 2, and this dotboard reads 1"),
        (["version"], True, "the schema is of version unknown"),
        (["name"], GONE, "the key 'name' is missing"),
        (["rules"], [], "the key 'rules' is not one of: name, kinds, phases, allow, limits"),
        (["kinds"], [], "kinds must be a JSON object, not list"),
        (["kinds", "card"], 7, "kind 'card': it must be a JSON object, not int"),
        (["kinds", "card", "fields"], GONE, "kind 'card': the key 'fields' is missing"),
        ([*TITLE, "shape"], "text", f"{AT_TITLE}its shape must be a JSON object, not str"),
        ([*TITLE, "shape", "type"], "float", f"{AT_TITLE}the type of its shape must be one of"),
        ([*TITLE, "shape", "max_len"], GONE, f"{AT_TITLE}the key 'max_len' is missing"),
        ([*TITLE, "shape", "max_len"], 5.5, f"{AT_TITLE}max_len must be an integer"),
        ([*TITLE, "shape", "pattern"], "a+", f"{AT_TITLE}the key 'pattern' is not one of: max_len"),
        (["allow", 1, "verb"], GONE, "rule 2: the key 'verb' is missing"),
        (["allow"], "all", "allow must be a list, not str"),
        (["limits", 0], [], "limit 1: it must be a JSON object, not list"),
    ],
)
def test_a_fault_in_a_file_is_located(path, value, message):
    with pytest.raises(SchemaError) as caught:
        Schema.from_json(changed(path, value))

    assert str(caught.value).startswith(message)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not sound JSON"),
        (b"\xff", "not sound JSON"),
        ("[" * 100_000, "not sound JSON"),
        ("[]", "a schema must be a JSON object, not list"),
        ('{"kinds": {"card": 1, "card": 2}}', "'card' is given twice"),
        (" " * (2**20 + 1), "65,536 bytes of JSON at most"),
    ],
    ids=range(6),
)
def test_what_is_no_schema_is_told_so(text, cause):
    with pytest.raises(SchemaError, match=cause):
        Schema.from_json(text)


def paths(node, path=()):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield (*path, key)
            yield from paths(node[key], (*path, key))


def test_any_part_replaced_gives_a_schema_that_can_be_stored_or_a_schema_error():
    taken, refusals = 0, []
    for path in paths(DATA):
        for odd in (GONE, None, True, 1.5, "\ud800", [], [[]], {"a": {}}):
            try:
                schema = Schema.from_json(changed(path, odd))
            except SchemaError as error:
                refusals.append(str(error).encode())
            else:
                taken += 1
                assert Schema.from_json(schema.to_json().encode()) == schema

    assert taken
    assert max(map(len, refusals)) < 300


def test_data_given_in_place_of_a_file_s_text_is_told_so():
    with pytest.raises(SchemaError, match="takes the text of a file, not dict"):
        Schema.from_json(RETRO.data)
