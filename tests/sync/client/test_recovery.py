"""After a backup is restored, each client sends again what the server has lost of its user's."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import ops
from dotboard.crdt.dots import actor_of
from dotboard.protocol.commands import Configure
from dotboard.protocol.frames import decode_frame, encode_frames
from dotboard.schema import RETRO, Field, Kind, Schema, Text
from dotboard.sync.client.outbox import OutboxUpdate
from tests.sync.player import Player
from tests.sync.table import Table


class Backup:
    def __init__(self, table):
        table.settle()
        self.table, self.logs = table, copy.deepcopy(table.store._logs)

    def restore(self):
        """Everybody is left offline, and there is a new owner's client with no copy."""
        table = self.table
        table.settle()
        for player in list(table.lines.values()):
            player.cut()
        table.store._logs = copy.deepcopy(self.logs)
        table.restart()
        table.owner = table.seat("olga", "owner")


class Saving(Player):
    """A player with an outbox file, which is written before anything is sent."""

    def __init__(self, table, user, file=None):
        self.file = file or OutboxUpdate.empty()
        super().__init__(table, user, "participant", copy.deepcopy(self.file))
        self.user = user

    def save(self):
        if update := self.unsaved():
            old = self.file
            self.file = OutboxUpdate(
                update.metadata or old.metadata,
                update.confirmed if update.whole else old.confirmed + update.confirmed,
                True,
                old.operations | update.operations,
                old.actors | update.actors,
            )
            self.saved(update)

    def speak(self):
        self.save()
        return super().speak()

    def restarted(self):
        self.cut()
        return Saving(self.table, self.user, self.file)


@pytest.fixture(params=[False, True], ids=["anonymous", "signed"])
def board(request):
    return Table(mode="open", show_authors=request.param)


def grouping(player, *ids):
    group = ops.CreateGroup("Speed", player.place("start"))
    return ops.Together([group, *(ops.SetGroup(id, ops.NEW) for id in ids)])


def come_back(*players):
    for player in players:
        player.connect()
        player.table.settle()


def test_creations_writes_deletions_characters_and_votes_come_back(board):
    ann = board.seat("ann")
    kept, trashed = ann.writes("Kept"), ann.writes("To trash")
    ann.do(ops.Splice(kept, "notes", 0, 0, "one two three"))
    vote = ann.do(ops.Vote(trashed)).id
    backup = Backup(board)
    new = ann.writes("New")
    group = ann.do(grouping(ann, new, kept)).id
    for step in (
        ops.EditText(new, "Reworded"),
        ops.Move(new, ann.place("start")),
        ops.EditText(kept, "Kept, and reworded"),
        ops.Delete(trashed),
        ops.Splice(kept, "notes", 4, 4, "2, "),
        ops.Splice(group, "notes", 0, 0, "Hello, dear world"),
        ops.Splice(group, "notes", 7, 5),
        ops.Unvote(vote),
        ops.Vote(group),
    ):
        ann.do(step)
    backup.restore()
    before, authors = ann.view(), dict(ann.metadata.authors)

    come_back(ann)

    assert (board.owner.view(), ann.rejections) == (before, {})
    assert board.owner.metadata.authors == authors
    assert ann.events("history_lost") == [before]


def test_pending_work_follows_the_lost_work_that_it_was_built_on(board):
    ann, backup = board.seat("ann"), Backup(board)
    sticker = ann.writes("Acknowledged")
    ann.do(ops.Splice(sticker, "notes", 0, 0, "Ask"))
    backup.restore()
    ann.do(ops.EditText(sticker, "Pending"))
    ann.do(ops.Splice(sticker, "notes", 3, 0, " Cy"))
    before = ann.view()

    come_back(ann)

    assert (board.owner.view(), ann.rejections) == (before, {})


