"""Readers, and sets of readers.

A *group* is a user and a role, either of which may be None for "any". So a reader belongs to four
groups at most. An *audience* is a set of groups, and admits whoever belongs to one of them.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

Group: TypeAlias = tuple[str | None, str | None]
Audience: TypeAlias = frozenset[Group]

ALL: Group = None, None
EVERYBODY: Audience = frozenset({ALL})
NO_ONE: Audience = frozenset()

UNBOUND = "*"
"""The role that every rule to read lets through. No user can have it."""


class Reader(NamedTuple):
    """With None as the user, it reads just what all users of the role may."""

    user: str | None = None
    role: str | None = None
    former_roles: tuple[tuple[int, str | None], ...] = ()
    """Each earlier role, with the entry that ended it. None is for a user who was shut out."""

    @property
    def groups(self) -> tuple[Group, ...]:
        return _groups_around(self.user, self.role)

    def is_in(self, audience: Audience) -> bool:
        return not audience.isdisjoint(_groups_around(self.user, self.role))

    def since(self, seq: int) -> list["Reader"]:
        """This user in each role that they have had since entry `seq` was written."""
        former = {role for ended, role in self.former_roles if ended >= seq} - {self.role}
        return [self, *(Reader(self.user, role) for role in former)]


HOST = Reader(None, UNBOUND)
"""Reads all but what is still private. It is for the index, and for the host's own commands."""


def _groups_around(user: str | None, role: str | None) -> tuple[Group, ...]:
    return ALL, (None, role), (user, None), (user, role)


def only_user(user: str) -> Audience:
    return frozenset({(user, None)})


def covers(audience: Audience, group: Group) -> bool:
    return not audience.isdisjoint(_groups_around(*group))


def outside(groups: Iterable[Group], audience: Audience) -> list[Group]:
    """The groups that may have a reader whom the audience does not admit."""
    return [group for group in groups if not covers(audience, group)]


@lru_cache(4096)
def audience_from(groups: frozenset[Group]) -> Audience:
    """It leaves out each group that lies within another. Equal audiences mostly share an object."""
    return frozenset(
        group for group in groups if groups.intersection(_groups_around(*group)) == {group}
    )


def both(one: Audience, other: Audience) -> Audience:
    """Those who are in both."""
    return other if ALL in one else one if ALL in other or one is other else _both(one, other)


@lru_cache(4096)
def _both(one: Audience, other: Audience) -> Audience:
    groups: set[Group] = set()
    for left, right in ((one, other), (other, one)):
        roles = [role for user, role in right if user is None]
        for user, role in left:
            if covers(right, (user, role)):
                groups.add((user, role))
            elif role is None:
                groups.update((user, common) for common in roles)
    return audience_from(frozenset(groups))


def admitted(reader: Reader, by_group: Mapping[Group, object]) -> tuple[Group, ...]:
    """The reader's groups that this table has, each once."""
    return tuple(dict.fromkeys(filter(by_group.__contains__, reader.groups)))
