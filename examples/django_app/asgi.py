"""Serves the live boards under /retro, with Django's session as their login, and Django beside."""

from django.conf import settings
from django.contrib.auth import get_user
from django.core.asgi import get_asgi_application
from django.db import close_old_connections
from django.http import HttpRequest
from starlette.applications import Starlette
from starlette.requests import HTTPConnection
from starlette.routing import Mount

from dotboard.server import BoardServer, Identity

site = get_asgi_application()  # models can be imported only after this

from django.contrib.sessions.backends.db import SessionStore  # noqa: E402

from .hooks import authorize, identity_of  # noqa: E402


def authenticate(connection: HTTPConnection, board_id: str, token: str | None) -> Identity | None:
    close_old_connections()
    request = HttpRequest()
    request.session = SessionStore(connection.cookies.get(settings.SESSION_COOKIE_NAME))
    user = get_user(request)
    return identity_of(user, board_id) if user.is_authenticated else None


live = BoardServer(settings.DOTBOARD_STORE, authenticate=authenticate, authorize=authorize)
application = Starlette(routes=[Mount("/retro", live), Mount("", site)], lifespan=live.lifespan)
