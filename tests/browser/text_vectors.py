"""Conformance vectors for text that merges by character: its lattice, and a client that types."""

import json
from random import Random

from dotboard.crdt import Replica, State, ops
from dotboard.protocol.errors import ProtocolError
from dotboard.protocol.types import parse_state
from dotboard.sync.client.client import Client
from dotboard.sync.client.splices import MAX_INSERTED, MAX_RANGES
from dotboard.sync.refusal import Refusal
from tests.browser.edge_vectors import params_data
from tests.crdt.notebook import toggle

NOTE = "ann:1"
BOARD = Replica("ann").do(ops.CreateSticker("", ("start", "V"))).delta
LETTERS = 'abc😀\uffff \n"\x7f\x1f\u2028'


def text_vectors():
    return {
        "board": BOARD,
        "merges": [merge_vector(Random(seed)) for seed in range(40)],
        "forms": form_vectors(),
        "sessions": [*(session(Random(seed)) for seed in range(30)), long_session()],
    }


def notes(holder):
    return holder.view().entities[NOTE].values["notes"]


def any_splice(random, size):
    start = random.choice([0, size, random.randint(0, size)])
    remove = min(random.choice([0, 0, 0, 1, 5, 300]), size - start)
    length = random.choice([0, 1, 1, 1, 2, 4] * 4 + [600])
    return ops.Splice(NOTE, "notes", start, remove, "".join(random.choices(LETTERS, k=length)))


def merge_vector(random):
    """Three type at once, and a fourth hears some of it. Two of the three may share an actor."""
    typists = [Replica(actor, BOARD) for actor in ("bob", "Cy", random.choice(["bob", "dee"]))]
    deltas, anchors = [], []
    for _ in range(50):
        typist = random.choice(typists)
        for delta in random.sample(deltas, random.randint(0, min(len(deltas), 8))):
            typist.apply(delta)
        deltas.append(typist.do(any_splice(random, len(notes(typist)))).delta)
        if random.random() < 0.3:
            deltas.append(toggle(typist, random, NOTE, "notes"))
        anchors.append(typist.anchor(NOTE, "notes", random.randint(0, len(notes(typist)))))
    heard = random.choices([*deltas, typists[0].state], k=random.choice([40, 120]))
    reader, lengths = Replica("eve", BOARD), []
    for delta in heard:
        reader.apply(delta)
        lengths.append(len(notes(reader)))
    return {
        "deltas": heard,
        "lengths": lengths,
        "text": notes(reader),
        "state": reader.state,
        "anchors": [[anchor, reader.locate(anchor)] for anchor in anchors],
        "summary": reader.summary().hex(),
        "diff": [typists[1].summary().hex(), reader.diff(typists[1].summary())],
    }


def form_vectors():
    """Texts that are one change away from a sound one, and whether a codec takes each."""
    runs = [["a", 1, 3, ["", 0, 1], "x😀"], ["a", 4, 1, ["a", 3, 0], "y"]]
    removals = [["a", 6, 2, 1, ""], ["a", 2, 1, 2, "b"], ["a", 6, 1, 1, "b"], ["a", 7, 1, 2, "b"]]
    sound = [runs, removals, [["a", 9], ["b", 1]], [["a", 2, 1, "😀"], ["a", 6, 2, "xy"]]]
    old = [runs, [["a", 2, 1], ["a", 6, 2]], [["a", 9]]]
    others = [0, 1, 2, 3, 5, 2**53 - 1, 0.5, True, None, "", "a", "b", "\0", "\ud83d", []]

    def changed(part):
        yield from others
        for at, item in enumerate(part if isinstance(part, list) else []):
            yield [*part[:at], *part[at + 1 :]]
            yield [*part[: at + 1], *part[at:]]
            yield from ([*part[:at], other, *part[at + 1 :]] for other in changed(item))

    def tuples(part):
        return tuple(map(tuples, part)) if isinstance(part, list) else part

    def is_taken(text):
        try:
            parse_state(({}, {"~notes": {NOTE: tuples(text)}}, {}, {}))
        except ProtocolError:
            return False
        return True

    return [
        [text, is_taken(text)]
        for text in [sound, [[], [], [], []], *changed(sound), old, *changed(old)]
    ]


