"""Files in a real browser: through the page, and through the client alone."""

from dataclasses import asdict

import pytest
from playwright.async_api import expect

from dotboard.crdt import ops
from dotboard.server import Identity
from tests.browser.chromium import Visitor
from tests.server.files.samples import ALBUM, PLACE, photo

pytestmark = pytest.mark.asyncio(loop_scope="module")

DOWNLOAD = """async ([link, file]) => {
  const { connect } = await import("/static/dotboard.js");
  const board = await connect(link);
  const result = await board.download(file).then((blob) => blob.type, (error) => error.reason);
  board.close();
  return result;
}"""


async def test_a_photo_shows_on_another_page_only_once_its_card_does(browser, boards):
    info = await boards.create_board("Album", schema=ALBUM, columns=[("all", "All")])
    link = boards.link(info, "participant")
    ann, cy = [await Visitor.join(browser, link, name) for name in ("Ann", "Cy")]
    await ann.page.get_by_label("Add a card to All").press_sequentially("Wall\n")
    await ann.press("Edit: Wall")
    chosen = {
        "Cover": ("wall.jpg", photo()),
        "Paper": ("<b>plan.svg", b"<svg/>"),
        "Extras": ("a.txt", b"more"),
    }
    for label, (name, data) in chosen.items():
        file = {"name": name, "mimeType": "image/png", "buffer": data}
        await ann.dialog.get_by_label(label, exact=True).set_input_files(file)
        shown = name.replace("wall.jpg", "image.jpeg")  # The board hides its authors.
        await expect(ann.dialog.get_by_label(f"Download {shown}")).to_be_visible()
    await ann.press("Save")
    await expect(ann.card("Wall").locator("img")).to_be_visible()
    await ann.saved()
    id = next(url for url in ann.requests if "/files/" in url).rpartition("/")[2]

    assert await cy.page.evaluate(DOWNLOAD, [link, {"id": id}]) == "unknown_file"

    async with boards.open(info.id, Identity("bo", "owner")) as bo:
        await bo.set_phase("work")
        await bo.synced()
        [card] = bo.view().entities.values()
        assert card.values["cover"].id == id
        assert PLACE not in await bo.download(card.values["cover"])
        # The photo was taken on its side, at 64 by 48 pixels.
        await expect(cy.card("Wall").locator("img")).to_have_js_property("naturalWidth", 48)
        assert await cy.download("Download <b>plan.svg") == "<svg/>"
        assert await cy.download("Download a.txt") == "more"
        svg = [link, asdict(card.values["paper"])]
        assert await cy.page.evaluate(DOWNLOAD, svg) == "application/octet-stream"
        assert await cy.barriers() == []

        bo.do(ops.Write(card.id, {"cover": None}))
        await expect(cy.card("Wall").locator("img")).to_have_count(0)


async def test_a_label_beside_an_image_is_not_stretched_to_its_height(browser, boards):
    info = await boards.create_board("Album", schema=ALBUM, columns=[("all", "All")])
    async with boards.open(info.id, Identity("bo", "owner")) as bo:
        await bo.set_phase("work")
        files = {"cover": await bo.upload(photo()), "paper": await bo.upload(b"", name="a.txt")}
        bo.do(ops.Create("card", {"title": "Wall", "place": bo.place("all"), **files}))
    ann = await Visitor.join(browser, boards.link(info, "participant"), "Ann")
    await expect(ann.card("Wall").locator("img")).to_have_js_property("naturalWidth", 48)

    image = await ann.card("Wall").locator("button:has(img)").bounding_box()
    label = await ann.card("Wall").get_by_label("Download a.txt").bounding_box()

    assert label["y"] == image["y"]
    assert label["height"] < image["height"]


async def test_an_upload_says_where_its_name_belongs(browser, boards):
    info = await boards.create_board("Album", schema=ALBUM)
    tab = await (await browser.new_context()).new_page()
    await tab.goto(f"{boards.url}/static/dotboard.js")

    message, name = await tab.evaluate(
        """async (link) => {
            const board = await (await import("./dotboard.js")).connect(link);
            const upload = (options) => board.upload(new Blob(["day"]), options);
            const error = await upload("plan.csv").catch((error) => error);
            return [error.message, (await upload({ name: "plan.csv" })).name];
        }""",
        boards.link(info, "participant"),
    )

    assert "upload(data, { name })" in message
    assert name == "plan.csv"
