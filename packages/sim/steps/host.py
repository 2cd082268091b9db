"""What the host does in a run: it upgrades, archives, forgets, erases, and answers late."""

from contextlib import suppress

from ...schema import SchemaError
from ...schema.builtin import read_schema
from ...store.reading import records
from ...sync.log.entries import Archive, Forget, Upgrade
from ...sync.log.forgetting import rewritten
from ..generators.migrations import draw_migration, everything_in
from ..generators.upgrades import draw_upgrade
from ..nodes.device import BOARD
from ..nodes.server import Server
from ..trace import Dice
from ..violation import Violated
from ..world import World


def authorize(world: World, server: Server, dice: Dice) -> None:
    """The results come for one connection, perhaps on only its first operations."""
    if waiting := [connection for connection in server.connections if connection.requests]:
        connection = dice.choose(waiting)
        server.authorize(
            connection, len(connection.requests) - dice.below(len(connection.requests))
        )


def fail_hook(world: World, server: Server, dice: Dice) -> None:
    world.hooks.is_down = True
    world.note(server.name, "fault", "its hook raises TryLater from now on")


def mend_hook(world: World, server: Server, dice: Dice) -> None:
    world.hooks.is_down = False


def upgrade(world: World, server: Server, dice: Dice) -> None:
    """Two upgrades that race may not fit together, and then the second must be refused."""
    with suppress(SchemaError):  # the change does not suit this schema
        schema = draw_upgrade(world.board, dice)
        request = server.started().request(schema)
        world.note(server.name, "op", f"is asked to upgrade to {schema!r}")
        for listener in world.listeners["upgrading"]:
            listener(request, schema.data)


def migrate(world: World, server: Server, dice: Dice) -> None:
    """Rename, convert or drop. The caller's own versions come in order, and none may be refused."""
    board, versions = world.board, world.versions
    if board.schema.data == versions[-1] and versions[1:]:
        return
    with suppress(SchemaError):  # the change does not suit this schema
        if versions[1:]:
            schema = read_schema(versions[versions.index(board.schema.data) + 1])
        else:
            schema = draw_migration(board, dice)
        request = server.started().request(Upgrade(schema, everything_in(board.schemas)))
        world.note(server.name, "op", f"is asked to upgrade to {schema!r}")
        for listener in world.listeners["upgrading"]:
            listener(request, schema.data)
        if versions[1:]:
            server.work()
            if request.error:
                number = versions.index(schema.data)
                raise Violated("upgrades", f"upgrade {number} is refused: {request.error}")


def change_role(world: World, server: Server, dice: Dice) -> None:
    """The host gives a user another role, which no log records, and ends their connections."""
    board, roles = world.board, ["participant", *world.board.blank().schema.roles, "facilitator"]
    users = [user for user in world.pool.users[1:] if board.host_roles[user]]
    users = [user for user in users if user not in board.access.grants] or users
    if not users or world.host.identities:
        return
    user, role = dice.choose(users), dice.choose(roles)
    world.note(server.name, "op", f"is told by the host that {user} is now a {role}")
    board.host_roles[user] = role
    for device in [device for device in world.devices if device.user == user]:
        device.who = device.who._replace(role=role)
        world.hang_up(device)
    for listener in world.listeners["role_changed"]:
        listener(user)


def archive(world: World, server: Server, dice: Dice) -> None:
    server.started().request(Archive(True))
    world.note(server.name, "op", "is asked to archive the board")


def unarchive(world: World, server: Server, dice: Dice) -> None:
    server.started().request(Archive(False))


def forget_history(world: World, server: Server, dice: Dice) -> None:
    world.note(server.name, "op", "is asked to forget the history")
    _forget(world, server, dice, None)


def erase_user(world: World, server: Server, dice: Dice) -> None:
    user = dice.choose(world.pool.users)
    world.note(server.name, "op", f"is asked to erase {user}")
    _forget(world, server, dice, user)


def _forget(world: World, server: Server, dice: Dice, user: str | None) -> None:
    """A process may work the new log out, and then stall while another does the same."""
    server.started().request(Forget(user))
    if dice.one_in(2):
        server.work()
        if world.log_awaits_rewrite():
            world.stalled_rewrites.append(rewritten(list(records(world.store, BOARD))))


def late_rewrite(world: World, server: Server, dice: Dice) -> None:
    if stalled := world.stalled_rewrites:
        world.note(server.name, "fault", "stores a rewrite that had stalled")
        world.count["late_rewrite"] += world.store.rewrite(BOARD, dice.choose(stalled[-3:]))
        world.rewritten()
