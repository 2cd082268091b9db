"""How a simulated user picks entities and values."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..crdt.dots import Id, Place
from ..schema import Schema, shapes
from ..schema.parts import REQUIRED
from ..sync.client.client import Client
from ..sync.identity import Credentials
from .menu import MARK_LEN, TAG, Aim, Menu
from .trace import Dice
from .twins import Disguise

LONG = 19_000
"""The most characters that are added to a text's mark."""

_LARGE_BOARD = 500  # past this many entities, keeping each client's view up slows a run
_COLORS = ("yellow", "green", "#00aaff", "pink", "blue", "orange", "red", "black")
_ENDINGS = ("", "", " релиз", " 🙂", ' "<b>\\\n')
_CUSTOM_VALUES: tuple[shapes.Value, ...] = (None, True, 1, 2**53 - 1, ("a", 1, None))
_POINTS = ((0, 0), (1, -1), (640, 480), (2**53 - 1, 1 - 2**53))

Fits = Callable[[Schema, Aim], bool]


class NothingToActOn(Exception):
    """This client's board has nothing that the action needs."""


class Props:
    """The ids, texts and menus that all users choose from, in an order that never varies."""

    def __init__(
        self, users: Mapping[str, Credentials], focus: int, disguise: Disguise | None
    ) -> None:
        self.users = list(users)
        self.owners = {user for user, who in users.items() if who.role == "owner"}
        self.names = [name for who in users.values() for name in who[:2] if name]
        self.focus = focus
        self.ids: defaultdict[tuple[str | None, str | None], list[Id]] = defaultdict(list)
        """The entities by kind and author, oldest first. None stands for any kind or author."""
        self.typists: list[str] = []
        """Who typed each text."""
        self._typed = 0
        self._disguise = disguise
        self._menus: dict[tuple[int, str | None], Menu] = {}
        self._aims: dict[tuple[Menu, Fits], tuple[list[Aim], list[Aim]]] = {}

    def text(self, user: str, ending: str, room: int) -> str:
        """A text that begins with a unique mark, by which checkers follow it wherever it goes."""
        self.typists.append(user)
        number = len(self.typists)
        if self._disguise and number in self._disguise.secrets:
            return TAG + self._disguise.words(number, ending, room)
        return f"{TAG}text.{number}{ending}"

    def characters(self, count: int) -> str:
        """Characters to type. They are private-use code points, and repeat only after 65,000."""
        self._typed += count
        return "".join(chr(0xF0000 + (self._typed - n) % 65_000) for n in range(count))

    def secrets_from(self, observer: str, public: set[bytes]) -> set[int]:
        """The numbers of the texts that others typed, and that are not among the public marks."""
        return {
            number
            for number, user in enumerate(self.typists, 1)
            if user != observer and f"{TAG}text.{number}".encode() not in public
        }

    def add(self, id: Id, kind: str, user: str) -> None:
        for key in ((kind, user), (kind, None), (None, None)):
            self.ids[key].append(id)

    def menu(self, core: Client) -> Menu:
        """The menu for the schema and the phase as this client knows them."""
        key = id(core.schema), core.standing.phase  # comparing two schemas takes long
        if key not in self._menus:
            self._menus[key] = Menu(core.schema, core.standing.phase)
        return self._menus[key]

    def aims(self, menu: Menu, fits: Fits) -> tuple[list[Aim], list[Aim]]:
        """Two lists of the aims that fit: those that the rules allow now, and all of them."""
        if (menu, fits) not in self._aims:
            self._aims[menu, fits] = (
                [aim for aim in menu.allowed if fits(menu.schema, aim)],
                [aim for aim in menu.possible if fits(menu.schema, aim)],
            )
        return self._aims[menu, fits]


