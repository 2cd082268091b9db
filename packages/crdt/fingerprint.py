"""Values as JSON: to send or hash them, and to compare them more strictly than `==` does."""

import json

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def fingerprint(value: object) -> str:
    """An ASCII form that tells `True` from `1`, and so orders any two values."""
    return json.dumps(value, separators=(",", ":"))
