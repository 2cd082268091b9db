"""`encode_state` and `decode_state`: canonical, versioned, checksummed, and exact."""

import zlib
from contextlib import suppress
from random import Random

import msgpack
import pytest
from hypothesis import given

from dotboard import DotboardError
from dotboard.crdt import Replica, State, materialize, merge, ops
from dotboard.protocol import ProtocolError, decode_state, encode_state, state_codec
from dotboard.testing.history import merged
from tests.crdt.samples import SAMPLES, opened
from tests.properties import arbitrary
from tests.properties.budget import fixed_histories

HEADER = b"dB\x03"
LAST = 2**53 - 1


def stickers(count):
    zed = Replica("zed")
    for number in range(count):
        zed.do(ops.CreateSticker(f"Note {number}", ("stop", "V")))
    return zed.state


def busy():
    ann = opened()
    return merged([ann.state, *(ann.do(params).delta for params in SAMPLES)])


BALLAST = stickers(40)
"""Enough to make any state that holds it a large one, which is stored as compressed columns."""

STATES = {"a delta": stickers(1), "rows": busy(), "columns": merge(busy(), BALLAST)}
each_layout = pytest.mark.parametrize("state", STATES.values(), ids=STATES)


def sealed(body, header=HEADER):
    return header + body + zlib.crc32(header + body).to_bytes(4, "little")


def backwards(state):
    def flip(table):
        return dict(reversed(table.items()))

    fields = flip({name: flip(registers) for name, registers in state.fields.items()})
    return State(flip(state.entities), fields, flip(state.votes), flip(state.tombstones))


def assert_survives_in_rows_and_in_columns(state):
    for whole in (state, merge(state, BALLAST)):
        data = encode_state(whole)
        assert decode_state(data) == whole
        assert encode_state(backwards(whole)) == encode_state(decode_state(data)) == data


def test_boards_come_back_equal_and_equal_boards_give_equal_bytes():
    for history in fixed_histories():
        assert_survives_in_rows_and_in_columns(history.parts()[0])


@given(arbitrary.states)
def test_any_state_comes_back_equal(state):
    assert_survives_in_rows_and_in_columns(state)


def test_the_smallest_and_the_greatest_numbers_come_back():
    far = {"a:1": (((1, "a", LAST, -LAST),), ()), f"a:{LAST}": (((LAST, "a", 1, LAST),), ())}

    assert_survives_in_rows_and_in_columns(State())
    assert_survives_in_rows_and_in_columns(State({"a:1": ("group", LAST)}, {"x.n": far}))


def test_a_large_state_takes_a_few_bytes_a_sticker():
    assert len(encode_state(stickers(1_000))) < 10_000


@pytest.mark.parametrize("kind", [bytearray, memoryview])
def test_any_kind_of_bytes_will_do(kind):
    assert decode_state(kind(encode_state(BALLAST))) == BALLAST


@each_layout
def test_a_flipped_bit_or_a_cut_anywhere_is_noticed(state):
    data = encode_state(state)

    for at in range(len(data)):
        flipped = bytes([data[at] ^ 1 << at % 8])
        for damaged in (data[:at], data[:at] + flipped + data[at + 1 :]):
            with pytest.raises(ProtocolError, match=r"not an encoded state|damaged or cut short"):
                decode_state(damaged)


@pytest.mark.parametrize("data", [b"", b"{}", "dB\x01", None, 7, State()], ids=repr)
def test_what_is_not_an_encoded_state_is_told_so(data):
    with pytest.raises(ProtocolError, match="this is not an encoded state") as caught:
        decode_state(data)

    assert isinstance(caught.value, DotboardError)
    assert isinstance(caught.value, ValueError)


def test_only_a_state_is_encoded():
    with pytest.raises(ProtocolError, match="not Change"):
        encode_state(opened().do(SAMPLES[0]))


def test_a_newer_version_is_refused_by_name():
    body = encode_state(BALLAST)[len(HEADER) : -4]

    with pytest.raises(ProtocolError, match=r"version 4, and this dotboard reads 3: upgrade"):
        decode_state(sealed(body, b"dB\x04"))


def text(entries, covered=(), name="text"):
    return State({}, {name: {"a:1": (entries, covered)}})


