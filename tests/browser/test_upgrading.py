"""A browser's work survives upgrades of the board's type, and is translated as Python's is."""

import json
from datetime import date

import pytest

from dotboard.crdt import ops
from dotboard.server import Identity
from dotboard.sync.client.translating import translated
from tests.browser.node import program, run
from tests.browser.recording import plain
from tests.crdt.translations import vectors
from tests.sync.versions import DROP, UPGRADES, V1, notes

OPEN = """async (link) => {
    const { connect, ops } = await import("./dotboard.js");
    Object.assign(window, { ops, board: await connect(link) });
}"""
WORK = """(card) => {
    board.transaction(() => {
      board.do(ops.Write(card, { cover: "A red sky" }));
      board.do(ops.Write(card, { title: "Ship", due: "2027-03-01" }));
      board.do(ops.Increment(card, "likes", 2));
      board.do(ops.Create("memo", { text: "Ask Bob", on: card }));
    });
    board.do(ops.Write(card, { priority: "high", cover: "A blue sky" }));
    board.do(ops.Add(card, "tags", "bug"));
    for (const field of ["notes", "scratch"]) {
      [..."Call"].forEach((letter, at) => board.do(ops.Splice(card, field, at, 0, letter)));
    }
    return board.do(ops.Create("card", { title: "New", place: board.place("stop") })).id;
}"""
GIVEN_BACK = """board.synced().then(() => board.rejections.map(
    ({ reason, params }) => [reason, params.insert ?? params.values.cover ?? params.values.text]
))"""
DRAFTS = """() => {
    const { id } = board.do(ops.Create("note", { text: "First" }));
    board.do(ops.Write(id, { cover: "Sky" }));
    return id;
}"""
WITHOUT_COVERS = """() => {
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (frame) {
      send.call(this, JSON.stringify(JSON.parse(frame).filter(({ delta }) => !delta?.[1].cover)));
    };
}"""
VECTORS = """
    import { readFileSync } from "node:fs";
    import { Translation } from "./packages/web/static/client/crdt/translation.js";
    import { readSchema } from "./packages/web/static/client/retro/layer.js";
    import { translated } from "./packages/web/static/client/sync/translating.js";

    const found = JSON.parse(readFileSync(process.env.CASES)).map((given) => {
      const translation = Translation.between(given.version, given.known, given.today);
      const [schema, kindOf] = [readSchema(given.schema), (id) => given.state[0][id]?.[0]];
      const each = (delta, at) =>
        Object.values(translated(delta, translation, schema, kindOf, new Set(), at % 2 === 1));
      return [translation.state(given.state), given.deltas.map(each)];
    });
    console.log(JSON.stringify(found));
"""


@pytest.mark.asyncio(loop_scope="module")
@pytest.mark.parametrize("reloads", [False, True])
async def test_a_tab_that_missed_three_upgrades_loses_nothing(browser, boards, cable, reloads):
    info = await boards.create_board("Tasks", schema=V1, columns=[("stop", "Stop")])
    page, link = (
        await (await browser.new_context()).new_page(),
        boards.link(info, "owner", cable.url),
    )

    async def load():
        await page.goto(f"{cable.url}/static/dotboard.js")
        await page.evaluate(OPEN, link)

    async with boards.open(info.id, Identity("bo")) as bo:
        card = bo.do(ops.Create("card", {"title": "Ship it", "place": bo.place("stop")})).id
        await bo.synced()
        await load()
        cable.unplug()
        await page.wait_for_function("() => !board.connected")
        new = await page.evaluate(WORK, card)
        for schema in UPGRADES:
            await boards.upgrade(info.id, schema, drop=DROP)
        if reloads:
            await load()
        cable.plug()

        texts = [["dropped", text] for text in ("A blue sky", "A red sky", "Ask Bob", "Call")]
        assert sorted(await page.evaluate(GIVEN_BACK)) == texts
        await load()
        assert sorted(await page.evaluate(GIVEN_BACK)) == texts
        await bo.synced()
        values = {id: entity.values for id, entity in bo.view().entities.items()}

    wanted = {"name": "Ship", "due_on": date(2027, 3, 1), "priority": 3, "body": "Call", "stars": 2}
    assert (wanted | {"labels": ("defect",), "due": "new"}).items() <= values[card].items()
    assert (values[new]["name"], values[new]["priority"]) == ("New", 2)


@pytest.mark.asyncio(loop_scope="module")
async def test_a_note_waits_for_no_draft_that_an_upgrade_has_dropped(browser, boards, cable):
    info = await boards.create_board("Notes", schema=notes())
    page = await (await browser.new_context()).new_page()
    await page.goto(f"{cable.url}/static/dotboard.js")
    await page.evaluate(OPEN, boards.link(info, "participant", cable.url))
    async with boards.open(info.id, Identity("bo", "owner")) as bo:
        cable.unplug()
        await page.wait_for_function("() => !board.connected")
        note = await page.evaluate(DRAFTS)
        await bo.set_phase("read")
        # Of the two drafts, only the first gets through before the upgrade.
        await page.evaluate(WITHOUT_COVERS)
        cable.plug()
        await page.wait_for_function("() => board.pending === 1")
        await boards.upgrade(info.id, notes(cover=None), drop=["note.cover"])

        await page.wait_for_function("() => board.rejections.length")
        assert await page.evaluate(GIVEN_BACK) == [["dropped", "Sky"]]
        await bo.synced()
        assert bo.view().entities[note].values == {"text": "First"}


def test_javascript_translates_as_python_does(tmp_path):
    node, path, cases, due = program("node"), tmp_path / "cases.json", [], []
    for vector in vectors():
        translation, state = vector.translation, vector.state
        cases.append(vector._asdict() | {"schema": vector.schema.data})
        kind_of = {id: birth[0] for id, birth in state.entities.items()}.get
        each = [
            translated(one, translation, vector.schema, kind_of, (), at % 2 == 1)
            for at, one in enumerate(vector.deltas)
        ]
        due.append([translation.state(state), each])
    path.write_text(json.dumps(plain(cases)))

    found = json.loads(run(node, "--input-type=module", "--eval", VECTORS, CASES=str(path)))

    for number, result in enumerate(found):
        assert json.dumps(result, sort_keys=True) == json.dumps(plain(due[number]), sort_keys=True)
    assert len(found) == len(due)
