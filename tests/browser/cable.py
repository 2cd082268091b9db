"""A way to the server that can be cut: its WebSockets alone, or its pages too."""

import asyncio
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit


class Cable:
    def __init__(self, port):
        self._port, self._plugged, self._writers, self._sockets = port, True, [], []
        self._has_pages = True

    def unplug(self, pages_too=False):
        self._plugged, self._has_pages = False, not pages_too
        for writer in self._writers if pages_too else self._sockets:
            writer.close()

    def plug(self):
        self._plugged = self._has_pages = True

    async def _carry(self, reader, writer):
        self._writers.append(writer)
        with suppress(OSError, EOFError):
            head = await reader.readuntil(b"\r\n\r\n")
            is_socket = b"upgrade: websocket" in head.lower()
            if is_socket:
                self._sockets.append(writer)
            if self._plugged if is_socket else self._has_pages:
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
                far_writer.write(head)
                await asyncio.gather(_pour(reader, far_writer), _pour(far_reader, writer))
        writer.close()


async def _pour(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()


@asynccontextmanager
async def cable_to(url):
    cable = Cable(urlsplit(url).port)
    async with await asyncio.start_server(cable._carry, "127.0.0.1", 0) as server:
        cable.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield cable
        finally:
            for writer in cable._writers:
                writer.close()
