"""Counters and sets, between clients and a server that refuses, loses work and trusts nobody."""

import pytest

from dotboard.crdt import State, ops
from dotboard.crdt.dots import actor_of
from dotboard.crdt.fields.set_of import MAX_ADDS
from dotboard.protocol.limits import MAX_VARIANTS
from dotboard.schema import Counter, Field, Integer, Kind, Ref, Schema, SetOf, Text
from dotboard.sync.room import history
from tests.sync.client.test_recovery import Backup
from tests.sync.table import Table

FIELDS = {"likes": Field(Counter()), "tags": Field(SetOf(Integer(0, 9), max_items=2))}
CARDS = Schema("cards", {"card": Kind(FIELDS)})


@pytest.fixture(params=[True, False], ids=["signed", "anonymous"])
def table(request):
    def authorize(identity, params):
        table.asked.append(params)
        return table.answers.pop(0) if table.answers else True

    table = Table(authorize, CARDS, show_authors=request.param)
    table.asked, table.answers = [], []
    return table


@pytest.fixture
def card(ann, bob):
    return bob.makes("card", likes=100, tags=[1])


def shown(table, card, name):
    table.settle()
    [value] = {player.view().entities[card].values[name] for player in table.lines.values()}
    return value


def test_a_refused_increment_does_not_count_and_the_next_one_does(table, ann, card):
    table.asked, table.answers = [], [True, False, True]
    increments = [ops.Increment(card, "likes", by) for by in (1, 2, 4)]
    for params in increments:
        ann.do(params)

    assert shown(table, card, "likes") == 105
    assert table.asked == increments
    assert [rejection.params for rejection in ann.rejections.values()] == increments[1:2]


def test_unanswered_increments_keep_their_actor(table, ann, card):
    actors = {actor_of(ann.do(ops.Increment(card, "likes", by)).id) for by in (1, 2, 4)}

    assert (shown(table, card, "likes"), len(actors)) == (107, 1)


def test_a_counter_takes_more_increments_than_a_field_has_variants(table, ann, card):
    for _ in range(MAX_VARIANTS + 1):
        ann.do(ops.Increment(card, "likes"))

    assert shown(table, card, "likes") == 101 + MAX_VARIANTS


def test_a_refused_remove_leaves_its_item_and_a_later_one_takes_it_out(table, ann, card):
    table.answers = [False]
    ann.do(ops.Remove(card, "tags", 1))
    assert shown(table, card, "tags") == (1,)

    ann.do(*[rejection.params for rejection in ann.rejections.values()])

    assert shown(table, card, "tags") == ()


def test_an_item_can_be_added_again_and_again_and_then_removed(table, ann, card):
    for _ in range(MAX_ADDS + 1):
        ann.do(ops.Add(card, "tags", 1))
    ann.do(ops.Remove(card, "tags", 1))

    assert (shown(table, card, "tags"), ann.rejections) == ((), {})


def test_of_two_adds_that_race_for_the_last_place_one_is_refused(table, ann, bob, card):
    ann.do(ops.Add(card, "tags", 2))
    bob.do(ops.Add(card, "tags", 3))

    assert shown(table, card, "tags") == (1, 2)
    assert [(r.reason, r.params) for r in bob.rejections.values()] == [
        ("too_large", ops.Add(card, "tags", 3))
    ]


def test_undo_takes_back_only_ones_own_changes(table, ann, bob, card):
    ann.do(ops.Increment(card, "likes", 5))
    ann.do(ops.Remove(card, "tags", 1))
    bob.tries(ops.Increment(card, "likes", 7))

    ann.undo(), ann.undo()
    assert (shown(table, card, "likes"), shown(table, card, "tags")) == (107, (1,))
    ann.redo(), ann.redo()
    assert (shown(table, card, "likes"), shown(table, card, "tags")) == (112, ())


def test_undo_leaves_an_item_that_another_has_added_too(table, ann, bob, card):
    ann.tries(ops.Add(card, "tags", 2))
    bob.tries(ops.Add(card, "tags", 2))

    assert ann.undo() is None


def test_what_a_restored_server_has_lost_comes_back_once(table, ann, bob, card):
    ann.tries(ops.Together([ops.Increment(card, "likes"), ops.Add(card, "tags", 2)]))
    backup = Backup(table)
    for player, by in ((ann, 2), (bob, 4), (ann, 8)):
        player.tries(ops.Increment(card, "likes", by))
    ann.tries(ops.Remove(card, "tags", 1))
    ann.tries(ops.Add(card, "tags", 3))
    ann.cut()
    ann.do(ops.Increment(card, "likes", 16))

    backup.restore()
    ann.connect(), bob.connect()

    assert (shown(table, card, "likes"), shown(table, card, "tags")) == (131, (2, 3))
    assert ann.rejections == bob.rejections == {}


@pytest.mark.parametrize("is_remover_first", [True, False])
def test_an_item_stays_removed_when_a_restored_server_gets_its_add_again(
    table, ann, bob, card, is_remover_first
):
    backup = Backup(table)
    bob.tries(ops.Add(card, "tags", 2))
    bob.cut()
    ann.tries(ops.Remove(card, "tags", 2))

    backup.restore()
    for player in (ann, bob) if is_remover_first else (bob, ann):
        player.connect()
        table.settle()

    assert shown(table, card, "tags") == (1,)
    assert ann.rejections == bob.rejections == {}


