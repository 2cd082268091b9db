"""Release 0.1's Python and JavaScript clients work with today's server, beside today's client.

To show that a new feature leaves them working, take the `pair` fixture, use the feature through
`new`, let `old` go on working, and call `agreed`.
"""

from contextlib import asynccontextmanager
from importlib.resources import files

import pytest

from dotboard.client import Disconnected, connect
from dotboard.crdt import ops
from dotboard.server import BoardServer
from tests.browser.cable import cable_to
from tests.live import serving, until
from tests.release.old_clients import OldError, agreed, install, old_client, sync


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return install(tmp_path_factory.mktemp("release"))


class Site:
    """Today's server. Old clients reach it through a cable, which a test can unplug."""

    def __init__(self, release, language, folder):
        self._release, self._language, self._folder = release, language, folder
        self.boards = BoardServer(f"sqlite:///{folder}/boards.db")

    async def create(self, mode):
        self.invites = (await self.boards.create_board("Sprint 12", id="b", mode=mode)).invites

    def old(self, role, release=None):
        link = f"{self.cable.url}/boards/b#{self.invites[role]}"
        release = release or self._release
        return old_client(release, self._language, link, "Olga", self._folder / role)

    def new(self, role):
        return connect(f"{self.url}/boards/b", token=self.invites[role], name="Nina")

    @asynccontextmanager
    async def pair(self, mode, old, new):
        await self.create(mode)
        async with self.old(old) as olga, self.new(new) as nina:
            yield olga, nina


@pytest.fixture(params=["python", "javascript"])
async def site(request, release, tmp_path):
    site = Site(release, request.param, tmp_path)
    async with serving(site.boards) as site.url, cable_to(site.url) as site.cable:
        yield site


@pytest.fixture
async def pair(site):
    """An old participant and today's owner, on an open board."""
    async with site.pair("open", old="participant", new="owner") as pair:
        yield pair


def texts(view):
    return sorted(sticker.text for sticker in view.stickers.values())


async def old_writes(old, text):
    return await old.do("CreateSticker", text, await old.place("stop"))


def new_writes(new, text):
    return new.do(ops.CreateSticker(text, new.place("stop"))).id


async def refusal_of(old, *operation):
    dot = await old.do(*operation)
    await old.synced()
    [rejection] = await old.rejections()
    assert rejection["id"] == dot
    await old.dismiss(dot)
    return rejection


async def test_an_old_participant_takes_part_in_a_whole_retro(site):
    async with site.pair("retro", old="participant", new="facilitator") as (old, new):
        await new.configure(vote_limit=2)
        slow, pairing = await old_writes(old, "Deploys are slow"), new_writes(new, "Pair more")
        await old.do("EditText", slow, "Релизы идут долго 🐢")
        await sync(old, new)
        assert list((await old.view())["stickers"]) == [slow]
        assert texts(new.view()) == ["Pair more"]
        assert await old.search("pair") == []

        await new.set_phase("group")
        assert texts(await agreed(old, new)) == ["Pair more", "Релизы идут долго 🐢"]
        assert [hit["id"] for hit in await old.search("pair")] == [pairing]
        assert [r.value for r in await new.history(slow, "text")] == ["Релизы идут долго 🐢"]
        assert (await refusal_of(old, "EditText", pairing, "Mine now"))["reason"] == "forbidden"
        with pytest.raises(OldError, match="Refused: forbidden"):
            await old.set_phase("vote")
        group = await old.do("CreateGroup", "Pipeline", await old.place("start"))
        await old.do("SetGroup", slow, group)
        await agreed(old, new)

        await new.set_phase("vote")
        new.do(ops.Vote(pairing))
        await old.do("Unvote", await old.do("Vote", slow))
        await old.do("Vote", group)
        await old.do("Vote", group)
        assert (await refusal_of(old, "Vote", group))["reason"] == "vote_limit"
        await agreed(old, new)
        assert (await old.votes_left(), new.votes_left) == (0, 1)

        await new.set_phase("discuss")
        view = await agreed(old, new)
        assert [(item.id, item.votes) for item in view.ranked()] == [(group, 2), (pairing, 1)]
        late = await refusal_of(old, "CreateSticker", "Too late", await old.place("stop"))
        assert (late["reason"], late["params"]["text"]) == ("wrong_phase", "Too late")

        await new.set_phase("actions")
        action = await old.do("CreateAction", "Cache the build", "Olga")
        assert (await agreed(old, new)).actions[action].assignee == "Olga"


