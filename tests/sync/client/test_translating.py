"""Work that was done under an earlier type lands in the right field, or goes back to its writer."""

from dataclasses import replace
from datetime import date

import pytest

from dotboard.crdt import ops
from dotboard.crdt.state import State
from dotboard.schema import Allow, AtMost, Field, Flag, Kind, Place, Ref, Schema, Text
from dotboard.sync.client.outbox import OutboxUpdate
from tests.sync.client.test_recovery import Backup, come_back
from tests.sync.player import Player
from tests.sync.table import Table
from tests.sync.versions import UPGRADES, V1, V2, V3, V4, card_by, changed, notes, upgrade


@pytest.fixture
def table():
    return Table(schema=V1)


@pytest.fixture
def card(ann, bob):
    return card_by(bob)


def values(player, id):
    return player.view().entities[id].values


def given_back(player):
    assert {rejection.reason for rejection in player.rejections.values()} <= {"dropped"}
    return [rejection.params for rejection in player.rejections.values()]


def test_stored_values_show_under_their_new_names(table, ann, bob):
    card = card_by(ann, due=" 2027-03-01 ", priority="high", tags=["bug", "ui"], owner="bob")
    ann.do(ops.Splice(card, "notes", 0, 0, "Call first"))
    ann.do(ops.Increment(card, "likes", 3))
    table.settle()

    assert upgrade(table, *UPGRADES) is None

    assert bob.events("schema") == [V1, V4]
    assert bob.view().entities[card].kind == "task"
    assert values(bob, card) == {
        "name": "Ship it",
        "place": values(ann, card)["place"],
        "due": "new",
        "lead": "bob",
        "due_on": date(2027, 3, 1),
        "priority": 3,
        "body": "Call first",
        "stars": 3,
        "labels": ("defect", "ui"),
    }
    before = bob.view()
    table.restart()
    assert table.seat("cy").view() == before


def test_a_client_that_was_offline_through_three_upgrades_loses_nothing(table, ann, bob, card):
    ann.cut()
    ann.do(ops.Write(card, {"title": "Ship", "due": "2027-03-01", "cover": "A red sky"}))
    ann.do(ops.Write(card, {"priority": "high"}))
    for at, letter in enumerate("Call"):
        ann.do(ops.Splice(card, "notes", at, 0, letter))
        ann.do(ops.Splice(card, "scratch", at, 0, letter.upper()))
    ann.do(ops.Add(card, "tags", "bug"))
    ann.do(ops.Increment(card, "likes", 2))
    new = ann.do(ops.Create("card", {"title": "New", "place": ann.place("stop")})).id
    ann.do(ops.Write(new, {"due": "2028-02-29"}))
    ann.do(ops.Create("memo", {"text": "Ask Bob", "on": card}))
    upgrade(table, *UPGRADES)
    bob.do(ops.Write(card, {"due": "Bob's own", "name": "Shipping"}))
    table.settle()

    come_back(ann)

    assert ann.view() == bob.view()
    assert set(bob.view().entities[card].variants["name"]) == {"Ship", "Shipping"}
    wanted = {"due_on": date(2027, 3, 1), "due": "Bob's own", "priority": 3, "body": "Call"}
    assert (wanted | {"labels": ("defect",), "stars": 2}).items() <= values(bob, card).items()
    assert (values(bob, new)["due_on"], values(bob, new)["priority"]) == (date(2028, 2, 29), 2)
    assert sorted(given_back(ann), key=repr) == [
        ops.Create("memo", {"on": card, "text": "Ask Bob"}),
        ops.Splice(card, "scratch", None, 0, "CALL"),
        ops.Write(card, {"cover": "A red sky"}),
    ]


@pytest.mark.parametrize("dropped_at", range(3))
def test_a_dropped_write_does_not_sink_its_transaction(table, ann, bob, card, dropped_at):
    ann.cut()
    deeds = [ops.Write(card, {"title": "Ship"}), ops.Increment(card, "likes", 1)]
    deeds.insert(dropped_at, ops.Write(card, {"cover": "Sky"}))
    with ann.transaction():
        for deed in deeds:
            ann.do(deed)
    upgrade(table, V2, V3)

    come_back(ann)

    assert (values(bob, card)["title"], values(bob, card)["likes"]) == ("Ship", 1)
    assert given_back(ann) == [ops.Write(card, {"cover": "Sky"})]


