"""The laws of the text lattice, on texts from shared histories and on any text at all."""

import itertools
from functools import reduce
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import State, compact, materialize, merge
from dotboard.crdt.doc import Doc
from dotboard.crdt.fugue import live, sequence, spans
from dotboard.crdt.fugue.removals import stripped
from dotboard.crdt.fugue.value import START, coalesced, fault, for_good
from dotboard.protocol import decode_state, encode_state
from tests.crdt.notebook import (
    BLANK,
    NOTEBOOK,
    PAGE,
    Typist,
    body,
    ids,
    kept_of,
    levels_of,
    plain_reading,
    plain_text,
    revived_of,
)
from tests.properties.budget import budget

SEEDS = range(12)


@pytest.fixture(autouse=True)
def small_nodes(monkeypatch):
    """So that short texts fill spans and divide nodes."""
    monkeypatch.setattr(spans, "MAX_SPAN_LEN", 3)
    monkeypatch.setattr(live, "LONG_RANGE_LEN", 2)
    monkeypatch.setattr(live, "STEPS_PER_LOOKUP", 1)
    monkeypatch.setattr(sequence, "MAX_ITEMS", 4)


def history(seed, steps=60):
    """Three typists who hear of one another's splices late, out of order, twice, or not at all."""
    random, deltas = Random(seed), []
    typists = [Typist(name) for name in ("ann", "bob", "cy")]
    for _ in range(steps):
        typist, odds = random.choice(typists), random.random() ** 3
        heard = [delta for delta in deltas if random.random() < odds]
        typist.take(random.sample(heard, len(heard)))
        deltas.append(typist.dabble(random) if random.random() < 0.75 else typist.toggle(random))
    return random, deltas


def shown(state):
    return materialize(merge(BLANK, state), schema=NOTEBOOK).entities[PAGE].values["body"]


def joined(deltas):
    return reduce(merge, deltas, State())


@st.composite
def any_text(draw):
    """It may have cycles, gaps, and other payloads under the ids of the next one drawn."""
    actors, counters = st.sampled_from("ab"), st.integers(1, 8)
    hooks = st.just(START) | st.tuples(actors, counters, st.integers(0, 1))
    runs = st.tuples(actors, counters, hooks, st.text("xyz", min_size=1, max_size=4))
    texts = [
        (((a, n, len(s), hook, s),), (), (), ())
        for a, n, hook, s in draw(st.lists(runs, max_size=4))
    ]
    removers = st.just((1, "")) | st.tuples(st.sampled_from([1, 2, 2, 3, 4]), actors)
    letters = st.text("xyz", min_size=1, max_size=4)
    removals = st.tuples(actors, counters, letters, removers, st.integers(0, 3))
    for a, n, s, remover, keeps in draw(st.lists(removals, max_size=4)):
        texts.append(((), ((a, n, len(s), *remover),), (), ((a, n, len(s), s),) if keeps else ()))
    texts.append(((), (), ((draw(actors), draw(counters)),), ()))
    return joined(State({}, {"~body": {PAGE: text}}) for text in texts)


@budget(80)
@given(any_text(), any_text(), any_text())
def test_the_join_is_commutative_associative_and_idempotent(a, b, c):
    assert merge(a, b) == merge(b, a)
    assert merge(merge(a, b), c) == merge(a, merge(b, c))
    assert merge(a, a) == a == compact(a)
    assert fault(body(merge(a, b))) is None


@budget(80)
@given(st.lists(any_text(), min_size=1, max_size=3))
def test_any_texts_show_the_same_joined_in_place_merged_or_read_plainly(states):
    typist, whole = Typist("reader"), joined(states)
    for state in states:
        typist.anchor(PAGE, "body", 0)
        typist.apply(state)

    assert typist.text == shown(whole) == plain_text([whole])
    assert body(typist.state) == body(whole)
    assert decode_state(encode_state(whole)) == whole
    assert plain_reading([stripped(body(whole))]) == plain_reading([body(whole)])
    assert kept_of([stripped(body(whole))]) == revived_of(*by_character(body(whole))[1::2])


def by_character(text):
    """Each id's hook and letter, the levels, the marks, and what is kept."""
    runs, removals, marks, _ = text
    gone, held = set(ids(removals)), {}
    for run in runs:
        own, letters = ids([run]), iter(run[4])
        for id, hook in zip(own, [run[3], *((*id, 1) for id in own)], strict=False):
            held[id] = hook, "" if id in gone else next(letters)
    return held, levels_of([text]), dict(marks), kept_of([text])


