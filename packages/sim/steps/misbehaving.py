"""What a misbehaving client sends beside its honest work, under an actor that it keeps for that."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from ...protocol.client_messages import Resume
from ...protocol.frames import decode_frame, encode_frames
from ...protocol.limits import MAX_FRAME_BYTES, MAX_LAMPORT_JUMP, PROTOCOL_VERSION, READS
from ..generators.values import Generator, NothingToActOn
from ..nodes.connection import Connection, Packet
from ..nodes.device import Device
from ..trace import Dice
from ..world import World
from .user import generator_for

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


class MisbehavingClient:
    """It reads the model, so it can aim at what no real client would know."""

    def __init__(self, world: World, connection: Connection, gen: Generator) -> None:
        self.world, self.connection, self.gen = world, connection, gen
        self.board, self.dice = world.board, gen.dice
        self.dots = world.forged[connection.device]

    def send(self, forged: Forged) -> None:
        message = {"type": "op", "dot": forged[0], "delta": forged[1]}
        if steps := self.gen.client.metadata.steps:
            message["version"] = steps[-1]["version"]
        self.world.post(self.connection, encode_frames([message])[0])

    def dot(self) -> str:
        """Counters go up in twos, which leaves gaps to come back to."""
        actor = self.dots[0].split(":")[0] if self.dots else self.world.new_actor()
        self.dots.append(f"{actor}:{2 * len(self.dots) + 2}")
        return self.dots[-1]

    def creation(self, dot: str, lamport: int | None = None) -> Forged:
        kind = (self.gen.choices.main_kinds or list(self.gen.schema.kinds))[0]
        return _making(dot, lamport or self.board.lamport + 1, kind, self.gen.stored_values(kind))

    def edit(self, id: str, lamport: int, *supersedes: tuple[str, int]) -> Forged:
        # The text quotes the superseded dots, so a refusal that echoes them is not seen as a leak.
        dot, name = self.dot(), self.text_field(id)
        text = " ".join([self.gen.text(100), *(f"{actor}:{n}" for actor, n in supersedes)])
        return dot, ({}, {name: {id: _register(dot, lamport, text, supersedes)}}, {}, {})

    def text_field(self, id: str) -> str:
        """A field of the entity that has room for a text, or else a custom field."""
        entity = self.board.entities.get(id)
        texts = self.gen.choices.texts.get(entity.kind if entity else "", {})
        return next((name for name in texts if texts[name] >= 200), "x.owner")

    def guess(self) -> str:
        """Mostly an entity that is hidden, or that the user may not read, if there is one."""
        unseen = self.world.readers.of(self.connection.user, self.connection.who.role).unseen
        hidden = [*self.board.hidden, *sorted(unseen)] if not self.dice.one_in(4) else []
        return self.dice.choose((hidden or self.world.pool.ids[None, None])[-20:] or ["nobody:1"])

    def foreign_actor(self) -> str:
        """An actor of another user's. A restore that comes in between can have set it free."""
        owners, user = self.board.owners, self.connection.user
        return self.dice.choose([a for a in owners if owners[a] != user])


def misbehave(
    misbehaviour: Callable[[MisbehavingClient], None], world: World, device: Device, dice: Dice
) -> None:
    if device.connection and not device.connection.cut:
        misbehaviour(
            MisbehavingClient(
                world, device.connection, generator_for(world, device, dice.stretched())
            )
        )
        world.note(device.name, "fault", f"forges: {misbehaviour.__name__.replace('_', ' ')}")


def _making(dot: str, lamport: int, kind: str, values: dict[str, Any]) -> Forged:
    fields = {name: {dot: _register(dot, lamport, value)} for name, value in values.items()}
    return dot, ({dot: (kind, lamport)}, fields, {}, {})


def _register(dot: str, lamport: int, value: Any, covered: Any = ()) -> Any:
    actor, counter = dot.split(":")
    return ((lamport, actor, int(counter), value),), covered


def borrow_actor(client: MisbehavingClient) -> None:
    actor = client.foreign_actor()
    counter = max(1, client.board.counters[actor] + 1 - client.dice.below(2))
    client.send(client.creation(f"{actor}:{counter}"))


def reuse_dot(client: MisbehavingClient) -> None:
    if not client.dots or client.dice.one_in(2):
        client.send(client.creation(client.dot()))
    actor, counter = client.dice.choose(client.dots[::-1]).split(":")
    client.send(client.creation(f"{actor}:{int(counter) - client.dice.below(2)}"))


def inflate_stamp(client: MisbehavingClient) -> None:
    edge = client.board.lamport + MAX_LAMPORT_JUMP
    client.send(client.creation(client.dot(), client.dice.choose((2**53 - 1, edge + 1, edge))))