async def test_an_old_owner_gives_every_command(site):
    async with site.pair("retro", old="owner", new="participant") as (old, new):
        sticker = new_writes(new, "Pair more")
        await new.synced()
        await old.configure(title="Sprint 13", show_authors=True)
        await old.start_timer(60)
        await old.set_phase("group")
        await agreed(old, new)
        assert (new.settings.title, await old.author(sticker)) == ("Sprint 13", "Nina")

        await old.set_phase("vote")
        await old.start_timer(60)
        new.do(ops.Vote(sticker))
        await new.synced()
        assert (len(new.view().votes), new.timer_ends_ms is None) == (1, False)
        await old.stop_timer()
        await old.reset_votes()
        await old.grant(new.user, "facilitator")
        assert not (await agreed(old, new)).votes
        assert (new.timer_ends_ms, new.role) == (None, "facilitator")

        site.invites = {"viewer": await old.invite("viewer", renew=True)}
        async with site.new("viewer") as viewer:
            assert (viewer.role, texts(viewer.view())) == ("viewer", ["Pair more"])
        await old.revoke_invites("viewer")
        with pytest.raises(Disconnected, match="unauthorized"):
            await site.new("viewer").__aenter__()

        await old.revoke(new.user)
        with pytest.raises(Disconnected, match="revoked"):
            await new.synced()
        await old.delete()
        with pytest.raises(OldError, match="Disconnected: board_deleted"):
            await old.synced()


@pytest.mark.parametrize("writer", ["old", "new"])
async def test_every_operation_of_one_client_shows_on_the_other(pair, writer):
    old, new = pair

    async def do(name, *args):
        dot = await old.do(name, *args) if writer == "old" else new.do(getattr(ops, name)(*args)).id
        await agreed(old, new)
        return dot

    await new.configure(fields=["x.size"])
    sticker = await do("CreateSticker", "Deploys", ("stop", "V"), "blue")
    group = await do("CreateGroup", "Pipeline", ("stop", "k"))
    action = await do("CreateAction", "Cache the build")
    await do("EditText", sticker, "Deploys are slow")
    await do("SetColor", sticker, "pink")
    await do("SetField", sticker, "x.size", (3, True))
    await do("SetGroup", sticker, group)
    await do("RenameGroup", group, "Releases")
    await do("Move", group, ("start", "V"))
    await do("Assign", action, "Olga")
    await do("SetDone", action, True)
    await do("Delete", action)
    assert list(new.view().trash) == [action]
    await do("Restore", action)
    await do("Vote", sticker)
    await do("Unvote", await do("Vote", group))

    view = new.view()
    [made] = view.groups[group].stickers
    assert (made.text, made.color, made.column) == ("Deploys are slow", "pink", "start")
    assert dict(made.fields) == {"x.size": (3, True)}
    assert (view.groups[group].title, list(view.votes.values())) == ("Releases", [sticker])
    assert (view.actions[action].assignee, view.actions[action].done) == ("Olga", True)


