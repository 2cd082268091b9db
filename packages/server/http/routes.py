"""The table of HTTP routes, and what every request goes through on its way to a handler."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import Any
from urllib.parse import quote

from starlette import routing
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from ...crdt.fields.file import FileInfo
from ..authentication import Authenticator
from ..metrics import Metrics
from ..rooms import Rooms
from . import parameters
from .call import Call
from .changes import EVENT_STREAM, ActivityPage, ChangePage
from .entities import Entity, EntityPage
from .errors import Failure, Invalid, Unauthorized, failure_for
from .handlers import About, Handlers, Healthy, Hits, Results, Revisions
from .next_board import NextBoard, StartedBoard
from .openapi import JSON, Gives, Page, Route, document
from .operation_body import body_model

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_PAGES = {
    "/": Page("home_page", "The home page.", "text/html"),
    "/boards/{board}": Page("board_page", "A board's page, and its WebSocket.", "text/html"),
    "/static/{name}": Page("static", "The browser's client, `dotboard.js`, and its parts.", "*/*"),
}


def _table(do: Handlers) -> list[Route[Any]]:
    seq, tagged, named = ["Dotboard-Seq"], ["Dotboard-Seq", "ETag"], ["Content-Disposition"]
    board, unchanged = dict[str, Any], Gives(headers=tagged)
    return [
        Route(
            "GET",
            "/boards/{board}/view",
            do.view,
            parameters.View,
            {200: Gives(board, headers=seq)},
            errors=[410],
        ),
        Route(
            "GET",
            "/boards/{board}/export",
            do.export,
            parameters.Export,
            {200: Gives(board, ["text/markdown", "text/csv"], [*seq, *named])},
        ),
        Route(
            "GET",
            "/boards/{board}/entities",
            do.entities,
            parameters.Entities,
            {200: Gives(EntityPage, headers=tagged), 304: unchanged},
        ),
        Route(
            "GET",
            "/boards/{board}/entities/{entity}",
            do.entity,
            parameters.OneEntity,
            {200: Gives(Entity, headers=tagged), 304: unchanged},
        ),
        Route(
            "GET",
            "/boards/{board}/changes",
            do.changes,
            parameters.Changes,
            {200: Gives(ChangePage, [EVENT_STREAM])},
            errors=[410],
        ),
        Route(
            "GET",
            "/boards/{board}/activity",
            do.activity,
            parameters.Activity,
            {200: Gives(ActivityPage)},
        ),
        Route(
            "GET",
            "/boards/{board}/history",
            do.history,
            parameters.History,
            {200: Gives(Revisions)},
        ),
        Route("GET", "/boards/{board}/about", do.about, parameters.OnBoard, {200: Gives(About)}),
        Route("GET", "/boards/{board}/search", do.search, parameters.Search, {200: Gives(Hits)}),
        Route("GET", "/search", do.search_boards, parameters.SearchBoards, {200: Gives(Hits)}),
        Route(
            "POST",
            "/boards/{board}/ops",
            do.operate,
            parameters.Operations,
            {200: Gives(Results, headers=seq), 422: Gives(Results, headers=seq)},
            errors=[409, 412, 428],
            body=body_model,
        ),
        Route(
            "POST",
            "/boards/{board}/restore",
            do.restore,
            parameters.Retried,
            {204: Gives(headers=seq)},
            errors=[409, 410],
            body=lambda: parameters.RestoreBody,
        ),
        Route(
            "POST",
            "/boards/{board}/next",
            do.start_next,
            parameters.OnBoard,
            {200: Gives(StartedBoard), 201: Gives(StartedBoard)},
            body=lambda: NextBoard,
        ),
        Route(
            "POST", "/boards/{board}/files", do.upload, parameters.Upload, {201: Gives(FileInfo)}
        ),
        Route(
            "GET",
            "/boards/{board}/files/{file}",
            do.download,
            parameters.Download,
            {200: Gives(media_types=["*/*"], headers=named)},
        ),
        Route("GET", "/healthz", do.health, parameters.Parameters, {200: Gives(Healthy)}),
        Route(
            "GET",
            "/metrics",
            do.metrics,
            parameters.Parameters,
            {200: Gives(media_types=["text/plain"])},
        ),
    ]


def http_routes(
    start: Callable[[], Awaitable[Rooms]],
    authenticator: Authenticator,
    metrics: Metrics,
    publish: bool,
    pages: Sequence[routing.Route],
) -> list[routing.Route]:
    """All routes but the WebSocket's. `publish` says whether `/metrics` is among them."""

    @cache
    def description() -> dict[str, Any]:
        paths = [page.path_format for page in pages if page.include_in_schema]
        return document(table, {path: _PAGES[path] for path in paths})

    async def openapi(call: Call, _: parameters.Parameters) -> Response:
        """This description of the routes."""
        servers = [{"url": quote(call.request.scope.get("root_path") or "/")}]
        return JSONResponse({**await asyncio.to_thread(description), "servers": servers})

    def served(route: Route[Any]) -> routing.Route:
        async def endpoint(request: Request) -> Response:
            call = Call(request, start, authenticator)
            try:
                _check(route, call, authenticator)
                response = await route.handler(call, route.parameters.of(request))
            except Exception as error:
                response = failure_for(error, metrics).response()
            response.headers.update(_HEADERS)
            return response

        methods = [route.method, "OPTIONS"] if cors else [route.method]
        return routing.Route(route.path, endpoint, methods=methods, middleware=cors)

    cors = authenticator.cors()
    table = [r for r in _table(Handlers(authenticator, metrics)) if publish or r.path != "/metrics"]
    table += [
        Route("GET", "/openapi.json", openapi, parameters.Parameters, {200: Gives(dict[str, Any])})
    ]
    return [*map(served, table), *pages]


def _check(route: Route[Any], call: Call, authenticator: Authenticator) -> None:
    request, method = call.request, route.method
    if request.method == "OPTIONS":  # A real preflight has been answered already.
        raise Failure(405, "invalid_shape", f"send this request with {method}", Allow=method)
    if method != "POST":
        return
    if not authenticator.allows_origin(request):
        raise Failure(403, "forbidden", "the page's origin is not among the server's origins")
    # No page can send this type to another site, unless CORS has allowed it first.
    type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if route.body and type != JSON:
        raise Failure(415, "invalid_shape", f"the Content-Type must be {JSON}")
    if authenticator.by_invite and not call.token:
        raise Unauthorized
    if authenticator.by_invite and not 16 <= len(request.headers.get("dotboard-secret", "")) <= 200:
        raise Invalid(
            "an invite is shared, so say who writes: send Dotboard-Secret, with 16 to 200 random"
            " characters that you keep"
        )
