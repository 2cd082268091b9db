"""A board as one client knows it: what shows, what is its user's own, and what they may do."""

from ...crdt.dots import Clock, Id, Place, actor_of
from ...crdt.errors import InvalidOperation
from ...crdt.operation import Operation, read_operation
from ...crdt.ops import Splice
from ...crdt.parts import parts_of
from ...crdt.performing import Doable, perform
from ...crdt.state import subjects_of
from ...crdt.view import View
from ...protocol.settings import Settings
from ...schema import RETRO, Schema
from ...schema.builtin import BUILT_IN, read_schema
from ..policy.permissions import Seat, judge
from ..policy.visibility import outcome_of, secrecy_of, targets_of
from ..refusal import ARCHIVED, Refusal, refusal_for
from .actor_ids import TextVoice, Voice, Voices, voice_of
from .drafts import Drafts
from .local import LocalBoard
from .outbox import Standing

_ME = ":"  # no actor has this name


def schema_of(standing: Standing) -> Schema:
    """A server of release 0.1 sends no schema, and has only the built-in types.

    A client also has no schema if it was stopped between its first welcome and the end of the
    snapshot. It has no entities then, so any schema will do until the next welcome.
    """
    data = standing.board_type
    return BUILT_IN.get(standing.settings.mode, RETRO) if data is None else read_schema(data)


def with_empty_columns(view: View, settings: Settings) -> View:
    """All of the board's columns, in its order."""
    empty = dict.fromkeys((id for id, _ in settings.columns), ())
    return view._replace(columns={**empty, **view.columns})


class Standpoint:
    """The part of the client core that only reads."""

    def __init__(self, standing: Standing, voices: Voices) -> None:
        self.standing = standing
        self.local = LocalBoard(schema_of(standing))
        self._voices = voices
        self._drafts = Drafts()
        self._recall_actors()

    def _recall_actors(self) -> None:
        self._own = {
            *self.standing.actors,
            *self._voices.actors,
            *map(actor_of, self.local.pending),
        }

    @property
    def schema(self) -> Schema:
        return self.local.confirmed.schema

    def view(self) -> View:
        return with_empty_columns(self.local.doc.view(), self.standing.settings)

    def place(self, column: str, after: Id | None = None, before: Id | None = None) -> Place:
        return self.local.doc.place(column, after, before, self._clock(None))

    def _clock(self, params: object) -> Clock:
        """A text gets its actor when it is typed in. Until then, the "write" actor stands in."""
        voice = voice_of(params)
        if type(params) is Splice and type(params.id) is type(params.field) is str:
            voice = self._voice_in(params.id, params.field)
        if voice not in self._voices:
            voice = "write"
        return self.local.doc.clock(*self._voices.peek(voice))

    def _voice_in(self, id: Id, field: str) -> Voice:
        return TextVoice(id, field, self.standing.phase, self.is_private(id))

    # What is the user's own

    def owns(self, id: Id) -> bool:
        return actor_of(id) in self._own

    def mine(self) -> frozenset[Id]:
        doc = self.local.doc
        return frozenset(filter(self.owns, [*doc.entities, *doc.votes]))

    def votes_cast(self) -> int:
        return sum(map(self.owns, self.local.doc.votes))

    # What is private

    def private(self) -> frozenset[Id]:
        """This user's entities that nobody else can see."""
        return frozenset(filter(self.is_private, self.local.doc.entities))

    @property
    def _is_before_reveal(self) -> bool:
        return self.schema.is_before_reveal(self.standing.phase)

    def is_private(self, id: Id) -> bool:
        is_listed = id in self._drafts or id in self.standing.withheld
        if self._is_before_reveal:
            kind = self.schema.kinds.get(self.local.doc.kind_of(id) or "")
            return is_listed or bool(kind and kind.private and self.owns(id))
        return is_listed and not self._is_being_published(id)

    def _is_being_published(self, id: Id) -> bool:
        """A pending operation that is no draft shows its entities, and what refers to them."""
        doc, pending = self.local.doc, self.local.pending
        written = set[Id]().union(
            *(subjects_of(pending[dot]) for dot in pending if dot not in self._drafts)
        )
        reached, unvisited = {id}, [id]
        while unvisited and reached.isdisjoint(written):
            last = unvisited.pop()
            hidden = () if doc.is_deleted(last) else targets_of(doc, last)
            unvisited += [
                t
                for t in hidden
                if t not in reached and (t in self._drafts or t in self.standing.withheld)
            ]
            reached.update(unvisited)
        return not reached.isdisjoint(written)

    def _is_draft(self, operation: Operation) -> bool:
        """Whether nobody else will see this operation, as far as this client knows.

        An operation that changes both private and public entities counts as a draft. The server
        refuses such a mix, but if this client has missed the reveal, the entities may all be public
        by now.
        """
        doc, phase = self.local.doc, self.standing.phase
        if self.schema.private_phase is None:
            return False
        if True not in (secrecy := secrecy_of(operation, doc, phase, self.is_private, False)):
            return False
        if self._is_before_reveal:
            return True
        after, subjects = outcome_of(operation, doc), operation.subjects
        return all(
            after.is_deleted(id)
            or any(t not in subjects and self.is_private(t) for t in targets_of(after, id))
            for id in subjects
            if False not in secrecy or self.is_private(id)
        )

    # What the rules allow

    def can(self, params: Doable, argument: object = None) -> bool:
        """Whether the rules, as this client knows them, allow it now."""
        return self._objection(params, argument) is None

    def _trial(self, params: Doable, argument: object = None) -> Operation:
        """The operation that `params` would be."""
        doc = self.local.doc
        if type(params) is Splice and type(params.id) is type(params.field) is str:
            doc.text(params.id, params.field)  # or else each trial would lay the text out anew
        return read_operation(perform(doc.state, params, self._clock(params), argument))

    def _objection(self, params: Doable, argument: object = None) -> Refusal | None:
        doc, standing = self.local.doc, self.standing
        try:
            operation = self._trial(params, argument)
        except InvalidOperation as error:
            return refusal_for(error)
        if standing.archived:
            return ARCHIVED
        cast = self.votes_cast() if operation.vote_for else 0
        board = doc, standing.settings, standing.phase, standing.role
        seat = Seat(*board, _ME, self._author_of, self.is_private, cast)
        return judge(operation, parts_of(operation, self.schema, doc.kind_of), seat)

    def _author_of(self, id: Id) -> str:
        return _ME if self.owns(id) else actor_of(id)
