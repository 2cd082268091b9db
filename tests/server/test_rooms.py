import asyncio
import json
import threading
from itertools import count

import pytest
from websockets.asyncio.client import connect as dial

from dotboard.client import Disconnected, connect
from dotboard.crdt import Replica, ops
from dotboard.protocol.frames import Parcel
from dotboard.server import BoardServer, Identity, Limits, throttle
from dotboard.server import maintenance as upkeep
from dotboard.server.courier import Courier
from dotboard.server.send_queue import Outlet
from dotboard.store import StoreError
from dotboard.store.memory import MemoryStore
from tests.live import serving, until

ANN, BOB = Identity("ann"), Identity("bob")


class TrickyStore(MemoryStore):
    """It counts loads, and can hold a snapshot's saving or refuse appends and deletes."""

    def __init__(self):
        super().__init__()
        self.loads, self.refusals, self.refusing = 0, 0, False
        self.undeletable = False
        self.saving, self.may_save = threading.Event(), threading.Event()
        self.may_save.set()

    def load_snapshot(self, board):
        self.loads += 1
        return super().load_snapshot(board)

    def save_snapshot(self, *args):
        self.saving.set()
        self.may_save.wait(30)
        super().save_snapshot(*args)

    def append(self, *args):
        if self.refusing:
            self.refusals += 1
            raise StoreError("the disk is full")
        return super().append(*args)

    def delete(self, board):
        if self.undeletable:
            self.refusals += 1
            raise StoreError("the database is locked")
        super().delete(board)


@pytest.fixture
def store():
    return TrickyStore()


@pytest.fixture
async def boards(store):
    async with BoardServer(store, limits=Limits(idle_s=0)) as boards:
        await boards.create_board("Ideas", id="b", mode="open")
        yield boards
        store.may_save.set()


async def test_whoever_joins_a_room_that_is_saving_and_unloading_gets_that_room(boards, store):
    async with boards.open("b", ANN) as ann:
        store.may_save.clear()
        sticker = ann.do(ops.CreateSticker("one", ann.place("stop"))).id
        ann.do(ops.EditText(sticker, "two"))
    await until(store.saving.is_set)

    async with boards.open("b", BOB) as bob:
        store.may_save.set()
        bob.do(ops.SetColor(sticker, "pink"))
        await bob.synced()

        assert bob.view().stickers[sticker].text == "two"
        assert store.loads == 1


async def test_an_idle_room_unloads_and_opens_again_from_its_snapshot(boards, store, http):
    async with boards.open("b", ANN) as ann:
        ann.do(ops.CreateAction("Cache the build"))
        view = ann.view()
    await until(lambda: not boards._rooms()._rooms)

    assert "dotboard_rooms 0.0" in (await http.get("/metrics")).text
    assert store.load_snapshot("b")
    async with boards.open("b", BOB) as bob:
        assert bob.view() == view


async def test_a_busy_room_saves_snapshots_as_it_goes(monkeypatch, store):
    monkeypatch.setattr(upkeep, "SNAPSHOT_EVERY", 5)
    monkeypatch.setattr(upkeep, "_PAUSE_S", 0)
    async with BoardServer(store) as boards:
        await boards.create_board("Ideas", id="b", mode="open")
        async with boards.open("b", ANN) as ann:
            for _ in range(5):
                ann.do(ops.CreateAction("Cache the build"))
            await until(lambda: store.load_snapshot("b"))
            assert ann.connected


async def test_a_room_that_never_rests_leaves_others_their_upkeep(monkeypatch, store):
    monkeypatch.setattr(upkeep, "SNAPSHOT_EVERY", 5)
    monkeypatch.setattr(upkeep, "_PAUSE_S", 0)
    async with BoardServer(store) as boards:
        for id in ("loud", "quiet"):
            await boards.create_board("Ideas", id=id, mode="open")
        async with boards.open("loud", ANN) as loud, boards.open("quiet", ANN) as quiet:
            for _ in range(5):
                quiet.do(ops.CreateAction("Cache the build"))
            action, turns = loud.do(ops.CreateAction("Talk")).id, count()

            def quiet_is_saved():
                loud.do(ops.EditText(action, f"Talk {next(turns)}"))
                return store.load_snapshot("quiet")

            await until(quiet_is_saved)
            assert quiet.connected


async def test_while_the_store_refuses_writes_nothing_is_answered_or_lost(boards, store, http):
    async with boards.open("b", ANN) as ann, boards.open("b", BOB) as bob:
        store.refusing = True
        ann.do(ops.CreateAction("Cache the build"))
        await until(lambda: store.refusals >= 2)
        assert (ann.pending, len(bob.view().actions)) == (1, 0)

        store.refusing = False
        await ann.synced()
        await bob.synced()

        assert (ann.pending, len(bob.view().actions)) == (0, 1)
        metrics = (await http.get("/metrics")).text
        assert f'dotboard_failures_total{{part="store"}} {store.refusals}.0' in metrics
        assert 'dotboard_operations_total{result="accepted"} 1.0' in metrics


