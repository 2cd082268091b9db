"""Who may do what, and when, by the board's schema. What no rule allows is denied.

The server enforces these rules, and a client's `can` asks the same ones.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.operation import Operation
from ...crdt.parts import Part
from ...crdt.schema.parts import CUSTOM_PREFIX
from ...protocol.limits import MAX_ENTITIES
from ...protocol.settings import Phase, Role, Settings
from ...schema import Allow, AtMost
from ..refusal import Refusal
from .policy import LEADERS
from .visibility import IsHidden, secrecy_of, written_references


class Seat(NamedTuple):
    """All that the rules need to know of a board, and of one user on it."""

    doc: Doc
    settings: Settings
    phase: Phase | None
    role: Role
    user: str
    author_of: Callable[[Id], str | None]
    """The user of an entity or a vote. A client knows only whether that is its own user."""
    is_hidden: IsHidden
    votes_cast: int

    def owns(self, id: Id) -> bool:
        return self.author_of(id) == self.user

    def may_see(self, id: Id) -> bool:
        return not self.is_hidden(id) or self.owns(id)


def judge(
    operation: Operation, parts: Sequence[Part], seat: Seat, draft: bool = False
) -> Refusal | None:
    """The refusal, if this user may not do this now. The operation must be valid already."""
    if refusal := _by_settings(operation, seat) or _by_secrecy(operation, seat, draft):
        return refusal
    for part in parts:
        if refusal := _by_rules(operation, part, seat):
            return refusal
    return _by_votes(operation, seat) or _by_limits(operation, seat)


def _kind(operation: Operation, id: Id, seat: Seat) -> str:
    return seat.doc.kind_of(id) or operation.made or ""


def _by_settings(operation: Operation, seat: Seat) -> Refusal | None:
    settings, kinds = seat.settings, seat.doc.schema.kinds
    for id, field, value, _ in operation.writes:
        if field.startswith(CUSTOM_PREFIX) and field not in settings.fields:
            return Refusal("unknown_target", f"this board declares no field {field!r}")
        is_place = value and field == kinds[_kind(operation, id, seat)].place
        if is_place and value[0] not in dict(settings.columns):
            return Refusal("unknown_target", f"this board has no column {value[0]!r}")
    return None


def _by_secrecy(operation: Operation, seat: Seat, draft: bool) -> Refusal | None:
    doc = seat.doc
    if doc.schema.private_phase is None:
        return None
    if operation.vote_for and seat.is_hidden(operation.vote_for):
        # Even from its author: the vote would show the entity to all, and name the voter.
        return Refusal("unknown_target", "what is still private takes no votes")
    secrecy = secrecy_of(operation, doc, seat.phase, seat.is_hidden, draft)
    if len(secrecy) > 1:
        return Refusal("invalid_shape", "one operation cannot change private and public entities")
    for id, target in written_references(operation, doc) if False in secrecy else ():
        if seat.is_hidden(target):
            what = f"{_kind(operation, id, seat)} that others can see"
            return Refusal("unknown_target", f"{_a(what)} cannot refer to something private")
    return None


def _by_rules(operation: Operation, part: Part, seat: Seat) -> Refusal | None:
    schema, verb, subject = seat.doc.schema, part.verb, part.subject
    if verb == "vote":
        subject = operation.vote_for or seat.doc.votes.get(subject, "")
    kind = _kind(operation, subject, seat)
    if seat.role == "viewer":
        return Refusal("forbidden", f"a viewer may not {_deed(part, kind)}")
    if schema.allow is None:
        return None

    # A vote that has been taken back already has no target, and so no kind.
    rules: Sequence[Allow] = schema.rules(verb, kind) if kind else schema.allow
    rules = [rule for rule in rules if rule.verb == verb and rule.covers(part.field)]
    # Leaders vote only as a rule allows, since a vote out of phase would name them.
    if seat.role in LEADERS and verb != "vote" and not any(rule.strict for rule in rules):
        return None
    if not rules:
        return Refusal("forbidden", f"{_a(seat.role)} may not {_deed(part, kind)}")
    if not (subject == operation.dot or seat.owns(subject)):
        rules = [rule for rule in rules if not rule.own]
    if not rules:
        return Refusal("forbidden", f"only its author may {_deed(part, kind)}")
    if any(rule.phases is None or seat.phase in rule.phases for rule in rules):
        return None
    phases = [phase for phase in schema.phases if any(phase in (r.phases or ()) for r in rules)]
    needs = f"the {' or '.join(phases)} phase, and the board is in {seat.phase}"
    return Refusal("wrong_phase", f"to {_deed(part, kind)} needs {needs}")


def _deed(part: Part, kind: str) -> str:
    if part.verb == "write":
        return f"change the {part.field} of {_a(kind)}"
    return {"create": f"create {_a(kind)}", "delete": f"delete or restore {_a(kind)}"}.get(
        part.verb, part.verb
    )


def _a(noun: str) -> str:
    return f"{'an' if noun[:1].lower() in 'aeiou' else 'a'} {noun}"


def _by_votes(operation: Operation, seat: Seat) -> Refusal | None:
    if operation.vote_for and seat.votes_cast >= seat.settings.vote_limit:
        return Refusal("vote_limit", f"you have used all {seat.settings.vote_limit} of your votes")
    if operation.unvote and not seat.owns(operation.unvote):
        return Refusal("not_own_vote", "you can take back only your own votes")
    return None


def _by_limits(operation: Operation, seat: Seat) -> Refusal | None:
    doc = seat.doc
    if operation.made and len(doc.entities) >= MAX_ENTITIES:
        return Refusal("too_large", f"a board holds {MAX_ENTITIES:,} entities at most")
    counted = doc.schema.counted_kinds
    if operation.splice or not any(
        _kind(operation, id, seat) in counted for id in operation.subjects
    ):
        return None
    limit = doc.census(seat.author_of).exceeded(operation.delta, seat.user, seat.may_see)
    return _over(limit) if limit else None


def _over(limit: AtMost) -> Refusal:
    where = f"column {limit.column!r}" if limit.column else "the board"
    each = f" for each {' and '.join(limit.per)}" if limit.per else ""
    spelled = f"{where} holds {limit.n} of kind {limit.kind} at most{each}"
    return Refusal("limit", limit.message or spelled)
