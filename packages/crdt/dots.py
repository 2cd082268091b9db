"""Dots name operations, and stamps order them.

A dot is `(actor, counter)`, written `"ann:7"`. A stamp is `(lamport, actor)`.
"""

import re
from typing import NamedTuple, TypeAlias

from .errors import InvalidOperation
from .schema.model import Schema
from .values import ACTOR_PATTERN, MAX_INT

Id: TypeAlias = str
"""The dot that made an entity or a vote."""

Place: TypeAlias = tuple[str, str]
"""A column's id and an order key."""

_ACTOR = re.compile(ACTOR_PATTERN)


class Clock(NamedTuple):
    """Gives one operation its dot and its stamp, and carries the board's schema to it."""

    actor: str
    counter: int
    lamport: int
    schema: Schema

    @property
    def dot(self) -> Id:
        return f"{self.actor}:{self.counter}"


def checked_dot(actor: object, counter: object, lamport: object) -> Id:
    """The dot of an operation, unless its dot or its stamp is out of bounds."""
    if not (isinstance(actor, str) and _ACTOR.fullmatch(actor)):
        raise InvalidOperation(f"an actor must match {ACTOR_PATTERN}, not {actor!r:.40}")
    for number in (counter, lamport):
        if not (type(number) is int and 1 <= number <= MAX_INT):
            raise InvalidOperation("a counter and a lamport must be integers from 1 to 2^53 - 1")
    return f"{actor}:{counter}"


def checked_schema(schema: object) -> Schema:
    if not isinstance(schema, Schema):
        raise InvalidOperation(f"schema must be a Schema, not {type(schema).__name__}")
    return schema


def split_dot(dot: Id) -> tuple[str, int]:
    actor, _, counter = dot.partition(":")
    return actor, int(counter)


def actor_of(dot: Id) -> str:
    return dot.partition(":")[0]
