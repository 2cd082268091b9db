"""What an honest user does: operations, editors that stay open, undo, commands and questions."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from ...crdt import InvalidOperation, ops
from ...crdt.anchors import anchor_at
from ...crdt.errors import Oversized
from ...crdt.operation import TextEdit as Typing
from ...crdt.performing import Doable, perform
from ...crdt.replica import Change
from ...crdt.retro.parts import writing
from ...crdt.state import subjects_of
from ...protocol.commands import Grant
from ...schema import Schema
from ...sync.client.outbox import OutboxFull
from ..generators.choices import Intent, deciding_fields
from ..generators.commands import COMMANDS, fresh_invite
from ..generators.operations import OPERATIONS
from ..generators.values import LONG, Generator, NothingToActOn
from ..nodes.device import Device
from ..observations import Direction, FieldRef, Mark, TextEdit, TextState, text_states, typed_in
from ..trace import PICK_BITS, Dice
from ..world import World

_SUBMITS = ("submit_concurrent", "submit_edit")
_CHANGES = [OPERATIONS[params] for params in (ops.Write, ops.Add, ops.Remove, ops.Increment)]
_UNMADE = TextState()
_SHARED = (None, True, '"<b>\\\n', "🙂" * 200)


def generator_for(world: World, device: Device, dice: Dice) -> Generator:
    """An application gets its board only once the first snapshot has come."""
    if device.client.metadata.resume is None:
        raise NothingToActOn
    return Generator(device.user, device.client, world.pool, dice)


def operate(operation: type, world: World, device: Device, dice: Dice) -> None:
    gen, row = generator_for(world, device, dice.stretched()), OPERATIONS[operation]
    params = row.draw(gen, gen.intent(row.fits))
    _do(world, device, params, _subjects(params))


def change_access(world: World, device: Device, dice: Dice) -> None:
    """Change a field that a rule to read tests, or move an entity to another parent or target."""
    gen = generator_for(world, device, dice.stretched())
    intent = gen.intent(_decides_access)
    row = gen.dice.choose([r for r in _CHANGES if r.fits(gen.schema, intent)])
    params = row.draw(gen, intent)
    _do(world, device, params, _subjects(params))


def _decides_access(schema: Schema, intent: Intent) -> bool:
    return intent.verb == "write" and intent.field in deciding_fields(schema, intent.kind)


def operate_custom(step: str, world: World, device: Device, dice: Dice) -> None:
    """A draw gives None, or raises as `random.choice([])` does, if it finds nothing to act on."""
    (function, draw), client = (
        world.host.operations[step],
        generator_for(world, device, dice).client,
    )
    try:
        argument = draw(dice.random(), client.view())
    except IndexError:
        return
    if argument is None:
        return
    doc = client.doc
    try:
        subjects = subjects_of(perform(doc.state, function, doc.clock("try", 1), argument))
    except InvalidOperation:
        world.count[f"{step}.invalid"] += 1
        return
    _do(world, device, function, sorted(subjects), argument)
    world.count[step] += 1


def paste(world: World, device: Device, dice: Dice) -> None:
    """Paste a long text. A few overflow a frame, a snapshot's page and a replay buffer."""
    _paste(world, device, generator_for(world, device, dice), LONG)