def supersede_falsely(client: MisbehavingClient) -> None:
    """Claim to replace a write that nobody has made, or a real one with too low a stamp."""
    id, board = client.gen.entity(*client.gen.schema.kinds), client.board
    writes = id in board.entities and board.entities[id].fields.get(client.text_field(id))
    if writes and client.dice.one_in(3):
        lamport, actor, counter, _ = writes[0]
    else:
        actor = client.foreign_actor()
        lamport, counter = board.lamport + 1, board.counters[actor] + client.dice.choose((1, 50))
    client.send(client.edit(id, lamport, (actor, counter)))


def probe_hidden(client: MisbehavingClient) -> None:
    id = client.guess()
    if client.dice.one_in(3):
        dot = client.dot()
        client.send((dot, ({}, {}, {dot: id}, {})))
    else:
        client.send(client.edit(id, client.board.lamport + 1))


def refer_to_hidden(client: MisbehavingClient) -> None:
    """Create an entity that refers to a hidden one, such as a comment on a private sticker."""
    gen, board = client.gen, client.board
    fields = [(kind, name) for kind, k in gen.schema.kinds.items() for name in k.references]
    if not fields:
        raise NothingToActOn
    kind, name = client.dice.choose(fields)
    values, target = gen.stored_values(kind), client.guess()
    values[name] = (target, "V") if name == gen.schema.kinds[kind].place else target
    client.send(_making(client.dot(), board.lamport + 1, kind, values))


def break_schema(client: MisbehavingClient) -> None:
    """A write to any field, fixed or not, of a value that suits it or does not."""
    gen, dice = client.gen, client.dice
    kind = dice.choose(list(gen.schema.kinds))
    name, field = dice.choose(list(gen.schema.kinds[kind].fields.items()))
    id, value = gen.entity(kind), field.encode(gen.value(kind, name))
    if not field.fixed:
        max_len = field.type.text_len
        wrong: Any = "x" * (max_len + 1) if max_len else 2**53 - 1
        value = dice.choose((id if field.type.target_kinds else wrong, None, (1, "2")))
    dot = client.dot()
    client.send((dot, ({}, {name: {id: _register(dot, client.board.lamport + 1, value)}}, {}, {})))


def splice_falsely(client: MisbehavingClient) -> None:
    """It hangs a run on a character that is still to come, or removes one, or types too much."""
    gen, dice = client.gen, client.dice
    fields = [(kind, name) for kind, k in gen.schema.kinds.items() for name in sorted(k.texts)]
    if not fields:
        raise NothingToActOn
    kind, name = dice.choose(fields)
    id, future = gen.entity(kind) if dice.one_in(2) else client.guess(), client.foreign_actor()
    actor, counter = (dot := client.dot()).split(":")
    hook = (future, 2**40, 1) if dice.one_in(3) else ("", 0, 1)
    removed = [(future, 2**40, 2, 1, actor)] if dice.one_in(3) else []
    run = actor, int(counter), 2, hook, gen.pool.characters(2)
    client.send((dot, ({}, {f"~{name}": {id: ([run], removed, [], [])}}, {}, {})))


def mangle_delta(client: MisbehavingClient) -> None:
    dot, (entities, fields, _, _) = client.creation(client.dot())
    essay = {dot: _register(dot, entities[dot][1], "x" * 20_001)}
    deltas: tuple[Any, ...] = (
        None,
        (entities, {}, {}, {}),
        (entities, fields, {dot: dot}, {}),
        (entities, fields | {"x.owner": essay}, {}, {}),
        (entities | {"other:1": entities[dot]}, fields, {}, {}),
        client.creation(f"{client.foreign_actor()}:{2**40}")[1],
    )
    client.send((dot, client.dice.choose(deltas)))


def send_garbage(client: MisbehavingClient) -> None:
    client.connection.up.append(Packet(client.dice.choose(_GARBAGE), ()))


def probe_replay_buffer(world: World, device: Device, dice: Dice) -> None:
    """The observer looks for the oldest of their resume tokens that still gets a replay."""
    observer = next(device for device in world.devices if device.user == world.observer)
    number = dice.below(len(world.servers))
    server = world.servers[number]

    def gets_replay(resume: Resume) -> bool:
        connection = world.dial(observer, number)
        hello = {"type": "hello", "version": PROTOCOL_VERSION, "user": observer.user}
        hello |= {"resume": resume, "reads": READS}
        world.post(connection, encode_frames([hello])[0])
        server.take(connection, 1)
        server.work()
        frame = connection.next_down()
        if connection in server.connections:
            server.drop(connection)
        return frame is not None and decode_frame(frame)[0].get("snapshot") is False

    world.note(observer.name, "fault", "tries old resume tokens")
    tokens = list(world.observers_tokens)
    world.count["tail_end_found"] += 0 < bisect_left(tokens, True, key=gets_replay) < len(tokens)


MISBEHAVIOURS: tuple[Callable[[MisbehavingClient], None], ...] = (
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
