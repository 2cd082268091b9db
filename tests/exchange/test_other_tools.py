"""What other tools export and what teams write, each beside more files of its kind."""

from pathlib import Path

import pytest

from dotboard.crdt import Group
from tests.exchange.boards import export_of, load, remarks

SAMPLES = Path(__file__).parent / "samples"


def board(file, name=None):
    """Each column's items by its title, and then the actions, in a short notation."""
    if name is None:
        file, name = (SAMPLES / file).read_bytes(), file
    view, settings = load(file, name)
    used = [(id, title) for id, title in settings.columns if view.stickers]
    found = {title: list(map(shown, view.columns.get(id, ()))) for id, title in used}
    tasks = [
        "✓ " * action.done + action.text + (f" @{action.assignee}" if action.assignee else "")
        for action in view.actions.values()
    ]
    return found | ({"actions": tasks} if tasks else {})


def shown(item):
    text = item.variants[0] + (f" +{item.votes}" if item.votes else "")
    return {text: list(map(shown, item.stickers))} if isinstance(item, Group) else text


def title(file):
    return load((SAMPLES / file).read_bytes(), file)[1].title


CACHE, SLOW, PAIRING = "Cache the build", "Builds are slow", "Pairing helped"
EXPECTED = {
    "grid-with-votes.csv": {
        "Went well": [f"{PAIRING} +4"],
        "To improve": [f"{SLOW} +6"],
        "actions": [CACHE],
    },
    "list-completed-on-stickers.csv": {
        "Happy": [f"{PAIRING} +3"],
        "Sad": [SLOW],
        "actions": [f"{CACHE} @Ann"],
    },
    "list-prompt-and-type.csv": {
        "Stop": [{"Builds +3": [SLOW, "CI is flaky"]}],
        "Start": ["Pair more +1"],
        "actions": [CACHE],
    },
    "list-with-column-ids.csv": {
        "Negative": [{f"{SLOW} +4": [f"{SLOW} +3", "CI is flaky +1"]}],
        "Positive": [f"{PAIRING} +2"],
    },
    "two-tables.csv": {"Good": [f"{PAIRING} +2"], "Bad": [f"{SLOW} +3"]},
    "list-archived.csv": {"Stop": [SLOW], "Start": []},
    "votes-in-italics.md": {
        "Positive": [f"{PAIRING} +2"],
        "Negative": [{f"{SLOW} +4": [f"{SLOW} +3", "CI is flaky +1"]}],
    },
    "nested-and-votes.md": {
        "Mad": [
            {"Builds +3": ["They take an hour", "They fail at random"]},
            {"": ["Late standups"]},
            "Noise +1",
        ],
        "Wrap-Up": ["Rated 4 of 5."],
    },
    "actions-without-boxes.md": {
        "Stop": ["Late deploys"],
        "actions": ["Book a room", f"{CACHE} @Ann", "✓ Renew the certificate"],
    },
    "attendance-ticks.md": {"Stop": ["Late deploys"]},
    "detail-under-action.md": {"actions": [f"{CACHE}\n- Ask ops for disk first", "Book a room"]},
    "paragraph-in-item.md": {
        "Timeline": [
            "09:00 errors begin:\n\n```\ntimeout\n```\n\nThey stop by noon",
            "10:00 paged",
            "11:00 fixed",
        ]
    },
    "stray-top-heading.md": {
        "Background": ["The disk filled."],
        "Timeline": ["09:00 paged"],
        "Thanks": ["Ann"],
    },
    "double-star.md": {"Stop": ["Late deploys", "mostly on Fridays", "Long standups"]},
    "false-groups.md": {
        "Purpose: retro": ["**Date: 5 Jan** **Start: 10:00**"],
        "Board": ["![one](a.png)", "![two](b.png)", "Smaller teams"],
    },
    "columns-as-items.md": {"Liked": ["Pairing"], "Lacked": ["Tests"]},
}


@pytest.mark.parametrize("file", sorted(path.name for path in SAMPLES.iterdir()))
def test_a_sample_comes_out_as_its_author_would_want(file):
    assert board(file) == EXPECTED[file]


PUBLISH, LINK = "Publish the dates in week one", "Link them from the home page"
RETRO_NOTES = {
    "actions-heading-with-remark.md": {
        "Fallout": ["Builds waited an hour"],
        "actions": ["Add an alert @ann", "✓ Raise the quota"],
    },
    "inline-actions.md": {
        "What could have gone better": [
            "[Ann] The date was announced late",
            "[Bob] The notes were hard to find",
        ],
        "actions": [PUBLISH, LINK],
    },
    "nested-themes.md": {
        "Strengths": [{"Teamwork": ["Quick reviews", "Good pairing"]}],
        "Threats": [{"Few people know billing": ["Only Cy has touched it"]}],
        "Liked": [{"Tooling": ["The new linter", "Faster builds"]}],
    },
    "attendees-and-empties.md": {
        "Mad": ["Flaky tests"],
        "Glad": ["The demo"],
        "actions": ["Fix the tests"],
    },
    "prompt-under-heading.txt": {"Liked": ["The demo +2"], "Lacked": ["Time +1"]},
}


