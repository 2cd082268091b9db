"""Calls the host's hooks, so that one which hangs or raises harms only the user whom it is about.

A plain hook runs in a thread. Python cannot stop a thread, so a call that misses its deadline keeps
its thread until it returns. That is why each hook has threads of its own, and why one board and one
caller may each take only a share of them.
"""

import asyncio
import inspect
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from ..crdt import ops
from ..crdt.retro.view import View
from ..errors import DotboardError
from ..protocol.commands import Command
from ..sync.policy.hooks import Context, Validate
from .limits import Limits
from .scheduler import count_wait

_BOARD_SHARE, _CALLER_SHARE = 4, 16  # Each gets this fraction of a hook's threads.

_Inbox: TypeAlias = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]


class HookTimeout(DotboardError):
    """A hook has missed its deadline."""


class HookAborted(DotboardError):
    """Stands for what a hook raised that is no `Exception`, such as `CancelledError`."""

    def __init__(self, error: BaseException) -> None:
        self.raised = type(error).__name__
        super().__init__(f"a hook raised {self.raised}")
        self.with_traceback(error.__traceback__)


class HookRunner:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._threads = limits, _Threads()
        self._shares: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
        self._overdue: dict[tuple[str, str], Future[Any]] = {}
        """The calls of `validate` that have missed their deadline, by board and user."""

    def close(self) -> None:
        self._threads.close()

    async def call(
        self, name: str, hook: Callable[..., Any], *args: object, board: str | None, by: Hashable
    ) -> Any:
        """The hook's answer. Whatever goes wrong in the hook is raised as an `Exception`."""

        async def answer() -> Any:
            try:
                if inspect.iscoroutinefunction(hook):
                    return await hook(*args)
                found = await self._in_thread(name, partial(hook, *args), board, by)
                return await found if inspect.isawaitable(found) else found
            except (SystemExit, KeyboardInterrupt) as error:  # These would end the event loop.
                raise HookAborted(error) from None

        # In a task of its own, even a hook that ignores its cancellation is left behind.
        task, timeout_s = asyncio.create_task(answer()), self._limits.hook_timeout_s
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        try:
            if not (await asyncio.wait([task], timeout=timeout_s))[0]:
                raise HookTimeout(f"{name} gave no answer in {timeout_s:g} s (hook_timeout_s)")
            return _contained(task.result)
        finally:
            task.cancel()

    async def _in_thread(
        self, name: str, work: Callable[[], Any], board: str | None, caller: Hashable
    ) -> Any:
        loop, most = asyncio.get_running_loop(), self._limits.hook_threads
        shares: dict[Hashable, int] = {(name, "caller", caller): most // _CALLER_SHARE}
        if board is not None:
            shares[name, "board", board] = most // _BOARD_SHARE
        shares[name] = most
        with ExitStack() as taken:
            for key, size in shares.items():
                share = self._shares.setdefault(key, asyncio.Semaphore(max(size, 1)))
                await share.acquire()
                taken.callback(share.release)
            running = self._threads.submit(work)
            give_back = taken.pop_all().close

        def end(_: object) -> None:
            try:
                loop.call_soon_threadsafe(give_back)
            except RuntimeError:  # The loop has been closed.
                with suppress(RuntimeError):
                    give_back()

        running.add_done_callback(end)
        return await asyncio.wrap_future(running)

    def validate(self, hook: Validate, context: Context, params: ops.Params | Command) -> object:
        """Run the hook in a thread while the loop waits, so nothing comes before the commit.

        While a call is overdue, its user is refused at once, and the loop does not wait again.
        """
        board, user, most = context.board_id, context.identity.user, self._limits.hook_threads
        overdue = self._overdue = {key: f for key, f in self._overdue.items() if not f.done()}
        on_board = Counter(id for id, _ in overdue)[board]
        if (board, user) in overdue or on_board * _BOARD_SHARE >= most or len(overdue) >= most:
            raise HookTimeout("an earlier call of validate has still not returned")
        timeout_s, began = self._limits.validate_timeout_s, time.monotonic()
        loan = _Loan(context, began + timeout_s)
        running = self._threads.submit(partial(hook, replace(context, _look=loan.look), params))
        is_in_time = loan.wait_for(running)
        count_wait(time.monotonic() - began)
        if not is_in_time:
            overdue[board, user] = running
            raise HookTimeout(f"validate gave no answer in {timeout_s:g} s (validate_timeout_s)")
        return running.result()


class _Loan:
    """Lets another thread read the board, but only while the event loop is waiting for it."""

    def __init__(self, context: Context, ends_at: float) -> None:
        self._context, self._ends_at = context, ends_at
        self._lock, self._is_over = threading.Lock(), False

    def look(self) -> View:
        """Building the view is the server's work, so it does not count against the deadline."""
        with self._lock:
            if self._is_over:
                raise DotboardError("context.view must be read while validate is being waited for")
            began, view = time.monotonic(), self._context.view
            self._ends_at += time.monotonic() - began
            return view

    def wait_for(self, running: Future[Any]) -> bool:
        """Returns whether the call has ended in time."""
        while not self._is_over:
            with suppress(TimeoutError):
                running.exception(self._ends_at - time.monotonic())
            with self._lock:
                self._is_over = running.done() or time.monotonic() >= self._ends_at
        return running.done()


class _Threads:
    """Daemon threads that are used again. An executor's would keep a process from ending."""

    def __init__(self) -> None:
        self._idle: list[tuple[_Inbox, threading.Thread]] = []

    def submit(self, work: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()
        if self._idle:
            inbox, _ = self._idle.pop()
        else:
            inbox = SimpleQueue()
            args = inbox, self._idle
            threading.Thread(
                target=self._serve, name="dotboard-hook", args=args, daemon=True
            ).start()
        inbox.put((partial(copy_context().run, work), future))
        return future

    def _serve(self, inbox: _Inbox, idle: list[tuple[_Inbox, threading.Thread]]) -> None:
        while idle is self._idle or not inbox.empty():
            if not (job := inbox.get()):
                return
            work, future = job
            try:
                end = partial(future.set_result, _contained(work))
            except Exception as error:
                end = partial(future.set_exception, error)
            idle.append((inbox, threading.current_thread()))
            end()

    def close(self) -> None:
        """End the idle threads. A thread that is in a hook ends when the hook returns."""
        idle, self._idle = self._idle, []
        for inbox, thread in idle:
            inbox.put(None)
            thread.join()


def _contained(work: Callable[[], Any]) -> Any:
    """Raises only what a future can pass on, and what ends no task but the one that asked."""
    try:
        return work()
    except BaseException as error:
        if isinstance(error, Exception) and not isinstance(error, StopIteration):
            raise
        raise HookAborted(error) from None
