"""Works out a new board's type, settings and first operations from what the host has given."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..crdt import InvalidOperation, State
from ..crdt.doc import Doc
from ..crdt.fields.additive import additive
from ..crdt.operation import check_operation, read_operation
from ..crdt.retro.view import view_of
from ..exchange import Imported
from ..exchange.builder import copy_entities
from ..protocol.settings import Mode, Settings
from ..schema import OPEN, RETRO, Schema, SchemaError
from ..schema.builtin import BUILT_IN
from ..store.catalog import settings_for
from ..sync.log.authorship import Authorship
from ..sync.log.board_state import BoardState
from ..sync.log.entries import Sources
from ..sync.log.erasure import sources_of
from ..sync.log.history_index import whole, writes_in
from ..sync.policy.visibility import may_see
from ..sync.room.history import Read


class Plan(NamedTuple):
    schema: Schema
    settings: Settings
    deltas: Sequence[State]


class Template(NamedTuple):
    """What a board starts from. The host's own arguments override the template."""

    schema: Schema = RETRO
    settings: Mapping[str, Any] = {}
    deltas: Sequence[State] = ()
    sources: Sources = {}


def template_of(content: Imported | None, like: str | None) -> Template:
    if content is None:
        return Template()
    if like is not None:
        raise TypeError("a board starts either from `content` or `like` another, not from both")
    if not isinstance(content, Imported):
        raise TypeError(f"content must be what read_board gives, not {type(content).__name__}")
    # Notes name no type, and are read as an open board. They suit a retro just as well.
    schema = RETRO if content.schema == OPEN else content.schema
    settings = content.settings.model_dump(exclude={"title", "mode", "show_authors"})
    return Template(schema, settings, content.deltas)


def template_like(board_state: BoardState, read: Read) -> Template:
    """A template with this board's type and settings, and copies of its open actions.

    The actions are made as an import would make them, without their references.
    """
    ids = [id for id, (kind, _) in board_state.doc.entities.items() if kind == "action"]
    public = (id for id in ids if may_see(board_state, None, id))
    old = view_of(Doc(board_state.doc.part(public), board_state.schema))
    carried = [id for id, action in old.actions.items() if not action.done]
    # By these ids, a page tells which actions were carried over.
    copies = {f"carried:{number}": old.entities[id] for number, id in enumerate(carried, 1)}
    deltas = copy_entities(board_state.schema, copies)
    positions = (whole(board_state.history_index.get(id, b"")) for id in carried)
    seqs = sorted({board_state.first_seq}.union(*map(writes_in, positions)))
    sources = sources_of(carried, board_state, Authorship(board_state).read(map(read, seqs)))
    settings = board_state.settings.model_dump(exclude={"mode"})
    return Template(board_state.schema, settings, deltas, sources)


def plan(
    mode: Mode | None, schema: Schema | None, given: Mapping[str, Any], template: Template
) -> Plan:
    """Settings come from `given`, then from the template where that has None, then the type."""
    named = template.schema if mode is None else BUILT_IN.get(Settings(mode=mode).mode)
    if (schema := named if schema is None else schema) is None:
        raise SchemaError('a board of mode "custom" needs its schema')
    chosen = {name: value for name, value in given.items() if value is not None}
    inherited = dict(template.settings)
    if not inherited.get("secret_ballot"):  # Only the host's own word turns the secret ballot off.
        inherited.pop("secret_ballot", None)
    if "columns" in chosen:  # The template's limits are for its own columns.
        inherited.pop("column_limits", None)
    if chosen.get("anonymous"):
        inherited.pop("show_authors", None)
    settings = settings_for(schema, **inherited | chosen)
    _check_fit(template.deltas, schema, settings)
    return Plan(schema, settings, template.deltas)


def _check_fit(deltas: Sequence[State], schema: Schema, settings: Settings) -> None:
    """Refuse content that the type or the columns cannot show, since it would be stored unseen."""
    doc = Doc(schema=schema)
    # A reference may name an entity that is made later, or one that the board has forgotten.
    known = {id: birth for delta in deltas for id, birth in delta.entities.items()}
    for delta in deltas:
        try:
            operation = read_operation(delta)
            absent = {
                target: (field.type.target_kinds[0], 1)
                for id, name, value, _ in operation.writes
                if (field := schema.field_at(known.get(id, ("",))[0], name)).type.target_kinds
                if additive(field) or not field.fault(value)
                for target in field.targets(value)
            }
            check_operation(operation, ChainMap(known, absent).get, schema)
        except InvalidOperation as error:
            raise SchemaError(f"the content does not fit a {schema.name} board: {error}") from None
        doc.join(delta)
    if strays := doc.view().columns.keys() - dict(settings.columns).keys():
        raise SchemaError(f"the content needs these columns too: {', '.join(sorted(strays))}")
