import pytest
from hypothesis import given

from dotboard.crdt import Replica, ops
from dotboard.crdt.state import ids_in, only
from dotboard.protocol.errors import ProtocolError
from dotboard.protocol.frames import Parcel, decode_client_frame, decode_frame
from dotboard.protocol.packing import pack
from dotboard.testing.history import histories
from tests.properties import arbitrary
from tests.properties.budget import budget

CURSOR = {"type": "cursor", "resume": (7, "0123456789abcdef")}


def test_an_edit_of_ones_own_sticker_names_its_actor_once():
    ann = Replica("ann")
    edit = ann.do(ops.EditText(ann.do(ops.CreateAction("Cache the build")).id, "Cache the tests"))

    [frame] = Parcel([{"type": "delta", "delta": edit.delta}, CURSOR]).frames(True, compact=True)

    assert frame == '[["text",1,2,"ann",2,"Cache the tests",[]],[7,"0123456789abcdef"]]'


@budget(30)
@given(histories(), arbitrary.states)
def test_a_compact_frame_reads_as_the_plain_one(history, state):
    for delta in [*history.deltas, state, *(only(state, [id]) for id in ids_in(state))]:
        parcel = Parcel([{"type": "delta", "delta": delta}, CURSOR, {"type": "ack", "dot": "a:1"}])
        for text in (False, True):
            [plain], [compact] = parcel.frames(text), parcel.frames(text, compact=True)
            assert decode_frame(compact) == decode_client_frame(plain)


@pytest.mark.parametrize("array", [[], [1], ["text", [], 2, "ann", 2, "x", []], [1, 2, 3]])
def test_any_other_array_is_refused(array):
    with pytest.raises(ProtocolError, match="a cursor or one write"):
        decode_frame(pack([array]))
