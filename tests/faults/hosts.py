"""Mistakes in the host's controls and the secret ballot, for `test_simulator.py`."""

from tests.faults.fault import Fault

IN_HOSTING = {
    "a late refusal of authorize lets the operation through": Fault(
        "host", "rules", "return result.refusal", "return None"
    ),
    "what waited for the host comes back in the wrong order": Fault(
        "host", "answers", "for received in reversed(messages):", "for received in messages:"
    ),
    "a message passes those that wait for the host": Fault(
        "host", "answers", "if session in self.unauthorized:", "if False:"
    ),
    "TryLater refuses the operation": Fault(
        "host",
        "rules",
        "_plain_refusal(params)) except TryLater:",
        "_plain_refusal(params))\n            except KeyError:",
    ),
    "validate's refusal is ignored": Fault(
        "host", "validate", 'return self._refusal("validate", params, error)', "return None"
    ),
    "validate is asked only about the first part": Fault(
        "host", "validate", "enumerate(parts)", "enumerate(parts[:1])"
    ),
    "validate sees others' hidden entities": Fault(
        "host",
        "validate",
        "doc.join(self.part(own))",
        "doc.join(self.part([*own, *self.hidden]))",
    ),
    "validate sees others' secret votes": Fault(
        "host",
        "validate",
        "doc.join(self.part(own))",
        "doc.join(self.part([*own, *self.sealed]))",
    ),
    "validate does not see the earlier parts": Fault(
        "host", "validate", "doc.join(earlier_parts)", "pass"
    ),
    "an archived board takes changes": Fault(
        "host", "rules", "if board.archived: return ARCHIVED", "pass"
    ),
    "forgetting keeps the trash": Fault(
        "host", "forgetting", "set(filter(doc.tree.in_trash, doc.entities))", "set()"
    ),
    "forgetting loses the refusals": Fault(
        "host", "answers", "actors.old_answers.setdefault(dot, event.without_message())", "pass"
    ),
    "forgetting acknowledges a counter that was skipped": Fault(
        "host", "answers", "if counter > counters.get(actor, 0) + 1:", "if False:"
    ),
    "a rewrite is taken for a lost history": Fault(
        "host", "forgetting", "if resume[0] < self._board.rewritten_seq:", "if False:"
    ),
    "an erasure leaves the user's name": Fault(
        "host", "forgetting", 'user=NOBODY, name="", invite=""', 'user=NOBODY, invite=""'
    ),
    "an erasure leaves the user's texts": Fault(
        "host", "erasure", "return bool(words) and author in self._actors", "return False"
    ),
    "an erasure leaves what a forgotten log starts with": Fault(
        "host", "forgetting", "self._snapshot(event.snapshot)", "event.snapshot"
    ),
    "an erasure leaves what a refusal quotes": Fault(
        "host", "forgetting", "event._replace(refusal=event.without_message())", "event"
    ),
    "an erasure blanks other users' texts": Fault(
        "host", "erasure", "return bool(words) and author in self._actors", "return bool(words)"
    ),
    "an erasure changes the answer to what named the user": Fault(
        "host", "answers", "altered.append(entry.dot)", "pass"
    ),
    "a rewrite that stalled undoes an erasure": Fault(
        "host",
        "forgetting",
        "new._replace(seq=record.seq)",
        "new._replace(seq=record.seq, hash=record.hash if isinstance(event, Base) else new.hash)",
    ),
    "undo brings back what was forgotten": Fault(
        "host", "forgetting", 'if welcome.get("forgotten"):', "if False:"
    ),
    "a late ack leaves what was forgotten on the board": Fault(
        "host", "forgetting", "if entry.predates_snapshot or unread:", "if False:"
    ),
    "a secret vote is sent to all": Fault(
        "votes", "hidden-stickers", "event._replace(hidden=sealed)", "event"
    ),
    "a snapshot holds the secret votes": Fault(
        "votes",
        "hidden-stickers",
        "chain(self.hidden, self.sealed, self.audiences.now)",
        "chain(self.hidden, self.audiences.now)",
    ),
    "a reset tells all of the secret votes": Fault(
        "votes",
        "hidden-stickers",
        "self._log_own(Accepted(unvote, hidden=board.is_hidden(vote)))",
        "board.sealed = board.sealed - {vote}; self._log_own(Accepted(unvote))",
    ),
    "a ballot's total depends on what the votes are for": Fault(
        "votes",
        "non-interference",
        '"voters": voters}',
        '"voters": voters, "for": len(set(board.doc.votes.values()))}',
    ),
    "a ballot is never opened": Fault(
        "votes", "convergence", "if self.sealed and self._is_ballot_over():", "if False:"
    ),
    "what a user shares is not passed on": Fault(
        "host", "convergence", "if session.data is not None:", "if False:"
    ),
}
