"""The HTTP routes. Each only reads, and shows a caller what their socket would."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ..crdt import materialize
from ..crdt.state import State
from ..exchange import export_board
from ..protocol.client_messages import parse_message
from ..protocol.errors import ProtocolError
from ..protocol.limits import MAX_QUERY_LEN
from ..protocol.settings import Settings
from ..schema import Schema
from ..store.base import UnknownBoard
from ..sync.history import Forgotten
from ..sync.identity import Credentials
from ..sync.ledger import Ledger
from . import questions
from .access import Access
from .backend import SearchOff
from .health import Health
from .metrics import Metrics
from .room import Room
from .rooms import Rooms

_MEDIA_TYPES = {"json": "application/json", "md": "text/markdown", "csv": "text/csv"}
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_ENTITIES_PER_READ = 1_000  # exporting this many costs about as much as any other request

Handler = Callable[[Request], Awaitable[Response]]


class _Failure(Exception):
    def __init__(self, status: int, reason: str, message: str, **headers: str) -> None:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.response = JSONResponse({"reason": reason, "message": message}, status, headers)


def http_routes(
    rooms: Callable[[], Awaitable[Rooms]], access: Access, metrics: Metrics, publish: bool
) -> list[Route]:
    api = _Api(rooms, access, metrics)
    handlers = {
        "/boards/{board}/view": api.view,
        "/boards/{board}/search": api.search,
        "/boards/{board}/export": api.export,
        "/boards/{board}/history": api.history,
        "/search": api.search_boards,
        "/healthz": api.health,
    } | ({"/metrics": api.metrics} if publish else {})
    cors = access.cors()
    methods = ["GET", "OPTIONS"] if cors else ["GET"]
    return [
        Route(path, api.guarded(handler), methods=methods, middleware=cors)
        for path, handler in handlers.items()
    ]


class _Api:
    def __init__(
        self, rooms: Callable[[], Awaitable[Rooms]], access: Access, metrics: Metrics
    ) -> None:
        self._rooms, self._access, self._metrics = rooms, access, metrics
        self._health = Health()

    def guarded(self, handler: Handler) -> Handler:
        async def endpoint(request: Request) -> Response:
            try:
                response = await handler(request)
            except _Failure as failure:
                response = failure.response
            except UnknownBoard as error:
                response = _Failure(404, "unknown_board", str(error)).response
            except SearchOff as error:
                response = _Failure(404, "unavailable", str(error)).response
            except Forgotten as error:
                response = _Failure(410, "forgotten", str(error)).response
            except Exception as error:
                self._metrics.failed("request", "*", error)
                response = _Failure(503, "unavailable", "the server cannot answer now").response
            response.headers.update(_HEADERS)
            return response

        return endpoint

    async def view(self, request: Request) -> Response:
        async with self._admit(request) as (room, user):
            is_past = "at" in request.query_params
            at = _question(request, "state_at", seq="at")["seq"] if is_past else None
            return await _exported(room, user, "json", at)

    async def export(self, request: Request) -> Response:
        format = request.query_params.get("format", "json")
        if format not in _MEDIA_TYPES:
            raise _Failure(400, "invalid_shape", f"format must be one of {', '.join(_MEDIA_TYPES)}")
        async with self._admit(request) as (room, user):
            response = await _exported(room, user, format)
            response.headers["Content-Disposition"] = f'attachment; filename="{room.id}.{format}"'
            return response

    async def search(self, request: Request) -> Response:
        question = _search(request)
        async with self._admit(request) as (room, user):
            return JSONResponse({"hits": list(await questions.answer(room, user, question))})

    async def history(self, request: Request) -> Response:
        question = _question(request, "history", entity="entity", field="field", after="after")
        async with self._admit(request) as (room, user):
            return JSONResponse({"revisions": list(await questions.answer(room, user, question))})

    async def search_boards(self, request: Request) -> Response:
        """Those named by `board`, or else all, as far as the caller may read them."""
        question, rooms = _search(request), await self._rooms()
        boards = list(dict.fromkeys(request.query_params.getlist("board")))
        readable = []
        for board in boards or await self._boards_of(request, rooms):
            with questions.passing_over(rooms, board), suppress(_Unauthorized):
                async with self._admit(request, board):
                    readable.append(board)
        limit, neighbours = question.get("limit", 10), question.get("neighbours", 0)
        hits = await questions.search_boards(rooms, readable, question["query"], limit, neighbours)
        return JSONResponse({"hits": list(map(asdict, hits))})

    async def _boards_of(self, request: Request, rooms: Rooms) -> list[str]:
        if (boards := await self._access.boards_of(request, _bearer(request))) is not None:
            return boards
        if self._access.by_invite:
            raise _Failure(400, "invalid_shape", "an invite opens one board: name it with ?board=")
        return list(await rooms.backend.reads.run(rooms.backend.store.summaries))

    async def health(self, request: Request) -> Response:
        if trouble := await self._health.trouble(await self._rooms()):
            raise _Failure(503, "unavailable", trouble)
        return JSONResponse({"ok": True})

    async def metrics(self, request: Request) -> Response:
        return Response(self._metrics.render(), media_type=CONTENT_TYPE_LATEST)

    @asynccontextmanager
    async def _admit(self, request: Request, board: str = "") -> AsyncIterator[tuple[Room, str]]:
        board = board or request.path_params["board"]
        who = await self._identify(request, board)
        async with (await self._rooms()).borrow(board, fresh=True) as room:
            if await room.read(lambda ledger: ledger.role_of(who)) is None:
                raise _Unauthorized
            if wait_s := room.reads.wait_s(who.user):
                seconds = str(math.ceil(wait_s))
                raise _Failure(429, "too_fast", f"try again in {seconds} s", Retry_After=seconds)
            room.reads.charge(who.user, 1)
            yield room, who.user

    async def _identify(self, request: Request, board: str) -> Credentials:
        bearer = _bearer(request)
        # With no secret, the holders of an invite are one reader. No socket can be that user, as a
        # secret is too short to spell this one.
        secret = request.headers.get("dotboard-secret") or (bearer and f"{bearer:#<256}")
        if who := await self._access.identify(request, board, bearer, secret):
            return who
        raise _Unauthorized


class _Unauthorized(_Failure):
    def __init__(self) -> None:
        message = "the token or login does not open this board"
        super().__init__(401, "unauthorized", message, WWW_Authenticate="Bearer")


def _bearer(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


async def _exported(room: Room, user: str, format: Any, at: int | None = None) -> Response:
    """The board as it stands, or as it was at a sequence number."""

    def look(ledger: Ledger) -> tuple[int, Settings, Schema, State]:
        state = ledger.state_for(user) if at is None else State()
        return ledger.head.seq, ledger.settings, ledger.schema, state

    seq, settings, schema, state = await room.read(look)
    if at is not None:
        seq = min(seq, at)
        state = await questions.state_at(room, user, seq)
    room.reads.charge(user, len(state.entities) / _ENTITIES_PER_READ)
    text = await room.backend.reads.run(
        lambda: export_board(materialize(state, schema=schema), settings, format)
    )
    return Response(text, headers={"Dotboard-Seq": str(seq)}, media_type=_MEDIA_TYPES[format])


def _search(request: Request) -> Any:
    query = request.query_params.get("q", "")[:MAX_QUERY_LEN]
    return _question(request, "search", {"query": query}, limit="limit", neighbours="neighbours")


def _question(
    request: Request, type: str, given: dict[str, str] | None = None, **params: str
) -> Any:
    """The socket's message for this request, held to the same schema."""
    message: dict[str, object] = {"type": type, "id": 1, **(given or {})}
    for key, param in params.items():
        if (value := request.query_params.get(param)) is not None:
            is_number = value.isascii() and value.isdigit() and len(value) < 20
            message[key] = int(value) if is_number else value
    try:
        return parse_message(message)
    except ProtocolError as error:
        raise _Failure(400, error.reason, str(error)) from None
