"""The steps in which a user changes the board: at once, from an editor that stays open, by undo."""

from collections.abc import Iterable
from typing import Any

from ..crdt import InvalidOperation, ops
from ..crdt.anchors import anchor_at
from ..crdt.parts import writing
from ..crdt.performing import Doable, perform
from ..crdt.replica import Change
from ..crdt.state import subjects_of
from ..sync.room.replay_buffer import TAIL_BYTES
from .actions import ACTIONS
from .acts import Act, Look, Spot, Way, look_at, typed_in
from .device import Device
from .hand import LONG, Hand, NothingToActOn
from .trace import Dice
from .world import World

_UNMADE = Look()


def hand_of(world: World, device: Device, dice: Dice) -> Hand:
    """An application gets its board only once the first snapshot has come."""
    if device.core.standing.resume is None:
        raise NothingToActOn
    return Hand(device.user, device.core, world.props, dice)


def operate(operation: type, world: World, device: Device, dice: Dice) -> None:
    hand, action = hand_of(world, device, dice.stretched()), ACTIONS[operation]
    params = action.draw(hand, hand.aim(action.fits))
    _do(world, device, params, _subjects(params))


def operate_own(step: str, world: World, device: Device, dice: Dice) -> None:
    """A draw gives None, or raises as `random.choice([])` does, if it finds nothing to act on."""
    (function, draw), core = world.host.operations[step], hand_of(world, device, dice).core
    try:
        argument = draw(dice.random(), core.view())
    except IndexError:
        return
    if argument is None:
        return
    doc = core.local.doc
    try:
        subjects = subjects_of(perform(doc.state, function, doc.clock("try", 1), argument))
    except InvalidOperation:
        world.count[f"{step}.invalid"] += 1
        return
    _do(world, device, function, sorted(subjects), argument)
    world.count[step] += 1


def paste(world: World, device: Device, dice: Dice) -> None:
    """Paste a long text. A few overflow a frame, a snapshot's page and a server's tail."""
    _paste(world, device, hand_of(world, device, dice), LONG)


