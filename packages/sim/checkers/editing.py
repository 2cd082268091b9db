"""What a user's own editors and undo may do to a text, and who may get one that was withdrawn."""

from collections import defaultdict
from collections.abc import Sequence, Set

from ...crdt.replica import Change
from ..acts import Act, Values, Way
from ..device import Device
from ..link import Link
from ..model import Board, Entry, marks_in, own_marks, read_delta
from .base import Checker, Message


class OpenEditors(Checker):
    """An editor replaces only what it was opened on, however long it has been open."""

    name = "open-editor"

    def acted(self, device: Device, act: Act) -> None:
        if (opened := act.opened_on) is None:
            return
        actor = act.dots[0].split(":")[0]
        for dot, text in act.before.writes.items():
            # A register has room for one text of each actor, so a write replaces its actor's last.
            if dot in act.after.writes or dot in opened.writes or dot.split(":")[0] == actor:
                continue
            if text not in opened.texts:
                self.fail(f"{device.name}'s editor replaced {text!r}, and was not opened on it")
            if opened.texts - act.before.texts:
                self.fail(f"{device.name}'s editor replaced {text!r}, which another had chosen")


class Undo(Checker):
    """Undo takes a whole step back, with all the wordings, and publishes no withdrawn text."""

    name = "undo"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._replaced: defaultdict[object, set[frozenset[str]]] = defaultdict(set)
        self._withdrawn: set[str] = set()
        self._ways_back: set[object] = set()

    def stepped(self, device: Device, way: Way, change: Change, before: Values) -> None:
        deed, kinds = read_delta(change.delta), device.core.schema.data["kinds"]
        if not deed.subjects:
            return
        if way != "do":
            written = frozenset((p.id, p.field, repr(p.write.value)) for p in deed.puts)
            if (device, written) not in self._ways_back:
                self.fail(f"{device.name}'s {way} {change.id} is the reverse of none of its steps")
        back = {(deed.new, "deleted", "True")} if deed.new else set()
        for id, name, _, _ in deed.puts:
            if id != deed.new:
                field = kinds[device.core.local.doc.entities[id][0]]["fields"].get(name, {})
                unset = False if name == "deleted" else field.get("default")
                back.add((id, name, repr(before.get((id, name), unset))))
        self._ways_back.add((device, frozenset(back)))

    def acted(self, device: Device, act: Act) -> None:
        before, after = act.before, act.after
        self._withdrawn -= before.showing if before.private else before.texts
        if act.way != "do":
            self._judge(device, act)
        if act.written:
            self._replaced[device, act.subject, act.field, act.written].add(before.texts)
        self._withdrawn -= after.showing
        self._withdrawn |= _withdrawn_by(act)

    def _judge(self, device: Device, act: Act) -> None:
        before, after, who = act.before, act.after, f"{device.name}'s {act.way}"
        replaced = self._replaced[device, act.subject, act.field, before.texts]
        if act.written and before.texts and after.keeps_variants and after.texts not in replaced:
            self.fail(f"{who} left {sorted(after.texts)}, which is not what had been replaced")
        if not after.private:
            back = (after.showing - before.showing) | act.written
            if secrets := own_marks(back & self._withdrawn) - self.board.public:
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

    def made(self, device: Device, change: Change, params: object) -> None:
        self._made[change.id] = device, set[str]().union(*change.delta.fields.values()), set()
        if callable(params):  # a user's own operation may copy a text to another entity
            self._release(marks_in(repr(change.delta).encode()))

    def acted(self, device: Device, act: Act) -> None:
        shown = own_marks(act.after.showing | act.written)
        for dot in act.dots:
            self._made[dot][2].update(shown)
        for mark in shown:
            self._guarded.pop(mark, None)
        for mark in own_marks(_withdrawn_by(act)) - self._let_go:
            self._guarded[mark] = device, act.dots[0]
            self._of_entity[act.subject].add(mark)

    def sending(self, device: Device, messages: Sequence[Message]) -> None:
        pending = device.core.local.pending
        for message in messages:
            if made := self._made.get(message.get("dot", "")):
                held = {m for m in made[2] if m in self._guarded and self._guarded[m][1] in pending}
                self._release(made[2] - held)

    def committing(self, entry: Entry) -> None:
        maker, subjects, marks = self._made.get(entry.dot, (None, set(), set()))
        if self.board.before_reveal or maker is None:  # a forger's text is sent unguarded
            self._release(marks.union(marks_in(entry.body)))
        refused = entry.type == "refused" and entry.content != "withdrawn"
        for subject in entry.deed.subjects if entry.deed else subjects:
            if marks := self._of_entity.get(subject, set()):
                guarded = marks & self._guarded.keys()
                self._release({m for m in guarded if refused or self._guarded[m][0] is not maker})

    def _release(self, marks: Set[bytes]) -> None:
        self._let_go |= marks
        for mark in marks:
            self._guarded.pop(mark, None)

    def sent(self, link: Link, data: bytes, messages: Sequence[Message]) -> None:
        for mark in sorted(self._guarded.keys() & marks_in(data)):
            if (author := self._guarded[mark][0].user) != link.user:
                self.fail(f"{link.user} was sent {mark.decode()}, which {author} had withdrawn")


def _withdrawn_by(act: Act) -> frozenset[str]:
    before, after = act.before, act.after
    if not (before.private and after.private):
        return frozenset()
    unshown = (before.showing | act.written) - after.showing
    return (before.texts - after.texts) | unshown
