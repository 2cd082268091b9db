"""Draws a command. `COMMANDS` has a row for each command."""

from collections.abc import Callable

from ...protocol import commands
from ...protocol.columns import AddColumn, ColumnEdit, MoveColumn, RemoveColumn, RenameColumn
from ...protocol.limits import MAX_COLUMNS, MAX_CUSTOM_FIELDS
from ...protocol.settings import Role
from ...sync.policy.identity import digest_of
from .values import Generator, NothingToActOn

ROLES: tuple[Role | None, ...] = ("participant", "participant", "facilitator", "viewer", None)


def _set_phase(gen: Generator) -> commands.SetPhase:
    return commands.SetPhase(phase=gen.dice.choose([*gen.schema.phases, "unheard-of"]))


def _configure(gen: Generator) -> commands.Configure:
    settings, dice = gen.settings, gen.dice
    match dice.below(8):
        case 0 | 5:
            return commands.Configure(show_authors=not settings.show_authors)
        case 1:
            n = dice.below(5)
            column, _ = settings.columns[n % len(settings.columns)]
            return commands.Configure(vote_limit=1 + n, column_limits=((column, n or None),))
        case 2:
            return commands.Configure(
                fields=tuple(sorted({*settings.fields, "x.size"}))[:MAX_CUSTOM_FIELDS]
            )
        case 4:
            return commands.Configure(secret_ballot=not settings.secret_ballot)
        case 6 | 7:
            edits = tuple(_column_edit(gen) for _ in range(1 + dice.below(2)))
            return commands.Configure(edit_columns=edits)
    columns = dict(reversed(settings.columns)) | {f"extra{dice.below(3)}": "Extra"}
    return commands.Configure(columns=tuple(columns.items())[:MAX_COLUMNS])


def _column_edit(gen: Generator) -> ColumnEdit:
    """It may name a column that has gone, or add one that is there."""
    dice, extra = gen.dice, f"extra{gen.dice.below(3)}"
    ids = [extra, *(id for id, _ in gen.settings.columns)]
    id, after, title = dice.choose(ids), dice.choose([None, *ids]), dice.choose(("Extra", "More"))
    edits: tuple[ColumnEdit, ...] = (
        AddColumn(id=extra, title=title, after=after),
        RenameColumn(id=id, title=title),
        MoveColumn(id=id, after=after),
        RemoveColumn(id=id),
    )
    return dice.choose(edits)


def fresh_invite(gen: Generator) -> commands.AddInvite:
    return commands.AddInvite(role=gen.pool.invited_role, digest=digest_of(gen.pool.token()))


def _add_invite(gen: Generator) -> commands.AddInvite:
    """Now and then it renews the invite, and keeps some of the users."""
    if not gen.dice.one_in(3):
        return fresh_invite(gen)
    keep = tuple(user for user in gen.pool.users[:8] if gen.dice.one_in(2))
    return fresh_invite(gen).model_copy(update={"replace": True, "keep": keep})


def _grant(gen: Generator) -> commands.Grant:
    """The owner stays the owner, so that somebody can let the others back in."""
    if not (others := gen.pool.users[1:]):
        raise NothingToActOn
    roles = (*ROLES, *gen.schema.roles, *gen.schema.roles)
    return commands.Grant(user=gen.dice.choose(others), role=gen.dice.choose(roles))


def _delete_board(gen: Generator) -> commands.DeleteBoard:
    """Only users who will be refused try this, since a deleted board leaves nothing to check."""
    if gen.user in gen.pool.owners:
        raise NothingToActOn
    return commands.DeleteBoard()


COMMANDS: dict[type, Callable[[Generator], commands.Command]] = {
    commands.SetPhase: _set_phase,
    commands.StartTimer: lambda gen: commands.StartTimer(seconds=1 + gen.dice.below(600)),
    commands.StopTimer: lambda gen: commands.StopTimer(),
    commands.PauseTimer: lambda gen: commands.PauseTimer(),
    commands.SetCurrent: lambda gen: commands.SetCurrent(entity=gen.entity(*gen.schema.kinds)),
    commands.SignIn: lambda gen: commands.SignIn(),
    commands.ResetVotes: lambda gen: commands.ResetVotes(),
    commands.Configure: _configure,
    commands.Grant: _grant,
    commands.AddInvite: _add_invite,
    commands.RevokeInvites: lambda gen: commands.RevokeInvites(role=gen.pool.invited_role),
    commands.DeleteBoard: _delete_board,
}
