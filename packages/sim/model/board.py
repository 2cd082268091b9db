"""The fold of a log."""

import copy
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgpack

from .entries import Deed, Entry, Put, Write, marks_in
from .rulebook import Data, Rulebook

SERVER = ""


@dataclass(slots=True)
class Entity:
    kind: str
    author: str
    fields: dict[str, list[Write]]
    """The writes that nothing has replaced, the winner first."""

    @property
    def deleted(self) -> bool:
        return "deleted" in self.fields and self.fields["deleted"][0].value


class Board:
    def __init__(self, roles: dict[str, str | None], schema: Data) -> None:
        """`roles` is what the host says of each user; None for one who comes by the invite."""
        self._host_roles = roles
        self._first_rulebook = Rulebook(schema)
        self.public: set[bytes] = set()
        """The marks that all may know. A restored backup cannot make them secret again."""
        self.named: set[str] = set()
        """Likewise, the actors whose user all may know."""
        self.drafts: defaultdict[str, dict[tuple[Any, Any], None]] = defaultdict(dict)
        """Each `draft` and `finished` that an operation was sent with. A resend may differ."""
        self.restores = 0
        self._start()

    def _start(self) -> None:
        self.log: list[Entry] = []
        self.answered: dict[str, Entry] = {}
        self.rulebook = self._first_rulebook
        self.settings: dict[str, Any] = {}
        self.phase: str | None = None
        self.invite_valid = True
        self.grants: dict[str, str | None] = {}
        self.members: set[str] = set()
        self.owners = {"_server": SERVER}
        self.counters: defaultdict[str, int] = defaultdict(int)
        self.lamport = 0
        self.entities: dict[str, Entity] = {}
        self.of_kind: defaultdict[str, list[str]] = defaultdict(list)
        self.hidden: dict[str, bool] = {}
        """What only its author may see, and whether more of the author's drafts are to come."""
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

    # Reading

    @property
    def before_reveal(self) -> bool:
        return self.phase is not None and self.phase == self.rulebook.secret_phase

    @property
    def shows_authors(self) -> bool:
        return bool(self.settings["show_authors"]) and not self.before_reveal

    def role(self, user: str) -> str | None:
        by_invite = "participant" if self.invite_valid else None
        return self.grants.get(user, self._host_roles[user] or by_invite)

    def visible(self, id: str, user: str) -> Entity | None:
        entity = self.entities.get(id)
        return entity if entity and (id not in self.hidden or entity.author == user) else None

    def kind_of(self, id: str, deed: Deed) -> str:
        return deed.kind if id == deed.new else self.entities[id].kind

    def value(self, entity: Entity, name: str) -> Any:
        if name in entity.fields:
            return entity.fields[name][0].value
        return (self.rulebook.field(entity.kind, name) or {})["default"]

    def place(self, entity: Entity) -> Any:
        for name in self.rulebook.places[entity.kind]:
            return self.value(entity, name)
        return None

    def standing(self, entity: Entity, changed: Mapping[str, Entity]) -> tuple[Any, Any]:
        """Its column and its holder, if the entities in `changed` were as given there."""
        place, inside = self.place(entity), self.rulebook.kinds[entity.kind].get("inside")
        if id := inside and self.value(entity, inside):
            holder = changed.get(id) or self.entities[id]
            if not holder.deleted and ((outer := self.place(holder)) or not place):
                return outer and outer[0], id
        return place and place[0], None

    def replaced_by(self, put: Put) -> list[Write]:
        """Only what the log already has can be replaced: nobody has seen the future."""
        entity = self.entities.get(put.id)
        if entity is None or put.field not in entity.fields:
            return []
        seen = dict(put.supersedes) | {put.write.actor: put.write.counter}
        return [old for old in entity.fields[put.field] if old.counter <= seen.get(old.actor, 0)]

    def outcome(self, deed: Deed, user: str) -> dict[str, Entity]:
        """The entities that an operation makes or writes to, as it would leave them."""
        changed = {}
        for id in deed.subjects:
            old = Entity(deed.kind, user, {}) if id == deed.new else self.entities[id]
            changed[id] = Entity(old.kind, old.author, dict(old.fields))
        for put in deed.puts:
            fields, writes = changed[put.id].fields, [put.write]
            if put.field in fields:
                replaced = self.replaced_by(put)
                writes += [old for old in fields[put.field] if old not in replaced]
                writes.sort(reverse=True)
            fields[put.field] = writes
        return changed

    def secret_subjects(self, deed: Deed, is_draft: bool = False) -> list[str]:
        """The entities of an operation that are hidden, or that would begin so."""
        rulebook = self.rulebook
        secret = [id for id in deed.subjects if id in self.hidden]
        if not (deed.new and rulebook.secret_phase):
            return secret
        if self.before_reveal:
            begins_hidden = rulebook.kinds[deed.kind].get("private")
        else:  # a draft may be late for the reveal
            begins_hidden = secret or (is_draft and len(deed.subjects) == 1)
        references = rulebook.references[deed.kind]
        targets = [p.write.value for p in deed.puts if p.id == deed.new and p.field in references]
        return [*secret, deed.new] if begins_hidden or self.hidden.keys() & targets else secret

    # Folding

    def apply(self, entry: Entry) -> None:
        self.log.append(entry)
        if entry.type == "created":
            self.settings = dict(entry.content)
            self.phase = next(iter(self.rulebook.phases), None)
        if entry.type in ("created", "part"):
            return
        actor, counter = entry.dot.split(":")
        self.answered[entry.dot] = entry
        self.owners[actor], self.counters[actor] = entry.user, int(counter)
        if entry.deed:
            self._do(entry, entry.deed, actor)
        elif entry.type == "schema":
            self.rulebook = Rulebook(entry.content)
        elif entry.type == "command":
            self._obey(entry.content, entry.user)
            self._name(self.writers)

    def _do(self, entry: Entry, deed: Deed, actor: str) -> None:
        if deed.vote_for:
            self.votes[entry.dot], self.voters[entry.dot] = deed.vote_for, entry.user
        elif deed.unvote:
            self.votes.pop(deed.unvote, None)
        else:
            unfinished = self._unfinished(entry, deed)
            secret = self.secret_subjects(deed, bool(unfinished))
            self._write(deed, entry.user)
            if secret:
                self.hidden |= {id: id in unfinished for id in secret}
                if not (self.before_reveal or all(map(self._is_held, secret))):
                    self._reveal()
                return
            self._name({actor} if entry.dot in self.entities else set())
        self.public.update(marks_in(entry.body))

    def tried(self, entry: Entry, deed: Deed) -> "Board":
        """A copy to count entities on, as this operation on hidden entities would leave it."""
        trial = copy.copy(self)
        for name in ("entities", "hidden", "public", "named", "writers"):
            setattr(trial, name, getattr(self, name).copy())
        trial.of_kind = defaultdict(list, {kind: [*ids] for kind, ids in self.of_kind.items()})
        trial._do(entry, deed, entry.dot.split(":")[0])
        return trial

    def _unfinished(self, entry: Entry, deed: Deed) -> set[str]:
        """The entities of an operation that its sender says later drafts go on to change."""
        if self.before_reveal or not self.rulebook.secret_phase:
            return set()
        claims = [
            set(deed.subjects) - set(finished) if draft else set()
            for draft, finished in self.drafts[entry.dot]
        ]
        if claims[1:]:  # where its copies were marked differently, the log says which one counted
            claims = [claim for claim in claims if claim <= set(entry.held)] or claims
        return max(claims, key=len, default=set())

    def _write(self, deed: Deed, user: str) -> None:
        self.entities |= self.outcome(deed, user)
        if deed.new:
            self.of_kind[deed.kind].append(deed.new)
        self.lamport = max(self.lamport, deed.lamport or deed.puts[0].write.lamport)

    def _obey(self, command: dict[str, Any], user: str) -> None:
        match command["name"]:
            case "set_phase":
                was_secret, self.phase = self.before_reveal, command["phase"]
                if was_secret and not self.before_reveal:
                    self._reveal()
            case "configure":
                self.settings |= {k: v for k, v in command.items() if k != "name" and v is not None}
            case "sign_in":
                self.members.add(user)
            case "grant":
                self.grants[command["user"]] = command["role"]
            case "add_invite" | "revoke_invites":
                self.invite_valid = command["name"] == "add_invite"

    def _is_held(self, id: str) -> bool:
        return self.hidden[id] or self.entities[id].deleted

    def _reveal(self) -> None:
        """Show all but what is held and what refers to that. Withdrawn values stay unknown."""
        stays = set(filter(self._is_held, self.hidden))
        free = {id: self._targets(id) for id in self.hidden if id not in stays}
        while bound := {id for id in free.keys() - stays if free[id] & stays}:
            stays |= bound
        for id in free.keys() - stays:
            del self.hidden[id]
            self.public.update(marks_in(msgpack.packb([id, self.entities[id].fields])))
            self._name({id.split(":")[0]})

    def _targets(self, id: str) -> set[Any]:
        entity = self.entities[id]
        names = self.rulebook.references[entity.kind]
        return {write.value for name in names for write in entity.fields.get(name, ())}

    def _name(self, writers: set[str]) -> None:
        self.writers |= writers
        if self.shows_authors:
            self.named |= writers
