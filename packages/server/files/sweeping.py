"""Removes the files that nothing holds, also from boards that nobody opens."""

import asyncio
from contextlib import suppress

from ...store.base import UnknownBoard
from ...store.catalog import now_ms
from ...store.files import sweep, unswept
from ..backend import Backend

_FIRST_AFTER_S = 60
_EVERY_S = 3_600


async def keep_sweeping(backend: Backend) -> None:
    await asyncio.sleep(_FIRST_AFTER_S)
    while True:
        try:
            await sweep_all(backend)
        except Exception as error:
            backend.failed("store", "*", error)
        await asyncio.sleep(_EVERY_S)


async def sweep_all(backend: Backend) -> None:
    places = backend.store, backend.files
    for board in await backend.run_file_job("whole", unswept, *places):
        try:
            with suppress(UnknownBoard):
                await backend.scheduler.of(board).run("snapshot", sweep, *places, board, now_ms())
        except Exception as error:  # One board must not keep the others' files.
            backend.failed("store", board, error)
