"""`GET /boards/ID/entities`, and one entity."""

from dataclasses import replace

import pytest

from dotboard.crdt import ops
from dotboard.schema import Field, Kind, Place, Schema, Text
from dotboard.server import Identity
from tests.server.http.scene import scene_of
from tests.server.http.test_operations import why
from tests.sync.policy.test_reading import SECRET


async def pages(scene, **query):
    """The ids on each page."""
    found = []
    while True:
        page = await scene.get("entities", **query)
        found.append([entity["id"] for entity in page["entities"]])
        if page["next"] is None:
            return found
        query["after"] = page["next"]


async def etag(scene, path):
    return (await scene.http.get(path)).raise_for_status().headers["ETag"]


async def retitle(scene, id, tag):
    body = {"ops": [{"op": "Write", "id": id, "values": {"title": "Mine"}}]}
    return await scene.http.post("ops", json=body, headers={"If-Match": tag})


async def test_an_entity_has_its_values_and_where_it_stands(kanban):
    card = await kanban.card("Ship it")
    await kanban.does(ops.Splice(card, "description", 0, 0, "Soon"))
    await kanban.does(ops.Vote(card))
    await retitle(kanban, card, await etag(kanban, f"entities/{card}"))

    found = await kanban.get(f"entities/{card}")

    assert found["values"].items() >= {"title": "Mine", "description": "Soon"}.items()
    assert found["values"]["place"][0] == "todo"
    assert found | {"values": None} == {
        "id": card,
        "kind": "card",
        "values": None,
        "concurrent": {"title": ["Ship it"]},
        "parent": None,
        "column": "todo",
        "votes": 1,
        "deleted": False,
    }
    assert await kanban.get("entities") == {"entities": [found], "next": None}


async def test_pages_are_full_and_no_cursor_names_what_the_caller_may_not_read(plans):
    cards = [await plans.card(f"Card {n}", secret=n % 2 == 1) for n in range(10)]
    a, b, c, d, e = sorted(cards[::2])

    assert await pages(plans, limit=2) == [[a, b], [c, d], [e]]
    assert await pages(plans, limit=5) == [[a, b, c, d, e]]


async def test_a_page_of_long_texts_ends_early(kanban, monkeypatch):
    monkeypatch.setattr("dotboard.server.http.entities.MAX_HISTORY_LEN", 600)
    a, b, c = sorted([await kanban.card("x" * 200) for _ in range(3)])

    assert await pages(kanban) == [[a, b], [c]]


async def test_entities_are_chosen_by_kind_and_by_parent(plans):
    card, done = await plans.card("Ship it"), await plans.card("Plan it", "done")
    step = await plans.does(ops.Create("step", {"text": "Test", "place": plans.olga.place(card)}))

    assert await pages(plans, kind="step") == await pages(plans, parent=card) == [[step]]
    assert await pages(plans, parent="todo") == [[card]]
    assert await pages(plans, parent="done", kind="card") == [[done]]
    assert await pages(plans, parent="done", kind="step") == [[]]


async def test_the_trash_is_not_listed_but_can_be_asked_for(plans):
    card, kept = await plans.card("Ship it"), await plans.card("Plan it")
    remark = await plans.does(ops.Create("remark", {"on": card}))
    await plans.does(ops.Delete(card))

    assert await pages(plans, limit=1) == [[kept]]
    assert [(await plans.get(f"entities/{id}"))["deleted"] for id in (card, remark)] == [True] * 2


async def test_an_unreadable_entity_is_answered_like_one_that_does_not_exist(plans):
    card = await plans.card(SECRET, secret=True)
    await plans.does(ops.Create("step", {"text": SECRET, "place": plans.olga.place(card)}))

    real, missing = [await plans.http.get(f"entities/{id}") for id in (card, "nobody:1")]

    assert why(real) == (404, "unknown_target")
    assert real.text.replace(card, "nobody:1") == missing.text
    assert await pages(plans, parent=card) == await pages(plans) == [[]]


