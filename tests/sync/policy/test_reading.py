"""Entities that only some may read, between real rooms and real clients."""

from dataclasses import replace

import pytest

from dotboard.crdt import Replica, ops
from dotboard.protocol import commands
from dotboard.schema import (
    Allow,
    AtMost,
    Field,
    Flag,
    Integer,
    Kind,
    Place,
    Ref,
    Schema,
    SetOf,
    Text,
    User,
)
from dotboard.sync.log.snapshot import decode_snapshot, encode_snapshot, replay
from dotboard.sync.policy.identity import Identity, from_host
from dotboard.sync.room.members import names_of_members
from tests.sync.client.test_recovery import Backup
from tests.sync.log.test_board_state import contents
from tests.sync.table import Table, next_job

SECRET = "Sell the company"
KINDS = {
    "group": Kind({"secret": Field(Flag(), default=False), "place": Field(Place())}),
    "card": Kind(
        {
            "title": Field(Text(100), merge="variants"),
            "notes": Field(Text(1_000), merge="characters"),
            "tags": Field(SetOf(Text(40))),
            "place": Field(Place()),
            "group": Field(Ref("group"), default=None),
            "members": Field(SetOf(User())),
            "secret": Field(Flag(), default=False),
            "revealed": Field(Flag(), default=False),
        },
        votable=True,
        inside="group",
    ),
    "step": Kind({"text": Field(Text(100)), "place": Field(Place("card", "step"))}),
    "remark": Kind({"on": Field(Ref("card", "remark", on_delete="cascade"))}),
    "link": Kind({"to": Field(Ref("card"))}),
    "estimate": Kind({"card": Field(Ref("card")), "points": Field(Integer(0, 99))}),
}
CHANGES = [Allow(verb, list(KINDS)) for verb in ("create", "write", "delete")]
CHANGES.append(Allow("vote", "card"))
READS = [
    Allow("read", ["card", "group"], when={"secret": False}),
    Allow("read", "card", listed_in="members"),
    Allow("read", "estimate", own=True, strict=True),
    Allow("read", "estimate", when={"card.revealed": True}),
]
PLANS = Schema("plans", KINDS, allow=CHANGES + READS)


@pytest.fixture
def table():
    return Table(schema=PLANS)


@pytest.fixture
def olga(table):
    return table.owner


@pytest.fixture
def ann(table):
    return table.seat("ann")


def card_by(player, title=SECRET, **values):
    return player.makes("card", title=title, place=player.place("stop"), **values)


def set_secret(player, id, secret=True):
    assert player.tries(ops.Write(id, {"secret": secret})) == "ack"


def come_back(player):
    """Returns whether the player was sent a snapshot."""
    player.heard.clear()
    player.connect()
    player.table.settle()
    return player.messages()[0]["snapshot"]


def holds_just_what_it_may(player):
    board = player.table.server.board
    return player.doc.state == player.confirmed.state == board.state_for(board.reader(player.who))


# Who reads


def test_a_secret_card_reaches_leaders_and_its_members_alone(table, olga, ann):
    bob, fay = table.seat("bob"), table.seat("fay", "facilitator")

    card = card_by(olga, secret=True, members=["bob"])

    late = [table.seat("ann"), table.seat("bob")]
    assert [card in one.doc.entities for one in (fay, bob, ann, *late)] == [1, 1, 0, 0, 1]
    assert not any(one.has_heard(SECRET) or one.has_heard(card) for one in (ann, late[0]))


def test_what_depends_on_a_card_comes_and_goes_with_it(table, olga, ann):
    card = card_by(olga)
    step = olga.makes("step", text="Call the bank", place=olga.place(card))
    olga.makes("step", text="Find the number", place=olga.place(step))
    olga.makes("remark", on=olga.makes("remark", on=card))
    link = olga.makes("link", to=card)
    assert {ann.tries(ops.Vote(card)), olga.tries(ops.Vote(card))} == {"ack"}
    assert olga.tries(ops.Unvote(next(filter(olga.owns, olga.doc.votes)))) == "ack"

    set_secret(olga, card)
    for one in (ann, table.seat("bob")):
        assert (list(one.view().entities), one.doc.votes, one.doc.state.tombstones) == (
            [link],
            {},
            {},
        )
    assert card in ann.events("change")[-1]

    set_secret(olga, card, False)
    assert ann.doc.state == olga.doc.state


