"""What a simulated user can do: a row for each operation, and one for each command."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ..crdt import ops
from ..crdt.dots import Id, Place
from ..protocol import commands
from ..protocol.limits import MAX_COLUMNS, MAX_CUSTOM_FIELDS
from ..protocol.settings import Role
from ..schema import RETRO
from ..schema.shapes import Value
from ..sync.client_core import ClientCore
from ..sync.identity import digest_of
from .trace import Dice
from .twins import Disguise

INVITE = "the participants' invite"
TAG = "a-"
"""Every actor and every text begins with this, so a checker finds them in any bytes."""

KINDS = ("sticker", "group", "action")
PHASES = RETRO.phases

LONG = 19_000
"""Nearly all the characters that a text may have."""

_COLORS = ("yellow", "green", "#00aaff", "pink", "blue", "orange", "red", "black")
_ENDINGS = ("", "", " релиз", " 🙂", ' "<b>\\\n')
_VALUES: tuple[Value, ...] = (None, True, 1, 2**53 - 1, ("a", 1, None))
_ROLES: tuple[Role | None, ...] = ("participant", "participant", "facilitator", "viewer", None)


class NothingToActOn(Exception):
    """This client's board has nothing that the action needs."""


class Props:
    """What all users draw on. Ids stand in the order of their making, whatever the hash seed."""

    def __init__(self, users: Sequence[str], focus: int, disguise: Disguise | None) -> None:
        self.users = users
        self.focus = focus
        self.ids: defaultdict[tuple[str, str | None], list[Id]] = defaultdict(list)
        """By kind and author. The author None stands for all."""
        self.typists: list[str] = []
        """Who typed each text."""
        self._disguise = disguise

    def text(self, user: str, ending: str, room: int) -> str:
        """No two are alike, so each can be followed wherever it goes."""
        self.typists.append(user)
        number = len(self.typists)
        if self._disguise and number in self._disguise.secrets:
            return TAG + self._disguise.words(number, ending, room)
        return f"{TAG}text.{number}{ending}"

    def secrets_from(self, observer: str, public: set[bytes]) -> set[int]:
        """The numbers of the texts that others typed, and that are not among the public marks."""
        return {
            number
            for number, user in enumerate(self.typists, 1)
            if user != observer and f"{TAG}text.{number}".encode() not in public
        }

    def add(self, id: Id, kind: str, user: str) -> None:
        self.ids[kind, user].append(id)
        self.ids[kind, None].append(id)


class Hand:
    """One user at one client, making the choices of one step."""

    def __init__(self, user: str, core: ClientCore, props: Props, dice: Dice) -> None:
        self.user, self.core, self.props, self.dice = user, core, props, dice
        self.settings = core.standing.settings

    def text(self, filler: int = 0, room: int = 100) -> str:
        """`room` is how many characters a twin run may add without overflowing the field."""
        return self.props.text(self.user, self.dice.choose(_ENDINGS) + "🙂" * filler, room)

    def color(self) -> str:
        return self.dice.choose(_COLORS)

    def entity(self, *kinds: str) -> Id:
        """One that this client has. In a retro that is mostly its own, which it may change."""
        dice, known = self.dice, self.core.local.engine.state.entities
        first = dice.below(len(kinds))
        own = self.core.standing.phase in ("collect", "group") and not dice.one_in(4)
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
        votes = sorted(self.core.local.engine.state.votes)
        if not self.dice.one_in(6):
            votes = list(filter(self.core.owns, votes))
        if not votes:
            raise NothingToActOn
        return self.dice.choose(votes)

    def place(self) -> Place:
        """Mostly one of a few keys, so that they tie; otherwise what the client's view gives."""
        dice = self.dice
        column = "nowhere" if dice.one_in(50) else dice.choose(self.settings.columns)[0]
        if not dice.one_in(16):
            return column, dice.choose("15AVaz")
        items = self.core.view().columns.get(column)
        return self.core.place(column, after=dice.choose(items).id if items else None)

    def field(self) -> str:
        declared = self.settings.fields
        return self.dice.choose(declared) if declared and not self.dice.one_in(8) else "x.size"

    def value(self) -> Value:
        return self.text() if self.dice.one_in(2) else self.dice.choose(_VALUES)


