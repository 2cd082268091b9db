"""What a user's own editors and undo may do to a text, and who may get one that was withdrawn."""

from collections import defaultdict
from collections.abc import Sequence, Set

from ...crdt.dots import Id
from ...crdt.replica import Change
from ..model import Board, Entry, leading_markers, markers_in, read_delta
from ..model.values import changes_in, default_of, is_additive, shown, standing_adds
from ..nodes.connection import Connection, Message
from ..nodes.device import Device
from ..observations import Direction, TextEdit, Values
from .base import Checker

_OPPOSITES = {"Add": "Remove", "Remove": "Add", "Increment": "Increment"}


class OpenEditors(Checker):
    """An editor replaces only what it was opened on, however long it has been open."""

    name = "open-editor"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._written_by: dict[str, object] = {}
        """The run of a client that made each operation."""

    def made(self, device: Device, change: Change, params: object) -> None:
        self._written_by[change.id] = device.client

    def edited(self, device: Device, edit: TextEdit) -> None:
        if (opened := edit.opened_on) is None:
            return
        for dot, text in edit.before.writes.items():
            is_own = self._written_by.get(dot) is device.client  # no client conflicts with itself
            if dot in edit.after.writes or dot in opened.writes or is_own:
                continue
            if text not in opened.texts:
                self.fail(f"{device.name}'s editor replaced {text!r}, and was not opened on it")
            if opened.texts - edit.before.texts:
                self.fail(f"{device.name}'s editor replaced {text!r}, which another had chosen")


class Undo(Checker):
    """Undo takes a whole step back, with all the wordings, and publishes no withdrawn text."""

    name = "undo"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._replaced: defaultdict[object, set[frozenset[str]]] = defaultdict(set)
        self._withdrawn: set[str] = set()
        self._inverses: defaultdict[object, list[set[object]]] = defaultdict(list)
        """By device and the writes that take a step back: the changes that may come with those."""
        self._is_grouping = False
        self._items: defaultdict[tuple[str, str], dict[str, object]] = defaultdict(dict)
        """By entity and set: the item of each add that anybody has made."""

    def grouping(self, device: Device, is_open: bool) -> None:
        self._is_grouping = is_open

    def stepped(self, device: Device, direction: Direction, change: Change, before: Values) -> None:
        operation, kinds = read_delta(change.delta), device.client.schema.data["kinds"]
        if not operation.subjects:
            return
        written, back = set[object](), set[object]()
        changes, changes_back = set[object](), set[object]()
        for id, name, write, _ in operation.puts:
            field = kinds[device.client.doc.entities[id][0]]["fields"].get(name)
            shape = field["shape"] if field else {"type": "custom"}
            if is_additive(shape):
                self._items[id, name] |= standing_adds([write])
            if id == operation.new:
                continue
            if is_additive(shape):
                for op, given in changes_in(shape, write.value, self._items[id, name]):
                    changes.add((id, name, op, given))
                    changes_back.add(
                        (id, name, _OPPOSITES[op], -given if op == "Increment" else given)
                    )
                continue
            unset = default_of(field) if field and "default" in field else None
            was = shown(shape, before[id, name]) if (id, name) in before else unset
            written.add((id, name, repr(shown(shape, write.value))))
            back.add((id, name, repr(bool(was) if name == "deleted" else was)))
        # A change that had no effect, such as adding an item that was there, is not taken back.
        allowed = self._inverses[device, frozenset(written)]
        if direction != "do" and not any(changes <= some for some in allowed):
            self.fail(
                f"{device.name}'s {direction} {change.id} is the reverse of none of its steps"
            )
        back |= {(operation.new, "deleted", "True")} if operation.new else set()
        self._inverses[device, frozenset(back)].append(changes_back)

    def edited(self, device: Device, edit: TextEdit) -> None:
        before, after = edit.before, edit.after
        self._withdrawn -= before.showing if before.private else before.texts
        if edit.direction != "do":
            self._judge(device, edit)
        if edit.written:
            replaced = self._replaced[device, edit.subject, edit.field, edit.written]
            replaced.add(before.texts)
            if self._is_grouping:  # One undo may take several writes to this field back.
                replaced |= self._replaced[device, edit.subject, edit.field, before.texts]
        self._withdrawn -= after.showing
        self._withdrawn |= _withdrawn_by(edit)

    def _judge(self, device: Device, edit: TextEdit) -> None:
        before, after, who = edit.before, edit.after, f"{device.name}'s {edit.direction}"
        replaced = self._replaced[device, edit.subject, edit.field, before.texts]
        if edit.written and before.texts and after.keeps_variants and after.texts not in replaced:
            self.fail(f"{who} left {sorted(after.texts)}, which is not what had been replaced")
        if not after.private:
            back = (after.showing - before.showing) | edit.written
            if secrets := leading_markers(back & self._withdrawn) - self.board.public:
                self.fail(f"{who} publishes {min(secrets).decode()}, withdrawn in private")