def test_a_move_takes_a_subtree_out_of_sight_and_back(olga, ann):
    open, closed = card_by(olga, "Open"), card_by(olga, secret=True)
    step = ann.makes("step", text="Call the bank", place=ann.place(open))
    below = ann.makes("step", text="Find the number", place=ann.place(step))

    olga.tries(ops.Move(step, olga.place(closed)))
    assert list(ann.doc.entities) == [open]

    olga.tries(ops.Move(below, olga.place(open)))
    assert (set(ann.doc.entities), holds_just_what_it_may(ann)) == ({open, below}, True)


def test_a_holder_keeps_its_members_secret_until_it_is_deleted(olga, ann):
    group = olga.makes("group", secret=True, place=olga.place("stop"))
    card = card_by(olga, group=group)
    assert not ann.doc.entities

    olga.tries(ops.Delete(group))
    assert list(ann.view().entities) == [card]

    olga.tries(ops.Restore(group))
    assert not ann.doc.entities


def test_a_cycle_of_references_keeps_nothing_secret_by_itself(olga, ann):
    first = olga.makes("remark", on=card_by(olga, secret=True))
    second = olga.makes("remark", on=first)

    assert olga.tries(ops.Write(first, {"on": second})) == "ack"

    assert set(ann.doc.entities) == {first, second}


def test_a_strict_rule_keeps_estimates_from_leaders_until_their_card_is_revealed(olga, ann):
    one, other = card_by(olga, "One"), card_by(olga, "Other")
    first, _ = (ann.makes("estimate", card=card, points=8) for card in (one, other))
    assert set(olga.doc.entities) == {one, other}

    olga.tries(ops.Write(one, {"revealed": True}))

    assert set(olga.doc.entities) == {one, other, first}


def test_a_private_entity_is_revealed_only_to_those_whom_the_rules_let_read_it():
    kinds = KINDS | {"card": replace(KINDS["card"], private=True)}
    table = Table(schema=replace(PLANS, kinds=kinds, phases=["write", "talk"]))
    ann, bob, cat = table.seat("ann"), table.seat("bob"), table.seat("cat")
    card = card_by(ann, members=["ann"])
    set_secret(ann, card)
    ann.tries(ops.Add(card, "members", "bob"))
    assert not any(one.has_heard(card) for one in (table.owner, bob, cat))

    table.enter("talk")

    assert [one.has_heard(card) for one in (table.owner, bob, cat)] == [True, True, False]


def test_a_refused_last_draft_frees_a_card_that_its_author_can_no_longer_read():
    kinds = KINDS | {"card": replace(KINDS["card"], private=True)}
    table = Table(schema=replace(PLANS, kinds=kinds, phases=["write", "talk"]))
    ann = table.seat("ann")
    ann.cut()
    card = ann.do(ops.Create("card", {"title": SECRET, "place": ann.place("stop")})).id
    ann.do(ops.Write(card, {"secret": True}))
    ann.do(ops.Write(card, {"revealed": True}))
    table.enter("talk")

    come_back(ann)

    assert [rejection.reason for rejection in ann.rejections.values()] == ["unknown_target"]
    assert table.owner.view().entities[card].values["title"] == SECRET


def test_one_operation_on_two_cards_is_split_between_their_readers(olga, ann):
    open, closed = card_by(olga, "Open"), card_by(olga, "Closed", secret=True)

    olga.tries(
        ops.Together([ops.Write(open, {"title": "Known"}), ops.Write(closed, {"title": SECRET})])
    )

    assert (ann.has_heard("Known"), ann.has_heard(SECRET), ann.has_heard(closed)) == (1, 0, 0)


# Changing what one cannot read


@pytest.mark.parametrize(
    "deed",
    [
        lambda card: ops.Write(card, {"title": "Mine"}),
        lambda card: ops.Add(card, "members", "ann"),
        lambda card: ops.Splice(card, "notes", 0, 0, "Mine"),
        lambda card: ops.Create("step", {"text": "Mine", "place": (card, "m")}),
        lambda card: ops.Create("link", {"to": card}),
        ops.Delete,
        ops.Vote,
    ],
)
def test_an_unreadable_card_is_refused_like_one_that_never_was(olga, ann, deed):
    card = card_by(olga, secret=True)
    guesser = Replica("guess", olga.doc.state, schema=PLANS)
    never = guesser.do(ops.Create("card", {"title": "None", "place": ("stop", "m")})).id

    changes = [guesser.do(deed(id)) for id in (card, never)]
    first, second = (ann.say({"type": "op", "dot": c.id, "delta": c.delta})[0] for c in changes)

    assert first["reason"] == "unknown_target"
    assert first | {"dot": ""} == second | {"dot": ""}


