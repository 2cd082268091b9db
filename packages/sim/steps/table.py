"""Every kind of step that a trace can hold, by name."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from ...sync.client.outbox import OutboxFull
from ..generators.commands import COMMANDS
from ..generators.operations import OPERATIONS
from ..generators.values import NothingToActOn
from ..nodes.device import Device
from ..nodes.server import Server
from ..trace import Dice, Step
from ..world import World
from . import faults, host, traffic, user
from .misbehaving import MISBEHAVIOURS, misbehave, probe_replay_buffer

Take = TypeVar("Take", bound=Callable[..., None])


def _by_name(*steps: Take) -> dict[str, Take]:
    return {step.__name__: step for step in steps}


CLIENT_STEPS: dict[str, Callable[[World, Device, Dice], None]] = {
    **{operation.__name__: partial(user.operate, operation) for operation in OPERATIONS},
    **{command.__name__: partial(user.give_command, command) for command in COMMANDS},
    **{misbehaviour.__name__: partial(misbehave, misbehaviour) for misbehaviour in MISBEHAVIOURS},
    "undo": partial(user.take_back, "undo"),
    "redo": partial(user.take_back, "redo"),
    **_by_name(user.paste, user.fill_replay_buffer, user.move_caret),
    **_by_name(user.open_editor, user.save_editor, user.type_and_undo),
    **_by_name(user.change_access, user.transact, user.fail_transaction, user.group_for_undo),
    **_by_name(user.readmit, user.dismiss, user.set_editing, user.share),
    **_by_name(user.sync, user.read_history, probe_replay_buffer),
    **_by_name(traffic.save, traffic.send, traffic.deliver, traffic.receive),
    **_by_name(traffic.exchange, traffic.connect),
    **_by_name(faults.cut, faults.lose_ack, faults.fail_disk, faults.mend_disk),
    **_by_name(faults.reload, faults.swap_outbox, faults.compact_outbox),
}
SERVER_STEPS: dict[str, Callable[[World, Server, Dice], None]] = {
    **_by_name(traffic.work, traffic.poll, traffic.notice),
    **_by_name(faults.crash, faults.fail_commit, faults.snapshot, faults.restore),
    **_by_name(host.authorize, host.fail_hook, host.mend_hook),
    **_by_name(host.upgrade, host.migrate, host.change_role, host.archive, host.unarchive),
    **_by_name(host.forget_history, host.erase_user, host.late_rewrite),
}


def take_step(world: World, step: Step) -> None:
    kind, who, pick = step
    if kind in SERVER_STEPS:
        SERVER_STEPS[kind](world, world.servers[who % len(world.servers)], Dice(pick))
    else:
        with suppress(NothingToActOn, OutboxFull):
            take = CLIENT_STEPS.get(kind) or partial(user.operate_custom, kind)
            take(world, world.devices[who % len(world.devices)], Dice(pick))
