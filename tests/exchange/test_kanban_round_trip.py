"""A kanban's Markdown and CSV import as the same kanban."""

import csv
import io
from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.crdt import Replica, ops
from dotboard.exchange import ExchangeError, export_board
from dotboard.schema import KANBAN, Field, Flag, Schema
from dotboard.store.catalog import settings_for
from tests.exchange.boards import cards, export_of, load, remarks, texts

FORMATS = ["md", "csv"]
_words = st.sampled_from(["a", "Stop:", "Done"]) | texts.map(lambda text: text[:40])
_cards = st.fixed_dictionaries(
    {"title": _words},
    optional={
        "assignee": _words,
        "labels": st.lists(_words, max_size=3),
        "due": st.dates(),
        "blocked": st.booleans(),
        "color": st.just("pink"),
        "x.size": _words,
    },
)


@st.composite
def kanbans(draw):
    ann, parents = Replica("ann", schema=KANBAN), []
    for values in draw(st.lists(_cards, min_size=1, max_size=3)):
        place = ann.place(draw(st.sampled_from(["a", "b"])))
        parents.append(card := ann.do(ops.Create("card", values | {"place": place})).id)
        if description := draw(texts):
            ann.do(ops.Splice(card, "description", 0, 0, description))
        for text in draw(st.lists(_words, max_size=2)):
            comment = ann.do(ops.Create("comment", {"on": card, "text": text})).id
            if on := draw(st.sampled_from([None, card, comment])):
                ann.do(ops.Create("reaction", {"on": on, "emoji": "👍"}))
        if draw(st.booleans()):
            ann.do(ops.Vote(card))
    for text in draw(st.lists(_words, max_size=6)):
        place = ann.place(parents[draw(st.integers(0, 99)) % len(parents)])
        values = {"text": text, "done": draw(st.booleans()), "place": place}
        parents.append(ann.do(ops.Create("item", values)).id)
    if draw(st.booleans()):
        ann.do(ops.Delete(draw(st.sampled_from(parents))))
    columns = {"a": draw(_words), "b": draw(_words)}
    return ann.view(), settings_for(KANBAN, title=draw(_words), columns=columns, fields=["x.size"])


@given(kanbans())
def test_a_kanban_comes_back_from_its_readable_forms(board):
    for format in FORMATS:
        text = export_board(*board, format)
        view, settings = load(text, f"a.{format}")

        assert view.schema == KANBAN
        assert export_board(view, settings, "md") == export_board(*board, "md"), format
        assert remarks(text, f"a.{format}") == []


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["trello-full.json", "obsidian-full.md", "jira-ranked.csv"])
def test_an_imported_kanban_comes_back_too(name, format):
    file = export_of(name)

    assert cards(export_board(*load(*file), format), "") == cards(*file)


@pytest.mark.parametrize("format", FORMATS)
def test_a_checklist_that_is_deeper_than_markdown_indents_comes_back(format):
    ann = Replica("ann", schema=KANBAN)
    parent = ann.do(ops.Create("card", {"title": "a", "place": ann.place("todo")})).id
    for depth in range(12):
        parent = ann.do(ops.Create("item", {"text": str(depth), "place": ann.place(parent)})).id

    board = cards(export_board(ann.view(), settings_for(KANBAN, columns=["todo"]), format), "")

    assert board["todo"][0]["checklist"] == [f"{'  ' * depth}{depth}" for depth in range(12)]


@pytest.mark.parametrize("format", FORMATS)
def test_a_comment_on_a_card_in_the_trash_comes_back_with_the_card(format):
    ann = Replica("ann", schema=KANBAN)
    card = ann.do(ops.Create("card", {"title": "a", "place": ann.place("todo")})).id
    ann.do(ops.Create("item", {"text": "b", "place": ann.place(card)}))
    ann.do(ops.Create("comment", {"on": card, "text": "c"}))
    ann.do(ops.Delete(card))

    view, _ = load(export_board(ann.view(), settings_for(KANBAN), format), "")

    assert sorted(e.kind for e in view.deleted.values() if e.cascaded) == ["comment", "item"]


def test_no_cell_of_a_kanbans_csv_is_a_formula():
    ann = Replica("ann", schema=KANBAN)
    values = {"title": "=1", "labels": ["=2"], "assignee": "@3", "place": ann.place("todo")}
    card = ann.do(ops.Create("card", values)).id
    ann.do(ops.Create("item", {"text": "+4", "place": ann.place(card)}))

    rows = csv.reader(io.StringIO(export_board(ann.view(), settings_for(KANBAN), "csv")))

    assert {c for row in rows for c in row if c.startswith(("'", *"=+-@"))} == {
        "'=1",
        "'=2",
        "'@3",
        "'+4",
    }


def test_dates_that_a_spreadsheet_has_respelled_are_read():
    text = export_board(*load(*export_of("jira-ranked.csv")), "csv")
    text = text.replace("2027-03-04", "3/4/2027").replace("2027-04-13", "4/13/2027")

    assert [card["due"] for card in cards(text)["To Do"]] == [date(2027, 3, 4), date(2027, 4, 13)]


def test_an_attachment_is_reported():
    notes = (
        "# T\n\n<!-- board type: kanban -->\n\n## A\n\n- a\n  - x:2 *(attachment, file: b.pdf)*\n"
    )
    table = (
        "kind,column,text,board type,on,file\nboard,,T,kanban\ncard,A,a\nattachment,A,x:2,,a,b.pdf"
    )

    for text in (notes, table):
        assert cards(text, "") == {"A": ["a"]}
        assert [remark[-7:] for remark in remarks(text, "")] == ["'b.pdf'"]


def test_a_card_that_was_added_by_hand_is_kept():
    notes = "# T\n<!-- board type: kanban -->\n## A\n- [ ] a\n\nb\n"

    assert cards(notes, "a.md") == {"A": ["a", "b"]}


@pytest.mark.parametrize("format", FORMATS)
def test_a_kanban_with_fields_of_its_own_does_not_pass_for_the_built_in_one(format):
    card = KANBAN.kinds["card"]
    card = replace(card, fields={**card.fields, "urgent": Field(Flag(), default=False)})
    schema = Schema("kanban", {**KANBAN.kinds, "card": card})

    with pytest.raises(ExchangeError, match="import the board's JSON"):
        load(export_board(Replica("ann", schema=schema).view(), settings_for(schema), format), "")
