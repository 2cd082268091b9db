"""Boards of any type: JSON carries them whole, and Markdown and CSV show them."""

import csv
import io
import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dotboard.crdt import Replica, materialize, ops
from dotboard.crdt.view import by_age
from dotboard.exchange import ExchangeError, export_board, read_board
from dotboard.protocol import Settings
from dotboard.schema import (
    KANBAN,
    OPEN,
    RETRO,
    WHITEBOARD,
    AtMost,
    Choice,
    Field,
    Flag,
    Integer,
    Kind,
    Place,
    Point,
    Ref,
    Schema,
    SetOf,
    Text,
)
from dotboard.store.catalog import settings_for
from dotboard.testing.history import states
from tests.exchange.boards import load, remarks
from tests.properties.schemas import schemas

SKETCH = Schema(
    "sketch",
    kinds={
        "box": Kind(
            {
                "label": Field(Text(50), merge="variants"),
                "kind": Field(Choice(["a", "b", "c"]), merge="variants", default="a"),
                "at": Field(Point(), default=None),
                "frame": Field(Ref("frame"), default=None),
            },
            votable=True,
            inside="frame",
        ),
        "frame": Kind({"spot": Field(Place()), "done": Field(Flag(), default=True)}, votable=True),
        "arrow": Kind({"tail": Field(Ref("box"), fixed=True), "head": Field(Ref("box", "arrow"))}),
        "guess": Kind({"points": Field(Integer(0, 13), merge="variants")}),
    },
    phases=["draw", "talk"],
)


def votes_shown(view):
    """A replica with gaps may hold a vote for what has not arrived, which counts nowhere."""
    return {
        vote: id for vote, id in view.votes.items() if id in view.entities or id in view.deleted
    }


def whole(view):
    def shown(entities):
        return {
            id: (e.kind, e.values, e.variants, e.votes, e.holder, [m.id for m in e.members])
            for id, e in entities.items()
        }

    ages = {
        (id, kind): [e.id for e in view.referring(id, kind)]
        for id in view.entities
        for kind in view.schema.kinds
    }
    return view.schema, shown(view.entities), shown(view.deleted), votes_shown(view), ages


@pytest.mark.parametrize("types", [*map(st.just, [KANBAN, SKETCH, OPEN, RETRO]), schemas()])
@settings(max_examples=40)
@given(data=st.data())
def test_json_carries_a_board_of_any_type_whole(types, data):
    schema = data.draw(types)
    view = materialize(data.draw(states(schema=schema)), schema=schema)
    board = view, settings_for(schema, columns=["start", "stop"])
    text = export_board(*board, "json")

    again = load(text, "a.json")

    assert whole(again[0]) == whole(view)
    assert again[1].mode == board[1].mode
    rows = list(csv.DictReader(io.StringIO(export_board(*board, "csv").lstrip("\ufeff"), "")))
    lines = [line for line in export_board(*board, "md").split("\n") if line.lstrip()[:2] == "- "]
    written = Counter(row["kind"] for row in rows if row["kind"] in schema.kinds)
    held = Counter(one.kind for one in (*view.entities.values(), *view.deleted.values()))
    holders = {name for kind in schema.kinds.values() for name in kind.holder_kinds}
    empty = Counter(e.kind for e in view.entities.values() if e.kind in holders and not e.members)
    assert held - empty <= written <= held
    assert sum(not line.endswith("*(variant)*") for line in lines) == written.total()
    assert sum(int(row["votes"] or 0) for row in rows) == len(votes_shown(view))


@pytest.fixture
def discussed():
    ann = Replica("ann")

    def make(kind, **values):
        return ann.do(ops.Create(kind, values)).id

    group = make("group", title="Builds", place=ann.place("stop"))
    sticker = make("sticker", text="Slow", place=ann.place("stop"), group=group)
    comment = make("comment", on=sticker, text="Slow")
    make("reaction", on=comment, emoji="👀", active=False)
    make("reaction", on=sticker, emoji="👍")
    make("comment", on=group, text="Again?")
    action = make("action", text="Cache, then measure", about=sticker)
    ann.do(ops.Delete(make("comment", on=action, text="Never mind")))
    for target in (group, sticker, sticker):
        ann.do(ops.Vote(target))
    return ann.view(), Settings(columns={"stop": "Stop"})


def test_markdown_shows_a_comment_under_what_it_is_on(discussed):
    assert export_board(*discussed, "md") == (
        "# Board\n\n"
        "*This export includes the trash. What was deleted is struck through.*\n\n"
        "## Stop\n\n"
        "- **Builds** *(group, 3 votes)*\n"
        "  - Again? *(comment)*\n"
        "  - Slow *(2 votes)*\n"
        "    - 👍 *(reaction)*\n"
        "    - Slow *(comment)*\n"
        "      - 👀 *(reaction, active: no)*\n\n"
        "## Actions\n\n"
        "- [ ] Cache, then measure *(about: Slow)*\n"
        "  - ~~Never mind~~ *(comment, deleted)*\n"
    )


