"""The users, devices and servers that take part in a run."""

from collections import Counter
from collections.abc import Sequence

from ...crdt.schema.parts import ROLES
from ...protocol.settings import Role
from ...sync.policy.identity import Credentials, Identity, digest_of, from_host
from ..trace import Trace

INVITE = "the participants' invite"

_USUAL: tuple[tuple[str, Role | None], ...] = (
    # a device's user, and the role that the host gives; None for one who comes by the invite
    ("ann", "owner"),
    ("bob", "participant"),
    ("cat", None),
    ("bob", "participant"),
    ("dan", "facilitator"),
)


def users_by_device(trace: Trace, identities: Sequence[Identity] = ()) -> dict[str, Credentials]:
    """Each device's name and its user. The first device leads the board."""
    if identities:
        people = [from_host(who) for who in sorted(identities, key=lambda i: ROLES.index(i.role))]
    else:
        guests = [(f"guest{n}", None) for n in range(1, trace.clients)]
        people = [
            Credentials(user, user.title(), role, None if role else digest_of(INVITE))
            for user, role in [*_USUAL, *guests]
        ]
    by_device, devices = {}, Counter[str]()
    for who in people[: trace.clients]:
        n = devices[who.user] = devices[who.user] + 1
        by_device[who.user + {1: "", 2: "'s phone"}.get(n, f"'s device {n}")] = who
    return by_device


def server_names(trace: Trace) -> list[str]:
    return [f"server {n + 1}" for n in range(trace.servers)]
