"""A restore makes the content what it was, and shows nobody what was kept from them."""

from dataclasses import replace

import pytest

from dotboard.crdt import ops
from dotboard.crdt.values import MAX_CHANGES, MAX_INT
from dotboard.protocol import ProtocolError, commands
from dotboard.schema import KANBAN, Allow, Counter, Field, Integer, Kind, Schema, SetOf
from dotboard.server import Deny
from dotboard.store.reading import run_job
from dotboard.sync.log.entries import Archive, Commit
from dotboard.sync.log.snapshot import replay
from dotboard.sync.room.effects import Plan
from tests.sync.log.test_board_state import contents
from tests.sync.policy.test_reading import CHANGES, PLANS, SECRET
from tests.sync.room.test_activity import activity, card_of
from tests.sync.table import Table, next_job


@pytest.fixture
def table():
    return Table(schema=PLANS, show_authors=True)


def end(table):
    table.settle()
    return table.log[-1].seq


def restore(player, seq):
    return player.orders(commands.RestoreBoard(seq=seq))


def values(player, id):
    return player.view().entities[id].values


def test_every_kind_of_field_goes_back_and_the_restore_can_be_restored(table):
    olga, ann, bob = table.owner, table.seat("ann"), table.seat("bob")
    card, gone = card_of(ann, tags=["a", "b"]), card_of(ann, "Gone")
    ann.tries(ops.Splice(card, "notes", 0, 0, "Keep this text"))
    vote = bob.do(ops.Vote(card)).id
    seq, then = end(table), ann.view()
    bob.do(ops.Write(card, {"title": "Spoilt", "place": bob.place("start"), "revealed": True}))
    bob.do(ops.Together([ops.Remove(card, "tags", "a"), ops.Add(card, "tags", "c")]))
    bob.do(ops.Splice(card, "notes", 5, 4, "no"))
    bob.do(ops.Unvote(vote)), ann.do(ops.Vote(gone)), bob.do(ops.Delete(gone))
    new = card_of(bob, "New")
    undo_seq, now = end(table), ann.view()
    ann.news.clear()

    assert restore(olga, seq) == "ack"

    assert (ann.view().entities, list(ann.view().deleted)) == (then.entities, [new])
    assert len(ann.events("change")) == 1
    assert (ann.votes_cast(), bob.votes_cast()) == (0, 1)
    assert {(change.user, change.verb) for change in activity(table, "ann", limit=3)} == {
        ("olga", verb) for verb in ("write", "restore", "delete")
    }
    assert bob.tries(ops.Unvote(*bob.view().votes)) == "ack"

    assert restore(olga, undo_seq) == "ack"
    assert (ann.view().entities, ann.view().deleted) == (now.entities, now.deleted)


def test_concurrent_wordings_come_back_side_by_side(table):
    ann, bob = table.seat("ann"), table.seat("bob")
    card = card_of(ann)
    ann.do(ops.Write(card, {"title": "Ann's"})), bob.do(ops.Write(card, {"title": "Bob's"}))
    seq, variants = end(table), ann.view().entities[card].variants
    ann.tries(ops.Write(card, {"title": "Settled"}))

    table.restore(seq)

    assert bob.view().entities[card].variants == variants
    assert len(variants["title"]) == 2
    assert bob.tries(ops.Write(card, {"title": "Settled again"})) == "ack"
    assert ann.view().entities[card].variants["title"] == ("Settled again",)


def test_a_change_that_is_past_the_limits_of_one_contribution_takes_several():
    fields = {"n": Field(Counter()), "set": Field(SetOf(Integer(0, 10**6), MAX_CHANGES))}
    table = Table(schema=Schema("big", {"big": Kind(fields)}))
    olga = table.owner
    id = olga.makes("big", n=MAX_INT, set=list(range(600)))
    seq, then = end(table), values(olga, id)
    olga.do(ops.Increment(id, "n", -MAX_INT)), olga.do(ops.Increment(id, "n", -MAX_INT))
    for start in range(0, 600, 200):
        olga.do(ops.Together([ops.Remove(id, "set", n) for n in range(start, start + 200)]))
        olga.do(ops.Together([ops.Add(id, "set", 600 + n) for n in range(start, start + 200)]))
    table.settle()

    table.restore(seq)
    table.restart()

    assert values(table.seat("ann"), id) == then


