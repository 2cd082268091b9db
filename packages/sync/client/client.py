"""A board's client, as a state machine. It does no I/O.

The driver opens a connection, sends `hello`, and from then on feeds frames to `receive` and sends
those of `outgoing`. It writes down what `unsaved` gives and reports that with `saved`, for no
operation leaves before it is in the outbox, unless `saving_failed`. `drain` gives what to tell the
application.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...crdt.anchors import Anchor
from ...crdt.dots import Id, actor_of
from ...crdt.state import State
from ...protocol.client_messages import ClientMessage, Resume, parse_hello, parse_message
from ...protocol.commands import Command
from ...protocol.errors import ProtocolError
from ...protocol.frames import Frame, decode_frame, encode_frames
from ...protocol.limits import PROTOCOL_VERSION, READS_SCHEMAS
from ...protocol.server_messages import (
    Attendee,
    Closing,
    ServerMessage,
    Status,
    Welcome,
    parse_server_message,
)
from ...protocol.settings import Settings
from ...protocol.types import parse_state
from ...schema import SchemaError
from ..refusal import Refusal
from .actor_ids import Voices
from .editor import Editor
from .events import Event, Person, Reply
from .outbox import Saved
from .sender import Key
from .standpoint import schema_of

_NO_PRESENCE: dict[str, ClientMessage] = {
    "editing": {"type": "editing", "entity": None},
    "share": {"type": "share", "data": None},
    "caret": {"type": "caret", "caret": None},
}
_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class Client(Editor):
    def __init__(self, new_actor: Callable[[], str], saved: Saved | None = None) -> None:
        super().__init__(new_actor, saved)
        self.people: tuple[Person, ...] = ()
        self.connected = False
        """Whether the client has been welcomed, and has caught up."""
        self.closing: Closing | None = None
        """The `closing` message with which the server ended the last connection."""
        self._questions = 0
        self.ballots: int | None = None
        """How many votes stand in all, while a secret ballot hides them."""
        self._presence: dict[str, ClientMessage] = {}  # the last message of each type
        self._forget_connection()

    def _forget_connection(self) -> None:
        self._open = False
        self._welcome: Welcome | None = None
        self._staged: list[State] = []
        self._items: dict[Key, list[Any]] = {}
        self._presence_told = dict(_NO_PRESENCE)
        self._ping: str | None = None

    # Asking

    def command(self, command: Command) -> Key:
        """Send a command until it is answered. It applies once. Returns the key of its `Reply`."""
        dot = "{}:{}".format(*self._voices.peek("command"))
        self._voices.advance("command")
        self._sender.add(dot, {"type": "command", "dot": dot, "command": command.model_dump()})
        return dot

    def ask(self, type: str, **question: object) -> Key:
        """A question is answered after all that was done before it."""
        self._questions += 1
        message = parse_message({"type": type, "id": self._questions, **question})
        self._sender.add(self._questions, message)
        return self._questions

    def abandon(self, key: Key) -> None:
        """Nobody waits for this command or question any more, so it is not sent again."""
        self._sender.settle(key)
        self._items.pop(key, None)

    def set_editing(self, id: Id | None) -> None:
        self._presence["editing"] = parse_message({"type": "editing", "entity": id})

    def set_caret(self, start: Anchor | None, end: Anchor | None = None) -> None:
        match start, end or start:
            case None, None:
                caret = None
            case [id, field, first], [other_id, other_field, last] if (id, field) == (
                other_id,
                other_field,
            ):
                caret = id, field, first, last
            case _:
                raise ProtocolError("a caret is one anchor, or two of the same text")
        self._presence["caret"] = parse_message({"type": "caret", "caret": caret})

    def set_presence(self, data: object) -> None:
        try:
            text = None if data is None else _to_json(data)
        except (TypeError, ValueError, RecursionError) as error:
            raise ProtocolError(f"what is shared must be JSON: {error}") from None
        self._presence["share"] = parse_message({"type": "share", "data": text})

    # The connection

    def hello(
        self, token: str | None, secret: str | None, name: str | None, listed: bool = True
    ) -> Frame:
        """A connection has opened: this is its first frame."""
        hello = parse_hello(
            {"type": "hello", "version": PROTOCOL_VERSION, "token": token, "secret": secret}
            | {"name": name, "user": self.standing.user, "resume": self.standing.resume}
            | {
                "reads": READS_SCHEMAS,
                "snapshot": self.standing.board_type is None,
                "compact": True,
            }
            | ({} if listed else {"presence": False})
        )
        self.disconnected()
        self._open, self.closing = True, None
        self._sender.rewind()
        return encode_frames([hello])[0]

    def outgoing(self) -> list[Frame]:
        if not self._open:
            return []
        messages = list(map(self._marked, self._sender.take(self._journal.held_back)))
        messages += [m for type, m in self._presence.items() if m != self._presence_told[type]]
        self._presence_told |= self._presence
        frames = encode_frames(messages) if messages else []
        if ping := self._ping:  # A pong needs its own frame, so that the server takes it at once.
            self._ping = None
            return encode_frames([{"type": "pong", "token": ping}]) + frames
        return frames

    def _marked(self, message: ClientMessage) -> ClientMessage:
        if message["type"] != "op" or message["dot"] not in self._drafts:
            return message
        return self._drafts.marked(message, self.local.doc)

    def disconnected(self) -> None:
        self._forget_connection()
        if self.connected:
            self.connected, self.people = False, ()
            self._news.append(Event("connection", False))

    def receive(self, frame: Frame) -> None:
        """Raises `ProtocolError` for what no server should send. Drop the connection then."""
        for raw in decode_frame(frame):
            if message := parse_server_message(raw):
                self._handle(message)

    def _handle(self, message: ServerMessage) -> None:
        standing = self.standing
        match message["type"]:
            case "delta":
                self._staged.append(parse_state(message["delta"]))
            case "cursor":
                self._advance(message["resume"])
            case "ack":
                self._settle(message["dot"], None)
            case "done":
                self._settle(message["id"], None)
            case "refused":
                key = message.get("dot") or message.get("id", 0)
                self._settle(key, Refusal(message["reason"], message["message"]))
            case "item":
                if message["id"] in self._sender.unanswered:
                    self._items.setdefault(message["id"], []).append(message["item"])
            case "welcome":
                self._welcome, standing.user, standing.withheld = message, message["user"], ()
                if message["snapshot"]:
                    in_use = () if message["history_lost"] else self._voices.actors
                    standing.actors = tuple(filter(in_use.__contains__, standing.actors))
                    standing.authors = {}
                standing.actors = tuple(dict.fromkeys(standing.actors + message["actors"]))
                self._recall_actors()
                self._count_ballots(None)
            case "actor":
                if message["actor"] not in standing.actors:
                    standing.actors += (message["actor"],)
                self._own.add(message["actor"])
            case "ballot":
                self._count_ballots(message["cast"])
            case "authors":
                standing.authors.update(message["names"])
            case "privacy":
                ids = set(message["ids"])
                others = [id for id in standing.withheld if id not in ids]
                standing.withheld = (*others, *(message["ids"] if message["private"] else ()))
                self._changed(ids)
            case "schema":
                self._retype(message["schema"])
            case "status":
                self._restate(message)
            case "role":
                if standing.role != message["role"]:
                    standing.role = message["role"]
                    self._journal.confirmed([])
                    self._news.append(Event("role", standing.role))
            case "presence":
                self.people = tuple(map(_person, message["people"]))
                self._news.append(Event("presence", self.people))
            case "ping":
                self._ping = message["token"]
            case "closing":
                self.closing = message

    def _restate(self, status: Status) -> None:
        standing, settings = self.standing, Settings(**_known(status["settings"]))
        if settings != standing.settings:
            self._news.append(Event("settings", settings))
        if status["phase"] != standing.phase:
            self._news.append(Event("phase", status["phase"]))
        timer = status["timer_ends_ms"], status.get("timer_paused_ms")
        if timer != (standing.timer_ends_ms, standing.timer_paused_ms):
            standing.timer_ends_ms, standing.timer_paused_ms = timer
            self._news.append(Event("timer", standing.timer_ends_ms))
        if status.get("current") != standing.current:
            standing.current = status.get("current")
            self._news.append(Event("current", standing.current))
        if status.get("archived", False) != standing.archived:
            standing.archived = not standing.archived
            self._news.append(Event("archived", standing.archived))
        if not settings.secret_ballot:
            self._count_ballots(None)
        standing.settings, standing.phase = settings, status["phase"]
        if not settings.show_authors:
            standing.authors = {}

    def _count_ballots(self, cast: int | None) -> None:
        if cast != self.ballots:
            self.ballots = cast
            self._news.append(Event("ballot", cast))

    def _retype(self, data: dict[str, Any] | None) -> None:
        standing = self.standing
        if data is not None and data == standing.board_type:
            return
        try:
            schema = schema_of(standing.model_copy(update={"board_type": data}))
        except SchemaError as error:
            raise ProtocolError(f"the board's schema cannot be read: {error}") from None
        standing.board_type = data
        if schema != self.schema:
            self.local.adopt(schema)
            self._news.append(Event("schema", schema))

    def _advance(self, resume: Resume) -> None:
        """Apply the staged deltas at their cursor, so the state always matches the resume token."""
        deltas, self._staged = self._staged, []
        welcome, self._welcome = self._welcome, None
        snapshot = welcome is not None and welcome["snapshot"]
        if welcome and welcome["history_lost"]:
            self._news.append(Event("history_lost", self.view()))
        if welcome and welcome.get("forgotten"):
            self._steps.clear()  # undo would bring back what the board has forgotten
        if welcome:
            self._retype(welcome.get("schema"))
        if snapshot:
            changed = set(self.local.doc.entities)
            self.local.replace(deltas)
            changed.update(self.local.doc.entities)
        else:
            changed = set[Id]().union(*map(self.local.confirm, deltas))
        self.standing.resume = resume
        self._journal.confirmed(deltas, whole=snapshot)
        self._changed(changed)
        if welcome:
            self.connected = True
            self._news.append(Event("connection", True))

    def _settle(self, key: Key, refusal: Refusal | None) -> None:
        if self._sender.settle(key) is None:
            return
        if isinstance(key, str) and key in self.local.pending:
            self._answered(key, refusal)
        else:
            self._news.append(Reply(key, self._items.pop(key, []), refusal))
        if refusal and isinstance(key, str) and actor_of(key) not in self.standing.actors:
            self._give_up(actor_of(key))

    def _give_up(self, actor: str) -> None:
        """Stop using an actor. After a backup was restored, another user may have taken it."""
        if actor in self._voices.actors:
            self._voices = Voices(self._new_actor)
        self._recall_actors()


def _person(attendee: Attendee) -> Person:
    person = Person(attendee["user"], attendee["name"], attendee["role"], attendee["editing"])
    if "data" in attendee:
        with suppress(ValueError):
            person.data = json.loads(attendee["data"])
    person.carets = tuple(
        (Anchor(id, field, first), Anchor(id, field, last))
        for id, field, first, last in attendee.get("carets", ())
    )
    return person


def _known(settings: dict[str, Any]) -> dict[str, Any]:
    """Leave out the settings that a newer server has and this client does not know."""
    return {name: value for name, value in settings.items() if name in Settings.model_fields}
