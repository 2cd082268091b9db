"""Whether this process can do its work, which is to write to the store."""

import asyncio

from ..rooms import Rooms

DEADLINE_S = 3.0


class Health:
    def __init__(self) -> None:
        self._probe: asyncio.Future[None] | None = None

    async def fault(self, rooms: Rooms) -> str | None:
        """What is wrong, or None. Raises the store's error, if it gives one."""
        if rooms.closing:
            return "the server is shutting down"
        if rooms.is_store_refusing_writes:
            return "the store is refusing writes"
        # Requests share one probe, so that a store that hangs takes only one thread.
        if self._probe is None or self._probe.done() or self._probe.get_loop() is not rooms.loop:
            self._probe = rooms.backend.run(rooms.backend.store.check_writable)
            # Take the probe's error, since no request may be waiting for it any more.
            self._probe.add_done_callback(lambda done: done.cancelled() or done.exception())
        probe = self._probe
        await asyncio.wait([probe], timeout=DEADLINE_S)
        if not probe.done() or probe.cancelled():
            return f"the store gave no answer in {DEADLINE_S:g} s"
        probe.result()
        return None
