"""Whom a schema's rules let read each entity and vote, now and earlier.

An entity's audience is that of its own kind's rules, narrowed by the audience of all that it stands
in or cascades from. A vote has the audience of its target. An audience is worked out once, and
again only when an operation changes what it depends on. A board with no rule to read keeps nothing.

A change of an audience is a *shift*. The shifts of a transaction count as one, at its last entry.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

from ...crdt.conditions import listed, matches
from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.schema.parts import DELETED, split_path
from ...crdt.state import State, name_in
from ...pacing import paced
from ...schema import Schema
from ..rollback import Rollback
from .audience import EVERYBODY, NO_ONE, UNBOUND, Audience, Group, audience_from, both, outside
from .visibility import Secrets, privacy_of

Stages: TypeAlias = tuple[tuple[int, Audience], ...]
"""Entries in rising order, each with those who have read an entity ever since it was written."""


class Board(Secrets, Protocol):
    @property
    def doc(self) -> Doc: ...


class _Plan(NamedTuple):
    """What a schema's rules to read depend on."""

    exempt: Mapping[str, frozenset[Group]]
    """For each kind that has a rule, the roles that need none."""
    references: Mapping[str, tuple[str, ...]]
    """For each kind, the references that its conditions go through, or that name its holder."""
    fields: frozenset[str]
    """The fields that bear on the audience of their own entity."""
    tested_fields: frozenset[str]
    """The fields that a condition tests through a reference."""
    has_holders: bool


@lru_cache(256)
def _plan(schema: Schema) -> _Plan:
    exempt, references, fields, tested = {}, {}, set[str](), set[str]()
    for kind in schema.restricted_kinds:
        roles = (role for role in schema.all_roles if schema.is_exempt(role, "read", kind))
        exempt[kind] = frozenset((None, role) for role in (UNBOUND, *roles))
        paths = [split_path(path) for rule in schema.rules("read", kind) for path in rule.paths]
        references[kind] = tuple({reference for reference, _ in paths if reference})
        fields.update(reference or name for reference, name in paths)
        tested.update(name for reference, name in paths if reference)
    for name, one in schema.kinds.items():
        fields.update(one.dependencies)
        if one.inside:
            references[name] = *references.get(name, ()), one.inside
            fields.add(DELETED)
    has_holders = any(one.inside for one in schema.kinds.values())
    return _Plan(exempt, references, frozenset(fields), frozenset(tested), has_holders)


def own_audience(doc: Doc, id: Id, author: str | None) -> Audience:
    """Whom the rules of its own kind let read an entity."""
    kind = doc.kind_of(id) or ""
    if kind not in doc.schema.restricted_kinds:
        return EVERYBODY
    groups = set(_plan(doc.schema).exempt[kind])
    for rule in doc.schema.rules("read", kind):
        if matches(rule, doc, id):
            users: list[str | None] = [None]
            if rule.listed_in:
                users = [*listed(rule.listed_in, doc, id)]
            if rule.own:
                users = [author for user in users if author and user in (None, author)]
            roles: Sequence[str | None] = [None] if rule.roles is None else rule.roles
            groups.update(product(users, roles))
    return audience_from(frozenset(groups))


def above(doc: Doc, id: Id) -> tuple[Id, ...]:
    """What an entity stands in, and what it cascades from. A holder in the trash holds nothing."""
    if not (link := doc.tree.link(id)):
        return ()
    holders = [link.holder] if link.holder and not doc.tree.in_trash(link.holder) else []
    return *(target for target, _ in link.needs), *holders


def bearing_on(ids: Iterable[Id], docs: Sequence[Doc]) -> set[Id]:
    """These entities, and all whose fields their audiences depend on in any of these docs."""
    found = set(ids)
    for id in paced(reached := list(found)):  # The list grows meanwhile.
        more = {other for doc in docs for other in (*above(doc, id), *_tested(doc, id))} - found
        found |= more
        reached += more
    return found


def _tested(doc: Doc, id: Id) -> list[Id]:
    """The entities that its conditions go through, and its holder."""
    kind = doc.kind_of(id) or ""
    return [
        target
        for name in _plan(doc.schema).references.get(kind, ())
        for value in doc.stored(id, name)
        for target in doc.schema.field_at(kind, name).targets(value)
    ]


class _Node(NamedTuple):
    own: Audience = EVERYBODY
    above: tuple[Id, ...] = ()


_FREE = _Node()


class _OpenShift(NamedTuple):
    before: Audience
    """Who could see the entity when the transaction began."""
    kept: Audience
    """Whom the rules have let read it throughout."""


