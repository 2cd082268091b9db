"""The field types. Each is one file, behind the interface in `base.py`."""

from .base import REQUIRED, Choices, Field, FieldType
from .choice import Choice
from .color import Color
from .counter import Counter
from .date import Date
from .file import File
from .flag import Flag
from .integer import Integer
from .json import Json
from .number import Number
from .place import Place
from .plain import Plain
from .point import Point
from .ref import Ref
from .set_of import SetOf
from .shared_text import SharedText
from .text import Text
from .time import Time
from .user import User

__all__ = [
    "FIELD_TYPES",
    "REQUIRED",
    "Choice",
    "Choices",
    "Color",
    "Counter",
    "Date",
    "Field",
    "FieldType",
    "File",
    "Flag",
    "Integer",
    "Json",
    "Number",
    "Place",
    "Plain",
    "Point",
    "Ref",
    "SetOf",
    "SharedText",
    "Text",
    "Time",
    "User",
]

_SHAPES = Text, Integer, Flag, Choice, Color, Place, Point, Ref, Number, Date, Time, User, Json
FIELD_TYPES: dict[str, type[FieldType]] = {cls.tag: cls for cls in (*_SHAPES, File, Counter, SetOf)}
"""The types that a schema may give as a field's shape, by their names in JSON."""
