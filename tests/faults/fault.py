"""The form of a row in the tables of mistakes."""

from typing import NamedTuple


class Fault(NamedTuple):
    profile: str
    checker: str
    """The checker that must catch the mistake, in a run of that profile."""
    sound: str
    mistake: str
    schema: object = None
    package: str = "sync"
    """The package of dotboard that has the sound code."""
