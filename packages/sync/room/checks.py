"""The server's checks on an operation or a command. It takes nothing on a client's word."""

from collections.abc import Callable, Iterator, Set

from ...crdt.doc import Doc
from ...crdt.dots import Id, split_dot
from ...crdt.errors import InvalidOperation
from ...crdt.operation import Operation, Part, check_contributions, check_operation
from ...crdt.retro.parts import parts_of
from ...crdt.schema.parts import DELETED
from ...crdt.state import Birth, State
from ...protocol import commands
from ...protocol.client_messages import Op
from ...protocol.errors import ProtocolError
from ...protocol.limits import (
    MAX_INVITES,
    MAX_LAMPORT_JUMP,
    MAX_SPLICE_RANGES,
    MAX_UNVOTES,
    MAX_VARIANTS,
)
from ...schema import Schema, SchemaError
from ..log.board_state import BoardState
from ..log.creation import check_column_ids
from ..log.entries import Accepted, LoggedRefusal, accepted
from ..policy.audience import HOST
from ..policy.identity import Credentials
from ..policy.policy import Policy
from ..policy.visibility import may_see, outcome_of, reworded, secrecy_of, showable, targets_of
from ..refusal import UNKNOWN, Refusal, refusal_for
from .members import check_ids, check_sign_in
from .splice_checks import check_splice

_WITHDRAWN = Refusal(
    "withdrawn", "the reveal came first, and you had withdrawn this wording, so nobody has seen it"
)


def check_operation_on(
    board: BoardState, policy: Policy, who: Credentials, operation: Operation, message: Op
) -> tuple[Accepted, list[Part]] | Refusal:
    """What to log and to ask the host about, or else why the operation is refused."""
    doc, draft = board.doc, message.get("draft")
    invalid = _check_validity(doc, policy, operation)
    if invalid and invalid.reason != UNKNOWN.reason:
        return invalid
    refusal = _check_stamp(doc, policy, operation) or _check_supersedes(operation, board)
    if refusal := refusal or invalid:
        return refusal
    parts = parts_of(
        operation.completed(doc.state, doc.schema, doc.kind_of), doc.schema, doc.kind_of
    )
    made_in = doc.schema.private_phase if _was_private(board, policy, operation, message) else None
    if refusal := policy.check(operation, parts, bool(draft), made_in):
        return refusal
    if operation.splice and len(operation.splice.removals) > MAX_SPLICE_RANGES:
        return Refusal("too_large", f"a splice may name {MAX_SPLICE_RANGES:,} ranges at most")
    if operation.splice and (refusal := check_splice(operation.splice, board, who)):
        return refusal
    if refusal := _check_variants(doc, operation):
        return refusal
    if operation.unvote and len(doc.unvotes(operation.unvote)) >= MAX_UNVOTES:
        return Refusal("too_large", f"this vote has been taken back {MAX_UNVOTES} times already")

    event = accepted(operation, len(parts), doc.kind_of)
    if operation.vote_for or operation.unvote:
        sealed = (
            board.seals_votes if operation.vote_for else board.is_hidden(operation.unvote or "")
        )
        return event._replace(hidden=sealed), parts
    if "signed" in message or "undo" in message:
        event = event._replace(signed=message.get("signed", False), undo=message.get("undo", False))
    can_be_hidden = doc.schema.can_hide
    if can_be_hidden and True in secrecy_of(
        operation, doc, board.phase, board.is_hidden, bool(draft)
    ):
        concealed = _concealed(board, policy, operation, message, event)
        return concealed if isinstance(concealed, Refusal) else (concealed, parts)
    if board.attached_below(operation.delta):
        event = event._replace(reveals=True)
    # A draft of something that everybody can see by now cannot be taken in secret.
    return _WITHDRAWN if draft == "withdrawn" else (event, parts)


def _was_private(board: BoardState, policy: Policy, operation: Operation, message: Op) -> bool:
    """Whether an author changed their private entities, and had not heard of the reveal yet."""
    if not (message.get("before_reveal") and operation.subjects) or operation.made:
        return False

    def was_private(id: Id) -> bool:
        """Once the history is forgotten, only the entity's kind can tell."""
        is_of_private_kind = board.schema.kinds[board.doc.entities[id][0]].private
        return board.was_ever_hidden(id) or (is_of_private_kind and board.actors.was_forgotten(id))

    return all(board.author_of(id) == policy.user and was_private(id) for id in operation.subjects)