@pytest.mark.parametrize("name", RETRO_NOTES)
def test_retro_notes_come_out_as_their_author_would_want(name):
    assert board(*export_of(name)) == RETRO_NOTES[name]


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("attendees-and-empties.md", ["'Ann'", "'Bob'", "[ ] Cy", "'Info'", "Mad, Sad, Glad"]),
        ("prompt-under-heading.txt", ["what you enjoyed", "what was missing"]),
        ("nested-themes.md", ["Highlights"]),
    ],
)
def test_attendance_prompts_and_headings_above_columns_are_reported(name, texts):
    said = "\n".join(remarks(*export_of(name)))

    assert [text for text in texts if text not in said] == []


def test_the_title_is_found_where_each_sample_has_it():
    assert title("list-archived.csv") == title("votes-in-italics.md") == "Sprint 12"
    assert title("nested-and-votes.md") == "Team retro, 5 January 2026"
    assert title("stray-top-heading.md") == "Outage"


def test_an_archived_card_is_in_the_trash():
    view, _ = load((SAMPLES / "list-archived.csv").read_bytes(), "a.csv")

    assert [sticker.text for sticker in view.trash.values()] == ["Old idea"]


def test_a_row_of_the_second_table_is_an_action():
    table = (SAMPLES / "two-tables.csv").read_text() + f"{SLOW},{CACHE},Bug,7,https://a.test/7\n"

    assert board(table, "a.csv") == EXPECTED["two-tables.csv"] | {"actions": [CACHE]}


TABLES = {
    "Glad;Votes;Sad;Votes\na;2;b;\n;;c;1": {"Glad": ["a +2"], "Sad": ["b", "c +1"]},
    "Идеи,Риски,Риски votes,Идеи (votes)\na,b,1,2": {"Идеи": ["a +2"], "Риски": ["b +1"]},
    "Glad,Votes\na,2\nTotal,2": {"Glad": ["a +2"]},
    "NOTEGROUP,TEXT,VOTES\nG,a,2\ng,b,２\nH,c,1": {"Notes": [{"G +2": ["a", "b"]}, "c +1"]},
    "Likes,Dislikes,Next steps\na,b,c": {"Likes": ["a"], "Dislikes": ["b"], "actions": ["c"]},
    "To do,Doing,Done\na,b,c": {"To do": ["a"], "Doing": ["b"], "Done": ["c"]},
    "List,Card\nTo Do,a\nDone,b": {"To Do": ["a"], "Done": ["b"]},
    "Lane,Note,Done\nGood,a,yes\nTo-dos,b,yes": {"Good": ["a"], "actions": ["✓ b"]},
    "section,itemType,noteText\nGood,idea,a\nGood,Action item,b": {"Good": ["a"], "actions": ["b"]},
    "Task,Owner,Done\na,Ann,yes\nb,,": {"actions": ["✓ a @Ann", "b"]},
    "Start,Stop\na,b\n\nAction,Who\nc,Bob": {"Start": ["a"], "Stop": ["b"], "actions": ["c @Bob"]},
    "Lane,Text\nGood,a\n,\nNext steps,\nTitle,Due\nb,May": {"Good": ["a"], "actions": ["b"]},
    "Lane,Text\nGood,a\n\nBad,Idea": {"Good": ["a"], "Bad": ["Idea"]},
    "ID,Parent ID,Lane,Text\n2,1,A,b\n1,,A,a\n3,9,A,c": {"A": [{"a": ["b", "a"]}, "c"]},
    "cluster,text,votes\nG,a,2\nG,b,2\nH,c,1\nH,d,1": {
        "Notes": [{"G +2": ["a", "b"]}, {"H +1": ["c", "d"]}]
    },
    "group,text,votes\nG,a,2\nG,b,1\nH,c,1": {
        "Notes": [{"G +3": ["a +2", "b +1"]}, {"H +1": ["c +1"]}]
    },
    f"Title,Description\na,{'b' * 1_001}": {"Notes": [f"a\n\n{'b' * 1_001}"]},
}


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table[:30])
def test_a_table_is_read_by_what_its_header_means(table):
    assert board(table, "a.csv") == TABLES[table]


def test_a_task_and_a_comment_keep_the_note_that_they_are_about():
    table = "group,votes,type,prompt,content\nG,2,Note,Stop,a\nG,2,Comment,,b\nG,2,Task,,c\n"
    view, _ = load(table, "a.csv")

    [sticker] = view.columns["stop"]
    assert (sticker.text, sticker.votes) == ("a", 2)
    assert [(e.kind, e.values["text"]) for e in view.referring(sticker.id)] == [
        ("comment", "b"),
        ("action", "c"),
    ]


def test_rows_from_several_boards_keep_their_boards_names():
    view, settings = load("Board,Card\nOne,a\nTwo,b", "all.csv")

    assert settings.title == "all"
    assert [sticker.fields["x.board"] for sticker in view.columns["notes"]] == ["One", "Two"]


