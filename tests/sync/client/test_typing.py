"""Splices between clients and a server."""

from dataclasses import replace
from random import Random

import pytest

from dotboard.crdt import State, ops
from dotboard.crdt.upgrading import check_upgrade
from dotboard.protocol import decode_state, encode_state
from dotboard.protocol.frames import encode_frames
from dotboard.protocol.limits import MAX_FRAME_BYTES, MAX_OUTBOX
from dotboard.schema import Allow, Field, Schema, Text
from dotboard.sync.client import splices
from dotboard.sync.client.outbox import OutboxUpdate
from tests.crdt.notebook import NOTEBOOK
from tests.sync.player import Player
from tests.sync.table import Table

DIARY = Schema(
    "diary",
    kinds={"page": replace(NOTEBOOK.kinds["page"], private=True)},
    phases=["alone", "together", "closed"],
    allow=[
        Allow("create", "page"),
        Allow("delete", "page"),
        Allow("write", "page", phases=["alone", "together"]),
    ],
)
START = ("", 0, 1)


class Desk(Table):
    """Ann and Bob, and one page of Ann's."""

    def __init__(self, phase="together", **options):
        super().__init__(schema=DIARY, **options)
        self.ann, self.bob = self.seat("ann"), self.seat("bob")
        self.page = self.ann.makes("page")
        self.enter(phase)

    def splice(self, player, start, remove=0, insert="", field="body"):
        return player.do(ops.Splice(self.page, field, start, remove, insert))

    def type(self, player, start, text):
        for at, letter in enumerate(text, start):
            self.splice(player, at, 0, letter)

    def text(self, player):
        return player.view().entities[self.page].values["body"]

    def agreed(self):
        self.settle()
        [text] = {self.text(player) for player in (self.ann, self.bob, self.owner)}
        return text

    def forge(self, dot, runs=(), removed=(), marks=(), kept=(), key="~body"):
        return self.bob.forge(dot, State({}, {key: {self.page: (runs, removed, marks, kept)}}))


@pytest.fixture
def desk():
    return Desk()


def test_two_people_type_at_once_and_one_through_an_outage(desk):
    desk.type(desk.ann, 0, "Notes: ")
    desk.settle()
    desk.bob.cut()
    desk.type(desk.bob, 7, "more tests")
    desk.splice(desk.ann, 0, 5, "Ideas")
    desk.settle()
    desk.bob.connect()

    assert desk.agreed() == "Ideas: more tests"
    desk.restart()
    assert desk.text(desk.seat("cy")) == "Ideas: more tests"


def test_splices_have_an_actor_that_writes_nothing_else(desk):
    ids = [desk.splice(desk.ann, 0, 0, "a").id, desk.ann.do(ops.Delete(desk.page)).id, desk.page]

    assert len({id.split(":")[0] for id in ids}) == 3


def test_offline_keystrokes_join_after_they_were_saved_and_only_what_is_saved_is_sent(desk):
    ann = Player(desk, "ann", "participant", OutboxUpdate.empty()).connect()
    desk.settle()
    ann.cut()
    for at, letter in enumerate("one two!!"):
        desk.splice(ann, at, 0, letter)
        ann.saved(ann.unsaved())
    desk.splice(ann, 8, 1)
    earlier = ann.unsaved()
    desk.splice(ann, 7, 1)
    ann.saved(earlier)
    assert (ann.outbox.pending_count, len(list(ann.outbox.not_in_file()))) == (2, 1)

    ann.connect()
    desk.settle()
    assert desk.text(desk.bob) == "one two!!"
    ann.saved(ann.unsaved())

    assert desk.agreed() == "one two"
    assert ann.doc.state.fields == ann.confirmed.state.fields


def test_an_operation_that_was_read_from_the_file_takes_no_keystrokes(desk):
    ann = Player(desk, "ann", "participant", OutboxUpdate.empty()).connect()
    desk.settle()
    desk.type(ann, 0, "one")

    reopened = Player(desk, "ann", "participant", ann.unsaved())
    desk.type(reopened, 3, "two")

    assert reopened.outbox.pending_count == 2


def test_an_operation_does_not_grow_once_it_is_sent_or_waits_to_be(desk):
    ann = Player(desk, "ann", "participant", OutboxUpdate.empty()).connect()
    desk.settle()
    desk.type(ann, 0, "one")
    assert ann.outbox.pending_count == 1
    change = ann.unsaved()
    desk.type(ann, 3, "two")
    assert ann.outbox.pending_count == 2
    ann.saved(change)
    ann.saved(ann.unsaved())

    desk.type(desk.bob, 0, "a")
    desk.bob.speak()
    desk.bob.connect()
    desk.type(desk.bob, 1, "b")

    assert desk.bob.outbox.pending_count == 2
    assert desk.agreed() in ("onetwoab", "abonetwo")


