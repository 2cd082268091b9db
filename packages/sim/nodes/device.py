"""A client's machine: the real `Client`, and a model of its outbox file."""

from collections.abc import Callable

from ...crdt.anchors import Anchor
from ...crdt.dots import Id
from ...crdt.state import State
from ...protocol.state_codec import decode_state, encode_state
from ...sync.client.client import Client
from ...sync.client.outbox import OutboxUpdate
from ...sync.policy.identity import Credentials
from ..model import CharId, read_delta
from ..observations import FieldRef, TextState
from .connection import Connection

BOARD = "simulated"


def blank_outbox() -> OutboxUpdate:
    return OutboxUpdate(None, [], True, {}, {})


def _typed_by(delta: State) -> set[CharId]:
    splice = read_delta(delta).splice
    return set(splice.inserted) if splice else set()


class Device:
    def __init__(
        self, name: str, who: Credentials, text: bool, new_actor: Callable[[], str], window: int
    ) -> None:
        self.name, self.who, self.user, self.text = name, who, who.user, text
        self.connection: Connection | None = None
        self.never_saved: set[Id] = set()
        """The operations that died with the program before they were on disk."""
        self.never_saved_characters: set[CharId] = set()
        """The keystrokes that died so, after they had joined an operation that was on disk."""
        self.dismissed: set[Id] = set()
        self.failed_to_save: set[Id] = set()
        """The operations that were pending while the disk failed, and so may leave unsaved."""
        self.editor: tuple[FieldRef, TextState] | None = None
        """The field that is open in an editor, and how the field looked when it was opened."""
        self._new_actor, self._window = new_actor, window
        self._start(blank_outbox())

    def _start(self, outbox: OutboxUpdate) -> None:
        self.outbox = _copy(outbox)
        self.client = Client(self._new_actor, _copy(outbox), window=self._window)
        self.disk_fails = self._disk_has_failed = False
        self._writing: OutboxUpdate | None = None
        self._unwritten: OutboxUpdate | None = None
        self.shared: object = None
        """The value last given to `set_presence`."""
        self.caret: Anchor | None = None

    def reopen(self, outbox: OutboxUpdate | None = None) -> OutboxUpdate:
        """Restart the program on a copy of `outbox`, or else of its own. Returns the original."""
        self.never_saved.update(self.client.outbox.entries.keys() - self.outbox.operations.keys())
        self.never_saved.update(self.failed_to_save - self.outbox.operations.keys())
        for dot, delta in self.client.outbox.pending().items():
            if saved := self.outbox.operations.get(dot):
                self.never_saved_characters |= _typed_by(delta) - _typed_by(saved.delta)
        outbox = outbox or self.outbox
        self._start(outbox)
        return outbox

    def wipe(self) -> None:
        """Empty the device, because its user has been erased."""
        self.dismissed.update(self.client.outbox.pending(), self.client.rejections)
        self.editor = None
        self.reopen(blank_outbox())

    def dismiss_all(self) -> None:
        for id in list(self.client.rejections):
            self.dismissed.add(id)
            self.client.dismiss(id)

    def write(self) -> None:
        """Put the next change on disk. The client hears of it only from `finish_write`."""
        if self._writing or not (change := self._unwritten or self.client.unsaved()):
            return
        if self.disk_fails:
            self._unwritten, self._disk_has_failed = change, True
            self.failed_to_save.update(self.client.outbox.pending())
            self.client.saving_failed(OSError("the disk is full"))
            return
        self._writing, self._unwritten = change, None
        metadata, confirmed, _, operations, actors = self.outbox
        if change.whole:
            confirmed = [decode_state(encode_state(state)) for state in change.confirmed]
        else:
            confirmed += change.confirmed
        for dot, held in change.operations.items():
            if held:
                operations[dot] = held
            else:
                operations.pop(dot, None)
        for actor, signed in change.actors.items():
            if signed is None:
                actors.pop(actor, None)
            else:
                actors[actor] = signed or actors.get(actor, False)
        self.outbox = OutboxUpdate(change.metadata or metadata, confirmed, True, operations, actors)

    def finish_write(self) -> None:
        if self._writing:
            self.client.saved(self._writing)
            self._writing, self._disk_has_failed = None, False

    def save(self) -> None:
        self.finish_write()
        self.write()
        self.finish_write()

    def made(self, dot: Id) -> None:
        if self._disk_has_failed:
            self.failed_to_save.add(dot)


def _copy(outbox: OutboxUpdate) -> OutboxUpdate:
    metadata, confirmed, whole, operations, actors = outbox
    return OutboxUpdate(metadata, list(confirmed), whole, dict(operations), dict(actors))