ACTIONS: dict[type, Callable[[Hand], ops.Params]] = {
    ops.CreateSticker: lambda h: ops.CreateSticker(h.text(room=LONG), h.place(), h.color()),
    ops.CreateGroup: lambda h: ops.CreateGroup(h.text(), h.place()),
    ops.CreateAction: lambda h: ops.CreateAction(h.text(), h.dice.choose((None, h.user))),
    ops.EditText: lambda h: ops.EditText(
        h.entity("sticker", "sticker", "action"), h.text(room=LONG)
    ),
    ops.RenameGroup: lambda h: ops.RenameGroup(h.entity("group"), h.text()),
    ops.SetColor: lambda h: ops.SetColor(h.entity("sticker"), h.color()),
    ops.Move: lambda h: ops.Move(h.entity("sticker", "sticker", "group"), h.place()),
    ops.SetGroup: lambda h: ops.SetGroup(
        h.entity("sticker"), None if h.dice.one_in(4) else h.entity("group")
    ),
    ops.Delete: lambda h: ops.Delete(h.entity("sticker", *KINDS)),
    ops.Restore: lambda h: ops.Restore(h.entity("sticker", *KINDS)),
    ops.Assign: lambda h: ops.Assign(h.entity("action"), h.dice.choose((None, h.user))),
    ops.SetDone: lambda h: ops.SetDone(h.entity("action"), not h.dice.one_in(3)),
    ops.SetField: lambda h: ops.SetField(h.entity(*KINDS), h.field(), h.value()),
    ops.Vote: lambda h: ops.Vote(h.entity("sticker", "sticker", "group")),
    ops.Unvote: lambda h: ops.Unvote(h.vote()),
}


def _configure(hand: Hand) -> commands.Configure:
    settings, dice = hand.settings, hand.dice
    match dice.below(4):
        case 0:
            return commands.Configure(show_authors=not settings.show_authors)
        case 1:
            return commands.Configure(vote_limit=1 + dice.below(5))
        case 2:
            return commands.Configure(
                fields=tuple(sorted({*settings.fields, "x.size"}))[:MAX_CUSTOM_FIELDS]
            )
    columns = dict(reversed(settings.columns)) | {f"extra{dice.below(3)}": "Extra"}
    return commands.Configure(columns=tuple(columns.items())[:MAX_COLUMNS])


def _grant(hand: Hand) -> commands.Grant:
    """The owner stays the owner, so that somebody can let the others back in."""
    if not (others := hand.props.users[1:]):
        raise NothingToActOn
    return commands.Grant(user=hand.dice.choose(others), role=hand.dice.choose(_ROLES))


def _delete_board(hand: Hand) -> commands.DeleteBoard:
    """Only from those who may not: a board that is gone leaves nothing to check."""
    if hand.user == hand.props.users[0]:
        raise NothingToActOn
    return commands.DeleteBoard()


COMMANDS: dict[type, Callable[[Hand], commands.Command]] = {
    commands.SetPhase: lambda h: commands.SetPhase(phase=h.dice.choose(PHASES)),
    commands.StartTimer: lambda h: commands.StartTimer(seconds=1 + h.dice.below(600)),
    commands.StopTimer: lambda h: commands.StopTimer(),
    commands.ResetVotes: lambda h: commands.ResetVotes(),
    commands.Configure: _configure,
    commands.Grant: _grant,
    commands.AddInvite: lambda h: commands.AddInvite(role="participant", digest=digest_of(INVITE)),
    commands.RevokeInvites: lambda h: commands.RevokeInvites(role="participant"),
    commands.DeleteBoard: _delete_board,
}
