"""Who may upload a file, who may fetch it, and who may write it to a field.

The last two are one question. So a user who knows a file's whole description gains nothing by
writing it to an entity of their own, and is told the same as if there were no such file.
"""

from ...crdt.fields.base import REQUIRED
from ...crdt.fields.file import file_in
from ...crdt.operation import Operation
from ...protocol.settings import Role
from ..log.board_state import BoardState
from ..log.files import Upload, file_fields, file_registers, held_now, written_files
from ..policy.identity import Credentials
from ..policy.visibility import may_see
from ..refusal import Refusal

_NOT_UPLOADED = Refusal(
    "unknown_target",
    "this board has no such file: upload it again, and write what upload gives within a day",
)


def upload_limit(board: BoardState, role: Role) -> int:
    """The size of the largest file that this role could write in any phase, or else 0."""
    schema = board.schema

    def may_write(kind: str, name: str) -> bool:
        field = schema.kinds[kind].fields[name]
        is_given = field.default is REQUIRED or field.fixed
        creating = (r for r in schema.rules("create", kind) if is_given or r.fields)
        rules = (*schema.rules("write", kind), *creating)
        return any(rule.covers(name) and rule.is_for(role) for rule in rules)

    sizes = (
        shape.max_bytes
        for kind, fields in file_fields(schema).items()
        for name, shape in fields.items()
        if schema.is_exempt(role, "write", kind, name)
        or schema.is_exempt(role, "create", kind)
        or may_write(kind, name)
    )
    return max(sizes, default=0)


def upload_for(board: BoardState, who: Credentials, file_id: str, now_ms: int) -> Upload | None:
    """The file, if the user may see it in an entity or in its history.

    Until an entity holds it, a file is its uploader's alone.
    """
    upload = board.uploads.get(file_id)
    if upload is None or not upload.is_live(now_ms):
        return None
    if not upload.holders:
        return upload if upload.user == who.user else None
    reader = board.reader(who)
    for id, seq in upload.holders.items():
        if not (id in board.doc.entities and may_see(board, reader, id)):
            continue
        # A file that was replaced before the user could see its entity stays hidden.
        if upload.value in held_now(board.doc, id) or board.has_seen(reader, id, seq):
            return upload
    return None


def check_files(
    board: BoardState, who: Credentials, operation: Operation, now_ms: int
) -> Refusal | None:
    """A valid operation may write only what the server itself has said of a file."""
    delta = operation.delta
    for id, key in file_registers(delta, board.schema, board.doc.kind_of):
        for value in written_files(delta, id, key):
            if (file := file_in(value)) and file.id:
                upload = upload_for(board, who, file.id, now_ms)
                if upload is None or upload.value != value:
                    return _NOT_UPLOADED
    return None
