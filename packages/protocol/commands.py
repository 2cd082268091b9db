"""Commands: what the server does to a board itself, at a facilitator's or the owner's word."""

from operator import not_
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from .columns import ColumnEdit, edited
from .limits import MAX_COLUMNS, MAX_MEMBERS, MAX_TIMER_S
from .settings import (
    ByColumn,
    ColumnLimit,
    Columns,
    CustomFields,
    Model,
    Name,
    Role,
    Settings,
    VoteLimit,
)
from .types import Dot, Index, Many, SchemaName, matching

__all__ = [
    "AddInvite",
    "Command",
    "Configure",
    "DeleteBoard",
    "Grant",
    "PauseTimer",
    "ResetVotes",
    "RestoreBoard",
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
    """All columns anew. The clients send `edit_columns` instead, so that changes merge."""
    vote_limit: VoteLimit | None = None
    show_authors: bool | None = None
    fields: CustomFields | None = None
    # Logs hold digests of this command's dump that were taken before it had these three fields.
    secret_ballot: Annotated[bool | None, Field(exclude_if=lambda value: value is None)] = None
    edit_columns: Annotated[
        Many[ColumnEdit], Field(max_length=3 * MAX_COLUMNS, exclude_if=not_)
    ] = ()
    column_limits: Annotated[ByColumn[ColumnLimit | None], Field(exclude_if=not_)] = ()
    """None takes a column's limit away. A column that is not named keeps its limit."""

    def applied_to(self, settings: Settings) -> Settings:
        """Raises `ProtocolError` if the columns cannot be edited in this way."""
        changes = self.model_dump(exclude={"name", "edit_columns"}, exclude_none=True)
        columns = edited(self.columns or settings.columns, self.edit_columns)
        limits = dict(settings.column_limits) | dict(self.column_limits)
        changes["column_limits"] = tuple((id, n) for id, _ in columns if (n := limits.get(id)))
        return settings.model_copy(update=changes | {"columns": columns})


class Grant(Model):
    """Give a user a role, in place of their invite's or the host's. None shuts them out."""

    name: Literal["grant"] = "grant"
    user: Annotated[Name, Field(min_length=1)]
    role: Role | None


class AddInvite(Model):
    """The sender makes the token and keeps it. The server learns only its SHA-256."""

    name: Literal["add_invite"] = "add_invite"
    role: Role
    digest: Annotated[str, matching("[0-9a-f]{64}")]
    replace: bool = False
    """Close the role's other invites to all but the sender, and the users in `keep`."""
    keep: Annotated[Many[Name], Field(max_length=MAX_MEMBERS)] | None = ()
    """None stands for every user who has been granted a role."""


class RevokeInvites(Model):
    name: Literal["revoke_invites"] = "revoke_invites"
    role: Role


class RestoreBoard(Model):
    """Make the content what it was when the log was `seq` entries long, or at a time."""

    name: Literal["restore_board"] = "restore_board"
    seq: Index | None = None
    at_ms: Index | None = None

    @model_validator(mode="after")
    def _names_one_moment(self) -> Self:
        if (self.seq is None) == (self.at_ms is None):
            raise ValueError("it takes either seq or at_ms")
        return self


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
    | RestoreBoard
    | DeleteBoard,
    Field(discriminator="name"),
]
