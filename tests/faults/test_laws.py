"""The laws can fail: each of these mistakes, put into the real code, breaks one within CI's budget.

When a refactoring makes a fault stale, write the same mistake for the new code. Don't drop it.
"""

from itertools import chain

import pytest

from dotboard.crdt import InvalidOperation
from dotboard.testing.laws import LAWS, Broken
from tests.planting import planted
from tests.properties.budget import fixed_histories, planner_histories
from tests.properties.counting import PLANNER_LIMITS, verdicts_on_the_planner

FAULTS = {
    # name: (the law that catches it, the sound code, the mistake)
    "merge keeps the right side's register": (
        "lattice",
        "join(joined[id], delta) if id in joined else delta",
        "delta",
    ),
    "merge writes into its argument": (
        "lattice",
        "{name: copied(name, registers) for name, registers in left.fields.items()}",
        "dict(left.fields)",
    ),
    "covered takes the last counter, not the greatest": (
        "lattice",
        "dict(sorted(left[1] + right[1]))",
        "dict(sorted(dict(left[1] + right[1]).items()))",
    ),
    "a tie of lamports goes to whoever came first": (
        "convergence",
        "sorted(entries.values(), reverse=True)",
        "sorted(entries.values(), key=lambda entry: -entry[0])",
    ),
    "a vote that arrives after its unvote counts": (
        "materialize",
        "if vote not in self._tombstones and",
        "if",
    ),
    "a late write replaces its actor's later one": (
        "convergence",
        "elif new[2] > old[2] and not supersedes:",
        "elif not supersedes:",
    ),
    "the earliest stamp wins": (
        "no-loss",
        "sorted(entries.values(), reverse=True)",
        "sorted(entries.values())",
    ),
    "a write supersedes one counter too many": (
        "no-loss",
        "supersedes.append((writer, written))",
        "supersedes.append((writer, written + 1))",
    ),
    "a write supersedes only the winner": (
        "no-loss",
        "supersedes[:MAX_SUPERSEDES]",
        "supersedes[:1]",
    ),
    "the losing texts are not shown": (
        "no-loss",
        "tuple(dict.fromkeys(values))",
        "tuple(values[:1])",
    ),
    "a deleted sticker is gone for good": (
        "no-loss",
        "deleted.append(entity)",
        "pass",
    ),
    "a sticker goes down with its group": (
        "no-loss",
        "else row[inside_at]",
        "else row[inside_at]; needs += [(holder, ())] * is_deleted(state, holder)",
    ),
    "a second unvote overwrites the first": (
        "no-loss",
        "union[vote] = join_unvotes(union.get(vote, ()), unvotes)",
        "union[vote] = unvotes",
    ),
    "the first write of a Together to a field wins": (
        "no-loss",
        "fields.setdefault(name, {}).update(registers)",
        "fields[name] = {**registers, **fields.get(name, {})}",
    ),
    "a Together keeps one entity's write to each field": (
        "no-loss",
        "fields.setdefault(name, {}).update(registers)",
        "fields[name] = dict(registers)",
    ),
    "a Write drops all but its first field": (
        "no-loss",
        "for w in writes for name",
        "for w in writes[:1] for name",
    ),
    "a Create writes the defaults too": (
        "no-loss",
        "make(state, params.kind, params.values, clock)",
        "make(state, params.kind, {n: None for n, f in clock.schema.kinds[params.kind].fields"
        ".items() if f.default is None} | dict(params.values), clock)",
    ),
    "a holder does not sum its members' votes": (
        "no-loss",
        "votes += sum([member.votes for member in members])",
        "pass",
    ),
    "a member keeps its own column": (
        "no-loss",
        "self._column_above(id, region, found, moved)",
        "link.column if (link := self._links[id]) and link.holder"
        " else self._column_above(id, region, found, moved)",
    ),
    "a holder with no place takes its members off the board": (
        "no-loss",
        "can_hold and (holder.key or not link.key)",
        "can_hold",
    ),
    "holders are laid out before their members": (
        "no-loss",
        "self._reader.entity(id, tuple(members.walk())) or self._shown[id]",
        "self._shown[id]",
    ),
    "a cleared custom field still shows": (
        "no-loss",
        "if value is not None: values[name] = value",
        "values[name] = value",
    ),
    "a Sticker shows its group as its column": (
        "no-loss",
        "row[at[1]], column, holder, votes",
        "row[at[1]], holder, column, votes",
    ),
    "a holder is not told that its member changed": (
        "materialize",
        "holders.add(entity.holder)",
        "pass",
    ),
    "a restored entity stays among the deleted": (
        "materialize",
        "self._deleted = self._deleted.drop(trashed)",
        "pass",
    ),
    "columns are walked unsorted": (
        "materialize",
        "sorted([*self._columns.items(), (parent, items)])",
        "[*self._columns.items(), (parent, items)]",
    ),
    "items with one order key collide": (
        "materialize",
        'f"{place[1]} {entity.id}"',
        "place[1]",
    ),
    "a view shares its columns with the replica": (
        "materialize",
        "self._columns.copy()",
        "self._columns",
    ),
    "a group's stickers don't follow its move": (
        "materialize",
        "watching |= moved",
        "watching |= moved - _below(changed - flipped, self._claimed_by)",
    ),
    "a resumed replica forgets its unvotes' dots": (
        "materialize",
        "dots += unvotes",
        "pass",
    ),
    "compaction forgets what was covered": (
        "compact",
        "tuple([pair for pair in covered if pair[0] not in writers])",
        "()",
    ),
    "compaction forgets the tombstones": (
        "compact",
        "votes=standing(state.votes, state.tombstones))",
        "votes=standing(state.votes, state.tombstones), tombstones={})",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_fixed_histories_catch(fault):
    law, sound, mistake = FAULTS[fault]

    with planted("dotboard.crdt", sound, mistake):
        histories = chain(planner_histories(), fixed_histories())
        assert any(breaks(LAWS[law], history) for history in histories)


def breaks(law, history):
    try:
        law(history)
    except (Broken, InvalidOperation):  # anything else would be a slip in the fault's own text
        return True
    return False


LIMIT_FAULTS = {
    "a holder's move leaves its members' counts": (
        "count.recount(self._moved)",
        "count.recount(self._changed)",
    ),
    "what moves is counted twice": (
        "(self._counted & (subjects.keys() | moved)) - others - shown",
        "set()",
    ),
    "what has left is still counted": ("self._counted -= ids", "pass"),
    "hidden entities are counted": ("set(filter(visible, before - shown))", "before - shown"),
    "a full column refuses any change": ("max(self.limit.n, len(before))", "self.limit.n"),
    "the trash is counted": ("is_limited and not is_deleted(state, id)", "is_limited"),
}


@pytest.mark.parametrize("fault", LIMIT_FAULTS)
def test_counting_the_whole_board_catches(fault):
    with planted("dotboard.crdt.limit_counts", *LIMIT_FAULTS[fault]), pytest.raises(AssertionError):
        list(map(verdicts_on_the_planner, PLANNER_LIMITS))
