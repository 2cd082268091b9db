"""Each form of versions 1 and 2 still decodes. Release 0.2 wrote the file beside this one."""

import json
from pathlib import Path

import pytest

from dotboard.crdt import Replica, compact
from dotboard.protocol import ProtocolError, apply_encoded, decode_state, encode_state
from dotboard.protocol.packing import pack, seal

OLD = json.loads(Path(__file__).with_name("states_of_0.2.json").read_text())


def with_removals_for_good(entities, fields, *votes):
    for texts in [table for key, table in fields.items() if key[0] == "~"]:
        for id, (runs, removed, marks) in texts.items():
            texts[id] = [runs, [[*ids, 1, ""] for ids in removed], marks, []]
    return [entities, fields, *votes]


@pytest.mark.parametrize("name", OLD)
def test_an_old_state_is_read_whole_and_written_in_the_newest_version(name):
    data, replica = bytes.fromhex(OLD[name]["bytes"]), Replica("cy")

    state = decode_state(data)
    apply_encoded(replica, data)

    assert data[2] in (1, 2)
    assert json.loads(json.dumps(state)) == with_removals_for_good(*OLD[name]["state"])
    assert replica.state == compact(state)
    assert encode_state(state)[:3] == b"dB\x03"


@pytest.mark.parametrize("row", [("vote", "ann:1", 7), ("sticker", 0, "ann", 1, "", None, ""), 7])
def test_an_old_state_is_checked_as_a_new_one_is(row):
    with pytest.raises(ProtocolError):
        decode_state(seal(b"dB\x01", pack(row)))