def test_a_limit_counts_what_the_user_cannot_read():
    table = Table(schema=replace(PLANS, limits=[AtMost(1, "card")]))
    ann = table.seat("ann")
    card_by(table.owner, secret=True)

    assert ann.tries(ops.Create("card", {"title": "Two", "place": ann.place("stop")})) == "limit"


# Gaining


def test_whoever_gains_a_card_gets_none_of_its_past(table, olga, ann):
    card = card_by(olga, secret=True, tags=[SECRET])
    olga.tries(ops.Splice(card, "notes", 0, 0, SECRET))
    stale = table.seat("fay", "facilitator")
    stale.cut()
    olga.tries(ops.Splice(card, "notes", 0, len(SECRET), "Tidy up"))
    olga.tries(ops.Write(card, {"title": "Plans"}))
    olga.tries(ops.Remove(card, "tags", SECRET))

    olga.tries(ops.Add(card, "members", "ann"))
    stale.do(ops.Remove(card, "tags", SECRET))
    come_back(stale)
    olga.tries(ops.Write(card, {"title": "New plans"}))

    assert holds_just_what_it_may(ann)
    assert not ann.has_heard(SECRET)
    for _ in ("running", "restarted"):
        assert table.history("ann", card, "title") == ["Plans", "New plans"]
        assert table.history("ann", card, "notes") == ["Tidy up"]
        assert SECRET not in str(table.history("ann", card, "tags"))
        assert SECRET not in str([table.state_at("ann", seq) for seq in range(len(table.log) + 1)])
        assert table.history("olga", card, "title") == [SECRET, "Plans", "New plans"]
        table.restart()


def test_many_entities_are_gained_in_pages_and_shown_at_once(table, olga, ann):
    cards = [card_by(olga, secret=True, members=members) for members in ([], ["bob"])]
    for number in range(120):
        olga.do(ops.Create("step", {"text": "Call", "place": olga.place(cards[number % 2])}))
    table.settle()

    with olga.transaction():
        for card in cards:
            olga.do(ops.Write(card, {"secret": False}))
    table.settle()

    assert (list(map(len, ann.events("change"))), holds_just_what_it_may(ann)) == ([122], True)


def test_whoever_keeps_a_card_keeps_its_history_and_whoever_loses_it_has_none(table, olga, ann):
    card = card_by(olga, "One", members=["ann"])
    then = len(table.log)
    set_secret(olga, card)
    olga.tries(ops.Write(card, {"title": "Two"}))
    assert (table.history("bob", card, "title"), table.state_at("bob", then).entities) == ([], {})

    set_secret(olga, card, False)

    assert table.history("ann", card, "title") == ["One", "Two"]
    assert table.history("bob", card, "title") == ["Two"]
    assert [card in table.state_at(user, then).entities for user in ("ann", "bob")] == [1, 0]


def test_a_guess_at_characters_removed_earlier_is_not_checked(olga, ann):
    card = card_by(olga, secret=True)
    typed = olga.do(ops.Splice(card, "notes", 0, 0, "yes")).id.partition(":")
    olga.tries(ops.Splice(card, "notes", 0, 3))
    set_secret(olga, card, False)
    ids, answers = (typed[0], int(typed[2]), 3), set()

    for actor, guess in (("right", "yes"), ("wrong", "no!")):
        removal = (), ((*ids, 1, actor),), ((actor, 1),), ()
        revival = (), ((*ids, 2, actor),), ((actor, 2),), ((*ids, guess),)
        assert ann.forge(f"{actor}:1", ({}, {"~notes": {card: removal}}, {}, {})) == "ack"
        answers.add(ann.forge(f"{actor}:2", ({}, {"~notes": {card: revival}}, {}, {})))

    assert answers == {"unknown_target"}


# Transactions


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_card_made_and_marked_secret_in_one_transaction_never_shows(table, olga, elsewhere):
    ann, away = table.seat("ann", server=elsewhere and table.start_server()), table.seat("bob")
    away.cut()
    with olga.transaction():
        card = olga.do(ops.Create("card", {"title": SECRET, "place": olga.place("stop")})).id
        olga.do(ops.Write(card, {"secret": True}))
    table.settle()
    table.restart()

    assert card in olga.confirmed.entities
    assert not come_back(away)
    assert not any(one.has_heard(card) for one in (ann, away))
    assert not any(table.state_at("ann", seq).entities for seq in range(len(table.log)))


