import csv
import io
import json

import pytest
from hypothesis import example, given
from markdown_it import MarkdownIt

from dotboard.crdt import Action, Group, Replica, ops
from dotboard.exchange import ExchangeError, export_board
from dotboard.protocol import Settings
from tests.exchange.boards import board_of, boards, columns, load, texts

FORMATS = ["json", "md", "csv"]


def again(board, format):
    return load(export_board(*board, format), f"export.{format}")


def without_ids(view, settings, left_out=()):
    def shown(item):
        if isinstance(item, Action):
            return item.variants, item.assignee, item.done, repr(dict(item.fields))
        rest = list(map(shown, item.stickers)) if isinstance(item, Group) else item.color
        return item.variants, item.column, item.votes, repr(dict(item.fields)), rest

    return (
        settings.title,
        settings.columns,
        {
            id: kept
            for id, items in view.columns.items()
            if (kept := [shown(item) for item in items if item.id not in left_out])
        },
        list(map(shown, view.actions.values())),
        sorted(repr(shown(item)) for item in view.trash.values()),
    )


@given(boards())
@example((Replica("ann").view(), Settings(columns={"id-a": "<!-- id: a -->"})))
def test_every_format_keeps_the_whole_board_and_json_its_ids_too(board):
    view, settings = board
    holders = {entity.holder for entity in (*view.entities.values(), *view.deleted.values())}
    empty = [id for id, group in view.groups.items() if id not in holders and not group.votes]
    for format in FORMATS:
        wanted = without_ids(view, settings, left_out=() if format == "json" else empty)
        assert without_ids(*again(board, format)) == wanted, format

    new_view, new_settings = again(board, "json")
    assert new_settings == settings.model_copy(update={"mode": "retro"})
    assert new_view.schema == view.schema
    assert (new_view.columns, new_view.votes) == (view.columns, view.votes)
    assert export_board(new_view, settings, "json") == export_board(view, settings, "json")


@pytest.mark.parametrize("format", FORMATS)
def test_the_longest_text_comes_back(format):
    text = '"\x01' * 10_000

    assert columns(export_board(*board_of(text), format), f"a.{format}")["start"] == [text]


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_needs_no_name_to_be_recognised(format):
    assert columns(export_board(*board_of("Pair"), format), "")["start"] == ["Pair"]


@pytest.mark.parametrize("format", FORMATS)
def test_a_column_that_the_settings_lack_is_exported_too(format):
    ann = Replica("ann")
    ann.do(ops.CreateSticker("Kept", ann.place("later")))
    ann.do(ops.Delete(ann.do(ops.CreateSticker("Dropped", ann.place("never"))).id))

    view, settings = again((ann.view(), Settings()), format)

    assert [id for id, _ in settings.columns] == ["start", "stop", "continue", "later", "never"]
    assert [s.text for s in (*view.stickers.values(), *view.trash.values())] == ["Kept", "Dropped"]


def test_json_lists_stickers_as_the_board_has_them():
    ann = Replica("ann")
    last = ann.do(ops.CreateSticker("Last", ann.place("stop")))
    first = ann.do(ops.CreateSticker("First", ann.place("start")))
    vote = ann.do(ops.Vote(first.id))

    document = json.loads(export_board(ann.view(), Settings(), "json"))

    assert document["version"] == 2
    assert [column["items"] for column in document["columns"]] == [[first.id], [last.id], []]
    assert [(s["text"], s["votes"]) for s in document["stickers"]] == [("First", 1), ("Last", 0)]
    assert document["votes"] == {vote.id: first.id}


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", "'=1"]
)
def test_a_formula_is_text_in_a_spreadsheet_and_comes_back_unchanged(text):
    ann = Replica("ann")
    group = ann.do(ops.CreateGroup(text, ann.place("a")))
    sticker = ann.do(ops.CreateSticker(text, ann.place("a")))
    ann.do(ops.SetGroup(sticker.id, group.id))
    ann.do(ops.SetField(sticker.id, "x.tag", "=A1"))
    ann.do(ops.CreateAction(text, text))
    board = ann.view(), Settings(title=text, columns={"a": text})

    rows = csv.reader(io.StringIO(export_board(*board, "csv"), newline=""))

    assert {cell for row in rows for cell in row if text in cell or "A1" in cell} == {
        f"'{text}",
        "'=A1",
    }
    assert without_ids(*again(board, "csv")) == without_ids(*board)


def test_a_csv_has_a_byte_order_mark_only_if_excel_needs_one():
    assert export_board(*board_of("Cafe"), "csv").startswith("kind,")
    assert export_board(*board_of("Café"), "csv").startswith("\ufeffkind,")


def seen_in_a_viewer(text):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = markdown.parse(export_board(*board_of(text), "md"))
    assert [token.type for token in tokens].count("list_item_open") == 1
    assert [token.type for token in tokens].count("heading_open") == 4
    [item] = [token for token in tokens if token.type == "inline" and token.level > 1]
    assert all(part.type == "text" or part.content == "<br>" for part in item.children)
    return "".join(part.content if part.type == "text" else "\n" for part in item.children)


@pytest.mark.parametrize(
    "text",
    ["# x", "a\n# x\n- y", "- y", "1. z", "a | b\n-|-", "<script>x</script>", "![a](b)", "[ ] no"],
)
def test_markup_in_a_sticker_is_plain_text_in_a_markdown_viewer(text):
    assert seen_in_a_viewer(text) == text
    assert columns(export_board(*board_of(text), "md"))["start"] == [text]


def test_underscores_in_a_fields_name_are_plain_text_in_a_markdown_viewer():
    ann = Replica("ann")
    sticker = ann.do(ops.CreateSticker("Slow", ann.place("start"))).id
    ann.do(ops.SetField(sticker, "x._due_", 3))

    exported = export_board(ann.view(), Settings(fields=["x._due_"]), "md")

    assert "Slow <em>(x._due_: 3)</em>" in MarkdownIt("commonmark").render(exported)


@given(texts.filter(bool))
def test_any_text_is_one_plain_item_in_a_markdown_viewer(text):
    seen = seen_in_a_viewer(text)

    # A viewer shows a control character as U+FFFD.
    assert all(a == b or not b.isprintable() for a, b in zip(seen, text, strict=True))


def test_a_sticker_that_reads_like_a_heading_keeps_its_comment():
    ann = Replica("ann")
    sticker = ann.do(ops.CreateSticker("Stop:", ann.place("start"))).id
    ann.do(ops.Create("comment", {"on": sticker, "text": "Why?"}))

    assert columns(export_board(ann.view(), Settings(), "md"))["start"] == ["Stop:"]


def test_an_unknown_format_is_refused():
    with pytest.raises(ExchangeError, match="one of json, md, csv"):
        export_board(*board_of(), "xlsx")
