"""Takes one user out of a log, and leaves everybody else's entries where they are.

The user's operations stay, since others have built on them, but with every text blank and with no
user. So do their votes.
"""

from collections.abc import Iterable, Iterator, Sequence

from ..crdt.dots import Id, actor_of
from ..crdt.engine import Engine
from ..crdt.fugue.value import is_text, without
from ..crdt.register import Entry as Written
from ..crdt.register import Register
from ..crdt.state import State, without_texts
from ..pacing import paced
from ..protocol import commands
from ..schema.shapes import Plain, Text, Value
from .actors import Binding
from .identity import NOBODY
from .ledger import Ledger
from .log import (
    START,
    Accepted,
    Base,
    Entry,
    Erased,
    Event,
    Forget,
    LoggedRefusal,
    Record,
    to_entry,
    to_record,
)
from .permissions import Refusal
from .snapshot import decode_snapshot, encode_snapshot

_NOTHING = LoggedRefusal(b"", Refusal("forbidden", "this was erased"))


class Eraser:
    def __init__(self, ledger: Ledger, user: str) -> None:
        """`ledger` is the board as it stands."""
        self._ledger, self._user = ledger, user
        bindings = ledger.actors.bindings
        self._actors = {actor for actor, held in bindings.items() if held.user == user}
        names = {bindings[actor].name for actor in self._actors}
        shared = {held.name for held in bindings.values() if held.user != user}
        self._names = {user, *(names - shared)} - {""}
        """A value that is just one of these goes too, whoever wrote it, such as an assignee."""

    def is_mentioned(self, log: Iterable[Record]) -> bool:
        """Whether the board holds anything of the user, if only as a former assignee."""
        if self._actors or self._user in self._ledger.grants:
            return True
        return any(self._blank(state) != state for state in self._states_to_search(log))

    def _states_to_search(self, log: Iterable[Record]) -> Iterator[State]:
        """Few records hold the id's bytes. The first one has no dot, and may be compressed."""
        id = self._user.encode()
        for record in paced(log):
            event = to_entry(record).event if id in record.body or not record.dot else None
            if isinstance(event, Accepted):
                yield event.delta
            elif isinstance(event, Base):
                yield decode_snapshot(event.snapshot).engine.state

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
                unseen = self._ledger.hidden.intersection(self._ledger.secrets_of(self._user))
                covers = self._covers(unseen)
                return Erased(after_hash, tuple(sorted(unseen)), covers, tuple(altered))
        return event

    def _snapshot(self, data: bytes) -> bytes:
        ledger = decode_snapshot(data)
        bindings, lamport = ledger.actors.bindings, ledger.engine.lamport
        for actor in self._actors & bindings.keys():
            bindings[actor] = Binding(NOBODY, "", bindings[actor].counter)
        ledger.grants.pop(self._user, None)
        ledger.members.pop(self._user, None)
        ledger.engine = Engine(self._blank(ledger.engine.state), ledger.schema)
        ledger.engine.lamport = lamport
        return encode_snapshot(ledger)

    def _blank(self, state: State) -> State:
        fields = {
            name: {
                id: without(held, self._actors) if is_text(name) else self._register(id, name, held)
                for id, held in paced(registers.items())
            }
            for name, registers in state.fields.items()
        }
        return state._replace(fields=fields)

    def _register(self, id: Id, name: str, register: Register) -> Register:
        kind = self._ledger.schema.kinds.get(self._ledger.engine.kind_of(id) or "")
        field = kind and kind.field(name)
        if field and not isinstance(field.shape, Text | Plain):
            return register
        blank = None if field and field.default is None else ""
        entries = [(*entry[:3], blank) if self._goes(entry) else entry for entry in register[0]]
        return tuple(entries), register[1]

    def _goes(self, entry: Written) -> bool:
        value: Value = entry[3]
        texts = [
            item for item in (value if isinstance(value, tuple) else [value]) if type(item) is str
        ]
        return bool(texts) and (entry[1] in self._actors or not self._names.isdisjoint(texts))

    def _covers(self, unseen: set[Id]) -> State:
        """A blank must not stand beside another user's text as if it were a wording."""
        engine, fields = self._ledger.engine, dict[str, dict[Id, Register]]()
        for name, registers in without_texts(engine.state).fields.items():
            for id, register in paced(registers.items()):
                blanked = self._register(id, name, register)[0]
                gone = [
                    old[1:3] for old, new in zip(register[0], blanked, strict=True) if old != new
                ]
                if 0 < len(gone) < len(blanked) and id not in unseen:
                    fields.setdefault(name, {})[id] = (), tuple(sorted(gone))
        return State(fields=fields)