def test_a_card_opened_and_reworded_in_one_transaction_shows_only_the_result(table, olga, ann):
    card = card_by(olga, secret=True)
    with olga.transaction():
        olga.do(ops.Write(card, {"secret": False}))
        olga.do(ops.Write(card, {"title": "Plans"}))
    table.settle()

    assert (ann.has_heard(SECRET), table.history("ann", card, "title")) == (False, ["Plans"])
    assert SECRET not in str([table.state_at("ann", seq) for seq in range(len(table.log))])


def test_what_is_written_during_a_short_loss_stays_secret(table, olga, ann):
    card = card_by(olga, "One")
    for values in ({"secret": True}, {"title": SECRET}, {"title": "Two"}, {"secret": False}):
        olga.do(ops.Write(card, values))
    table.settle()

    assert (ann.has_heard(SECRET), holds_just_what_it_may(ann)) == (False, True)


def test_an_author_who_locks_themselves_out_keeps_nothing(table, ann):
    with ann.transaction():
        card = ann.do(ops.Create("card", {"title": SECRET, "place": ann.place("stop")})).id
        ann.do(ops.Write(card, {"secret": True}))
    table.settle()

    assert (ann.doc.state.fields, ann.rejections, ann.undo()) == ({}, {}, None)
    assert card in table.owner.doc.entities


# Losing


@pytest.mark.parametrize("restart", [False, True])
def test_a_loss_while_offline_drops_the_card_and_gives_back_what_was_typed(
    table, olga, ann, restart
):
    card = card_by(olga)
    ann.tries(ops.Write(card, {"title": "Sell it all"}))
    ann.cut()
    ann.do(ops.Write(card, {"title": "My title"}))
    ann.do(ops.Splice(card, "notes", 0, 0, "My notes"))
    set_secret(olga, card)
    if restart:
        table.restart()

    come_back(ann)

    assert holds_just_what_it_may(ann)
    assert (ann.doc.entities, ann.undo()) == ({}, None)
    title, notes = ann.rejections.values()
    assert (title.reason, title.params) == (
        "unknown_target",
        ops.Write(card, {"title": "My title"}),
    )
    assert (notes.reason, notes.params.insert) == ("unknown_target", "My notes")


def test_undo_does_not_reach_back_over_a_loss(olga, ann):
    card = card_by(olga)
    ann.tries(ops.Write(card, {"title": "Plans"}))

    set_secret(olga, card)
    set_secret(olga, card, False)

    assert ann.undo() is None


def test_a_resume_is_enough_while_only_others_gain_and_lose(table, olga, ann):
    mine, other = card_by(olga, "One", secret=True, members=["ann"]), card_by(olga, secret=True)
    ann.cut()
    olga.tries(ops.Add(other, "members", "bob"))
    olga.tries(ops.Write(mine, {"title": "Two"}))
    olga.tries(ops.Write(other, {"title": f"{SECRET} soon"}))
    table.restart()

    assert not come_back(ann)
    assert (holds_just_what_it_may(ann), ann.has_heard(SECRET)) == (True, False)


def test_a_shared_snapshot_is_not_sent_once_it_holds_a_secret(table, olga):
    card = card_by(olga)
    table.seat("ann")
    set_secret(olga, card)

    assert not table.seat("bob").has_heard(SECRET)


# Roles, upgrades and erasure


@pytest.mark.parametrize("is_away", [False, True])
def test_a_grant_gives_and_takes_cards_without_their_past(table, olga, ann, is_away):
    table.seat("fay", "facilitator")
    card = card_by(olga, secret=True)
    olga.tries(ops.Write(card, {"title": "Plans"}))
    olga.tries(ops.Splice(card, "notes", 0, 0, SECRET))
    olga.tries(ops.Splice(card, "notes", 0, len(SECRET)))

    for role, titles in (("facilitator", ["Plans"]), ("viewer", [])):
        if is_away:
            ann.cut()
        assert olga.orders(commands.Grant(user="ann", role=role)) == "ack"
        if is_away:
            come_back(ann)
        assert (len(ann.doc.entities), holds_just_what_it_may(ann)) == (len(titles), True)
        assert (table.history("ann", card, "title"), ann.has_heard(SECRET)) == (titles, False)
    assert not come_back(ann)


def test_a_role_that_the_host_has_changed_brings_a_snapshot(table, olga):
    card_by(olga, secret=True)
    fay = table.seat("fay", "facilitator")

    fay.who = from_host(Identity("fay", "participant"))

    assert (come_back(fay), fay.doc.entities) == (True, {})