NOTES = {
    "## Good (2 cards)\n* a [3 likes]\n* b (+2)\n* c (2019)": {
        "Good": ["a +3", "b +2", "c (2019)"]
    },
    "## A\n- G (3 votes)\n  - a (2 votes)\n  - b (1 vote)": {"A": [{"G +3": ["a +2", "b +1"]}]},
    "## A\n- a (1 vote)\n  - b (2 votes)": {"A": [{"a +3": ["a +1", "b +2"]}]},
    "## A\n- a\xa0(2\xa0votes)\n## Tasks\n- [Ann]\xa0b": {"A": ["a +2"], "actions": ["b @Ann"]},
    "## A\n- **Tools**\n  - a\n- b": {"A": [{"Tools": ["a"]}, "b"]},
    "## Team\n- a\n- Keep:\n  - b\n- Drop:\n  - c": {"Team": ["a"], "Keep": ["b"], "Drop": ["c"]},
    "# T\n## B\n## A\nWhy?\n- a\n\nHow?\n- b": {"B": [], "A": [{"Why?": ["a"]}, {"How?": ["b"]}]},
    "Next steps:\n1. @bob a\n2. ~~b~~\n3. [OPS-1] c\n4. [Done] [Ann] d\n5. [WIP] e": {
        "actions": ["a @bob", "✓ b", "[OPS-1] c", "✓ d @Ann", "[WIP] e"]
    },
    "## Corrective actions\n### Now\n- a\n  - b\n### Later\n- c": {"actions": ["a\n- b", "c"]},
    "## Action items\n| Who | What | Status |\n|-|-|-|\n| Ann | a | done |\n| | b | |": {
        "actions": ["✓ a @Ann", "b"]
    },
    "## To do\n- a\n## Done\n- b": {"To do": ["a"], "Done": ["b"]},
    "## People\n* Burnout\n## To do better\n* a": {"People": ["Burnout"], "To do better": ["a"]},
    "## A\n* Action was slow\n* TODO: b": {"A": ["Action was slow"], "actions": ["b"]},
    "## A\nIt broke.\n* a\n## B\nWe mended it.\n* b": {
        "A": ["It broke.", "a"],
        "B": ["We mended it.", "b"],
    },
    "## GitHub Actions\n- a": {"GitHub Actions": ["a"]},
    "Participants:\n☑ Ann Lee\n☐ @bob\n\nStop:\n- a": {"Stop": ["a"]},
    "## Present\n- a\n- [ ] Book a room": {"Present": ["a"], "actions": ["Book a room"]},
    "## A\n- [ ] a\n  - [x] b\n    - c\n- d": {"A": ["d"], "actions": ["a", "✓ b\n- c"]},
    "## A\n1. a\n   - b\n\n   More\n2. c": {"A": ["a\n\nMore", "b", "c"]},
    "## A\n- a\n  ~~~\n  - x\n\n  # y\n  ~~~\n- b": {"A": ["a\n\n~~~\n- x\n\n# y\n~~~", "b"]},
    "# T\n## A\n- a\n# B\n- b": {"A": ["a"], "B": ["b"]},
    "# A\n- c\n## G\n- a\n# B\n## H\n- b": {"A": ["c", {"G": ["a"]}], "B": [{"H": ["b"]}]},
    "## A\n- a\n-- b\n*** c": {"A": ["a", "b", "c"]},
    "## A\n- a\n\n**5 Jan 2026**\n- b": {"A": ["a", "**5 Jan 2026**", "b"]},
    "## A\n- a\n\n**Thanks, all**\n## B\n- b": {"A": ["a", "Thanks, all"], "B": ["b"]},
}


@pytest.mark.parametrize("notes", NOTES, ids=lambda notes: notes[:40])
def test_notes_are_read_by_what_their_headings_and_items_mean(notes):
    assert board(notes, "a.md") == NOTES[notes]


def test_what_is_not_on_the_board_is_reported():
    notes = "# T\n- Host: Ann\n## Attendees\n- [x] Ann\n## Actions\n- a (2 votes)"

    assert remarks(notes) == [
        "line 2 is not on the board: 'Host: Ann'",
        "line 4 is not on the board: '[x] Ann'",
        "part of line 6 is not on the board: '2 votes'",
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_nothing_is_guessed_in_a_file_that_release_0_1_could_have_exported(newline):
    export = "# T\n\n## Mad (1 Notes)\n\n- a (3 votes)\n\n## Action items\n\n- @ann b\n"
    export = export.replace("\n", newline)

    assert board(export, "a.md") == {"Mad (1 Notes)": ["a (3 votes)"], "Action items": ["@ann b"]}
    assert "'Action items' is a column" in remarks(export)[0]


def test_a_groups_votes_include_its_stickers_in_a_csv_of_release_0_1():
    export = "kind,column,group,text,votes\ngroup,To do,,G,3\nsticker,To do,G,a,2\n"

    assert board(export, "a.csv") == {"To do": [{"G +3": ["a +2"]}]}
