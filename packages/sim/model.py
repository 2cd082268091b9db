"""What a log means, worked out a second time and as plainly as can be.

The checkers hold the real code to this. So it reads the log's raw bytes, and uses nothing of
`crdt`, `protocol` or `sync`: a mistake there must not be a mistake here too.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgpack

SERVER = ""
TEXTS = ("text", "title")
"""The fields that keep every concurrent wording."""


def is_private_at_first(kind: str, phase: str | None) -> bool:
    return kind == "sticker" and phase == "collect"


def marks_in(data: bytes) -> list[bytes]:
    """The dots and the texts of a simulated run, in bytes of any encoding."""
    return _MARK.findall(data)


_MARK = re.compile(rb"a-\w++[:.]\d+")


class Write(NamedTuple):
    lamport: int
    actor: str
    counter: int
    value: Any


class Deed(NamedTuple):
    """One operation."""

    verb: str
    """create, vote, unvote, or the name of the field that it writes."""
    subject: str
    """The entity that it makes, writes to or votes for, or the vote that it takes back."""
    writes: dict[str, Write] = {}
    supersedes: tuple[tuple[str, int], ...] = ()
    kind: str | None = None


def read_delta(delta: Any) -> Deed:
    entities, fields, votes, tombstones = delta
    for target in votes.values():
        return Deed("vote", target)
    for vote in tombstones:
        return Deed("unvote", vote)
    writes = {}
    for name, registers in fields.items():
        [(id, ([entry], covered))] = registers.items()
        writes[name] = Write._make(entry)
    if entities:
        return Deed("create", id, writes, kind=entities[id][0])
    return Deed(name, id, writes, covered)


class Entry(NamedTuple):
    seq: int
    user: str
    dot: str
    type: str
    """created, op, command or refused."""
    content: Any
    """The settings, the delta, the command, or the reason."""
    deed: Deed | None
    body: bytes
    hidden: bool
    """The server says that it told only the author of this operation."""


def read_entry(seq: int, body: bytes) -> Entry:
    _, _, user, _, dot, type, content, *rest = msgpack.unpackb(body, use_list=False)
    deed = read_delta(content) if type == "op" else None
    content = rest[0] if type == "refused" else content
    return Entry(seq, user, dot, type, content, deed, body, type == "op" and rest[0])


@dataclass
class Entity:
    kind: str
    author: str
    hidden: bool
    fields: dict[str, list[Write]] = field(default_factory=dict)
    """The writes that nothing has replaced, the winner first."""

    def value(self, name: str, default: Any = None) -> Any:
        return self.fields[name][0].value if name in self.fields else default


class Board:
    """The fold of a log."""

    def __init__(self, roles: dict[str, str | None]) -> None:
        """`roles` is what the host says of each user; None for one who comes by the invite."""
        self._host_roles = roles
        self.public: set[bytes] = set()
        """The marks that all may know. A restored backup cannot make them secret again."""
        self.named: set[str] = set()
        """Likewise, the actors whose user all may know."""
        self.drafts: defaultdict[str, set[str | None]] = defaultdict(set)
        """How its sender has marked each operation. A copy that is sent later may differ."""
        self.restores = 0
        self._start()

    def _start(self) -> None:
        self.log: list[Entry] = []
        self.answered: dict[str, Entry] = {}
        self.settings: dict[str, Any] = {}
        self.phase: str | None = None
        self.invite_valid = True
        self.grants: dict[str, str | None] = {}
        self.owners = {"_server": SERVER}
        self.counters: defaultdict[str, int] = defaultdict(int)
        self.lamport = 0
        self.entities: dict[str, Entity] = {}
        self.votes: dict[str, str] = {}
        self.voters: dict[str, str] = {}
        """Who cast each vote, be it standing or taken back."""
        self.writers: set[str] = set()
        """The actors whose writes all have seen."""

    def restore(self, length: int) -> None:
        kept = self.log[:length]
        self.restores += 1
        self._start()
        for entry in kept:
            self.apply(entry)

    @property
    def before_reveal(self) -> bool:
        return self.phase == "collect"

    @property
    def shows_authors(self) -> bool:
        return bool(self.settings["show_authors"]) and not self.before_reveal

    def role(self, user: str) -> str | None:
        by_invite = "participant" if self.invite_valid else None
        return self.grants.get(user, self._host_roles[user] or by_invite)

    def visible(self, id: str, user: str) -> Entity | None:
        entity = self.entities.get(id)
        return entity if entity and (not entity.hidden or entity.author == user) else None

    def replaced_by(self, deed: Deed) -> list[Write]:
        """Only what the log already has can be replaced: nobody has seen the future."""
        if deed.verb not in deed.writes:
            return []
        write = deed.writes[deed.verb]
        seen = dict(deed.supersedes) | {write.actor: write.counter}
        held = self.entities[deed.subject].fields.get(deed.verb, ())
        return [old for old in held if old.counter <= seen.get(old.actor, 0)]

    def apply(self, entry: Entry) -> None:
        self.log.append(entry)
        if entry.type == "created":
            self.settings = dict(entry.content)
            self.phase = "collect" if self.settings["mode"] == "retro" else None
            return
        actor, counter = entry.dot.split(":")
        self.answered[entry.dot] = entry
        self.owners[actor], self.counters[actor] = entry.user, int(counter)
        if entry.deed:
            self._do(entry, entry.deed, actor)
        elif entry.type == "command":
            self._obey(entry.content)
            self._name(self.writers)

    def _do(self, entry: Entry, deed: Deed, actor: str) -> None:
        if deed.verb == "vote":
            self.votes[entry.dot], self.voters[entry.dot] = deed.subject, entry.user
        elif deed.verb == "unvote":
            self.votes.pop(deed.subject, None)
        elif (entity := self._write(entry, deed)).hidden:
            if not (self._is_draft(entry) or entity.value("deleted")):
                self._reveal(deed.subject)
            return
        else:
            self._name({actor})
        self.public.update(marks_in(entry.body))

    def _is_draft(self, entry: Entry) -> bool:
        """Where its copies were marked differently, the log says which one the server took."""
        marked = {mark is not None for mark in self.drafts[entry.dot]}
        return self.before_reveal or (entry.hidden if len(marked) > 1 else True in marked)

    def _write(self, entry: Entry, deed: Deed) -> Entity:
        if deed.kind:
            hidden = deed.kind == "sticker" and self._is_draft(entry)
            self.entities[deed.subject] = Entity(deed.kind, entry.user, hidden)
        entity, replaced = self.entities[deed.subject], self.replaced_by(deed)
        for name, write in deed.writes.items():
            kept = [old for old in entity.fields.get(name, ()) if old not in replaced]
            entity.fields[name] = sorted([write, *kept], reverse=True)
            self.lamport = max(self.lamport, write.lamport)
        return entity

    def _obey(self, command: dict[str, Any]) -> None:
        match command["name"]:
            case "set_phase":
                if self.phase == "collect" != command["phase"]:
                    for id, entity in self.entities.items():
                        if entity.hidden and not entity.value("deleted"):
                            self._reveal(id)
                self.phase = command["phase"]
            case "configure":
                self.settings |= {k: v for k, v in command.items() if k != "name" and v is not None}
            case "grant":
                self.grants[command["user"]] = command["role"]
            case "add_invite" | "revoke_invites":
                self.invite_valid = command["name"] == "add_invite"

    def _reveal(self, id: str) -> None:
        """As it now stands, without what its author has withdrawn."""
        entity = self.entities[id]
        entity.hidden = False
        self.public.update(marks_in(msgpack.packb([id, entity.fields])))
        self._name({id.split(":")[0]})

    def _name(self, writers: set[str]) -> None:
        self.writers |= writers
        if self.shows_authors:
            self.named |= writers
