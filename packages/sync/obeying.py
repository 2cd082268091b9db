"""What each command does to a ledger. The command has been checked already."""

from typing import TYPE_CHECKING

from ..crdt.dots import actor_of
from ..protocol import commands
from ..protocol.settings import Role
from .identity import NOBODY
from .log import Entry
from .rollback import Rollback

if TYPE_CHECKING:
    from .ledger import Ledger


def obey(ledger: "Ledger", command: commands.Command, entry: Entry, rollback: Rollback) -> None:
    match command:
        case commands.SetPhase(phase=phase):
            ledger.phase = phase
        case commands.StartTimer(seconds=seconds):
            ledger.timer_ends_ms, ledger.timer_paused_ms = entry.at_ms + seconds * 1000, None
        case commands.StopTimer():
            ledger.timer_ends_ms = ledger.timer_paused_ms = None
        case commands.PauseTimer():
            if (left_ms := (ledger.timer_ends_ms or 0) - entry.at_ms) > 0:
                ledger.timer_ends_ms, ledger.timer_paused_ms = None, left_ms
        case commands.SetCurrent(entity=entity):
            ledger.current = entity
        case commands.SignIn() if entry.user != NOBODY:  # an erased user's entries are nobody's
            name = ledger.actors.bindings[actor_of(entry.dot)].name
            rollback.put(ledger.members, entry.user, name)
        case commands.Configure():
            changes = command.model_dump(exclude={"name"}, exclude_none=True)
            ledger.settings = ledger.settings.model_copy(update=changes)
        case commands.Grant(user=user, role=role):
            rollback.put(ledger.grants, user, role)
        case commands.AddInvite(role=role, digest=digest, replace=replace):
            kept = _invites_without(ledger, role) if replace else ledger.invites
            ledger.invites = {**kept, digest: role}
        case commands.RevokeInvites(role=role):
            ledger.invites = _invites_without(ledger, role)
        case commands.DeleteBoard():
            ledger.deleted = True
        case commands.ResetVotes():
            ledger.is_resetting = bool(ledger.engine.votes)  # the server's own unvotes follow


def _invites_without(ledger: "Ledger", role: Role) -> dict[str, Role]:
    return {digest: held for digest, held in ledger.invites.items() if held != role}
