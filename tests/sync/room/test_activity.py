"""A board's changes with their values before and after, as each user may see them."""

import pytest

from dotboard.crdt import ops
from dotboard.protocol import commands
from dotboard.schema import Field
from dotboard.sync.room.history import Forgotten, OutsideTheLog
from dotboard.sync.room.text_history import PAUSE_MS
from tests.sync.policy.test_reading import PLANS, SECRET
from tests.sync.table import Table


def activity(table, user, entity=None, before=None, limit=50):
    table.settle()
    found = table.changes(user).before(before, limit, entity)
    return [change.converted(table.server.board.schema, Field.shown) for change in found]


def stories(changes):
    return [(change.verb, change.user, change.before, change.after) for change in changes]


@pytest.fixture
def table():
    return Table(schema=PLANS, show_authors=True)


def card_of(player, title="Ship it", **values):
    return player.makes("card", title=title, place=player.place("stop"), **values)


def test_each_change_has_its_author_and_the_values_before_and_after(table):
    ann, bob = table.seat("ann"), table.seat("bob")
    card = card_of(ann)
    bob.tries(ops.Write(card, {"title": "Ship it now", "revealed": True}))
    ann.tries(ops.Add(card, "tags", "urgent"))
    bob.tries(ops.Vote(card))
    bob.tries(ops.Delete(card))
    ann.tries(ops.Restore(card))

    *later, made = activity(table, "bob")

    assert stories(later) == [
        ("restore", "ann", {"deleted": True}, {"deleted": False}),
        ("delete", "bob", {"deleted": False}, {"deleted": True}),
        ("write", "ann", {"tags": ()}, {"tags": ("urgent",)}),
        (
            "write",
            "bob",
            {"revealed": False, "title": "Ship it"},
            {"revealed": True, "title": "Ship it now"},
        ),
    ]
    assert (made.verb, made.kind, made.name, made.before) == ("create", "card", "Ann", {})
    assert made.after.keys() == PLANS.kinds["card"].fields.keys()
    assert activity(table, "bob", card) == [*later, made]
    oldest_first, seq = table.changes("bob").after(0, 50)
    assert [change.seq for change in oldest_first] == [one.seq for one in [made, *later[::-1]]]
    assert seq == len(table.log)


def test_a_write_that_lost_to_a_concurrent_one_is_not_listed(table):
    ann, bob = table.seat("ann"), table.seat("bob")
    card = card_of(ann)
    bob.cut()
    bob.do(ops.Move(card, bob.place("start")))
    for _ in range(2):
        ann.tries(ops.Move(card, ann.place("continue")))
    seen = activity(table, "ann")

    bob.connect()

    assert activity(table, "ann") == seen


def test_keystrokes_are_one_change_until_a_pause_and_pages_join_up(table):
    ann = table.seat("ann")
    card = card_of(ann)
    for at, letter in enumerate("one two"):
        table.now_ms += PAUSE_MS if letter == " " else 1
        ann.tries(ops.Splice(card, "notes", at, 0, letter))

    [newest] = activity(table, "ann", limit=1)
    [older] = activity(table, "ann", before=newest.seq, limit=1)
    oldest_first, seq = table.changes("ann").after(older.seq - 1, 1)

    assert (newest.before, newest.after) == ({"notes": "one"}, {"notes": "one two"})
    assert (older.before, older.after) == ({"notes": ""}, {"notes": "one"})
    assert (stories(oldest_first), seq) == (stories([older]), newest.seq - 1)


def test_whoever_gains_an_entity_finds_it_as_it_stood_then_and_nothing_earlier(table):
    olga, _ = table.owner, table.seat("ann")
    card = card_of(olga, SECRET, secret=True, tags=[SECRET])
    olga.tries(ops.Splice(card, "notes", 0, 0, SECRET))
    assert activity(table, "ann") == activity(table, "ann", card) == []

    with olga.transaction():
        olga.do(ops.Write(card, {"secret": False}))
        olga.do(ops.Write(card, {"title": "Plain"}))
        olga.do(ops.Remove(card, "tags", SECRET))
        olga.do(ops.Splice(card, "notes", 0, len(SECRET)))
    olga.tries(ops.Write(card, {"title": "Plainer"}))

    later, shown = activity(table, "ann")
    assert stories([later]) == [("write", "olga", {"title": "Plain"}, {"title": "Plainer"})]
    assert (shown.verb, shown.user, shown.after["title"]) == ("show", None, "Plain")
    assert activity(table, "ann", card) == [later, shown]
    assert SECRET not in str([shown, table.changes("ann").after(0, 50)])
    assert SECRET in str(activity(table, "olga"))

    olga.tries(ops.Write(card, {"secret": True}))
    assert activity(table, "ann") == []


