import textwrap

import pytest

from dotboard.exchange import ExchangeError
from tests.exchange.boards import actions, columns, load, remarks

CLEAN = {"start": ["Pair more", "Write tests"], "stop": ["Long meetings"]}
BODY = "## Start\n\n- Pair more\n- Write tests\n\n## Stop\n\n- Long meetings\n"
TABLE = "| Start | Stop |\n|---|:-:|\n| Pair more | |\n| | Long meetings |\n| Write tests |\n"
HEADINGS = [
    *("# {}", "## {}", "#### {} ##", "##{}", "#{}", "## **{}**", "## {}:", "{}\n-----", "{}\n==="),
    *("**{}**", "__{}__", "**{}:**", "**{}**:", "{}:", "{}：", "{}", " {}  "),
    *("## 🚀 {}", "🚀 {}", "⚠️ **{}**", "**👩‍💻 {}:**", "## :rocket: {}", "> ## {}"),
]
BULLETS = [
    "- ",
    "* ",
    "+ ",
    "1. ",
    "2) ",
    "• ",
    "•",
    "•\t",
    "◦ ",
    "– ",
    "-",
    "*",
    "1.",
    "   - ",
    "\t- ",
]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("names", [("Start", "Stop"), ("START", "stop"), ("Good bits", "Risks")])
@pytest.mark.parametrize("heading", HEADINGS)
def test_a_column_may_be_headed_in_any_style(heading, names, gap):
    first, second = map(heading.format, names)
    notes = gap.join([first, "- Pair more\n- Write tests", second, "- Long meetings"])

    ids = [name.lower().replace(" ", "-") for name in names]
    assert columns(notes) == dict(zip(ids, CLEAN.values(), strict=True))


def test_an_outline_may_have_its_columns_as_items():
    assert (
        columns("- Start\n  - Pair more\n  - Write tests\n- **Stop**\n  - Long meetings") == CLEAN
    )
    assert columns("## Words\n- Start\n  - Begin") == {"words": ["Start", "Begin"]}


def test_styles_of_heading_may_be_mixed():
    notes = "## Start\n- a\n\nStop\n----\n- b\n\n**Continue**\n- c\n\nQuestions:\n- d\n"

    assert columns(notes) == {"start": ["a"], "stop": ["b"], "continue": ["c"], "questions": ["d"]}


def test_a_title_keeps_its_words_and_loses_its_decoration():
    _, settings = load("**🚀 Start:**\n- a\n\nЧто мешало:\n- b\n\n做得好：\n- c")

    assert settings.columns == (
        ("start", "🚀 Start"),
        ("column", "Что мешало"),
        ("column-2", "做得好"),
    )


def test_a_heading_that_comes_again_is_the_same_column():
    notes = "## Start\n- a\n## C++\n- b\n## C#\n- c\n## START\n- d"

    assert columns(notes) == {"start": ["a", "d"], "c": ["b"], "c-2": ["c"]}


@pytest.mark.parametrize("heading", ["## {}", "{}:", "{}"])
@pytest.mark.parametrize("bullet", BULLETS)
def test_an_item_may_have_any_bullet(bullet, heading):
    start, stop = heading.format("Start"), heading.format("Stop")
    notes = f"{start}\n{bullet}Pair more\n{bullet}Write tests\n{stop}\n{bullet}Long meetings"

    assert columns(notes) == CLEAN


