"""Mistakes for each checker. Each takes the sound function that it wraps, and its arguments."""

from dataclasses import replace
from typing import NamedTuple

from dotboard.crdt import ops
from dotboard.schema import KANBAN
from dotboard.sync.client.actor_ids import Writing
from dotboard.sync.room.updates import Addressed
from examples.planner.schema import PLANNER
from examples.planning_poker import POKER
from tests.planting import wrapped


def a_commit_that_lost_the_race_counts_as_done(finish, room, result, *rest):
    finish(room, True if result is False else result, *rest)


def the_result_is_dropped(function, *arguments):
    function(*arguments)


def nothing_is_done(function, *arguments):
    pass


def the_parts_share_a_sequence_number(to_records, entry, after):
    if hasattr(entry.event, "parts"):
        entry = entry._replace(event=entry.event._replace(parts=1))
    return to_records(entry, after)


def every_request_is_granted(check, board, upgrade):
    return upgrade.schema


def a_dropped_write_is_not_given_back(translated, *arguments):
    return translated(*arguments)._replace(left_over=None)


def late_work_keeps_its_old_names(translated, delta, translation, *arguments):
    """It does so only if the new type has those names too, so that the server takes the work."""
    as_it_is = translated(delta, type(translation)(), *arguments)
    return translated(delta, translation, *arguments) if as_it_is.left_over else as_it_is


def every_delta_goes_to_everybody(addressed_deltas, *arguments):
    return [Addressed(message) for message, _ in addressed_deltas(*arguments)]


def everybody_is_told_of_a_new_actor(update_for, *arguments):
    update = update_for(*arguments)
    messages = [Addressed(m[0]) if m[0]["type"] == "actor" else m for m in update.messages]
    return update._replace(messages=messages)


def one_actor_does_all_anonymous_work(purpose, *arguments):
    found = purpose(*arguments)
    return Writing("", None, False) if found == "single" else found


def one_clock_stamps_everything(lamport_for, operation, doc, is_hidden, public):
    return lamport_for(operation, doc, is_hidden, doc.lamport)


def hidden_work_raises_the_public_clock(public_clock, client):
    return client.doc.lamport


def the_answer_is_no(function, *arguments):
    return False


def all_words_are_the_erased_users(is_the_users, eraser, id, key, entry):
    return isinstance(entry[3], str)


def words_are_their_last_writers(author_of, authorship, id, field, actor, counter):
    return actor


def an_undo_spares_what_another_has_removed(undoing, typed, text):
    showing = tuple(ids for ids in typed.inserted if text.standing(*ids[:3]) == ids[2])
    return undoing(typed._replace(inserted=showing), text)


def drafts_are_not_marked(marked, message, *rest):
    return message


def the_clock_depends_on_hidden_texts(step, room, now_ms, *rest):
    return step(room, now_ms + len(repr(room.board.doc.state)), *rest)


def operations_do_not_wait_for_the_disk(outgoing, client):
    client.saving_failed(OSError())
    return outgoing(client)


def the_first_item_is_left_out(function, *arguments):
    return function(*arguments)[1:]


def an_editor_replaces_all_that_has_arrived(do, client, params, argument, replacing):
    return do(client, params, argument)


def a_splice_removes_one_character_too_few(do, client, params, argument, replacing):
    if isinstance(params, ops.Splice) and params.remove > 1:
        params = replace(params, remove=params.remove - 1)
    return do(client, params, argument, replacing=replacing)


def a_caret_is_always_at_the_start(set_caret, client, start):
    set_caret(client, start and start._replace(after=None))


def only_the_first_write_is_undone(step_of, operation, *rest):
    return step_of(operation._replace(writes=operation.writes[:1]), *rest)


def a_refused_delta_stays(withdraw, client, delta):
    return set()


def a_snapshot_forgets_what_is_hidden(decode_snapshot, *arguments):
    board = decode_snapshot(*arguments)
    board.hidden.clear()
    return board


def the_log_is_read_again_and_again(finish, room, *arguments):
    finish(room, *arguments)
    room.poke()


def the_operations_are_decided_one_by_one(gather, session, received):
    return received


def nothing_is_dropped(drop, client, ids):
    return set()


def the_outbox_file_keeps_what_was_dropped(save_confirmed, outbox, deltas, whole=False):
    save_confirmed(outbox, deltas, whole and bool(deltas))


