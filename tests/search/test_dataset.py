import sys

import pytest

from dotboard.search import SearchError
from dotboard.search.dataset import Span, read_dataset
from tests.search.helpers import write_dataset

DOCS = {"a.md": "In 1924 we had\r\n24 servers.", "b.md": "Now 24 racks."}


def answer(folder, **fields):
    [question] = read_dataset(write_dataset(folder, DOCS, [{"question": "?", **fields}])).questions
    return question.answer


def test_spans_count_line_endings_as_they_are_and_lose_their_outer_spaces(tmp_path):
    assert answer(tmp_path, doc="docs/a.md", spans=[[14, 19], [0, 2]]) == [
        [Span("a.md", 16, 18)],
        [Span("a.md", 0, 2)],
    ]


def test_a_quoted_answer_counts_wherever_it_stands_as_a_word(tmp_path):
    assert answer(tmp_path, answer="24") == [[Span("a.md", 16, 18), Span("b.md", 4, 6)]]


def test_a_quote_may_be_wrapped_differently_or_be_part_of_a_word(tmp_path):
    assert answer(tmp_path, doc="a.md", answer=["had 24", "serv"]) == [
        [Span("a.md", 11, 18)],
        [Span("a.md", 19, 23)],
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_questions_saved_on_windows_are_read(tmp_path, encoding):
    file = write_dataset(tmp_path, DOCS, []) / "questions.jsonl"
    file.write_bytes('\r\n{"question": "Что\u2028?", "answer": "racks"}\r\n\r\n'.encode(encoding))
    (tmp_path / "docs" / ".DS_Store").write_bytes(b"\0\xff")

    assert [question.text for question in read_dataset(file).questions] == ["Что\u2028?"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("{", "one JSON object a line"),
        ("[" * 5_000, "one JSON object a line"),
        ("[]", 'text of a "question"'),
        ({"question": " "}, 'text of a "question"'),
        ({"question": "?"}, 'expected "spans"'),
        ({"question": "?", "doc": "c.md", "answer": "x"}, "no document 'c.md'"),
        ({"question": "?", "spans": [[0, 1]]}, 'name of their "doc"'),
        ({"question": "?", "doc": "b.md", "spans": [0, 1]}, r"each span is \[start, end\]"),
        ({"question": "?", "doc": "b.md", "spans": [[0, True]]}, "whole numbers"),
        ({"question": "?", "doc": "b.md", "spans": [[0, 99]]}, r"outside 'b.md' \(0 to 13\)"),
        ({"question": "?", "doc": "b.md", "spans": [[3, 4]]}, "only white space"),
        ({"question": "?", "answer": 24}, "text quoted"),
        ({"question": "?", "doc": "b.md", "answer": "servers"}, "not in 'b.md'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_question_is_named_by_its_line(tmp_path, row, message):
    write_dataset(tmp_path, DOCS, [{"question": "?", "answer": "racks"}, row])

    with pytest.raises(SearchError, match=f"line 2: .*{message}"):
        read_dataset(tmp_path)


def test_missing_empty_and_undecodable_files_are_explained(tmp_path):
    with pytest.raises(SearchError, match="is not a data set"):
        read_dataset(tmp_path)
    with pytest.raises(SearchError, match="has no questions"):
        read_dataset(write_dataset(tmp_path, DOCS, []))
    (tmp_path / "docs" / "old.md").write_bytes("café".encode("cp1252"))
    with pytest.raises(SearchError, match=r"old\.md is not UTF-8"):
        read_dataset(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_document_whose_name_is_not_text_is_named(tmp_path):
    with pytest.raises(SearchError, match=r"caf\\udce9\.md.* is not UTF-8: rename it"):
        read_dataset(write_dataset(tmp_path, {"caf\udce9.md": "Menu"}, []))
