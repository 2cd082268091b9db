"""Boards to export, and short ways to say what an imported one holds."""

from pathlib import Path

from hypothesis import strategies as st

from dotboard.crdt import Group, Replica, ops
from dotboard.crdt.operation import read_operation
from dotboard.exchange import read_board
from dotboard.protocol import Settings


def load(file, name="notes.md", format=None, **options):
    """The view and the settings, by way of deltas that a store would take."""
    imported = read_board(file.encode() if isinstance(file, str) else file, name, format, **options)
    replica = Replica("reader", schema=imported.schema)
    dots = {read_operation(delta).dot for delta in imported.deltas}
    assert len(dots) == len(imported.deltas)
    for delta in imported.deltas:
        replica.apply(delta)
    return replica.view(), imported.settings


def columns(file, name="notes.md"):
    """Each column's texts by its id. A group is its title and its texts."""
    view, settings = load(file, name)
    return {id: list(map(_texts, view.columns.get(id, ()))) for id, _ in settings.columns}


def _texts(item):
    return (item.title, [s.text for s in item.stickers]) if isinstance(item, Group) else item.text


def actions(file, name="notes.md"):
    return [(action.text, action.done) for action in load(file, name)[0].actions.values()]


def remarks(file, name="notes.md", **options):
    return read_board(file.encode() if isinstance(file, str) else file, name, **options).remarks


def board_of(*texts):
    ann = Replica("ann")
    for text in texts:
        ann.do(ops.CreateSticker(text, ann.place("start")))
    return ann.view(), Settings()


_TRICKY = [
    *"\\`*_[]<>|~&#-+=@'\",;:.()$ \t\n\r\x1b\x1a\x85\u2028\ufeff\xa0•☐：aé漢🚀1",
    *("- ", "1. ", "[x] ", "**", "~~", "```", "---", "<br>", "&amp;", "&#10;", "<!-- id: a -->"),
    *(" *(group)*", " *(variant)*", " *(2 votes)*", "Start", "Actions", "text", "true", "[1]"),
    *(" (2 votes)", " _(Ann, 1 vote)_", " (1 Notes)", "[Ann] ", "To do", "Attendance", "Due: 1"),
]
_CHARACTERS = st.characters(codec="utf-8", exclude_characters="\0")
texts = st.lists(st.sampled_from(_TRICKY) | _CHARACTERS, max_size=5).map("".join)
_scalars = st.booleans() | st.integers(-9, 9) | texts
_values = _scalars | st.lists(_scalars | st.none(), max_size=2).map(tuple)
_column_ids = st.sampled_from(["start", "column", "column-2", "a", "_", "actions", "to-do"])
_choices = st.integers(0, 59)  # made valid by a modulo


@st.composite
def boards(draw):
    """Three replicas that work apart, so that texts have variants."""

    def one_of(options):
        return options[draw(_choices) % len(options)]

    ids = draw(st.lists(_column_ids, min_size=1, unique=True))
    settings = Settings(
        title=draw(texts),
        columns={id: draw(texts) for id in ids},
        vote_limit=draw(_choices),
        show_authors=draw(st.booleans()),
        fields=("x.tag", "x.at_"),
    )
    first, *others = replicas = [Replica(actor) for actor in ("ann", "import1", "import2")]
    made = {}
    for _ in range(one_of(range(8))):
        create = one_of([ops.CreateSticker, ops.CreateSticker, ops.CreateGroup, ops.CreateAction])
        second = None if create is ops.CreateAction else first.place(one_of(ids))
        made[first.do(create(draw(texts), second)).id] = create
    for other in others:
        other.apply(first.state)

    groups = [id for id in made if made[id] is ops.CreateGroup]
    arguments = {
        ops.EditText: lambda: [draw(texts)],
        ops.RenameGroup: lambda: [draw(texts)],
        ops.Assign: lambda: [draw(texts)],
        ops.SetDone: lambda: [True],
        ops.SetField: lambda: [one_of(settings.fields), draw(_values)],
        ops.SetColor: lambda: [one_of(["pink", "#00FFaa"])],
        ops.SetGroup: lambda: [one_of(groups or [None])],
        ops.Move: lambda: [first.place(one_of(ids))],
    }
    for id, create in made.items():
        for _ in range(one_of(range(6))):
            change = one_of([*_CHANGES[create], ops.SetField, ops.Delete])
            one_of(replicas).do(change(id, *arguments.get(change, list)()))
    for other in others:
        first.apply(other.state)
    return first.view(), settings


_CHANGES = {
    ops.CreateSticker: [*[ops.EditText, ops.SetGroup] * 2, ops.SetColor, ops.Vote, ops.Move],
    ops.CreateGroup: [ops.RenameGroup, ops.RenameGroup, ops.Vote, ops.Move],
    ops.CreateAction: [ops.EditText, ops.EditText, ops.Assign, ops.SetDone],
}


def cards(file, name="a.csv", **options):
    """A kanban's cards by their column's title. A card is its title, or else all that it has."""
    view, settings = load(file, name, **options)
    assert settings.mode == "kanban"
    found = {}
    for id, title in settings.columns:
        found[id if title in found else title] = [_card(view, c) for c in view.columns.get(id, ())]
    trash = [_card(view, card) for card in view.deleted.values() if card.kind == "card"]
    return found | ({"trash": trash} if trash else {})


def _card(view, card):
    usual = ("title", "place", "color")
    more = {name: value for name, value in card.values.items() if name not in usual}
    more |= {"votes": card.votes, "checklist": _checklist(view, card)}
    more["comments"] = [each.values["text"] for each in view.referring(card.id, "comment")]
    more = {name: value for name, value in more.items() if value}
    return {"title": card.values["title"]} | more if more else card.values["title"]


def _checklist(view, parent):
    return [
        line
        for item in view.children(parent.id)
        for line in [
            "✓ " * item.values["done"] + item.values["text"],
            *(f"  {below}" for below in _checklist(view, item)),
        ]
    ]


def export_of(name):
    """A file in the shape that another tool exports, and its name."""
    return (Path(__file__).parent / "exports" / name).read_bytes(), name