def test_it_merges_with_the_work_of_a_client_that_was_offline(table):
    ann, bob = table.seat("ann"), table.seat("bob")
    card = card_of(ann, "First")
    ann.tries(ops.Splice(card, "notes", 0, 0, "Old."))
    seq = end(table)
    ann.do(ops.Write(card, {"title": "Second"})), ann.do(ops.Splice(card, "notes", 0, 4, "Bad."))
    table.settle()
    bob.cut()
    bob.do(ops.Write(card, {"title": "Offline"})), bob.do(ops.Add(card, "tags", "mine"))
    bob.do(ops.Splice(card, "notes", 4, 0, " More."))
    new = bob.do(ops.Create("card", {"title": "New", "place": bob.place("stop")})).id

    table.restore(seq)
    bob.connect()
    table.settle()

    assert (bob.view(), bob.rejections) == (ann.view(), {})
    assert set(ann.view().entities[card].variants["title"]) == {"First", "Offline"}
    assert (values(ann, card)["tags"], values(ann, new)["title"]) == (("mine",), "New")
    assert values(ann, card)["notes"] in ("Old. More.", " More.Old.")


def test_a_removed_column_comes_back_if_something_stood_in_it(table):
    olga = table.owner
    card, columns, seq = card_of(olga), olga.settings.columns, end(table)
    olga.tries(ops.Delete(card))
    assert olga.orders(commands.Configure(columns=columns[2:])) == "ack"

    assert table.restore(seq).columns == ("stop",)

    assert olga.settings.columns == tuple(one for one in columns if one[0] != "start")
    assert [entity.id for entity in olga.view().columns["stop"]] == [card]


def test_it_is_refused_with_its_cause_and_changes_nothing():
    def validate(context, params):
        if isinstance(params, commands.RestoreBoard) and params.seq == 2:
            raise Deny("Not that far")

    table = Table(schema=PLANS, validate=validate)
    olga, card = table.owner, card_of(table.owner)

    assert restore(table.seat("fay", "facilitator"), 1) == "forbidden"
    assert [restore(olga, seq) for seq in (0, 2, 99)] == [
        "invalid_shape",
        "forbidden",
        "invalid_shape",
    ]
    table.forget()
    assert restore(olga, 1) == "forgotten"
    table.server.request(Archive(True))
    assert restore(olga, end(table)) == "archived"
    with pytest.raises(ProtocolError, match="archived"):
        table.restore(end(table))
    assert list(olga.view().entities) == [card]


def test_it_is_planned_again_if_another_process_writes_first_and_is_one_step_there(
    table, monkeypatch
):
    monkeypatch.setattr("dotboard.sync.log.reverting.SLICE_IDS", 1)
    other = table.start_server()
    ann = table.seat("ann", server=other)
    card_of(ann), card_of(ann)
    table.server.request(commands.RestoreBoard(seq=1))
    while not isinstance(job := next_job(table.server), Commit):
        table.server.finish(run_job(table.store, "b", job))
    ann.do(ops.Create("card", {"title": "Meanwhile", "place": ann.place("stop")}))
    ann.speak(), table.work(other), table.deliver(other)
    ann.news.clear()

    table.server.finish(run_job(table.store, "b", job))
    table.work(table.server)
    other.poke()
    while other.has_work:  # Its time is always up, so it reads one entry a step.
        other.finish(run_job(table.store, "b", other.step(0)), lambda: True)
        table.deliver(other)
        assert len(ann.view().entities) in (3, 0)

    assert (len(ann.view().deleted), len(ann.events("change"))) == (3, 1)
    assert contents(table.server.board) == contents(other.board) == contents(replay(table.log))


