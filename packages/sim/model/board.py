"""A board as its log describes it, built by applying the entries one by one."""

import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from typing import Any

from .access import Access
from .columns import edited_columns
from .entity import Entity, Text
from .entries import Copy, Entry, FieldWrite, Operation, Write
from .markers import markers_in
from .schema import Data, SchemaModel, words_in
from .upgrading import Migration, Route
from .values import default_of, is_additive, item_shape, named_in, shown, total, without_user
from .wordings import ItemAuthors, Wordings

SERVER = ""


class Board:
    def __init__(self, roles: dict[str, str | None], schema_data: Data) -> None:
        self.host_roles = roles
        """The role that the host now gives each user, or None for an invited user."""
        self._first_schema = SchemaModel(schema_data)
        self.public: set[bytes] = set()
        """The markers that are private no longer. A restored backup cannot make them so again."""
        self.restricted: set[bytes] = set()
        """Those of them that appeared under rules to read. `Readers` says who may know each."""
        self.named: set[str] = set()
        """The actors whose user everybody may know. A restore does not undo this either."""
        self.invites_held: defaultdict[str, list[str]] = defaultdict(list)
        """The invites that each user has been handed, the newest first."""
        self.restores = 0
        self.schemas = [self._first_schema]
        """Every schema that it has had, also in a log that a restore has replaced."""
        self.taken_back: list[Migration] = []
        """The migrations that restored backups have lacked."""
        self._start()

    def _start(self) -> None:
        self.log: list[Entry] = []
        self.answered: dict[str, Entry] = {}
        self.schema = self._first_schema
        self.migrations: list[Migration] = []
        """Those of the upgrades that changed stored names or values."""
        self._assignees: dict[str, str] = {}
        """What each kind's `assignee` is called since those."""
        self.settings: dict[str, Any] = {}
        self.phase: str | None = None
        self.archived = False
        self.access = Access()
        self.members: set[str] = set()
        self.owners = {"_server": SERVER}
        self.names: dict[str, str] = {}
        """The name of each actor's user."""
        self.unsigned: set[str] = set()
        """The actors that have an operation which is not signed."""
        self.counters: defaultdict[str, int] = defaultdict(int)
        self.lamport = 0
        self.entities: dict[str, Entity] = {}
        self.of_kind: defaultdict[str, list[str]] = defaultdict(list)
        self.hidden: dict[str, bool] = {}
        """The entities that only their author may see, and whether more drafts of each follow."""
        self.once_hidden: set[str] = set()
        """The entities that are hidden, or were. Once that is forgotten, their kind tells."""
        self.withheld: set[str] = set()
        """The hidden entities that hold words which a refused draft would have withdrawn."""
        self.typed_in_private: set[tuple[str, str]] = set()
        """The shared texts that had an unsigned splice while they were hidden."""
        self.private_removers: set[str] = set()
        """The actors that have removed characters from a text while it was hidden."""
        self.wordings: dict[tuple[str, str], Wordings] = {}
        self.dropped_wordings: list[Wordings] = []
        self.dropped_texts: list[Text] = []
        """Those of the fields that an upgrade has dropped or converted. The log still has them."""
        self.votes: dict[str, str] = {}
        self.voters: dict[str, str] = {}
        """Who cast each vote, including the votes that were taken back."""
        self.sealed: dict[str, list[bytes]] = {}
        """The votes of a secret ballot that still goes on, and the markers that each hides."""
        self._voting_phase: str | None = None
        self.unseen_votes: set[str] = set()
        """The votes whose target only their voter has ever been shown."""
        self.writers: set[str] = set()
        """The actors that have made an entity which all have seen."""
        self.rewritten_seq = 0
        self.erased_names: set[str] = set()
        """The id and the name of the user whom the last rewrite erased."""

    def restore(self, length: int) -> None:
        kept, migrations = self.log[:length], self.migrations
        self.restores += 1
        self._start()
        for entry in kept:
            self.apply(entry)
        self.taken_back += migrations[len(self.migrations) :]

    def route_from(self, steps: Sequence[Data], until: int | None = None) -> Route:
        """From the steps that a client was sent, to the board after `until` of its migrations."""
        kept = {migration.version for migration in self.migrations[:until]}
        lost = {migration.version: migration for migration in self.taken_back}
        back = [lost[step["version"]] for step in reversed(steps) if step["version"] not in kept]
        return Route(back, self.migrations[len(steps) - len(back) : until])

    def blank(self) -> "Board":
        """Another board, as this one was before its first entry."""
        return Board(self.host_roles, self._first_schema.data)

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
        return self.access.role(user, self.host_roles[user], self.invites_held[user])

    def may_name(self, actor: str) -> bool:
        return self.shows_authors and actor not in self.unsigned

    def visible(self, id: str, user: str) -> Entity | None:
        """The entity, unless it is private to another user. `may_read` has the rules to read."""
        entity = self.entities.get(id)
        return entity if entity and (id not in self.hidden or entity.author == user) else None

    def names_a_person(self, kind: str, field: str) -> bool:
        return field == self._assignees.get(kind, "assignee") and self.settings["mode"] != "custom"

    def kind_of(self, id: str, operation: Operation) -> str:
        return operation.kind if id == operation.new else self.entities[id].kind

    def value(self, entity: Entity, name: str) -> Any:
        if writes := entity.fields.get(name):
            shape = self.schema.shape(entity.kind, name)
            return shown(shape, total(shape, writes) if is_additive(shape) else writes[0].value)
        if name in entity.texts:
            return str(entity.texts[name])
        return default_of(self.schema.field(entity.kind, name) or {})

    def values(self, entity: Entity) -> dict[str, Any]:
        custom = [name for name in entity.fields if name.startswith("x.")]
        own = {n: self.value(entity, n) for n in self.schema.kinds[entity.kind]["fields"]}
        return own | {n: value for n in custom if (value := self.value(entity, n)) is not None}

    def is_whole(self, entity: Entity) -> bool:
        """A view leaves out an entity whose content has been forgotten."""
        return not self.rewritten_seq or entity.fields.keys() >= self.schema.required[entity.kind]

    def place(self, entity: Entity) -> Any:
        for name in self.schema.places[entity.kind]:
            return self.value(entity, name)
        return None

    def needed_by(self, entity: Entity) -> list[str]:
        """The entities that take this one along into the trash."""
        needed: list[str] = []
        for name in self.schema.cascading[entity.kind]:
            if writes := entity.fields.get(name):
                needed += filter(None, named_in(self.schema.shape(entity.kind, name), writes[:1]))
        return needed

    def in_trash(self, entity: Entity, changed: Mapping[str, Entity]) -> bool:
        """With the entities in `changed` as given there, as in the next two methods."""
        seen: set[str] = set()
        unvisited = self.needed_by(entity)
        while unvisited and not entity.deleted:
            if (id := unvisited.pop()) not in seen:
                seen.add(id)
                other = changed.get(id) or self.entities.get(id)
                if other is None or other.deleted or not self.is_whole(other):
                    return True
                unvisited += self.needed_by(other)
        return entity.deleted

    def ancestors(self, entity: Entity, changed: Mapping[str, Entity]) -> dict[str, Entity]:
        """What its place is in, what that one's is in, and so on up to the top or round a cycle."""
        found: dict[str, Entity] = {}
        while self.is_whole(entity) and (place := self.place(entity)) and place[0] not in found:
            parent = changed.get(place[0]) or self.entities.get(place[0])
            if parent is None or not self.is_whole(parent):
                break
            entity = found[place[0]] = parent
        return found

    def standing(self, entity: Entity, changed: Mapping[str, Entity]) -> tuple[Any, Any]:
        """Its column and its holder."""
        if above := self.ancestors(entity, changed):
            return self._standing_of_top([*above.values()][-1], changed)[0], None
        return self._standing_of_top(entity, changed)

    def _standing_of_top(self, entity: Entity, changed: Mapping[str, Entity]) -> tuple[Any, Any]:
        place = self.place(entity)
        if id := self.holder(entity, changed):
            outer = self.place(changed.get(id) or self.entities[id])
            if outer or not place:
                return outer and outer[0], id
        return place[0] if place and ":" not in place[0] else None, None

    def holder(self, entity: Entity, changed: Mapping[str, Entity]) -> str | None:
        """A holder in the trash holds nothing."""
        inside = self.schema.kinds[entity.kind].get("inside")
        id: Any = inside and self.is_whole(entity) and self.value(entity, inside)
        holder = changed.get(id) or self.entities.get(id)
        return (
            id if holder and self.is_whole(holder) and not self.in_trash(holder, changed) else None
        )

    def replaced_by(self, put: FieldWrite) -> list[Write]:
        """Only what the log already has can be replaced: nobody has seen the future."""
        entity = self.entities.get(put.id)
        if entity is None or put.field not in entity.fields:
            return []
        if is_additive(self.schema.shape(entity.kind, put.field)):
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

    def targets_of(self, put: FieldWrite, operation: Operation) -> list[Any]:
        kind = self.kind_of(put.id, operation)
        is_reference = put.field in self.schema.references[kind]
        return named_in(self.schema.shape(kind, put.field), [put.write]) if is_reference else []

    def secret_subjects(self, operation: Operation, is_draft: bool = False) -> list[str]:
        """The entities of an operation that are hidden, or that would begin so."""
        schema = self.schema
        secret = [id for id in operation.subjects if id in self.hidden]
        if not (operation.new and schema.phases):
            return secret
        if self.before_reveal:
            begins_hidden = schema.kinds[operation.kind].get("private")
        else:  # a draft may be late for the reveal
            begins_hidden = secret or (is_draft and len(operation.subjects) == 1)
        targets = [
            to
            for p in operation.puts
            if p.id == operation.new
            for to in self.targets_of(p, operation)
        ]
        return [*secret, operation.new] if begins_hidden or self.hidden.keys() & targets else secret

    def after_refusal(self, operation: Operation, copy: Copy) -> tuple[set[str], set[str]]:
        """The hidden entities that a refusal frees, and those whose words it leaves withdrawn."""
        own = {id for id in operation.subjects if id in self.hidden and self.visible(id, copy.user)}
        if self.before_reveal:
            return set(), set()
        withheld = {operation.splice.id} if operation.splice and operation.splice.removed else set()
        for id, name, write, _ in [put for put in operation.puts if put.id in own]:
            entity = self.entities[id]
            shape = self.schema.shape(entity.kind, name)
            standing = named_in(shape, entity.fields.get(name, ()))
            words = [w for value in standing for w in words_in(value, item_shape(shape))]
            has_words = any(words) and self.schema.holds_words(entity.kind, name)
            if has_words or (name == "deleted" and write.value):
                withheld.add(id)
        finished = own & set(copy.finished) if copy.draft else own
        free = {id for id in finished - withheld - self.withheld if not self.entities[id].deleted}
        return free, own & withheld

    def settings_after(self, configure: Data) -> dict[str, Any]:
        given = {k: v for k, v in configure.items() if k in self.settings and v is not None}
        settings = self.settings | given
        edits = configure.get("edit_columns", ())
        settings["columns"] = edited_columns(settings["columns"], edits)
        wanted = dict(
            [*self.settings.get("column_limits", ()), *configure.get("column_limits", ())]
        )
        limits = tuple((id, wanted[id]) for id, _ in settings["columns"] or () if wanted.get(id))
        settings.pop("column_limits", None)
        return settings | ({"column_limits": limits} if limits else {})

    # Folding

    def apply(self, entry: Entry) -> None:
        self.log.append(entry)
        if entry.type == "created":
            self.settings, self.access.invites = map(dict, entry.content[:2])
            self.phase = self._voting_phase = next(iter(self.schema.phases), None)
        if entry.type in ("created", "part"):
            return
        actor, counter = entry.dot.split(":")
        self.answered[entry.dot] = entry
        self.owners[actor], self.counters[actor] = entry.user, int(counter)
        self.names.setdefault(actor, entry.name)
        if entry.invite:
            self.access.came_by[entry.user].add(entry.invite)
        if entry.operation:
            self._note_authorship(entry, entry.operation, actor)
            self._do(entry, entry.operation)
            return
        if entry.type == "refused":
            self._refuse(entry)
        elif entry.type in ("schema", "upgrade"):
            old, self.schema = self.schema, SchemaModel(entry.content)
            if entry.type == "upgrade":
                self._migrate(Migration(old, self.schema, entry.version))
            if not self.before_reveal:  # It may end a cascade.
                self._reveal()
            self.schemas.append(self.schema)
        elif entry.type == "archive":
            self.archived = entry.content
        elif entry.type == "close_invites":
            self.access.close(*entry.content)
        elif entry.type == "forget":
            self.rewritten_seq, self.erased_names = entry.seq, set()
            self._erase(entry.content) if entry.content else self._forget_history()
        elif entry.type == "command":
            self._apply_command(entry.content, entry.user)
        if entry.type == "command":
            self._name(self.writers)
        if self.schema.takes_votes(self.phase):
            self._voting_phase = self.phase
        if self.sealed and self._is_ballot_over():
            self.public.update(*self.sealed.values())
            self.unseen_votes -= self.votes.keys()
            self.sealed = {}

    def _migrate(self, migration: Migration) -> None:
        self.migrations.append(migration)
        self._assignees = {
            later: migration.name(kind, self._assignees.get(kind, "assignee")) or ""
            for kind, later in migration.kinds.items()
        }
        old, wordings = self.entities, {}
        for (id, name), held in self.wordings.items():
            kind, later = old[id].kind, migration.name(old[id].kind, name)
            if later and self.schema.holds_words(migration.kinds[kind], later):
                wordings[id, later] = held
            else:
                self.dropped_wordings.append(held)
        for one in old.values():
            self.dropped_texts += (
                t for n, t in one.texts.items() if not migration.name(one.kind, n)
            )
        self._drop({id for id, one in old.items() if one.kind not in migration.kinds})
        typed = ((id, name) for id, name in self.typed_in_private if id in old)
        self.typed_in_private = {(id, migration.name(old[id].kind, n) or "") for id, n in typed}
        self.entities, self.of_kind, self.wordings = {}, defaultdict(list), wordings
        for id, entity in old.items():
            creation = self.answered[id].operation
            self.entities[id] = migration.entity(id, entity, creation.lamport if creation else 0)
            self.of_kind[self.entities[id].kind].append(id)

    def _is_ballot_over(self) -> bool:
        """Stepping back to an earlier phase does not end it."""
        phases = [None, *self.schema.phases]
        has_moved_on = phases.index(self.phase) > phases.index(self._voting_phase)
        return has_moved_on or not self.settings["secret_ballot"]

    def _note_authorship(self, entry: Entry, operation: Operation, actor: str) -> None:
        if operation.splice and operation.splice.removed and operation.splice.id in self.hidden:
            self.private_removers.add(actor)
        if not entry.signed:
            self.unsigned.add(actor)
            if (splice := operation.splice) and splice.id in self.hidden:
                self.typed_in_private.add((splice.id, splice.field))
        for put in operation.puts:
            kind = self.kind_of(put.id, operation)
            if self.schema.holds_words(kind, put.field):
                field = self.schema.field(kind, put.field) or {}
                older = self.entities.get(put.id)
                standing = older.fields.get(put.field, []) if older else []
                follower = (ItemAuthors if is_additive(field["shape"]) else Wordings)(field)
                self.wordings.setdefault(put[:2], follower).add(put, entry.undo, standing)

    def _do(self, entry: Entry, operation: Operation) -> None:
        if operation.vote_for:
            self.votes[entry.dot], self.voters[entry.dot] = operation.vote_for, entry.user
            if self.seals_votes:
                self.sealed[entry.dot] = []
                self.unseen_votes.add(entry.dot)
        elif operation.unvote:
            self.votes.pop(operation.unvote, None)
        else:
            marked = [bool(copy.draft) for copy in entry.copies]
            is_draft = any(marked) and (all(marked) or bool(entry.held))
            secret = self.secret_subjects(operation, is_draft)
            self._write(operation, entry.user)
            if secret:
                self._keep_secret(secret, entry, operation)
                return
            self._name({entry.dot.split(":")[0]} if operation.new else set())
            if operation.puts and not self.before_reveal:  # It may empty a part of the trash.
                self._reveal()
        if (vote := operation.unvote or entry.dot) in self.sealed:
            self.sealed[vote] += markers_in(entry.body)
        elif operation.subjects:
            self._publish(markers_in(entry.body))
        else:
            self.public.update(markers_in(entry.body))

    def _publish(self, markers: Set[bytes]) -> None:
        if self.schema.has_read_rules:
            self.restricted |= markers - self.public
        self.public |= markers

    def _keep_secret(self, ids: list[str], entry: Entry, operation: Operation) -> None:
        self.once_hidden.update(ids)
        if self.before_reveal:
            self.hidden |= dict.fromkeys(ids, False)
            return
        fields = [operation.splice[:2]] if operation.splice else [p[:2] for p in operation.puts]
        self.withheld -= {
            id for id, name in fields if self.schema.holds_words(self.entities[id].kind, name)
        }
        claims = [
            {id for id in ids if copy.draft and id not in copy.finished}
            | {id for id in ids if copy.before_reveal and id in self.withheld}
            for copy in entry.copies
        ]
        if claims[1:]:  # where its copies were marked differently, the log says which one counted
            claims = [claim for claim in claims if claim <= set(entry.held)] or claims
        held = max(claims, key=len, default=set())
        self.hidden |= {id: id in held for id in ids}
        if free := {id for id in ids if not self._is_held(id)}:
            self.withheld -= free
            self._reveal()

    def _refuse(self, entry: Entry) -> None:
        """`Rules` has checked what the entry says."""
        self.withheld.update(entry.withheld)
        if entry.released:
            self.hidden |= dict.fromkeys(entry.released, False)
            self._reveal()

    def tried(self, entry: Entry) -> "Board":
        """A copy to count entities on, as this entry about hidden entities would leave it."""
        trial = copy.copy(self)
        for name in ("entities", "hidden", "once_hidden", "withheld", "named", "writers"):
            setattr(trial, name, getattr(self, name).copy())
        trial.public, trial.restricted = set(), set()
        trial.of_kind = defaultdict(list, {kind: [*ids] for kind, ids in self.of_kind.items()})
        if not (operation := entry.operation):
            trial._refuse(entry)
        elif splice := operation.splice:  # the copy shares its texts with this board
            trial._do(entry, operation._replace(splice=splice._replace(inserted={}, levels={})))
        else:
            trial._do(entry, operation)
        return trial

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
                self.settings = self.settings_after(command)
            case "sign_in":
                self.members.add(user)
            case "grant" | "add_invite" | "revoke_invites":
                self.access.apply(command, user)

    def _is_held(self, id: str) -> bool:
        return self.hidden[id] or self.entities[id].deleted

    def _reveal(self) -> None:
        """Show each hidden entity, unless it is held back or refers to one that stays hidden."""
        stays = set(filter(self._is_held, self.hidden))
        whole = [id for id in self.hidden.keys() - stays if self.is_whole(self.entities[id])]
        stays.update(id for id in whole if self.in_trash(self.entities[id], {}))
        free = {id: self._targets(id) for id in self.hidden if id not in stays}
        while bound := {id for id in free.keys() - stays if free[id] & stays}:
            stays |= bound
        for id in free.keys() - stays:
            del self.hidden[id]
            self._publish(markers_in(self.entities[id].content()) | {id.encode()})
            self._name({id.split(":")[0]})

    def _targets(self, id: str) -> set[Any]:
        entity = self.entities[id]
        names = self.schema.references[entity.kind]
        return {
            target
            for name in entity.fields.keys() & names
            for target in named_in(
                self.schema.shape(entity.kind, name), entity.fields.get(name, ())
            )
        }

    def _name(self, writers: set[str]) -> None:
        self.writers |= writers
        self.named.update(filter(self.may_name, writers))

    # Forgetting

    def _forget_history(self) -> None:
        self._empty_the_trash()
        self.dropped_wordings, self.dropped_texts = [], []
        private = [kind for kind, data in self.schema.kinds.items() if data.get("private")]
        self.once_hidden = set(self.hidden).union(*(self.of_kind[kind] for kind in private))
        for (id, name), wordings in self.wordings.items():
            wordings.forget_all_but(self.entities[id].fields.get(name, []))
        for entity in self.entities.values():
            for text in entity.texts.values():
                text.letters = dict(text.standing)

    def _empty_the_trash(self) -> None:
        """A deleted entity stays, emptied, if a hidden one refers to it and would else show."""
        trash = {id for id, entity in self.entities.items() if self.in_trash(entity, {})}
        emptied: set[str] = set()
        referrers = self.hidden.keys() - trash
        while referrers:
            referred = set[Any]().union(*map(self._targets, referrers))
            referrers = (trash & referred & self.hidden.keys()) - emptied
            emptied |= referrers
            for id in referrers:
                old = self.entities[id]
                names = ["deleted"] if old.deleted else self.schema.cascading[old.kind]
                kept = {name: old.fields[name] for name in names if name in old.fields}
                self.entities[id] = Entity(old.kind, old.author, kept, {})
                self.hidden[id] = not self.before_reveal
        self._drop(trash - emptied)

    def _erase(self, user: str) -> None:
        actors = {actor for actor, owner in self.owners.items() if owner == user}
        shared = {name for actor, name in self.names.items() if actor not in actors}
        names = {self.names[actor] for actor in actors} - shared - {""}
        self.erased_names = names | {user} if actors or user in self.access.grants else set()
        self._drop({id for id in self.hidden if self.entities[id].author == user})
        for (id, name), wordings in self.wordings.items():
            if standing := (fields := self.entities[id].fields).get(name):
                named = (
                    self.erased_names
                    if self.names_a_person(self.entities[id].kind, name)
                    else set()
                )
                fields[name] = wordings.erase(standing, actors, named)
        for wordings in self.dropped_wordings:
            wordings.erase([], actors, set())
        for text in self.dropped_texts:
            text.erase(actors)
        for entity in self.entities.values():
            for text in entity.texts.values():
                text.erase(actors)
            for name in entity.fields.keys() & self.schema.users[entity.kind]:
                shape = self.schema.shape(entity.kind, name)
                entity.fields[name] = without_user(shape, entity.fields[name], user)
            entity.author = SERVER if entity.author == user else entity.author
        self.owners |= dict.fromkeys(actors, SERVER)
        self.names |= dict.fromkeys(actors, "")
        self.voters |= {vote: SERVER for vote, voter in self.voters.items() if voter == user}
        self.access.erase(user)
        self.members.discard(user)

    def _drop(self, ids: set[str]) -> None:
        for id in ids:
            self.of_kind[self.entities.pop(id).kind].remove(id)
            self.hidden.pop(id, None)
        self.withheld -= ids
        self.wordings = {ref: held for ref, held in self.wordings.items() if ref[0] not in ids}
        for vote in [vote for vote, target in self.votes.items() if target in ids]:
            del self.votes[vote], self.voters[vote]
            self.sealed.pop(vote, None)
