"""What the codecs raise."""

from pydantic import ValidationError

from ..crdt.values import COLUMN_PATTERN, CUSTOM_PATTERN, DOT_PATTERN
from ..errors import DotboardError

NO_NUL = r"^[^\x00]*$"

_PATTERNS_IN_WORDS = {
    NO_NUL: "the string must not hold NUL",
    f"^(?:{CUSTOM_PATTERN})$": "a custom field's name begins with x., as in x.due, and goes on "
    "with 1 to 62 of A-Z a-z 0-9 _ . -",
    f"^(?:{COLUMN_PATTERN})$": "an id is 1 to 32 of the characters A-Za-z0-9_-",
    f"^(?:{DOT_PATTERN})$": "it must be an id such as 'ann:7'",
}
_TOO_LARGE = {"string_too_long", "too_long"}
_MAX_FAULTS = 100  # listing more would take longer than the input deserves


class ProtocolError(DotboardError, ValueError):
    """Bytes or a message that this version of the protocol does not allow."""

    def __init__(self, message: str, reason: str = "invalid_shape") -> None:
        super().__init__(message)
        self.reason = reason


def from_validation(what: str, error: ValidationError) -> ProtocolError:
    """Name the first fault and where it is. The input is left out: it may be private, or huge."""
    if error.error_count() > _MAX_FAULTS:
        return ProtocolError(f"{what} is not valid in {error.error_count():,} places")
    faults = error.errors(include_url=False, include_input=False, include_context=False)
    fault = next((fault for fault in faults if fault["type"] in _TOO_LARGE), faults[0])
    where = ".".join(ascii(part).strip("'")[:50] for part in fault["loc"][:6])
    says = next((v for k, v in _PATTERNS_IN_WORDS.items() if k in fault["msg"]), fault["msg"])
    if fault["type"] == "string_pattern_mismatch" and "columns" in fault["loc"]:
        says += "; a column's title stands apart from its id, as in {'todo': 'To do'}"
    says = "the tag is not a known one" if fault["type"] == "union_tag_invalid" else says
    reason = "too_large" if fault["type"] in _TOO_LARGE else "invalid_shape"
    return ProtocolError(f"{what} is not valid at {where or 'its root'}: {says:.200}", reason)
