"""A ledger as bytes, so that a board opens without replaying its whole log."""

from collections import Counter

from ..crdt.dots import actor_of
from ..crdt.engine import Engine
from ..protocol.packing import pack, seal, unpack, unseal
from ..protocol.settings import Settings
from ..protocol.state_codec import decode_state, encode_state
from .ledger import Binding, Ledger
from .log import Head, stored_schema

_HEADER = b"dBS\x02"
_FIRST_HEADER = b"dBS\x01"  # it had no `schema` and no `attached`
_AS_THEY_ARE = ("secret", "phase", "timer_ends_ms", "deleted", "invites", "grants")
_SETS = ("hidden", "attached", "writers")


def encode_snapshot(ledger: Ledger) -> bytes:
    parts = {name: getattr(ledger, name) for name in _AS_THEY_ARE}
    parts |= {name: sorted(getattr(ledger, name)) for name in _SETS}
    parts |= {
        "head": ledger.head,
        "settings": ledger.settings.model_dump(),
        "schema": ledger.stored_schema and ledger.stored_schema.data,
        "actors": ledger.actors,
        "lamport": ledger.engine.lamport,
        "state": encode_state(ledger.engine.state),
    }
    return seal(_HEADER, pack(parts))


def decode_snapshot(data: bytes) -> Ledger:
    header = _FIRST_HEADER if data[:4] == _FIRST_HEADER else _HEADER
    parts = unpack(unseal(header, data, "a board's snapshot"))
    ledger = Ledger()
    for name in _AS_THEY_ARE:
        setattr(ledger, name, parts[name])
    for name in _SETS:
        setattr(ledger, name, set(parts.get(name, ())))
    ledger.head = Head(*parts["head"])
    ledger.settings = Settings(**parts["settings"])
    ledger.actors = {actor: Binding(*binding) for actor, binding in parts["actors"].items()}
    ledger.engine = Engine(decode_state(parts["state"]))
    ledger.engine.lamport = parts["lamport"]
    ledger.adopt(stored_schema(parts["schema"]) if parts.get("schema") else None)
    ledger.votes_cast = Counter(ledger.actors[actor_of(vote)].user for vote in ledger.engine.votes)
    return ledger
