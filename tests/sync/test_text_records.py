"""A text beyond its splices: history, erasure and carets."""

import pytest

from dotboard.crdt import ops
from dotboard.crdt.anchors import anchor_at
from dotboard.protocol import ProtocolError, commands
from dotboard.protocol.old_clients import for_old_client
from dotboard.store.reading import reader
from dotboard.sync.log import history_index as trail
from dotboard.sync.log.entries import Accepted, to_entry
from dotboard.sync.room.history import Past
from dotboard.sync.room.text_history import MAX_SITTING_MS, PAUSE_MS, Spells
from tests.crdt.notebook import Typist, body
from tests.sync.client.test_typing import Desk


def history(desk, user, field="body", after=0, for_old=False):
    desk.settle()
    past = Past(desk.server.board, user, desk.page, for_old)
    return past.revisions(reader(desk.store, "b"), field, after)


def type_slowly(desk, player, start, text):
    for at, letter in enumerate(text, start):
        desk.splice(player, at, 0, letter)
        desk.settle()


def test_history_has_a_revision_for_each_turn_and_one_for_typing_together():
    desk = Desk(show_authors=True)
    type_slowly(desk, desk.ann, 0, "one")
    desk.ann.do(ops.Write(desk.page, {"title": "Plan"}))
    for at in range(3):
        type_slowly(desk, desk.bob, 3 + 2 * at, "b")
        type_slowly(desk, desk.ann, 4 + 2 * at, "a")

    found = history(desk, "bob", None)

    assert [(r.field, r.value, r.author) for r in found] == [
        ("body", "one", "Ann"),
        ("title", "Plan", "Ann"),
        ("body", "onebababa", "Bob, Ann"),
    ]
    assert history(desk, "bob", None, after=found[0].seq) == found[1:]
    assert history(desk, "bob", None, for_old=True) == []


def test_an_answer_ends_once_its_texts_are_long_and_the_next_goes_on_from_there(monkeypatch):
    monkeypatch.setattr("dotboard.sync.history.MAX_HISTORY_LEN", 3)
    desk = Desk()
    for at in range(3):
        desk.splice(desk.ann if at % 2 else desk.bob, 3 * at, 0, "abc")
        desk.settle()
        desk.now_ms += PAUSE_MS

    first = history(desk, "bob")

    assert [revision.value for revision in first] == ["abc", "abcabc"]
    assert [revision.value for revision in history(desk, "bob", after=first[-1].seq)] == ["abc" * 3]


def test_a_pause_and_a_long_sitting_each_end_a_spell():
    times = [0, 1, 1 + PAUSE_MS, *range(PAUSE_MS + 2, MAX_SITTING_MS + 3 * PAUSE_MS, PAUSE_MS - 1)]
    spells, deltas = Spells(((), (), ())), Typist("ann").type(0, "x" * len(times))

    ended = [spells.add(n, at, body(deltas[n])) for n, at in enumerate(times)]

    assert [len(str(spell.text)) for spell in ended if spell] == [2, 24]


def test_the_history_of_others_begins_at_the_reveal():
    desk = Desk("alone")
    desk.splice(desk.ann, 0, 0, "awful")
    desk.settle()
    desk.splice(desk.ann, 0, 5, "busy")
    assert history(desk, "bob") == []

    desk.enter("together")

    assert [revision.value for revision in history(desk, "bob")] == ["busy"]


def test_a_long_trail_lies_in_pages():
    held = trail.EMPTY
    for seq in range(1, 2_500):
        held = trail.with_write(held, seq)

    assert len(held) == 3
    assert list(trail.writes_in(trail.whole(held))) == list(range(1, 2_500))
    assert trail.disclosure_in(trail.whole(trail.with_disclosure(held, 7))) == 7


def test_a_log_entry_with_a_splice_is_one_that_release_0_1_refuses():
    desk = Desk()
    desk.splice(desk.ann, 0, 0, "x")
    desk.settle()

    assert isinstance(to_entry(desk.log[-1]).event, Accepted)
    assert desk.log[-1].body[1] == 2


def carets_of(player, user):
    [person] = [person for person in player.people if person.user == user]
    return person.carets


def test_a_caret_reaches_the_others_where_anybody_may_type():
    desk = Desk()
    desk.splice(desk.ann, 0, 0, "Hello")
    start, end = (anchor_at(desk.ann.local.doc, desk.page, "body", at) for at in (0, 4))

    desk.ann.set_caret(start, end)
    desk.settle()
    assert carets_of(desk.bob, "ann") == ((start, end),)

    desk.enter("closed")
    assert carets_of(desk.bob, "ann") == ()
    desk.owner.orders(commands.Configure(show_authors=True))
    assert carets_of(desk.bob, "ann") == ((start, end),)
    desk.ann.set_caret(None)
    desk.settle()
    assert carets_of(desk.bob, "ann") == ()


def test_a_caret_in_a_private_entity_tells_nobody_anything():
    desk = Desk("alone", show_authors=True)
    heard = len(desk.bob.heard)

    desk.ann.set_caret(anchor_at(desk.ann.local.doc, desk.page, "body", 0))
    desk.settle()

    assert len(desk.bob.heard) == heard
    with pytest.raises(ProtocolError, match="two of the same text"):
        desk.ann.set_caret((desk.page, "body", None), (desk.page, "motto", None))


def test_a_caret_from_a_process_that_is_behind_is_held_back_once_it_would_name_an_author():
    desk = Desk()
    caret = (desk.page, "body", None, None)
    cat = {"user": "cat", "name": "Cat", "role": "participant", "editing": (), "carets": (caret,)}
    desk.server.show_others([cat])
    desk.settle()
    assert carets_of(desk.bob, "cat")

    desk.enter("closed")

    assert carets_of(desk.bob, "cat") == ()


def test_a_client_of_release_0_1_is_sent_no_notes(open_table):
    ann = open_table.seat("ann")
    sticker = ann.writes("Slow reviews")
    typed = ann.do(ops.Splice(sticker, "notes", 0, 0, "Ask Cy")).delta
    doc = ann.local.doc
    messages = [{"type": "delta", "delta": delta} for delta in (typed, doc.value())]

    [message] = for_old_client(messages, doc.schema, doc.kind_of)

    assert message["delta"][1].keys() == {"text", "color", "place"}


def test_anybody_types_in_a_retros_notes_once_it_is_discussed(table, ann, bob):
    splice = ops.Splice(ann.writes("Slow reviews"), "notes", 0, 0, "x")
    answers = []
    for phase in ("group", "vote", "discuss", "actions"):
        table.enter(phase)
        answers.append(bob.tries(splice))

    assert answers == ["wrong_phase", "wrong_phase", "ack", "ack"]


def test_a_caret_that_comes_before_its_entity_is_shown_once_that_is_committed():
    desk = Desk()
    page = desk.ann.do(ops.Create("page", {})).id
    desk.ann.set_caret(caret := anchor_at(desk.ann.local.doc, page, "body", 0))
    desk.ann.speak()
    desk.server.announce_presence()

    desk.settle()

    assert carets_of(desk.bob, "ann") == ((caret, caret),)
