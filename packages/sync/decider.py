"""Decides a batch of submissions, each against the board as those before it would leave it.

Its ledger runs ahead of the log. Nothing of it may reach a client until its records are committed.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from ..crdt import ops
from ..crdt.dots import Id, actor_of, split_dot
from ..crdt.operation import Operation
from ..crdt.state import State
from ..protocol import commands
from ..protocol.server_messages import Ack, RefusalMessage
from ..protocol.settings import Model, Role
from ..schema import Schema
from ..schema.upgrading import check_upgrade
from .checks import check_command, check_submission
from .genesis import check_columns
from .identity import NOBODY, Credentials, Identity
from .ledger import SERVER_ACTOR, Ledger
from .log import (
    Accepted,
    Entry,
    Event,
    LoggedRefusal,
    Record,
    content_digest,
    summarized,
    to_records,
)
from .permissions import Refusal
from .submission import Submission

Authorize: TypeAlias = Callable[[Identity, ops.Params], bool]


class Decider:
    def __init__(
        self,
        ledger: Ledger,
        earlier: Mapping[Id, Entry | None],
        now_ms: int,
        authorize: Authorize | None,
    ) -> None:
        """`ledger` is changed in place. `earlier` has the log's entry for each resent dot."""
        self.entries: list[tuple[Entry, Record]] = []
        """Each with the record that holds it."""
        self.records: list[Record] = []
        self.ledger = ledger
        self._answered = dict(earlier)
        self._now_ms = now_ms
        self._authorize = authorize

    def decide(self, who: Credentials, role: Role, submission: Submission) -> Ack | RefusalMessage:
        dot = submission.dot
        refusal = self._settle(who, role, submission)
        if refusal is None:
            return {"type": "ack", "dot": dot}
        return {"type": "refused", "dot": dot, "reason": refusal.reason, "message": refusal.message}

    def upgrade(self, schema: Schema) -> None:
        """Raises `SchemaError` if this schema cannot follow the board's."""
        if schema != self.ledger.schema:
            check_upgrade(self.ledger.schema, schema)
            check_columns(schema, self.ledger.settings)
            self._log(Entry(self._now_ms, NOBODY, "", self._own_dot(), schema))

    def _settle(self, who: Credentials, role: Role, submission: Submission) -> Refusal | None:
        # The first two answers are not logged, so that nobody can use up another's counters.
        actor, counter = split_dot(submission.dot)
        binding = self.ledger.actors.get(actor)
        if binding and binding.user != who.user:
            return Refusal("forbidden", f"the actor {actor!r} is another user's")
        if binding and counter <= binding.counter:
            return self._repeat(submission)

        event = self._judge(who, role, submission)
        if isinstance(event, Refusal):
            event = LoggedRefusal(_digest(submission.content), event)
        self._log(Entry(self._now_ms, who.user, "" if binding else who.name, submission.dot, event))
        if isinstance(event, commands.ResetVotes):
            self._take_all_votes_back()
        return event.refusal if isinstance(event, LoggedRefusal) else None

    def _repeat(self, submission: Submission) -> Refusal | None:
        entry = self._answered.get(submission.dot)
        if entry is None:
            actor = actor_of(submission.dot)
            return Refusal("stale_dot", f"a later counter of {actor!r} has been answered")
        event = entry.event
        digest = event.digest if isinstance(event, LoggedRefusal) else _digest(event)
        if digest != _digest(submission.content):
            return Refusal("dot_reused", f"{submission.dot} was used for something else")
        return event.refusal if isinstance(event, LoggedRefusal) else None

    def _judge(self, who: Credentials, role: Role, submission: Submission) -> Event | Refusal:
        content, ledger = submission.content, self.ledger
        if isinstance(content, Refusal):
            return content
        if not isinstance(content, Operation):
            return check_command(content, role, ledger) or content
        checked = check_submission(content, submission, ledger.seat(who.user, role), ledger)
        if isinstance(checked, Refusal):
            return checked
        accepted, parts = checked
        for part in parts if self._authorize else ():
            if not self._host_allows(Identity(who.user, role, who.name or None), part.params):
                name = type(part.params).__name__
                return Refusal("forbidden", f"the host does not allow this {name}")
        return accepted

    def _host_allows(self, identity: Identity, params: ops.Params) -> bool:
        try:
            allowed = self._authorize is None or self._authorize(identity, params)
        except Exception:  # a hook that fails must not let anything through
            allowed = False
        return allowed

    def _take_all_votes_back(self) -> None:
        for vote in sorted(self.ledger.engine.votes):
            dot = self._own_dot()
            self._log(
                Entry(self._now_ms, NOBODY, "", dot, Accepted(State(tombstones={vote: (dot,)})))
            )

    def _own_dot(self) -> Id:
        return f"{SERVER_ACTOR}:{self.ledger.actors[SERVER_ACTOR].counter + 1}"

    def _log(self, entry: Entry) -> None:
        ledger = self.ledger
        records, settings = to_records(entry, ledger.head), ledger.settings
        ledger.apply(entry, records[-1].head)
        if ledger.settings is not settings:
            records[-1] = summarized(records[-1], ledger.settings)
        self.records += records
        self.entries.append((entry, records[-1]))
        self._answered[entry.dot] = entry


def _digest(content: object) -> bytes:
    if isinstance(content, Operation | Accepted):
        return content_digest(content.delta)
    return content_digest(content if isinstance(content, Model) else None)