@pytest.mark.parametrize("newline", ["\r\n", "\r", "  \n"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_notes_may_be_saved_in_any_way(encoding, newline):
    notes = "## Start\n• Café “open”\n".replace("\n", newline)

    assert columns(notes.encode(encoding)) == {"start": ["Café “open”"]}


@pytest.mark.parametrize(
    ("items", "texts"),
    [
        ("- Pair\n  more\n- b", ["Pair more", "b"]),
        ("- Pair\nmore\n- b", ["Pair more", "b"]),
        ("- Ask\nMarketing\n- b", ["Ask Marketing", "b"]),
        ("- We should\nstop\n- b", ["We should stop", "b"]),
        ("- Run it with\n  -v\n- b", ["Run it with -v", "b"]),
        ("- One\n\n  Two", ["One\n\nTwo"]),
        ("- One\\\n  Two<br>Three", ["One\nTwo\nThree"]),
        ("- a\n  - b\n    * c\n- d", ["a", "b", "c", "d"]),
        ("-a\n-2 flaky tests", ["a", "2 flaky tests"]),
        ("-2 flaky tests\n-3 slow ones\n-a", ["2 flaky tests", "3 slow ones", "a"]),
        ("- a\n-5 degrees", ["a", "-5 degrees"]),
        ("It began in\n2019. Then it grew.\n\nMore.", ["It began in 2019. Then it grew.", "More."]),
        ("- a\n-\n- [ ]\n\n* * *\n> b", ["a", "b"]),
        ("- `__init__` is 2*3*4, `a\\*b`", ["`__init__` is 2*3*4, `a\\*b`"]),
        ("- [x](http://a.test) &amp; \\* &#0;", ["[x](http://a.test) & * &#0;"]),
        ("- Keep it *(for now)*", ["Keep it *(for now)*"]),
        ("[docs]: http://a.test", ["[docs]: http://a.test"]),
        ("```sh\n# x\n\n- y\n```\n- b", ["```sh\n# x\n\n- y\n```", "b"]),
        ("| At | Who |\n|-|-|\n| 9:00 | ann |\n| 9:05 | |", ["At: 9:00\nWho: ann", "At: 9:05"]),
    ],
)
def test_every_word_lands_in_the_right_sticker(items, texts):
    assert columns(f"# Retro\n## Start\n{items}\n## Stop\n") == {"start": texts, "stop": []}


def test_no_depth_of_nesting_loses_an_item():
    notes = "## Start\n" + "".join(f"{'  ' * depth}- {depth}\n" for depth in range(300))

    assert columns(notes) == {"start": list(map(str, range(300)))}


def test_tasks_are_actions_wherever_they_stand():
    notes = "## Start\n- a\n  - [ ] b\n* [X] c\n## Action items\n1. [x] d\n-[] e\n[*] f\n☐ g\n  h"

    assert columns(notes) == {"start": ["a"]}
    assert actions(notes) == list(
        zip(["b", "c", "d", "e", "f", "g h"], [False, True, True, False, True, False], strict=True)
    )


def test_a_lesser_heading_inside_a_column_is_a_group():
    notes = "## Timeline\nFirst.\n\n8 Jan\n- a\n### Later\n- b\n## Fallout\n- c"

    assert columns(notes) == {
        "timeline": ["First.", ("8 Jan", ["a"]), ("Later", ["b"])],
        "fallout": ["c"],
    }


@pytest.mark.parametrize(
    "body", [BODY, TABLE, BODY.replace("## ", ""), TABLE.replace("| S", "S", 1)]
)
@pytest.mark.parametrize(
    ("top", "left_out"),
    [
        ("# Sprint 12\n", []),
        ("Sprint 12\n=========\n\n", []),
        ("Sprint 12\n\n", []),
        ("**Sprint 12**\n\n", []),
        ("# Sprint 12\n2024-03-01\n\n", ["2024-03-01"]),
        ("# Sprint 12\n\n*Friday, 1 March 2024*\n\n---\n", ["1 March"]),
        ("# Sprint 12\n\n**Date:** last Friday\n\n", ["last Friday"]),
        ("# Sprint 12\n\n**March 1, 2024**\n\n", ["March 1"]),
        ("# Sprint 12\n### 2024-03-01\n\n", ["2024-03-01"]),
        ("Sprint 12\n01/03/2024\n\n", ["01/03/2024"]),
        ('---\ntitle: "Sprint 12"\ntags:\n  - retro\n---\n', ["tags:", "- retro"]),
        ("+++\ndraft = true\n+++\n<!-- fill\nin -->\n# Sprint 12\n", ["fill in", "draft"]),
    ],
)
def test_what_stands_above_the_columns_is_the_title_or_is_reported(top, left_out, body):
    said = remarks(top + body)

    assert columns(top + body) == CLEAN
    assert load(top + body)[1].title == "Sprint 12"
    assert len(said) == len(left_out)
    assert all(text in remark for text, remark in zip(left_out, said, strict=True))


def test_prose_above_the_columns_gets_a_column_of_its_own():
    notes = "# Outage\nIt took an hour.\n#### Ticket 12\n\n" + BODY

    assert columns(notes) == {"notes": ["It took an hour.", "Ticket 12"]} | CLEAN


def test_notes_may_be_indented_as_a_whole():
    assert columns(textwrap.indent(BODY, "    ")) == CLEAN


@pytest.mark.parametrize(
    ("notes", "title", "board"),
    [
        ("- a", "notes", {"notes": ["a"]}),
        ("Just this", "notes", {"notes": ["Just this"]}),
        ("# Ideas\n- a", "Ideas", {"ideas": ["a"]}),
        ("## Ideas\n- a", "notes", {"ideas": ["a"]}),
        ("# Retro\n# Good\n- a\n# Bad\n", "Retro", {"good": ["a"], "bad": []}),
        ("## Retro\n| Good | Bad |\n|-|-|\n| a \\| b |", "Retro", {"good": ["a | b"], "bad": []}),
        ("| Text | Column |\n|-|-|\n| a | Good |", "notes", {"good": ["a"]}),
        ("```markdown\n## Good\n- a\n```\n", "notes", {"good": ["a"]}),
    ],
)
def test_the_smallest_notes_make_a_board(notes, title, board):
    assert (load(notes)[1].title, columns(notes)) == (title, board)


@pytest.mark.parametrize(
    ("notes", "cause"),
    [
        ("# Only a title", "no column, sticker or action"),
        ("| Start | Stop |\n|-|-|\n| a | b | c |", "line 3: cell 3, 'c', has no header"),
        ("## A\n- a\n\n| x |\n|-|\n| a | b |", "line 6: the row has more cells"),
        ("## A\n- a *(color: mauve)*", "line 2: sticker color must be"),
        ("## A\n- [ ] a *(2 votes)*", "line 2: .* not sticker or group"),
        ("## A <!-- id: a -->\n## B <!-- id: a -->", "line 2: two columns have the id 'a'"),
    ],
)
def test_notes_that_cannot_be_a_board_are_refused_with_the_cause(notes, cause):
    with pytest.raises(ExchangeError, match=cause):
        load(notes)
