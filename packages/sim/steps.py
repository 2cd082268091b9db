"""Every kind of step that a trace can hold, by name."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from ..protocol.commands import Grant
from ..sync.client.events import OutboxFull
from . import editing, faults, governing
from .actions import ACTIONS
from .commanding import COMMANDS
from .device import Device
from .editing import hand_of
from .forgeries import FORGERIES, Forger, probe_tail
from .hand import NothingToActOn
from .process import Process
from .trace import Dice, Step
from .upgrades import upgrade
from .world import ALL, World

_BURSTS = (ALL, ALL, 1, 2)
_SHARED = (None, True, '"<b>\\\n', "🙂" * 200)

Take = TypeVar("Take", bound=Callable[..., None])


def _command(action: type, world: World, device: Device, dice: Dice) -> None:
    command = COMMANDS[action](hand_of(world, device, dice))
    dot = device.core.command(command)
    world.note(device.name, "op", f"{dot} {command!r}")


def _forge(forgery: Callable[[Forger], None], world: World, device: Device, dice: Dice) -> None:
    if device.link and not device.link.cut:
        forgery(Forger(world, device.link, hand_of(world, device, dice.stretched())))
        world.note(device.name, "fault", f"forges: {forgery.__name__.replace('_', ' ')}")


def readmit(world: World, device: Device, dice: Dice) -> None:
    for user in world.props.users:
        if world.board.role(user) in (None, "viewer"):
            device.core.command(Grant(user=user, role="participant"))


def dismiss(world: World, device: Device, dice: Dice) -> None:
    device.dismiss_all()


def edit(world: World, device: Device, dice: Dice) -> None:
    hand = hand_of(world, device, dice)
    device.core.set_editing(None if dice.one_in(4) else hand.entity(*hand.schema.kinds))


def share(world: World, device: Device, dice: Dice) -> None:
    device.shared = None if dice.one_in(4) else {"shared": [world.step, dice.choose(_SHARED)]}
    device.core.set_presence(device.shared)


def sync(world: World, device: Device, dice: Dice) -> None:
    device.core.ask("sync")


def read_history(world: World, device: Device, dice: Dice) -> None:
    """Ask for an earlier board, or for the history of an entity, even a hidden one."""
    if (ids := world.props.ids[None, None]) and dice.one_in(2):
        device.core.ask("history", entity=dice.choose(ids))
    else:
        device.core.ask("state_at", seq=len(world.board.log) - dice.below(len(world.board.log)))


def save(world: World, device: Device, dice: Dice) -> None:
    device.finish_write()
    device.write()


def send(world: World, device: Device, dice: Dice) -> None:
    if not dice.one_in(4):
        device.save()
    world.send(device)


def deliver(world: World, device: Device, dice: Dice) -> None:
    if link := device.link:
        world.servers[link.server].take(link, dice.choose(_BURSTS))


def receive(world: World, device: Device, dice: Dice) -> None:
    world.receive(device, dice.choose(_BURSTS))


def exchange(world: World, device: Device, dice: Dice) -> None:
    world.exchange(device)


def connect(world: World, device: Device, dice: Dice) -> None:
    """If the client's connection is gone, the client notices and opens another."""
    if device.link is None or device.link.cut:
        world.connect(device, dice.below(2))


def work(world: World, server: Process, dice: Dice) -> None:
    for _ in range(dice.choose((6, 3, 1, 1))):
        server.move()


def poll(world: World, server: Process, dice: Dice) -> None:
    if server.core:
        server.core.poke()
        server.announce_presence()


def notice(world: World, server: Process, dice: Dice) -> None:
    """The server notices that a connection is gone, perhaps long after its client came back."""
    if gone := [link for link in server.links if link.cut]:
        link = dice.choose(gone)
        world.count["late_frame"] += bool(link.up)
        server.drop(link)


def _by_name(*steps: Take) -> dict[str, Take]:
    return {step.__name__: step for step in steps}


CLIENT_STEPS: dict[str, Callable[[World, Device, Dice], None]] = {
    **{action.__name__: partial(editing.operate, action) for action in ACTIONS},
    **{command.__name__: partial(_command, command) for command in COMMANDS},
    **{forgery.__name__: partial(_forge, forgery) for forgery in FORGERIES},
    "undo": partial(editing.take_back, "undo"),
    "redo": partial(editing.take_back, "redo"),
    **_by_name(editing.paste, editing.fill_tail, editing.move_caret),
    **_by_name(editing.open_editor, editing.save_editor),
    **_by_name(readmit, dismiss, edit, share, sync, read_history, probe_tail),
    **_by_name(save, send, deliver, receive, exchange, connect),
    **_by_name(faults.cut, faults.lose_ack, faults.fail_disk, faults.mend_disk),
    **_by_name(faults.reload, faults.swap_outbox, faults.compact_outbox),
}
SERVER_STEPS: dict[str, Callable[[World, Process, Dice], None]] = {
    **_by_name(work, poll, notice, upgrade),
    **_by_name(faults.crash, faults.fail_commit, faults.snapshot, faults.restore),
    **_by_name(*governing.STEPS),
}


def take_step(world: World, step: Step) -> None:
    kind, who, pick = step
    if kind in SERVER_STEPS:
        SERVER_STEPS[kind](world, world.servers[who % len(world.servers)], Dice(pick))
    else:
        with suppress(NothingToActOn, OutboxFull):
            take = CLIENT_STEPS.get(kind) or partial(editing.operate_own, kind)
            take(world, world.devices[who % len(world.devices)], Dice(pick))