def test_a_csv_counts_each_vote_once_and_says_that_it_holds_the_trash(discussed):
    rows = list(csv.DictReader(io.StringIO(export_board(*discussed, "csv")[1:])))

    assert [(r["votes"], r["total votes"]) for r in rows if r["votes"]] == [("1", "3"), ("2", "")]
    assert rows[0]["deleted"] == "this export includes the trash"


@pytest.mark.parametrize("format", ["md", "csv"])
def test_a_retros_comments_come_back_from_its_readable_forms(discussed, format):
    text = export_board(*discussed, format)
    again = load(text, f"a.{format}")

    assert remarks(text, f"a.{format}") == []
    assert export_board(*again, "md") == export_board(*discussed, "md")


@pytest.mark.parametrize("format", ["json", "md", "csv"])
def test_notes_that_merge_by_character_come_back(format):
    ann, notes = Replica("ann"), ["One, *two*\nthree", "Four"]
    for text in notes:
        id = ann.do(ops.CreateSticker("a", ann.place("stop"))).id
        ann.do(ops.Splice(id, "notes", 0, 0, text))

    view, _ = load(export_board(ann.view(), Settings(), format), f"a.{format}")

    assert [view.entities[s.id].values["notes"] for s in view.columns["stop"]] == notes


def test_an_export_whose_keys_were_sorted_is_the_same_board(discussed):
    document = json.loads(export_board(*discussed, "json"))

    again = load(json.dumps(document, sort_keys=True), "a.json")

    assert whole(again[0]) == whole(discussed[0])
    assert export_board(*again, "md") == export_board(*discussed, "md")


def test_an_export_whose_headers_were_capitalized_is_the_same_board(discussed):
    header, _, rows = export_board(*discussed, "csv").partition("\n")

    again = load(f"{header.title()}\n{rows}", "a.csv")

    assert export_board(*again, "md") == export_board(*discussed, "md")


@pytest.mark.parametrize("name", ["notes", "due", "place", "level", "file"])
def test_a_field_that_the_kind_lacks_becomes_a_custom_field(name):
    view, _ = load(f"Kind,Text,{name}\naction,Cache,Ask ops\n", "a.csv")

    assert [action.fields for action in view.actions.values()] == [{f"x.{name}": "Ask ops"}]


def test_a_whiteboard_is_an_outline_of_its_pages_with_no_columns():
    ann = Replica("ann", schema=WHITEBOARD)
    page = ann.do(ops.Create("page", {"name": "Plan"})).id
    ann.do(ops.Create("note", {"text": "One", "place": ann.place(page)}))

    assert export_board(ann.view(), settings_for(WHITEBOARD), "md").endswith(
        "whiteboard -->\n\n## Pages\n\n- Plan\n  - One *(note)*\n"
    )


def test_a_retro_lists_its_stickers_apart_from_its_comments(discussed):
    document = json.loads(export_board(*discussed, "json"))

    assert document["version"] == 2
    assert [(s["text"], s["votes"]) for s in document["stickers"]] == [("Slow", 2)]
    assert {entity["kind"] for entity in document["entities"]} == {"comment", "reaction"}


def test_json_gives_its_type_and_notes_give_an_open_board(discussed):
    assert read_board(export_board(*discussed, "json").encode()).schema == RETRO
    assert read_board(b"- a").schema == OPEN


@pytest.fixture
def sketch():
    ann = Replica("ann", schema=SKETCH)
    frame = ann.do(ops.Create("frame", {"spot": ann.place("todo")})).id
    one = ann.do(ops.Create("box", {"label": "One", "kind": "b", "frame": frame})).id
    two = ann.do(ops.Create("box", {"label": "Two", "at": (3, 4)})).id
    ann.do(ops.Create("arrow", {"tail": one, "head": two}))
    return ann, settings_for(SKETCH, columns=["todo"])


def test_an_entity_with_no_text_shows_its_values_under_what_it_was_made_for():
    fields = {"on": Field(Ref("card"), fixed=True), "points": Field(Choice(["3", "5"]))}
    poker = Schema("poker", {"card": KANBAN.kinds["card"], "estimate": Kind(fields)})
    ann = Replica("ann", schema=poker)
    card = ann.do(ops.Create("card", {"title": "Log in", "place": ann.place("todo")})).id
    ann.do(ops.Create("estimate", {"on": card, "points": "5"}))
    board = ann.view(), settings_for(poker, columns=["todo"])

    assert export_board(*board, "md", authors={"ann": "Ann"}).endswith(
        "- Log in *(written by: Ann)*\n  - ann:2 *(estimate, points: 5, written by: Ann)*\n"
    )
    *_, row = csv.DictReader(io.StringIO(export_board(*board, "csv")))
    assert (row["kind"], row["on"], row["points"]) == ("estimate", "Log in", "5")


