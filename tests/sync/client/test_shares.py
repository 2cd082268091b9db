"""Counters and sets, between clients and a server that refuses, loses work and trusts nobody."""

import pytest

from dotboard.crdt import State, ops
from dotboard.crdt.dots import actor_of
from dotboard.protocol.limits import MAX_VARIANTS
from dotboard.schema import Counter, Field, Integer, Kind, Ref, Schema, SetOf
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


def test_an_actor_goes_on_once_its_increment_is_answered(table, ann, card):
    table.answers = [True, False, True]
    actors = set()
    for by in (1, 2, 4):
        actors.add(actor_of(ann.do(ops.Increment(card, "likes", by)).id))
        table.settle()

    assert (shown(table, card, "likes"), len(actors)) == (105, 1)


def test_a_counter_takes_more_actors_than_a_field_has_variants(table, ann, card):
    for _ in range(MAX_VARIANTS + 1):
        ann.do(ops.Increment(card, "likes"))

    assert shown(table, card, "likes") == 101 + MAX_VARIANTS


@pytest.mark.parametrize("by_whom", ["ann", "bob"])
def test_a_remove_has_its_effect_although_an_earlier_one_is_refused(table, card, request, by_whom):
    table.answers = [False, True, True]
    for change in (ops.Remove, ops.Add, ops.Remove):
        request.getfixturevalue(by_whom).do(change(card, "tags", 1))

    assert shown(table, card, "tags") == ()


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


def written(card, name, share, counter=1, covered=()):
    return f"eve:{counter}", State(
        fields={name: {card: (((50 + counter, "eve", counter, share),), covered)}}
    )


def test_a_write_cannot_replace_the_share_of_another(table, ann, card):
    assert ann.forge(*written(card, "likes", (1, 1), 1, ((actor_of(card), 1),))) == "invalid_shape"
    assert shown(table, card, "likes") == 100


@pytest.mark.parametrize(
    ("name", "share", "reason"),
    [
        ("likes", (1_000, 1), "invalid_shape"),
        ("likes", 5, "invalid_shape"),
        ("likes", (2**53 - 1, 2**53 - 1), "invalid_shape"),
        ("tags", ((0,), (10, 1, True)), "invalid_shape"),
        ("tags", ((0,), (2, 1, True), (3, 1, True)), "too_large"),
        ("tags", ((0,), (1, 1, False), (2, 1, True), (3, 1, True)), "too_large"),
        ("tags", ((0,), (2, 1, True), (1, 1, "maker")), "invalid_shape"),
        ("tags", ((0,), (1, 1, False), (1, 99, "maker")), "unjustified_supersede"),
        ("tags", ((1,), (2, 1, True), (3, 2, False)), "invalid_shape"),
        ("tags", ((0,), (2, 99, True)), "invalid_shape"),
        ("tags", ((0,),), "invalid_shape"),
    ],
)
def test_a_share_must_do_just_what_it_says_and_stay_in_bounds(
    table, ann, card, name, share, reason
):
    if name == "tags":
        share = tuple(tuple(actor_of(card) if v == "maker" else v for v in row) for row in share)

    assert ann.forge(*written(card, name, share)) == reason
    assert (shown(table, card, "likes"), shown(table, card, "tags")) == (100, (1,))


def test_a_share_cannot_drop_what_its_actor_did_before(table, ann, card):
    assert ann.forge(*written(card, "tags", ((0,), (2, 1, True)))) == "ack"

    assert ann.forge(*written(card, "tags", ((1,), (3, 2, False)), 2)) == "invalid_shape"


def test_a_refused_creation_can_be_done_again_with_its_sets():
    schema = Schema("cards", {"card": Kind({"after": Field(SetOf(Ref("card")))})})
    answers = [True, False]
    ann = Table(lambda *_: answers.pop(0) if answers else True, schema).seat("ann")
    first = ann.makes("card")
    parts = [ops.Create("card", {"after": (ops.NEW,)}), ops.Add(first, "after", ops.NEW)]

    assert ann.tries(ops.Together(parts)) == "forbidden"

    assert [rejection.params for rejection in ann.rejections.values()] == [ops.Together(parts)]
