"""The server accepts just what the schema, the settings, the clocks and the host allow."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...crdt.replica import Change
from ..model import (
    SERVER,
    Asker,
    Board,
    Copy,
    Entity,
    Entry,
    FieldWrite,
    Operation,
    Splice,
    broken_limit,
    read_copy,
    read_delta,
    seen_by,
)
from ..model.limits import limit_broken_by_showing
from ..model.permissions import allows, may_read
from ..model.schema import LEADERS
from ..model.values import Data, is_additive, item_shape, named_in, standing_adds
from ..nodes.device import Device
from ..nodes.hooks import ValidateCall
from ..observations import OldCopy
from .base import Checker
from .parts import Splitter

_LAMPORT_JUMP = 100_000
_OWNERS_COMMANDS = ("grant", "revoke_invites", "delete_board")
_ONLY_FOR_MISBEHAVIOUR = ("invalid_shape", "invalid_stamp", "unjustified_supersede")
_MIXED = "it changes both hidden and public entities"


class Rules(Checker):
    name = "rules"

    def __init__(self, board: Board, allows: Callable[[str, Any, Any], bool]) -> None:
        """`allows(user, role, params)` asks the host's `authorize`."""
        super().__init__(board)
        self._allows = allows
        self._is_denied = False
        self._splitter = Splitter(board)
        self._honest: set[tuple[str, str]] = set()
        self._resetting: int | None = None
        self._in_transaction: set[str] = set()

    def transacted(self, device: Device, dots: Sequence[str]) -> None:
        self._in_transaction.update(dots)

    def made(self, device: Device, change: Change, params: object) -> None:
        self._honest.add((device.user, change.id))

    def recovered(self, device: Device, old: OldCopy, again: Sequence[Change]) -> None:
        self._honest.update((device.user, change.id) for change in again)

    def foretold(self, device: Device, change: Change, reason: str | None) -> None:
        """A client cannot count what its user may not see, and knows nothing of the hooks."""
        board, operation = self.board, read_delta(change.delta)
        copy = read_copy(device.user, device.who.role, device.who.invite, {})
        who = Asker(device.user, board.role(device.user))
        seen = seen_by(board, who) if operation.vote_for else board
        if board.archived or who.role in (None, "viewer"):
            objection: str | None = "nothing is allowed"
        else:
            objection = (
                self._against_vote(operation, who.user, seen.votes)
                or self._against_content(operation, who.user)
                or self._against_secrecy(operation)
                or self._against_reading(operation, who)
                or self._against_parts(operation, copy, who.role)
                or self._against_nesting(operation, who.user)
            )
        if objection and not reason:
            self.fail(f"can() allows {change.id} of {device.name}, but {objection}")
        if reason and not (objection or broken_limit(board, operation, who.user)):
            self.fail(f"{change.id} of {device.name} is in order, and can() says: {reason}")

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
            return
        objections = [self._objection(entry, entry.operation, copy) for copy in entry.copies]
        if all(objections):
            why = objections[-1] if objections else "the user never sent it"
            self.fail(f"{entry.dot} of {entry.user} was accepted, but {why}")
        flags = [(copy.signed, copy.undo) for copy in entry.copies]
        if entry.operation and entry.operation.subjects and (entry.signed, entry.undo) not in flags:
            self.fail(f"{entry.dot} is logged with other flags than it was sent with")
        elif entry.type == "command" and entry.content["name"] == "reset_votes":
            self._resetting = self.board.restores

    def committed(self, entries: Sequence[Entry]) -> None:
        access = self.board.access
        for entry in entries:
            is_grant = entry.type == "command" and entry.content["name"] == "grant"
            user = entry.content["user"] if is_grant else ""
            if access.is_shut_out(user) and access.came_by[user].intersection(access.open):
                self.fail(f"{user} is shut out, and the invite that they came by is open")

    def drained(self, devices: Sequence[Device]) -> None:
        self._finish_reset()

    def _finish_reset(self) -> None:
        if self._resetting == self.board.restores and self.board.votes:
            self.fail(f"the vote {min(self.board.votes)} outlived a reset")
        self._resetting = None

    def _judge_refusal(self, entry: Entry) -> None:
        reason = entry.content
        if objection := self._against_dot(entry):
            self.fail(f"the refusal of {entry.dot} was logged, but {objection}")
        if (entry.user, entry.dot) not in self._honest:
            return
        tries = [(read_delta(copy.delta), copy) for copy in entry.copies]
        if not any(self._frees_rightly(entry, *pair) for pair in tries):
            said = f"frees {entry.released} and withholds {entry.withheld}"
            self.fail(f"the refusal of {entry.dot} {said}, which its draft does not call for")
        if entry.dot in self._in_transaction:
            return  # It was judged on a board that no log holds. `Atomicity` asks for a cause.
        if reason == "too_large" or (self._is_denied and reason == "forbidden"):
            return
        if not any(self._is_refused_rightly(entry, *pair) for pair in tries):
            self.fail(f"{entry.dot} of {entry.user} is in order, and was refused: {reason}")

    def _frees_rightly(self, entry: Entry, operation: Operation, copy: Copy) -> bool:
        free, withheld = self.board.after_refusal(operation, copy)
        if limit_broken_by_showing(self.board, entry._replace(released=tuple(free))):
            free = set()
        return (free, withheld) == (set(entry.released), set(entry.withheld))

    def _is_refused_rightly(self, entry: Entry, operation: Operation, copy: Copy) -> bool:
        board, reason = self.board, entry.content
        if reason == copy.draft == "withdrawn":
            # A new entity would show at once, if an upgrade has dropped the reference that hid it.
            would_show = board.before_reveal and not board.secret_subjects(operation)
            return would_show or any(board.visible(id, SERVER) for id in operation.subjects)
        objection = self._objection(entry, operation, copy)
        # Only a restored backup can put an honest client's clock or schema ahead of the board's.
        is_blamed = reason in _ONLY_FOR_MISBEHAVIOUR and not board.restores
        return bool(objection) and not (is_blamed and not self._is_mixed(operation))

    def _objection(self, entry: Entry, operation: Operation | None, copy: Copy) -> str | None:
        role = self.board.access.role(entry.user, copy.role, [copy.invite])
        if role and entry.type == "command" and entry.content["name"] == "sign_in":
            again = role == "viewer" and entry.user in self.board.members and not entry.invite
            return "a viewer signs in only once" if again else self._against_dot(entry)
        if role is None or role == "viewer":
            return f"the user's role is {role}"
        if self.board.archived:
            return "the board is archived"
        if operation is None:
            return self._against_dot(entry) or self._against_command(entry.content, role)
        return (
            self._against_dot(entry)
            or self._against_vote(operation, entry.user, self.board.votes)
            or self._against_content(operation, entry.user)
            or self._against_secrecy(operation)
            or self._against_reading(operation, Asker(entry.user, role))
            or self._against_clock(operation)
            or self._against_parts(operation, copy, role)
            or self._against_hook(operation, Asker(entry.user, role))
            or self._against_nesting(operation, entry.user)
            or self._against_limits(entry._replace(operation=operation, copies=(copy,)), operation)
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
        if command.get("replace") and role != "owner":
            return "only the owner may renew an invite"
        return self._against_columns(command) if command["name"] == "configure" else None

    def _against_columns(self, command: dict[str, Any]) -> str | None:
        board = self.board
        if not (columns := board.settings_after(command)["columns"]):
            return "it adds a column twice, or leaves none"
        if removed := dict(board.settings["columns"]).keys() - dict(columns).keys():
            used = {limit.get("column") for limit in board.schema.data["limits"]}
            for id, entity in board.entities.items():
                if id not in board.hidden and board.is_whole(entity):
                    used.add(not board.in_trash(entity, {}) and board.standing(entity, {})[0])
            if removed & used:
                return "it removes a column that has an item or a limit"
        return None

    def _against_vote(self, operation: Operation, user: str, votes: Iterable[str]) -> str | None:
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
        cast = [board.voters[vote] for vote in votes].count(user)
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
        if not text.known.issuperset([splice.hook[0], *splice.removed, *splice.kept]):
            return "it names a character that the text has never had"
        if not text.known.isdisjoint(splice.inserted):
            return "it types a character under an id that the text has"
        if any(text.letters.get(id) != letter for id, letter in splice.kept.items()):
            return "it brings back a character that the board does not have"
        removers = {a for id in splice.kept for a, n in text.levels.get(id, {}).items() if n % 2}
        if any(self.board.owners[a] != user for a in removers & self.board.private_removers):
            return "it brings back a character that another user removed in private"
        growth = text.growth(splice)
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
        items, shape = [value], item_shape(shape)
        if value and shape["type"] == "place":
            items = named_in(shape, [put.write])
            if not items and value[0] not in dict(board.settings["columns"]):
                return "there is no such column"
        if is_additive(field["shape"]):
            if fault := self._against_contribution(put, operation, field["shape"]):
                return fault
            items = named_in(field["shape"], [put.write])
        for id in filter(None, items) if shape["type"] in ("ref", "place") else ():
            exists = id == operation.new or board.visible(id, user)
            if not (exists and board.kind_of(id, operation) in shape["kinds"]):
                return f"its {name} is missing, hidden or of another kind"
        return None

    def _against_contribution(
        self, put: FieldWrite, operation: Operation, shape: Data
    ) -> str | None:
        if put.supersedes:
            return "it replaces the change of another"
        if shape["type"] == "counter":
            return None
        entity = self.board.entities.get(put.id)
        writes = entity.fields.get(put.field, []) if entity else []
        size = len(set(standing_adds([put.write, *writes]).values()))
        return "the set is full" if size > shape.get("max_items", 100) else None

    def _is_mixed(self, operation: Operation) -> bool:
        return 0 < len(self.board.secret_subjects(operation)) < len(operation.subjects)

    def _against_secrecy(self, operation: Operation) -> str | None:
        board = self.board
        if board.secret_subjects(operation):
            return _MIXED if self._is_mixed(operation) else None
        for put in operation.puts if board.hidden else ():
            if board.hidden.keys() & board.targets_of(put, operation):
                return "it makes a public entity refer to a hidden one"
        return None

    def _against_reading(self, operation: Operation, who: Asker) -> str | None:
        board = self.board
        if not board.schema.has_read_rules:
            return None
        named = [*operation.subjects, operation.vote_for, board.votes.get(operation.unvote)]
        named += [id for put in operation.puts for id in board.targets_of(put, operation)]
        if not all(may_read(board, who, id) for id in named if id):
            return "it names an entity that its user may not read"
        if operation.new and not may_read(
            board, who, operation.new, board.outcome(operation, who.user)
        ):
            return "its user could not read what it creates"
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

    def _against_parts(self, operation: Operation, copy: Copy, role: Any) -> str | None:
        """A condition tests a new entity as it would be, and any other as it is."""
        board, schema, user = self.board, self.board.schema, copy.user
        who, made = Asker(user, role), {}
        if operation.new:
            made[operation.new] = board.outcome(operation, user)[operation.new]
            if objection := self._against_first_values(operation, who, made[operation.new]):
                return objection
        phases = [board.phase]
        if copy.before_reveal and operation.subjects and not operation.new:
            own_secrets = [i for i in operation.subjects if board.entities[i].author == user]
            if board.once_hidden.intersection(own_secrets) == set(operation.subjects):
                phases.append(schema.secret_phase)
        for verb, id, field, _ in self._splitter.parts(operation):
            kind = board.kind_of(id, operation) if id else None
            own = bool(id) and (id == operation.new or board.entities[id].author == user)
            is_first_value = verb == "write" and id == operation.new
            rules = [r for p in phases for r in schema.rules_for(role, verb, kind, field, own, p)]
            if not (is_first_value or allows(board, rules, who, id, made)):
                return f"no rule lets a {role} {verb} this {kind} ({field}) in {board.phase}"
        return None

    def _against_first_values(self, operation: Operation, who: Asker, new: Entity) -> str | None:
        """A value that needs a rule to write cannot help to meet that rule's conditions."""
        board, schema, id = self.board, self.board.schema, operation.new
        given = {
            name: writes
            for name, writes in new.fields.items()
            for rules in [schema.rules_to_set(who.role, new.kind, name, writes[0], board.phase)]
            if allows(board, rules, who, id, {id: new})
        }
        for name in sorted(new.fields.keys() - given.keys() - {"deleted"}):
            rules = schema.rules_for(who.role, "write", new.kind, name, True, board.phase)
            if not allows(board, rules, who, id, {id: replace(new, fields=given)}):
                return f"no rule lets a {who.role} set {name} of a new {new.kind}"
        return None

    def _against_hook(self, operation: Operation, who: Asker) -> str | None:
        for part in self._splitter.parts(operation):
            if not self._allows(who.user, who.role, part.params):
                return f"the host's hook refuses its {type(part.params).__name__}"
        return None

    def _against_nesting(self, operation: Operation, user: str) -> str | None:
        board = self.board
        if not any(":" in place[0] for place in self._places_in(operation)):
            return None
        changed = board.outcome(operation, user)
        if any(id in board.ancestors(entity, changed) for id, entity in changed.items()):
            return "it makes a cycle"
        return None

    def _places_in(self, operation: Operation) -> list[Any]:
        places, kind_of = self.board.schema.places, self.board.kind_of
        puts = [put for put in operation.puts if put.field in places[kind_of(put.id, operation)]]
        return [put.write.value for put in puts if put.write.value]

    def _against_limits(self, entry: Entry, operation: Operation) -> str | None:
        board = self.board
        limit = broken_limit(board, operation, entry.user) or limit_broken_by_showing(board, entry)
        return f"it breaks the limit {limit}" if limit else None
