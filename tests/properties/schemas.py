"""Random sound schemas. Kinds share the names of their fields, and some extend the retro's."""

from dataclasses import replace
from random import Random

from hypothesis import strategies as st

from dotboard.crdt.fields.base import REQUIRED
from dotboard.schema import (
    RETRO,
    Allow,
    AtMost,
    Choice,
    Color,
    Counter,
    Date,
    Field,
    File,
    Flag,
    Integer,
    Json,
    Kind,
    Number,
    Place,
    Point,
    Ref,
    Schema,
    SetOf,
    Text,
    Time,
    User,
)
from dotboard.sim.generators.rules import with_access_rules
from dotboard.testing.history import histories

PHASES = ["early", "late"]
_SHAPES_AND_DEFAULTS = [
    (Text(1), ""),
    (Text(20), "new"),
    (Integer(0, 1), 1),
    (Integer(-5, 2**53 - 1), 0),
    (Flag(), False),
    (Choice(["new", "é"]), "é"),
    (Color(), "red"),
    (Point(), (1, -1)),
    (Number(-1, 1e21), 0.5),
    (Date(), "2027-03-01"),
    (Time(), "2027-03-01T12:00:00Z"),
    (User(), None),
    (File(9, types=["image/*"]), None),
    (Json(100), {"a": [1]}),
]
_rarely = st.sampled_from([False, False, False, True])


def _some(names, least=1):
    return st.lists(st.sampled_from(names), min_size=least, max_size=3, unique=True)


@st.composite
def _fields(draw, kinds):
    if draw(_rarely):
        items = [
            User(),
            Integer(0, 1),
            Number(0, 1),
            Date(),
            Text(1),
            Point(),
            Ref(*draw(_some(kinds))),
        ]
        shapes = [Counter(), *(SetOf(item, max_items=2) for item in items)]
        return Field(draw(st.sampled_from(shapes)), fixed=draw(_rarely))
    if draw(_rarely):
        on_delete = draw(st.sampled_from(["keep", "cascade"]))
        shape, defaults = Ref(*draw(_some(kinds)), on_delete=on_delete), [None, None, REQUIRED]
    else:
        shape, default = draw(st.sampled_from(_SHAPES_AND_DEFAULTS))
        defaults = [default, None, REQUIRED]
    merge = draw(st.sampled_from(["latest", "variants"]))
    return Field(shape, merge=merge, default=draw(st.sampled_from(defaults)), fixed=draw(_rarely))


@st.composite
def _kinds(draw, name, names, earlier):
    fields = {n: draw(_fields(names)) for n in draw(_some(["size", "text", "title", "done"]))}
    if name in RETRO.kinds and "group" in names and draw(st.booleans()):
        usual = RETRO.kinds[name].fields
        fields |= {n: field for n, field in usual.items() if n != "about"}
    elif draw(st.booleans()):
        default = draw(st.sampled_from([REQUIRED, None, ("start", "V")]))
        fields[draw(st.sampled_from(["place", "spot"]))] = Field(Place(), default=default)
    kind = Kind(fields, votable=draw(st.booleans()), private=draw(_rarely))

    holders = [n for n, k in earlier.items() if not k.inside and (k.place or not kind.place)]
    if holders and draw(st.booleans()):
        holder = Field(Ref(*draw(_some(holders))), default=draw(st.sampled_from([None, REQUIRED])))
        kind = replace(kind, fields=fields | {"within": holder}, inside="within")
    return kind


@st.composite
def _nested(draw, kinds):
    """Some kinds get a place in others. Holders and their members cannot."""
    holders = {name for kind in kinds.values() for name in kind.holder_kinds}
    parents, nested = [name for name in kinds if name not in holders], dict(kinds)
    for name in parents:
        if not kinds[name].inside and draw(st.booleans()):
            shape = Place(*draw(_some(parents)), columns=draw(st.booleans()))
            place = Field(shape, default=draw(st.sampled_from([None, None, REQUIRED])))
            fields = kinds[name].fields | {kinds[name].place or "place": place}
            nested[name] = replace(kinds[name], fields=fields)
    return nested


@st.composite
def _limits(draw, kinds):
    name = draw(st.sampled_from(list(kinds)))
    column = draw(st.sampled_from(["start", None])) if kinds[name].place else None
    countable = [field for field in kinds[name].fields if field not in kinds[name].texts]
    per = draw(_some(["user", *countable], least=0)) if draw(st.booleans()) else ()
    return AtMost(draw(st.integers(0, 2)), name, column=column, per=per)


@st.composite
def _rules(draw, kinds):
    name = draw(st.sampled_from(list(kinds)))
    verb = draw(st.sampled_from(["create", "write", "delete", *["vote"] * kinds[name].votable]))
    fields = draw(st.none() | _some(["x.*", *kinds[name].fields])) if verb == "write" else None
    phases = draw(st.none() | _some(PHASES))
    return Allow(verb, name, fields=fields, phases=phases, own=draw(_rarely), strict=draw(_rarely))


@st.composite
def schemas(draw):
    names, kinds = draw(_some(["card", "lane", "group", "sticker", "action"])), {}
    for name in names:
        kinds[name] = draw(_kinds(name, names, kinds))
    kinds = draw(_nested(kinds))
    schema = Schema(
        "drawn",
        dict(draw(st.permutations(list(kinds.items())))),
        phases=PHASES,
        allow=draw(st.none() | st.lists(_rules(kinds), max_size=2)),
        limits=draw(st.lists(_limits(kinds), min_size=1, max_size=3)),
    )
    return with_access_rules(schema, Random(draw(st.integers()))) if draw(_rarely) else schema


histories_of_any_type = schemas().flatmap(lambda schema: histories(schema=schema))
