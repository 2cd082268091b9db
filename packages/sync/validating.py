"""Asks the host's `validate`, and shows it the board as the user may see it."""

from collections.abc import Sequence
from functools import partial

from ..crdt.operation import Operation
from ..crdt.parts import Part
from ..crdt.state import State
from ..crdt.view import View
from ..protocol.commands import Command
from .hooks import Context, Hooks
from .identity import Identity
from .ledger import Ledger
from .permissions import Refusal
from .standpoint import with_empty_columns


def validate_operation(
    hooks: Hooks, ledger: Ledger, who: Identity, operation: Operation, parts: Sequence[Part]
) -> Refusal | None:
    for number, part in enumerate(parts):

        def look(number: int = number) -> View:
            so_far = _without(operation.delta, parts[number:]) if number else State()
            return _view(ledger, who.user, so_far)

        context = Context(hooks.board_id, who, ledger.phase, ledger.settings, look)
        if refusal := hooks.validate(context, part.params):
            return refusal
    return None


def validate_command(
    hooks: Hooks, ledger: Ledger, who: Identity, command: Command
) -> Refusal | None:
    look = partial(_view, ledger, who.user, State())
    return hooks.validate(
        Context(hooks.board_id, who, ledger.phase, ledger.settings, look), command
    )


def _without(delta: State, parts: Sequence[Part]) -> State:
    """The delta without these parts. They are all writes, since a creation comes first."""
    later = {(part.subject, part.field) for part in parts}
    fields = {
        name: {id: held for id, held in registers.items() if (id, name) not in later}
        for name, registers in delta.fields.items()
    }
    return delta._replace(fields={name: held for name, held in fields.items() if held})


def _view(ledger: Ledger, user: str, earlier_parts: State) -> View:
    engine = ledger.public()
    engine.checkpoint()
    try:
        engine.join(ledger.engine.part(ledger.secrets_of(user)))
        engine.join(earlier_parts)
        return with_empty_columns(engine.view(), ledger.settings)
    finally:
        engine.roll_back()
