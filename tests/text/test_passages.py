import re
from itertools import pairwise

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from dotboard.text import Passage, split_markdown, split_text
from dotboard.text.boundaries import is_grapheme_edge

FAMILY = "👨‍👩‍👧‍👦"
HEADER = "| a | b |\n|---|---|"


def cut(text, chunk_len, overlap=0, **options):
    """The chunks, with what each repeats in brackets."""
    return [
        f"[{text[start:mid]}]{text[mid:end]}".removeprefix("[]")
        for start, mid, end, *_ in split_markdown(
            text, chunk_len=chunk_len, overlap=overlap, **options
        )
    ]


def count_words(text):
    return len(text.split())


def test_a_short_text_is_one_chunk():
    assert split_markdown("Deploys are slow") == [Passage(0, 0, 16, "Deploys are slow")]
    assert Passage(0, 0, 1, "a")[4:] == ((), 0, "")


def test_the_default_is_800_characters_with_120_of_overlap():
    assert [passage[:3] for passage in split_markdown("字" * 900)] == [(0, 0, 800), (680, 800, 900)]


def test_sizes_are_checked():
    with pytest.raises(ValueError, match="overlap must be"):
        split_markdown("", chunk_len=100)


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("a paragraph ends\n\n", "one.\nb. c, d e f g h i j k"),
        ("- an item ends here\n", "- one. b, c d e f g h i j"),
        ("this line ends it.\n", "one. b, c d e f g h i j k"),
        ('{"log": "a paragraph\\n\\n', "A. b, c d e f g h i j k"),
        ("a sentence. ", "one\nb, c d e f g h i j k l m"),
        ("a question? ", "one, b c d e f g h i j k l m"),
        ('"a shout!" ', "one, b c d e f g h i j k l m n"),
        ("a log line.\\n", "one, b c d e f g h i j k l m"),
        ("一二三四五六七八九。", "一二三四五六七八九，一二三四五六七八九一二三四五六七八九"),
        ("「一二三四五六七八！？」", "一二三四五六七八九，一二三四五六七八九一二三四五六七八九"),
        ("a line that wraps\n", "one, b c d e f g h i j k"),
        ("a clause that ends, ", "one b c d e f g h i j k"),
        ("只有逗号的一句话只有逗号的一句话，", "一二三四五六七八九一二三四五六七八九"),
        ("a\nwords and only words here ", "abcdefgh"),
        ("a\nb ", "c" * 30),
        ("a b\n", "  " + "c" * 30),
    ],
)
def test_a_chunk_ends_at_the_best_kind_of_boundary(first, rest):
    assert cut(first + rest, 30)[0].rstrip(" ") == first.rstrip(" ")


@pytest.mark.parametrize(
    ("mark", "least"), [("\n\n", 20), (".\n", 10), ("\n", 20), (", ", 20), (". ", 10)]
)
def test_a_good_boundary_is_passed_over_if_it_would_leave_a_stub(mark, least):
    def second_chunk(length):
        text = "w" * 38 + "\n\n" + "x" * (length - 2) + mark.rjust(2, "x") + "yy " * 20
        return cut(text, 40)[1]

    least = 10 if mark == "\n\n" else least  # a paragraph's end is a sentence's too
    assert len(second_chunk(least)) == least
    assert len(second_chunk(least - 1)) > 36


@pytest.mark.parametrize("mark", ["\n\n", ".\n"])
def test_a_paragraph_outranks_a_sentence_only_in_the_second_half(mark):
    def second_chunk(length):
        return cut("w" * 38 + "\n\n" + "x" * (length - 2) + mark + "one. " * 9, 40)[1]

    assert len(second_chunk(20)) == 20
    assert len(second_chunk(19)) == 39


def test_a_word_that_fits_a_chunk_is_not_cut_to_fill_the_one_before():
    assert cut("字abcd", 4) == ["字", "abcd"]


def test_a_list_item_that_fills_the_chunk_ends_it():
    assert cut("- one. two\n- three four", 11) == ["- one. two\n", "- three ", "four"]


def test_a_line_that_fills_the_chunk_ends_it():
    assert cut("aaa bbb, c\nddd", 11) == ["aaa bbb, c\n", "ddd"]


def test_overlap_starts_at_the_earliest_sentence_that_it_can_hold():
    text = "This is the first. Two. Three. And here is the rest."

    assert cut(text, 34, 16) == [
        "This is the first. Two. Three. ",
        "[Two. Three. ]And here is the rest.",
    ]


def test_overlap_starts_at_a_sentence_whose_predecessor_stopped_well_before_it():
    text = 'He said ("it is so.")     Two. Three. And here is the rest.'

    assert cut(text, 39, 12)[1] == "[Two. Three. ]And here is the rest."