async def test_an_old_client_undoes_searches_reads_history_and_sees_who_is_here(pair):
    old, new = pair
    sticker = await old_writes(old, "Deploys are slow")
    await old.do("EditText", sticker, "Reviews wait")
    await old.undo()
    assert texts(await agreed(old, new)) == ["Deploys are slow"]
    await old.redo()
    assert texts(await agreed(old, new)) == ["Reviews wait"]
    new.do(ops.EditText(sticker, "Reviews wait for days"))
    await agreed(old, new)

    [hit] = await old.search("days", limit=3)
    assert (hit["id"], hit["text"]) == (sticker, "Reviews wait for days")
    first, *_, last = history = await old.history(sticker, "text")
    assert (len(history), last["value"], last["author"]) == (5, "Reviews wait for days", "Nina")
    assert (await old.view_at(first["seq"]))["stickers"][sticker]["text"] == "Deploys are slow"

    await old.set_editing(sticker)
    new.set_editing(sticker)
    await until(lambda: [person.editing for person in new.people] == [(sticker,)] * 2)
    await old.until("people", lambda people: [p["editing"] for p in people] == [[sticker]] * 2)


async def test_an_old_clients_outbox_outlives_an_outage_and_a_restart(site):
    await site.create("open")
    async with site.new("owner") as new:
        async with site.old("participant") as old:
            sticker, user = await old_writes(old, "Before"), await old.user()
            await agreed(old, new)
            site.cable.unplug()
            await old.until("connected", lambda connected: not connected)
            await old.do("EditText", sticker, "Olga's wording")
            await old_writes(old, "Offline")
        new.do(ops.EditText(sticker, "Nina's wording"))
        new_writes(new, "Meanwhile")
        await new.synced()

        async with site.old("participant") as old:
            assert (await old.connected(), await old.pending()) == (False, 2)
            site.cable.plug()
            view = await agreed(old, new)

            assert sorted(view.stickers[sticker].variants) == ["Nina's wording", "Olga's wording"]
            assert {"Offline", "Meanwhile"} < set(texts(view))
            assert (len(view.stickers), await old.user()) == (3, user)
            await old.do("EditText", sticker, "Agreed")
            assert (await agreed(old, new)).stickers[sticker].variants == ("Agreed",)


async def test_an_old_client_works_on_a_retro_that_has_comments_and_reactions(site):
    async with site.pair("retro", old="participant", new="facilitator") as (old, new):
        await new.set_phase("group")
        sticker = await old_writes(old, "Deploys are slow")
        await agreed(old, new)
        comment = new.do(ops.Create("comment", {"on": sticker, "text": "Since May"})).id
        new.do(ops.Create("reaction", {"on": comment, "emoji": "🐢"}))
        action = new.do(ops.Create("action", {"text": "Cache it", "about": sticker})).id
        await new.set_phase("discuss")
        await agreed(old, new)

        await old.do("EditText", action, "Cache the build")
        await agreed(old, new)

        assert [hit["id"] for hit in await old.search("May")] == []
        assert [entity.id for entity in new.view().referring(sticker)] == [comment, action]
        assert (await old.view())["actions"][action]["text"] == "Cache the build"


@pytest.mark.parametrize("site", ["javascript"], indirect=True)
async def test_an_old_program_on_todays_javascript_keeps_its_storage_and_gains_all(site, tmp_path):
    today = tmp_path / "today"
    (today / "dotboard/server").mkdir(parents=True)
    (today / "dotboard/server/static").symlink_to(files("dotboard.web") / "static")
    await site.create("open")
    async with site.new("owner") as new:
        sticker = new_writes(new, "Before")
        comment = new.do(ops.Create("comment", {"on": sticker, "text": "Since May"})).id
        async with site.old("participant") as old:
            await agreed(old, new)
            site.cable.unplug()
            await old.until("connected", lambda connected: not connected)
            await old.do("EditText", sticker, "Offline")

        async with site.old("participant", release=today) as upgraded:
            offline = (await upgraded.view())["entities"]
            assert [entity["values"]["text"] for entity in offline.values()] == ["Offline"]
            site.cable.plug()

            assert texts(await agreed(upgraded, new)) == ["Offline"]
            assert set((await upgraded.view())["entities"]) == {sticker, comment}
