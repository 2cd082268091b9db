"""One text on each library, behind the same four calls, and the rows that are measured on it."""

import gc
import random
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeAlias

import loro
import pycrdt

from dotboard.crdt import Replica, ops
from dotboard.protocol import decode_state, encode_state
from dotboard.schema import Field, Kind, Schema, Text

from .on_dotboard import actor
from .rows import OURS
from .timing import Figure, Figures, Trial, race

Patch: TypeAlias = Sequence
"""A position, how many characters are removed there, and what is inserted."""

KEYSTROKES = 25_000
PAGES = Schema("pages", {"page": Kind({"body": Field(Text(100_000), merge="characters")})})
_BLANK = Replica(actor(99), schema=PAGES).do(ops.Create("page", {}))
_SENTENCE = "the review waits for days and nobody knows who should merge it so we ask again"


class OurText:
    def __init__(self, writer: int = 0) -> None:
        self.replica = Replica(actor(writer), _BLANK.delta, schema=PAGES)

    def type(self, patch: Patch) -> bytes:
        return encode_state(self.replica.do(ops.Splice(_BLANK.id, "body", *patch)).delta)

    def receive(self, update: bytes) -> None:
        self.replica.apply(decode_state(update))

    def read(self) -> str:
        return self.replica.view().entities[_BLANK.id].values["body"]

    def save(self) -> bytes:
        return encode_state(self.replica.state)


class PycrdtText:
    """Its positions are bytes, so it is given only ASCII."""

    def __init__(self, writer: int = 0) -> None:
        self.doc: pycrdt.Doc = pycrdt.Doc(client_id=2**31 + writer)
        self.text, self.outbox = self.doc.get("body", type=pycrdt.Text), []
        if not writer:  # a replica that only receives never encodes an update
            self.doc.observe(lambda event, keep=self.outbox.append: keep(event.update))

    def type(self, patch: Patch) -> bytes:
        start, remove, insert = patch
        if remove and insert:
            self.text[start : start + remove] = insert
        elif remove:
            del self.text[start : start + remove]
        else:
            self.text.insert(start, insert)
        return self.outbox.pop()

    def receive(self, update: bytes) -> None:
        self.doc.apply_update(update)

    def read(self) -> str:
        return str(self.text)

    def save(self) -> bytes:
        return self.doc.get_update()


class LoroText:
    def __init__(self, writer: int = 0) -> None:
        self.doc = loro.LoroDoc()
        self.text, self.outbox = self.doc.get_text("body"), []
        keep = self.outbox.append  # the callback stays subscribed while it returns True
        self.subscription = self.doc.subscribe_local_update(lambda update: keep(update) or True)

    def type(self, patch: Patch) -> bytes:
        self.text.splice(*patch)
        self.doc.commit()
        return self.outbox.pop()

    def receive(self, update: bytes) -> None:
        self.doc.import_(update)

    def read(self) -> str:
        return self.text.to_string()

    def save(self) -> bytes:
        return self.doc.export(loro.ExportMode.Snapshot())


LIBRARIES = {OURS: OurText, "pycrdt": PycrdtText, "Loro": LoroText}


def prose(keystrokes: int) -> list[Patch]:
    """Somebody types words, mends a slip in one of four, and now and then goes elsewhere."""
    draw, patches, caret, size = random.Random(0), list[Patch](), 0, 0
    while len(patches) < keystrokes:
        if draw.random() < 0.1:
            caret = draw.randint(0, size)
        word = draw.choice(_SENTENCE.split()) + " "
        slips = draw.randint(1, len(word)) if draw.random() < 0.25 else 0
        patches += [(caret + at, 0, letter) for at, letter in enumerate(word)]
        patches += [(caret + len(word) - 1 - at, 1, "") for at in range(slips)]
        caret, size = caret + len(word) - slips, size + len(word) - slips
    return patches[:keystrokes]


def plain_text(patches: Sequence[Patch]) -> str:
    text = ""
    for start, remove, insert in patches:
        text = text[:start] + insert + text[start + remove :]
    return text


def keystroke_trial(library: type, patches: Sequence[Patch], expected: str) -> Trial:
    """Each is typed, encoded, decoded and applied. The receiver keeps its text in order."""
    writer, reader = library(0), library(1)
    for patch in patches[:2]:
        reader.receive(writer.type(patch))
        reader.read()
    return Trial(
        lambda patch: reader.receive(writer.type(patch)),
        patches[2:],
        lambda: writer.read() == reader.read() == expected,
    )


def measure(patches: Sequence[Patch], rounds: int, rows: set[str]) -> Iterator[tuple[str, Figures]]:
    expected = plain_text(patches)
    if "keystroke" in rows:
        gc.collect()
        gc.freeze()
        trial = partial(keystroke_trial, patches=patches, expected=expected)
        yield "keystroke", race({n: partial(trial, each) for n, each in LIBRARIES.items()}, rounds)
        gc.unfreeze()
    if "text" in rows:
        yield "text", {name: _snapshot_kb(each(), patches) for name, each in LIBRARIES.items()}


def _snapshot_kb(text: OurText, patches: Sequence[Patch]) -> Figure:
    for patch in patches:
        text.type(patch)
    snapshot = text.save()
    return Figure(min(len(snapshot), len(zlib.compress(snapshot))) / 1000)
