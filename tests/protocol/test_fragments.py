import pytest

from dotboard.protocol.frames import FrameReader, Parcel
from dotboard.protocol.limits import MAX_SERVER_FRAME_BYTES


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("character", ["a", '"', "\x01", "😀"])
def test_a_huge_message_is_sent_in_small_frames_and_read_whole(text, character):
    messages = ({"type": "done", "id": 1}, {"type": "item", "id": 2, "item": character * 600_000})
    frames, reader = Parcel(messages).frames(text), FrameReader()

    sizes = [len(frame.encode() if text else frame) for frame in frames]

    assert max(sizes) <= MAX_SERVER_FRAME_BYTES
    assert tuple(message for frame in frames for message in reader.read(frame)) == messages
