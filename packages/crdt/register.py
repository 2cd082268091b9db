"""The multi-value register: the writes to one field of one entity.

A register is `(entries, covered)`. Entries are sorted by falling stamp and `covered` by actor, so
equal registers are equal tuples. An entry is live unless its counter is at most what `covered`
holds for its actor, or that actor has a later entry. The second clause lets a write cover its own
actor's earlier ones without naming them, so no write depends on an earlier one of its own.
"""

from typing import Any, TypeAlias

from ..schema.shapes import Value
from .dots import Clock
from .fingerprint import fingerprint

Entry: TypeAlias = tuple[int, str, int, Any]
"""Lamport, actor, counter, value."""

Covered: TypeAlias = tuple[tuple[str, int], ...]
Register: TypeAlias = tuple[tuple[Entry, ...], Covered]

EMPTY: Register = ((), ())
MAX_SUPERSEDES = 64


def overwrite(seen: Register, value: Value, clock: Clock) -> Register:
    """The delta of a write, which supersedes the live entries of other actors in `seen`."""
    actor, counter, lamport = clock
    supersedes = []
    if seen[0]:
        for _, writer, written, _ in live(seen):
            if writer != actor:
                supersedes.append((writer, written))
    covered = tuple(sorted(supersedes[:MAX_SUPERSEDES])) if supersedes else ()
    return ((lamport, actor, counter, value),), covered


def join(left: Register, right: Register) -> Register:
    """The union of the entries, and the maximum of `covered` for each actor."""
    entries: dict[tuple[str, int], Entry] = {}
    for entry in left[0] + right[0]:
        dot = entry[1:3]
        entries[dot] = _pick(entries[dot], entry) if dot in entries else entry
    covered = dict(sorted(left[1] + right[1]))  # an actor's greatest counter comes last, and stays
    return _in_order(entries, covered)


def _in_order(entries: dict[Any, Entry], covered: dict[str, int]) -> Register:
    return tuple(sorted(entries.values(), reverse=True)), tuple(sorted(covered.items()))


def live(register: Register) -> tuple[Entry, ...]:
    """The entries that nothing has replaced, the winner first."""
    entries, covered = register
    if len(entries) == 1:
        for actor, counter in covered:
            if actor == entries[0][1] and counter >= entries[0][2]:
                return ()
        return entries
    floor = dict(covered)
    for _, actor, counter, _ in entries:
        floor[actor] = max(floor.get(actor, 0), counter - 1)
    return tuple([entry for entry in entries if entry[2] > floor[entry[1]]])


def compact(register: Register) -> Register:
    """Leave each writer one trace: its live entry, or else its counter in `covered`."""
    entries, covered = register
    if len(entries) == 1 and entries[0][1] not in dict(covered):
        return register
    entries = live(register)
    writers = {entry[1] for entry in entries}
    return entries, tuple([pair for pair in register[1] if pair[0] not in writers])


def absorb(held: Register, delta: Register) -> Register:
    """`compact(join(held, delta))` for a compact `held`; `held` itself if nothing is new."""
    entries, covered = held
    if len(delta[0]) == 1:
        if not (delta[1] or covered):
            # Most writes are a register's first, or follow its only writer's last.
            if not entries:
                return delta
            new, old = delta[0][0], entries[0]
            if len(entries) == 1 and new[1] == old[1] and new[2] != old[2]:
                return delta if new[2] > old[2] else held
        if joined := _absorb_latest(held, delta[0][0], delta[1]):
            return joined
    joined = compact(join(held, delta))
    return held if same(joined, held) else joined


def _absorb_latest(held: Register, new: Entry, supersedes: Covered) -> Register | None:
    """Take in one write in one pass. None unless it is the latest of its actor's."""
    _, actor, counter, _ = new
    floor = dict(held[1])
    for writer, written in supersedes:
        if written > floor.get(writer, 0):
            floor[writer] = written
    if floor.pop(actor, 0) >= counter:
        return None
    entries = {actor: new}
    for entry in held[0]:
        _, writer, written, _ = entry
        if writer == actor:
            if written >= counter:
                return None
        elif written > floor.get(writer, 0):
            entries[writer] = entry
            floor.pop(writer, None)
    return _in_order(entries, floor)


def same(left: Register, right: Register) -> bool:
    """Equality that tells `True` from `1`."""
    if left != right:
        return False
    for ours, theirs in zip(left[0], right[0], strict=True):
        if ours[3] is not theirs[3] and repr(ours[3]) != repr(theirs[3]):
            return False
    return True


def _pick(left: Entry, right: Entry) -> Entry:
    """Two payloads under one dot are a caller's fault. The greater stays, so the laws hold."""
    return max(left, right, key=lambda entry: (entry[0], fingerprint(entry[3])))
