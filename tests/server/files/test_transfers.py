"""Who may upload and fetch a file, and what the server believes of it."""

import hashlib
import io
from dataclasses import asdict, replace

import pytest
from starlette.datastructures import UploadFile

from dotboard.client import Disconnected, Refused, connect
from dotboard.crdt import InvalidOperation, ops
from dotboard.exchange import export_board, read_board
from dotboard.schema import Allow, Field, File, Kind, Schema, SchemaError
from dotboard.server import BlockingBoards, BoardServer, Identity, Limits
from dotboard.store import StoreError
from dotboard.store.memory import MemoryStore
from tests.live import serving
from tests.server.files.samples import ALBUM, PLACE, attach, photo
from tests.server.http.test_operations import site, why


async def refusal(call):
    with pytest.raises(Refused) as raised:
        await call
    return raised.value.reason


async def post(boards, content, user="ann", name="a.txt", **headers):
    headers |= {"Authorization": f"Bearer {user}", "Dotboard-File-Name": name}
    return await boards.http.post("/boards/album/files", content=content, headers=headers)


async def get(boards, id, user="ann"):
    return await boards.http.get(f"/boards/album/files/{id}", headers={"Dotboard-Token": user})


async def endless():
    while True:
        yield bytes(500_000)


async def test_a_photo_is_fetched_on_another_client_once_its_entity_shows():
    async with serving(boards := BoardServer("memory://")) as base:
        info = await boards.create_board("Album", schema=ALBUM, columns=["all"], show_authors=True)
        url = f"{base}/boards/{info.id}#{info.invites['owner']}"
        async with connect(url) as ann, connect(url) as bob:
            card, cover = await attach(ann, photo(), "стена 1.jpg", "cover")
            assert await refusal(bob.download(cover)) == "unknown_file"

            await ann.set_phase("work")
            await bob.synced()
            data = await bob.download(bob.view().entities[card].values["cover"])

            assert data == await ann.download(cover)
    assert (cover.name, cover.type, cover.size) == ("стена 1.jpg", "image/jpeg", len(data))
    assert cover.digest == hashlib.sha256(data).hexdigest()
    assert PLACE not in data


async def test_a_connected_client_is_told_why_an_upload_is_refused():
    async with serving(boards := BoardServer("memory://")) as base:
        info = await boards.create_board("Album", schema=ALBUM)
        links = [f"{base}/boards/{info.id}#{info.invites[role]}" for role in ("owner", "viewer")]
        async with connect(links[0]) as ann, connect(links[1]) as vic:
            assert await refusal(vic.upload(bytes(2_000_000))) == "forbidden"
            assert await refusal(ann.upload(endless())) == "too_large"
            assert await refusal(ann.upload(photo()[:-100])) == "invalid_shape"
            assert await ann.download(await ann.upload(b"")) == b""


async def test_a_hidden_file_is_like_none_even_to_somebody_who_knows_its_value(boards, ann, bob):
    _, held = await attach(ann, b"secret")
    unheld, unknown = await ann.upload(b"secret"), replace(held, id="0" * 32)

    for file in (held, unheld, unknown):
        bob.do(ops.Create("card", {"paper": file}))
    await bob.synced()

    assert len(bob.rejections) == 3
    assert len({(one.reason, one.message) for one in bob.rejections}) == 1
    answers = [await get(boards, file.id, "bob") for file in (held, unheld, unknown)]
    assert {(one.status_code, one.text) for one in answers} == {(404, answers[0].text)}
    assert (await bob.upload(b"secret")).id not in (held.id, unheld.id)


async def test_a_file_that_was_replaced_in_private_is_not_revealed(ann, bob):
    card, withdrawn = await attach(ann, b"first thoughts")
    ann.do(ops.Write(card, {"paper": (shown := await ann.upload(b"second thoughts"))}))
    await ann.set_phase("work")
    ann.do(ops.Write(card, {"paper": None}))
    await ann.synced()

    assert await refusal(bob.download(withdrawn)) == "unknown_file"
    assert await bob.download(shown) == b"second thoughts"  # It is in Bob's history of the card.
    assert await ann.download(withdrawn) == b"first thoughts"


