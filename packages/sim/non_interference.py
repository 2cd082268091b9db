"""Non-interference: a run and its twin differ only in what one user, the observer, may not see.

In the twin, each text that was private to another user, or that the rules never let the observer
read, has other words and another length. An entity that the observer never heard of has other
choices, flags and integers. Each vote that never left a secret ballot is for something else, and
every other user has a longer name. The observer must get the same frames in both runs, but for
resume tokens, and for names in the messages that exist to tell them.

A reader of a secret may see a difference, such as a snapshot that takes two frames and not one,
and then act differently. So the runs are compared up to the first difference that anybody sees.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

from ..crdt.values import MAX_NAME_LEN
from ..protocol.frames import Frame, decode_frame
from ..protocol.packing import pack
from ..sync.policy.identity import Credentials
from .model import SERVER, Board, SchemaModel
from .violation import Violated

NAME_ENDING = " " + "🎭" * 60
_TELLS_NAMES = ("presence", "authors", "item")
_FILLERS = (0, 3, 40, 2_000, 19_000)


class Variation(NamedTuple):
    """What a twin changes."""

    observer: str
    secrets: Set[int]
    """The numbers of the texts that the observer never gets to see."""
    votes: Set[str]
    """The votes whose target the observer never gets to see."""
    values: Mapping[tuple[str, str], Mapping[Any, Any]]
    """By entity and field, the values that change places, in pairs."""
    drastic: bool
    """If true, long texts become short and many short ones long. If not, texts grow a little."""

    def of(self, who: Credentials) -> Credentials:
        name = who.name + NAME_ENDING
        stays = who.user == self.observer or len(name) > MAX_NAME_LEN
        return who if stays else who._replace(name=name)

    def words(self, number: int, ending: str, room: int) -> str:
        """The replacement for a secret text. Replacements sort in another order than originals."""
        filler = _FILLERS[number % len(_FILLERS)]
        ending = "🎭" * min(room, filler) if self.drastic else ending + "🎭" * min(40, room, filler)
        return f"secret.{10**9 - number}{ending}"


def swappable(schemas: Sequence[SchemaModel], kind: str) -> Iterator[tuple[str, dict[Any, Any]]]:
    """The kind's fields whose values can change places with no effect on any rule or limit."""
    rules = [rule for schema in schemas for rule in schema.rules]
    paths = [path for rule in rules for path in (*rule.get("when", ()), rule.get("listed_in", ""))]
    paths += [name for s in schemas for limit in s.data["limits"] for name in limit.get("per", ())]
    tested = {path.rpartition(".")[2] for path in paths}
    for name, field in schemas[0].kinds.get(kind, {}).get("fields", {}).items():
        shape = field["shape"]
        ends = shape.get("min"), shape.get("max")
        values = {"choice": shape.get("options"), "flag": (False, True), "integer": ends}
        others = [v for v in values.get(shape["type"]) or () if v != field.get("default")]
        if others[1:] and name not in tested:
            yield name, dict(zip(others, reversed(others), strict=True))


class Swapper:
    """Changes secret votes and values on their way up, and changes them back on the way down.

    So the servers hold another board, while the users notice nothing and act as they did.
    """

    def __init__(self, board: Board, variation: Variation) -> None:
        self._board, self._votes, self._values = board, variation.votes, variation.values
        self._real: dict[str, str] = {}
        self._swapped: dict[str, str] = {}

    def up(self, frame: Frame) -> Frame:
        board = self._board
        deltas = (message["delta"] for message in decode_frame(frame) if "delta" in message)
        for dot, target in (vote for _, _, votes, _ in deltas for vote in votes.items()):
            if dot in self._votes and dot not in self._real:
                self._real[dot] = self._swapped[dot] = target
                if entity := board.visible(target, SERVER):
                    others = (id for id in board.of_kind[entity.kind] if id != target)
                    self._swapped[dot] = next((o for o in others if o not in board.hidden), target)
        return self._changed(frame, self._swapped)

    def down(self, frame: Frame) -> Frame:
        return self._changed(frame, self._real)

    def _changed(self, frame: Frame, targets: Mapping[str, str]) -> Frame:
        messages, changed = decode_frame(frame), False
        for _, fields, votes, _ in (message["delta"] for message in messages if "delta" in message):
            for vote in votes.keys() & targets.keys():
                votes[vote], changed = targets[vote], True
            for name, registers in fields.items():
                for id in registers:
                    if other := self._values.get((id, name)):
                        writes, covered = registers[id]
                        writes = [(*write[:3], other.get(write[3], write[3])) for write in writes]
                        registers[id], changed = (writes, covered), True
        return pack(messages) if changed else frame


class Line(NamedTuple):
    step: int
    to: str | None
    """The user whom it goes to. None if it goes to a server or to the store."""
    content: object


class Transcript:
    """All that the observer is sent, and the shape of all other traffic."""

    def __init__(self, observer: str) -> None:
        self.observer = observer
        self.lines: list[Line] = []

    def note(self, step: int, to: str | None, content: object) -> None:
        self.lines.append(Line(step, to, content))

    def next_to_observer(self, start: int) -> Line | None:
        return next((line for line in self.lines[start:] if line.to == self.observer), None)

    def frames(self, step: int, to: str, frames: Sequence[Frame], types: list[str]) -> None:
        if to == self.observer:
            self.note(step, to, [_plain(m) for frame in frames for m in decode_frame(frame)])
        splits = [len(decode_frame(frame)) for frame in frames[1:]]
        self.note(step, to, (types, splits))


def _plain(message: dict[str, Any]) -> str:
    if message["type"] == "cursor":
        return f"cursor at {message['resume'][0]}"
    text = repr(message)
    return text.replace(NAME_ENDING, "") if message["type"] in _TELLS_NAMES else text


def compare(first: Transcript, twin: Transcript, count: Counter[str]) -> bool:
    """Returns whether the runs could be compared to their end."""
    for number, (ours, theirs) in enumerate(zip(first.lines, twin.lines, strict=False)):
        if ours == theirs:
            count["twin_agreed"] += ours.to == first.observer and isinstance(ours.content, list)
            continue
        receivers = (ours.to, theirs.to)
        # Two users may be served in another order, which neither of them can see.
        is_same_later = first.next_to_observer(number) == twin.next_to_observer(number)
        if first.observer in receivers and None not in receivers and not is_same_later:
            one, other = (str(line.content) for line in (ours, theirs))
            pairs = enumerate(zip(one, other, strict=False))
            at = max(0, next((n for n, (a, b) in pairs if a != b), 0) - 60)
            raise Violated(
                "non-interference",
                f"at step {ours.step}, what {first.observer} is sent depends on others' secrets: "
                f"{one[at : at + 200]} in one run, and {other[at : at + 200]} in its twin",
            )
        count["twin_parted"] += 1
        return False
    return True
