"""The routes for browsers: the client's modules, the home page and the board's page.

A page is the same for every board and holds nothing of one, so anybody may fetch it. Its links
are relative, so it works under any prefix.

A page loads its files from `static/RELEASE/`, where RELEASE is a digest of them all. So a browser
may keep those files for good, and cannot mix the modules of two releases. The client is also served
straight under `static/`, for a host's own pages.
"""

import base64
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from .saved_links import saved_links

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
    ".json": "application/json",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; "
    "require-trusted-types-for 'script'; trusted-types dotboard-worker"
)
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_BOARD, _HOME, _WORKER = "page/board.html", "page/home.html", "page/worker.js"


class _Release(NamedTuple):
    id: str
    files: dict[str, bytes]


def page_routes(page: bool, by_invite: bool, next_boards: bool) -> list[Route]:
    """Without `page`, only the client is served."""

    def release() -> _Release:
        return _release(_STATIC, by_invite, next_boards)

    def send(request: Request, name: str, headers: dict[str, str] | None = None) -> Response:
        """A request only ever looks a name up in a table, so it cannot name another path."""
        if (body := release().files.get(name)) is None:
            return _not_found()
        headers = _HEADERS | {"ETag": f'"{_digest(body)}"'} | (headers or {})
        if headers["ETag"] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(body, headers=headers, media_type=_MEDIA_TYPES[Path(name).suffix])

    async def static(request: Request) -> Response:
        name = request.path_params["name"]
        folder, _, rest = name.partition("/")
        if page and folder == release().id:
            return send(request, rest, {"Cache-Control": "max-age=31536000, immutable"})
        if page and name == _WORKER:
            return send(request, name, {"Service-Worker-Allowed": "../../boards/"})
        if folder == "page":
            return _not_found()
        return send(request, name, {"Access-Control-Allow-Origin": "*"})  # for other sites' pages

    async def board(request: Request) -> Response:
        return send(request, _BOARD)

    async def home(request: Request) -> Response:
        return send(request, _HOME)

    routes = [Route("/static/{name:path}", static)]
    if page:
        routes += [Route("/boards/{board}", board), Route("/", home)]
    if page and by_invite:
        methods = ["POST", "PUT", "DELETE"]
        routes.append(Route("/saved/links", saved_links, methods=methods, include_in_schema=False))
    return routes


def _not_found() -> Response:
    """It must not be cached: during an upgrade, the next process may have the file."""
    return PlainTextResponse("Not Found", 404, {"Cache-Control": "no-store"})


@cache
def _release(folder: Path, by_invite: bool, next_boards: bool) -> _Release:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in _MEDIA_TYPES)
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    id = _digest(repr((_integrity(files), _POLICY, by_invite, next_boards)).encode())
    for name in _BOARD, _HOME:
        html = files[name].replace(b"static/page/", f"static/{id}/page/".encode())
        html = html if next_boards else html.replace(b' data-next-boards="on"', b"")
        files[name] = html if by_invite else html.replace(b'login="invite"', b'login="host"')
    return _Release(id, files | {"page/files.json": json.dumps(_integrity(files)).encode()})


def _integrity(files: dict[str, bytes]) -> dict[str, str]:
    """Each file's digest, in the form that a browser checks."""
    return {
        name: f"sha256-{base64.b64encode(hashlib.sha256(body).digest()).decode()}"
        for name, body in files.items()
    }


def _digest(body: bytes) -> str:
    return hashlib.blake2s(body, digest_size=8).hexdigest()
