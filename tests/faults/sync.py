"""Mistakes in answering, storing and telling, for `test_simulator.py`."""

from tests.crdt.outline import OUTLINE
from tests.faults.fault import Fault
from tests.sim.schemas import PLANS

IN_SYNC = {
    "an ack goes out before its commit": Fault(
        "default",
        "answers",
        "if run.records:",
        "if self._broadcast.publish([], run.answers) or run.records:",
    ),
    "a commit that lost the race counts as done": Fault(
        "faults", "answers", "elif self._run and result:", "elif self._run:"
    ),
    "a failed commit is not rolled back": Fault(
        "faults",
        "replay",
        "if not self.is_settled: self.board.roll_back()",
        "if not self.is_settled: self.board.keep()",
    ),
    "a sync is answered without reading the log": Fault(
        "faults",
        "convergence",
        "bool(asks or self.request or self.joins)",
        "bool(self.request or self.joins)",
    ),
    "an append does not look at what it follows": Fault(
        "faults",
        "answers",
        "if log.head != after:",
        "if log.head.seq < after.seq:",
        package="store",
    ),
    "the tail after a snapshot is not read": Fault(
        "faults",
        "replay",
        "records(store, board, snapshot_seq), start",
        "records(store, board, snapshot_seq, snapshot_seq or None), start",
        package="store",
    ),
    "an actor is taken on trust": Fault(
        "hostile",
        "rules",
        "if binding and binding.user != who.user:",
        "if binding and not binding.user:",
    ),
    "a resend is applied twice": Fault(
        "default",
        "answers",
        "if binding and counter <= binding.counter:",
        "if binding and counter < binding.counter:",
    ),
    "a reused dot is taken for a resend": Fault(
        "hostile",
        "answers",
        "if not (session.claim or is_translated) and digest != _digest(content):",
        "if digest is None:",
    ),
    "a refused operation is acknowledged when it comes again": Fault(
        "faults",
        "answers",
        "return event.refusal if isinstance(event, LoggedRefusal) else None",
        "return None",
    ),
    "a hook that raises lets the operation through": Fault(
        "conflicts", "rules", 'self._refusal("authorize", params, error))', "None)"
    ),
    "a reset leaves a vote": Fault(
        "votes",
        "rules",
        "hidden=board.is_hidden(vote)))",
        "hidden=board.is_hidden(vote))); board.is_resetting = False; break",
    ),
    "the vote limit is one too high": Fault(
        "votes", "rules", "votes_cast(self.user) >= limit", "votes_cast(self.user) > limit"
    ),
    "a vote that is taken back is not returned": Fault(
        "votes", "rules", "(vote in self.doc.votes) - stood", "(vote in self.doc.votes) > stood"
    ),
    "anybody takes back any vote": Fault(
        "votes", "rules", "operation.unvote and not self._owns(operation.unvote)", "False"
    ),
    "a facilitator votes in any phase": Fault(
        "default", "rules", 'is_strict = verb == "vote" or', "is_strict =", package="crdt"
    ),
    "a write may supersede the next counter": Fault(
        "hostile",
        "rules",
        "counter > bindings[actor].counter:",
        "counter > bindings[actor].counter + 1:",
    ),
    "a lamport may jump any distance": Fault(
        "hostile", "rules", "operation.lamport > doc.lamport + MAX_LAMPORT_JUMP", "False"
    ),
    "an edit of a hidden sticker is broadcast": Fault(
        "reveal",
        "hidden-stickers",
        '"delta": delta}, *by_audience)',
        '"delta": delta}, *by_audience if delta.entities else ())',
    ),
    "a client's snapshot holds others' hidden stickers": Fault(
        "reveal",
        "hidden-stickers",
        "PagedState(board.state_for(peers),",
        "PagedState(board.doc.value(),",
    ),
    "the replay buffer is sent unfiltered": Fault(
        "reveal",
        "hidden-stickers",
        "for messages in self._of(groups) for kept in messages.after(seq)",
        "for messages in self._by_group.values() for kept in messages.after(seq)"
        " if messages in self._of(groups) or 'delta' in unpack(kept.packed)",
    ),
    "the reveal shows the trash too": Fault(
        "reveal",
        "hidden-stickers",
        "self.hidden - {id for id in ever_deleted if self.doc.is_deleted(id)}",
        "set(self.hidden)",
    ),
    "the reveal shows what a deleted parent has in the trash": Fault(
        "reveal",
        "hidden-stickers",
        "set(free) - self.doc.tree.positions().trash",
        "set(free)",
        OUTLINE,
    ),
    "history tells what was said before the reveal": Fault(
        "reveal", "hidden-stickers", "(gained_seq or 0) if self._positions else 0", "0"
    ),
    "a snapshot forgets what is hidden": Fault(
        "reveal", "replay", "set(parts[name]))", 'set(parts[name] if name != "hidden" else ()))'
    ),
    "all votes of a run are cast under one actor": Fault(
        "votes",
        "unlinkable",
        'if not (subjects := operation.subjects): return "single"',
        'if not (subjects := operation.subjects): return Writing("", None, False)',
    ),
    "a step back opens the ballot": Fault(
        "votes",
        "hidden-stickers",
        "phases.index(self.phase) > phases.index(self.voting_phase)",
        "self.phase != self.voting_phase",
    ),
    "a refused draft shows what it would have withdrawn": Fault(
        "reveal", "rules", "finished - withheld - board.withheld", "finished"
    ),
    "shutting a user out leaves their invite open": Fault(
        "chaos", "rules", "self._close_invites_of(event.user)", "pass"
    ),
    "a voter is credited as an author": Fault(
        "votes",
        "secret-ballot",
        "self._apply_vote(event)",
        "self._apply_vote(event); [actor] = self.actors.credit({entry.dot}); "
        "self.actors.bindings[actor] = self.actors.bindings[actor]._replace(signed=True)",
    ),
    "authors are named though the board hides them": Fault(
        "reveal",
        "secret-ballot",
        "return self.shows_authors and not self.actors",
        "return not self.actors",
    ),
    "a refusal is not rolled back": Fault(
        "default",
        "rollback",
        "self._withdrawn |= ids_in(delta)",
        "self._withdrawn &= ids_in(delta)",
    ),
    "an operation leaves before it is in the outbox": Fault(
        "default",
        "durability",
        '"unsaved" if self._has_file and not self.is_file_failing else "unsent"',
        '"unsent"',
    ),
    "a rejection does not outlive a reload": Fault(
        "faults",
        "durability",
        "self.refused_count + 1, None self._save(entry.dot, entry)",
        "self.refused_count + 1, None; self._save(entry.dot, None)",
    ),
    "nothing is sent again on a new connection": Fault(
        "conflicts", "answers", "self.outbox.rewind()", "pass"
    ),
    "a replay is one entry short": Fault(
        "conflicts", "no-text-lost", "kept.seq > seq,", "kept.seq > seq + 1,"
    ),
    "a snapshot is merged into what a client had": Fault(
        "faults",
        "convergence",
        "self._load_snapshot(deltas,",
        "self._load_snapshot([self.confirmed.value(), *deltas],",
    ),
    "the outbox misses confirmed deltas": Fault(
        "faults",
        "no-text-lost",
        "self._update.confirmed.extend(deltas)",
        "self._update.confirmed[:] = deltas",
    ),
    "another's hidden texts decide between a replay and a snapshot": Fault(
        "reveal",
        "non-interference",
        "for one in self._of(groups))",
        "for one in self._by_group.values())",
    ),
    "a voter's name takes room in the replay buffer": Fault(
        "votes",
        "non-interference",
        "self._replay_buffer.add(update.seq, addressed)",
        "self._replay_buffer.add(update.seq, addressed); "
        "[setattr(kept, '_free_bytes', max(0, "
        "kept._free_bytes - len(self._board.actors.bindings[vote.split(':')[0]].name.encode()))) "
        "for vote in addressed.message.get('delta', [()] * 3)[2] "
        "for kept in filter(None, [self._replay_buffer._by_group.get(ALL)])]",
    ),
    "an editor replaces all that has arrived": Fault(
        "conflicts", "open-editor", "if replacing is not None:", "if False:"
    ),
    "the second to settle a conflict replaces the first's choice": Fault(
        "conflicts", "open-editor", "return written[0], ()", "pass", package="crdt"
    ),
    "undo crosses the reveal": Fault(
        "reveal", "undo", "if step.private and not self._stays_private(step):", "if False:"
    ),
    "undo brings back one wording of a conflict": Fault(
        "conflicts",
        "undo",
        "for id, field, before, _, _ in step.rewrites:",
        "for id, field, before in [(*r[:2], r.before[:1]) for r in step.rewrites]:",
    ),
    "a client does not mark its drafts": Fault(
        "reveal",
        "withdrawn",
        "drafts.marked(message, self.doc, self.outbox, self._is_thrown_away)",
        "message",
    ),
    "a withdrawn wording of a revealed sticker is accepted": Fault(
        "reveal", "withdrawn", '_WITHDRAWN if draft == "withdrawn" else', "_WITHDRAWN if False else"
    ),
    "a reload forgets what was a draft": Fault(
        "reveal",
        "withdrawn",
        "old.dot, old.delta, old.draft,",
        "old.dot, old.delta, False,",
        schema=PLANS,
    ),
    "operations wait for a disk that is full": Fault(
        "faults", "answers", "self.outbox.saving_failed()", "pass"
    ),
    "operations leave unsaved though the disk has room again": Fault(
        "faults", "durability", "self.is_file_failing = False for entry", "for entry"
    ),
}
