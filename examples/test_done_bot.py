import asyncio
import json
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from dotboard.crdt import ops
from dotboard.server import BoardServer, Identity
from tests.live import ServerProcess, until


@contextmanager
def running_bot(url, token, file):
    command = [sys.executable, Path(__file__).with_name("done_bot.py"), url, file]
    with subprocess.Popen(command, env={"DOTBOARD_TOKEN": token}) as bot:
        try:
            yield
        finally:
            bot.kill()


def saved_seq(file):
    return int(json.loads(file.read_text())["cursor"].partition("-")[0])


async def test_the_bot_misses_and_repeats_nothing_across_restarts(tmp_path):
    """Ann works through a second server on the same store, so also while the bot's is down."""
    store, file = f"sqlite:///{tmp_path}/boards.db", tmp_path / "bot.json"
    async with BoardServer(store) as boards:
        token = (await boards.create_board("Team", id="b", mode="kanban")).invites["participant"]
        async with boards.open("b", Identity("ann")) as ann:

            def card(title, column="todo"):
                return ann.do(ops.Create("card", {"title": title, "place": ann.place(column)})).id

            async def move(id, *columns):
                for column in columns:
                    ann.do(ops.Write(id, {"place": ann.place(column)}))
                await ann.synced()

            async def handled():
                seq = ann.seq
                await until(lambda: file.exists() and saved_seq(file) >= seq)

            old, first, second, third, busy = map(card, ["old", "1", "2", "3", "busy"])
            await move(old, "done")
            with ServerProcess(store) as server:
                url = f"{server.url}/boards/b"
                with running_bot(url, token, file):
                    await handled()
                    early_state = file.read_text()
                    card("made there", "done")
                    await move(busy, "doing")
                    await move(first, "done", "done")  # The second move stays within the column.
                    await handled()

                    server.kill()
                    await move(second, "done", "doing", "done")
                    await asyncio.to_thread(server.start)
                    await handled()

                file.write_text(early_state)  # as if the bot had died before each save since
                await move(third, "done")
                with running_bot(url, token, file):
                    await handled()

            await ann.synced()
            comments = (one for one in ann.view().entities.values() if one.kind == "comment")
            assert Counter(one.values["on"] for one in comments) == {first: 1, second: 2, third: 1}
