"""The register's fast paths, against their definitions on every small register."""

import itertools
from unittest import mock

from dotboard.crdt import register


def small_registers(most_entries):
    """Every register over two actors and two counters, and some over a third actor."""
    entries = [(n % 2 + 1, *dot, n) for n, dot in enumerate(itertools.product("ab", (1, 2)))]
    counters = itertools.product((0, 1, 2), (0, 1, 2), (0, 1))
    covers = [tuple(pair for pair in zip("abc", row, strict=True) if pair[1]) for row in counters]
    for count in range(most_entries + 1):
        for chosen in itertools.combinations(sorted(entries, reverse=True), count):
            yield from ((chosen, covered) for covered in covers)


def plainly_live(held):
    entries, covered = held
    return tuple(
        entry
        for entry in entries
        if entry[2] > dict(covered).get(entry[1], 0)
        and not any(other[1] == entry[1] and other[2] > entry[2] for other in entries)
    )


def plainly_compact(held):
    entries = plainly_live(held)
    return entries, tuple(pair for pair in held[1] if all(pair[0] != e[1] for e in entries))


def test_live_and_compact_follow_their_definitions():
    for held in small_registers(4):
        assert register.live(held) == plainly_live(held)
        assert register.compact(held) == plainly_compact(held)


def test_absorbing_one_write_is_joining_and_compacting():
    compacted = sorted(set(map(plainly_compact, small_registers(4))))
    for held, delta in itertools.product(compacted, small_registers(1)):
        absorbed = register.absorb(held, delta)

        assert absorbed == plainly_compact(register.join(held, delta))
        assert (absorbed is held) == (absorbed == held)


def test_a_write_that_is_its_actors_latest_is_absorbed_without_the_general_join():
    compacted = sorted(set(map(plainly_compact, small_registers(4))))
    for held, delta in itertools.product(compacted, small_registers(1)):
        expected = plainly_compact(register.join(held, delta))
        if delta[0] and delta[0][0] in set(expected[0]) - set(held[0]):
            with mock.patch.object(register, "join", side_effect=AssertionError):
                assert register.absorb(held, delta) == expected


def test_a_register_with_one_writer_is_shared_and_never_rebuilt():
    first, second = ((((n, "ann", n, "x"),), ()) for n in (1, 2))

    assert register.absorb(register.EMPTY, first) is first
    assert register.absorb(first, second) is register.absorb(second, first) is second
    assert register.compact(first) is first
    assert register.live(first) is first[0]