def test_work_on_a_dropped_kind_does_not_sink_its_transaction(table, ann, bob, card):
    old = bob.makes("memo", text="Old", on=card)
    ann.cut()
    with ann.transaction():
        new = ann.do(ops.Create("memo", {"text": "New", "on": card})).id
        for memo in (old, new):
            ann.do(ops.Write(memo, {"text": f"About {memo}"}))
        ann.do(ops.Write(card, {"title": "Ship"}))
    upgrade(table, *UPGRADES)

    come_back(ann)

    assert values(bob, card)["name"] == "Ship"
    assert given_back(ann)[1:] == [ops.Write(id, {"text": f"About {id}"}) for id in (old, new)]


def test_the_changes_to_a_dropped_set_or_counter_go_back_as_they_were_made(table, ann, card):
    ann.cut()
    deeds = [ops.Add(card, "tags", "bug"), ops.Increment(card, "likes", 2)]
    for deed in deeds:
        ann.do(deed)
    upgrade(table, changed(V1, "card", tags=None, likes=None), drop=["card.tags", "card.likes"])

    come_back(ann)

    assert given_back(ann) == deeds


def test_text_that_spells_no_date_goes_back_and_a_later_date_lands(table, ann, bob, card):
    ann.cut()
    new = ann.do(ops.Create("card", {"title": "New", "place": ann.place("stop"), "due": "May"})).id
    ann.do(ops.Write(card, {"due": "soon"}))
    ann._actor_ids.start_again()
    ann.do(ops.Write(card, {"due": "2027-03-01"}))
    upgrade(table, V2)

    come_back(ann)

    assert [values(bob, id)["due_on"] for id in (card, new)] == [date(2027, 3, 1), None]
    assert set(map(repr, given_back(ann))) == {
        repr(ops.Write(new, {"due": "May"})),
        repr(ops.Write(card, {"due": "soon"})),
    }


def test_work_whose_answer_was_lost_before_an_upgrade_applies_once(table, ann, bob, card):
    ann.do(ops.Increment(card, "likes", 1))
    ann.speak()
    ann.cut()
    table.settle()
    upgrade(table, *UPGRADES)

    come_back(ann)

    assert (values(ann, card)["stars"], ann.outbox.entries) == (1, {})


def test_work_that_is_in_flight_during_an_upgrade_in_another_process_lands(table, bob, card):
    ann = table.seat("ann", server=table.start_server())
    ann.do(ops.Write(card, {"due": "2027-03-01"}))
    ann.speak()

    upgrade(table, V2, V3)

    assert (values(bob, card)["due_on"], values(bob, card)["due"]) == (date(2027, 3, 1), "new")


def test_swapped_names_are_swapped_once(table, ann, bob, card):
    fields = V1.kinds["card"].fields
    notes, scratch = (replace(fields["notes"], was=was) for was in ("scratch", "notes"))
    swapped = changed(V1, "card", notes=notes, scratch=scratch)
    bob.do(ops.Splice(card, "notes", 0, 0, "A"))
    table.settle()
    ann.cut()
    ann.do(ops.Splice(card, "notes", 1, 0, "B"))

    upgrade(table, swapped, changed(swapped, "card", done=Field(Flag(), default=False)))
    come_back(ann)
    ann.do(ops.Splice(card, "notes", 0, 0, "C"))
    table.settle()

    assert (values(bob, card)["notes"], values(bob, card)["scratch"]) == ("C", "AB")


def test_an_old_default_that_a_late_write_replaces_is_no_variant(table, ann, bob):
    versions = [Field(Text(9), merge="variants", default=text) for text in ("Old", "New")]
    upgrade(table, changed(V1, "card", mood=versions[0]))
    edited, untouched = card_by(bob), card_by(bob)
    ann.cut()
    ann.do(ops.Write(edited, {"mood": "Mine"}))

    upgrade(table, changed(V1, "card", mood=versions[1]))
    come_back(ann)

    ids = edited, untouched, card_by(bob)
    assert [bob.view().entities[id].variants["mood"] for id in ids] == [
        ("Mine",),
        ("Old",),
        ("New",),
    ]


def test_a_late_creation_gets_the_new_default_if_the_rules_forbid_the_old_one():
    old = replace(V1, allow=[Allow("create", "card")])
    table = Table(schema=old)
    ann = table.seat("ann")
    ann.cut()
    card = ann.do(ops.Create("card", {"title": "New", "place": ann.place("stop")})).id
    priority = replace(V1.kinds["card"].fields["priority"], default="low")

    upgrade(table, changed(old, "card", priority=priority))
    come_back(ann)

    assert (values(table.owner, card)["priority"], ann.rejections) == ("low", {})