def refusal_of_draft(
    board: BoardState, policy: Policy, operation: Operation, message: Op, event: LoggedRefusal
) -> LoggedRefusal:
    """The refusal, with what becomes of the hidden entities that the operation would have changed.

    An entity must not stay hidden for good because its last draft was refused. But showing it must
    not publish words that the draft would have replaced, removed or put in the trash.
    """
    doc = board.doc
    hidden = filter(board.is_hidden, operation.subjects)
    own = {id for id in hidden if board.author_of(id) == policy.user}
    if board.is_before_reveal or not own:
        return event
    withheld = {id for id, name, _, _ in operation.writes if _holds_words(doc, id, name)}
    withheld.update(id for id, name, value, _ in operation.writes if name == DELETED and value)
    if operation.splice and operation.splice.removed:
        withheld.add(operation.splice.id)
    finished = own.intersection(message.get("finished", ())) if "draft" in message else own
    released = {id for id in finished - withheld - board.withheld if not doc.is_deleted(id)}
    if policy.check_showing(State(), board.showable(board.waiting_for(released))):
        released = set()  # There is no room for them as they stand.
    return event._replace(released=tuple(sorted(released)), withheld=tuple(sorted(own & withheld)))


def _holds_words(doc: Doc, id: Id, name: str) -> bool:
    field = doc.schema.field_at(doc.kind_of(id), name)
    return any(any(field.words(value)) for value in doc.stored(id, name))


def _check_validity(doc: Doc, policy: Policy, operation: Operation) -> Refusal | None:
    def find(id: Id) -> Birth | None:
        return doc.entities.get(id) if policy.may_see(id) else None

    try:
        check_operation(operation, find, doc.schema)
        check_contributions(operation, doc.state, doc.schema)
    except InvalidOperation as error:
        return refusal_for(error)
    vote = operation.unvote
    return UNKNOWN if vote and not (doc.has_had_vote(vote) and policy.may_see(vote)) else None


def _check_stamp(doc: Doc, policy: Policy, operation: Operation) -> Refusal | None:
    if operation.lamport > doc.lamport + MAX_LAMPORT_JUMP:
        message = f"a lamport may be at most {MAX_LAMPORT_JUMP:,} above the board's"
        return Refusal("invalid_stamp", message)
    own = split_dot(operation.dot)
    for id, field, _, supersedes in operation.writes:
        reaches = dict([*supersedes, own])
        for stamp, writer, written, _ in doc.entries(id, field):
            if stamp < operation.lamport:
                break
            if written <= reaches.get(writer, 0) and policy.may_see(id):
                return Refusal("invalid_stamp", "a write's lamport must be above those it replaces")
    return None


def _check_variants(doc: Doc, operation: Operation) -> Refusal | None:
    """A field that is full takes only writes that replace at least one of its values."""
    for id, field, _, supersedes in operation.writes:
        if len(entries := doc.entries(id, field)) >= MAX_VARIANTS:
            reaches = dict([*supersedes, split_dot(operation.dot)])
            if all(written > reaches.get(writer, 0) for _, writer, written, _ in entries):
                message = f"{field} has {MAX_VARIANTS} concurrent values: write over some of them"
                return Refusal("too_large", message)
    return None


def _check_supersedes(operation: Operation, board: BoardState) -> Refusal | None:
    """A write may replace only writes that exist, or it would swallow future ones unseen."""
    bindings = board.actors.bindings
    for write in operation.writes:
        for actor, counter in write.supersedes:
            if actor not in bindings or counter > bindings[actor].counter:
                message = f"the write replaces {actor}:{counter}, which this board has never had"
                return Refusal("unjustified_supersede", message)
    return None


def _concealed(
    board: BoardState, policy: Policy, operation: Operation, message: Op, event: Accepted
) -> Accepted | Refusal:
    """An operation on hidden entities, with what it leaves hidden: see `policy/visibility.py`."""
    subjects = held = set(operation.subjects)
    if not board.is_before_reveal:
        after = outcome_of(operation, board.doc)
        unfinished = subjects - set(message.get("finished", ())) if "draft" in message else set()
        held = unfinished | set(filter(after.is_deleted, subjects))
        if message.get("before_reveal"):
            held |= (subjects & board.withheld) - reworded(board.doc, operation.delta)
    if held == subjects:
        return event._replace(hidden=True, held=tuple(sorted(held)))
    with board.doc.tree.trying(after.state):
        free = board.waiting_for(subjects - held) - held - board.doc.tree.positions().trash
    shown = showable(
        free,
        lambda id: id in subjects or board.is_hidden(id),
        lambda id: targets_of(after if id in subjects else board.doc, id),
    )
    if refusal := policy.check_showing(operation.delta, shown):
        return refusal
    hidden, reveals = not subjects <= shown, shown != subjects
    return event._replace(hidden=hidden, held=tuple(sorted(held)), reveals=reveals)


