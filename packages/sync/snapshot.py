"""A ledger as bytes, so that a board opens without replaying its whole log."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ..crdt.dots import actor_of
from ..crdt.engine import Engine
from ..pacing import paced
from ..protocol.packing import pack, seal, unpack, unseal
from ..protocol.settings import Role, Settings
from ..protocol.state_codec import decode_state, encode_state
from .actors import Binding
from .ledger import Ledger
from .log import Base, Forget, Head, Record, check_link, stored_schema, to_entry
from .permissions import Refusal

_HEADER = b"dBS\x02"
_OLD_HEADER = b"dBS\x01"  # release 0.1 wrote this one
_AS_THEY_ARE = (
    "secret",
    "created_ms",
    "metadata",
    "sources",
    "phase",
    "timer_ends_ms",
    "archived",
    "deleted",
    "is_resetting",
    "timer_paused_ms",
    "current",
    "members",
    "invites",
    "grants",
    "trails",
    "has_trails",
    "refusals",
    "resumable_seq",
    "first_seq",
    "rewritten_seq",
)
_SETS = ("hidden", "attached", "sealed")


def encode_snapshot(ledger: Ledger) -> bytes:
    actors = ledger.actors
    parts = {name: getattr(ledger, name) for name in _AS_THEY_ARE}
    parts |= {name: sorted(getattr(ledger, name)) for name in _SETS}
    parts |= {
        "head": ledger.head,
        "settings": ledger.settings.model_dump(),
        "schema": ledger.stored_schema and ledger.stored_schema.data,
        "forgetting": ledger.forgetting,
        "actors": actors.bindings,
        "makers": sorted(set[str]().union(*actors.makers.values())),
        "authors": sorted(actors.authors),
        "forgotten": (actors.forgotten_counters, actors.forgotten_gaps, actors.old_answers),
        "lamport": ledger.engine.lamport,
        "state": encode_state(ledger.engine.state),
    }
    return seal(_HEADER, pack(parts))


def _parts_of(data: bytes) -> Any:
    header = _OLD_HEADER if data[:4] == _OLD_HEADER else _HEADER
    return unpack(unseal(header, data, "a board's snapshot"))


def access_in(data: bytes) -> tuple[Head, dict[str, Role], dict[str, Role | None]]:
    """A snapshot's head, invites and grants. Its state is not decoded."""
    parts = _parts_of(data)
    return Head(*parts["head"]), parts["invites"], parts["grants"]


def decode_snapshot(data: bytes) -> Ledger:
    parts = _parts_of(data)
    ledger = Ledger()
    ledger.has_trails = False
    for name in parts.keys() & _AS_THEY_ARE:
        setattr(ledger, name, parts[name])
    for name in parts.keys() & _SETS:
        setattr(ledger, name, set(parts[name]))
    ledger.head = Head(*parts["head"])
    ledger.resumable_seq = parts.get("resumable_seq", ledger.head.seq)
    ledger.settings = Settings(**parts["settings"])
    ledger.forgetting = Forget(*parts["forgetting"]) if parts.get("forgetting") else None
    ledger.engine = Engine(decode_state(parts["state"]))
    ledger.engine.lamport = parts["lamport"]
    ledger.adopt(stored_schema(parts["schema"]) if parts.get("schema") else None)

    actors = ledger.actors
    actors.bindings = {
        actor: Binding(*binding) for actor, binding in paced(parts["actors"].items())
    }
    actors.authors = set(parts.get("authors", parts.get("writers")))
    for actor in parts.get("makers", actors.bindings):
        actors.makers.setdefault(actors.bindings[actor].user, set()).add(actor)
    actors.forgotten_counters, actors.forgotten_gaps, answers = parts.get("forgotten", ({}, {}, {}))
    actors.old_answers = {dot: refusal and Refusal(*refusal) for dot, refusal in answers.items()}
    ledger.votes_cast = Counter(actors.bindings[actor_of(v)].user for v in ledger.engine.votes)
    return ledger


def replay(records: Iterable[Record], ledger: Ledger | None = None) -> Ledger:
    """Fold a log from its start, or on from `ledger`. Each record must be the chain's next link."""
    ledger = ledger or Ledger()
    for record in paced(records):
        check_link(record, ledger.head)
        entry = to_entry(record)
        if isinstance(entry.event, Base):
            ledger = decode_snapshot(entry.event.snapshot)
            ledger.head = record.head  # an erasure since then has given it another hash
        else:
            ledger.apply(entry, record.head)
    return ledger
