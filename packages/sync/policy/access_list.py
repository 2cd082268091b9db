"""Who is let into a board, and in which role.

A user comes by the host's login or by an invite. An invite is *open* to whoever holds its token,
until it is renewed or revoked, or somebody who came by it is shut out. It is then *closed*, and
admits only the users who were named at that moment, or have been granted a role since.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeAlias

from ...crdt.schema.parts import ROLES
from ...protocol import commands
from ...protocol.settings import Role
from ..rollback import Rollback
from .identity import Credentials

ANY_INVITE = "*"
"""Stands for the closed invites whose digests an early snapshot did not keep."""


class ClosedInvite(NamedTuple):
    role: Role
    users: tuple[str, ...]


class CloseInvites(NamedTuple):
    """The server logs this when a user is shut out. The invites then admit only these users."""

    digests: tuple[str, ...]
    users: tuple[str, ...]


class Ban(NamedTuple):
    """What an erasure leaves of a user who was shut out. It holds a keyed hash of their id."""

    digest: str


AccessEvent: TypeAlias = (
    commands.Grant | commands.AddInvite | commands.RevokeInvites | CloseInvites | Ban
)


@dataclass
class AccessList:
    secret: bytes = b""
    invites: dict[str, Role] = field(default_factory=dict)
    """The role of each open invite, by the digest of its token."""
    closed: dict[str, ClosedInvite] = field(default_factory=dict)
    came_by: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The invites that each user has used for an entry of the log."""
    grants: dict[str, Role | None] = field(default_factory=dict)
    """The role that the owner has given to each user. None shuts the user out."""
    bans: set[str] = field(default_factory=set)
    named: set[str] = field(default_factory=set)
    """Every user whom an entry has named as staying in. An erasure must find those entries."""

    def copy(self) -> Self:
        tables = self.invites.copy(), self.closed.copy(), self.came_by.copy(), self.grants.copy()
        return type(self)(self.secret, *tables, self.bans.copy(), self.named.copy())

    def role_of(self, who: Credentials) -> Role | None:
        """None if the user is not let in. Even a user with a grant needs a link or a login."""
        role = self.ungranted_role_of(who)
        return self.grants.get(who.user, role) if role and not self.is_shut_out(who.user) else None

    def ungranted_role_of(self, who: Credentials) -> Role | None:
        """The role that the login or the link gives."""
        invite = who.invite or ""
        role = who.role or self.invites.get(invite)
        if not role and (closed := self.closed.get(invite) or self.closed.get(ANY_INVITE)):
            role = closed.role if who.user in closed.users else None
        return role

    def is_shut_out(self, user: str) -> bool:
        is_banned = bool(self.bans) and self.ban_of(user).digest in self.bans
        return is_banned or self.grants.get(user, "") is None

    def new_invite_of(self, who: Credentials) -> str:
        """The invite that a user has come by, unless it is noted already."""
        return "" if who.invite in self.came_by.get(who.user, ()) else who.invite or ""

    def invited_as(self, user: str) -> Role | None:
        """The role of the last invite that the user came by, and that still admits them."""
        for digest in reversed(self.came_by.get(user, ())):
            if digest in self.invites:
                return self.invites[digest]
            if digest in self.closed and user in self.closed[digest].users:
                return self.closed[digest].role
        return None

    def closed_roles(self) -> list[Role]:
        """The roles that had an invite, and now have no open one."""
        closed = {held.role for digest, held in self.closed.items() if digest != ANY_INVITE}
        closed.difference_update(self.invites.values())
        return [*filter(closed.__contains__, ROLES), *sorted(closed.difference(ROLES))]

    def ban_of(self, user: str) -> Ban:
        return Ban(hashlib.blake2s(user.encode(), key=self.secret, person=b"ban").hexdigest())

    def mentions(self, user: str) -> bool:
        return user in self.named or user in self.grants or user in self.came_by

    # Changing

    def note_invite(self, user: str, digest: str, rollback: Rollback) -> None:
        rollback.put(self.came_by, user, (*self.came_by.get(user, ()), digest))

    def apply(self, event: AccessEvent, sender: str, rollback: Rollback) -> None:
        match event:
            case commands.Grant(user=user, role=role):
                rollback.put(self.grants, user, role)
                rollback.remove(self.bans, {self.ban_of(user).digest})
                for digest, (invited_as, users) in list(self.closed.items()) if role else ():
                    closed = ClosedInvite(invited_as, tuple(sorted({*users, user})))
                    rollback.put(self.closed, digest, closed)
            case commands.AddInvite(role=role, digest=digest, replace=replace, keep=keep):
                if replace:
                    kept = self._granted() if keep is None else [sender, *keep]
                    self._close(self._digests_of(role), kept, rollback)
                    self._narrow_any_invite(role, kept, rollback)
                rollback.put(self.invites, digest, role)
            case commands.RevokeInvites(role=role):
                self._close(self._digests_of(role), self._granted(), rollback)
            case CloseInvites(digests, users):
                self._close(digests, users, rollback)
            case Ban(digest):
                rollback.add(self.bans, {digest})

    def erase(self, user: str, stays_out: bool) -> None:
        """Take a user's id out of every table."""
        ban = {self.ban_of(user).digest}
        self.bans = self.bans | ban if stays_out else self.bans - ban
        self.grants.pop(user, None)
        self.named.discard(user)
        self.came_by.pop(user, None)
        for digest, (role, users) in self.closed.items():
            self.closed[digest] = ClosedInvite(role, without(users, user))

    def _granted(self) -> list[str]:
        return [user for user, role in self.grants.items() if role]

    def _digests_of(self, role: Role) -> list[str]:
        closed = {digest: held.role for digest, held in self.closed.items() if digest != ANY_INVITE}
        return [digest for digest, held in (self.invites | closed).items() if held == role]

    def _narrow_any_invite(self, role: Role, kept: list[str], rollback: Rollback) -> None:
        """Any of its users may have come by the renewed invite. But an owner is not locked out."""
        if ANY_INVITE in self.closed:
            owners = (user for user, held in self.grants.items() if held == "owner" != role)
            self._close([ANY_INVITE], [*kept, *owners], rollback)

    def _close(self, digests: Iterable[str], users: Iterable[str], rollback: Rollback) -> None:
        """An invite that is closed already lets nobody back in whom it had left out."""
        kept = set(filter(None, users))
        rollback.add(self.named, kept)
        rollback.note(setattr, self, "invites", self.invites)
        self.invites = self.invites.copy()
        for digest in digests:
            role, earlier = self.closed.get(digest) or (self.invites.pop(digest), kept)
            closed = ClosedInvite(role, tuple(sorted(kept.intersection(earlier))))
            rollback.put(self.closed, digest, closed)


def without(users: tuple[str, ...], user: str) -> tuple[str, ...]:
    return tuple(other for other in users if other != user)
