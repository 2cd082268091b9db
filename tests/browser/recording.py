"""Records all that the simulator's Python clients are given, and all that they send and show."""

import json
import re
from collections.abc import Mapping
from contextlib import contextmanager
from dataclasses import is_dataclass
from unittest.mock import patch

from dotboard.client import FileInfo
from dotboard.crdt.view import Entity
from dotboard.protocol.frames import decode_frame
from dotboard.sim import simulate
from dotboard.sim.nodes.device import Device
from dotboard.sync.client.client import Client
from tests.browser.edge_vectors import params_data
from tests.browser.vectors import TABLES

_FILLER = re.compile("🙂{100,}")
_OF_AN_ENTITY = ["id", "values", "variants", "votes", "column", "parent", "holder", "members"]


def record(profile, seed, ops, schema):
    """The events of one run, for `simulated.js`. Those of all devices stand in one list."""
    events = []

    class Recorded(RecordedDevice):
        log, saves = events, {}

    with (
        patch("dotboard.sim.world.Device", Recorded),
        patch("dotboard.sim.run._check_non_interference"),
    ):
        report = simulate(seed, ops=ops, profile=profile, schema=schema, shrink=False)
    assert report.ok, report.violation
    return {"name": f"{schema.name} {profile} {seed}", "events": events}


class RecordedDevice(Device):
    """It names each state of its outbox, so that JavaScript can reload from the same one."""

    def _start(self, outbox):
        _, save = self.saves.get(id(outbox), (None, None))

        def client(new_actor, stored, window):
            """It keeps the usual window, since that is the only one that a browser has."""
            return RecordedClient(self, save, new_actor, stored)

        with patch("dotboard.sim.nodes.device.Client", client):
            super()._start(outbox)
        self._name_outbox(save)

    def write(self):
        before = self.outbox
        super().write()
        if self.outbox is not before:
            self._name_outbox(self.client.last_save)

    def _name_outbox(self, save):
        self.saves[id(self.outbox)] = self.outbox, save  # kept alive, so that its id is not reused


class RecordedClient(Client):
    def __init__(self, device, save, new_actor, saved):
        self._device, self._drawn, self._shown = device, [], {}

        def draw_actor():
            self._drawn.append(new_actor())
            return self._drawn[-1]

        super().__init__(draw_actor, saved)
        self._presence = dict(self._presence_told)  # in the order in which a browser sends them
        self._note("start", save)

    def _note(self, call, *given, sent=None):
        """Of what is shown, an event holds only the parts that have changed."""
        shown = self._shows() if self.metadata.resume else {}
        spelled = {part: repr(now) for part, now in shown.items()}  # `==` takes True for 1
        changed = {part: shown[part] for part in shown if self._shown.get(part) != spelled[part]}
        self._shown |= spelled
        event = {"device": self._device.name, "call": call, "given": plain(given)}
        event |= {"actors": self._drawn[:], "shown": plain(changed, brief=True)}
        self._device.log.append(event | {"sent": plain(sent)})
        self._drawn.clear()

    def _shows(self):
        view = self.view()
        return {
            **{part: dict(getattr(view, part)) for part in TABLES},
            "columns": {name: [item.id for item in items] for name, items in view.columns.items()},
            "mine": sorted(self.mine()),
            "private": sorted(self.private()),
            "pending": list(self.outbox.pending()),
            "rejections": dict(self.rejections),
            "nextUndo": self.next_undo(),
            "nextRedo": self.next_redo(),
        }

    def unsaved(self):
        if change := super().unsaved():
            self.last_save = len(self._device.log)
            with_copy = change.metadata is not None or None in change.operations.values()
            self._note("save", self.last_save, with_copy)
        return change

    def hello(self, token, secret, name):
        frame = super().hello(token, secret, name)
        [hello] = decode_frame(frame)
        self._note("hello", sent={key: hello[key] for key in ("resume", "reads", "snapshot")})
        return frame

    def outgoing(self):
        for _ in range(2):  # a browser stores an operation at once, and so holds none back
            self._device.save()
        frames = super().outgoing()
        self._note("outgoing", sent=[m for frame in frames for m in decode_frame(frame)])
        return frames

    def place(self, *given, **options):
        """The key goes into the params, so JavaScript needs no name for it."""
        place = super().place(*given, **options)
        self._drawn.clear()
        return place

    def do(self, params, argument=None, *, replacing=None):
        change = super().do(params, argument, replacing=replacing)
        self._note("do", params, replacing)
        return change

    @contextmanager
    def transaction(self):
        """The block's events go inside this one, since JavaScript takes a function."""
        log, start, has_raised = self._device.log, len(self._device.log), True
        is_undo = "submit_edit" in vars(self)  # that transaction is the client's own
        try:
            with super().transaction():
                yield
            has_raised = False
        finally:
            if not is_undo:
                inside, log[start:] = log[start:], []
                self._note("transaction", has_raised)
                log[-1]["given"].append(inside)

    @contextmanager
    def undo_step(self):
        self._note("begin_undo_step")
        with super().undo_step():
            yield
        self._note("end_undo_step")

    def receive(self, frame):
        super().receive(frame)
        self._note("receive", json.loads(frame) if isinstance(frame, str) else decode_frame(frame))

    def _grow(self, *given):
        """A browser stores an operation at once, and what is stored takes no more keystrokes."""

    def set_caret(self, start):
        super().set_caret(start)
        self._note("set_caret", self._presence["caret"]["caret"])

    def command(self, command):
        key = super().command(command)
        self._note("command", command.model_dump())
        return key

    def ask(self, type, **question):
        key = super().ask(type, **question)
        self._note("ask", {"type": type, **question})
        return key


def _recorded(name):
    def call(self, *given):
        result = getattr(Client, name)(self, *given)
        self._note(name, *given)
        return result

    return call


for _name in ("undo", "redo", "dismiss", "set_editing", "set_presence", "disconnected"):
    setattr(RecordedClient, _name, _recorded(_name))


def plain(value, brief=False):
    """As JSON would hold it. With `brief`, a pasted text is cut short and records are objects."""
    if is_dataclass(value) and not isinstance(value, FileInfo):
        value = params_data(value)
    elif isinstance(value, Entity):
        value = {name: getattr(value, name) for name in _OF_AN_ENTITY}
    elif brief and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: plain(item, brief) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item, brief) for item in value]
    return _FILLER.sub("…", value) if brief and isinstance(value, str) else value
