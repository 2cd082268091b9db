"""Who may do what. The views and the live server share these, and both ask Django's ORM."""

from django.contrib.auth.models import User
from django.db import close_old_connections

from dotboard.crdt import ops
from dotboard.server import Deny, Identity


def identity_of(user: User, board_id: str) -> Identity | None:
    """A board's id begins with that of its group."""
    if board_id.partition("-")[0] not in {str(group.pk) for group in user.groups.all()}:
        return None
    return Identity(str(user.pk), "facilitator" if user.is_staff else "participant", user.username)


def authorize(identity: Identity, board_id: str, params: ops.Params) -> bool:
    close_old_connections()  # Django does this for each request, and a hook runs outside of any
    user = User.objects.get(pk=identity.user)
    if isinstance(params, ops.CreateAction) and not user.email:
        raise Deny("Give your e-mail address first, so that we can remind you")
    return True
