from dotboard.crdt import ops
from dotboard.schema import Field, Integer, Kind, Ref, Schema, Text
from dotboard.search import grouping
from dotboard.server import Identity


def write(board, *texts):
    return tuple(board.do(ops.CreateSticker(text, board.place("stop"))).id for text in texts)


async def members(board):
    return [suggestion.members for suggestion in await board.suggest_groups()]


async def test_a_participant_accepts_a_suggestion_in_one_step(boards, retro, owner):
    slow, lunch, broke = write(owner, "Deploys are slow", "Nice lunch", "The deploy broke")
    await owner.set_phase("group")

    async with boards.open(retro.id, Identity("ann")) as ann:
        [suggestion] = await ann.suggest_groups()
        group = ann.do(suggestion.operation).id

        assert await ann.suggest_groups() == ann.rejections == []
        view = ann.view()
        assert [item.id for item in view.columns["stop"]] == [group, lunch]
        assert view.groups[group].title == suggestion.title == "Deploys"
        assert view.stickers[slow].group == view.stickers[broke].group == group
        ann.undo()
        assert await members(ann) == [(slow, broke)]


async def test_neither_private_nor_trashed_stickers_are_seen(owner):
    first, second, trashed = write(owner, "Deploys lag", "Deploys fail", "Deploys hang")
    owner.do(ops.Delete(trashed))
    assert await members(owner) == []

    await owner.set_phase("group")

    assert list(map(set, await members(owner))) == [{first, second}]


async def test_only_the_newest_items_of_a_large_board_are_read(owner, monkeypatch):
    monkeypatch.setattr(grouping, "MAX_ITEMS", 3)
    await owner.set_phase("group")
    ids = write(owner, *["Deploys lag"] * 5)

    assert await members(owner) == [ids[2:]]


async def test_any_kind_with_a_holder_that_can_be_made_gets_suggestions(boards):
    def inside(*kinds):
        fields = {"says": Field(Text(99)), "in": Field(Ref(*kinds), default=None)}
        return Kind(fields, inside="in")

    kinds = {
        "budget": Kind({"euros": Field(Integer(0, 9))}),
        "theme": Kind({"name": Field(Text(4))}),
        "idea": inside("budget", "theme"),
        "cost": inside("budget"),
    }
    info = await boards.create_board("Ideas", schema=Schema("ideas", kinds=kinds))
    async with boards.open(info.id, Identity("ann")) as board:
        ids = [board.do(ops.Create(kind, {"says": "Deploys"})).id for kind in ["idea", "cost"] * 2]

        [suggestion] = await board.suggest_groups()
        theme = board.do(suggestion.operation).id
        await board.synced()

        made = board.view().entities[theme]
        assert (made.kind, made.values) == ("theme", {"name": "Depl"})
        assert [member.id for member in made.members] == ids[::2]