def fill_replay_buffer(world: World, device: Device, dice: Dice) -> None:
    """Paste a text of half a replay buffer. After two, a few bytes decide where it ends."""
    size_bytes = max(0, world.thresholds.replay_bytes // 2 - 250 - dice.below(500))
    _paste(world, device, generator_for(world, device, dice), min(LONG, size_bytes // 4))


def _paste(world: World, device: Device, gen: Generator, filler: int) -> None:
    """Create an entity of the kind that takes the longest text, and fill that text."""
    texts = gen.choices.texts
    if not (fields := [(kind, name) for kind in texts for name in texts[kind]]):
        raise NothingToActOn
    kind, name = max(fields, key=lambda field: texts[field[0]][field[1]])
    values = {name: gen.value(kind, name, filler)}
    _do(world, device, ops.Create(kind, gen.first_values(kind) | values), ())


def open_editor(world: World, device: Device, dice: Dice) -> None:
    """Look at three entities, and open the text that has the most conflicting wordings."""
    gen = generator_for(world, device, dice)
    kinds = gen.choices.main_kinds * 2 + list(gen.schema.kinds)
    states = text_states(device.client, gen.choices.texts, [gen.entity(*kinds) for _ in range(3)])
    editable = [pair for pair in states.items() if pair[1].keeps_variants]
    device.editor = max(editable, key=lambda pair: len(pair[1].texts), default=None)


def save_editor(world: World, device: Device, dice: Dice) -> None:
    """Save a new text, or one of the conflicting wordings that the editor was opened on."""
    gen, editor, device.editor = generator_for(world, device, dice), device.editor, None
    if editor is None:
        raise NothingToActOn
    (id, name), opened_on = editor
    kind = device.client.doc.kind_of(id) or ""
    if name not in gen.choices.texts.get(kind, ()) or gen.schema.kinds[kind].fields[name].fixed:
        raise NothingToActOn
    variants = _variants(opened_on)
    keeps_one = variants[1:] and not dice.one_in(3)
    text = dice.choose(variants) if keeps_one else gen.text(gen.choices.texts[kind][name])
    _do(world, device, writing(gen.schema, kind, id, name, text), [id], editor=editor)


def move_caret(world: World, device: Device, dice: Dice) -> None:
    gen = generator_for(world, device, dice)
    kinds, doc = gen.schema.kinds, device.client.doc
    refs = [(kind, name) for kind in kinds for name in sorted(kinds[kind].texts)]
    caret = None
    if refs and not dice.one_in(6):
        kind, name = dice.choose(refs)
        id = gen.entity(kind)
        caret = anchor_at(doc, id, name, dice.below(len(typed_in(device.client, (id, name))) + 1))
    device.caret = caret
    device.client.set_caret(caret)


def type_and_undo(world: World, device: Device, dice: Dice) -> None:
    """Up to three users edit one text, each seeing some of the others' edits. Then all undo."""
    gen, board, random = generator_for(world, device, dice), world.board, dice.random()
    intent = gen.intent(OPERATIONS[ops.Splice].fits)
    id, name = ref = gen.entity(intent.kind), intent.field or ""
    chosen = random.sample(world.devices, min(3, len(world.devices)))
    for other in chosen * 2:
        _catch_up(world, other)
    typists = [other for other in chosen if _can_type(other, ref, board.phase)]
    if not (typists and id in board.entities):
        raise NothingToActOn
    since, dots = Mark(len(board.log), str(board.entities[id].text(name))), set[str]()
    edits = random.choices(typists, k=random.randint(2, 5))
    for number, typist in enumerate([*edits, *random.sample(edits, len(edits))]):
        earlier = set(typist.client.outbox.pending())
        if number >= len(edits):
            take_back("undo", world, typist, dice)
        else:
            _replace_some(world, typist, ref, random)
        dots |= typist.client.outbox.pending().keys() - earlier
        for other in random.sample(typists, random.randrange(len(typists) + 1)):
            _catch_up(world, other)
    for other in typists:
        _catch_up(world, other)
    for listener in world.listeners["undid_all"]:
        listener(ref, since, dots)


def _catch_up(world: World, device: Device) -> None:
    if device.connection and (room := world.servers[device.connection.server].room):
        room.poke()
    world.exchange(device)


def _can_type(device: Device, ref: FieldRef, phase: str | None) -> bool:
    client = device.client
    is_ready = client.connected and client.phase == phase and not client.outbox.pending()
    return is_ready and client.can(ops.Splice(*ref, 0, 0, "xx"))


def _replace_some(world: World, device: Device, ref: FieldRef, random: Random) -> None:
    """It changes two characters at least, since a single keystroke may join an earlier step."""
    size = len(typed_in(device.client, ref))
    start = random.randint(max(0, size - 6), size)
    remove = random.randint(0, size - start)
    insert = world.pool.characters(random.choice((0, 2) if remove > 1 else (2, 3)))
    try:
        _do(world, device, ops.Splice(*ref, start, remove, insert), ref[:1])
    except InvalidOperation:  # the text is full
        raise NothingToActOn from None


def transact(world: World, device: Device, dice: Dice) -> None:
    """A few operations as one transaction. An inner block may raise among them."""
    client, earlier = generator_for(world, device, dice).client, device.client.outbox.pending_count
    random = dice.random()
    with client.transaction():
        for _ in range(random.randint(2, 5)):
            if random.random() < 0.1:
                fail_transaction(world, device, _roll(random))
            _operate_if_possible(world, device, random)
        if client.schema.restricted_kinds and random.random() < 0.6:
            with suppress(NothingToActOn, OutboxFull):
                change_access(world, device, _roll(random))
    world.transacted(device, list(client.outbox.pending())[earlier:])


class _GivenUp(Exception):
    pass


def fail_transaction(world: World, device: Device, dice: Dice) -> None:
    client, random = generator_for(world, device, dice).client, dice.random()
    before, changes = client.doc.value(), []
    with suppress(_GivenUp), client.transaction():
        for _ in range(random.randint(1, 3)):
            with suppress(NothingToActOn, Oversized, OutboxFull):
                changes.append(client.do(_draw_any(world, device, random)))
        raise _GivenUp
    for listener in world.listeners["taken_back"]:
        listener(device, changes, client.doc.value() == before)


def group_for_undo(world: World, device: Device, dice: Dice) -> None:
    """A few operations as one step for undo. Some of them may be answered meanwhile."""
    client, random = generator_for(world, device, dice).client, dice.random()
    for listener in world.listeners["grouping"]:
        listener(device, True)
    with client.undo_step():
        for _ in range(random.randint(2, 5)):
            _operate_if_possible(world, device, random)
            if random.random() < 0.2:
                world.exchange(device)
    for listener in world.listeners["grouping"]:
        listener(device, False)


def _roll(random: Random) -> Dice:
    return Dice(random.getrandbits(PICK_BITS))


def _draw_any(world: World, device: Device, random: Random) -> ops.Params:
    """Mostly an operation that the rules allow, or else hardly a transaction would be accepted."""
    for _ in range(20):
        gen = generator_for(world, device, _roll(random).stretched())
        row = random.choice(list(OPERATIONS.values()))
        with suppress(NothingToActOn):
            params: ops.Params = row.draw(gen, gen.intent(row.fits))
            if random.random() < 0.05 or device.client.can(params):
                return params
    raise NothingToActOn


def _operate_if_possible(world: World, device: Device, random: Random) -> None:
    with suppress(NothingToActOn, OutboxFull):
        params = _draw_any(world, device, random)
        _do(world, device, params, _subjects(params))


def take_back(direction: Direction, world: World, device: Device, dice: Dice) -> None:
    """The checkers are told of each step that it takes back, as the client submits that."""
    client, steps = device.client, list[list[Change]]()
    announced = client.next_undo() if direction == "undo" else client.next_redo()
    world.count["undo_stopped_at_reveal"] += announced.reason == "revealed"

    def reporting(submit: Callable[..., object]) -> Callable[..., object]:
        def report(what: Typing | Sequence[ops.Params], *rest: Any, **named: Any) -> object:
            params: ops.Params
            if isinstance(what, Typing):
                params = ops.Splice(what.id, what.field, None, 0, what.inserted)
            else:
                params = what[0]
            recorder = _EditRecorder(world, device, params, _subjects(params))
            earlier, result = client.outbox.pending_count, submit(what, *rest, **named)
            steps.append([Change(*p) for p in list(client.outbox.pending().items())[earlier:]])
            for change in steps[-1]:
                world.made(device, change, params)
            world.count["ops"] -= len(steps[-1]) - 1  # several variants count as one
            recorder.report(direction, steps[-1])
            return result

        return report

    submits = {name: reporting(getattr(client, name)) for name in _SUBMITS}
    vars(client).update(submits)
    try:
        world.count[direction] += bool(client.undo() if direction == "undo" else client.redo())
    finally:
        for name in submits:
            delattr(client, name)
    if len(steps) > 1:
        world.count[f"{direction}_of_several_steps"] += 1
        world.transacted(device, [change.id for made in steps for change in made])


def give_command(command_type: type, world: World, device: Device, dice: Dice) -> None:
    command = COMMANDS[command_type](generator_for(world, device, dice))
    dot = device.client.command(command)
    world.note(device.name, "op", f"{dot} {command!r}")


def readmit(world: World, device: Device, dice: Dice) -> None:
    role = next(iter(world.board.schema.roles), "participant")
    for user in world.pool.users:
        if world.board.role(user) in (None, "viewer"):
            device.client.command(Grant(user=user, role=role))
    if not world.board.access.open:
        device.client.command(fresh_invite(generator_for(world, device, dice)))


def dismiss(world: World, device: Device, dice: Dice) -> None:
    device.dismiss_all()


def set_editing(world: World, device: Device, dice: Dice) -> None:
    gen = generator_for(world, device, dice)
    device.client.set_editing(None if dice.one_in(4) else gen.entity(*gen.schema.kinds))


def share(world: World, device: Device, dice: Dice) -> None:
    device.shared = None if dice.one_in(4) else {"shared": [world.step, dice.choose(_SHARED)]}
    device.client.set_presence(device.shared)


def sync(world: World, device: Device, dice: Dice) -> None:
    device.client.ask("sync")


def read_history(world: World, device: Device, dice: Dice) -> None:
    """Ask for an earlier board, or for the history of an entity, even a hidden one."""
    if (ids := world.pool.ids[None, None]) and dice.one_in(2):
        changes = (e for e in world.board.log if e.operation and not e.operation.new)
        changed_in_private = [id for entry in changes for id in entry.held]
        reader = world.readers.of(device.user, device.who.role)
        gained = frozenset[str]().union(*{one.unseen for one in reader.moments}) - reader.unseen
        likely = [] if dice.one_in(3) else changed_in_private + sorted(gained)
        device.client.ask("history", entity=dice.choose(likely or ids))
    else:
        device.client.ask("state_at", seq=len(world.board.log) - dice.below(len(world.board.log)))


def _do(
    world: World,
    device: Device,
    params: Doable,
    subjects: Iterable[str],
    argument: Any = None,
    editor: tuple[FieldRef, TextState] | None = None,
) -> None:
    recorder = _EditRecorder(world, device, params, subjects)
    replacing = _variants(editor[1]) if editor else None
    is_current = _is_current(world, device)
    refusal = device.client.check(params, argument) if is_current else None
    try:
        change = device.client.do(params, argument, replacing=replacing)
    except Oversized:
        parts = params.parts if isinstance(params, ops.Together) else [params]
        if any(isinstance(part, ops.Add) for part in parts):  # The user has found a set full.
            raise NothingToActOn from None
        raise
    world.made(device, change, params)
    for listener in world.listeners["foretold"] if is_current else ():
        listener(device, change, refusal and refusal.reason)
    recorder.report("do", [change], editor)


def _is_current(world: World, device: Device) -> bool:
    """Whether the client has the whole log, and nothing besides."""
    client, board, connection = device.client, world.board, device.connection
    if not (connection and connection.restores == board.restores and client.connected):
        return False
    heard = (client.metadata.resume or (0,))[0]
    return heard == len(board.log) and not client.outbox.pending_count


class _EditRecorder:
    """Notes how some entities stand before a step, and tells the checkers of it afterwards."""

    def __init__(
        self, world: World, device: Device, params: object, subjects: Iterable[str]
    ) -> None:
        self._world, self._device, client = world, device, device.client
        self._marked = world.pool.choices(client).texts
        entities, fields, _, _ = client.doc.state
        known = [id for id in subjects if id in entities]
        self._values = {
            (id, name): registers[id][0][0][3]
            for id in known
            for name, registers in fields.items()
            if id in registers and name[0] != "~" and registers[id][0]
        }
        self._splice = params if isinstance(params, ops.Splice) else None
        self._text = typed_in(client, (self._splice.id, self._splice.field)) if self._splice else ""
        self._states = text_states(client, self._marked, known)

    def report(
        self,
        direction: Direction,
        made: list[Change],
        editor: tuple[FieldRef, TextState] | None = None,
    ) -> None:
        world, device, delta = self._world, self._device, made[0].delta
        if splice := self._splice:
            for listener in world.listeners["spliced"]:
                listener(device, direction, made, splice, self._text)
        else:
            for listener in world.listeners["stepped"]:
                listener(device, direction, made[0], self._values)
        dots = tuple([change.id for change in made])
        for ref, after in text_states(
            device.client, self._marked, sorted(subjects_of(delta))
        ).items():
            before = self._states.get(ref, _UNMADE)
            if before != after or after.private:
                opened_on = editor[1] if editor and editor[0] == ref else None
                edit = TextEdit(
                    direction, *ref, dots, before, after, opened_on, splice.insert if splice else ""
                )
                for listener in world.listeners["edited"]:
                    listener(device, edit)


def _subjects(params: Any) -> list[str]:
    parts = params.parts if isinstance(params, ops.Together) else [params]
    return [part.id for part in parts if hasattr(part, "id")]


def _variants(state: TextState) -> list[str]:
    return list(dict.fromkeys(state.writes.values()))
