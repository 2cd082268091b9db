"""Who is on a connection, and how invites and secrets stand for a user."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

from ...crdt.values import NAME_PATTERN
from ...protocol.errors import ProtocolError
from ...protocol.settings import Role, name_fault

NOBODY = ""
"""The user of what the server does itself. No client can be it."""


@dataclass(frozen=True, slots=True)
class Identity:
    """A user as the host knows them. A role that the board's owner granted overrides this one."""

    user: str
    role: Role = "participant"
    name: str | None = None
    claims: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """Whatever `authenticate` wants the other hooks to know. It is never stored or sent."""

    def __post_init__(self) -> None:
        user: object = self.user
        if isinstance(user, int) or type(user).__name__ == "UUID":  # a primary key
            object.__setattr__(self, "user", str(user))
        for part, value in (("user", self.user), ("name", self.name or "")):
            if fault := name_fault(value):
                raise ProtocolError(f"an identity's {part} {fault}")
        if self.user == NOBODY:
            raise ProtocolError("an identity's user must not be empty")
        if not (isinstance(self.role, str) and re.fullmatch(NAME_PATTERN, self.role)):
            raise ProtocolError(f"a role must be a name such as 'viewer', not {self.role!r:.40}")


class Credentials(NamedTuple):
    """What a connection showed: the role that the host gave it, or the digest of an invite."""

    user: str
    name: str
    role: Role | None = None
    invite: str | None = None
    claims: Mapping[str, Any] = MappingProxyType({})

    def identity(self, role: Role) -> Identity:
        """The user as a hook sees them, with the role that the board gives them."""
        return Identity(self.user, role, self.name or None, self.claims)


def from_host(identity: Identity) -> Credentials:
    return Credentials(identity.user, identity.name or "", identity.role, claims=identity.claims)


def from_invite(board_id: str, token: str | None, secret: str, name: str | None) -> Credentials:
    """Others see the user's id, so it is a hash of the secret, and differs on each board."""
    user = digest_of(f"{board_id} {secret}")[:20]
    return Credentials(user, name or "", invite=digest_of(token or ""))


def digest_of(token: str) -> str:
    """Tokens are long and random, so a fast hash will do."""
    return hashlib.sha256(token.encode(errors="surrogatepass")).hexdigest()
