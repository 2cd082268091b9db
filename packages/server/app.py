"""`BoardServer`: the ASGI app, and the calls of the host's own code, which is trusted."""

import asyncio
import inspect
import os
import secrets
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from datetime import datetime
from functools import partial
from typing import Self

from starlette.routing import Match, Router, WebSocketRoute
from starlette.types import Receive, Scope, Send

from ..client import Board
from ..client.board import open_board
from ..client.reconnecting import Login
from ..crdt import ops
from ..exchange import Imported
from ..protocol import commands
from ..protocol.answers import Moment
from ..protocol.errors import ProtocolError
from ..protocol.settings import ColumnsLike, Mode, Role
from ..schema import Schema
from ..search import Hit, Index, SearchSettings, open_index
from ..store import Store, StoreError, UnknownBoard, open_store
from ..store.base import FileStore, check_complete
from ..store.catalog import BoardInfo, create_board
from ..store.listing import get_board, list_boards
from ..store.reading import BoardLog, load_board
from ..store.urls import DEFAULT_URL, is_in_memory, open_files
from ..sync.log.board_state import BoardState
from ..sync.log.entries import Archive, Forget, HostEvent, Metadata
from ..sync.log.erasure import is_mentioned
from ..sync.policy.audience import HOST
from ..sync.policy.hooks import Authorize, Hooks, TryLater, Validate, check_hooks
from ..sync.policy.identity import NOBODY, Credentials, Identity, digest_of, from_host
from ..sync.refusal import ARCHIVED
from ..sync.room.batch import HostRequest
from ..sync.room.restoring import Restorer, RestoreReport, report_or_raise
from ..web.routes import page_routes
from . import new_board, upgrading
from .authentication import Authenticate, Authenticator, BoardsOf
from .backend import Backend
from .feed import LoggedChange, follow_all, follow_board
from .files.transfers import LocalTransfer
from .hook_runner import HookRunner, HookTimeout
from .http.next_board import template_after
from .http.redirects import redirect_or_refuse
from .http.routes import http_routes
from .limits import Limits
from .metrics import Metrics
from .rooms import NotRewritten, Rooms
from .searching import admitting, search_boards
from .transports import SocketEndpoint, dial_in_process


