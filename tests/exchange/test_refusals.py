"""Files that are not text, and files past a limit."""

import json

import pytest

from dotboard.crdt import State
from dotboard.exchange import ExchangeError, export_board, read_board
from dotboard.exchange.limits import MAX_FILE_BYTES
from dotboard.protocol import Settings
from tests.exchange.boards import columns, export_of, remarks


def board(**members):
    return json.dumps({"version": 1, "columns": [{"id": "a"}]} | members)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"PK\x03\x04\x14\x00", "not a workbook, or is damaged"),
        (b"%PDF-1.7", "a PDF"),
        (b"<!DOCTYPE html><p>Sign in", "HTML"),
        (b"## Start\n- a\0b", "line 2 holds a NUL"),
        ("- Café\n".encode() + "- Café".encode("cp1252"), "line 2 is not valid UTF-8"),
        ("- Café".encode("utf-16")[:-1], "not valid UTF-16"),
    ],
)
def test_a_file_that_cannot_be_decoded_is_refused_with_the_cause(data, cause):
    with pytest.raises(ExchangeError, match=cause):
        read_board(data, "notes.md")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Größere Änderungen prüfen", "cp1252"),
        ("Релизы идут долго", "cp1251"),
        ("发布太慢", "gb18030"),
        ("リリースが遅いです", "cp932"),
        ("Café", "utf-16"),
    ],
)
def test_an_encoding_other_than_utf8_is_detected_and_named(text, encoding):
    data = f"## Start\n- {text}\n".encode(encoding)

    assert columns(data) == {"start": [text]}
    assert f"read as {encoding.upper()}" in remarks(data)[0]


def test_an_encoding_that_is_given_is_used_with_no_remark():
    imported = read_board("# Łódź\n- a".encode("cp1250"), encoding="windows-1250")

    assert (imported.settings.title, imported.remarks) == ("Łódź", [])


@pytest.mark.parametrize("encoding", ["klingon", "hex", "a\0", "ascii"])
def test_an_encoding_that_cannot_read_the_file_is_refused(encoding):
    with pytest.raises(ExchangeError, match="encoding"):
        read_board("- Café".encode(), encoding=encoding)


PAST_A_LIMIT = {
    "md items": (lambda: "- a\n" * 100_001, "line 100001: a board holds 100,000"),
    "obsidian cards": (lambda: "- a\n" * 100_001, "line 100001: a board holds 100,000"),
    "csv cells": (lambda: "a,b,c,d\n" + "1,2,3,4\n" * 25_001, "line 25002: a board holds 100,000"),
    "json items": (lambda: board(actions=[{"text": "a"}] * 100_001), "at most 100000"),
    "md columns": (lambda: "".join(f"## {n}\n" for n in range(101)), "line 101: .* 100 columns"),
    "csv columns": (lambda: ",".join(map(str, range(101))), "100 columns"),
    "json columns": (lambda: board(columns=[{"id": f"c{n}"} for n in range(101)]), "100 columns"),
    "md text": (lambda: "\n- " + "a" * 20_001, "line 2: .* at most 20,000 characters"),
    "md variant": (lambda: f"- a\n  - {'a' * 20_001} *(variant)*", "at most 20,000 characters"),
    "md variants": (lambda: "- a\n" + "- b *(variant)*\n" * 500, "500 variants"),
    "md wrapped": (lambda: "a.\n" * 30_000, "line 1: the text is too long"),
    "csv text": (lambda: "text\n" + "a" * 20_001, "line 2: .* at most 20,000 characters"),
    "csv cell": (lambda: "text\n" + "a" * 200_000, "line 2: a cell is over 131,072 characters"),
    "json text": (lambda: board(actions=[{"text": "a" * 20_001}]), "at most 20,000 characters"),
    "md title": (lambda: "## " + "a" * 201, "at most 200 characters"),
    "csv fields": (lambda: "text" + ",f" * 33 + "\na", "32 custom fields"),
    "csv width": (lambda: "sep=,\n" + "a," * 1_001, "1,000 cells in a row"),
    "md width": (lambda: "|a" * 1_001 + "|\n|-|", "1,000 cells in a row"),
    "md votes": (lambda: "- a *(999999999 votes)*", "100,000 votes"),
    "json nesting": (lambda: "[" * 100_000, "nested"),
    "json values": (lambda: "[" + "0," * 5_000_001 + "0]", "5,000,000 values"),
    "md lines": (lambda: "\n" * 1_000_001, "1,000,000 lines"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_with_the_limit(case):
    make, cause = PAST_A_LIMIT[case]

    with pytest.raises(ExchangeError, match=cause):
        read_board(make().encode(), format=case.split()[0])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("no-header.csv", "line 1: .* the file has no header"),
        ("empty-text-cells.csv", "every cell under 'Text' is empty"),
        ("version-as-text.json", '"version" must be a number, not text'),
    ],
)
def test_a_file_that_would_be_misread_is_refused_with_the_cause(name, cause):
    with pytest.raises(ExchangeError, match=cause):
        read_board(*export_of(name))


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("trello.json", {"headers": {"title": "name"}}, "--map is for a file that is one table"),
        ("obsidian-kanban.md", {"headers": {"title": "a"}}, "--map is for"),
        ("inline-actions.md", {"headers": {"title": "a"}}, "--map is for"),
        ("jira-ranked.csv", {"sheet": "Plan"}, "--sheet is for a workbook"),
        ("jira-ranked.csv", {"date_order": "us"}, "one of dmy, mdy, ymd"),
        ("jira-ranked.csv", {"format": "ods"}, "one of json, md, csv"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(name, options, cause):
    with pytest.raises(ExchangeError, match=cause):
        read_board(*export_of(name), **options)


def test_a_huge_file_is_refused_unread():
    with pytest.raises(ExchangeError, match="larger than 128 MiB"):
        read_board(bytes(MAX_FILE_BYTES + 1))


def test_a_file_at_the_limits_is_read():
    notes = "".join(f"## c{n}\n" for n in range(100)) + "- " + "a" * 20_000

    assert columns(notes)["c99"] == ["a" * 20_000]


def test_text_in_place_of_bytes_is_refused_with_the_remedy():
    with pytest.raises(ExchangeError, match=r"bytes, not str.*text\.encode"):
        read_board("- Pair more")


def test_an_export_of_something_else_than_a_view_says_so():
    with pytest.raises(ExchangeError, match="takes a View and Settings, not State and Settings"):
        export_board(State(), Settings(), "json")
