"""What a user may no longer read leaves their outbox file, down to its bytes."""

import pytest

from dotboard.client import connect
from dotboard.crdt import ops
from tests.sync.policy.test_reading import PLANS, SECRET


@pytest.mark.parametrize("is_away", [False, True])
async def test_a_lost_card_leaves_the_view_and_the_file(site, outbox, is_away):
    info = await site.boards.create_board("Plans", id="plans", schema=PLANS, columns=["stop"])

    def join(role, **options):
        return connect(f"{site.base}/boards/plans", token=info.invites[role], **options)

    async def make_secret(olga):
        olga.do(ops.Write(card, {"secret": True}))
        await olga.synced()

    async with join("owner") as olga, join("participant", outbox=outbox) as ann:
        card = olga.do(ops.Create("card", {"title": SECRET, "place": olga.place("stop")})).id
        olga.do(ops.Splice(card, "notes", 0, 0, f"{SECRET}. " * 50))
        for _ in range(40):  # The file must have pages that it no longer uses.
            olga.do(ops.Create("step", {"text": f"{SECRET}. " * 5, "place": olga.place(card)}))
        await olga.synced()
        await ann.synced()
        if not is_away:
            await make_secret(olga)
            await ann.synced()
    assert (SECRET.encode() in outbox.read_bytes()) == is_away
    if not is_away:
        return

    await site.down()
    async with join("participant", outbox=outbox) as ann:
        ann.do(ops.Write(card, {"title": "My title"}))
        ann.do(ops.Splice(card, "notes", 0, 0, "My notes"))
    await site.up()
    async with join("owner") as olga:
        await make_secret(olga)
    async with join("participant", outbox=outbox) as ann:
        await ann.synced()

        title, notes = ann.rejections
        assert (ann.view().entities, ann.view().deleted) == ({}, {})
        assert (title.params.values, notes.params.insert) == ({"title": "My title"}, "My notes")
    assert SECRET.encode() not in outbox.read_bytes()
