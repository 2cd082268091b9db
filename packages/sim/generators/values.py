"""Draws the entities that a step acts on, and the values that it writes."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ...crdt.dots import Id, Place
from ...crdt.fields.additive import additive
from ...crdt.fields.base import REQUIRED
from ...crdt.values import Value
from ...schema import Schema
from ...sync.client.client import Client
from ...sync.policy.identity import Credentials
from ..model.markers import MARKER_LEN, TAG
from ..non_interference import Variation
from ..trace import Dice
from .choices import Intent, PhaseChoices

LONG = 19_000
"""The most characters that are added to a text's marker."""

_LARGE_BOARD = 500  # past this many entities, keeping each client's view up slows a run
_ENDINGS = ("", "", " релиз", " 🙂", ' "<b>\\\n')
_CUSTOM_VALUES: tuple[Value, ...] = (None, True, 1, 2**53 - 1, ("a", 1, None))

T = TypeVar("T")
Fits = Callable[[Schema, Intent], bool]


class NothingToActOn(Exception):
    """This client's board has nothing that the action needs."""


class Pool:
    """The ids, texts and choices that all users choose from, in an order that never varies."""

    def __init__(
        self,
        users: Mapping[str, Credentials],
        invited_role: str,
        focus: int,
        variation: Variation | None,
    ) -> None:
        self.users, self.invited_role = list(users), invited_role
        self.owners = {user for user, who in users.items() if who.role == "owner"}
        self.names = [name for who in users.values() for name in who[:2] if name]
        self.focus = focus
        self.ids: defaultdict[tuple[str | None, str | None], list[Id]] = defaultdict(list)
        """The entities by kind and author, oldest first. None stands for any kind or author."""
        self.authors: list[str] = []
        """Who typed each text."""
        self.convertible: Mapping[tuple[str, str], Sequence[str]] = {}
        """What to type into the fields that an upgrade will convert, by kind and name."""
        self._typed = self._tokens = 0
        self._variation = variation
        self._choices: dict[tuple[int, str | None, str], PhaseChoices] = {}
        self._intents: dict[tuple[PhaseChoices, Fits], tuple[list[Intent], list[Intent]]] = {}

    def text(self, user: str, ending: str, room: int) -> str:
        """A text that begins with a unique marker, by which checkers follow it wherever it goes."""
        self.authors.append(user)
        number = len(self.authors)
        if self._variation and number in self._variation.secrets:
            return TAG + self._variation.words(number, ending, room)
        return f"{TAG}text.{number}{ending}"

    def characters(self, count: int) -> str:
        """Characters to type. They are private-use code points, and repeat only after 65,000."""
        self._typed += count
        return "".join(chr(0xF0000 + (self._typed - n) % 65_000) for n in range(count))

    def token(self) -> str:
        self._tokens += 1
        return f"invite {self._tokens}"

    def texts_of_others(self, user: str) -> dict[bytes, int]:
        """The marker and the number of each text that another user has typed."""
        return {
            f"{TAG}text.{number}".encode(): number
            for number, author in enumerate(self.authors, 1)
            if author != user
        }

    def add(self, id: Id, kind: str, user: str) -> None:
        for key in ((kind, user), (kind, None), (None, None)):
            self.ids[key].append(id)

    def rename(self, kinds: Mapping[str, str]) -> None:
        """The old names stay, for the clients that have not heard of the upgrade."""
        for (kind, user), ids in [(key, ids.copy()) for key, ids in self.ids.items()]:
            if kind and kind in kinds and kinds[kind] != kind:
                self.ids[kinds[kind], user] += ids

    def choices(self, client: Client) -> PhaseChoices:
        """The choices for the schema, the phase and the role as this client knows them."""
        schema, metadata = client.schema, client.metadata
        role = metadata.role if metadata.role in schema.roles else "participant"
        key = id(schema), metadata.phase, role  # comparing two schemas takes long
        if key not in self._choices:
            self._choices[key] = PhaseChoices(schema, metadata.phase, role)
        return self._choices[key]

    def intents(self, choices: PhaseChoices, fits: Fits) -> tuple[list[Intent], list[Intent]]:
        """Two lists of the intents that fit: those that the rules allow now, and all of them."""
        if (choices, fits) not in self._intents:
            self._intents[choices, fits] = (
                [intent for intent in choices.allowed if fits(choices.schema, intent)],
                [intent for intent in choices.possible if fits(choices.schema, intent)],
            )
        return self._intents[choices, fits]


