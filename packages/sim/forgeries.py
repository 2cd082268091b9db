"""What a misbehaving client sends beside its honest work, under an actor that it keeps for that."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from ..protocol.client_messages import Resume
from ..protocol.frames import decode_frame, encode_frames
from ..protocol.limits import MAX_FRAME_BYTES, MAX_LAMPORT_JUMP, PROTOCOL_VERSION, READS_SCHEMAS
from ..schema import Ref, Text
from .device import Device
from .hand import Hand, NothingToActOn
from .link import Link, Packet
from .trace import Dice
from .world import World

Forged = tuple[str, Any]
"""A dot, and a delta to send under it."""

_GARBAGE: tuple[bytes | str, ...] = (
    b"\xc1",
    b"\x91\x83\xa4type\xa2op\xa3dot",
    b"\x91" * 2_000,
    b"\x90",
    b"\x91\x81\x01\x02",
    b"\xdd\xff\xff\xff\xff",
    b"\x91\xd4\x01\x00",
    "[" * 2_000,
    '[{"type":"hello","version":1}]',
    '[{"type":"op","delta":NaN},null,7]',
    '[{"type":"editing","entity":"\\ud800"}]',
    " " * (MAX_FRAME_BYTES + 1),
)


class Forger:
    """It reads the model, so it can aim at what no real client would know."""

    def __init__(self, world: World, link: Link, hand: Hand) -> None:
        self.world, self.link, self.hand = world, link, hand
        self.board, self.dice = world.board, hand.dice
        self.dots = world.forged[link.client]

    def send(self, forged: Forged) -> None:
        message = {"type": "op", "dot": forged[0], "delta": forged[1]}
        self.world.post(self.link, encode_frames([message])[0])

    def dot(self) -> str:
        """Counters go up in twos, which leaves gaps to come back to."""
        actor = self.dots[0].split(":")[0] if self.dots else self.world.new_actor()
        self.dots.append(f"{actor}:{2 * len(self.dots) + 2}")
        return self.dots[-1]

    def creation(self, dot: str, lamport: int | None = None) -> Forged:
        kind = (self.hand.menu.main_kinds or list(self.hand.schema.kinds))[0]
        return _making(dot, lamport or self.board.lamport + 1, kind, self.hand.first_values(kind))

    def edit(self, id: str, lamport: int, *supersedes: tuple[str, int]) -> Forged:
        # The text quotes the superseded dots, so a refusal that echoes them is not seen as a leak.
        dot, name = self.dot(), self.text_field(id)
        text = " ".join([self.hand.text(100), *(f"{actor}:{n}" for actor, n in supersedes)])
        return dot, ({}, {name: {id: _register(dot, lamport, text, supersedes)}}, {}, {})

    def text_field(self, id: str) -> str:
        """A field of the entity that has room for a text, or else a custom field."""
        entity = self.board.entities.get(id)
        texts = self.hand.menu.texts.get(entity.kind if entity else "", {})
        return next((name for name in texts if texts[name] >= 200), "x.owner")

    def guess(self) -> str:
        """Mostly an entity that is hidden, if there is one."""
        hidden = [] if self.dice.one_in(4) else list(self.board.hidden)
        return self.dice.choose((hidden or self.world.props.ids[None, None])[-20:] or ["nobody:1"])

    def stranger(self) -> str:
        """An actor of another user's. A restore that comes in between can have set it free."""
        owners, user = self.board.owners, self.link.user
        return self.dice.choose([a for a in owners if owners[a] != user])


def _making(dot: str, lamport: int, kind: str, values: dict[str, Any]) -> Forged:
    fields = {name: {dot: _register(dot, lamport, value)} for name, value in values.items()}
    return dot, ({dot: (kind, lamport)}, fields, {}, {})


def _register(dot: str, lamport: int, value: Any, covered: Any = ()) -> Any:
    actor, counter = dot.split(":")
    return ((lamport, actor, int(counter), value),), covered


def borrow_actor(forger: Forger) -> None:
    actor = forger.stranger()
    counter = max(1, forger.board.counters[actor] + 1 - forger.dice.below(2))
    forger.send(forger.creation(f"{actor}:{counter}"))


def reuse_dot(forger: Forger) -> None:
    if not forger.dots or forger.dice.one_in(2):
        forger.send(forger.creation(forger.dot()))
    actor, counter = forger.dice.choose(forger.dots[::-1]).split(":")
    forger.send(forger.creation(f"{actor}:{int(counter) - forger.dice.below(2)}"))


def inflate_stamp(forger: Forger) -> None:
    edge = forger.board.lamport + MAX_LAMPORT_JUMP
    forger.send(forger.creation(forger.dot(), forger.dice.choose((2**53 - 1, edge + 1, edge))))


