"""A room accepts or refuses a transaction whole, and nobody ever sees a part of one."""

from contextlib import suppress

import pytest

from dotboard.crdt import Replica, ops
from dotboard.crdt.errors import Oversized
from dotboard.protocol import commands
from dotboard.protocol.frames import decode_frame, encode_frames
from dotboard.protocol.limits import MAX_TRANSACTION_OPERATIONS
from dotboard.store.reading import run_job
from dotboard.sync.log.entries import continues
from dotboard.sync.room.effects import Authorize
from tests.sync.cards import CARDS, COLUMNS, card, titles
from tests.sync.player import Player
from tests.sync.table import Table


def table_of_cards(**options):
    return Table(schema=CARDS, mode="custom", columns=COLUMNS, **options)


@pytest.fixture
def table():
    return table_of_cards()


def create(player, *names):
    with player.transaction():
        return [player.do(card(name)).id for name in names]


def reasons(player):
    return [rejection.reason for rejection in player.rejections.values()]


def always():
    return True


def test_later_operations_use_earlier_ones_and_others_get_one_change(table, ann, bob):
    with ann.transaction():
        first = ann.do(card("Plan")).id
        second = ann.do(card("Ship", after=first)).id
        ann.do(ops.Splice(first, "notes", 0, 0, "Soon"))
        ann.do(ops.Splice(second, "notes", 0, 0, "Later"))
        ann.do(ops.Vote(second))
    table.settle()

    assert bob.view() == ann.view()
    assert bob.view().entities[second].values["after"] == first
    assert bob.events("change") == [{first, second}]


def test_one_refusal_gives_back_every_text_and_names_its_cause(table, ann, bob):
    kept = bob.makes("card", title="Busy", place=bob.place("doing"))
    with ann.transaction():
        first = ann.do(card("Plan")).id
        ann.do(ops.Splice(first, "notes", 0, 0, "Soon"))
        cause = ann.do(card("Ship", place=ann.place("doing"))).id
        ann.do(ops.Write(kept, {"title": "Done"}))
    ann.do(card("Alone"))
    table.settle()

    assert titles(ann) == titles(bob) == ["Alone", "Busy"]
    assert reasons(ann) == ["transaction", "transaction", "limit", "transaction"]
    assert cause in ann.rejections[first].message
    for text in ("Plan", "Soon", "Ship", "Done"):
        assert text in repr(ann.rejections)
        assert not bob.has_heard(text)
    table.restart()
    assert titles(table.seat("cy")) == ["Alone", "Busy"]


def test_a_refused_transaction_leaves_the_rest_of_its_batch_alone(table, ann, bob):
    bob.do(card("Busy", place=bob.place("doing")))
    bob.speak()
    with ann.transaction():
        ann.do(card("Plan"))
        ann.do(card("Ship", place=ann.place("doing")))
    create(ann, "One", "Two")
    table.settle()

    assert titles(ann) == titles(table.seat("cy")) == ["Busy", "One", "Two"]


@pytest.mark.parametrize("column", ["todo", "doing"])
def test_a_transaction_whose_answers_were_cut_short_is_resent_whole(table, ann, column):
    with ann.transaction():
        for title in "abc":
            ann.do(card(title, place=ann.place(column)))
    ann.speak()
    table.work(table.server)
    [own] = [e.parcel for e in table.server.drain() if e.connection is ann.line]
    ann.hear(encode_frames(own.messages[:-1])[0])
    length = len(table.log)
    assert ann.outbox.pending_count == 3

    table.restart()

    assert len(table.log) == length
    assert not ann.outbox.pending_count
    assert titles(ann) == (["a", "b", "c"] if column == "todo" else [])
    assert reasons(ann) == ([] if column == "todo" else ["transaction", "limit", "transaction"])


