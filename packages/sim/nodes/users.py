"""The users, devices and servers that take part in a run."""

from collections import Counter
from collections.abc import Sequence

from ...schema import Schema
from ...sync.policy.identity import Credentials, Identity, digest_of, from_host
from ..trace import SimulationError, Trace, schema_in

INVITE = "the participants' invite"


def users_by_device(trace: Trace, identities: Sequence[Identity] = ()) -> dict[str, Credentials]:
    """Each device's name and its user. The first device leads the board."""
    schema = schema_in(trace)
    if identities:
        if unknown := {who.role for who in identities}.difference(schema.all_roles):
            raise SimulationError(f"identities has the role {min(unknown)!r}, which the type lacks")
        by_rank = sorted(identities, key=lambda who: schema.all_roles.index(who.role))
        people = [from_host(who) for who in by_rank]
    else:
        usual = [
            ("ann", "owner"),
            ("bob", own_role := next(iter(schema.roles), "participant")),
            ("cat", None),  # A user with no role from the host comes by the invite.
            ("bob", own_role),
            ("dan", "facilitator"),
            *((f"guest{n}", None) for n in range(1, trace.clients)),
        ]
        people = [
            Credentials(user, user.title(), role, None if role else digest_of(INVITE))
            for user, role in usual
        ]
    by_device, devices = {}, Counter[str]()
    for who in people[: trace.clients]:
        n = devices[who.user] = devices[who.user] + 1
        by_device[who.user + {1: "", 2: "'s phone"}.get(n, f"'s device {n}")] = who
    return by_device


def invited_role(schema: Schema) -> str:
    """The role of every invite. Bob has the first of a schema's own roles, so this is another."""
    return schema.roles[-1] if schema.roles[1:] else "participant"


def server_names(trace: Trace) -> list[str]:
    return [f"server {n + 1}" for n in range(trace.servers)]
