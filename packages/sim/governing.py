"""What the host does during a run: it archives, forgets, erases, and is slow to answer."""

from ..store.reading import records
from ..sync.log.entries import Archive, Forget
from ..sync.log.forgetting import rewritten
from .device import BOARD
from .process import Process
from .trace import Dice
from .world import World


def consult(world: World, server: Process, dice: Dice) -> None:
    """The verdicts come for one connection, perhaps on only its first operations."""
    if waiting := [link for link in server.links if link.requests]:
        link = dice.choose(waiting)
        server.consult(link, len(link.requests) - dice.below(len(link.requests)))


def fail_hook(world: World, server: Process, dice: Dice) -> None:
    world.hooked.is_down = True
    world.note(server.name, "fault", "its hook raises TryLater from now on")


def mend_hook(world: World, server: Process, dice: Dice) -> None:
    world.hooked.is_down = False


def archive(world: World, server: Process, dice: Dice) -> None:
    server.started().request(Archive(True))
    world.note(server.name, "op", "is asked to archive the board")


def unarchive(world: World, server: Process, dice: Dice) -> None:
    server.started().request(Archive(False))


def forget_history(world: World, server: Process, dice: Dice) -> None:
    world.note(server.name, "op", "is asked to forget the history")
    _forget(world, server, dice, None)


def erase_user(world: World, server: Process, dice: Dice) -> None:
    user = dice.choose(world.props.users)
    world.note(server.name, "op", f"is asked to erase {user}")
    _forget(world, server, dice, user)


def _forget(world: World, server: Process, dice: Dice, user: str | None) -> None:
    """A process may work the new log out, and then stall while another does the same."""
    server.started().request(Forget(user))
    if dice.one_in(2):
        server.work()
        if world.log_awaits_rewrite():
            world.stalled_rewrites.append(rewritten(list(records(world.store, BOARD))))


def late_rewrite(world: World, server: Process, dice: Dice) -> None:
    if stalled := world.stalled_rewrites:
        world.note(server.name, "fault", "stores a rewrite that had stalled")
        world.count["late_rewrite"] += world.store.rewrite(BOARD, dice.choose(stalled[-3:]))
        world.rewritten()


STEPS = (
    *(consult, fail_hook, mend_hook, archive, unarchive),
    *(forget_history, erase_user, late_rewrite),
)