class Audiences:
    def __init__(self, rollback: Rollback) -> None:
        self.now: dict[Id, Audience] = {}
        """Of each entity and vote that the rules do not let everybody read."""
        self.stages: dict[Id, Stages] = {}
        """Of each entity and vote that somebody reads now, and could not read earlier."""
        self.shifted_seq: dict[Group, int] = {}
        """The last entry at which a reader of each group may have gained or lost anything."""
        self.vote_targets: dict[Id, Id] = {}
        """A doc does not keep the target of a vote that was taken back."""
        self.former_grants: dict[str, tuple[tuple[int, str | None], ...]] = {}
        """Each user's grants that an entry has replaced. "" stands for having had no grant."""
        self._rollback = rollback
        self._nodes: dict[Id, _Node] = {}
        self._open: dict[Id, _OpenShift] = {}
        # Nothing is ever removed from these two indexes, so some of their entries are stale.
        self._below: defaultdict[Id, set[Id]] = defaultdict(set)
        self._testers: defaultdict[Id, set[Id]] = defaultdict(set)

    def copy(self, rollback: Rollback) -> Self:
        other = type(self)(rollback)
        for name, table in vars(self).items():
            if isinstance(table, defaultdict):
                getattr(other, name).update({id: ids.copy() for id, ids in table.items()})
            elif isinstance(table, dict):
                setattr(other, name, table.copy())
        return other

    def dump(self) -> tuple[Any, ...]:
        """What a snapshot must keep, since the doc does not tell it."""
        numbers: dict[Audience, int] = {}
        stages = {
            id: [(seq, numbers.setdefault(audience, len(numbers))) for seq, audience in held]
            for id, held in paced(sorted(self.stages.items()))
        }
        audiences = [sorted(audience, key=repr) for audience in numbers]
        shifted = sorted(self.shifted_seq.items(), key=repr)
        return audiences, stages, shifted, self.vote_targets, self.former_grants

    def load(self, board: Board, dumped: tuple[Any, ...]) -> None:
        groups, stages, shifted, self.vote_targets, self.former_grants = dumped
        audiences, self.shifted_seq = list(map(frozenset, groups)), dict(shifted)
        for id, held in paced(stages.items()):
            self.stages[id] = tuple((seq, audiences[number]) for seq, number in held)
        self._store(self._work_out_all(board))

    @property
    def is_unsettled(self) -> bool:
        """Whether `settle` must be called when the entry, or its transaction, has been applied."""
        return bool(self._open)

    def follow(self, board: Board, delta: State) -> Collection[Id]:
        """Take in an operation that the doc has joined. Returns the ids with a new audience."""
        doc, plan = board.doc, _plan(board.doc.schema)
        made, ids = {*delta.entities, *delta.votes}, set[Id]()
        for key, written in delta.fields.items():
            if (name := name_in(key)) in plan.fields:
                ids.update(written)
            if name in plan.tested_fields:
                ids.update(*(self._testers.get(id, ()) for id in written))
        if ids and plan.has_holders:  # The write may take a holder into the trash, or out of it.
            holders = doc.tree.with_dependents(ids) & self._testers.keys()
            ids.update(*(self._testers[id] for id in holders))
        if delta.votes:
            self._rollback.update(self.vote_targets, delta.votes)
        if not (ids or made):
            return ()
        changed = self._work_out(board, ids | made)
        self._note_shifts(board, {id: now for id, now in changed.items() if id not in made})
        self._store(changed)
        born = {id: _OpenShift(NO_ONE, changed.get(id, EVERYBODY)) for id in made}
        self._rollback.update(self._open, born)
        return changed

    def review(self, board: Board) -> None:
        """Work out every audience, after the rules have changed or entities have gone."""
        changed = self._work_out_all(board)
        self._note_shifts(board, changed)
        self._store(changed)

    def settle(self, board: Board, seq: int) -> dict[Id, Audience]:
        """End a transaction at this entry. Returns who could see each shifted id before it."""
        shifts, stages, groups = {}, {}, set[Group]()
        distinct: set[tuple[Audience, Audience]] = set()
        for id, (before, kept) in self._rollback.take(self._open, list(self._open)).items():
            now = self.now.get(id, EVERYBODY)
            if now != kept or before not in (NO_ONE, now):
                shifts[id] = before
                stages[id] = _staged(self.stages.get(id, ()), seq, kept, now)
                distinct.update(((before, kept), (both(now, privacy_of(board, id)), kept)))
        if shifts:
            groups.update(*(outside(audience, kept) for audience, kept in distinct))
            self._rollback.update(self.shifted_seq, dict.fromkeys(groups, seq))
            self._rollback.update(self.stages, {id: held for id, held in stages.items() if held})
            self._rollback.take(self.stages, [id for id, held in stages.items() if not held])
        return shifts

    def note_grant(self, user: str, former: str | None, seq: int) -> None:
        grants = *self.former_grants.get(user, ()), (seq, former)
        self._rollback.put(self.former_grants, user, grants)

    def forget_history(self, doc: Doc) -> None:
        self.stages, self.shifted_seq, self.former_grants = {}, {}, {}
        self.vote_targets = {v: to for v, to in self.vote_targets.items() if doc.has_had_vote(v)}

    def _note_shifts(self, board: Board, changed: Mapping[Id, Audience]) -> None:
        shifts = {}
        for id, now in changed.items():
            was = self.now.get(id, EVERYBODY)
            before, kept = self._open.get(id) or (both(was, privacy_of(board, id)), was)
            shifts[id] = _OpenShift(before, both(kept, now))
        self._rollback.update(self._open, shifts)

    def _store(self, changed: Mapping[Id, Audience]) -> None:
        self._rollback.update(self.now, {id: a for id, a in changed.items() if a != EVERYBODY})
        self._rollback.take(self.now, [id for id, a in changed.items() if a == EVERYBODY])

    def _work_out_all(self, board: Board) -> dict[Id, Audience]:
        doc, ids = board.doc, list(self._nodes)
        if doc.schema.restricted_kinds:
            self._rollback.update(self.vote_targets, doc.votes)
            ids = [*doc.entities, *self.vote_targets, *ids]
        return self._work_out(board, dict.fromkeys(ids))

    def _work_out(self, board: Board, ids: Iterable[Id]) -> dict[Id, Audience]:
        """Read these entities and votes anew. Returns each audience that this changes."""
        read = ((id, self._read(board, id)) for id in paced(ids))
        nodes = {id: node for id, node in read if node != self._nodes.get(id, _FREE)}
        self._rollback.update(self._nodes, nodes)

        found = {id: node.own for id, node in nodes.items()}
        for id in paced(reached := list(found)):  # The list grows meanwhile.
            for lower in self._directly_below(id):
                if lower not in found:
                    found[lower] = self._nodes[lower].own
                    reached.append(lower)
        for id in reached:
            for upper in self._nodes[id].above:
                if upper not in found:
                    found[id] = both(found[id], self.now.get(upper, EVERYBODY))
        # References can form a cycle, so an audience is handed down until none gets any narrower.
        for id in paced(reached):
            for lower in self._directly_below(id):
                if (narrowed := both(found[lower], found[id])) != found[lower]:
                    found[lower] = narrowed
                    if lower in self._below:
                        reached.append(lower)
        return {id: now for id, now in found.items() if now != self.now.get(id, EVERYBODY)}

    def _directly_below(self, id: Id) -> list[Id]:
        nodes = self._nodes
        return [lower for lower in self._below.get(id, ()) if id in nodes.get(lower, _FREE).above]

    def _read(self, board: Board, id: Id) -> _Node:
        doc = board.doc
        if not doc.schema.restricted_kinds:
            return _FREE
        if id in self.vote_targets:
            node = _Node(EVERYBODY, (self.vote_targets[id],))
        else:
            node = _Node(own_audience(doc, id, board.author_of(id)), above(doc, id))
        for target in _tested(doc, id):
            self._testers[target].add(id)
        for upper in node.above:
            self._below[upper].add(id)
        return node


@lru_cache(1024)
def _staged(stages: Stages, seq: int, kept: Audience, now: Audience) -> Stages:
    """Each stage that is left admits fewer readers than the next, so they stay few."""
    stages = *((until, both(audience, kept)) for until, audience in stages), (seq, kept)
    following = [*(audience for _, audience in stages[1:]), now]
    return tuple(stage for stage, later in zip(stages, following, strict=True) if stage[1] != later)


class RulesSince(NamedTuple):
    """Whom the rules alone have let read each id, ever since entry `seq` was written."""

    now: Mapping[Id, Audience]
    stages: Mapping[Id, Stages]
    seq: int

    def allowed(self, id: Id) -> Audience:
        for until, audience in self.stages.get(id, ()):
            if until >= self.seq:
                return audience
        return self.now.get(id, EVERYBODY)

    def is_hidden(self, id: Id) -> bool:
        return False

    def author_of(self, id: Id) -> None:
        return None
