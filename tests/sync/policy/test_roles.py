"""Roles of one's own, and the conditions of rules to change something."""

from dataclasses import replace

import pytest

from dotboard.crdt import ops
from dotboard.protocol import commands
from dotboard.schema import Allow, Field, Flag, Kind, Ref, Schema, SetOf, Text, User
from tests.sync.table import Table

KINDS = {
    "card": Kind(
        {
            "title": Field(Text(99), default=""),
            "locked": Field(Flag(), default=False),
            "lead": Field(User()),
            "members": Field(SetOf(User())),
        },
        votable=True,
    ),
    "note": Kind({"on": Field(Ref("card")), "text": Field(Text(99), default="")}),
}
TEAM = Schema("team", KINDS, roles=["member", "guest"])


def table_with(*allow):
    return Table(schema=replace(TEAM, allow=allow), mode="custom")


def answer(player, params):
    """None for an ack, or else the refusal's message. The client must have foreseen it."""
    foreseen = player.check(params)
    result = player.tries(params)
    message = None if result == "ack" else [*player.rejections.values()][-1].message
    assert message == (foreseen and foreseen.message)
    return message


def test_a_role_of_ones_own_changes_only_what_a_rule_gives_it_by_name():
    table = table_with(Allow("create", "card"), Allow("create", "note", roles="member"))
    pat, meg = table.seat("pat"), table.seat("meg", "member")
    note = ops.Create("note", {"on": pat.makes("card")})

    assert answer(meg, note) is None
    assert answer(meg, ops.Create("card", {})) == (
        'a member may not create a card; Allow("create", "card", roles=["member"]) would allow that'
    )
    assert answer(pat, note).startswith("a participant may not create a note")


def test_the_rule_that_a_refused_deletion_names_is_sound():
    table = table_with(Allow("create", "card"))
    meg, card = table.seat("meg", "member"), table.owner.makes("card")

    assert answer(meg, ops.Delete(card)).endswith(
        '; Allow("delete", "card", roles=["member"]) would allow that'
    )


def test_a_type_without_rules_gives_a_role_of_its_own_nothing():
    table = Table(schema=TEAM, mode="custom")

    assert answer(table.seat("pat"), ops.Create("card", {})) is None
    assert answer(table.seat("meg", "member"), ops.Create("card", {}))


@pytest.mark.parametrize(("field", "value"), [("lead", "meg"), ("members", ["meg"])])
def test_a_listed_user_has_rights_on_that_entity_alone(field, value):
    table = table_with(Allow("write", "card", roles="member", listed_in=field))
    meg = table.seat("meg", "member")
    hers, other = table.owner.makes("card", **{field: value}), table.owner.makes("card")

    assert answer(meg, ops.Write(hers, {"title": "Mine"})) is None
    assert answer(meg, ops.Write(other, {"title": "Mine"})) == (
        f"a member may change the title of a card only if they are in its {field}"
    )


def test_a_condition_is_judged_before_the_operation():
    table = table_with(Allow("write", "card", when={"locked": False}))
    pat, card = table.seat("pat"), table.owner.makes("card")

    assert answer(pat, ops.Write(card, {"locked": True, "title": "Done"})) is None
    assert "only if its locked is false" in answer(pat, ops.Write(card, {"locked": False}))


def test_a_creation_is_judged_on_the_new_entity():
    pat = table_with(Allow("create", "card", fields="lead", listed_in="lead")).seat("pat")

    assert answer(pat, ops.Create("card", {"lead": "pat"})) is None
    assert answer(pat, ops.Create("card", {"lead": "meg"}))


def test_a_first_value_cannot_meet_the_condition_that_would_allow_it():
    pat = table_with(Allow("create", "card"), Allow("write", "card", listed_in="lead")).seat("pat")

    assert "cannot have it set" in answer(pat, ops.Create("card", {"lead": "pat"}))


def test_a_creation_that_its_author_could_not_read_is_refused():
    pat = table_with(
        Allow("create", "card", fields="locked"), Allow("read", "card", when={"locked": False})
    ).seat("pat")

    assert answer(pat, ops.Create("card", {})) is None
    assert "could not read" in answer(pat, ops.Create("card", {"locked": True}))


def test_a_condition_through_a_reference_follows_its_target():
    table = table_with(Allow("create", "note", when={"on.locked": False}, strict=True))
    card = table.owner.makes("card")
    assert answer(table.owner, ops.Create("note", {"on": card})) is None

    table.owner.tries(ops.Write(card, {"locked": True}))

    assert "its on.locked is false" in answer(table.owner, ops.Create("note", {"on": card}))


def test_a_strict_rule_with_roles_leaves_the_leaders_out():
    table = table_with(Allow("delete", "card", roles="member", strict=True))
    card = table.owner.makes("card")

    assert answer(table.owner, ops.Delete(card))
    assert answer(table.seat("meg", "member"), ops.Delete(card)) is None


def test_a_vote_is_judged_on_its_target():
    table = table_with(Allow("vote", "card", roles="guest", when={"locked": False}))
    gus = table.seat("gus", "guest")

    assert answer(gus, ops.Vote(table.owner.makes("card"))) is None
    assert answer(gus, ops.Vote(table.owner.makes("card", locked=True)))


def test_a_facilitator_cannot_invite_to_a_role_that_has_rights_which_they_lack():
    table = table_with(Allow("read", "card", roles="member", strict=True))
    fay = table.seat("fay", "facilitator")

    assert fay.orders(commands.AddInvite(role="guest", digest="a" * 64)) == "ack"
    assert fay.orders(commands.AddInvite(role="member", digest="b" * 64)) == "forbidden"
    assert table.owner.orders(commands.AddInvite(role="member", digest="b" * 64)) == "ack"
