"""A board's type as release 0.2 stored it, in today's form."""

from typing import Any

_DISCUSSION = {"comment": {"on", "text"}, "reaction": {"on", "emoji", "active"}}


def upgrade_schema(data: Any) -> Any:
    """The built-in comments and reactions cascade now, also in a copy of a built-in type.

    Data that is no schema is left as it is, for its reader to refuse.
    """
    try:
        kinds = dict(data["kinds"])
        for name, names in _DISCUSSION.items():
            fields = kinds[name]["fields"]
            on = fields["on"]
            if not (names <= fields.keys() and on["fixed"] and on["shape"]["type"] == "ref"):
                return data
            on = on | {"shape": on["shape"] | {"on_delete": "cascade"}}
            kinds[name] = kinds[name] | {"fields": fields | {"on": on}}
    except (AttributeError, LookupError, TypeError, ValueError):
        return data
    return data | {"kinds": kinds}