def test_an_earlier_rejection_gets_the_new_names_too(table, ann, bob, card):
    upgrade(table, replace(V1, allow=[]))
    assert ann.tries(ops.Write(card, {"due": "2027-03-01"})) == "forbidden"

    upgrade(table, V2)

    [rejection] = ann.rejections.values()
    assert rejection.params == ops.Write(card, {"due_on": date(2027, 3, 1)})


def test_undo_does_not_cross_an_upgrade_that_renames(table, ann, card):
    ann.tries(ops.Write(card, {"due": "2027-03-01"}))
    upgrade(table, V2, V3)

    assert ann.undo() is None
    ann.tries(ops.Write(card, {"due": "Later"}))
    ann.undo()
    assert (values(ann, card)["due_on"], values(ann, card)["due"]) == (date(2027, 3, 1), "new")


def test_an_upgrade_that_only_widens_keeps_connections_and_undo(table, ann, card):
    ann.tries(ops.Write(card, {"title": "Ship"}))

    upgrade(table, changed(V1, "card", title=Field(Text(200), merge="variants")))

    assert ann.events("connection") == [True]
    ann.undo()
    assert values(ann, card)["title"] == "Ship it"
    assert ann.tries(ops.Write(card, {"title": "x" * 200})) == "ack"


@pytest.mark.parametrize("version", ["", "made-up"])
def test_an_operation_that_claims_another_version_is_not_decided(table, ann, card, version):
    upgrade(table, V2, V3)
    length, delta = len(table.log), State(fields={"due": {card: (((9, "eve", 1, "x"),), ())}})

    assert ann.say({"type": "op", "dot": "eve:1", "delta": delta, "version": version}) == []

    assert (ann.closing["reason"], len(table.log)) == ("unavailable", length)


def test_late_work_is_judged_by_todays_rules_limits_and_readers():
    def schema(card, secret, was=(), limits=()):
        fields = {"title": Field(Text(9)), "place": Field(Place())}
        fields[secret] = Field(Flag(), default=False, was=was and "secret")
        kinds = {card: Kind(fields, was=was), "memo": Kind({"on": Field(Ref(card))})}
        rules = [Allow("read", card, when={secret: False}), Allow("create", [card, "memo"])]
        rules.append(Allow("write", card, fields=["place"] if was else ["title"]))
        return Schema("tasks", kinds, allow=rules, limits=limits)

    table = Table(schema=schema("card", "secret"))
    ann, card = table.seat("ann"), card_by(table.owner)
    card_by(table.owner, "Layoffs", secret=True)
    ann.cut()
    ann.do(ops.Write(card, {"title": "Mine"}))
    ann.do(ops.Create("card", {"title": "Third", "place": ann.place("stop")}))
    memo = ann.do(ops.Create("memo", {"on": card})).id

    upgrade(table, schema("task", "hidden", "card", [AtMost(2, "task")]))
    come_back(ann)

    assert [rejection.reason for rejection in ann.rejections.values()] == ["forbidden", "limit"]
    assert set(ann.view().entities) == {card, memo}
    assert not ann.has_heard("Layoffs")


def test_work_under_an_upgrade_that_a_restored_backup_lacks_gets_the_old_names(table, ann, card):
    backup = Backup(table)
    upgrade(table, *UPGRADES)
    ann.tries(ops.Write(card, {"name": "Ship", "priority": 3}))
    backup.restore()
    ann.do(ops.Write(card, {"due_on": date(2027, 3, 1), "due": "Of the later field"}))

    come_back(ann)

    wanted = {"title": "Ship", "priority": "high", "due": "2027-03-01"}
    assert wanted.items() <= values(table.seat("cy"), card).items()
    assert given_back(ann) == [ops.Write(card, {"due": "Of the later field"})]


def test_lost_work_reaches_a_restored_backup_that_was_upgraded_again(table, ann, card):
    backup = Backup(table)
    ann.tries(ops.Write(card, {"due": "2027-03-01"}))
    backup.restore()
    upgrade(table, *UPGRADES)

    come_back(ann)

    assert (values(table.seat("cy"), card)["due_on"], ann.rejections) == (date(2027, 3, 1), {})


def test_lost_work_on_a_secret_is_given_back_if_the_restored_board_has_other_names(table, ann):
    card, backup = card_by(ann), Backup(table)
    rules = [Allow("read", "card", listed_in="owner"), Allow("write", "card")]
    ann.tries(ops.Write(card, {"owner": "ann"}))
    upgrade(table, replace(V2, allow=rules))
    ann.tries(ops.Write(card, {"title": "Layoffs"}))
    backup.restore()

    come_back(ann)

    assert not table.seat("cy").has_heard("Layoffs")
    assert ops.Write(card, {"title": "Layoffs"}) in [one.params for one in ann.rejections.values()]


