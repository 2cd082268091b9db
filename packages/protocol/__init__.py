"""States and messages as bytes, with the schemas that hold their limits."""

from . import commands
from .errors import ProtocolError
from .settings import Phase, Role, Settings
from .state_codec import apply_encoded, decode_state, encode_state

__all__ = [
    "Phase",
    "ProtocolError",
    "Role",
    "Settings",
    "apply_encoded",
    "commands",
    "decode_state",
    "encode_state",
]