def test_an_undo_of_a_removal_comes_back(board):
    ann = board.seat("ann")
    sticker = ann.writes("Text")
    ann.do(ops.Splice(sticker, "notes", 0, 0, "one two"))
    board.settle()
    ann.do(ops.Splice(sticker, "notes", 3, 4))
    backup = Backup(board)
    ann.undo()
    backup.restore()

    come_back(ann)

    assert board.owner.view().entities[sticker].values["notes"] == "one two"


def test_what_others_have_done_since_the_restore_stands(board):
    ann = board.seat("ann")
    sticker, backup = ann.writes("Text"), Backup(board)
    for color in ("blue", "green", "pink"):
        ann.do(ops.SetColor(sticker, color))
    ann.do(ops.EditText(sticker, "Ann's"))
    backup.restore()
    board.owner.do(ops.Write(sticker, {"color": "yellow", "text": "Olga's"}))
    board.settle()

    come_back(ann)

    shown = board.owner.view().stickers[sticker]
    assert (shown.color, shown.variants) == ("yellow", ("Olga's", "Ann's"))


@pytest.mark.parametrize("ann_is_first", [True, False])
def test_an_edit_of_anothers_lost_sticker_returns_after_it_or_is_a_rejection(board, ann_is_first):
    ann, bob, backup = board.seat("ann"), board.seat("bob"), Backup(board)
    sticker = ann.writes("Ann's")
    bob.do(ops.EditText(sticker, "Bob's"))
    bob.do(ops.Move(sticker, bob.place("start")))
    backup.restore()
    before = ann.view()

    come_back(*(ann, bob) if ann_is_first else (bob, ann))

    assert sticker in board.owner.view().stickers
    if ann_is_first:
        assert (board.owner.view(), bob.rejections) == (before, {})
    else:
        assert ops.EditText(sticker, "Bob's") in [one.params for one in bob.rejections.values()]


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize("step", [1, -1])
def test_work_applies_once_when_two_devices_with_different_copies_send_it(board, at_once, step):
    laptop, phone, backup = board.seat("ann"), board.seat("ann"), Backup(board)
    sticker = laptop.writes("First")
    laptop.do(ops.Vote(sticker))
    laptop.do(ops.Splice(sticker, "notes", 0, 0, "Ask Cy"))
    board.settle()
    phone.cut()
    laptop.do(ops.EditText(sticker, "Second"))
    backup.restore()
    before = laptop.view()

    for device in (laptop, phone)[::step]:
        device.connect()
        if not at_once:
            board.settle()
    board.settle()

    assert (board.owner.view(), laptop.rejections, phone.rejections) == (before, {}, {})


@pytest.mark.parametrize("revealed_since", [False, True])
def test_private_stickers_stay_private_and_withdrawn_ones_never_show(table, revealed_since):
    ann, backup = table.seat("ann"), Backup(table)
    kept, trashed = ann.writes("Deploys are slow"), ann.writes("The boss is slow")
    ann.do(ops.Delete(trashed))
    backup.restore()
    if revealed_since:
        table.enter("group")

    come_back(ann)

    assert ann.private() == ({trashed} if revealed_since else {kept, trashed})
    assert table.owner.has_heard("Deploys are slow") == revealed_since
    assert not table.owner.has_heard("The boss")
    assert (ann.rejections, set(ann.view().deleted)) == ({}, {trashed})


def test_anonymous_work_is_not_signed_though_the_board_shows_authors_by_now():
    table = Table(mode="open", show_authors=False)
    ann, backup = table.seat("ann"), Backup(table)
    anonymous = ann.writes("Anonymous")
    table.owner.orders(Configure(show_authors=True))
    signed = ann.writes("Signed")
    backup.restore()
    table.owner.orders(Configure(show_authors=True))

    come_back(ann)

    assert set(table.owner.view().stickers) == {anonymous, signed}
    assert table.owner.metadata.authors == {actor_of(signed): "Ann"}


def test_what_the_restored_board_refuses_is_a_rejection_with_its_text(table, ann):
    backup = Backup(table)
    table.enter("actions")
    ann.do(ops.CreateAction("Book the room"))
    backup.restore()

    come_back(ann)

    [rejection] = ann.rejections.values()
    assert (rejection.params.text, rejection.reason) == ("Book the room", "wrong_phase")


