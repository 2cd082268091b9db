import asyncio
import itertools
import threading
from contextlib import closing

import httpx
import pytest

from dotboard.client import Refused
from dotboard.crdt import Replica, ops
from dotboard.protocol import Settings
from dotboard.search import Index, SearchError, open_index
from dotboard.search.boards import closing_lag, find_lag
from dotboard.server import BoardServer, Identity, maintenance, rooms
from dotboard.store import StoreError, open_store
from dotboard.store.catalog import create_board
from dotboard.store.reading import load_board
from tests.live import until
from tests.store import boards as stored


def write(board, text, column="stop"):
    return board.do(ops.CreateSticker(text, board.place(column))).id


async def found(board, query):
    return [hit.id for hit in await board.search(query)]


async def test_a_sticker_is_found_from_the_reveal_until_it_is_trashed(owner, tmp_path):
    sticker, withdrawn = write(owner, "Deploys are slow"), write(owner, "Deploys are xylophones")
    owner.do(ops.Delete(withdrawn))
    assert await found(owner, "deploy") == []

    await owner.set_phase("group")
    assert await found(owner, "deploy") == [sticker]
    assert not any(b"xylophon" in file.read_bytes() for file in tmp_path.glob("*-search*"))

    owner.do(ops.Delete(sticker))
    owner.do(ops.Restore(withdrawn))
    assert await found(owner, "deploy") == [withdrawn]


async def test_a_hit_has_its_offsets_and_the_path_that_it_has_now(owner):
    await owner.set_phase("group")
    text = "Intro.\n\n# Builds\n\n" + "Filler words here. " * 60 + "The cache is cold."
    sticker = write(owner, text)
    group = owner.do(ops.CreateGroup("Speed", owner.place("start"))).id
    action = owner.do(ops.CreateAction("Warm the runners")).id
    await owner.search("cache")
    owner.do(ops.SetGroup(sticker, group))

    [hit] = await owner.search("cache")

    assert (hit.board, hit.id) == ("retro", sticker)
    assert 0 < hit.start < hit.end == len(text)
    assert hit.text == text[hit.start : hit.end]
    assert hit.path == ("Sprint 12", "Start", "Speed", "Builds")
    assert await found(owner, "speed") == [group]
    assert await found(owner, "runner") == [action]


async def test_a_group_without_a_title_leaves_no_gap_in_the_path(owner):
    await owner.set_phase("group")
    group = owner.do(ops.CreateGroup("", owner.place("start"))).id
    owner.do(ops.SetGroup(write(owner, "Deploys are slow"), group))

    [hit] = await owner.search("deploy")

    assert hit.path == ("Sprint 12", "Start")


async def test_every_variant_is_found(boards, retro, owner):
    await owner.set_phase("group")
    sticker = write(owner, "Deploys are slow")
    await owner.synced()
    async with boards.open(retro.id, Identity("fay", "facilitator")) as fay:
        owner.do(ops.EditText(sticker, "Релизы are flaky"))
        fay.do(ops.EditText(sticker, "The Café is shut"))

    assert await found(owner, "релиз") == await found(owner, "cafe") == [sticker]
    assert await found(owner, "slow") == []


@pytest.mark.parametrize(
    "query", ["don't", "C++", "AND", '"', "*", "", "\0", "\ud800", "a " * 9000], ids=range(9)
)
async def test_an_odd_query_never_raises(owner, query):
    await owner.set_phase("group")
    write(owner, "Deploys lag")

    assert await found(owner, query) == []


async def test_an_edit_indexes_its_own_entity_and_its_ack_does_not_wait(monkeypatch, owner):
    await owner.set_phase("group")
    first, _ = write(owner, "one"), write(owner, "two")
    await owner.search("one")
    written, go_on, real = [], threading.Event(), Index.write

    def held(index, board, documents, **options):
        written.append(set(documents))
        go_on.wait(30)
        return real(index, board, documents, **options)

    monkeypatch.setattr(Index, "write", held)
    owner.do(ops.EditText(first, "three"))
    await until(lambda: written)
    owner.do(ops.SetColor(first, "pink"))
    await owner.synced()
    go_on.set()

    assert await found(owner, "three") == [first]
    assert set().union(*written) == {first}


async def test_a_missing_index_catches_up_across_boards(tmp_path):
    boards = BoardServer(f"sqlite:///{tmp_path}/boards.db")
    async with boards:
        for id in "abc":
            await boards.create_board(id, id=id, mode="open")
            async with boards.open(id, Identity("ann")) as board:
                write(board, f"Deploys of {id} lag")
    for file in tmp_path.glob("*-search*"):
        file.unlink()

    async with boards:
        hits = await boards.search("deploy", ["a", "c", "unknown"])

    assert sorted(hit.text for hit in hits) == ["Deploys of a lag", "Deploys of c lag"]


