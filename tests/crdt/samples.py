"""A small board, and params of every operation that are valid on it."""

import itertools

from dotboard.crdt import Replica, ops

STICKER, GROUP, ACTION, OTHER, VOTE = "ann:1", "ann:2", "ann:3", "ann:4", "ann:5"

OPENING = [
    ops.CreateSticker("Deploys are slow", ("stop", "V")),
    ops.CreateGroup("Tooling", ("start", "V")),
    ops.CreateAction("Cache the build"),
    ops.CreateSticker("Reviews wait", ("stop", "W")),
    ops.Vote(STICKER),
    ops.SetGroup(OTHER, GROUP),
]

SAMPLES = [
    ops.CreateSticker("Pair more", ("stop", "V"), "#00ffAA"),
    ops.CreateGroup("People", ("continue", "a")),
    ops.CreateAction("Book a room", "Bob"),
    ops.EditText(STICKER, "Deploys take an hour"),
    ops.EditText(STICKER, ""),
    ops.EditText(STICKER, "Релизы 🚀"),
    ops.EditText(ACTION, "Cache everything"),
    ops.RenameGroup(GROUP, "Tools"),
    ops.RenameGroup(GROUP, "Build"),
    ops.SetColor(STICKER, "red"),
    ops.SetColor(STICKER, "#123456"),
    ops.Move(STICKER, ("continue", "a")),
    ops.Move(GROUP, ("stop", "V")),
    ops.SetGroup(STICKER, GROUP),
    ops.SetGroup(OTHER, None),
    ops.Delete(STICKER),
    ops.Delete(GROUP),
    ops.Delete(ACTION),
    ops.Restore(STICKER),
    ops.Restore(GROUP),
    ops.Assign(ACTION, "Cy"),
    ops.Assign(ACTION, None),
    ops.SetDone(ACTION, True),
    ops.SetDone(ACTION, False),
    ops.Vote(OTHER),
    ops.Vote(GROUP),
    ops.Unvote(VOTE),
    ops.SetField(STICKER, "x.size", 1),
    ops.SetField(STICKER, "x.size", True),
    ops.SetField(STICKER, "x.size", None),
    ops.SetField(GROUP, "x.at", (10, -20)),
    ops.SetField(ACTION, "x.due", "Friday"),
    ops.Create("comment", {"on": STICKER, "text": "Since May"}),
    ops.Create("action", {"text": "Profile the build", "about": GROUP}),
    ops.Write(STICKER, {"text": "Deploys crawl", "color": "blue"}),
    ops.Write(ACTION, {"about": STICKER}),
    ops.Together([ops.CreateGroup("CI", ("stop", "a")), ops.SetGroup(STICKER, ops.NEW)]),
    ops.Together([ops.SetColor(OTHER, "red"), ops.Delete(ACTION), ops.SetColor(OTHER, "blue")]),
]

# These have no stamp and write no register. Each is valid after those before it.
SPLICES = [
    ops.Splice(STICKER, "notes", 0, 0, "Ask Cy"),
    ops.Splice(STICKER, "notes", 3, 0, "🚀"),
    ops.Splice(STICKER, "notes", 1, 2),
    ops.Splice(STICKER, "notes", 0, 3, "Tell"),
]


def opened():
    """Ann's replica of the board."""
    ann = Replica("ann")
    for params in OPENING:
        ann.do(params)
    return ann


def deltas_of_every_operation():
    """Made in turn by two actors, so that writes cover one another."""
    ann, bob = Replica("ann"), Replica("bob")
    for params in OPENING:
        yield (delta := ann.do(params).delta)
        bob.apply(delta)
    for params, (maker, other) in itertools.product(SAMPLES, [(bob, ann), (ann, bob)]):
        yield (delta := maker.do(params).delta)
        other.apply(delta)


ODD = [None, True, 0, 1, 1.0, 2**53, "", "\0", "a b", "b:1", "red", "x" * 20_001, b"x", (), {}]


ODD += [("c", "V0"), (("b", 1), ("a", 1)), (("a", 1), ("a", 2)), (("a", 1), ("b", 2))]