def fill_tail(world: World, device: Device, dice: Dice) -> None:
    """Paste a text of half a server's tail. After two, a few bytes decide where it ends."""
    size_bytes = TAIL_BYTES // 2 - 250 - dice.below(500)
    _paste(world, device, hand_of(world, device, dice), min(LONG, size_bytes // 4))


def _paste(world: World, device: Device, hand: Hand, filler: int) -> None:
    """Create an entity of the kind that takes the longest text, and fill that text."""
    texts = hand.menu.texts
    if not (fields := [(kind, name) for kind in texts for name in texts[kind]]):
        raise NothingToActOn
    kind, name = max(fields, key=lambda field: texts[field[0]][field[1]])
    values = {name: hand.value(kind, name, filler)}
    _do(world, device, ops.Create(kind, hand.first_values(kind) | values), ())


def open_editor(world: World, device: Device, dice: Dice) -> None:
    """Look at three entities, and open the text that has the most conflicting wordings."""
    hand = hand_of(world, device, dice)
    kinds = hand.menu.main_kinds * 2 + list(hand.schema.kinds)
    looks = look_at(device.core, hand.menu, [hand.entity(*kinds) for _ in range(3)])
    editable = [pair for pair in looks.items() if pair[1].keeps_variants]
    device.editor = max(editable, key=lambda pair: len(pair[1].texts), default=None)


def save_editor(world: World, device: Device, dice: Dice) -> None:
    """Save a new text, or one of the conflicting wordings that the editor was opened on."""
    hand, editor, device.editor = hand_of(world, device, dice), device.editor, None
    if editor is None:
        raise NothingToActOn
    (id, name), opened_on = editor
    kind = device.core.local.doc.kind_of(id) or ""
    if name not in hand.menu.texts.get(kind, ()) or hand.schema.kinds[kind].fields[name].fixed:
        raise NothingToActOn
    variants = _variants(opened_on)
    keeps_one = variants[1:] and not dice.one_in(3)
    text = dice.choose(variants) if keeps_one else hand.text(hand.menu.texts[kind][name])
    _do(world, device, writing(hand.schema, kind, id, name, text), [id], editor=editor)


def move_caret(world: World, device: Device, dice: Dice) -> None:
    hand = hand_of(world, device, dice)
    kinds, doc = hand.schema.kinds, device.core.local.doc
    spots = [(kind, name) for kind in kinds for name in sorted(kinds[kind].texts)]
    caret = None
    if spots and not dice.one_in(6):
        kind, name = dice.choose(spots)
        id = hand.entity(kind)
        caret = anchor_at(doc, id, name, dice.below(len(typed_in(device.core, (id, name))) + 1))
    device.caret = caret
    device.core.set_caret(caret)


def take_back(way: Way, world: World, device: Device, dice: Dice) -> None:
    core = device.core
    announced = core.next_undo() if way == "undo" else core.next_redo()
    world.count["undo_stopped_at_reveal"] += announced.reason == "revealed"
    witness = _Witness(world, device, announced.params, _subjects(announced.params))
    earlier = len(core.local.pending)
    if core.undo() if way == "undo" else core.redo():
        world.count[way] += 1
        made = [Change(*pair) for pair in list(core.local.pending.items())[earlier:]]
        for change in made:
            world.made(device, change, announced.params)
        world.count["ops"] -= len(made) - 1  # bringing several variants back counts as one
        witness.report(way, made)


def _do(
    world: World,
    device: Device,
    params: Doable,
    subjects: Iterable[str],
    argument: Any = None,
    editor: tuple[Spot, Look] | None = None,
) -> None:
    witness = _Witness(world, device, params, subjects)
    change = device.core.do(params, argument, replacing=_variants(editor[1]) if editor else None)
    world.made(device, change, params)
    witness.report("do", [change], editor)


class _Witness:
    """Notes how some entities stand before a step, and tells the checkers of it afterwards."""

    def __init__(
        self, world: World, device: Device, params: object, subjects: Iterable[str]
    ) -> None:
        self._world, self._device, core = world, device, device.core
        self._menu = world.props.menu(core)
        entities, fields, _, _ = core.local.doc.state
        known = [id for id in subjects if id in entities]
        self._values = {
            (id, name): registers[id][0][0][3]
            for id in known
            for name, registers in fields.items()
            if id in registers and name[0] != "~" and registers[id][0]
        }
        self._splice = params if isinstance(params, ops.Splice) else None
        self._text = typed_in(core, (self._splice.id, self._splice.field)) if self._splice else ""
        self._looks = look_at(core, self._menu, known)

    def report(self, way: Way, made: list[Change], editor: tuple[Spot, Look] | None = None) -> None:
        world, device, delta = self._world, self._device, made[0].delta
        if splice := self._splice:
            for listener in world.listeners["spliced"]:
                listener(device, way, made, splice, self._text)
        else:
            for listener in world.listeners["stepped"]:
                listener(device, way, made[0], self._values)
        dots = tuple([change.id for change in made])
        for spot, after in look_at(device.core, self._menu, sorted(subjects_of(delta))).items():
            before = self._looks.get(spot, _UNMADE)
            if before != after or after.private:
                opened_on = editor[1] if editor and editor[0] == spot else None
                act = Act(
                    way, *spot, dots, before, after, opened_on, splice.insert if splice else ""
                )
                for listener in world.listeners["acted"]:
                    listener(device, act)


def _subjects(params: Any) -> list[str]:
    parts = params.parts if isinstance(params, ops.Together) else [params]
    return [part.id for part in parts if hasattr(part, "id")]


def _variants(look: Look) -> list[str]:
    return list(dict.fromkeys(look.writes.values()))
