"""One mistake for each checker. Each takes the sound function that it wraps, and its arguments."""

from dataclasses import replace
from typing import NamedTuple

from dotboard.crdt import ops
from dotboard.schema import KANBAN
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


def every_request_is_granted(check, transaction, event):
    return True


def every_delta_goes_to_everybody(addressed_delta, *arguments):
    return addressed_delta(*arguments)._replace(only=None)


def one_actor_does_everything(purpose_of, params):
    return "write"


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
    "rules": Fault("Policy.check", the_result_is_dropped),
    "validate": Fault("Hooks.validate", the_result_is_dropped, "host"),
    "parts": Fault("to_records", the_parts_share_a_sequence_number),
    "upgrades": Fault("Transaction._changes_the_board", every_request_is_granted, "faults", KANBAN),
    "forgetting": Fault("_empty_the_trash", nothing_is_done, "host"),
    "hidden-stickers": Fault("addressed_delta", every_delta_goes_to_everybody, "reveal"),
    "secret-ballot": Fault("purpose_of", one_actor_does_everything, "votes"),
    "withdrawn": Fault("marked", drafts_are_not_marked, "reveal"),
    "non-interference": Fault("Room.step", the_clock_depends_on_hidden_texts, "reveal", None, 2),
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


def fault_for(checker):
    """A context in which the real code has the mistake that this checker must catch."""
    return wrapped("dotboard.sync", *FAULTS[checker][:2])
