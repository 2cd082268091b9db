"""Rewrites a log that ends in `Forget`: without its history, or without one user.

The last record keeps its hash, so a client that had come that far can go on.
"""

from collections import defaultdict
from collections.abc import Sequence

from ...crdt.doc import Doc
from ...crdt.dots import Id, split_dot
from ...crdt.fugue.value import is_text
from ...crdt.schema.parts import DELETED
from ...crdt.state import State
from ...pacing import paced
from ...protocol.settings import Model
from ..policy.identity import NOBODY
from ..policy.visibility import targets_of
from .authorship import Authorship
from .board_state import BoardState
from .entries import (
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
from .erasure import Eraser
from .files import without_history
from .removed_text import without_removed_text
from .snapshot import encode_snapshot, replay


def rewritten(log: Sequence[Record]) -> list[Record]:
    """The records that replace a whole log."""
    board = replay(log)
    assert board.forgetting
    proofs = board.proofs_of(r.head for r in paced(log) if r.seq > board.rewritten_seq)
    if (user := board.forgetting.user) is not None:
        records = Eraser(board, user, log, proofs).rewritten()
    else:
        board.note_rewrite(proofs)
        records = [to_record(_base(board, log), START)]
    summary = board.summary()
    return [
        *records[:-1],
        records[-1]._replace(seq=log[-1].seq, hash=log[-1].hash, summary=summary),
    ]


def _base(board: BoardState, log: Sequence[Record]) -> Entry:
    actors, last_operation_seq, last_command_seq = board.actors, 0, 0
    counters, gaps = dict(actors.forgotten_counters), defaultdict[str, list[tuple[int, int]]](list)
    for record in paced(log):
        at_ms, _, _, dot, event, _ = to_entry(record)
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
    authorship = Authorship(board).read(paced(log))
    _empty_the_trash(board)
    lamport, board.doc = board.doc.lamport, Doc(without_removed_text(board.doc.state), board.schema)
    board.doc.lamport = lamport
    board.origins = authorship.origins_in(board.doc.state)
    board.uploads = without_history(board.uploads, board.doc, at_ms)
    board.audiences.forget_history(board.doc)
    board.history_index, board.first_seq = {}, board.head.seq
    base = Base(encode_snapshot(board), last_operation_seq, last_command_seq)
    return Entry(at_ms, NOBODY, "", "", base)


def _counters_taken(event: Event) -> int:
    """A splice takes a counter for each character. These counters must not count as a gap."""
    fields = event.delta.fields if isinstance(event, Accepted) else {}
    texts = [text for name in filter(is_text, fields) for text in fields[name].values()]
    return sum(run[2] for text in texts for run in text[0]) or 1


def _empty_the_trash(board: BoardState) -> None:
    """Votes for what is in the trash return to their voters."""
    doc = board.doc
    trash = set(filter(doc.tree.in_trash, doc.entities))
    husks = [_husk(doc, id) for id in _holding_others_back(board, trash)]
    board.drop([*trash, *(vote for vote, target in doc.votes.items() if target in trash)])
    for husk in husks:
        doc.join(husk)
        board.hidden.update(husk.entities)


def _husk(doc: Doc, id: Id) -> State:
    """An entity with only the fields that keep it in the trash."""
    kept = (DELETED,) if doc.is_deleted(id) else doc.schema.kinds[doc.entities[id][0]].cascading
    whole = doc.part([id])
    return whole._replace(
        fields={name: whole.fields[name] for name in kept if name in whole.fields}
    )


def _holding_others_back(board: BoardState, trash: set[Id]) -> set[Id]:
    """The hidden entities in the trash that other hidden entities refer to, directly or not.

    Each is kept, with no content, because the entities that refer to it must stay hidden.
    """
    doc, unreached = board.doc, trash & board.hidden
    referred = [target for id in board.hidden - trash for target in targets_of(doc, id)]
    for id in referred:  # The list grows meanwhile.
        if id in unreached:
            unreached.remove(id)
            referred += targets_of(Doc(_husk(doc, id), doc.schema), id)
    return (trash & board.hidden) - unreached
