"""The HTTP routes. Each shows and allows a caller what their socket would."""

import asyncio
import math
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from typing import Any
from urllib.parse import unquote

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ...client.errors import Refused
from ...crdt.schema.parts import LEADERS
from ...protocol.client_messages import parse_message
from ...protocol.errors import ProtocolError
from ...protocol.limits import MAX_FRAME_BYTES, MAX_QUERY_LEN
from ...schema import SchemaError
from ...store.base import UnknownBoard
from ...sync.policy.identity import Credentials
from ...sync.refusal import KEY_REUSED
from ...sync.room.history import Forgotten
from .. import questions, searching
from ..authentication import Authenticator
from ..backend import SearchOff
from ..driver import RoomDriver
from ..files import transfers
from ..metrics import Metrics
from ..rooms import Rooms
from ..throttle import Throttle
from .exports import MEDIA_TYPES, exported
from .files import file_response
from .health import Health
from .next_board import read_next_board, start_after
from .operation_body import read_operations_body
from .operations import OperationsRequest, Unanswered

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_MAX_KEY_LEN = 255
_LONG_BODY_BYTES = 16_000  # Reading a longer body on the loop would hold up the other boards.
_STATUSES = {
    "invalid_shape": 400,
    "unknown_file": 404,
    "unavailable": 408,
    "too_large": 413,
    "quota": 413,
}

Handler = Callable[[Request], Awaitable[Response]]


class _Failure(Exception):
    def __init__(self, status: int, reason: str, message: str, **headers: str) -> None:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.response = JSONResponse({"reason": reason, "message": message}, status, headers)


def http_routes(
    rooms: Callable[[], Awaitable[Rooms]],
    authenticator: Authenticator,
    metrics: Metrics,
    publish: bool,
) -> list[Route]:
    api = _Api(rooms, authenticator, metrics)
    handlers = {
        "/boards/{board}/view": api.view,
        "/boards/{board}/search": api.search,
        "/boards/{board}/export": api.export,
        "/boards/{board}/history": api.history,
        "/boards/{board}/files/{file}": api.download,
        "/search": api.search_boards,
        "/healthz": api.health,
    } | ({"/metrics": api.metrics} if publish else {})
    cors = authenticator.cors()

    def route(method: str, path: str, handler: Handler) -> Route:
        methods = [method, "OPTIONS"] if cors else [method]
        return Route(path, api.guarded(handler), methods=methods, middleware=cors)

    reading = [route("GET", path, handler) for path, handler in handlers.items()]
    posting = {
        "/boards/{board}/ops": api.operate,
        "/boards/{board}/next": api.start_next,
        "/boards/{board}/files": api.upload,
    }
    return reading + [route("POST", path, handler) for path, handler in posting.items()]