async def test_a_set_of_files_is_guarded_as_one_file_is(boards, ann, bob):
    kept, withdrawn = [await ann.upload(b"text", name=name) for name in ("kept", "withdrawn")]
    card = ann.do(ops.Create("card", {"extras": [kept, withdrawn]})).id
    ann.do(ops.Remove(card, "extras", withdrawn))
    await ann.set_phase("work")
    await bob.synced()

    bob.do(ops.Add(card, "extras", withdrawn))
    bob.do(ops.Remove(card, "extras", withdrawn))
    bob.do(ops.Add(card, "extras", own := await bob.upload(b"mine", name="mine")))

    assert await refusal(bob.download(withdrawn)) == "unknown_file"
    assert [type(one.params) for one in bob.rejections] == [ops.Add]
    assert (await bob.download(kept), await ann.download(own)) == (b"text", b"mine")
    exported = export_board(bob.view(), bob.settings, "json")
    again = await boards.create_board("Again", content=read_board(exported.encode()))
    async with boards.open(again.id, Identity("ann")) as board:
        [copy] = board.view().entities.values()
        assert copy.values["extras"] == (replace(kept, id=None), replace(own, id=None))

    await boards.forget_history("album")
    await boards.erase_user("bob")
    await ann.synced()
    assert ann.view().entities[card].values["extras"] == (kept,)
    assert [await refusal(ann.download(one)) for one in (own, withdrawn)] == ["unknown_file"] * 2
    assert await ann.download(kept) == b"text"


@pytest.mark.parametrize(
    "lie", [{"name": "b"}, {"type": "image/png"}, {"size": 1}, {"digest": "0" * 64}]
)
async def test_a_write_cannot_change_what_the_server_said_of_a_file(ann, lie):
    ann.do(ops.Create("card", {"paper": replace(await ann.upload(b"text"), **lie)}))
    await ann.synced()

    assert [one.reason for one in ann.rejections] == ["unknown_target"]


async def test_a_wrong_value_gets_an_error_that_names_the_field(ann):
    disguised = await ann.upload(b"<script>", name="plan.png")
    large = await ann.upload(b" " * 100_001, name="plan.svg")

    for value, told in [
        (disguised, r"image/\*, not application/octet-stream"),
        (large, "100,000 bytes"),
        (b"", "upload"),
    ]:
        with pytest.raises(InvalidOperation, match=f"cover.*{told}"):
            ann.do(ops.Create("card", {"cover": value}))


@pytest.mark.parametrize(
    "field",
    [
        Field(File(0)),
        Field(File(1, "image/*")),
        Field(File(1, ["png"])),
        Field(File(1), default=""),
    ],
)
def test_a_wrong_file_field_is_refused(field):
    with pytest.raises(SchemaError, match="cover"):
        Schema("s", {"card": Kind({"cover": field})})


async def test_only_a_raster_image_is_served_inline_and_a_name_stays_text(boards):
    svg = await post(boards, b"<svg onload='alert(1)'/>", name="%22%3B%20x%3D..%2F%C3%A9.svg")
    image = await post(boards, photo("PNG"), name="a.html", **{"Content-Type": "text/html"})

    saved, shown = [(await get(boards, one.json()["id"])).headers for one in (svg, image)]

    assert (svg.json()["name"], svg.json()["type"]) == ('"; x=../é.svg', "image/svg+xml")
    assert saved["content-type"] == "application/octet-stream"
    assert (
        saved["content-disposition"] == "attachment; filename*=UTF-8''%22%3B%20x%3D..%2F%C3%A9.svg"
    )
    assert (shown["content-type"], shown["content-disposition"][:6]) == ("image/png", "inline")
    for headers in (saved, shown):
        assert headers["x-content-type-options"] == "nosniff"
        assert "sandbox" in headers["content-security-policy"]


async def test_a_file_is_uploaded_and_written_with_http_alone(boards):
    file = (await post(boards, b"text")).json()
    create = {"op": "Create", "kind": "card", "values": {"paper": file}}
    login = {"Dotboard-Token": "ann"}

    made = await boards.http.post("/boards/album/ops", json={"ops": [create]}, headers=login)

    assert made.status_code == 200
    view = (await boards.http.get("/boards/album/view", headers=login)).json()
    assert view["entities"][0]["values"]["paper"] == file


