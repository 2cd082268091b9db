"""`decode_state`. An input is a body, which is sealed and compressed here to get past those."""

from contextlib import suppress
from itertools import product, starmap
from typing import Any

import msgpack

from dotboard.crdt import Replica, State, compact, materialize, merge, ops
from dotboard.crdt.fugue.value import is_text
from dotboard.crdt.state import without_texts
from dotboard.protocol import ProtocolError, decode_state, encode_state
from dotboard.protocol.columnar import to_columns
from dotboard.protocol.packing import pack, seal
from dotboard.protocol.rows import to_row
from dotboard.protocol.state_codec import _COLUMNAR, _HEADER, _OLD_HEADERS, _compress, canonical
from dotboard.protocol.text_columns import to_text_columns
from dotboard.schema import RETRO
from tests.crdt import planner
from tests.crdt.samples import SAMPLES, SPLICES, STICKER, opened


def seeds() -> list[Any]:
    ann = opened()
    bob = Replica("bob", ann.state)
    deltas = [bob.do(params).delta for params in [*SAMPLES, *SPLICES]]
    ann.do(ops.EditText(STICKER, "Deploys are flaky"))
    states = [State(), opened().state, planner.opened().state, merge(ann.state, bob.state), *deltas]
    states = list(map(canonical, states))
    forms = [*states, *map(_as_columns, states), *filter(None, map(to_row, deltas))]
    return [msgpack.unpackb(pack(form)) for form in forms]


def _as_columns(state: State) -> object:
    texts = {key: held for key, held in state.fields.items() if is_text(key)}
    return to_columns(without_texts(state)), to_text_columns(texts)


def check(body: bytes) -> None:
    compressed = _compress([body])
    at = sum(body) % len(compressed)
    damaged = compressed[:at] + body[-1:] + compressed[at + 1 :]
    forms = body, _COLUMNAR + compressed, _COLUMNAR + damaged
    for data in (body, *starmap(seal, product((_HEADER, *_OLD_HEADERS), forms))):
        state = None
        with suppress(ProtocolError):
            state = decode_state(data)
        if state is not None:
            _use(state)


def _use(state: State) -> None:
    """Whatever is let in must be safe to work with."""
    assert decode_state(encode_state(state)) == state
    assert merge(state, state) == state
    for schema in (RETRO, planner.PLANNER):
        view = materialize(state, schema=schema)
        assert materialize(compact(state), schema=schema) == view
        assert Replica("cy", state, schema=schema).view() == view
