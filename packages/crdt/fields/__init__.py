"""The field types. Each is one file, behind the interface in `base.py`."""

from .base import REQUIRED, Choices, Field, FieldType
from .choice import Choice
from .color import Color
from .flag import Flag
from .integer import Integer
from .place import Place
from .plain import Plain
from .point import Point
from .ref import Ref
from .shared_text import SharedText
from .text import Text

__all__ = [
    "FIELD_TYPES",
    "REQUIRED",
    "Choice",
    "Choices",
    "Color",
    "Field",
    "FieldType",
    "Flag",
    "Integer",
    "Place",
    "Plain",
    "Point",
    "Ref",
    "SharedText",
    "Text",
]

FIELD_TYPES: dict[str, type[FieldType]] = {
    cls.tag: cls for cls in (Text, Integer, Flag, Choice, Color, Place, Point, Ref)
}
"""The types that a schema may give as a field's shape, by their names in JSON."""
