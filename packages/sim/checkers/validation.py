"""The host's `validate` is asked about all that is accepted, and sees what the user may see."""

from collections.abc import Sequence

from ..model import SERVER, Asker, Board, Entity, Entry, Operation, seen_by
from ..nodes.hooks import ValidateCall
from .base import Checker
from .parts import Splitter


class Validation(Checker):
    name = "validate"

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self._splitter = Splitter(board)

    def validated(self, entry: Entry, calls: Sequence[ValidateCall]) -> None:
        board = self.board
        if entry.user == SERVER or not (calls or entry.type in ("op", "command")):
            return
        if entry.type != "refused" and not (calls and all(call.allowed for call in calls)):
            self.fail(f"{entry.dot} was accepted, and validate had not allowed it")
        roles = [board.access.role(c.user, c.role, [c.invite]) for c in entry.copies]
        for context, *_ in calls:
            told = context.identity.user, context.identity.role, context.phase
            if told not in [(entry.user, role, board.phase) for role in roles]:
                self.fail(f"validate was told {told} about {entry.dot}")
            if context.settings.model_dump() != board.settings:
                self.fail(f"validate was told other settings than the board's about {entry.dot}")
        self._judge_view(entry, calls[0], {})
        if entry.operation:
            self._judge_parts(entry, entry.operation, calls)

    def _judge_parts(
        self, entry: Entry, operation: Operation, calls: Sequence[ValidateCall]
    ) -> None:
        parts, done = self._splitter.parts(operation), set[tuple[str, str | None]]()
        for call in calls:
            if (part := next((p for p in parts if p.params == call.params), None)) is None:
                self.fail(f"validate was asked about {call.params!r:.200}, not in {entry.dot}")
            if done:
                later = {(p.id, "deleted" if p.verb == "delete" else p.field) for p in parts}
                puts = tuple(put for put in operation.puts if put[:2] not in later)
                changed = self.board.outcome(operation._replace(puts=puts), entry.user)
                self._judge_view(entry, call, changed)
            parts.remove(part)
            done.add((part.id, part.field))
        if parts:
            self.fail(f"validate was not asked about {parts[0].params!r:.200} of {entry.dot}")

    def _judge_view(self, entry: Entry, call: ValidateCall, changed: dict[str, Entity]) -> None:
        if (view := call.view) is None:
            return
        user = entry.user
        board = seen_by(self.board, Asker(user, call.context.identity.role))
        due = board.entities | changed
        due = {id: entity for id, entity in due.items() if board.is_whole(entity)}
        shown = {**view.entities, **view.deleted}
        wrong = (shown.keys() ^ due.keys()) | (view.votes.items() ^ board.votes.items())
        wrong = wrong or {
            id
            for id, entity in due.items()
            if board.in_trash(entity, changed) != (id in view.deleted)
            or (changed and id in changed and dict(shown[id].values) != board.values(entity))
        }
        if wrong:
            what = min(map(str, wrong))
            self.fail(f"validate's view for {entry.dot} of {user} is wrong about {what}")
