"""Who first wrote each wording of a field, and what an erasure leaves of the field."""

from collections.abc import Set
from typing import Any, NamedTuple

from .entries import FieldWrite, Write
from .schema import Data, words_in
from .values import BLANKS, standing_adds, without_items


class Wording(NamedTuple):
    write: Write
    supersedes: tuple[tuple[str, int], ...]
    author: str
    """The actor who first wrote these words."""
    is_oldest: bool = False
    """All that came before it has been forgotten."""

    def replaces(self, old: Write) -> bool:
        seen = dict(self.supersedes) | {self.write.actor: self.write.counter}
        return old.counter <= seen.get(old.actor, 0)


class Wordings:
    """Every write to one field that holds words, in the log's order."""

    def __init__(self, field: Data) -> None:
        self._field = field
        self.all: list[Wording] = []
        self._in_conflict: set[Write] = set()
        """The writes that have stood beside another, so that a user could choose among them."""

    def add(self, put: FieldWrite, is_undo: bool, standing: list[Write]) -> None:
        """An undo, or keeping one of several variants, brings back another's words."""
        new = Wording(put.write, put.supersedes, put.write.actor)
        keeps_variants = self._field.get("merge") == "variants"
        self._in_conflict.update(standing if keeps_variants and standing[1:] else ())
        for old in reversed(self.all) if is_undo or keeps_variants else ():
            if old.write.value == put.write.value and (is_undo or self._keeps(new, old)):
                new = new._replace(author=old.author)
                break
        self.all.append(new)

    def _keeps(self, new: Wording, old: Wording) -> bool:
        is_later = new.write.lamport > old.write.lamport
        return new.replaces(old.write) or (is_later and old.write in self._in_conflict)

    def forget_all_but(self, standing: list[Write]) -> None:
        self.all = [w._replace(is_oldest=True) for w in self.all if w.write in standing]
        self._in_conflict = set()

    def erase(self, standing: list[Write], actors: Set[str], names: Set[str]) -> list[Write]:
        """What stands once these actors' words are gone, and each value that is among `names`.

        An erased wording gives way to the one that showed before it, or else to a blank. Where it
        stands beside another's, it just goes.
        """
        blank: Any = None if self._field.get("default", "") is None else ""
        if blank == "":
            blank = BLANKS.get(self._field["shape"]["type"], "")
        shown, stand_ins = list[Wording](), dict[Write, Write]()
        for number, wording in enumerate(self.all):
            old = wording.write
            is_theirs = wording.author in actors and words_in(old.value, self._field["shape"])
            if is_theirs or old.value in names:
                value, author = blank, wording.author
                if is_theirs and shown and not wording.is_oldest:
                    value, author = max(shown).write.value, max(shown).author
                stand_ins[old] = old._replace(value=value)
                wording = self.all[number] = wording._replace(write=stand_ins[old], author=author)
            shown = [*(other for other in shown if not wording.replaces(other.write)), wording]
        others = [write for write in standing if write not in stand_ins]
        return others or [stand_ins[write] for write in standing]


class ItemAuthors(Wordings):
    """The same for a set of words. Each add of an item counts as a write of that item."""

    def __init__(self, field: Data) -> None:
        super().__init__({"shape": field["shape"]["shape"]})

    def add(self, put: FieldWrite, is_undo: bool, standing: list[Write]) -> None:
        for adds, item, _ in put.write.value:
            if adds:
                super().add(put._replace(write=put.write._replace(value=item)), is_undo, [])

    def forget_all_but(self, standing: list[Write]) -> None:
        adds = standing_adds(standing)
        super().forget_all_but(
            [
                write._replace(value=item)
                for write in standing
                for at, (_, item, _) in enumerate(write.value)
                if f"{write.actor}:{write.counter}/{at}" in adds
            ]
        )

    def erase(self, standing: list[Write], actors: Set[str], names: Set[str]) -> list[Write]:
        """The items that these actors first wrote just go."""
        shape = self._field["shape"]
        gone = {w.write for w in self.all if w.author in actors and words_in(w.write.value, shape)}
        self.all = [wording for wording in self.all if wording.write not in gone]
        return without_items(standing, lambda w, at: w._replace(value=w.value[at][1]) in gone)
