"""Mistakes in answering, storing and telling, for `test_simulator.py`."""

from tests.sim.schemas import PLANS

IN_SYNC = {
    # name: (the profile and the checker that catch it, the module, the sound code, the mistake)
    "an ack goes out before its commit": (
        ("default", "answers", "sync.server_core"),
        "self._outcome = self._batch.decide(decider, is_time_up)",
        "self._outcome = self._batch.decide(decider, is_time_up); self._audience.publish([], "
        "self._outcome.answers)",
    ),
    "a commit that lost the race counts as done": (
        ("faults", "answers", "sync.server_core"),
        "elif self._outcome and result:",
        "elif self._outcome:",
    ),
    "a failed commit is not rolled back": (
        ("faults", "no-text-lost", "sync.server_core"),
        "if self.board.head != self.head:",
        "if False:",
    ),
    "a sync is answered without reading the log": (
        ("faults", "convergence", "sync.batch"),
        "any(isinstance(w.message, dict) for",
        'any("resume" in w.message for',
    ),
    "an append does not look at what it follows": (
        ("faults", "answers", "store.memory"),
        "if log.head != after:",
        "if log.head.seq < after.seq:",
    ),
    "the tail after a snapshot is not read": (
        ("faults", "replay", "store.reading"),
        "records(store, board, snapshot_seq), start",
        "records(store, board, snapshot_seq, snapshot_seq or None), start",
    ),
    "an actor is taken on trust": (
        ("hostile", "rules", "sync.decider"),
        "if binding and binding.user != who.user:",
        "if binding and not binding.user:",
    ),
    "a resend is applied twice": (
        ("default", "answers", "sync.decider"),
        "counter <= binding.counter:",
        "counter < binding.counter:",
    ),
    "a reused dot is taken for a resend": (
        ("hostile", "answers", "sync.decider"),
        "if not peer.claim and digest != _digest(submission.content):",
        "if digest is None:",
    ),
    "a refused operation is acknowledged when it comes again": (
        ("faults", "answers", "sync.decider"),
        'for something else") return event.refusal if isinstance(event, LoggedRefusal) else None',
        'for something else")\n        return None',
    ),
    "a hook that raises lets the operation through": (
        ("conflicts", "rules", "sync.hooks"),
        'return self._refusal("authorize", params, error)',
        "return None",
    ),
    "a reset leaves a vote": (
        ("votes", "rules", "sync.decider"),
        "dot, unvote))",
        "dot, unvote)); self.board.is_resetting = False; break",
    ),
    "the vote limit is one too high": (
        ("votes", "rules", "sync.permissions"),
        "seat.votes_cast >= seat.settings.vote_limit",
        "seat.votes_cast > seat.settings.vote_limit",
    ),
    "a vote that is taken back is not returned": (
        ("votes", "rules", "sync.board"),
        "(vote in self.engine.votes) - stood",
        "(vote in self.engine.votes) > stood",
    ),
    "anybody takes back any vote": (
        ("votes", "rules", "sync.permissions"),
        "operation.unvote and not seat.owns(operation.unvote)",
        "False",
    ),
    "a facilitator votes in any phase": (
        ("default", "rules", "sync.permissions"),
        'seat.role in LEADERS and verb != "vote"',
        "seat.role in LEADERS",
    ),
    "a write may supersede the next counter": (
        ("hostile", "rules", "sync.checks"),
        "counter > bindings[actor].counter:",
        "counter > bindings[actor].counter + 1:",
    ),
    "a lamport may jump any distance": (
        ("hostile", "rules", "sync.checks"),
        "operation.lamport > seat.engine.lamport + MAX_LAMPORT_JUMP",
        "seat.engine.lamport > operation.lamport + MAX_LAMPORT_JUMP",
    ),
    "an edit of a hidden sticker is broadcast": (
        ("reveal", "hidden-stickers", "sync.notices"),
        '"delta": event.delta}, only)',
        '"delta": event.delta}, only if event.delta.entities else None)',
    ),
    "a client's snapshot holds others' hidden stickers": (
        ("reveal", "hidden-stickers", "sync.audience"),
        "ledger.state_for(None)",
        "ledger.engine.value()",
    ),
    "the log's tail is sent unfiltered": (
        ("reveal", "hidden-stickers", "sync.tail"),
        "self._shelves[only].after(seq) if only in self._shelves else []",
        "[m for shelf in self._shelves.values() for m in shelf.after(seq) if 'delta' in m]",
    ),
    "the reveal shows the trash too": (
        ("reveal", "hidden-stickers", "sync.board"),
        "self.hidden - {id for id in ever_deleted if self.engine.is_deleted(id)}",
        "set(self.hidden)",
    ),
    "history tells what was said before the reveal": (
        ("reveal", "hidden-stickers", "sync.history"),
        "0 if self._is_own else disclosure_in(self._trail)",
        "0",
    ),
    "a snapshot forgets what is hidden": (
        ("reveal", "replay", "sync.snapshot"),
        "set(parts[name]))",
        'set(parts[name] if name != "hidden" else ()))',
    ),
    "votes are cast under the writer's actor": (
        ("votes", "secret-ballot", "sync.voices"),
        '"vote" if isinstance(params, ops.Vote | ops.Unvote) else "write"',
        '"write"',
    ),
    "a voter is credited as an author": (
        ("votes", "secret-ballot", "sync.board"),
        "self._accept_vote(event))",
        "self._accept_vote(event), new_authors=self.actors.credit({entry.dot}))",
    ),
    "authors are named though the board hides them": (
        ("reveal", "secret-ballot", "sync.notices"),
        "sorted(actors) if ledger.shows_authors else []",
        "sorted(actors)",
    ),
    "a refusal is not rolled back": (
        ("default", "rollback", "sync.local"),
        "self._withdrawn |= ids_in(delta)",
        "self._withdrawn &= ids_in(delta)",
    ),
    "an operation leaves before it is in the outbox": (
        ("default", "durability", "sync.client_core"),
        "self._sender.take(self._journal.held_back)",
        "self._sender.take(())",
    ),
    "a rejection does not outlive a reload": (
        ("faults", "durability", "sync.editor"),
        "self._journal.operation(dot, Unanswered(delta, refusal))",
        "self._journal.operation(dot, None)",
    ),
    "nothing is sent again on a new connection": (
        ("conflicts", "answers", "sync.client_core"),
        "self._sender.rewind()",
        "pass",
    ),
    "the tail is one entry short": (
        ("conflicts", "no-text-lost", "sync.tail"),
        "delta[0] > seq,",
        "delta[0] > seq + 1,",
    ),
    "a snapshot is merged into what a client had": (
        ("faults", "convergence", "sync.client_core"),
        "self.local.replace(deltas)",
        "self.local.replace([self.local.confirmed.value(), *deltas])",
    ),
    "the outbox misses confirmed deltas": (
        ("faults", "no-text-lost", "sync.saved"),
        "self._confirmed + deltas",
        "deltas",
    ),
    "another's hidden texts decide between a tail and a snapshot": (
        ("reveal", "non-interference", "sync.tail"),
        "shelf.dropped_seq for shelf in shelves",
        "shelf.dropped_seq for shelf in self._shelves.values()",
    ),
    "a voter's name takes room in the tail": (
        ("votes", "non-interference", "sync.audience"),
        "self._tail.add(seq, notice)",
        "self._tail.add(seq, notice); [setattr(shelf, '_size', shelf._size + "
        "len(name.encode())) for vote in notice.message.get('delta', [()] * 3)[2] for shelf "
        "in [self._tail._shelves[None]] for name in "
        "[self._ledger.actors.bindings[vote.split(':')[0]].name]]",
    ),
    "an editor replaces all that has arrived": (
        ("conflicts", "open-editor", "sync.editor"),
        "if replacing is not None:",
        "if False:",
    ),
    "the second to settle a conflict replaces the first's choice": (
        ("conflicts", "open-editor", "crdt.replacing"),
        "return written[0], ()",
        "pass",
    ),
    "undo crosses the reveal": (
        ("reveal", "undo", "sync.editor"),
        "if step.private and not (",
        "if False and not (",
    ),
    "undo brings back one wording of a conflict": (
        ("conflicts", "undo", "sync.undo"),
        "for id, field, before, _, _ in step.rewrites:",
        "for id, field, before in [(*r[:2], r.before[:1]) for r in step.rewrites]:",
    ),
    "a client does not mark its drafts": (
        ("reveal", "withdrawn", "sync.client_core"),
        "self._drafts.marked(message, self.local.engine)",
        "message",
    ),
    "a withdrawn wording of a revealed sticker is accepted": (
        ("reveal", "withdrawn", "sync.checks"),
        'submission.draft == "withdrawn"',
        "False",
    ),
    "a reload forgets what was a draft": (
        ("reveal", "withdrawn", "sync.editor", PLANS),
        "self._journal.operation(dot, held)",
        "self._journal.operation(dot, Unanswered(delta))",
    ),
    "operations wait for a disk that is full": (
        ("faults", "answers", "sync.editor"),
        "self._journal.held_back.clear()",
        "pass",
    ),
    "operations leave unsaved though the disk has room again": (
        ("faults", "durability", "sync.editor"),
        "self._journal.failing = False",
        "pass",
    ),
}
