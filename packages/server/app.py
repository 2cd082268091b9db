"""`BoardServer`: the ASGI app, and what a host calls from its own code."""

import asyncio
import inspect
import os
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Self, TypeAlias, cast

from starlette.routing import Match, Router, WebSocketRoute
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket

from ..client import Board
from ..client.connecting import open_board
from ..client.session import Login
from ..crdt import ops
from ..protocol.settings import ColumnsLike, Mode, Settings
from ..schema import Schema, SchemaError
from ..schema.builtin import BUILT_IN
from ..search import Hit, Index, SearchSettings, open_index
from ..store import Store, open_store
from ..store.catalog import BoardInfo, create_board, list_boards, settings_for
from ..store.urls import DEFAULT_URL, is_in_memory
from ..sync.identity import Credentials, Identity, from_host
from ..sync.ledger import Ledger
from ..sync.server_core import ServerCore
from ..web.routes import page_routes
from .access import Access, Authenticate
from .backend import Backend, logger
from .changes import LoggedChange, follow
from .http import http_routes
from .limits import Limits
from .links import dial_in_process, serve_websocket
from .metrics import Metrics
from .questions import search_boards
from .rooms import Rooms

Authorize: TypeAlias = Callable[[Identity, str, ops.Params], bool]


class BoardServer:
    """Serves every board of one store. Any number of processes may do so at once.

    `store` is a URL, or a `Store` of your own, which is indexed in memory and yours to close.
    `authenticate(request, board_id, token)` gives an `Identity`, or None to turn a client away;
    without it, invites give the roles. `authorize(identity, board_id, params)` is asked about each
    operation that the board's rules allow, perhaps more than once. `origins` are the other sites
    whose pages may connect. `page` and `metrics` say whether those routes are served.
    """

    def __init__(
        self,
        store: str | Store = DEFAULT_URL,
        *,
        authenticate: Authenticate | None = None,
        authorize: Authorize | None = None,
        origins: Iterable[str] = (),
        limits: Limits | None = None,
        search: SearchSettings | None = None,
        page: bool = True,
        metrics: bool = True,
    ) -> None:
        if inspect.iscoroutinefunction(authorize):
            raise TypeError("authorize must not be async: it runs between a check and its commit")
        if isinstance(store, os.PathLike):
            raise TypeError(f"store must be a URL, such as 'sqlite:///{store}', not a path")
        self._source, self._search, self._authorize = store, search, authorize
        self._limits, self._metrics = limits or Limits(), Metrics()
        self._access = Access(authenticate, origins)
        self._storage: tuple[Store, Index] | None = None
        self._opening: asyncio.Task[None] | None = None
        self._running: Rooms | None = None
        routes = [
            WebSocketRoute("/boards/{board}", self._websocket),
            *http_routes(self._started, self._access, self._metrics, metrics),
            *page_routes(page, self._access.by_invite),
        ]
        self._router = Router(routes, lifespan=self.lifespan)

    # Its life

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._router(self._with_root_path(scope), receive, send)

    def _with_root_path(self, scope: Scope) -> Scope:
        """Django Channels' router gives the rest of the path, where others give the prefix."""
        if "path_remaining" not in scope:
            return scope
        if any(route.matches(scope)[0] != Match.NONE for route in self._router.routes):
            return scope  # the host sends our own paths here, with no prefix
        return {
            **scope,
            "root_path": scope["path"].removesuffix(scope["path_remaining"]).rstrip("/"),
        }

    async def __aenter__(self) -> Self:
        await self._started()
        return self

    async def __aexit__(self, *_: object) -> None:
        """Commit what has been received, tell the clients to come back later, and save."""
        if self._opening and not self._opening.get_loop().is_closed():
            await asyncio.wait([self._opening])
        if self._running:
            await self._running.close()
            self._running = None
        if self._storage and isinstance(self._source, str) and not is_in_memory(self._source):
            storage, self._storage = self._storage, None
            for part in storage:
                await asyncio.to_thread(part.close)

    @asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        """For the host's app, since a mounted app's own lifespan never runs."""
        async with self:
            yield

    async def _started(self) -> Rooms:
        """Started by the first use, so that only a clean stop depends on the lifespan."""
        while self._storage is None:
            if self._opening is None or self._opening.get_loop().is_closed():
                self._opening = asyncio.create_task(self._open())
            await asyncio.shield(self._opening)
        return self._rooms()

    async def _open(self) -> None:
        """A database may take seconds to answer, and the event loop is the host's."""
        try:
            self._storage = await asyncio.to_thread(self._open_storage)
        finally:
            self._opening = None

    def _rooms(self) -> Rooms:
        assert self._storage
        if self._running is None or self._running.loop.is_closed():
            backend = Backend(*self._storage, self._limits, self._metrics)
            self._running = Rooms(backend, self._make_core)
        elif self._running.loop is not asyncio.get_running_loop():
            raise RuntimeError("a BoardServer belongs to the event loop that started it")
        return self._running

    def _open_storage(self) -> tuple[Store, Index]:
        if not isinstance(self._source, str):
            return self._source, open_index("memory://", self._search)
        store = open_store(self._source)
        try:
            return store, open_index(self._source, self._search)
        except BaseException:
            store.close()
            raise

    def _make_core(self, board: str, ledger: Ledger) -> ServerCore:
        hook = self._authorize

        def authorize(identity: Identity, params: ops.Params) -> bool:
            try:
                allowed: object = hook is None or hook(identity, board, params)
                return bool(allowed) and not inspect.isawaitable(allowed)
            except Exception as error:  # its message may quote a sticker
                logger.warning("board %s: authorize raised %s", board, type(error).__name__)
                return False

        return ServerCore(ledger, authorize if hook else None)

    async def _websocket(self, socket: WebSocket) -> None:
        await serve_websocket(self._started, self._access, self._metrics, socket)

    # For the host's code, which is trusted

    async def create_board(
        self,
        title: str,
        *,
        id: str | None = None,
        mode: Mode = "retro",
        schema: Schema | None = None,
        columns: ColumnsLike | None = None,
        vote_limit: int | None = None,
        show_authors: bool | None = None,
        fields: Sequence[str] | None = None,
    ) -> BoardInfo:
        """The board's type is `schema`, or else the built-in one that `mode` names.

        What is not given is as in `Settings`. Raises `BoardExists` if the id is taken.
        """
        named = BUILT_IN.get(Settings(title=title, mode=mode).mode)
        if schema is None and named is None:
            raise SchemaError('a board of mode "custom" needs its schema')
        settings = settings_for(
            cast(Schema, named if schema is None else schema),
            title=title,
            columns=columns,
            vote_limit=vote_limit,
            show_authors=show_authors,
            fields=fields,
        )
        backend = (await self._started()).backend
        return await backend.commits.run(create_board, backend.store, settings, id, (), schema)

    async def upgrade(self, board_id: str, schema: Schema) -> None:
        """Give a board a schema that adds to its own, or has other rules and limits.

        Raises `SchemaError` with the cause for any other, and changes nothing.
        """
        if not isinstance(schema, Schema):
            raise SchemaError(f"schema must be a Schema, not {type(schema).__name__}")
        while True:
            async with (await self._started()).borrow(board_id, fresh=True) as room:
                if await room.upgrade(schema):
                    return

    async def list_boards(self) -> list[BoardInfo]:
        backend = (await self._started()).backend
        return await backend.commits.run(list_boards, backend.store)

    def open(self, board_id: str, identity: Identity) -> AbstractAsyncContextManager[Board]:
        """The client, in this process. It is held to the same rules, but not to the rates."""
        if not isinstance(identity, Identity):
            raise TypeError(f"identity must be an Identity, not {type(identity).__name__}")
        return self._open_board(board_id, from_host(identity))

    @asynccontextmanager
    async def _open_board(self, board_id: str, who: Credentials) -> AsyncIterator[Board]:
        rooms = await self._started()
        async with open_board(lambda: dial_in_process(rooms, board_id, who), Login()) as board:
            yield board

    def changes(
        self, board_id: str, *, after: int = 0, commands: bool = False
    ) -> AsyncIterator[LoggedChange]:
        """Each accepted operation past sequence number `after`, and then each as it comes.

        With `commands`, those too: a `SetPhase` that leaves `collect` is the reveal. It ends when
        the board is deleted or the server stops.
        """
        return follow(self._started, board_id, after, commands)

    async def search(
        self, query: str, board_ids: Iterable[str], *, limit: int = 10, neighbours: int = 0
    ) -> list[Hit]:
        """The best chunks of these boards. Trash and unrevealed stickers never show."""
        return await search_boards(await self._started(), board_ids, query, limit, neighbours)
