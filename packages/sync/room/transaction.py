"""Decides a batch of submissions, each against the board as those before it have left it.

The ledger then runs ahead of the log. Nothing of it may reach a client until its records are
committed.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import islice

from ...crdt.dots import Id, actor_of, split_dot
from ...crdt.operation import Operation
from ...crdt.schema.upgrading import check_upgrade
from ...crdt.state import State
from ...protocol import commands
from ...protocol.errors import ProtocolError
from ...protocol.limits import MAX_IDLE_REFUSALS
from ...protocol.server_messages import Ack, RefusalMessage
from ...protocol.settings import Model, Role
from ...schema import Schema
from ..identity import NOBODY
from ..log.actors import SERVER_ACTOR
from ..log.board_state import BoardState
from ..log.creation import check_columns
from ..log.entries import (
    Accepted,
    Archive,
    Entry,
    Event,
    HostEvent,
    LoggedRefusal,
    Record,
    content_digest,
    to_records,
)
from ..policy.checks import check_command, check_submission
from ..policy.hooks import AuthorizationRequest, Hooks, validate_command, validate_operation
from ..policy.members import check_sign_in
from ..policy.permissions import ARCHIVED, Refusal
from .notices import News, news_of
from .session import Session
from .submission import Submission

UNVOTES_AT_ONCE = 500
_NEW_ACTOR_COST = 10  # a board keeps each actor for ever

KEY_REUSED = Refusal("key_reused", "this Idempotency-Key was used for other operations")


class Decider:
    def __init__(
        self, board: BoardState, earlier: Mapping[Id, Entry | None], now_ms: int, hooks: Hooks
    ) -> None:
        """`ledger` is changed in place. `earlier` has the log's entry for each resent dot."""
        self.board = board
        self.records: list[Record] = []
        self.news: list[News] = []
        self.results: defaultdict[str, int] = defaultdict(int)
        """The number of submissions that were "accepted", or refused for each reason.

        Resends are not counted.
        """
        self.surcharges: defaultdict[str, int] = defaultdict(int)
        """Each user's extra cost, in messages, for operations of many parts and for new actors."""
        self._answered = dict(earlier)
        self._now_ms = now_ms
        self._hooks = hooks

    def decide(self, peer: Session, role: Role, submission: Submission) -> Ack | RefusalMessage:
        """Raises `TryLater`, and changes nothing, if the host has yet to answer."""
        dot = submission.dot
        refusal = self._settle(peer, role, submission)
        if refusal is None:
            return {"type": "ack", "dot": dot}
        return {"type": "refused", "dot": dot, "reason": refusal.reason, "message": refusal.message}

    def obey(self, event: HostEvent) -> None:
        """Log what the host asks for, if it is not so already. Raises if it cannot be done."""
        board = self.board
        if isinstance(event, Schema):
            if event == board.schema:
                return
            check_upgrade(board.schema, event)
            check_columns(event, board.settings)
        elif isinstance(event, Archive) and event.archived == board.archived:
            return
        elif isinstance(event, commands.AddInvite) and event.digest in board.invites:
            return  # an earlier try was committed, though the store reported a failure
        elif isinstance(event, Model) and (refusal := check_command(event, "owner", board)):
            raise ProtocolError(refusal.message, refusal.reason)
        self._log(Entry(self._now_ms, NOBODY, "", self._own_dot(), event))

    def take_votes_back(self) -> None:
        """Take back the next slice of a reset's votes. All other work waits until all are gone."""
        for vote in sorted(islice(self.board.doc.votes, UNVOTES_AT_ONCE)):
            dot = self._own_dot()
            unvote = Accepted(State(tombstones={vote: (dot,)}), vote in self.board.sealed)
            self._log(Entry(self._now_ms, NOBODY, "", dot, unvote))

    def _settle(self, peer: Session, role: Role, submission: Submission) -> Refusal | None:
        # The first three answers are not logged, so that nobody can use up another's counters.
        who, (actor, counter) = peer.who, split_dot(submission.dot)
        binding = self.board.actors.bindings.get(actor)
        if binding and binding.user != who.user:
            return Refusal("forbidden", f"the actor {actor!r} is another user's")
        claimed = peer.claim and self.board.actors.bindings.get(peer.claim.actor)
        if peer.claim and claimed and claimed.counter not in peer.claim.counters:
            return KEY_REUSED
        if binding and counter <= binding.counter:
            return self._repeat(peer, submission)

        event = self._judge(peer, role, submission)
        refusal = event if isinstance(event, Refusal) else None
        self.results[refusal.reason if refusal else "accepted"] += 1
        if isinstance(event, Refusal):
            is_idle = role == "viewer" or self.board.archived
            if is_idle and self.board.refusals >= MAX_IDLE_REFUSALS:
                # A user who can change nothing must not be able to grow the log for ever.
                return refusal
            event = LoggedRefusal(_digest(submission.content), event)
        self._log(Entry(self._now_ms, who.user, "" if binding else who.name, submission.dot, event))
        if self.board.is_resetting:
            self.take_votes_back()
        ends_ms = self.board.timer_ends_ms
        if isinstance(event, commands.SetPhase) and ends_ms is not None and ends_ms <= self._now_ms:
            self.obey(commands.StopTimer())  # The timer ran out in the previous phase.
        return refusal

    def _repeat(self, peer: Session, submission: Submission) -> Refusal | None:
        dot, actors = submission.dot, self.board.actors
        if dot in actors.old_answers or actors.was_forgotten(dot):
            return actors.old_answers.get(dot)
        entry = self._answered.get(dot)
        if entry is None:
            return Refusal("stale_dot", f"a later counter of {actor_of(dot)!r} has been answered")
        event = entry.event
        digest = event.digest if isinstance(event, LoggedRefusal) else _digest(event)
        # An HTTP request's delta is made anew for each try, so its claim is compared instead.
        if not peer.claim and digest != _digest(submission.content):
            return Refusal("dot_reused", f"{dot} was used for something else")
        return event.refusal if isinstance(event, LoggedRefusal) else None

    def _judge(self, peer: Session, role: Role, submission: Submission) -> Event | Refusal:
        content, board, hooks, who = submission.content, self.board, self._hooks, peer.who
        if isinstance(content, Refusal):
            return content
        if board.archived:
            return ARCHIVED
        if not isinstance(content, Operation):
            refusal = check_command(content, role, board)
            if isinstance(content, commands.SignIn):
                refusal = check_sign_in(board, who.user, role)
            if hooks.validates and not refusal:
                refusal = validate_command(hooks, board, who.identity(role), content)
            return refusal or content

        checked = check_submission(content, submission, board.seat(who.user, role), board)
        if isinstance(checked, Refusal):
            return checked
        accepted, parts = checked
        if hooks.authorizes:
            request = AuthorizationRequest(
                content.dot, who.identity(role), [part.params for part in parts]
            )
            if refusal := self._authorize(peer, request):
                return refusal
        if hooks.validates:
            return validate_operation(hooks, board, who.identity(role), content, parts) or accepted
        return accepted

    def _authorize(self, peer: Session, request: AuthorizationRequest) -> Refusal | None:
        result = peer.results.get(request.dot)
        if result and result.request == request:
            return result.refusal
        return self._hooks.authorize_now(request)

    def _own_dot(self) -> Id:
        return f"{SERVER_ACTOR}:{self.board.actors.bindings[SERVER_ACTOR].counter + 1}"

    def _log(self, entry: Entry) -> None:
        board = self.board
        is_new = board.actors.owner_of(entry.dot) is None
        records = to_records(entry, board.head)
        applied = board.apply(entry, records[-1].head)
        if isinstance(entry.event, commands.Configure | Archive):
            records[-1] = records[-1]._replace(summary=board.summary())
        if surcharge := len(records) - 1 + (_NEW_ACTOR_COST if is_new else 0):
            self.surcharges[entry.user] += surcharge
        self.records += records
        self.news.append(news_of(applied, board))
        self._answered[entry.dot] = entry


class Rehearsal(Decider):
    """Collects the petitions that `authorize` would get. Roll the ledger back afterwards."""

    def __init__(self, board: BoardState, hooks: Hooks) -> None:
        super().__init__(board, {}, 0, hooks.without_validate())
        self.requests: list[AuthorizationRequest] = []

    def _authorize(self, peer: Session, request: AuthorizationRequest) -> Refusal | None:
        self.requests.append(request)
        return None


def _digest(content: object) -> bytes:
    if isinstance(content, Operation | Accepted):
        return content_digest(content.delta)
    return content_digest(content if isinstance(content, Model) else None)
