"""Schemathesis loads this. It then reaches only the test's server, and names what the board has."""

import os
import sys
from urllib.parse import urlsplit

import schemathesis

SERVER = urlsplit(os.environ["DOTBOARD_TEST_SERVER"])
STICKER = os.environ["DOTBOARD_TEST_STICKER"]
REAL = {"id": STICKER, "target": STICKER, "kind": "sticker", "column": "todo"}
FIELDS = {"Splice": "notes", "Increment": "likes", "Add": "tags", "Remove": "tags"}


@sys.addaudithook
def refuse_other_hosts(event, args):
    address = {"socket.connect": args[1:2], "socket.getaddrinfo": [args]}.get(event)
    if address and tuple(address[0][:2]) != (SERVER.hostname, SERVER.port):
        raise PermissionError(f"only {SERVER.netloc} may be reached")


@schemathesis.hook
def before_call(context, case, kwargs):
    """Its own ids name nothing and its keys repeat, so most operations would be refused early."""
    if case.headers and case.headers.get("Idempotency-Key"):
        case.headers["Idempotency-Key"] = case.id
    if case.path.endswith("/next") and len(str(case.body)) % 2:
        case.body = {"title": "Next"}
    if isinstance(case.body, dict) and "ops" in case.body:
        case.body = with_real_names(case.body)


def with_real_names(value, key=None):
    if isinstance(value, dict):
        field = FIELDS.get(str(value.get("op"))) if "field" in value else None
        named = {key: with_real_names(item, key) for key, item in value.items()}
        return named | {"field": field} if field else named
    if isinstance(value, list):
        return [with_real_names(item) for item in value]
    return REAL.get(key, value) if isinstance(value, str) and len(value) % 4 < 3 else value
