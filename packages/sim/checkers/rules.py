"""The server accepts just what the permissions, the phase, the vote limit and the clocks allow."""

from collections.abc import Sequence
from typing import Any

from ...crdt.ops import Params
from ...crdt.replica import Change
from ...sync.identity import Identity
from ..device import BOARD, Device
from ..model import SERVER, Board, Deed, Entry, read_delta
from .base import Authorize, Checker

_LAMPORT_JUMP = 100_000
_LEADERS = ("owner", "facilitator")
_OWNERS_COMMANDS = ("grant", "revoke_invites", "delete_board")
_FORGERS_FAULTS = ("invalid_shape", "invalid_stamp", "unjustified_supersede")


class Rules(Checker):
    name = "rules"

    def __init__(self, board: Board, authorize: Authorize) -> None:
        super().__init__(board)
        self._authorize = authorize
        self._honest: dict[tuple[str, str], tuple[Change, Params]] = {}
        self._resetting: int | None = None

    def made(self, device: Device, change: Change, params: Params) -> None:
        self._honest[device.user, change.id] = change, params

    def committing(self, entry: Entry) -> None:
        if entry.user == SERVER:
            if entry.deed and (self._resetting is None or entry.deed.verb != "unvote"):
                self.fail(f"the server did {entry.dot} at nobody's command")
            return
        self._finish_reset()
        if entry.type == "refused":
            self._judge_refusal(entry)
        elif objection := self._objection(entry, entry.deed):
            self.fail(f"{entry.dot} of {entry.user} was accepted, but {objection}")
        elif entry.type == "command" and entry.content["name"] == "reset_votes":
            self._resetting = self.board.restores

    def drained(self, devices: Sequence[Device]) -> None:
        self._finish_reset()

    def _finish_reset(self) -> None:
        if self._resetting == self.board.restores and self.board.votes:
            self.fail(f"the vote {min(self.board.votes)} outlived a reset")
        self._resetting = None

    def _judge_refusal(self, entry: Entry) -> None:
        if objection := self._against_dot(entry):
            self.fail(f"the refusal of {entry.dot} was logged, but {objection}")
        honest = self._honest.get((entry.user, entry.dot))
        if honest is None or entry.content == "too_large":
            return
        deed = read_delta(honest[0].delta)
        withdrawn = entry.content == "withdrawn" and "withdrawn" in self.board.drafts[entry.dot]
        if withdrawn and self.board.visible(deed.subject, SERVER):
            return
        # Only a restored backup can put an honest client's clock ahead of the board's.
        slandered = entry.content in _FORGERS_FAULTS and not self.board.restores
        if slandered or not self._objection(entry, deed):
            self.fail(f"{entry.dot} of {entry.user} is in order, and was refused: {entry.content}")

    def _objection(self, entry: Entry, deed: Deed | None) -> str | None:
        role = self.board.role(entry.user)
        if role in (None, "viewer"):
            return f"the user's role is {role}"
        if deed is None:
            return self._against_dot(entry) or self._against_command(entry.content, role)
        return (
            self._against_dot(entry)
            or self._against_target(deed, entry.user)
            or self._against_clock(deed)
            or self._against_phase(deed, entry.user, role)
            or self._against_vote(deed, entry.user)
            or self._against_host(entry, role)
        )

    def _against_dot(self, entry: Entry) -> str | None:
        actor, counter = entry.dot.split(":")
        if self.board.owners.get(actor, entry.user) != entry.user:
            return "the actor is another user's"
        return "its counter is used up" if int(counter) <= self.board.counters[actor] else None

    def _against_command(self, command: dict[str, Any], role: str | None) -> str | None:
        if role not in (("owner",) if command["name"] in _OWNERS_COMMANDS else _LEADERS):
            return f"a {role} may not {command['name']}"
        phase, wanted = self.board.phase, command.get("phase")
        if wanted and (phase is None or wanted == "collect" != phase):
            return f"the phase cannot go from {phase} to {wanted}"
        return None

    def _against_target(self, deed: Deed, user: str) -> str | None:
        board, writes = self.board, deed.writes
        if deed.verb == "unvote":
            return None if board.voters.get(deed.subject) == user else "the vote is not the user's"
        if not (deed.kind or board.visible(deed.subject, SERVER if deed.verb == "vote" else user)):
            return "its target is missing or hidden"
        if "place" in writes and writes["place"].value[0] not in dict(board.settings["columns"]):
            return "there is no such column"
        if deed.verb.startswith("x.") and deed.verb not in board.settings["fields"]:
            return "there is no such field"
        if deed.verb == "group" and (group := writes["group"].value):
            return None if board.visible(group, user) else "there is no such group"
        return None

    def _against_clock(self, deed: Deed) -> str | None:
        board = self.board
        if any(counter > board.counters[actor] for actor, counter in deed.supersedes):
            return "it supersedes a write that nobody has made"
        floor = max([old.lamport for old in board.replaced_by(deed)], default=0)
        for write in deed.writes.values():
            if not floor < write.lamport <= board.lamport + _LAMPORT_JUMP:
                return f"its lamport, {write.lamport}, is out of range"
        return None

    def _against_phase(self, deed: Deed, user: str, role: str | None) -> str | None:
        phase = self.board.phase
        if deed.verb in ("vote", "unvote"):
            return None if phase in (None, "vote") else f"nobody votes in {phase}"
        if phase is None or role in _LEADERS or phase in self._phases_for(deed, user):
            return None
        return f"a participant may not do that in {phase}"

    def _phases_for(self, deed: Deed, user: str) -> tuple[str, ...]:
        kind = deed.kind or self.board.entities[deed.subject].kind
        if kind == "action":
            return "discuss", "actions"
        if kind == "group" or deed.verb == "group":
            return ("group",)
        if deed.kind or self.board.entities[deed.subject].author == user:
            return "collect", "group"
        return ("group",) if deed.verb == "place" else ()

    def _against_vote(self, deed: Deed, user: str) -> str | None:
        if deed.verb != "vote":
            return None
        cast = [self.board.voters[vote] for vote in self.board.votes].count(user)
        limit = self.board.settings["vote_limit"]
        return f"the user has cast {cast} votes of {limit}" if cast >= limit else None

    def _against_host(self, entry: Entry, role: Any) -> str | None:
        if (honest := self._honest.get((entry.user, entry.dot))) is None:
            return None
        try:
            allowed = self._authorize(Identity(entry.user, role, entry.user), BOARD, honest[1])
        except Exception:
            allowed = False
        return None if allowed else "the host's hook refuses it"
