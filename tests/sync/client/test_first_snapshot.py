from itertools import count

from dotboard.protocol import Settings
from dotboard.protocol.frames import encode_frames
from dotboard.sync.client.client import Client
from dotboard.sync.client.outbox import OutboxUpdate


def test_an_outbox_opens_that_was_saved_before_a_custom_boards_first_snapshot_had_ended():
    new_actor = map("actor{}".format, count()).__next__
    core = Client(new_actor, OutboxUpdate.empty())
    settings = Settings(mode="custom").model_dump()
    status = {"type": "status", "settings": settings, "phase": None, "timer_ends_ms": None}
    core.hello(None, None, "Ann")
    core.receive(encode_frames([{"type": "role", "role": "owner"}, status])[0])

    reopened = Client(new_actor, core.unsaved())

    assert reopened.metadata.settings.mode == "custom"
    assert not reopened.view().entities
