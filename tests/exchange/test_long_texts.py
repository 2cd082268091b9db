"""Text that merges by character comes back whole, up to its full length."""

import pytest

from dotboard.crdt import Replica, ops
from dotboard.crdt.validity import check_limits
from dotboard.exchange import ExchangeError, export_board, read_board
from dotboard.schema import KANBAN, RETRO, Field, Kind, Place, Schema, Text
from dotboard.store.catalog import settings_for
from tests.exchange.boards import load

PARAGRAPHS = ' =1, *one*, deleted 🚀\\\n\n- [x] 𝔸 "two", x.a: 1\r\n\t## three *(2 votes)* <br>\n'
TEXTS = {
    "paragraphs": PARAGRAPHS,
    "blank": " \n",
    "longest": (PARAGRAPHS * 2_000)[:100_000],
    "astral": "🚀" * 100_000,
    "control": "\x01" * 100_000,
}
PAD = Schema(
    "pad",
    {
        "sticker": Kind(
            {"text": Field(Text(100_000), merge="characters", default=""), "place": Field(Place())}
        )
    },
)


def board_with(text, schema, kind, field, /, **values):
    ann = Replica("ann", schema=schema)
    id = ann.do(ops.Create(kind, {"place": ann.place("a"), **values})).id
    for at in range(0, len(text), 10_000):
        ann.do(ops.Splice(id, field, at, 0, text[at : at + 10_000]))
    return ann.view(), settings_for(schema, columns=["a"])


def comes_back(board, format, field):
    view, _ = load(export_board(*board, format), f"a.{format}")
    (entity,) = view.entities.values()
    return entity.values[field]


@pytest.mark.parametrize("format", ["json", "md", "csv"])
@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_a_retros_notes_come_back_from_every_format(text, format):
    board = board_with(text, RETRO, "sticker", "notes", text="Slow")

    assert comes_back(board, format, "notes") == text


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_a_cards_description_comes_back_from_json(text):
    board = board_with(text, KANBAN, "card", "description", title="Ship it")

    assert comes_back(board, "json", "description") == text


def test_a_kind_with_a_retros_name_may_merge_its_text_by_character():
    board = board_with(PARAGRAPHS, PAD, "sticker", "text")

    assert comes_back(board, "json", "text") == PARAGRAPHS


def test_notes_read_as_prose_in_markdown_and_leave_the_other_tags_whole():
    ann = Replica("ann")
    id = ann.do(ops.Create("sticker", {"text": "Slow", "place": ann.place("a"), "x.n": 1})).id
    ann.do(ops.Splice(id, "notes", 0, 0, "Cache, then measure"))
    ann.do(ops.Delete(id))

    text = export_board(ann.view(), settings_for(RETRO, columns=["a"]), "md")

    assert text.endswith("- ~~Slow~~ *(x.n: 1, deleted, notes: Cache, then measure)*\n")
    assert export_board(*load(text), "md") == text


def test_each_operation_of_a_long_text_fits_a_frame():
    board = board_with(TEXTS["astral"], RETRO, "sticker", "notes")

    deltas = read_board(export_board(*board, "json").encode()).deltas

    assert list(map(check_limits, deltas)) == deltas


def test_notes_past_their_limit_are_refused_with_the_limit():
    with pytest.raises(ExchangeError, match="line 1: sticker notes must be at most 100,000"):
        load(f"- Slow *(notes: {'a' * 100_001})*")
