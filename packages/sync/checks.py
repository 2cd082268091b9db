"""The server's checks on an operation or a command. It takes nothing on a client's word."""

from typing import NamedTuple, TypeAlias

from ..crdt import ops
from ..crdt.dots import Id
from ..crdt.errors import InvalidOperation
from ..crdt.fields import DELETED
from ..crdt.ops._recognize import Operation, recognize
from ..crdt.ops._registry import perform
from ..crdt.reader import winner
from ..crdt.register import MAX_SUPERSEDES
from ..crdt.state import State, merge, only, register_of
from ..protocol import commands
from ..protocol.client_messages import DraftMark, Op, Order, parse_command
from ..protocol.errors import ProtocolError
from ..protocol.limits import MAX_INVITES, MAX_LAMPORT_JUMP
from ..protocol.schema import parse_state
from ..protocol.settings import Role
from .ledger import Ledger
from .permissions import Refusal, Seat, judge, judge_command

# One text for a thing that is hidden and a thing that never was, so that nobody can probe.
_UNKNOWN = Refusal("unknown_target", "this board has nothing that the operation can apply to")


class Proposal(NamedTuple):
    dot: Id
    delta: State
    operation: Operation
    draft: DraftMark | None


class Instruction(NamedTuple):
    dot: Id
    command: commands.Command


class Malformed(NamedTuple):
    dot: Id
    refusal: Refusal


Submission: TypeAlias = Proposal | Instruction | Malformed


def read_submission(message: Op | Order) -> Submission:
    """The checks of shape, which need no board."""
    dot = message["dot"]
    try:
        if message["type"] == "command":
            return Instruction(dot, parse_command(message["command"]))
        delta = parse_state(message["delta"])
        if any(len(r[1]) > MAX_SUPERSEDES for held in delta.fields.values() for r in held.values()):
            raise ProtocolError(f"a write supersedes {MAX_SUPERSEDES} entries at most", "too_large")
        operation = recognize(delta)
        if operation.clock.dot != dot:
            raise ProtocolError("the delta has another dot than the message")
        return Proposal(dot, delta, operation, message.get("draft"))
    except (ProtocolError, InvalidOperation) as error:
        return Malformed(dot, refusal_for(error))


def refusal_for(error: ProtocolError | InvalidOperation) -> Refusal:
    too_large = isinstance(error, ProtocolError) and error.reason == "too_large"
    return Refusal("too_large" if too_large else "invalid_shape", str(error))


def check_proposal(proposal: Proposal, user: str, role: Role, ledger: Ledger) -> Refusal | None:
    operation = proposal.operation
    seat = Seat(
        ledger.settings,
        ledger.phase,
        ledger.state,
        role,
        lambda id: ledger.owner_of(id) == user,
        ledger.votes_cast[user],
    )
    return (
        _check_stamp(operation, user, ledger)
        or _check_supersedes(operation, ledger)
        or _check_target(operation, user, ledger)
        or judge(operation, proposal.delta, seat)
        or _check_withdrawn(proposal, ledger)
    )


def _check_withdrawn(proposal: Proposal, ledger: Ledger) -> Refusal | None:
    """A draft of something that everybody can see by now cannot be taken in secret."""
    if proposal.draft == "withdrawn" and not stays_hidden(proposal, ledger):
        message = "the reveal came first, and you had withdrawn this wording, so nobody has seen it"
        return Refusal("withdrawn", message)
    return None


def _check_stamp(operation: Operation, user: str, ledger: Ledger) -> Refusal | None:
    actor, counter, lamport = operation.clock
    if lamport > ledger.lamport + MAX_LAMPORT_JUMP:
        message = f"a lamport may be at most {MAX_LAMPORT_JUMP:,} above the board's"
        return Refusal("invalid_stamp", message)
    if operation.field and ledger.may_see(user, operation.subject):
        covers = dict(operation.supersedes) | {actor: counter}
        entries, _ = register_of(ledger.state, operation.subject, operation.field)
        for stamp, writer, written, _ in entries:
            if written <= covers.get(writer, 0) and lamport <= stamp:
                return Refusal("invalid_stamp", "a write's lamport must be above those it replaces")
    return None


def _check_supersedes(operation: Operation, ledger: Ledger) -> Refusal | None:
    """A cover that reached into the future would swallow writes that nobody has seen."""
    for actor, counter in operation.supersedes:
        if actor not in ledger.actors or counter > ledger.actors[actor].counter:
            message = f"the write replaces {actor}:{counter}, which this board has never had"
            return Refusal("unjustified_supersede", message)
    return None


def _check_target(operation: Operation, user: str, ledger: Ledger) -> Refusal | None:
    params = operation.params
    if not ledger.may_see(user, operation.subject):
        return _UNKNOWN
    if isinstance(params, ops.Vote) and params.target in ledger.hidden:
        return _UNKNOWN  # even for its author: the vote would show it to all, and name the voter
    try:
        perform(ledger.state, params, operation.clock)
    except InvalidOperation:
        return _UNKNOWN
    return None


def stays_hidden(proposal: Proposal, ledger: Ledger) -> bool:
    """Whether an accepted operation is for its author's eyes alone.

    After the reveal, a sticker is shown by the first operation that is not a draft and that leaves
    it outside the trash.
    """
    params, subject = proposal.operation.params, proposal.operation.subject
    is_new = isinstance(params, ops.CreateSticker) and ledger.phase is not None
    if not (is_new or subject in ledger.hidden):
        return False
    if ledger.phase == "collect" or proposal.draft:
        return True
    return winner(merge(only(ledger.state, [subject]), proposal.delta), subject, DELETED) is True


def check_command(command: commands.Command, role: Role, ledger: Ledger) -> Refusal | None:
    if refusal := judge_command(command, role):
        return refusal
    settings = ledger.settings
    match command:
        case commands.SetPhase() if ledger.phase is None:
            return Refusal("wrong_phase", "an open board has no phases")
        case commands.SetPhase(phase="collect") if ledger.phase != "collect":
            return Refusal("irreversible_phase", "the stickers are revealed, and cannot be hidden")
        case commands.Configure(columns=columns, fields=fields):
            lost = dict(settings.columns).keys() - dict(columns or settings.columns).keys()
            lost |= set(settings.fields) - set(settings.fields if fields is None else fields)
            if lost:
                message = f"columns and fields cannot be removed: keep {', '.join(sorted(lost))}"
                return Refusal("invalid_shape", message)
        case commands.AddInvite(digest=digest) if digest in ledger.invites:
            return Refusal("forbidden", "that token is an invite already")
        case commands.AddInvite(replace=False) if len(ledger.invites) >= MAX_INVITES:
            return Refusal("too_large", f"a board has {MAX_INVITES} invites at most: renew one")
    return None
