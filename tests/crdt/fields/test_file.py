"""The value of a `File` field, apart from its bytes."""

from dataclasses import asdict, replace

import pytest

from dotboard.crdt import InvalidOperation, Replica, ops
from dotboard.crdt.fields.file import FileInfo, file_in
from dotboard.schema import Field, File, Kind, Schema

PHOTO = FileInfo("plan.png", "image/png", 10, "ab" * 32, "0" * 32)
ALBUM = Schema(
    "album",
    {"page": Kind({"photo": Field(File(100, ["image/*"])), "any": Field(File(100), default=None)})},
)


@pytest.mark.parametrize("given", [PHOTO, asdict(PHOTO)])
def test_a_file_is_written_as_itself_or_as_its_json(given):
    ann = Replica("ann", schema=ALBUM)

    page = ann.do(ops.Create("page", {"photo": given})).id

    assert ann.view().entities[page].values == {"photo": PHOTO, "any": None}


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (replace(PHOTO, size=101), "at most 100 bytes"),
        (replace(PHOTO, type="text/csv"), r"of type image/\*, not text/csv"),
        (replace(PHOTO, id="../x"), "as upload gives it"),
        (replace(PHOTO, size=-1), "as upload gives it"),
        ({"name": "plan.png"}, "as upload gives it"),
        ("plan.png", "as upload gives it"),
    ],
)
def test_a_wrong_file_is_refused_with_its_field_and_cause(value, cause):
    with pytest.raises(InvalidOperation, match=f"page photo .*{cause}"):
        Replica("ann", schema=ALBUM).do(ops.Create("page", {"photo": value}))


def test_a_file_has_one_stored_spelling():
    assert file_in(PHOTO.stored) == PHOTO
    assert file_in(PHOTO.stored.replace(",", ", ")) is None


def test_an_outline_shows_a_files_name_unless_it_is_erased():
    type = File(100)

    assert type.describe(PHOTO, str) == "plan.png"
    assert type.describe(type.decode(type.blank), str) is None
