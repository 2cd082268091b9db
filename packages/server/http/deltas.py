"""Makes the deltas of an HTTP request, as its caller's client would if they had one.

Each operation has an actor of its own, so no id ties two entities or votes to one person. The
actors come from the idempotency key and the board's secret, and from nothing that can change. So a
retry has the same dots as the first try, in any process, and the log answers it as it answers a
client's resend.

A request with a key begins with a log entry that nobody else sees, whose actor comes from the key
and whose counter is a hash of the body. By that entry the room finds a key that is used for another
body. Such a counter on an entity or a vote would set it apart from everybody else's.
"""

import hashlib
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import fields, replace
from itertools import chain
from typing import Any

from ...crdt import ops
from ...crdt.doc import Doc
from ...crdt.dots import Clock, Id, actor_of
from ...crdt.errors import InvalidOperation
from ...crdt.operation import Operation, read_operation
from ...crdt.performing import perform, replacing_only
from ...crdt.register import MAX_SUPERSEDES, Register
from ...crdt.state import State, holds_text, only
from ...crdt.validity import check_limits, text_field
from ...protocol.client_messages import Op
from ...protocol.packing import pack
from ...protocol.server_messages import RefusalMessage
from ...sync.client.splices import MAX_RANGES
from ...sync.client.stamps import lamport_for, public_lamport
from ...sync.log.board_state import BoardState
from ...sync.policy.identity import Credentials
from ...sync.policy.visibility import secrecy_of, written_references
from ...sync.refusal import UNKNOWN, Refusal, refusal_for
from ...sync.room.session import Claim
from ..metrics import KEY_NOTED
from .operation_body import OperationsBody, RelativePlace, RequestedOperation, place_or_value
from .preconditions import Field, fields_of

CHANGED = Refusal("changed", "a field has changed since the sequence number in If-Match")
_ID_ARGUMENTS = {"id", "target", "vote", "group", "place"}


class RequestKey:
    """A request's idempotency key, or a random one, as the source of its actors."""

    def __init__(self, who: Credentials, key: str | None, board: BoardState) -> None:
        self._request = who.user, secrets.token_bytes(16) if key is None else key
        self._secret = board.secret

    def actor(self, number: int) -> str:
        return urlsafe_b64encode(self._digest(number)[:9]).decode()

    def claim(self, content: bytes) -> tuple[Claim, Id]:
        """What ties the key to this body, and the dot of the entry that records it."""
        actor, counter = self.actor(0), 1 + int.from_bytes(self._digest("body", content)[:6])
        return Claim(actor, range(counter, counter + 1)), f"{actor}:{counter}"

    def _digest(self, *parts: object) -> bytes:
        return hashlib.blake2s(pack((*self._request, *parts)), key=self._secret).digest()


