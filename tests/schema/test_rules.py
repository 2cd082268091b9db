"""Roles and conditions: how they are declared, and what they say of an entity."""

from dataclasses import replace
from datetime import date

import pytest

from dotboard.crdt import Replica, ops
from dotboard.crdt.conditions import holds
from dotboard.crdt.doc import Doc
from dotboard.crdt.upgrading import check_upgrade
from dotboard.schema import (
    Allow,
    AtMost,
    Counter,
    Date,
    Field,
    Flag,
    Kind,
    Number,
    Place,
    Point,
    Ref,
    Schema,
    SchemaError,
    SetOf,
    Text,
    User,
)

KINDS = {
    "card": Kind(
        {
            "title": Field(Text(50), merge="variants", default=""),
            "notes": Field(Text(50), merge="characters"),
            "code": Field(Text(50), default=None),
            "secret": Field(Flag(), default=False),
            "due": Field(Date(), default=None),
            "size": Field(Number(0, 9), default=1),
            "at": Field(Point(), default=(0, 0)),
            "likes": Field(Counter()),
            "lead": Field(User()),
            "members": Field(SetOf(User())),
        }
    ),
    "step": Kind(
        {
            "card": Field(Ref("card"), default=None),
            "also": Field(SetOf(Ref("card"))),
            "place": Field(Place("card", columns=True)),
            "code": Field(Flag(), default=False),
        }
    ),
}


def schema_with(*rules, roles=("member",)):
    return Schema("team", KINDS, phases=["plan", "do"], allow=rules, roles=roles)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (
            Allow("read", "card", roles="boss"),
            "there is no role 'boss': take one of owner, .*member",
        ),
        (Allow("read", "card", roles=[]), "it must list at least one role"),
        (Allow("write", "card", roles="viewer"), "a viewer changes nothing"),
        (Allow("read", "card", phases="do"), "a rule to read cannot list phases"),
        (Allow("read", "card", fields="title"), "only a rule to create or write can list fields"),
        (Allow("read", "card", when={}), "when must map at least one field"),
        (Allow("read", "card", when="secret"), "when must map at least one field"),
        (Allow("read", "card", when=dict.fromkeys("abcdefghi")), "8 fields at most"),
        (Allow("read", "card", when={1: 1}), "when 1: it must name one field"),
        (Allow("read", "card", when={"hot": True}), "kind 'card': there is no field 'hot'"),
        (Allow("read", ["card", "step"], when={"secret": True}), "'step': there is no field"),
        (Allow("read", ["card", "step"], when={"code": None}), "the same in each kind"),
        (Allow("read", "card", when={"secret": 1}), "when 'secret': its value must be True or"),
        (Allow("read", "card", when={"secret": None}), "its value must be True or False"),
        (Allow("read", "card", when={"due": "soon"}), "when 'due': its value must be"),
        (Allow("read", "card", when={"title": ""}), "merges as variants has no single value"),
        (Allow("read", "card", when={"notes": ""}), "merges as characters has no single value"),
        (Allow("read", "card", when={"likes": 0}), "cannot test a counter, set or place"),
        (Allow("read", "step", when={"place": "todo"}), "cannot test a counter, set or place"),
        (Allow("read", "step", when={"code.secret": True}), "there is no reference 'code'"),
        (Allow("read", "step", when={".code": True}), "there is no reference ''"),
        (Allow("read", "step", when={"card.hot": True}), "'card': there is no field 'hot'"),
        (Allow("read", "step", when={"also.secret": True}), "also can have several targets"),
        (Allow("read", "step", when={"card.a.b": True}), "one reference at most"),
        (Allow("write", "step", when={"card.code": "x"}), "cannot test typed text"),
        (Allow("read", "card", listed_in="code"), "listed_in 'code': the field must be a User"),
        (Allow("read", "card", listed_in="title"), "the field must be a User"),
        (Allow("read", "card", listed_in="notes"), "the field must be a User"),
        (Allow("read", "card", listed_in=["lead"]), "it must name one field"),
    ],
)
def test_an_unsound_rule_is_refused_with_its_cause(rule, cause):
    with pytest.raises(SchemaError, match=f"^rule 1: .*{cause}"):
        schema_with(rule)


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ("member", "roles must be a list of strings"),
        (["viewer"], "a role cannot be named 'viewer'"),
        (["a b"], "the name of a role is"),
        (["a", "a"], "two roles have one name"),
        ([f"r{n}" for n in range(17)], "16 entries at most"),
    ],
)
def test_unsound_roles_are_refused(roles, cause):
    with pytest.raises(SchemaError, match=cause):
        schema_with(roles=roles)