def nothing_is_gained(gained_by, handover, reader):
    return []


def the_answer_is_yes(function, *arguments):
    return True


def it_raises(function, *arguments, **named):
    raise KeyError("planted")


class Fault(NamedTuple):
    function: str
    mistake: object
    profile: str = "default"
    schema: object = None
    first_seed: int = 0
    """A seed that catches the mistake. It is tried first, which only saves time."""


FAULTS = {
    "answers": Fault("Room.finish", a_commit_that_lost_the_race_counts_as_done, "faults"),
    "atomicity": Fault("Session.gather", the_operations_are_decided_one_by_one, "transactions"),
    "rules": Fault("Policy.check", the_result_is_dropped),
    "rules: conditions": Fault("Rules._holds", the_answer_is_yes, schema=POKER),
    "rules: can": Fault("Client.check", the_result_is_dropped, schema=POKER),
    "validate": Fault("Hooks.validate", the_result_is_dropped, "host"),
    "parts": Fault("to_records", the_parts_share_a_sequence_number),
    "upgrades": Fault("checked_upgrade", every_request_is_granted, "faults", KANBAN),
    "translation": Fault("translated", a_dropped_write_is_not_given_back, "upgrades"),
    "translation: names": Fault("translated", late_work_keeps_its_old_names, "upgrades"),
    "forgetting": Fault("_empty_the_trash", nothing_is_done, "host"),
    "hidden-stickers": Fault("addressed_deltas", every_delta_goes_to_everybody, "reveal"),
    "hidden-stickers: rules": Fault(
        "addressed_deltas", every_delta_goes_to_everybody, schema=POKER
    ),
    "read-rules": Fault("Client._drop", nothing_is_dropped, "default", PLANNER, 1),
    "read-rules: gains": Fault("Handover._gained_by", nothing_is_gained, schema=POKER),
    "read-rules: outbox": Fault(
        "Outbox.save_confirmed", the_outbox_file_keeps_what_was_dropped, "default", PLANNER, 1
    ),
    "secret-ballot": Fault("update_for", everybody_is_told_of_a_new_actor, "votes"),
    "unlinkable": Fault("Client._purpose", one_actor_does_all_anonymous_work, "votes"),
    "unlinkable: drafts": Fault("lamport_for", one_clock_stamps_everything, "reveal"),
    "unlinkable: stamps": Fault("Client._public_clock", hidden_work_raises_the_public_clock),
    "naming": Fault("Actors.is_anonymous", the_answer_is_no, "reveal"),
    "erasure": Fault("Eraser._is_the_users", all_words_are_the_erased_users, "host"),
    "erasure: undone": Fault("Authorship.author_of", words_are_their_last_writers, "host"),
    "undo-all": Fault("undoing", an_undo_spares_what_another_has_removed, "typing"),
    "recovery": Fault("lost_operations", the_first_item_is_left_out, "faults"),
    "withdrawn": Fault("marked", drafts_are_not_marked, "reveal"),
    "non-interference": Fault("Room.step", the_clock_depends_on_hidden_texts, "reveal", None, 2),
    "non-interference: rules": Fault(
        "Room.step", the_clock_depends_on_hidden_texts, "faults", POKER
    ),
    "durability": Fault("Client.outgoing", operations_do_not_wait_for_the_disk),
    "no-text-lost": Fault("ReplayBuffer.after", the_first_item_is_left_out, "conflicts"),
    "open-editor": Fault("Client.do", an_editor_replaces_all_that_has_arrived, "conflicts"),
    "characters": Fault("Client.do", a_splice_removes_one_character_too_few, "typing"),
    "carets": Fault("Client.set_caret", a_caret_is_always_at_the_start, "typing"),
    "undo": Fault("step_of", only_the_first_write_is_undone, "conflicts", KANBAN),
    "rollback": Fault("Client._withdraw", a_refused_delta_stays),
    "convergence": Fault("Client.set_presence", nothing_is_done, "host"),
    "replay": Fault("decode_snapshot", a_snapshot_forgets_what_is_hidden, "reveal"),
    "liveness": Fault("Room.finish", the_log_is_read_again_and_again),
    "exception": Fault("Client.do", it_raises),
}
"""The mistakes, by the checker that must catch each. A colon tells several for one apart."""


def fault_for(checker):
    """A context in which the real code has the mistake that this checker must catch."""
    return wrapped("dotboard.sync", *FAULTS[checker][:2])
