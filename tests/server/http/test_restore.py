"""`POST /boards/ID/restore`, and the board as it was."""

from datetime import UTC, datetime

import pytest

from dotboard.crdt import ops
from tests.server.http.test_operations import why


async def restore(scene, user="olga", key=None, **body):
    headers = {"Dotboard-Token": user} | ({"Idempotency-Key": key} if key else {})
    return await scene.http.post("restore", json=body, headers=headers)


async def titles(scene):
    return sorted(one["values"]["title"] for one in (await scene.get("entities"))["entities"])


async def test_a_restore_shows_in_the_changes_and_a_retry_does_not_undo_later_work(kanban):
    card = await kanban.card("Ship it")
    at = kanban.olga.seq
    await kanban.does(ops.Write(card, {"title": "Drop it"}))

    assert (await restore(kanban, key="k", at=at)).status_code == 204

    _, back = (await kanban.get("changes", after=at))["changes"]
    assert (back["before"], back["after"]) == ({"title": "Drop it"}, {"title": "Ship it"})
    await kanban.card("Later")
    assert (await restore(kanban, key="k", at=at)).status_code == 204
    assert why(await restore(kanban, key="k", at=1)) == (409, "key_reused")
    assert await titles(kanban) == ["Later", "Ship it"]


async def test_a_time_stands_for_the_log_as_it_was_then(kanban, monkeypatch):
    await kanban.card("Early")
    seq, at = kanban.olga.seq, "2999-01-01T01:00:00+01:00"
    later_ms = int(datetime(2999, 1, 1, 0, 0, 1, tzinfo=UTC).timestamp()) * 1000
    monkeypatch.setattr("dotboard.server.driver.now_ms", lambda: later_ms)
    await kanban.card("Late")

    then = await kanban.http.get("view", params={"at": at})
    await restore(kanban, at=at)

    assert (then.headers["Dotboard-Seq"], "Late" in then.text) == (str(seq), False)
    assert await titles(kanban) == ["Early"]


@pytest.mark.parametrize(
    ("asked", "status", "cause"),
    [
        ({"user": "ann", "at": 1}, 403, "owner"),
        ({"at": 99}, 400, "log ends at"),
        ({"at": "yesterday"}, 400, "it must be a sequence number, or a time"),
        ({"at": True}, 400, "it must be a sequence number, or a time"),
        ({"at": 1, "dry_run": True}, 400, "dry_run"),
    ],
)
async def test_a_bad_restore_changes_nothing(kanban, asked, status, cause):
    await kanban.card("Ship it")

    response = await restore(kanban, **asked)

    assert response.status_code == status
    assert cause in response.json()["message"]
    assert await titles(kanban) == ["Ship it"]
