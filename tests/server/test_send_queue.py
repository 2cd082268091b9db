import asyncio

import pytest

from dotboard.protocol.frames import Parcel, decode_frame
from dotboard.protocol.server_messages import closing
from dotboard.server import Limits
from dotboard.server.heartbeat import Heartbeat
from dotboard.server.scheduler import Scheduler
from dotboard.server.send_queue import Sender, SendQueue
from tests.live import until


class Line:
    """A connection whose sends wait while it is not `open`."""

    def __init__(self, sender, write=None, heartbeat=None, **limits):
        self.open, self.ended, self.error = asyncio.Event(), asyncio.Event(), None
        self.got, self.tasks = [], set()
        self.open.set()
        budget, limits = Scheduler().of("b"), Limits(**limits)
        self.queue = SendQueue(
            self.send, (False, False), self.ended.set, sender, budget, limits, heartbeat, write
        )

    async def send(self, frame):
        self.tasks.add(asyncio.current_task())
        await self.open.wait()
        if self.error:
            raise self.error
        self.note(frame)

    def note(self, frame):
        self.got += [message.get("id") for message in decode_frame(frame)]


@pytest.fixture
async def sender():
    sender = Sender()
    yield sender
    sender.close()


@pytest.fixture
async def lines(sender):
    return [Line(sender) for _ in range(3)]


def broadcast(lines, id):
    for line in lines:
        line.queue.put(Parcel([{"type": "done", "id": id}]))


async def test_one_task_sends_to_all(lines):
    broadcast(lines, 1)

    await until(lambda: all(line.got == [1] for line in lines))
    assert len(set.union(*(line.tasks for line in lines))) == 1


async def test_a_send_that_waits_holds_up_nobody_and_keeps_its_order(lines):
    first, slow, last = lines
    slow.open.clear()
    for id in (1, 2, 3):
        broadcast(lines, id)
        await until(lambda id=id: first.got[-1:] == last.got[-1:] == [id])
    assert slow.got == []

    slow.open.set()

    await until(lambda: slow.got == [1, 2, 3])


async def test_a_connection_that_ends_takes_only_its_own_send_with_it(lines):
    slow, *others = lines
    slow.open.clear()
    broadcast(lines, 1)
    await until(lambda: slow.tasks)

    slow.queue.end()
    broadcast(lines, 2)

    await until(lambda: all(task.cancelled() for task in slow.tasks))
    await until(lambda: all(line.got == [1, 2] for line in others))


async def test_a_failed_send_and_a_closing_message_each_end_their_own_connection(lines):
    broken, closed, healthy = lines
    broken.error = ConnectionError("gone")
    broadcast(lines, 1)
    closed.queue.close(closing("revoked", "goodbye"))

    await broken.ended.wait()
    await closed.ended.wait()
    assert (broken.queue.error, closed.queue.error) == (broken.error, None)
    assert (closed.got, healthy.got, healthy.ended.is_set()) == ([1, None], [1], False)


async def test_a_client_that_does_not_read_is_dropped_by_size_or_by_time(sender):
    full, stuck = Line(sender, send_queue_bytes=100), Line(sender, send_timeout_s=1e-9)
    stuck.open.clear()

    for _ in range(3):
        full.queue.put(Parcel([{"text": "x" * 80}]))
    stuck.queue.put(Parcel([{}]))
    await until(lambda: stuck.queue.check_pace() or stuck.queue.is_dropped)

    for line in (full, stuck):
        assert (line.queue.is_dropped, line.ended.is_set()) == (True, True)
        assert line.queue.closing["retry"]


async def test_a_frame_is_written_at_once_unless_another_waits_before_it(sender):
    takes = [True, False, True]
    line = Line(sender, lambda frame: takes.pop(0) and not line.note(frame))

    for id in (1, 2, 3):
        broadcast([line], id)
    assert line.got == [1]

    await until(lambda: line.got == [1, 2, 3])
    line.queue.close(closing("revoked", "goodbye"))
    await line.ended.wait()
    assert line.got == [1, 2, 3, None]


@pytest.mark.parametrize("closes", [False, True])
async def test_a_client_is_pinged_before_anything_waits_for_its_pong(sender, closes):
    heartbeat, sent = Heartbeat(Limits(send_queue_bytes=1_000)), []
    line = Line(sender, lambda frame: not line.note(frame), heartbeat)
    line.note = lambda frame: sent.extend(decode_frame(frame))

    line.queue.put(Parcel([{"type": "done", "id": "x" * 1_000}]))
    if closes:
        line.queue.close(closing("revoked", "goodbye"))
    else:
        broadcast([line], 2)

    await until(lambda: len(sent) == 2, timeout_s=5)
    assert heartbeat.take_pong(Parcel([sent[1] | {"type": "pong"}]).frames()[0])
    await until(lambda: len(sent) == 3)
    assert [one["type"] for one in sent] == ["done", "ping", "closing" if closes else "done"]
