"""A type with roles of its own and every sort of condition, for the conformance vectors."""

from types import SimpleNamespace

from dotboard.crdt.doc import Doc
from dotboard.schema import Allow, Field, Flag, Kind, Number, Place, Ref, Schema, SetOf, Text, User
from dotboard.sync.policy.policy import COMMANDS, Policy

TEAM = Schema(
    "team",
    kinds={
        "card": Kind(
            {
                "title": Field(Text(99)),
                "place": Field(Place()),
                "secret": Field(Flag(), default=False),
                "size": Field(Number(0, 9), default=0),
                "lead": Field(User()),
                "members": Field(SetOf(User())),
            },
            votable=True,
        ),
        "step": Kind({"text": Field(Text(99)), "place": Field(Place("card", columns=True))}),
        "remark": Kind({"card": Field(Ref("card"), default=None), "text": Field(Text(99))}),
    },
    phases=["plan", "do"],
    roles=["member", "guest", "auditor"],
    allow=[
        Allow("read", "card", roles=["member", "participant"], when={"secret": False}),
        Allow("read", "card", listed_in="members"),
        Allow("create", "card", roles=["member", "participant"]),
        Allow("create", "card", roles="guest", fields=["lead", "members"], listed_in="members"),
        Allow("write", "card", roles=["member", "guest"], listed_in="lead"),
        Allow("write", "card", roles="member", when={"size": 0, "deleted": False}),
        Allow("write", "card", when={"secret": True}, phases="do"),
        Allow("delete", "card", roles="auditor", when={"secret": False}, strict=True),
        Allow("vote", "card", roles=["member", "owner"], when={"secret": False}),
        Allow("create", "step", roles=["member", "guest"], listed_in="place.members"),
        Allow("write", "step", roles="member", when={"place.secret": False}, own=True),
        Allow("create", "remark", roles=["member", "guest"], when={"card.secret": False}),
        Allow("write", "remark", roles=["member", "guest"], when={"card": None}),
    ],
)


def command_vectors():
    """Each role, a command, and whether the role may give it."""
    given = [
        command.model_construct(role=role, replace=replace)
        for command in COMMANDS
        for role in ([*TEAM.all_roles, "boss"] if "role" in command.model_fields else [None])
        for replace in (False, True)
    ]
    board = SimpleNamespace(doc=Doc(schema=TEAM))
    return [
        [
            role,
            {key: getattr(command, key, None) for key in ("name", "role", "replace")},
            Policy(board, "ann", role).check_command(command) is None,
        ]
        for role in TEAM.all_roles
        for command in given
    ]
