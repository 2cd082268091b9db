from datetime import date

import pytest

from dotboard.exchange import ExchangeError
from tests.exchange.boards import actions, cards, export_of, load, remarks


def having(board, *names):
    return {
        title: [[card.get(n) for n in names] for card in found] for title, found in board.items()
    }


def test_jiras_current_fields_keep_finished_issues_finished():
    assert having(cards(*export_of("jira-current-fields.csv")), "title", "assignee") == {
        "To Do": [["Draw the login page", "Ann"]],
        "In Progress": [["Send a receipt", None]],
        "Done": [["Set up the build", "Cy"], ["Choose a name", None]],
    }


def test_jiras_empty_fields_are_left_out_and_reported():
    file = export_of("jira-all-fields.csv")

    assert having(cards(*file), "labels", "description", "comments") == {
        "To Do": [
            [("design", "web"), "Two fields\nand a button", ["u1, 02/Mar/27 9:10 AM: Looks fine"]]
        ],
        "Done": [[None, None, None]],
    }
    assert "empty" in remarks(*file)[0]
    assert "Custom field (Extra 34)" in remarks(*file)[0]


def test_headers_past_the_limit_of_custom_fields_are_left_out_and_reported():
    table = "Title,Status," + ",".join(f"f{n}" for n in range(34)) + "\na,Done" + ",1" * 34

    assert len(load(table, "a.csv")[1].fields) == 32
    assert remarks(table, "a.csv")[1].endswith("32 custom fields at most: 'f32', 'f33'")


def test_jiras_issues_are_in_the_order_of_their_rank_and_its_statuses_in_that_of_the_work():
    board = cards(*export_of("jira-ranked.csv"))
    login, receipt = board["To Do"]

    assert list(board) == ["To Do", "Done"]
    assert (login["due"], login["x.story-points"]) == (date(2027, 3, 4), 5)
    assert login["comments"][0] == "Zoë, 02/Mar/27 9:10 AM: Fine; ship it"
    assert receipt["description"] == "Attachments:\n- draft.pdf https://files.example/7"
    assert (receipt["votes"], board["Done"][0]["x.sprint"]) == (2, "One, Two")


def test_github_projects_has_drafts_and_quotes_that_are_only_text():
    board = cards(*export_of("github-projects.tsv"))

    assert board.pop("No status") == ["A draft"]
    assert having(board, "title", "assignee", "labels", "due") == {
        "Todo": [['"Save" does nothing', None, ("bug",), None]],
        "In Progress": [['Fit a screen of 13"', "cy", None, date(2027, 4, 13)]],
        "Done": [["Ship the café menu", "ann, bob", ("tech debt", "web"), date(2027, 3, 4)]],
    }


def test_a_name_is_the_title_and_a_description_is_its_description():
    assert having(cards(*export_of("name-and-description.csv")), "title", "description") == {
        "Backlog": [["Login page", "Two fields and a button"]],
        "Doing": [["Receipts", "Send one by mail"]],
    }


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("Title,Status\na,Doing", "a.csv"),
        ("Plan\n\nSTATE;Task Name\nDoing;a", "a.csv"),
        ("Feature,Category,Status\na,,Doing", "a.csv"),
        ("Item\tStatus\na\tDoing", ""),
        ("# Plan\n\n| Task | Status |\n|-|-|\n| a | Doing |", "a.md"),
    ],
)
def test_any_table_with_a_title_and_a_status_is_a_kanban(table, name):
    assert cards(table, name) == {"Doing": ["a"]}


def test_a_checklist_and_what_is_archived_are_kept():
    table = 'Title,Status,Checklist,Archived\na,Doing,"[x] b\nc",\nd,Doing,,TRUE'

    assert cards(table) == {"Doing": [{"title": "a", "checklist": ["✓ b", "c"]}], "trash": ["d"]}


def test_a_row_with_no_title_and_a_total_are_reported():
    table = "Title,Status,Points\nTotal,Doing\n,Done\nTotal,,3"

    assert cards(table) == {"Doing": ["Total"]}
    assert remarks(table, "a.csv") == [
        "line 3, with no title, is not on the board: 'Done'",
        "line 4 is not on the board: 'Total, 3'",
    ]


@pytest.mark.parametrize(
    ("table", "headers", "cause"),
    [
        ("Name,Task,Status\nAnn,a,Done", {}, "--map title='Name' or --map title='Task'"),
        ("Title,List,Status\na,b,c", {}, "--map column='Status' or --map column='List'"),
        ("Title,Status\n,Done", {}, "every cell under 'Title' is empty"),
        ("Nr,Aufgabe,Stand\n1,a,b\n2,c,d", {}, "'Nr', 'Aufgabe', 'Stand'.* --map title="),
        ("Issue key,Status,Comment\nA-1,Done,a", {}, "no header is known to be the title"),
        ("a;2027-03-01\nb;2027-03-02", {}, "seems to have no header"),
        ("Title,Status\na,b", {"title": "Titel"}, "no header 'Titel', only 'Title', 'Status'"),
        ("Title,Status\na,b", {"titel": "Title"}, "roles are title, column"),
    ],
)
def test_a_table_in_doubt_is_refused_with_its_headers(table, headers, cause):
    with pytest.raises(ExchangeError, match=cause):
        load(table, "a.csv", headers=headers)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("Text,Column,Status\na,Good,Open", "--map title='Text' --map column='Status'"),
        ("Title,Description\na,b", "--map text='Description'"),
        ("Aufgabe,Stand\na,Offen\nb,Fertig", "'Aufgabe', 'Stand' were taken for columns"),
        ("Title,Status,Stage\na,b,c", "--map column='Stage'"),
    ],
)
def test_a_likely_reading_is_taken_and_the_other_is_named(table, words):
    assert any(words in remark for remark in remarks(table, "a.csv"))