class DeltaMaker:
    """Its methods work on the lent board until `is_time_up`, and leave the board as it was."""

    def __init__(
        self, who: Credentials, body: OperationsBody, key: str | None, board: BoardState
    ) -> None:
        request = RequestKey(who, key, board)
        actors = [request.actor(1 + at) for at in range(len(body.operations))]
        self.claim, dot = request.claim(body.content)
        self.key_note = None if key is None else _refused(dot, KEY_NOTED)
        self.actors, self._dots = set(actors), [(actor, 1) for actor in actors]
        self._who, self._operations = who, body.operations
        self._ids = {f"${at}": f"{actor}:1" for at, actor in enumerate(actors) if body.atomic}
        self._unsigned: set[Id] = set()
        self._may_sign = board.settings.show_authors
        self._public_lamport: int | None = None

    def has_begun(self, board: BoardState) -> bool:
        return self._dots[0][0] in board.actors.bindings

    def touched(
        self, start: int, board: BoardState, is_time_up: Callable[[], bool]
    ) -> list[set[Field]]:
        """For each operation from `start` on, the fields of existing entities that it changes."""
        found = []
        with board.seen_by(board.reader(self._who)) as doc:
            for at in range(start, len(self._dots)):
                params, written = self._requested(at, doc).params, set[Field]()
                if not isinstance(params, ops.Splice):
                    with suppress(InvalidOperation):
                        clock = doc.clock(*self._dots[at])
                        written = fields_of(perform(doc.state, _placed(params, doc), clock))
                elif isinstance(params.id, str) and isinstance(params.field, str):
                    written = {(params.id, params.field)}
                found.append({field for field in written if field[0] in doc.entities})
                if is_time_up():
                    break
        return found

    def messages(
        self,
        start: int,
        stale: Set[int],
        earlier: Sequence[Op | RefusalMessage],
        board: BoardState,
        is_time_up: Callable[[], bool],
    ) -> list[Op | RefusalMessage]:
        """The operations from `start` on, each made on the result of those before it.

        Those whose numbers are in `stale` are refused. A large removal ends the list. `earlier` has
        those of a transaction that are made, and that the board does not have yet.
        """
        made: list[Op | RefusalMessage] = []
        with board.seen_by(board.reader(self._who)) as doc:
            for message in earlier:
                if message["type"] == "op":
                    doc.join(message["delta"])
            for at in range(start, len(self._dots)):
                clock = doc.clock(*self._dots[at])
                if clock.actor in board.actors.bindings:  # A retry: the log already has the answer.
                    made.append(_refused(clock.dot, UNKNOWN))
                elif at in stale:
                    made.append(_refused(clock.dot, CHANGED))
                else:
                    made.append(self._message(self._requested(at, doc), board, doc, clock))
                if is_time_up() or _is_large(made[-1]):
                    break
                if (last := made[-1])["type"] == "op" and at + 1 < len(self._dots):
                    doc.join(last["delta"])
        return made

    def _requested(self, at: int, doc: Doc) -> RequestedOperation:
        requested = self._operations[at]
        if not self._ids:
            return requested
        return requested._replace(params=_with_ids(requested.params, self._ids, doc))

    def in_parts(self, message: Op | RefusalMessage) -> list[Op | RefusalMessage]:
        """A removal of very many pieces, cut up as a client would. Any other message stays whole.

        The last part keeps the dot. The others get random actors, so that a retry which finds only
        some of them done takes the text for changed.
        """
        if not (message["type"] == "op" and _is_large(message)):
            return [message]
        [(key, texts)] = message["delta"].fields.items()
        [(id, (runs, removals, marks, kept))] = texts.items()
        *earlier, last = (removals[n : n + MAX_RANGES] for n in range(0, len(removals), MAX_RANGES))
        parts = {}
        for batch in earlier:
            self.actors.add(actor := secrets.token_urlsafe(9))
            parts[f"{actor}:1"] = (), tuple((*r[:4], actor) for r in batch), ((actor, 1),), ()
        parts[message["dot"]] = runs, last, marks, kept
        return [
            {**message, "dot": dot, "delta": State(fields={key: {id: text}})}
            for dot, text in parts.items()
        ]

    def _message(
        self, requested: RequestedOperation, board: BoardState, doc: Doc, clock: Clock
    ) -> Op | RefusalMessage:
        try:
            params = _placed(requested.params, doc)
            if isinstance(params, ops.Splice):
                params = _located(params, requested.find, doc)
            if isinstance(params, Refusal):
                return _refused(clock.dot, params)
            operation = read_operation(perform(doc.state, params, clock))
            delta = operation.delta
            if operation.made or operation.writes:
                if (lamport := self._lamport(operation, board, doc)) != clock.lamport:
                    delta = perform(doc.state, params, clock._replace(lamport=lamport))
                delta = check_limits(self._sparing(delta, requested, board, doc))
        except InvalidOperation as error:
            return _refused(clock.dot, refusal_for(error))
        message: Op = {"type": "op", "dot": clock.dot, "delta": delta}
        if self._is_signed(operation, board, doc):
            message["signed"] = True
        else:
            self._unsigned.add(clock.dot)
        if version := board.former_types.version:
            message["version"] = version
        if board.is_before_reveal:
            message["before_reveal"] = True
        return message

    def _lamport(self, operation: Operation, board: BoardState, doc: Doc) -> int:
        if True in secrecy_of(operation, doc, board.phase, board.is_hidden, False):
            return lamport_for(operation, doc, board.is_hidden, 0)
        if not (board.hidden or board.is_before_reveal):
            return operation.lamport
        if self._public_lamport is None:
            self._public_lamport = public_lamport(
                doc.state, lambda id: board.is_hidden(id) or actor_of(id) in self.actors
            )
        self._public_lamport = lamport_for(operation, doc, board.is_hidden, self._public_lamport)
        return self._public_lamport

    def _is_signed(self, operation: Operation, board: BoardState, doc: Doc) -> bool:
        """Nobody signs a change of an anonymous entity, as in a client."""
        if not (self._may_sign and board.settings.show_authors and operation.subjects):
            return False
        targets = (target for _, target in written_references(operation, doc))

        def is_anonymous(id: Id) -> bool:
            if actor_of(id) not in board.actors.bindings:  # This request makes it.
                return id in self._unsigned
            return board.actors.is_anonymous(actor_of(id))

        touched = chain(operation.subjects, filter(board.is_hidden, targets))
        return not any(is_anonymous(id) for id in touched if id in doc.entities)

    def _sparing(
        self, delta: State, requested: RequestedOperation, board: BoardState, doc: Doc
    ) -> State:
        """The delta, changed to replace only the listed variants, or else the caller's own."""

        def is_own(actor: str) -> bool:
            binding = board.actors.bindings.get(actor)
            return binding.user == self._who.user if binding else actor in self.actors

        def spared(id: Id, name: str, written: Register) -> Register:
            kind = doc.kind_of(id)
            if not (kind and doc.schema.field_at(kind, name).keeps_variants):
                return written
            if (listed := requested.replacing.get(id)) is not None:
                part = replacing_only(listed, only(delta, [id]), doc.state, doc.schema)
                return written[0], part.fields[name][id][1]
            own = [entry[1:3] for entry in doc.entries(id, name) if is_own(entry[1])]
            return written[0], tuple(sorted(own[:MAX_SUPERSEDES]))

        written = {
            name: {id: spared(id, name, held) for id, held in registers.items()}
            for name, registers in delta.fields.items()
        }
        return delta._replace(fields=written)


