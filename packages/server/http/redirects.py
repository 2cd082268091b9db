"""The answer to a path that no route has."""

from urllib.parse import quote

from starlette.responses import RedirectResponse
from starlette.routing import Match, Router
from starlette.types import Receive, Scope, Send


async def redirect_or_refuse(router: Router, scope: Scope, receive: Receive, send: Send) -> None:
    """Redirect a path that has a trailing slash too many or too few, and answer 404 to any other.

    The redirect is relative. Starlette's own would lose a prefix that a proxy has stripped.
    """
    path = scope["path"]
    bare = path.removesuffix("/")
    name = quote(bare.rpartition("/")[2])
    other, location = (f"{path}/", f"./{name}/") if bare == path else (bare, f"../{name}")
    matches = (route.matches({**scope, "path": other})[0] for route in router.routes)
    if scope["type"] == "http" and name and any(match != Match.NONE for match in matches):
        query = scope["query_string"].decode("latin-1")
        await RedirectResponse(f"{location}?{query}" if query else location)(scope, receive, send)
    else:
        await router.not_found(scope, receive, send)
