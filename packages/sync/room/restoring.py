"""Plans a restore: what to log so that a board's content is what it was at an earlier moment.

A restore shows nobody anything that was kept from them:

- What was hidden at that moment counts as not there yet, and so do the votes of a ballot that was
  going on. Otherwise the result would tell what had been written or cast by when.
- What is hidden now is left alone, and so are all votes while a ballot is going on.
- What the one who restores could not read, then or since, is left alone.
- An entity is left alone if restoring it would give readers to anything that they could not read.

An owner's restore also leaves alone each entity that a strict rule keeps them from changing so.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ...crdt.dots import Id
from ...crdt.operation import Operation, Part
from ...crdt.schema.parts import DELETED, Verb
from ...crdt.state import name_in, only, subjects_of
from ...pacing import paced
from ...protocol.answers import Moment
from ...protocol.columns import AddColumn
from ...protocol.commands import Configure
from ...protocol.errors import ProtocolError
from ..log.board_state import BoardState
from ..log.checkpoints import Log
from ..log.entries import Head
from ..log.reverting import Reverter, Slice
from ..policy.audience import HOST, NO_ONE, Reader, outside
from ..policy.policy import Policy
from ..policy.read_rules import bearing_on
from ..refusal import Refusal, refusal_for
from .checks import empty_among
from .history import OutsideTheLog, PastBoard


@dataclass(frozen=True, slots=True)
class RestoreReport:
    """What a restore does. Each of the four mappings gives its entities' kinds, by their ids."""

    seq: int
    """The length of the log at the moment that the board goes back to."""
    previous_seq: int
    """The length of the log before the restore. Restoring to this takes the restore back."""
    changed: Mapping[Id, str]
    trashed: Mapping[Id, str]
    brought_back: Mapping[Id, str]
    """These come out of the trash."""
    skipped: Mapping[Id, str]
    """These stay as they are, since restoring them would show something to new readers."""
    votes_cast: int
    votes_taken_back: int
    columns: tuple[str, ...]
    """The ids of the removed columns that come back, since entities stood in them."""


class RestorePlan(NamedTuple):
    head: Head
    """The plan holds only while the log ends here."""
    outcome: RestoreReport | Refusal
    slices: Sequence[Slice] = ()
    columns: Configure | None = None


def report_or_raise(outcome: RestoreReport | Refusal) -> RestoreReport:
    """For the host's own code."""
    if isinstance(outcome, Refusal):
        raise ProtocolError(outcome.message, outcome.reason)
    return outcome


class Restorer:
    """It plans again if the log has grown meanwhile, and then has the earlier board at hand."""

    def __init__(self, user: str, reader: Reader, at: Moment) -> None:
        self.user, self._reader, self._at = user, reader, at
        self._then: BoardState | None = None

    def plan(self, board: BoardState, log: Log) -> RestorePlan:
        """`board` is a copy, so this can run on any thread."""
        try:
            return self._plan(board, log)
        except OutsideTheLog as error:
            return RestorePlan(board.head, Refusal(error.reason, str(error)))
        except ProtocolError as error:
            return RestorePlan(board.head, refusal_for(error))

    def _plan(self, board: BoardState, log: Log) -> RestorePlan:
        past = PastBoard(board, self._reader, log, self._at)
        if not past.seq:
            raise OutsideTheLog("the board did not exist yet at that moment")
        self._at = Moment(past.seq)
        then = self._then = self._then or past.whole()
        public = past.in_todays_names(then)
        public.discard([*then.hidden, *then.sealed])

        ids = board.doc.entities.keys() - board.hidden - past.unreadable()
        reverter = Reverter(board.doc, public, partial(_actor, board.secret), board.head.hash.hex())
        every = slices = list(reverter.entities(sorted(ids)))
        if self._reader != HOST and (forbidden := _forbidden(board, self.user, every)):
            ids -= forbidden
            slices = _within(every, ids)
        while more := _to_skip(board, then, ids & public.entities.keys(), slices):
            ids -= more
            slices = _within(every, ids)
        if not board.has_secret_ballot:
            wanted = {vote: to for vote, to in paced(public.votes.items()) if to in ids}
            slices = [*slices, *reverter.votes(wanted, ids)]

        lost = dict(then.settings.columns).keys() - dict(board.settings.columns).keys()
        needed = lost - empty_among(lost, public, ids.__contains__) if lost else lost
        kept = [column for column in then.settings.columns if column[0] not in lost - needed]
        columns = _adding(needed, kept)
        if columns:
            columns.applied_to(board.settings)  # It raises if there would be too many.
        report = _report(board, past.seq, slices, _subjects(every) - ids, needed)
        return RestorePlan(board.head, report, slices, columns)