class Typist(Client):
    """A client with no outbox, so that its keystrokes grow an operation. It notes each call."""

    def __init__(self):
        super().__init__(lambda: "me")
        self.calls, self.bob = [], Replica("bob", BOARD)
        self.confirm(BOARD)
        self.metadata.role = "owner"
        self.outbox.set_actor("me", False)

    def note(self, call, given, change=None):
        shown = {
            "change": change and change._asdict(),
            "text": notes(self),
            "pending": list(self.outbox.pending()),
            "rejections": [params_data(one.params) for one in self.rejections.values()],
            "next": [one.params and params_data(one.params) for one in self.previews()],
        }
        self.calls.append(json.loads(json.dumps([call, given, shown])))

    def previews(self):
        return self.next_undo(), self.next_redo()

    def type(self, *edit):
        params = ops.Splice(NOTE, "notes", *edit)
        self.note("do", params_data(params), self.do(params))

    def hear(self, params):
        delta = self.bob.do(params).delta
        self.confirm(delta)
        self.note("hear", delta)

    def answer(self, is_refused):
        """All is sent, and the oldest operation gets its answer."""
        self.outbox.take_messages()
        dot, delta = next(iter(self.outbox.pending().items()))
        if not is_refused:
            self.confirm(delta)
            self.bob.apply(delta)
        self._on_answer(dot, Refusal("forbidden", "no") if is_refused else None)
        self.note("answer", [is_refused, delta])


def session(random):
    me, caret = Typist(), 0
    for _ in range(120):
        size, luck = len(notes(me)), random.random()
        caret = min(caret, size) if random.random() < 0.85 else random.randint(0, size)
        if luck < 0.35:
            me.type(caret, 0, random.choice("abcdef😀 "))
            caret += 1
        elif luck < 0.47 and caret:
            caret -= 1
            me.type(caret, 1)
        elif luck < 0.55:
            params = any_splice(random, size)
            me.type(params.start, params.remove, params.insert[:9])
        elif luck < 0.75:
            call = random.choice(["undo", "undo", "redo"])
            me.note(call, None, getattr(me, call)())
        elif luck < 0.82:
            params = any_splice(random, len(notes(me.bob)))
            me.hear(ops.Splice(NOTE, "notes", params.start, params.remove, params.insert[:3]))
        elif me.outbox.pending():
            me.answer(random.random() < 0.2)
    return me.calls


def long_session():
    """A splice that removes too many ranges, and inserts too much, to be one operation."""
    me, count = Typist(), MAX_RANGES + 1
    runs = tuple(("cy", 2 * n + 1, 1, ("", 0, 1), "x") for n in range(count))
    scattered = State({}, {"~notes": {NOTE: (runs, (), (), ())}})
    me.confirm(scattered)
    me.note("hear", scattered)
    me.type(0, count, "😀" * (MAX_INSERTED + 1))
    me.answer(False)
    me.answer(True)
    me.note("undo", None, me.undo())
    me.type(0, 0, "😀" * (MAX_INSERTED + 1))
    for call in ("undo", "redo"):
        me.note(call, None, getattr(me, call)())
    while me.outbox.pending():
        me.answer(False)
    return me.calls


def splice_values():
    """Params at the edge of what a splice takes, with the state to try them on."""
    ann = Replica("ann", BOARD)
    ann.do(ops.Splice(NOTE, "notes", 0, 0, "a😀c"))
    most = ann.view().schema.kinds["sticker"].fields["notes"].shape.max_len
    numbers = [-1, 0, 3, 4, 0.5, "1", True, None]
    inserts = ["", "\0", "\ud83d", None, 1, "😀" * (most - 3), "😀" * (most - 2)]
    return ann.state, [
        *(ops.Splice(NOTE, "notes", start, remove) for start in numbers for remove in numbers),
        *(ops.Splice(NOTE, "notes", 0, 0, insert) for insert in inserts),
        *(ops.Splice(NOTE, name, 0) for name in ["text", "title", "x.a", "~notes", "valueOf", 1]),
        *(ops.Splice(id, "notes", 0) for id in ["ann:9", ops.NEW, None]),
        ops.Write(NOTE, {"notes": "whole"}),
        ops.Create("sticker", {"place": ("start", "V"), "notes": ""}),
        ops.Together([ops.Splice(NOTE, "notes", 0, 0, "a")]),
    ]
