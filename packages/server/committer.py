"""Lets the boards of a process share one transaction, and so one disk sync."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from ..sync.room.effects import Commit


class Committer:
    """One transaction runs at a time. The commits that arrive meanwhile go into the next."""

    def __init__(self, append_all: Callable[[Mapping[str, Commit]], Awaitable[set[str]]]) -> None:
        self._append_all, self._loop = append_all, asyncio.get_running_loop()
        self._waiting: dict[str, tuple[Commit, asyncio.Future[bool]]] = {}
        self._task: asyncio.Task[None] | None = None

    def commit(self, board: str, commit: Commit) -> Awaitable[bool]:
        """False if another commit came first. A failed transaction raises for each board in it."""
        result: asyncio.Future[bool] = self._loop.create_future()
        if board in self._waiting:  # A deleted board had the same id, and its commit is queued.
            result.set_result(False)
        else:
            self._waiting[board] = commit, result
            self._task = self._task or self._loop.create_task(self._run())
        return result

    async def _run(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, {}
            won, failure = set[str](), None
            try:
                won = await self._append_all({id: commit for id, (commit, _) in group.items()})
            except Exception as error:
                failure = error
            for id, (_, result) in group.items():
                if result.cancelled():  # its room has ended
                    continue
                if failure:
                    result.set_exception(failure)
                else:
                    result.set_result(id in won)
        self._task = None
