"""A board as its log describes it, built by applying the entries one by one."""

import copy
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from .entity import Entity, erase
from .entries import Entry, FieldWrite, Operation, Write
from .markers import markers_in
from .schema import Data, SchemaModel

SERVER = ""


class Board:
    def __init__(self, roles: dict[str, str | None], schema_data: Data) -> None:
        """`roles` has the role that the host gives each user, or None for an invited user."""
        self._host_roles = roles
        self._first_schema = SchemaModel(schema_data)
        self.public: set[bytes] = set()
        """The markers that all may know. A restored backup cannot make them secret again."""
        self.named: set[str] = set()
        """The actors whose user everybody may know. A restore does not undo this either."""
        self.drafts: defaultdict[str, dict[tuple[Any, Any], None]] = defaultdict(dict)
        """Each `draft` and `finished` that an operation was sent with. A resend may differ."""
        self.restores = 0
        self._start()

    def _start(self) -> None:
        self.log: list[Entry] = []
        self.answered: dict[str, Entry] = {}
        self.schema = self._first_schema
        self.settings: dict[str, Any] = {}
        self.phase: str | None = None
        self.archived = False
        self.invite_valid = True
        self.grants: dict[str, str | None] = {}
        self.members: set[str] = set()
        self.owners = {"_server": SERVER}
        self.names: dict[str, str] = {}
        """The name of each actor's user."""
        self.counters: defaultdict[str, int] = defaultdict(int)
        self.lamport = 0
        self.entities: dict[str, Entity] = {}
        self.of_kind: defaultdict[str, list[str]] = defaultdict(list)
        self.hidden: dict[str, bool] = {}
        """The entities that only their author may see, and whether more drafts of each follow."""
        self.votes: dict[str, str] = {}
        self.voters: dict[str, str] = {}
        """Who cast each vote, including the votes that were taken back."""
        self.sealed: dict[str, list[bytes]] = {}
        """The votes of a secret ballot that still goes on, and the markers that each hides."""
        self.unseen_votes: set[str] = set()
        """The votes whose target only their voter has ever been shown."""
        self.writers: set[str] = set()
        """The actors whose writes all have seen."""
        self.rewritten_seq = 0
        self.erased_names: set[str] = set()
        """The id and the name of the user whom the last rewrite erased."""

    def restore(self, length: int) -> None:
        kept = self.log[:length]
        self.restores += 1
        self._start()
        for entry in kept:
            self.apply(entry)

    # Reading

    @property
    def before_reveal(self) -> bool:
        return self.phase is not None and self.phase == self.schema.secret_phase

    @property
    def shows_authors(self) -> bool:
        return bool(self.settings["show_authors"]) and not self.before_reveal

    @property
    def seals_votes(self) -> bool:
        return bool(self.settings.get("secret_ballot")) and self.schema.takes_votes(self.phase)

    def votes_for(self, user: str) -> dict[str, str]:
        sealed, voters = self.sealed, self.voters
        return {v: id for v, id in self.votes.items() if v not in sealed or voters[v] == user}

    def role(self, user: str) -> str | None:
        by_invite = "participant" if self.invite_valid else None
        return self.grants.get(user, self._host_roles[user] or by_invite)

    def visible(self, id: str, user: str) -> Entity | None:
        entity = self.entities.get(id)
        return entity if entity and (id not in self.hidden or entity.author == user) else None

    def kind_of(self, id: str, operation: Operation) -> str:
        return operation.kind if id == operation.new else self.entities[id].kind

    def value(self, entity: Entity, name: str) -> Any:
        if name in entity.fields:
            return entity.fields[name][0].value
        if name in entity.texts:
            return str(entity.texts[name])
        return (self.schema.field(entity.kind, name) or {})["default"]

    def values(self, entity: Entity) -> dict[str, Any]:
        custom = [name for name in entity.fields if name.startswith("x.")]
        own = {n: self.value(entity, n) for n in self.schema.kinds[entity.kind]["fields"]}
        return own | {n: value for n in custom if (value := self.value(entity, n)) is not None}

    def is_whole(self, entity: Entity) -> bool:
        """A view leaves out an entity whose content has been forgotten."""
        fields = self.schema.kinds[entity.kind]["fields"] if self.rewritten_seq else {}
        return all("default" in field or name in entity.fields for name, field in fields.items())

    def place(self, entity: Entity) -> Any:
        for name in self.schema.places[entity.kind]:
            return self.value(entity, name)
        return None

    def standing(self, entity: Entity, changed: Mapping[str, Entity]) -> tuple[Any, Any]:
        """Its column and its holder, if the entities in `changed` were as given there."""
        place, inside = self.place(entity), self.schema.kinds[entity.kind].get("inside")
        if id := inside and self.value(entity, inside):
            holder = changed.get(id) or self.entities.get(id)
            if holder and not holder.deleted and self.is_whole(holder):
                outer = self.place(holder)
                if outer or not place:
                    return outer and outer[0], id
        return place and place[0], None

    def replaced_by(self, put: FieldWrite) -> list[Write]:
        """Only what the log already has can be replaced: nobody has seen the future."""
        entity = self.entities.get(put.id)
        if entity is None or put.field not in entity.fields:
            return []
        seen = dict(put.supersedes) | {put.write.actor: put.write.counter}
        return [old for old in entity.fields[put.field] if old.counter <= seen.get(old.actor, 0)]

    def outcome(self, operation: Operation, user: str) -> dict[str, Entity]:
        """The entities that an operation makes or writes to, as it would leave them."""
        changed = {}
        for id in operation.subjects:
            old = Entity(operation.kind, user, {}, {}) if id == operation.new else self.entities[id]
            changed[id] = Entity(old.kind, old.author, dict(old.fields), old.texts)
        for put in operation.puts:
            fields, writes = changed[put.id].fields, [put.write]
            if put.field in fields:
                replaced = self.replaced_by(put)
                writes += [old for old in fields[put.field] if old not in replaced]
                writes.sort(reverse=True)
            fields[put.field] = writes
        return changed

    def secret_subjects(self, operation: Operation, is_draft: bool = False) -> list[str]:
        """The entities of an operation that are hidden, or that would begin so."""
        schema = self.schema
        secret = [id for id in operation.subjects if id in self.hidden]
        if not (operation.new and schema.secret_phase):
            return secret
        if self.before_reveal:
            begins_hidden = schema.kinds[operation.kind].get("private")
        else:  # a draft may be late for the reveal
            begins_hidden = secret or (is_draft and len(operation.subjects) == 1)
        references = schema.references[operation.kind]
        targets = [
            p.write.value for p in operation.puts if p.id == operation.new and p.field in references
        ]
        return [*secret, operation.new] if begins_hidden or self.hidden.keys() & targets else secret

    # Folding

    def apply(self, entry: Entry) -> None:
        self.log.append(entry)
        if entry.type == "created":
            self.settings = dict(entry.content)
            self.phase = next(iter(self.schema.phases), None)
        if entry.type in ("created", "part"):
            return
        actor, counter = entry.dot.split(":")
        self.answered[entry.dot] = entry
        self.owners[actor], self.counters[actor] = entry.user, int(counter)
        self.names.setdefault(actor, entry.name)
        if entry.operation:
            self._do(entry, entry.operation, actor)
            return
        if entry.type == "schema":
            self.schema = SchemaModel(entry.content)
        elif entry.type == "archive":
            self.archived = entry.content
        elif entry.type == "forget":
            self.rewritten_seq, self.erased_names = entry.seq, set()
            self._erase(entry.content) if entry.content else self._empty_the_trash()
        elif entry.type == "command":
            self._apply_command(entry.content, entry.user)
            self._name(self.writers)
        if self.sealed and not self.seals_votes:
            self.public.update(*self.sealed.values())
            self.unseen_votes -= self.votes.keys()
            self.sealed = {}

    def _do(self, entry: Entry, operation: Operation, actor: str) -> None:
        if operation.vote_for:
            self.votes[entry.dot], self.voters[entry.dot] = operation.vote_for, entry.user
            if self.seals_votes:
                self.sealed[entry.dot] = []
                self.unseen_votes.add(entry.dot)
        elif operation.unvote:
            self.votes.pop(operation.unvote, None)
        else:
            unfinished = self._unfinished(entry, operation)
            marked = [bool(draft) for draft, _ in self.drafts[entry.dot]]
            is_draft = any(marked) and (
                all(marked) or bool(unfinished) or operation.new in entry.held
            )
            secret = self.secret_subjects(operation, is_draft)
            self._write(operation, entry.user)
            if secret:
                self.hidden |= {id: id in unfinished for id in secret}
                if not (self.before_reveal or all(map(self._is_held, secret))):
                    self._reveal()
                return
            self._name({actor} if entry.dot in self.entities else set())
        if (vote := operation.unvote or entry.dot) in self.sealed:
            self.sealed[vote] += markers_in(entry.body)
        else:
            self.public.update(markers_in(entry.body))

    def tried(self, entry: Entry, operation: Operation) -> "Board":
        """A copy to count entities on, as this operation on hidden entities would leave it."""
        trial = copy.copy(self)
        for name in ("entities", "hidden", "public", "named", "writers"):
            setattr(trial, name, getattr(self, name).copy())
        trial.of_kind = defaultdict(list, {kind: [*ids] for kind, ids in self.of_kind.items()})
        if operation.splice:  # the copy shares its texts with this board
            operation = operation._replace(
                splice=operation.splice._replace(inserted={}, removed=[])
            )
        trial._do(entry, operation, entry.dot.split(":")[0])
        return trial

    def _unfinished(self, entry: Entry, operation: Operation) -> set[str]:
        """The entities of an operation that its sender says later drafts go on to change."""
        if self.before_reveal or not self.schema.secret_phase:
            return set()
        claims = [
            set(operation.subjects) - set(finished) if draft else set()
            for draft, finished in self.drafts[entry.dot]
        ]
        if claims[1:]:  # where its copies were marked differently, the log says which one counted
            claims = [claim for claim in claims if claim <= set(entry.held)] or claims
        return max(claims, key=len, default=set())

    def _write(self, operation: Operation, user: str) -> None:
        if splice := operation.splice:
            entity = self.entities[splice.id]
            entity.texts.setdefault(splice.field, entity.text(splice.field)).apply(splice)
            return
        self.entities |= self.outcome(operation, user)
        if operation.new:
            self.of_kind[operation.kind].append(operation.new)
        self.lamport = max(self.lamport, operation.lamport or operation.puts[0].write.lamport)

    def _apply_command(self, command: dict[str, Any], user: str) -> None:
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
        """Show each hidden entity, unless it is held back or refers to one that stays hidden."""
        stays = set(filter(self._is_held, self.hidden))
        free = {id: self._targets(id) for id in self.hidden if id not in stays}
        while bound := {id for id in free.keys() - stays if free[id] & stays}:
            stays |= bound
        for id in free.keys() - stays:
            del self.hidden[id]
            self.public.update(markers_in(self.entities[id].content()), [id.encode()])
            self._name({id.split(":")[0]})

    def _targets(self, id: str) -> set[Any]:
        entity = self.entities[id]
        names = self.schema.references[entity.kind]
        return {write.value for name in names for write in entity.fields.get(name, ())}

    def _name(self, writers: set[str]) -> None:
        self.writers |= writers
        if self.shows_authors:
            self.named |= writers

    # Forgetting

    def _empty_the_trash(self) -> None:
        """A deleted entity stays, emptied, if a hidden one refers to it and would else show."""
        trash = {id for id, entity in self.entities.items() if entity.deleted}
        referred = set[Any]().union(*map(self._targets, self.hidden.keys() - trash))
        for id in (emptied := trash & referred & self.hidden.keys()):
            old = self.entities[id]
            self.entities[id] = Entity(old.kind, old.author, {"deleted": old.fields["deleted"]}, {})
        self._drop(trash - emptied)

    def _erase(self, user: str) -> None:
        actors = {actor for actor, owner in self.owners.items() if owner == user}
        shared = {name for actor, name in self.names.items() if actor not in actors}
        self.erased_names = {user} | ({self.names[actor] for actor in actors} - shared - {""})
        self._drop({id for id in self.hidden if self.entities[id].author == user})
        for entity in self.entities.values():
            erase(entity, self.schema, actors, self.erased_names)
            entity.author = SERVER if entity.author == user else entity.author
        self.owners |= dict.fromkeys(actors, SERVER)
        self.names |= dict.fromkeys(actors, "")
        self.voters |= {vote: SERVER for vote, voter in self.voters.items() if voter == user}
        self.grants.pop(user, None)
        self.members.discard(user)

    def _drop(self, ids: set[str]) -> None:
        for id in ids:
            self.of_kind[self.entities.pop(id).kind].remove(id)
            self.hidden.pop(id, None)
        for vote in [vote for vote, target in self.votes.items() if target in ids]:
            del self.votes[vote], self.voters[vote]
            self.sealed.pop(vote, None)
