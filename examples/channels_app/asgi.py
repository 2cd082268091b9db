"""The Django example's boards under Channels' routers, for Daphne."""

from channels.routing import ProtocolTypeRouter, URLRouter
from django.urls import path, re_path

from examples.django_app.asgi import live, site

application = ProtocolTypeRouter(
    {
        "http": URLRouter([path("retro/", live), re_path("", site)]),
        "websocket": URLRouter([path("retro/", live)]),
    }
)
