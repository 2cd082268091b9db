"""Every kind of step that a trace can hold, by name."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ..crdt import ops
from ..crdt.ops._recognize import recognize
from ..crdt.replica import Change
from ..protocol.commands import Grant
from ..sync.events import OutboxFull
from . import faults
from .actions import ACTIONS, COMMANDS, Hand, NothingToActOn
from .device import Device
from .forgeries import FORGERIES, Forger
from .process import Process
from .trace import Dice, Step
from .world import ALL, World

_BURSTS = (ALL, ALL, 1, 2)


def _hand(world: World, device: Device, dice: Dice) -> Hand:
    """An application gets its board only once the first snapshot has come."""
    if device.core.standing.resume is None:
        raise NothingToActOn
    return Hand(device.user, device.core, world.props, dice)


def _operate(action: type, world: World, device: Device, dice: Dice) -> None:
    params = ACTIONS[action](_hand(world, device, dice))
    world.made(device, device.core.do(params), params)


def _command(action: type, world: World, device: Device, dice: Dice) -> None:
    command = COMMANDS[action](_hand(world, device, dice))
    dot = device.core.command(command)
    world.note(device.name, "op", f"{dot} {command!r}")


def _forge(forgery: Callable[[Forger], None], world: World, device: Device, dice: Dice) -> None:
    if device.link and not device.link.cut:
        forgery(Forger(world, device.link, _hand(world, device, dice)))
        world.note(device.name, "fault", f"forges: {forgery.__name__.replace('_', ' ')}")


def _take_back(way: str, world: World, device: Device, dice: Dice) -> None:
    core = device.core
    earlier = len(core.local.pending)
    if core.undo() if way == "undo" else core.redo():
        world.count[way] += 1
        made = list(core.local.pending.items())[earlier:]
        for dot, delta in made:
            world.made(device, Change(dot, delta), recognize(delta).params)
        world.count["ops"] -= len(made) - 1  # bringing several variants back counts as one


def paste(world: World, device: Device, dice: Dice) -> None:
    """A few of these overflow a frame, a snapshot's page and the tail that a server keeps."""
    hand = _hand(world, device, dice)
    params = ops.CreateSticker(hand.text() + "🙂" * 19_000, hand.place())
    world.made(device, device.core.do(params), params)


def readmit(world: World, device: Device, dice: Dice) -> None:
    for user in world.props.users:
        if world.board.role(user) in (None, "viewer"):
            device.core.command(Grant(user=user, role="participant"))


def dismiss(world: World, device: Device, dice: Dice) -> None:
    device.dismiss_all()


def edit(world: World, device: Device, dice: Dice) -> None:
    id = None if dice.one_in(4) else _hand(world, device, dice).entity("sticker")
    device.core.set_editing(id)


def sync(world: World, device: Device, dice: Dice) -> None:
    device.core.ask("sync")


def read_history(world: World, device: Device, dice: Dice) -> None:
    """Also of a sticker that this user may not see."""
    if (ids := world.props.ids["sticker", None]) and dice.one_in(2):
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
    """The client notices that its connection is gone, if it is."""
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


CLIENT_STEPS: dict[str, Callable[[World, Device, Dice], None]] = {
    **{action.__name__: partial(_operate, action) for action in ACTIONS},
    **{command.__name__: partial(_command, command) for command in COMMANDS},
    **{forgery.__name__: partial(_forge, forgery) for forgery in FORGERIES},
    **{way: partial(_take_back, way) for way in ("undo", "redo")},
    **{step.__name__: step for step in (paste, readmit, dismiss, edit, sync, read_history)},
    **{step.__name__: step for step in (save, send, deliver, receive, exchange, connect)},
    **{step.__name__: step for step in (faults.cut, faults.lose_ack, faults.reload)},
    **{step.__name__: step for step in (faults.swap_outbox, faults.compact_outbox)},
}
SERVER_STEPS: dict[str, Callable[[World, Process, Dice], None]] = {
    **{step.__name__: step for step in (work, poll, notice)},
    **{step.__name__: step for step in (faults.crash, faults.fail_commit)},
    **{step.__name__: step for step in (faults.snapshot, faults.restore)},
}


def take_step(world: World, step: Step) -> None:
    kind, who, pick = step
    if kind in SERVER_STEPS:
        SERVER_STEPS[kind](world, world.servers[who % len(world.servers)], Dice(pick))
    else:
        with suppress(NothingToActOn, OutboxFull):
            CLIENT_STEPS[kind](world, world.devices[who % len(world.devices)], Dice(pick))