def supersede_falsely(forger: Forger) -> None:
    """Claim to replace a write that nobody has made, or a real one with too low a stamp."""
    id, board = forger.hand.entity(*forger.hand.schema.kinds), forger.board
    writes = id in board.entities and board.entities[id].fields.get(forger.text_field(id))
    if writes and forger.dice.one_in(3):
        lamport, actor, counter, _ = writes[0]
    else:
        actor = forger.stranger()
        lamport, counter = board.lamport + 1, board.counters[actor] + forger.dice.choose((1, 50))
    forger.send(forger.edit(id, lamport, (actor, counter)))


def probe_hidden(forger: Forger) -> None:
    id = forger.guess()
    if forger.dice.one_in(3):
        dot = forger.dot()
        forger.send((dot, ({}, {}, {dot: id}, {})))
    else:
        forger.send(forger.edit(id, forger.board.lamport + 1))


def refer_to_hidden(forger: Forger) -> None:
    """Create an entity that refers to a hidden one, such as a comment on a private sticker."""
    hand, board = forger.hand, forger.board
    fields = [(kind, name) for kind, k in hand.schema.kinds.items() for name in k.references]
    if not fields:
        raise NothingToActOn
    kind, name = forger.dice.choose(fields)
    values = hand.first_values(kind) | {name: forger.guess()}
    forger.send(_making(forger.dot(), board.lamport + 1, kind, values))


def break_schema(forger: Forger) -> None:
    """A write to any field, fixed or not, of a value that suits it or does not."""
    hand, dice = forger.hand, forger.dice
    kind = dice.choose(list(hand.schema.kinds))
    name, field = dice.choose(list(hand.schema.kinds[kind].fields.items()))
    id, value = hand.entity(kind), hand.value(kind, name)
    if not field.fixed:
        shape = field.shape
        wrong: Any = "x" * (shape.max_len + 1) if isinstance(shape, Text) else 2**53 - 1
        value = dice.choose((id if isinstance(shape, Ref) else wrong, None, (1, "2")))
    dot = forger.dot()
    forger.send((dot, ({}, {name: {id: _register(dot, forger.board.lamport + 1, value)}}, {}, {})))


def splice_falsely(forger: Forger) -> None:
    """It hangs a run on a character that is still to come, or removes one, or types too much."""
    hand, dice = forger.hand, forger.dice
    fields = [(kind, name) for kind, k in hand.schema.kinds.items() for name in sorted(k.texts)]
    if not fields:
        raise NothingToActOn
    kind, name = dice.choose(fields)
    id, future = hand.entity(kind) if dice.one_in(2) else forger.guess(), forger.stranger()
    actor, counter = (dot := forger.dot()).split(":")
    hook = (future, 2**40, 1) if dice.one_in(3) else ("", 0, 1)
    removed = [(future, 2**40, 2)] if dice.one_in(3) else []
    run = actor, int(counter), 2, hook, hand.props.characters(2)
    forger.send((dot, ({}, {f"~{name}": {id: ([run], removed, [])}}, {}, {})))


def mangle_delta(forger: Forger) -> None:
    dot, (entities, fields, _, _) = forger.creation(forger.dot())
    essay = {dot: _register(dot, entities[dot][1], "x" * 20_001)}
    deltas: tuple[Any, ...] = (
        None,
        (entities, {}, {}, {}),
        (entities, fields, {dot: dot}, {}),
        (entities, fields | {"x.owner": essay}, {}, {}),
        (entities | {"other:1": entities[dot]}, fields, {}, {}),
        forger.creation(f"{forger.stranger()}:{2**40}")[1],
    )
    forger.send((dot, forger.dice.choose(deltas)))


def send_garbage(forger: Forger) -> None:
    forger.link.up.append(Packet(forger.dice.choose(_GARBAGE), ()))


def probe_tail(world: World, device: Device, dice: Dice) -> None:
    """The observer looks for the oldest of their resume tokens that still gets a tail."""
    spy = next(device for device in world.devices if device.user == world.observer)
    number = dice.below(len(world.servers))
    server = world.servers[number]

    def gets_tail(resume: Resume) -> bool:
        link = Link(spy.name, spy.who, spy.text, number, world.board.restores, len(world.board.log))
        server.links.append(link)
        hello = {"type": "hello", "version": PROTOCOL_VERSION, "user": spy.user}
        hello |= {"resume": resume, "reads": READS_SCHEMAS}
        world.post(link, encode_frames([hello])[0])
        server.take(link, 1)
        server.work()
        frame = link.next_down()
        if link in server.links:
            server.drop(link)
        return frame is not None and decode_frame(frame)[0].get("snapshot") is False

    world.note(spy.name, "fault", "tries old resume tokens")
    tokens = list(world.observers_tokens)
    world.count["tail_end_found"] += 0 < bisect_left(tokens, True, key=gets_tail) < len(tokens)


FORGERIES: tuple[Callable[[Forger], None], ...] = (
    borrow_actor,
    reuse_dot,
    inflate_stamp,
    supersede_falsely,
    probe_hidden,
    refer_to_hidden,
    break_schema,
    splice_falsely,
    mangle_delta,
    send_garbage,
)