class BoardServer:
    """Serves every board of one store. Any number of processes may do so at once.

    `store` is a URL, or a `Store` of your own, which is indexed in memory and yours to close.
    `authenticate(request, board_id, token)` gives an `Identity`, or None to turn a client away;
    without it, invites give the roles. `authorize(identity, board_id, params)` is asked about each
    operation that the board's rules allow, and may be async. `validate(context, params)` sees the
    board too, and also the commands. `boards_of(request, token)` names a caller's boards, for
    `/search`. `origins` are the other sites whose pages may connect. `search=False` turns the index
    off. `page` and `metrics` say whether those routes are served. `next_boards` says whether an
    owner or a facilitator may start another board; by default only without `authenticate`.
    `files` is `s3://BUCKET/PREFIX` or `file:///FOLDER`, to keep uploads there and not in the store.
    """

    _path_routing = True
    """Tells Django Channels' router that this app takes every path under its prefix."""

    def __init__(
        self,
        store: str | Store = DEFAULT_URL,
        *,
        authenticate: Authenticate | None = None,
        authorize: Authorize | None = None,
        validate: Validate | None = None,
        boards_of: BoardsOf | None = None,
        origins: Iterable[str] = (),
        limits: Limits | None = None,
        search: SearchSettings | bool | None = None,
        page: bool = True,
        metrics: bool = False,
        next_boards: bool | None = None,
        files: str | None = None,
    ) -> None:
        check_hooks(
            authenticate=authenticate, authorize=authorize, validate=validate, boards_of=boards_of
        )
        if not isinstance(limits, Limits | None):
            raise TypeError(f"limits must be a Limits, not {type(limits).__name__}")
        if not isinstance(search, SearchSettings | bool | None):
            given = type(search).__name__
            raise TypeError(f"search must be a SearchSettings or False, not {given}")
        if inspect.iscoroutinefunction(validate):
            raise TypeError("validate must not be async: it runs between a check and its commit")
        if isinstance(store, os.PathLike):
            raise TypeError(f"store must be a URL, such as 'sqlite:///{store}', not a path")
        if not isinstance(store, str):
            check_complete(store)
        if not isinstance(files, str | None):
            raise TypeError(
                f"files must be a URL such as 'file:///srv/files', not {type(files).__name__}"
            )
        self._source, self._search = store, search
        self._files: FileStore | None = None if files is None else open_files(files)
        self._authorize, self._validate = authorize, validate
        self._limits, self._metrics = limits or Limits(), Metrics()
        self._storage: tuple[Store, Index | None] | None = None
        self._opening: asyncio.Task[None] | None = None
        self._running: Rooms | None = None

        self._runner = runner = HookRunner(self._limits)
        self._authenticator = Authenticator(authenticate, origins, boards_of, next_boards, runner)
        pages = page_routes(page, self._authenticator.by_invite, self._authenticator.next_boards)
        routes = [
            WebSocketRoute(
                "/boards/{board}", SocketEndpoint(self._started, self._authenticator, self._metrics)
            ),
            *http_routes(self._started, self._authenticator, self._metrics, metrics, pages),
        ]
        self._router = Router(routes, redirect_slashes=False, lifespan=self.lifespan)
        self._router.default = partial(redirect_or_refuse, self._router)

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

    # Starting and stopping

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
        self._runner.close()
        if self._storage and isinstance(self._source, str) and not is_in_memory(self._source):
            (store, index), self._storage = self._storage, None
            await asyncio.to_thread(store.close)
            if index:
                await asyncio.to_thread(index.close)

    @asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        """For the host's app, since a mounted app's own lifespan never runs."""
        async with self:
            yield

    async def _started(self) -> Rooms:
        """Start the server if this is its first use. So the lifespan is needed only to stop."""
        while self._storage is None:
            if self._opening is None or self._opening.get_loop().is_closed():
                self._opening = asyncio.create_task(self._open())
            await asyncio.shield(self._opening)
        return self._rooms()

    async def _open(self) -> None:
        """Open the store in a thread, since a database may take seconds to answer."""
        try:
            self._storage = await asyncio.to_thread(self._open_storage)
        finally:
            self._opening = None

    def _rooms(self) -> Rooms:
        assert self._storage
        if self._running is None or self._running.loop.is_closed():
            url = self._source if isinstance(self._source, str) else None
            files = self._files or self._storage[0]
            backend = Backend(*self._storage, files, url, self._limits, self._metrics)
            self._running = Rooms(backend, self._hooks_for)
        elif self._running.loop is not asyncio.get_running_loop():
            raise RuntimeError("a BoardServer belongs to the event loop that started it")
        return self._running

    def _open_storage(self) -> tuple[Store, Index | None]:
        if not isinstance(self._source, str):
            return self._source, self._open_index("memory://")
        store = open_store(self._source)
        try:
            return store, self._open_index(self._source)
        except BaseException:
            store.close()
            raise

    def _open_index(self, url: str) -> Index | None:
        if self._search is False:
            return None
        return open_index(url, None if self._search is True else self._search)

    def _hooks_for(self, board: str) -> Hooks:
        runner, failed = self._runner, partial(self._metrics.hook_failed, board)

        async def authorize(identity: Identity, board: str, params: ops.Params) -> object:
            assert self._authorize
            args = identity, board, params
            try:
                return await runner.call(
                    "authorize", self._authorize, *args, board=board, by=identity.user
                )
            except HookTimeout as error:  # The host's database may be down: nothing must be lost.
                failed("authorize", error)
                raise TryLater from None

        validate = None if self._validate is None else partial(runner.validate, self._validate)
        return Hooks(board, None if self._authorize is None else authorize, validate, failed)

    # Making and listing

    async def create_board(
        self,
        title: str,
        *,
        id: str | None = None,
        mode: Mode | None = None,
        schema: Schema | None = None,
        columns: ColumnsLike | None = None,
        vote_limit: int | None = None,
        show_authors: bool | None = None,
        fields: Sequence[str] | None = None,
        anonymous: bool | None = None,
        secret_ballot: bool | None = None,
        column_limits: Mapping[str, int] | None = None,
        content: Imported | None = None,
        like: str | None = None,
        metadata: Metadata | None = None,
    ) -> BoardInfo:
        """The board's type is `schema`, or the built-in one that `mode` names; by default a retro.

        It starts with `content`, which `read_board` gives, or `like` another board: with its type,
        its settings and its open actions. Raises `BoardExists` if the id is taken.
        """
        rooms, template = await self._started(), new_board.template_of(content, like)
        if like is not None:
            async with rooms.borrow(like, fresh=True) as driver:
                template = await template_after(driver)
        given = {
            "title": title,
            "columns": columns,
            "vote_limit": vote_limit,
            "show_authors": show_authors,
            "fields": fields,
            "anonymous": anonymous,
            "secret_ballot": secret_ballot,
            "column_limits": column_limits,
        }

        def make(store: Store) -> BoardInfo:
            plan = new_board.plan(mode, schema, given, template)
            return create_board(
                store, plan.settings, id, plan.deltas, plan.schema, metadata, template.sources
            )

        return await rooms.backend.run(make, rooms.backend.store)

    async def list_boards(
        self,
        *,
        metadata: Metadata | None = None,
        after: str | None = None,
        limit: int | None = None,
        newest_first: bool = False,
    ) -> list[BoardInfo]:
        """The boards that have all of `metadata`, ordered by id unless `newest_first`.

        `after` is the last id of the previous page.
        """
        backend = (await self._started()).backend
        return await backend.run(list_boards, backend.store, metadata, after, limit, newest_first)

    async def get_board(self, board_id: str) -> BoardInfo:
        """One board, as `list_boards` gives it. Raises `UnknownBoard`."""
        backend = (await self._started()).backend
        return await backend.run(get_board, backend.store, board_id)

    # Managing

    async def upgrade(self, board_id: str, schema: Schema, *, drop: Sequence[str] = ()) -> None:
        """Give a board the next version of its type. `drop` names the kinds and fields that go.

        If any other value would be hidden, it raises `SchemaError` and changes nothing.
        """
        await self._request(board_id, upgrading.asked_upgrade(schema, drop))

    async def upgrade_all(
        self,
        schema: Schema,
        *,
        drop: Sequence[str] = (),
        dry_run: bool = False,
        progress: upgrading.Progress | None = None,
    ) -> upgrading.UpgradeReport:
        """Upgrade every board whose type has this name. One that refuses does not stop the rest."""
        upgrade, rooms = upgrading.asked_upgrade(schema, drop), await self._started()
        return await upgrading.upgrade_all(rooms, self._request, upgrade, dry_run, progress)

    async def invite(
        self, board_id: str, role: Role, *, renew: bool = False, keep: Sequence[str] = ()
    ) -> str:
        """A new token for this role.

        With `renew`, the role's earlier tokens admit only the users whose ids are in `keep`.
        """
        if isinstance(keep, str):
            raise ProtocolError(f"keep must be a list of users' ids, such as [{keep!r}]")
        if keep and not renew:
            raise ProtocolError("keep names those who stay when an invite is renewed: renew it")
        token, kept = secrets.token_hex(16), tuple(keep) if renew else None
        command = commands.AddInvite(role=role, digest=digest_of(token), replace=renew, keep=kept)
        await self._request(board_id, command)
        return token

    async def archive(self, board_id: str) -> None:
        """Make a board read-only for everybody."""
        await self._request(board_id, Archive(True))

    async def unarchive(self, board_id: str) -> None:
        await self._request(board_id, Archive(False))

    async def restore(
        self, board_id: str, *, at: int | datetime, dry_run: bool = False
    ) -> RestoreReport:
        """Make a board's content what it was at a time, or when its log was `at` entries long.

        It is one new step in the log, so nothing is forgotten. `dry_run` only reports.
        """
        moment = Moment.of(at)
        if not dry_run:
            done = await self._request(board_id, commands.RestoreBoard(**moment._asdict()))
            assert done.report
            return done.report
        async with (await self._started()).borrow(board_id, fresh=True) as driver:
            board, log = await driver.read(BoardState.copy), BoardLog(driver.log, board_id)
            plan = await driver.budget.run("read", Restorer(NOBODY, HOST, moment).plan, board, log)
        return report_or_raise(ARCHIVED if board.archived else plan.outcome)

    async def reauthenticate(self, user: str) -> None:
        """In every process, this user's connections go through `authenticate` again."""
        await (await self._started()).logins.reauthenticate(Identity(user).user)

    async def _request(self, board_id: str, event: HostEvent) -> HostRequest:
        rooms = await self._started()
        while True:
            async with rooms.borrow(board_id, fresh=True) as driver:
                if driver.room.is_read_only:
                    await rooms.rewrite(driver)
                elif done := await driver.request(event):
                    return done

    # Forgetting

    async def forget_history(self, board_id: str) -> None:
        """Start the log again from the board as it stands. Old values and the trash are gone."""
        await self._forget(board_id, None)

    async def erase_user(self, user: str) -> list[str]:
        """Remove a user's texts, name and id from every board. This reads each board in turn.

        Returns the ids of the boards that held something of the user.
        """
        rooms, user = await self._started(), Identity(user).user
        store, run, failed = rooms.backend.store, rooms.backend.run, list[str]()
        erased = []
        for board in await run(store.summaries):
            budget = rooms.backend.scheduler.of(board)
            try:
                if await budget.run("load", _mentions, store, board, user):
                    await self._forget(board, user)
                    erased.append(board)
            except UnknownBoard:
                pass
            except (ProtocolError, NotRewritten) as error:
                # One board must not stop the erasure on the others.
                failed.append(f"{board} ({error})")
        await rooms.erase_from_signals(user)
        if failed:
            raise StoreError(f"the user is erased from all boards but these: {', '.join(failed)}")
        return erased

    async def _forget(self, board_id: str, user: str | None) -> None:
        rooms = await self._started()
        await self._request(board_id, Forget(user))
        async with rooms.borrow(board_id) as driver:  # Loading the board rewrites its log.
            if driver.room.is_read_only:
                await rooms.rewrite(driver)

    # Reading

    def open(
        self, board_id: str, identity: Identity, *, presence: bool = True
    ) -> AbstractAsyncContextManager[Board]:
        """The client, in this process. It is held to the same rules, but not to the rates.

        With `presence=False` it is not listed among the people on the board, which suits a bot.
        """
        if not isinstance(identity, Identity):
            raise TypeError(f"identity must be an Identity, not {type(identity).__name__}")
        return self._open_board(board_id, from_host(identity), Login(presence=presence))

    @asynccontextmanager
    async def _open_board(self, id: str, who: Credentials, login: Login) -> AsyncIterator[Board]:
        rooms = await self._started()
        transfer = LocalTransfer(rooms, id, who)
        async with open_board(lambda: dial_in_process(rooms, id, who), transfer, login) as board:
            yield board

    def changes(
        self, board_id: str, *, after: int = 0, commands: bool = False
    ) -> AsyncGenerator[LoggedChange, None]:
        """Each accepted operation past sequence number `after`, and then each as it comes.

        With `commands=True`, commands come too: a `SetPhase` that leaves the first phase is the
        reveal. The iteration ends when the board is deleted or the server stops.
        """
        return follow_board(self._started, board_id, after, commands)

    def feed(
        self, name: str, *, follow: bool = True, commands: bool = False
    ) -> AsyncGenerator[LoggedChange, None]:
        """The changes of all boards, at least once, from where the feed of this name left off.

        A change counts as handled when the next is asked for. Without `follow`, the feed ends once
        it has caught up.
        """
        return follow_all(self._started, name, follow, commands)

    async def search(
        self,
        query: str,
        board_ids: Iterable[str],
        *,
        limit: int = 10,
        neighbours: int = 0,
        identity: Identity | None = None,
    ) -> list[Hit]:
        """The best chunks of these boards. The trash and what is private never show.

        It searches what `identity` may read, or without one, what everybody may.
        """
        if not isinstance(identity, Identity | None):
            raise TypeError(f"identity must be an Identity, not {type(identity).__name__}")
        rooms = await self._started()
        callers = await admitting(rooms, board_ids, from_host(identity) if identity else None)
        return await search_boards(rooms, callers, query, limit, neighbours)


def _mentions(store: Store, board: str, user: str) -> bool:
    board_state, _ = load_board(store, board)
    return is_mentioned(board_state, user)
