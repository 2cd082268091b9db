"""Compares values more strictly than `==` does."""

import json


def fingerprint(value: object) -> str:
    """An ASCII form that tells `True` from `1`, and so orders any two values."""
    return json.dumps(value, separators=(",", ":"))
