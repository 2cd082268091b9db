"""Makes the deltas that a caller's client would have made, on the server's own copy of the board.

The dots come from the idempotency key and the board's secret. So a retry has the same dots as the
first try, in any process, and the log answers it as it answers a client's resend.
"""

import hashlib
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any

from ..crdt import ops
from ..crdt.dots import Clock, Id
from ..crdt.engine import Engine
from ..crdt.errors import InvalidOperation
from ..crdt.operation import check_limits
from ..crdt.performing import perform
from ..crdt.replacing import replacing_only
from ..crdt.state import State, only, subjects_of
from ..protocol.packing import pack
from ..sync.ledger import Ledger
from ..sync.peer import Claim
from ..sync.submission import UNKNOWN, Submission, read_submission, refusal_for
from ..sync.voices import voice_of
from .posted import Posted, Spot, Wish


def submissions_for(
    user: str, posted: Posted, key: str | None, ledger: Ledger
) -> tuple[Claim, list[Submission]]:
    """Each operation is made on the result of those before it. The ledger is left as it was."""
    claim, dots = _dots(ledger.secret, user, posted, key)
    submissions = []
    with _as_seen_by(user, ledger) as engine:
        for wish, (actor, counter) in zip(posted.operations, dots, strict=True):
            clock, binding = engine.clock(actor, counter), ledger.actors.bindings.get(actor)
            if binding and counter <= binding.counter:  # A retry: the log already has the answer.
                submissions.append(Submission(clock.dot, UNKNOWN))
                continue
            try:
                delta = _delta(wish, engine, clock)
            except InvalidOperation as error:
                submissions.append(Submission(clock.dot, refusal_for(error)))
            else:
                submissions.append(
                    read_submission({"type": "op", "dot": clock.dot, "delta": delta})
                )
                engine.join(delta)
    return claim, submissions


@contextmanager
def _as_seen_by(user: str, ledger: Ledger) -> Iterator[Engine]:
    """Lend an engine that holds what this user may see. What is joined to it is undone after.

    If the user may see everything, this is the ledger's own engine. Otherwise it is the public
    engine with the user's secrets joined in, so the board is not copied for each request.

    Whatever is joined to it is taken back at the end.
    """
    own = ledger.secrets_of(user)
    sees_all = len(own) == len(ledger.hidden) + len(ledger.sealed)
    engine = ledger.engine if sees_all else ledger.public()
    engine.checkpoint()
    try:
        if not sees_all:
            engine.join(ledger.engine.part(own))
        yield engine
    finally:
        engine.roll_back()


def _dots(
    secret: bytes, user: str, posted: Posted, key: str | None
) -> tuple[Claim, list[tuple[str, int]]]:
    """The request's claim, and the actor and counter of each of its operations.

    Each voice (see `sync/voices.py`) gets an actor. The first actor's counters start at a hash of
    the body, so the log shows whether a key is used again with another body.
    """
    request = user, secrets.token_bytes(16) if key is None else key

    def digest(*parts: object) -> bytes:
        return hashlib.blake2s(pack((*request, *parts)), key=secret).digest()

    first = 1 if key is None else 1 + int.from_bytes(digest(posted.content)[:6])
    voices = dict.fromkeys(voice_of(wish.params) for wish in posted.operations)
    actors = {v: urlsafe_b64encode(digest(at)[:9]).decode() for at, v in enumerate(voices)}
    leading, dots = next(iter(actors.values())), []
    counters = dict.fromkeys(actors.values(), 1) | {leading: first}
    for params, _ in posted.operations:
        actor, inserted = actors[voice_of(params)], getattr(params, "insert", "")
        dots.append((actor, counters[actor]))
        counters[actor] += max(len(inserted), 1) if isinstance(inserted, str) else 1
    return Claim(leading, range(first, counters[leading])), dots


def _delta(wish: Wish, engine: Engine, clock: Clock) -> State:
    def placed(value: Any) -> Any:
        if isinstance(value, Spot):
            return engine.place(*value, clock)
        if isinstance(value, dict):
            return {name: placed(held) for name, held in value.items()}
        if isinstance(value, list):
            return list(map(placed, value))
        if isinstance(value, ops.Params):
            return replace(value, **{f.name: placed(getattr(value, f.name)) for f in fields(value)})
        return value

    state = engine.state
    delta = perform(state, placed(wish.params), clock)
    written: dict[str, dict[Id, Any]] = {}
    for id in subjects_of(delta):
        part = replacing_only(wish.replacing.get(id, ()), only(delta, [id]), state, engine.schema)
        for name, held in part.fields.items():
            written.setdefault(name, {}).update(held)
    return check_limits(delta._replace(fields=written))
