"""Commands: what the server does to a board itself, at a facilitator's or the owner's word."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from .limits import MAX_TIMER_S
from .settings import Columns, CustomFields, Model, Name, Role, VoteLimit
from .types import Dot, SchemaName, matching

__all__ = [
    "AddInvite",
    "Command",
    "Configure",
    "DeleteBoard",
    "Grant",
    "PauseTimer",
    "ResetVotes",
    "RevokeInvites",
    "SetCurrent",
    "SetPhase",
    "SignIn",
    "StartTimer",
    "StopTimer",
]


class SetPhase(Model):
    name: Literal["set_phase"] = "set_phase"
    phase: SchemaName


class StartTimer(Model):
    name: Literal["start_timer"] = "start_timer"
    seconds: Annotated[int, Field(ge=1, le=MAX_TIMER_S)]


class StopTimer(Model):
    name: Literal["stop_timer"] = "stop_timer"


class PauseTimer(Model):
    """Stop the timer, and keep the time that is left. To go on, send `StartTimer` with that."""

    name: Literal["pause_timer"] = "pause_timer"


class SetCurrent(Model):
    """Name the entity that everybody is to look at, or none."""

    name: Literal["set_current"] = "set_current"
    entity: Dot | None


class SignIn(Model):
    """Put the sender on the list of members, which the owner can read while they are away."""

    name: Literal["sign_in"] = "sign_in"


class ResetVotes(Model):
    name: Literal["reset_votes"] = "reset_votes"


class Configure(Model):
    """Change the settings that are given. Only an empty column can be removed, and no field."""

    name: Literal["configure"] = "configure"
    title: Name | None = None
    columns: Columns | None = None
    vote_limit: VoteLimit | None = None
    show_authors: bool | None = None
    fields: CustomFields | None = None
    # Logs hold digests of this command's dump that were taken before it had this field.
    secret_ballot: Annotated[bool | None, Field(exclude_if=lambda value: value is None)] = None


class Grant(Model):
    """Give a user a role, whatever their invite or the host says. A role of None shuts them out."""

    name: Literal["grant"] = "grant"
    user: Annotated[Name, Field(min_length=1)]
    role: Role | None


class AddInvite(Model):
    """The sender makes the token and keeps it. The server learns only its SHA-256."""

    name: Literal["add_invite"] = "add_invite"
    role: Role
    digest: Annotated[str, matching("[0-9a-f]{64}")]
    replace: bool = False
    """Revoke the role's other invites."""


class RevokeInvites(Model):
    name: Literal["revoke_invites"] = "revoke_invites"
    role: Role


class DeleteBoard(Model):
    name: Literal["delete_board"] = "delete_board"


Command: TypeAlias = Annotated[
    SetPhase
    | StartTimer
    | StopTimer
    | PauseTimer
    | SetCurrent
    | SignIn
    | ResetVotes
    | Configure
    | Grant
    | AddInvite
    | RevokeInvites
    | DeleteBoard,
    Field(discriminator="name"),
]