def plain_join(left, right):
    levels, marks, kept = (dict(sorted([*left[n].items(), *right[n].items()])) for n in (1, 2, 3))
    gone, held = {id for id, _ in levels}, {}
    for id in left[0].keys() | right[0].keys():
        hooks, letters = zip(*[side[0][id] for side in (left, right) if id in side[0]], strict=True)
        held[id] = max(hooks), "" if id in gone else max(letters)
    return held, levels, marks, kept


def letters_of(text):
    return "".join(letter for _, letter in plain_reading([text.value()]))


def assert_reads_as(text, plain):
    held, levels, _, kept = plain
    revived = revived_of(levels, kept).keys()
    removed = {id for id, _ in levels}
    gone = removed - revived
    assert by_character(text.value()) == plain
    assert fault(text.value()) is None
    assert text.size == len(held.keys() - gone | revived)
    for stretch in itertools.product("ab", range(1, 12, 2), (1, 2, 3, 7)):
        named = set(ids([stretch]))
        assert set(ids(text.missing(*stretch))) == named - held.keys()
        in_runs = {id: held[id][1] for id in named & held.keys() - removed}
        assert kept_of([((), (), (), text.in_runs([stretch]))]) == in_runs
        assert text.standing(*stretch) == (len(named - gone) if named <= held.keys() else None)
    assert text.last_counter("a") == max([n for a, n in [*held, *removed] if a == "a"], default=0)


@budget(100)
@given(any_text(), st.lists(st.tuples(any_text(), st.booleans(), st.booleans()), max_size=4))
def test_joining_in_place_and_taking_back_agree_with_one_entry_for_each_character(first, steps):
    text, plain = live.LiveText(body(first)), by_character(body(first))
    for state, is_read, stays in steps:
        after, text.undo_log = plain_join(plain, by_character(body(state))), []

        assert text.join(body(state)) == (after != plain)
        assert_reads_as(text, after)
        if stays:
            plain = after
        else:
            text.take_back(text.undo_log)

        assert_reads_as(text, plain)
        if is_read:
            assert sequence.flattened(text.tree.sequence.rope()) == letters_of(text)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("steps", [0, 100])
@pytest.mark.parametrize("is_read", [False, True])
def test_a_removal_over_earlier_ones_does_the_same_by_walking_or_by_looking_up(
    monkeypatch, seed, steps, is_read
):
    monkeypatch.setattr(live, "STEPS_PER_LOOKUP", steps)
    random, typist = Random(seed), Typist("a")
    for letters in ("abcdefghijkl", "mn", "o", "pqrstuvwxyz"):
        typist.splice(random.randint(0, len(typist.text)), 0, letters)
    text, plain = live.LiveText(body(typist.state)), by_character(body(typist.state))
    reading = text.tree.sequence if is_read else None
    for length in [1] * 8 + [6, 12, 20]:
        removed = coalesced(("a", random.randint(1, 28 - length), length) for _ in range(2))
        removal, text.undo_log = ((), for_good(removed), (), ()), []
        text.join(removal)
        text.take_back(text.undo_log)
        assert_reads_as(text, plain)
        assert not reading or sequence.flattened(reading.rope()) == letters_of(text)

        text.join(removal)

        plain = plain_join(plain, by_character(removal))
        assert_reads_as(text, plain)
        assert not reading or sequence.flattened(reading.rope()) == letters_of(text)


@pytest.mark.parametrize("seed", SEEDS)
def test_splices_that_are_taken_back_leave_the_order_as_it_was_without_making_it_anew(seed):
    random, deltas = history(seed)
    doc = Doc(merge(BLANK, joined(deltas)), NOTEBOOK)
    tree = doc.text(PAGE, "body").tree
    for _ in range(8):
        typist, before = Typist("dee", doc.value()), doc.value()
        doc.checkpoint()
        for delta in [typist.dabble(random) for _ in range(5)] + typist.type(0, "abcdefghi", True):
            doc.join(delta)
        assert doc.view().entities[PAGE].values["body"] == typist.text

        doc.roll_back()

        assert doc.state == before
        assert doc.view().entities[PAGE].values["body"] == plain_text([before])
        doc.join(Typist("dee", before).dabble(random))
    assert doc.text(PAGE, "body").tree is tree


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_of_delivery_gives_the_plain_reading_at_each_step(seed):
    random, deltas = history(seed)
    arrivals = random.sample(deltas, len(deltas)) + random.sample(deltas, 10)
    typist = Typist("reader")

    for count, delta in enumerate(arrivals, 1):
        before = typist.state
        assert bool(typist.apply(delta)) == (typist.state != before)
        assert typist.text == plain_text(arrivals[:count])

    assert body(typist.state) == body(joined(deltas))
    assert decode_state(encode_state(typist.state)) == typist.state


