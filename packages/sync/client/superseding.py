"""What a client's write replaces, beyond what its operation and `replacing` say."""

from collections.abc import Container

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fields.additive import additive, entry_of
from ...crdt.operation import Operation
from ...crdt.register import MAX_SUPERSEDES, Register
from ...crdt.state import State, register_of
from .outbox import Outbox

MAX_RESENT_ROWS = 64
"""A share goes out whole with each change, so an actor with a longer one gives way to a new one."""


def needs_new_actor(operation: Operation, actor: str, doc: Doc, outbox: Outbox) -> bool:
    """Whether this actor has a share that the operation should not build on.

    A pending share may yet be refused, and its changes would then come back inside the next one.
    """
    for (id, name, _, _), _ in operation.shares(doc.schema, doc.kind_of):
        last = entry_of(doc.entries(id, name), actor)
        if last and (outbox.is_pending(f"{actor}:{last[2]}") or len(last[3]) > MAX_RESENT_ROWS):
            return True
    return False


def with_own_replaced(delta: State, doc: Doc, outbox: Outbox, own: Container[str]) -> State:
    """A delta of writes that also replaces this client's earlier ones. `own` has their actors.

    A client changes its actor often, and must not get into a conflict with itself by that. A write
    also takes over all that a pending write replaced, since that one may yet be refused.
    """

    def widened(id: Id, name: str, written: Register) -> Register:
        if id not in doc.entities:
            return written
        if shared := additive(doc.schema.field_at(doc.kind_of(id), name)):
            [entry] = written[0]
            pending = [e for e in doc.entries(id, name) if outbox.is_pending(f"{e[1]}:{e[2]}")]
            return ((*entry[:3], shared.inheriting(entry[3], pending)),), ()
        actor, covered = written[0][0][1], dict(written[1])
        inherited: list[tuple[str, int]] = []
        for _, writer, counter, _ in doc.entries(id, name):
            if writer in own or writer in covered:
                covered[writer] = counter
                if outbox.is_pending(dot := f"{writer}:{counter}"):
                    inherited += register_of(outbox.entries[dot].delta, id, name)[1]
        for writer, counter in inherited:
            covered[writer] = max(counter, covered.get(writer, 0))
        covered.pop(actor, None)
        return written[0], tuple(sorted([*covered.items()][:MAX_SUPERSEDES]))

    fields = {
        name: {id: widened(id, name, written) for id, written in registers.items()}
        for name, registers in delta.fields.items()
    }
    return delta._replace(fields=fields)