async def test_a_bad_upload_is_refused_before_its_end(boards):
    assert why(await post(boards, endless())) == (413, "too_large")
    assert why(await post(boards, b"", **{"Content-Length": "2000001"})) == (413, "too_large")
    assert why(await post(boards, endless(), "vic")) == (403, "forbidden")
    assert why(await post(boards, endless(), Origin="https://other.example")) == (403, "forbidden")
    for name in ("", "a%0Ab", "a" * 256):
        assert why(await post(boards, endless(), name=name)) == (400, "invalid_shape")
    await boards.archive("album")
    assert (await post(boards, endless())).status_code == 403


async def test_only_somebody_whom_a_rule_lets_write_a_file_may_upload(boards, ann, bob):
    rules = [Allow("create", "card"), Allow("write", "card", fields=["title"])]
    await boards.upgrade("album", replace(ALBUM, allow=rules))
    assert await refusal(bob.upload(b"text")) == "forbidden"
    assert await ann.upload(b"text")

    await boards.upgrade("album", replace(ALBUM, allow=[Allow("create", "card", fields=["cover"])]))
    assert await bob.upload(b"text")
    assert await refusal(bob.upload(bytes(100_001))) == "too_large"


class Full(MemoryStore):
    def put_file(self, board, id, source):
        if source.read(4) == b"fail":
            raise StoreError("the disk is full")


async def test_the_quota_counts_what_was_stored_and_a_failure_is_not_acknowledged():
    async with site(Full(), limits=Limits(board_file_bytes=500_000)) as boards:
        await boards.create_board("Album", id="album", schema=ALBUM)
        async with boards.open("album", Identity("ann")) as ann:
            with pytest.raises(Disconnected, match="disk is full"):
                await ann.upload(b"fail" * 100_000)
            await ann.upload(bytes(300_000))
            assert await refusal(ann.upload(bytes(300_000))) == "quota"
            await ann.upload(bytes(200_000))
            assert await refusal(ann.upload(b"")) == "quota"


async def test_paths_and_streams_go_both_ways(ann, tmp_path):
    data, path = bytes(range(256)) * 3_000, tmp_path / "table.csv"
    path.write_bytes(data)

    async def pieces():
        yield data[:5]
        yield data[5:]

    sources = [path, io.BytesIO(data), UploadFile(io.BytesIO(data)), pieces(), memoryview(data)]
    files = [await ann.upload(source) for source in sources]
    await ann.download(files[0], to=tmp_path / "copy")
    await ann.download(files[1], to=(stream := io.BytesIO()))
    await refusal(ann.download(replace(files[0], id="0" * 32), to=path))

    assert (files[0].name, files[0].type, files[1].name) == ("table.csv", "text/csv", "file")
    assert {file.digest for file in files} == {hashlib.sha256(data).hexdigest()}
    assert [one.read_bytes() for one in tmp_path.iterdir()] == [data, data]
    assert stream.getvalue() == data
    with pytest.raises(TypeError, match="not str"):
        await ann.upload("table.csv")


async def test_an_import_keeps_a_files_description_and_says_that_its_bytes_are_missing(boards, ann):
    _, file = await attach(ann, b"text")
    content = read_board(export_board(ann.view(), ann.settings, "json").encode())

    info = await boards.create_board("Again", content=content)

    assert "no file's bytes" in content.remarks[0]
    async with boards.open(info.id, Identity("ann")) as again:
        [card] = again.view().entities.values()
        assert asdict(card.values["paper"]) == asdict(file) | {"id": None}
        for value in (card.values["paper"], file):
            assert await refusal(again.download(value)) == "unknown_file"


def test_blocking_code_uploads_and_downloads():
    with BlockingBoards("memory://") as boards:
        info = boards.create_board("Album", schema=ALBUM)
        with boards.open(info.id, Identity("ann")) as ann:
            assert ann.download(ann.upload(b"text", name="a.txt")) == b"text"


@pytest.mark.parametrize("type", ["image/jpg", "image/heic"])
def test_a_schema_cannot_ask_for_an_image_that_no_upload_can_be(type):
    with pytest.raises(SchemaError, match=f"no upload has the type {type}: images are image/jpeg"):
        Schema("album", {"card": Kind({"cover": Field(File(9, types=[type]))})})


async def test_a_form_is_not_stored_as_if_it_were_the_file(boards):
    headers = {"Authorization": "Bearer ann", "Dotboard-File-Name": "wall.jpg"}

    response = await boards.http.post("/boards/album/files", files={"f": photo()}, headers=headers)

    assert response.status_code == 415
    assert "not in a form" in response.json()["message"]
