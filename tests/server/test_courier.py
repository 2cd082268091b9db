import asyncio

import pytest

from dotboard.protocol.frames import Parcel, decode_frame
from dotboard.protocol.server_messages import closing
from dotboard.server import Limits
from dotboard.server.courier import Courier
from dotboard.server.send_queue import Outlet
from tests.live import until


class Line:
    """A connection whose sends wait while it is not `open`."""

    def __init__(self, courier, error=None):
        self.outlet, self.open, self.error = Outlet(False, Limits()), asyncio.Event(), error
        self.got, self.tasks = [], set()
        self.open.set()
        self.pouring = asyncio.create_task(self.outlet.pour(self.send, courier))

    async def send(self, frame):
        self.tasks.add(asyncio.current_task())
        await self.open.wait()
        if self.error:
            raise self.error
        self.got += [message.get("id") for message in decode_frame(frame)]


@pytest.fixture
async def lines():
    courier = Courier()
    made = [Line(courier) for _ in range(3)]
    await asyncio.sleep(0)
    yield made
    for line in made:
        line.pouring.cancel()


def broadcast(lines, id):
    for line in lines:
        line.outlet.put(Parcel([{"type": "done", "id": id}]))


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

    slow.pouring.cancel()
    broadcast(lines, 2)

    await until(lambda: all(task.cancelled() for task in slow.tasks))
    await until(lambda: all(line.got == [1, 2] for line in others))


async def test_a_failed_send_and_a_last_word_each_end_their_own_connection(lines):
    broken, closed, healthy = lines
    broken.error = ConnectionError("gone")
    broadcast(lines, 1)
    closed.outlet.close(closing("revoked", "goodbye"))

    with pytest.raises(ConnectionError, match="gone"):
        await broken.pouring
    await closed.pouring
    assert (closed.got, healthy.got, healthy.pouring.done()) == ([1, None], [1], False)
