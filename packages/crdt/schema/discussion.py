"""Comments and reactions, which every built-in type has."""

from ..fields import Text
from ..fields.base import Field
from ..fields.flag import Flag
from ..fields.ref import Ref
from .parts import Allow, AtMost, Kind


def discussion_of(*kinds: str) -> dict[str, Kind]:
    """Comments on these kinds, and reactions to them and to the comments."""
    return {
        "comment": Kind(
            {
                "on": Field(Ref(*kinds, on_delete="cascade"), fixed=True),
                "text": Field(Text(5_000), merge="variants"),
            }
        ),
        "reaction": Kind(
            {
                "on": Field(Ref(*kinds, "comment", on_delete="cascade"), fixed=True),
                "emoji": Field(Text(32), fixed=True),
                "active": Field(Flag(), default=True),
            }
        ),
    }


DISCUSSION_RULES = [
    Allow("create", ["comment", "reaction"]),
    # A facilitator may remove what somebody has said, but may not put words in their mouth.
    Allow("write", ["comment", "reaction"], own=True, strict=True),
    Allow("delete", ["comment", "reaction"], own=True),
]

ONE_REACTION = AtMost(
    1,
    "reaction",
    per=["user", "on", "emoji"],
    message="you have that reaction already: write its `active` to take it back or give it again",
)
