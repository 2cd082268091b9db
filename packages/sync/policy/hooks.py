"""The host's hooks, and what becomes of their answers. A hook that fails lets nothing through."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from ...crdt import ops
from ...crdt.dots import Id
from ...crdt.retro.view import View
from ...errors import DotboardError
from ...protocol.commands import Command
from ...protocol.settings import Phase, Settings
from ..refusal import Refusal
from .identity import Identity

MAX_MESSAGE_LEN = 1_000


class Deny(DotboardError):
    """Raise it in a hook to refuse. Its message reaches the user, with the reason `forbidden`."""


class TryLater(DotboardError):
    """Raise it in `authorize` to leave the operation pending. The hook is asked again."""


@dataclass(frozen=True)
class Context:
    """The board as the user may see it, just before the change that `validate` is asked about."""

    board_id: str
    identity: Identity
    phase: Phase | None
    settings: Settings
    _look: Callable[[], View] = field(repr=False)

    @cached_property
    def view(self) -> View:
        """The view is built at the first read. Read it before the hook returns."""
        return self._look()


Authorize: TypeAlias = Callable[[Identity, str, ops.Params], Awaitable[object] | object]
Validate: TypeAlias = Callable[[Context, ops.Params | Command], object]


class AuthorizationRequest(NamedTuple):
    """What `authorize` is asked about one operation."""

    dot: Id
    identity: Identity
    parts: Sequence[ops.Params]


class AuthorizationResult(NamedTuple):
    request: AuthorizationRequest
    refusal: Refusal | None


class Hooks:
    """The hooks for one board. `failed` is told a hook's name, and what it raised."""

    def __init__(
        self,
        board_id: str = "",
        authorize: Authorize | None = None,
        validate: Validate | None = None,
        failed: Callable[[str, Exception], None] = lambda name, error: None,
    ) -> None:
        self.board_id = board_id
        self.authorizes, self.validates = authorize is not None, validate is not None
        self._authorize, self._validate, self._failed = authorize, validate, failed

    def validate(self, context: Context, params: ops.Params | Command) -> Refusal | None:
        assert self._validate
        try:
            answer = self._validate(context, params)
            if _discard_awaitable(answer):
                raise DotboardError("it must not be async: it runs between a check and its commit")
        except Exception as error:
            return self._refusal("validate", params, error)
        return _plain_refusal(params) if answer is False else None

    async def authorize(self, request: AuthorizationRequest) -> AuthorizationResult:
        """Raises `TryLater` if the hook does."""
        assert self._authorize
        for params in request.parts:
            try:
                # A request that the hook had changed would never match its operation again.
                answer = self._authorize(request.identity, self.board_id, deepcopy(params))
                answer = await answer if inspect.isawaitable(answer) else answer
                if _discard_awaitable(answer):  # it is truthy, and so would allow everything
                    raise DotboardError("it returned an awaitable: an `await` is missing in it")
                if not answer:
                    return AuthorizationResult(request, _plain_refusal(params))
            except TryLater:
                raise
            except Exception as error:
                return AuthorizationResult(request, self._refusal("authorize", params, error))
        return AuthorizationResult(request, None)

    def _refusal(self, hook: str, params: object, error: Exception) -> Refusal:
        if not isinstance(error, Deny):
            self._failed(hook, error)
        elif message := str(error)[:MAX_MESSAGE_LEN].encode(errors="replace").decode():
            return Refusal("forbidden", message)
        return _plain_refusal(params)


_HOOK_PARAMETERS = {
    "authenticate": ("request", "board_id", "token"),
    "authorize": ("identity", "board_id", "params"),
    "validate": ("context", "params"),
    "boards_of": ("request", "token"),
}


def check_hooks(**hooks: object) -> None:
    """Check the hooks' parameters now. A mistake would otherwise show as refused clients."""
    for name, hook in hooks.items():
        parameters = _HOOK_PARAMETERS[name]
        if hook is not None and not _takes(hook, parameters):
            raise TypeError(f"{name} must be a function of ({', '.join(parameters)})")


def _takes(function: object, parameters: tuple[str, ...]) -> bool:
    """Whether the function takes these arguments. A decorator's own signature is what counts."""
    if not callable(function):
        return False
    try:
        inspect.signature(function, follow_wrapped=False).bind(*parameters)
    except TypeError:
        return False
    except ValueError:  # compiled functions may have no signature
        pass
    return True


def _plain_refusal(params: object) -> Refusal:
    return Refusal("forbidden", f"the host does not allow this {type(params).__name__}")


def _discard_awaitable(answer: object) -> bool:
    if inspect.iscoroutine(answer):
        answer.close()
    return inspect.isawaitable(answer)
