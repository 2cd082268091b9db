"""A server core and its clients around one table: real cores, real frames, no network."""

import itertools

from dotboard.crdt import ops
from dotboard.protocol import Settings, commands
from dotboard.protocol.client_messages import parse_hello
from dotboard.protocol.frames import decode_frame, encode_frames
from dotboard.store.catalog import create_board
from dotboard.store.memory import MemoryStore
from dotboard.store.reading import (
    finish_forgetting,
    load_board,
    load_replay_buffer,
    reader,
    run_job,
)
from dotboard.sync.client.client import Client
from dotboard.sync.client.events import Event, Reply
from dotboard.sync.identity import Identity, from_host
from dotboard.sync.policy.hooks import Hooks
from dotboard.sync.room.effects import Close, Consult, Send, Stream
from dotboard.sync.room.history import Past
from dotboard.sync.room.room import Room

_actors = itertools.count(1)


class Player(Client):
    def __init__(self, table, user, role, saved=None):
        super().__init__(lambda: f"a{next(_actors)}", saved)
        self.table, self.who = table, from_host(Identity(user, role, user.title()))
        self.heard, self.news, self.server = [], [], None

    def connect(self, server=None):
        self.cut()
        self.server, self.line = server or self.table.server, object()
        self.table.lines[self.line] = self
        hello = parse_hello(decode_frame(self.hello(None, None, None))[0])
        self.server.join(self.line, hello, self.who)
        return self

    def cut(self):
        if self.server:
            self.server.leave(self.line)
            del self.table.lines[self.line]
            self.server = None
            self.disconnected()

    def speak(self):
        frames = self.outgoing() if self.server else []
        for frame in frames:
            self.server.receive(self.line, frame)
        return frames

    def hear(self, frame):
        self.heard.append(frame)
        self.receive(frame)
        self.news += self.drain()

    def say(self, *messages):
        """Send what no honest client would, and give the answers."""
        return self.say_frame(encode_frames(messages)[0])

    def say_frame(self, frame):
        self.table.settle()
        before = len(self.heard)
        self.server.receive(self.line, frame)
        self.table.settle()
        return [m for m in self.messages(before) if m["type"] in ("ack", "refused", "done")]

    def forge(self, dot, delta):
        [answer] = self.say({"type": "op", "dot": dot, "delta": delta})
        return answer.get("reason", "ack")

    def messages(self, since=0):
        return [message for frame in self.heard[since:] for message in decode_frame(frame)]

    def tries(self, params, argument=None):
        """Do it, let the table settle, and give "ack" or the reason for its refusal."""
        id = self.do(params, argument).id
        self.table.settle()
        assert id not in self.local.pending
        return self.rejections[id].reason if id in self.rejections else "ack"

    def orders(self, command):
        key = self.command(command)
        self.table.settle()
        [reply] = [news for news in self.news if isinstance(news, Reply) and news.key == key]
        return reply.refusal.reason if reply.refusal else "ack"

    def writes(self, text, column="stop"):
        id = self.do(ops.CreateSticker(text, self.place(column))).id
        self.table.settle()
        return id

    def makes(self, kind, **values):
        id = self.do(ops.Create(kind, values)).id
        self.table.settle()
        assert id not in self.rejections, self.rejections[id]
        return id

    def events(self, kind):
        return [news.value for news in self.news if isinstance(news, Event) and news.kind == kind]

    def has_heard(self, text):
        return any(text.encode() in frame for frame in self.heard)


class Table:
    def __init__(self, authorize=None, schema=None, validate=None, **settings):
        asked = authorize and (lambda identity, board, params: authorize(identity, params))
        self.store, self.hooks, self.lines = MemoryStore(), Hooks("b", asked, validate), {}
        self.consults, self.now_ms = [], 1_000
        create_board(self.store, Settings(**settings), "b", schema=schema)
        self.servers = []
        self.server = self.start_server()
        self.owner = self.seat("olga", "owner")

    def start_server(self):
        finish_forgetting(self.store, "b")
        board_state, _ = load_board(self.store, "b")
        self.servers.append(
            Room(board_state, self.hooks, load_replay_buffer(self.store, "b", board_state))
        )
        return self.servers[-1]

    def restart(self):
        players = list(self.lines.values())
        for player in players:
            player.cut()
        self.servers = []
        self.server = self.start_server()
        for player in players:
            player.connect()
        self.settle()

    def seat(self, user, role="participant", server=None):
        player = Player(self, user, role).connect(server)
        self.settle()
        return player

    def enter(self, phase):
        assert self.owner.orders(commands.SetPhase(phase=phase)) == "ack"

    def work(self, server):
        while job := server.next_job(self.now_ms):
            server.finish(run_job(self.store, "b", job))

    def deliver(self, server):
        effects = server.drain()
        for effect in effects:
            if not (player := self.lines.get(effect.connection)):
                continue
            if isinstance(effect, Close):
                player.hear(encode_frames([effect.message])[0])
                player.cut()
            elif isinstance(effect, Consult):
                self.consults.append(effect)
            elif isinstance(effect, Send | Stream):
                for parcel in [effect.parcel] if isinstance(effect, Send) else effect.parcels:
                    for frame in parcel.frames():
                        player.hear(frame)
        return effects

    def settle(self):
        busy = True
        while busy:
            busy = sum(len(player.speak()) for player in self.lines.values())
            for server in self.servers:
                server.poke()
                self.work(server)
                server.announce_presence()
                busy += len(self.deliver(server))

    def history(self, user, id, field):
        past = Past(self.server.board, user, id)
        return [revision.value for revision in past.revisions(reader(self.store, "b"), field, 0)]

    @property
    def log(self):
        return self.store.read("b", 0, 10**6)