def test_work_that_comes_while_it_is_planned_waits_and_is_kept(table):
    olga, ann = table.owner, table.seat("ann")
    before = ann.do(ops.Create("card", {"title": "Before", "place": ann.place("stop")})).id
    olga.command(commands.RestoreBoard(seq=1))
    ann.speak(), olga.speak()
    while not isinstance(job := next_job(table.server), Plan):
        table.server.finish(run_job(table.store, "b", job))
    after = ann.do(ops.Create("card", {"title": "After", "place": ann.place("stop")})).id
    ann.speak()

    table.server.finish(run_job(table.store, "b", job))
    table.settle()

    assert (list(olga.view().entities), list(olga.view().deleted)) == ([after], [before])


# Secrets


def test_what_was_private_counts_as_not_there_and_what_is_private_is_left_alone():
    table = Table()
    olga, ann = table.owner, table.seat("ann")
    early, seq = ann.writes(SECRET), end(table)
    ann.tries(ops.EditText(early, "Polite"))
    late, withdrawn = ann.writes("Late"), ann.writes(SECRET)
    assert table.restore(seq).trashed == {}
    withdrawn_seq = end(table)
    ann.tries(ops.Delete(withdrawn))
    table.enter("group")

    for at in (seq, withdrawn_seq):
        table.restore(at)
        assert {id: one.text for id, one in olga.view().trash.items()} == {
            early: "Polite",
            late: "Late",
        }

    assert not olga.has_heard(SECRET)


def test_a_secret_ballot_is_left_alone_and_afterwards_tells_nothing_of_who_voted_when():
    table = Table(secret_ballot=True)
    ann, bob = table.seat("ann"), table.seat("bob")
    sticker = ann.writes("Deploys are slow")
    table.enter("vote")
    ann.tries(ops.Vote(sticker))
    midway = end(table)
    bob.tries(ops.Vote(sticker))
    assert table.restore(midway).votes_taken_back == 0
    table.enter("discuss")
    opened = end(table)

    assert table.restore(midway).votes_taken_back == 2
    assert table.restore(opened).votes_cast == 2
    assert (ann.votes_cast(), bob.votes_cast(), bob.view().stickers[sticker].votes) == (1, 1, 2)


def test_an_old_secret_goes_back_to_its_old_readers_alone(table):
    olga, ann = table.owner, table.seat("ann")
    card, seq = card_of(olga, SECRET, secret=True), end(table)
    olga.tries(ops.Write(card, {"title": "Plain", "secret": False}))
    undo_seq = end(table)

    table.restore(seq)
    assert (values(olga, card)["title"], len(ann.view().entities)) == (SECRET, 0)
    table.restore(undo_seq)

    assert values(ann, card)["title"] == "Plain"
    assert not ann.has_heard(SECRET)
    assert SECRET not in str(activity(table, "ann"))


def test_a_card_stays_secret_if_opening_it_would_show_what_was_added_in_secret(table):
    olga, ann = table.owner, table.seat("ann")
    card, other, seq = card_of(olga), card_of(olga), end(table)
    olga.do(ops.Write(card, {"secret": True})), olga.do(ops.Write(other, {"secret": True}))
    step = olga.makes("step", text=SECRET, place=olga.place(card))

    report = table.restore(seq)

    assert (report.skipped.keys(), list(ann.view().entities)) == ({card, step}, [other])
    assert not ann.has_heard(SECRET)


def test_an_old_secret_stays_in_the_past_once_the_rules_let_more_people_read(table):
    olga, ann = table.owner, table.seat("ann")
    card, seq = card_of(olga, SECRET, secret=True), end(table)
    olga.tries(ops.Write(card, {"title": "Plain"}))
    table.server.request(replace(PLANS, allow=CHANGES))

    assert table.restore(seq).skipped == {card: "card"}
    assert not ann.has_heard(SECRET)


