"""Where files are kept, and when they go."""

import asyncio
import io
import os
import time
from contextlib import asynccontextmanager, closing

import httpx
import pytest

from dotboard.cli.copy import copy
from dotboard.client import Disconnected, Refused
from dotboard.crdt import ops
from dotboard.errors import DotboardError
from dotboard.server import BoardServer, Identity
from dotboard.server.files.sweeping import sweep_all
from dotboard.store import StoreError, open_store
from dotboard.store.memory import MemoryStore
from dotboard.store.urls import open_files
from tests.server.files.samples import ALBUM, attach
from tests.server.stores import stored_bytes


@pytest.fixture
def s3(monkeypatch):
    """A bucket of moto's server on the loopback. Every setting is given, so none is looked up."""
    pytest.importorskip("obstore")
    moto = pytest.importorskip("moto.server", reason="no S3 server: install the dev extra")

    server = moto.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "REGION": "us-east-1"}
    for name, value in (settings | {"ALLOW_HTTP": "true", "EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    httpx.put(f"{endpoint}/boards", trust_env=False).raise_for_status()
    yield "s3://boards/files"
    server.stop()


@pytest.fixture(params=["sqlite", "postgres", "folder", "s3"])
def place(request, tmp_path):
    """The arguments of a server."""
    if request.param == "postgres":
        return {"store": request.getfixturevalue("postgres_url")}
    files = request.getfixturevalue("s3") if request.param == "s3" else (tmp_path / "a b").as_uri()
    return {"store": f"sqlite:///{tmp_path}/boards.db"} | (
        {} if request.param == "sqlite" else {"files": files}
    )


@pytest.fixture
def wait(monkeypatch):
    """Moves the server's clock on."""
    real = time.time_ns
    return lambda hours: monkeypatch.setattr(time, "time_ns", lambda: real() + hours * 36 * 10**11)


@asynccontextmanager
async def album(**options):
    async with BoardServer(search=False, **options) as boards:
        if not await boards.list_boards():
            await boards.create_board("Album", id="album", schema=ALBUM, columns=[("all", "All")])
        async with boards.open("album", Identity("olga", "owner")) as olga:
            await olga.set_phase("work")
            yield boards, olga


async def stored(boards):
    return set((await boards._started()).backend.files.file_sizes("album"))


async def swept(boards):
    await sweep_all((await boards._started()).backend)
    return await stored(boards)


async def test_files_outlast_a_restart_and_go_when_they_should(place, wait):
    data = os.urandom(1_200_000)
    async with album(**place) as (boards, olga):
        _, large = await attach(olga, data)
        card, replaced = await attach(olga, b"replaced")
        olga.do(ops.Write(card, {"paper": (empty := await olga.upload(b""))}))
        trash, trashed = await attach(olga, b"trashed")
        olga.do(ops.Delete(trash))
        unheld = await olga.upload(b"unheld")

    async with album(**place) as (boards, olga):
        held = {large.id, empty.id, replaced.id, trashed.id}
        assert await swept(boards) == held | {unheld.id}
        wait(hours=26)
        assert await swept(boards) == held
        files = [await olga.download(one) for one in (large, empty, replaced, trashed)]
        assert files == [data, b"", b"replaced", b"trashed"]

        recent = await olga.upload(b"recent")
        await boards.forget_history("album")
        assert await stored(boards) == {large.id, empty.id, recent.id}
        assert await olga.download(large) == data

        await olga.delete()
        assert await stored(boards) == set()


async def test_a_write_that_comes_too_late_is_a_rejection_and_an_undo_never_is(wait):
    async with album(store="memory://") as (_, olga):
        card, first = await attach(olga, b"first")
        second, late = await olga.upload(b"second"), await olga.upload(b"late")
        wait(hours=23)
        olga.do(ops.Write(card, {"paper": second}))
        await olga.synced()
        wait(hours=25)

        olga.undo()
        olga.do(ops.Create("card", {"title": "Written offline", "paper": late}))
        await olga.synced()

        assert olga.view().entities[card].values["paper"] == first
        [rejection] = olga.rejections
        assert "upload it again" in rejection.message
        assert rejection.params.values["title"] == "Written offline"


@pytest.mark.parametrize("forgets_first", [False, True])
async def test_erasure_takes_a_users_files_wherever_they_were_copied(tmp_path, forgets_first):
    store = f"sqlite:///{tmp_path}/boards.db"
    async with album(store=store) as (boards, olga):
        card, kept = await attach(olga, b"by olga")
        async with boards.open("album", Identity("zoe-7f3")) as zoe:
            _, file = await attach(zoe, b"zoe-7f3 at home", "zoe-7f3.txt")
        async with boards.open("album", Identity("yan-9c1")) as yan:
            await yan.upload(b"yan-9c1 at home", name="yan-9c1.txt")
        duplicate = olga.do(ops.Create("card", {"paper": file})).id
        await olga.synced()
        if forgets_first:
            await boards.forget_history("album")

        assert [await boards.erase_user(user) for user in ("zoe-7f3", "yan-9c1")] == [["album"]] * 2

        await olga.synced()
        papers = [olga.view().entities[id].values["paper"] for id in (card, duplicate)]
        assert papers == [kept, None]
        assert await stored(boards) == {kept.id}
        assert b"zoe-7f3" not in stored_bytes(store)
        assert b"yan-9c1" not in stored_bytes(store)


async def test_bytes_that_land_after_their_uploaders_erasure_are_removed():
    class Slow(MemoryStore):
        def put_file(self, board, id, source):
            asyncio.run_coroutine_threadsafe(boards.erase_user("olga"), loop).result()
            super().put_file(board, id, source)

    loop = asyncio.get_running_loop()
    async with album(store=Slow()) as (boards, olga):
        with pytest.raises(Disconnected, match="erased"):
            await olga.upload(b"text")
        assert await stored(boards) == set()


async def test_a_copy_has_the_files_and_loses_those_that_the_source_has_removed(tmp_path, capsys):
    source, target = (f"sqlite:///{tmp_path}/{name}.db" for name in ("source", "target"))
    folder = (tmp_path / "files").as_uri()
    async with album(store=source, files=folder) as (boards, olga):
        _, kept = await attach(olga, b"kept")
        card, gone = await attach(olga, b"gone for good")
        with pytest.raises(DotboardError):
            copy(source, target)
        assert "--from-files" in "".join(capsys.readouterr())
        copy(source, target, from_files=folder)
        assert b"gone for good" in stored_bytes(target)

        olga.do(ops.Delete(card))
        await olga.synced()
        await boards.forget_history("album")
        copy(source, target, from_files=folder)

    assert b"gone for good" not in stored_bytes(target)
    async with album(store=target) as (_, olga):
        assert await olga.download(kept) == b"kept"
        with pytest.raises(Refused):
            await olga.download(gone)

    second, second_folder = f"sqlite:///{tmp_path}/second.db", tmp_path / "second"
    copy(target, second, to_files=second_folder.as_uri())
    assert [path.read_bytes() for path in second_folder.glob("*/*")] == [b"kept"]
    async with album(store=target) as (_, olga):
        await olga.delete()
    copy(target, second, to_files=second_folder.as_uri())
    with closing(open_store(second)) as store:
        assert (store.summaries(), list(second_folder.glob("*/*"))) == ({}, [])


def test_s3_takes_a_file_in_several_parts_and_reports_a_missing_bucket(s3):
    files, id, data = open_files(s3), "0" * 32, os.urandom(5_500_000)

    files.put_file("album", id, io.BytesIO(data))

    assert b"".join(files.read_file("album", id)) == data
    assert list(files.read_file("album", "1" * 32)) == []
    with pytest.raises(StoreError, match="storage of files failed"):
        open_files("s3://missing").put_file("album", id, io.BytesIO(b"text"))


def test_a_url_for_files_is_checked_at_once():
    with pytest.raises(StoreError, match="s3://BUCKET/PREFIX or file:///FOLDER"):
        BoardServer("memory://", files="uploads")
