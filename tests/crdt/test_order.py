"""What order keys promise, and how `place` finds a gap."""

import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Clock, InvalidOperation, Replica, ops
from dotboard.crdt.order import key_between
from tests.properties.budget import budget

VALID = re.compile("[0-9A-Za-z]{0,1023}[1-9A-Za-z]")
DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
CLOCK = Clock("ann", 1, 1)

_stems = st.sampled_from(["", "", "", "0" * 1019, "z" * 1019, "V" * 1019])
_tails = st.builds(str.__add__, st.text("01Vyz", max_size=4), st.sampled_from("12Vyz"))
_counters = st.integers(1, 999)


def clocks(count):
    return (Clock("ann", counter, 1) for counter in range(1, count + 1))


@budget(300)
@given(_stems, st.none() | _tails, st.none() | _tails, _counters)
def test_a_key_lies_in_its_gap_and_only_a_full_gap_has_none(stem, low, high, counter):
    low, high = low and stem + low, high and stem + high
    if low and high and low > high:
        low, high = high, low

    assert_fills(low, high, Clock("ann", counter, 1))


@pytest.mark.parametrize("stem", ["0" * 1022, "V" * 1022, "z" * 1022], ids=["0", "V", "z"])
def test_the_last_keys_of_a_gap_are_found(stem):
    ends = [stem + tail for tail in ("01", "02", "03", "04", "0z", "11", "zx", "zy", "zz")]

    for low, high in pairwise([None, *ends, None]):
        assert_fills(low, high, CLOCK)
    assert_fills(None, ends[1], CLOCK)
    assert_fills(ends[0], ends[2], CLOCK)
    assert_fills(ends[-2], None, CLOCK)


def assert_fills(low, high, clock):
    key = key_between(low, high, clock)

    if key is None:
        assert (fraction(high) if high else 62**1024) - fraction(low or "") <= 1
    else:
        assert VALID.fullmatch(key)
        assert (low or "") < key < (high or "~")


def fraction(key):
    number = 0
    for digit in key.ljust(1024, "0"):
        number = number * 62 + DIGITS.index(digit)
    return number


@pytest.mark.parametrize("start", [None, "z", "1"])
def test_ten_thousand_appends_or_prepends_stay_under_16_characters(start):
    keys = [start or key_between(None, None, CLOCK)] * 2
    for clock in clocks(10_000):
        low, high = key_between(None, keys[0], clock), key_between(keys[1], None, clock)
        assert low < keys[0] <= keys[1] < high
        assert max(len(low), len(high)) < 16
        keys = [low, high]


@pytest.mark.parametrize("keeps", ["low", "high"])
def test_two_thousand_insertions_fit_into_one_gap(keeps):
    gap = {"low": "V", "high": "W"}
    for clock in clocks(2_000):
        key = key_between(gap["low"], gap["high"], clock)
        assert gap["low"] < key < gap["high"]
        gap["high" if keeps == "low" else "low"] = key

    assert VALID.fullmatch(key)


@pytest.mark.parametrize("gap", [(None, None), ("V", None), (None, "V"), ("V", "V1")])
def test_actors_who_fill_one_gap_get_different_keys(gap):
    keys = {key_between(*gap, Clock(f"actor{number}", 1, 1)) for number in range(200)}

    assert len(keys) == 200


@pytest.mark.parametrize(
    ("low", "high", "digits"),
    [
        (None, None, "V000"),
        ("V", None, "V001"),
        (None, "V", "Uzzz"),
        ("V0019abcd", None, "V002"),
        ("zz1", None, "zz1001"),
        (None, "002", "001zzz"),
        pytest.param("z" * 1015 + "1", None, "z" * 1015 + "1001", id="the longest"),
    ],
)
def test_a_key_at_an_end_is_one_small_step_out_and_then_the_dots_digits(low, high, digits):
    jitter = key_between(None, None, CLOCK)[4:]

    assert key_between(low, high, CLOCK) == digits + jitter


