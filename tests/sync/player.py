"""A real client with helpers for tests. It exchanges its frames with the rooms of a `Table`."""

import itertools

from dotboard.crdt import ops
from dotboard.protocol.client_messages import parse_hello
from dotboard.protocol.frames import FrameReader, decode_frame, encode_frames
from dotboard.sync.client.client import Client
from dotboard.sync.client.events import Event, Reply
from dotboard.sync.policy.identity import Identity, from_host

_actors = itertools.count(1)


class Player(Client):
    def __init__(self, table, user, role, stored=None, **options):
        super().__init__(lambda: f"a{next(_actors)}", stored, **options)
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
        reader = FrameReader()
        return [message for frame in self.heard[since:] for message in reader.read(frame)]

    def tries(self, params, argument=None):
        """Do it, let the table settle, and give "ack" or the reason for its refusal."""
        id = self.do(params, argument).id
        self.table.settle()
        assert not self.outbox.is_pending(id)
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
