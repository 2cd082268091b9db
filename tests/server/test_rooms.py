import asyncio
import threading

import pytest

from dotboard.client import Disconnected, connect
from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity, Limits
from dotboard.store import StoreError
from dotboard.store.memory import MemoryStore
from dotboard.sync.room.effects import Ask
from tests.live import until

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
    async with BoardServer(store, metrics=True, limits=Limits(idle_s=0)) as boards:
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


async def test_a_question_whose_client_has_just_left_starts_no_task(boards, monkeypatch):
    async with boards._rooms().borrow("b") as driver:
        drain, held = driver.room.drain, []

        def drain_all_but_questions():
            effects = drain()
            held.extend(effect for effect in effects if isinstance(effect, Ask))
            return [effect for effect in effects if not isinstance(effect, Ask)]

        monkeypatch.setattr(driver.room, "drain", drain_all_but_questions)
        async with boards.open("b", Identity("olga", "owner")) as olga:
            asking = asyncio.create_task(olga.members())
            await until(lambda: held)
            asking.cancel()
        await until(lambda: not driver.endpoints)
        monkeypatch.setattr(driver.room, "drain", lambda: [*held, *drain()])
        before = asyncio.all_tasks()

        driver._deliver()

        held.clear()
        assert asyncio.all_tasks() == before


async def test_a_delete_that_a_stop_cuts_short_is_not_acknowledged(monkeypatch):
    purging = asyncio.Event()

    async def purge_for_ever(_):
        purging.set()
        await asyncio.Future()

    monkeypatch.setattr("dotboard.server.maintenance.Maintenance.purge", purge_for_ever)
    monkeypatch.setattr("dotboard.server.rooms._DRAIN_TIMEOUT_S", 0)
    boards = BoardServer("memory://")
    await boards.create_board("Ideas", id="b")
    async with boards.open("b", Identity("olga", "owner")) as olga:
        deleting = asyncio.create_task(olga.delete())
        await purging.wait()

        await boards.__aexit__()

        await until(lambda: not olga.connected)
        assert not deleting.done() or deleting.exception()
        deleting.cancel()