def _actor(secret: bytes, seed: str) -> str:
    return hashlib.blake2s(f"actor {seed}".encode(), key=secret, digest_size=8).hexdigest()


def _subjects(slices: Iterable[Slice]) -> set[Id]:
    return set[Id]().union(*(subjects_of(one.delta) for one in paced(slices)))


def _within(slices: Iterable[Slice], ids: Set[Id]) -> list[Slice]:
    cut = (s._replace(delta=only(s.delta, sorted(subjects_of(s.delta) & ids))) for s in slices)
    return [one for one in paced(cut) if one.delta.fields]


def _forbidden(board: BoardState, owner: str, slices: Iterable[Slice]) -> set[Id]:
    """The entities in which the slices write something that the rules do not let this owner."""
    policy, found = Policy(board, owner, "owner"), set[Id]()
    for dot, delta, _ in slices:
        rules = policy.rules(Operation(dot, 1, delta))
        for key, ids in paced(delta.fields.items()):
            verb: Verb = "delete" if key == DELETED else "write"
            found.update(id for id in ids if rules.check([Part(verb, id, name_in(key), None)]))
    return found


def _to_skip(
    board: BoardState, then: BoardState, as_then: Set[Id], slices: Sequence[Slice]
) -> set[Id]:
    """More entities to leave alone, if these slices would show anything to new readers.

    `as_then` are the entities that the slices leave with the values that they had then.
    """
    if not (slices and board.is_restricted):
        return set()
    after, written = board.copy(), _subjects(slices)
    for one in paced(slices):
        after.doc.join(one.delta)
    after.audiences.review(after)

    def is_exposed(id: Id) -> bool:
        readers = then.allowed(id) if id in as_then else NO_ONE
        if not (id in as_then and id in written):  # It keeps the values that it has now.
            readers |= board.allowed(id)
        return bool(outside(after.allowed(id), readers))

    exposed = set(filter(is_exposed, paced(board.doc.entities.keys() - board.hidden)))
    if not exposed:
        return set()
    causes = bearing_on(exposed, [board.doc, after.doc])
    return (exposed & written) or (causes & written) or written


def _adding(ids: Set[str], columns: Sequence[tuple[str, str]]) -> Configure | None:
    lefts = [None, *dict(columns)]
    edits = [
        AddColumn(id=id, title=title, after=left)
        for left, (id, title) in zip(lefts, columns, strict=False)
        if id in ids
    ]
    return Configure(edit_columns=tuple(edits)) if edits else None


def _report(
    board: BoardState, seq: int, slices: Sequence[Slice], skipped: Set[Id], columns: Set[str]
) -> RestoreReport:
    flags = {
        id: held[0][0][3]
        for one in slices
        for id, held in one.delta.fields.get(DELETED, {}).items()
    }
    kinds = defaultdict[object, dict[Id, str]](dict)
    for id in paced(sorted(_subjects(slices) | skipped)):
        kinds["skipped" if id in skipped else flags.get(id)][id] = board.doc.entities[id][0]
    return RestoreReport(
        seq,
        board.head.seq,
        changed=kinds[None],
        trashed=kinds[True],
        brought_back=kinds[False],
        skipped=kinds["skipped"],
        votes_cast=sum(len(one.delta.votes) for one in slices),
        votes_taken_back=sum(len(one.delta.tombstones) for one in slices),
        columns=tuple(sorted(columns)),
    )
