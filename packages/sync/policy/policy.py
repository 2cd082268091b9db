"""Who may do what, and when, by the board's schema. What no rule allows is denied.

The server enforces these rules, and a client's `can` asks the same ones.
"""

from collections.abc import Sequence, Set
from typing import Protocol

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.operation import Operation, Part
from ...crdt.schema.parts import CUSTOM_PREFIX, LEADERS, ROLES
from ...crdt.state import State, outcome
from ...crdt.tree import MAX_TREE_DEPTH
from ...crdt.values import is_id
from ...protocol import commands
from ...protocol.limits import MAX_ENTITIES
from ...protocol.settings import Phase, Role, Settings
from ...schema import AtMost, Schema
from ..refusal import Refusal
from .audience import HOST, UNBOUND, Reader
from .rules import Rules, with_article
from .visibility import Secrets, may_see, secrecy_of, written_references

COMMANDS: dict[type, tuple[Role, ...]] = {
    commands.SetPhase: LEADERS,
    commands.StartTimer: LEADERS,
    commands.StopTimer: LEADERS,
    commands.PauseTimer: LEADERS,
    commands.SetCurrent: LEADERS,
    commands.SignIn: ROLES,
    commands.ResetVotes: LEADERS,
    commands.Configure: LEADERS,
    commands.AddInvite: LEADERS,
    commands.RevokeInvites: ("owner",),
    commands.Grant: ("owner",),
    commands.RestoreBoard: ("owner",),
    commands.DeleteBoard: ("owner",),
}
"""The roles that may give each command. `ROLES` stands for the schema's own roles too."""


class Board(Secrets, Protocol):
    """All that the rules need to know of a board. The server and a client each provide it."""

    @property
    def doc(self) -> Doc: ...

    @property
    def settings(self) -> Settings: ...

    @property
    def phase(self) -> Phase | None: ...

    def votes_cast(self, user: str) -> int: ...


