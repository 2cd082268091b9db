"""A server on an event loop in a thread of its own, which other threads call and wait for."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from ...client.errors import Disconnected
from ...sync.policy.hooks import Authorize, Validate
from ..app import BoardServer

Result = TypeVar("Result")

_thread = threading.local()


def _mark_as_holding_the_loop() -> None:
    _thread.holds_the_loop = True


def check_may_block() -> None:
    if getattr(_thread, "holds_the_loop", False):
        raise RuntimeError(
            "BlockingBoards cannot be called from `validate`, an async hook or an operation:"
            " the call would wait for itself"
        )


def in_a_thread(authorize: Authorize | None) -> Authorize | None:
    """Run a plain hook in a thread: it may block, and Django's ORM refuses to run on a loop."""
    if authorize is None or inspect.iscoroutinefunction(authorize):
        return authorize

    async def asking(*args: Any) -> object:
        answer = await asyncio.to_thread(authorize, *args)
        return await answer if inspect.isawaitable(answer) else answer

    return asking


def beside_the_loop(validate: Validate | None) -> Validate | None:
    """Run `validate` in a thread too. The loop waits, so nothing comes between check and commit."""
    if validate is None or inspect.iscoroutinefunction(
        validate
    ):  # a `BoardServer` refuses an async one
        return validate
    return lambda *args: _thread.helper.submit(validate, *args).result()


class Bridge:
    def __init__(self, host: BoardServer) -> None:
        self.host = host
        self.users: set[object] = set()
        """A token for each call, open board and iterator that is under way."""
        self._lock = threading.Lock()
        self.is_open = True
        self._stopping = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="dotboard-loop", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        _mark_as_holding_the_loop()
        _thread.helper = ThreadPoolExecutor(1, "dotboard-validate", _mark_as_holding_the_loop)
        with _thread.helper, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._stopping.wait())

    def call(self, work: Callable[[], Any], timeout_s: float | None = None) -> Any:
        """Run `work` on the loop, await what it gives if that is a coroutine, and return that."""
        check_may_block()
        with self._lock:
            if not self.is_open:
                raise _closed()
            future = self._submit(work, timeout_s)
        try:
            return future.result()
        except CancelledError:
            raise _closed() from None
        finally:
            future.cancel()  # after Ctrl+C, the work must not go on unseen

    def _submit(self, work: Callable[[], Any], timeout_s: float | None = None) -> Future[Any]:
        async def run() -> Any:
            async with asyncio.timeout(timeout_s):
                result = work()
                return await result if inspect.iscoroutine(result) else result

        # In the caller's context, Django would run a hook's queries in the thread that waits here.
        return contextvars.Context().run(asyncio.run_coroutine_threadsafe, run(), self._loop)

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
        with self._lock:
            self.is_open = False
        try:
            self._submit(self.host.__aexit__).result()
        finally:
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()


def _closed() -> Disconnected:
    return Disconnected("closed", "the boards were closed, or belong to the process before a fork")
