"""An unsound schema is refused, with the place of the fault and its cause."""

import pytest

from dotboard import DotboardError
from dotboard.schema import (
    Allow,
    AtMost,
    Choice,
    Field,
    Flag,
    Integer,
    Kind,
    Place,
    Point,
    Ref,
    Schema,
    SchemaError,
    Text,
)

FLAG = Field(Flag(), default=False)
CARD = Kind({"on": FLAG})
PLACED = Kind({"at": Field(Place())})


def refused(name="board", kinds=None, **parts):
    with pytest.raises(SchemaError) as caught:
        Schema(name, {"card": CARD} if kinds is None else kinds, **parts)
    assert isinstance(caught.value, DotboardError)
    assert isinstance(caught.value, ValueError)
    return str(caught.value)


def numbered(count, part):
    return {f"n{number}": part for number in range(count)}


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        (Text(5), "it must be a Field, not Text"),
        (Field(Text), "its shape must be such as Text(200) or Flag()"),
        (Field(Text(0)), "max_len must be an integer from 1 to 100,000"),
        (Field(Text(100_001)), "max_len must be an integer from 1 to 100,000"),
        (Field(Integer(0.5, 2)), "min must be an integer"),
        (Field(Integer(3, 2)), "max must be an integer from 3 to"),
        (Field(Integer(0, 2**53)), "max must be an integer from 0 to 9,007,199,254,740,991"),
        (Field(Choice("SML")), "options must be a list of strings"),
        (Field(Choice([])), "options must be distinct"),
        (Field(Choice(["S", "S"])), "options must be distinct"),
        (Field(Choice(["x" * 201])), "an option must be at most 200 characters"),
        (Field(Choice(list(numbered(201, None)))), "options may have 200 entries at most"),
        (Field(Ref()), "it must list at least one kind"),
        (Field(Ref("crad")), "there is no kind 'crad': take one of card"),
        (Field(Ref(["card"])), "a kind is named by one string, not list"),
        (Field(Ref("card"), default="a:1"), "the default of a reference can only be None"),
        (Field(Flag(), merge="first"), "there is no merge 'first': take one of latest, variants"),
        (Field(Place(), merge="variants"), "a Place cannot keep variants"),
        (Field(Flag(), fixed=1), "fixed must be True or False"),
        (Field(Flag(), default=0), "its default must be True or False"),
        (Field(Point(), default=[0, 0]), "its default must be a tuple of two integers"),
        (Field(Choice(["S"]), default="M"), "its default must be one of S"),
    ],
)
def test_a_fault_of_a_field_names_the_kind_and_the_field(field, cause):
    message = refused(kinds={"card": Kind({"size": field})})

    assert message.startswith(f"kind 'card': field 'size': {cause}")


