"""Rewrites a log that ends in `Forget`: without its history, or without one user.

The last record keeps its hash, so a client that had come that far can go on.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..crdt.dots import Id, split_dot
from ..crdt.fugue.value import is_text
from ..crdt.state import only
from ..pacing import paced
from ..protocol.settings import Model
from ..schema.parts import DELETED
from .erasing import Eraser
from .identity import NOBODY
from .ledger import Ledger
from .log import (
    START,
    Accepted,
    Base,
    Entry,
    Event,
    LoggedRefusal,
    Record,
    Spacer,
    to_entry,
    to_record,
)
from .secrecy import targets_of
from .snapshot import encode_snapshot, replay


def rewritten(log: Sequence[Record]) -> list[Record]:
    """The records that replace a whole log."""
    ledger = replay(log)
    assert ledger.forgetting
    if (user := ledger.forgetting.user) is not None:
        records = Eraser(ledger, user).rewritten(log)
    else:
        records = [to_record(_base(ledger, log), START)]
    summary = ledger.summary()
    return [
        *records[:-1],
        records[-1]._replace(seq=log[-1].seq, hash=log[-1].hash, summary=summary),
    ]


def _base(ledger: Ledger, log: Iterable[Record]) -> Entry:
    actors, last_operation_seq, last_command_seq = ledger.actors, 0, 0
    counters, gaps = dict(actors.forgotten_counters), defaultdict[str, list[tuple[int, int]]](list)
    for record in paced(log):
        at_ms, _, _, dot, event = to_entry(record)
        if dot and not isinstance(event, Spacer):
            actor, counter = split_dot(dot)
            if counter > counters.get(actor, 0) + 1:
                gaps[actor].append((counters.get(actor, 0) + 1, counter - 1))
            counters[actor] = counter + _counters_taken(event) - 1
        if isinstance(event, Base):
            _, last_operation_seq, last_command_seq = event
        elif isinstance(event, Accepted):
            last_operation_seq = record.seq
        elif isinstance(event, Model):
            last_command_seq = record.seq
        elif isinstance(event, LoggedRefusal):
            actors.old_answers.setdefault(dot, event.without_message())
    for actor, stretches in gaps.items():
        actors.forgotten_gaps[actor] = (*actors.forgotten_gaps.get(actor, ()), *stretches)
    actors.forgotten_counters = {actor: held.counter for actor, held in actors.bindings.items()}
    _empty_the_trash(ledger)
    ledger.trails, ledger.first_seq = {}, ledger.head.seq
    base = Base(encode_snapshot(ledger), last_operation_seq, last_command_seq)
    return Entry(at_ms, NOBODY, "", "", base)


def _counters_taken(event: Event) -> int:
    """A splice takes a counter for each character. These counters must not count as a gap."""
    fields = event.delta.fields if isinstance(event, Accepted) else {}
    texts = [text for name in filter(is_text, fields) for text in fields[name].values()]
    return sum(run[2] for text in texts for run in text[0]) or 1


def _empty_the_trash(ledger: Ledger) -> None:
    """Votes for what is in the trash return to their voters."""
    engine = ledger.engine
    trash = set(filter(engine.is_deleted, engine.entities))
    husks = only(engine.state, _holding_others_back(ledger, trash))
    ledger.drop([*trash, *(vote for vote, target in engine.votes.items() if target in trash)])
    if husks.entities:
        engine.join(husks._replace(fields={DELETED: husks.fields[DELETED]}))
        ledger.hidden.update(husks.entities)


def _holding_others_back(ledger: Ledger, trash: set[Id]) -> set[Id]:
    """The hidden entities in the trash that other hidden entities refer to.

    Each is kept, with no content, because the entities that refer to it must stay hidden.
    """
    referred = (targets_of(ledger.engine, id) for id in ledger.hidden - trash)
    return trash & ledger.hidden & set[Id]().union(*referred)