def test_work_of_a_version_that_nobody_knows_goes_back_whole(table, card):
    ann = Player(table, "ann", "participant", OutboxUpdate.empty()).connect()
    table.settle()
    ann.cut()
    ann.outbox.entries[ann.do(ops.Write(card, {"title": "Ship"})).id].version = "unknown"

    come_back(ann)

    assert given_back(ann) == [ops.Write(card, {"title": "Ship"})]


def test_a_dropped_last_draft_shows_no_wording_that_earlier_drafts_withdrew():
    table = Table(schema=notes())
    ann, bob = table.seat("ann"), table.seat("bob")
    ann.cut()
    note = ann.do(ops.Create("note", {"text": "Rude"})).id
    ann.do(ops.Write(note, {"text": "Polite"}))
    ann.do(ops.Write(note, {"cover": "Sky"}))
    table.enter("read")
    upgrade(table, notes(cover=None), drop=["note.cover"])

    come_back(ann)

    assert (values(bob, note), bob.has_heard("Rude")) == ({"text": "Polite"}, False)


@pytest.mark.parametrize("has_sent_the_first", [False, True])
@pytest.mark.parametrize(
    ("last", "is_shown"), [({"cover": "Sky"}, True), ({"text": "Far too long by now"}, False)]
)
def test_a_dropped_draft_keeps_its_entity_hidden_only_if_it_rewords(
    last, is_shown, has_sent_the_first
):
    table = Table(schema=notes())
    ann, bob = Player(table, "ann", "participant", window=1).connect(), table.seat("bob")
    ann.cut()
    note = ann.do(ops.Create("note", {"text": "First"})).id
    ann.do(ops.Write(note, last))
    table.enter("read")
    if has_sent_the_first:
        ann.connect()
        table.work(table.server)
        table.deliver(table.server)
        ann.speak()
        ann.cut()
        table.settle()
        assert table.server.board.hidden == {note}
    upgrade(table, notes(cover=None, text=Field(Text(9), convert={"a": "b"})), drop=["note.cover"])

    come_back(ann)

    assert (note in bob.view().entities) == is_shown
    assert [one.params for one in ann.rejections.values()] == [ops.Write(note, last)]


def test_a_late_creation_never_loses_an_old_default_that_keeps_it_secret():
    def schema(is_secret):
        fields = {"text": Field(Text(9)), "secret": Field(Flag(), default=is_secret)}
        rules = [Allow("read", "note", when={"secret": False}), Allow("read", "note", own=True)]
        return Schema("notes", {"note": Kind(fields)}, allow=[*rules, Allow("create", "note")])

    table = Table(schema=schema(True))
    ann, bob = table.seat("ann"), table.seat("bob")
    ann.cut()
    ann.do(ops.Create("note", {"text": "Layoffs"}))
    upgrade(table, schema(False))

    come_back(ann)

    assert not bob.has_heard("Layoffs")
    assert [one.params.values["text"] for one in ann.rejections.values()] == ["Layoffs"]


def test_an_upgrade_that_brings_a_private_kind_takes_the_authors_names_back():
    old = replace(notes(), kinds={"card": Kind({"text": Field(Text(9))})})
    table = Table(schema=old, show_authors=True)
    ann, bob = table.seat("ann"), table.seat("bob")
    ann.makes("card", text="Hello")
    assert list(bob.metadata.authors.values()) == ["Ann"]

    upgrade(table, replace(old, kinds={**old.kinds, **notes().kinds}))

    assert bob.metadata.authors == table.seat("cy").metadata.authors == {}


def test_what_is_hidden_stays_so_when_an_upgrade_drops_the_last_private_kind():
    fields = {"text": Field(Text(9)), "cover": Field(Text(9), default="")}
    comment = Kind(fields | {"on": Field(Ref("note"))})
    table = Table(schema=replace(notes(), kinds={**notes().kinds, "comment": comment}))
    ann, bob = table.seat("ann"), table.seat("bob")
    id = ann.makes("comment", text="Rude", on=ann.makes("note", text="Idea"))
    assert ann.tries(ops.Delete(id)) == "ack"
    ann.cut()
    ann.do(ops.Restore(id))
    for text in ("Ruder", "Polite"):
        ann.do(ops.Write(id, {"text": text}))
    table.enter("read")
    upgrade(table, replace(notes(), kinds={"comment": Kind(fields)}), drop=["note", "comment.on"])

    come_back(ann)

    assert (values(bob, id)["text"], bob.has_heard("Rude"), ann.rejections) == ("Polite", False, {})