class Policy:
    """What one user may do and see on a board, as it stands. Make a new one after each change."""

    def __init__(self, board: Board, user: str, role: Role, user_id: str | None = None) -> None:
        """`user_id` is the user as a field names them, if `board.author_of` has another name."""
        self.user, self.role, self._user_id = user, role, user_id or user
        self._board, self._doc = board, board.doc
        self._reader = Reader(user, role)

    def may_see(self, id: Id) -> bool:
        return may_see(self._board, self._reader, id)

    def _counts(self, id: Id) -> bool:
        """A limit counts what the rules keep from the user too, but not what others have hidden."""
        return may_see(self._board, Reader(self.user, UNBOUND), id)

    def check(
        self,
        operation: Operation,
        parts: Sequence[Part],
        draft: bool = False,
        made_in: Phase | None = None,
    ) -> Refusal | None:
        """The refusal, if this user may not do this now. The operation must be valid already.

        With `made_in`, the rules of that phase count as well as those of the present one.
        """
        if refusal := self._by_settings(operation) or self._by_secrecy(operation, draft):
            return refusal
        if refusal := self.rules(operation, made_in).check(parts):
            return refusal
        return (
            self._by_votes(operation) or self._by_nesting(operation) or self._by_limits(operation)
        )

    def rules(self, operation: Operation, made_in: Phase | None = None) -> Rules:
        """The schema's `Allow` rules alone, without the limits."""
        context = self._doc, self._user_id, self.role, self._board.phase, made_in
        return Rules(operation, *context, self._owns, self.may_see)

    def check_showing(self, delta: State, shown: Set[Id]) -> Refusal | None:
        """Check the limits for entities about to show. Others may have filled their places."""
        doc, board = self._doc, self._board
        by_column = board.settings.column_limits
        if doc.limits(by_column).kinds.isdisjoint(map(doc.kind_of, shown)):
            return None
        limit = doc.limit_counts(board.author_of, by_column).exceeded(
            delta, self.user, lambda id: id in shown or may_see(board, HOST, id), shown
        )
        return _over(limit, board) if limit else None

    def check_command(self, command: commands.Command) -> Refusal | None:
        schema, roles = self._doc.schema, COMMANDS.get(type(command), ())
        if isinstance(command, commands.AddInvite) and (
            command.replace or _outranks_facilitators(command.role, schema)
        ):
            roles = ("owner",)  # Replacing shuts people out, and anybody can use their own invite.
        if self.role not in roles and roles is not ROLES:
            return Refusal("forbidden", f"{command.name} is for the {' or a '.join(roles)}")
        named = getattr(command, "role", None)
        fault = named and schema.role_fault(named)
        return Refusal("invalid_shape", fault) if fault else None

    def _owns(self, id: Id) -> bool:
        return self._board.author_of(id) == self.user

    def _kind(self, operation: Operation, id: Id) -> str:
        return self._doc.kind_of(id) or operation.made or ""

    def _by_settings(self, operation: Operation) -> Refusal | None:
        settings, kinds = self._board.settings, self._doc.schema.kinds
        for id, field, value, _ in operation.writes:
            if field.startswith(CUSTOM_PREFIX) and field not in settings.fields:
                return Refusal("unknown_target", f"this board declares no field {field!r}")
            is_place = value and field == kinds[self._kind(operation, id)].place
            if is_place and not is_id(value[0]) and value[0] not in dict(settings.columns):
                return Refusal("unknown_target", f"this board has no column {value[0]!r}")
        return None

    def _by_secrecy(self, operation: Operation, draft: bool) -> Refusal | None:
        doc, board = self._doc, self._board
        if not doc.schema.can_hide:
            return None
        if operation.vote_for and not may_see(board, HOST, operation.vote_for):
            # Even from its author: the vote would show the entity to all, and name the voter.
            return Refusal("unknown_target", "what is still private takes no votes")
        secrecy = secrecy_of(operation, doc, board.phase, board.is_hidden, draft)
        if len(secrecy) > 1:
            message = "one operation cannot change private and public entities"
            return Refusal("invalid_shape", message)
        for id, target in written_references(operation, doc) if False in secrecy else ():
            if not may_see(board, HOST, target):
                what = f"{self._kind(operation, id)} that others can see"
                return Refusal(
                    "unknown_target", f"{with_article(what)} cannot refer to something private"
                )
        return None

    def _by_votes(self, operation: Operation) -> Refusal | None:
        limit = self._board.settings.vote_limit
        if operation.vote_for and self._board.votes_cast(self.user) >= limit:
            return Refusal("vote_limit", f"you have used all {limit} of your votes")
        if operation.unvote and not self._owns(operation.unvote):
            return Refusal("not_own_vote", "you can take back only your own votes")
        return None

    def _by_nesting(self, operation: Operation) -> Refusal | None:
        """Hidden entities add nothing to the depth, since a refusal would give them away."""
        doc, kinds = self._doc, self._doc.schema.kinds
        if not doc.schema.has_trees or not any(
            field == kinds[self._kind(operation, id)].place for id, field, _, _ in operation.writes
        ):
            return None
        after = outcome(doc.state, operation.subjects, operation.delta)
        match doc.tree.nesting_fault(after, self._counts):
            case "cycle":
                return Refusal("cycle", "an entity cannot stand in itself, or in what stands in it")
            case "too deep":
                return Refusal("too_large", f"entities may nest {MAX_TREE_DEPTH} deep at most")
        return None

    def _by_limits(self, operation: Operation) -> Refusal | None:
        doc, by_column = self._doc, self._board.settings.column_limits
        if operation.made and len(doc.entities) >= MAX_ENTITIES:
            return Refusal("too_large", f"a board holds {MAX_ENTITIES:,} entities at most")
        limits = doc.limits(by_column)
        if operation.splice or not (limits.kinds or limits.fields):
            return None
        kinds = (self._kind(operation, id) for id in operation.subjects)
        fields = ((doc.kind_of(write.id), write.field) for write in operation.writes)
        if limits.kinds.isdisjoint(kinds) and limits.fields.isdisjoint(fields):
            return None
        limit = doc.limit_counts(self._board.author_of, by_column).exceeded(
            operation.delta, self.user, self._counts
        )
        return _over(limit, self._board) if limit else None


def _outranks_facilitators(role: Role, schema: Schema) -> bool:
    """Whether the role leads, or is a role of one's own with a right that facilitators lack."""
    return role in LEADERS or (
        role in schema.roles
        and any(
            rule.is_for(role)
            and not rule.is_for("facilitator")
            and any(other.strict for kind in rule.kinds for other in schema.rules(rule.verb, kind))
            for rule in schema.allow or ()
        )
    )


def _over(limit: AtMost, board: Board) -> Refusal:
    title = dict(board.settings.columns).get(limit.column or "", limit.column)
    if title and not limit.per:
        return Refusal("limit", limit.message or f"{title} is full: its limit is {limit.n}")
    another = f"another {limit.kind.replace('_', ' ')}{f' in {title}' if title else ''}"
    each = f" for each {' and '.join(limit.per)}" if limit.per else ""
    spelled = f"there is no room for {another}: the limit is {limit.n}{each}"
    return Refusal("limit", limit.message or spelled)