def test_an_upgrade_takes_and_gives_cards():
    table = Table(schema=(open := replace(PLANS, allow=CHANGES)))
    ann, away = table.seat("ann"), table.seat("bob")
    card = card_by(table.owner, "One", secret=True)

    for schema, title in ((PLANS, SECRET), (PLANS, "Two"), (open, "Three")):
        away.cut()
        table.server.request(schema)
        table.owner.tries(ops.Write(card, {"title": title}))
        come_back(away)
        for one in (ann, away):
            assert (card in one.doc.entities, one.has_heard(SECRET)) == (schema is open, False)
    assert table.history("ann", card, "title") == ["Two", "Three"]


@pytest.mark.parametrize("user", ["ann", None])
def test_an_erasure_ends_a_listing_and_forgetting_keeps_it(table, olga, ann, user):
    card = card_by(olga, secret=True)
    olga.tries(ops.Add(card, "members", "ann"))
    olga.orders(commands.Grant(user="ann", role="viewer"))

    table.forget(user)

    assert (card in ann.doc.entities, table.seat("bob").doc.entities) == (not user, {})
    assert (b"ann" in encode_snapshot(table.server.board)) == (not user)


def test_a_failed_commit_and_a_snapshot_keep_the_audiences_right(table, olga, ann):
    card, board = card_by(olga), table.server.board
    olga.makes("remark", on=card)
    card_by(olga, secret=True)
    for secret in (True, False, True):
        with board.seen_by(table.reader("ann")) as doc:
            olga.do(ops.Write(card, {"secret": secret}))
            olga.speak()
        next_job(table.server)
        assert (card in doc.entities) != secret
        table.server.fail()
        assert contents(board) == contents(replay(table.log))
        assert doc.state == ann.doc.state

        table.settle()
        assert contents(decode_snapshot(encode_snapshot(board))) == contents(board)
        assert doc.state == ann.doc.state


# A restored backup


def test_recovery_neither_sends_nor_keeps_a_card_that_is_out_of_sight(table, olga, ann):
    card = card_by(ann)
    other = card_by(olga, "Other")
    ann.cut()
    set_secret(olga, card)
    backup = Backup(table)
    ann.metadata.resume = ann.metadata.resume[0], "0" * 16  # Her copy is of another history.
    backup.restore()
    length = len(table.log)

    come_back(ann)

    assert ann.events("history_lost")
    assert (len(table.log), list(ann.doc.entities), ann.outbox.entries) == (length, [other], {})


def test_recovery_gives_back_what_the_restored_board_would_expose(table, olga, ann):
    card = card_by(olga, "Plans", members=["ann"])
    backup = Backup(table)
    set_secret(olga, card)
    ann.tries(ops.Write(card, {"title": SECRET}))
    ann.tries(ops.Splice(card, "notes", 0, 0, SECRET))
    ann.makes("step", text=SECRET, place=ann.place(card))
    backup.restore()
    bob = table.seat("bob")

    come_back(ann)

    assert not bob.has_heard(SECRET)
    assert [SECRET in str(one.params) for one in ann.rejections.values()] == [True] * 3
    assert holds_just_what_it_may(ann)


def test_recovery_gives_back_unsent_work_that_the_restored_board_would_expose(table, olga, ann):
    card, other = card_by(olga, "Plans", members=["ann"]), card_by(olga, "Other")
    backup = Backup(table)
    set_secret(olga, card)
    backup.restore()
    bob = table.seat("bob")
    exposed = [ann.do(ops.Splice(card, "notes", 0, 0, SECRET)).id]
    with ann.transaction():
        exposed.append(ann.do(ops.Write(other, {"title": "With the other"})).id)
        exposed.append(ann.do(ops.Write(card, {"title": SECRET})).id)
    ann.do(ops.Splice(other, "notes", 0, 0, "Harmless"))

    come_back(ann)

    assert bob.has_heard("Harmless")
    assert not bob.has_heard(SECRET)
    assert list(ann.rejections) == exposed
    assert holds_just_what_it_may(ann)


def test_recovery_opens_no_card_that_was_closed_before_the_restore_and_after(table, olga, ann):
    group = olga.makes("group", place=olga.place("stop"), secret=True)
    card, fay = card_by(olga, secret=True), table.seat("fay", "facilitator")
    backup = Backup(table)
    olga.tries(ops.Write(card, {"group": group}))
    set_secret(fay, card, False)
    backup.restore()

    come_back(fay), come_back(ann)

    assert len(fay.rejections) == 1
    assert not ann.has_heard(SECRET)