SECRET = "the private words"
INVALID = {
    "an id that is no dot": State({"sticker": ("sticker", 1)}),
    "a kind with a bad name": State({"a:1": ("<b>", 1)}),
    "a lamport of zero": State({"a:1": ("sticker", 0)}),
    "a counter past the safe integers": text(((1, "a", LAST + 1, SECRET),)),
    "an actor with a space": text(((1, "a b", 1, SECRET),)),
    "tuples three deep": text(((1, "a", 1, (((SECRET,),),)),)),
    "a text that is too long": text(((1, "a", 1, SECRET * 6_000),)),
    "a NUL": text(((1, "a", 1, SECRET + "\0"),)),
    "rising stamps": text(((1, "a", 1, SECRET), (2, "b", 1, "y"))),
    "one dot twice": text(((2, "a", 1, SECRET), (1, "a", 1, "y"))),
    "covers out of order": text(((1, "c", 1, SECRET),), (("b", 1), ("a", 1))),
    "an actor covered twice": text(((1, "c", 1, SECRET),), (("a", 1), ("a", 2))),
    "an empty register": text(()),
    "a field with no register": State({}, {"title": {}}),
    "a field with a bad name": text(((1, "a", 1, SECRET),), name="<b>"),
    "a float in an unknown field": text(((1, "a", 1, 1.5),), name="later"),
    "a vote for no id": State(votes={"a:1": "sticker"}),
    "a tombstone with no unvote": State(tombstones={"a:1": ()}),
    "unvotes out of order": State(tombstones={"a:1": ("b:1", "a:2")}),
}


@pytest.mark.parametrize("name", INVALID)
@pytest.mark.parametrize("ballast", [State(), BALLAST], ids=["rows", "columns"])
def test_an_invalid_state_with_a_good_checksum_is_refused_and_not_quoted(name, ballast):
    data = encode_state(merge(INVALID[name], ballast))

    with pytest.raises(ProtocolError) as caught:
        decode_state(data)

    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    "foreign",
    [
        State({"a:1": ("card", 1)}),
        merge(State({"a:1": ("action", 1)}), text(((1, "a", 1, 7),))),
        merge(State({"a:1": ("action", 1)}), text(((1, "a", 1, SECRET * 2_000),))),
    ],
    ids=["an unknown kind", "a number as a text", "a text that is too long"],
)
def test_what_only_the_schema_refuses_is_kept_and_not_shown(foreign):
    assert_survives_in_rows_and_in_columns(foreign)

    assert {entity.values["text"] for entity in materialize(foreign).entities.values()} <= {""}


@each_layout
def test_scrambled_contents_are_refused_or_give_a_state_that_works(state):
    random, body = Random(1), encode_state(state)[len(HEADER) : -4]
    packed = body.startswith(b"\xc1")
    plain = zlib.decompress(body[1:]) if packed else body

    refused = 400
    for _ in range(refused):
        scrambled = bytearray(plain)
        scrambled[random.randrange(len(plain))] = random.choice(
            b"\x00\x01\x7f\xff\xc0\xc3\x90\x80a"
        )
        with suppress(ProtocolError):
            read = decode_state(sealed(b"\xc1" + zlib.compress(scrambled) if packed else scrambled))
            refused -= 1
            assert decode_state(encode_state(read)) == read
            assert Replica("reader", read).view() == materialize(read)

    assert 0 < refused < 400


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\x91" * 5_000 + b"\x00",
        b"\xdd\xff\xff\xff\xff",
        msgpack.packb([{}, {}, {}, {}]) + b"\x00",
        msgpack.packb([{}, {}, {}]),
        b"\xc1not zlib",
        b"\xc1" + zlib.compress(b"\x90"),
        b"\xc1" + zlib.compress(msgpack.packb([{}, {}, {}, {}]))[:-1],
        encode_state(BALLAST)[len(HEADER) : -4] + b"more",
    ],
    ids=range(9),
)
def test_a_body_that_is_not_a_state_is_refused(body):
    with pytest.raises(ProtocolError):
        decode_state(sealed(body))


def test_a_snapshot_is_not_inflated_past_the_limit(monkeypatch):
    monkeypatch.setattr(state_codec, "MAX_STATE_BYTES", 1_000)

    with pytest.raises(ProtocolError, match="over 1,000 bytes"):
        decode_state(sealed(b"\xc1" + zlib.compress(Random(1).randbytes(2_000))))