class _Api:
    def __init__(
        self, rooms: Callable[[], Awaitable[Rooms]], authenticator: Authenticator, metrics: Metrics
    ) -> None:
        self._rooms, self._authenticator, self._metrics = rooms, authenticator, metrics
        self._health = Health()
        self._new_boards: Throttle | None = None

    def guarded(self, handler: Handler) -> Handler:
        async def endpoint(request: Request) -> Response:
            try:
                response = await handler(request)
            except _Failure as failure:
                response = failure.response
            except Refused as error:
                status = _STATUSES.get(error.reason, 403)
                response = _Failure(status, error.reason, error.message).response
            except UnknownBoard as error:
                response = _Failure(404, "unknown_board", str(error)).response
            except SearchOff as error:
                response = _Failure(404, "unavailable", str(error)).response
            except Unanswered as error:
                response = _turned_away(error).response
            except ClientDisconnect:
                response = _Failure(408, "unavailable", "the caller has gone").response
            except Forgotten as error:
                response = _Failure(410, "forgotten", str(error)).response
            except Exception as error:
                self._metrics.failed("request", "*", error)
                response = _Failure(503, "unavailable", "the server cannot answer now").response
            response.headers.update(_HEADERS)
            return response

        return endpoint

    async def view(self, request: Request) -> Response:
        async with self._admit(request) as (driver, who):
            is_past = "at" in request.query_params
            at = _question(request, "state_at", seq="at")["seq"] if is_past else None
            return await exported(request, driver, who, "json", at)

    async def export(self, request: Request) -> Response:
        format = request.query_params.get("format", "json")
        if format not in MEDIA_TYPES:
            raise _Failure(400, "invalid_shape", f"format must be one of {', '.join(MEDIA_TYPES)}")
        async with self._admit(request) as (driver, who):
            response = await exported(request, driver, who, format)
            response.headers["Content-Disposition"] = f'attachment; filename="{driver.id}.{format}"'
            return response

    async def search(self, request: Request) -> Response:
        question = _search(request)
        async with self._admit(request) as (driver, who):
            return JSONResponse({"hits": list(await questions.answer(driver, who, question))})

    async def history(self, request: Request) -> Response:
        question = _question(request, "history", entity="entity", field="field", after="after")
        async with self._admit(request) as (driver, who):
            asked = question["entity"], question.get("field"), question.get("after", 0)
            found = await questions.revisions(driver, who, *asked, as_json=True)
            return JSONResponse({"revisions": [revision._asdict() for revision in found]})

    async def operate(self, request: Request) -> Response:
        key, since, rooms = self._check_post(request), _if_match(request), await self._rooms()
        body = await _body(request, rooms.backend.limits.hello_timeout_s)
        await rooms.watcher.started.wait()
        asked_at = time.monotonic()
        async with self._enter(request) as (driver, who):
            cost = max(1, len(body) / 1024)
            _charge(driver.writes, who.user, cost)
            try:
                if len(body) < _LONG_BODY_BYTES:
                    wanted = read_operations_body(body)
                else:
                    wanted = await driver.budget.run("load", read_operations_body, body)
            except ProtocolError as error:
                status = 413 if error.reason == "too_large" else 400
                raise _Failure(status, error.reason, str(error)) from None
            if since is None and wanted.removes_by_position:
                message = (
                    "the text may have changed since you read it: give the Splice find in place of"
                    ' start and remove, or send If-Match: "SEQ" with the Dotboard-Seq of your view'
                )
                raise _Failure(428, "precondition_required", message)
            driver.writes.charge(who.user, max(0, len(wanted.operations) - cost))
            results = await OperationsRequest(rooms, driver, who, asked_at).run(wanted, key, since)
            headers = {"Dotboard-Seq": str(driver.room.head.seq)}
        causes = (one for one in results if one.get("reason") not in (None, "transaction"))
        refused = next(causes, None)
        if refused and refused["reason"] == KEY_REUSED.reason:
            raise _Failure(409, *KEY_REUSED)
        return JSONResponse(
            {**(refused or {}), "results": results}, 422 if refused else 200, headers
        )

    async def start_next(self, request: Request) -> Response:
        self._check_post(request)
        if not self._authenticator.next_boards:
            raise _Failure(403, "forbidden", "the host does not let users start boards")
        limits = (await self._rooms()).backend.limits
        body = await _body(request, limits.hello_timeout_s)
        async with self._enter(request) as (driver, who):
            if await driver.read(lambda board: board.access.role_of(who)) not in LEADERS:
                raise _Failure(403, "forbidden", "only an owner or a facilitator starts a board")
            self._new_boards = self._new_boards or Throttle(limits.new_boards_per_s)
            self._new_boards.forget_the_idle()
            try:
                wanted = read_next_board(body)
                # The rate is the board's, since one invite can be used by many users.
                _charge(self._new_boards, driver.id, 1)
                info = await start_after(driver, wanted)
            except (ProtocolError, SchemaError) as error:
                raise _Failure(400, "invalid_shape", str(error)) from None
        invites = dict(info.invites) if self._authenticator.by_invite else {}
        return JSONResponse({"id": info.id, "invites": invites}, 201)

    async def upload(self, request: Request) -> Response:
        self._check_post(request, is_json=False)
        # No page can send this header to another site, unless CORS has allowed it first.
        if not (name := request.headers.get("dotboard-file-name")) or not name.isascii():
            message = "give the file's name in the header Dotboard-File-Name, percent-encoded"
            raise _Failure(400, "invalid_shape", message)
        if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise _Failure(415, "invalid_shape", "send the file's bytes as the body, not in a form")
        length = request.headers.get("content-length", "")
        size = int(length) if re.fullmatch("[0-9]{1,20}", length) else None
        async with self._enter(request) as (driver, who):
            place = await self._rooms(), driver.id, who
            file = await transfers.upload(*place, unquote(name), size, request.stream())
        return JSONResponse(asdict(file), 201)

    async def download(self, request: Request) -> Response:
        async with self._enter(request) as (driver, who):
            place = await self._rooms(), driver.id, who
            return file_response(*await transfers.download(*place, request.path_params["file"]))

    def _check_post(self, request: Request, is_json: bool = True) -> str | None:
        """Check a POST's method and headers. Returns its idempotency key, if it has one."""
        headers = request.headers
        if request.method != "POST":
            raise _Failure(405, "invalid_shape", "send this request with POST", Allow="POST")
        if not self._authenticator.allows_origin(request):
            raise _Failure(403, "forbidden", "the page's origin is not among the server's origins")
        # No page can send this type to another site, unless CORS has allowed it first.
        type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if is_json and type != "application/json":
            raise _Failure(415, "invalid_shape", "the Content-Type must be application/json")
        if self._authenticator.by_invite and not _token(request):
            raise _Unauthorized
        if (
            self._authenticator.by_invite
            and not 16 <= len(headers.get("dotboard-secret", "")) <= 200
        ):
            message = (
                "an invite is shared, so say who writes: send Dotboard-Secret, with 16 to 200"
                " random characters that you keep"
            )
            raise _Failure(400, "invalid_shape", message)
        key = headers.get("idempotency-key")
        if key is not None and not 0 < len(key) <= _MAX_KEY_LEN:
            message = f"an Idempotency-Key must have 1 to {_MAX_KEY_LEN} characters"
            raise _Failure(400, "invalid_shape", message)
        return key

    async def search_boards(self, request: Request) -> Response:
        """Search the boards that `?board=` names, or else all that the caller may read."""
        question, rooms = _search(request), await self._rooms()
        boards = list(dict.fromkeys(request.query_params.getlist("board")))
        callers = {}
        for board in boards or await self._boards_of(request, rooms):
            with searching.passing_over(rooms, board), suppress(_Unauthorized):
                async with self._admit(request, board) as (_, who):
                    callers[board] = who
        limit, neighbours = question.get("limit", 10), question.get("neighbours", 0)
        hits = await searching.search_boards(rooms, callers, question["query"], limit, neighbours)
        return JSONResponse({"hits": list(map(asdict, hits))})

    async def _boards_of(self, request: Request, rooms: Rooms) -> list[str]:
        if (boards := await self._authenticator.boards_of(request, _token(request))) is not None:
            return boards
        if self._authenticator.by_invite:
            raise _Failure(400, "invalid_shape", "an invite opens one board: name it with ?board=")
        return list(await rooms.backend.run(rooms.backend.store.summaries))

    async def health(self, request: Request) -> Response:
        if fault := await self._health.fault(await self._rooms()):
            raise _Failure(503, "unavailable", fault)
        return JSONResponse({"ok": True})

    async def metrics(self, request: Request) -> Response:
        return Response(self._metrics.render(), media_type=CONTENT_TYPE_LATEST)

    @asynccontextmanager
    async def _admit(
        self, request: Request, board: str = ""
    ) -> AsyncIterator[tuple[RoomDriver, Credentials]]:
        async with self._enter(request, board) as (driver, who):
            _charge(driver.reads, who.user, 1)
            yield driver, who

    @asynccontextmanager
    async def _enter(
        self, request: Request, board: str = ""
    ) -> AsyncIterator[tuple[RoomDriver, Credentials]]:
        board = board or request.path_params["board"]
        who = await self._identify(request, board)
        if not await (await self._rooms()).may_admit(board, who):
            raise _Unauthorized
        async with (await self._rooms()).borrow(board, fresh=True) as driver:
            role, schema = await driver.read(lambda now: (now.access.role_of(who), now.schema))
            if role is None:
                raise _Unauthorized
            if fault := schema.role_fault(role):
                raise _Unauthorized(fault)
            yield driver, who

    async def _identify(self, request: Request, board: str) -> Credentials:
        token = _token(request)
        # Without a secret, all holders of an invite count as one user. The padding makes this
        # stand-in longer than any secret of a socket, so no socket can be that user.
        secret = request.headers.get("dotboard-secret") or (token and f"{token:#<256}")
        if who := await self._authenticator.identify(request, board, token, secret):
            return who
        raise _Unauthorized


