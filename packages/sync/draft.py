"""Decides a batch of submissions, each against the board as those before it would leave it.

The draft runs ahead of the log. Nothing of it may reach a client until its records are committed.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from ..crdt import ops
from ..crdt.dots import Clock, Id, actor_of, split_dot
from ..protocol import commands
from ..protocol.server_messages import Ack, Refused
from ..protocol.settings import Role
from .checks import Instruction, Proposal, Submission, check_command, check_proposal, stays_hidden
from .identity import NOBODY, Credentials, Identity
from .ledger import SERVER_ACTOR, Ledger
from .log import (
    Accepted,
    Commanded,
    Entry,
    Event,
    Record,
    Rejected,
    content_digest,
    summarized,
    to_record,
)
from .permissions import Refusal

Authorize: TypeAlias = Callable[[Identity, ops.Params], bool]


class Draft:
    def __init__(
        self,
        ledger: Ledger,
        earlier: Mapping[Id, Entry | None],
        now_ms: int,
        authorize: Authorize | None,
    ) -> None:
        """`ledger` is changed in place. `earlier` has the log's entry for each resent dot."""
        self.entries: list[Entry] = []
        self.records: list[Record] = []
        self.ledger = ledger
        self._answered = dict(earlier)
        self._now_ms = now_ms
        self._authorize = authorize

    def decide(self, who: Credentials, role: Role, submission: Submission) -> Ack | Refused:
        dot = submission.dot
        refusal = self._settle(who, role, submission)
        if refusal is None:
            return {"type": "ack", "dot": dot}
        return {"type": "refused", "dot": dot, "reason": refusal.reason, "message": refusal.message}

    def _settle(self, who: Credentials, role: Role, submission: Submission) -> Refusal | None:
        # The first two answers are not logged, so that nobody can use up another's counters.
        actor, counter = split_dot(submission.dot)
        binding = self.ledger.actors.get(actor)
        if binding and binding.user != who.user:
            return Refusal("forbidden", f"the actor {actor!r} is another user's")
        if binding and counter <= binding.counter:
            return self._repeat(submission)

        event = self._judge(who, role, submission)
        self._log(Entry(self._now_ms, who.user, "" if binding else who.name, submission.dot, event))
        if isinstance(event, Commanded) and isinstance(event.command, commands.ResetVotes):
            self._take_all_votes_back()
        return event.refusal if isinstance(event, Rejected) else None

    def _repeat(self, submission: Submission) -> Refusal | None:
        entry = self._answered.get(submission.dot)
        if entry is None:
            actor = actor_of(submission.dot)
            return Refusal("stale_dot", f"a later counter of {actor!r} has been answered")
        event = entry.event
        digest = event.digest if isinstance(event, Rejected) else _digest(event)
        if digest != _digest(submission):
            return Refusal("dot_reused", f"{submission.dot} was used for something else")
        return event.refusal if isinstance(event, Rejected) else None

    def _judge(self, who: Credentials, role: Role, submission: Submission) -> Event:
        if isinstance(submission, Proposal):
            refusal = check_proposal(submission, who.user, role, self.ledger)
            refusal = refusal or self._ask_host(who, role, submission.operation.params)
            if refusal is None:
                return Accepted(submission.delta, stays_hidden(submission, self.ledger))
        elif isinstance(submission, Instruction):
            refusal = check_command(submission.command, role, self.ledger)
            if refusal is None:
                return Commanded(submission.command)
        else:
            refusal = submission.refusal
        return Rejected(_digest(submission), refusal)

    def _ask_host(self, who: Credentials, role: Role, params: ops.Params) -> Refusal | None:
        if self._authorize is None:
            return None
        try:
            allowed = self._authorize(Identity(who.user, role, who.name or None), params)
        except Exception:  # a hook that fails must not let anything through
            allowed = False
        name = type(params).__name__
        return None if allowed else Refusal("forbidden", f"the host does not allow this {name}")

    def _take_all_votes_back(self) -> None:
        for vote in sorted(self.ledger.state.votes):
            clock = Clock(SERVER_ACTOR, self.ledger.actors[SERVER_ACTOR].counter + 1, 1)
            delta = ops.unvote(self.ledger.state, ops.Unvote(vote), clock)
            self._log(Entry(self._now_ms, NOBODY, "", clock.dot, Accepted(delta)))

    def _log(self, entry: Entry) -> None:
        ledger = self.ledger
        record, settings = to_record(entry, ledger.head), ledger.settings
        ledger.apply(entry, record.head)
        if ledger.settings is not settings:
            record = summarized(record, ledger.settings)
        self.records.append(record)
        self.entries.append(entry)
        self._answered[entry.dot] = entry


def _digest(holder: Submission | Event) -> bytes:
    if isinstance(holder, Proposal | Accepted):
        return content_digest(holder.delta)
    return content_digest(holder.command if isinstance(holder, Instruction | Commanded) else None)
