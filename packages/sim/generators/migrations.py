"""Draws upgrades that rename, convert and drop, and the texts that a given upgrade can convert."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from ...schema import Schema, SchemaError
from ..model import Board, SchemaModel
from ..model.upgrading import Migration, pairs_of
from ..trace import Dice

Data = dict[str, Any]

_CONVERTIBLE: tuple[Data, ...] = (
    {"shape": {"type": "choice", "options": ["1", "2", "many"]}, "default": "1"},
    {
        "shape": {"type": "choice", "options": ["1", "2", "many"]},
        "default": "2",
        "merge": "variants",
    },
    {"shape": {"type": "text", "max_len": 5}, "default": ""},
    {"shape": {"type": "set", "shape": {"type": "choice", "options": ["1", "2", "many"]}}},
)
_SPELT = {"date": "2027-03-01", "time": "2027-03-01T09:30:00Z"}


def everything_in(schemas: Sequence[SchemaModel]) -> tuple[str, ...]:
    """A `drop` that allows any removal."""
    kinds = [pair for schema in schemas for pair in schema.kinds.items()]
    fields = {f"{name}.{field}" for name, kind in kinds for field in kind["fields"]}
    return tuple(sorted(fields.union(dict(kinds))))


def draw_migration(board: Board, dice: Dice) -> Schema:
    """Raises `SchemaError` if the changes that are drawn do not suit the board's schema."""
    data, random = json.loads(json.dumps(board.schema.data)), dice.random()
    if data["allow"] and len(rules := list(_for_single_kinds(data))) < 150:
        data["allow"] = rules
    fresh = (f"n{len(board.log)}-{number}" for number in range(99))
    for change in random.sample(_CHANGES, random.randint(1, 2)):
        kind = random.choice(
            [name for name in data["kinds"] for _ in data["kinds"][name]["fields"]]
        )
        change(data, kind, random.choice(list(data["kinds"][kind]["fields"])), fresh)
        if not all(one["fields"] for one in data["kinds"].values()) or not data["kinds"]:
            raise SchemaError("nothing is left")
    return Schema.from_json(json.dumps(data))


def _for_single_kinds(data: Data) -> Iterator[Data]:
    for rule in data["allow"]:
        for kind in rule["kinds"]:
            own = data["kinds"][kind]["fields"]
            fields = [name for name in rule.get("fields", ()) if name in own or "." in name]
            if fields or "fields" not in rule:
                yield rule | {"kinds": [kind]} | ({"fields": fields} if fields else {})


def _rename_fields(data: Data, kind: str, names: dict[str, str]) -> None:
    def renamed(path: str) -> str:
        first, *rest = path.partition(".")
        return "".join([names.get(first, first), *rest])

    one = data["kinds"][kind]
    one["fields"] = {
        renamed(name): field | {"was": [name]} if name in names else field
        for name, field in one["fields"].items()
    }
    rules = [rule for rule in data["allow"] or () if rule["kinds"] == [kind]]
    for part in (one, *rules, *(limit for limit in data["limits"] if limit["kind"] == kind)):
        for key in {"inside", "listed_in"} & part.keys():
            part[key] = renamed(part[key])
        for key in {"fields", "per"} & part.keys() if part is not one else ():
            part[key] = list(map(renamed, part[key]))
        if "when" in part:
            part["when"] = {renamed(path): value for path, value in part["when"].items()}


def _rename(data: Data, kind: str, name: str, fresh: Iterator[str]) -> None:
    _rename_fields(data, kind, {name: next(fresh)})


def _reuse_name(data: Data, kind: str, name: str, fresh: Iterator[str]) -> None:
    _rename(data, kind, name, fresh)
    data["kinds"][kind]["fields"][name] = {"shape": {"type": "text", "max_len": 99}, "default": ""}


def _swap(data: Data, kind: str, name: str, fresh: Iterator[str]) -> None:
    other = next(iter(data["kinds"][kind]["fields"]))
    _rename_fields(data, kind, {name: other, other: name})


