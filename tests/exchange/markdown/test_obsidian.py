from datetime import date

import pytest

from dotboard.exchange import ExchangeError
from tests.exchange.boards import cards, export_of, load, remarks

TOP = "---\nkanban-plugin: board\n---\n"


def test_lanes_are_columns_and_the_plugins_marks_are_left_out():
    file = export_of("obsidian-kanban.md")

    assert cards(*file) == {
        "To-Do": ["Draw the map"],
        "Doing": ["Write the intro"],
        "Done": ["Pick a name"],
    }
    assert load(*file)[1].title == "obsidian-kanban"
    assert remarks(*file) == [
        "not on the board: the front matter and the plugin's settings",
        "the lane's limit on line 12 is not on the board: '2'",
        "line 19 is not on the board: '**Complete**'",
    ]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_a_card_keeps_its_tags_its_date_and_its_tasks(newline):
    data, name = export_of("obsidian-full.md")

    assert cards(data.replace(b"\n", newline), name) == {
        "Café": [
            {
                "title": "Draw the map",
                "description": "Use the `#ff0` pen.",
                "labels": ("art", "site/front"),
                "due": date(2027, 3, 4),
                "checklist": ["✓ Rivers", "Roads", "  Bridges"],
            },
            {
                "title": "Ask #ops about issue #12",
                "description": "They know.",
                "labels": ("ops",),
                "checklist": ["Call"],
                "x.done": True,
            },
            {"title": "Print it", "due": date(2027, 4, 13)},
        ],
        "Archive": ["Sort old maps"],
        "trash": ["Pick a name"],
    }


@pytest.mark.parametrize("mark", ["@{2027-03-04}", "@[[2027-03-04]]", "@[2027-03-04](day.md)"])
def test_a_date_may_link_to_a_daily_note(mark):
    board = cards(f"{TOP}## A\n- [ ] a {mark}", "a.md")

    assert board == {"A": [{"title": "a", "due": date(2027, 3, 4)}]}


def test_a_date_in_a_format_that_the_board_does_not_state_is_not_guessed():
    with pytest.raises(ExchangeError, match=r"line 5: .*'03/04/2027'.*--date-order dmy"):
        load(f"{TOP}## A\n- [ ] a @{{03/04/2027}}")


def test_any_headings_and_lists_are_a_kanban_if_the_format_is_given():
    assert cards("## A\n- a\n## B\n1. b", "a.md", format="obsidian") == {"A": ["a"], "B": ["b"]}


def test_notes_that_only_mention_the_plugin_are_notes():
    assert load("## Start\n- kanban-plugin: try it")[1].mode == "open"


@pytest.mark.parametrize("link", ["[[Bugs #open]]", "[the #open ones](bugs.md)"])
def test_a_link_is_kept_whole(link):
    assert cards(f"{TOP}## A\n- [ ] See {link}", "a.md") == {"A": [f"See {link}"]}


@pytest.mark.parametrize("closer", ["%%\n", ""])
def test_a_card_below_the_settings_is_kept(closer):
    notes = f"{TOP}## A\n- a\n\n%% kanban:settings\n```\n{{}}\n```\n{closer}- b\n"

    assert cards(notes, "a.md") == {"A": ["a", "b"]}