async def test_a_retro_keeps_private_stickers_and_sealed_votes_from_others():
    async with scene_of(mode="retro") as retro:
        olga = retro.olga
        a, b = [await retro.does(ops.CreateSticker(t, olga.place("todo"))) for t in "ab"]
        assert await pages(retro, limit=1) == [[]]
        own = await retro.http.get("entities", headers={"Dotboard-Token": "olga"})
        assert len(own.json()["entities"]) == 2

        await olga.set_phase("group")
        revealed_seq = olga.seq
        assert (await etag(retro, f"entities/{a}")).startswith(f'"{revealed_seq}-')
        group = await retro.does(ops.CreateGroup("G", olga.place("todo")))
        for sticker in (a, b):
            await retro.does(ops.SetGroup(sticker, group))
        await olga.set_phase("vote")
        before = await etag(retro, "entities")
        for target in (a, b, group):
            await retro.does(ops.Vote(target))
        assert await etag(retro, "entities") == before

        await olga.set_phase("discuss")
        await retro.does(ops.Delete(b))
        found = (await retro.get("entities"))["entities"]
        assert {one["id"]: (one["votes"], one["parent"]) for one in found} == {
            a: (1, group),
            group: (olga.view().entities[group].votes, None),
        }
        assert (await retro.get(f"entities/{group}"))["votes"] == 2


@pytest.mark.parametrize("path", ["entities", "entities/{}"])
async def test_an_etag_holds_until_the_answer_changes(plans, path):
    card = await plans.card("Ship it")
    tag = await etag(plans, path := path.format(card))

    async def status(held):
        return (await plans.http.get(path, headers={"If-None-Match": held})).status_code

    await plans.card(SECRET, secret=True)
    assert [await status(held) for held in (tag, f'"1", W/{tag}', "*", '"1"')] == [304] * 3 + [200]

    await plans.does(ops.Vote(card))
    assert await status(tag) == 200


@pytest.mark.parametrize("path", ["entities", "entities/{}"])
async def test_an_etag_serves_as_if_match(kanban, path):
    card = await kanban.card("Ship it")
    stale = await etag(kanban, path := path.format(card))
    await kanban.does(ops.Write(card, {"title": "Ship it now"}))

    assert why(await retitle(kanban, card, stale)) == (412, "changed")
    assert (await retitle(kanban, card, f"W/{await etag(kanban, path)}")).status_code == 200


async def test_the_etag_of_a_gained_entity_does_not_tell_when_it_was_written(plans):
    card = await plans.card("Ship it", secret=True)
    step = await plans.does(ops.Create("step", {"text": "Test", "place": plans.olga.place(card)}))
    await plans.does(ops.Add(card, "members", "ann"))

    assert (await etag(plans, f"entities/{step}")).startswith(f'"{plans.olga.seq}-')


@pytest.mark.parametrize("rewrite", ["erase", "forget"])
async def test_an_etag_serves_as_if_match_after_the_log_is_rewritten(kanban, rewrite):
    card = await kanban.card("Ship it")
    async with kanban.boards.open("b", Identity("eve")) as eve:
        eve.do(ops.Write(card, {"title": "Eve was here"}))
    await (
        kanban.boards.erase_user("eve") if rewrite == "erase" else kanban.boards.forget_history("b")
    )

    response = await kanban.http.get(f"entities/{card}")

    assert ("Eve" in response.text) == (rewrite == "forget")
    assert (await retitle(kanban, card, response.headers["ETag"])).status_code == 200


async def test_after_a_rename_a_poller_reloads_and_only_the_new_etag_serves_as_if_match():
    title, place = Field(Text(100)), Field(Place())
    old = Schema("cards", {"card": Kind({"name": title, "place": place})})
    new = Schema("cards", {"card": Kind({"title": replace(title, was="name"), "place": place})})
    async with scene_of(schema=old) as scene:
        values = {"name": "Ship it", "place": scene.olga.place("todo")}
        card = await scene.does(ops.Create("card", values))
        seq, stale = scene.olga.seq, await etag(scene, "entities")

        await scene.boards.upgrade("b", new)

        assert (await scene.get("changes", after=seq))["reload"]
        [found] = (await scene.get("entities", parent="todo"))["entities"]
        assert found["values"]["title"] == "Ship it"
        assert why(await retitle(scene, card, stale)) == (412, "changed")
        assert (await retitle(scene, card, await etag(scene, "entities"))).status_code == 200
