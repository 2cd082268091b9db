"""The outbox file cannot be written. What is typed still goes to the server."""

import asyncio
import gc

import pytest

from dotboard.client import OutboxError, connection, outbox_file
from dotboard.client.outbox_file import OutboxFile
from dotboard.crdt import ops
from tests.client.test_board import next_of
from tests.client.test_outbox_file import texts, write
from tests.live import until


class Disk:
    full = False
    failed_writes = 0


@pytest.fixture
def disk(monkeypatch):
    disk, real_write = Disk(), OutboxFile.write

    def write_if_there_is_room(outbox, change):
        if disk.full:
            disk.failed_writes += 1
            raise OutboxError("the disk is full")
        real_write(outbox, change)

    monkeypatch.setattr(OutboxFile, "write", write_if_there_is_room)
    monkeypatch.setattr(outbox_file, "_RETRY_S", 0.001)
    return disk


async def test_while_the_file_cannot_be_written_work_is_sent_and_the_application_is_told_once(
    disk, join, outbox, caplog
):
    async with join(outbox=outbox) as ann, join() as bob:
        events = ann.events()
        disk.full = True
        write(ann, "first")
        await until(lambda: texts(bob) == ["first"] and disk.failed_writes > 3)
        write(ann, "second")
        await ann.synced()
        await bob.synced()

        assert texts(bob) == ["first", "second"]
        with pytest.raises(OutboxError, match="full"):
            await ann.saved()

    [error] = [event.value async for event in events if event.kind == "outbox"]
    assert isinstance(error, OutboxError)
    assert caplog.text.count("the disk is full") == 1


async def test_when_there_is_room_again_the_file_catches_up_by_itself(disk, site, join, outbox):
    async with join(outbox=outbox) as ann:
        events = ann.events()
        disk.full = True
        write(ann, "answered")
        await ann.synced()
        await site.down()
        write(ann, "pending")
        assert await next_of(events, "outbox") is not None
        disk.full = False
        assert await next_of(events, "outbox") is None

    async with join(outbox=outbox) as ann:
        assert (texts(ann), ann.pending) == (["answered", "pending"], 1)


async def test_leaving_waits_out_an_outage_for_work_that_is_not_on_disk(disk, site, join, outbox):
    async def come_back():
        await until(lambda: disk.failed_writes > 3)
        await site.up()

    async with join(outbox=outbox) as ann:
        events = ann.events()
        await site.down()
        await next_of(events, "connection")
        await ann.saved()
        disk.full = True
        write(ann, "just typed")
        coming_back = asyncio.create_task(come_back())
    await coming_back

    async with join() as bob:
        assert texts(bob) == ["just typed"]


async def test_leaving_raises_for_work_that_is_neither_on_disk_nor_on_the_server(
    disk, site, join, outbox, monkeypatch
):
    async def type_offline():
        async with join(outbox=outbox) as ann:
            await site.down()
            write(ann, "on disk")
            await ann.saved()
            disk.full = True
            write(ann, "nowhere")

    monkeypatch.setattr(connection, "_LINGER_S", 0)
    with pytest.raises(OutboxError, match=r"lost \(1\), since the disk is full"):
        await type_offline()


async def test_leaving_raises_for_a_rejection_that_is_not_on_disk(disk, join, outbox):
    async def be_refused():
        async with join(outbox=outbox) as ann:
            disk.full = True
            ann.do(ops.CreateSticker("Typed with care", ("nowhere", "V")))

    with pytest.raises(OutboxError, match=r"lost \(1\)"):
        await be_refused()


async def test_leaving_does_not_raise_for_pending_work_that_an_earlier_run_saved(
    disk, site, join, outbox
):
    async with join(outbox=outbox) as ann:
        ann.do(ops.CreateSticker("Refused", ("nowhere", "V")))
        await ann.synced()
        await site.down()
        write(ann, "on disk")
    async with join(outbox=outbox) as ann:
        disk.full = True
        ann.dismiss(*ann.rejections)

    assert disk.failed_writes
    async with join(outbox=outbox) as ann:
        assert texts(ann) == ["on disk"]


async def test_a_write_that_fails_after_its_caller_has_gone_leaves_no_traceback(
    disk, join, outbox, caplog
):
    async with join(outbox=outbox) as ann:
        disk.full = True
        write(ann, "just typed")
        saving = asyncio.create_task(ann.saved())
        await asyncio.sleep(0)
        saving.cancel()
        await ann.synced()
    del saving
    gc.collect()

    assert [record.name for record in caplog.records] == ["dotboard.client"]
