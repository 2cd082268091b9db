"""The commands that a simulated user gives: a row for each."""

from collections.abc import Callable

from ..protocol import commands
from ..protocol.limits import MAX_COLUMNS, MAX_CUSTOM_FIELDS
from ..protocol.settings import Role
from ..sync.identity import digest_of
from .hand import Hand, NothingToActOn

INVITE = "the participants' invite"

_ROLES: tuple[Role | None, ...] = ("participant", "participant", "facilitator", "viewer", None)


def _set_phase(hand: Hand) -> commands.SetPhase:
    return commands.SetPhase(phase=hand.dice.choose([*hand.schema.phases, "unheard-of"]))


def _configure(hand: Hand) -> commands.Configure:
    settings, dice = hand.settings, hand.dice
    match dice.below(5):
        case 0:
            return commands.Configure(show_authors=not settings.show_authors)
        case 1:
            return commands.Configure(vote_limit=1 + dice.below(5))
        case 2:
            return commands.Configure(
                fields=tuple(sorted({*settings.fields, "x.size"}))[:MAX_CUSTOM_FIELDS]
            )
        case 4:
            return commands.Configure(secret_ballot=not settings.secret_ballot)
    columns = dict(reversed(settings.columns)) | {f"extra{dice.below(3)}": "Extra"}
    return commands.Configure(columns=tuple(columns.items())[:MAX_COLUMNS])


def _grant(hand: Hand) -> commands.Grant:
    """The owner stays the owner, so that somebody can let the others back in."""
    if not (others := hand.props.users[1:]):
        raise NothingToActOn
    return commands.Grant(user=hand.dice.choose(others), role=hand.dice.choose(_ROLES))


def _delete_board(hand: Hand) -> commands.DeleteBoard:
    """Only users who will be refused try this, since a deleted board leaves nothing to check."""
    if hand.user in hand.props.owners:
        raise NothingToActOn
    return commands.DeleteBoard()


COMMANDS: dict[type, Callable[[Hand], commands.Command]] = {
    commands.SetPhase: _set_phase,
    commands.StartTimer: lambda h: commands.StartTimer(seconds=1 + h.dice.below(600)),
    commands.StopTimer: lambda h: commands.StopTimer(),
    commands.PauseTimer: lambda h: commands.PauseTimer(),
    commands.SetCurrent: lambda h: commands.SetCurrent(entity=h.entity(*h.schema.kinds)),
    commands.SignIn: lambda h: commands.SignIn(),
    commands.ResetVotes: lambda h: commands.ResetVotes(),
    commands.Configure: _configure,
    commands.Grant: _grant,
    commands.AddInvite: lambda h: commands.AddInvite(role="participant", digest=digest_of(INVITE)),
    commands.RevokeInvites: lambda h: commands.RevokeInvites(role="participant"),
    commands.DeleteBoard: _delete_board,
}