def test_a_long_splice_goes_as_operations_that_fit_a_frame(desk, monkeypatch):
    worst = "\x01" * 100_000
    desk.splice(desk.ann, 0, 0, worst)
    assert desk.ann.outbox.pending_count == 7
    assert desk.agreed() == worst

    monkeypatch.setattr(splices, "MAX_RANGES", 2)
    for at in range(6):
        desk.splice(desk.ann, at, 1)
    desk.settle()
    desk.splice(desk.ann, 0, 99_994, "short")
    assert desk.ann.outbox.pending_count == 3
    assert desk.agreed() == "short"


def test_the_largest_splice_fits_a_frame_as_json():
    actor, big = "a" * 32, 2**52
    removed = tuple((actor, big + 2 * n, 99_999, big, actor) for n in range(splices.MAX_RANGES))
    kept = tuple((*ids[:3], "\x01" * (splices.MAX_INSERTED // len(removed))) for ids in removed)
    delta = splices.delta_of(f"{actor}:{big}", "f" * 32, ((), removed, ((actor, big),), kept))

    [frame] = encode_frames([{"type": "op", "dot": f"{actor}:{big}", "delta": delta}], text=True)

    assert len(frame) < MAX_FRAME_BYTES


def test_refused_typing_comes_back_as_one_rejection_that_survives_a_restart(desk):
    desk.splice(desk.bob, 0, 0, "Hi. ")
    ann = Player(desk, "ann", "participant", OutboxUpdate.empty()).connect()
    desk.settle()
    ann.cut()
    changes = []
    for splice in [(4, 0, "We "), (7, 0, "shoudl"), (11, 2, "ld"), (7, 0, "all "), (3, 2, "W")]:
        desk.splice(ann, *splice)
        ann.saved(changes.append(ann.unsaved()) or changes[-1])
    desk.enter("closed")
    ann.connect()

    assert desk.agreed() == desk.text(ann) == "Hi. "
    [rejection] = ann.events("rejection")
    assert rejection.params == ops.Splice(desk.page, "body", None, 1, "We all should")
    assert (rejection.reason, ann.outbox.pending(), ann.undo()) == ("wrong_phase", {}, None)
    held = {
        dot: op for change in [*changes, ann.unsaved()] for dot, op in change.operations.items()
    }
    reopened = Player(desk, "ann", "participant", OutboxUpdate(ann.metadata, [], True, held, {}))
    assert (reopened.rejections, reopened.outbox.pending()) == (ann.rejections, {})


def test_a_hook_sees_a_splice_and_typing_that_does_not_need_a_refused_one_stands():
    seen = []
    desk = Desk(authorize=lambda _, p: seen.append(p) or "rude" not in getattr(p, "insert", ""))
    desk.splice(desk.ann, 0, 0, "a b")
    desk.settle()

    desk.splice(desk.ann, 2, 1, "rude")
    desk.splice(desk.ann, 0, 0, "kind ")

    assert desk.agreed() == "kind a b"
    assert ops.Splice(desk.page, "body", None, 1, "rude") in seen


def test_the_server_holds_a_text_to_its_length(desk):
    desk.splice(desk.ann, 0, 0, "aaaa", "motto")
    late = desk.splice(desk.bob, 0, 0, "bb", "motto")
    desk.settle()

    assert desk.bob.rejections[late.id].reason == "too_large"
    assert desk.bob.tries(ops.Splice(desk.page, "motto", 0, 2, "ccc")) == "ack"


def test_the_server_takes_no_splice_on_trust(desk):
    assert desk.forge("f:1", (("f", 1, 3, START, "abc"),)) == "ack"

    assert desk.forge("f:2", (("f", 2, 1, START, "x"),)) == "dot_reused"
    assert desk.forge("f:4", (("f", 4, 1, ("g", 1, 1), "x"),)) == "unknown_target"
    assert desk.forge("f:5", (("f", 5, 1, ("f", 4, 1), "x"),)) == "unknown_target"
    assert desk.forge("f:6", (("f", 6, 1, ("f", 6, 0), "x"),)) == "unknown_target"
    assert desk.forge("f:7", (), (("f", 3, 2**50, 1, "f"),), (("f", 7),)) == "unknown_target"
    assert desk.forge("f:8", (("g", 8, 1, START, "x"),)) == "invalid_shape"
    assert desk.forge("f:9", (("f", 9, 1, START, "x"),), key="~title") == "invalid_shape"
    write = State({}, {"body": {desk.page: (((9, "f", 10, "x"),), ())}})
    assert desk.bob.forge("f:10", write) == "invalid_shape"
    assert desk.agreed() == "abc"
    assert not desk.seat("vic", "viewer").can(ops.Splice(desk.page, "body", 0, 0, "x"))


def test_the_reveal_shows_nothing_that_was_removed_in_private():
    desk = Desk("alone")
    desk.splice(desk.ann, 0, 0, "The boss is awful")
    desk.settle()
    assert desk.forge("f:1", (("f", 1, 1, START, "x"),)) == "unknown_target"
    desk.splice(desk.ann, 12, 5, "busy")
    desk.settle()
    assert not desk.bob.has_heard("boss")

    desk.enter("together")

    assert desk.agreed() == "The boss is busy"
    assert not desk.bob.has_heard("awful")
    assert desk.ann.next_undo().reason == "revealed"


@pytest.mark.parametrize("page_is_a_draft", [False, True])
def test_drafts_that_come_after_the_reveal_show_nothing_that_was_removed(page_is_a_draft):
    desk = Desk("alone")
    desk.ann.cut()
    if page_is_a_draft:
        desk.page = desk.ann.do(ops.Create("page", {})).id
    desk.splice(desk.ann, 0, 0, "The boss is awful")
    desk.splice(desk.ann, 12, 5, "busy")
    desk.enter("together")
    desk.ann.connect()

    returned = "".join([desk.agreed(), *(r.params.insert for r in desk.ann.rejections.values())])

    assert (returned, bool(desk.agreed())) == ("The boss is busy", page_is_a_draft)
    assert not desk.bob.has_heard("awful")


def test_undo_takes_back_a_word_at_a_time_and_leaves_what_others_typed(desk):
    desk.type(desk.ann, 0, "one two")
    desk.settle()
    desk.splice(desk.bob, 5, 0, "-")
    desk.settle()

    assert desk.ann.next_undo() == (
        ops.Splice(desk.page, "body", None, 3, ""),
        None,
        "the typing in body",
    )
    desk.ann.undo()
    assert desk.agreed() == "one -"
    desk.ann.undo()
    assert desk.agreed() == "-"
    assert desk.ann.undo() is None  # Bob has typed in her page, so it is not hers alone to trash
    desk.ann.redo()
    desk.ann.redo()
    assert desk.agreed() == "one t-wo"


def test_a_held_backspace_is_one_step(desk):
    desk.splice(desk.bob, 0, 0, "Hello")
    desk.settle()
    for at in (4, 3, 2):
        desk.splice(desk.ann, at, 1)

    desk.ann.undo()

    assert desk.agreed() == "Hello"


@pytest.mark.parametrize("seed", range(20))
def test_undo_and_redo_go_through_the_texts_that_there_were(desk, seed):
    random = Random(seed)
    desk.splice(desk.bob, 0, 0, "0123456789")
    past, future = [desk.agreed()], []
    for _ in range(60):
        choice = random.random()
        if choice < 0.35 and len(past) > 1:
            desk.ann.undo()
            future.append(past.pop())
        elif choice < 0.55 and future:
            desk.ann.redo()
            past.append(future.pop())
        else:
            start = random.randint(0, len(past[-1]))
            remove = random.randint(0, min(len(past[-1]) - start, 5))
            letters = random.sample("abcdefghijk", random.choice([0, 2]) if remove > 1 else 2)
            desk.splice(desk.ann, start, remove, "".join(letters))
            past, future = [*past, desk.text(desk.ann)], []
        assert desk.text(desk.ann) == past[-1]

    assert desk.agreed() == past[-1]


def test_an_upgrade_may_add_a_text():
    page = DIARY.kinds["page"]
    fields = {**page.fields, "more": Field(Text(9), merge="characters")}
    newer = replace(DIARY, kinds={"page": replace(page, fields=fields)})

    check_upgrade(DIARY, newer)

    assert Schema.from_json(newer.to_json()) == newer


def test_a_rejection_that_removed_its_own_actors_accepted_typing_can_be_stored():
    desk = Desk(authorize=lambda _, params: "rude" not in getattr(params, "insert", ""))
    desk.splice(desk.ann, 0, 0, "a b")
    desk.settle()
    for start, remove, insert in [(2, 1, "rude"), (0, 0, "k"), (7, 0, "xx"), (0, 4, "")]:
        desk.splice(desk.ann, start, remove, insert)
    refused, *others = desk.ann.outbox.pending()
    deltas = [desk.ann.outbox.pending()[dot] for dot in (refused, *others[1:])]

    stored = splices.as_one(refused, deltas, desk.ann.confirmed)

    assert decode_state(encode_state(stored)) == stored
    assert desk.agreed() == "ka b"
    assert [rejection.params.insert for rejection in desk.ann.rejections.values()] == ["udexx"]


def test_a_hundred_thousand_offline_keystrokes_would_fit_the_outbox(desk):
    """A fiftieth of them, with corrections, take no more than a fiftieth of the room."""
    ann = Player(desk, "ann", "participant", OutboxUpdate.empty()).connect()
    desk.settle()
    ann.cut()
    length = 0
    for keystroke in range(2_000):
        is_letter = keystroke % 40 < 37
        desk.splice(ann, *(length, 0, "typing "[keystroke % 7]) if is_letter else (length - 1, 1))
        length += 1 if is_letter else -1
        ann.saved(ann.unsaved())

    assert ann.outbox.pending_count <= MAX_OUTBOX // 50
    ann.connect()
    assert len(desk.agreed()) == length