class Hand:
    """One user at one client, making the choices of one step."""

    def __init__(self, user: str, core: Client, props: Props, dice: Dice) -> None:
        self.user, self.core, self.props, self.dice = user, core, props, dice
        self.settings, self.schema = core.standing.settings, core.schema
        self.menu = props.menu(core)
        self._room = LONG

    def aim(self, fits: Fits) -> Aim:
        """Mostly something that the rules allow now."""
        allowed, possible = self.props.aims(self.menu, fits)
        if not possible:
            raise NothingToActOn
        return self.dice.choose(allowed if allowed and not self.dice.one_in(12) else possible)

    def entity(self, *kinds: str) -> Id:
        """An entity that this client has. If rules favour its author, mostly the user's own."""
        dice, known = self.dice, self.core.local.doc.entities
        first = dice.below(len(kinds))
        own = kinds[first] in self.menu.personal and not dice.one_in(4)
        for kind in kinds[first:] + kinds[:first]:
            for author in (self.user, None) if own else (None, self.user):
                if ids := self.props.ids[kind, author]:
                    reach = len(ids) if dice.one_in(8) else min(len(ids), self.props.focus)
                    last = len(ids) - dice.below(reach)
                    for id in reversed(ids[max(0, last - 20) : last]):
                        if id in known and known[id][0] == kind:
                            return id
        raise NothingToActOn

    def vote(self) -> Id:
        votes = sorted(self.core.local.doc.votes)
        if not self.dice.one_in(6):
            votes = list(filter(self.core.owns, votes))
        if not votes:
            raise NothingToActOn
        return self.dice.choose(votes)

    def first_values(self, kind: str) -> dict[str, Any]:
        """For a new entity: the fields that it needs, most of its texts, and a few others."""
        return {
            name: self.value(kind, name)
            for name, field in self.schema.kinds[kind].fields.items()
            if field.merge != "characters"
            if field.default is REQUIRED or (field.merge == "variants") != self.dice.one_in(5)
        }

    def value(self, kind: str, name: str, filler: int = 0) -> Any:
        """A value that the field takes. A text gets `filler` more characters, if they fit."""
        field, dice = self.schema.kinds[kind].fields[name], self.dice
        if field.default is None and not filler and dice.one_in(4):
            return None
        match field.shape:
            case shapes.Text(max_len) if name in self.menu.texts[kind]:
                if field.merge == "latest" and not filler and dice.one_in(3):  # as for an assignee
                    return dice.choose(self.props.names)[:max_len]
                return self.text(max_len, filler)
            case shapes.Text(max_len):
                return dice.choose(("👍", "?!", "👍", ""))[:max_len]
            case shapes.Integer(low, high):
                return dice.choose((low, high, (low + high) // 2))
            case shapes.Flag():
                return dice.one_in(2)
            case shapes.Choice(options):
                return dice.choose(options)
            case shapes.Color():
                return dice.choose(_COLORS)
            case shapes.Place():
                return self.place()
            case shapes.Point():
                return dice.choose(_POINTS)
            case shapes.Ref(kinds):
                return self._target(kinds, optional=field.default is None)
        raise AssertionError(f"no value is drawn for {field.shape}")

    def text(self, max_len: int, filler: int = 0) -> str:
        """A twin run may lengthen the text. Only a step's first text gets much room for that."""
        filler = min(filler, max_len - MARK_LEN)
        room, self._room = min(self._room, max_len - MARK_LEN - filler), 100
        return self.props.text(self.user, self.dice.choose(_ENDINGS) + "🙂" * filler, room)

    def _target(self, kinds: Sequence[str], optional: bool) -> Id | None:
        try:
            return self.entity(*kinds)
        except NothingToActOn:
            if optional:
                return None
            raise

    def place(self) -> Place:
        """Mostly one of a few fixed keys, so that places tie. Otherwise it calls `place`."""
        dice = self.dice
        column = "nowhere" if dice.one_in(50) else dice.choose(self.settings.columns)[0]
        if not dice.one_in(16) or len(self.props.ids[None, None]) > _LARGE_BOARD:
            return column, dice.choose("15AVaz")
        items = self.core.view().columns.get(column)
        return self.core.place(column, after=dice.choose(items).id if items else None)

    def custom_field(self) -> str:
        declared = self.settings.fields
        return self.dice.choose(declared) if declared and not self.dice.one_in(8) else "x.size"

    def custom_value(self) -> shapes.Value:
        others = (*_CUSTOM_VALUES, self.dice.choose(self.props.names))
        return self.text(1_000) if self.dice.one_in(2) else self.dice.choose(others)
