"""A creation may set only the fields that its user could write, or that its rule lists."""

import pytest

from dotboard.crdt import ops
from dotboard.schema import Allow, Field, Flag, Kind, Schema, Text
from tests.sync.table import Table

CARD = Kind(
    {
        "title": Field(Text(99)),
        "serial": Field(Text(9), default="", fixed=True),
        "note": Field(Text(99), default=""),
        "approved": Field(Flag(), default=False),
    }
)
WRITE_NOTE = Allow("write", "card", fields=["note"], own=True)


def board_with(*allow, role="participant"):
    schema = Schema("cards", kinds={"card": CARD}, phases=["open", "review"], allow=allow)
    return Table(schema=schema, mode="custom").seat("ann", role)


def card(**values):
    return ops.Create("card", {"title": "Ship it", **values})


def test_a_field_that_the_user_may_not_write_is_refused_with_the_rule_that_would_allow_it():
    ann = board_with(Allow("create", "card"), WRITE_NOTE)

    assert not ann.can(card(approved=True))
    assert ann.tries(card(approved=True)) == "forbidden"
    [rejection] = ann.rejections.values()
    assert 'Allow("create", "card", fields=["approved"])' in rejection.message


@pytest.mark.parametrize("values", [{}, {"serial": "7"}, {"note": "soon"}, {"approved": False}])
def test_required_fixed_writable_and_default_values_are_taken(values):
    assert board_with(Allow("create", "card"), WRITE_NOTE).tries(card(**values)) == "ack"


def test_a_field_that_may_be_written_only_in_another_phase_is_refused():
    review = Allow("write", "card", fields=["approved"], phases=["review"])

    assert board_with(Allow("create", "card"), review).tries(card(approved=True)) == "wrong_phase"


def test_a_rule_to_create_may_list_more_fields():
    ann = board_with(Allow("create", "card", fields=["approved"]))

    assert ann.tries(card(approved=True)) == "ack"
    assert ann.tries(card(note="soon")) == "forbidden"


def test_a_facilitator_sets_any_field():
    fay = board_with(Allow("create", "card"), role="facilitator")

    assert fay.tries(card(approved=True)) == "ack"


@pytest.mark.parametrize("has_group", [False, True])
def test_a_client_and_the_server_agree_on_a_stickers_group(table, ann, has_group):
    group = table.owner.makes("group", place=ann.place("stop")) if has_group else None
    sticker = ops.Create("sticker", {"text": "Hi", "place": ann.place("stop"), "group": group})

    assert ann.can(sticker) == (ann.tries(sticker) == "ack") == (not has_group)
