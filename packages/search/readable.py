"""What a reader's search may use of a board that has rules to read.

The index may be behind the board or ahead of it. It may then hold words that the reader could never
read, even in an entity that they can read now. So each entity is named with the digest of the texts
that it has now, and the index leaves out whatever differs.
"""

from collections.abc import Callable

from ..crdt.doc import Doc
from ..crdt.dots import Id
from ..pacing import paced
from ..schema import Schema
from ..sync.log.board_state import BoardState
from ..sync.log.history_index import Positions
from ..sync.policy.audience import Reader
from .boards import texts_of
from .document import digest
from .index import Readable


class TextDigests:
    """The digests of one board's texts. Each is kept until its entity is written to."""

    def __init__(self) -> None:
        self._schema: Schema | None = None
        self._known: dict[Id, tuple[Positions | None, str]] = {}

    def readable(self, board: BoardState, reader: Reader) -> Callable[[], Readable]:
        """This only copies tables. The function does the work, and may be called on any thread."""
        schema = board.schema
        if all(schema.is_exempt(reader.role or "", "read", kind) for kind in schema.kinds):
            return lambda: None
        if schema is not self._schema:
            self._schema, self._known = schema, {}
        known, doc, writes = self._known, board.doc.copy(), board.history_index.copy()
        unreadable, hidden = board.unreadable(reader), board.hidden.copy()

        def digests() -> Readable:
            found, stale = {}, []
            for id in paced(doc.entities.keys() - unreadable() - hidden):
                if (held := known.get(id)) and held[0] == writes.get(id):
                    found[id] = held[1]
                else:
                    stale.append(id)
            part = Doc(doc.part(stale), schema)
            for id in paced(stale):
                found[id] = digest(*(text for _, _, text in texts_of(part, id)))
                known[id] = writes.get(id), found[id]
            return found

        return digests
