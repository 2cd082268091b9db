import asyncio
import shutil
import sqlite3
import threading
from contextlib import closing
from functools import partial

import pytest

from dotboard.client import OutboxError, connect
from dotboard.client.outbox_file import OutboxFile
from dotboard.crdt import ops
from dotboard.crdt.fugue.value import START
from dotboard.crdt.operation import read_operation
from dotboard.server import BoardServer
from dotboard.store import open_store
from dotboard.store.copying import copy_board
from dotboard.sync.client.metadata import ClientMetadata
from dotboard.sync.client.outbox import OutboxEntry, OutboxUpdate
from dotboard.sync.client.splices import delta_of
from dotboard.sync.refusal import Refusal
from tests.live import until


def write(board, text):
    return board.do(ops.CreateSticker(text, board.place("stop"))).id


def texts(board):
    return sorted(sticker.text for sticker in board.view().stickers.values())


def alter(path, sql):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(sql)


async def test_work_outlives_the_program_through_an_outage_and_arrives_once(site, join, outbox):
    async with join(outbox=outbox) as ann:
        sticker = write(ann, "before")
        vote = ann.do(ops.Vote(sticker)).id
        await ann.synced()
        await site.down()
        ann.do(ops.EditText(sticker, "during"))
    async with join(outbox=outbox) as ann:
        assert (texts(ann), ann.connected, ann.settings.title) == (["during"], False, "Ideas")
        assert ann.mine == {sticker, vote}
        ann.do(ops.EditText(sticker, "still during"))

    await site.up()
    async with join(outbox=outbox) as ann, join() as bob:
        await ann.synced()
        await bob.synced()

        assert ann.view() == bob.view()
        assert bob.view().stickers[sticker].variants == ("still during",)
        assert len(await bob.history(sticker, "text")) == 3
        assert (ann.mine, ann.pending, ann.rejections) == ({sticker, vote}, 0, [])


async def test_saved_work_is_in_the_one_file_even_while_it_is_open(site, join, outbox, tmp_path):
    async with join(outbox=outbox) as ann:
        await site.down()
        write(ann, "just typed")
        await ann.saved()
        shutil.copy(outbox, tmp_path / "copy")

    async with join(outbox=tmp_path / "copy") as ann:
        assert texts(ann) == ["just typed"]
    assert outbox.stat().st_mode & 0o077 == 0


async def test_an_old_copy_of_an_outbox_doubles_nothing(site, join, outbox, tmp_path):
    async with join(outbox=outbox) as ann:
        await site.down()
        write(ann, "old")
    shutil.copy(outbox, tmp_path / "copy")
    await site.up()
    async with join(outbox=outbox) as ann:
        write(ann, "newer")
        await ann.synced()

    async with join(outbox=tmp_path / "copy") as ann:
        write(ann, "from the copy")
        await ann.synced()

        assert (texts(ann), ann.rejections) == (["from the copy", "newer", "old"], [])
        assert len(ann.mine) == 3


async def test_two_tabs_share_an_outbox_and_lose_nothing(site, join, outbox):
    async with join(outbox=outbox) as one, join(outbox=outbox) as two:
        for tab, text in [(one, "a"), (two, "b"), (one, "c")]:
            write(tab, text)
            await tab.synced()
        await two.synced()
        await site.down()
        write(one, "d")
        write(two, "e")

    async with join(outbox=outbox) as ann:
        assert texts(ann) == list("abcde")
        await site.up()
        await ann.synced()
        assert (texts(ann), len(ann.mine), ann.rejections) == (list("abcde"), 5, [])


async def test_an_edit_does_not_rewrite_a_shared_outbox(join, outbox, monkeypatch):
    async with join(outbox=outbox) as one, join(outbox=outbox) as two:
        changes, plain = [], OutboxFile.write

        async def edit(tab, text):
            write(tab, text)
            for each in (tab, one, two):
                await each.synced()
                await each.saved()

        await edit(one, "a")
        monkeypatch.setattr(
            OutboxFile, "write", lambda *args: changes.append(args[1]) or plain(*args)
        )
        for tab, text in zip([one, two] * 3, "bcdefg", strict=True):
            await edit(tab, text)

    assert changes
    assert not any(change.whole for change in changes)
    async with join(outbox=outbox) as ann:
        assert texts(ann) == list("abcdefg")


