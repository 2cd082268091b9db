"""The user of each of a board's actors, and the actor's last counter."""

from typing import NamedTuple, Self

from ...crdt.dots import Id, actor_of, split_dot
from ..policy.identity import NOBODY
from ..refusal import Refusal
from ..rollback import Rollback
from .entries import Entry

SERVER_ACTOR = "_server"


class Binding(NamedTuple):
    """An actor's user, and the last counter that was answered."""

    user: str
    name: str
    counter: int
    signed: bool | None = None
    """Whether all of the actor's operations were signed. None until one has been accepted."""


class Actors:
    """Every visit adds actors. So a client is told only of those that have made something."""

    def __init__(self, rollback: Rollback) -> None:
        self.bindings = {SERVER_ACTOR: Binding(NOBODY, "", 0)}
        self.makers: dict[str, set[str]] = {}
        """Each user's actors that have made an entity or a vote."""
        self.authors: set[str] = set()
        """The actors that have made an entity which everybody can see."""
        self.forgotten_counters: dict[str, int] = {}
        """Each actor's counter at the time when the board's history was forgotten."""
        self.forgotten_gaps: dict[str, tuple[tuple[int, int], ...]] = {}
        """The first and the last of each stretch of those counters that was never answered."""
        self.old_answers: dict[Id, Refusal | None] = {}
        """The answers that a rewritten log no longer shows, by dot. None stands for an ack."""
        self._rollback = rollback

    def copy(self, rollback: Rollback) -> Self:
        other = type(self)(rollback)
        other.bindings, other.authors = self.bindings.copy(), self.authors.copy()
        other.makers = {user: actors.copy() for user, actors in self.makers.items()}
        other.forgotten_counters = self.forgotten_counters
        other.forgotten_gaps, other.old_answers = self.forgotten_gaps, self.old_answers
        return other

    def was_forgotten(self, dot: Id) -> bool:
        """Whether the dot was answered before the board's history was forgotten."""
        actor, counter = split_dot(dot)
        return counter <= self.forgotten_counters.get(actor, 0) and not any(
            first <= counter <= last for first, last in self.forgotten_gaps.get(actor, ())
        )

    def is_anonymous(self, actor: str) -> bool:
        """Whether the actor's user must never be named. What nobody wrote needs no such care."""
        binding = self.bindings[actor]
        return not binding.signed and binding.user != NOBODY

    def count_answer(self, entry: Entry, signed: bool | None = None) -> bool:
        """`signed` is for an accepted operation. Returns whether the actor is new."""
        actor, counter = split_dot(entry.dot)
        user, name, last, was = self.bindings.get(actor) or (entry.user, entry.name, -1, None)
        signed = was if signed is None or was is False else signed
        self._rollback.put(self.bindings, actor, Binding(user, name, max(counter, last), signed))
        return last < 0

    def count_making(self, entry: Entry) -> bool:
        """Returns whether the actor had made nothing before."""
        actor = actor_of(entry.dot)
        if entry.user not in self.makers:
            self._rollback.put(self.makers, entry.user, set())
        made = self.makers[entry.user]
        return actor not in made and bool(self._rollback.add(made, {actor}))

    def credit(self, entities: set[Id]) -> set[str]:
        """Note that everybody can see these entities. Returns the actors that become authors."""
        return self._rollback.add(self.authors, set(map(actor_of, entities)))
