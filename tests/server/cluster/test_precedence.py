import asyncio
import threading
from itertools import count

from dotboard.crdt import ops
from dotboard.protocol.packing import unpack
from dotboard.server import BoardServer, Identity
from dotboard.store.memory import MemoryStore
from dotboard.sync.log.entries import to_entry
from tests.live import until
from tests.server.stores import two_servers

ANN, BOB = Identity("ann-id"), Identity("bob-id")


async def test_a_process_that_always_comes_second_is_let_through():
    class Unfair(MemoryStore):
        """While Ann's commits keep coming, each of Bob's is too late."""

        def append(self, board, after, records):
            if to_entry(records[-1]).user == BOB.user:
                with moved:
                    moved.wait_for(lambda: self.heads([board])[board] != after, 0.3)
            with moved:
                moved.notify_all()
                return super().append(board, after, records)

    moved = threading.Condition()
    async with two_servers(Unfair()) as (one, other):
        await one.create_board("Ideas", id="b", mode="open")
        async with one.open("b", ANN) as ann, other.open("b", BOB) as bob:

            async def without_pause():
                for n in count():
                    ann.do(ops.CreateAction(f"Action {n}"))
                    await ann.synced()

            typing = asyncio.create_task(without_pause())
            made = bob.do(ops.CreateAction("Let me speak")).id
            await until(lambda: made in ann.view().actions)
            typing.cancel()

            assert [s for s in one._source.news(0).signals if unpack(s)[1] == "waiting"]


async def test_a_process_that_plans_a_restore_asks_the_others_to_wait_before_it_has_lost():
    def has_asked():
        return any(unpack(signal)[1] == "waiting" for signal in store.news(0).signals)

    async with BoardServer(store := MemoryStore()) as boards:
        await boards.create_board("Ideas", id="b", mode="open")

        await boards.restore("b", at=1)

        await until(has_asked)
