"""Takes one user out of a log, and leaves everybody else's entries where they are.

The user's operations stay, since others have built on them, but with every text blank and with no
user. The user's votes stay too, with no user.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...crdt.doc import Doc
from ...crdt.dots import Id, actor_of
from ...crdt.register import Register, live
from ...crdt.state import State, without_texts
from ...pacing import paced
from ...protocol import commands
from ..policy.identity import NOBODY, digest_of
from ..refusal import Refusal
from .actors import Binding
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
    to_entry,
    to_record,
)
from .snapshot import decode_snapshot, encode_snapshot

_NOTHING = LoggedRefusal(b"", Refusal("forbidden", "this was erased"))


def sources_of(ids: Iterable[Id], board: BoardState) -> Sources:
    """Whose texts and names these entities hold, for a board that is given copies of them."""
    bindings, found = board.actors.bindings, defaultdict[str, set[str]](set)
    named = defaultdict[str, set[str]](set)
    for user, name, _ in bindings.values():
        named[name].add(user)
    for key, registers in without_texts(board.doc.part(ids)).fields.items():
        entries = ((id, entry) for id, held in registers.items() for entry in live(held))
        for id, (_, actor, _, value) in entries:
            for text in board.schema.field_at(board.doc.kind_of(id), key).words(value):
                digest, namesakes = digest_of(text), named.get(text, set())
                earlier = [user for user, held in board.sources.items() if digest in held]
                for user in {
                    bindings[actor].user,
                    *earlier,
                    *(namesakes if len(namesakes) == 1 else ()),
                }:
                    found[user].add(digest)
    return {user: tuple(sorted(held)) for user, held in sorted(found.items()) if user != NOBODY}


class Eraser:
    def __init__(self, board: BoardState, user: str) -> None:
        """`board` is the board as it stands."""
        self._board, self._user = board, user
        bindings = board.actors.bindings
        self._actors = {actor for actor, held in bindings.items() if held.user == user}
        names = {bindings[actor].name for actor in self._actors}
        shared = {held.name for held in bindings.values() if held.user != user}
        self._names = {user, *(names - shared)} - {""}
        """The user's id and names. A label that equals one, such as an assignee, is erased too."""
        self._carried = set(board.sources.get(user, ()))

    def is_mentioned(self, log: Iterable[Record]) -> bool:
        """Whether the board holds anything of the user, if only as a former assignee."""
        if self._actors or self._carried or self._user in self._board.access.grants:
            return True
        return any(self._blank(state) != state for state in self._states_to_search(log))

    def _states_to_search(self, log: Iterable[Record]) -> Iterator[State]:
        """Decode only records that contain the id, and the first, which may be compressed."""
        id = self._user.encode()
        for record in paced(log):
            event = to_entry(record).event if id in record.body or not record.dot else None
            if isinstance(event, Accepted):
                yield event.delta
            elif isinstance(event, Base):
                yield decode_snapshot(event.snapshot).doc.state

    def rewritten(self, log: Sequence[Record]) -> list[Record]:
        records, altered = list[Record](), list[Id]()
        for record in paced(log):
            after, entry = records[-1].head if records else START, to_entry(record)
            if entry.user == self._user:
                entry = entry._replace(user=NOBODY, name="")
            event = self._event(entry, after.hash, altered)
            if entry.user and event != entry.event and not isinstance(entry.event, LoggedRefusal):
                altered.append(entry.dot)
            new = to_record(entry._replace(event=event), after)._replace(summary=record.summary)
            # Every hash is made anew, so that the store refuses a snapshot that holds the user.
            records.append(new._replace(seq=record.seq))  # a `Base` may have any number
        return records

    def _event(self, entry: Entry, after_hash: bytes, altered: Sequence[Id]) -> Event:
        match event := entry.event:
            case Created():
                return event._replace(sources=self._others(event.sources))
            case Accepted():
                return event._replace(delta=self._blank(event.delta))
            case LoggedRefusal() if actor_of(entry.dot) in self._actors:
                return _NOTHING
            case LoggedRefusal():
                return event._replace(refusal=event.without_message())
            case commands.Grant(user=self._user):
                return _NOTHING
            case Base():
                return event._replace(snapshot=self._snapshot(event.snapshot))
            case Erased():
                return event._replace(after_hash=after_hash)
            case Forget():
                unseen = self._board.hidden.intersection(self._board.secrets_of(self._user))
                covers = self._covers(unseen)
                return Erased(after_hash, tuple(sorted(unseen)), covers, tuple(altered))
        return event

    def _snapshot(self, data: bytes) -> bytes:
        board = decode_snapshot(data)
        bindings, lamport = board.actors.bindings, board.doc.lamport
        for actor in self._actors & bindings.keys():
            bindings[actor] = Binding(NOBODY, "", bindings[actor].counter)
        board.access.grants.pop(self._user, None)
        board.sources = self._others(board.sources)
        board.members.pop(self._user, None)
        board.doc = Doc(self._blank(board.doc.state), board.schema)
        board.doc.lamport = lamport
        return encode_snapshot(board)

    def _others(self, sources: Sources) -> Sources:
        return {user: digests for user, digests in sources.items() if user != self._user}

    def _blank(self, state: State) -> State:
        fields = {
            key: {id: self._redacted(id, key, held) for id, held in paced(by_id.items())}
            for key, by_id in state.fields.items()
        }
        return state._replace(fields=fields)

    def _redacted(self, id: Id, key: str, held: Any) -> Any:
        field = self._board.schema.field_at(self._board.doc.kind_of(id), key)

        def is_the_users(actor: str, words: list[str]) -> bool:
            # An optional text, such as an assignee, is a label. Others hold people's own words.
            if field.default is None and not self._names.isdisjoint(words):
                return True
            is_copy = self._carried and self._board.actors.bindings[actor].user == NOBODY
            return bool(is_copy) and not self._carried.isdisjoint(map(digest_of, words))

        return field.redact(held, self._actors, is_the_users)

    def _covers(self, unseen: set[Id]) -> State:
        """A delta that removes each blanked variant that stands beside another user's text."""
        doc, fields = self._board.doc, dict[str, dict[Id, Register]]()
        for name, registers in without_texts(doc.state).fields.items():
            for id, register in paced(registers.items()):
                blanked = self._redacted(id, name, register)[0]
                gone = [
                    old[1:3] for old, new in zip(register[0], blanked, strict=True) if old != new
                ]
                if 0 < len(gone) < len(blanked) and id not in unseen:
                    fields.setdefault(name, {})[id] = (), tuple(sorted(gone))
        return State(fields=fields)