def test_an_owner_changes_nothing_that_they_cannot_read(table):
    ann = table.seat("ann")
    card, seq = card_of(ann), end(table)
    estimate = ann.makes("estimate", card=card, points=3)

    assert restore(table.owner, seq) == "ack"
    assert estimate in ann.view().entities
    assert table.restore(seq).trashed == {estimate: "estimate"}


def test_an_owner_changes_nothing_that_a_strict_rule_keeps_them_from_changing():
    table = Table(schema=KANBAN)
    olga, ann = table.owner, table.seat("ann")
    card = card_of(olga)
    anns, olgas = (one.makes("comment", on=card, text="Rash") for one in (ann, olga))
    seq = end(table)
    ann.do(ops.Write(anns, {"text": "Calm"})), olga.do(ops.Write(olgas, {"text": "Calm"}))
    later = ann.makes("comment", on=card, text="Later")

    assert restore(olga, seq) == "ack"

    assert [values(ann, id)["text"] for id in (anns, olgas)] == ["Calm", "Rash"]
    assert list(ann.view().deleted) == [later]
    assert table.restore(seq).changed == {anns: "comment"}


def test_an_owner_trashes_nothing_that_a_strict_rule_keeps_them_from_deleting():
    strict = Allow("delete", "card", own=True, strict=True)
    table = Table(schema=Schema("kept", PLANS.kinds, allow=[Allow("create", "card"), strict]))
    olga, ann = table.owner, table.seat("ann")
    anns, olgas = card_of(ann), card_of(olga)

    assert restore(olga, 1) == "ack"

    assert (list(ann.view().entities), list(ann.view().deleted)) == ([anns], [olgas])


def test_an_entity_that_the_owner_leaves_alone_gets_no_new_readers():
    strict = [
        Allow("read", "estimate", own=True, strict=True),
        Allow("read", "estimate", roles=["participant"], when={"card.revealed": True}),
    ]
    table = Table(schema=replace(PLANS, allow=CHANGES + strict))
    ann, bob = table.seat("ann"), table.seat("bob")
    card = card_of(ann, revealed=True)
    estimate, seq = ann.makes("estimate", card=card, points=3), end(table)
    ann.do(ops.Write(card, {"revealed": False})), ann.tries(ops.Write(estimate, {"points": 8}))

    assert restore(table.owner, seq) == "ack"

    assert estimate not in bob.view().entities


@pytest.mark.parametrize("is_erased_first", [True, False])
def test_what_a_user_wrote_goes_with_them_whether_it_is_restored_before_or_after(
    table, is_erased_first
):
    olga, ann = table.owner, table.seat("ann")
    card = card_of(olga, "Olga's")
    ann.do(ops.Write(card, {"title": SECRET})), ann.do(ops.Splice(card, "notes", 0, 0, SECRET))
    ann.do(ops.Add(card, "tags", SECRET)), ann.do(ops.Add(card, "members", "ann"))
    seq = end(table)
    olga.do(ops.Write(card, {"title": "Later"})), olga.do(ops.Remove(card, "tags", SECRET))
    (
        olga.do(ops.Splice(card, "notes", 0, len(SECRET))),
        olga.tries(ops.Remove(card, "members", "ann")),
    )
    ann.cut()

    steps = [lambda: table.forget("ann"), lambda: restore(olga, seq)]
    for step in steps if is_erased_first else reversed(steps):
        step()

    assert not any(SECRET.encode() in record.body for record in table.log)
    assert [values(olga, card)[name] for name in ("notes", "tags", "members")] == ["", (), ()]
    assert values(olga, card)["title"] == ("Olga's" if is_erased_first else "Later")


def test_erasing_the_owner_leaves_the_words_of_others_that_they_restored(table):
    ann = table.seat("ann")
    card, seq = card_of(ann, "Ann's", tags=["tag"]), end(table)
    ann.do(ops.Write(card, {"title": "Later"})), ann.tries(ops.Remove(card, "tags", "tag"))
    restore(table.owner, seq)
    table.owner.cut()

    table.forget("olga")

    assert (values(ann, card)["title"], values(ann, card)["tags"]) == ("Ann's", ("tag",))