class Generator:
    """One user at one client, making the choices of one step."""

    def __init__(self, user: str, client: Client, pool: Pool, dice: Dice) -> None:
        self.user, self.client, self.pool, self.dice = user, client, pool, dice
        self.settings, self.schema = client.metadata.settings, client.schema
        self.choices = pool.choices(client)
        self._room = LONG

    def intent(self, fits: Fits) -> Intent:
        """Mostly something that the rules allow now."""
        allowed, possible = self.pool.intents(self.choices, fits)
        if not possible:
            raise NothingToActOn
        return self.dice.choose(allowed if allowed and not self.dice.one_in(12) else possible)

    def entity(self, *kinds: str) -> Id:
        """An entity that this client has. If rules favour its author, mostly the user's own."""
        dice, known = self.dice, self.client.doc.entities
        first = dice.below(len(kinds))
        own = kinds[first] in self.choices.personal and not dice.one_in(4)
        for kind in kinds[first:] + kinds[:first]:
            for author in (self.user, None) if own else (None, self.user):
                if ids := self.pool.ids[kind, author]:
                    reach = len(ids) if dice.one_in(8) else min(len(ids), self.pool.focus)
                    last = len(ids) - dice.below(reach)
                    for id in reversed(ids[max(0, last - 20) : last]):
                        if id in known and known[id][0] == kind:
                            return id
        raise NothingToActOn

    def vote(self) -> Id:
        votes = sorted(self.client.doc.votes)
        if not self.dice.one_in(6):
            votes = list(filter(self.client.owns, votes))
        if not votes:
            raise NothingToActOn
        return self.dice.choose(votes)

    def first_values(self, kind: str) -> dict[str, Any]:
        """For a new entity: the fields that it needs, most of its texts, and a few others."""
        return {
            name: self.value(kind, name)
            for name, field in self.schema.kinds[kind].fields.items()
            if field.takes_writes
            if field.default is REQUIRED or field.keeps_variants != self.dice.one_in(5)
        }

    def value(self, kind: str, name: str, filler: int = 0) -> Any:
        """A value that the field takes. A text gets `filler` more characters, if they fit."""
        field, dice = self.schema.kinds[kind].fields[name], self.dice
        if field.default is None and not filler and dice.one_in(4):
            return None
        if field.type.holds_words and (texts := self.pool.convertible.get((kind, name))):
            return (dice.choose(texts),) if additive(field) else dice.choose(texts)
        if max_len := self.choices.texts[kind].get(name):
            if not (field.keeps_variants or filler) and dice.one_in(3):  # as for an assignee
                return dice.choose(self.pool.names)[:max_len]
            return self.text(max_len, filler)
        if field.type.is_place and not field.type.target_kinds:
            return self.place()
        if field.type.holds_users and not dice.one_in(4):
            return (self.someone(),) if additive(field) else self.someone()
        try:
            return field.type.example(_ExampleChoices(self))
        except NothingToActOn:
            if field.default is not REQUIRED:
                return field.default
            raise

    def stored_values(self, kind: str) -> dict[str, Any]:
        """`first_values` as a state holds them, but for the counters and the sets."""
        known = self.schema.kinds[kind]
        values = self.first_values(kind).items()
        return {n: known.fields[n].encode(value) for n, value in values if n not in known.additive}

    def argument(self, kind: str, name: str) -> Any:
        """An increment of a counter, or an item of a set."""
        shape = self.schema.kinds[kind].fields[name].shape
        if shape.holds_words and (texts := self.pool.convertible.get((kind, name))):
            return self.dice.choose(texts)
        if shape.holds_users and not self.dice.one_in(4):
            return self.someone()
        return getattr(shape, "shape", shape).example(_ExampleChoices(self))

    def someone(self) -> str:
        return self.dice.choose([self.user, *self.pool.users])

    def text(self, max_len: int, filler: int = 0) -> str:
        """A twin run may lengthen the text. Only a step's first text gets much room for that."""
        filler = min(filler, max_len - MARKER_LEN)
        room, self._room = min(self._room, max_len - MARKER_LEN - filler), 100
        return self.pool.text(self.user, self.dice.choose(_ENDINGS) + "🙂" * filler, room)

    def column(self) -> str:
        return "nowhere" if self.dice.one_in(50) else self.dice.choose(self.settings.columns)[0]

    def place(self) -> Place:
        """Mostly one of a few fixed keys, so that places tie. Otherwise it calls `place`."""
        dice, column = self.dice, self.column()
        if not dice.one_in(16) or len(self.pool.ids[None, None]) > _LARGE_BOARD:
            return column, dice.choose("15AVaz")
        items = self.client.view().columns.get(column)
        return self.client.place(column, after=dice.choose(items).id if items else None)

    def custom_field(self) -> str:
        declared = self.settings.fields
        return self.dice.choose(declared) if declared and not self.dice.one_in(8) else "x.size"

    def custom_value(self) -> Value:
        others = (*_CUSTOM_VALUES, self.dice.choose(self.pool.names))
        return self.text(1_000) if self.dice.one_in(2) else self.dice.choose(others)


class _ExampleChoices:
    """What a field type draws its example from. These texts have no marker, so they repeat."""

    def __init__(self, gen: Generator) -> None:
        self._gen = gen

    def pick(self, options: Sequence[T]) -> T:
        return self._gen.dice.choose(options)

    def text(self) -> str:
        return self.pick(("👍", "?!", "👍", ""))

    def column(self) -> str:
        return self._gen.column()

    def id(self, kinds: Sequence[str]) -> Id:
        return self._gen.entity(*kinds)