def test_overlap_starts_at_a_list_item():
    assert cut("- one two\n- three\n- four five", 20, 12) == [
        "- one two\n- three\n",
        "[- three\n]- four five",
    ]


def test_overlap_starts_at_a_sentence_that_comes_before_a_list_item():
    assert cut("- the first. Two\n- three\n- four five", 26, 14) == [
        "- the first. Two\n- three\n",
        "[Two\n- three\n]- four five",
    ]


def test_overlap_starts_at_a_word_if_it_can_hold_no_sentence():
    assert cut("One two three four. Five six seven.", 28, 11) == [
        "One two three four. ",
        "[four. ]Five six seven.",
    ]


def test_overlap_is_taken_even_if_the_rest_would_have_fitted_without():
    assert cut("aaa bbb ccc ddd eee fff", 12, 4) == ["aaa bbb ccc ", "[ccc ]ddd eee ", "[eee ]fff"]


def test_overlap_never_starts_inside_a_word():
    assert cut("abcdefghij", 4, 2) == ["abcd", "efgh", "ij"]


def test_overlap_may_be_all_of_a_short_chunk():
    assert cut("ab " + "c" * 12, 10, 5) == ["ab ", "[ab ]ccccccc", "ccccc"]


def test_chinese_overlaps_by_sentence_or_else_by_character():
    assert cut("一二三四五。六七。八九十一二三四五六七八", 10, 4) == [
        "一二三四五。六七。",
        "[六七。]八九十一二三四",
        "[一二三四]五六七八",
    ]


def test_code_that_fits_stays_whole_and_is_not_half_repeated():
    code = "```\none. two\n\nthree\n```"

    assert cut(f"Some words first.\n{code}\nAfter it all", 30, 8) == [
        "Some words first.\n",
        f"[first.\n]{code}",
        "\nAfter it all",
    ]


def test_a_chunk_may_end_just_where_its_code_does():
    first = "a\n\n    " + "字" * 13

    assert cut(f"{first}\nafter", 20) == [first, "\nafter"]


def test_overlap_shrinks_to_keep_a_block_whole():
    code = "```\none two\n```"

    assert cut(f"aa bb cc dd\n{code}", 18, 10) == ["aa bb cc dd\n", f"[dd\n]{code}"]
    assert cut(f"aa bb cc dd\n{code}", 15, 10) == ["aa bb cc dd\n", code]


def test_indented_code_that_just_fits_keeps_its_indentation():
    assert cut("\n\n    one\n    two", 15) == ["    one\n    two"]


def test_longer_code_splits_and_overlaps_between_lines():
    assert cut("```\n  a = 1. b\n  c, d\n  e. f g h\n```", 22, 10) == [
        "```\n  a = 1. b\n  c, d\n",
        "[  c, d\n]  e. f g h\n```",
    ]


def test_a_line_of_code_too_long_for_a_chunk_is_cut_like_prose():
    assert cut("    one two three four", 12) == ["    one two ", "three four"]


def test_a_longer_table_splits_between_rows_and_carries_its_header():
    rows = [f"| {n}. x | y |\n" for n in range(4)]
    text = (
        f"Before the table comes this.\n\n{HEADER}\n{''.join(rows)}\nAfter it comes some more text."
    )

    assert [(p.header, p.text) for p in split_markdown(text, chunk_len=34, overlap=0)] == [
        ("", "Before the table comes this.\n\n"),
        ("", f"{HEADER}\n{rows[0]}"),
        (HEADER, rows[1] + rows[2]),
        (HEADER, rows[3] + "\n"),
        ("", "After it comes some more text."),
    ]


def test_each_table_carries_its_own_header():
    other = HEADER.replace("a", "z")
    text = f"{HEADER}\n| 1 | 2 |\n\n{other}\n| 3 | 4 |"

    assert [p.header for p in split_markdown(text, chunk_len=19, overlap=0)] == [
        *("", HEADER),
        *("", other),
    ]


def test_text_right_after_a_table_carries_no_header():
    passages = split_markdown(f"{HEADER}\n\nafter", chunk_len=19, overlap=0)

    assert [(p.header, p.text) for p in passages] == [("", HEADER), ("", "\n\nafter")]


def test_a_header_longer_than_a_chunk_is_not_carried():
    passages = split_markdown(f"{HEADER}\n| 1 | 2 |\n| 3 | 4 |", chunk_len=12, overlap=0)

    assert {passage.header for passage in passages} == {""}