def written(card, key, value, covered=(), actor="eve"):
    return f"{actor}:1", State(fields={key: {card: (((50, actor, 1, value),), covered)}})


def test_a_write_cannot_replace_the_contribution_of_another(table, ann, card):
    assert ann.forge(*written(card, "+likes", 1, ((actor_of(card), 1),))) == "invalid_shape"
    assert shown(table, card, "likes") == 100


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("likes", 5, "invalid_shape"),
        ("+deleted", True, "invalid_shape"),
        ("+likes", "5", "invalid_shape"),
        ("+likes", 2**53 - 1, "invalid_shape"),
        ("+tags", (), "invalid_shape"),
        ("+tags", (2,), "invalid_shape"),
        ("+tags", ((True, 10, ()),), "invalid_shape"),
        ("+tags", ((True, None, ()),), "invalid_shape"),
        ("+tags", ((True, 2, ()), (True, 3, ())), "too_large"),
        ("+tags", ((False, 1, ()), (True, 2, ()), (True, 3, ())), "too_large"),
        ("+tags", ((True, 2, ("first",)),), "invalid_shape"),
        ("+tags", ((False, 2, ("first",)),), "invalid_shape"),
    ],
)
def test_a_contribution_must_do_just_what_it_says_and_stay_in_bounds(
    table, ann, card, key, value, reason
):
    if key == "+tags" and value[:1] != (2,):
        value = tuple((adds, item, (f"{card}/0",) * len(named)) for adds, item, named in value)

    assert ann.forge(*written(card, key, value)) == reason
    assert (shown(table, card, "likes"), shown(table, card, "tags")) == (100, (1,))


def test_a_hook_learns_the_item_that_a_removal_leaves_out(table, ann, card):
    assert ann.forge(*written(card, "+tags", ((False, None, (f"{card}/0",)),))) == "ack"

    assert table.asked[-1] == ops.Remove(card, "tags", 1)


@pytest.mark.parametrize("is_offline", [False, True])
def test_a_removal_cannot_take_out_an_add_that_is_yet_to_come(table, ann, bob, card, is_offline):
    last = bob.do(ops.Add(card, "tags", 1)).id, bob.do(ops.Increment(card, "likes")).id
    table.settle()
    if is_offline:
        bob.cut()
    guesses = tuple(f"{actor_of(dot)}:{n}/0" for dot in last for n in range(2, 9))
    assert ann.forge(*written(card, "+tags", ((False, 1, guesses),))) == "ack"

    bob.do(ops.Add(card, "tags", 2))
    bob.connect()

    assert shown(table, card, "tags") == (1, 2)


def test_only_so_many_adds_of_one_item_stand_at_once(table, ann, card):
    add = ((True, 1, ()),)
    answers = [ann.forge(*written(card, "+tags", add, actor=f"eve{n}")) for n in range(MAX_ADDS)]

    assert answers == ["ack"] * (MAX_ADDS - 1) + ["too_large"]


@pytest.mark.parametrize("is_late", [False, True])
def test_a_tag_that_was_removed_in_private_is_never_shown(is_late):
    kind = Kind({"tags": Field(SetOf(Text(20)))}, private=True)
    table = Table(None, Schema("cards", {"card": kind}, phases=["draft", "work"]))
    ann, bob = table.seat("ann"), table.seat("bob")
    card = ann.makes("card", tags=["kept"])
    if is_late:
        ann.cut()
    ann.do(ops.Add(card, "tags", "xylophone"))
    ann.do(ops.Remove(card, "tags", "xylophone"))
    table.settle()

    table.enter("work")
    if is_late:
        ann.connect()

    assert shown(table, card, "tags") == ("kept",)
    assert bob.has_heard("kept")
    assert not bob.has_heard("xylophone")


def test_a_refused_creation_can_be_done_again_with_its_sets():
    schema = Schema("cards", {"card": Kind({"after": Field(SetOf(Ref("card")))})})
    answers = [True, False]
    ann = Table(lambda *_: answers.pop(0) if answers else True, schema).seat("ann")
    first = ann.makes("card")
    parts = [ops.Create("card", {"after": (ops.NEW,)}), ops.Add(first, "after", ops.NEW)]

    assert ann.tries(ops.Together(parts)) == "forbidden"

    assert [rejection.params for rejection in ann.rejections.values()] == [ops.Together(parts)]


def test_one_undo_takes_back_every_change_of_a_transaction(table, ann, bob, card):
    with ann.transaction():
        for by in (1, 2):
            ann.do(ops.Increment(card, "likes", by))
        for change, item in ((ops.Add, 2), (ops.Remove, 1), (ops.Add, 3), (ops.Remove, 2)):
            ann.do(change(card, "tags", item))
    bob.tries(ops.Increment(card, "likes", 10))

    ann.undo()
    assert (shown(table, card, "likes"), shown(table, card, "tags")) == (110, (1,))
    ann.redo()
    assert (shown(table, card, "likes"), shown(table, card, "tags")) == (113, (3,))


def test_an_answer_with_the_history_of_a_set_is_limited_by_its_size(table, ann, card, monkeypatch):
    ann.tries(ops.Add(card, "tags", 2)), ann.tries(ops.Remove(card, "tags", 2))
    monkeypatch.setattr(history, "MAX_HISTORY_LEN", 20)

    assert [len(items) for items in table.history("ann", card, "tags")] == [1, 2]