class Withdrawals(Checker):
    """A text that its author withdrew in private, while it was still unsent, reaches nobody.

    The promise ends if the text left before it was withdrawn, if the server had it before the
    reveal, if the rules forbid one of the author's steps, or if another device changes the entity.
    """

    name = "withdrawn"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._guarded: dict[bytes, tuple[Device, str]] = {}
        """Who withdrew each text, and by which operation."""
        self._let_go: set[bytes] = set()
        self._made: dict[str, tuple[Device, set[str], set[bytes]]] = {}
        """Each operation's maker, its subjects, and the texts that it wrote or left showing."""
        self._of_entity: defaultdict[str, set[bytes]] = defaultdict(set)
        self._changed_at: defaultdict[str, dict[Device | None, Entry]] = defaultdict(dict)
        """The last entry by which each device has changed an entity."""

    def made(self, device: Device, change: Change, params: object) -> None:
        self._made[change.id] = device, set[str]().union(*change.delta.fields.values()), set()
        if callable(params):  # a user's own operation may copy a text to another entity
            self._release(markers_in(repr(change.delta).encode()))

    def edited(self, device: Device, edit: TextEdit) -> None:
        showing = leading_markers(edit.after.showing | edit.written)
        for dot in edit.dots:
            self._made[dot][2].update(showing)
        for marker in showing:
            self._guarded.pop(marker, None)
        for marker in leading_markers(_withdrawn_by(edit)) - self._let_go:
            self._guarded[marker] = device, edit.dots[0]
            self._of_entity[edit.subject].add(marker)
        heard = (device.client.metadata.resume or (0,))[0]
        changes, pending = self._changed_at[edit.subject].values(), device.client.outbox.pending()
        # A device that starts again from an older copy has not heard of its own later changes.
        if any(entry.seq > heard and entry.dot not in pending for entry in changes):
            self._release(leading_markers(_withdrawn_by(edit)))  # That change has come first.

    def sending(self, device: Device, messages: Sequence[Message]) -> None:
        pending = device.client.outbox.pending()
        for message in messages:
            if made := self._made.get(message.get("dot", "")):
                held = {m for m in made[2] if m in self._guarded and self._guarded[m][1] in pending}
                self._release(made[2] - held)

    def committing(self, entry: Entry) -> None:
        maker, subjects, markers = self._made.get(entry.dot, (None, set(), set()))
        if self.board.before_reveal or maker is None:  # a forged text is sent unguarded
            self._release(markers.union(markers_in(entry.body)))
        refused = entry.type == "refused" and entry.content != "withdrawn"
        for subject in entry.operation.subjects if entry.operation else subjects:
            if entry.operation:
                self._changed_at[subject][maker] = entry
            if markers := self._of_entity.get(subject, set()):
                guarded = markers & self._guarded.keys()
                self._release({m for m in guarded if refused or self._guarded[m][0] is not maker})

    def released(self, device: Device, dot: Id) -> None:
        """A text may be withdrawn between a refusal and its author's hearing of it."""
        rejection = device.client.rejections.get(dot)
        if rejection and rejection.reason != "withdrawn" and dot in self._made:
            for subject in self._made[dot][1]:
                self._release(self._of_entity[subject] & self._guarded.keys())

    def _release(self, markers: Set[bytes]) -> None:
        self._let_go |= markers
        for marker in markers:
            self._guarded.pop(marker, None)

    def sent(self, connection: Connection, data: bytes, messages: Sequence[Message]) -> None:
        for marker in sorted(self._guarded.keys() & markers_in(data)):
            if (author := self._guarded[marker][0].user) != connection.user:
                self.fail(
                    f"{connection.user} was sent {marker.decode()}, which {author} had withdrawn"
                )


def _withdrawn_by(edit: TextEdit) -> frozenset[str]:
    before, after = edit.before, edit.after
    if not (before.private and after.private):
        return frozenset()
    unshown = (before.showing | edit.written) - after.showing
    return (before.texts - after.texts) | unshown
