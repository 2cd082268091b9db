"""An entity's history. A text has one revision for each burst of typing."""

from dotboard.crdt import ops
from dotboard.store.reading import reader
from dotboard.sync.room.history import Past
from dotboard.sync.room.text_history import MAX_SITTING_MS, PAUSE_MS, Bursts
from tests.crdt.notebook import Typist, body
from tests.sync.client.test_typing import Desk


def history(desk, user, field="body", after=0):
    desk.settle()
    past = Past(desk.server.board, desk.reader(user), desk.page)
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


def test_an_answer_ends_once_its_texts_are_long_and_the_next_goes_on_from_there(monkeypatch):
    monkeypatch.setattr("dotboard.sync.room.history.MAX_HISTORY_LEN", 3)
    desk = Desk()
    for at in range(3):
        desk.splice(desk.ann if at % 2 else desk.bob, 3 * at, 0, "abc")
        desk.settle()
        desk.now_ms += PAUSE_MS

    first = history(desk, "bob")

    assert [revision.value for revision in first] == ["abc", "abcabc"]
    assert [revision.value for revision in history(desk, "bob", after=first[-1].seq)] == ["abc" * 3]


def test_a_pause_and_a_long_sitting_each_end_a_burst():
    times = [0, 1, 1 + PAUSE_MS, *range(PAUSE_MS + 2, MAX_SITTING_MS + 3 * PAUSE_MS, PAUSE_MS - 1)]
    bursts, deltas = Bursts(((), (), (), ())), Typist("ann").type(0, "x" * len(times))

    ended = [bursts.add(n, at, body(deltas[n])) for n, at in enumerate(times)]

    assert [len(str(burst.text)) for burst in ended if burst] == [2, 24]


def test_the_history_of_others_begins_at_the_reveal():
    desk = Desk("alone")
    desk.splice(desk.ann, 0, 0, "awful")
    desk.settle()
    desk.splice(desk.ann, 0, 5, "busy")
    assert history(desk, "bob") == []

    desk.enter("together")

    assert [revision.value for revision in history(desk, "bob")] == ["busy"]


def test_a_history_reads_only_the_entitys_own_records(open_table, monkeypatch):
    owner, store, read = open_table.owner, open_table.store, []
    sticker = owner.writes("First")
    for _ in range(50):
        owner.writes("Another")
    owner.tries(ops.EditText(sticker, "Second"))
    plain = store.read
    monkeypatch.setattr(store, "read", lambda *args: read.extend(plain(*args)) or plain(*args))

    assert open_table.history("bob", sticker, "text") == ["First", "Second"]
    assert len(read) == 2
