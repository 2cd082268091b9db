"""What goes wrong: with a connection, a client's machine, a server or the store."""

from ...store.reading import records
from ...sync.log.entries import START, Commit
from ...sync.log.snapshot import decode_snapshot, encode_snapshot
from ..nodes.device import BOARD, Device, blank_outbox
from ..nodes.server import Server
from ..trace import Dice
from ..world import World


def cut(world: World, device: Device, dice: Dice) -> None:
    """Neither side is told. See the steps `connect` and `notice`."""
    connection = device.connection
    if connection and not connection.cut:
        connection.cut_after(
            dice.below(len(connection.up) + 1), dice.below(len(connection.down) + 1)
        )
        world.count["cut"] += 1
        world.note(device.name, "fault", "its connection is cut")


def lose_ack(world: World, device: Device, dice: Dice) -> None:
    """All that the client has to say gets through, and nothing comes back."""
    device.save()
    world.send(device)
    if connection := device.connection:
        connection.cut_after(len(connection.up), 0)
        world.note(device.name, "fault", "its answers will be lost")
        world.servers[connection.server].take(connection, len(connection.up))


def reload(world: World, device: Device, dice: Dice) -> None:
    if not dice.one_in(3):
        device.save()
    world.hang_up(device)
    world.old_outboxes[device.user].append(device.reopen())
    world.count["reload_with_outbox"] += bool(device.client.outbox.pending())
    world.note(device.name, "fault", f"reloads, {device.client.outbox.pending_count} pending")


def swap_outbox(world: World, device: Device, dice: Dice) -> None:
    """If nothing is pending, restart on a blank outbox or on an old one of this user's."""
    world.exchange(device)
    if not device.client.outbox.pending():
        outbox = dice.choose([blank_outbox(), *world.old_outboxes[device.user][-3:]])
        device.dismiss_all()
        world.hang_up(device)
        device.reopen(outbox)
        world.count["old_outbox"] += bool(outbox.operations)
        world.note(device.name, "fault", f"opens {'an old' if outbox.metadata else 'a new'} outbox")


def compact_outbox(world: World, device: Device, dice: Dice) -> None:
    if device.client.metadata.resume:
        device.client.save_whole()


def fail_disk(world: World, device: Device, dice: Dice) -> None:
    """The outbox cannot be written until `mend_disk` or a reload, which may never come."""
    device.disk_fails = True
    world.note(device.name, "fault", "its disk is full")


def mend_disk(world: World, device: Device, dice: Dice) -> None:
    if device.disk_fails:
        device.disk_fails = False
        world.count["disk_mended"] += 1
        world.note(device.name, "calm", "its disk has room again")


def crash(world: World, server: Server, dice: Dice) -> None:
    landed = _reach_commit(world, server, dice)
    if isinstance(server.job, Commit):
        world.count["crash_after_commit" if landed else "crash_before_commit"] += 1
    world.note(server.name, "fault", "crashes")
    server.stop()


def fail_commit(world: World, server: Server, dice: Dice) -> None:
    """The store raises. The commit may have landed, or may land later."""
    landed = _reach_commit(world, server, dice)
    if isinstance(server.job, Commit):
        world.count["failed_commit_landed" if landed else "failed_commit"] += 1
        world.note(server.name, "fault", "is told that its commit failed")
        if not landed and dice.one_in(2):
            server.late_commit = server.job
    server.fail_job()


def _reach_commit(world: World, server: Server, dice: Dice) -> bool:
    """Go on to just before the next commit, or just after it. Returns whether it has landed."""
    for device in world.devices:
        if device.connection and device.connection in server.connections:
            device.save()
            world.send(device)
            server.take(device.connection, len(device.connection.up))
    server.work(until_commit=True)
    if server.result is None and dice.one_in(2):
        server.move()
    return server.result is True


def snapshot(world: World, server: Server, dice: Dice) -> None:
    if server.room and server.room.is_settled:
        board_state = server.room.board
        world.store.save_snapshot(BOARD, board_state.head, encode_snapshot(board_state))
        world.note(server.name, "store", f"saves a snapshot at {board_state.head.seq}")
        for listener in world.listeners["stored"]:
            listener()


def restore(world: World, server: Server, dice: Dice) -> None:
    """Put the store back by some commits, with the servers stopped or behind their backs."""
    store, ends = world.store, world.commit_ends
    del ends[max(1, len(ends) - 1 - dice.below(dice.choose((2, 8, 40)))) :]
    backup, saved = list(records(store, BOARD, until=ends[-1])), store.load_snapshot(BOARD)
    store.delete(BOARD)
    store.append(BOARD, START, backup)
    if saved:
        store.save_snapshot(BOARD, decode_snapshot(saved).head, saved)
    world.board.restore(ends[-1])
    world.readers.restored()
    world.stalled_rewrites.clear()
    for listener in world.listeners["restored"]:
        listener()
    world.count["restore"] += 1
    world.note(server.name, "fault", f"a backup up to entry {ends[-1]} is restored")
    unnoticed = dice.one_in(2)
    for process in world.servers:
        process.late_commit = None
        if not unnoticed:
            process.stop()
