"""Processes that have one board open: their people see each other, and neither starves."""

import asyncio
import threading
from itertools import count

from dotboard.crdt import ops
from dotboard.protocol.packing import unpack
from dotboard.server import BoardServer, Identity, Limits
from dotboard.server.cluster import presence as company
from dotboard.store import StoreError
from dotboard.store.memory import MemoryStore
from dotboard.sync.log.entries import to_entry
from tests.live import until
from tests.server.stores import stored_bytes, two_servers

ANN, BOB = Identity("ann-id", name="Annabel"), Identity("bob-id", name="Roberto")


def names(board):
    return sorted(person.name for person in board.people)


async def test_people_see_each_others_data_and_carets_until_they_leave(source):
    async with two_servers(source) as (one, other):
        await one.create_board("Ideas", id="b", mode="open")
        async with other.open("b", BOB) as bob:
            async with one.open("b", ANN) as ann:
                note = ann.do(ops.CreateSticker("Slow reviews", ann.place("stop"))).id
                ann.do(ops.Splice(note, "notes", 0, 0, "Ask Cy"))
                await ann.synced()
                ann.set_editing(note)
                ann.set_presence({"x": 3})
                ann.set_caret(ann.anchor(note, "notes", 3))
                await until(lambda: any(person.carets for person in bob.people))
                await until(lambda: names(ann) == ["Annabel", "Roberto"])

                [seen] = [person for person in bob.people if person.name == "Annabel"]
                assert (seen.data, seen.editing) == ({"x": 3}, (note,))
                assert seen in ann.people
            await until(lambda: names(bob) == ["Roberto"])


async def test_no_name_is_signalled_of_a_board_that_one_process_has():
    store = MemoryStore()
    async with two_servers(store) as (one, other):
        for id in ("a", "b"):
            await one.create_board("Ideas", id=id)
        async with one.open("a", ANN) as ann, other.open("b", BOB) as bob:
            await until(lambda: ann.people and bob.people and len(store.news(0).signals) == 2)

    assert [unpack(signal)[-1] for signal in store.news(0).signals] == [{}, {}]


async def test_a_silent_process_fades_and_is_seen_again_when_it_speaks(monkeypatch):
    monkeypatch.setattr(company, "HEARTBEAT_S", 0.02)
    monkeypatch.setattr(company, "FADE_S", 0.3)
    async with two_servers(MemoryStore()) as (one, other):
        await one.create_board("Ideas", id="b")
        async with one.open("b", ANN), other.open("b", BOB) as bob:
            await until(lambda: len(bob.people) == 2)
            one._rooms().company._retry_at = float("inf")
            await until(lambda: names(bob) == ["Roberto"])
            one._rooms().company._retry_at = 0
            await until(lambda: len(bob.people) == 2)


async def test_an_erased_user_who_is_still_connected_does_not_return_to_the_store(source):
    async with two_servers(source) as (one, other):
        await one.create_board("Ideas", id="b")
        async with one.open("b", ANN) as ann, other.open("b", BOB) as bob:
            await until(lambda: len(bob.people) == 2)

            await other.erase_user(ANN.user)
            assert b"annabel" not in stored_bytes(source)
            async with one.open("b", ANN), one.open("b", Identity("cy", name="cy")):
                await until(lambda: {"Annabel", "cy"} <= {*names(ann)} and "cy" in names(bob))

            assert not [word for word in (b"annabel", b"ann-id") if word in stored_bytes(source)]


async def test_a_reauthentication_outlasts_the_clearing_of_signals():
    store = MemoryStore()
    async with BoardServer(store) as one, BoardServer(store, limits=Limits(poll_s=3600)) as late:
        await late._rooms().watcher.started.wait()
        await one.reauthenticate(BOB.user)
        await one.erase_user(ANN.user)

        late._rooms().watcher._woken.set()
        await until(lambda: late._rooms().is_outdated(BOB.user, 1e-9))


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


async def test_what_could_not_be_signalled_is_signalled_once_the_store_is_back(monkeypatch):
    class Flaky(MemoryStore):
        failures_left = 0

        def signal(self, signals):
            if self.failures_left and b"Annabel" in signals[0]:
                self.failures_left -= 1
                raise StoreError("the connection was lost")
            super().signal(signals)

    monkeypatch.setattr(company, "HEARTBEAT_S", 0.02)
    async with two_servers(store := Flaky()) as (one, other):
        await one.create_board("Ideas", id="b")
        async with one.open("b", ANN) as ann, other.open("b", BOB) as bob:
            await until(lambda: len(ann.people) == len(bob.people) == 2)
            await until(lambda: not one._rooms().company._changed)
            store.failures_left = 1

            ann.set_presence({"x": 3})

            await until(lambda: {"x": 3} in [person.data for person in bob.people])
            assert not store.failures_left


async def test_a_room_that_closes_late_leaves_its_successor_the_other_processes_people(boards):
    here, old, new = boards._rooms().company, [], []
    here.open("b", old.append)
    here.open("b", new.append)

    here.close("b", old.append)
    here.hear(b"another", [], {"b": [{"user": "bob-id"}]})

    assert new == [[{"user": "bob-id"}]]