def test_a_connection_that_ends_in_the_middle_leaves_nothing(table, ann, bob):
    create(ann, *map(str, range(600)))
    first, _ = ann.outgoing()
    table.server.receive(ann.line, first)
    table.settle()
    ann.cut()
    table.settle()
    assert titles(bob) == []

    ann.connect()
    table.settle()
    assert len(titles(bob)) == 600


def test_the_largest_transaction_passes_any_window_and_one_more_is_refused_at_the_call(table, bob):
    ann = Player(table, "ann", "participant", window=2).connect()
    table.settle()
    with ann.transaction():
        for _ in range(MAX_TRANSACTION_OPERATIONS):
            ann.do(card("x" * 1_900))
        with pytest.raises(Oversized, match="1,000 operations"):
            ann.do(card("One more"))
    table.settle()

    assert len(titles(bob)) == MAX_TRANSACTION_OPERATIONS


@pytest.mark.parametrize("checker", ["client.outbox", "room.batch"])
def test_too_many_parts_are_refused_at_the_call_and_by_the_server(table, ann, monkeypatch, checker):
    monkeypatch.setattr(f"dotboard.sync.{checker}.MAX_TRANSACTION_PARTS", 2)
    with suppress(Oversized), ann.transaction():
        ann.do(ops.Write(ann.do(card("a")).id, {"title": "b", "at": (1, 1)}))
    table.settle()

    assert titles(ann) == titles(table.owner) == []
    assert reasons(ann) == (["transaction", "too_large"] if checker == "room.batch" else [])


def test_too_many_bytes_are_refused_at_the_call(ann):
    with pytest.raises(Oversized, match="2,097,152 bytes"):
        create(ann, *["🙂" * 20_000] * 27)

    assert (titles(ann), ann.outgoing()) == ([], [])


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ([{"type": "sync", "id": 1}], "invalid_shape"),
        ([{"type": "op"}], "invalid_shape"),
        ([{"type": "op", "dot": "z:1", "delta": 0, "more": True}] * 1_000, "too_large"),
    ],
)
def test_a_malformed_transaction_ends_the_connection(table, ann, ending, reason):
    create(ann, "a", "b")
    first, _ = decode_frame(ann.outgoing()[0])
    length = len(table.log)
    for frame in encode_frames([first, *ending]):
        table.server.receive(ann.line, frame)
    table.settle()

    assert (ann.closing["reason"], len(table.log)) == (reason, length)


def test_a_room_decides_in_slices_and_is_not_settled_in_between(table, ann, bob):
    create(ann, *"abcdef")
    ann.speak()
    room, unsettled_steps = table.server, 0
    while not (job := room.step(0, always)):
        unsettled_steps += not room.is_settled
        assert room.drain() == []

    assert unsettled_steps == len(job.records) == 6
    room.fail()
    assert not room.board.doc.entities
    table.settle()
    assert titles(bob) == [*"abcdef"]


@pytest.mark.parametrize("fails", [False, True])
def test_another_process_shows_it_whole_though_it_reads_it_in_slices(table, ann, fails):
    other = table.start_server()
    bob = table.seat("bob", server=other)
    with ann.transaction():
        first = ann.do(card("a")).id
        ann.do(ops.Write(first, {"title": "b", "at": (1, 1)}))
        ann.do(card("c"))
    ann.speak()
    table.work(table.server)

    other.poke()
    while other.has_work:
        other.finish(run_job(table.store, "b", other.step(0)), always)
        if fails and not other.is_settled:
            other.fail()
            fails = False
        table.deliver(other)
        assert titles(bob) in ([], ["b", "c"])
        assert not other.is_settled or len(other.board.doc.entities) in (0, 2)
    assert titles(bob) == ["b", "c"]


def test_the_host_is_asked_about_all_at_once_and_validate_sees_the_earlier_operations():
    asked, seen = [], []
    table = table_of_cards(
        authorize=lambda _, params: not asked.append(params.values["title"]),
        validate=lambda context, _: seen.append(len(context.view.entities)),
    )
    ann = table.seat("ann")
    create(ann, *map(str, range(150)))
    ann.speak()
    table.work(table.server)
    [effect] = table.deliver(table.server)
    table.settle()

    assert isinstance(effect, Authorize)
    assert (asked, seen) == ([*map(str, range(150))], [*range(150)])
    assert len(titles(table.owner)) == 150


