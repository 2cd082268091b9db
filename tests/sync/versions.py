"""Four versions of one board type, between which fields are renamed, converted and dropped."""

from dataclasses import replace

from dotboard.schema import (
    Choice,
    Counter,
    Date,
    Field,
    Integer,
    Kind,
    Place,
    Ref,
    Schema,
    SetOf,
    Text,
    User,
)
from dotboard.sync.log.entries import Upgrade


def changed(schema, kind, **fields):
    """The schema with these fields in a kind. None removes a field."""
    kept = {name: one for name, one in {**schema.kinds[kind].fields, **fields}.items() if one}
    return replace(schema, kinds={**schema.kinds, kind: replace(schema.kinds[kind], fields=kept)})


V1 = Schema(
    "tasks",
    {
        "card": Kind(
            {
                "title": Field(Text(40), merge="variants"),
                "place": Field(Place()),
                "due": Field(Text(40), default=""),
                "priority": Field(Choice(["low", "normal", "high"]), default="normal"),
                "cover": Field(Text(100), default=None),
                "notes": Field(Text(1_000), merge="characters"),
                "scratch": Field(Text(1_000), merge="characters"),
                "tags": Field(SetOf(Text(20))),
                "likes": Field(Counter()),
                "owner": Field(User()),
            },
            votable=True,
        ),
        "memo": Kind(
            {
                "text": Field(Text(100)),
                "on": Field(Ref("card")),
                "due": Field(Text(40), default=""),
            },
            votable=True,
        ),
    },
)

V2 = changed(
    V1,
    "card",
    title=Field(Text(200), merge="variants"),
    due=None,
    due_on=Field(Date(), default=None, was="due"),
    notes=None,
    body=Field(Text(5_000), merge="characters", was="notes"),
)
"""It widens the title, and renames two fields, of which one becomes a date."""

V3 = changed(
    V2,
    "card",
    priority=Field(Integer(1, 3), default=1, convert={"low": 1, "normal": 2, "high": 3}),
    due=Field(Text(40), default="new"),
    cover=None,
    scratch=None,
)
"""It converts the priority and changes its default, reuses the name `due`, and drops two fields."""

_TASK = changed(
    V3,
    "card",
    title=None,
    name=Field(Text(200), merge="variants", was="title"),
    tags=None,
    labels=Field(SetOf(Text(20)), was="tags", convert={"bug": "defect"}),
    likes=None,
    stars=Field(Counter(), was="likes"),
    owner=None,
    lead=Field(User(), was="owner"),
).kinds["card"]
V4 = Schema("tasks", {"task": replace(_TASK, was="card")})
"""It renames the kind and four of its fields, and drops the memos."""

DROP = ("card.cover", "card.scratch", "memo")
UPGRADES = [V2, V3, V4]


def upgrade(table, *schemas, drop=DROP):
    """Those who were connected come back afterwards. Gives the last error, if any."""
    players = list(table.lines.values())
    for schema in schemas:
        request = table.server.request(Upgrade(schema, tuple(drop)))
        table.work(table.server)
    table.settle()
    for player in players:
        if not player.server:
            player.connect()
    table.settle()
    return request.error and str(request.error)


def card_by(player, title="Ship it", **values):
    return player.makes("card", title=title, place=player.place("stop"), **values)


def notes(**fields):
    """A type whose notes are private until the reveal."""
    fields = {"text": Field(Text(40)), "cover": Field(Text(40), default="")} | fields
    kind = Kind({name: field for name, field in fields.items() if field}, private=True)
    return Schema("notes", {"note": kind}, phases=["write", "read"])