def test_a_key_between_two_falls_in_the_middle_third_and_never_ends_in_zero():
    wide = [key_between("1", "V", clock) for clock in clocks(200)]
    narrow = [key_between("1", "4", clock) for clock in clocks(1_000)]

    assert {key[0] for key in wide} == set("BCDEFGHIJK")
    assert {key[-1] for key in narrow} == set(DIGITS[1:])


@pytest.mark.parametrize(
    ("low", "high", "length"), [("1", "4", 6), ("1000001", "4000001", 6), ("1", "3", 7)]
)
def test_a_key_between_two_is_just_long_enough_for_five_digits_of_the_dot(low, high, length):
    assert max(len(key_between(low, high, clock)) for clock in clocks(20)) == length


def test_a_wide_gap_between_long_keys_gets_a_short_one():
    assert len(key_between("A" * 500, "B" * 500, CLOCK)) < 10


def add(replica, text, column="stop", **where):
    return replica.do(ops.CreateSticker(text, replica.place(column, **where))).id


def texts(items):
    return "".join(item.text for item in items)


def test_place_is_at_the_end_or_beside_an_item(ann):
    b = add(ann, "b")
    e = add(ann, "e")
    add(ann, "a", before=b)
    add(ann, "d", before=e)
    add(ann, "c", after=b)
    add(ann, "f", after=e)

    assert texts(ann.view().columns["stop"]) == "abcdef"


def test_a_third_goes_between_two_concurrent_insertions(ann, bob, sync):
    add(ann, "x"), add(bob, "x")
    sync(ann, bob)

    add(ann, "-", after=ann.view().columns["stop"][0].id)

    assert texts(ann.view().columns["stop"]) == "x-x"


def test_place_beside_a_grouped_sticker_is_among_that_groups_stickers(ann, group):
    first, second = add(ann, "a"), add(ann, "c")
    for id in (first, second):
        ann.do(ops.SetGroup(id, group))

    ann.do(ops.SetGroup(add(ann, "b", "start", after=first), group))
    ann.do(ops.SetGroup(add(ann, "d", "start", after=second), group))
    ann.do(ops.SetGroup(add(ann, "-", "start", before=second), group))
    add(ann, "above", "start", before=group)

    assert texts(ann.view().groups[group].stickers) == "ab-cd"
    assert ann.view().columns["start"][1].id == group


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (["V", "V", "V", "W"], "abc-d"),
        (["V" * 1023 + "1", "V" * 1023 + "2", "W"], "ab-c"),
        (["z" * 1023 + "y", "z" * 1024], "-ab"),
    ],
    ids=["a tie", "a full gap", "no room below"],
)
def test_place_takes_the_next_gap_with_room(ann, keys, expected):
    for text, key in zip("abcd", keys, strict=False):
        ann.do(ops.CreateSticker(text, ("stop", key)))

    add(ann, "-", after="ann:1")

    assert texts(ann.view().columns["stop"]) == expected


def test_with_no_room_below_place_takes_the_nearest_gap_above(ann):
    for text, key in zip("abc", ["V", "W", "z" * 1024], strict=True):
        ann.do(ops.CreateSticker(text, ("stop", key)))

    add(ann, "-")

    assert texts(ann.view().columns["stop"]) == "ab-c"


@pytest.mark.parametrize(
    ("column", "where", "cause"),
    [
        ("to do", {}, "a parent must be a column id .* or an entity's id, not 'to do'"),
        (ops.Delete("ann:1"), {}, "not <Delete>: pass its `.id`"),
        (["stop"], {}, "a parent must be a column id"),
        ("stop", {"after": "ann:9"}, "'stop' shows no item 'ann:9'"),
        ("stop", {"after": ["ann:1"]}, "shows no item"),
        ("start", {"before": "ann:1"}, "'start' shows no item 'ann:1'"),
    ],
)
def test_place_refuses_what_the_column_does_not_show(column, where, cause):
    ann = Replica("ann")
    add(ann, "x")

    with pytest.raises(InvalidOperation, match=cause):
        ann.place(column, **where)
