import asyncio
import socket
from contextlib import asynccontextmanager, suppress

import httpx

from dotboard.client import connect
from dotboard.crdt import ops
from tests.live import ServerProcess
from tests.store.boards import make_board


@asynccontextmanager
async def valve(port):
    """A proxy to the server, and an event. While that is clear, nothing is read from the server."""
    flowing, pipes = asyncio.Event(), []
    flowing.set()

    async def pipe(reader, writer, gate=None):
        with suppress(OSError):
            while data := await reader.read(65_536):
                await (gate.wait() if gate else writer.drain())
                writer.write(data)
        writer.close()

    def relay(client_reader, client_writer):
        async def both_ways():
            upstream = socket.socket()
            upstream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)
            upstream.connect(("127.0.0.1", port))
            reader, writer = await asyncio.open_connection(sock=upstream)
            await asyncio.gather(pipe(client_reader, writer), pipe(reader, client_writer, flowing))

        pipes.append(asyncio.create_task(both_ways()))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as proxy:
        yield f"ws://127.0.0.1:{proxy.sockets[0].getsockname()[1]}", flowing
        await asyncio.gather(*pipes)


async def test_a_client_that_does_not_read_is_dropped_and_resumes(tmp_path):
    store = f"sqlite:///{tmp_path / 'boards.db'}"
    token = make_board(store).invites["participant"]

    with ServerProcess(store, "--metrics") as server:
        async with (
            valve(server.port) as (through_valve, flowing),
            httpx.AsyncClient(base_url=server.url, trust_env=False) as http,
            connect(f"{server.url}/boards/retro", token=token) as ann,
            connect(f"{server.url}/boards/retro", token=token) as bob,
            connect(f"{through_valve}/boards/retro", token=token) as slow,
        ):
            sticker = ann.do(ops.CreateSticker("", ann.place("stop"))).id
            flowing.clear()
            edits = 0
            # Well under the time after which a stuck send ends, so nobody has waited for that.
            async with asyncio.timeout(25):
                while "dropped_clients_total 1.0" not in (await http.get("/metrics")).text:
                    for _ in range(10):
                        edits += 1
                        ann.do(ops.EditText(sticker, str(edits).ljust(20_000, "\u2003")))
                    await ann.synced()
                    await bob.synced()
                    assert bob.view() == ann.view() != slow.view()

            note = slow.do(ops.CreateSticker("Typed meanwhile", slow.place("start")))
            flowing.set()
            await slow.synced()
            await ann.synced()
            assert slow.view() == ann.view()
            assert note.id in ann.view().stickers
