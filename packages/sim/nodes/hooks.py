"""Wraps the host's hooks, to delay them and to record their answers for the checkers."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from inspect import isawaitable, iscoroutinefunction
from typing import Any, NamedTuple, TypeVar

from ...crdt import ops
from ...crdt.retro.view import View
from ...sync.policy.hooks import Context, Deny, Hooks, TryLater
from ...sync.policy.identity import Credentials, Identity
from ..trace import Trace
from ..violation import Violated
from .host import Host, default_authorize, default_validate

_MAX_TRIES = 100
_SMALL_BOARD = 300  # past this many entities, a view is made only if the hook reads it

T = TypeVar("T")


class ValidateCall(NamedTuple):
    """One call of the host's `validate`."""

    context: Context
    params: object
    view: View | None
    allowed: bool


class SimulatedHooks:
    def __init__(self, host: Host, trace: Trace, users: Mapping[str, Credentials]) -> None:
        self.is_down = False
        """The host's database is down, so `authorize` raises `TryLater`."""
        self.validate = host.validate or (default_validate if trace.validates else None)
        self._host, self._users = host, users
        self._is_async = trace.async_authorize or iscoroutinefunction(host.authorize)
        self._board_size = 0
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._thread: ThreadPoolExecutor | None = None

    def close(self) -> None:
        if self._thread:
            self._thread.submit(self._runner.close).result()
            self._thread.shutdown()

    def for_a_server(self, note: Callable[[ValidateCall], None]) -> Hooks:
        async def authorize_later(identity: Identity, board_id: str, params: ops.Params) -> object:
            return self._authorize(identity, board_id, params)

        return Hooks(
            self._host.board_id,
            authorize_later if self._is_async else self._authorize,
            self.validate and (lambda context, params: self._validate(context, params, note)),
        )

    def allows(self, user: str, role: Any, params: ops.Params) -> bool:
        """Ask `authorize` on a checker's behalf."""
        identity = self._users[user].identity(role)
        for _ in range(_MAX_TRIES):
            try:
                with suppress(TryLater):
                    return bool(self._ask(identity, self._host.board_id, params))
            except Exception:
                return False
        raise Violated("hook", f"authorize raised TryLater {_MAX_TRIES} times in a row")

    def _authorize(self, identity: Identity, board_id: str, params: ops.Params) -> object:
        if self.is_down:
            raise TryLater
        return self._ask(self._with_real_name(identity), board_id, params)

    def _ask(self, identity: Identity, board_id: str, params: ops.Params) -> object:
        try:
            answer = self._host.authorize(identity, board_id, params)
            return answer if type(answer) is bool else self._awaited(answer)
        except (Deny, TryLater):
            raise
        except Exception as error:
            if self._host.authorize is default_authorize:  # it shows that a server then refuses
                raise
            raise _broken("authorize", identity, params, error) from error

    def _validate(
        self, context: Context, params: Any, note: Callable[[ValidateCall], None]
    ) -> object:
        assert self.validate
        identity = self._with_real_name(context.identity)
        if identity is not context.identity:
            context = replace(context, identity=identity)
        allowed = False
        try:
            answer = self.validate(context, params)
            if isawaitable(answer):
                getattr(answer, "close", bool)()
                raise TypeError("it must not be async")
            allowed = answer is not False
            return answer
        except Deny:
            raise
        except Exception as error:
            raise _broken("validate", identity, params, error) from error
        finally:
            view = None
            if self._board_size <= _SMALL_BOARD or "view" in vars(context):
                view = context.view
                self._board_size = max(self._board_size, len(view.entities))
            note(ValidateCall(context, params, view, allowed))

    def _with_real_name(self, identity: Identity) -> Identity:
        """In a twin run users have other names, and a hook must answer as it did before."""
        name = self._users[identity.user].name or None
        return identity if identity.name == name else replace(identity, name=name)

    def _awaited(self, answer: object) -> object:
        """Await the answer on another thread, since the caller's may be running an event loop."""
        if not isawaitable(answer):
            return answer
        self._thread = self._thread or ThreadPoolExecutor(1)
        return self._thread.submit(self._runner.run, _result(answer)).result()


def at_once(coroutine: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that never waits, as the hooks that a server is given do not."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise AssertionError("the coroutine waits")


async def _result(answer: Awaitable[T]) -> T:
    return await answer


def _broken(hook: str, identity: Identity, params: object, error: Exception) -> Violated:
    asked = f"{params!r:.200} of {identity.user}"
    return Violated("hook", f"{hook} raised {type(error).__name__}: {error}, about {asked}")
