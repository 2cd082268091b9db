"""The server accepts just what the schema, the settings, the clocks and the host allow."""

from collections.abc import Callable, Sequence
from typing import Any

from ...crdt.replica import Change
from ..model import SERVER, Board, Entry, FieldWrite, Operation, Splice, broken_limit, read_delta
from ..model.limits import limit_broken_by_showing
from ..model.schema import LEADERS
from ..nodes.device import Device
from ..nodes.hooks import ValidateCall
from .base import Checker
from .parts import Splitter

_LAMPORT_JUMP = 100_000
_OWNERS_COMMANDS = ("grant", "revoke_invites", "delete_board")
_ONLY_FOR_MISBEHAVIOUR = ("invalid_shape", "invalid_stamp", "unjustified_supersede")
_MIXED = "it changes both hidden and public entities"


class Rules(Checker):
    name = "rules"

    def __init__(self, board: Board, allows: Callable[[str, str, Any], bool]) -> None:
        """`allows(user, role, params)` asks the host's `authorize`."""
        super().__init__(board)
        self._allows = allows
        self._is_denied = False
        self._splitter = Splitter(board)
        self._honest: dict[tuple[str, str], Change] = {}
        self._resetting: int | None = None

    def made(self, device: Device, change: Change, params: object) -> None:
        self._honest[device.user, change.id] = change

    def validated(self, entry: Entry, calls: Sequence[ValidateCall]) -> None:
        self._is_denied = not all(call.allowed for call in calls)

    def committing(self, entry: Entry) -> None:
        if entry.user == SERVER:
            if entry.operation and (self._resetting is None or not entry.operation.unvote):
                self.fail(f"the server did {entry.dot} at nobody's command")
            return
        self._finish_reset()
        if entry.type == "refused":
            self._judge_refusal(entry)
        elif objection := self._objection(entry, entry.operation):
            self.fail(f"{entry.dot} of {entry.user} was accepted, but {objection}")
        elif entry.type == "command" and entry.content["name"] == "reset_votes":
            self._resetting = self.board.restores

    def drained(self, devices: Sequence[Device]) -> None:
        self._finish_reset()

    def _finish_reset(self) -> None:
        if self._resetting == self.board.restores and self.board.votes:
            self.fail(f"the vote {min(self.board.votes)} outlived a reset")
        self._resetting = None

    def _judge_refusal(self, entry: Entry) -> None:
        board, reason = self.board, entry.content
        if objection := self._against_dot(entry):
            self.fail(f"the refusal of {entry.dot} was logged, but {objection}")
        honest = self._honest.get((entry.user, entry.dot))
        if honest is None or reason == "too_large" or (self._is_denied and reason == "forbidden"):
            return
        operation = read_delta(honest.delta)
        withdrawn = reason == "withdrawn" and reason in dict(list(board.drafts[entry.dot]))
        if withdrawn and any(board.visible(id, SERVER) for id in operation.subjects):
            return
        objection = self._objection(entry, operation)
        # Only a restored backup can put an honest client's clock or schema ahead of the board's.
        is_blamed = reason in _ONLY_FOR_MISBEHAVIOUR and not board.restores
        if not objection or (is_blamed and not self._is_mixed(operation)):
            self.fail(f"{entry.dot} of {entry.user} is in order, and was refused: {reason}")

    def _objection(self, entry: Entry, operation: Operation | None) -> str | None:
        role = self.board.role(entry.user)
        if role and entry.type == "command" and entry.content["name"] == "sign_in":
            again = role == "viewer" and entry.user in self.board.members
            return "a viewer signs in only once" if again else self._against_dot(entry)
        if role is None or role == "viewer":
            return f"the user's role is {role}"
        if self.board.archived:
            return "the board is archived"
        if operation is None:
            return self._against_dot(entry) or self._against_command(entry.content, role)
        return (
            self._against_dot(entry)
            or self._against_vote(operation, entry.user)
            or self._against_content(operation, entry.user)
            or self._against_secrecy(operation)
            or self._against_clock(operation)
            or self._against_parts(operation, entry.user, role)
            or self._against_limits(operation, entry)
        )

    def _against_dot(self, entry: Entry) -> str | None:
        actor, counter = entry.dot.split(":")
        if self.board.owners.get(actor, entry.user) != entry.user:
            return "the actor is another user's"
        return "its counter is used up" if int(counter) <= self.board.counters[actor] else None

    def _against_command(self, command: dict[str, Any], role: str) -> str | None:
        if role not in (("owner",) if command["name"] in _OWNERS_COMMANDS else LEADERS):
            return f"a {role} may not {command['name']}"
        if command.get("entity") and not self.board.visible(command["entity"], SERVER):
            return "the current entity is missing or hidden"
        phase, wanted, schema = self.board.phase, command.get("phase"), self.board.schema
        if wanted and (wanted not in schema.phases or wanted == schema.secret_phase != phase):
            return f"the phase cannot go from {phase} to {wanted}"
        if command.get("show_authors") and self.board.settings.get("anonymous"):
            return "the board is anonymous"
        return None

    def _against_vote(self, operation: Operation, user: str) -> str | None:
        board = self.board
        if operation.unvote:
            return (
                None if board.voters.get(operation.unvote) == user else "the vote is not the user's"
            )
        if not operation.vote_for:
            return None
        target = board.visible(operation.vote_for, SERVER)
        if not (target and board.schema.kinds[target.kind].get("votable")):
            return "its target is missing or hidden, or takes no votes"
        cast = [board.voters[vote] for vote in board.votes].count(user)
        limit = board.settings["vote_limit"]
        return f"the user has cast {cast} votes of {limit}" if cast >= limit else None

    def _against_content(self, operation: Operation, user: str) -> str | None:
        board = self.board
        if operation.splice:
            return self._against_splice(operation.splice, user)
        if operation.new:
            if operation.kind not in board.schema.kinds:
                return f"there is no kind {operation.kind}"
            given = {put.field for put in operation.puts if put.id == operation.new}
            for name, field in board.schema.kinds[operation.kind]["fields"].items():
                if "default" not in field and name not in given:
                    return f"its {name} is missing"
        for put in operation.puts:
            if not (put.id == operation.new or board.visible(put.id, user)):
                return "its target is missing or hidden"
            if objection := self._against_value(put, operation, user):
                return objection
        return None

    def _against_splice(self, splice: Splice, user: str) -> str | None:
        entity, schema = self.board.visible(splice.id, user), self.board.schema
        if not (entity and schema.merges_characters(entity.kind, splice.field)):
            return "its target is missing or hidden, or has no such text"
        text = entity.text(splice.field)
        if not text.known.issuperset([splice.hook[0], *splice.removed]):
            return "it names a character that the text has never had"
        if not text.known.isdisjoint(splice.inserted):
            return "it types a character under an id that the text has"
        growth = len(splice.inserted) - len(text.standing.keys() & splice.removed)
        max_len = schema.kinds[entity.kind]["fields"][splice.field]["shape"]["max_len"]
        return "it is too long" if growth > max(0, max_len - len(text.standing)) else None

    def _against_value(self, put: FieldWrite, operation: Operation, user: str) -> str | None:
        board, name, value = self.board, put.field, put.write.value
        field = board.schema.field(board.kind_of(put.id, operation), name)
        if field is None or (name.startswith("x.") and name not in board.settings["fields"]):
            return f"there is no field {name}"
        if field.get("fixed") and put.id != operation.new:
            return f"{name} is fixed"
        if not board.schema.fits(field, value):
            return f"{name} does not take its value"
        shape = field["shape"]
        if value and shape["type"] == "place" and value[0] not in dict(board.settings["columns"]):
            return "there is no such column"
        if value and shape["type"] == "ref":
            exists = value == operation.new or board.visible(value, user)
            if not (exists and board.kind_of(value, operation) in shape["kinds"]):
                return f"its {name} is missing, hidden or of another kind"
        return None

    def _is_mixed(self, operation: Operation) -> bool:
        return 0 < len(self.board.secret_subjects(operation)) < len(operation.subjects)

    def _against_secrecy(self, operation: Operation) -> str | None:
        board = self.board
        if board.secret_subjects(operation):
            return _MIXED if self._is_mixed(operation) else None
        for id, name, write, _ in operation.puts if board.hidden else ():
            references = board.schema.references[board.kind_of(id, operation)]
            if name in references and write.value in board.hidden:
                return "it makes a public entity refer to a hidden one"
        return None

    def _against_clock(self, operation: Operation) -> str | None:
        board = self.board
        if operation.lamport > board.lamport + _LAMPORT_JUMP:
            return f"its lamport, {operation.lamport}, is out of range"
        for put in operation.puts:
            for actor, counter in put.supersedes:
                if counter > board.counters[actor]:
                    return "it supersedes a write that nobody has made"
            floor = max([old.lamport for old in board.replaced_by(put)], default=0)
            if not floor < put.write.lamport <= board.lamport + _LAMPORT_JUMP:
                return f"its lamport, {put.write.lamport}, is out of range"
        return None

    def _against_parts(self, operation: Operation, user: str, role: Any) -> str | None:
        board = self.board
        for verb, id, field, params in self._splitter.parts(operation):
            kind = board.kind_of(id, operation) if id else None
            own = bool(id) and (id == operation.new or board.entities[id].author == user)
            if not board.schema.permits(role, verb, kind, field, own, board.phase):
                return f"no rule lets a {role} {verb} this {kind} ({field}) in {board.phase}"
            if not self._allows(user, role, params):
                return f"the host's hook refuses its {type(params).__name__}"
        return None

    def _against_limits(self, operation: Operation, entry: Entry) -> str | None:
        board = self.board
        limit = broken_limit(board, operation, entry.user) or limit_broken_by_showing(
            board, operation, entry
        )
        return f"it breaks the limit {limit}" if limit else None
