"""An operation's parts, as the rules and the host's hook must see them, and as the log has them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...crdt import ops
from ...schema import RETRO
from ..model import Board, Entry, Operation, SchemaModel
from ..model.values import changes_in, is_additive, item_shape, shown, standing_adds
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
_RETRO = SchemaModel(RETRO.data)


class Part(NamedTuple):
    verb: str
    id: str
    field: str | None
    params: ops.Params


class Splitter:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._named: dict[SchemaModel, set[str]] = {}
        """The kinds that have classes of their own: the retro's three, or else none."""

    def parts(self, operation: Operation) -> list[Part]:
        """Of an operation whose entities and fields exist."""
        if operation.vote_for:
            return [Part("vote", operation.vote_for, None, ops.Vote(operation.vote_for))]
        if operation.unvote:
            target = self._board.votes.get(operation.unvote, "")
            return [Part("vote", target, None, ops.Unvote(operation.unvote))]
        if splice := operation.splice:
            typed = len(splice.removed), "".join([*splice.inserted.values(), *splice.kept.values()])
            return [Part("write", *splice[:2], ops.Splice(splice.id, splice.field, None, *typed))]
        schema = self._board.schema
        if schema not in self._named:
            is_retro = all(_is_as_in_retro(schema, kind) for kind in _WRITES)
            self._named[schema] = set(_WRITES if is_retro else ())
        named, parts, taken = self._named[schema], [], dict[str, Any]()
        if operation.new:
            params, taken = _creation(schema, operation, operation.kind in named)
            parts.append(Part("create", operation.new, None, params))
        for id, field, write, _ in operation.puts:
            if field == "deleted":
                parts.append(Part("delete", id, None, (ops.Restore, ops.Delete)[write.value](id)))
            elif not (id == operation.new and field in taken):
                kind = self._board.kind_of(id, operation)
                if is_additive(shape := schema.shape(kind, field)):
                    entity = self._board.entities.get(id)
                    items = standing_adds(entity.fields.get(field, ())) if entity else {}
                    for op, item in changes_in(shape, write.value, items):
                        params = getattr(ops, op)(id, field, shown(item_shape(shape), item))
                        parts.append(Part("write", id, field, params))
                else:
                    params = _write(
                        schema, kind, kind in named, id, field, shown(shape, write.value)
                    )
                    parts.append(Part("write", id, field, params))
        return parts


def _is_as_in_retro(schema: SchemaModel, kind: str) -> bool:
    for name in _WRITES[kind]:
        usual = _RETRO.kinds[kind]["fields"][name]
        field = schema.field(kind, name) if kind in schema.kinds else None
        if field is None or field["shape"]["type"] != usual["shape"]["type"]:
            return False
        other_default = "default" in field and field["default"] != usual.get("default", ...)
        if other_default or field.get("merge") != usual.get("merge"):
            return False
    return True


def _creation(
    schema: SchemaModel, operation: Operation, named: bool
) -> tuple[ops.Params, dict[str, Any]]:
    own = schema.kinds[operation.kind]["fields"]
    given = {
        p.field: shown(own[p.field]["shape"], p.write.value)
        for p in operation.puts
        if p.id == operation.new and p.field in own
    }
    if not named:
        return ops.Create(operation.kind, given), given
    params, usual = _CREATIONS[operation.kind], _RETRO.kinds[operation.kind]["fields"]
    taken = {name: given.get(name, usual[name].get("default")) for name in params.__match_args__}
    return params(**taken), taken


def _write(schema: SchemaModel, kind: str, named: bool, id: str, field: str, value: Any) -> Any:
    if field.startswith("x."):
        return ops.SetField(id, field, value)
    if named and field in _WRITES[kind]:
        return _WRITES[kind][field](id, value)
    return ops.Move(id, value) if field in schema.places[kind] else ops.Write(id, {field: value})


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
        operation = entry.operation
        parts = (
            len(self._splitter.parts(operation))
            if operation and (operation.new or operation.puts)
            else 1
        )
        if self._spacers != [f"{entry.dot}/{n}" for n in range(1, parts)]:
            self.fail(f"{entry.dot} has {parts} parts, and follows the records {self._spacers}")
        self._spacers = []

    def committed(self, entries: Sequence[Entry]) -> None:
        if self._spacers:
            self.fail(f"a commit ends with {self._spacers[-1]}, in the middle of an operation")
