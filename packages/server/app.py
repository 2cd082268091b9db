"""`BoardServer`: the ASGI app."""

from collections.abc import Iterable

from starlette.routing import Match, Router, WebSocketRoute
from starlette.types import Receive, Scope, Send

from ..search import SearchSettings
from ..store import Store
from ..store.urls import DEFAULT_URL
from ..sync.policy.hooks import Authorize, Validate
from ..web.routes import page_routes
from .authentication import Access, Authenticate, BoardsOf
from .host import Host
from .http.routes import http_routes
from .limits import Limits
from .links import SocketEndpoint
from .service import check_hooks


class BoardServer(Host):
    """Serves every board of one store. Any number of processes may do so at once.

    `store` is a URL, or a `Store` of your own, which is indexed in memory and yours to close.
    `authenticate(request, board_id, token)` gives an `Identity`, or None to turn a client away;
    without it, invites give the roles. `authorize(identity, board_id, params)` is asked about each
    operation that the board's rules allow, and may be async. `validate(context, params)` sees the
    board too, and also the commands. `boards_of(request, token)` names a caller's boards, for
    `/search`. `origins` are the other sites whose pages may connect. `search=False` turns the index
    off. `page` and `metrics` say whether those routes are served. `next_boards` says whether an
    owner or a facilitator may start another board; by default only without `authenticate`.
    """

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
        metrics: bool = True,
        next_boards: bool | None = None,
    ) -> None:
        super().__init__(store, authorize, validate, limits, search)
        check_hooks(authenticate=authenticate, boards_of=boards_of)
        self._access = Access(authenticate, origins, boards_of, next_boards)
        routes = [
            WebSocketRoute(
                "/boards/{board}", SocketEndpoint(self._started, self._access, self._metrics)
            ),
            *http_routes(self._started, self._access, self._metrics, metrics),
            *page_routes(page, self._access.by_invite, self._access.next_boards),
        ]
        self._router = Router(routes, lifespan=self.lifespan)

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
