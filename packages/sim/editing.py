"""The steps in which a user changes the board: at once, from an editor that stays open, by undo."""

from ..crdt import ops
from ..crdt.operation import read_operation
from ..crdt.parts import params_of, writing
from ..crdt.replica import Change
from ..sync.tail import TAIL_BYTES
from .actions import ACTIONS, KINDS, LONG, Hand, NothingToActOn
from .acts import Act, Look, Way, look_at
from .device import Device
from .model import TEXTS
from .trace import Dice
from .world import World


def hand_of(world: World, device: Device, dice: Dice) -> Hand:
    """An application gets its board only once the first snapshot has come."""
    if device.core.standing.resume is None:
        raise NothingToActOn
    return Hand(device.user, device.core, world.props, dice)


def operate(action: type, world: World, device: Device, dice: Dice) -> None:
    _do(world, device, ACTIONS[action](hand_of(world, device, dice)))


def paste(world: World, device: Device, dice: Dice) -> None:
    """A few of these overflow a frame, a snapshot's page and the tail that a server keeps."""
    _paste(world, device, hand_of(world, device, dice), LONG)


def fill_tail(world: World, device: Device, dice: Dice) -> None:
    """Two of these nearly fill a server's tail, so that a few bytes decide where it ends."""
    size_bytes = TAIL_BYTES // 2 - 250 - dice.below(500)
    _paste(world, device, hand_of(world, device, dice), min(LONG, size_bytes // 4))


def _paste(world: World, device: Device, hand: Hand, filler: int) -> None:
    _do(world, device, ops.CreateSticker(hand.text(filler), hand.place()))


def open_editor(world: World, device: Device, dice: Dice) -> None:
    """Mostly on a conflict, if one is at hand."""
    hand = hand_of(world, device, dice)
    looks = [(id, look_at(device.core, id)) for id in (hand.entity(*KINDS) for _ in range(3))]
    device.editor = max(looks, key=lambda pair: len(pair[1].texts))


def save_editor(world: World, device: Device, dice: Dice) -> None:
    """With a new text, or with one of the wordings of the conflict that it was opened on."""
    hand, editor, device.editor = hand_of(world, device, dice), device.editor, None
    state = device.core.local.engine.state
    if editor is None or editor[0] not in state.entities:
        raise NothingToActOn
    id, opened_on = editor
    variants = _variants(opened_on)
    text = dice.choose(variants) if variants[1:] and not dice.one_in(3) else hand.text()
    [field] = [name for name in TEXTS if id in state.fields.get(name, ())]
    _do(
        world,
        device,
        writing(device.core.schema, state.entities[id][0], id, field, text),
        opened_on,
    )


def take_back(way: Way, world: World, device: Device, dice: Dice) -> None:
    core = device.core
    announced = core.next_undo() if way == "undo" else core.next_redo()
    world.count["undo_stopped_at_reveal"] += announced.reason == "revealed"
    before, earlier = look_at(core, _subject(announced.params)), len(core.local.pending)
    if core.undo() if way == "undo" else core.redo():
        world.count[way] += 1
        made = [Change(*pair) for pair in list(core.local.pending.items())[earlier:]]
        for change in made:
            world.made(
                device,
                change,
                params_of(read_operation(change.delta), core.schema, core.local.engine.kind_of),
            )
        world.count["ops"] -= len(made) - 1  # bringing several variants back counts as one
        _report(world, device, way, made, before)


def _do(world: World, device: Device, params: ops.Params, opened_on: Look | None = None) -> None:
    before = look_at(device.core, _subject(params))
    change = device.core.do(params, replacing=_variants(opened_on) if opened_on else None)
    world.made(device, change, params)
    _report(world, device, "do", [change], before, opened_on)


def _report(
    world: World,
    device: Device,
    way: Way,
    made: list[Change],
    before: Look,
    opened_on: Look | None = None,
) -> None:
    for subject in set[str]().union(*made[0].delta.fields.values()):
        dots = tuple(change.id for change in made)
        act = Act(way, subject, dots, before, look_at(device.core, subject), opened_on)
        for checker in world.checkers:
            checker.acted(device, act)


def _subject(params: ops.Params | None) -> str:
    return getattr(params, "id", "")


def _variants(look: Look) -> list[str]:
    return list(dict.fromkeys(look.writes.values()))
