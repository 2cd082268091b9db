"""The routes for browsers: the client's modules, the home page and the board's page.

A page is the same for every board and holds nothing of one, so anybody may fetch it. Its links
are relative, so it works under any prefix.
"""

import hashlib
from functools import cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Cache-Control": "no-cache",  # so that an upgrade never mixes old modules with new
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def page_routes(page: bool, by_invite: bool, next_boards: bool) -> list[Route]:
    """Without `page`, only the client is served."""

    async def static(request: Request) -> Response:
        name = request.path_params["name"]
        body = _files().get(name)
        if body is None or (name.startswith("page/") and not page):
            return PlainTextResponse("Not Found", 404)
        response = _cacheable(request, body, _MEDIA_TYPES[Path(name).suffix])
        response.headers["Access-Control-Allow-Origin"] = "*"  # other sites may import the client
        return response

    async def board(request: Request) -> Response:
        return _cacheable(request, _board_page(by_invite, next_boards), "text/html")

    async def home(request: Request) -> Response:
        return _cacheable(request, _home_page(), "text/html")

    routes = [Route("/static/{name:path}", static)]
    return [*routes, Route("/boards/{board}", board), Route("/", home)] if page else routes


def _cacheable(request: Request, body: bytes, media_type: str) -> Response:
    headers = _HEADERS | {"ETag": f'"{hashlib.blake2s(body, digest_size=12).hexdigest()}"'}
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type=media_type)


@cache
def _home_page() -> bytes:
    return (_STATIC / "page/home.html").read_bytes()


@cache
def _board_page(by_invite: bool, next_boards: bool) -> bytes:
    html = (_STATIC / "page/board.html").read_bytes()
    html = html if next_boards else html.replace(b' data-next-boards="on"', b"")
    return html if by_invite else html.replace(b'data-login="invite"', b'data-login="host"')


@cache
def _files() -> dict[str, bytes]:
    """A request only ever looks a name up here, so it cannot name another path."""
    paths = (path for path in _STATIC.rglob("*") if path.suffix in _MEDIA_TYPES)
    return {path.relative_to(_STATIC).as_posix(): path.read_bytes() for path in paths}
