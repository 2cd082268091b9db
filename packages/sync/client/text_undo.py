"""Takes back a user's own splices, and leaves what others have typed in and around them.

A removed character never returns, so taking a removal back types its characters again, each right
before the place of the old one. The steps that knew the old characters then learn of the new.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...crdt import ops
from ...crdt.dots import Id
from ...crdt.fugue.live import LiveText
from ...crdt.fugue.sequence import Span
from ...crdt.fugue.value import Hook, Range, Stretch, coalesced
from .splices import Edits

_MAX_KEYSTROKES = 40


class Typed(NamedTuple):
    """What one step did to a text."""

    id: Id
    field: str
    inserted: tuple[Range, ...]
    removed: tuple[Stretch, ...]
    caret: int | None = None
    """Where single keystrokes have left the caret, if the next one may join this step."""


def typed_by(params: ops.Splice, text: LiveText, inserted: tuple[Range, ...]) -> Typed:
    """For a splice that is about to be joined to `text`. White space ends a word, and so a step."""
    start = params.start or 0
    is_keystroke = params.remove + len(params.insert) == 1 and not params.insert.isspace()
    removed = tuple(text.tree.stretches(start, params.remove))
    caret = start + len(params.insert) if is_keystroke else None
    return Typed(params.id, params.field, inserted, removed, caret)


def continued(last: Typed, new: Typed, params: ops.Splice) -> Typed | None:
    """One step for both, if a keystroke goes on typing a word, or goes on removing."""
    if last[:2] != new[:2] or params.remove + len(params.insert) != 1 or last.caret is None:
        return None
    if last.inserted and params.insert and params.start == last.caret:
        inserted = coalesced(last.inserted + new.inserted)
        is_short = sum(length for _, _, length in inserted) <= _MAX_KEYSTROKES
        return new._replace(inserted=inserted) if is_short else None
    goes_on = params.remove and params.start in (last.caret, last.caret - 1)
    if goes_on and 0 < len(last.removed) < _MAX_KEYSTROKES:
        return new._replace(removed=last.removed + new.removed)
    return None


def _standing(typed: Typed, text: LiveText) -> list[Span]:
    """The characters that the step inserted, and that nobody has removed since."""
    return [span for stretch in typed.inserted for span in text.within(*stretch) if span.text]


def _gone(typed: Typed, text: LiveText) -> dict[Span, str]:
    """The spans that the step removed, with their characters. Refused removals are left out."""
    return {
        span: was[span.counter - counter :][: span.length]
        for actor, counter, was in typed.removed
        for span in text.within(actor, counter, len(was))
        if not span.text
    }


def reversal(typed: Typed, text: LiveText) -> list[ops.Params]:
    """What taking the step back would remove and insert, if anything."""
    count, again = sum(s.size for s in _standing(typed, text)), "".join(_gone(typed, text).values())
    return [ops.Splice(typed.id, typed.field, None, count, again)] if count or again else []


class Plan(NamedTuple):
    typed: Typed
    """The step to take back."""
    removed: tuple[Stretch, ...]
    insertions: list[tuple[Hook, list[Stretch]]]
    """Where each insertion goes, and the removed characters that it types again."""

    @property
    def edits(self) -> Edits:
        removed = coalesced((actor, counter, len(text)) for actor, counter, text in self.removed)
        insertions = [(hook, "".join(s[2] for s in again)) for hook, again in self.insertions]
        return Edits(self.typed.id, self.typed.field, removed, insertions)

    def opposite(self, pairs: Sequence[tuple[Range, Range]]) -> Typed:
        """What the edits did to the text, given the result of `retyped`."""
        inserted = coalesced(new for _, new in pairs)
        return Typed(self.typed.id, self.typed.field, inserted, self.removed)


def plan(typed: Typed, others: Iterable[Typed], text: LiveText) -> Plan:
    """How to take a step back. What other steps removed may return later, and keeps its place."""
    tree, of_this_text = text.tree, [other for other in others if other[:2] == typed[:2]]
    for _ in range(2):  # Looking up a range can split spans that were found before, so look twice.
        pinned = {span for other in of_this_text for span in _gone(other, text)}
        gone, standing = _gone(typed, text), _standing(typed, text)
    insertions: list[tuple[Hook, list[Stretch]]] = []
    before, is_open = tree.start, False
    for span in tree.sequence if gone else ():
        if span in gone:
            if not is_open:
                insertions.append((tree.hook_after(before), []))
            insertions[-1][1].append((span.actor, span.counter, gone[span]))
        is_open = span in gone or (is_open and not span.text and span not in pinned)
        before = span
    removed = tuple((span.actor, span.counter, span.text) for span in standing)
    return Plan(typed, removed, insertions)


def retyped(plan: Plan, actor: str, firsts: Sequence[int]) -> list[tuple[Range, Range]]:
    """The ids of the characters that a plan has typed again: the old, and the new."""
    pairs = []
    for (_, stretches), counter in zip(plan.insertions, firsts, strict=True):
        for owner, old, text in stretches:
            pairs.append(((owner, old, len(text)), (actor, counter, len(text))))
            counter += len(text)
    return pairs


def following(typed: Typed, pairs: Sequence[tuple[Range, Range]]) -> Typed:
    """A step that also stands for the new copies of what it inserted. Its word has ended."""
    copies = []
    for (owner, old, length), (actor, new, _) in pairs:
        for writer, counter, count in typed.inserted:
            first, end = max(old, counter), min(old + length, counter + count)
            if writer == owner and first < end:
                copies.append((actor, new + first - old, end - first))
    return typed._replace(inserted=coalesced([*typed.inserted, *copies]), caret=None)
