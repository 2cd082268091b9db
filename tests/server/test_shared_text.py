"""A text that merges by characters, through a whole server."""

from uuid import uuid4

from dotboard.crdt import ops
from dotboard.exchange import export_board, read_board
from dotboard.server import BoardServer, Identity
from tests.crdt.notebook import NOTEBOOK


async def typed(boards):
    """Ann has typed "secret plan", and Bob has put his own characters among hers."""
    id = (await boards.create_board("Notes", schema=NOTEBOOK, columns=["todo"])).id
    async with boards.open(id, Identity("ann")) as ann, boards.open(id, Identity("bob")) as bob:
        page = bob.do(ops.Create("page", {})).id
        await bob.synced()
        await ann.synced()
        ann.do(ops.Splice(page, "body", 0, 0, "secret plan"))
        caret = ann.anchor(page, "body", 6)
        await ann.synced()
        await bob.synced()
        bob.do(ops.Splice(page, "body", 6, 1, "2"))
        bob.do(ops.Splice(page, "body", 0, 0, "1"))
        await bob.synced()
        assert bob.locate(caret) == 7
    return id, page


async def splices(boards):
    changes = [change.params async for change in boards.feed(uuid4().hex, follow=False)]
    return [(p.start, p.remove, p.insert) for p in changes if isinstance(p, ops.Splice)]


async def test_an_erased_users_characters_go_and_the_others_stay_in_order(tmp_path):
    async with BoardServer(f"sqlite:///{tmp_path}/boards.db") as boards:
        id, page = await typed(boards)
        assert await splices(boards) == [
            (None, 0, "secret plan"),
            (None, 1, "2"),
            (None, 0, "1"),
        ]

        await boards.erase_user("ann")

        assert await splices(boards) == [(None, 0, ""), (None, 1, "2"), (None, 0, "1")]
        async with boards.open(id, Identity("bob")) as bob:
            assert bob.view().entities[page].values["body"] == "12"
            assert [revision.value for revision in await bob.history(page, "body")] == ["", "12"]
            assert await bob.search("secret") == []
    assert not any(b"secret plan" in path.read_bytes() for path in tmp_path.iterdir())


async def test_search_and_history_see_the_text_after_its_past_is_forgotten(tmp_path):
    async with BoardServer(f"sqlite:///{tmp_path}/boards.db") as boards:
        id, page = await typed(boards)

        await boards.forget_history(id)

        async with boards.open(id, Identity("bob")) as bob:
            bob.do(ops.Splice(page, "body", 8, 0, " rollout "))
            [revision] = await bob.history(page, "body")
            [hit] = await bob.search("rollout")
            assert revision.value == "1secret2 rollout plan"
            assert (hit.id, hit.field) == (page, "body")


async def test_a_text_survives_an_export_and_an_import(tmp_path):
    async with BoardServer(f"sqlite:///{tmp_path}/boards.db") as boards:
        id, page = await typed(boards)
        async with boards.open(id, Identity("bob")) as bob:
            file = export_board(bob.view(), bob.settings, "json")

        copy = await boards.create_board("Copy", content=read_board(file.encode()))

        async with boards.open(copy.id, Identity("bob")) as bob:
            bob.do(ops.Splice(page, "body", 1, 0, " "))
            await bob.synced()
            assert bob.view().entities[page].values["body"] == "1 secret2plan"
