"""Who is let in: the host's roles, open and closed invites, grants and bans."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any


class Access:
    def __init__(self) -> None:
        self.invites: dict[str, str] = {}
        """The role of each invite, whether it is open or closed."""
        self.closed: dict[str, set[str]] = {}
        """The users whom each closed invite still admits."""
        self.came_by: defaultdict[str, set[str]] = defaultdict(set)
        self.grants: dict[str, str | None] = {}
        self._banned: set[str] = set()
        """The users who were shut out, and have been erased since."""

    @property
    def open(self) -> list[str]:
        return [invite for invite in self.invites if invite not in self.closed]

    def admits(self, user: str, invite: str | None) -> bool:
        return invite in self.invites and user in self.closed.get(invite, [user])

    def is_shut_out(self, user: str) -> bool:
        return user in self._banned or self.grants.get(user, "") is None

    def role(self, user: str, host_role: str | None, invites: Iterable[str | None]) -> str | None:
        """The role of a user who has this one from the host, or else holds these invites."""
        invited = (self.invites[i] for i in invites if i and self.admits(user, i))
        role = host_role or next(invited, None)
        return self.grants.get(user, role) if role and not self.is_shut_out(user) else None

    def apply(self, command: Mapping[str, Any], sender: str) -> None:
        of_role = [i for i, role in self.invites.items() if role == command.get("role")]
        granted = [user for user, role in self.grants.items() if role]
        match command["name"]:
            case "grant":
                self.grants[command["user"]] = command["role"]
                self._banned.discard(command["user"])
                for users in self.closed.values() if command["role"] else ():
                    users.add(command["user"])
            case "add_invite":
                if command["replace"]:
                    keep = command["keep"]
                    self.close(of_role, granted if keep is None else [sender, *keep])
                self.invites[command["digest"]] = command["role"]
            case "revoke_invites":
                self.close(of_role, granted)

    def close(self, invites: Iterable[str], users: Iterable[str]) -> None:
        for invite in invites:
            self.closed[invite] = set(users) & self.closed.get(invite, set(users))

    def erase(self, user: str) -> None:
        if self.grants.pop(user, "") is None:
            self._banned.add(user)
        self.came_by.pop(user, None)
        for users in self.closed.values():
            users.discard(user)