def test_work_of_a_kind_that_the_backup_lacks_is_a_rejection(table):
    ann, backup = table.seat("ann"), Backup(table)
    note = Kind({"body": Field(Text(100))})
    ann.confirmed.adopt(Schema("retro", {**RETRO.kinds, "note": note}, phases=RETRO.phases))
    ann.doc.adopt(ann.confirmed.schema)
    change = ann.do(ops.Create("note", {"body": "Since the upgrade"}))
    ann.confirm(change.delta)  # as a server of the later type would have
    ann.receive(encode_frames([{"type": "ack", "dot": change.id}])[0])
    ann.writes("Moves the log on")
    backup.restore()

    come_back(ann)

    assert ann.rejections[change.id].params == ops.Create("note", {"body": "Since the upgrade"})


@pytest.mark.parametrize("messages", range(1, 14))
def test_a_crash_after_any_message_loses_nothing_and_shows_nothing_private(messages):
    table = Table(show_authors=True)  # so that one actor's operations must keep their order
    ann = Saving(table, "ann").connect()
    backup = Backup(table)
    kept, trashed = ann.writes("Deploys are slow"), ann.writes("The boss is slow")
    ann.do(ops.Delete(trashed))
    backup.restore()
    ann.do(ops.EditText(kept, "Pending"))
    ann.save()
    table.enter("group")
    files = [ann.file]

    def hear(frame):
        for message in decode_frame(frame):
            ann.receive(encode_frames([message])[0])
            ann.save()
            files.append(ann.file)

    ann.hear, ann.speak = hear, lambda: Player.speak(ann) if len(files) <= messages else []
    come_back(ann)
    ann.file = files[messages]
    ann = ann.restarted()
    come_back(ann)

    assert [one.variants for one in table.owner.view().stickers.values()] == [("Pending",)]
    assert (ann.rejections, ann.private()) == ({}, {trashed})
    assert not table.owner.has_heard("The boss")


def act(ann, kind, pick, at):
    stickers = sorted(id for id in ann.doc.entities if ann.doc.kind_of(id) == "sticker")
    if kind == "create" or not stickers:
        return ann.do(ops.CreateSticker(f"Sticker {pick}", ann.place("stop")))
    if kind in ("undo", "redo"):
        return getattr(ann, kind)()
    id, votes = stickers[pick % len(stickers)], sorted(ann.doc.votes)
    size = ann.doc.text(id, "notes").size
    start = at % (size + 1)
    vote = ops.Vote(id) if len(votes) < 3 else ops.Unvote(votes[at % 3])
    steps = {
        "edit": ops.EditText(id, f"Wording {at}"),
        "move": ops.Move(id, ann.place("start")),
        "trash": ops.Restore(id) if ann.doc.is_deleted(id) else ops.Delete(id),
        "group": grouping(ann, id),
        "type": ops.Splice(id, "notes", start, 0, f"<{at}>"),
        "cut": ops.Splice(id, "notes", start, min(pick, size - start)),
        "vote": vote,
    }
    return ann.do(steps[kind])


KINDS = ["create", "edit", "move", "trash", "group", "type", "cut", "vote", "undo", "redo"]
STEPS = st.lists(st.tuples(st.sampled_from(KINDS), st.integers(0, 5), st.integers(0, 20)))


@given(STEPS, STEPS, st.booleans())
def test_a_board_with_one_user_comes_back_as_it_was(in_backup, lost, show_authors):
    table = Table(mode="open", show_authors=show_authors)
    ann = table.seat("ann")
    for step in in_backup:
        act(ann, *step)
    backup = Backup(table)
    for step in lost:
        act(ann, *step)
    backup.restore()
    before, rejections = ann.view(), ann.rejections

    come_back(ann)

    assert (table.owner.view(), ann.rejections) == (before, rejections)
