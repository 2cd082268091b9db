"""An operation's parts, as the rules and the host's hook must see them, and as the log has them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...crdt import ops
from ...schema import RETRO
from ..model import Board, Deed, Entry, Rulebook
from .base import Checker

# No schema says which class stands for what. These are the classes that hooks know.
_CREATIONS: dict[str, Any] = {
    "sticker": ops.CreateSticker,
    "group": ops.CreateGroup,
    "action": ops.CreateAction,
}
_WRITES: dict[str, dict[str, Any]] = {
    "sticker": {
        "text": ops.EditText,
        "color": ops.SetColor,
        "place": ops.Move,
        "group": ops.SetGroup,
    },
    "group": {"title": ops.RenameGroup, "place": ops.Move},
    "action": {"text": ops.EditText, "assignee": ops.Assign, "done": ops.SetDone},
}
_RETRO = Rulebook(RETRO.data)


class Part(NamedTuple):
    verb: str
    id: str
    field: str | None
    params: ops.Params


class Splitter:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._named: dict[Rulebook, set[str]] = {}

    def parts(self, deed: Deed) -> list[Part]:
        """Of an operation whose entities and fields exist."""
        if deed.vote_for:
            return [Part("vote", deed.vote_for, None, ops.Vote(deed.vote_for))]
        if deed.unvote:
            target = self._board.votes.get(deed.unvote, "")
            return [Part("vote", target, None, ops.Unvote(deed.unvote))]
        if splice := deed.splice:
            typed = len(splice.removed), "".join(splice.inserted.values())
            return [Part("write", *splice[:2], ops.Splice(splice.id, splice.field, None, *typed))]
        rulebook = self._board.rulebook
        if rulebook not in self._named:
            self._named[rulebook] = {kind for kind in _WRITES if _is_as_in_retro(rulebook, kind)}
        named, parts, taken = self._named[rulebook], [], dict[str, Any]()
        if deed.new:
            params, taken = _creation(rulebook, deed, deed.kind in named)
            parts.append(Part("create", deed.new, None, params))
        for id, field, write, _ in deed.puts:
            if field == "deleted":
                parts.append(Part("delete", id, None, (ops.Restore, ops.Delete)[write.value](id)))
            elif not (id == deed.new and field in taken):
                kind = self._board.kind_of(id, deed)
                params = _write(rulebook, kind, kind in named, id, field, write.value)
                parts.append(Part("write", id, field, params))
        return parts


def _is_as_in_retro(rulebook: Rulebook, kind: str) -> bool:
    for name in _WRITES[kind]:
        usual = _RETRO.kinds[kind]["fields"][name]
        field = rulebook.field(kind, name) if kind in rulebook.kinds else None
        if field is None or field["shape"]["type"] != usual["shape"]["type"]:
            return False
        other_default = "default" in field and field["default"] != usual.get("default", ...)
        if other_default or field.get("merge") != usual.get("merge"):
            return False
    return True


def _creation(rulebook: Rulebook, deed: Deed, named: bool) -> tuple[ops.Params, dict[str, Any]]:
    own = rulebook.kinds[deed.kind]["fields"]
    given = {p.field: p.write.value for p in deed.puts if p.id == deed.new and p.field in own}
    if not named:
        return ops.Create(deed.kind, given), given
    params, usual = _CREATIONS[deed.kind], _RETRO.kinds[deed.kind]["fields"]
    taken = {name: given.get(name, usual[name].get("default")) for name in params.__match_args__}
    return params(**taken), taken


def _write(rulebook: Rulebook, kind: str, named: bool, id: str, field: str, value: Any) -> Any:
    if field.startswith("x."):
        return ops.SetField(id, field, value)
    if named and field in _WRITES[kind]:
        return _WRITES[kind][field](id, value)
    return ops.Move(id, value) if field in rulebook.places[kind] else ops.Write(id, {field: value})


class Parts(Checker):
    """Each part of an operation has a sequence number of its own, and all commit together."""

    name = "parts"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._splitter = Splitter(board)
        self._spacers: list[str] = []

    def committing(self, entry: Entry) -> None:
        if entry.type == "part":
            self._spacers.append(entry.dot)
            return
        deed = entry.deed
        parts = len(self._splitter.parts(deed)) if deed and (deed.new or deed.puts[1:]) else 1
        if self._spacers != [f"{entry.dot}/{n}" for n in range(1, parts)]:
            self.fail(f"{entry.dot} has {parts} parts, and follows the records {self._spacers}")
        self._spacers = []

    def committed(self, entries: Sequence[Entry]) -> None:
        if self._spacers:
            self.fail(f"a commit ends with {self._spacers[-1]}, in the middle of an operation")
