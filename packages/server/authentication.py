"""Finds out who is asking, by the host's hook or by an invite, and from which site's page."""

import inspect
import re
from collections.abc import Awaitable, Callable, Hashable, Iterable
from functools import partial
from typing import TypeAlias
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException, WebSocketException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection

from ..errors import DotboardError
from ..sync.policy.identity import Credentials, Identity, from_host, from_invite
from .hook_runner import HookRunner
from .metrics import logger

_MAX_WARNINGS = 100  # anybody can send another Origin, and must not fill the log with them

Authenticate: TypeAlias = Callable[
    [HTTPConnection, str, str | None], Awaitable[Identity | None] | Identity | None
]
BoardsOf: TypeAlias = Callable[
    [HTTPConnection, str | None], Awaitable[Iterable[str]] | Iterable[str]
]


class Authenticator:
    def __init__(
        self,
        authenticate: Authenticate | None,
        origins: Iterable[str],
        boards_of: BoardsOf | None,
        next_boards: bool | None,
        runner: HookRunner,
    ) -> None:
        self._runner = runner
        self.by_invite = authenticate is None
        self.next_boards = self.by_invite if next_boards is None else next_boards
        self._authenticate, self._boards_of = authenticate, boards_of
        origins = [origins] if isinstance(origins, str) else origins
        self._origins = {origin.lower().rstrip("/") for origin in origins}
        self._warned: set[tuple[str, str]] = set()

    def allows_origin(self, request: HTTPConnection) -> bool:
        """A browser sends the host's cookies from any site's page, so the origin is checked."""
        origin = request.headers.get("origin", "").lower()
        if not origin or origin in self._origins or "*" in self._origins:
            return True
        try:
            return urlsplit(origin).netloc == request.headers.get("host", "?").lower()
        except ValueError:
            return False

    def cors(self) -> list[Middleware]:
        """With "*", any page may read with a token, but none with the user's cookies."""
        allowing = Middleware(
            CORSMiddleware,
            allow_origins=sorted(self._origins),
            allow_credentials="*" not in self._origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Content-Disposition", "Dotboard-Seq", "ETag", "Retry-After"],
        )
        return [allowing] if self._origins else []

    async def boards_of(self, request: HTTPConnection, token: str | None) -> list[str] | None:
        """The caller's boards, or None without the hook. `identify` must still check each board."""
        if (hook := self._boards_of) is None:
            return None

        def listed() -> object:
            """A lazy answer, such as Django's `QuerySet`, is read in the hook's thread too."""
            found = hook(request, token)
            return found if isinstance(found, str | Awaitable) else list(found or ())

        try:
            ask = partial(hook, request, token) if inspect.iscoroutinefunction(hook) else listed
            caller = _caller(request, token)
            boards = await self._runner.call("boards_of", ask, board=None, by=caller)
        except HTTPException as error:
            if error.status_code >= 500:
                raise
            return []
        if isinstance(boards, str):
            raise DotboardError("boards_of must return a list of ids, not one string")
        return list(dict.fromkeys(map(str, boards or ())))

    def warn_of_origin(self, request: HTTPConnection) -> None:
        """Log the refusal, since a browser shows no cause. Often a proxy has replaced `Host`."""
        pair = _shown(request.headers.get("origin", "")), _shown(request.headers.get("host", ""))
        if pair not in self._warned and len(self._warned) < _MAX_WARNINGS:
            self._warned.add(pair)
            logger.warning(
                "refused a WebSocket with Origin %s and Host %s: if that page is yours, make the"
                " proxy pass Host on with its port, or add the page's origin to `origins`",
                *pair,
            )

    async def identify(
        self,
        request: HTTPConnection,
        board: str,
        token: str | None,
        secret: str | None,
        name: str | None = None,
    ) -> Credentials | None:
        """The caller's credentials. The board's access list then decides whether they open it."""
        if self._authenticate is None:
            return from_invite(board, token, secret, name) if secret else None
        try:
            hook, caller = self._authenticate, _caller(request, token)
            identity = await self._runner.call(
                "authenticate", hook, request, board, token, board=board, by=caller
            )
        except (HTTPException, WebSocketException) as error:
            # A host's login often refuses by raising.
            if isinstance(error, HTTPException) and error.status_code >= 500:
                raise
            return None
        if identity is not None and not isinstance(identity, Identity):
            kind = type(identity).__name__
            raise DotboardError(f"authenticate must return an Identity or None, not {kind}")
        return from_host(identity) if identity else None


def _caller(request: HTTPConnection, token: str | None) -> Hashable:
    """Before a user is known, requests count as one caller's if they could hold the same login."""
    return token, *(pair for pair in request.headers.items() if pair[0] != "sec-websocket-key")


def _shown(header: str) -> str:
    """Only a scheme, a host and a port may reach the log."""
    if re.fullmatch(r"([a-z-]{1,20}://)?[\w.:\[\]-]{1,260}", header, re.ASCII):
        return header
    return "(malformed)" if header else "(missing)"
