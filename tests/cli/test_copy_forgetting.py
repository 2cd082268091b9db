"""Copies of a board whose log was rewritten."""

from contextlib import closing

import pytest

from dotboard.crdt import ops
from dotboard.server import BoardServer, Gap, Identity
from dotboard.store import StoreError, open_store
from dotboard.store.copying import copy_board, oldest_first
from dotboard.store.memory import MemoryStore
from dotboard.store.reading import load_board, records
from dotboard.sync.log.entries import START, to_entry, to_record
from tests.store.boards import make_board, store_url, write

__all__ = ["store_url"]


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path / 'source.db'}"


@pytest.fixture
async def source(url):
    make_board(url)
    async with BoardServer(url) as boards, boards.open("retro", Identity("eve")) as eve:
        sticker = eve.do(ops.CreateSticker("zqxjkvw", eve.place("stop"))).id
        eve.do(ops.EditText(sticker, "Deploys are slow"))
        await eve.synced()
    with closing(open_store(url)) as store:
        yield store


@pytest.fixture(params=["history", "user"])
def forget(request, url):
    async def run():
        async with BoardServer(url) as boards:
            is_user = request.param == "user"
            await (boards.erase_user("eve") if is_user else boards.forget_history("retro"))

    return run


def log(store):
    return list(records(store, "retro"))


def assert_equal_and_forgotten(source, target):
    assert log(target) == log(source)
    assert b"zqxjkvw" not in b"".join(
        [*(r.body for r in log(target)), target.load_snapshot("retro")]
    )
    assert load_board(target, "retro")[0].head == source.heads(["retro"])["retro"]
    assert copy_board(source, target, "retro") == 0


async def test_a_copy_forgets_what_its_source_has(source, forget, store_url):
    with closing(open_store(store_url)) as target:
        copy_board(source, target, "retro")
        make_board(store_url, "later")
        write(source, "retro", "Before")
        await forget()
        write(source, "retro", "After")

        copy_board(source, target, "retro")

        assert_equal_and_forgotten(source, target)
        assert oldest_first(target) == ["retro", "later"]


async def test_a_first_copy_of_a_rewritten_log_is_equal_to_it(source, forget):
    await forget()

    copy_board(source, target := MemoryStore(), "retro")

    assert_equal_and_forgotten(source, target)


async def test_a_replacement_that_was_cut_short_is_finished(source, forget, monkeypatch):
    target = MemoryStore()
    copy_board(source, target, "retro")
    await forget()
    with monkeypatch.context() as patch:
        patch.setattr(target, "rewrite", lambda *_: False)
        with pytest.raises(StoreError):
            copy_board(source, target, "retro")
    assert target.heads(["retro"]) == source.heads(["retro"])

    copy_board(source, target, "retro")

    assert_equal_and_forgotten(source, target)


async def test_an_old_backup_does_not_bring_back_what_was_forgotten(source, forget):
    backup = MemoryStore()
    copy_board(source, backup, "retro")
    await forget()
    before = log(source)

    assert copy_board(backup, source, "retro") == 0
    assert log(source) == before


async def test_neither_a_namesake_nor_a_fork_is_overwritten(source, forget, tmp_path):
    fork = MemoryStore()
    fork.append("retro", START, log(source)[:1])
    write(fork, "retro", "Only here")
    make_board(other := f"sqlite:///{tmp_path / 'other.db'}")
    await forget()

    with closing(open_store(other)) as namesake:
        for target in (fork, namesake):
            before = log(target)
            with pytest.raises(StoreError, match="different history"):
                copy_board(source, target, "retro")
            assert log(target) == before


@pytest.mark.parametrize(("handled", "expected"), [(2, [Gap(2)]), (3, [])])
async def test_a_feed_keeps_its_place_within_forgotten_history(
    source, url, store_url, handled, expected
):
    source.bookmark("tracker", {"retro": log(source)[handled - 1].head})
    async with BoardServer(url) as boards:
        await boards.forget_history("retro")

    with closing(open_store(store_url)) as target:
        copy_board(source, target, "retro")

    async with BoardServer(store_url) as boards:
        told = [change.params async for change in boards.feed("tracker", follow=False)]
    assert told == expected


async def test_a_restored_board_is_not_taken_for_an_older_copy_of_one_that_forgot(source, forget):
    """After a restore, the clients send their work again under the same dots."""
    first, *later = log(source)
    restored, resent = MemoryStore(), [first]
    for entry in map(to_entry, later):
        resent.append(to_record(entry._replace(at_ms=entry.at_ms + 1), resent[-1].head))
    restored.append("retro", START, resent)
    await forget()

    with pytest.raises(StoreError, match="after a restore, copy to a new target"):
        copy_board(restored, source, "retro")
