"""Real rooms and real clients around one table. They exchange real frames, with no network."""

from dotboard.protocol import Settings, commands
from dotboard.protocol.answers import Moment
from dotboard.protocol.frames import encode_frames
from dotboard.sim.nodes.hooks import at_once
from dotboard.store.catalog import create_board
from dotboard.store.memory import MemoryStore
from dotboard.store.reading import (
    BoardLog,
    finish_forgetting,
    load_board,
    load_replay_buffer,
    run_job,
)
from dotboard.sync.log.entries import START, Forget
from dotboard.sync.log.past_values import PastValues
from dotboard.sync.policy.audience import Reader
from dotboard.sync.policy.hooks import Hooks
from dotboard.sync.room.activity import Changes
from dotboard.sync.room.effects import Authorize, Close, Send, Stream
from dotboard.sync.room.history import Past, PastBoard
from dotboard.sync.room.room import Room
from dotboard.sync.room.thresholds import THRESHOLDS
from tests.sync.player import Player


def next_job(room):
    """Step until the room has a job for the store. None if it runs out of work first."""
    while room.has_work:
        if job := room.step(0):
            return job
    return None


class Table:
    def __init__(
        self, authorize=None, schema=None, validate=None, thresholds=THRESHOLDS, log=(), **settings
    ):
        """With a `log`, the board goes on from these records."""
        asked = authorize and (lambda identity, board, params: authorize(identity, params))
        self.store, self.hooks, self.lines = MemoryStore(), Hooks("b", asked, validate), {}
        self.now_ms = 1_000
        if log:
            self.store.append("b", START, log)
        else:
            create_board(self.store, Settings(**settings), "b", schema=schema)
        self.servers, self.thresholds = [], thresholds
        self.server = self.start_server()
        self.owner = self.seat("olga", "owner")

    def start_server(self):
        finish_forgetting(self.store, "b")
        board_state, _ = load_board(self.store, "b")
        buffer = load_replay_buffer(self.store, "b", board_state, self.thresholds)
        self.servers.append(Room(board_state, self.hooks, buffer, self.thresholds))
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

    def forget(self, user=None):
        """Erase a user, or forget the history."""
        self.server.request(Forget(user))
        self.work(self.server)
        self.restart()

    def restore(self, seq):
        """As the host. Returns the report."""
        request = self.server.request(commands.RestoreBoard(seq=seq))
        self.settle()
        if request.error:
            raise request.error
        return request.report

    def seat(self, user, role="participant", server=None):
        player = Player(self, user, role).connect(server)
        self.settle()
        return player

    def enter(self, phase):
        assert self.owner.orders(commands.SetPhase(phase=phase)) == "ack"

    def work(self, server):
        while server.has_work:
            if job := server.step(self.now_ms):
                server.finish(run_job(self.store, "b", job))

    def deliver(self, server):
        effects = server.drain()
        for effect in effects:
            if not (player := self.lines.get(effect.connection)):
                continue
            if isinstance(effect, Close):
                player.hear(encode_frames([effect.message])[0])
                player.cut()
            elif isinstance(effect, Authorize):
                results = [at_once(self.hooks.authorize(request)) for request in effect.requests]
                server.authorized(effect.connection, results)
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

    def reader(self, user):
        """As the user is seated, or else as a participant."""
        seated = (player.who for player in self.lines.values() if player.who.user == user)
        return next(map(self.server.board.reader, seated), Reader(user, "participant"))

    def state_at(self, user, seq):
        return PastBoard(self.server.board, self.reader(user), self.past, Moment(seq)).state()

    def history(self, user, id, field):
        past = Past(self.server.board, self.reader(user), id)
        return [revision.value for revision in past.revisions(self.past.record, field, 0)]

    def changes(self, user):
        return Changes(self.server.board, self.reader(user), self.past, PastValues())

    @property
    def past(self):
        return BoardLog(self.store, "b")

    @property
    def log(self):
        return self.store.read("b", 0, 10**6)
