"""Stands for your own database of users, teams and plans."""

import secrets

from dotboard.protocol import Role


class Directory:
    def __init__(self) -> None:
        self.members: dict[tuple[str, str], Role] = {
            ("ann", "web"): "facilitator",
            ("bob", "web"): "participant",
            ("eve", "data"): "facilitator",
        }
        self.paying = {"web", "data"}
        self._logins: dict[str, str] = {}

    async def log_in(self, user: str) -> str:
        self._logins[cookie := secrets.token_urlsafe()] = user
        return cookie

    async def user_of(self, cookie: str | None) -> str | None:
        return self._logins.get(cookie or "")

    async def team_of(self, user: str) -> str | None:
        return next((team for member, team in self.members if member == user), None)

    async def role_of(self, user: str, team: str) -> Role | None:
        return self.members.get((user, team))

    async def has_paid(self, team: str) -> bool:
        return team in self.paying

    async def remove(self, user: str, team: str) -> None:
        self.members.pop((user, team), None)