def test_recovery_takes_no_text_for_a_condition_because_of_its_name():
    memo = Kind({"on": Field(Ref("card", on_delete="cascade")), "secret": Field(Text(100))})
    table = Table(schema=Schema("plans", KINDS | {"memo": memo}, allow=CHANGES + READS))
    olga, fay = table.owner, table.seat("fay", "facilitator")
    card = card_by(olga, "Plans")
    memo = olga.makes("memo", on=card, secret="")
    backup = Backup(table)
    set_secret(olga, card)
    fay.tries(ops.Write(memo, {"secret": SECRET}))
    backup.restore()
    bob = table.seat("bob")

    come_back(fay)

    assert len(fay.rejections) == 1
    assert not bob.has_heard(SECRET)


def test_recovery_brings_a_secret_card_back_as_secret(table, olga, ann):
    backup = Backup(table)
    card = card_by(ann, members=["ann"])
    set_secret(olga, card)
    ann.tries(ops.Splice(card, "notes", 0, 0, SECRET))
    before = ann.view().entities[card]
    backup.restore()
    bob = table.seat("bob")

    come_back(ann)

    assert (table.owner.view().entities[card], ann.rejections) == (before, {})
    assert not bob.has_heard(card)


# All else that is told


def test_the_current_card_is_named_only_to_its_readers(table, olga, ann):
    card = card_by(olga, secret=True)
    assert olga.orders(commands.SetCurrent(entity=card)) == "ack"
    assert not any(one.has_heard(card) for one in (ann, table.seat("bob")))

    for secret in (False, True):
        set_secret(olga, card, secret)
        assert (ann.metadata.current, olga.metadata.current) == (None if secret else card, card)


def test_a_ballot_counts_only_the_votes_on_readable_cards():
    table = Table(schema=PLANS, secret_ballot=True)
    olga, ann = table.owner, table.seat("ann")
    open, closed = card_by(olga, "Open"), card_by(olga, secret=True)
    ann.tries(ops.Vote(open))
    heard = len(ann.heard)

    olga.tries(ops.Vote(closed))

    assert len(ann.heard) == heard
    late = table.seat("bob")
    assert [(one.ballots, one.voters) for one in (olga, ann, late)] == [(2, 2), (1, 1), (1, 1)]
    set_secret(olga, closed, False)
    assert (ann.ballots, len(ann.doc.votes)) == (2, 1)


def test_a_vote_taken_back_in_the_batch_that_opens_the_ballot_stays_secret():
    table = Table(schema=PLANS, secret_ballot=True)
    ann, bob, card = table.seat("ann"), table.seat("bob"), card_by(table.owner)
    ann.do(ops.Unvote(ann.do(ops.Vote(card)).id))
    ann.speak()

    assert table.owner.orders(commands.Configure(secret_ballot=False)) == "ack"

    assert bob.doc.state.tombstones
    assert not any(message["delta"][2] for message in bob.messages() if "delta" in message)


def test_presence_and_names_tell_nothing_of_an_unreadable_card():
    table = Table(schema=PLANS, show_authors=True)
    olga, ann, fay = table.owner, table.seat("ann"), table.seat("fay", "facilitator")
    heard, card = len(ann.heard), card_by(fay, secret=True)
    fay.say(
        {"type": "editing", "entity": card}, {"type": "caret", "caret": (card, "notes", None, None)}
    )
    ann.say({"type": "editing", "entity": card})

    def shown(player):
        busy = [person.user for person in player.people if person.editing or person.carets]
        return busy, set(player.metadata.authors.values())

    assert len(ann.heard) == heard
    assert (shown(olga), shown(table.seat("bob"))) == ((["fay"], {"Fay"}), ([], set()))
    assert names_of_members(table.server.board, table.reader("ann")) == {}
    ann.say({"type": "editing", "entity": None})
    set_secret(olga, card, False)
    assert shown(ann) == (["fay"], {"Fay"})
    set_secret(olga, card)
    assert shown(ann) == ([], set())


def test_a_hook_sees_what_its_user_may_read():
    seen = []
    table = Table(schema=PLANS, validate=lambda at, _: seen.append(set(at.view.entities)))
    mine = card_by(table.owner, secret=True, members=["ann"])
    card_by(table.owner, secret=True)

    card_by(table.seat("ann"))

    assert seen[-1] == {mine}