async def test_a_rejection_is_kept_in_the_file_until_it_is_dismissed(join, outbox):
    async with join(outbox=outbox) as ann:
        ann.do(ops.CreateSticker("Typed with care", ("nowhere", "V")))
    async with join(outbox=outbox) as ann:
        [rejection] = ann.rejections
        assert rejection.params.text == "Typed with care"
        ann.dismiss(rejection)
    async with join(outbox=outbox) as ann:
        assert ann.rejections == []


async def test_a_rejection_of_typing_keeps_all_of_its_text_in_the_file(site, outbox):
    team = await site.boards.create_board("Team", id="team", mode="kanban")
    join = partial(connect, f"{site.base}/boards/team", token=team.invites["participant"])
    async with join(outbox=outbox) as ann:
        await site.down()
        card = ann.do(ops.Create("card", {"title": "Ship it", "place": ("nowhere", "V")})).id
        for start, text in [(0, "Ask "), (4, "Cy")]:
            ann.do(ops.Splice(card, "description", start, 0, text))
            await ann.saved()
        await site.up()
        await ann.synced()

    async with join(outbox=outbox) as ann:
        _, typing = ann.rejections
        assert typing.params.insert == "Ask Cy"


async def test_offline_operations_leave_in_the_order_of_their_making(site, join, outbox):
    """As strings, the tenth dot sorts before the second."""
    async with join(outbox=outbox) as ann:
        await site.down()
        sticker = write(ann, "0")
        for number in range(1, 12):
            ann.do(ops.EditText(sticker, str(number)))

    await site.up()
    async with join(outbox=outbox) as ann:
        history = await ann.history(sticker, "text")

        assert [revision.value for revision in history] == list(map(str, range(12)))
        assert ann.rejections == []


async def test_a_damaged_confirmed_state_is_fetched_again(join, outbox):
    async with join(outbox=outbox) as ann:
        write(ann, "safe on the server")
    alter(outbox, "UPDATE confirmed SET state = x'00'")

    async with join(outbox=outbox) as ann:
        assert (texts(ann), len(ann.mine)) == (["safe on the server"], 1)


async def test_a_file_that_is_not_this_boards_outbox_is_named_and_left_alone(site, join, tmp_path):
    files = {name: tmp_path / name for name in ("other", "newer", "notes", "tiny", "foreign")}
    for name in ("other", "newer"):
        OutboxFile(files[name], "b" if name == "newer" else "another").close()
    alter(files["newer"], "PRAGMA user_version = 99")
    alter(files["foreign"], "CREATE TABLE t (x)")
    files["notes"].write_text("my notes " * 100)
    files["tiny"].write_text("x")
    causes = ["board 'another'", "version 99", "not a database", "not an outbox", "not an outbox"]

    for path, cause in zip(files.values(), causes, strict=True):
        before = path.read_bytes()
        with pytest.raises(OutboxError, match=cause):
            async with join(outbox=path):
                pass
        assert path.read_bytes() == before
    with pytest.raises(OutboxError, match="No such file"):
        async with connect(f"{site.base}/boards/b", outbox=tmp_path / "no" / "folder"):
            pass


async def test_a_script_that_writes_and_leaves_at_once_delivers_on_every_run(join, outbox):
    for text in "abc":
        async with join(outbox=outbox) as ann:
            write(ann, text)

    async with join() as bob:
        assert texts(bob) == list("abc")


async def test_a_cancel_while_leaving_waits_for_the_last_write(site, join, outbox, monkeypatch):
    may_write, real_write, boards = threading.Event(), OutboxFile.write, []

    async def type_and_stay():
        async with join(outbox=outbox) as ann:
            await site.down()
            monkeypatch.setattr(
                OutboxFile, "write", lambda *args: may_write.wait(30) and real_write(*args)
            )
            write(ann, "just typed")
            boards.append(ann)
            await asyncio.Future()

    task = asyncio.create_task(type_and_stay())
    await until(lambda: boards)
    for _ in range(10):
        task.cancel()
        await asyncio.sleep(0)
    may_write.set()
    await asyncio.wait([task])

    assert task.cancelled()
    async with join(outbox=outbox) as ann:
        assert texts(ann) == ["just typed"]


