"""A colour."""

from dataclasses import dataclass

from ..values import pattern_fault
from .base import Annotation, Choices, FieldType

_NAMES = """
aliceblue antiquewhite aqua aquamarine azure beige bisque black blanchedalmond blue blueviolet brown
burlywood cadetblue chartreuse chocolate coral cornflowerblue cornsilk crimson cyan darkblue
darkcyan darkgoldenrod darkgray darkgreen darkgrey darkkhaki darkmagenta darkolivegreen darkorange
darkorchid darkred darksalmon darkseagreen darkslateblue darkslategray darkslategrey darkturquoise
darkviolet deeppink deepskyblue dimgray dimgrey dodgerblue firebrick floralwhite forestgreen fuchsia
gainsboro ghostwhite gold goldenrod gray green greenyellow grey honeydew hotpink indianred indigo
ivory khaki lavender lavenderblush lawngreen lemonchiffon lightblue lightcoral lightcyan
lightgoldenrodyellow lightgray lightgreen lightgrey lightpink lightsalmon lightseagreen lightskyblue
lightslategray lightslategrey lightsteelblue lightyellow lime limegreen linen magenta maroon
mediumaquamarine mediumblue mediumorchid mediumpurple mediumseagreen mediumslateblue
mediumspringgreen mediumturquoise mediumvioletred midnightblue mintcream mistyrose moccasin
navajowhite navy oldlace olive olivedrab orange orangered orchid palegoldenrod palegreen
paleturquoise palevioletred papayawhip peachpuff peru pink plum powderblue purple rebeccapurple red
rosybrown royalblue saddlebrown salmon sandybrown seagreen seashell sienna silver skyblue slateblue
slategray slategrey snow springgreen steelblue tan teal thistle tomato turquoise violet wheat white
whitesmoke yellow yellowgreen
"""

COLOR_NAMES = frozenset(_NAMES.split())

_hex_fault = pattern_fault("#[0-9a-fA-F]{6}", "a lower-case CSS colour name or #rrggbb")


@dataclass(frozen=True)
class Color(FieldType):
    """A lower-case CSS colour name, or `#rrggbb`."""

    tag = "color"
    annotation = Annotation("str", "string")

    def fault(self, value: object) -> str | None:
        return None if isinstance(value, str) and value in COLOR_NAMES else _hex_fault(value)

    def example(self, choices: Choices) -> str:
        return choices.pick(["yellow", "red", "blue", "#00ffAA"])