def test_a_type_of_ones_own_has_a_readable_form(sketch):
    ann, options = sketch

    assert export_board(ann.view(), options, "md") == (
        "# Board\n\n<!-- board type: sketch -->\n\n## todo\n\n"
        "- [x] **ann:1**\n  - One *(kind: b)*\n    - ann:4 *(arrow, head: Two)*\n\n"
        "## Box\n\n- Two *(at: (3&#44; 4))*\n"
    )
    assert '"box","todo","One","0","","","","b","ann:1"' in export_board(ann.view(), options, "csv")


@pytest.mark.parametrize("format", ["md", "csv"])
def test_the_readable_form_of_another_type_is_not_misread_as_stickers(sketch, format):
    ann, options = sketch

    with pytest.raises(ExchangeError, match=r"of type 'sketch'.*import the board's JSON"):
        load(export_board(ann.view(), options, format), f"a.{format}")


def test_an_entity_may_have_no_place_though_its_kind_has_one():
    loose = Schema("loose", {"card": Kind({"place": Field(Place(), default=None)})})
    ann = Replica("ann", schema=loose)
    ann.do(ops.Create("card", {}))

    view, _ = load(export_board(ann.view(), settings_for(loose), "json"), "a.json")

    assert whole(view) == whole(ann.view())


def test_a_comment_on_a_missing_card_is_imported_into_the_trash():
    ann, bob = Replica("ann", schema=KANBAN), Replica("bob", schema=KANBAN)
    card = ann.do(ops.Create("card", {"title": "Gone", "place": ann.place("todo")}))
    bob.apply(ann.do(ops.Create("comment", {"on": card.id, "text": "Kept"})).delta)

    view, _ = load(export_board(bob.view(), settings_for(KANBAN), "json"), "a.json")

    assert whole(view) == whole(bob.view())
    assert [entity.values["on"] for entity in view.deleted.values()] == [card.id]


def kanban(*entities, **members):
    given = {"version": 2, "mode": "kanban", "columns": [{"id": "a"}], "entities": entities}
    return json.dumps(given | members)


def test_the_example_in_the_manual_is_a_kanban_board():
    manual = (Path(__file__).parents[2] / "docs" / "import-export.md").read_text(encoding="utf-8")

    view, _ = load(manual.split("```json")[2].partition("```")[0], "a.json")

    assert view.entities["ann:1"].variants == {"title": ("Ship it", "Ship it today")}
    assert (view.schema, view.entities["ann:1"].votes, list(view.deleted)) == (KANBAN, 1, ["bob:1"])


CARD = {"id": "ann:1", "kind": "card", "column": "a", "values": {"title": "One"}}
LIMITED = Schema("kanban", KANBAN.kinds, limits=[AtMost(1, "card", column="doing")])


def test_a_program_may_leave_out_the_schema_of_a_built_in_type_and_refer_ahead():
    comment = {"kind": "comment", "values": {"on": "ann:1", "text": "First"}}

    view, _ = load(kanban(comment, CARD | {"votes": 2}), "a.json")

    assert [(card.values["title"], card.votes) for card in view.columns["a"]] == [("One", 2)]
    assert [entity.values["text"] for entity in view.referring("ann:1")] == ["First"]
    assert sorted(view.entities.values(), key=by_age)[0].kind == "comment"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (kanban(mode="custom"), 'needs its "schema"'),
        (kanban(schema={"name": "x"}), "schema: the key 'kinds' is missing"),
        (kanban(schema=LIMITED.data), "has a limit in column 'doing'"),
        (kanban(actions=[{"text": "a"}]), 'under "entities"'),
        (kanban(CARD | {"kind": "risk"}), "entities.0: .* no kind 'risk'"),
        (kanban(CARD | {"column": "b"}), "entities.0: .* column 'b'"),
        (kanban(CARD | {"values": {}}), "entities.0: card title must be given"),
        (kanban(CARD | {"values": {"title": "a", "size": 1}}), "card has no field 'size'"),
        (kanban(CARD | {"values": {"title": "a", "blocked": 0}}), "card blocked must be True"),
        (kanban(CARD | {"concurrent": {"color": ["red"]}}), "'color' is \"concurrent\""),
        (
            kanban({"kind": "comment", "values": {"on": "ann:9", "text": "a"}}),
            "entities.0: comment on: this board has no card 'ann:9'",
        ),
    ],
    ids=lambda text: text[-30:],
)
def test_a_document_that_does_not_fit_its_type_is_refused_with_the_cause(text, cause):
    with pytest.raises(ExchangeError, match=cause):
        load(text, "a.json")


def test_a_set_may_name_a_label_that_the_board_has_forgotten():
    label = Kind({"name": Field(Text(9))})
    kinds = {"card": Kind({"labels": Field(SetOf(Ref("label")))}), "label": label}
    card = {"id": "ann:2", "kind": "card", "values": {"labels": ["ann:1"]}}
    board = {"version": 2, "columns": [{"id": "todo"}], "entities": [card], "absent": ["ann:1"]}
    board["schema"] = json.loads(Schema("cards", kinds).to_json())

    view = load(json.dumps(board), "a.json")[0]

    assert view.entities["ann:2"].values["labels"] == ("ann:1",)
