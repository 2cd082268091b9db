"""A server on an event loop in a thread of its own, which other threads call and wait for."""

import asyncio
import inspect
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack
from contextvars import Context
from typing import Any, TypeVar

from anyio.from_thread import start_blocking_portal

from ...client.errors import Disconnected
from ...sync.policy.hooks import Validate
from ..app import BoardServer

Result = TypeVar("Result")

_thread = threading.local()


def check_may_block() -> None:
    if getattr(_thread, "holds_the_loop", False):
        raise RuntimeError(
            "BlockingBoards cannot be called from `validate`, an async hook or an operation:"
            " the call would wait for itself"
        )


def guarded_validate(validate: Validate | None) -> Validate | None:
    """The loop waits for `validate`, so the hook's thread must not wait for the loop."""
    if validate is None or inspect.iscoroutinefunction(validate):
        return validate  # The server refuses an async `validate`.

    def guarded(*args: Any) -> object:
        _thread.holds_the_loop = True
        try:
            return validate(*args)
        finally:
            _thread.holds_the_loop = False

    return guarded


class Bridge:
    def __init__(self, server: BoardServer) -> None:
        self.server = server
        self.users: set[object] = set()
        """A token for each call, open board and iterator that is under way."""
        self.is_open = True
        self._lock = threading.Lock()
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal(name="dotboard-loop"))
        self._portal.start_task_soon(self._run_until_closed)

    async def _run_until_closed(self) -> None:
        """Keep the bridge from being freed while it is open.

        Freeing the bridge would wait for the portal to stop. That never happens in a forked child
        or at the interpreter's exit, where the loop's thread no longer runs.
        """
        _thread.holds_the_loop = True
        await self._portal.sleep_until_stopped()

    def call(self, work: Callable[[], Any], timeout_s: float | None = None) -> Any:
        """Run `work` on the loop, await what it gives if that is a coroutine, and return that.

        After Ctrl+C the work is cancelled, so that it does not go on unseen.
        """
        check_may_block()
        is_wanted, future = True, None
        try:
            with self._lock:
                if not self.is_open:
                    raise _closed()
                # This waits for a busy loop, so Ctrl+C may come before there is a future.
                future = self._portal.start_task_soon(_run, lambda: is_wanted and work(), timeout_s)
            return future.result()
        except CancelledError:
            raise _closed() from None
        finally:
            is_wanted = False
            if future:
                future.cancel()

    def each(self, items: AsyncIterator[Result]) -> Iterator[Result]:
        """Iterate until the bridge closes. If the caller stops early, the loop closes `items`."""

        async def take() -> list[Result]:
            try:
                return [await anext(items)]
            except StopAsyncIteration:
                return []

        try:
            while taken := self.call(take):
                yield taken[0]
        except Disconnected:
            if self.is_open:
                raise

    def abandon(self) -> None:
        """Close in a forked child, which has none of the threads and must not touch the store."""
        self._lock, self.is_open = threading.Lock(), False

    def close(self) -> None:
        """Stop the server, cancel the calls that still wait, and end the threads."""
        with self._lock:
            self.is_open = False
        with self._stack:
            try:
                self._portal.call(_run, self.server.__aexit__)
            finally:
                self._portal.call(self._portal.stop, True)


async def _run(work: Callable[[], Any], timeout_s: float | None = None) -> Any:
    """Run `work` in an asyncio task of its own, for two reasons.

    The task has an empty context. In the caller's context, Django would run a hook's queries in
    the thread that waits for this call. And the task is cancelled once, as the server expects,
    where anyio would also cancel each `await` of its cleanup.
    """

    async def with_timeout() -> Any:
        async with asyncio.timeout(timeout_s):
            result = work()
            return await result if inspect.iscoroutine(result) else result

    task = asyncio.create_task(with_timeout(), context=Context())
    try:
        return await asyncio.shield(task)
    finally:
        task.cancel()


def _closed() -> Disconnected:
    return Disconnected("closed", "the boards were closed, or belong to the process before a fork")
