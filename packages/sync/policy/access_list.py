"""Who is let into a board, and in which role."""

from typing import Self, TypeAlias

from ...protocol import commands
from ...protocol.settings import Role
from ..rollback import Rollback
from .identity import Credentials

AccessCommand: TypeAlias = commands.Grant | commands.AddInvite | commands.RevokeInvites


class AccessList:
    def __init__(self, invites: dict[str, Role], grants: dict[str, Role | None]) -> None:
        self.invites = invites
        """The role of each invite, by the digest of its token."""
        self.grants = grants
        """The role that the owner has given to each user. None shuts the user out."""

    def copy(self) -> Self:
        return type(self)(self.invites.copy(), self.grants.copy())

    def role_of(self, who: Credentials) -> Role | None:
        """None if the user is not let in."""
        if who.user in self.grants:
            return self.grants[who.user]
        return who.role or self.invites.get(who.invite or "")

    def apply(self, command: AccessCommand, rollback: Rollback) -> None:
        match command:
            case commands.Grant(user=user, role=role):
                rollback.put(self.grants, user, role)
            case commands.AddInvite(role=role, digest=digest, replace=replace):
                if replace:
                    self._revoke_invites(role, rollback)
                rollback.put(self.invites, digest, role)
            case commands.RevokeInvites(role=role):
                self._revoke_invites(role, rollback)

    def _revoke_invites(self, role: Role, rollback: Rollback) -> None:
        rollback.note(setattr, self, "invites", self.invites)
        self.invites = {digest: held for digest, held in self.invites.items() if held != role}