def inside(*holders, merge="latest", **fields):
    return Kind({"of": Field(Ref(*holders), merge=merge), **fields}, inside="of")


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ({"on": FLAG}, "it must be a Kind, not dict"),
        (Kind({}), "it needs at least one field"),
        (Kind([FLAG]), "it needs at least one field, by name"),
        (Kind(numbered(33, FLAG)), "a kind may have 32 fields at most"),
        (Kind({"x.size": FLAG}), "the name of a field is a letter and up to 31 of"),
        (Kind({"deleted": FLAG}), "a field cannot be named 'deleted', which is reserved"),
        (Kind({"user": FLAG}), "a field cannot be named 'user', which is reserved"),
        (Kind({"on": FLAG}, votable="yes"), "votable must be True or False"),
        (Kind({"on": FLAG}, private=None), "private must be True or False"),
        (Kind({"on": FLAG}, private=True), "a private kind needs a second phase"),
        (Kind(numbered(2, Field(Place()))), "a kind may have one Place at most"),
        (Kind({"on": FLAG}, inside="on"), "there is no reference to be inside of named 'on'"),
        (inside("lane", merge="variants"), "what it is inside of cannot keep variants"),
        (inside("lane", "card"), "it is inside 'card', which cannot be inside anything itself"),
        (inside("lane", at=Field(Place())), "it has a Place, so 'lane' needs one"),
    ],
)
def test_a_fault_of_a_kind_names_the_kind(kind, cause):
    message = refused(kinds={"card": kind, "lane": CARD}, phases=["only"])

    assert message.startswith(f"kind 'card': {cause}")


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (Allow("edit", "card"), "there is no verb 'edit': take one of create, write, delete, vote"),
        (Allow("write", []), "it must list at least one kind"),
        (Allow("write", "crad"), "there is no kind 'crad': take one of card"),
        (Allow("write", "card", own="yes"), "own must be True or False"),
        (Allow("write", "card", strict=1), "strict must be True or False"),
        (Allow("write", "card", phases="work"), "there is no phase 'work': there are none"),
        (Allow("write", "card", phases=[]), "it must list at least one phase"),
        (Allow("delete", "card", fields="on"), "only a rule to create or write can list fields"),
        (Allow("write", "card", fields="of"), "there is no field 'of': take one of on, x.*"),
        (Allow("write", "card", fields="deleted"), "there is no field 'deleted'"),
        (Allow("write", "card", fields=7), "it must list at least one field"),
        (Allow("vote", "card"), "kind 'card' is not votable"),
    ],
)
def test_a_fault_of_a_rule_gives_its_number(rule, cause):
    assert refused(allow=[Allow("create", "card"), rule]).startswith(f"rule 2: {cause}")


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        (AtMost(-1, "card"), "n must be an integer from 0"),
        (AtMost(1, "crad"), "there is no kind 'crad'"),
        (AtMost(1, "card", column="to do"), "column must be a column id"),
        (AtMost(1, "card", column="todo"), "kind 'card' has no Place"),
        (AtMost(1, "card", per="of"), "per, of kind 'card': there is no field 'of': take one of"),
        (AtMost(1, "card", message="x" * 201), "message must be at most 200 characters"),
    ],
)
def test_a_fault_of_a_limit_gives_its_number(limit, cause):
    assert refused(limits=[limit]).startswith(f"limit 1: {cause}")


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"name": "my board"}, "the name of a schema is a letter and up to 31 of"),
        ({"name": "a" * 33}, "the name of a schema"),
        ({"kinds": {}}, "kinds must map at least one name to its Kind"),
        ({"kinds": [CARD]}, "kinds must map at least one name to its Kind"),
        ({"kinds": numbered(33, CARD)}, "a schema may have 32 kinds at most"),
        ({"kinds": {"vote": CARD}}, "a kind cannot be named 'vote', which is reserved"),
        ({"kinds": {"a": Kind({"on": Field(Ref("a"))}), 7: CARD}}, "the name of a kind"),
        ({"phases": "draft"}, "phases must be a list of strings"),
        ({"phases": ["to do"]}, "the name of a phase"),
        ({"phases": ["a", "a"]}, "two phases have one name"),
        ({"phases": list(numbered(33, None))}, "phases may have 32 entries at most"),
        ({"allow": Allow("write", "card")}, "allow must be a list of Allow"),
        ({"allow": [Allow("write", "card")] * 201}, "allow may have 200 entries at most"),
        ({"limits": None}, "limits must be a list of AtMost"),
        ({"limits": [AtMost(1, "card")] * 33}, "limits may have 32 entries at most"),
        (
            {"kinds": {"card": Kind({"on": Field(Text(100_000), default="x" * 66_000)})}},
            "a schema may be 65,536 bytes of JSON at most",
        ),
    ],
)
def test_a_fault_of_the_whole_is_named(parts, cause):
    assert refused(**parts).startswith(cause)


def test_a_schema_may_reach_every_limit_of_number():
    schema = Schema(
        "a" * 32,
        {**numbered(31, PLACED), "card": Kind(numbered(32, FLAG))},
        phases=list(numbered(32, None)),
        allow=[Allow("write", "card", fields=["n0", "x.*", "x.size"])] * 200,
        limits=[AtMost(0, "n0", column="todo", per=["user", "at"], message="Full")] * 32,
    )

    assert Schema.from_json(schema.to_json()) == schema
