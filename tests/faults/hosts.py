"""Mistakes in the host's controls and the secret ballot, for `test_simulator.py`."""

IN_HOSTING = {
    # name: (the profile and the checker that catch it, the module, the sound code, the mistake)
    "a late verdict that refuses lets the operation through": (
        ("host", "rules", "sync.decider"),
        "return verdict.refusal",
        "return None",
    ),
    "what waited for the host comes back in the wrong order": (
        ("host", "answers", "sync.server_core"),
        "extendleft(reversed(peer.parked))",
        "extendleft(peer.parked)",
    ),
    "a message passes those that wait for the host": (
        ("host", "answers", "sync.batch"),
        "(peer.parked or taken).append(waiting)",
        "taken.append(waiting)",
    ),
    "TryLater refuses the operation": (
        ("host", "rules", "sync.hooks"),
        "_plain_refusal(params)) except TryLater:",
        "_plain_refusal(params))\n            except KeyError:",
    ),
    "validate's refusal is ignored": (
        ("host", "validate", "sync.validating"),
        "return refusal",
        "pass",
    ),
    "validate is asked only about the first part": (
        ("host", "validate", "sync.validating"),
        "enumerate(parts)",
        "enumerate(parts[:1])",
    ),
    "validate sees others' hidden entities": (
        ("host", "validate", "sync.validating"),
        "ledger.secrets_of(user)",
        "[*ledger.secrets_of(user), *ledger.hidden]",
    ),
    "validate sees others' secret votes": (
        ("host", "validate", "sync.validating"),
        "ledger.secrets_of(user)",
        "[*ledger.secrets_of(user), *ledger.sealed]",
    ),
    "validate does not see the earlier parts": (
        ("host", "validate", "sync.validating"),
        "engine.join(earlier_parts)",
        "pass",
    ),
    "an archived board takes changes": (
        ("host", "rules", "sync.decider"),
        "if ledger.archived: return ARCHIVED",
        "pass",
    ),
    "forgetting keeps the trash": (
        ("host", "forgetting", "sync.forgetting"),
        "trash = set(filter(engine.is_deleted, engine.entities))",
        "trash = set()",
    ),
    "forgetting loses the refusals": (
        ("host", "answers", "sync.forgetting"),
        "actors.old_answers.setdefault(dot, event.without_message())",
        "pass",
    ),
    "forgetting acknowledges a counter that was skipped": (
        ("host", "answers", "sync.forgetting"),
        "if counter > counters.get(actor, 0) + 1:",
        "if False:",
    ),
    "a rewrite is taken for a lost history": (
        ("host", "forgetting", "sync.audience"),
        "if resume[0] < self._ledger.rewritten_seq:",
        "if False:",
    ),
    "an erasure leaves the user's name": (
        ("host", "forgetting", "sync.erasing"),
        'user=NOBODY, name=""',
        "user=NOBODY",
    ),
    "an erasure leaves the user's texts": (
        ("host", "forgetting", "sync.erasing"),
        "if actor in self._actors or",
        "if",
    ),
    "an erasure leaves what a forgotten log starts with": (
        ("host", "forgetting", "sync.erasing"),
        "self._snapshot(event.snapshot)",
        "event.snapshot",
    ),
    "an erasure leaves what a refusal quotes": (
        ("host", "forgetting", "sync.erasing"),
        "event._replace(refusal=event.without_message())",
        "event",
    ),
    "an erasure blanks other users' texts": (
        ("host", "no-text-lost", "sync.erasing"),
        "if actor in self._actors or",
        "if True or",
    ),
    "an erasure changes the answer to what named the user": (
        ("host", "answers", "sync.erasing"),
        "altered.append(entry.dot)",
        "pass",
    ),
    "a rewrite that stalled undoes an erasure": (
        ("host", "forgetting", "sync.erasing"),
        "new._replace(seq=record.seq)",
        "new._replace(seq=record.seq, hash=record.hash if isinstance(event, Base) else new.hash)",
    ),
    "undo brings back what was forgotten": (
        ("host", "forgetting", "sync.client_core"),
        "self._steps.clear()",
        "pass",
    ),
    "a late ack leaves what was forgotten on the board": (
        ("host", "forgetting", "sync.local"),
        "if dot in self._doubted:",
        "if False:",
    ),
    "a secret vote is sent to all": (
        ("votes", "hidden-stickers", "sync.checks"),
        "accepted._replace(hidden=sealed)",
        "accepted",
    ),
    "a snapshot holds the secret votes": (
        ("votes", "hidden-stickers", "sync.board"),
        "(self.hidden | self.sealed) - self._index().of(user), Engine()",
        "self.hidden - self._index().of(user), Engine()",
    ),
    "a reset tells all of the secret votes": (
        ("votes", "hidden-stickers", "sync.decider"),
        "vote in self.board.sealed",
        "False",
    ),
    "a ballot's total depends on what the votes are for": (
        ("votes", "non-interference", "sync.notices"),
        '{"type": "ballot",',
        '{"type": "ballot", "for": len(set(ledger.engine.votes.values())),',
    ),
    "a ballot is never opened": (
        ("votes", "convergence", "sync.board"),
        "if self.sealed and not self.seals_votes:",
        "if False:",
    ),
    "what a user shares is not passed on": (
        ("host", "convergence", "sync.presence"),
        "if peer.data is not None:",
        "if False:",
    ),
}
