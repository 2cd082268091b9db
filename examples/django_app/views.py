"""Synchronous views. They work the same under a WSGI server."""

import secrets

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from dotboard.client import Disconnected
from dotboard.crdt import InvalidOperation, ops
from dotboard.protocol import ProtocolError
from dotboard.server import BlockingBoards

from .hooks import authorize, identity_of

boards = BlockingBoards(settings.DOTBOARD_STORE, authorize=authorize)


def refusal(message: object, status: int) -> HttpResponse:
    return HttpResponse(str(message), "text/plain; charset=utf-8", status)


@login_required
def home(request: HttpRequest) -> HttpResponse:
    groups = request.user.groups.all()
    teams = [(group, boards.list_boards(metadata={"group": group.pk})) for group in groups]
    return render(request, "home.html", {"teams": teams})


@require_POST
@login_required
def new_board(request: HttpRequest, group: int) -> HttpResponse:
    get_object_or_404(request.user.groups, pk=group)
    id, title = f"{group}-{secrets.token_hex(6)}", request.POST.get("title", "")
    try:
        boards.create_board(title, id=id, mode="open", metadata={"group": group})
    except ProtocolError as error:
        return refusal(error, 400)
    return redirect(f"/retro/boards/{id}")


@require_POST
@login_required
def add_action(request: HttpRequest, board_id: str) -> HttpResponse:
    if not (identity := identity_of(request.user, board_id)):
        raise Http404
    try:
        with boards.open(board_id, identity, presence=False) as board:
            board.do(ops.CreateAction(request.POST.get("text", "")))
            board.synced()
            rejections = board.rejections
    except InvalidOperation as error:
        return refusal(error, 400)
    except Disconnected as error:
        return refusal(error, 404 if error.reason == "unknown_board" else 503)
    return refusal(rejections[0].message, 403) if rejections else redirect("/")


urlpatterns = [
    path("", home),
    path("login", LoginView.as_view(next_page="/")),
    path("groups/<int:group>/boards", new_board),
    path("boards/<board_id>/actions", add_action),
]
