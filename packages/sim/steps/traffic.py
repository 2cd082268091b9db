"""The steps that move work along: a save, a send, a delivery, a turn of a server."""

from ..nodes.device import Device
from ..nodes.server import Server
from ..trace import Dice
from ..world import ALL, World

_BURSTS = (ALL, ALL, 1, 2)


def save(world: World, device: Device, dice: Dice) -> None:
    device.finish_write()
    device.write()


def send(world: World, device: Device, dice: Dice) -> None:
    if not dice.one_in(4):
        device.save()
    world.send(device)


def deliver(world: World, device: Device, dice: Dice) -> None:
    if connection := device.connection:
        world.servers[connection.server].take(connection, dice.choose(_BURSTS))


def receive(world: World, device: Device, dice: Dice) -> None:
    world.receive(device, dice.choose(_BURSTS))


def exchange(world: World, device: Device, dice: Dice) -> None:
    world.exchange(device)


def connect(world: World, device: Device, dice: Dice) -> None:
    """If the client's connection is gone, the client notices and opens another."""
    if device.connection is None or device.connection.cut:
        world.connect(device, dice.below(2))


def work(world: World, server: Server, dice: Dice) -> None:
    for _ in range(dice.choose((6, 3, 1, 1))):
        server.move()


def poll(world: World, server: Server, dice: Dice) -> None:
    if server.room:
        server.room.poke()
        server.announce_presence()


def notice(world: World, server: Server, dice: Dice) -> None:
    """The server notices that a connection is gone, perhaps long after its client came back."""
    if gone := [connection for connection in server.connections if connection.cut]:
        connection = dice.choose(gone)
        world.count["late_frame"] += bool(connection.up)
        server.drop(connection)
