import csv
import io

import pytest

from dotboard.exchange import ExchangeError
from tests.exchange.boards import actions, columns, load, remarks

BOARD = {"good": ["Café, “open”; late", 'Two\n"lines"'], "bad": ["Long meetings"]}
(FIRST, SECOND), (THIRD,) = BOARD.values()
LIST = [["Column", "Text"], ["Good", FIRST], ["Bad", THIRD], ["Good", SECOND]]
GRID = [["Good", "Bad"], [FIRST, ""], [SECOND, THIRD]]


def saved(rows, delimiter=",", newline="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return out.getvalue().replace("\n", newline)


@pytest.mark.parametrize("rows", [LIST, GRID])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_table_may_be_saved_in_any_way(encoding, delimiter, newline, rows):
    assert columns(saved(rows, delimiter, newline).encode(encoding), "a.CSV") == BOARD


@pytest.mark.parametrize("rows", [LIST, GRID])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("top", [[["Sprint 12"]], [["Sprint 12", ""], ["", ""], [], ["1 March"]]])
def test_a_title_and_empty_rows_may_surround_the_table(top, delimiter, rows):
    text = saved([*top, rows[0], [], ["", " "], *rows[1:], ["", ""]], delimiter)

    assert columns(text, "a.csv") == BOARD
    assert load(text, "a.csv")[1].title == "Sprint 12"
    assert remarks(text, "a.csv") == ["line 4 is not on the board: '1 March'"] * (len(top) > 1)


@pytest.mark.parametrize(
    "text",
    [
        "TEXT,COLUMN\na,Start\n",
        ' Category , Note \nStart, "a"\n',
        "column,text,\nStart,a,\n",
        ",column,text\n,Start,a\n",
        "sep=;\ncolumn;text\nStart;a\n",
        "Retro, March\ncolumn;text\nStart;a\n",
        "# Exported: today\nColumn Name,Text\nStart,a\nColumn Name,Text\n",
        "```csv\ncolumn,text\nStart,a\n```\n",
        "Retro\n\nStart\na\n",
    ],
)
def test_a_header_may_be_spelled_in_any_way(text):
    assert columns(text, "a.csv") == {"start": ["a"]}


@pytest.mark.parametrize("text", ["Start\tStop\na\tb\n", "Start,Stop\na,b\n", "Start;Stop\na;b\n"])
def test_a_table_is_recognised_in_a_txt_file(text):
    assert columns(text, "a.txt") == {"start": ["a"], "stop": ["b"]}


def test_rows_in_any_order_find_their_groups():
    text = (
        "kind,column,group,text,votes,color\n"
        "Sticker,Start,Tools,Lint,2.0,Pink\nsticker,Start,Habits,Pair,1E+00,\ngroup,Start,,Tools,3,\n"
    )
    view, _ = load(text, "a.csv")

    assert columns(text, "a.csv") == {"start": [("Tools", ["Lint"]), ("Habits", ["Pair"])]}
    assert [item.votes for item in view.columns["start"]] == [3, 1]
    assert view.columns["start"][0].stickers[0].color == "pink"


def test_a_row_with_a_box_or_an_assignee_is_an_action():
    text = "text,assignee,done\n[x] a,,\nb,ann,\nc,,TRUE\n'tis a sticker,,\n"

    assert actions(text, "a.csv") == [("a", True), ("b", False), ("c", True)]
    assert columns(text, "a.csv") == {"notes": ["'tis a sticker"]}


def test_other_cells_become_custom_fields():
    text = "Text,Author,Автор,Points\na,ann,12345678901234567890,3\n"
    view, settings = load(text, "a.csv")

    [sticker] = view.stickers.values()
    assert sticker.fields == {"x.author": "ann", "x.field": "12345678901234567890", "x.points": 3}
    assert settings.fields == ("x.author", "x.field", "x.points")
    assert remarks(text, "a.csv")[0] == "the cells under 'Author' are the custom field x.author"


def test_cells_that_make_no_entity_are_reported():
    text = "kind,column,text,votes\nboard,,Retro,1\n,Start,a,2\n,Total,,3\n"

    assert remarks(text, "a.csv") == [
        "part of line 2 is not on the board: '1'",
        "line 4 is not on the board: 'Total, 3'",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('column,text\nStart,"a\nStop,b\n', "line 2: a quote is opened and never closed"),
        ('column,text\nStart,"a" b\n', "line 2: text follows a closing quote"),
        ("column,text\nStart,a\nStop,b, and c\n", "line 3: cell 3, 'and c', has no header"),
        ("Good,Bad\na,b\nc,d,e\n", "line 3: cell 3, 'e', has no header"),
        ("Start,Pair more\nStop,Long meetings\n", "no header says which cell is the text"),
        ("column,votes\nGood,1\n", "line 1: the header has no cell named 'text'"),
        ("column,text\n", "a header, but no rows"),
        (",,\n,,\n", "only empty cells"),
        ("text,votes\na,many\n", "line 2: votes must be a whole number in digits, not 'many'"),
        ("text,votes\na,1.000\n", "line 2: votes must be a whole number"),
        ("text,done\na,perhaps\n", "line 2: done must be yes or no"),
        ("kind,text\nrisk,a\n", "line 2: a row of kind 'risk' is not understood"),
        ("kind,text,assignee\nsticker,a,ann\n", "line 2: only an action has an assignee"),
        ("kind,text,color\naction,a,red\n", "line 2: only a sticker has a colour"),
        ("kind,text,group\naction,a,G\n", "line 2: only a sticker can be in a group"),
    ],
)
def test_a_table_that_would_be_misread_is_refused_with_the_cause(text, cause):
    with pytest.raises(ExchangeError, match=cause):
        load(text, "a.csv")


def test_a_total_of_the_votes_is_reported_and_is_no_sticker():
    table = "column,text,votes\nStop,Total,2\nStop,Meetings,3\n,Total:,5\n"

    assert columns(table, "a.csv") == {"stop": ["Total", "Meetings"]}
    assert remarks(table, "a.csv") == ["line 4 is not on the board: 'Total:, 5'"]


def test_the_csv_that_the_page_offers_keeps_its_groups_comments_and_actions():
    table = (
        "Column,Type,Group,Text,Votes,Details,Notes,Author,Reactions,On\n"
        "Stop,Group,,Builds,2\nStop,Sticker,Builds,Slow,,,Since May,Bo,👍 1\n"
        "Stop,Comment,,Why?,,,,,,Slow\nActions,Action,,Cache,,Cy · Done\n"
    )
    view, _ = load(table, "a.csv")

    assert columns(table, "a.csv") == {"stop": [("Builds", ["Slow"])]}
    assert actions(table, "a.csv") == [("Cache", True)]
    [sticker] = view.stickers.values()
    assert sticker.fields == {"x.author": "Bo", "x.reactions": "👍 1"}
    assert [comment.values["text"] for comment in view.referring(sticker.id)] == ["Why?"]