def test_a_new_role_shows_what_existed_then_and_lists_later_creations_as_such(table):
    olga, _ = table.owner, table.seat("ann")
    old = card_of(olga, SECRET, secret=True)
    olga.tries(ops.Write(old, {"title": "Plain"}))
    olga.orders(commands.Grant(user="ann", role="facilitator"))
    new = card_of(olga, secret=True)

    found = activity(table, "ann")

    assert [(change.verb, change.id) for change in found] == [("create", new), ("show", old)]
    assert SECRET not in str(found)


def test_private_work_shows_at_the_reveal_with_no_author_no_time_and_no_order():
    table = Table()
    ann, _ = table.seat("ann"), table.seat("bob")
    ids = [ann.writes(SECRET), table.owner.writes("Second"), ann.writes("Third")]
    ann.tries(ops.EditText(ids[0], "First"))
    assert activity(table, "bob") == []
    table.now_ms += 60_000

    table.enter("group")
    ann.tries(ops.EditText(ids[2], "Last"))

    edit, *shown = activity(table, "bob", limit=2)
    assert stories([edit]) == [("write", None, {"text": "Third"}, {"text": "Last"})]
    assert [change.id for change in shown] == sorted(ids)
    assert len({(c.seq, c.at_ms, c.verb, c.user, c.name) for c in shown}) == 1
    assert SECRET not in str(shown)


def test_an_erased_user_is_in_no_change():
    table = Table(show_authors=True)
    ann = table.seat("ann")
    sticker = ann.writes(SECRET)
    ann.tries(ops.Delete(unseen := ann.writes("Never shown")))
    table.enter("group")
    table.owner.tries(ops.EditText(sticker, "Reworded"))
    ann.cut()

    table.forget("ann")

    found = activity(table, "olga")
    assert [change.id for change in found] == [sticker, sticker]
    assert not any(word in str(found) for word in (SECRET, "ann", "Ann", f"'{unseen}'"))


def test_changes_go_on_from_a_forgotten_history_and_say_what_the_log_lacks(table):
    card = card_of(table.owner)
    seq = len(table.log)
    table.forget()
    table.owner.tries(ops.Write(card, {"title": "Shipped"}))

    [change] = activity(table, "olga")

    assert (change.before, change.after) == ({"title": "Ship it"}, {"title": "Shipped"})
    assert table.changes("olga").after(seq, 50) == ([change], change.seq)
    with pytest.raises(Forgotten):
        table.changes("olga").after(seq - 1, 50)
    with pytest.raises(OutsideTheLog, match=f"ends at {change.seq}"):
        table.changes("olga").after(change.seq + 1, 50)


def test_a_variant_that_an_erasure_dropped_is_in_no_later_change_and_breaks_no_history(table):
    ann, bob = table.seat("ann"), table.seat("bob")
    card = card_of(table.owner)
    ann.tries(ops.Write(card, {"revealed": True})), bob.cut()
    bob.do(ops.Write(card, {"title": "Bob's"}))
    ann.tries(ops.Write(card, {"revealed": False})), ann.tries(ops.Write(card, {"title": SECRET}))
    bob.connect(), table.settle(), ann.cut()
    table.forget("ann")

    bob.tries(ops.Write(card, {"title": "Later"}))

    assert activity(table, "bob", limit=1)[0].before == {"title": "Bob's"}
    assert table.history("bob", card, "title")[-2:] == ["Bob's", "Later"]


def test_a_page_of_long_texts_ends_early_and_the_pages_join_up(table, monkeypatch):
    ann, bob = table.seat("ann"), table.seat("bob")
    card = card_of(ann)
    for player in [ann, bob] * 3:
        player.tries(ops.Splice(card, "notes", 0, 0, "x" * 100))
    whole = activity(table, "ann")
    monkeypatch.setattr("dotboard.sync.room.activity.MAX_HISTORY_LEN", 1_200)

    first = activity(table, "ann")
    second = activity(table, "ann", before=first[-1].seq)

    assert (first, second) == (whole[:2], whole[2:4])