def check_command(
    board: BoardState, policy: Policy, command: commands.Command, invite: str = ""
) -> Refusal | None:
    """`invite` is the one that the user came by, if they have not used it for an entry before."""
    if refusal := policy.check_command(command):
        return refusal
    settings = board.settings
    match command:
        case commands.SetPhase(phase=phase):
            return _check_phase(phase, board)
        case commands.Configure(show_authors=True) if settings.anonymous:
            return Refusal("forbidden", "this board is anonymous: its authors can never be shown")
        case commands.Configure():
            return _check_settings(command, board)
        case commands.SignIn():
            return check_sign_in(board, policy.user, policy.role, invite)
        case commands.Grant(user=user):
            return check_ids(board, [user])
        case commands.AddInvite(keep=[_, *_] as keep) if refusal := check_ids(board, keep):
            return refusal
        case commands.SetCurrent(entity=str(id)):
            if not (id in board.doc.entities and policy.may_see(id) and may_see(board, HOST, id)):
                return Refusal(
                    "unknown_target", "the current entity must exist, and not be private"
                )
        case commands.AddInvite(digest=digest) if (
            digest in board.access.invites or digest in board.access.closed
        ):
            return Refusal("forbidden", "that token is an invite already")
        case commands.AddInvite(replace=False) if len(board.access.invites) >= MAX_INVITES:
            return Refusal("too_large", f"a board has {MAX_INVITES} invites at most: renew one")
    return None


def _check_settings(command: commands.Configure, board: BoardState) -> Refusal | None:
    try:
        old, new = board.settings, command.applied_to(board.settings)
        check_column_ids(board.schema, new)
    except ProtocolError as error:
        return refusal_for(error)
    except SchemaError as error:
        return Refusal("invalid_shape", str(error))
    if lost := set(old.fields) - set(new.fields):
        message = f"custom fields cannot be removed: keep {', '.join(sorted(lost))}"
        return Refusal("invalid_shape", message)
    lost = dict(old.columns).keys() - dict(new.columns).keys()
    return _check_removal(lost, board) if lost else None


def _check_removal(columns: set[str], board: BoardState) -> Refusal | None:
    """What is hidden does not count, since a refusal would give it away."""
    limited = {limit.column for limit in board.schema.limits}
    empty = empty_among(columns - limited, board.doc, lambda id: may_see(board, HOST, id))
    if kept := sorted(columns - empty):
        message = f"only an empty column with no limit can be removed: keep {', '.join(kept)}"
        return Refusal("invalid_shape", message)
    return None


def _check_phase(phase: str, board: BoardState) -> Refusal | None:
    schema = board.schema
    if not schema.phases:
        return Refusal("wrong_phase", "this board has no phases")
    if phase not in schema.phases:
        return Refusal("invalid_shape", f"the phase must be one of {', '.join(schema.phases)}")
    if schema.is_before_reveal(phase) and not board.is_before_reveal:
        return Refusal("irreversible_phase", "what has been revealed cannot be hidden again")
    return None


def empty_among(columns: Set[str], doc: Doc, counts: Callable[[Id], bool]) -> set[str]:
    """The columns, among these, in which a view would show no item for which `counts` is true.

    No view is laid out, since that would hold up the server for too long.
    """
    empty = set(columns)
    for id in filter(counts, _candidates(empty, doc.state, doc.schema)):
        position = doc.tree.position(id)
        if position and position.column and not (position.parent or position.deleted):
            empty.discard(position.column)
        if not empty:
            break
    return empty


def _candidates(columns: Set[str], state: State, schema: Schema) -> Iterator[Id]:
    """At least each entity that stands in one of these columns, and as a rule few others."""
    for field in {kind.place for kind in schema.kinds.values() if kind.place}:
        registers = state.fields.get(field, {})
        for id, (entries, _) in registers.items():
            place = entries[0][3] if len(entries) == 1 else None
            if type(place) is not tuple or not place or place[0] in columns:
                yield id
        defaults = (
            kind.fields[field].default for kind in schema.kinds.values() if kind.place == field
        )
        if any(type(default) is tuple for default in defaults):
            yield from state.entities.keys() - registers.keys()