@pytest.mark.parametrize("split", [split_text, split_markdown])
def test_both_letters_survive_every_option(split):
    for chunk_len in range(1, 7):
        for overlap in range(chunk_len):
            chunks = split("a\n\nb\n", chunk_len=chunk_len, overlap=overlap)
            new = "".join(chunk.text[chunk.mid - chunk.start :] for chunk in chunks)
            assert new.split() in (["a", "b"], ["ab"])


def test_a_pasted_line_with_no_separator_gives_no_long_chunk():
    assert cut("x" * 50_000, 200, 30) == ["x" * 200] * 250


def test_lengths_in_tokens_leave_offsets_in_characters():
    assert cut("один two 三 four five six seven", 3, 1, length=count_words) == [
        "один two 三 ",
        "[三 ]four five ",
        "[five ]six seven",
    ]


def test_the_tokeniser_is_not_asked_about_every_word():
    asked = []

    passages = split_markdown("ab " * 3_000, length=lambda text: asked.append(text) or len(text))

    assert len(asked) < 70 * len(passages)


def test_a_word_is_not_repeated_if_it_costs_more_alone_than_in_its_place():
    def length(text):
        return len(text) + (9 if text.startswith("b") else 0)

    assert cut("aaaa bb cc dddd", 11, 7, length=length) == ["aaaa bb cc ", "[cc ]dddd"]


@pytest.mark.parametrize("grapheme", [FAMILY, "е́", "🇫🇷", "각", "\u1100\u1161\u11a8", " ́"])
def test_no_cut_falls_inside_a_grapheme(grapheme):
    assert cut(grapheme * 4, 3 * len(grapheme) - 1) == [grapheme * 2] * 2


def test_both_ends_of_a_text_are_edges_of_graphemes():
    assert [is_grapheme_edge("e\u0301", at, 0) for at in range(3)] == [True, False, True]


def test_a_grapheme_longer_than_a_chunk_stands_alone():
    assert cut(f"a{FAMILY}b", 3) == ["a", FAMILY, "b"]


def test_white_space_makes_no_chunk():
    assert cut(" \n\t\u3000", 2) == []
    assert cut("a" + " " * 30 + "b", 5, 2) == ["a    ", "b"]


def test_an_accent_stays_with_the_space_that_carries_it():
    assert cut("     \u0301a", 3) == [" \u0301a"]


PIECES = [
    *("word", "x", "Слово", "字", "。", ". ", ", ", " ", "    ", "\n", "\n\n", "\r\n", "\r", "\\n"),
    *("\n# ", "\n---\n", "\n- ", "\n> ", "\n```\n", f"\n{HEADER}\n", "| 1 | 2 |\n"),
    *(FAMILY, "\u0301", "🇫", "\u200d", "\u0600", "\u3000", "\0", "\ufeff"),
]


def uneven(text):
    """Like a real tokeniser, this can give more for less text."""
    return len(text) // 2 + (3 if text[-1:] in "x " else 0) + (2 if text[:1] in "w字" else 0)


def blocks(text):
    starts = [0, *(ending.end() for ending in re.finditer(r"\r\n?|\n|\Z", text))]
    parser = MarkdownIt().enable("table")
    for token in parser.parse(text.removeprefix("\ufeff")):
        if token.type in ("fence", "code_block", "table_open"):
            start, end = starts[token.map[0]], starts[token.map[1]]
            yield start, start + len(re.sub(r"(\r\n?|\n)\Z", "", text[start:end]))


@settings(max_examples=max(settings().max_examples, 400))
@given(
    text=st.lists(st.sampled_from(PIECES), min_size=8, max_size=60).map("".join),
    chunk_len=st.integers(1, 60),
    share=st.floats(0, 0.99),
    length=st.sampled_from([len, count_words, uneven]),
)
def test_the_promises_hold_for_any_text(text, chunk_len, share, length):
    overlap = int(chunk_len * share)
    passages = split_markdown(text, chunk_len=chunk_len, overlap=overlap, length=length)

    edges = {0, *(grapheme.end() for grapheme in regex.finditer(r"\X", text))}
    for start, mid, end, chunk, *_ in passages:
        assert chunk == text[start:end]
        assert start <= mid < end
        assert {start, mid, end} <= edges
        assert text[mid:end].strip()
        assert length(chunk) <= chunk_len or len(regex.findall(r"\X", chunk)) == 1
        assert start == mid or length(text[start:mid]) <= overlap
    assert all(before.end <= after.mid for before, after in pairwise(passages))
    assert all(passage.section <= passage.start for passage in passages)
    kept = "".join(text[passage.mid : passage.end] for passage in passages)
    assert "".join(kept.split()) == "".join(text.split())
    for start, end in blocks(text):
        if length(text[start:end]) <= chunk_len:
            assert not any(start < at < end for passage in passages for at in passage[:3])