async def test_a_damaged_board_does_not_fail_the_search_of_the_others(tmp_path, caplog):
    url = f"sqlite:///{tmp_path}/boards.db"
    for id, texts in {"bad": ["Deploys fail", "Deploys hang"], "good": ["Deploys lag"]}.items():
        stored.make_board(url, id)
        with closing(open_store(url)) as store:
            stored.write(store, id, *texts)
    stored.run_sql(url, "UPDATE {log} SET body = hash WHERE seq = 3")

    async with BoardServer(url, authenticate=lambda *_: Identity("ann")) as boards:
        transport = httpx.ASGITransport(boards)
        async with httpx.AsyncClient(transport=transport, base_url="http://boards") as http:
            over_http = (await http.get("/search?q=deploy")).json()["hits"]
        direct = await boards.search("deploy", ["bad", "good"])

    assert [hit["board"] for hit in over_http] == [hit.board for hit in direct] == ["good"]
    assert "board bad: search failed: the log is damaged" in caplog.text


async def test_no_guess_finds_a_sticker_that_is_hidden_or_trashed(owner):
    sticker = write(owner, "Xylophones")
    assert await found(owner, "xylo") == await found(owner, "xylohpone") == []

    await owner.set_phase("group")
    assert await found(owner, "xylo") == await found(owner, "xylohpone") == [sticker]

    owner.do(ops.Delete(sticker))
    assert await found(owner, "xylo") == await found(owner, "xylohpone") == []


async def test_endless_indexing_holds_up_neither_another_board_nor_a_stop(tmp_path, monkeypatch):
    busy, real = set(), maintenance.closing_lag

    def endless(store, index, board, *rest):
        if board == "small":
            return real(store, index, board, *rest)
        busy.add(board)
        return itertools.repeat(False)

    monkeypatch.setattr(maintenance, "closing_lag", endless)
    monkeypatch.setattr(rooms, "_LAST_INDEXING_S", 0)
    async with BoardServer(f"sqlite:///{tmp_path}/boards.db") as boards:
        for id in ("a", "b", "c", "small"):
            await boards.create_board(id, id=id, mode="open")
        waiting = [asyncio.create_task(boards.search("deploy", [id])) for id in "abc"]
        await until(lambda: len(busy) == 3)

        async with boards.open("small", Identity("ann")) as board:
            sticker = write(board, "Deploys lag")
            assert await found(board, "deploy") == [sticker]

    for search in waiting:
        with pytest.raises(StoreError, match="shutting down"):
            await search


@pytest.mark.parametrize("finishes", [True, False], ids=["it finishes", "it dies"])
async def test_a_large_update_is_left_to_the_process_that_is_at_it(tmp_path, monkeypatch, finishes):
    url, prepared, real = f"sqlite:///{tmp_path}/boards.db", [], maintenance.lagging_part
    monkeypatch.setattr("dotboard.search.writer.SLICE_LEN", 1)
    monkeypatch.setattr(maintenance, "_LOOK_S", 0.001)
    monkeypatch.setattr(maintenance, "_STALLED_S", 60 if finishes else 0.01)
    monkeypatch.setattr(
        maintenance, "lagging_part", lambda *a, **k: prepared.append(1) or real(*a, **k)
    )
    with closing(open_store(url)) as store, closing(open_index(url)) as index:
        replica = Replica("ann")
        made = [ops.CreateSticker(f"Deploy {n}", ("stop", "V")) for n in range(4)]
        create_board(store, Settings(mode="open"), "b", [replica.do(op).delta for op in made])
        board_state, _ = load_board(store, "b")
        lag = find_lag(store, index, "b", board_state.head)
        other = closing_lag(store, index, "b", lag, real(board_state, lag))
        next(other)

        async with BoardServer(url) as boards:
            looks, position = [], Index.position
            monkeypatch.setattr(Index, "position", lambda *a: looks.append(1) or position(*a))
            search = asyncio.create_task(boards.search("deploy", ["b"]))
            for _ in other if finishes else ():
                looks.clear()
                await until(lambda: len(looks) > 3 or search.done())
            hits = await search

    assert len(hits) == 4
    assert len(prepared) == (0 if finishes else 1)


async def test_search_can_be_turned_off(tmp_path):
    async with BoardServer(f"sqlite:///{tmp_path}/boards.db", search=False) as boards:
        await boards.create_board("Ideas", id="b")
        with pytest.raises(SearchError, match="turned off"):
            await boards.search("cache", ["b"])
        async with boards.open("b", Identity("olga", "owner")) as olga:
            olga.do(ops.CreateAction("Cache the build"))
            with pytest.raises(Refused, match="turned off"):
                await olga.search("cache")

    assert not list(tmp_path.glob("*search*"))
