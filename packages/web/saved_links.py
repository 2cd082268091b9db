"""Keeps a browser's links in a cookie, since Safari deletes all else after a week without a visit.

The page puts a text here, and can ask for it back. The server stores nothing, and no other route
reads the cookie, so the cookie lets no request in.
"""

import hmac
import re
import secrets

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

_COOKIE = "dotboard-links"
_MAX_LEN = 3_800  # a browser drops a cookie of over 4,096 bytes
_MAX_AGE_S = 365 * 24 * 3600
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


async def saved_links(request: Request) -> Response:
    """PUT saves the header `Dotboard-Links`, POST gives it back, and DELETE removes it.

    Reading is a POST because a browser names the asking page's origin only then.
    """
    if not _is_from_own_page(request):
        return PlainTextResponse("only this site's own pages may ask", 403, _HEADERS)
    secure = request.headers["origin"].startswith("https:")
    # All ports of a host share its cookies, but each has a storage of its own.
    port = re.search(r":(\d{1,5})$", request.headers["origin"], re.ASCII)
    cookie = f"{_COOKIE}-{port[1]}" if port else _COOKIE
    # A neighbouring subdomain can plant a cookie, and with it a user whose secret it knows. It
    # cannot plant one whose name begins with __Host-, so such a cookie signs the links.
    key_name = "__Host-dotboard-key" if secure else "dotboard-key"
    key = request.cookies.get(key_name) or secrets.token_hex(16)

    def signed(links: str) -> bytes:
        return f"{hmac.digest(key.encode(), links.encode(), 'sha256').hex()}.{links}".encode()

    if request.method == "POST":
        held = request.cookies.get(cookie, "")
        links = held.partition(".")[2]
        is_genuine = hmac.compare_digest(held.encode(), signed(links))
        return PlainTextResponse(links if is_genuine else "", headers=_HEADERS)

    response = Response(status_code=204, headers=_HEADERS)
    # With no path, the browser sends it only to this route's folder, whatever prefix a proxy adds.
    if request.method == "DELETE":
        response.set_cookie(cookie, max_age=0, path=None, secure=secure)
        return response
    links = request.headers.get("dotboard-links", "")
    if not re.fullmatch(f"[A-Za-z0-9_-]{{1,{_MAX_LEN}}}", links):
        message = f"Dotboard-Links must be 1 to {_MAX_LEN:,} characters of base64url"
        return PlainTextResponse(message, 400, _HEADERS)
    for name, value, path in (key_name, key, "/"), (cookie, signed(links).decode(), None):
        response.set_cookie(
            name, value, _MAX_AGE_S, path=path, secure=secure, httponly=True, samesite="strict"
        )
    return response


def _is_from_own_page(request: Request) -> bool:
    """The server's `origins` do not count here. On plain HTTP there is no `Sec-Fetch-Site`."""
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    if not origin or site:
        return bool(origin) and site == "same-origin"
    return origin.partition("://")[2] == request.headers.get("host")