def _retarget(data: Data, kind: str, new: list[str]) -> None:
    def replaced(kinds: list[str]) -> list[str]:
        return [later for name in kinds for later in (new if name == kind else [name])]

    shapes = [f["shape"] for one in data["kinds"].values() for f in one["fields"].values()]
    for part in (*(shape.get("shape", shape) for shape in shapes), *(data["allow"] or ())):
        if "kinds" in part:
            part["kinds"] = replaced(part["kinds"])
    data["allow"] = data["allow"] and [rule for rule in data["allow"] if rule["kinds"]]
    data["limits"] = [one | {"kind": k} for one in data["limits"] for k in replaced([one["kind"]])]


def _rename_kind(data: Data, kind: str, name: str, fresh: Iterator[str]) -> None:
    data["kinds"][new := next(fresh)] = data["kinds"].pop(kind) | {"was": [kind]}
    _retarget(data, kind, [new])


def _drop_kind(data: Data, kind: str, name: str, fresh: Iterator[str]) -> None:
    """The last kind is the least likely to have others that refer to it."""
    _retarget(data, data["kinds"].popitem()[0], [])


def _drop(data: Data, kind: str, name: str, fresh: Iterator[str]) -> None:
    del data["kinds"][kind]["fields"][name]
    for rule in [rule for rule in data["allow"] or () if rule["kinds"] == [kind]]:
        if name in rule.get("fields", ()):
            rule["fields"] = [other for other in rule["fields"] if other != name] or ["x.*"]


def _widen(data: Data, kind: str, name: str, fresh: Iterator[str]) -> None:
    for field in data["kinds"][kind]["fields"].values():
        if field["shape"].get("max_len", 0) in range(9, 50_000):
            field["shape"]["max_len"] += 50


def _change_defaults(data: Data, kind: str, name: str, fresh: Iterator[str]) -> None:
    others = {"flag": (True, False), "color": ("blue", "yellow"), "choice": ("1", "2")}
    for field in data["kinds"][kind]["fields"].values():
        if (pair := others.get(field["shape"]["type"])) and field.get("default") in pair:
            field["default"] = pair[field["default"] == pair[0]]


def _convert(data: Data, kind: str, name: str, fresh: Iterator[str]) -> None:
    """It turns the kind's convertible fields into integers, and adds such fields for next time."""
    fields = data["kinds"][kind]["fields"]
    for field in fields.values():
        shape = field["shape"].get("shape", field["shape"])
        if "many" in shape.get("options", ()) or shape.get("max_len") == 5:
            field["convert"] = {"many": 9, "👍": 1} if len(fields) % 2 else {"many": 9, "?!": 3}
            field |= {"default": None} if shape is field["shape"] else {}
            shape.clear()
            shape |= {"type": "integer", "min": 0, "max": 9}
    for field in _CONVERTIBLE[len(fields) % 2 :: 2]:
        fields[next(fresh)] = json.loads(json.dumps(field))


_CHANGES: list[Callable[[Data, str, str, Iterator[str]], None]] = [
    *(_rename, _reuse_name, _swap, _rename_kind, _drop_kind, _widen, _change_defaults),
    *(_drop, _convert) * 2,
]


def convertible_texts(versions: Sequence[Mapping[str, Any]]) -> dict[tuple[str, str], list[str]]:
    """What to type into each text field that one of these versions converts into another type."""
    found: dict[tuple[str, str], list[str]] = {}
    for old, new in reversed(list(pairwise(map(SchemaModel, versions)))):
        migration = Migration(old, new)
        for kind in migration.kinds:
            for name in old.kinds[kind]["fields"]:
                if (later := migration.name(kind, name)) and _is_text(old.shape(kind, name)):
                    field = migration.fields(kind, name)[1]
                    texts = [text for text, _ in pairs_of(field) if isinstance(text, str)]
                    if _is_text(field["shape"]):
                        texts = found.get((migration.kinds[kind], later), [])
                    else:
                        texts += _spellings(field["shape"].get("shape", field["shape"]))
                    found |= {(kind, name): texts} if texts else {}
    return found


def _is_text(shape: Any) -> bool:
    return bool(shape.get("shape", shape)["type"] == "text")


def _spellings(shape: Data) -> list[str]:
    if shape["type"] in ("integer", "number"):
        return [str(shape.get("min", shape.get("max", 1)))]
    return [_SPELT[shape["type"]]] if shape["type"] in _SPELT else list(shape.get("options", ()))
