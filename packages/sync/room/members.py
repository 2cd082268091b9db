"""The list of a board's people that its owner may read, so as to shut out one who is away.

Writing and voting put nobody on it. A list of those who had acted would tell who wrote the one
new entity, or who cast the vote that has just come.
"""

from collections.abc import Iterable

from ...protocol.answers import Member
from ...protocol.limits import MAX_MEMBERS
from ...protocol.settings import Role
from ..log.board_state import BoardState
from ..policy.audience import Reader
from ..policy.identity import NOBODY
from ..policy.rules import with_article
from ..refusal import Refusal
from .updates import authors_seen_by


def names_of_members(board: BoardState, reader: Reader) -> dict[str, str]:
    """The users who have signed in or have a grant, and the authors if the board shows them."""
    names = dict.fromkeys(board.access.grants, "")
    for actor in sorted(filter(board.names, authors_seen_by(board, reader))):
        user, name, _, _ = board.actors.bindings[actor]
        names[user] = name
    names |= board.members
    names.pop(NOBODY, None)
    return names


def members_of(board: BoardState, reader: Reader) -> list[Member]:
    names, grants = names_of_members(board, reader), board.access.grants

    def invited_as(user: str) -> Role | None:
        """Only for those who signed in, since the board knows of another's link by their work."""
        return board.access.invited_as(user) if user in board.members else None

    members = [
        Member(user, name, grants.get(user), grants.get(user, "") is None, invited_as(user))
        for user, name in names.items()
    ]
    return sorted(members, key=lambda member: (member.name.casefold(), member.user))


def check_ids(board: BoardState, users: Iterable[str]) -> Refusal | None:
    """A member's name in place of their id would shut out, or keep in, the wrong people."""
    ids = {
        name.casefold(): user
        for user, name in board.members.items()
        if user in board.access.came_by
    }
    for user in users:
        if user not in board.members and user.casefold() in ids and user not in board.access.grants:
            message = f"{user!r} is a member's name: give their id, {ids[user.casefold()]!r}"
            return Refusal("unknown_target", message)
    return None


def check_sign_in(board: BoardState, user: str, role: Role, new_invite: str) -> Refusal | None:
    """Limit sign-ins, since a viewer must not be able to make the board grow for ever."""
    is_read_only = board.schema.is_read_only(role)
    if user in board.members:
        is_repeat = is_read_only and not new_invite
        return (
            Refusal("forbidden", f"{with_article(role)} signs in only once") if is_repeat else None
        )
    if is_read_only and len(board.members) >= MAX_MEMBERS // 2:
        return Refusal("too_large", "the places left among the members are for those who can write")
    if len(board.members) >= MAX_MEMBERS:
        return Refusal("too_large", f"a board lists {MAX_MEMBERS:,} members at most")
    return None