def _is_large(message: Op | RefusalMessage) -> bool:
    if not (message["type"] == "op" and holds_text(message["delta"])):
        return False
    edit = read_operation(message["delta"]).splice
    return edit is not None and len(edit.removals) > MAX_RANGES


def _refused(dot: Id, refusal: Refusal) -> RefusalMessage:
    return {"type": "refused", "dot": dot, "reason": refusal.reason, "message": refusal.message}


def _with_ids(params: Any, ids: Mapping[str, Id], doc: Doc, new_kind: object = None) -> Any:
    """The params with an id for each `"$0"` that stands where an id may. In a text it stays."""

    def swapped(value: Any) -> Any:
        if isinstance(value, RelativePlace):
            return RelativePlace(*map(swapped, value))
        if isinstance(value, Mapping):
            return {key: swapped(item) for key, item in value.items()}
        if isinstance(value, tuple):
            return tuple(map(swapped, value))
        return ids.get(value, value) if isinstance(value, str) else value

    if isinstance(params, ops.Together):
        made = next((part.kind for part in params.parts if isinstance(part, ops.Create)), None)
        return ops.Together([_with_ids(part, ids, doc, made) for part in params.parts])
    given = {field.name: getattr(params, field.name) for field in fields(params)}
    given |= {name: swapped(given[name]) for name in _ID_ARGUMENTS.intersection(given)}
    id = str(given.get("id"))
    name = given.get("kind") or (new_kind if id == ops.NEW else doc.kind_of(id))
    kind = doc.schema.kinds.get(str(name))
    holds_ids = (*kind.references, kind.place) if kind else ()
    if "values" in given:
        given["values"] = {k: swapped(v) if k in holds_ids else v for k, v in params.values.items()}
    if "item" in given and params.field in holds_ids:
        given["item"] = swapped(params.item)
    return replace(params, **given)


def _placed(params: Any, doc: Doc, new_kind: object = None) -> Any:
    """The params with a real place for each that is described. An order key tells of no actor."""

    def placed(value: Any) -> Any:
        if isinstance(value, RelativePlace):
            return doc.place(*value, doc.clock(secrets.token_urlsafe(9), 1))
        return value

    if isinstance(params, ops.Together):
        made = next((part.kind for part in params.parts if isinstance(part, ops.Create)), None)
        return ops.Together([_placed(part, doc, made) for part in params.parts])
    if isinstance(params, ops.Create):
        kind = doc.schema.kinds.get(str(params.kind))
    elif isinstance(params, ops.Write):
        name = new_kind if params.id == ops.NEW else doc.kind_of(str(params.id))
        kind = doc.schema.kinds.get(str(name))
    else:
        return replace(params, **{f.name: placed(getattr(params, f.name)) for f in fields(params)})
    # Only the schema tells an object that describes a place from the value of a `Json` field.
    if not (kind and kind.place and kind.place in params.values):
        return params
    place = placed(place_or_value(params.values[kind.place]))
    return replace(params, values={**params.values, kind.place: place})


def _located(splice: ops.Splice, find: str | None, doc: Doc) -> ops.Splice | Refusal:
    """The splice, with the position of `find` if it has one."""
    text_field(doc.entities.get, doc.schema, splice.id, splice.field)
    text = doc.text(splice.id, splice.field)  # Otherwise each splice would lay the text out anew.
    if find is None:
        return splice
    characters = "".join(span.text for span in text.tree.sequence)
    if (start := characters.find(find)) < 0:
        return Refusal("unknown_target", f"find does not occur in {splice.field}")
    if characters.find(find, start + 1) >= 0:
        return Refusal("unknown_target", f"find occurs more than once in {splice.field}: give more")
    return replace(splice, start=start, remove=len(find))
