"""People see each other, also through different processes."""

import pytest

from dotboard.crdt import ops
from dotboard.protocol import ProtocolError
from dotboard.protocol.packing import unpack
from dotboard.server import Identity
from dotboard.server.cluster import presence
from dotboard.store import StoreError
from dotboard.store.memory import MemoryStore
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
    monkeypatch.setattr(presence, "HEARTBEAT_S", 0.02)
    monkeypatch.setattr(presence, "FADE_S", 0.3)
    async with two_servers(MemoryStore()) as (one, other):
        await one.create_board("Ideas", id="b")
        async with one.open("b", ANN), other.open("b", BOB) as bob:
            await until(lambda: len(bob.people) == 2)
            one._rooms().presence._retry_at = float("inf")
            await until(lambda: names(bob) == ["Roberto"])
            one._rooms().presence._retry_at = 0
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


async def test_what_could_not_be_signalled_is_signalled_once_the_store_is_back(monkeypatch):
    class Flaky(MemoryStore):
        failures_left = 0

        def signal(self, signals):
            if self.failures_left and b"Annabel" in signals[0]:
                self.failures_left -= 1
                raise StoreError("the connection was lost")
            super().signal(signals)

    monkeypatch.setattr(presence, "HEARTBEAT_S", 0.02)
    async with two_servers(store := Flaky()) as (one, other):
        await one.create_board("Ideas", id="b")
        async with one.open("b", ANN) as ann, other.open("b", BOB) as bob:
            await until(lambda: len(ann.people) == len(bob.people) == 2)
            await until(lambda: not one._rooms().presence._changed)
            store.failures_left = 1

            ann.set_presence({"x": 3})

            await until(lambda: {"x": 3} in [person.data for person in bob.people])
            assert not store.failures_left


async def test_a_room_that_closes_late_leaves_its_successor_the_other_processes_people(boards):
    here, old, new = boards._rooms().presence, [], []
    here.open("b", old.append)
    here.open("b", new.append)

    here.close("b", old.append)
    here.hear(b"another", [], {"b": [{"user": "bob-id"}]})

    assert new == [[{"user": "bob-id"}]]


async def test_people_share_a_little_json_and_a_bot_is_not_listed(boards, retro, owner):
    async with boards.open(retro.id, Identity("bot"), presence=False) as bot:
        owner.set_presence({"at": [1.5, 2]})

        await until(lambda: [person.data for person in bot.people] == [{"at": [1.5, 2]}])
        assert [person.user for person in bot.people] == ["olga"]
    for bad in ("é" * 600, float("nan"), object()):
        with pytest.raises(ProtocolError):
            owner.set_presence(bad)
