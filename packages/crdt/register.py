"""The multi-value register: the writes to one field of one entity.

A register is `(entries, covered)`. Entries are sorted by falling stamp and `covered` by actor, so
equal registers are equal tuples. An entry is live unless its counter is at most what `covered`
holds for its actor, or that actor has a later entry. The second clause lets a write cover its own
actor's earlier writes without naming them, so an actor's writes may arrive in any order.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from .lattice import Lattice
from .values import fingerprint

Entry: TypeAlias = tuple[int, str, int, Any]
"""Lamport, actor, counter, value."""

Covered: TypeAlias = tuple[tuple[str, int], ...]
Register: TypeAlias = tuple[tuple[Entry, ...], Covered]

EMPTY: Register = ((), ())
MAX_SUPERSEDES = 64


def overwrite(seen: Register, entry: Entry) -> Register:
    """The delta of a write, which supersedes the live entries of other actors in `seen`."""
    supersedes = []
    if seen[0]:
        for _, writer, written, _ in live(seen) if seen[1] or len(seen[0]) > 1 else seen[0]:
            if writer != entry[1]:
                supersedes.append((writer, written))
    covered = tuple(sorted(supersedes[:MAX_SUPERSEDES])) if supersedes else ()
    return (entry,), covered


def join(left: Register, right: Register) -> Register:
    """The union of the entries, and the maximum of `covered` for each actor."""
    entries: dict[tuple[str, int], Entry] = {}
    for entry in left[0] + right[0]:
        dot = entry[1:3]
        entries[dot] = pick(entries[dot], entry) if dot in entries else entry
    covered = dict(sorted(left[1] + right[1]))  # An actor's greatest counter comes last, and stays.
    return _in_order(entries, covered)


def _in_order(entries: dict[Any, Entry], covered: dict[str, int]) -> Register:
    return tuple(sorted(entries.values(), reverse=True)), tuple(sorted(covered.items()))


def _reach(covered: Covered, actor: str) -> int:
    """How far this actor's writes are covered. A field may have had thousands of writers."""
    at = bisect_left(covered, (actor,))
    return covered[at][1] if at < len(covered) and covered[at][0] == actor else 0


def live(register: Register) -> tuple[Entry, ...]:
    """The entries that nothing has replaced, the winner first."""
    entries, covered = register
    if len(entries) == 1:
        return () if covered and _reach(covered, entries[0][1]) >= entries[0][2] else entries
    floor: dict[str, int] = {}
    for _, actor, counter, _ in entries:
        floor[actor] = max(floor.get(actor) or _reach(covered, actor), counter - 1)
    return tuple([entry for entry in entries if entry[2] > floor[entry[1]]])


def compact(held: Register) -> Register:
    """Keep one record of each writer: its live entry, or else its counter in `covered`."""
    entries, covered = held
    if len(entries) == 1 and not _reach(covered, entries[0][1]):
        return held
    entries = live(held)
    writers = {entry[1] for entry in entries}
    return entries, tuple([pair for pair in covered if pair[0] not in writers])


def absorb(held: Register, delta: Register) -> Register:
    """`compact(join(held, delta))` for a compact `held`; `held` itself if nothing is new."""
    entries, covered = held
    if len(delta[0]) == 1:
        # Most writes find the register empty, or find one entry that is older or newer.
        new, supersedes = delta[0][0], delta[1]
        if len(entries) == 1:
            old = entries[0]
            if new[1] != old[1]:
                if not covered and supersedes == (old[1:3],):
                    return delta
            elif new[2] > old[2] and not supersedes:
                return (delta[0], covered) if covered else delta
            elif new[2] < old[2] and not supersedes:
                return held
        elif not (entries or covered or supersedes):
            return delta
        if joined := _absorb_latest(held, new, supersedes):
            return joined
    joined = compact(join(held, delta))
    return held if same(joined, held) else joined


def _absorb_latest(held: Register, new: Entry, supersedes: Covered) -> Register | None:
    """Take in one write, without a walk through `covered`. None if its actor has written since."""
    (_, actor, counter, _), covered = new, held[1]
    raised = {writer: n for writer, n in supersedes if n > _reach(covered, writer)}
    reach = _reach(covered, actor)
    if max(raised.pop(actor, 0), reach) >= counter:
        return None
    entries, is_known = [new], False
    for entry in held[0]:
        _, writer, written, _ = entry
        if writer == actor:
            is_known = written == counter and same(((entry,), ()), ((new,), ()))
            if written >= counter and not is_known:
                return None
        elif writer not in raised or written > raised[writer]:
            entries.append(entry)
            raised.pop(writer, None)
    if is_known and not raised:
        return held
    if reach:
        raised[actor] = 0
    entries.sort(reverse=True)
    return tuple(entries), _with_counters(covered, raised) if raised else covered


def _with_counters(covered: Covered, counters: dict[str, int]) -> Covered:
    """A counter of 0 removes its actor."""
    pairs = list(covered)
    for actor, counter in counters.items():
        at = bisect_left(pairs, (actor,))
        is_there = at < len(pairs) and pairs[at][0] == actor
        pairs[at : at + is_there] = [(actor, counter)] if counter else []
    return tuple(pairs)


def same(left: Register, right: Register) -> bool:
    """Equality that tells `True` from `1`."""
    if left != right:
        return False
    for ours, theirs in zip(left[0], right[0], strict=True):
        if ours[3] is not theirs[3] and repr(ours[3]) != repr(theirs[3]):
            return False
    return True


def pick(left: Entry, right: Entry) -> Entry:
    """Two payloads under one dot are a caller's fault. The greater stays, so the laws hold."""
    return max(left, right, key=lambda entry: (entry[0], fingerprint(entry[3])))


class _Registers(Lattice):
    prefix = ""
    join = staticmethod(join)
    compact = staticmethod(compact)
    same = staticmethod(same)

    def copied(self, table: Mapping[str, Register]) -> dict[str, Register]:
        return dict(table)

    def last_counter(self, several: Iterable[Register], actor: str, counter: int) -> int:
        for entries, covered in several:
            for _, writer, written, _ in entries:
                if writer == actor and written > counter:
                    counter = written
            for writer, written in covered:
                if writer == actor and written > counter:
                    counter = written
        return counter

    def writers(self, held: Register) -> set[str]:
        return {entry[1] for entry in live(held)}


REGISTERS = _Registers()