def test_a_map_settles_the_doubt():
    table = "Name,Task,List,Status\nAnn,a,Now,Done"
    headers = {"title": "task", "column": "Status", "assignee": "Name"}

    assert cards(table, headers=headers) == {
        "Done": [{"title": "a", "assignee": "Ann", "x.list": "Now"}]
    }


def test_a_map_of_the_text_gives_stickers_and_actions_in_place_of_cards():
    view, _ = load("Task,Owner,Status\na,Ann,Done", "a.csv", headers={"text": "Task"})

    assert [(a.text, a.assignee, a.done) for a in view.actions.values()] == [("a", "Ann", True)]
    assert actions("Action items\nTask,Owner,Status\na,Ann,Done", "a.csv") == [("a", True)]


def dues(*cells, **options):
    table = "Title,Status,Due\n" + "".join(f'a,b,"{cell}"\n' for cell in cells)
    return [card.get("due", card.get("x.due")) for card in cards(table, **options)["b"]]


@pytest.mark.parametrize(
    "cell",
    [
        *("2027-03-04", "2027/3/4", "2027-03-04T23:00:00.000Z", "2027年3月4日", "2027-03-04 9:00"),
        *("04/Mar/27 12:00 AM", "4-Mar-27", "Mar 4, 2027", "Thursday, 4th March 2027"),
    ],
)
def test_a_date_may_be_spelled_in_any_way_that_leaves_no_doubt(cell):
    assert dues(cell) == [date(2027, 3, 4)]


@pytest.mark.parametrize(
    "cells", [["03/04/2025"], ["3.4.25"], ["03/04/2025", "13/04/2025", "04/13/2025"]]
)
def test_the_order_of_day_and_month_is_never_guessed(cells):
    with pytest.raises(
        ExchangeError, match=r"line 2: .*dmy for 2025-04-03, or .*mdy for 2025-03-04"
    ):
        dues(*cells)


def test_the_order_is_given_or_shown_by_the_other_dates():
    assert dues("03/04/2025", date_order="mdy") == [date(2025, 3, 4)]
    assert dues("03/04/2025", "13/04/2025") == [date(2025, 4, 3), date(2025, 4, 13)]
    table = "Title,Status,Due\na,b,03/04/2025\nc,b,04/13/2025"
    assert "read as month/day/year" in remarks(table, "a.csv")[0]


def test_a_date_that_contradicts_the_given_order_is_refused():
    with pytest.raises(ExchangeError, match="line 3: '13/04/2025' is no date in the order mdy"):
        dues("03/04/2025", "13/04/2025", date_order="mdy")


def test_what_is_no_date_is_kept_as_text_and_reported():
    assert dues("soon", "31/02/2027", "4 March") == ["soon", "31/02/2027", "4 March"]
    assert "not understood" in remarks("Title,Status,Due\na,b,soon", "a.csv")[-1]


def test_a_year_of_two_digits_may_be_in_the_last_century():
    assert dues("04/Mar/99", "04/Mar/68") == [date(1999, 3, 4), date(2068, 3, 4)]


@pytest.mark.parametrize("cell", ['"Save"', "[1]", "-0", "007", "null"])
def test_another_tools_cell_is_not_read_as_json(cell):
    table = 'Title,Status,Note\na,b,"' + cell.replace('"', '""') + '"'

    assert cards(table) == {"b": [{"title": "a", "x.note": cell}]}


def test_a_card_that_has_the_date_of_its_archiving_is_in_the_trash():
    table = "Title,Status,Archived\na,Done,2027-01-05T10:00:00Z\nb,Done,"

    assert cards(table) == {
        "Done": ["b"],
        "trash": [{"title": "a", "x.archived": "2027-01-05T10:00:00Z"}],
    }


def test_a_table_with_no_usual_status_is_doubted_until_its_headers_are_named():
    table = "Name,State\nAnn,TX\nBo,NV\n"

    [doubt] = remarks(table, "people.csv")

    assert "'State' holds no usual status, only 'TX', 'NV'" in doubt
    assert remarks(table, "people.csv", headers={"title": "Name", "column": "State"}) == []
    assert remarks(table + "Cy,Done\n", "people.csv") == []


def test_a_repeated_header_is_not_called_empty_while_one_of_its_columns_is_filled():
    assert remarks("Title,Status,Labels,Labels\nDig,Done,garden,\n", "plan.csv") == []
