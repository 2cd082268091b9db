"""The server's checks on an operation or a command. It takes nothing on a client's word."""

from ..crdt.dots import Id, split_dot
from ..crdt.entities import Birth
from ..crdt.errors import InvalidOperation
from ..crdt.operation import Operation, check_operation
from ..crdt.parts import Part, class_names, parts_of
from ..protocol import commands
from ..protocol.limits import MAX_INVITES, MAX_LAMPORT_JUMP, MAX_UNVOTES
from ..protocol.settings import Role
from .columns import empty_among
from .ledger import Ledger
from .log import Accepted
from .permissions import Refusal, Seat, judge, judge_command, judge_showing
from .secrecy import outcome_of, secrecy_of, showable, targets_of
from .submission import UNKNOWN, Submission, refusal_for
from .text_checks import check_splice

_WITHDRAWN = Refusal(
    "withdrawn", "the reveal came first, and you had withdrawn this wording, so nobody has seen it"
)


def check_submission(
    operation: Operation, submission: Submission, seat: Seat, ledger: Ledger
) -> tuple[Accepted, list[Part]] | Refusal:
    """What to log and to ask the host about, or else why the operation is refused."""
    invalid = _check_validity(operation, seat)
    if invalid and invalid.reason != UNKNOWN.reason:
        return invalid
    if refusal := _check_stamp(operation, seat) or _check_supersedes(operation, ledger) or invalid:
        return refusal
    engine, draft = ledger.engine, submission.draft is not None
    parts = parts_of(operation, engine.schema, engine.kind_of)
    if refusal := judge(operation, parts, seat, draft):
        return refusal
    if operation.splice and (refusal := check_splice(operation.splice, engine)):
        return refusal

    if operation.unvote and len(engine.unvotes(operation.unvote)) >= MAX_UNVOTES:
        return Refusal("too_large", f"this vote has been taken back {MAX_UNVOTES} times already")

    accepted = Accepted(operation.delta, classes=class_names(operation, parts))
    if operation.vote_for or operation.unvote:
        sealed = ledger.seals_votes if operation.vote_for else operation.unvote in ledger.sealed
        return accepted._replace(hidden=sealed), parts
    can_be_hidden = engine.schema.private_phase is not None
    if can_be_hidden and True in secrecy_of(operation, engine, seat.phase, seat.is_hidden, draft):
        concealed = _concealed(accepted, operation, submission, seat, ledger)
        return concealed if isinstance(concealed, Refusal) else (concealed, parts)
    # A draft of something that everybody can see by now cannot be taken in secret.
    return _WITHDRAWN if submission.draft == "withdrawn" else (accepted, parts)


def _check_validity(operation: Operation, seat: Seat) -> Refusal | None:
    def find(id: Id) -> Birth | None:
        return seat.engine.entities.get(id) if seat.may_see(id) else None

    try:
        check_operation(operation, find, seat.engine.schema)
    except InvalidOperation as error:
        return refusal_for(error)
    vote = operation.unvote
    return UNKNOWN if vote and not (seat.engine.has_had_vote(vote) and seat.may_see(vote)) else None


def _check_stamp(operation: Operation, seat: Seat) -> Refusal | None:
    if operation.lamport > seat.engine.lamport + MAX_LAMPORT_JUMP:
        message = f"a lamport may be at most {MAX_LAMPORT_JUMP:,} above the board's"
        return Refusal("invalid_stamp", message)
    own = split_dot(operation.dot)
    for id, field, _, supersedes in operation.writes:
        reaches = dict([*supersedes, own])
        for stamp, writer, written, _ in seat.engine.entries(id, field):
            if stamp < operation.lamport:
                break
            if written <= reaches.get(writer, 0) and seat.may_see(id):
                return Refusal("invalid_stamp", "a write's lamport must be above those it replaces")
    return None


def _check_supersedes(operation: Operation, ledger: Ledger) -> Refusal | None:
    """A write may replace only writes that exist, or it would swallow future ones unseen."""
    bindings = ledger.actors.bindings
    for write in operation.writes:
        for actor, counter in write.supersedes:
            if actor not in bindings or counter > bindings[actor].counter:
                message = f"the write replaces {actor}:{counter}, which this board has never had"
                return Refusal("unjustified_supersede", message)
    return None


def _concealed(
    accepted: Accepted, operation: Operation, submission: Submission, seat: Seat, ledger: Ledger
) -> Accepted | Refusal:
    """An operation on hidden entities, with what it leaves hidden: see `secrecy.py`."""
    if ledger.is_before_reveal:
        return accepted._replace(hidden=True)
    subjects, after = set(operation.subjects), outcome_of(operation, ledger.engine)
    unfinished = subjects - set(submission.finished) if submission.draft else set()
    held = unfinished | set(filter(after.is_deleted, subjects))
    if held == subjects:
        return accepted._replace(hidden=True)
    shown = showable(
        ledger.waiting_for(subjects - held) - held,
        lambda id: id in subjects or id in ledger.hidden,
        lambda id: targets_of(after if id in subjects else ledger.engine, id),
    )
    if refusal := judge_showing(operation, shown, seat):
        return refusal
    if shown == subjects:
        return accepted
    return accepted._replace(hidden=not subjects <= shown, held=tuple(sorted(held)))


def check_command(command: commands.Command, role: Role, ledger: Ledger) -> Refusal | None:
    if refusal := judge_command(command, role):
        return refusal
    settings = ledger.settings
    match command:
        case commands.SetPhase(phase=phase):
            return _check_phase(phase, ledger)
        case commands.Configure(show_authors=True) if settings.anonymous:
            return Refusal("forbidden", "this board is anonymous: its authors can never be shown")
        case commands.Configure(columns=columns, fields=fields):
            if lost := set(settings.fields) - set(settings.fields if fields is None else fields):
                message = f"custom fields cannot be removed: keep {', '.join(sorted(lost))}"
                return Refusal("invalid_shape", message)
            if lost := dict(settings.columns).keys() - dict(columns or settings.columns).keys():
                return _check_removal(lost, ledger)
        case commands.SetCurrent(entity=str(id)):
            if id not in ledger.engine.entities or ledger.is_hidden(id):
                return Refusal("unknown_target", "the current entity must be one that all can see")
        case commands.AddInvite(digest=digest) if digest in ledger.invites:
            return Refusal("forbidden", "that token is an invite already")
        case commands.AddInvite(replace=False) if len(ledger.invites) >= MAX_INVITES:
            return Refusal("too_large", f"a board has {MAX_INVITES} invites at most: renew one")
    return None


def _check_removal(columns: set[str], ledger: Ledger) -> Refusal | None:
    """What is hidden does not count, since a refusal would give it away."""
    limited = {limit.column for limit in ledger.schema.limits}
    public = ledger.state_for(None) if ledger.hidden else ledger.engine.state
    empty = empty_among(columns - limited, public, ledger.schema)
    if kept := sorted(columns - empty):
        message = f"only an empty column with no limit can be removed: keep {', '.join(kept)}"
        return Refusal("invalid_shape", message)
    return None


def _check_phase(phase: str, ledger: Ledger) -> Refusal | None:
    schema = ledger.schema
    if not schema.phases:
        return Refusal("wrong_phase", "this board has no phases")
    if phase not in schema.phases:
        return Refusal("invalid_shape", f"the phase must be one of {', '.join(schema.phases)}")
    if schema.is_before_reveal(phase) and not ledger.is_before_reveal:
        return Refusal("irreversible_phase", "what has been revealed cannot be hidden again")
    return None