@pytest.mark.parametrize("seed", SEEDS)
def test_a_splice_does_to_the_text_what_it_would_do_to_a_string(seed):
    random, deltas = history(seed)
    typist = Typist("dee").take(random.sample(deltas, 50))

    for _ in range(30):
        text = typist.text
        start = random.randint(0, len(text))
        end, insert = (
            random.randint(start, min(len(text), start + 4)),
            "XYZ"[random.randint(0, 3) :],
        )
        anchors = [typist.anchor(PAGE, "body", at) for at in range(len(text) + 1)]
        typist.splice(start, end - start, insert)

        assert typist.text == text[:start] + insert + text[end:]
        moved = [
            at if at <= start else max(at, end) - end + start + len(insert) for at in range(99)
        ]
        assert list(map(typist.locate, anchors))[:99] == moved[: len(anchors)]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_character_is_lost_unless_somebody_who_saw_it_removed_it(seed):
    random, deltas, struck, fresh = Random(seed), [], set(), map(chr, itertools.count(0x4E00))
    typists, seen, typed = [Typist(name) for name in ("ann", "bob", "cy")], [], set()
    for _ in range(60):
        typist = random.choice(typists)
        text = typist.take([delta for delta in deltas if random.random() < 0.2]).text
        start = random.randint(0, len(text))
        remove = random.choice([0, random.randint(0, min(len(text) - start, 3))])
        insert = "".join(itertools.islice(fresh, random.randint(0, 3)))
        deltas.append(typist.splice(start, remove, insert))
        struck.update(text[start : start + remove])
        typed.update(insert)
        seen.append(typist.text)

    final = shown(joined(deltas))

    assert sorted(final) == sorted(typed - struck)
    for text in seen:  # and no two characters ever change places
        assert [c for c in text if c in final] == [c for c in final if c in text]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("ways", ["fff", "bbb", "fbf", "mmb"])
def test_concurrent_passages_never_interleave(seed, ways):
    """Each is typed forwards, backwards, or in a mixed order, at the same place of a used text."""
    random, deltas = history(seed, steps=15)
    base = merge(BLANK, joined(deltas))
    text, passages = shown(base), ["ABCDE", "FGHIJ", "KLMNO"]
    start, typed = random.randint(0, len(text)), []
    for actor, way, passage in zip(random.sample(["a", "b", "z"], 3), ways, passages, strict=True):
        order = {"f": passage, "b": passage[::-1], "m": random.sample(passage, 5)}[way]
        typist = Typist(actor, base)
        for count, letter in enumerate(order):
            before = sum(other < letter for other in order[:count])
            typed.append(typist.splice(start + before, 0, letter))

    final = Typist("reader", base).take(random.sample(typed, len(typed))).text

    assert final in [
        text[:start] + "".join(p) + text[start:] for p in itertools.permutations(passages)
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_doc_returns_to_its_checkpoint(seed):
    random, deltas = history(seed)
    random.shuffle(deltas)
    doc, kept = Doc(BLANK, NOTEBOOK), []
    while deltas:
        batch = deltas[: random.randint(1, 12)] + kept[:2]
        before = doc.value()
        doc.checkpoint()
        for delta in batch:
            doc.join(delta)
        doc.view()
        if random.random() < 0.5:
            doc.roll_back()
            assert doc.state == before
        else:
            doc.keep()
            kept += batch
            deltas = [delta for delta in deltas if delta not in batch]

        assert doc.view().entities[PAGE].values["body"] == plain_text(kept)
        if kept:
            assert_reads_as(doc.text(PAGE, "body"), by_character(body(joined(kept))))


def test_every_small_history_converges_in_every_order():
    """All that two typists can do in three splices, with and without hearing of each other."""
    first = Typist("o").splice(0, 0, "xy")
    histories = [((first,), {"a": (first,), "b": (first,)})]
    for letter in "123":
        histories = [longer for past in histories for longer in _continuations(*past, letter)]

    assert len(histories) > 3_000
    for deltas in {repr(deltas): deltas for deltas, _ in histories}.values():
        expected = [letter for _, letter in plain_reading(map(body, deltas))]
        for order in itertools.permutations(map(body, deltas[1:])):
            text = live.LiveText(body(first))
            reading = text.tree.sequence
            for delta in order:
                text.join(delta)
            assert list(sequence.flattened(reading.rope())) == expected


def _continuations(deltas, known, letter):
    for actor in "ab":
        for heard in [known[actor]] + [deltas] * (known[actor] != deltas):
            state = Typist(actor).take(heard).state
            size = len(shown(state))
            splices = [(at, 0, letter) for at in range(size + 1)]
            for splice in splices + [(at, 1, "") for at in range(size)]:
                delta = Typist(actor, state).splice(*splice)
                yield (*deltas, delta), {**known, actor: (*heard, delta)}
