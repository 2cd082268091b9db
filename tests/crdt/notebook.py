"""A board type with a text that merges by characters, and Fugue written plainly as its oracle."""

from collections import defaultdict

from dotboard.crdt import Replica, State, ops
from dotboard.crdt.fugue.live import live_text
from dotboard.crdt.fugue.value import coalesced
from dotboard.schema import Field, Kind, Place, Schema, Text

NOTEBOOK = Schema(
    "notebook",
    kinds={
        "page": Kind(
            {
                "body": Field(Text(100_000), merge="characters", default=""),
                "motto": Field(Text(5), merge="characters"),
                "title": Field(Text(100), default=""),
                "place": Field(Place(), default=("todo", "V")),
            }
        ),
        "tag": Kind({"name": Field(Text(10), default="")}),
    },
)
PAGE = "origin:1"
BLANK = Replica("origin", schema=NOTEBOOK).do(ops.Create("page", {})).delta


class Typist(Replica):
    def __init__(self, actor, state=BLANK):
        super().__init__(actor, state, schema=NOTEBOOK)

    def splice(self, start, remove=0, insert="", field="body"):
        return self.do(ops.Splice(PAGE, field, start, remove, insert)).delta

    def type(self, start, text, backwards=False):
        """One keystroke at a time."""
        if backwards:
            return [self.splice(start, 0, letter) for letter in reversed(text)]
        return [self.splice(start + n, 0, letter) for n, letter in enumerate(text)]

    def dabble(self, random, letters="abc😀"):
        """A splice anywhere, and often at one of the ends, where others type too."""
        size = len(self.text)
        start = random.choice([0, size, size, random.randint(0, size)])
        remove = random.choice([0, 0, random.randint(0, min(size - start, 6))])
        insert = "".join(random.choices(letters, k=random.choice([0, 1, 1, 1, 4])))
        return self.splice(start, remove, insert)

    def toggle(self, random):
        return toggle(self, random, PAGE, "body")

    def take(self, deltas):
        for delta in deltas:
            self.apply(delta)
        return self

    @property
    def text(self):
        return self.view().entities[PAGE].values["body"]


def toggle(replica, random, id, field):
    """Take back some of the replica's removals, or remove any characters, in sight or not."""
    text, actor = live_text(replica.state.fields.get(f"~{field}", {}).get(id)), replica.actor
    runs = text.value()[0] or [("nobody", 1, 1)]
    removals = text.removals.reviving(actor, [random.choice(runs)[:3]])
    removals = removals or text.removals.removing(actor, [random.choice(runs)[:3]])
    back = coalesced(removal for removal in removals if removal[3] % 2 == 0)
    kept = tuple((*part, random.choice("k😀") * part[2]) for part in back)
    delta = State({}, {f"~{field}": {id: ((), removals, (("undo", 1),), kept)}})
    replica.apply(delta)
    return delta


def sync(*replicas):
    for state in [replica.state for replica in replicas]:
        for replica in replicas:
            replica.apply(state)


def body(state):
    return tuple(state.fields.get("~body", {}).get(PAGE, ((), (), (), ())))


def ids(stretches):
    return [(s[0], counter) for s in stretches for counter in range(s[1], s[1] + s[2])]


def levels_of(texts):
    """The greatest level of each id and remover."""
    found = [((id, r[4]), r[3]) for text in texts for r in text[1] for id in ids([r])]
    return dict(sorted(found))


def kept_of(texts):
    found = [pair for text in texts for s in text[3] for pair in zip(ids([s]), s[3], strict=True)]
    return dict(sorted(found))


def revived_of(levels, kept):
    standing = {id for (id, _), level in levels.items() if level % 2}
    return {id: letter for id, letter in kept.items() if id not in standing}


def plain_reading(texts):
    """The ids and the letters that show, from one node for each character."""
    texts, letters, hooks = list(texts), {}, {}
    for runs, removals, _, _ in texts:
        gone = set(ids(removals))
        for run in runs:
            own = ids([run])
            letters.update(zip([id for id in own if id not in gone], run[4], strict=True))
            hooks.update(zip(own, [run[3], *((*id, 1) for id in own)], strict=False))
    children = defaultdict(list)
    for id in sorted(hooks):
        children[hooks[id]].append(id)

    def read(id):
        for child in children[(*id, 0)]:
            yield from read(child)
        yield id
        for child in children[(*id, 1)]:
            yield from read(child)

    levels = levels_of(texts)
    for id, _ in levels:
        letters.pop(id, None)
    letters |= revived_of(levels, kept_of(texts))
    return [(id, letters[id]) for id in read(("", 0)) if id in letters]


def plain_text(deltas):
    return "".join(letter for _, letter in plain_reading(map(body, deltas)))