@pytest.mark.parametrize("kind", ["card", "remark"])
def test_no_limit_counts_by_a_text_that_some_may_not_read(kind):
    remark = Kind({"on": Field(Ref("card", on_delete="cascade")), "code": Field(Text(50))})
    unique = Schema("team", KINDS | {"remark": remark}, limits=[AtMost(1, kind, per="code")])
    replace(unique, allow=[Allow("read", "step", when={"code": True})])

    with pytest.raises(SchemaError, match=r"^limit 1: per cannot list code: not everybody"):
        replace(unique, allow=[Allow("read", "card", when={"secret": False})])


def test_roles_and_conditions_survive_json():
    when = {"due": date(2027, 3, 1), "size": 2.0, "at": [1, 2], "code": None}
    schema = schema_with(Allow("read", "card", roles="member", when=when, listed_in="lead"))

    assert schema.data["roles"] == ("member",)
    assert schema.data["allow"][0]["when"] == when | {"due": "2027-03-01", "at": (1, 2)}
    assert Schema.from_json(schema.to_json()) == schema


def test_an_upgrade_may_add_a_role_and_not_remove_one():
    old = schema_with()
    check_upgrade(old, replace(old, roles=["guest", "member"], allow=[Allow("read", "card")]))
    with pytest.raises(SchemaError, match="role 'member' cannot be removed"):
        check_upgrade(old, replace(old, roles=[]))


def test_leaders_need_a_rule_only_where_one_is_strict():
    schema = schema_with(Allow("read", "card", own=True), Allow("write", "card", strict=True))

    assert schema.restricted_kinds == {"card"}
    assert schema.is_exempt("member", "read", "step")
    assert not schema.is_exempt("member", "read", "card")
    assert schema.is_exempt("owner", "read", "card")
    assert not schema.is_exempt("owner", "write", "card")
    assert [r for r in schema.all_roles if not schema.allow[1].is_for(r)] == ["viewer", "member"]


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"when": {"secret": False, "size": 1.0}}, "plain"),
        ({"when": {"due": "2027-03-01", "deleted": False}}, "secret"),
        ({"listed_in": "members"}, "secret"),
        ({"listed_in": "lead"}, "plain"),
        ({"listed_in": "lead", "when": {"secret": True}}, None),
    ],
)
def test_conditions_test_an_entity_and_the_target_of_a_reference(conditions, expected):
    ann = Replica("ann", schema=schema_with())
    secret = {"secret": True, "due": date(2027, 3, 1), "members": ["bob", "eve"]}
    cards = {
        "plain": ann.do(ops.Create("card", {"lead": "bob"})).id,
        "secret": ann.do(ops.Create("card", secret)).id,
    }
    steps = {
        name: ann.do(ops.Create("step", {"card": id, "place": ann.place(id or "todo")})).id
        for name, id in (cards | {"loose": None}).items()
    }
    doc = Doc(ann.state, schema_with())

    def passing(rule, ids, find=None):
        schema_with(rule)
        return [name for name, id in ids.items() if holds(rule, doc, id, "bob", find)]

    wanted = [expected] if expected else []
    assert passing(Allow("read", "card", **conditions), cards) == wanted
    for way in ("card", "place"):
        when = {f"{way}.{name}": value for name, value in conditions.get("when", {}).items()}
        listed_in = f"{way}.{conditions['listed_in']}" if "listed_in" in conditions else None
        rule = Allow("read", "step", when=when or None, listed_in=listed_in)
        assert passing(rule, steps) == wanted
        assert passing(rule, steps, find=lambda id: None) == []


def test_a_role_of_ones_own_has_only_what_a_rule_gives_it_by_name():
    write = Allow("write", "card", roles="member", when={"secret": False}, listed_in="lead")
    schema = schema_with(write, Allow("create", "card"), roles=["member", "guest"])

    assert write.paths == ("secret", "lead")
    assert [role for role in schema.all_roles if write.is_for(role)] == ["member"]
    assert [role for role in schema.all_roles if schema.is_read_only(role)] == ["viewer", "guest"]
    assert schema.role_fault("guest") is None
    assert schema.role_fault("boss").endswith("participant, viewer, member, guest")


def test_a_type_without_rules_lets_no_role_of_its_own_change_anything():
    schema = Schema("team", KINDS, roles=["guest"])

    exempt = [role for role in schema.all_roles if schema.is_exempt(role, "write", "card")]

    assert exempt == ["owner", "facilitator", "participant"]