async def test_while_the_store_refuses_writes_a_newcomer_is_told_to_come_back(boards, store, base):
    info = await boards.create_board("Ideas", mode="open")
    url, token = f"{base}/boards/{info.id}", info.invites["viewer"]
    async with boards.open(info.id, ANN) as ann, asyncio.timeout(30):
        store.refusing = True
        ann.do(ops.CreateAction("Cache the build"))
        await until(lambda: store.refusals)
        with pytest.raises(Disconnected, match="store is failing"):
            async with connect(url, token=token, timeout_s=0):
                pass

        store.refusing = False
        async with connect(url, token=token) as bob:
            assert bob.view() == ann.view()


async def test_a_deletion_is_tried_until_it_is_true_and_only_then_answered(boards, store):
    async with boards.open("b", Identity("olga", "owner")) as owner:
        store.undeletable = True
        deleting = asyncio.create_task(owner.delete())
        await until(lambda: store.refusals >= 2 or deleting.done())
        assert not deleting.done()

        store.undeletable = False
        await deleting

    assert await boards.list_boards() == []


async def test_a_room_goes_on_where_the_hosts_loop_starts_tasks_eagerly(boards):
    asyncio.get_running_loop().set_task_factory(getattr(asyncio, "eager_task_factory", None))
    async with boards.open("b", ANN) as ann, asyncio.timeout(30):
        action = ann.do(ops.CreateAction("Cache the build")).id
        await ann.synced()
        ann.set_editing(action)  # the one message that gives a room no work to wait for
        await until(lambda: ann.people and ann.people[0].editing)

        ann.do(ops.SetDone(action, True))
        await ann.synced()
        assert ann.pending == 0


async def test_a_change_made_through_another_server_arrives_unasked(boards, store):
    async with (
        BoardServer(store) as other,
        boards.open("b", ANN) as ann,
        other.open("b", BOB) as bob,
    ):
        made = bob.do(ops.CreateAction("Cache the build"))

        await until(lambda: made.id in ann.view().actions)


def test_a_rate_allows_a_burst_and_then_slows_that_user_alone(monkeypatch):
    monkeypatch.setattr(throttle.time, "monotonic", lambda: 100.0)
    rate = throttle.Throttle(per_s=10)

    rate.charge("ann", 50)
    assert rate.wait_s("ann") == 0
    rate.charge("ann", 20)
    assert (rate.wait_s("ann"), rate.wait_s("bob")) == (2, 0)
    for n in range(10):
        rate.charge(f"sock puppet {n}", 50)
    assert rate.wait_s("bob") > 0


async def test_a_users_connections_take_turns_at_one_rate(monkeypatch):
    now = [0.0]
    rate = throttle.Throttle(per_s=1)

    async def sleep_while_another_goes_first(seconds):
        first, now[0] = now[0] == 0, now[0] + seconds
        if first:
            rate.charge("ann", 20)

    with monkeypatch.context() as patch:
        patch.setattr(throttle.time, "monotonic", lambda: now[0])
        patch.setattr(throttle.asyncio, "sleep", sleep_while_another_goes_first)
        rate.charge("ann", 10)
        await rate.wait("ann")

    assert now == [25]


async def test_operations_in_a_hellos_frame_are_held_to_the_rate():
    boards = BoardServer("memory://", limits=Limits(ops_per_s=0.001))
    async with serving(boards) as base:
        info = await boards.create_board("Ideas", id="b", mode="open")
        hello = {"type": "hello", "version": 1, "token": info.invites["owner"], "secret": "s" * 16}
        for actor in ("first", "second"):
            made = Replica(actor).do(ops.CreateAction(actor))
            op = {"type": "op", "dot": made.id, "delta": made.delta}
            async with dial(f"{base}/boards/b".replace("http", "ws"), proxy=None) as socket:
                await socket.send(json.dumps([hello, op]))
                await socket.recv()

        async with boards.open("b", BOB) as bob:
            assert list(bob.view().actions) == ["first:1"]


async def test_an_outlet_that_is_not_read_is_dropped_by_size_or_by_time():
    full = Outlet(False, Limits(send_queue_bytes=100))
    for _ in range(3):
        full.put(Parcel([{"text": "x" * 80}]))
    stuck = Outlet(False, Limits(send_timeout_s=1e-9))
    stuck.put(Parcel([{}]))
    pouring = asyncio.create_task(stuck.pour(lambda frame: asyncio.Future(), Courier()))
    await until(lambda: stuck.check_pace() or stuck.is_dropped)
    pouring.cancel()

    for outlet in (full, stuck):
        assert outlet.is_dropped
        assert outlet.last_word["retry"]
