"""A board type with a text that merges by characters, and Fugue written plainly as its oracle."""

from collections import defaultdict

from dotboard.crdt import Replica, ops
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

    def take(self, deltas):
        for delta in deltas:
            self.apply(delta)
        return self

    @property
    def text(self):
        return self.view().entities[PAGE].values["body"]


def sync(*replicas):
    for state in [replica.state for replica in replicas]:
        for replica in replicas:
            replica.apply(state)


def body(state):
    return tuple(state.fields.get("~body", {}).get(PAGE, ((), (), ())))


def ids(stretches):
    return [(s[0], counter) for s in stretches for counter in range(s[1], s[1] + s[2])]


def plain_reading(texts):
    """The ids and the letters that show, from one node for each character."""
    letters, hooks, removed = {}, {}, set()
    for runs, ranges, _ in texts:
        gone = set(ids(ranges))
        removed |= gone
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

    return [(id, letters[id]) for id in read(("", 0)) if id in letters and id not in removed]


def plain_text(deltas):
    return "".join(letter for _, letter in plain_reading(map(body, deltas)))