class _Unauthorized(_Failure):
    def __init__(self, message: str = "the token or login does not open this board") -> None:
        super().__init__(401, "unauthorized", message, WWW_Authenticate="Bearer")


def _turned_away(error: Unanswered) -> _Failure:
    if error.reason in ("unauthorized", "revoked"):
        return _Unauthorized()
    if error.reason == "board_deleted":
        return _Failure(404, "unknown_board", str(error))
    if error.reason == "changed":
        return _Failure(412, error.reason, f"{error}: read the board again")
    if error.reason == "too_large":
        return _Failure(403, "forbidden", str(error))
    message = f"{error}: send the request again, with the same Idempotency-Key"
    return _Failure(503, "unavailable", message, Retry_After="1")


def _charge(throttle: Throttle, user: str, cost: float) -> None:
    if wait_s := throttle.wait_s(user):
        seconds = str(math.ceil(wait_s))
        raise _Failure(429, "too_fast", f"try again in {seconds} s", Retry_After=seconds)
    throttle.charge(user, cost)


async def _body(request: Request, timeout_s: float) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(timeout_s):
            async for chunk in request.stream():
                if len(body) + len(chunk) > MAX_FRAME_BYTES:
                    message = f"the body may be {MAX_FRAME_BYTES:,} bytes at most"
                    raise _Failure(413, "too_large", message)
                body += chunk
    except (TimeoutError, ClientDisconnect):
        raise _Failure(408, "unavailable", "the body did not arrive in time") from None
    return bytes(body)


def _token(request: Request) -> str | None:
    """A header of our own leaves `Authorization` free for a proxy's login."""
    if own := request.headers.get("dotboard-token", "").strip():
        return own
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _if_match(request: Request) -> int | None:
    if (header := request.headers.get("if-match")) is None:
        return None
    if not (match := re.fullmatch(r'("?)([0-9]{1,15})\1', header.strip())):
        message = 'If-Match must be one Dotboard-Seq in quotes, such as "12"'
        raise _Failure(400, "invalid_shape", message)
    return int(match[2])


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