async def test_a_restored_backup_is_logged_and_the_file_gives_back_what_it_lost(
    site, join, outbox, tmp_path, caplog
):
    backup = open_store("memory://")
    with closing(open_store(f"sqlite:///{tmp_path}/boards.db")) as store:
        copy_board(store, backup, "b")
    async with join(outbox=outbox) as ann:
        write(ann, "since the backup")
    await site.down()
    site.boards = BoardServer(backup)
    await site.up()

    async with join(outbox=outbox) as ann:
        await ann.synced()
        assert (texts(ann), ann.pending) == (["since the backup"], 0)
    assert "backup" in caplog.text


@pytest.mark.parametrize("version", [1, 2, 3])
async def test_what_was_withdrawn_offline_stays_private_after_a_restart_and_the_reveal(
    site, outbox, version
):
    retro = await site.boards.create_board("Sprint 12", id="retro")
    join = partial(connect, f"{site.base}/boards/retro", token=retro.invites["facilitator"])
    async with join(outbox=outbox) as ann:
        await site.down()
        sticker = write(ann, "The boss is slow")
        ann.do(ops.EditText(sticker, "Reviews are slow"))
    if version < 3:
        alter(outbox, "ALTER TABLE operations DROP flags")
        alter(outbox, "ALTER TABLE operations DROP version")
        alter(outbox, "DROP TABLE actors")
        alter(outbox, f"PRAGMA user_version = {version}")
    if version == 1:  # which did not mark drafts
        alter(outbox, "ALTER TABLE operations DROP draft")
    await site.up()

    async with join() as bob:
        await bob.set_phase("group")
        async with join(outbox=outbox) as ann:
            await ann.synced()

        assert [one.value for one in await bob.history(sticker, "text")] == ["Reviews are slow"]


def test_a_sharer_that_is_behind_does_not_take_the_files_metadata_back(outbox):
    def reached(seq, phase, whole=False):
        return OutboxUpdate(
            ClientMetadata(resume=(seq, f"{seq:016}"), phase=phase), [], whole, {}, {}
        )

    with closing(OutboxFile(outbox, "b")) as ahead, closing(OutboxFile(outbox, "b")) as behind:
        ahead.write(reached(1, "collect", whole=True))
        behind.load()

        ahead.write(reached(3, "vote"))
        behind.write(reached(2, "group"))

        assert behind.load().metadata == reached(3, "vote").metadata


async def test_a_private_sticker_that_was_deleted_offline_is_deleted_after_the_reveal(site, outbox):
    retro = await site.boards.create_board("Sprint 12", id="retro")
    join = partial(connect, f"{site.base}/boards/retro", token=retro.invites["participant"])
    async with join(outbox=outbox) as ann:
        sticker = write(ann, "The boss is slow")
        await ann.synced()
        await site.down()
        ann.do(ops.Delete(sticker))
    await site.up()

    async with join(token=retro.invites["facilitator"]) as bob:
        await bob.set_phase("vote")
        async with join(outbox=outbox) as ann:
            await ann.synced()
        await bob.synced()

        assert (texts(bob), ann.rejections) == ([], [])


async def test_signed_work_stays_signed_after_a_restart(site, join, outbox):
    async with join(outbox=outbox, name="Ann") as ann:
        await ann.configure(show_authors=True)
        await site.down()
        sticker = write(ann, "Signed offline")
    await site.up()

    async with join(outbox=outbox, name="Ann") as ann:
        await ann.synced()
        assert ann.author(sticker) == "Ann"


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        ("Ask Cy today", "Ask Cy", "Ask Cy today"),
        ("Ask Cy", "Ask Cy today", "Ask Cy today"),
        ("Ask Cy", "", "Ask Cy"),
        ("Ask Cy today.", "Ask Cy, or Di.", "Ask Cy today, or Di."),
    ],
)
def test_sharers_that_store_the_same_refused_splice_keep_the_text_of_both(
    outbox, first, second, kept
):
    for text in (first, second):
        runs, marks = ((("a", 1, len(text), START, text),), ()) if text else ((), (("a", 1),))
        delta = delta_of("card:1", "notes", (runs, (), marks, ()))
        entry = OutboxEntry("a:1", delta, refusal=Refusal("wrong_phase", "too late"))
        with closing(OutboxFile(outbox, "b")) as file:
            file.write(OutboxUpdate.empty()._replace(operations={"a:1": entry}))
            stored = file.load().operations["a:1"]

    assert read_operation(stored.delta).splice.inserted == kept
