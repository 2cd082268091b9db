"""A moment, which is the same in every time zone."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from .base import INVALID, Annotation, Choices, FieldType, NameOf

_HOUR, _SIXTY = r"([01]\d|2[0-3])", r"[0-5]\d"
_ZONE = rf"(Z|[+-]{_HOUR}(:?{_SIXTY})?)"
_is_iso = re.compile(
    rf"\d{{4}}-\d\d-\d\d[T ]{_HOUR}:{_SIXTY}(:{_SIXTY}(\.\d{{1,9}})?)?{_ZONE}",
    re.ASCII,
).fullmatch


@dataclass(frozen=True)
class Time(FieldType):
    """An aware `datetime`, cut to the millisecond and shown in UTC.

    A state holds its ISO 8601 text in UTC. A write may give such a text, with any offset.
    """

    tag = "time"
    annotation = Annotation("datetime.datetime", "string")
    is_spelt = True

    @staticmethod
    def from_text(text: str) -> Any:
        if (stored := Time().encode(text)) is INVALID:
            raise ValueError(text)
        return stored

    def fault(self, value: object) -> str | None:
        if isinstance(value, str) and self.encode(value) == value:
            return None
        return "must be a date and a time with a time zone, such as 2027-03-01T09:30:00Z"

    def example(self, choices: Choices) -> datetime:
        noon = datetime(2027, 3, 1, 12, tzinfo=UTC)
        elsewhere = noon.astimezone(timezone(timedelta(hours=-9, minutes=-30)))
        edges = [edge.replace(tzinfo=UTC) for edge in (datetime.min, datetime.max)]
        return choices.pick([noon, elsewhere, *edges])

    def encode(self, value: Any) -> Any:
        with suppress(ValueError, OverflowError):
            if isinstance(value, str) and _is_iso(value):
                value = datetime.fromisoformat(value)
            if isinstance(value, datetime) and value.utcoffset() is not None:
                text = value.astimezone(UTC).isoformat(timespec="milliseconds")
                return text.replace("+00:00", "Z")
        return INVALID

    def decode(self, stored: str) -> datetime:
        return datetime.fromisoformat(stored)

    def to_json(self, value: datetime) -> Any:
        return self.encode(value)

    def describe(self, value: datetime, name_of: NameOf) -> str:
        return str(self.encode(value)).replace(".000Z", "Z")
