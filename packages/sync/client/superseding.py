"""What a client's write replaces, beyond what its operation and `replacing` say."""

from collections.abc import Container

from ...crdt.contributions import has_contributions
from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.register import MAX_SUPERSEDES, Register
from ...crdt.state import State, register_of
from .outbox import Outbox


def with_own_replaced(delta: State, doc: Doc, outbox: Outbox, own: Container[str]) -> State:
    """A delta of writes that also replaces this client's earlier ones. `own` has their actors.

    A client changes its actor often, and must not get into a conflict with itself by that. A write
    also takes over all that a pending write replaced, since that one may yet be refused.
    """

    def widened(id: Id, name: str, written: Register) -> Register:
        if id not in doc.entities or has_contributions(name):
            return written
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
