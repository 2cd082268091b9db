"""Takes one user out of a log, and leaves everybody else's entries where they are.

The user's operations stay, since others have built on them, but with no user and with none of the
user's words. It goes by who first wrote a value, and never by what the value says. The exceptions
are the fields that name a person: a `User`, and the `assignee` of a built-in type. A file goes
with its uploader, whoever has copied it. The user's votes stay too, with no user.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ...crdt.contributions import has_contributions, item_changes
from ...crdt.doc import Doc
from ...crdt.dots import Id, actor_of
from ...crdt.register import EMPTY, Register, absorb, live
from ...crdt.register import Entry as Written
from ...crdt.state import State, without_texts
from ...pacing import paced
from ...protocol import commands
from ..policy.access_list import Ban, CloseInvites, without
from ..policy.identity import NOBODY, digest_of
from ..refusal import Refusal
from .authorship import Authorship, wordings_in
from .board_state import BoardState
from .entries import (
    START,
    Accepted,
    Base,
    Created,
    Entry,
    Erased,
    Event,
    Forget,
    LoggedRefusal,
    Record,
    Sources,
    Uploaded,
    to_entry,
    to_record,
)
from .former_types import Fields
from .snapshot import decode_snapshot, encode_snapshot

_ERASED = LoggedRefusal(b"", Refusal("forbidden", "this was erased"))


def is_mentioned(board: BoardState, user: str) -> bool:
    """Whether the board holds anything of the user."""
    has_acted = any(binding.user == user for binding in board.actors.bindings.values())
    return has_acted or user in board.sources or board.access.mentions(user)


def sources_of(ids: Iterable[Id], board: BoardState, authorship: Authorship) -> Sources:
    """Whose words and names these entities hold, for a board that is given copies of them."""
    bindings, found = board.actors.bindings, defaultdict[str, set[str]](set)
    named = _users_by_name(board)
    for key, registers in without_texts(board.doc.part(ids)).fields.items():
        found_in = ((id, w) for id, held in registers.items() for w in wordings_in(key, held, live))
        for id, (slot, (_, actor, counter, value)) in found_in:
            for text in board.schema.field_at(board.doc.kind_of(id), key).words(value):
                digest, author = digest_of(text), authorship.author_of(id, slot, actor, counter)
                users = {bindings[author].user}
                if users == {NOBODY}:  # It is a copy already.
                    users = {user for user, held in board.sources.items() if digest in held}
                if text in named and _names_a_person(board, id, key):
                    users.add(named[text])
                for user in users:
                    found[user].add(digest)
    return {user: tuple(sorted(held)) for user, held in sorted(found.items())}


def _names_a_person(board: BoardState, id: Id, lasting_key: str) -> bool:
    """Whether this is the `assignee` of a built-in type, under whatever name it has by now."""
    assignee = Fields(board.former_types, board.doc, 0).lasting_key(id, "assignee")
    return lasting_key == assignee and board.settings.mode != "custom"


def _users_by_name(board: BoardState) -> dict[str, str]:
    """The user whom each id or name means on this board. A name that two users share means none."""
    users = defaultdict[str, set[str]](set)
    for binding in board.actors.bindings.values():
        users[binding.name].add(binding.user)
    named = {name: user for name, [user, *others] in users.items() if name and not others}
    ids = {*board.access.grants, *(user for known in users.values() for user in known)} - {NOBODY}
    return named | {user: user for user in ids}


class Eraser:
    def __init__(self, board: BoardState, user: str, log: Sequence[Record], proofs: bytes) -> None:
        """`board` is what the whole log adds up to."""
        self._board, self._user, self._log, self._proofs = board, user, log, proofs
        self._ban = board.access.ban_of(user) if board.access.is_shut_out(user) else None
        self._actors = {actor for actor, held in board.actors.bindings.items() if held.user == user}
        self._names = {name for name, meant in _users_by_name(board).items() if meant == user}
        self._carried = set(board.sources.get(user, ()))
        self._files = {upload.value for upload in board.uploads.values() if upload.user == user}
        self._authorship = Authorship(board).read(paced(log))
        self._fields = Fields(board.former_types, board.doc, 0)
        """Those of the entry that is being rewritten."""
        self._registers: dict[tuple[Id, str], Register] = {}
        """Each field that holds words, as the entries that are rewritten so far have left it."""
        self._items: set[tuple[Id, str, Any]] = set()
        """Each item that the user has typed into a set, in the entries rewritten so far."""

    def rewritten(self) -> list[Record]:
        records, altered = list[Record](), list[Id]()
        for record in paced(self._log):
            after, entry = records[-1].head if records else START, to_entry(record)
            self._fields = Fields(self._board.former_types, self._board.doc, record.seq)
            if entry.user == self._user:
                entry = entry._replace(user=NOBODY, name="", invite="")
            event = self._event(entry, after.hash, altered)
            if entry.user and event != entry.event and not isinstance(entry.event, LoggedRefusal):
                altered.append(entry.dot)
            new = to_record(entry._replace(event=event), after)._replace(summary=record.summary)
            # Every hash is made anew, so that the store refuses a snapshot that holds the user.
            records.append(new._replace(seq=record.seq))  # a `Base` may have any number
        return records

    def _event(self, entry: Entry, after_hash: bytes, altered: Sequence[Id]) -> Event:
        user, access = self._user, self._board.access
        match event := entry.event:
            case Created():
                return event._replace(sources=self._others(event.sources))
            case Accepted():
                delta = self._without_the_users_words(event.delta)
                # A wording that now stands in for the user's is brought back, as by an undo.
                return event if delta == event.delta else event._replace(delta=delta, undo=True)
            case LoggedRefusal() if actor_of(entry.dot) in self._actors:
                return event._replace(digest=_ERASED.digest, refusal=_ERASED.refusal)
            case LoggedRefusal():
                return event._replace(refusal=event.without_message())
            case Uploaded() if event.user == user:
                return _ERASED
            case commands.Grant() if event.user == user:
                return self._ban or _ERASED
            case Ban() if event == access.ban_of(user):
                return self._ban or _ERASED
            case commands.AddInvite() if event.keep:
                return event.model_copy(update={"keep": without(event.keep, user)})
            case CloseInvites():
                return event._replace(users=without(event.users, user))
            case Base():
                return event._replace(snapshot=self._snapshot(event.snapshot))
            case Erased():
                return event._replace(after_hash=after_hash)
            case Forget():
                unseen = self._board.hidden.intersection(self._board.hidden_of(user))
                covers = self._covers(unseen)
                return Erased(
                    after_hash, tuple(sorted(unseen)), covers, tuple(altered), self._proofs
                )
        return event

    def _snapshot(self, data: bytes) -> bytes:
        board = decode_snapshot(data)
        bindings, lamport = board.actors.bindings, board.doc.lamport
        for actor in self._actors & bindings.keys():
            bindings[actor] = bindings[actor]._replace(user=NOBODY, name="")
        board.access.erase(self._user, stays_out=bool(self._ban))
        board.sources = dict(self._others(board.sources))
        board.uploads = {id: one for id, one in board.uploads.items() if one.user != self._user}
        board.members.pop(self._user, None)
        board.doc = Doc(self._without_the_users_words(board.doc.state), board.schema)
        board.doc.lamport = lamport
        return encode_snapshot(board)

    def _others(self, sources: Sources) -> Sources:
        return {user: digests for user, digests in sources.items() if user != self._user}

    def _without_the_users_words(self, state: State) -> State:
        fields = {
            key: {id: self._rewritten(id, key, held) for id, held in paced(by_id.items())}
            for key, by_id in state.fields.items()
        }
        return state._replace(fields=fields)

    def _rewritten(self, id: Id, key: str, held: Any) -> Any:
        """A wording of the user's gives way to the one that showed before, or else to a blank."""
        field, lasting_key = self._fields.field(id, key), self._fields.lasting_key(id, key)
        if field.type.holds_users:
            cleared = field.type.without_user
            return tuple((*e[:3], cleared(e[3], self._user)) for e in held[0]), held[1]
        if has_contributions(key) and field.type.holds_words:
            return self._without_the_users_items(id, key, held)
        if not (field.takes_writes and field.type.holds_words):
            return field.redact(held, self._actors)
        before, entries = self._registers.get((id, lasting_key), EMPTY), []
        for entry in held[0]:
            if self._fields.has_lost_its_words(id, key, entry[3]):
                pass
            elif self._is_the_users(id, key, entry) and before[0]:
                entry = *entry[:3], before[0][0][3]
            elif self._is_the_users(id, key, entry) or self._names_the_user(id, key, entry):
                [entry], _ = field.redact(((entry,), ()), {entry[1]})
            entries.append(entry)
        rewritten = tuple(entries), held[1]
        self._registers[id, lasting_key] = absorb(before, rewritten)
        return rewritten

    def _without_the_users_items(self, id: Id, key: str, held: Register) -> Register:
        """The items that the user typed just go, also from the removals that repeat them."""
        entries, lasting_key = [], self._fields.lasting_key(id, key)
        for entry in held[0]:
            changes = list(item_changes(entry[3]))
            for slot, added in wordings_in(lasting_key, ((entry,), ())):
                if self._is_the_users(id, key, added, slot):
                    _, item, removes = changes[at := int(slot.partition("/")[2])]
                    changes[at] = True, None, removes
                    self._items.add((id, lasting_key, item))
            for at, (adds, item, removes) in enumerate(changes):
                is_theirs = item in self._files or (id, lasting_key, item) in self._items
                if not adds and (is_theirs or entry[1] in self._actors):
                    changes[at] = False, None, removes
            entries.append((*entry[:3], tuple(changes)))
        return tuple(entries), held[1]

    def _is_the_users(self, id: Id, key: str, entry: Written, slot: str = "") -> bool:
        _, actor, counter, value = entry
        words = self._fields.field(id, key).words(value)
        if not self._files.isdisjoint(words):
            return True
        slot = slot or self._fields.lasting_key(id, key)
        author = self._authorship.author_of(id, slot, actor, counter)
        if author in self._actors or not self._carried:
            return bool(words) and author in self._actors
        is_copy = self._board.actors.bindings[author].user == NOBODY
        return is_copy and not self._carried.isdisjoint(map(digest_of, words))

    def _names_the_user(self, id: Id, key: str, entry: Written) -> bool:
        if self._fields.field(id, key).type.holds_users:
            return bool(entry[3] == self._user)
        lasting_key = self._fields.lasting_key(id, key)
        return entry[3] in self._names and _names_a_person(self._board, id, lasting_key)

    def _covers(self, unseen: set[Id]) -> State:
        """A delta that removes each of the user's variants that stands beside another user's."""
        fields = dict[str, dict[Id, Register]]()
        for key, registers in without_texts(self._board.doc.state).fields.items():
            for id, (entries, _) in () if has_contributions(key) else paced(registers.items()):
                gone = [
                    entry[1:3]
                    for entry in entries
                    if self._is_the_users(id, key, entry) or self._names_the_user(id, key, entry)
                ]
                if 0 < len(gone) < len(entries) and id not in unseen:
                    fields.setdefault(key, {})[id] = (), tuple(sorted(gone))
        return State(fields=fields)
