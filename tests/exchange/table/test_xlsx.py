import io
import re
import tracemalloc
import zlib
from datetime import date, datetime
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

from dotboard.exchange import ExchangeError
from dotboard.exchange.limits import MAX_UNPACKED_BYTES
from tests.exchange.boards import cards, columns, export_of, load, remarks

SHEET = "xl/worksheets/sheet1.xml"


def workbook(**sheets):
    book, out = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def changed(data, name, change):
    with ZipFile(io.BytesIO(data)) as old, ZipFile(out := io.BytesIO(), "w", ZIP_DEFLATED) as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == name else old.read(part))
    return out.getvalue()


def test_a_workbook_that_libreoffice_saved_is_the_same_board_as_its_csv():
    assert cards(*export_of("jira-ranked.xlsx")) == cards(*export_of("jira-ranked.csv"))


def test_a_cell_is_read_by_its_type_and_not_by_how_it_shows():
    header = ["Title", "Status", "Due", "Points", "Archived"]
    data = workbook(Plan=[header, [], [2027, "Doing", datetime(2027, 3, 4), 0.1 + 0.2, False]])

    assert cards(data, "") == {
        "Doing": [{"title": "2027", "due": date(2027, 3, 4), "x.points": "0.3"}]
    }


def test_a_workbook_with_several_tables_needs_the_name_of_a_sheet():
    data = workbook(Empty=[], Retro=[["Start", "Stop"], ["a", "b"]], Plan=[["Title", "Status"]])

    assert columns(workbook(Empty=[], Retro=[["Start"], ["a"]])) == {"start": ["a"]}
    assert load(data, sheet="Retro")[0].columns.keys() == {"start", "stop"}
    assert remarks(data, sheet="Retro") == ["not on the board: the other sheets, 'Plan'"]
    with pytest.raises(ExchangeError, match="choose among 'Retro', 'Plan' with --sheet"):
        load(data)
    with pytest.raises(ExchangeError, match="no sheet 'Plans', only 'Empty', 'Retro', 'Plan'"):
        load(data, sheet="Plans")


def test_a_size_that_the_sheet_states_wrongly_cuts_nothing_off():
    data = workbook(Plan=[["Title", "Status"], ["a", "b"]])

    assert cards(changed(data, SHEET, lambda x: x.replace(b"A1:B2", b"A1:A1"))) == {"b": ["a"]}


def test_a_formula_with_no_saved_result_is_reported():
    data = workbook(Plan=[["Title", "Status", "Points"], ["a", "b", "=1+1"], ["c", "b", 1]])

    assert any("formula" in remark and "C2" in remark for remark in remarks(data, "a.xlsx"))


ENTITY = b'<!DOCTYPE x [<!ENTITY a "b">]><worksheet'
FAULTS = {
    "too large": (lambda xml: bytes(MAX_UNPACKED_BYTES), "unpacks to more than 64 MiB"),
    "cut short": (lambda xml: xml[:-40], "damaged"),
    "entities": (lambda xml: xml.replace(b"<worksheet", ENTITY), "damaged"),
    "row order": (lambda xml: xml.replace(b'<row r="1"', b'<row r="3"'), "rows are out of order"),
    "far row": (lambda xml: xml.replace(b'<row r="2"', b'<row r="999999999"'), "past the last"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_workbook_that_is_damaged_or_past_a_limit_is_refused_with_the_cause(fault):
    change, cause = FAULTS[fault]

    with pytest.raises(ExchangeError, match=cause):
        load(changed(workbook(Plan=[["Title"], ["a"]]), SHEET, change), "a.xlsx")


def test_another_zip_archive_is_refused():
    with ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", "")

    with pytest.raises(ExchangeError, match=r"no workbook: save it as \.xlsx or CSV"):
        load(out.getvalue(), "a.ods")


@pytest.mark.parametrize(
    ("method", "cause"), [(ZIP_DEFLATED, "damaged"), (ZIP_BZIP2, "packed in a way")]
)
def test_a_part_that_understates_its_size_is_refused_before_it_is_unpacked(method, cause):
    old, out = ZipFile(io.BytesIO(workbook(Plan=[["Title"], ["a"]]))), io.BytesIO()
    with ZipFile(out, "w", method) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name) + bytes(8_000_000 * (name == "xl/workbook.xml")))
            part = new.getinfo(name)
            part.file_size, part.CRC = len(old.read(name)), zlib.crc32(old.read(name))

    tracemalloc.start()
    try:
        with pytest.raises(ExchangeError, match=cause):
            load(out.getvalue(), "a.xlsx")
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()


def test_a_long_text_that_many_cells_share_counts_for_each_of_them():
    text = b"<si><t>%s</t></si><si>" % (b"a" * 1_000_000)
    rows = b'<row><c t="s"><v>0</v></c></row>' * 200 + b"</sheetData>"
    data, _ = export_of("jira-ranked.xlsx")
    data = changed(data, "xl/sharedStrings.xml", lambda xml: xml.replace(b"<si>", text, 1))
    data = changed(data, SHEET, lambda xml: xml.replace(b"</sheetData>", rows))

    with pytest.raises(ExchangeError, match="more than 128 MiB of text"):
        load(data, "a.xlsx")


def test_the_empty_cells_of_all_sheets_count_together(monkeypatch):
    monkeypatch.setattr("dotboard.exchange.table.xlsx._MAX_CELLS", 1_000)
    data = workbook(Plan=[["Title", "Status"], ["a", "b"]], A=[], B=[])
    wide = b'<sheetData><row r="1"><c r="ZZ1"/></row></sheetData>'

    def widened(xml):
        return re.sub(rb"<sheetData ?/>|<sheetData></sheetData>", wide, xml)

    data = changed(data, "xl/worksheets/sheet2.xml", widened)
    assert cards(data) == {"b": ["a"]}
    with pytest.raises(ExchangeError, match="too many cells"):
        load(changed(data, "xl/worksheets/sheet3.xml", widened))


@pytest.mark.parametrize(
    ("element", "words"),
    [
        (b'<mergeCells><mergeCell ref="B2:B3"/></mergeCells>', "merged cells"),
        (b'<hyperlinks><hyperlink ref="A2" location="B2"/></hyperlinks>', "addresses of"),
    ],
)
def test_merged_cells_and_links_are_reported(element, words):
    data = workbook(Plan=[["Title", "Status"], ["a", "b"], ["c"]])
    data = changed(data, SHEET, lambda xml: xml.replace(b"</sheetData>", b"</sheetData>" + element))

    assert [words in remark for remark in remarks(data, "a.xlsx")] == [True]


def test_a_control_character_is_read_from_its_escape():
    data = workbook(Plan=[["Title", "Status"], ["a_x000D__x000A_b_x0009_c", "d"]])

    assert cards(data) == {"d": ["a\nb\tc"]}


def test_a_part_that_many_sheets_name_is_not_parsed_for_each():
    data = changed(workbook(Plan=[]), SHEET, lambda xml: xml + b" " * 100_000)

    def repeated(xml):
        [sheet] = re.findall(rb"<sheet .*?/>", xml)
        return xml.replace(sheet, b"".join(sheet.replace(b"Plan", b"P%d" % n) for n in range(50)))

    with pytest.raises(ExchangeError, match="names one of its parts many times"):
        load(changed(data, "xl/workbook.xml", repeated), "")