@pytest.mark.parametrize("hook", ["authorize", "validate"])
def test_a_hook_that_refuses_one_operation_refuses_all(hook):
    table = table_of_cards(**{hook: lambda _, params: params.values["title"] != "b"})
    ann = table.seat("ann")
    create(ann, *"abc")
    table.settle()

    assert reasons(ann) == ["transaction", "forbidden", "transaction"]
    assert titles(table.owner) == []


def counts_over_time(table, user):
    return {len(table.state_at(user, seq + 1).entities) for seq in range(len(table.log))}


def test_the_past_shows_a_signed_transaction_whole():
    table = table_of_cards(show_authors=True)
    create(table.seat("ann"), *"abc")
    table.settle()

    assert counts_over_time(table, "bob") == {0, 3}


def test_nothing_that_others_can_get_later_ties_anonymous_entities_together():
    table = table_of_cards(show_authors=False)
    ann, bob = table.seat("ann"), table.seat("bob")
    ids = create(ann, *"abc")
    table.settle()

    assert len({id.partition(":")[0] for id in ids}) == 3
    assert counts_over_time(table, "bob") == {0, 1, 2, 3}  # as for three people's cards
    assert counts_over_time(table, "ann") == {0, 3}
    assert not any("more" in message for message in bob.messages())


def test_a_refused_splice_does_not_take_an_operation_out_of_a_later_transaction():
    table = table_of_cards(validate=lambda _, params: getattr(params, "insert", "") != "no")
    ann = Player(table, "ann", "participant", window=1).connect()
    table.settle()
    id = ann.makes("card", title="a")
    ann.do(ops.Splice(id, "notes", 0, 0, "no"))
    with ann.transaction():
        ann.do(ops.Splice(id, "notes", 2, 0, " more"))
        ann.do(card("b"))
    table.settle()

    assert titles(table.owner) == ["a"]
    assert len(ann.rejections) == 3


def test_private_stickers_in_a_transaction_stay_hidden_and_show_only_their_last_wording():
    table = Table()
    ann, bob = table.seat("ann"), table.seat("bob")
    ann.cut()
    with ann.transaction():
        first = ann.do(ops.CreateSticker("Rude", ann.place("stop"))).id
        ann.do(ops.CreateSticker("Kind", ann.place("stop")))
        ann.do(ops.EditText(first, "Polite"))
    table.enter("group")
    ann.connect()
    table.settle()

    assert {sticker.text for sticker in bob.view().stickers.values()} == {"Kind", "Polite"}
    assert not bob.has_heard("Rude")


def test_an_erasure_keeps_the_other_transactions_whole():
    table = table_of_cards(show_authors=True)
    ann, bob = table.seat("ann"), table.seat("bob")
    create(ann, "Secret", "Hidden")
    table.settle()
    create(bob, *"abc")
    assert table.owner.orders(commands.SignIn()) == "ack"
    ann.cut()
    table.forget("ann")

    assert not any(b"Secret" in record.body or b"Hidden" in record.body for record in table.log)
    assert counts_over_time(table, "cy") == {0, 2, 5}


def test_a_transaction_that_ends_in_a_resend_is_not_logged_without_an_end(table, ann, bob):
    old, new = ann.do(card("Old")), Replica("eve", schema=CARDS).do(card("New"))

    answers = ann.say(
        {"type": "op", "dot": new.id, "delta": new.delta, "more": True},
        {"type": "op", "dot": old.id, "delta": old.delta},
    )

    assert [answer.get("reason", "ack") for answer in answers] == ["transaction", "ack"]
    assert titles(bob) == ["Old"]
    assert not any(map(continues, table.log))
