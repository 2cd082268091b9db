"""A board type's rules, secrets and limits, as the server enforces them."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from dotboard import sync
from dotboard.crdt import Clock, State, ops
from dotboard.protocol import commands
from dotboard.schema import (
    KANBAN,
    RETRO,
    Allow,
    AtMost,
    Field,
    Flag,
    Kind,
    Schema,
    SchemaError,
    Text,
)
from dotboard.store.reading import load_board
from dotboard.sync.log.snapshot import decode_snapshot, encode_snapshot
from tests.sync.table import Table, next_job
from tests.sync.tickets import COLUMNS, TICKETS


@pytest.fixture
def table():
    return Table(schema=TICKETS, columns=COLUMNS)


def card(player, column="todo", title="Ship it"):
    return player.makes("card", title=title, place=player.place(column))


def test_rules_follow_the_field_the_author_and_the_phase(table, ann, bob):
    ticket = card(ann)
    assert ann.tries(ops.Vote(ticket)) == "unknown_target"
    table.enter("work")

    assert bob.tries(ops.Move(ticket, bob.place("done"))) == "ack"
    assert bob.tries(ops.Write(ticket, {"size": "L"})) == "forbidden"
    assert ann.tries(ops.Write(ticket, {"size": "L"})) == "ack"
    assert ann.tries(ops.Delete(ticket)) == "forbidden"
    assert table.owner.tries(ops.Delete(ticket)) == "ack"


def test_a_strict_rule_binds_the_owner():
    table = Table(mode="kanban")
    ann = table.seat("ann")
    comment = ann.makes("comment", on=card(ann), text="Blocked on review")

    assert table.owner.tries(ops.Write(comment, {"text": "All fine"})) == "forbidden"
    assert table.owner.tries(ops.Delete(comment)) == "ack"


def test_a_user_has_one_reaction_for_each_target_and_emoji():
    table = Table(mode="kanban")
    ann, bob = table.seat("ann"), table.seat("bob")
    like = ops.Create("reaction", {"on": card(ann), "emoji": "👍"})

    assert [ann.tries(like), ann.tries(like), bob.tries(like)] == ["ack", "limit", "ack"]


def test_a_value_that_the_schema_does_not_take_is_refused_with_its_kind_and_field(ann):
    ticket = card(ann)
    delta = {}, {"size": {ticket: (((9, "m", 1, "XXL"),), ())}}, {}, {}

    [answer] = ann.say({"type": "op", "dot": "m:1", "delta": delta})

    assert answer["reason"] == "invalid_shape"
    assert answer["message"] == "card size must be one of S, M, L"


def test_a_reference_to_a_hidden_entity_is_hidden_and_revealed_with_it(table, ann, bob):
    ticket = card(ann)
    remark = ann.makes("remark", on=ticket, text="Needs a review")
    assert not bob.has_heard(remark)
    assert ann.private() == {ticket, remark}

    table.enter("work")

    assert [entity.id for entity in bob.view().referring(ticket)] == [remark]
    assert ann.private() == set()


def test_a_reference_to_a_withdrawn_entity_stays_hidden_until_that_is_restored():
    table = Table()
    ann, bob = table.seat("ann"), table.seat("bob")
    sticker = ann.writes("Too harsh")
    comment = ann.makes("comment", on=sticker, text="Harsher still")
    ann.tries(ops.Delete(sticker))
    table.enter("group")
    assert not bob.has_heard("Harsher")

    ann.tries(ops.Restore(sticker))

    assert bob.view().entities.keys() == {sticker, comment}


def test_a_guess_at_a_hidden_target_gets_the_answer_of_a_guess_at_nothing(ann, bob):
    def answer(target, counter):
        state = State({target: ("card", 1)})
        params = ops.Create("remark", {"on": target, "text": "Seen"})
        delta = ops.create(state, params, Clock("m", counter, 9, schema=TICKETS))
        [refusal] = bob.say({"type": "op", "dot": f"m:{counter}", "delta": delta})
        return refusal["reason"], refusal["message"]

    assert answer(card(ann), 1) == answer("nobody:1", 2)


def test_a_limit_binds_everybody_on_create_move_and_restore(table, ann):
    table.enter("work")
    owner, waiting = table.owner, card(ann)
    first, _ = card(ann, "doing"), card(ann, "doing")

    assert owner.tries(ops.Create("card", {"title": "", "place": ("doing", "V")})) == "limit"
    assert owner.tries(ops.Move(waiting, ("doing", "V"))) == "limit"
    assert owner.tries(ops.Move(first, ("doing", "W"))) == "ack"
    swap = ops.Together([ops.Move(waiting, ("doing", "V")), ops.Delete(first)])
    assert owner.tries(swap) == "ack"
    assert owner.tries(ops.Restore(first)) == "limit"
    assert {rejection.message for rejection in owner.rejections.values()} == {"Doing is full"}


def test_a_limit_never_counts_what_the_user_may_not_see(ann, bob):
    card(ann, "doing"), card(ann, "doing")

    card(bob, "doing"), card(bob, "doing")

    assert bob.tries(ops.Create("card", {"title": "", "place": ("doing", "V")})) == "limit"


def test_of_two_processes_that_race_for_a_columns_last_place_one_wins(table, ann):
    table.enter("work")
    bob = table.seat("bob", server=table.start_server())
    card(ann, "doing")
    for player in (ann, bob):
        player.do(ops.Create("card", {"title": "Mine", "place": player.place("doing")}))
        player.speak()
    commits = [next_job(server) for server in table.servers]  # both have decided on one board

    for server, commit in zip(table.servers, commits, strict=True):
        server.finish(table.store.append("b", *commit))
    table.settle()

    assert [rejection.reason for rejection in bob.rejections.values()] == ["limit"]
    assert len(ann.view().columns["doing"]) == len(bob.view().columns["doing"]) == 2


def test_an_operation_of_several_parts_is_refused_whole(table, ann, bob):
    ticket = card(ann)
    table.enter("work")
    before = bob.view()

    assert bob.tries(ops.Write(ticket, {"place": ("done", "V"), "size": "S"})) == "forbidden"

    assert ann.view() == bob.view() == before


def test_the_parts_of_an_operation_are_all_hidden_or_all_public():
    table = Table()
    sticker = table.owner.writes("Still private")
    mixed = ops.Together([ops.CreateAction("Public"), ops.EditText(sticker, "Private")])

    assert table.owner.tries(mixed) == "invalid_shape"


def test_an_operation_of_several_parts_is_one_undo_step(open_table):
    ann = open_table.seat("ann")
    first, second = ann.writes("Slow builds"), ann.writes("Slow tests")
    grouping = [ops.SetGroup(first, ops.NEW), ops.SetGroup(second, ops.NEW)]
    assert ann.tries(ops.Together([ops.CreateGroup("CI", ("stop", "V")), *grouping])) == "ack"

    ann.undo()
    open_table.settle()

    assert [item.id for item in open_table.owner.view().columns["stop"]] == [first, second]


@pytest.mark.parametrize(
    "hide",
    [
        lambda id: ops.Write(id, {"deleted": True}),
        lambda id: ops.Write(id, {"color": "pink", "deleted": True}),
        lambda id: ops.Together([ops.SetColor(id, "pink"), ops.Delete(id)]),
        lambda id: ops.Together([ops.CreateAction("Cover"), ops.Together([ops.Delete(id)])]),
        lambda id: ops.Create("sticker", {"place": ("stop", "V"), "deleted": True}),
    ],
)
def test_a_hook_that_refuses_a_delete_cannot_be_got_round(hide):
    table = Table(lambda _, params: not isinstance(params, ops.Delete), mode="open")
    ann = table.seat("ann")

    assert ann.tries(hide(ann.writes("Keep me"))) == "forbidden"


def test_a_hook_sees_a_general_creation_as_the_named_one_and_a_write():
    seen = []
    table = Table(lambda _, params: not seen.append(params), mode="open")
    group = table.owner.makes("group", place=("stop", "V"))

    id = table.owner.makes("sticker", text="Hi", place=("stop", "W"), group=group)

    assert seen[1:] == [ops.CreateSticker("Hi", ("stop", "W")), ops.SetGroup(id, group)]


def with_blocked(schema):
    old = schema.kinds["card"]
    new = replace(old, fields={**old.fields, "blocked": Field(Flag(), default=False)})
    return replace(schema, kinds={**schema.kinds, "card": new})


def test_an_upgrade_reaches_open_clients_other_processes_and_a_restart(table, ann):
    ticket, newer = card(ann), with_blocked(TICKETS)
    bob = table.seat("bob", server=table.start_server())

    table.server.request(newer)
    table.settle()

    assert ann.events("schema")[-1] == bob.schema == newer
    assert ann.view().entities[ticket].values["blocked"] is False
    assert ann.tries(ops.Write(ticket, {"blocked": True})) == "ack"
    assert load_board(table.store, "b")[0].schema == newer
    assert decode_snapshot(encode_snapshot(table.server.board)).schema == newer


def test_work_done_offline_is_judged_by_the_rules_of_the_upgrade(table, ann):
    ann.cut()
    ann.do(ops.Create("card", {"title": "Typed offline", "place": ("todo", "V")}))
    table.server.request(replace(TICKETS, allow=[Allow("create", "remark")]))
    table.settle()

    ann.connect()
    table.settle()

    [rejection] = ann.rejections.values()
    assert (rejection.reason, rejection.params.values["title"]) == ("forbidden", "Typed offline")


@pytest.mark.parametrize("other", [KANBAN, replace(TICKETS, phases=["work", "draft"])])
def test_an_upgrade_that_takes_something_away_changes_nothing(table, other):
    upgrade = table.server.request(other)
    table.settle()

    assert isinstance(upgrade.error, SchemaError)
    assert len(table.log) == 1


def test_a_phase_must_be_one_of_the_schemas(table):
    assert table.owner.orders(commands.SetPhase(phase="collect")) == "invalid_shape"
    table.enter("work")
    assert table.owner.orders(commands.SetPhase(phase="draft")) == "irreversible_phase"


def test_no_file_of_sync_names_a_phase_or_a_kind():
    # "vote" is also a verb of the rules, and an operation that every board type has.
    names = {*RETRO.kinds, *KANBAN.kinds, *RETRO.phases} - {"vote"}
    pattern = re.compile(f"""["']({"|".join(names)})["']|[Ss]ticker""")

    sources = Path(sync.__file__).parent.glob("*.py")

    assert [path.name for path in sources if pattern.search(path.read_text("utf-8"))] == []


def test_entities_with_no_value_in_a_counted_field_are_not_counted():
    card = Kind({"assignee": Field(Text(20), default=None)})
    schema = Schema("cards", kinds={"card": card}, limits=[AtMost(1, "card", per=["assignee"])])
    ann = Table(schema=schema, mode="custom").seat("ann")

    answers = [
        ann.tries(ops.Create("card", {"assignee": name})) for name in (None, None, "cy", "cy")
    ]

    assert answers == ["ack", "ack", "ack", "limit"]
