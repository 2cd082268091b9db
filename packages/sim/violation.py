"""How a run ends when a promise is broken."""

from typing import NamedTuple


class Violation(NamedTuple):
    checker: str
    message: str


class Violated(BaseException):
    """Ends a run. Not an `Exception`, so that the code under test cannot swallow it."""

    def __init__(self, checker: str, message: str) -> None:
        self.violation = Violation(checker, message)
